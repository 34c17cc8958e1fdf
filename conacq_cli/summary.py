"""The result of learning, in words."""

import json
from collections.abc import Iterator, Sequence

import hybrid
from conacq import Problem
from conacq.problems.expression import EMPTY
from conacq.rules.account import Account, Standing, Support
from conacq_cli.wording import audit_sentence, cases, counted, meaning

MOST_CELLS_NAMED = 24
LISTED = 5


def summary(result: hybrid.Result) -> Iterator[str]:
    """The rules with their evidence, the status, and whatever needs the user's attention."""
    model = result.model
    assert model.account
    rules = model.rules
    yield f"Rules ({counted(len(model.constraints), 'constraint')}):" if rules else "Rules: none"
    for rule in rules:
        yield f"  {rule}  ({_evidence(model.account, model.support(rule))})"
        if model.account.sizes and rule.formula != str(rule):
            yield f"    {rule.formula}"
    yield from section("Habits", list(map(str, model.habits)))
    yield ""
    yield f"Status: {result.status}. {meaning(model.account)}"
    if audit := audit_sentence(model.account):
        yield audit
    yield f"Questions: {result.queries}"
    if result.trusted:
        yield (
            f"Trusted: {counted(len(result.trusted), 'constraint')}, accepted on a sample of probes; "
            "--exhaustive takes none on trust."
        )
    yield from section("Undecided", result.undecided, LISTED)
    yield from section("Notes", result.notes)
    yield from section("These cannot all be right", [_example(model.problem, e) for e in result.conflict])
    yield from section("Set aside as faulty", [example.source for example in result.outliers])


def _evidence(account: Account, supports: Sequence[Support]) -> str:
    """The standings of a rule's constraints, and the support that the weakest of them has."""
    standings = {support.standing for support in supports}
    words = " or ".join(standing for standing in Standing if standing in standings)
    solutions = min((support.solutions for support in supports), default=0)
    rejections = {source for support in supports for source in support.rejections}
    parts = [words]
    if solutions:
        parts.append(f"holds in {cases(account, solutions)}")
    if rejections:
        parts.append(f"explains {counted(len(rejections), 'rejection')}")
    return ", ".join(parts)


def _example(problem: Problem, example: hybrid.Example) -> str:
    """Its filled cells if they are few, and else the assignment as JSON."""
    codes = zip(problem.cells, problem.encode(example.assignment).tolist(), strict=True)
    filled = [
        f"{cell.label} = {cell.variable.written(problem.value(cell, code))}"
        for cell, code in codes
        if code != EMPTY
    ]
    few = 0 < len(filled) <= MOST_CELLS_NAMED
    text = ", ".join(filled) if few else json.dumps(example.assignment, ensure_ascii=False)
    return f"{example.source}, {'valid' if example.valid else 'invalid'}: {text}"


def section(title: str, lines: Sequence[str], most: int | None = None) -> Iterator[str]:
    if lines:
        yield f"{title}:"
        yield from (f"  {line}" for line in lines[:most])
    if most is not None and len(lines) > most:
        yield f"  and {len(lines) - most:,} more"

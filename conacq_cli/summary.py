"""The result of learning, in words."""

import json
from collections.abc import Iterator, Sequence

import hybrid
from conacq import Problem
from conacq.descriptions import audit_sentence, evidence, meaning
from conacq.formulas.term import EMPTY
from conacq.problems.places import counted
from conacq.rosters.period import Period

MOST_CELLS_NAMED = 24
LISTED, NEARLY_LISTED = 5, 3


def summary(result: hybrid.Result) -> Iterator[str]:
    """The rules with their evidence, the status, and whatever needs the user's attention."""
    model, account = result.model, result.account
    is_roster = isinstance(model.problem, Period)
    count = "" if is_roster else f" ({counted(len(model.constraints), 'constraint')})"
    yield f"Rules{count}:" if model.rules else "Rules: none"
    for rule in model.rules:
        yield f"  {rule}  ({evidence(account, rule)})"
        if account.sizes and rule.formula != str(rule):
            yield f"    {rule.formula}"
    yield from section("Habits", list(map(str, model.habits)))
    yield ""
    yield f"Status: {result.status}. {meaning(model)}"
    if audit := audit_sentence(account):
        yield audit
    if result.queries or not is_roster:
        yield f"Questions: {result.queries}"
    if account.open_candidates and result.trusted:
        yield (
            f"Trusted: {counted(len(result.trusted), 'constraint')}, accepted on a sample of probes; "
            "--exhaustive takes none on trust."
        )
    nearly = [(rule, own) for rule in model.undecided for own in rule.support if own.exceptions]
    lines = [f"{rule}  ({own.summary}; not in {own.exceptions[0]})" for rule, own in nearly]
    yield from section("Nearly always", lines, NEARLY_LISTED)
    if weaker := len(model.undecided) - len(nearly):
        yield f"Undecided: {counted(weaker, 'weaker pattern')}. `solve` follows them, and `report` lists them."
    yield from section("Undecided", result.undecided, LISTED)
    yield from section("Notes", result.notes)
    yield from section("These cannot all be right", [_example(model.problem, e) for e in result.conflict])
    yield from section("Set aside as faulty", account.set_aside)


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
    """A title and the first lines under it, if there are any."""
    if lines:
        yield f"{title}:"
        yield from (f"  {line}" for line in lines[:most])
    if most is not None and len(lines) > most:
        yield f"  and {len(lines) - most:,} more"

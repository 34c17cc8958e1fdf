"""The result of learning, in words."""

import json
from collections.abc import Iterator

import hybrid
from conacq import Problem
from conacq.descriptions import audit_sentence, doubts, evidence, meaning, section
from conacq.jobs.planes import filled_cells
from conacq.problems.places import counted, some
from conacq.rosters.period import Period
from conacq.rules.account import Standing

MOST_CELLS_NAMED = 24
LISTED, NEARLY_LISTED = 5, 3


def summary(result: hybrid.Result) -> Iterator[str]:
    """The rules with their evidence, the status, and whatever needs the user's attention."""
    model, account = result.model, result.account
    is_roster = isinstance(model.problem, Period)
    count = "" if is_roster else f" ({counted(len(model.constraints), 'constraint')})"
    yield f"Rules{count}:" if model.rules else "Rules: none"
    for rule in model.rules:
        used = {each.standing for each in rule.support} or {Standing.GIVEN}
        remarks = [" or ".join(each for each in Standing if each in used), evidence(account, rule.support)]
        yield f"  {rule}  ({', '.join(filter(None, remarks))})"
        if places := [place for each in rule.support for place in each.exceptions]:
            yield f"    Not in {some(places, 3, separator='; ')}"
        if account.sizes and rule.formula != str(rule):
            yield f"    {rule.formula}"
    habits = [f"{rule}  ({evidence(account, rule.support)})".removesuffix("  ()") for rule in model.habits]
    yield from section("Habits", habits)
    yield ""
    yield f"Status: {result.status}. {meaning(model, account)}"
    if audit := audit_sentence(account):
        yield audit
    if result.queries or not is_roster:
        yield f"Questions: {result.queries}"
    if account.open_candidates and result.trusted:
        yield (
            f"Trusted: {counted(len(result.trusted), 'constraint')}, accepted on a sample of probes; "
            "--exhaustive takes none on trust."
        )
    nearly, weaker = doubts(model, most_exceptions=1)
    yield from section("Nearly always", nearly, NEARLY_LISTED)
    if weaker:
        patterns = counted(len(weaker), "weaker pattern")
        yield f"Undecided: {patterns}. `solve` follows them, and `report` lists them."
    yield from section("Undecided", result.undecided, LISTED)
    yield from section("Notes", result.notes)
    yield from section("These cannot all be right", [_example(model.problem, e) for e in result.conflict])
    yield from section("Set aside as faulty", account.set_aside)


def _example(problem: Problem, example: hybrid.Example) -> str:
    """Its filled cells if they are few, and else the assignment as JSON."""
    texts = filled_cells(problem, example.assignment)
    filled = [f"{problem.cells[index].label} = {text}" for index, text in texts.items()]
    few = 0 < len(filled) <= MOST_CELLS_NAMED
    text = ", ".join(filled) if few else json.dumps(example.assignment, ensure_ascii=False)
    return f"{example.source}, {'valid' if example.valid else 'invalid'}: {text}"

"""Judge the assignments in files against a model."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conacq import InputError, Model, Problem
from conacq.completion.drafts import Draft
from conacq.completion.faults import Fault, faults
from conacq.files.rosters.writing import write_marked
from conacq.formulas.term import EMPTY, Ints
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, some
from conacq.rosters.forms.cover import Cover
from conacq.rosters.period import Period
from conacq_cli.instances import carried, targets_in
from conacq_cli.terminal import remark, say, warnings_as_remarks

RULES_NAMED = 3
AT_ONCE = 256  # assignments; more would be little quicker, and a large instance would take much memory


class Judgement(NamedTuple):
    """`complaint` is about a value outside its domain. `unusual` has the faults that are none, by their verb."""

    complaint: str
    empty: int
    faults: list[Fault]
    unusual: dict[str, list[Fault]]


def check_files(
    model: Model, paths: Sequence[Path], reading: Mapping[str, Any], every_fault: bool, output: Path | None
) -> bool:
    """Print a line for each assignment, and tell whether all are valid."""
    if output and len(paths) > 1:
        raise InputError(f"{output}: a marked copy is of one file; check them one at a time")
    with warnings_as_remarks():
        targets = [target for target in targets_in(model, paths, reading) if target.assignments]
        if not targets:
            raise InputError(f"{', '.join(map(str, paths))}: there is no assignment to check")
        if output and (targets[0].problem is model.problem or not isinstance(targets[0].problem, Period)):
            raise InputError("--output needs a model that was learned from rosters, and a roster's table")
        models = {key: carried(model, each) for key, each in {id(k.problem): k for k in targets}.items()}
    all_valid, marked = True, list[Fault]()
    for target in targets:
        judgements = _judged(models[id(target.problem)], list(target.assignments.values()))
        for source, judgement in zip(target.assignments, judgements, strict=True):
            is_valid, detail = not judgement.complaint and not judgement.faults, _detail(judgement)
            say(f"{'valid  ' if is_valid else 'invalid'} {source}{detail and ': '}{detail}")
            for verb, own in (
                {"breaks": judgement.faults} | judgement.unusual if every_fault else {}
            ).items():
                for fault in own:
                    say(
                        f"  {fault.place}: {verb} {fault.explanation}"
                        if fault.rule.space.past
                        else f"  {verb} {fault.broken}"
                    )
            all_valid &= is_valid
            marked += judgement.faults if output else []
    if output and isinstance(period := targets[0].problem, Period):
        write_marked(paths[0], period.team, marked, output)
        remark(f"Marked {counted(len(marked), 'fault')} in {output}")
    return all_valid


def _judged(model: Model, assignments: Sequence[Assignment]) -> Iterator[Judgement]:
    """A least cover with too little evidence for a rule is mentioned, as a planner wants to hear of a thin day."""
    problem, soft = model.problem, {"is against the habit": list(model.habits)}
    if isinstance(problem, Period):
        forms = {rule: problem.form(rule.term) for rule in model.undecided if not rule.support[0].exceptions}
        covers = [rule for rule, form in forms.items() if isinstance(form, Cover) and form.is_least]
        soft["is below the least staffing of the past,"] = covers
    for start in range(0, len(assignments), AT_ONCE):
        values, complaints = _encoded(problem, assignments[start : start + AT_ONCE])
        broken = [rule.broken_by(values) for rule in model.rules]
        for k, (row, complaint) in enumerate(zip(values, complaints, strict=True)):
            found = faults((rule for rule, own in zip(model.rules, broken, strict=True) if own[k]), row)
            unusual = {verb: faults(rules, row) for verb, rules in soft.items()}
            yield Judgement(complaint, int((row == EMPTY).sum()), found, unusual)


def _detail(judgement: Judgement) -> str:
    if judgement.complaint or judgement.faults:
        return judgement.complaint or _named("breaks", judgement.faults)
    empty = [f"as far as it goes, with {counted(judgement.empty, 'empty cell')}"] if judgement.empty else []
    return "; ".join([*empty, *(_named(verb, own) for verb, own in judgement.unusual.items() if own)])


def _named(verb: str, found: Sequence[Fault]) -> str:
    """The first few faults. Those of a roster are of different rules, and have their places."""
    if not found[0].rule.space.past:
        return f"{verb} {some([each.broken for each in found[:RULES_NAMED]], RULES_NAMED, len(found))}"
    firsts = [
        next(each for each in found if each.rule is rule) for rule in dict.fromkeys(k.rule for k in found)
    ]
    named = [f"{verb} {each.broken} ({each.place})" for each in firsts[:RULES_NAMED]]
    return some(named, len(named), len(found), "; ")


def _encoded(problem: Problem, assignments: Sequence[Assignment]) -> tuple[Ints, list[str]]:
    """The codes of each assignment, and the complaint about each one that has a value outside its domain."""
    values, complaints = np.full((len(assignments), problem.size), EMPTY), [""] * len(assignments)
    for k, assignment in enumerate(assignments):
        try:
            values[k] = Draft.of(problem, assignment).values if problem.past else problem.encode(assignment)
        except InputError as error:
            complaints[k] = str(error)
    return values, complaints

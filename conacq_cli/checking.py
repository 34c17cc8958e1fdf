"""Judge the assignments in files against a model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from conacq import InputError, Model, Problem
from conacq.problems.expression import EMPTY, Ints
from conacq.problems.instance import Assignment
from conacq_cli.carrying import carried, reader_for, warnings_as_remarks
from conacq_cli.terminal import say
from conacq_cli.wording import counted, some

RULES_NAMED = 3
LONGEST_NAME = 120  # characters of a broken constraint, past which its rule is named instead
AT_ONCE = 256  # assignments; more would be little quicker, and a large instance would take much memory

Verdict = tuple[bool, str, list[str]]  # The list has every broken constraint, if that is asked for.


def check_files(model: Model, paths: Sequence[Path], reading: Mapping[str, Any], every_fault: bool) -> bool:
    """Print a line for each assignment, and tell whether all are valid."""
    models: dict[Problem, Model] = {}
    assignments: dict[Problem, list[Assignment]] = {}
    with warnings_as_remarks():
        targets = [target for target in reader_for(model, reading).read(paths) if target.assignments]
        if not targets:
            raise InputError(f"{', '.join(map(str, paths))}: there is no assignment to check")
        for target in targets:
            if target.problem not in models:
                models[target.problem] = carried(model, target)
            assignments.setdefault(target.problem, []).extend(target.assignments.values())
    verdicts = {problem: _verdicts(models[problem], own, every_fault) for problem, own in assignments.items()}
    all_valid = True
    for target in targets:
        for source, (valid, detail, faults) in zip(
            target.assignments, verdicts[target.problem], strict=False
        ):
            say(f"{'valid  ' if valid else 'invalid'} {source}{detail and ': '}{detail}")
            for fault in faults:
                say(f"  breaks {fault}")
            all_valid &= valid
    return all_valid


def _verdicts(model: Model, assignments: Sequence[Assignment], every_fault: bool) -> Iterator[Verdict]:
    @cache
    def name(place: int) -> str:
        constraint = model.constraints[place]
        text = str(Model(model.problem, [constraint]))
        if len(text) > LONGEST_NAME:
            text = str(next(rule for rule in model.rules if constraint in rule.constraints))
        return f'"{text}"'

    for start in range(0, len(assignments), AT_ONCE):
        values, faults = _encoded(model.problem, assignments[start : start + AT_ONCE])
        table = np.array([each.broken_by(values) for each in model.constraints], bool).reshape(
            -1, len(values)
        )
        for row, fault, column in zip(values, faults, table.T, strict=True):
            if fault:
                yield False, fault, []
            elif broken := np.flatnonzero(column).tolist():
                names = list(map(name, broken if every_fault else broken[:RULES_NAMED]))
                yield False, f"breaks {some(names, RULES_NAMED, len(broken))}", names if every_fault else []
            else:
                empty = int((row == EMPTY).sum())
                remarks = [f"as far as it goes, with {counted(empty, 'empty cell')}"] if empty else []
                if unusual := [
                    f'"{each}"' for each in model.habits if any(c.broken_by(row) for c in each.constraints)
                ]:
                    remarks.append(f"is against the habit {some(unusual, RULES_NAMED)}")
                yield True, "; ".join(remarks), []


def _encoded(problem: Problem, assignments: Sequence[Assignment]) -> tuple[Ints, list[str]]:
    """The codes of each assignment, and the complaint about each one that has a value outside its domain."""
    values, faults = np.full((len(assignments), len(problem.cells)), EMPTY), [""] * len(assignments)
    for k, assignment in enumerate(assignments):
        try:
            values[k] = problem.encode(assignment)
        except InputError as error:
            faults[k] = str(error)
    return values, faults

"""Judge the assignments in files against a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from conacq import InputError, Model
from conacq.files import read_examples
from conacq.problems.expression import EMPTY
from conacq.problems.instance import Assignment
from conacq_cli.terminal import say
from conacq_cli.wording import counted, some

RULES_NAMED = 3


def check_files(model: Model, paths: Sequence[Path], reading: Mapping[str, Any]) -> bool:
    """Print a line for each assignment, and tell whether all are valid."""
    rows = read_examples(paths, problem=model.problem, **reading).rows
    if not rows:
        raise InputError(f"{', '.join(map(str, paths))}: there is no assignment to check")
    all_valid = True
    for source, assignment, _ in rows:
        valid, detail = _judge(model, assignment)
        say(f"{'valid  ' if valid else 'invalid'} {source}{detail and ': '}{detail}")
        all_valid &= valid
    return all_valid


def _judge(model: Model, assignment: Assignment) -> tuple[bool, str]:
    try:
        broken = model.broken(assignment)
    except InputError as outside_its_domain:
        return False, str(outside_its_domain)
    if not broken:
        empty = int((model.problem.encode(assignment) == EMPTY).sum())
        return True, f"as far as it goes, with {counted(empty, 'empty cell')}" if empty else ""
    names = [f'"{Model(model.problem, [constraint])}"' for constraint in broken[:RULES_NAMED]]
    return False, f"breaks {some(names, RULES_NAMED, len(broken))}"

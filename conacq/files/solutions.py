"""Write an assignment as JSON, or as a table that a spreadsheet opens and `conacq check` reads."""

import json
from pathlib import Path

import numpy as np

from conacq.files.rosters import write_filled
from conacq.files.rosters.saving import save_rows
from conacq.files.sheets import delimited_text
from conacq.files.storage import replace_text
from conacq.problems.instance import Assignment
from conacq.problems.variables import Variable
from conacq.rosters.period import Period
from conacq.rules.problem import Problem

SUFFIXES = (".xlsx", ".csv", ".tsv", ".json")


def write_solution(
    problem: Problem, assignment: Assignment, output: Path | None, as_table: bool, draft: Path | None = None
) -> str:
    """Write the format that the suffix of `output` names or, without a file, return the text.

    A roster's table is a copy of its `draft`, or else has the team's layout.
    """
    usual = ".csv" if as_table else ".json"
    suffix = output.suffix.lower() if output else usual
    if suffix == ".json":
        text = json.dumps(assignment, ensure_ascii=False) + "\n"
    elif isinstance(problem, Period):
        return write_filled(draft, problem.team, problem.filled(assignment), output) or ""
    elif output:
        save_rows(_rows(problem, assignment), output)
        return ""
    else:
        text = delimited_text(_rows(problem, assignment))
        text = text if text.isascii() else "\ufeff" + text  # By this mark Excel knows UTF-8.
    if output:
        replace_text(output, text)
    return "" if output else text


def _rows(problem: Problem, assignment: Assignment) -> list[list[object]]:
    """A grid if the problem is one two-dimensional array, and else one row under a header."""
    first, *others = problem.variables
    if len(first.shape) == 2 and not others:
        return _grid(first, assignment[first.name])
    arrays = (np.array(assignment[variable.name], dtype=object) for variable in problem.variables)
    return [[cell.label for cell in problem.cells], [value for array in arrays for value in array.flat]]


def _grid(variable: Variable, values: list[list[object]]) -> list[list[object]]:
    sides, tops = variable.headings
    if sides:
        values = [[side, *row] for side, row in zip(sides, values, strict=True)]
    corner = [""] if sides else []
    return [[*corner, *tops], *values] if tops else values

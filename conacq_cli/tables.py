"""Write an assignment as a table that a spreadsheet opens and `conacq check` reads."""

from pathlib import Path

import numpy as np

from conacq import Problem, Variable
from conacq.files.delimited import delimited_text
from conacq.files.rosters.saving import save_rows
from conacq.files.storage import replace_text
from conacq.problems.instance import Assignment


def as_csv(problem: Problem, assignment: Assignment, delimiter: str = ",") -> str:
    table = delimited_text(_rows(problem, assignment), delimiter)
    return table if table.isascii() else "\ufeff" + table  # by which Excel knows UTF-8


def save_table(problem: Problem, assignment: Assignment, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        save_rows(_rows(problem, assignment), path)
    else:
        replace_text(path, as_csv(problem, assignment, "\t" if suffix == ".tsv" else ","))


def _rows(problem: Problem, assignment: Assignment) -> list[list[object]]:
    """A grid if the problem is one two-dimensional array, and else one row under a header."""
    first, *others = problem.variables
    if len(first.shape) == 2 and not others:
        return _grid(first, assignment[first.name])
    arrays = (np.array(assignment[variable.name], dtype=object) for variable in problem.variables)
    return [[cell.label for cell in problem.cells], [value for array in arrays for value in array.flat]]


def _grid(variable: Variable, values: list[list[object]]) -> list[list[object]]:
    sides, tops = variable.headings or ((), ())
    if sides:
        values = [[side, *row] for side, row in zip(sides, values, strict=True)]
    corner = [""] if sides else []
    return [[*corner, *tops], *values] if tops else values

"""Write an assignment as a table that a spreadsheet opens and `conacq check` reads."""

import numpy as np

from conacq import Problem, Variable
from conacq.files.delimited import delimited_text
from conacq.problems.instance import Assignment


def as_csv(problem: Problem, assignment: Assignment) -> str:
    """A grid if the problem is one two-dimensional array, and else one row under a header."""
    first, *others = problem.variables
    if len(first.shape) == 2 and not others:
        rows = _grid(first, assignment[first.name])
    else:
        arrays = (np.array(assignment[variable.name], dtype=object) for variable in problem.variables)
        rows = [[cell.label for cell in problem.cells], [value for array in arrays for value in array.flat]]
    table = delimited_text(rows)
    return table if table.isascii() else "\ufeff" + table  # by which Excel knows UTF-8


def _grid(variable: Variable, values: list[list[object]]) -> list[list[object]]:
    sides, tops = variable.headings or ((), ())
    if sides:
        values = [[side, *row] for side, row in zip(sides, values, strict=True)]
    corner = [""] if sides else []
    return [[*corner, *tops], *values] if tops else values

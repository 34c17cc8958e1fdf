"""An assignment as the tables in which a person sees it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from conacq.formulas.term import Ints
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem


class Plane(NamedTuple):
    """The last two axes of a variable: their headings, and the index of each cell. A vector is one row."""

    title: str
    sides: list[str]
    tops: list[str]
    cells: Ints


def planes(problem: Problem) -> Iterator[Plane]:
    """One for each variable or, with more than two axes, for each index of the others."""
    for array in problem.arrays:
        variable, grid = array.variable, np.atleast_2d(array.grid)
        headings = [[variable.heading(axis, k) for k in range(n)] for axis, n in enumerate(array.shape)]
        *_, sides, tops = [[""], [""], *headings]
        for outer in np.ndindex(grid.shape[:-2]):
            yield Plane(variable.label(outer) if outer else variable.name, sides, tops, grid[outer])


def filled_cells(problem: Problem, assignment: Assignment) -> dict[int, str]:
    """The text of each cell that has a value, by the cell's index."""
    values = np.full(problem.size, None, dtype=object)
    for array in problem.arrays:
        values[array.grid.ravel()] = np.array(assignment[array.name], dtype=object).ravel()
    return {index: str(value) for index, value in enumerate(values) if value is not None}

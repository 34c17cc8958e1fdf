"""The Random Forest of Balafas et al.: how likely a set of cells is to be an AllDifferent of the model."""

import csv
from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from conacq.problems.variables import Cell

FEATURES = ("size", "full_row", "full_column", "window", "diagonal", "mean_row", "mean_column")
_DOUBT = 0.01  # no answer could move a prior of exactly 0 or 1


def place(cell: Cell) -> tuple[int, int]:
    """The row and the column of a cell. A line is one row, and the leading axes together number the rows."""
    if not cell.indices:
        return 0, cell.index
    shape = cell.variable.shape
    return divmod(int(np.ravel_multi_index(cell.indices, shape)), shape[-1])


def features(cells: Sequence[Cell]) -> list[float]:
    """The values of `FEATURES`. A window is a filled rectangle that is no full row or column."""
    rows, columns = np.array([place(cell) for cell in cells]).T
    variable = cells[0].variable
    shapes = [False] * 4
    if all(cell.variable is variable for cell in cells):
        width = variable.shape[-1]
        row = not np.ptp(rows) and len(cells) == width
        column = not np.ptp(columns) and len(cells) == variable.size // width
        window = len(cells) == (np.ptp(rows) + 1) * (np.ptp(columns) + 1) and not (row or column)
        shapes = [row, column, window, not np.ptp(rows - columns) or not np.ptp(rows + columns)]
    return [len(cells), *map(int, shapes), round(float(rows.mean()), 2), round(float(columns.mean()), 2)]


def priors(groups: Sequence[Sequence[Cell]], trees: int = 100) -> list[float]:
    """For each set of cells, the forest's probability that the model states an AllDifferent on it."""
    if not groups:
        return []
    chances = _trained(trees).predict_proba([features(cells) for cells in groups])[:, 1]
    return [float(chance) for chance in chances.clip(_DOUBT, 1 - _DOUBT)]


def forest(trees: int = 100) -> Any:
    """An untrained, seeded forest."""
    from sklearn.ensemble import RandomForestClassifier  # the import takes most of a second

    return RandomForestClassifier(trees, random_state=0)


@cache
def _trained(trees: int) -> Any:
    table = list(csv.DictReader(resources.files(__package__).joinpath("prior.csv").read_text().splitlines()))
    return forest(trees).fit(
        [[float(row[name]) for name in FEATURES] for row in table], [int(row["stated"]) for row in table]
    )

"""Local search in which two rows of a table swap a stretch of cells, as two people trade some days.

A swap leaves each column's counts as they are, and most other rules are about one row. So the rows are paired
off, and one evaluation of a rule judges several swaps for every pair.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from conacq.completion.drafts import Draft
from conacq.completion.penalties import Part
from conacq.formulas.term import Bools, Floats, Ints

_WIDTHS = (1, 1, 2, 2, 3, 3, 4, 5, 7, 10)
_TRIALS, _FINALISTS = 32, 2  # swaps for each pair of rows
_SCREENING = 12  # required parts, which judge all the trials and not just the finalists
_NO_ROW = -1


class Swaps:
    """The search on one table, whose cells are in `grid`. A swap is a flag for each column."""

    def __init__(self, draft: Draft, grid: Ints, parts: Iterable[Part]) -> None:
        self._grid, self._movable = grid, draft.open.copy()
        self._movable[list(draft.narrowed)] = False
        row_of = np.full(len(self._movable), _NO_ROW)
        row_of[grid] = np.where(self._movable[grid], np.arange(len(grid))[:, None], _NO_ROW)
        self._rows: dict[Part, Ints] = {}  # for a part whose turns each lie in one row, those rows
        self._crossing: list[Part] = []
        for part in parts:
            rows = row_of[part.cells]
            if ((rows == rows.max(axis=1, keepdims=True)) | (rows == _NO_ROW)).all():
                self._rows[part] = rows.max(axis=1)
            else:
                self._crossing.append(part)
        self._refusals = Counter[Part]()

    def improved(self, values: Ints, rng: Generator) -> Ints:
        """The solution after each of some random pairs of rows has made its best swap, if that is no loss."""
        pairs = rng.permutation(len(self._grid))[: len(self._grid) // 2 * 2].reshape(2, -1)
        cells, numbers = self._grid[pairs], np.arange(pairs.shape[1])
        columns, shape = np.arange(self._grid.shape[1]), (_TRIALS, len(numbers), 1)
        starts = rng.integers(len(columns), size=shape)
        swaps = (starts <= columns) & (columns < starts + rng.choice(_WIDTHS, shape))
        swaps &= self._movable[cells].all(axis=0) & (values[cells[0]] != values[cells[1]])

        # The soft parts come first, and then those that have refused most swaps for the work that they take.
        parts = sorted(
            self._rows, key=lambda part: (not part.weight, part.cells.size / (1 + self._refusals[part]))
        )
        screening = sum(bool(part.weight) for part in parts) + _SCREENING
        losses = np.where(swaps.any(axis=2), 0.0, np.inf)
        for some, count in (parts[:screening], _FINALISTS), (parts[screening:], 1):
            losses += self._losses(some, np.vstack([values, _swapped(values, cells, swaps)]), pairs)
            best = losses.argsort(axis=0, kind="stable")[:count]
            swaps, losses = swaps[best, numbers], losses[best, numbers]
        return self._together(values, cells, swaps[0] & (losses[0, :, None] <= 0), rng)

    def _losses(self, parts: Iterable[Part], trials: Ints, pairs: Ints) -> Floats:
        """By trial and pair, how much more is paid than in the first trial, which is left out."""
        losses = np.zeros((len(trials) - 1, pairs.shape[1]))
        for part in parts:
            rows = self._rows[part]
            starts = np.flatnonzero(np.r_[True, rows[1:] != rows[:-1]])
            by_row = np.zeros((len(self._grid) + 1, len(trials)), dtype=np.int64)
            np.add.at(by_row, rows[starts], np.add.reduceat(part.excess(trials), starts, axis=1, dtype=int).T)
            by_pair = by_row[pairs].sum(axis=0).T
            more = by_pair[1:] - by_pair[0]
            losses += part.weight * more if part.weight else np.where(more > 0, np.inf, 0)
            self._refusals[part] += int((more > 0).sum())
        return losses

    def _together(self, values: Ints, cells: Ints, swaps: Bools, rng: Generator) -> Ints:
        """Make the swaps of all pairs. While a turn across rows gets worse, drop half of those in it."""
        before = [part.excess(values) for part in self._crossing]
        while True:
            trial, is_worse = _swapped(values, cells, swaps[None])[0], np.zeros_like(self._movable)
            for part, excess in zip(self._crossing, before, strict=True):
                is_worse[part.cells[part.excess(trial) > excess]] = True
            if not (suspects := (is_worse[cells] & swaps).any(axis=(0, 2))).any():
                return np.asarray(trial)
            swaps[suspects & (rng.random(len(swaps)) < 0.5)] = False


def _swapped(values: Ints, cells: Ints, swaps: Bools) -> Ints:
    """An assignment for each trial. `cells` has the first row of each pair, and then the second."""
    trials = np.tile(values, (len(swaps), 1))
    trials[:, cells] = np.where(swaps[:, None], values[cells[::-1]], values[cells])
    return trials

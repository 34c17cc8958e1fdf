"""Build a query cell by cell, to break many open literals at about an even chance of a "yes"."""

import math

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.query_generation.candidates import sample_values
from hybrid.relations.query_generation.incidence import Incidence

_ENOUGH, _MOST = -math.log(0.55), -math.log(0.43)  # the weights between which a "yes" has an even chance
_JITTER = 1e-3  # breaks ties between seeds at random


class GreedyGenerator:
    """Makes one query. Each *seed*, an open literal, says which cells to fill next."""

    def __init__(
        self, beliefs: Beliefs, weight: Floats, incidence: Incidence, rng: np.random.Generator
    ) -> None:
        self._bias, self._incidence, self._rng = beliefs.bias, incidence, rng
        self._wanted, self._weight = beliefs.wanted, weight
        self._columns = np.stack([self._wanted, weight, beliefs.known], axis=1, dtype=np.float32)
        self._blocks = incidence.blocks(beliefs.open | beliefs.known)
        self._values = np.full(len(self._bias.problem.cells), EMPTY)
        self._spent = 0.0  # the weight of what the values break

    def partial(self, most_cells: int | None) -> Ints:
        """The query. It is empty if no seed could be broken."""
        for seed in self._seeds():
            cells = self._bias.cells(seed)
            cells = cells[self._values[cells] == EMPTY]
            filled = np.count_nonzero(self._values != EMPTY)
            if not len(cells) or (filled and filled + len(cells) > (most_cells or math.inf)):
                continue
            before = self._values.copy(), self._spent
            if not self._fill(cells, _MOST if filled else _MOST + self._weight[seed]):
                self._values, self._spent = before
            if self._spent >= _ENOUGH:
                break
        return self._values

    def complete(self) -> Ints | None:
        """A random complete assignment that breaks no known literal, or None at a dead end."""
        for cell in range(len(self._values)):
            if self._place(cell, math.inf) is None:
                return None
        return self._values

    def _seeds(self) -> list[int]:
        """The likeliest wanted literal of each cell, the likeliest first."""
        priority = self._weight * self._rng.uniform(1, 1 + _JITTER, self._bias.size)
        best, most = np.full(len(self._values), -1), np.zeros(len(self._values))
        for block, rows in self._bias.split(np.flatnonzero(self._wanted), self._bias.relations):
            for column in block.scopes[rows].T:
                np.maximum.at(most, column, priority[block.start + rows])
                top = most[column] == priority[block.start + rows]
                best[column[top]] = block.start + rows[top]
        seeds = np.unique(best[best >= 0])
        return list(seeds[np.argsort(-priority[seeds])].tolist())

    def _fill(self, cells: Ints, budget: float) -> bool:
        """Fill some cells, and tell whether that broke a wanted literal."""
        gained = 0.0
        for cell in self._rng.permutation(cells).tolist():
            if (gain := self._place(cell, budget)) is None:
                return False
            gained += gain
        return gained > 0

    def _place(self, cell: int, budget: float) -> float | None:
        """Give a cell the value that breaks most wanted literals within a budget of weight, and count them.

        Returns None if every value breaks a known literal or the budget.
        """
        codes = sample_values(self._bias.problem.cells[cell], self._values, self._rng)
        gain, weight, known = self._incidence.effects(self._values, cell, codes, self._columns, self._blocks)
        allowed = (known == 0) & (self._spent + weight <= budget)
        if not allowed.any():
            return None
        merit = gain + self._rng.random(len(codes))  # gains are whole numbers, so this only breaks ties
        best = int(np.where(allowed, merit, -np.inf).argmax())
        self._values[cell] = codes[best]
        self._spent += float(weight[best])
        return float(gain[best])

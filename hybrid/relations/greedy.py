"""Build a partial query cell by cell, to break many open literals at about an even chance of a "yes"."""

import math

import numpy as np
from numpy.random import Generator

from conacq.formulas.term import EMPTY, Ints
from conacq.version_space.bias import Bias
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.probabilities import Probabilities

_ENOUGH, _MOST = -math.log(0.55), -math.log(0.43)  # the weights between which a "yes" has an even chance
_JITTER = 1e-3  # breaks ties between seeds at random
_MOST_VALUES = 128  # that are tried in one cell


class Greedy:
    """Each *seed*, an open literal, says which cells to fill next."""

    def __init__(self, beliefs: Beliefs, probabilities: Probabilities) -> None:
        self._beliefs, self._probabilities = beliefs, probabilities
        self._bias = beliefs.base.bias
        self._incidence = _incidence(self._bias)

    def query(self, most_cells: int | None, rng: Generator) -> Ints:
        """The values, which are all empty if no seed could be broken."""
        weight = self._probabilities.posterior
        values, spent = np.full(len(self._incidence), EMPTY), 0.0
        for seed in self._seeds(rng):
            cells = self._bias.cells(seed)
            cells = cells[values[cells] == EMPTY]
            filled = np.count_nonzero(values != EMPTY)
            if not len(cells) or (filled and filled + len(cells) > (most_cells or math.inf)):
                continue
            trial = values.copy()
            added = self._fill(trial, cells, _MOST - spent if filled else _MOST + weight[seed], rng)
            if added is not None:
                values, spent = trial, spent + added
            if spent >= _ENOUGH:
                break
        return values

    def solutions(self, attempts: int, rng: Generator) -> list[Ints]:
        """The random complete assignments that some attempts find without breaking a known literal."""
        drafts = np.full((attempts, len(self._incidence)), EMPTY)
        for values in drafts:
            self._fill(values, np.arange(len(values)), math.inf, rng)
        return [values for values in drafts if EMPTY not in values]

    def _seeds(self, rng: Generator) -> list[int]:
        """The likeliest wanted literal of each cell, the likeliest first."""
        priority = self._probabilities.posterior * self._beliefs.wanted
        priority *= rng.uniform(1, 1 + _JITTER, len(priority))
        seeds = {int(own[priority[own].argmax()]) for own in self._incidence if len(own)}
        return sorted((seed for seed in seeds if priority[seed]), key=lambda seed: -priority[seed])

    def _fill(self, values: Ints, cells: Ints, budget: float, rng: Generator) -> float | None:
        """Give each cell the value that breaks most wanted literals, and return the weight that this breaks.

        Returns None if it breaks no wanted literal, or must break a known one or the budget of weight.
        """
        beliefs, gained, spent = self._beliefs, 0, 0.0
        for cell in rng.permutation(cells).tolist():
            codes = self._codes(cell, values, rng)
            drafts = np.tile(values, (len(codes), 1))
            drafts[:, cell] = codes
            literals = self._incidence[cell]
            literals = literals[beliefs.open[literals] | beliefs.known[literals]]
            broken = self._bias.broken(drafts, literals)
            gains = broken[:, ~beliefs.given_up[literals]].sum(axis=1)
            weights = broken @ self._probabilities.posterior[literals]
            allowed = ~(broken @ beliefs.known[literals]) & (spent + weights <= budget)
            if not allowed.any():
                return None
            # Gains are whole numbers, so the random part only breaks ties.
            best = np.where(allowed, gains + rng.random(len(codes)), -np.inf).argmax()
            values[cell] = codes[best]
            gained += gains[best]
            spent += weights[best]
        return spent if gained else None

    def _codes(self, cell: int, values: Ints, rng: Generator) -> Ints:
        """A cell's values or, of many, its extremes, some near other cells' `values`, and some at random."""
        codes = self._bias.problem.cells[cell].codes
        if len(codes) <= _MOST_VALUES:
            return codes
        near = np.searchsorted(codes, rng.permutation(values[values != EMPTY])[: _MOST_VALUES // 4])
        at_random = rng.integers(len(codes), size=_MOST_VALUES // 4)
        places = [np.array([0, len(codes) - 1]), near - 1, near, near + 1, at_random]
        return np.unique(codes.take(np.concatenate(places), mode="clip"))


def _incidence(bias: Bias) -> list[Ints]:
    """For each cell, the sorted literals that it takes part in."""
    keys = [
        block.scopes * bias.size + np.arange(block.start, block.stop)[:, None] for block in bias.relations
    ]
    cells, literals = np.divmod(
        np.unique(np.concatenate([np.zeros(0, np.int64), *keys], axis=None)), bias.size
    )
    return np.split(literals, cells.searchsorted(np.arange(1, len(bias.problem.cells))))

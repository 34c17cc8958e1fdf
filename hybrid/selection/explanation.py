"""Explain the rejections: choose a cheap set of rules that meets every clause of K."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conacq.formulas.term import Bools, Floats, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.selection.proposals import NONE, Proposals

Bits = NDArray[np.uint64]

_IMPROVEMENTS = 4
_UNEXPLAINED = 12.0  # nats, for a rejection that no candidate explains


class SetCover(NamedTuple):
    """Rules with their numbers and costs, and for each which of the `rejected` examples it explains."""

    numbers: Ints
    rules: list[Proposal]
    costs: Floats
    covers: Bools
    rejected: Ints

    @property
    def prices(self) -> Floats:
        """What each rejection costs to explain, if each rule shares its cost among those that need it.

        A rejection that several rules explain is shared among them too.
        """
        shares = self.covers / np.maximum(self.covers.sum(axis=0), 1)
        prices = (self.costs / np.maximum(shares.sum(axis=1), 1e-9)) @ shares
        return np.where(self.covers.any(axis=0), prices, _UNEXPLAINED)

    @property
    def length(self) -> float:
        """That of the description of all the rejections, in nats."""
        return float(self.prices.sum())

    def general(self, evidence: Floats) -> list[Proposal]:
        """The rules that save more than they cost, given the nats that explaining each rejection saves."""
        kept: list[int] = []
        for _ in self.rules:
            savings = self.covers @ evidence - self.costs
            if savings.max() <= 0:
                break
            kept.append(int(savings.argmax()))
            evidence = np.where(self.covers[kept[-1]], 0, evidence)
        return [self.rules[k] for k in sorted(kept)]


def unexplained(base: ClauseBase, bounds: Ints) -> Ints:
    """The numbers of the rejected examples that keep some bounds."""
    left = ~np.array(base.labels, dtype=bool)
    left[base.update().suspects.beyond(bounds).examples] = False
    return np.flatnonzero(left)


def explain(base: ClauseBase, proposals: Proposals, bounds: Ints, costs: Floats, given: Ints) -> SetCover:
    """A greedy weighted set cover of the rejections that the `given` bounds accept, improved by exchanges."""
    problem = _SetCover(base, unexplained(base, given), proposals, bounds, costs)
    return problem.cover(problem.improved(problem.pruned(problem.greedy())))


class _SetCover:
    """Row ``k`` of the bits holds the rejections that the ``k``-th active proposal explains."""

    def __init__(self, base: ClauseBase, rejected: Ints, proposals: Proposals, bounds: Ints, costs: Floats):
        self._rejected, self._proposals, self._bounds = rejected, proposals, bounds
        suspects = base.suspects.where(np.isin(base.suspects.examples, rejected, kind="table"))
        numbers, places = proposals.containing(suspects.literals)
        hit = (suspects.levels[places] > bounds[numbers]) & np.isfinite(costs[numbers])
        self._active = np.flatnonzero(np.bincount(numbers[hit], minlength=1))
        self._costs = costs[self._active]
        self._rows = np.full(proposals.size, NONE)
        self._rows[self._active] = np.arange(len(self._active))
        self._matrix = np.zeros((len(self._active), 64 * math.ceil(len(rejected) / 64)), dtype=bool)
        self._matrix[self._rows[numbers[hit]], rejected.searchsorted(suspects.examples)[places[hit]]] = True
        self._bits = np.packbits(self._matrix, axis=1).view(np.uint64)

    def cover(self, chosen: list[int]) -> SetCover:
        numbers, covers = self._active[chosen], self._matrix[chosen, : len(self._rejected)]
        rules = self._proposals.all(numbers, self._bounds)
        return SetCover(numbers, rules, self._priced(chosen)[0], covers, self._rejected)

    def _discount(self, costs: Floats, row: int, counts: Counter[object]) -> None:
        for numbers, cost in self._proposals.discounts(int(self._active[row]), self._bounds, counts):
            rows = self._rows[numbers]
            costs[rows[rows != NONE]] = np.minimum(costs[rows], cost)[rows != NONE]

    def _priced(self, chosen: Sequence[int]) -> tuple[Floats, Floats]:
        """What each of some rules costs after those before it, and what every rule then costs."""
        costs, prices, counts = self._costs.copy(), [], Counter[object]()
        for row in chosen:
            prices.append(costs[row])
            self._discount(costs, row, counts)
        return np.array(prices), costs

    def greedy(self) -> list[int]:
        costs, chosen, counts = self._costs.copy(), [], Counter[object]()
        rows, left = np.arange(len(costs)), self._bits
        while len(rows):
            gains = np.bitwise_count(left).sum(axis=1)
            best = int((gains / costs[rows]).argmax())
            chosen.append(int(rows[best]))
            self._discount(costs, chosen[-1], counts)
            left = left & ~left[best]
            useful = left.any(axis=1)
            rows, left = rows[useful], left[useful]
        return chosen

    def _alone(self, chosen: Sequence[int]) -> Bits:
        """For each of some rules, the rejections that no other of them explains."""
        own = self._bits[list(chosen)]
        twice = np.bitwise_or.reduce(own[1:] & np.bitwise_or.accumulate(own)[:-1], axis=0)
        return np.asarray(own & ~twice)

    def pruned(self, chosen: list[int], keeping: int = 0) -> list[int]:
        """Without the rules that the others make needless, the dearest going first. The first few stay."""
        while len(needless := keeping + np.flatnonzero(~self._alone(chosen)[keeping:].any(axis=1))):
            dearest = needless[self._costs[chosen][needless].argmax()]
            chosen = [row for place, row in enumerate(chosen) if place != dearest]
        return chosen

    def improved(self, chosen: list[int]) -> list[int]:
        """Let one rule replace those whose own rejections it explains, while that is cheaper."""
        prices, costs = self._priced(chosen)
        for _ in range(_IMPROVEMENTS):
            savings = -costs
            for price, alone in zip(prices, self._alone(chosen), strict=True):
                words = np.flatnonzero(alone)
                savings[((self._bits[:, words] & alone[words]) == alone[words]).all(axis=1)] += price
            savings[chosen] = 0
            for row in np.argsort(-savings)[:3].tolist():
                if savings[row] > 1e-6:
                    trial = self.pruned([row, *chosen], keeping=1)
                    if (priced := self._priced(trial))[0].sum() < prices.sum() - 1e-6:
                        chosen, (prices, costs) = trial, priced
                        break
            else:
                break
        return chosen

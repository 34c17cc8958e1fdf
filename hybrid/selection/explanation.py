"""Explain the rejections: choose a cheap set of rules that meets every clause of K."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conacq.formulas.term import Bools, Floats, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase, Suspects
from hybrid.selection.proposals import NONE, Proposals

Bits = NDArray[np.uint64]

_IMPROVEMENTS = 4


@dataclass(frozen=True)
class Explanation:
    """Rules with their costs, and for each the rejections that it explains, among the numbers in
    `rejected`.
    """

    numbers: Ints
    rules: list[Proposal]
    costs: Floats
    covers: Bools
    rejected: Ints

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


def unexplained(base: ClauseBase, bounds: Ints) -> tuple[Suspects, Ints]:
    """The clauses, and the numbers, of the rejected examples that keep some bounds."""
    examples, literals, levels = base.suspects
    left = ~np.array(base.labels, dtype=bool)
    left[examples[levels > bounds[literals]]] = False
    return base.suspects.where(left[examples]), np.flatnonzero(left)


def explain(
    base: ClauseBase, proposals: Proposals, bounds: Ints, costs: Floats, given: Ints | None = None
) -> Explanation:
    """A greedy weighted set cover of the rejections that the `given` bounds accept, improved by exchanges."""
    suspects, rejected = unexplained(base.update(), base.bias.stated if given is None else given)
    numbers, places = proposals.containing(suspects.literals)
    hit = (suspects.levels[places] > bounds[numbers]) & np.isfinite(costs[numbers])
    active = np.flatnonzero(np.bincount(numbers[hit], minlength=1))
    rows = np.full(proposals.size, NONE)
    rows[active] = np.arange(len(active))
    matrix = np.zeros((len(active), 64 * math.ceil(len(rejected) / 64)), dtype=bool)
    matrix[rows[numbers[hit]], rejected.searchsorted(suspects.examples)[places[hit]]] = True
    cover = _Cover(
        proposals, bounds, active, rows, np.packbits(matrix, axis=1).view(np.uint64), costs[active]
    )
    chosen = cover.improved(cover.pruned(cover.greedy())) if len(active) else []
    return Explanation(
        active[chosen],
        proposals.all(active[chosen], bounds),
        cover.prices(chosen),
        matrix[chosen, : len(rejected)],
        rejected,
    )


class _Cover:
    """Row ``k`` of `bits` holds the rejections that proposal ``active[k]`` explains."""

    def __init__(
        self,
        proposals: Proposals,
        bounds: Ints,
        active: Ints,
        rows: Ints,
        bits: Bits,
        costs: Floats,
    ) -> None:
        self._proposals, self._bounds, self._active, self._rows, self._bits = (
            proposals,
            bounds,
            active,
            rows,
            bits,
        )
        self._costs = costs

    def _discount(self, costs: Floats, row: int, counts: Counter[object]) -> None:
        for numbers, cost in self._proposals.discounts(int(self._active[row]), self._bounds, counts):
            rows = self._rows[numbers]
            costs[rows[rows != NONE]] = np.minimum(costs[rows], cost)[rows != NONE]

    def _priced(self, chosen: Sequence[int]) -> tuple[Floats, Floats]:
        costs, prices, counts = self._costs.copy(), [], Counter[object]()
        for row in chosen:
            prices.append(costs[row])
            self._discount(costs, row, counts)
        return np.array(prices), costs

    def prices(self, chosen: Sequence[int]) -> Floats:
        """What each of some rules costs, after those before it."""
        return self._priced(chosen)[0]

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

"""Explain the rejections: choose a cheap set of rules that meets every clause of K."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase, Suspects
from hybrid.selection.proposals import NONE, Proposals

Bits = NDArray[np.uint64]

_LIKE_ANOTHER = 1.5  # nats, to say that a rule is like one that is already stated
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

    def general(self, accepted: int) -> tuple[list[Proposal], Ints]:
        """The rules that save more than they cost, and the rejections that those leave unexplained.

        Without a rule, each example costs what it takes to say its label at the rate of the unexplained ones.
        """
        left = np.ones(len(self.rejected), dtype=bool)
        order: list[int] = []
        totals, remains = [_label_cost(len(left), accepted)], [left]
        for _ in self.rules:
            gains = (self.covers & left).sum(axis=1) / self.costs
            gains[order] = -1
            order.append(int(gains.argmax()))
            left = left & ~self.covers[order[-1]]
            totals.append(self.costs[order].sum() + _label_cost(int(left.sum()), accepted))
            remains.append(left)
        best = int(np.argmin(totals))
        return [self.rules[k] for k in sorted(order[:best])], self.rejected[remains[best]]


def _label_cost(rejected: int, accepted: int) -> float:
    return math.log(math.comb(rejected + accepted, rejected)) + math.log1p(rejected)


def unexplained(base: ClauseBase, bounds: Ints) -> tuple[Suspects, Ints]:
    """The clauses, and the numbers, of the rejected examples that keep some bounds."""
    examples, literals, levels = base.suspects
    left = ~np.array(base.labels, dtype=bool)
    left[examples[levels > bounds[literals]]] = False
    return base.suspects.where(left[examples]), np.flatnonzero(left)


def explain(base: ClauseBase, proposals: Proposals, costs: Floats, given: Ints | None = None) -> Explanation:
    """A greedy weighted set cover of the rejections that the `given` bounds accept, improved by exchanges."""
    suspects, rejected = unexplained(base.update(), base.bias.stated if given is None else given)
    bounds = proposals.bounds(base.specific)
    numbers, places = proposals.containing(suspects.literals)
    hit = suspects.levels[places] > bounds[numbers]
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
        self._costs, self._extra = costs, proposals.bound_costs(active, bounds)

    def _discount(self, costs: Floats, row: int, counts: Counter[object]) -> None:
        """Once a rule is stated, it takes less to state one of its kin, or the other half of an equality."""
        proposals, number = self._proposals, int(self._active[row])
        for key, literals in proposals.kin(number) if number < proposals.bias.size else ():
            counts[key] += 1
            rows = self._rows[literals]
            rows = rows[rows != NONE]
            costs[rows] = np.minimum(
                costs[rows], _LIKE_ANOTHER + math.log(len(literals) / counts[key]) + self._extra[rows]
            )
        twin = proposals.twins[number]
        if proposals.is_equality(np.array(number), self._bounds) and self._rows[twin] != NONE:
            costs[self._rows[twin]] = _LIKE_ANOTHER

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

    def pruned(self, chosen: list[int]) -> list[int]:
        """Without the rules that the others make needless, the dearest going first."""
        while len(needless := np.flatnonzero(~self._alone(chosen).any(axis=1))):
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
                    trial = self.pruned([*chosen, row])
                    if (priced := self._priced(trial))[0].sum() < prices.sum() - 1e-6:
                        chosen, (prices, costs) = trial, priced
                        break
            else:
                break
        return chosen

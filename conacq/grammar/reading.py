"""Read rules off a pool of terms: bounds, equalities, bounds under a guard, and clauses."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from conacq.formulas.algebra import negated
from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.term import Bools, Floats, Term, node
from conacq.grammar.terms import CELLS, LARGEST, TRUTH, Pool
from conacq.kinds.arithmetic import FAR

_MOST_KEPT, _MOST_ALIKE = 12, 3  # of one sort in one scope, and of those that explain the same rejections
INFLATION = 1.4  # The costs only rank the terms, which are more numerous than those imply.
_MOST_CLAUSES, _MOST_GUARDS = 2_000, 40


class Found(NamedTuple):
    """A measure with the `sides` that may be bounded, or a condition. A `guard` is over indices and data."""

    gain: float
    cost: float
    measure: Term
    sides: tuple[int, ...] = (UPPER, LOWER)
    guard: Term | None = None


class Reader:
    """The first assignments of the pool are accepted. Each of the others is worth its price to explain.

    A rule must use all the loops, which are the bits of `needs`.
    """

    def __init__(self, pool: Pool, prices: Floats, needs: int) -> None:
        self._pool, self._prices, self._needs = pool, prices, needs
        self._accepted = pool.values.shape[2] - len(prices)

    def _is_whole(self, uses: Any) -> Bools:
        return np.asarray(uses & self._needs == self._needs)

    def _best(self, parts: Sequence[tuple[Any, Any]], write: Callable[[int], Found]) -> Iterator[Found]:
        """The rules that gain the most, given in some parts which rejections each explains, and its cost."""
        broken, costs = map(np.concatenate, zip(*parts, strict=True))
        costs = costs * INFLATION
        gains, seen = broken @ self._prices - costs, Counter[bytes]()
        numbers = np.flatnonzero(gains > 0)
        for number in numbers[np.argsort(-gains[numbers], kind="stable")[: 40 * _MOST_KEPT]].tolist():
            seen[key := broken[number].tobytes()] += 1
            if seen[key] <= _MOST_ALIKE:
                yield write(number)._replace(gain=float(gains[number]), cost=float(costs[number]))
                if sum(min(count, _MOST_ALIKE) for count in seen.values()) >= _MOST_KEPT:
                    return

    def bounds(self) -> Iterator[Found]:
        """Each term within the range of the accepted assignments, or at their value on each turn."""
        pool, traits = self._pool, self._pool.traits
        numbers = np.flatnonzero(
            self._is_whole(traits["uses"]) & (traits["role"] == CELLS) & ~traits["named"]
        )
        values, costs = pool.values[numbers], traits["cost"][numbers]
        highs, lows = values.max(axis=1), values.min(axis=1)
        high, low = highs[:, : self._accepted].max(axis=1), lows[:, : self._accepted].min(axis=1)
        above, below = highs[:, self._accepted :] > high[:, None], lows[:, self._accepted :] < low[:, None]
        is_fixed, is_number = high == low, traits["sort"][numbers] != TRUTH
        sides = [
            (k, np.where(is_fixed, np.inf, costs + _number_cost(end)))
            for k, end in ((above, high), (below, low))
        ]
        # A term that has one value on each turn is an equality, perhaps with a number for each turn.
        steady = np.flatnonzero((values[:, :, : self._accepted] == values[:, :, :1]).all(axis=(1, 2)))
        changed, own = np.zeros_like(above), np.full(len(costs), np.inf)
        changed[steady] = (values[steady, :, self._accepted :] != values[steady, :, :1]).any(axis=1)
        numbers_cost = np.where(is_fixed[steady], _number_cost(high * is_number)[steady], 2 * values.shape[1])
        own[steady] = costs[steady] + numbers_cost
        sides.append((changed, own))

        def write(place: int) -> Found:
            number = numbers[place % len(numbers)]
            measure, is_never = pool.formula(number), high[place % len(numbers)] == 0
            return Found(0, 0, negated(measure) if traits["sort"][number] == TRUTH and is_never else measure)

        return self._best(sides, write)

    def _conditions(self, count: int) -> tuple[Any, Bools, Callable[[int], Term]]:
        """The traits, the values and the formulas of the cheapest conditions, and then of their opposites."""
        pool = self._pool
        numbers = pool.cheapest(pool.traits["sort"] == TRUTH, count)
        truths = pool.values[numbers] > 0

        def write(place: int) -> Term:
            condition = pool.formula(numbers[place % len(numbers)])
            return negated(condition) if place >= len(numbers) else condition

        return np.tile(pool.traits[numbers], 2), np.concatenate([truths, ~truths]), write

    def clauses(self, count: int) -> Iterator[Found]:
        """One of two conditions holds. A product of matrices counts where both fail."""
        traits, truths, condition = self._conditions(count)
        if not len(traits):
            return iter(())
        held, rest = (~own for own in np.split(truths, [self._accepted], axis=2))
        flat = [own.reshape(len(own), -1).astype(np.float32) for own in (held, rest)]
        # A condition that always holds is a rule by itself.
        fails: Any = flat[0].any(axis=1)
        usable = (flat[0] @ flat[0].T == 0) & (flat[1] @ flat[1].T > 0) & fails & fails[:, None]
        a, b = np.nonzero(np.triu(usable & self._is_whole(traits["uses"] | traits["uses"][:, None])))
        # The second half of a clause is named more briefly, as it is mostly about like cells.
        costs = (
            traits["cost"][a] + traits["cost"][b] - np.minimum(traits["cost"][a], traits["cost"][b]) / 4 + 1
        )
        order = np.argsort(costs, kind="stable")[:_MOST_CLAUSES]
        a, b, bits = a[order], b[order], np.packbits(rest, axis=2)
        broken = np.unpackbits(
            np.bitwise_or.reduce(bits[a] & bits[b], axis=1), axis=1, count=len(self._prices)
        )

        def write(place: int) -> Found:
            first, second = sorted(
                (a[place], b[place]), key=lambda k: (traits["role"][k] == CELLS, traits["cost"][k])
            )
            if traits["role"][first] != CELLS:
                return Found(0, 0, condition(second), guard=negated(condition(first)))
            return Found(0, 0, node("or", condition(first), condition(second)))

        return self._best([(broken > 0, costs[order])], write)

    def guarded_bounds(self, count: int) -> Iterator[Found]:
        """A term has a tighter bound where a condition holds."""
        pool = self._pool
        guards, truths, condition = self._conditions(min(_MOST_GUARDS, int(count**0.5) // 2))
        is_measure = (
            (pool.traits["role"] == CELLS)
            & ~pool.traits["named"]
            & (pool.traits["high"] - pool.traits["low"] > 1)
        )
        numbers = pool.cheapest(is_measure, count // max(len(guards), 1))
        if not len(guards) or not len(numbers):
            return iter(())
        traits, values, found = pool.traits[numbers], pool.values[numbers], []
        for guard, truth in zip(guards, truths, strict=True):
            is_usable = self._is_whole(traits["uses"] | guard["uses"]) & truth[:, : self._accepted].any()
            for side in (UPPER, LOWER):
                levels = np.where(truth, side * values, -LARGEST).max(axis=1)
                bound = levels[:, : self._accepted].max(axis=1)
                costs = traits["cost"] + guard["cost"] + 1 + _number_cost(bound)
                found.append(
                    (levels[:, self._accepted :] > bound[:, None], np.where(is_usable, costs, np.inf))
                )

        def write(place: int) -> Found:
            guard, side, number = np.unravel_index(place, (len(guards), 2, len(numbers)))
            measure, sign = pool.formula(numbers[number]), (UPPER, LOWER)[side]
            if guards["role"][guard] != CELLS:
                return Found(0, 0, measure, guard=condition(int(guard)))
            return Found(0, 0, node("if", condition(int(guard)), measure, -sign * FAR), (sign,))

        return self._best(found, write)


def _number_cost(numbers: Any) -> Floats:
    return np.asarray(np.log1p(np.abs(numbers)))

"""Constraints as bounds on measures of some cells. A cell is its place in a flat assignment."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations, groupby, pairwise
from math import inf

import numpy as np


@dataclass(frozen=True, slots=True)
class Bound:
    """``low <= measure(values of cells) <= high``.

    If the measure `grows` as cells are filled, it takes empty ones too, and the upper bound applies at once.
    Any other bound waits for the last cell.
    """

    cells: list
    measure: Callable
    low: float = -inf
    high: float = inf
    grows: bool = False

    def within(self, low=-inf, high=inf):
        return replace(self, low=low, high=high)

    def excess(self, values):
        """By how much the filled cells break it."""
        own = [values[cell] for cell in self.cells]
        if None in own:
            return max(0, self.measure(own) - self.high) if self.grows else 0
        amount = self.measure(own)
        return max(0, amount - self.high, self.low - amount)


def bound(cells, measure, low=-inf, high=inf, grows=False):
    return Bound(np.ravel(cells).tolist(), measure, low, high, grows)


def holds(cells, test):
    return bound(cells, lambda own: int(not test(*own)), high=0)


def lag(first, second, low=-inf, high=inf):
    return bound([first, second], lambda own: own[1] - own[0], low, high)


def total(cells, weights=None, low=-inf, high=inf, signed=False):
    """A weighted sum. It is `signed` if a term can be negative."""
    weights = [1] * np.size(cells) if weights is None else np.ravel(weights).tolist()
    return bound(
        cells, lambda own: sum(w * v for w, v in zip(weights, own, strict=True) if v), low, high, not signed
    )


def lookup(cells, costs, low=-inf, high=inf):
    """The sum of ``costs[i][value of cell i]``."""
    return bound(
        cells,
        lambda own: sum(c[v] for c, v in zip(costs, own, strict=True) if v is not None),
        low,
        high,
        True,
    )


def count(cells, values, low=-inf, high=inf):
    return bound(cells, lambda own: sum(map(own.count, values)), low, high, True)


def load(cells, value, weights, low=-inf, high=inf):
    return bound(
        cells, lambda own: sum(w for w, v in zip(weights, own, strict=True) if v == value), low, high, True
    )


def longest_run(cells, value, high):
    def measure(own):
        return max((len(list(run)) for v, run in groupby(own) if v == value), default=0)

    return bound(cells, measure, high=high, grows=True)


def short_runs(cells, value, least):
    """No run of the value is shorter than `least`, even at an end."""

    def measure(own):
        runs = [(v, len(list(run))) for v, run in groupby(["", *own, ""])]
        return sum(
            v == value and length < least and None not in (runs[k][0], runs[k + 2][0])
            for k, (v, length) in enumerate(runs[1:-1])
        )

    return bound(cells, measure, high=0, grows=True)


def forbid(cells, values):
    return holds(cells, lambda *own: list(own) != list(values))


def never_follows(cells, first, second):
    return [forbid(pair, (first, second)) for pair in pairwise(cells)]


def groups_holding(groups, value, high):
    size = len(groups[0])
    return bound(
        groups,
        lambda own: sum(value in own[k : k + size] for k in range(0, len(own), size)),
        high=high,
        grows=True,
    )


def apart(first, second, length, other):
    return holds([first, second], lambda a, b: a + length <= b or b + other <= a)


def no_overlap(starts, lengths):
    return [apart(a, b, d, e) for (a, d), (b, e) in combinations(zip(starts, lengths, strict=True), 2)]


def no_overlap_2d(x, y, width, height):
    def pair(i, j):
        return holds(
            [x[i], x[j], y[i], y[j]],
            lambda a, b, c, d: not (-width[j] < b - a < width[i] and -height[j] < d - c < height[i]),
        )

    return [pair(i, j) for i, j in combinations(range(len(x)), 2)]


def peak(starts, lengths, demands, high=inf):
    def measure(own):
        tasks = [task for task in zip(own, lengths, demands, strict=True) if task[0] is not None]
        return max((sum(r for s, d, r in tasks if s <= now < s + d) for now, _, _ in tasks), default=0)

    return bound(starts, measure, high=high, grows=True)


def distinct(cells, exempt=None, offsets=None):
    def measure(own):
        if offsets:
            own = [v + k for v, k in zip(own, offsets, strict=True) if v is not None]
        own = [v for v in own if v is not None and v != exempt]
        return len(own) - len(set(own))

    return bound(cells, measure, high=0, grows=True)


def _halves(own):
    return own[: len(own) // 2], own[len(own) // 2 :]


def agreement(first, second, high=inf):
    def measure(own):
        return sum(a is not None and a == b for a, b in zip(*_halves(own), strict=True))

    return bound([first, second], measure, high=high, grows=True)


def scalar_product(first, second, high=inf):
    def measure(own):
        return sum(a * b for a, b in zip(*_halves(own), strict=True) if a and b)

    return bound([first, second], measure, high=high, grows=True)


def lex(first, second):
    def measure(own):
        for a, b in zip(*_halves(own), strict=True):
            if a is None or a != b:
                return int(None not in (a, b) and a > b)
        return 0

    return bound([first, second], measure, high=0, grows=True)


def inverse(x, y, first=0):
    """``x[i] == j`` exactly if ``y[j] == i``, with places counted from `first`."""

    def pair(i, j):
        return holds([x[i], y[j]], lambda a, b: (a == j + first) == (b == i + first))

    return [pair(i, j) for i in range(len(x)) for j in range(len(y))]


def element(index, array, allowed, first=0):
    """``array[index]`` is one of `allowed`."""

    def place(k):
        return holds([index, array[k]], lambda i, value: i != k + first or value in allowed)

    return [place(k) for k in range(len(array))]


def circuit(cells, first=0):
    def early_returns(own):
        found = 0
        for start in range(len(own)):
            place = start
            for _ in own[1:]:
                if own[place] is None:
                    break
                place = own[place] - first
                if place == start:
                    found += 1
                    break
        return min(found, 1)

    return [distinct(cells), bound(cells, early_returns, high=0, grows=True)]


def greatest(result, cells, lengths=None):
    """``result == max(cells + lengths)``."""
    lengths = lengths or [0] * len(cells)
    reached = bound(
        [result, *cells], lambda own: own[0] - max(map(sum, zip(own[1:], lengths, strict=True))), high=0
    )
    return [reached, *(lag(cell, result, d) for cell, d in zip(cells, lengths, strict=True))]

"""Designs and puzzles."""

# ruff: noqa: RUF012  (the constants of a problem are never changed)

from itertools import combinations, groupby
from math import prod

from benchmarks.engineers.suite.base import Classic, columns, distinct, holds, total
from benchmarks.engineers.truth import flat
from conacq import Variable


class Bibd(Classic):
    """The (7, 7, 3, 3, 1) design."""

    variables = (Variable("x", range(2), (7, 7)),)

    def rules(self, x):
        yield from (total(line, 3, 3) for line in x + columns(x))
        for a, b in combinations(x, 2):
            yield total([None if None in pair else prod(pair) for pair in zip(a, b, strict=False)], 1, 1)


class Futoshiki(Classic):
    """A Latin square with inequalities."""

    variables = (Variable("grid", range(1, 6), (5, 5)),)
    less = [(0, 1), (7, 2), (11, 12), (18, 13), (21, 20)]  # cells, numbered row by row

    def rules(self, grid):
        yield from map(distinct, grid + columns(grid))
        cells = flat(grid)
        yield from (holds(lambda a, b: a < b, cells[i], cells[j]) for i, j in self.less)


class KillerCages(Classic):
    """A Latin square with irregular cages of given sums."""

    variables = (Variable("grid", range(1, 6), (5, 5)),)
    cages = [([0, 1, 5], 8), ([8, 9, 14], 10), ([16, 17, 21], 9)]  # cells, numbered row by row

    def rules(self, grid):
        yield from map(distinct, grid + columns(grid))
        cells = flat(grid)
        yield from (total([cells[i] for i in cage], n, n) for cage, n in self.cages)


class RunLengths(Classic):
    """On/off sequences whose runs of ones are 2 to 4 long, with cover in each period."""

    variables = (Variable("on", range(2), (3, 10)),)
    shortest, longest = 2, 4

    def rules(self, on):
        yield from (total(period, low=1) for period in columns(on))
        for row in on:
            runs = [(value, len(list(run))) for value, run in groupby([0, *row, 0])]
            for (left, _), (value, length), (right, _) in zip(runs, runs[1:], runs[2:], strict=False):
                yield value != 1 or (
                    length <= self.longest and (length >= self.shortest or None in (left, right))
                )

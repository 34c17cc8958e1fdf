"""Lag: ``x + k <= y``, with ``k`` learned. It is a bound on the difference of two cells."""

from collections.abc import Iterator, Sequence

from conacq.kinds.measure import Family, Measure, Reach, between
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.tuples import numeric_pairs


class Lag(Measure):
    name, cost, parts, single_cells = "Lag", 2, 2, True

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low[..., 1] - high[..., 0], high[..., 1] - low[..., 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        x, y = arguments
        if high is None and isinstance(low, int):
            return _after(x, low, y)
        if low is None and isinstance(high, int):
            return _after(y, -high, x)
        return f"{y} == {x} + {low}" if low == high else between(f"{y} - {x}", low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for selection in numeric_pairs(instance))


def _after(first: str, lag: int, second: str) -> str:
    if lag in (0, 1):
        return f"{first} {'<' if lag else '<='} {second}"
    return f"{first} + {lag} <= {second}" if lag > 0 else f"{first} <= {second} + {-lag}"

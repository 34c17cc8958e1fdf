"""Lag: ``x + k <= y``, with ``k`` learned or from the data. It is a bound on the difference of two cells."""

from collections.abc import Iterator, Sequence

from conacq.kinds.families import data_parameters
from conacq.kinds.measure import LOWER, Family, Measure, Reach, Sort, between
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.tuples import numeric_pairs, reordered


class Lag(Measure):
    name, cost, parts, single_cells = "Lag", 2.0, 2, True

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low[..., 1] - high[..., 0], high[..., 1] - low[..., 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        x, y = arguments
        if high is None and low is not None:
            return _after(x, low, y)
        if low is None and isinstance(high, int):
            return _after(y, -high, x)
        return f"{y} == {x} + {low}" if low == high else between(f"{y} - {x}", low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for selection in numeric_pairs(instance))


class Precedence(Lag):
    """The lag beyond a duration in the data."""

    name, cost, sides = "Precedence", 1.5, (LOWER,)
    parameters = (("duration", Sort.NUMBER),)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        least, most = super().reach(low, high, ())
        return least - parameters[0][:, 0], most - parameters[0][:, 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return super().formula([f"{arguments[0]} + {arguments[2]}", arguments[1]], low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for pairs in numeric_pairs(instance, wide=True) if instance.tables else ():
            for selection in (pairs, reordered(pairs, (1, 0))):
                for duration in data_parameters(instance, selection, single=True):
                    yield Family(self, selection, (duration,), names_data=True)


def _after(first: str, lag: int | str, second: str) -> str:
    if lag in (0, 1):
        return f"{first} {'<' if lag else '<='} {second}"
    return (
        f"{first} <= {second} + {-lag}"
        if isinstance(lag, int) and lag < 0
        else f"{first} + {lag} <= {second}"
    )


LAGS = (Lag(), Precedence())

"""Window: bounds on one cell, or on its sum with a number in the data, as for a deadline."""

from collections.abc import Iterator, Sequence

from conacq.kinds.families import data_parameters
from conacq.kinds.measure import Family, Measure, Reach, Sort, between
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.tuples import each_cell


class Window(Measure):
    name, cost, single_cells = "Window", 1.5, True

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low[..., 0], high[..., 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return between(arguments[0], low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, each_cell(first)) for first in instance.arrays if not first.named)


class End(Measure):
    name, cost, single_cells = "End", 2.5, True
    parameters = (("duration", Sort.NUMBER),)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low[..., 0] + parameters[0][:, 0], high[..., 0] + parameters[0][:, 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return between(" + ".join(arguments), low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in (
            each_cell(first) for first in instance.arrays if not first.named and len(first.codes) > 2
        ):
            for duration in data_parameters(instance, selection, single=True):
                yield Family(self, selection, (duration,), names_data=True)


WINDOWS = (Window(), End())

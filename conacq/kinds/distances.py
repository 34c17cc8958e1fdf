"""Distance: how far apart two cells are, and the distances and differences that they may not have."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from conacq.kinds.measure import FAR, LOWER, Condition, Family, Measure, Parameter, Reach, Sort, between
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.tuples import LONGEST_PAIRED_LINE, line_pairs, numeric_pairs, ordered_pairs, reordered

_LONGEST_LEAP = 6
_SLOPES = list(permutations((1, 2, 3), 2))  # a slope of 1 is among the relations of the default language


class Distance(Measure):
    name, cost, parts, single_cells = "Distance", 2.5, 2, True

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        least, most = low[..., 1] - high[..., 0], high[..., 1] - low[..., 0]
        return np.maximum(least, -most).clip(min=0), np.maximum(most, -least)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.asarray(np.abs(cells[..., 1] - cells[..., 0]))

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        if (low, high) == (1, None):
            return f"{arguments[0]} != {arguments[1]}"
        return between(f"abs({arguments[0]} - {arguments[1]})", low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for selection in numeric_pairs(instance, wide=True))


class Clearance(Distance):
    """The distance beyond a number in the data."""

    name, cost, sides = "Clearance", 2, (LOWER,)
    parameters = (("least", Sort.NUMBER),)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        least, most = super().reach(low, high, ())
        return least - parameters[0][:, 0], most - parameters[0][:, 0]

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return super().value(cells, ()) - parameters[0][:, 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return super().formula(arguments, f"{arguments[2]} + {low}", None)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in numeric_pairs(instance, wide=True) if instance.tables else ():
            for text, numbers in selection.numbers.items():
                yield Family(self, selection, (Parameter(numbers[:, None], text),))


class Gap(Measure):
    """How long after one cell another comes, if it does not come first. Two of them keep two tasks apart."""

    name, cost, parts, single_cells, sides = "Gap", 3, 2, True, (LOWER,)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        least, most = low[..., 1] - high[..., 0], high[..., 1] - low[..., 0]
        return np.where(most < 0, FAR, least.clip(min=0)), np.where(least < 0, FAR, most)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        gap = cells[..., 1] - cells[..., 0]
        return np.where(gap < 0, FAR, gap)

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return f"{arguments[0]} + {low} <= {arguments[1]} or {arguments[1]} < {arguments[0]}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in (first for first in instance.arrays if not first.named and len(first.codes) > 4):
            yield from (Family(self, selection) for selection in ordered_pairs(first))
        for selection in numeric_pairs(instance, wide=True):
            if selection.shape != "pairs":
                yield from (Family(self, each) for each in (selection, reordered(selection, (1, 0))))


class Leap(Condition):
    """One distance is left out, as between pieces that leap."""

    name, cost, parts = "Leap", 3, 2
    parameters = (("distance", Sort.NUMBER),)

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray(np.abs(cells[..., 1] - cells[..., 0]) != parameters[0][:, 0])

    def statement(self, arguments: Sequence[str]) -> str:
        return f"abs({arguments[0]} - {arguments[1]}) != {arguments[2]}"

    def excluded(self, width: int) -> list[int]:
        return list(range(1, min(width, _LONGEST_LEAP) + 1))

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in numeric_pairs(instance, wide=True):
            low, high = instance.cells[selection.groups[0][0]].ends
            for number in self.excluded(high - low):
                yield Family(self, selection, (Parameter(np.array([[number]])),), math.log(2 * abs(number)))


class Skip(Leap):
    """One difference is left out."""

    name, cost = "Skip", 4

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray(cells[..., 1] - cells[..., 0] != parameters[0][:, 0])

    def statement(self, arguments: Sequence[str]) -> str:
        return f"{arguments[1]} != {arguments[0]} + {arguments[2]}"

    def excluded(self, width: int) -> list[int]:
        return [sign * number for number in super().excluded(width)[: _LONGEST_LEAP // 2] for sign in (1, -1)]


class Slope(Condition):
    """No two cells of a list lie on a line of one slope, as with pieces that repeat a leap."""

    name, cost, parts = "Slope", 3, 2
    parameters = (("run", Sort.NUMBER), ("rise", Sort.NUMBER))

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray(parameters[0][:, 0] * np.abs(cells[..., 1] - cells[..., 0]) != parameters[1][:, 0])

    def statement(self, arguments: Sequence[str]) -> str:
        x, y, run, rise = arguments
        return f"{run} * abs({x} - {y}) != {rise}".removeprefix("1 * ")

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in (first for first in instance.arrays if len(first.indices) == 1 and not first.named):
            if 2 < first.variable.size <= min(len(first.codes), LONGEST_PAIRED_LINE):
                selection = line_pairs(first, 0)
                lags = np.diff(selection.indices, axis=1)
                for run, rise in _SLOPES:
                    formula = f"{rise} * ($j - $i)" if rise > 1 else "$j - $i"
                    parameters = Parameter(np.array([[run]])), Parameter(rise * lags, formula)
                    yield Family(self, selection, parameters, math.log(len(_SLOPES)))


DISTANCES = (Distance(), Clearance(), Gap(), Leap(), Skip(), Slope())

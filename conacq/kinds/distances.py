"""Distance: how far apart two cells are, and the distances and differences that they may not have."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import ClassVar

import numpy as np

from conacq.formulas.algebra import Bounds, folded, plus
from conacq.formulas.globals import LOWER
from conacq.formulas.parsing import formula
from conacq.formulas.term import Term, node
from conacq.kinds.combinations import FAR
from conacq.kinds.kind import Family, Kind
from conacq.problems.space import Space
from conacq.problems.tuples import LONGEST_PAIRED_LINE, line_pairs, numeric_pairs, paired_axes

_LONGEST_LEAP = 6
_SLOPES = list(permutations((1, 2, 3), 2))  # A slope of 1 is among the relations of the default language.


class Distance(Kind):
    """Bounds on the distance between two cells."""

    name, cost, term = "Distance", 2.5, "abs(x - y)"

    def candidates(self, space: Space) -> Iterator[Family]:
        return map(self.on, numeric_pairs(space, wide=True))


class Gap(Kind):
    """How long after one cell another comes, if it does not come first. Two of them keep two tasks apart."""

    name, cost, term, sides = "Gap", 3, f"abs(y - x) if x <= y else {FAR}", (LOWER,)

    def statement(self, bounds: Bounds) -> Term:
        (x, y), gap = bounds.measure.args[0].args, bounds.measure.args[1]
        end = x if gap.op == "abs" else folded(node("+" if gap.op == "-" else "-", x, gap.args[1]))
        return formula("end <= y or y < x", x=x, y=y, end=plus(end, bounds.low or 0))

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in (array for array in space.arrays if not array.named and len(array.codes) > 4):
            yield from (self.on(line_pairs(space, array, axis, ordered=True)) for axis in paired_axes(array))
        for selection in numeric_pairs(space, wide=True):
            if selection.shape != "pairs":
                yield from (self.on(selection), self.on(selection.reordered((1, 0))))


class Leap(Kind):
    """One distance is left out, as between pieces that leap."""

    name, cost, term = "Leap", 3, "abs(x - y) != k"
    steps: ClassVar[Sequence[int]] = range(1, _LONGEST_LEAP + 1)

    def candidates(self, space: Space) -> Iterator[Family]:
        for selection in numeric_pairs(space, wide=True):
            width = np.ptp(selection.arrays[0].codes)
            yield from (self.on(selection, math.log(2 * abs(k)), k=k) for k in self.steps if abs(k) <= width)


class Skip(Leap):
    """One difference is left out."""

    name, cost, term, steps = "Skip", 4, "y != x + k", (1, -1, 2, -2, 3, -3)


class Slope(Kind):
    """No two cells of a list lie on a line of one slope, as with pieces that repeat a leap."""

    name, cost, term = "Slope", 3, "run * abs(x - y) != rise * (j - i)"

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in (array for array in space.arrays if len(array.shape) == 1 and not array.named):
            if 2 < array.grid.size <= min(len(array.codes), LONGEST_PAIRED_LINE):
                selection = line_pairs(space, array, 0)
                yield from (self.on(selection, math.log(len(_SLOPES)), run=a, rise=b) for a, b in _SLOPES)

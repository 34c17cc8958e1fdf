"""A cell that is compared with a measure of other cells, as a cost or a makespan is."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.term import Term, node, var
from conacq.kinds.kind import Family, Kind
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import MOST_ARRAYS
from conacq.problems.variables import Array


class MeasuredCell(Kind):
    """The measure of another kind, less a scalar or each group's own cell of an array."""

    name, cost = "Objective", 1

    def __init__(self, measure: Kind) -> None:
        self.measure = measure

    def candidates(self, space: Space) -> Iterator[Family]:
        totals = [array for array in space.arrays if not array.named and len(array.shape) < 2]
        totals = sorted(totals, key=lambda array: -len(array.codes))[:MOST_ARRAYS]
        if len(space.arrays) < 2:
            return
        for family in self.measure.candidates(space):
            if isinstance(family, str) or (selection := family.selection).cost > 2:
                return
            for total in totals:
                if total not in selection.arrays and (cell := _beside(selection, total)):
                    yield Family(
                        self, selection, node("-", family.measure, cell), family.cost + self.measure.cost
                    )


def _beside(selection: Selection, total: Array) -> Term | None:
    if not total.shape:
        return total.at()
    if len(selection.loops) != 1 or selection.count != total.grid.size:
        return None
    ((name, turns),) = selection.loops.items()
    is_counted = turns.dtype != object and np.ptp(turns) < len(turns)
    return total.at(plus(var(name), -int(turns.min()))) if is_counted else None

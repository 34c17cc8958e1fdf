"""A cell that is compared with a measure of other cells, as a cost or a makespan is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from conacq.kinds.bound import Global
from conacq.kinds.measure import Family, Measure, Parameter, Reach
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.places import cell_formula
from conacq.problems.selections import Selection, array_formula
from conacq.problems.tuples import MOST_ARRAYS
from conacq.problems.variables import Cell


class Objective(Measure):
    """Another measure, less the last cell."""

    cost = 1

    def __init__(self, measure: Global) -> None:
        self.measure = measure
        vars(self).update(name=f"{measure.name} as a cell", parameters=measure.parameters)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        least, most = self.measure.reach(low[..., :-1], high[..., :-1], parameters)
        return least - high[..., -1], most - low[..., -1]

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return self.measure.value(cells[..., :-1], parameters) - cells[..., -1]

    def cell_formulas(self, cells: Sequence[Cell]) -> list[str]:
        return [*self.measure.cell_formulas(cells[:-1]), cell_formula(cells[-1])]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        cells, total, *parameters = arguments
        ends = [None if end is None else f"{total} + {end}" for end in (low, high)]
        return self.measure.formula([cells, *parameters], *ends)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        totals = [first for first in instance.arrays if not first.named and len(first.indices) < 2]
        totals = sorted(totals, key=lambda first: -len(first.codes))[:MOST_ARRAYS]
        for family in self.measure.candidates(instance) if len(instance.arrays) > 1 else ():
            if isinstance(family, str) or family.selection.cost > 2:
                return
            for first in totals if len(family.selection.by_size) == 1 else ():
                groups = family.selection.by_size[0][1]
                if not np.isin(first.grid, groups).any() and (
                    selection := _beside(family.selection, groups, first)
                ):
                    parameters = tuple(
                        Parameter(p.codes[groups], p.formula) if p.per_cell else p for p in family.parameters
                    )
                    yield Family(
                        self, selection, parameters, family.cost + self.measure.cost, family.names_data
                    )


def _beside(selection: Selection, groups: Ints, first: Cell) -> Selection | None:
    """Each group with a scalar or, if there are as many groups as it has cells, with its own cell of an
    array.
    """
    if not first.indices:
        argument = f"{array_formula(first)}[()]"
    elif len(selection.loops) == 1 and len(groups) == first.variable.size and not selection.loops[0].texts:
        argument = f"{array_formula(first)}[${selection.loops[0].name} - {selection.indices[0, 0]}]"
    else:
        return None
    cells = np.broadcast_to(first.grid, len(groups))
    return replace(
        selection, groups=np.column_stack([groups, cells]), arguments=(*selection.arguments, argument)
    )

"""Load: the weight of the cells that hold a value, as in a bin. Cost: a total of numbers looked up by value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import Reach, Sort
from conacq.formulas.term import WHOLE, Ints, Term, constant, loop, node, over, var
from conacq.kinds.counts import MOST_VALUES
from conacq.kinds.examples import Examples
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import for_each_value, holding, too_many_values, values_term, weighted
from conacq.kinds.separation import separators, weights_cost
from conacq.kinds.weighted_sums import MOST_FITTED_CELLS
from conacq.kinds.wording import Wording
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tables import columns_named


class Load(GlobalKind):
    """The total weight of the cells that hold one of the values."""

    name, cost, numeric = "Load", 2.5, False
    parameters: ClassVar[Mapping[str, Sort]] = {"weights": Sort.NUMBERS, "values": Sort.VALUES}
    definition = "sum(weights[i] * (cells[i] in values) for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        ends = [flags * parameters[0] for flags in holding(low, high, parameters[1])]
        return np.minimum(*ends).sum(axis=-1), np.maximum(*ends).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Any:
        return (holding(cells, cells, parameters[1])[0] * parameters[0]).sum(axis=-1)

    def says(self, wording: Wording) -> str:
        weights, values = wording.parameters
        if values == "each value" and wording.place.isidentifier():
            return f"the total {weights} in each {wording.place} is {wording.amount}"
        return f"the total {weights} of the cells of {wording.place} that hold {values} is {wording.amount}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from too_many_values(space, MOST_VALUES)
        for selection in filter(_has_bins, space.usual_selections()):
            yield from (self._for_each_bin(*each) for each in weighted(selection))

    def _for_each_bin(self, selection: Selection, weights: Term, cost: float = 0) -> Family:
        crossed, value = for_each_value(selection, selection.values)
        return self.on(crossed, cost, weights=weights, values=value)

    def fitted(self, space: Space, examples: Examples) -> Iterator[Family]:
        """Weights are fitted to a value that the last rejection changed, and then tried on every value."""
        for cells, selection in examples.scopes(space, MOST_FITTED_CELLS):
            accepted, rejected = examples.on(cells)
            if selection is None or not len(accepted) or not len(rejected) or not _has_bins(selection):
                continue
            changed = np.intersect1d(examples.changed, cells)
            for code in examples.rng.permutation(np.unique(examples.rejected[-1, changed]))[:2]:
                inside, outside = ((rows == code).astype(np.int64) for rows in (accepted, rejected))
                for weights in separators(inside, outside, examples.rng):
                    if np.count_nonzero(weights) > 1 and (weights.min() >= 0 or weights.max() <= 0):
                        yield self._for_each_bin(
                            selection, constant(np.abs(weights).tolist()), weights_cost(weights)
                        )


def _has_bins(selection: Selection) -> bool:
    """Over two numbers, a load is a weighted sum."""
    return (
        selection.named is not None
        and selection.width <= MOST_VALUES
        and (selection.named or selection.width > 2)
    )


class Cost(GlobalKind):
    """`costs` has a number for each of the `values`, or a row of them for each cell. Another value costs 0."""

    name, cost, numeric = "Cost", 2.5, False
    parameters: ClassVar[Mapping[str, Sort]] = {"costs": Sort.TABLE, "values": Sort.VALUES}
    definition = (
        "sum(costs[(i * len(values) + j) % len(costs)] * (cells[i] == values[j]) "
        "for i in range(len(cells)) for j in range(len(values)))"
    )

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        costs, values = parameters[0], parameters[1][..., None, :]
        table = costs[..., np.arange(low.shape[-1] * values.shape[-1]) % costs.shape[-1]]
        table = table.reshape(*costs.shape[:-1], -1, values.shape[-1])
        able = (low[..., None] <= values) & (values <= high[..., None])
        if low is high:
            return ((table * able).sum(axis=(-2, -1)),) * 2
        other = np.where(able.sum(axis=-1) <= high - low, 0, np.iinfo(np.int64).max)
        least = np.minimum(np.where(able, table, np.iinfo(np.int64).max).min(axis=-1), other)
        most = np.maximum(np.where(able, table, -np.iinfo(np.int64).max).max(axis=-1), -other)
        return least.sum(axis=-1), most.sum(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"the total {wording.parameters[0]} of the values in {wording.place} is {wording.amount}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from too_many_values(space, MOST_VALUES)
        for selection in space.usual_selections():
            if len(selection.arrays) == 1 and selection.width <= MOST_VALUES:
                values = values_term(selection.arrays[0].variable.domain)
                yield from (
                    self.on(selection, math.log(2), costs=each, values=values) for each in _lookups(selection)
                )


def _lookups(selection: Selection) -> Iterator[Term]:
    """The tables with a number for each value, or for each value and each cell of a group."""
    numeric, values = [table for table in selection.instance.tables if table.numeric], selection.width
    cells = -1 if np.ptp(selection.sizes) else int(selection.sizes[0])
    each = [loop("p", node("range", cells))]
    for table in numeric:
        if table.values.shape in ((values,), (cells, values)):
            yield table.at()
        if table.values.shape == (values, cells):
            yield over(table.at(WHOLE, var("p")), each)
    for columns in columns_named(numeric, selection.arrays[0].variable.domain):
        if all(column.values.shape == (cells,) for column in columns):
            yield over(constant([column.at(var("p")) for column in columns]), each)

"""Load: the weight of the cells that hold a value, as in a bin.

Cost: a total of numbers looked up by value.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.kinds.bound import Global, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.counts import MOST_VALUES
from conacq.kinds.examples import Examples
from conacq.kinds.families import (
    for_each_value,
    holding,
    too_many_values,
    usual_selections,
    values_of,
    weighted,
)
from conacq.kinds.measure import Family, Parameter, Reach, Sort
from conacq.kinds.separation import separators, weights_cost
from conacq.kinds.weighted_sums import MOST_FITTED_CELLS
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection, escaped
from conacq.problems.tables import columns_named
from conacq.problems.variables import Cell


class Load(Global):
    name, cost, numeric = "Load", 2.5, False
    parameters = (("weights", Sort.NUMBERS), ("values", Sort.VALUES))
    definition = "sum(weights[i] * (cells[i] in values) for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        ends = [flags * parameters[0] for flags in holding(low, high, parameters[1])]
        return np.minimum(*ends).sum(axis=-1), np.maximum(*ends).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.asarray((holding(cells, cells, parameters[1])[0] * parameters[0]).sum(axis=-1))

    def sentence(self, wording: Wording) -> str:
        weights, values = wording.parameters
        return f"in {wording.place}, the {weights} of the cells that hold {values} total {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        yield from too_many_values(instance, MOST_VALUES)
        for selection in usual_selections(instance):
            cell, codes = values_of(instance, selection.groups[0])
            for crossed, weights in weighted(instance, selection) if _has_bins(cell, codes) else ():
                yield self._family(instance, crossed, weights, names_data=True)

    def _family(
        self,
        instance: Instance,
        selection: Selection,
        weights: Parameter,
        cost: float = 0,
        names_data: bool = False,
    ) -> Family:
        codes = values_of(instance, selection.groups[0])[1]
        crossed, value = for_each_value(instance, selection, codes)
        if not weights.per_cell and len(weights.codes) > 1:
            weights = weights._replace(codes=weights.codes.repeat(len(codes), axis=0))
        return Family(self, crossed, (weights, value), cost, names_data)

    def fitted(self, instance: Instance, examples: Examples) -> Iterator[Family]:
        """Weights are fitted to a value that the last rejection changed, and then tried on every value."""
        for cells, selection in examples.scopes(instance, MOST_FITTED_CELLS):
            accepted, rejected = examples.on(cells)
            if (
                selection is None
                or not len(accepted)
                or not len(rejected)
                or not _has_bins(*values_of(instance, cells))
            ):
                continue
            changed = np.intersect1d(examples.changed, cells)
            for code in examples.rng.permutation(np.unique(examples.rejected[-1, changed]))[:2]:
                for weights in separators(
                    (accepted == code).astype(np.int64), (rejected == code).astype(np.int64), examples.rng
                ):
                    if np.count_nonzero(weights) > 1 and (weights.min() >= 0 or weights.max() <= 0):
                        yield self._family(
                            instance, selection, Parameter(np.abs(weights)[None]), weights_cost(weights)
                        )


def _has_bins(cell: Cell, codes: Ints) -> bool:
    """Over two numbers, a load is a weighted sum."""
    return len(codes) <= MOST_VALUES and (cell.named or len(codes) > 2)


class Cost(Global):
    """`costs` has a number for each of the `values`, or a row of them for each cell.

    Another value costs 0.
    """

    name, cost, numeric = "Cost", 2.5, False
    parameters = (("costs", Sort.TABLE), ("values", Sort.VALUES))
    definition = (
        "sum(costs[(i * len(values) + j) % len(costs)] * (cells[i] == values[j]) "
        "for i in range(len(cells)) for j in range(len(values)))"
    )

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        costs, values = parameters
        table = costs[:, np.arange(low.shape[-1] * values.shape[1]) % costs.shape[1]].reshape(
            len(costs), -1, values.shape[1]
        )
        able = (low[..., None] <= values[:, None]) & (values[:, None] <= high[..., None])
        if low is high:
            total = (table * able).sum(axis=(-2, -1))
            return total, total
        other = np.where(able.sum(axis=-1) <= high - low, 0, np.iinfo(np.int64).max)
        least = np.minimum(np.where(able, table, np.iinfo(np.int64).max).min(axis=-1), other)
        most = np.maximum(np.where(able, table, -np.iinfo(np.int64).max).max(axis=-1), -other)
        return least.sum(axis=-1), most.sum(axis=-1)

    def sentence(self, wording: Wording) -> str:
        return f"the values in {wording.place}, priced by {wording.parameters[0]}, total {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        yield from too_many_values(instance, MOST_VALUES)
        for selection in (each for each in usual_selections(instance) if each.subscripts):
            cell = instance.cells[selection.groups[0][0]]
            if len(cell.codes) <= MOST_VALUES:
                values = domain_parameter(instance, cell)
                for costs in _lookups(instance, selection, cell):
                    yield Family(self, selection, (costs, values), math.log(2), names_data=True)


def _lookups(instance: Instance, selection: Selection, cell: Cell) -> Iterator[Parameter]:
    """The tables with a number for each value, or for each value and each cell of a group."""
    numeric, values = [table for table in instance.tables if table.numeric], len(cell.codes)
    cells, *other_lengths = {len(group) for group in selection.groups}
    for table in numeric:
        if table.values.shape == (values,) or (table.values.shape == (cells, values) and not other_lengths):
            yield Parameter(table.values.reshape(1, -1), table.at([":"]))
        if table.values.shape == (values, cells) and not other_lengths:
            yield Parameter(
                table.values.T.reshape(1, -1), f"[{table.at([':', '$p'])} for $p in range({cells})]"
            )
    for columns in () if other_lengths else columns_named(numeric, cell.variable.domain):
        if all(column.values.shape == (cells,) for column in columns):
            row = ", ".join(column.at(["$p"]) for column in columns)
            costs = np.stack([column.values for column in columns], axis=1).reshape(1, -1)
            yield Parameter(costs, f"[[{row}] for $p in range({cells})]")


def domain_parameter(instance: Instance, cell: Cell) -> Parameter:
    """A cell's values in the order of its domain."""
    domain = cell.variable.domain
    codes = np.array([[instance.constant(value).value for value in domain]])
    return Parameter(
        codes,
        f"range({domain.start}, {domain.stop})" if isinstance(domain, range) else escaped(repr(list(domain))),
    )


LOADS = (Load(), Cost())

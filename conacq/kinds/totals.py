"""Totals and extremes of some cells, and the cells that hold such a measure of others."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import ClassVar

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.globals import GLOBALS, LOWER, UPPER, Native, Reach, Sort
from conacq.formulas.term import WHOLE, Ints, Term, constant, loop, node, over, var
from conacq.kinds import fitting
from conacq.kinds.choices import each_value, from_data, up_to, usual_groups, usual_numbers, values_term
from conacq.kinds.kind import PARAMETERS, Choice, Kind
from conacq.kinds.measure import Measure, holding, weighed
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tables import columns_named
from conacq.problems.tuples import MOST_ARRAYS

_MOST_SETS = 30


class Sum(Measure):
    """The total of some cells."""

    ordered = False
    definition = "sum(cells)"
    says = "{cells} sum{s} to {number}"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return (least := low.sum(axis=-1)), least if low is high else high.sum(axis=-1)


class WeightedSum(Measure):
    """The total of some cells, each times its weight."""

    parameters: ClassVar[Mapping[str, Sort]] = {"weights": Sort.NUMBERS}
    definition = "sum(weights[i] * cells[i] for i in range(len(cells)))"
    says = "the total {weights} of {place} is {number}"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return weighed(low, high, parameters[0])

    def template(self, words: Mapping[str, str]) -> str:
        is_listed = words["weights"].startswith("[")
        return "{place}, weighted by {weights}, sum{s} to {number}" if is_listed else self.says


class Count(Measure):
    """How many cells hold one of the values."""

    numeric = ordered = False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.VALUES}
    definition = "sum(cell in values for cell in cells)"
    says = "{cells} hold{s} {values} {times}"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native("count({cells}, {value})", includes=("count_fn.mzn",)),
        "cpmpy": Native("cp.Count({cells}, {value})"),
    }

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sure, maybe = holding(low, high, parameters[0])
        return (least := sure.sum(axis=-1)), least if maybe is sure else maybe.sum(axis=-1)

    def template(self, words: Mapping[str, str]) -> str:
        is_barred = words["times"] == "nowhere" and not words["values"].startswith("each ")
        return "{cells} hold{s} no {values}" if is_barred else self.says


class Load(Measure):
    """The total weight of the cells that hold one of the values, as in a bin."""

    numeric = False
    parameters: ClassVar[Mapping[str, Sort]] = {"weights": Sort.NUMBERS, "values": Sort.VALUES}
    definition = "sum(weights[i] * (cells[i] in values) for i in range(len(cells)))"
    says = "the total {weights} where {cells} hold{s} {values} is {amount}"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return weighed(*holding(low, high, parameters[1]), parameters[0])

    def template(self, words: Mapping[str, str]) -> str:
        if words["place"].isidentifier() and words["values"] == "each value":
            return "the total {weights} in each {place} is {amount}"
        if words["place"].isidentifier() and " " not in words["values"]:
            return "the total {weights} in {place} {values} is {amount}"
        return self.says


class Cost(Measure):
    """A total of `costs`, with one for each of the `values`, or a row for each cell. Other values cost 0."""

    numeric = False
    parameters: ClassVar[Mapping[str, Sort]] = {"costs": Sort.TABLE, "values": Sort.VALUES}
    definition = (
        "sum(costs[(i * len(values) + j) % len(costs)] * (cells[i] == values[j]) "
        "for i in range(len(cells)) for j in range(len(values)))"
    )
    says = "the total {costs} of the values in {place} is {amount}"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        costs, values = parameters[0], parameters[1][..., None, :]
        table = costs[..., np.arange(low.shape[-1] * values.shape[-1]) % costs.shape[-1]]
        table = table.reshape(*costs.shape[:-1], -1, values.shape[-1])
        able = (low[..., None] <= values) & (values <= high[..., None])
        if low is high:
            return ((table * able).sum(axis=(-2, -1)),) * 2
        never = np.iinfo(np.int64).max
        other = np.where(able.sum(axis=-1) <= high - low, 0, never)
        least = np.minimum(np.where(able, table, never).min(axis=-1), other)
        most = np.maximum(np.where(able, table, -never).max(axis=-1), -other)
        return least.sum(axis=-1), most.sum(axis=-1)


class Maximum(Measure):
    """The greatest value. An upper bound on it is one on every cell, so only the lower one is learned."""

    ordered = False
    sides = (LOWER,)
    empty = None
    definition = "max(cells)"
    says = "the greatest value in {cells} is {amount}"


class Minimum(Measure):
    """The least value."""

    ordered = False
    sides = (UPPER,)
    empty = None
    definition = "min(cells)"
    says = "the least value in {cells} is {amount}"


class Makespan(Measure):
    """The latest end of tasks that start at the cells."""

    sides = (LOWER,)
    parameters: ClassVar[Mapping[str, Sort]] = {"durations": Sort.NUMBERS}
    empty = None
    definition = "max(cells[i] + durations[i] for i in range(len(cells)))"
    says = "the latest end of the tasks {where}, by their {durations}, is {amount}"


def _summed(space: Space) -> Iterator[Selection]:
    return (each for each in space.selections if each.named is False)


def _weighted(space: Space) -> Iterator[Selection | str]:
    if space.size > fitting.MOST_CELLS:
        yield f"with fitted weights on more than {fitting.MOST_CELLS} cells"
    yield from usual_numbers(space)


def _weights(selection: Selection) -> Iterator[Choice]:
    """Weights from the data: one for each cell, or each line of a table in turn."""
    yield from from_data(selection)
    for table in selection.instance.tables:
        if table.numeric and table.values.ndim == 2 and selection.shape != "data":
            for axis, keys in enumerate([(var("w"), WHOLE), (WHOLE, var("w"))]):
                if (selection.sizes == table.values.shape[1 - axis]).all():
                    each_line = loop("w", node("range", table.values.shape[axis]))
                    yield Choice(selection.times(each_line), [table.at(*keys)])


def _counted(space: Space) -> Iterator[Selection]:
    """Of two numbers, the sum says as much as a count."""
    for each in space.selections:
        if each.named or (each.named is False and (each.width > 2 or "Sum" not in space.words)):
            yield each


def _single_values(selection: Selection) -> list[Choice]:
    """Of two values, the count of one says everything."""
    return [each_value(selection) if selection.width > 2 else Choice(selection, selection.values[-1:])]


def _counted_by_sets(space: Space) -> Iterator[Selection]:
    if space.broad:
        yield from (each for each in _counted(space) if each.shape != "strip" and each.width <= _MOST_SETS)


def _value_sets(selection: Selection) -> Iterator[Choice]:
    """Sets of two up to half of the values. Of too many, those of the lowest and the highest remain."""
    values = selection.values
    for size in range(2, len(values) // 2 + 1):
        ways = math.comb(len(values), size)
        for chosen in combinations(values, size) if ways <= _MOST_SETS else (values[:size], values[-size:]):
            if 2 * size < len(values) or chosen[0] == values[0]:
                yield Choice(selection, [chosen], 1 + math.log(min(ways, _MOST_SETS)))


def _loads(selection: Selection) -> list[Choice]:
    if not fitting.has_bins(selection):
        return []
    return [each_value(choice.selection, *choice.values) for choice in _weights(selection)]


def _costs(selection: Selection) -> Iterator[Choice]:
    """The tables with a number for each value, or for each value and each cell of a group."""
    if len(selection.arrays) > 1:
        return
    tables = [table for table in selection.instance.tables if table.numeric]
    domain = selection.arrays[0].variable.domain
    cells = -1 if np.ptp(selection.sizes) else int(selection.sizes[0])
    each_cell, found = [loop("p", node("range", cells))], []
    for table in tables:
        if table.values.shape in ((len(domain),), (cells, len(domain))):
            found.append(table.at())
        if table.values.shape == (len(domain), cells):
            found.append(over(table.at(WHOLE, var("p")), each_cell))
    for columns in columns_named(tables, domain):
        if all(column.values.shape == (cells,) for column in columns):
            found.append(over(constant([column.at(var("p")) for column in columns]), each_cell))
    yield from (Choice(selection, [costs, values_term(domain)], math.log(2)) for costs in found)


def held_by_cell(kind: Kind) -> Kind:
    """The measure of another kind less a cell, which then bounds or equals it, as a cost does."""

    def selections(space: Space) -> Iterator[Selection]:
        found = kind.selections(space) if len(space.arrays) > 1 else []
        return (each for each in found if isinstance(each, Selection) and each.cost <= 2)

    def choices(selection: Selection) -> Iterator[Choice]:
        for own, values, cost in kind.choices(selection):
            yield from (Choice(own, [*values, cell], cost) for cell in _cells_beside(own))

    term = f"{kind.term} - {PARAMETERS[len(GLOBALS[kind.name].parameters)]}"
    return Kind("Objective", 1 + kind.cost, term, selections, choices, data_bounds_within=0)


def _cells_beside(selection: Selection) -> Iterator[Term]:
    """The scalars, and the lists with a cell for each group."""
    totals = [array for array in selection.instance.arrays if not array.named and len(array.shape) < 2]
    for total in sorted(totals, key=lambda array: -len(array.codes))[:MOST_ARRAYS]:
        if total in selection.arrays:
            continue
        if not total.shape:
            yield total.at()
        elif len(selection.loops) == 1 and selection.count == total.grid.size:
            ((name, turns),) = selection.loops.items()
            if turns.dtype != object and np.ptp(turns) < len(turns):
                yield total.at(plus(var(name), -int(turns.min())))


SUM = Kind.of(Sum, 1.5, _summed)
WEIGHTED_SUM = Kind.of(WeightedSum, 1.5, _weighted, _weights, fit=fitting.weighted_sums)
COUNT = Kind.of(Count, 2.5, up_to(fitting.MOST_BINS, _counted), _single_values)
COUNT_OF_SETS = Kind.of(Count, 2.5, _counted_by_sets, _value_sets)
LOADS = (
    Kind.of(Load, 2.5, up_to(fitting.MOST_BINS, usual_groups), _loads, fit=fitting.loads),
    Kind.of(Cost, 2.5, up_to(fitting.MOST_BINS, usual_groups), _costs),
)
EXTREMES = (
    Kind.of(Maximum, 3, usual_numbers),
    Kind.of(Minimum, 3, usual_numbers),
    Kind.of(Makespan, 3, usual_numbers, from_data),
)

"""What the kinds share to make their families: values, sets of values, and parameters from the data."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations

import numpy as np

from conacq.kinds.measure import Parameter
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import Group, Loop, Selection, escaped
from conacq.problems.variables import Cell

_MOST_SETS = 30


def holding(low: Ints, high: Ints, values: Ints) -> tuple[Bools, Bools]:
    """Whether each cell surely holds one of its group's `values`, and whether it may."""
    if low is high:
        sure = reduce(np.logical_or, (low == column[:, None] for column in values.T))
        return sure, sure
    maybe = reduce(
        np.logical_or, ((low <= column[:, None]) & (column[:, None] <= high) for column in values.T)
    )
    return maybe & (low == high), maybe


def values_of(instance: Instance, group: Group | Ints) -> tuple[Cell, Ints]:
    """The first cell of a group, and the codes that its cells can hold."""
    cells = [instance.cells[index] for index in group]
    return cells[0], np.unique(np.concatenate(list({id(cell.codes): cell.codes for cell in cells}.values())))


def too_many_values(instance: Instance, most: int) -> Iterator[str]:
    """The note of a kind that tries each value only where a cell has at most so many."""
    if any(len(first.codes) > most for first in instance.arrays):
        yield f"on cells with more than {most:,} values"


def value_loop(instance: Instance, cell: Cell, codes: Ints, name: str = "v") -> Loop:
    """A loop over some values of a cell, indexed by their codes."""
    texts = {code: escaped(repr(instance.value(cell, code))) for code in codes.tolist()}
    if not cell.named and len(codes) > 2 and codes[-1] - codes[0] < len(codes):
        return Loop(name, f"range({codes[0]}, {codes[-1] + 1})" if codes[0] else f"range({len(codes)})")
    return Loop(name, f"[{', '.join(texts.values())}]", texts)


def for_each_value(instance: Instance, selection: Selection, codes: Ints) -> tuple[Selection, Parameter]:
    """Each group with each of some values in turn, and that value as a parameter."""
    if len(codes) == 1:
        return selection, Parameter(codes[None])
    cell = instance.cells[selection.groups[0][0]]
    crossed = selection.times(value_loop(instance, cell, codes), codes.tolist())
    return crossed, Parameter(crossed.indices[:, -1:], "$v")


def value_sets(codes: Ints, complements_only: bool = False) -> Iterator[tuple[Ints, float]]:
    """Sets of two or more values with their costs: all the values but one, or else up to half of the
    values.
    """
    if len(codes) > _MOST_SETS and not complements_only:
        return
    if complements_only:
        yield from ((codes[codes != code], math.log(2 * len(codes))) for code in codes if len(codes) > 2)
        return
    for size in range(2, len(codes) // 2 + 1):
        ways = math.comb(len(codes), size)
        # With too many sets, those of the lowest and the highest values remain.
        sets = combinations(codes, size) if ways <= _MOST_SETS else (codes[:size], codes[-size:])
        for chosen in sets:
            if 2 * size < len(codes) or chosen[0] == codes[0]:
                yield np.array(chosen), 1 + math.log(min(ways, _MOST_SETS))


def usual_selections(instance: Instance, numeric: bool = False) -> Iterator[Selection]:
    """Whole arrays, their slices, and the groups that the user or the data gives, each of one sort of
    value.
    """
    for selection in (each for each in instance.selections if each.cost <= 2):
        sorts = {instance.cells[index].named for index in selection.groups[0]}
        if sorts == {False} or (sorts == {True} and not numeric):
            yield selection


def data_parameters(
    instance: Instance, selection: Selection, single: bool = False, argument: int = 0
) -> list[Parameter]:
    """The numbers in the data that go with each cell of a selection's argument or, if `single`, with
    its one cell.
    """
    if not selection.subscripts:
        return []
    group = selection.groups[0]
    found = [Parameter(numbers[:, None], text) for text, numbers in selection.numbers.items() if single]
    for column in instance.aligned(instance.cells[group[argument * len(group) // len(selection.subscripts)]]):
        if column.table.numeric and (formula := column.over(selection, argument)):
            if single:
                found.append(Parameter(column.codes[np.asarray(selection.groups)[:, :1]], formula))
            else:
                found.append(Parameter(column.codes, formula, per_cell=True))
    return found


def weighted(instance: Instance, selection: Selection) -> Iterator[tuple[Selection, Parameter]]:
    """Weights from the data for a selection: one for each cell, or each line of a table in turn."""
    yield from ((selection, weights) for weights in data_parameters(instance, selection))
    sizes = {len(group) for group in selection.groups}
    for table in (table for table in instance.tables if table.numeric and table.values.ndim == 2):
        for rows, subscripts in ((table.values, ["$w", ":"]), (table.values.T, [":", "$w"])):
            if sizes == {rows.shape[1]} and selection.shape != "data":
                crossed = selection.times(Loop("w", f"range({len(rows)})"), range(len(rows)))
                yield crossed, Parameter(rows[crossed.indices[:, -1]], table.at(subscripts))

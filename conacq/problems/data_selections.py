"""The selections that the data gives, and the numbers that it has for a selection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import Term, constant, loop, node, over, ref, var
from conacq.problems.instance import Instance
from conacq.problems.selections import COSTS, LETTERS, Selection
from conacq.problems.tables import Aligned, Table, aligned, as_indices, records
from conacq.problems.variables import Array

_MOST_COLUMNS = 6  # of records that are tried as the indices and the value of a cell


def along(array: Array, axes: Sequence[int]) -> list[Term]:
    """The loops over some axes of an array."""
    return [loop(LETTERS[axis], node("range", array.shape[axis])) for axis in axes]


def _from_data(
    instance: Instance, arguments: Sequence[Term], loops: Sequence[Term], **more: Any
) -> Selection:
    return Selection(instance, tuple(arguments), tuple(loops), "data", COSTS["data"], **more)


def data_groups(instance: Instance, array: Array) -> Iterator[Selection]:
    """The cells that share a value in the data, and those whose indices it lists."""
    for column in aligned(instance.tables, array):
        yield from _sharing(instance, column)
    for name, value in instance.data.items():
        is_nested = isinstance(value, list) and all(
            isinstance(item, list) and len(item) > 1 for item in value
        )
        if is_nested and len(array.shape) == 1:
            yield from _listed(instance, array, name, value)


def _sharing(instance: Instance, column: Aligned) -> Iterator[Selection]:
    """The cells with one value in a table, within each slice that the table does not run along."""
    table, array, axes = column
    values, counts = np.unique(table.values, return_counts=True)
    if len(counts) < 2 or counts[counts > 1].sum() < 0.7 * counts.sum():
        return
    outer, keys = [axis for axis in array.axes if axis not in axes], [var(LETTERS[k]) for k in array.axes]
    alike = node("guard", node("==", table.at(*(keys[axis] for axis in axes)), var("g")))
    source = node("distinct", table.at()) if counts.min() > 1 else constant(values[counts > 1].tolist())
    noun = ("row", "column")[outer[0]] if outer and len(array.shape) == 2 else "slice"
    yield _from_data(
        instance,
        [over(array.at(*keys), [*along(array, sorted(axes)), alike])],
        [*along(array, outer), loop("g", source)],
        phrase=f"each group of {array.name} with the same {table.name}{f', in each {noun},' if outer else ''}",
    )


def _listed(
    instance: Instance, array: Array, name: str, lists: Sequence[Sequence[Any]]
) -> Iterator[Selection]:
    items = np.array([item for own in lists for item in own], dtype=object)
    sorts = set(map(type, items.flat))
    distinct = items.ndim == 1 and sorts in ({int}, {str}) and all(len(set(own)) == len(own) for own in lists)
    if distinct and max(map(len, lists)) > 2 and (found := as_indices(items.astype(sorts.pop()), array)):
        cells = formula("[x for k in lists[g]]", x=array.at(plus(var("k"), found[1])), lists=ref(name))
        loops = clauses("for g in range(len(lists))", lists=ref(name))
        yield _from_data(instance, [cells], loops, phrase=f"each group of {array.name} in {name}")


def recorded_cells(instance: Instance, array: Array) -> Iterator[tuple[Selection, dict[Term, Any]]]:
    """The cells whose indices some records have, each time with the items of the other columns."""
    for rows, columns in records(instance.tables).items():
        if len(columns) > _MOST_COLUMNS:
            continue
        for keys in permutations(columns, len(array.shape)):
            places = [as_indices(columns[key], array, axis) for axis, key in enumerate(keys)]
            if all(places):
                cell = array.at(*(plus(key, each[1]) for key, each in zip(keys, places, strict=True) if each))
                yield (
                    _from_data(instance, [cell], [rows]),
                    {k: own for k, own in columns.items() if k not in keys},
                )


def given_values(instance: Instance, array: Array) -> Iterator[tuple[Selection, Term]]:
    """Some cells for which the data gives a value of their domain, and the formula of that value.

    The data is either records with a column for each index, or a table of the array's shape with blanks.
    """
    domain = array.variable.domain
    for selection, others in recorded_cells(instance, array):
        yield from (
            (selection, value) for value, own in others.items() if all(k in domain for k in own.tolist())
        )
    keys = [var(LETTERS[axis]) for axis in array.axes]
    for table in (table for table in instance.tables if table.values.shape == array.shape):
        blanks = [item for item in np.unique(table.values).tolist() if item not in domain]
        if len(blanks) == 1 and (table.values != blanks[0]).any():
            given = node("guard", node("!=", table.at(*keys), blanks[0]))
            yield _from_data(instance, [array.at(*keys)], [*along(array, array.axes), given]), table.at(*keys)


def edges(instance: Instance, array: Array) -> Iterator[Selection]:
    """Two columns of indices along one axis, in each line along it, or the pairs that a square table marks."""
    # A table of an array's own shape describes its cells, even if its numbers could be indices.
    lists = [each for each in instance.tables if len(array.shape) < 2 or each.values.shape != array.shape]
    for axis in array.axes:
        for rows, columns in records(lists).items():
            for pair in combinations(columns, 2):
                tails, heads = map(columns.__getitem__, pair)
                alike = tails.dtype.kind == heads.dtype.kind and (tails != heads).all()
                if alike and (found := as_indices(np.stack([tails, heads]), array, axis)):
                    ends = [
                        array.at(*(plus(end, found[1]) if k == axis else var(LETTERS[k]) for k in array.axes))
                        for end in pair
                    ]
                    others = (
                        key for key, own in columns.items() if key not in pair and own.dtype.kind == "i"
                    )
                    loops = [*along(array, [k for k in array.axes if k != axis]), rows]
                    yield _from_data(instance, ends, loops, numbers=tuple(others))
    for table in instance.tables:
        if len(array.shape) == 1 and table.numeric and table.values.shape == array.shape * 2:
            yield from _adjacent(instance, array, table)


def _adjacent(instance: Instance, array: Array, table: Table) -> Iterator[Selection]:
    if ((table.values != 0) & ~np.eye(len(table.values), dtype=bool)).any():
        item = table.at(var("i"), var("j"))
        loops = clauses("for i in range(n) for j in range(n) if i != j and x != 0", n=array.shape[0], x=item)
        yield _from_data(instance, [array.at(var("i")), array.at(var("j"))], loops, numbers=(item,))


def cell_numbers(selection: Selection, argument: int = 0, least: int | None = None) -> list[Term]:
    """The numbers in the data that go with the cells of an argument, if none is under `least`."""
    instance, cells = selection.instance, selection.arguments[argument]
    found = [
        column.like(cells)
        for array in selection.arrays
        for column in aligned(instance.tables, array)
        if column.table.numeric and (least is None or column.table.values.min() >= least)
    ]
    return list(filter(None, found))


def group_numbers(selection: Selection) -> Iterator[tuple[Selection, Term]]:
    """The numbers that the data has for each group, each with the selection whose loops it needs."""
    found = dict.fromkeys(selection.numbers, selection)
    if selection.sizes.max() == len(selection.arguments):
        found |= dict.fromkeys(cell_numbers(selection), selection)
    turns = {name: list(dict.fromkeys(values.tolist())) for name, values in selection.loops.items()}
    for table in (table for table in selection.instance.tables if table.numeric):
        for chosen in permutations(turns, table.values.ndim):
            if tuple(len(turns[name]) for name in chosen) != table.values.shape:
                continue
            # A loop over names, or over numbers that do not start at 0, needs a counter to index by.
            uncounted = [name for name in chosen if set(turns[name]) != set(range(len(turns[name])))]
            target, source = (
                selection.clauses[-1].args if selection.clauses[-1].op == "loop" else (None, None)
            )
            if not uncounted:
                found.setdefault(table.at(*map(var, chosen)), selection)
            elif target and source and [var(name) for name in uncounted] == [target]:
                counted = clauses("for q, target in enumerate(source)", target=target, source=source)
                item = table.at(*(var("q" if name in uncounted else name) for name in chosen))
                found.setdefault(item, replace(selection, clauses=(*selection.clauses[:-1], *counted)))
    return ((own, item) for item, own in found.items())

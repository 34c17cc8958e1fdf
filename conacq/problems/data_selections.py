"""The selections that the data gives, and the numbers that it has for a selection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import WHOLE, Term, loop, node, over, ref, split, var
from conacq.problems.instance import Instance
from conacq.problems.selections import COSTS, LETTERS, Selection, along
from conacq.problems.tables import DataTable, aligned, index_shift, records
from conacq.problems.variables import Array

_MOST_COLUMNS = 6  # of records that are tried as the indices and the value of a cell


def _from_data(instance: Instance, cells: Sequence[Term], loops: Sequence[Term], **more: Any) -> Selection:
    return Selection(instance, tuple(cells), tuple(loops), "data", COSTS["data"], **more)


def data_groups(instance: Instance, array: Array) -> Iterator[Selection]:
    """The cells that share a value in the data, and those whose indices it lists."""
    for table, axes in aligned(instance.tables, array):
        values, counts = np.unique(table.values, return_counts=True)
        if len(counts) < 2 or counts[counts > 1].sum() < 0.7 * counts.sum():
            continue
        keys, outer = [var(LETTERS[k]) for k in array.axes], [k for k in array.axes if k not in axes]
        alike = node("guard", node("==", table.at(*(keys[axis] for axis in axes)), var("g")))
        cells = over(array.at(*keys), [*along(array, sorted(axes)), alike])
        source = node("distinct", table.at()) if counts.min() > 1 else values[counts > 1].tolist()
        phrase = f"each group of {array.name} with the same {table.name}"
        if outer:
            phrase += f", in each {('row', 'column')[outer[0]] if len(array.shape) == 2 else 'slice'},"
        yield _from_data(instance, [cells], [*along(array, outer), loop("g", source)], phrase=phrase)
    for name, lists in instance.data.items():
        if len(array.shape) == 1 and (shift := _shift_of_lists(lists, array)) is not None:
            cells = formula("[x for k in lists[g]]", x=array.at(plus(var("k"), shift)), lists=ref(name))
            loops = clauses("for g in range(len(lists))", lists=ref(name))
            yield _from_data(instance, [cells], loops, phrase=f"each group of {array.name} in {name}")


def _shift_of_lists(lists: Any, array: Array) -> int | None:
    """As `index_shift`, if some data is lists of different places, and not just pairs."""
    if not isinstance(lists, list) or not all(isinstance(own, list) and len(own) > 1 for own in lists):
        return None
    items = [item for own in lists for item in own]
    if set(map(type, items)) not in ({int}, {str}) or any(len(set(own)) < len(own) for own in lists):
        return None
    return index_shift(np.array(items), array) if max(map(len, lists)) > 2 else None


def recorded_cells(instance: Instance, array: Array) -> Iterator[tuple[Selection, dict[Term, Any]]]:
    """The cells whose indices some records have, each time with the items of the other columns."""
    for rows, columns in records(instance.tables).items():
        if len(columns) > _MOST_COLUMNS:
            continue
        for keys in permutations(columns, len(array.shape)):
            shifts = [index_shift(columns[key], array, axis) for axis, key in enumerate(keys)]
            if None not in shifts:
                cell = array.at(*(plus(key, shift or 0) for key, shift in zip(keys, shifts, strict=True)))
                yield _from_data(instance, [cell], [rows]), {k: columns[k] for k in columns if k not in keys}


def given_values(instance: Instance) -> Iterator[Selection]:
    """Cells for which the data gives a value of their domain, which is the selection's number.

    The data is either records with a column for each index, or a table of an array's shape with blanks.
    """
    for array in (array for array in instance.arrays if array.shape):
        domain, keys = array.variable.domain, [var(LETTERS[axis]) for axis in array.axes]
        for selection, others in recorded_cells(instance, array):
            for value, items in others.items():
                if all(item in domain for item in items.tolist()):
                    yield replace(selection, numbers=(value,))
        for table in (table for table in instance.tables if table.values.shape == array.shape):
            blanks = [item for item in np.unique(table.values).tolist() if item not in domain]
            if len(blanks) == 1 and (table.values != blanks[0]).any():
                loops = [*along(array, array.axes), node("guard", node("!=", table.at(*keys), blanks[0]))]
                yield _from_data(instance, [array.at(*keys)], loops, numbers=(table.at(*keys),))


def edges(instance: Instance, array: Array) -> Iterator[Selection]:
    """Two columns of indices along an axis, in each line along it, or the pairs marked in a square table."""
    # A table of an array's own shape describes its cells, even if its numbers could be indices.
    lists = [each for each in instance.tables if len(array.shape) < 2 or each.values.shape != array.shape]
    keys = [var(LETTERS[axis]) for axis in array.axes]
    for axis, (rows, columns) in product(array.axes, records(lists).items()):
        loops = [*along(array, [k for k in array.axes if k != axis]), rows]
        for pair in combinations(columns, 2):
            tails, heads = (columns[key] for key in pair)
            if tails.dtype.kind != heads.dtype.kind or (tails == heads).any():
                continue
            if (shift := index_shift(np.stack([tails, heads]), array, axis)) is not None:
                ends = [array.at(*keys[:axis], plus(end, shift), *keys[axis + 1 :]) for end in pair]
                others = tuple(key for key in columns if key not in pair and columns[key].dtype.kind == "i")
                yield _from_data(instance, ends, loops, numbers=others)
    places = node("range", array.grid.size)
    for table in instance.tables:
        is_square = len(array.shape) == 1 and table.numeric and table.values.shape == array.shape * 2
        if is_square and (table.values != np.diag(table.values.diagonal())).any():
            item = table.at(var("i"), var("j"))
            marked = clauses("for i in each for j in each if i != j and x != 0", each=places, x=item)
            yield _from_data(instance, [array.at(var("i")), array.at(var("j"))], marked, numbers=(item,))


def cell_numbers(selection: Selection, argument: int = 0, least: float = -np.inf) -> list[Term]:
    """The numbers in the data that go with the cells of an argument, if none is under `least`."""
    found = [
        _items_on(selection.arguments[argument], array, table, axes)
        for array in selection.arrays
        for table, axes in aligned(selection.instance.tables, array)
        if table.numeric and table.values.min() >= least
    ]
    return list(filter(None, found))


def _items_on(cells: Term, array: Array, table: DataTable, axes: Sequence[int]) -> Term | None:
    """The formula of the items that an aligned table has for some cells, if it lists them one for one."""
    item, loops = split(cells)
    if item != array.at() and (item.op != "index" or item.args[0] != array.at()):
        return None
    keys = item.args[1:] or (WHOLE,) * len(array.shape)
    sliced = [axis for axis, key in enumerate(keys) if key.op == "slice"]
    in_order = [axis for axis in axes if axis in sliced] == sliced
    return over(table.at(*(keys[axis] for axis in axes)), loops) if in_order else None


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
            if not uncounted:
                found.setdefault(table.at(*map(var, chosen)), selection)
            elif [var(name) for name in uncounted] == [(last := selection.clauses[-1]).args[0]]:
                counted = clauses("for q, name in enumerate(source)", name=last.args[0], source=last.args[1])
                item = table.at(*(var("q" if name in uncounted else name) for name in chosen))
                found.setdefault(item, replace(selection, clauses=(*selection.clauses[:-1], *counted)))
    return ((own, item) for item, own in found.items())

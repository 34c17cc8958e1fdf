"""The selections that the data gives: cells that share a value in it, lists of indices, and edges."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from conacq.problems.expression import Ints
from conacq.problems.places import name_formula
from conacq.problems.selections import COSTS, LETTERS, Loop, Selection, array_formula, escaped
from conacq.problems.tables import Aligned, Table, aligned, as_indices
from conacq.problems.variables import Cell, Value

_MOST_COLUMNS = 6  # of records that are tried as the indices and the value of a cell


def data_groups(
    data: Mapping[str, Any], found: Sequence[Table], first: Cell, size: int
) -> Iterator[Selection]:
    for column in aligned(found, first, size):
        yield from _sharing(first, column)
    for name, value in data.items() if len(first.indices) == 1 else ():
        if isinstance(value, list) and all(isinstance(item, list) and len(item) > 1 for item in value):
            yield from _listed(first, name, value)


def _sharing(first: Cell, column: Aligned) -> Iterator[Selection]:
    """The cells with one value in a table, within each slice that the table does not run along."""
    shape, name = first.variable.shape, first.variable.name
    values, counts = np.unique(column.table.values, return_counts=True)
    values = values[counts > 1]
    if len(counts) < 2 or counts[counts > 1].sum() < 0.7 * counts.sum():
        return
    outer = [axis for axis in range(len(shape)) if axis not in column.axes]
    subscripts = tuple(f"${letter}" for letter in LETTERS[: len(shape)])
    inner = " ".join(f"for {subscripts[axis]} in range({shape[axis]})" for axis in sorted(column.axes))
    around = f"[@ {inner} if {column.at(subscripts)} == $g]"
    texts = {place: escaped(repr(value)) for place, value in enumerate(values.tolist())}
    loops = [Loop(LETTERS[axis], f"range({shape[axis]})") for axis in outer]
    indices = np.array(list(np.ndindex(*(shape[axis] for axis in outer), len(values))))
    slices = np.moveaxis(first.grid, outer, range(len(outer)))
    groups = [slices[tuple(at)][column.codes[slices[tuple(at)]] == values[value]] for *at, value in indices]
    label = (column.table.field.lstrip(".") or column.table.source).replace("$$", "$")
    within = f", in each {('row', 'column')[outer[0]] if len(shape) == 2 else 'slice'}," if outer else ""
    yield Selection(
        f"each group of {name} with the same {label}{within}",
        "data",
        [tuple(group.tolist()) for group in groups],
        COSTS["data"],
        (around.replace("@", f"{array_formula(first)}[{', '.join(subscripts)}]", 1),),
        (
            *loops,
            Loop(
                "g",
                f"distinct({column.table.at([':'])})"
                if counts.min() > 1
                else f"[{', '.join(texts.values())}]",
                texts,
            ),
        ),
        indices,
        subscripts=(subscripts,),
        around=around,
    )


def _listed(first: Cell, name: str, lists: Sequence[Sequence[Any]]) -> Iterator[Selection]:
    items = np.array([item for own in lists for item in own], dtype=object)
    sorts = set(map(type, items.flat))
    distinct = items.ndim == 1 and sorts in ({int}, {str}) and all(len(set(own)) == len(own) for own in lists)
    if distinct and max(map(len, lists)) > 2 and (found := as_indices(items.astype(sorts.pop()), first)):
        groups = np.split(first.index + found[0], np.cumsum(list(map(len, lists)))[:-1])
        source = escaped(name_formula(name))
        around = f"[@ for $k in {source}[$g]]"
        yield Selection(
            f"each group of {first.variable.name} in {name}",
            "data",
            [tuple(group.tolist()) for group in groups],
            COSTS["data"],
            (around.replace("@", f"{array_formula(first)}[$k{found[1]}]", 1),),
            (Loop("g", f"range(len({source}))"),),
            np.arange(len(groups))[:, None],
            subscripts=((f"$k{found[1]}",),),
            around=around,
        )


def columns(found: Sequence[Table]) -> dict[tuple[str, int], list[tuple[str, Any]]]:
    """By the source of a loop ``for $e in source`` and its length, the formula and the items of each
    column.
    """
    by_source: dict[tuple[str, int], list[tuple[str, Any]]] = {}
    plain: dict[int, str] = {}
    for table in found:
        length = len(table.values)
        if table.field:
            by_source.setdefault((table.source, length), []).append((f"$e{table.field}", table.values))
        elif table.values.ndim == 1:
            source = plain.setdefault(length, f"range(len({table.source}))")
            by_source.setdefault((source, length), []).append((f"{table.source}[$e]", table.values))
        elif table.values.ndim == 2 and table.values.shape[1] <= 4:
            by_source[table.source, length] = [(f"$e[{k}]", each) for k, each in enumerate(table.values.T)]
    return by_source


def recorded_cells(found: Sequence[Table], first: Cell) -> Iterator[tuple[Selection, str, list[Value]]]:
    """Some cells for which the data gives a value of their domain, with its formula and those values.

    The data is either records with a column for each index, or a table of the array's shape with blanks.
    """
    array, shape, domain = array_formula(first), first.variable.shape, first.variable.domain
    for (source, _), own in columns(found).items():
        for *keys, (formula, items) in permutations(own, len(shape) + 1) if len(own) <= _MOST_COLUMNS else ():
            places = [as_indices(key, first, axis) for axis, (_, key) in enumerate(keys)]
            indices = [
                (text + each[1], each[0]) for (text, _), each in zip(keys, places, strict=True) if each
            ]
            if len(indices) == len(shape) and all(item in domain for item in items.tolist()):
                texts, along = zip(*indices, strict=True)
                selection = _single_cells(array, texts, first.grid[along], f"for $e in {source}")
                yield selection, formula, items.tolist()
    letters = tuple(f"${letter}" for letter in LETTERS[: len(shape)])
    loops = " ".join(
        f"for {letter} in range({length})" for letter, length in zip(letters, shape, strict=True)
    )
    for table in (table for table in found if table.values.shape == shape):
        blanks = [item for item in np.unique(table.values).tolist() if item not in domain]
        if len(blanks) == 1 and (given := table.values != blanks[0]).any():
            inner = f"{loops} if {table.at(letters)} != {escaped(repr(blanks[0]))}"
            selection = _single_cells(array, letters, first.grid[given], inner)
            yield selection, table.at(letters), table.values[given].tolist()


def _single_cells(array: str, subscripts: tuple[str, ...], cells: Ints, inner: str) -> Selection:
    return Selection(
        "",
        "data",
        cells[:, None],
        COSTS["data"],
        (f"{array}[{', '.join(subscripts)}]",),
        indices=np.zeros((len(cells), 0), dtype=np.int64),
        inner=inner,
    )


def edges(found: Sequence[Table], first: Cell) -> Iterator[Selection]:
    """Two columns of indices along one axis, in each line along it. The other columns go with them."""
    # A table of an array's own shape describes its cells, even if its numbers could be indices.
    lists = [each for each in found if len(first.indices) < 2 or each.values.shape != first.variable.shape]
    for axis in range(len(first.indices)):
        for (source, _), own in columns(lists).items():
            for (a, tails), (b, heads) in combinations(own, 2):
                ends = (
                    as_indices(np.stack([tails, heads], axis=1), first, axis)
                    if tails.dtype.kind == heads.dtype.kind
                    else None
                )
                if ends and (ends[0][:, 0] != ends[0][:, 1]).all():
                    others = {
                        text: items for text, items in own if text not in (a, b) and items.dtype.kind == "i"
                    }
                    yield _edges(first, axis, source, [a + ends[1], b + ends[1]], ends[0], others)
    for table in (
        table for table in found if len(first.indices) == 1 and table.values.shape == first.variable.shape * 2
    ):
        yield from _adjacent(first, table)


def _edges(
    first: Cell, axis: int, source: str, items: list[str], ends: Ints, others: dict[str, Ints]
) -> Selection:
    shape = first.variable.shape
    outer = [k for k in range(len(shape)) if k != axis]
    subscripts = tuple(
        tuple(item if k == axis else f"${LETTERS[k]}" for k in range(len(shape))) for item in items
    )
    lines = np.moveaxis(first.grid, axis, -1).reshape(-1, shape[axis])
    places = np.array(list(np.ndindex(*(shape[k] for k in outer))), dtype=np.int64).reshape(
        len(lines), len(outer)
    )
    return Selection(
        "",
        "data",
        lines[:, ends].reshape(-1, 2),
        COSTS["data"],
        tuple(f"{array_formula(first)}[{', '.join(own)}]" for own in subscripts),
        tuple(Loop(LETTERS[k], f"range({shape[k]})") for k in outer),
        places.repeat(len(ends), axis=0),
        inner=f"for $e in {source}",
        subscripts=subscripts,
        numbers={text: np.tile(values, len(lines)) for text, values in others.items()},
    )


def _adjacent(first: Cell, table: Table) -> Iterator[Selection]:
    """The pairs with an item other than 0 in a square table."""
    ends = np.argwhere((table.values != 0) & ~np.eye(len(table.values), dtype=bool))
    if table.numeric and len(ends):
        item, length = table.at(["$i", "$j"]), len(table.values)
        yield Selection(
            "",
            "data",
            first.index + ends,
            COSTS["data"],
            (f"{array_formula(first)}[$i]", f"{array_formula(first)}[$j]"),
            indices=np.zeros((len(ends), 0), dtype=np.int64),
            inner=f"for $i in range({length}) for $j in range({length}) if $i != $j and {item} != 0",
            subscripts=(("$i",), ("$j",)),
            numbers={item: table.values[tuple(ends.T)]},
        )

"""The arrays in an instance's data, and the ways in which they line up with its variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conacq.formulas.term import WHOLE, Ints, Operand, Term, constant, loop, node, over, ref, var
from conacq.problems.variables import Array

MOST_TABLES = 40


@dataclass(frozen=True, eq=False)
class Table:
    """A rectangular array of numbers or of texts. With a `field`, it is that of each item of `source`."""

    source: Term
    values: NDArray[Any]
    field: str | None = None

    @property
    def numeric(self) -> bool:
        """Whether it holds numbers."""
        return self.values.dtype.kind == "i"

    @property
    def name(self) -> str:
        """What a sentence calls it."""
        return self.field or self.source.text

    def at(self, *keys: Operand) -> Term:
        """The formula of an item or a slice or, without keys, of the whole table."""
        part = self.source if {WHOLE} >= set(map(constant, keys)) else node("index", self.source, *keys)
        if self.field is None:
            return part
        if keys and constant(keys[0]).op != "slice":
            return _field(part, self.field)
        return over(_field(var("r"), self.field), [loop("r", part)])


def tables(data: Mapping[str, Any]) -> list[Table]:
    """The lists, the tables and the fields of records in some data."""
    found = (table for name, value in data.items() for table in _tables(ref(name), value))
    return list(islice(found, MOST_TABLES))


def _field(record: Term, key: str) -> Term:
    return Term("field", (record,), text=key)


def _tables(source: Term, value: Any) -> Iterator[Table]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _tables(_field(source, key), item)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for key in sorted(set(value[0]).intersection(*value)):
            own = _tables(source, [item[key] for item in value])
            yield from (
                replace(each, field=key) for each in own if each.values.ndim == 1 and each.source == source
            )
    elif isinstance(value, list) and value:
        items = np.array(value, dtype=object)
        if (sorts := set(map(type, items.flat))) in ({int}, {str}):
            yield Table(source, items.astype(np.int64 if sorts == {int} else str))


def columns_named(found: Sequence[Table], names: Sequence[Any]) -> Iterator[list[Table]]:
    """Tables with these names, in their order: lists of the data itself, or the fields of some records."""
    if len(names) > len(found):
        return
    by_place = {(table.source, table.field): table for table in found}
    sources = dict.fromkeys(table.source for table in found)
    choices: list[list[tuple[Term, str | None]]] = [[(ref(str(name)), None) for name in names]]
    choices += ([(source, str(name)) for name in names] for source in sources)
    for places in choices:
        if by_place.keys() >= set(places):
            yield [by_place[place] for place in places]


def records(found: Sequence[Table]) -> dict[Term, dict[Term, NDArray[Any]]]:
    """For each loop over the rows of some data, as ``for e in edges``, the items of each column."""
    columns: dict[Term, dict[Term, NDArray[Any]]] = {}
    counted: dict[int, Term] = {}
    for table in found:
        if table.field is not None:
            columns.setdefault(loop("e", table.source), {})[_field(var("e"), table.field)] = table.values
        elif table.values.ndim == 1:
            rows = counted.setdefault(len(table.values), loop("e", node("range", node("len", table.source))))
            columns.setdefault(rows, {})[table.at(var("e"))] = table.values
        elif table.values.ndim == 2 and table.values.shape[1] <= 4:
            own = enumerate(table.values.T)
            columns[loop("e", table.source)] = {node("index", var("e"), k): items for k, items in own}
    return columns


class Aligned(NamedTuple):
    """A table whose axes run along some `axes` of an array."""

    table: Table
    array: Array
    axes: tuple[int, ...]

    def like(self, cells: Term) -> Term | None:
        """The formula of its items on some cells of the array, if it lists them one for one."""
        whole = self.array.at()
        if cells == whole or (cells.op == "index" and cells.args[0] == whole):
            keys = cells.args[1:] or (WHOLE,) * len(self.array.shape)
            sliced = [axis for axis, key in enumerate(keys) if key.op == "slice"]
            in_order = [axis for axis in self.axes if axis in sliced] == sliced
            return self.table.at(*(keys[axis] for axis in self.axes)) if in_order else None
        items = self.like(cells.args[0]) if cells.op == "for" else None
        return items and over(items, cells.args[1:])


def aligned(found: Sequence[Table], array: Array) -> Iterator[Aligned]:
    """The tables that have an item for each cell of an array, or for each of its slices."""
    for table in found:
        for axes in permutations(array.axes, table.values.ndim):
            if tuple(array.shape[axis] for axis in axes) == table.values.shape:
                yield Aligned(table, array, axes)


def as_indices(values: NDArray[Any], array: Array, axis: int = 0) -> tuple[Ints, int] | None:
    """If some items name places along an axis, their indices, and what a formula adds to an item to get one."""
    headings, length = array.variable.headings[axis] or (), array.shape[axis]
    if values.dtype.kind != "i":
        places = {heading: index for index, heading in enumerate(headings)}
        return (np.vectorize(places.get)(values), 0) if places.keys() >= set(values.flat) else None
    if values.min() >= 0 and values.max() < length:
        return values, 0
    return (values - 1, -1) if values.min() >= 1 and values.max() == length else None

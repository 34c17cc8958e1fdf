"""The arrays in an instance's data, and the ways in which they line up with its variables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conacq.formulas.term import WHOLE, Operand, Term, constant, loop, node, over, ref, var
from conacq.problems.variables import Array

MOST_TABLES = 40
_MOST_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class DataTable:
    """A rectangular array of numbers or of texts. With a `field`, it is that of each item of `source`.

    With a `column`, it is that place on the last axis of `source`.
    """

    source: Term
    values: NDArray[Any]
    field: str | None = None
    column: int | None = None

    @property
    def numeric(self) -> bool:
        """Whether it holds numbers."""
        return self.values.dtype.kind == "i"

    @property
    def name(self) -> str:
        """What a sentence calls it."""
        return self.field or self.source.text + ("" if self.column is None else f"[{self.column}]")

    def at(self, *keys: Operand) -> Term:
        """The formula of an item or a slice or, without keys, of the whole table."""
        if self.column is not None:
            return node("index", self.source, *(keys or [WHOLE] * self.values.ndim), self.column)
        part = self.source if {WHOLE} >= set(map(constant, keys)) else node("index", self.source, *keys)
        if self.field is None:
            return part
        if keys and constant(keys[0]).op != "slice":
            return _field(part, self.field)
        return over(_field(var("r"), self.field), [loop("r", part)])


def tables(data: Mapping[str, Any]) -> list[DataTable]:
    """The lists, the tables and the fields of records in some data."""
    found = (table for name, value in data.items() for table in _tables(ref(name), value))
    return list(islice(found, MOST_TABLES))


def _field(record: Term, key: str) -> Term:
    return Term("field", (record,), text=key)


def _tables(source: Term, value: Any) -> Iterator[DataTable]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _tables(_field(source, key), item)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for key in sorted(set(value[0]).intersection(*value)):
            for table in _tables(source, [item[key] for item in value]):
                if table.values.ndim == 1 and table.source == source:
                    yield replace(table, field=key)
    elif isinstance(value, list) and value:
        items = np.array(value, dtype=object)
        if (sorts := set(map(type, items.flat))) in ({int}, {str}):
            yield DataTable(source, items.astype(np.int64 if sorts == {int} else str))


def columns_named(found: Sequence[DataTable], names: Sequence[Any]) -> Iterator[list[DataTable]]:
    """Tables with these names, in their order: lists of the data itself, or the fields of some records."""
    by_owner: dict[Term | None, dict[str, DataTable]] = defaultdict(dict)
    for table in found:
        by_owner[table.source if table.field else None][table.name] = table
    for named in by_owner.values():
        if all(str(name) in named for name in names):
            yield [named[str(name)] for name in names]


def records(found: Sequence[DataTable]) -> dict[Term, dict[Term, NDArray[Any]]]:
    """For each loop over the rows of some data, as ``for e in edges``, the items of each column."""
    columns: dict[Term, dict[Term, NDArray[Any]]] = {}
    counted: dict[int, Term] = {}
    for table in found:
        if table.field is not None:
            columns.setdefault(loop("e", table.source), {})[_field(var("e"), table.field)] = table.values
        elif table.values.ndim == 1:
            rows = counted.setdefault(len(table.values), loop("e", node("range", node("len", table.source))))
            columns.setdefault(rows, {})[table.at(var("e"))] = table.values
        elif table.values.ndim == 2 and table.values.shape[1] <= _MOST_COLUMNS:
            own = enumerate(table.values.T)
            columns[loop("e", table.source)] = {node("index", var("e"), k): items for k, items in own}
    return columns


def aligned(found: Sequence[DataTable], array: Array) -> Iterator[tuple[DataTable, tuple[int, ...]]]:
    """The tables with an item for each cell or each slice of an array, and the axes that they run along.

    The last axis of a table may also be a few columns, as for the needs of each task in some resources.
    """
    narrow = (k for k in found if k.values.ndim > 1 and k.values.shape[-1] <= _MOST_COLUMNS)
    own = (k for k in narrow if k.values.shape[:-1] == array.shape)
    columns = [replace(k, values=k.values[..., c], column=c) for k in own for c in range(k.values.shape[-1])]
    for table in (*found, *columns):
        for axes in permutations(array.axes, table.values.ndim):
            if tuple(array.shape[axis] for axis in axes) == table.values.shape:
                yield table, axes


def index_shift(items: NDArray[Any], array: Array, axis: int = 0) -> int | None:
    """If some items name places along an axis, what a formula adds to an item to get an index."""
    if items.dtype.kind != "i":
        return 0 if set(items.flat) <= set(array.variable.headings[axis] or ()) else None
    if items.min() >= 0 and items.max() < array.shape[axis]:
        return 0
    return -1 if items.min() >= 1 and items.max() == array.shape[axis] else None

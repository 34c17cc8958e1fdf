"""The arrays in an instance's data, and the ways in which they line up with its variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conacq.problems.expression import Ints
from conacq.problems.places import name_formula
from conacq.problems.selections import Selection, escaped
from conacq.problems.variables import Cell

MOST_TABLES = 40


@dataclass(frozen=True, eq=False)
class Table:
    """A rectangular array of numbers or of texts.

    With a `field`, it is that field of each item of `source`.
    """

    source: str
    values: NDArray[Any]
    field: str = ""

    @property
    def numeric(self) -> bool:
        return self.values.dtype.kind == "i"

    def at(self, subscripts: Sequence[str]) -> str:
        """The formula of a part, such as ``["$i", ":"]``."""
        inside = "" if set(subscripts) == {":"} else f"[{', '.join(subscripts)}]"
        if self.field and ":" in subscripts[0]:
            return f"[$r{self.field} for $r in {self.source}{inside}]"
        return f"{self.source}{inside}{self.field}"


def tables(data: Mapping[str, Any]) -> list[Table]:
    found = (table for name, value in data.items() for table in _tables(escaped(name_formula(name)), value))
    return list(islice(found, MOST_TABLES))


def columns_named(found: Sequence[Table], names: Sequence[Any]) -> Iterator[list[Table]]:
    """Tables with these names, in their order: lists of the data itself, or the fields of some records."""
    if len(names) > len(found):
        return
    by_place = {(table.source, table.field): table for table in found}
    sources = dict.fromkeys(table.source for table in found)
    lists = [(escaped(name_formula(str(name))), "") for name in names]
    for places in (lists, *([(source, _field(str(name))) for name in names] for source in sources)):
        if by_place.keys() >= set(places):
            yield [by_place[place] for place in places]


def _field(key: str) -> str:
    return f".{key}" if name_formula(key) == key else escaped(f"[{key!r}]")


def _tables(source: str, value: Any) -> Iterator[Table]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _tables(source + _field(key), item)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for key in sorted(set(value[0]).intersection(*value)):
            columns = _tables(source, [item[key] for item in value])
            yield from (replace(column, field=_field(key)) for column in columns if column.values.ndim == 1)
    elif isinstance(value, list) and value:
        items = np.array(value, dtype=object)
        if (sorts := set(map(type, items.flat))) in ({int}, {str}):
            yield Table(source, items.astype(np.int64 if sorts == {int} else str))


class Aligned(NamedTuple):
    """A table whose axes run along some `axes` of an array.

    `codes` has its item for each cell of the problem.
    """

    table: Table
    axes: tuple[int, ...]
    codes: NDArray[Any]

    def at(self, subscripts: Sequence[str]) -> str:
        return self.table.at([subscripts[axis] for axis in self.axes])

    def over(self, selection: Selection, argument: int = 0) -> str | None:
        """The formula of its items on a selection's cells, if that lists them one for one."""
        subscripts = selection.subscripts[argument]
        sliced = [axis for axis, text in enumerate(subscripts) if ":" in text]
        if [axis for axis in self.axes if axis in sliced] != sliced:
            return None
        return selection.around.replace("@", self.at(subscripts), 1)


def aligned(found: Sequence[Table], first: Cell, size: int) -> Iterator[Aligned]:
    """The tables that have an item for each cell of an array, or for each of its slices."""
    shape = first.variable.shape
    for table in found:
        for axes in permutations(range(len(shape)), table.values.ndim):
            if tuple(shape[axis] for axis in axes) == table.values.shape:
                codes = np.zeros(size, dtype=table.values.dtype)
                codes[first.grid] = table.values[tuple(np.indices(shape)[list(axes)])]
                yield Aligned(table, axes, codes)


def as_indices(values: NDArray[Any], first: Cell, axis: int = 0) -> tuple[Ints, str] | None:
    """If some items name places along an axis, their indices, and what a formula adds to an item to get
    one.
    """
    headings, length = first.variable.headings[axis] or (), first.variable.shape[axis]
    if values.dtype.kind != "i":
        places = {heading: index for index, heading in enumerate(headings)}
        return (np.vectorize(places.get)(values), "") if places.keys() >= set(values.flat) else None
    if values.min() >= 0 and values.max() < length:
        return values, ""
    return (values - 1, " - 1") if values.min() >= 1 and values.max() == length else None

"""Read files of data: a JSON object of names, or tables of lists and arrays."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.files.batches import Objects, heading_places, objects, permutation
from conacq.files.blocks import RowBlock, blocks_of
from conacq.files.grid import CellGrid, labelled
from conacq.files.layouts import distinct, stack_of
from conacq.files.sheets import open_sheets
from conacq.files.spelling import counts_up, flaw, fold, is_number, literal, tidy
from conacq.files.storage import at, json_object
from conacq.problems.data import check_items, checked_data
from conacq.problems.variables import Variable

_UNNAMED_SHEET = re.compile(r"(?:(?:Sheet|Tabelle|Feuil|Hoja|Foglio|Blad) ?\d*)?")

Axes = Sequence[Sequence[str]]  # the orders that a table may be put in


def read_data(paths: Sequence[str], variables: Sequence[Variable], own: Mapping[str, Any]) -> dict[str, Any]:
    """A problem's `own` data, and that in some files. Tables are put in the order of the `variables`."""
    data = dict(own)
    places = dict.fromkeys(data, "the problem")
    for path in paths:
        for place, found in _read_file(path, _axes(variables)):
            with at(place):
                found = checked_data(found, [each.name for each in variables], lambda k: literal(tidy(k)))
                for name, value in in_order(found, variables).items():
                    if name in data:
                        raise InputError(f"{name} is given twice, here and in {places[name]}; rename one")
                    data[name] = value
                    places[name] = place
    return data


def repeat_a_name(paths: Sequence[str]) -> bool:
    """Whether all these files give one name, and so cannot be the data of one instance."""
    try:
        first, *others = ({name for _, found in _read_file(path, ()) for name in found} for path in paths)
    except InputError:
        return False  # A table may need the variables' headings to be read.
    return bool(others and first.intersection(*others))


def in_order(data: dict[str, Any], variables: Sequence[Variable]) -> dict[str, Any]:
    """Records, and lists of one length, in the order of the headings or names that some of their texts are.

    Lists stay as they are, with a warning, if others of that length could run along something else.
    """
    axes = _axes(variables)
    lists = {name: value for name, value in data.items() if isinstance(value, list) and value}
    keys: dict[int, str] = {}  # the first list of texts of each length
    for name, items in lists.items():
        if _are_texts(items):
            keys.setdefault(len(items), name)
        elif all(isinstance(item, dict) for item in items):
            fields = ([item.get(field) for item in items] for field in items[0])
            texts: list[Any] = next(filter(_are_texts, fields), [])
            if order := _order(texts, axes):
                lists[name] = [items[k] for k in order]
    for length, key in keys.items():
        order = _order(lists[key], axes)
        if not order or order == sorted(order):
            continue
        rivals = [k.headings[axis] or () for k in variables for axis, n in enumerate(k.shape) if n == length]
        has_rows = any(isinstance(own[0], list) and len(own[0]) == length for own in lists.values())
        if has_rows or not all(permutation(lists[key], headings) for headings in rivals):
            expected = ", ".join(lists[key][k] for k in order)[:80]
            warnings.warn(
                f"The data's lists go by place, but {key} is not in the variables' order, which is "
                f"{expected}. Give records or a table to have them matched by name.",
                stacklevel=2,
            )
        else:
            lists |= {name: [own[k] for k in order] for name, own in lists.items() if len(own) == length}
    return data | lists


def _are_texts(items: list[Any]) -> bool:
    return all(isinstance(item, str) for item in items)


def _axes(variables: Sequence[Variable]) -> Axes:
    headings = [axis for each in variables for axis in each.headings if axis]
    names = [tuple(map(str, each.domain)) for each in variables if each.named]
    return list(dict.fromkeys(headings + names))


def _order(own: Sequence[str], axes: Axes, strict: bool = False) -> list[int] | None:
    """The places of some texts in the order of the first axis that has them. `strict` refuses a near miss."""
    axes = [axis for axis in axes if len(axis) == len(own)]
    order = next(filter(None, (permutation(own, axis) for axis in axes)), None)
    if strict and axes and not order and not all(map(is_number, own)):
        places = heading_places(tuple(own))
        for keys in (heading_places(tuple(axis)) for axis in axes):
            strays = [own[k][:40] for key, k in places.items() if key not in keys]
            if len(places) == len(own) > 2 * len(strays) > 0:
                missing = next(key[:40] for key in keys if key not in places)
                raise InputError(
                    f"it has {strays[0]!r} and lacks {missing!r}, unlike the variables; use the same names"
                )
    return order


def _read_file(path: str, axes: Axes) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the data of a JSON file, or of each sheet of any other."""
    content = open_sheets(path)
    if isinstance(content, str):
        with at(path):
            if (data := json_object(content)) is None:
                raise InputError('data must be one object of names, such as {"duration": [3, 2, 4]}')
        yield path, data
        return
    with at(path):
        check_items(sum(len(row.cells) - row.cells.count("") for sheet in content for row in sheet.rows))
    for first, *others in blocks_of(path, content):
        first.rows += [row for block in others for row in block.titles + block.rows]
        yield first.sheet.place, _read_table(first, axes)


def _read_table(table: RowBlock, axes: Axes) -> dict[str, Any]:
    """Numbers alone, and a grid with headings, are one array. Under a header, each column is a list."""
    sheet, header = table.sheet, table.first
    name = Path(sheet.file).stem if _UNNAMED_SHEET.fullmatch(sheet.name) else sheet.name
    if all(is_number(cell) for cell in header if cell) and not _is_grid(table, axes):
        values = np.squeeze(_values(table.grid(top=False)))
        return {name: np.atleast_1d(values).tolist()}
    grid = table.grid(top=True, left=not header[0])
    grid = grid.with_rows(k for k, line in enumerate(grid.lines[1:]) if line != header or len(header) == 1)
    if not grid.values:
        raise InputError(f"{sheet.place}: the table has a header but no values")
    if header[0]:
        return _lists(grid.without_total(), axes)
    grid = labelled(grid)
    with at(sheet.place):
        stack = stack_of(grid)
        orders = [_order(own, axes, strict=True) or range(len(own)) for own in stack.headings.values()]
    return {name: _values(grid).reshape(stack.shape)[np.ix_(*orders)].tolist()}


def _is_grid(table: RowBlock, axes: Axes) -> bool:
    """Whether a first row of numbers is a corner and headings, rather than values with one missing."""
    corner, *tops = table.first
    sides = [row.cells[0] for row in table.rows[1:]]
    if corner or not any(map(is_number, sides)):
        return not corner
    return all((counts_up(own) and fold(own[0]) in ("0", "1")) or _order(own, axes) for own in (tops, sides))


def _lists(grid: CellGrid, axes: Axes) -> dict[str, Any]:
    names = grid.lines[0]
    with at(f"{grid.sheet.place}, row {grid.rows[0]}"):
        distinct(names, "column")
        if number := next(filter(is_number, names), None):
            text = next(name for name in names if not is_number(name))
            raise InputError(
                f"it mixes texts and numbers, such as {text[:40]!r} and {number}; write numbers alone, a "
                "name for each column, or a grid's headings beside an empty top left cell"
            )
    columns = [_values(grid.with_columns([], [k]))[:, 0] for k in range(len(names))]
    texts = [column for column in columns if isinstance(column[0], str)]
    keys = [columns[0], *texts[:1]] if len(names) > 1 else []
    with at(grid.sheet.place):
        orders = (_order(list(map(str, key)), axes, strict=True) for key in keys)
        order = next(filter(None, orders), slice(None))
    return {name: column[order].tolist() for name, column in zip(names, columns, strict=True)}


def _values(grid: CellGrid) -> Objects:
    """The values of a grid, which must be all whole numbers or all texts."""
    values = [literal(text) for line in grid.values for text in line]
    numeric = any(isinstance(value, int) for value in values)
    for k, value in enumerate(values):
        if isinstance(value, str) and (numeric or not value or flaw(value)):
            row, column = divmod(k, len(grid.column_labels))
            heading = " ".join(grid.column_labels[column]) or column + 1
            place = f"{grid.sheet.place}, row {grid.rows[grid.top + row]}, column {heading}"
            if not value:
                raise InputError(f"{place}: the cell is empty; fill it")
            if cause := flaw(value):
                raise InputError(f"{place}: it is {value[:40]!r}, {cause}")
            way = "correct it, and keep to one table a sheet"
            raise InputError(f"{place}: it is {value[:40]!r} among numbers; {way}")
    return objects(values, len(grid.values), -1)

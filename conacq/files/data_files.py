"""Read files of data: a JSON object of names, or tables of lists and arrays."""

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files.alignment import heading_places
from conacq.files.asides import is_total
from conacq.files.blocks import Block, rectangle, usual_width
from conacq.files.domains import fault, literal
from conacq.files.json_text import json_values
from conacq.files.labelled import Table, headings_of, labelled
from conacq.files.opening import blocks_of, open_sheets
from conacq.files.options import Options
from conacq.files.schema import ProblemRecord
from conacq.files.sheets import Row, Sheet
from conacq.files.spelling import counts_up, fold, is_number, tidy
from conacq.files.storage import at
from conacq.problems.data import check_items, checked_data
from conacq.problems.variables import Variable

_NO_OPTIONS = Options({}, None, None, None, None, None)
_UNNAMED_SHEET = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja|Foglio|Blad) ?\d*")

Axes = Sequence[Sequence[str]]  # the orders that a table may be put in


def with_data(record: ProblemRecord, paths: Sequence[str], variables: Sequence[Variable]) -> ProblemRecord:
    """Add the data in some files to a record's own. Tables are put in the order of the `variables`."""
    data = dict(record.data)
    places, names = dict.fromkeys(data, "the problem"), [each.name for each in variables]
    for path in paths:
        for place, found in _read_file(path, _axes(variables)):
            with at(place):
                found = checked_data(found, names, lambda text: literal(tidy(text)))
                for name, value in in_order(found, variables).items():
                    if name in data:
                        raise InputError(f"{name} is given twice, here and in {places[name]}; rename one")
                    data[name], places[name] = value, place
    return replace(record, data=data)


def in_order(data: dict[str, Any], variables: Sequence[Variable]) -> dict[str, Any]:
    """Records, and lists of one length, in the order of the headings or names that some of their texts are.

    Lists stay as they are, with a warning, if others of that length could run along something else.
    """
    axes = _axes(variables)
    data = {name: _records_in_order(value, axes) for name, value in data.items()}
    lists = {name: value for name, value in data.items() if isinstance(value, list) and value}
    firsts = {len(value): name for name, value in reversed(lists.items()) if _are_texts(value)}
    for length, key in firsts.items():
        order = _permutation(lists[key], axes)
        if not order or order == sorted(order):
            continue
        alike = {name: value for name, value in lists.items() if len(value) == length}
        own = {fold(text) for text in lists[key]}
        others = [
            headings is None or set(map(fold, headings)) != own
            for each in variables
            for headings, size in zip(each.headings, each.shape, strict=True)
            if size == length
        ]
        if any(others) or any(
            isinstance(each[0], list) and len(each[0]) == length for each in lists.values()
        ):
            expected = ", ".join(lists[key][k] for k in order)[:80]
            warnings.warn(
                f"The data's lists go by place, but {key} is not in the variables' order, which is "
                f"{expected}. Give records or a table to have them matched by name.",
                stacklevel=2,
            )
        else:
            data |= {name: [value[k] for k in order] for name, value in alike.items()}
    return data


def _records_in_order(value: Any, axes: Axes) -> Any:
    if not (isinstance(value, list) and value and all(isinstance(item, dict) for item in value)):
        return value
    key = next(filter(_are_texts, ([item.get(field) for item in value] for field in value[0])), [])
    return [value[k] for k in _permutation(key, axes) or range(len(value))]


def _are_texts(items: list[Any]) -> bool:
    return all(isinstance(item, str) for item in items)


def repeat_a_name(paths: Sequence[str]) -> bool:
    """Whether all these files give one name, and so cannot be the data of one instance."""
    try:
        first, *others = ({name for _, found in _read_file(path, ()) for name in found} for path in paths)
    except InputError:
        return False  # A table may need the variables' headings to be read.
    return bool(others and first.intersection(*others))


def _axes(variables: Sequence[Variable]) -> Axes:
    headings = [axis for each in variables for axis in each.headings if axis]
    names = [tuple(map(str, each.domain)) for each in variables if each.named]
    return list(dict.fromkeys(headings + names))


def _read_file(path: str, axes: Axes) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the data of a JSON file, or of each sheet of any other."""
    content = open_sheets(path)
    if isinstance(content, str):
        with at(path):
            values = [value for _, value in json_values(content)]
            if len(values) != 1 or not isinstance(values[0], dict):
                raise InputError('data must be one object of names, such as {"duration": [3, 2, 4]}')
        yield path, values[0]
    else:
        with at(path):
            check_items(sum(len(row.cells) - row.cells.count("") for sheet in content for row in sheet.rows))
        for blocks in blocks_of(path, content, _NO_OPTIONS):
            yield blocks[0].sheet.place, _read_table(blocks, axes)


def _read_table(blocks: Sequence[Block], axes: Axes) -> dict[str, Any]:
    """A sheet is one table, even if it has empty rows."""
    sheet = blocks[0].sheet
    rows = blocks[0].rows + [row for block in blocks[1:] for row in block.titles + block.rows]
    first = blocks[0].first
    headless = all(is_number(cell) for cell in first if cell) and not _is_grid(rows, axes)
    lines = rectangle(sheet, rows, usual_width(rows) if headless else len(first))
    rows = [Row(row.number, line) for row, line in zip(rows, lines, strict=True)]
    if headless:
        return {_name(sheet): _block(sheet, rows)}
    rows = [rows[0], *(row for row in rows[1:] if row.cells != first or len(first) == 1)]
    if len(rows) == 1:
        raise InputError(f"{sheet.place}: the table has a header but no values")
    return _lists(sheet, rows, axes) if first[0] else {_name(sheet): _grid(sheet, rows, axes)}


def _is_grid(rows: Sequence[Row], axes: Axes) -> bool:
    """Whether a first row of numbers is a corner and headings, rather than values with one missing."""
    corner, *tops = rows[0].cells
    sides = [row.cells[0] for row in rows[1:]]
    if corner or not any(map(is_number, sides)):
        return not corner
    known = [heading_places(axis).keys() for axis in axes]
    return all(
        (counts_up(line) and fold(line[0]) in ("0", "1")) or heading_places(line).keys() in known
        for line in (tops, sides)
    )


def _name(sheet: Sheet) -> str:
    return Path(sheet.file).stem if not sheet.name or _UNNAMED_SHEET.fullmatch(sheet.name) else sheet.name


def _block(sheet: Sheet, rows: Sequence[Row]) -> list[Any]:
    """An array of numbers, or a list if it has one row or one column."""
    values = _values(sheet, rows, {k: str(k + 1) for k in range(len(rows[0].cells))})
    if len(values) == 1 or len(values[0]) == 1:
        return [value for line in values for value in line]
    return values


def _lists(sheet: Sheet, rows: Sequence[Row], axes: Axes) -> dict[str, Any]:
    """A list for each column."""
    header, *body = rows[:-1] if len(rows) > 2 and is_total(rows[-1].cells[0]) else rows
    names = header.cells
    with at(f"{sheet.place}, row {header.number}"):
        _check_headings(names, "column")
        if number := next(filter(is_number, names), None):
            text = next(name for name in names if not is_number(name))
            raise InputError(
                f"it mixes texts and numbers, such as {text[:40]!r} and {number}; write numbers alone, a "
                "name for each column, or a grid's headings beside an empty top left cell"
            )
    columns = {name: [value for [value] in _values(sheet, body, {k: name})] for k, name in enumerate(names)}
    if len(names) == 1:
        return columns
    texts = [k for k, name in enumerate(names) if isinstance(columns[name][0], str)]
    with at(sheet.place):
        orders = (_order([row.cells[k] for row in body], axes) for k in [0, *texts[:1]])
        order = next(filter(None, orders), range(len(body)))
    return {name: [column[k] for k in order] for name, column in columns.items()}


def _grid(sheet: Sheet, rows: Sequence[Row], axes: Axes) -> list[list[Any]]:
    """The values under and beside the headings."""
    table = labelled(Table.of(sheet, rows), top=True, left=True)
    [sides, *parts], [tops, *more] = headings_of(table.row_labels), headings_of(table.column_labels)
    with at(sheet.place):
        if parts or more:
            raise InputError("a grid of data has one line of headings on each side; use JSON for more axes")
        _check_headings(sides, "row")
        _check_headings(tops, "column")
        down = _order(sides, axes) or range(len(sides))
        across = _order(tops, axes) or range(len(tops))
    body = [
        Row(number, list(line)) for number, line in zip(table.rows[table.top :], table.values, strict=True)
    ]
    values = _values(sheet, body, dict(enumerate(tops)))
    return [[values[row][column] for column in across] for row in down]


def _check_headings(texts: Sequence[str], what: str) -> None:
    seen = set()
    for number, text in enumerate(texts, 1):
        if not text:
            raise InputError(f"{what} {number} of the values has no heading")
        if fold(text) in seen:
            raise InputError(f"two {what}s are headed {text[:40]}; rename one")
        seen.add(fold(text))


def _values(sheet: Sheet, rows: Sequence[Row], columns: dict[int, str]) -> list[list[Any]]:
    """The cells of some columns, which must be all whole numbers or all texts."""
    values = [[literal(row.cells[k]) for k in columns] for row in rows]
    numeric = any(isinstance(value, int) for line in values for value in line)
    for row, line in zip(rows, values, strict=True):
        for column, value in zip(columns.values(), line, strict=True):
            if isinstance(value, int):
                continue
            place = f"{sheet.place}, row {row.number}, column {column}"
            if not value:
                raise InputError(f"{place}: the cell is empty; fill it")
            if cause := fault(value):
                raise InputError(f"{place}: it is {repr(value)[:40]}, {cause}")
            if numeric:
                raise InputError(
                    f"{place}: it is {repr(value)[:40]} among numbers; correct it, "
                    "and keep to one table a sheet"
                )
    return values


def _permutation(own: Sequence[str], axes: Axes) -> list[int] | None:
    """The places of these headings in the order of the first axis that has the same, if one has."""
    for axis in (axis for axis in axes if len(axis) == len(own)):
        places, keys = heading_places(own), heading_places(axis)
        if len(places) == len(own) and keys.keys() == places.keys():
            return [places[key] for key in keys]
    return None


def _order(own: Sequence[str], axes: Axes) -> Sequence[int] | None:
    """As `_permutation`, but headings that are nearly those of an axis are refused."""
    if order := _permutation(own, axes):
        return order
    places = heading_places(own)
    for keys in (heading_places(axis) for axis in axes if len(axis) == len(own) == len(places)):
        strays = [own[k] for key, k in places.items() if key not in keys]
        if strays and 2 * len(strays) < len(own) and not all(map(is_number, own)):
            missing = next(key for key in keys if key not in places)
            raise InputError(
                f"it has {strays[0][:40]!r} and lacks {missing[:40]!r}, unlike the variables; "
                "use the same names"
            )
    return None

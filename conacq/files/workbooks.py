"""Read the visible sheets of a workbook as the texts that a spreadsheet shows."""

import datetime
import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from openpyxl import load_workbook
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from conacq import limits
from conacq.errors import InputError
from conacq.files.spelling import tidy
from conacq.problems.moments import as_clock

Address = tuple[int, int]  # a row and a column, from 1
Merges = list[tuple[Address, Address]]  # the first and the last cell of each, from 0
Hidden = tuple[frozenset[int], frozenset[int]]  # rows and columns, from 1

_ERROR = "holds an error, such as #N/A, or a date or a time that is out of range; correct it"
_UNCOMPUTED = "holds a formula without its value; open the workbook in a spreadsheet program and save it"
_HIDDEN = re.compile(rb'<(?:\w+:)?(?:row|col) [^>]*\bhidden="(?:1|true)"[^>]*>')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
LAST_COLUMN = 16_384
_DAY_ZERO = datetime.datetime(1899, 12, 31)
_JAPANESE_DATES = {*range(27, 32), *range(34, 37), *range(50, 59)}  # built-in formats that openpyxl lacks


class Page(NamedTuple):
    """A sheet's name, its texts, why some of them are missing, and which lines are hidden."""

    name: str
    lines: list[list[str]]
    faults: dict[Address, str]
    hidden: Hidden


def column_name(column: int) -> str:
    """The letters that a spreadsheet gives a column, counted from 1."""
    return column_name((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def cell_name(address: Address) -> str:
    """The name that a spreadsheet gives a cell, such as B3."""
    return f"{column_name(address[1])}{address[0]}"


def read_workbook(data: bytes) -> list[Page]:
    """Each visible sheet of an xlsx, ods or xls file, with a merged cell's text in all that it covers."""
    try:
        if not data.startswith(b"PK"):
            return list(_other_pages(data, {}))
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                most = limits.FILE_BYTES // 2**20
                raise InputError(f"unpacked, it is past the limit of {most} MiB; save it as CSV")
            if "content.xml" in archive.namelist():
                tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
                return list(_other_pages(data, {t.get(f"{_TABLE}name", ""): _ods_shape(t) for t in tables}))
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError("it is not an xlsx workbook; save it as xlsx or as CSV")
            return list(_pages(data, archive))
    except InputError:
        raise
    except Exception as error:  # The libraries pass on whatever a damaged part makes their parsers raise.
        message = f"it is not a readable workbook ({tidy(str(error))}); save it again, with no password"
        raise InputError(message) from None


def sheet_parts(read: Callable[[str], bytes]) -> dict[str, str]:
    """By the name of each sheet of an xlsx file, the member that holds its cells. `read` gives a member."""
    links = ElementTree.fromstring(read("xl/_rels/workbook.xml.rels"))
    paths = {k.get("Id"): posixpath.normpath(posixpath.join("/xl", k.get("Target", ""))) for k in links}
    return {
        sheet.get("name", ""): paths[link][1:]
        for sheet in ElementTree.fromstring(read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _hidden(xml: bytes) -> Hidden:
    """openpyxl tells hidden lines only if it builds every cell."""
    rows: set[int] = set()
    columns: set[int] = set()
    for tag in _HIDDEN.findall(xml) if b"hidden=" in xml else []:
        numbers = {key: int(value) for key, value in re.findall(rb' (r|min|max)="(\d+)"', tag)}
        rows.add(numbers.get(b"r", 0))
        columns.update(range(numbers.get(b"min", 1), min(numbers.get(b"max", 0), LAST_COLUMN) + 1))
    return frozenset(rows), frozenset(columns)


def _ods_shape(table: ElementTree.Element) -> tuple[Merges, Hidden]:
    """The merged cells and the hidden lines, which calamine does not tell for an ods file."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    def numbered(elements: Iterator[ElementTree.Element], what: str) -> Iterator[tuple[range, Any]]:
        start = 0
        for element in elements:
            yield range(start, start := start + count(element, f"{what}-repeated")), element

    def hidden(lines: Iterable[tuple[range, Any]], most: int) -> frozenset[int]:
        runs = (own for own, line in lines if line.get(f"{_TABLE}visibility", "visible") != "visible")
        return frozenset(k + 1 for own in runs for k in own[:most])

    merges, height, width = [], 0, 0
    rows = list(numbered(table.iter(f"{_TABLE}table-row"), "rows"))
    for down, row in rows:
        for across, cell in (each for each in numbered(iter(row), "columns") if len(each[1])):
            height, width = down.stop, max(width, across.stop)
            last = down[0] + count(cell, "rows-spanned") - 1, across[0] + count(cell, "columns-spanned") - 1
            merges += [((down[0], across[0]), last)] if last != (down[0], across[0]) else []
    _check_size(table.get(f"{_TABLE}name", ""), height, width, height * width > limits.SHEET_CELLS)
    columns = numbered(table.iter(f"{_TABLE}table-column"), "columns")
    return merges, (hidden(rows, height), hidden(columns, width))


def _other_pages(data: bytes, shapes: dict[str, tuple[Merges, Hidden]]) -> Iterator[Page]:
    book, room = CalamineWorkbook.from_filelike(io.BytesIO(data)), limits.SHEET_CELLS
    for name in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
        page = book.get_sheet_by_name(name)
        height, width = (k + 1 for k in page.end or (0, 0))
        room -= height * width
        _check_size(name, height, width, room < 0)
        lines = [[_text(value, "hh") for value in row] for row in page.to_python(skip_empty_area=False)]
        merges, hidden = shapes.get(name) or (page.merged_cell_ranges or [], (frozenset(), frozenset()))
        _spread(lines, merges)
        yield Page(name, lines, {}, hidden)


def _pages(data: bytes, archive: zipfile.ZipFile) -> Iterator[Page]:
    """A stale workbook asks to be computed when opened, and may hold 0 for each formula until then."""
    # openpyxl reports this flag as set wherever it is left out.
    settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}calcPr")
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
    typed = load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    # Only calamine tells the merged cells without building each of them.
    merging = CalamineWorkbook.from_filelike(io.BytesIO(data))
    parts, computed, room = sheet_parts(archive.read), None, limits.SHEET_CELLS
    for page in (page for page in typed.worksheets if page.sheet_state == "visible"):
        cells, height, width = _filled(page, room)
        room -= height * width
        faults: dict[Address, str] = {}
        if formulas := [at for at, cell in cells.items() if cell.data_type == "f"]:
            computed = computed or load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            cells, _, _ = _filled(computed[page.title], limits.SHEET_CELLS)
            zeros = stale and all(at not in cells or cells[at].value == 0 for at in formulas)
            faults = {at: _UNCOMPUTED for at in formulas if zeros or at not in cells}
        lines = [[""] * width for _ in range(height)]
        for (row, column), cell in cells.items():
            lines[row - 1][column - 1] = "" if (row, column) in faults else _cell_text(cell)
        _spread(lines, merging.get_sheet_by_name(page.title).merged_cell_ranges or [])
        faults |= {at: _ERROR for at, cell in cells.items() if cell.data_type == "e"}
        yield Page(page.title, lines, faults, _hidden(archive.read(parts[page.title])))


def _filled(page: Any, room: int) -> tuple[dict[Address, Any], int, int]:
    """The cells with a value, or with a formula that gives an empty text, and how far they reach."""
    page.reset_dimensions()
    cells = {}
    height = width = scanned = 0
    for number, row in enumerate(page.iter_rows(), 1):
        for column, cell in enumerate(row, 1):
            if cell.value is not None or cell.data_type == "str":
                cells[number, column] = cell
                height, width = number, max(width, column)
        scanned += len(row) + 1
        _check_size(page.title, height, width, max(scanned, height * width) > room)
    return cells, height, width


def _check_size(name: str, height: int, width: int, is_too_large: bool) -> None:
    if is_too_large:
        raise InputError(
            f"sheet {name} reaches to {cell_name((height, width))}, past the limit of "
            f"{limits.SHEET_CELLS:,} cells; delete the far-away cells"
        )


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int) and cell.style_array.numFmtId in _JAPANESE_DATES:
        return serial_date(value)
    return _text(value, "" if isinstance(value, str | int | float) else cell.number_format.lower())


def serial_date(number: int) -> str:
    """The date that a spreadsheet stores as this number."""
    return str(datetime.date(1899, 12, 30) + datetime.timedelta(min(max(number, 0), 2_000_000)))


def _text(value: object, form: str) -> str:
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, so it is 8 that the user sees in 8.000000000000002.
        return str(int(value)) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_DAY_ZERO, value)
    if isinstance(value, datetime.datetime) and value < datetime.datetime(1900, 1, 3) and "y" not in form:
        value -= _DAY_ZERO  # A time of 24:00 or later is stored as one on the first day.
    if isinstance(value, datetime.datetime):
        value += datetime.timedelta(seconds=0.5)
        return value.isoformat(" ", "seconds" if value.second else "minutes").removesuffix(" 00:00")
    if isinstance(value, datetime.timedelta):
        seconds, hours = round(value.total_seconds()), "hh" if "hh" in form else "h"
        return as_clock(seconds, f"{hours}:mm:ss") if seconds % 60 else as_clock(seconds // 60, f"{hours}:mm")
    return "" if value is None else str(value)


def _spread(lines: list[list[str]], ranges: Merges) -> None:
    """Put a merged cell's text in each cell that it covers, unless it is a title, which no table repeats."""
    alone = [len(line) - line.count("") == 1 for line in lines] if ranges else []
    tabled = {text for line, lone in zip(lines, alone, strict=False) if not lone for text in line}
    for (top, left), (bottom, right) in ranges:
        if top < len(lines) and left < len(lines[top]) and (not alone[top] or lines[top][left] in tabled):
            for line in lines[top : bottom + 1]:
                line[left : right + 1] = [lines[top][left]] * len(line[left : right + 1])

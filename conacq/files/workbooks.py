"""Read the visible sheets of an xlsx file as the texts that a spreadsheet shows."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook

from conacq import limits
from conacq.errors import InputError
from conacq.files.spelling import tidy
from conacq.problems.moments import as_clock

Address = tuple[int, int]  # a row and a column, from 1
Page = tuple[str, list[list[str]], dict[Address, str]]  # a sheet's name, its texts, and why some are missing

_ERROR = "holds an error, such as #N/A, or a date or a time that is out of range; correct it"
_UNCOMPUTED = "holds a formula without its value; open the workbook in a spreadsheet program and save it"


def cell_name(address: Address) -> str:
    """The name that a spreadsheet gives a cell, such as B3."""
    row, column = address
    name = ""
    while column:
        column, letter = divmod(column - 1, 26)
        name = chr(ord("A") + letter) + name
    return f"{name}{row}"


def read_workbook(data: bytes) -> list[Page]:
    """Each visible sheet, with a merged cell's text in all the cells that it covers."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                most = limits.FILE_BYTES // 2**20
                raise InputError(f"unpacked, it is past the limit of {most} MiB; save it as CSV")
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError("it is not an xlsx workbook; save it as xlsx or as CSV")
            # openpyxl reports this flag as set wherever it is left out.
            settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}calcPr")
            return list(_pages(data, any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise.
        raise InputError(f"it is not a readable xlsx workbook ({tidy(str(error))}); save it again") from None


def _pages(data: bytes, stale: bool) -> Iterator[Page]:
    """A `stale` workbook asks to be computed when opened, and may hold 0 for each formula until then."""
    from openpyxl import load_workbook  # Importing it takes longer than reading most text files.

    typed = load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    # Only calamine tells the merged cells without building each of them.
    merging = CalamineWorkbook.from_filelike(io.BytesIO(data))
    computed = None
    room = limits.SHEET_CELLS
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
            lines[row - 1][column - 1] = "" if (row, column) in faults else _text(cell)
        _spread(lines, merging.get_sheet_by_name(page.title).merged_cell_ranges or [])
        yield page.title, lines, faults | {at: _ERROR for at, cell in cells.items() if cell.data_type == "e"}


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
        if max(scanned, height * width) > room:
            raise InputError(
                f"sheet {page.title} reaches to {cell_name((height, width))}, past the limit of "
                f"{limits.SHEET_CELLS:,} cells; delete the far-away cells"
            )
    return cells, height, width


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, so it is 8 that the user sees in 8.000000000000002.
        return str(int(value)) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds" if value.second else "minutes").removesuffix(" 00:00")
    if isinstance(value, datetime.time):
        value = datetime.timedelta(hours=value.hour, minutes=value.minute, seconds=value.second)
    if isinstance(value, datetime.timedelta):
        seconds = round(value.total_seconds())
        hours = "hh" if "hh" in cell.number_format.lower() else "h"
        return as_clock(seconds, f"{hours}:mm:ss") if seconds % 60 else as_clock(seconds // 60, f"{hours}:mm")
    return "" if value is None else str(value)


def _spread(lines: list[list[str]], ranges: list[tuple[Address, Address]]) -> None:
    """Put a merged cell's text in each cell that it covers, unless it is a title, which no table repeats."""
    alone = [len(line) - line.count("") == 1 for line in lines] if ranges else []
    tabled = {text for line, lone in zip(lines, alone, strict=False) if not lone for text in line}
    for (top, left), (bottom, right) in ranges:
        if top < len(lines) and left < len(lines[top]) and (not alone[top] or lines[top][left] in tabled):
            for line in lines[top : bottom + 1]:
                line[left : right + 1] = [lines[top][left]] * len(line[left : right + 1])

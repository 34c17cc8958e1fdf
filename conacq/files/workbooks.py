"""Turn the visible sheets of an xlsx file into rows of tidy text."""

import datetime
import io
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook

from conacq import limits
from conacq.errors import InputError
from conacq.files.sheets import Place, Sheet, cell_name, tidy_rows
from conacq.files.spelling import tidy
from conacq.problems.moments import as_clock

_ERROR = "holds an error, such as #N/A, or a date or a time that is out of range; correct it"
_UNCOMPUTED = "holds a formula without its value; open the workbook in a spreadsheet program and save it"


def workbook_sheets(place: str, data: bytes) -> list[Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                raise InputError(
                    f"unpacked, it is past the limit of {limits.FILE_BYTES // 2**20} MiB; save it as CSV"
                )
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError("it is not an xlsx workbook; save it as xlsx or as CSV")
            # openpyxl reports this flag as set wherever it is left out.
            settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}calcPr")
            stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
            return list(_sheets(place, data, stale))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise.
        raise InputError(f"it is not a readable xlsx workbook ({tidy(str(error))}); save it again") from None


def _sheets(place: str, data: bytes, stale: bool) -> Iterator[Sheet]:
    """A `stale` workbook asks to be computed when opened, and may hold 0 for each formula until then."""
    from openpyxl import load_workbook  # Importing it takes longer than reading most text files.

    typed = load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    computed, merging, room = None, CalamineWorkbook.from_filelike(io.BytesIO(data)), limits.SHEET_CELLS
    for page in (page for page in typed.worksheets if page.sheet_state == "visible"):
        cells = _filled(page, room)
        faults: dict[Place, str] = {}
        if formulas := [at for at, cell in cells.items() if cell.data_type == "f"]:
            computed = computed or load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            cells = _filled(computed[page.title], room)
            zeros = stale and all(at not in cells or cells[at].value == 0 for at in formulas)
            faults = {at: _UNCOMPUTED for at in formulas if zeros or at not in cells}
        texts = {at: "" if at in faults else _text(cell) for at, cell in cells.items()}
        faults |= {at: _ERROR for at, cell in cells.items() if cell.data_type == "e"}
        height, width = _extent(cells)
        room -= height * width
        lines = [[""] * width for _ in range(height)]
        for (row, column), text in texts.items():
            lines[row - 1][column - 1] = text
        # Only calamine tells the merged cells without building each of them.
        _spread(lines, merging.get_sheet_by_name(page.title).merged_cell_ranges or [])
        yield Sheet(place, tidy_rows(lines), tidy(page.title), faults=faults)


def _filled(page: Any, room: int) -> dict[Place, Any]:
    """The cells with a value, or with a formula that gives an empty text."""
    page.reset_dimensions()
    cells, scanned = {}, 0
    for number, row in enumerate(page.iter_rows(), 1):
        for column, cell in enumerate(row, 1):
            if cell.value is not None or cell.data_type == "str":
                cells[number, column] = cell
        if (scanned := scanned + len(row) + 1) > room:
            break
    height, width = _extent(cells)
    if max(scanned, height * width) > room:
        raise InputError(
            f"sheet {page.title} reaches to {cell_name((height, width))}, past the limit of "
            f"{limits.SHEET_CELLS:,} cells; delete the far-away cells"
        )
    return cells


def _extent(cells: dict[Place, Any]) -> Place:
    return max((row for row, _ in cells), default=0), max((column for _, column in cells), default=0)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, so it is 8 that the user sees in 8.000000000000002.
        return str(int(value)) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        timed = value.time() != datetime.time()
        return value.isoformat(" ", "seconds" if value.second else "minutes") if timed else str(value.date())
    if isinstance(value, datetime.time):
        value = datetime.timedelta(hours=value.hour, minutes=value.minute, seconds=value.second)
    if isinstance(value, datetime.timedelta):
        seconds, form = round(value.total_seconds()), cell.number_format.lower()
        hours = "hh" if "hh" in form else "h"
        return as_clock(seconds, f"{hours}:mm:ss") if seconds % 60 else as_clock(seconds // 60, f"{hours}:mm")
    return str(value)


def _spread(lines: list[list[str]], ranges: list[tuple[Place, Place]]) -> None:
    """Put a merged cell's text in each cell that it covers, unless it is a title, which no table repeats."""
    alone = [len(line) - line.count("") == 1 for line in lines] if ranges else []
    tabled = Counter(text for line, lone in zip(lines, alone, strict=False) if not lone for text in line)
    for (top, left), (bottom, right) in ranges:
        if top < len(lines) and left < len(lines[top]) and (not alone[top] or lines[top][left] in tabled):
            for line in lines[top : bottom + 1]:
                line[left : right + 1] = [lines[top][left]] * len(line[left : right + 1])

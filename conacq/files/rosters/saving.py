"""Save a roster's sheet with some cells changed or marked, as delimited text or as a workbook."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import Cell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from conacq.errors import InputError
from conacq.files.dates import readings
from conacq.files.grid import CellGrid
from conacq.files.rosters.charts import Chart
from conacq.files.sheets import Sheet, delimited_text
from conacq.files.spelling import printable, tidy
from conacq.files.storage import FilePath, read_bytes, replace_bytes, replace_text
from conacq.files.workbooks import Address

_WEEKEND = PatternFill("solid", start_color="E7ECF2")
_FAULT = PatternFill("solid", start_color="FF8F8F")
_WIDEST = 40
_LAST_COLUMN = 16_384


def changed_lines(sheet: Sheet, changes: Mapping[Address, str]) -> list[list[str]]:
    """The rows of a sheet as they were typed, with other texts in some cells."""
    last = max([sheet.rows[-1].number, *(row for row, _ in changes)])
    lines: list[list[str]] = [[] for _ in range(last)]
    for number, cells in sheet.rows:
        lines[number - 1] = list(sheet.typed[number - 1] if sheet.typed else cells)
    for (row, column), text in changes.items():
        lines[row - 1] += [""] * (column - len(lines[row - 1]))
        lines[row - 1][column - 1] = text
    return lines


def save_roster(charts: Sequence[Chart], changes: Mapping[Address, str], output: FilePath) -> None:
    """The `changes` are to the sheet of the first of a file's charts."""
    sheet, suffix = charts[0].table.sheet, Path(output).suffix.lower()
    if suffix == ".xlsx":
        _save(_workbook(charts, changes), output)
    elif suffix in (".xls", ".xlsm", ".ods", ".json"):
        raise InputError(f"{output}: a roster is written as .csv, .tsv or .xlsx")
    else:
        delimiter = "\t" if suffix == ".tsv" else "," if sheet.delimiter == "\t" else sheet.delimiter
        text = delimited_text(changed_lines(sheet, changes), delimiter)
        replace_text(output, text if text.isascii() else "\ufeff" + text)  # by which Excel knows UTF-8


def save_rows(rows: Sequence[Sequence[object]], output: FilePath) -> None:
    """Write rows as a plain workbook."""
    _save(_plain_workbook(map(str, row) for row in rows), output)


def _plain_workbook(lines: Iterable[Iterable[str]]) -> Workbook:
    book = Workbook()
    for row, line in enumerate(lines, 1):
        for column, text in enumerate(line, 1):
            _put(_cell(book.worksheets[0], (row, column)), text)
    return book


def save_marked(
    charts: Sequence[Chart], comments: Mapping[tuple[str, Address], str], output: FilePath
) -> None:
    """`comments` are by the name of a sheet and a place in it."""
    if Path(output).suffix.lower() != ".xlsx":
        raise InputError(f"{output}: marks need a workbook; name it .xlsx")
    book = _workbook(charts, {})
    for (name, place), text in comments.items():
        page = _page(book, name)
        merged = next(
            (each for each in page.merged_cells.ranges if page.cell(*place).coordinate in each), None
        )
        cell = page.cell(merged.min_row, merged.min_col) if merged else page.cell(*place)
        text = f"{cell.comment.text}\n{text}" if cell.comment else text
        cell.fill = _FAULT
        cell.comment = Comment(_legal(text), "conacq", height=60 + 40 * text.count("\n"), width=360)
    _save(book, output)


def _workbook(charts: Sequence[Chart], changes: Mapping[Address, str]) -> Workbook:
    """The workbook that the charts came from, or else a new one."""
    sheet = charts[0].table.sheet
    if not sheet.name:
        return _new_workbook(charts, changed_lines(sheet, changes))
    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(read_bytes(sheet.file)), rich_text=True)
    except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise.
        raise InputError(f"{sheet.file}: it cannot be copied ({error}); save it again") from None
    for chart in charts:
        # A saved formula loses its value, without which the roster could not be read back.
        page, table = _page(book, chart.table.sheet.name), chart.table
        for row, column, text in _texts(table):
            cell = page.cell(*table.place(row, column))
            total = column < 0 and table.columns[table.left + column] > table.columns[table.left]
            if isinstance(cell, Cell) and cell.data_type == "f" and not total:
                _put(cell, text)
    page = _page(book, sheet.name)
    texts = {row.number: row.cells for row in sheet.rows}
    for merged in list(page.merged_cells.ranges):
        if any(place in changes for place in merged.cells):
            page.unmerge_cells(merged.coord)
            for row, column in merged.cells:
                _put(_cell(page, (row, column)), "".join(texts.get(row, [])[column - 1 : column]))
    for place, text in changes.items():
        _put(_cell(page, place), text)
    return book


def _page(book: Workbook, name: str) -> Worksheet:
    return next(page for page in book.worksheets if tidy(page.title) == name or not name)


def _cell(page: Worksheet, place: Address) -> Cell:
    cell = page.cell(*place)
    assert isinstance(cell, Cell)
    return cell


def _legal(text: str) -> str:
    return "\n".join(map(printable, text.split("\n"))).replace("\ufffe", "").replace("\uffff", "")


def _put(cell: Cell, text: str) -> None:
    """Store a number or an ISO date as such, and anything else as text, even if it looks like a formula."""
    cell.value = _legal(text) or None
    if re.fullmatch(r"(?:0|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?", text):
        cell.value = float(text)
    elif text:
        cell.data_type = "s"
        if re.fullmatch(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d)?", text):
            with suppress(ValueError):
                form = cell.number_format
                cell.value = datetime.fromisoformat(text)
                plain = "yyyy-mm-dd hh:mm" if " " in text else "yyyy-mm-dd"
                cell.number_format = plain if form == "General" else form


def _new_workbook(charts: Sequence[Chart], lines: Sequence[Sequence[str]]) -> Workbook:
    if max(map(len, lines)) > _LAST_COLUMN:
        raise InputError(f"{charts[0].source}: it is too wide for a workbook; write it as CSV")
    book = _plain_workbook(map(tidy, line) for line in lines)
    page = book.worksheets[0]
    page.title = "Roster"
    for chart in charts:
        _style(page, chart)
    table = charts[0].table
    row, column = table.place(0, 0) if table.values else (table.rows[0] + 1, 1)
    page.freeze_panes = f"{get_column_letter(column)}{row}"
    for column, cells in enumerate(page.iter_cols(min_row=table.place(-table.top, -table.left)[0]), 1):
        width = max(_width(cell.value, cell.number_format) for cell in cells)
        page.column_dimensions[get_column_letter(column)].width = min(max(width, 3) + 2, _WIDEST)
    page.page_setup.orientation = "portrait" if table.flipped or charts[0].cells == "list" else "landscape"
    page.page_setup.fitToHeight = 0
    page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    page.print_options.gridLines = True
    return book


def _width(value: object, form: str) -> int:
    if isinstance(value, date):
        return len(form) + 1 if "y" in form else 0
    return len(f"{value:g}" if isinstance(value, float) else str(value or ""))


def _style(page: Worksheet, chart: Chart) -> None:
    table, bold = chart.table, Font(name="Calibri", size=11, bold=True)
    centred = Alignment(horizontal="center")
    for row, column, text in _texts(table):
        cell = _cell(page, table.place(row, column))
        if row < 0 or column < 0:
            cell.font = bold
        if chart.cells == "list" or column < 0:
            cell.alignment = centred if table.flipped else Alignment(horizontal="left")
            continue
        day = date.fromordinal(chart.days[chart.day_at[column]])
        cell.alignment = centred
        if day.weekday() > 4 and len({each % 7 for each in chart.days[:2]}) > 1:
            cell.fill = _WEEKEND
        if row < 0 and chart.date_format and any(reading.month for reading in readings(text)):
            cell.value, cell.number_format = day, "ddd dd mmm yyyy" if table.flipped else "ddd d mmm"
            if not table.flipped:
                # A date cannot wrap, so it stands on end to keep its column narrow.
                cell.alignment = Alignment(horizontal="center", text_rotation=90)
                page.row_dimensions[cell.row].height = 80


def _texts(table: CellGrid) -> Iterator[tuple[int, int, str]]:
    for row, line in enumerate(table.lines, -table.top):
        yield from ((row, column, text) for column, text in enumerate(line, -table.left))


def _save(book: Workbook, output: FilePath) -> None:
    data = io.BytesIO()
    book.save(data)
    replace_bytes(output, data.getvalue())

"""Save a roster's sheet with some cells changed or marked, as delimited text or as a workbook."""

import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import Cell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from conacq.errors import InputError
from conacq.files.dates import readings
from conacq.files.editing import Value, legal, packed, unpacked, with_cells
from conacq.files.rosters.charts import Chart
from conacq.files.sheets import Sheet, delimited_text
from conacq.files.spelling import tidy
from conacq.files.storage import FilePath, at, read_bytes, replace_bytes, replace_text
from conacq.files.workbooks import LAST_COLUMN, Address, cell_name, column_name

_NUMBER = re.compile(r"(?:0|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?")
_WEEKEND = PatternFill("solid", start_color="E7ECF2")
_FAULT = PatternFill("solid", start_color="FF8F8F")
_WIDEST = 40
_PROPERTIES = "docProps/core.xml"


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
    sheet, suffix = charts[0].sheet, Path(output).suffix.lower()
    if suffix != ".xlsx":
        save_rows(changed_lines(sheet, changes), output, "," if sheet.delimiter == "\t" else sheet.delimiter)
    elif data := _xlsx(sheet):
        shown = {(number, k): text for number, cells in sheet.rows for k, text in enumerate(cells, 1) if text}
        values = {place: _value(text) for place, text in changes.items() if text != shown.get(place, "")}
        with at(sheet.place):
            replace_bytes(output, with_cells(data, sheet.name, values, shown))
    else:
        _save(_new_workbook(charts, changes), output)


def save_rows(rows: Iterable[Iterable[object]], output: FilePath, delimiter: str = ",") -> None:
    """Write rows in the format that the suffix of the file names."""
    suffix = Path(output).suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods", ".json"):
        raise InputError(f"{output}: a table is written as .csv, .tsv or .xlsx")
    if suffix == ".xlsx":
        book = Workbook()
        _fill(book.worksheets[0], (map(str, row) for row in rows))
        _save(book, output)
    else:
        text = delimited_text(rows, "\t" if suffix == ".tsv" else delimiter)
        replace_text(output, text if text.isascii() else "\ufeff" + text)  # By this mark Excel knows UTF-8.


def save_marked(
    charts: Sequence[Chart], comments: Mapping[tuple[str, Address], str], output: FilePath
) -> None:
    """`comments` are by the name of a sheet and a place in it. The copy has values in place of formulas."""
    if Path(output).suffix.lower() != ".xlsx":
        raise InputError(f"{output}: marks need a workbook; name it .xlsx")
    if data := _xlsx(sheet := charts[0].sheet):
        try:
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(io.BytesIO(data), rich_text=True, data_only=True)
        except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise.
            raise InputError(f"{sheet.file}: it cannot be copied ({error}); save it again") from None
    else:
        book = _new_workbook(charts, {})
    for (name, place), text in comments.items():
        page = next(k for k in book.worksheets if tidy(k.title) == _title(name) or k.title == name)
        merged = [(k.min_row, k.min_col) for k in page.merged_cells.ranges if cell_name(place) in k]
        cell = _cell(page, merged[0] if merged else place)
        text = f"{cell.comment.text}\n{text}" if cell.comment else text
        cell.fill = _FAULT
        cell.comment = Comment(legal(text), "conacq", height=60 + 40 * text.count("\n"), width=360)
    _save(book, output)


def _xlsx(sheet: Sheet) -> bytes | None:
    """The file of a sheet, if it is an xlsx workbook."""
    data = read_bytes(sheet.file) if sheet.name else b""
    return data if data.startswith(b"PK") and b"xl/workbook.xml" in data else None


def _value(text: str) -> Value:
    return float(text) if _NUMBER.fullmatch(text) else text


def _title(name: str) -> str:
    return re.sub(r"[][\\/*?:]", " ", name) or "Roster"


def _cell(page: Worksheet, place: Address) -> Cell:
    cell = page.cell(*place)
    assert isinstance(cell, Cell)
    return cell


def _fill(page: Worksheet, lines: Iterable[Iterable[str]]) -> None:
    """Store a number or an ISO date as such, and anything else as text, even if it looks like a formula."""
    for row, line in enumerate(lines, 1):
        for column, text in enumerate(line, 1):
            cell = _cell(page, (row, column))
            cell.value = float(text) if _NUMBER.fullmatch(text) else legal(text) or None
            if isinstance(cell.value, str):
                cell.data_type = "s"
            if re.fullmatch(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d)?", text):
                with suppress(ValueError):
                    cell.value = datetime.fromisoformat(text)
                    cell.number_format = "yyyy-mm-dd hh:mm" if " " in text else "yyyy-mm-dd"


def _new_workbook(charts: Sequence[Chart], changes: Mapping[Address, str]) -> Workbook:
    book = Workbook()
    book.remove(book.worksheets[0])
    for name in dict.fromkeys(chart.sheet.name for chart in charts):
        own = [chart for chart in charts if chart.sheet.name == name]
        lines = changed_lines(own[0].sheet, changes if own[0] is charts[0] else {})
        if max(map(len, lines)) > LAST_COLUMN:
            raise InputError(f"{own[0].source}: it is too wide for a workbook; write it as CSV")
        page = book.create_sheet(_title(name))
        _fill(page, (["\n".join(map(tidy, text.splitlines())) for text in line] for line in lines))
        for chart in own:
            _style(page, chart)
        row, column = own[0].slots[0].address
        page.freeze_panes = cell_name((row, 1 if own[0].cells == "list" else column))
        for column, cells in enumerate(page.iter_cols(min_row=min(own[0].used)[0]), 1):
            width = max(_width(cell.value, cell.number_format) for cell in cells)
            page.column_dimensions[column_name(column)].width = min(max(width, 3) + 2, _WIDEST)
        page.page_setup.orientation = "landscape" if own[0].days_across else "portrait"
        page.page_setup.fitToHeight = 0
        page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        page.print_options.gridLines = True
    return book


def _width(value: object, form: str) -> int:
    if isinstance(value, date):
        return len(form) + 1 if "y" in form else 0
    return len(f"{value:g}" if isinstance(value, float) else str(value or ""))


def _style(page: Worksheet, chart: Chart) -> None:
    """Bold headings, real dates, and shaded weekends."""
    bold, centred = Font(name="Calibri", size=11, bold=True), Alignment(horizontal="center")
    first, is_list = chart.slots[0].address[0], chart.cells == "list"
    for place in chart.used - {slot.address for slot in chart.slots} - {slot.end for slot in chart.slots}:
        if not is_list or place[0] < first:
            _cell(page, place).font = bold
    if is_list:
        return
    is_daily = len({day % 7 for day in chart.days[:2]}) > 1
    headings = [(day, place) for day, (place, _) in chart.headings.items()]
    for day, place in [*((slot.days[0], slot.address) for slot in chart.slots), *headings]:
        _cell(page, place).alignment = centred
        if is_daily and (day - 1) % 7 > 4:
            _cell(page, place).fill = _WEEKEND
    for day, (place, text) in chart.headings.items():
        is_date = any(reading.month for reading in readings(text)) and not re.search("[-–] | -", text)
        if chart.date_format and is_date:
            cell = _cell(page, place)
            cell.value = date.fromordinal(day)
            cell.number_format = "ddd d mmm" if chart.days_across else "ddd dd mmm yyyy"
            if chart.days_across and chart.listed:
                # A date cannot wrap, so it stands on end to keep its column narrow.
                cell.alignment = Alignment(horizontal="center", text_rotation=90)
                page.row_dimensions[cell.row].height = 80


def _save(book: Workbook, output: FilePath) -> None:
    """The time of saving is left out, so that the same roster gives the same file."""
    data = io.BytesIO()
    book.save(data)
    members = unpacked(data.getvalue())
    members[_PROPERTIES] = re.sub(rb"<dcterms:(\w+)\b.*?</dcterms:\1>", b"", members[_PROPERTIES])
    replace_bytes(output, packed(members))

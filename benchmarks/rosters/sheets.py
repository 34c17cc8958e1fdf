"""Read and write the files of a team, without the library."""

import csv
from collections import namedtuple
from datetime import date, datetime
from pathlib import Path

import openpyxl
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

OFF = "off"

# `cells` has a text for each date, by person or, where names are in the cells, by role.
Roster = namedtuple("Roster", "dates cells")


def as_date(text):
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        return None


def read(path, sheet=0, blank=OFF):
    """Read a CSV file, or one sheet of a workbook, with dates across or down the side."""
    if Path(path).suffix.lower() == ".xlsx":
        rows = list(openpyxl.load_workbook(path, data_only=True).worksheets[sheet].values)
    else:
        with open(path, newline="", encoding="utf-8-sig") as file:
            rows = list(csv.reader(file))
    rows = [["" if v is None else str(v).strip() for v in row] for row in rows]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows if any(row)]
    if rows and not any(map(as_date, rows[0])):
        rows = [column for column in zip(*rows, strict=True) if any(column)]
    dated = [i for i, text in enumerate(rows[0] if rows else []) if as_date(text)]
    if not dated:
        raise ValueError(f"{path}: no dates in the first row or the first column")
    cells = {row[0]: [OFF if row[i].lower() == OFF else row[i] or blank for i in dated] for row in rows[1:]}
    if len(cells) < len(rows) - 1:
        raise ValueError(f"{path}: a person or role is listed twice")
    return Roster([as_date(rows[0][i]) for i in dated], cells)


def write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_workbook(path, tables):
    """Write each table as the sheet of its title."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in tables.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        labels = sum(not isinstance(heading, date) for heading in rows[0])
        across = labels < len(rows[0])
        sheet.freeze_panes = sheet.cell(2, labels + 1 if across else 2)
        for number, column in enumerate(sheet.columns, 1):
            sheet.column_dimensions[get_column_letter(number)].width = 11 if across else 16
            _style(column, "ddd d mmm" if across else "d mmm yyyy")
    book.save(path)


def _style(column, date_format):
    top = column[0]
    top.font = Font(bold=True)
    for cell in column:
        if isinstance(cell.value, date):
            cell.number_format = date_format
        if isinstance(top.value, date):
            cell.alignment = Alignment(horizontal="center")
            if top.value.weekday() >= 5:
                cell.fill = PatternFill("solid", fgColor="E7E6E6")

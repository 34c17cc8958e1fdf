from pathlib import Path

import openpyxl
import pytest


@pytest.fixture
def samples():
    return Path(__file__).parents[2] / "samples"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a new working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def workbook(write):
    """Writes book.xlsx from a dict of sheets. `edit` may change it before it is saved."""

    def workbook(sheets, edit=lambda book: None):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        edit(book)
        book.save("book.xlsx")
        return "book.xlsx"

    return workbook

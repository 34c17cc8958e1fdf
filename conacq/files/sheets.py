"""Turn a CSV, TSV, space-separated or xlsx file into rows of tidy text."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import islice
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from conacq import limits
from conacq.errors import InputError
from conacq.files.spelling import is_number, tidy

_DELIMITERS = "\t;,|"
_SAMPLE = 200
_RULED_LINE = re.compile(r"^(?:-{10,}|={10,})\r?$", re.MULTILINE)  # as MiniZinc prints after a solution
_UNQUOTED_CELL = re.compile(r"(?<![^,\n]) *(\w+\[[\w ]+(?:,[\w ]+)+\]) *(?![^,\r\n])")
_FILLED = re.compile(rb"<(?:\w+:)?(?:c|row)\s[^<>]*?\br=[\"']([A-Za-z]*)(\d{1,12})[\"']([^<>]*)(?<!/)>")
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


Place = tuple[int, int]  # a row and a column, from 1


def cell_name(place: Place) -> str:
    """The name that a spreadsheet gives a cell, such as B3."""
    row, column = place
    name = ""
    while column:
        column, letter = divmod(column - 1, 26)
        name = chr(ord("A") + letter) + name
    return f"{name}{row}"


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty. Only a workbook's sheet has a `name`.

    `typed` has all the rows of a delimited file as they were typed, and `faults` says why some cells of a
    workbook have no value.
    """

    file: str
    rows: list[Row]
    name: str = ""
    spaced: bool = False
    delimiter: str = ","
    typed: Sequence[Sequence[str]] = ()
    faults: Mapping[Place, str] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return f"{self.file}, sheet {self.name}" if self.name else self.file

    def refuse_faults(self, places: Iterable[Place]) -> None:
        """Raise an error if one of these cells has no value."""
        if self.faults and (place := min(self.faults.keys() & places, default=None)):
            raise InputError(f"{self.place}: cell {cell_name(place)} {self.faults[place]}")


def text_sheet(place: str, text: str, delimited: bool) -> Sheet:
    """Split text at its delimiter or, if it has none and is not known to be `delimited`, at spaces."""
    text = _RULED_LINE.sub("", text)
    sample = list(islice(filter(str.strip, io.StringIO(text, newline=None)), _SAMPLE))
    bare = [re.sub(r'"[^"]*"|\[[^][]*\]', "", line) for line in sample]
    lines = {each: sum(each in line.strip(" \n") for line in bare) for each in _DELIMITERS}
    delimiter = max(lines, key=lines.__getitem__)
    if not delimited and 2 * lines[delimiter] <= len(sample):
        return Sheet(place, _rows(enumerate(_split_at_spaces(text), 1)), spaced=True)
    if delimiter == "," and "[" in text:
        text = _UNQUOTED_CELL.sub(r'"\1"', text)
    typed = _split_at(delimiter, text)
    return Sheet(place, _rows(enumerate(typed, 1)), delimiter=delimiter, typed=typed)


def _split_at(delimiter: str, text: str) -> list[list[str]]:
    lines = io.StringIO(text + "\n\n", newline=None)  # only an open quote takes in the empty last line
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quote left open?") from None
    if rows[-1]:
        raise InputError(f"row {len(rows)}: a quote is left open")
    return rows


def _split_at_spaces(text: str) -> Iterator[list[str]]:
    """The words of each line. A comment is left out, and a sentence above rows of numbers stays whole."""
    last = text.rstrip().rpartition("\n")[2].split()
    numeric = all(map(is_number, last))
    for line in io.StringIO(text, newline=None):
        cells = [] if line.startswith("#") else line.split()
        sentence = numeric and cells and len(cells) != len(last) and not is_number(cells[0])
        yield [line] if sentence else cells


def _rows(numbered: Iterable[tuple[int, Iterable[object]]]) -> list[Row]:
    shared = cache(_text)  # equal cells share one string, and the work of tidying it
    rows = (Row(number, list(map(shared, cells))) for number, cells in numbered)
    return [row for row in rows if any(row.cells)]


def _text(value: object) -> str:
    if isinstance(value, bool | float) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return tidy(str(value))


def workbook_sheets(place: str, data: bytes) -> list[Sheet]:
    """The visible worksheets of an xlsx file."""
    try:
        _check_workbook(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Sheet(place, _filled(book.get_sheet_by_name(each.name)), tidy(each.name))
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
    except InputError:
        raise
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(f"it is not a readable xlsx workbook ({tidy(str(error))}); save it again") from None


def _check_workbook(data: bytes) -> None:
    """Refuse what calamine would read as an empty cell, or would run out of memory on.

    It allocates the whole rectangle around a sheet's cells, and ends the process if that fails.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
            raise InputError(
                f"unpacked, it is past the limit of {limits.FILE_BYTES // 2**20} MiB; save it as CSV"
            )
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("it is not an xlsx workbook; save it as xlsx or as CSV")
        area = 0
        for member in archive.infolist():
            columns, height = {b"A"}, 0
            content = archive.read(member)
            if formula := _UNCOMPUTED.search(content):
                raise InputError(
                    f"cell {formula[1].decode()} of a sheet holds a formula without its value; "
                    "open the workbook in a spreadsheet program and save it"
                )
            for match in _FILLED.finditer(content):
                columns.add(match[1])
                height = max(height, int(match[2]))
                if b't="e"' in match[3]:
                    cell = (match[1] + match[2]).decode()
                    raise InputError(f"cell {cell} of a sheet holds an error, such as #N/A; correct it")
            last = max(columns, key=lambda column: (len(column), column.upper())).upper()
            area += height * reduce(lambda total, letter: 26 * total + letter - 64, last, 0)
            if area > limits.SHEET_CELLS:
                raise InputError(
                    f"a sheet reaches to {last.decode()}{height}, past the limit of {limits.SHEET_CELLS:,} "
                    "cells; delete the far-away cells"
                )


def _filled(sheet: CalamineSheet) -> list[Row]:
    """The rows, with a merged cell's value in each cell that it covers, unless it is a title."""
    table = sheet.to_python(skip_empty_area=False)
    alone = [len(row) - row.count("") == 1 for row in table]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if top < len(table) and left < len(table[top]) and not alone[top]:
            for row in table[top : bottom + 1]:
                row[left : right + 1] = [table[top][left]] * len(row[left : right + 1])
    return _rows(enumerate(table, 1))

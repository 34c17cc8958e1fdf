"""Open a file as sheets of tidy texts, and write rows as text that a spreadsheet opens."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from conacq.errors import InputError
from conacq.files.spelling import as_text, is_note_sheet, is_number, tidy
from conacq.files.storage import at, decode, read_bytes
from conacq.files.workbooks import Address, Hidden, cell_name, read_workbook

_DELIMITERS = "\t;,|"  # in the order of preference
_SAMPLE = 200  # lines from which the delimiter is told
# MiniZinc prints such a line after a solution, and Markdown has one on either side of a table.
_RULED_LINE = re.compile(r"^(?:-{10,}|={10,}|```\w*)\r?$", re.MULTILINE)
_UNQUOTED_CELL = re.compile(r"(?<![^,\n]) *(\w+\[[\w ]+(?:,[\w ]+)+\]) *(?![^,\r\n])")


class Row(NamedTuple):
    """The texts of a row, and its number in the sheet."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty. Only a workbook's sheet has a `name`.

    `typed` has all the rows as they were typed, and `faults` says why some cells of a workbook have no value.
    """

    file: str
    rows: list[Row]
    name: str = ""
    spaced: bool = False
    ruled: bool = False  # as by MiniZinc
    delimiter: str = ","
    typed: Sequence[Sequence[str]] = ()
    faults: Mapping[Address, str] = field(default_factory=dict)
    hidden: Hidden = (frozenset(), frozenset())

    @property
    def place(self) -> str:
        """How a message names the sheet."""
        return f"{self.file}, sheet {self.name}" if self.name else self.file

    def where(self, address: Address) -> str:
        """How a message names a cell."""
        return f"{self.place}, cell {cell_name(address)}"

    def refuse_faults(self, cells: Iterable[Address]) -> None:
        """Raise an error if one of these cells has no value."""
        if self.faults and (first := min(self.faults.keys() & cells, default=None)):
            raise InputError(f"{self.place}: cell {cell_name(first)} {self.faults[first]}")


def open_sheets(path: str, notes: bool = False) -> str | list[Sheet]:
    """The text of a JSON file, or the sheets of any other. Those of `notes` are given only on request."""
    suffix = Path(path).suffix.lower()
    with at(path):
        data = read_bytes(path)
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            sheets = [
                Sheet(path, rows_of(lines), tidy(name), typed=lines, faults=faults, hidden=hidden)
                for name, lines, faults, hidden in read_workbook(data)
            ]
            return [sheet for sheet in sheets if notes or not is_note_sheet(sheet.name)] or sheets
        if suffix in (".xlsx", ".xls", ".ods"):
            raise InputError("it is not a workbook; save it as xlsx or as CSV")
        if suffix == ".toml":
            raise InputError("a TOML file states a problem, not examples or data; give it with --problem")
        text = decode(data)
        delimited = suffix in (".csv", ".tsv")
        if suffix in (".json", ".jsonl") or (not delimited and text.lstrip().startswith(("{", "["))):
            return text
        return [_text_sheet(path, text, delimited)]


def _text_sheet(path: str, text: str, delimited: bool) -> Sheet:
    """Split text at its delimiter or, if it has none and is not known to be `delimited`, at spaces."""
    text, rules = _RULED_LINE.subn("", text)
    sample = islice(filter(str.strip, io.StringIO(text, newline=None)), _SAMPLE)
    bare = [re.sub(r'"[^"]*"|\[[^][]*\]', "", line) for line in sample]
    # The delimiter gives the most lines one width. Titles and ragged rows have others.
    widths = {sign: Counter(line.count(sign) for line in bare if sign in line) for sign in _DELIMITERS}
    delimiter = max(widths, key=lambda sign: max(widths[sign].values(), default=0))
    if not delimited and 2 * widths[delimiter].total() <= len(bare):
        return Sheet(path, rows_of(_split_at_spaces(text)), spaced=True)
    if delimiter == "," and "[" in text:
        text = _UNQUOTED_CELL.sub(r'"\1"', text)
    lines = io.StringIO(text + "\n\n", newline=None)  # Only an open quote takes in the empty last line.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        typed = list(reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quote left open?") from None
    if typed[-1]:
        raise InputError(f"row {len(typed)}: a quote is left open")
    return Sheet(path, rows_of(typed), ruled=rules > 0, delimiter=delimiter, typed=typed)


def _split_at_spaces(text: str) -> Iterator[list[str]]:
    """The words of each line. A comment is left out, and a sentence above rows of numbers stays whole."""
    last = text.rstrip().rpartition("\n")[2].split()
    numeric = all(map(is_number, last))
    for line in io.StringIO(text, newline=None):
        cells = [] if line.startswith("#") else line.split()
        sentence = numeric and cells and len(cells) != len(last) and not is_number(cells[0])
        yield [line] if sentence else cells


def rows_of(lines: Iterable[Iterable[str]]) -> list[Row]:
    """The lines that are not empty, with tidy texts."""
    shared = cache(tidy)  # Equal cells share one string, and the work of tidying it.
    rows = (Row(number, list(map(shared, cells))) for number, cells in enumerate(lines, 1))
    return [row for row in rows if any(row.cells)]


def delimited_text(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """Rows as text. All cells are quoted if a spreadsheet might split one at another delimiter."""
    lines = [[as_text(str(cell)) for cell in row] for row in rows]
    others = re.compile("[;|]" if delimiter == "," else "[,;] *[-+=@]")
    quoted = any(others.search(cell) for line in lines for cell in line)
    text = io.StringIO()
    csv.writer(
        text, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL
    ).writerows(lines)
    return text.getvalue()

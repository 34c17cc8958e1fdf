"""Turn a CSV, TSV or space-separated file into rows of tidy text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

from conacq.errors import InputError
from conacq.files.spelling import is_number, tidy

_DELIMITERS = "\t;,|"
_SAMPLE = 200
# MiniZinc prints such a line after a solution, and Markdown has one on either side of a table.
_RULED_LINE = re.compile(r"^(?:-{10,}|={10,}|```\w*)\r?$", re.MULTILINE)
_UNQUOTED_CELL = re.compile(r"(?<![^,\n]) *(\w+\[[\w ]+(?:,[\w ]+)+\]) *(?![^,\r\n])")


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
    ruled: bool = False  # as by MiniZinc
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
    text, rules = _RULED_LINE.subn("", text)
    sample = list(islice(filter(str.strip, io.StringIO(text, newline=None)), _SAMPLE))
    bare = [re.sub(r'"[^"]*"|\[[^][]*\]|["\']', "", line).strip(" \n") for line in sample]
    delimiter = _delimiter([line for line in bare if not set(line).isdisjoint(_DELIMITERS)])
    if not delimited and 2 * sum(delimiter in line for line in bare) <= len(sample):
        return Sheet(place, tidy_rows(_split_at_spaces(text)), spaced=True)
    if delimiter == "," and "[" in text:
        text = _UNQUOTED_CELL.sub(r'"\1"', text)
    typed = _split_at(delimiter, text)
    return Sheet(place, tidy_rows(typed), ruled=rules > 0, delimiter=delimiter, typed=typed)


def _delimiter(lines: Sequence[str]) -> str:
    """That of all the lines, or else of the usual ones, since titles and ragged rows are allowed."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    counts = [sum(map(line.count, _DELIMITERS)) for line in lines]
    usual = max(counts, key=lambda count: count * counts.count(count), default=0)
    alike = [line for line, count in zip(lines, counts, strict=True) if count == usual]
    for sample in lines, alike, alike[:1]:
        with suppress(csv.Error):
            return sniffer.sniff("\n".join(sample), _DELIMITERS).delimiter
    return "\t"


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


def tidy_rows(lines: Iterable[Iterable[str]]) -> list[Row]:
    shared = cache(tidy)  # equal cells share one string, and the work of tidying it
    rows = (Row(number, list(map(shared, cells))) for number, cells in enumerate(lines, 1))
    return [row for row in rows if any(row.cells)]

"""What planners write around their values: notes, totals, and dates beside the days of the week."""

import re
from collections.abc import Iterable, Sequence

from conacq.files.spelling import is_number, letters, weekday

_NOTES = {"notes", "remark", "remarks", "comment", "comments"}
_NOTE_SHEETS = _NOTES | {"readme", "instructions", "legend", "key"}
_SUMMARIES = {"total", "totals", "subtotal", "sum", "count", "score", "status", "objective"}
_FOOTNOTE = re.compile(r"\*+ ?\w+ \w|(?:notes?|nb|n\.b\.) ?:", re.IGNORECASE)

Lines = Sequence[Sequence[str]]


def is_note_sheet(name: str) -> bool:
    return letters(name) in _NOTE_SHEETS


def is_note(heading: str) -> bool:
    return letters(heading) in _NOTES


def is_total(heading: str) -> bool:
    return letters(heading) in ("total", "totals")


def is_summary(heading: str) -> bool:
    """Whether a line beside the days of a roster is about the whole of it, as a score is."""
    return letters(heading.partition(" ")[0]) in _SUMMARIES


def is_note_column(header: str, cells: Iterable[str]) -> bool:
    return letters(header) in _NOTES and not all(map(is_number, cells))


def is_footnote(cells: Sequence[str]) -> bool:
    """Whether a row is one text such as ``* Ann swapped`` or ``Note: Ann is away``."""
    return len(cells) - cells.count("") == 1 and _FOOTNOTE.match("".join(cells)) is not None


def without_asides(lines: Lines, top: bool, left: bool) -> Lines:
    """A grid without its totals, and with weekdays alone as headings where it has dates too."""
    if top:
        lines = _without_dates(lines, left)
    if left:
        lines = _turned(_without_dates(_turned(_without_total(lines)), top))
    return _turned(_without_total(_turned(lines))) if top else lines


def _turned(lines: Lines) -> Lines:
    return list(zip(*lines, strict=True))


def _without_total(lines: Lines) -> Lines:
    return lines[:-1] if len(lines) > 2 and letters(lines[-1][0]) in ("total", "totals") else lines


def _without_dates(lines: Lines, has_corner: bool) -> Lines:
    start = 1 if has_corner else 0
    if len(lines) > 2:
        for days, dates in (lines[0], lines[1]), (lines[1], lines[0]):
            if all(map(weekday, days[start:])) and all(map(_is_date, dates[start:])):
                return [days, *lines[2:]]
    return lines


def _is_date(text: str) -> bool:
    month = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    written = rf"\d+/\d+|\d+[./-]\d+[./-]\d*|\d+\w*\W*{month}[\W\d]*|{month}\W*\d.*"
    return re.fullmatch(written, text, re.IGNORECASE) is not None

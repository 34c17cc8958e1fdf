"""What planners write around their values: notes, totals and scores."""

import re
from collections.abc import Iterable, Sequence

from conacq.files.spelling import is_number, letters

_NOTES = {"notes", "remark", "remarks", "comment", "comments"}
_NOTE_SHEETS = _NOTES | {"readme", "instructions", "legend", "key"}
_SUMMARIES = {"total", "totals", "subtotal", "sum", "count", "score", "status", "objective"}
_FOOTNOTE = re.compile(r"\*+ ?\w+ \w|(?:notes?|nb|n\.b\.) ?:", re.IGNORECASE)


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
    return is_note(header) and not all(map(is_number, cells))


def is_footnote(cells: Sequence[str]) -> bool:
    """Whether a row is one text such as ``* Ann swapped`` or ``Note: Ann is away``."""
    return len(cells) - cells.count("") == 1 and _FOOTNOTE.match("".join(cells)) is not None

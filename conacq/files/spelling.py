"""What the text of a cell means: a number, a name, a label that marks solutions, a note or a total."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from conacq import limits

Found = str | int | float | None  # what a cell of a table or of JSON holds

UNFILLED = "null"  # what --empty says of cells that are to be left open
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LABEL_HEADERS = frozenset(
    {"label", "class", "result", "status", "verdict", "target", "ok", "solution", "valid", "feasible"}
    | {"accepted", "approved", "positive", "issolution", "isvalid", "isfeasible"}
)
_VERDICTS = {
    **dict.fromkeys(["solution", "valid", "feasible", "accepted", "approved", "positive"], True),
    **dict.fromkeys(["nonsolution", "invalid", "infeasible", "rejected", "negative"], False),
}
_ANSWERS = {
    **dict.fromkeys(["1", "+", "yes", "y", "true", "t", "ok", "good", "pos", "pass", "passed"], True),
    **dict.fromkeys(["0", "-", "no", "n", "false", "f", "nok", "bad", "neg", "fail", "failed"], False),
    **dict.fromkeys(["wahr", "vrai", "verdadero", "vero", "waar"], True),  # Excel's TRUE in other languages
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar"], False),
}
_SUMMARIES = {"total", "totals", "subtotal", "sum", "count", "score", "status", "objective"}
_FOOTNOTE = re.compile(r"\*+ ?\w+ \w|(?:notes?|nb|n\.b\.) ?:", re.IGNORECASE)
_FORMULA = re.compile(r"[-+=@].")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_NO_SECONDS = re.compile(r"(?<=\d:\d\d):00$")
_WHOLE = re.compile(r"([-+]?\d{1,18})(?:[.,]0*)?")
_SCIENTIFIC = re.compile(r"[-+]?\d(?:\.\d+)?[eE]\+\d\d")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]000")
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?")


def tidy(text: str) -> str:
    """The text without stray spaces, and with one way to write each accent and the minus sign."""
    visible = text.replace("\u200b", "").replace("\ufeff", "").replace("\u2212", "-")
    text = " ".join(unicodedata.normalize("NFC", visible).split())
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else f"\\x{ord(match[0]):02x}", text)


def as_text(name: str) -> str:
    """A printable name that a spreadsheet will not take for a formula. It folds as the name does."""
    name = printable(name)
    return f"'{name}" if _FORMULA.match(name.strip()) and not is_number(name) else name


@lru_cache(maxsize=2**16)
def fold(text: str) -> str:
    """The same for all the ways to type one name or heading."""
    text = unicodedata.normalize("NFKC", _NO_SECONDS.sub("", printable(tidy(text))))
    if (number := whole(text)) is not None:
        return str(number)
    return text.casefold().removesuffix("." if text[-2:-1].isalpha() else "")


@lru_cache(maxsize=2**16)
def letters(text: str) -> str:
    """The letters and digits of a text, in lower case."""
    return re.sub(r"[\W_]", "", text.casefold())


def whole(text: str) -> int | None:
    """The value of ``3``, ``3.0``, ``3,0`` or ``3e+00``. ``3.000`` has none, as it may mean 3000."""
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer() and abs(float(text)) <= limits.INTEGER:
        return int(float(text))
    match = _WHOLE.fullmatch(text)
    return None if match is None or _THOUSANDS.fullmatch(text) else int(match[1])


def is_number(text: str) -> bool:
    """Whether a text is a number, whole or not, with any separators."""
    return _NUMBER.fullmatch(text) is not None


def counts_up(texts: Iterable[str]) -> bool:
    """Whether the texts are consecutive whole numbers, as numbered headings are."""
    numbers = list(map(whole, texts))
    start = numbers[0] if numbers else None
    return start is not None and numbers == list(range(start, start + len(numbers)))


def literal(found: Found) -> Found:
    """A whole number if that is what was written, else what was found."""
    if isinstance(found, str):
        text = tidy(found)
        return {"true": 1, "false": 0}.get(text.lower(), found) if (number := whole(text)) is None else number
    if isinstance(found, bool) or (isinstance(found, float) and found.is_integer()):
        return int(found)
    return found


def is_error(text: str) -> bool:
    """Whether a text is a spreadsheet's error, such as ``#N/A``."""
    return re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", text) is not None


def flaw(value: Found) -> str | None:
    """Why a literal is neither a whole number nor a name, if it is neither."""
    if isinstance(value, str) and re.fullmatch(r"\d\d?\.\d\d?\.\d{2,4}", value):
        return "which looks like a date; write dates as 2025-01-31, or number the days"
    if isinstance(value, float) or (isinstance(value, str) and is_number(value)):
        return "which is not a plain whole number; scale the values, and write no thousands separator"
    if isinstance(value, str) and is_error(value):
        return "which is a spreadsheet's error; correct it"
    return None


def weekday(text: str) -> str | None:
    """The English weekday that a text names or abbreviates."""
    start = text.casefold().rstrip(".")
    return next((day for day in WEEKDAYS if len(start) > 1 and day.startswith(start)), None)


def verdict(text: str) -> bool | None:
    """The meaning of a word that can only be a label, such as ``valid`` or ``non-solutions``."""
    return _VERDICTS.get(letters(text).rstrip("0123456789").removesuffix("s"))


def label(text: str) -> bool | None:
    """The meaning of a cell in a label column."""
    return _ANSWERS.get(fold(text), verdict(text))


def is_note(heading: str) -> bool:
    """Whether a heading is that of remarks."""
    return letters(heading) in ("notes", "remark", "remarks", "comment", "comments")


def is_note_sheet(name: str) -> bool:
    """Whether a name is that of a sheet, or a part of one, that only explains the rest."""
    return is_note(name) or letters(name) in ("readme", "instructions", "legend", "key")


def is_total(heading: str) -> bool:
    """Whether a heading is that of totals."""
    return letters(heading) in ("total", "totals")


def is_summary(heading: str) -> bool:
    """Whether a line beside the days of a roster is about the whole of it, as a score is."""
    return letters(heading.partition(" ")[0]) in _SUMMARIES


def is_footnote(cells: Sequence[str]) -> bool:
    """Whether a row is one text such as ``* Ann swapped`` or ``Note: Ann is away``."""
    return len(cells) - cells.count("") == 1 and _FOOTNOTE.match("".join(cells)) is not None

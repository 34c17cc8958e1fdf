"""What the text of a cell means: a number, a name, or a label that marks solutions."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from conacq import limits

LABEL_HEADERS = frozenset(
    {"label", "class", "result", "status", "verdict", "target", "ok", "solution", "valid", "feasible"}
    | {"accepted", "approved", "positive", "issolution", "isvalid", "isfeasible"}
)
_VERDICTS = {
    **dict.fromkeys(["solution", "valid", "feasible", "accepted", "approved", "positive"], True),
    **dict.fromkeys(["nonsolution", "invalid", "infeasible", "rejected", "negative"], False),
}
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "t", "ok", "good", "pos", "pass", "passed"], True),
    **dict.fromkeys(["no", "n", "false", "f", "nok", "bad", "neg", "fail", "failed"], False),
    **dict.fromkeys(["wahr", "vrai", "verdadero", "vero", "waar"], True),  # Excel's TRUE in other languages
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar"], False),
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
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


def as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula, nor a terminal for a command.

    It folds as the name does.
    """
    name = printable(name)
    return f"'{name}" if _FORMULA.match(name.strip()) else name


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else f"\\x{ord(match[0]):02x}", text)


@lru_cache(maxsize=2**16)
def fold(text: str) -> str:
    """The same for all the ways to type one name or heading."""
    text = unicodedata.normalize("NFKC", _NO_SECONDS.sub("", printable(tidy(text))))
    if (number := whole(text)) is not None:
        return str(number)
    return text.casefold().removesuffix("." if text[-2:-1].isalpha() else "")


def whole(text: str) -> int | None:
    """The value of ``3``, ``3.0``, ``3,0`` or ``3e+00``. ``3.000`` has none, as it may mean 3000."""
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer() and abs(float(text)) <= limits.INTEGER:
        return int(float(text))
    match = _WHOLE.fullmatch(text)
    return None if match is None or _THOUSANDS.fullmatch(text) else int(match[1])


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def counts_up(texts: Iterable[str]) -> bool:
    """Whether the texts are consecutive whole numbers, as numbered headings are."""
    numbers = list(map(whole, texts))
    start = numbers[0] if numbers else None
    return start is not None and numbers == list(range(start, start + len(numbers)))


def weekday(text: str) -> str | None:
    """The English weekday that a text names or abbreviates."""
    start = text.casefold().rstrip(".")
    return next((day for day in WEEKDAYS if len(start) > 1 and day.startswith(start)), None)


@lru_cache(maxsize=2**16)
def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def verdict(text: str) -> bool | None:
    """The meaning of a word that can only be a label, such as ``valid`` or ``non-solutions``."""
    return _VERDICTS.get(letters(text).rstrip("0123456789").removesuffix("s"))


def label(text: str) -> bool | None:
    """The meaning of a cell in a label column."""
    signs = {"1": True, "+": True, "0": False, "-": False}
    return signs.get(fold(text), _ANSWERS.get(fold(text), verdict(text)))

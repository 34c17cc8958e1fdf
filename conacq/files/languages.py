"""Put the names of months and weekdays into English, from the language in which a sheet has them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache

from babel import Locale

LANGUAGES = (
    *("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "hu", "ro", "el"),
    *("tr", "ru", "uk", "id", "ja", "zh", "ko"),
)

_WORD = re.compile(r"\d\d?[月월]|[^\W\d_]+")
_FILLERS = re.compile(r"-feira\b|\b(?:del?|den|of)\b |(?<=\d{4}) ?[rг]\.|(?<=\d)(?:er\b|[º°年日년일])")
_LONGEST = 80  # characters in a text that may name a day or a month
_WEEK = 4  # different weekdays that show a language even where no number stands beside them

Names = Mapping[str, Mapping[str, str]]  # by a word, its English as a "month" and as a "weekday"


def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFD", word.casefold().rstrip(".").removesuffix("-feira"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _names(language: str) -> Names:
    """Babel's names, and each start of a full name that no other name of its kind has."""
    locale, english = Locale(language), Locale("en")
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for kind, table, meanings, least in (
        ("month", locale.months, english.months, 3),
        ("weekday", locale.days, english.days, 2),
    ):
        starts: dict[str, set[str]] = defaultdict(set)
        exact: dict[str, str] = {}
        for key, meaning in meanings["format"]["abbreviated"].items():
            for context in "format", "stand-alone":
                full = _plain(table[context]["wide"][key])
                exact |= {full: meaning, _plain(table[context]["abbreviated"][key]): meaning}
                for length in range(least, len(full)):
                    starts[full[:length]].add(meaning)
        for word, meaning in ({w: min(own) for w, own in starts.items() if len(own) == 1} | exact).items():
            if len(word) > 1 or not word.isascii():  # One letter is likelier a code, as in P05.
                names[word][kind] = meaning
    if language == "de":
        names["mrz"]["month"] = "Mar"  # Excel's abbreviation
    return dict(names)


@cache
def initials() -> list[str]:
    """The first letters of the weekdays from Monday on, in each language."""
    weeks = (Locale(language).days["format"]["narrow"] for language in LANGUAGES)
    return list(dict.fromkeys("".join(week[day][0] for day in range(7)).upper() for week in weeks))


def language_of(texts: Collection[str]) -> str:
    """The language that explains the most words, unless it explains none that English does not.

    A short word alone in a cell may be a name or a code, so it counts only among several weekdays.
    """
    dated: set[str] = set()
    alone: set[str] = set()
    for text in (text for text in texts if len(text) < _LONGEST):
        for word in map(_plain, _WORD.findall(text)):
            (dated if len(word) > 4 or any(map(str.isdigit, text)) else alone).add(word)

    def explained(language: str) -> set[str]:
        names = _names(language)
        weekdays = {word: names[word]["weekday"] for word in alone if "weekday" in names.get(word, ())}
        return (dated & names.keys()) | (set(weekdays) if len(set(weekdays.values())) >= _WEEK else set())

    return max(LANGUAGES, key=lambda language: len(explained(language))) if dated or alone else "en"


def in_english(text: str, language: str) -> str:
    """A word for both a month and a weekday, as ``mar`` is in Spanish, is the month after a day's number."""
    if language == "en" or len(text) >= _LONGEST:
        return text
    names, text = _names(language), " ".join(_FILLERS.sub(" ", re.sub(r"(?<=\d)年", " ", text)).split())

    def translated(match: re.Match[str]) -> str:
        own = names.get(_plain(match[0]), {})
        is_month = re.search(r"\d\W*$", text[: match.start()]) or re.match(r"\W*\d{4}", text[match.end() :])
        word = own.get("month" if is_month and "month" in own else "weekday") or own.get("month", match[0])
        return f"{word} " if own and not match[0].isalpha() else word

    return _WORD.sub(translated, text).strip()

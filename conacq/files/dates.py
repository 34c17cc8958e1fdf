"""What a heading says of a day and a title of a month, and whether a line of headings is a run of days."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from conacq.files.languages import initials
from conacq.files.spelling import WEEKDAYS, weekday, whole

Month = tuple[int, int]  # a year and a month, each of which is 0 if it is not known

_MONTHS = "january february march april may june july august september october november december"
_TOKEN = re.compile(r"([^\W\d_]+|\d+)")
_PADDING = re.compile(
    r"^(?:w/?[cbe]|week (?:of|starting|commencing|beginning|ending)):? |[ T]0?0:00(?::00(?:\.0+)?)?Z?$",
    re.IGNORECASE,
)
_NUMBERED_MONTH = re.compile(r"\b(20\d\d)[-_.](0[1-9]|1[0-2])\b|(?<![\d./-])(0?[1-9]|1[0-2])[/.](20\d\d)\b")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_ORDERS = {  # by whether the month is named, and by how many numbers there are
    False: [[""], ["d"], ["dm", "md"], ["dmy", "mdy", "dmY", "mdY", "Ymd"]],
    True: [[], ["d"], ["dy", "dY", "Yd"], []],
}
_RANGES = {"d": (1, 31, (1, 2)), "m": (1, 12, (1, 2)), "y": (0, 99, (2,)), "Y": (1900, 9000, (4,))}


class Reading(NamedTuple):
    """One way to read a heading, with its `strftime` format. What it does not say is 0; Monday is 1."""

    year: int
    month: int
    day: int
    weekday: int
    format: str

    @property
    def month_first(self) -> bool:
        """Whether the month comes before the day, and no year before both."""
        return "%Y" not in self.format[:2] and 0 <= self.format.find("%m") < self.format.find("%d")


def month_of(word: str) -> int:
    """The number of the month that an English word names or abbreviates, or 0."""
    names = enumerate(_MONTHS.split(), 1)
    return next((k for k, name in names if len(word) > 2 and name.startswith(word.casefold())), 0)


@lru_cache(maxsize=2**16)
def readings(text: str) -> tuple[Reading, ...]:
    """The days that a text may name, such as ``Mon``, ``Mon 6``, ``6/1/25`` or ``6 Jan 2025``."""
    parts = _TOKEN.split(_ORDINAL.sub("", _PADDING.sub("", text))) if len(text) < 50 else [""]
    month, named, numbers = 0, 0, []
    for k in range(1, len(parts), 2):
        if parts[k].isdecimal():
            numbers.append(k)
        elif not named and (name := weekday(parts[k])):
            named, parts[k] = WEEKDAYS.index(name) + 1, "%A" if len(parts[k]) > 5 else "%a"
        elif not month and (month := month_of(parts[k])):
            parts[k] = "%B" if len(parts[k]) > 4 else "%b"
        else:
            return ()
    marks = "".join(parts[::2])
    bare = not (month or named) and len(numbers) < 3 and not (len(numbers) == 2 and marks in ("/", ".."))
    if bare or len(numbers) > 3 or marks.strip(" ,./-()"):
        return ()
    found = []
    for order in _ORDERS[bool(month)][len(numbers)]:
        fields, form = {"m": month}, list(parts)
        for letter, k in zip(order, numbers, strict=True):
            fields[letter], form[k] = int(parts[k]), f"%{letter}"
            least, most, digits = _RANGES[letter]
            if not (least <= fields[letter] <= most and len(parts[k]) in digits):
                break
        else:
            year = 2000 + fields["y"] if "y" in fields else fields.get("Y", 0)
            found.append(Reading(year, fields["m"], fields.get("d", 0), named, "".join(form)))
    return tuple(found)


def month_in(title: str) -> Month:
    """The first year and the first month that a title names."""
    if match := _NUMBERED_MONTH.search(title):
        return int(match[1] or match[4]), int(match[2] or match[3])
    words = re.findall(r"[^\W\d_]+|\d+", title)
    year = next((int(word) for word in words if re.fullmatch(r"(?:19|20)\d\d", word)), 0)
    month = next(filter(None, map(month_of, words)), 0)
    if month and not year and (match := re.fullmatch(r"[^\W\d]+[-' ]+(\d\d)", title)):
        year = 2000 + int(match[1])
    return year, month


def first_of(months: Iterable[Month]) -> Month:
    """The first year and the first month that any of them has."""
    found = list(months)
    return next((year for year, _ in found if year), 0), next((month for _, month in found if month), 0)


def spelled_out(line: Sequence[str]) -> Sequence[str]:
    """The line, with a run of initials such as M, T, W, T, F written as weekdays."""
    places = [k for k, text in enumerate(line) if len(text) == 1 and text.isalpha()]
    typed = "".join(line[k] for k in places).upper()
    if len(places) < 5:
        return line
    for cycle in (week[:length] for length in (7, 5, 6) for week in initials()):
        if (start := (cycle * (len(places) // 5 + 2)).find(typed)) >= 0:
            names = {k: WEEKDAYS[n % len(cycle)][:3].title() for n, k in enumerate(places, start)}
            return [names.get(k, text) for k, text in enumerate(line)]
    return line


def day_places(line: Sequence[str]) -> list[int]:
    """Where a line has days, if most of them follow each other by a day or a week."""
    line = spelled_out(line)
    places = [k for k, text in enumerate(line) if readings(text)]
    steps = [(a, b) for a, b in pairwise(line[k] for k in places) if a != b]
    regular = sum(any(step(x, y) for x in readings(a) for y in readings(b)) for a, b in steps)
    return places if 2 * regular > len(steps) else []


def step(first: Reading, second: Reading) -> int:
    """1 or 7 if two headings are a day or a week apart, and else 0."""
    if first.month and second.month:
        with suppress(ValueError):
            start, end = (date(each.year or 2000, each.month, each.day) for each in (first, second))
            return days if (days := abs((end - start).days)) in (1, 7) else 0
        return 0
    steps = (first.weekday, second.weekday)
    return all(steps) and (second.weekday == first.weekday % 7 + 1 or steps in ((5, 1), (6, 1)))


def are_day_numbers(texts: Sequence[str]) -> bool:
    """Whether the texts count the days of a month, perhaps without its weekends or into the next."""
    numbers = [whole(text) or 0 for text in texts]
    steps = (0 <= b - a <= 3 or (a > 25 and b < 4) for a, b in pairwise(numbers))
    return len(set(numbers)) > 1 and all(0 < number < 32 for number in numbers) and all(steps)

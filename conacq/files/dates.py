"""What a heading says of a day, and which days a line of headings stands for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from conacq.errors import InputError
from conacq.files.spelling import WEEKDAYS, weekday, whole

_MONTHS = "january february march april may june july august september october november december"
_TOKEN = re.compile(r"([^\W\d_]+|\d+)")
_PADDING = re.compile(r"^(?:w/?c|week (?:of|starting|commencing)) |[ T]00:00(?::00)?$", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_ORDERS = {  # by whether the month is named, and by how many numbers there are
    False: [[""], ["d"], ["dm", "md"], ["dmy", "mdy", "dmY", "mdY", "Ymd"]],
    True: [[], ["d"], ["dy", "dY", "Yd"], []],
}
_MONDAY = date(2001, 1, 1).toordinal()
_CYCLE = 28  # years after which the calendar repeats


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


class Days(NamedTuple):
    """The `date.toordinal` of each heading. Without a `format`, only their weekdays mean anything."""

    ordinals: list[int]
    format: str


def _month(word: str) -> int:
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
        elif not month and (month := _month(parts[k])):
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


_RANGES = {"d": (1, 31, (1, 2)), "m": (1, 12, (1, 2)), "y": (0, 99, (2,)), "Y": (1900, 9000, (4,))}


def spelled_out(line: Sequence[str]) -> Sequence[str]:
    """The line, with a run of initials such as M, T, W, T, F written as weekdays."""
    places = [k for k, text in enumerate(line) if len(text) == 1]
    initials = "".join(line[k] for k in places).upper()
    for cycle in "MTWTFSS", "MTWTF":
        if len(places) >= 5 and (start := (cycle * (len(places) // 5 + 2)).find(initials)) >= 0:
            names = {k: WEEKDAYS[n % len(cycle)][:3].title() for n, k in enumerate(places, start)}
            return [names.get(k, text) for k, text in enumerate(line)]
    return line


def day_places(line: Sequence[str]) -> list[int]:
    """Where a line has days, if most of them follow each other by a day or a week."""
    line = spelled_out(line)
    places = [k for k, text in enumerate(line) if readings(text)]
    steps = [(a, b) for a, b in pairwise(line[k] for k in places) if a != b]
    regular = sum(any(_follows(x, y) for x in readings(a) for y in readings(b)) for a, b in steps)
    return places if 2 * regular > len(steps) else []


def _follows(first: Reading, second: Reading) -> bool:
    if first.month and second.month:
        with suppress(ValueError):
            start, end = (date(each.year or 2000, each.month, each.day) for each in (first, second))
            return abs((end - start).days) in (1, 7)
        return False
    steps = (first.weekday, second.weekday)
    return all(steps) and (second.weekday == first.weekday % 7 + 1 or steps == (5, 1))


def are_day_numbers(texts: Sequence[str]) -> bool:
    """Whether the texts count the days of a month, perhaps without its weekends or into the next."""
    numbers = [whole(text) or 0 for text in texts]
    steps = (0 <= b - a <= 3 or (a > 25 and b < 4) for a, b in pairwise(numbers))
    return len(set(numbers)) > 1 and all(0 < number < 32 for number in numbers) and all(steps)


def month_in(title: str) -> tuple[int, int]:
    """The first year and the first month that a title names, or 0 for either."""
    if match := re.search(r"\b(20\d\d)-(0[1-9]|1[0-2])\b", title):
        return int(match[1]), int(match[2])
    words = _TOKEN.findall(title)
    years = (int(word) for word in words if re.fullmatch(r"20\d\d", word))
    return next(years, 0), next(filter(None, map(_month, words)), 0)


def days_of(texts: Sequence[str], title: str = "", near: int = 0, usual: str = "") -> Days | None:
    """The days that different headings name, or None if not even their weekdays can be told.

    A missing month or year comes from the `title`, or else is that `near` a known day. The `usual` format
    settles whether the day or the month comes first, where the dates themselves do not.
    """
    year, month = month_in(title)
    options = [readings(text) or (Reading(0, 0, whole(text) or 0, 0, ""),) for text in texts]
    if not all(own[0].month for own in options):
        line = [own[0] for own in options]
        return (_in_month(line, year, month) if year and month else None) or _undated(line)
    found: dict[bool, Days] = {}
    for month_first in False, True:
        line = [
            each
            for own in options
            for each in own
            if each.month_first == month_first or "%m" not in each.format or each.format.startswith("%Y")
        ]
        if len(line) == len(texts):
            if not (year or near or line[0].year or line[0].weekday):
                return None
            if ordinals := _dated(line, year, near):
                found[month_first] = Days(ordinals, line[0].format)
    if not found:
        raise InputError(_fault(texts))
    regular = {key: sum(b - a in (1, 7) for a, b in pairwise(sorted(days[0]))) for key, days in found.items()}
    best = [key for key in found if regular[key] == max(regular.values())]
    if found[best[0]].ordinals == found[best[-1]].ordinals:
        return found[best[0]]
    if usual in (formats := {found[key].format: key for key in best}):
        return found[formats[usual]]
    raise InputError(f"{texts[0]} may have the day or the month first; write dates as 2025-01-31")


def _fault(texts: Sequence[str]) -> str:
    for text in texts:
        if not any(_dated([each], 0, 0) for each in readings(text)):
            return f"{text} is not in the calendar; correct the date or its weekday"
    return f"the dates from {texts[0]} to {texts[-1]} fit no one calendar; write them as 2025-01-31"


def _dated(line: Sequence[Reading], year: int, near: int) -> list[int]:
    """The ordinals, in the nearest year that has these weekdays, or nothing if there is none."""
    centre = date.fromordinal(near) if near else date.today()
    years = sorted(
        range(centre.year - _CYCLE, centre.year + _CYCLE),
        key=lambda each: abs(12 * (each - centre.year) + line[0].month - centre.month),
    )
    for current in [line[0].year] if line[0].year else [year, year - 1] if year else years:
        days: list[date] = []
        with suppress(ValueError):
            for each in line:
                current = each.year or (current + 1 if days and each.month < days[-1].month - 6 else current)
                days.append(date(current, each.month, each.day))
            if all(each.weekday in (0, day.isoweekday()) for each, day in zip(line, days, strict=True)):
                return [day.toordinal() for day in days]
    return []


def _in_month(line: Sequence[Reading], year: int, month: int) -> Days | None:
    """Day numbers that start in a month, or at the end of the one before."""
    for start in 12 * year + month - 1, 12 * year + month - 2:
        months = [start]
        for a, b in pairwise(line):
            months.append(months[-1] + (b.day < a.day))
        full = [each._replace(year=k // 12, month=k % 12 + 1) for each, k in zip(line, months, strict=True)]
        if 12 * year + month - 1 in months and (ordinals := _dated(full, 0, 0)):
            return Days(ordinals, "%Y-%m-%d")
    return None


def _undated(line: Sequence[Reading]) -> Days | None:
    ordinals = [_MONDAY - 1]
    for each in line:
        ordinals.append(ordinals[-1] + (each.weekday - ordinals[-1] - 1) % 7 + 1)
    return Days(ordinals[1:], "") if all(each.weekday for each in line) else None

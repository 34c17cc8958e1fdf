"""Complete the headings of days from the titles around them, and check them against their weekdays."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

from conacq.errors import InputError
from conacq.files.dates import Reading, month_of, readings
from conacq.files.rosters.axes import Heading
from conacq.files.rosters.hints import Hints

Month = tuple[int, int]  # a year and a month, each of which is 0 if it is not known

_CYCLE = 28  # years after which the calendar repeats
_MONDAY = date(2001, 1, 1).toordinal()
_DATE = re.compile(
    r"(?<![\d./-])(?=(\d{1,4}[./-]\d\d?[./-]\d{2,4}|\d\d?(?:st|nd|rd|th|\.)? [^\W\d]+\.?,?(?: \d{4})?"
    r"|\b[^\W\d]+\.? \d\d?(?:st|nd|rd|th)?\b(?:,? \d{4})?))"
)


class MissingYearError(InputError):
    """Nothing tells the year of some dates."""


def month_in(title: str) -> Month:
    """The first year and the first month that a title names."""
    if match := re.search(
        r"\b(20\d\d)[-_.](0[1-9]|1[0-2])\b|(?<![\d./-])(0?[1-9]|1[0-2])[/.](20\d\d)\b", title
    ):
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


def date_in(title: str) -> Heading:
    """The first date inside a title, such as that of ``Week of 3 March 2025``."""
    found = (own for text in _DATE.findall(title) if (own := readings(text)) and own[0].month)
    return Heading(next(found, ()))


@dataclass
class Calendar:
    """Dates the axes of a file in turn. `last` is the last day so far, and `general` is in its name."""

    hints: Hints
    month_first: bool
    general: Month
    last: int = 0
    is_ambiguous: bool = False
    remarks: list[str] = field(default_factory=list)

    def reading(self, options: Sequence[Reading]) -> Reading:
        """The one with the day and the month in this calendar's order."""
        ordered = [each for each in options if "%m" in each.format and not each.format.startswith("%Y")]
        self.is_ambiguous |= bool(ordered)
        fitting = [each for each in options if each not in ordered or each.month_first == self.month_first]
        if not fitting:
            raise InputError("some dates have the day first and some the month; write them as 2025-01-31")
        return fitting[0]

    def first_day(self, heading: Heading) -> Reading:
        """In ``3 - 9 Mar 2025``, the first day takes its month and year from the last."""
        first = self.reading(heading.first)
        if not heading.last:
            return first
        last = self.reading(heading.last)
        month = first.month or (last.month - 1 - (first.day > last.day)) % 12 + 1
        year = first.year or (last.year and last.year - (month > (last.month or month)))
        return first._replace(year=year, month=month, format="%Y-%m-%d")

    def last_day(self, first: int, options: Sequence[Reading]) -> int:
        """The end of a span that starts on a known day."""
        last, start = self.reading(options), date.fromordinal(first)
        for day in (start + timedelta(k) for k in range(367)):
            if day.day == last.day and last.month in (0, day.month) and last.year in (0, day.year):
                return day.toordinal()
        raise InputError("it ends before it starts, or over a year after; correct it")

    def days(self, line: Sequence[Reading], titled: Sequence[Month]) -> list[int] | None:
        """The ordinals of some headings, given the month that titles give each, or None if none is known."""
        hints, (year, month) = self.hints, first_of(titled)
        start = hints.start if not self.last else None
        near = self.last or (hints.team.days[-1] if hints.team and hints.team.layout.date_format else 0)
        near = start.toordinal() if start else near
        centre = date.fromordinal(near) if near else date.today()
        stated = next((each for each in line if each.month), None)
        month = stated.month if stated else month or (0 if near else self.general[1])
        if not (month or self.last or start):
            return None
        given = year or hints.year or self.general[0]
        if not (line[0].year or given or near or any(each.weekday for each in line)):
            raise MissingYearError("the dates have no year. Which is it? Give --year, such as --year 2025")
        years = [given, given - 1, given + 1] if given else range(centre.year - _CYCLE, centre.year + _CYCLE)
        starts = [12 * each + month - 1 - back for each in years for back in (0, 1) if month]
        starts += [12 * centre.year + centre.month - 1 + on for on in (0, 1) if near]
        if line[0].month:
            starts = [12 * each + line[0].month - 1 for each in ([line[0].year] if line[0].year else years)]

        def rank(days: Sequence[date]) -> tuple[object, ...]:
            agreeing = sum(
                y in (0, d.year) and m in (0, d.month) for d, (y, m) in zip(days, titled, strict=True)
            )
            distance = days[0].toordinal() - centre.toordinal()
            follows = (self.last and 0 < distance <= 7) or (start and not distance)
            in_month = sum(day.month == month and given in (0, day.year) for day in days)
            is_titled = any(m for _, m in titled)
            return not agreeing, not follows, -agreeing * is_titled, -in_month * bool(given), abs(distance)

        found = [days for first in dict.fromkeys(starts) if (days := _walk(line, first))]
        if not found or (not line[0].year and rank(min(found, key=rank))[0]):
            raise InputError(
                "these days are not in the calendar; correct the dates, their weekdays or the title"
            )
        best = min(found, key=rank)
        if not (line[0].year or given or near):
            self.remarks.append(
                f"The year is taken to be {best[0].year}, which has these weekdays; else give --year."
            )
        self.last = best[-1].toordinal()
        return [day.toordinal() for day in best]


def _walk(line: Sequence[Reading], month: int) -> list[date]:
    """The dates if they start in a month, counted from the year 0, and nearly all have the right weekday."""
    days: list[date] = []
    with suppress(ValueError):
        for each in line:
            if each.year and each.month:
                month = 12 * each.year + each.month - 1
            elif each.month:
                month += (each.month - 1 - month + 5) % 12 - 5
            elif days and each.day < days[-1].day:
                month += 1
            days.append(date(month // 12, month % 12 + 1, each.day))
        wrong = sum(each.weekday not in (0, day.isoweekday()) for each, day in zip(line, days, strict=True))
        if 5 * wrong <= sum(bool(each.weekday) for each in line):
            return days
    return []


def undated(weekdays: Sequence[int]) -> list[int]:
    """Ordinals that have these weekdays and no other meaning. A repeated weekday is the same day."""
    days = [_MONDAY + weekdays[0] - 1]
    for weekday in weekdays[1:]:
        days.append(days[-1] + (weekday - days[-1]) % 7)
    return days

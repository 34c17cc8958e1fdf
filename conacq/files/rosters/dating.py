"""Complete the headings of days from the titles around them, and check them against their weekdays."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import groupby

from conacq.errors import InputError
from conacq.files.dates import Month, Reading, first_of, month_in, month_of, readings
from conacq.files.rosters.axes import DAY_NUMBER, Heading, heading, kind_of
from conacq.files.rosters.blocks import Block, DayGrid
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import role
from conacq.files.spelling import fold
from conacq.files.storage import at

_ISO = "%Y-%m-%d"
_CYCLE = 28  # years after which the calendar repeats
_MONDAY = date(2001, 1, 1).toordinal()
_DATE = re.compile(
    r"(?<![\d./-])(?=(\d{1,4}[./-]\d\d?[./-]\d{2,4}|\d\d?(?:st|nd|rd|th|\.)? [^\W\d]+\.?,?(?: \d{4})?"
    r"|\b[^\W\d]+\.? \d\d?(?:st|nd|rd|th)?\b(?:,? \d{4})?))"
)


class MissingYearError(InputError):
    """Nothing tells the year of some dates."""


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
        return first._replace(year=year, month=month, format=_ISO)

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
        is_guessed = not (line[0].year or given or near)
        if is_guessed and not any(each.weekday for each in line):
            raise MissingYearError("the dates have no year. Which is it? Give --year, such as --year 2025")
        # The rivals for the first day's month, each counted from the year 0.
        years = [given, given - 1, given + 1] if given else range(centre.year - _CYCLE, centre.year + _CYCLE)
        starts = [12 * each + month - 1 - back for each in years for back in (0, 1) if month]
        starts += [12 * centre.year + centre.month - 1 + on for on in (0, 1) if near]
        if line[0].month:
            starts = [12 * each + line[0].month - 1 for each in ([line[0].year] if line[0].year else years)]

        def agreeing(days: Sequence[date]) -> int:
            return sum(y in (0, d.year) and m in (0, d.month) for d, (y, m) in zip(days, titled, strict=True))

        def rank(days: Sequence[date]) -> tuple[object, ...]:
            distance = days[0].toordinal() - centre.toordinal()
            follows = (self.last and 0 < distance <= 7) or (start and not distance)
            in_month = sum(day.month == month and given in (0, day.year) for day in days)
            in_title = agreeing(days) if any(m for _, m in titled) else 0
            return not agreeing(days), not follows, -in_title, -in_month if given else 0, abs(distance)

        walks = (_walk(line, first) for first in dict.fromkeys(starts))
        best = min(filter(None, walks), key=rank, default=[])
        if not best or not (line[0].year or agreeing(best)):
            raise InputError(
                "these days are not in the calendar; correct the dates, their weekdays or the title"
            )
        if is_guessed:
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


def _undated(weekdays: Sequence[int]) -> list[int]:
    """Ordinals that have these weekdays and no other meaning. A repeated weekday is the same day."""
    days = [_MONDAY + weekdays[0] - 1]
    for weekday in weekdays[1:]:
        days.append(days[-1] + (weekday - days[-1]) % 7)
    return days


def dated_blocks(sheet: DayGrid, name: str, calendar: Calendar) -> list[Block]:
    """The blocks of a sheet with their days. The sheet's `name` and its titles date only the first."""
    if not sheet.axes:
        return []
    year, month = first_of([month_in(name), sheet.month])
    calendar.general = year or calendar.general[0], calendar.general[1]
    blocks: list[Block] = []
    for number, axis in enumerate(sheet.axes):
        for block in sheet.blocks(number, blocks):
            whole = 0, 0
            if not blocks:
                block.titles.append((0, name))
                whole = year, 0 if any(month_in(text)[1] for _, text in block.titles) else month
            with at(sheet.grid.where(axis.main.line, min(block.named))):
                blocks += _dated(block, whole, calendar)
    return blocks


def _dated(block: Block, whole: Month, calendar: Calendar) -> list[Block]:
    """The block with its days, or several blocks if its labels name weeks or months."""
    main, weekdays, places = block.axis.main, block.axis.weekdays, sorted(set(block.named.values()))
    texts = [main.texts[k] for k in places]
    headings = [heading(text if kind_of(text) else DAY_NUMBER.findall(text)[0]) for text in texts]
    named = {k: heading(weekdays.texts[k]).first[0].weekday for k in weekdays.places} if weekdays else {}
    line = [
        each._replace(weekday=each.weekday or named.get(k, 0))
        for k, each in zip(places, map(calendar.first_day, headings), strict=True)
    ]
    if main.kind == "weekdays":
        return _weeks(block, _undated([each.weekday for each in line]), whole, calendar)
    if main.kind == "numbers" and (months := _anchored(block, _is_month_name)):
        year = whole[0], 0
        return [_in_month(own, line, first_of([month_in(text), year]), calendar) for text, own in months]
    days, hints = calendar.days(line, _months(block.titles, places, whole)), calendar.hints
    if days is None:
        if all(each.weekday for each in line):
            return [_with_days(block, _undated([each.weekday for each in line]), "")]
        if hints.is_roster or (len(line) >= 28 and hints.team):
            raise InputError(
                "the days have no month or year. Which date is the first? Give --start 2025-01-01"
            )
        return []
    ends, spans = block.axis.ends, {}
    for k, each, own, day in zip(places, line, headings, days, strict=True):
        if weekdays and weekdays.texts[k] and each.weekday != _weekday(day):
            block.remarks.append(
                f"{block.grid.where(weekdays.line, k)}: {weekdays.texts[k]!r} is not the weekday of "
                f"{date.fromordinal(day)}; the date is used."
            )
        end = heading(ends.texts[k]).first if ends else own.last
        with at(block.grid.where(main.line, k)):
            spans[k] = range(day, (calendar.last_day(day, end) if end else day) + 1)
    form = line[0].format if line[0].month else _ISO
    return [replace(block, days={k: spans[own] for k, own in block.named.items()}, date_format=form)]


def _weekday(day: int) -> int:
    return (day - 1) % 7 + 1


def _is_month_name(text: str) -> bool:
    return bool(month_of(text.split()[0])) and not kind_of(text)


def _date_in(title: str) -> Heading:
    """The date that a title is, or the first inside it, as in ``Week of 3 March 2025``."""
    if kind_of(title) == "dates":
        return heading(title)
    return Heading(next((own for own in map(readings, _DATE.findall(title)) if own and own[0].month), ()))


def _months(titles: Sequence[tuple[int, str]], places: Sequence[int], whole: Month) -> list[Month]:
    """What the last title at or before each place says. The first also holds for the places before it."""
    marks: dict[int, Month] = {}
    for place, text in titles:
        key = place if place > places[0] else -1
        marks[key] = first_of([marks.get(key, (0, 0)), month_in(text)])
    later = sorted(key for key in marks if key > 0)
    current = first_of([marks.get(-1, (0, 0)), *(marks[key] for key in later[:1]), whole])
    months = []
    for place in places:
        while later and later[0] <= place:
            year, month = marks[later.pop(0)]
            current = year or (current[0] if month >= current[1] else 0), month or current[1]
        months.append(current)
    return months


def _with_days(block: Block, days: Sequence[int], form: str = _ISO) -> Block:
    own = dict(zip(sorted(set(block.named.values())), days, strict=False))
    return replace(block, days={k: [own[at]] for k, at in block.named.items() if at in own}, date_format=form)


def _anchored(block: Block, is_anchor: Callable[[str], object]) -> list[tuple[str, Block]]:
    """The lines under each label that names a week or a month.

    Such labels have a column to themselves, or else stand on lines that hold no duties.
    """
    english = block.english
    busy = [k for k in block.body if any(english[k][place] for place in block.named)]
    for place in (k for k in block.labels if role(block.title(k)) != "person"):
        anchors: dict[int, str] = {}
        for k in block.body:
            text = english[k][place]
            anchors[k] = text if text and is_anchor(text) else anchors.get(k - 1, "")
        beside = [is_anchor(english[k][place]) for k in busy if english[k][place]]
        if any(anchors.values()) and all(anchors[k] for k in busy) and (all(beside) or not any(beside)):
            labels = [k for k in block.labels if k != place or not all(beside)]
            groups = groupby(block.body, anchors.__getitem__)
            return [(text, replace(block, body=list(own), labels=labels)) for text, own in groups if text]
    return []


def _in_month(block: Block, line: Sequence[Reading], month: Month, calendar: Calendar) -> Block:
    """One line of a year planner, whose last columns are no days in a short month."""
    [first] = calendar.days([line[0]._replace(month=month[1], weekday=0)], [month]) or [0]
    days = (first + each.day - line[0].day for each in line)
    return _with_days(block, [day for day in days if date.fromordinal(day).month == month[1]])


def _weeks(block: Block, plain: list[int], whole: Month, calendar: Calendar) -> list[Block]:
    """Weekdays take their dates from a label beside each line or from a title, and else stay `plain`."""
    weekdays = list(map(_weekday, plain))
    year, _ = first_of([*(month_in(text) for _, text in block.titles), whole])

    def dated(own: Block, day: int, is_end: bool) -> Block:
        start = day - (day - plain[0]) % 7
        if _weekday(day) not in weekdays and not is_end:
            start += 7  # A working week that is named by a Sunday starts after it.
        return _with_days(own, [start + each - plain[0] for each in plain])

    def days_of(texts: Sequence[str]) -> list[int]:
        line = [calendar.first_day(_date_in(text)) for text in texts]
        return calendar.days(line, [(year, 0)] * len(line)) or []

    if weeks := _anchored(block, lambda text: _date_in(text).first):
        days = days_of([text for text, _ in weeks])
        if len(set(map(_weekday, days))) == 1:
            is_end = any("end" in fold(block.title(k)) for k in block.labels)
            return [dated(own, day, is_end) for (_, own), day in zip(weeks, days, strict=True)]
    with suppress(MissingYearError):
        for text in (text for _, text in block.titles if _date_in(text).first):
            [day], words = days_of([text]) or [0], fold(text)
            if _weekday(day) in (weekdays[0], weekdays[-1]) or "week" in words or "w/" in words:
                return [dated(block, day, "end" in words or "w/e" in words)]
    if start := calendar.hints.start:
        own = dated(block, calendar.last + 1 if calendar.last else start.toordinal(), False)
        calendar.last = max(days[-1] for days in own.days.values())
        return [own]
    return [_with_days(block, plain, "")]

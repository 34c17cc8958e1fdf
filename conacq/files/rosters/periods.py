"""Turn a table's duties into a period, cut it, and tell who belongs to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby

import numpy as np

from conacq.files.rosters.charts import Chart
from conacq.files.rosters.words import ANY_DUTY
from conacq.files.spelling import fold
from conacq.formulas.term import Bools
from conacq.rosters.roster import OFF, Roster

_FORTNIGHT, _REGULAR = 14, 5


def period_of(
    chart: Chart, people: Sequence[str], codes: Sequence[str], open_codes: Sequence[str] | None = None
) -> Roster:
    """In a draft, the `open_codes` may fill the empty cells. A code that is not in `codes` is a day off."""
    person_at, code_at = _Places(people), _Places(codes)
    day_at = {day: k for k, day in enumerate(chart.days)}
    sure = np.zeros((len(people), len(chart.days), len(codes)), dtype=bool)
    for name, day, code, _ in chart.duties:
        if day in day_at:
            sure[person_at[name], day_at[day], code_at[code]] = True
    maybe = sure.copy()
    if open_codes is not None:
        work = np.array([code in open_codes for code in codes])
        resting = sure[:, :, ~work].any(axis=2, keepdims=True)
        maybe |= _empty(chart, sure, person_at, day_at, code_at) & work & ~resting
    sure[:, :, 0], maybe[:, :, 0] = ~maybe[:, :, 1:].any(axis=2), ~sure[:, :, 1:].any(axis=2)
    wishes: dict[tuple[int, int], tuple[str, ...]] = {}
    if open_codes is not None:
        for name, day, code, _ in chart.bars:
            barred = person_at[name], day_at[day], code_at[code]
            maybe[barred] = sure[barred]
        for name, day, code, _ in chart.wishes:
            cell = person_at[name], day_at[day]
            wishes[cell] = (*wishes.get(cell, ()), codes[code_at[code]])
    labels = tuple(chart.day_name(day, chart.date_format) for day in chart.days)
    axes = tuple(people), tuple(chart.days), labels, bool(chart.date_format), tuple(codes)
    return Roster(chart.source, *axes, sure, maybe, wishes=wishes, listed=chart.listed)


class _Places:
    """The place of a text among some known ones, however it is typed, or else 0."""

    def __init__(self, known: Sequence[str]) -> None:
        self._places = {fold(text): k for k, text in enumerate(known)}

    def __getitem__(self, text: str) -> int:
        return self._places.get(fold(text), 0)


def _empty(
    chart: Chart, sure: Bools, person_at: _Places, day_at: Mapping[int, int], code_at: _Places
) -> Bools:
    """By person, day and code, whether a draft leaves it to be decided. ``TBC`` is as an empty cell."""
    if chart.cells in ("codes", "list"):
        return np.broadcast_to(~sure.any(axis=2, keepdims=True), sure.shape)
    empty, every = np.zeros_like(sure), slice(None)
    for slot in chart.slots:
        if fold(slot.text) in ("", "tbc", "tbd", "tba", "?"):
            days = [day_at[day] for day in slot.days if day in day_at]
            codes = every if slot.code in ("", ANY_DUTY) else code_at[slot.code]
            empty[person_at[slot.person] if slot.person else every, days, codes] = True
    return empty


def part_name(source: str, day: int, index: int, dated: bool) -> str:
    """The source of a period that was cut from a table at this day."""
    return f"{source}, from {date.fromordinal(day) if dated else f'day {index + 1}'}"


def cut(period: Roster, length: str) -> list[Roster]:
    """Calendar weeks, months or quarters, or runs of a number of days. Those at the ends may not be whole."""
    days = period.days
    step = min(np.diff(days), default=1)
    weekdays = {day % 7 for day in days} if len(days) >= _FORTNIGHT or step > 1 else set(range(7))

    def key(day: int) -> int:
        if length.isdecimal():
            return (day - days[0]) // int(length)
        if length == "week":
            return (day - 1) // 7
        found = date.fromordinal(day)
        return (12 * found.year + found.month - 1) // (3 if length == "quarter" else 1)

    before = next(day for day in range(days[0] - 1, 0, -1) if day % 7 in weekdays)
    after = next(day for day in range(days[-1] + 1, days[-1] + 8) if day % 7 in weekdays)
    parts = []
    for own, group in groupby(range(len(days)), lambda k: key(days[k])):
        places = list(group)
        part = slice(places[0], places[-1] + 1)
        source = part_name(period.source, days[part.start], part.start, period.dated)
        source = period.source if len(places) == len(days) else source
        parts.append(replace(period.part(part), source=source, whole=own not in (key(before), key(after))))
    return parts


def with_present_staff(periods: Sequence[Roster]) -> list[Roster]:
    """Leave out those who had not joined or had left, from periods that all have the same people."""
    busy = np.concatenate([~period.sure[:, :, period.codes.index(OFF)] for period in periods], axis=1)
    present = _present(busy, int(min(np.diff(periods[0].days), default=1)))
    if len(periods) == 1:
        [only] = periods
        mask = present[:, :, None] | only.whole
        return [replace(only, sure=only.sure & mask, maybe=only.maybe & mask)]
    kept, start = [], 0
    for period in periods:
        rows = np.flatnonzero(present[:, start : start + len(period.days)].any(axis=1))
        people = tuple(period.people[k] for k in rows)
        columns = {title: tuple(own[k] for k in rows) for title, own in period.attributes.items()}
        sure, maybe = period.sure[rows], period.maybe[rows]
        kept.append(replace(period, people=people, sure=sure, maybe=maybe, attributes=columns))
        start += len(period.days)
    return kept


def _present(busy: Bools, step: int) -> Bools:
    """A person is there from the first duty to the last, and to either end unless that is a long wait."""
    duties = [np.flatnonzero(line) for line in busy]
    waits = [max(2 * gaps.max(), 6 * gaps.mean()) if len(gaps := np.diff(own)) > 2 else 0 for own in duties]
    usual = np.median([wait for wait in waits if wait] or [busy.shape[1]])
    present = np.ones_like(busy)
    for line, own, wait in zip(present, duties, waits, strict=True):
        longest = max(wait or usual, _FORTNIGHT / step)
        if len(own) and own[0] > longest:
            line[: own[0]] = False
        if len(own) and len(line) - 1 - own[-1] > longest:
            line[own[-1] + 1 :] = False
    return np.where(guests(busy)[:, None], busy, present)


def guests(busy: Bools) -> Bools:
    """Those who have had one duty, where most of the others have had several."""
    counts = busy.sum(axis=1)
    return np.asarray((counts == 1) & (np.median(counts[counts > 1].tolist() or [0]) >= _REGULAR))

"""Rosters with a row for each duty: a date, a person and a shift, or a start, an end and a person."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache

from conacq import limits
from conacq.errors import InputError
from conacq.files.dates import days_of, readings
from conacq.files.grid import CellGrid
from conacq.files.rosters.charts import Chart, Duty, Hints
from conacq.files.rosters.words import DAY, minutes, range_name, role, span
from conacq.files.sheets import Sheet
from conacq.files.spelling import is_footnote, is_note, is_summary
from conacq.files.storage import at

_MOMENT = re.compile(r"(.*?)[ T]?(\d\d?:\d\d(?::00)?(?: ?[ap]m)?)(?:Z|[-+]\d\d:\d\d)?", re.IGNORECASE)
_TITLES = 10  # rows that may stand above the header


@lru_cache(maxsize=2**14)
def _moment(text: str) -> tuple[str, int | None]:
    """The date in a cell, and its time of day in minutes. Either may be missing."""
    match = _MOMENT.fullmatch(text)
    return (match[1], minutes(match[2])) if match else (text, None)


def list_chart(sheet: Sheet, title: str, near: int, hints: Hints) -> Chart | None:
    """The meaning of a sheet that lists duties, or None if it does not."""
    table = _table(sheet)
    if table is None:
        return None
    roles = _roles(table)
    lines = [dict(zip(roles, line, strict=True)) for line in table.values]
    key = "date" if "date" in roles else "start"
    starts = [_moment(line[key])[0] for line in lines]
    if 2 * sum(map(_is_date, starts)) <= len(starts):
        return None
    if "shift" not in roles and all(_moment(line["start"])[1] is None for line in lines) and not hints.team:
        return None
    read = [k for k, name in enumerate(roles) if name]
    sheet.refuse_faults(table.place(row, k) for row in range(len(lines)) for k in read)
    for row, text in enumerate(starts):
        if not _is_date(text):
            raise InputError(f"{table.where(row, roles.index(key))}: {text[:40]!r} is not a date")
    ends = [text for line in lines if _is_date(text := _moment(line.get("end", ""))[0])]
    texts = list(dict.fromkeys(starts + ends))
    with at(sheet.place):
        found = days_of(texts, title, near, hints.date_format)
    if found is None:
        return None
    ordinals = dict(zip(texts, found.ordinals, strict=True))
    held, times = [], {}
    for row, line in enumerate(lines):
        try:
            code, own, time = _duty(line, ordinals[starts[row]], ordinals)
        except InputError as error:
            raise InputError(f"{sheet.place}, row {table.rows[row + 1]}: {error}") from None
        if time and code:
            times[code] = time
        held += [(row, day, code) for day in own]
    days = _days(sorted({day for _, day, _ in held}), hints, sheet)
    index, column = {day: k for k, day in enumerate(days)}, roles.index("person")
    labels = {day: text for text, day in ordinals.items()}
    return Chart(
        *(sheet.place, table, "list", days),
        [labels.get(day) or date.fromordinal(day).strftime(found.format) for day in days],
        *(found.format, [index[ordinals[text]] for text in starts], roles),
        [
            Duty(name, index[day], code, row, column)
            for row, day, code in held
            if (name := lines[row]["person"])
        ],
        attributes=_attributes(table, roles),
        times=times,
    )


def _is_date(text: str) -> bool:
    return any(reading.month for reading in readings(text))


def _table(sheet: Sheet) -> CellGrid | None:
    for k, (_, header) in enumerate(sheet.rows[:_TITLES]):
        roles = set(map(role, header))
        if roles >= {"person", "date", "shift"} or roles >= {"person", "start", "end"}:
            rows = [
                row
                for row in sheet.rows[k + 1 :]
                if row.cells != header and not is_footnote(row.cells) and not is_summary(row.cells[0])
            ]
            return replace(CellGrid.of(sheet, [sheet.rows[k], *rows], len(header)), top=1) if rows else None
    return None


def _roles(table: CellGrid) -> list[str]:
    """Where two columns may have one role, such as Day and Date, or Role and Shift, the plainer has it."""
    header, first = table.lines[0], table.values[0]
    roles = [""] * len(header)
    for wanted in "person", "date", "shift", "start", "end":
        if columns := [k for k, text in enumerate(header) if role(text) == wanted]:
            best = max(
                columns,
                key=lambda k: (_is_date(first[k]), wanted in header[k].lower(), not first[k].isdecimal()),
            )
            roles[best] = wanted
    return roles


def _duty(
    line: Mapping[str, str], day: int, ordinals: Mapping[str, int]
) -> tuple[str, Sequence[int], tuple[int, int] | None]:
    """A row's code, its days, and its times if it has any. A row with dates alone covers all between them."""
    (_, start), (last, end) = _moment(line.get("start", "")), _moment(line.get("end", ""))
    code, length = line.get("shift", ""), ordinals.get(last, day) - day
    if not 0 <= length <= 366:
        raise InputError(f"it ends {'before' if length < 0 else 'over a year after'} it starts; correct it")
    if start is None or end is None:
        if line["person"] and "shift" not in line:
            raise InputError("the start or the end has no time of day; write it as 2025-01-31 06:00")
        return code, range(day, day + length + 1), None
    time = span(start, end + DAY * length)
    return code or range_name(*time), [day], time


def _days(named: Sequence[int], hints: Hints, sheet: Sheet) -> range:
    """Every day from the first to the last, or every week if the roster goes by weeks."""
    usual = hints.team.days if hints.team and len(hints.team.days) > 1 else named
    weekly = all(len({day % 7 for day in days}) == 1 for days in (named, usual))
    if named[-1] - named[0] > limits.ROSTER_DAYS:
        first, last = date.fromordinal(named[0]), date.fromordinal(named[-1])
        raise InputError(
            f"{sheet.place}: {first} to {last} is past the limit of {limits.ROSTER_DAYS:,} days; "
            "is a year mistyped?"
        )
    return range(named[0], named[-1] + 1, 7 if weekly else 1)


def _attributes(table: CellGrid, roles: Sequence[str]) -> dict[str, dict[str, str]]:
    """The other columns that say the same in all the rows of each person."""
    person, found = roles.index("person"), {}
    for k, title in enumerate(table.lines[0]):
        if title and not roles[k] and not is_note(title) and role(title) in ("", "shift"):
            pairs = {(line[person], line[k]) for line in table.values if line[person] and line[k]}
            if pairs and len(dict(pairs)) == len(pairs):
                found[title] = dict(pairs)
    return found

"""The cells of a table that must change for it to hold a period."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np

from conacq.errors import InputError
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.reading import team_hints
from conacq.files.rosters.words import DAY, clock
from conacq.files.spelling import fold
from conacq.files.workbooks import Address
from conacq.rosters.roster import Roster
from conacq.rosters.team import Team

Key = tuple[str, int, str]  # a folded name, the index of a day, and a folded code
Held = Mapping[Key, tuple[str, str]]  # the name and the code as they are spelled
Typed = Mapping[tuple[int, int], Mapping[Key, str]]  # the duties in each cell, with the name as typed
Changes = Iterator[tuple[Address, str]]


def changes(chart: Chart, team: Team, period: Roster) -> dict[Address, str]:
    """A cell that already says the right thing is left as it was typed."""
    people, codes = list(map(fold, period.people)), list(map(fold, period.codes))
    held = {
        (people[p], d, codes[c]): (period.people[p], period.codes[c])
        for d, c, p in np.argwhere(period.sure.transpose(1, 2, 0)).tolist()
        if c
    }
    off = team_hints(team).off_words
    typed: dict[tuple[int, int], dict[Key, str]] = defaultdict(dict)
    for person, day, code, row, column in chart.duties:
        if fold(code) not in off:
            typed[row, column][fold(person), day, fold(code)] = person
    if chart.cells in ("names", "flags"):
        headed = set(map(fold, chart.codes))
        if code := next((code for key, (_, code) in held.items() if key[2] not in headed), ""):
            raise InputError(f"{chart.source}: it has no heading for {code}; add one")
    if chart.cells == "list":
        return dict(_list(chart, team, period, held, typed))
    return dict({"codes": _codes, "flags": _flags, "names": _names}[chart.cells](chart, team, held, typed))


def _codes(chart: Chart, team: Team, held: Held, typed: Typed) -> Changes:
    wanted: dict[tuple[str, int], dict[Key, str]] = defaultdict(dict)
    for key, (_, code) in held.items():
        wanted[key[:2]][key] = code
    off = "" if team.layout.blank else team.layout.off
    for row, name in enumerate(map(fold, chart.heads)):
        for column, day in enumerate(chart.day_at):
            own = wanted[name, day]
            if own.keys() != typed[row, column].keys() or not chart.table.values[row][column]:
                yield chart.table.place(row, column), (team.layout.separator or "/").join(own.values()) or off


def _flags(chart: Chart, team: Team, held: Held, typed: Typed) -> Changes:
    no = "" if team.layout.blank and team.layout.cells == "flags" else "0"
    for row, name in enumerate(map(fold, chart.heads)):
        for column, (day, code) in enumerate(zip(chart.day_at, chart.parts, strict=True)):
            holds = (name, day, fold(code)) in held
            if holds != bool(typed[row, column]) or not chart.table.values[row][column]:
                yield chart.table.place(row, column), "1" if holds else no


def _names(chart: Chart, team: Team, held: Held, typed: Typed) -> Changes:
    """Those who are named stay in their cells, and each of the others goes to the emptiest of the shift."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, code in enumerate(chart.heads):
        rows[fold(code)].append(row)
    cells = {place: {key: name for key, name in own.items() if key in held} for place, own in typed.items()}
    placed = {key for own in cells.values() for key in own}
    columns = {day: column for column, day in enumerate(chart.day_at)}
    for key, (name, _) in held.items():
        if key not in placed:
            places = [(row, columns[key[1]]) for row in rows[key[2]]]
            cells.setdefault(min(places, key=lambda place: len(cells.get(place, ()))), {})[key] = name
    separator = chart.separator or team.layout.separator or " / "
    for place, own in cells.items():
        if own != typed[place]:
            yield chart.table.place(*place), separator.join(own.values())


def _list(chart: Chart, team: Team, period: Roster, held: Held, typed: Typed) -> Changes:
    """Rows that still hold stay in place. New ones take the free rows of their day, or go at the end."""
    table, column = chart.table, chart.heads.index("person")
    working, off_rows = {key[:2] for key in held}, {duty.row for duty in chart.duties}
    free: dict[int, list[int]] = defaultdict(list)
    placed: set[Key] = set()
    for row, (day, line) in enumerate(zip(chart.day_at, table.values, strict=True)):
        own = typed[row, column].keys()
        if (own and own <= held.keys()) or (
            not own and row in off_rows and (fold(line[column]), day) not in working
        ):
            placed |= own
        else:
            free[day].append(row)
    end = table.sheet.rows[-1].number
    for key, (name, code) in held.items():
        if key not in placed:
            if free[key[1]]:
                number = table.rows[1 + free[key[1]].pop(0)]
            else:
                number = end = end + 1
            texts = _row(chart, period, {**team.times, **chart.times}, key[1], name, code)
            yield from (((number, k), text) for k, text in zip(table.columns, texts, strict=True))
    # A row that is left over keeps its date, which may be what gives the period its length.
    for row in (row for rows in free.values() for row in rows):
        yield from ((table.place(row, k), "") for k in range(len(chart.heads)) if k != chart.date_column)


def _row(
    chart: Chart, period: Roster, times: Mapping[str, tuple[int, int]], day: int, name: str, code: str
) -> list[str]:
    texts = {"date": chart.labels[day], "person": name, "shift": code}
    if "shift" not in chart.heads and code not in times:
        raise InputError(
            f"{chart.source}: {code} has no times, and the list has no column of shifts; add one"
        )
    for role, time in zip(("start", "end"), times.get(code, ()), strict=False):
        on = date.fromordinal(chart.days[day] + time // DAY).strftime(chart.date_format)
        texts[role] = clock(time) if "date" in chart.heads else f"{on} {clock(time)}"
    if "date" not in chart.heads and code not in times:
        texts["start"] = texts["end"] = chart.labels[day]
    facts = {fold(title): own[period.people.index(name)] for title, own in period.attributes.items()}
    titles = map(fold, chart.table.lines[0])
    return [texts.get(role) or facts.get(title, "") for role, title in zip(chart.heads, titles, strict=True)]

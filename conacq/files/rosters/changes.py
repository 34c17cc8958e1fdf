"""The cells of a table that must change for it to hold a period."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np

from conacq.errors import InputError
from conacq.files.rosters.charts import Chart, Slot
from conacq.files.rosters.codes import MARKS
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import ANY_DUTY, DAY, Times, clock, time_range
from conacq.files.spelling import fold
from conacq.files.workbooks import Address
from conacq.rosters.roster import Roster
from conacq.rosters.team import Team

Key = tuple[str, int, str]  # a folded name, the ordinal of a day, and a folded code
Held = Mapping[Key, tuple[str, str]]  # the name and the code as they are spelled
Typed = Mapping[Address, Mapping[Key, str]]  # the duties in each cell, with the name as typed
Changes = Iterator[tuple[Address, str]]


def changes(chart: Chart, team: Team, period: Roster) -> dict[Address, str]:
    """A cell that already says the right thing is left as it was typed."""
    people, codes = list(map(fold, period.people)), list(map(fold, period.codes))
    held = {
        (people[p], period.days[d], codes[c]): (period.people[p], period.codes[c])
        for d, c, p in np.argwhere(period.sure.transpose(1, 2, 0)).tolist()
        if c
    }
    off, days = Hints.of(team).off_words, set(period.days)
    typed: dict[Address, dict[Key, str]] = defaultdict(dict)
    for person, day, code, address in chart.duties:
        if fold(code) not in off and day in days:
            typed[address][fold(person), day, fold(code)] = person
    if chart.cells == "list":
        return dict(_list(chart, team, period, held, typed))
    return dict(_grid(chart, team, held, typed, days))


def _grid(chart: Chart, team: Team, held: Held, typed: Typed, days: set[int]) -> Changes:
    """A duty stays in its cell, and a new one goes to the emptiest cell whose headings allow it."""
    slots: dict[Key, list[Slot]] = defaultdict(list)
    for slot in chart.slots:
        for day in slot.days:
            slots[fold(slot.person), day, fold(slot.code)].append(slot)
    cells = {
        slot.address: {k: v for k, v in typed[slot.address].items() if k in held} for slot in chart.slots
    }
    placed = set().union(*cells.values())
    for key in (key for key in held if key not in placed):
        (person, day, word), (name, code) = key, held[key]
        headed = slots[key] or slots[person, day, ""] or slots["", day, word]
        if not (fitting := headed or slots["", day, fold(ANY_DUTY)]):
            raise InputError(f"{chart.source}: it has no heading for {code}; add one")
        min((cells[slot.address] for slot in fitting), key=len)[key] = name
    marks = {MARKS.get(fold(slot.text)): slot.text for slot in chart.slots if slot.text}
    no = marks.get(False, "" if team.layout.blank and team.layout.cells == "flags" else "0")
    separator = chart.separator or team.layout.separator or ("/" if chart.listed else " / ")
    for slot in chart.slots:
        own = cells[slot.address]
        if own.keys() == typed[slot.address].keys() and (slot.text or not chart.listed):
            continue
        if len(own) != len({(person, code) for person, _, code in own}) * len(days.intersection(slot.days)):
            where = chart.sheet.where(slot.address)
            raise InputError(f"{where}: its days would need different duties; give each day a cell")
        if chart.cells == "flags":
            text = marks.get(True, "1") if own else no
        elif chart.cells == "codes":
            off = "" if team.layout.blank else team.layout.off
            text = separator.join(dict.fromkeys(held[key][1] for key in own)) or off
        else:
            names = (own[k] if k[2] == fold(slot.code) else f"{own[k]} ({held[k][1]})" for k in own)
            text = f"{slot.prefix} {separator.join(dict.fromkeys(names))}".strip()
        if slot.end:
            times = time_range(text)
            text, end = map(clock, times) if times else (text, "")
            yield slot.end, end
        yield slot.address, text


def _list(chart: Chart, team: Team, period: Roster, held: Held, typed: Typed) -> Changes:
    """Rows that still hold stay in place. New ones take the free rows of their day, or go at the end."""
    working, off_rows = {key[:2] for key in held}, {duty.address for duty in chart.duties}
    free: dict[int, list[int]] = defaultdict(list)
    placed: set[Key] = set()
    for slot in chart.slots:
        own = typed[slot.address].keys()
        is_off = slot.address in off_rows and (fold(slot.text), slot.days[0]) not in working
        if own <= held.keys() if own else is_off:
            placed |= own
        else:
            free[slot.days[0]].append(slot.address[0])
    kept, end = {row for rows in free.values() for row in rows}, chart.sheet.rows[-1].number
    for key, (name, code) in held.items():
        if key not in placed:
            number = free[key[1]].pop(0) if free[key[1]] else (end := end + 1)
            texts = _row(chart, period, chart.times.get(code) or team.times.get(code), key[1], name, code)
            for k, role in chart.columns.items():
                if role != "date" or number not in kept:
                    yield (number, k), texts[role]
    # A row that is left over keeps its date, which may be what gives the period its length.
    dated = "date" if "date" in chart.columns.values() else "start"
    for row in (row for rows in free.values() for row in rows):
        yield from (((row, k), "") for k, role in chart.columns.items() if role != dated)


def _row(chart: Chart, period: Roster, time: Times | None, day: int, name: str, code: str) -> dict[str, str]:
    """The texts of a duty's row in a list, by the role of each column."""

    def written(minutes: int) -> str:
        return date.fromordinal(day + minutes // DAY).strftime(chart.date_format)

    roles = set(chart.columns.values())
    facts = {fold(title): own[period.people.index(name)] for title, own in period.attributes.items()}
    texts = {role: facts.get(fold(role), "") for role in roles}
    texts |= {"date": written(0), "last": written(0), "person": name, "shift": code, "surname": ""}
    if "shift" not in roles and not time and code != ANY_DUTY and len(period.codes) > 2:
        cause = f"{code} has no times, and the list has no column of shifts; add one"
        raise InputError(f"{chart.source}: {cause}")
    if time:
        texts |= {"time": "-".join(map(clock, time)), "last": written(time[1])}
        for role, minutes in zip(("start", "end"), time, strict=True):
            texts[role] = clock(minutes) if "date" in roles else f"{written(minutes)} {clock(minutes)}"
    elif "date" not in roles:
        texts["start"] = texts["end"] = written(0)
    return texts

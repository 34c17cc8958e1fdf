"""Read a team's past rosters, and later files in the words of that team."""

import os
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.codes import Meaning, key_of, meanings
from conacq.files.rosters.duties import about_codes
from conacq.files.rosters.facts import Attributes, attributes_of, read_facts, times_of
from conacq.files.rosters.finding import by_heading, find_charts
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.periods import cut, guests, period_of, with_present_staff
from conacq.files.rosters.words import spellings
from conacq.files.spelling import UNFILLED, fold
from conacq.files.storage import FilePath, Paths, path_list
from conacq.rosters.roster import OFF, Layout, Roster
from conacq.rosters.team import Team

_LONGEST_WHOLE = 35  # days in a lone table that is taken for one period
_LENGTHS = ("week", "month", "quarter")


def read_history(
    paths: Paths,
    *,
    period: str | int | None = None,
    data: Paths = (),
    holidays: str = "",
    **options: Any,
) -> tuple[Team, list[Roster]] | None:
    """Read past rosters, in date order if they have dates. Return None if the files are not rosters.

    Parameters
    ----------
    paths
        A file or several. Each sheet, and each table with its own days, is a period.
    period
        What to cut a long table into: ``"week"``, ``"month"``, ``"quarter"`` or a number of days.
    data
        Tables whose first column names people, with their attributes, or shifts, with their hours or times.
    holidays
        The calendar of public holidays, such as ``"GB-ENG"``.
    options
        Those of `read_duties`.
    """
    length = "" if period is None else str(period).casefold()
    if period is not None and length not in _LENGTHS and not (length.isdecimal() and int(length[:9]) > 0):
        raise InputError(f"--period must be week, month, quarter or a number of days, not {period!r}")
    hints = Hints.given(**options)
    charts, sheets = ([], []) if options.get("empty") == UNFILLED else find_charts(path_list(paths), hints)
    if not charts:
        return None
    codes = meanings(charts, key_of(sheets, charts), hints)
    shifts, leave = _codes(charts[-1], codes, hints)
    worked_out = {code: each for code, each in codes.items() if each.reason not in ("", "as given")}
    remarks = [f"{line}." for line in about_codes(worked_out)]
    for remark in remarks + [remark for chart in charts for remark in chart.remarks]:
        warnings.warn(remark, stacklevel=2)
    if not shifts:
        return None
    if holidays and not charts[0].date_format:
        raise InputError(f"{charts[0].source}: --holidays needs dates, and it has none; give --start")
    people = _people(charts, [])
    facts = read_facts(path_list(data), people, [*shifts, *leave])
    times = times_of(charts, shifts) | {code: facts.times[code] for code in shifts if code in facts.times}
    attributes = attributes_of(charts, facts.attributes, learning=True)
    periods = _periods(charts, people, attributes, (OFF, *shifts, *leave), length, _LONGEST_WHOLE, None)
    visitors = set[str]()
    if not any(chart.listed for chart in charts):
        busy = np.concatenate([each.sure[:, :, 1:].any(axis=2) for each in periods], axis=1)
        visitors = set(compress(people, guests(busy)))
        periods = with_present_staff(periods)
    last = periods[-1]
    staff = {
        name: {title: column[k] for title, column in last.attributes.items()}
        for k, name in enumerate(last.people)
        if last.maybe[k, -1].any() and name not in visitors
    }
    hours = {code: (end - start) / 60 for code, (start, end) in times.items()} | facts.hours
    layout = _layout(charts, hints, codes, leave, length, attributes[-1])
    team = Team(layout, tuple(shifts), staff, last.days, last.labels, times, hours, holidays=holidays)
    return team, periods


def read_periods(
    path: FilePath, team: Team, *, draft: bool = False, uncut: bool = False
) -> list[Roster] | None:
    """Read a roster of any staff, dates and layout in a team's words. Return None if the file is no roster.

    In a `draft`, the empty cells are still to be filled. A code that the team does not know comes last.
    A table is cut into periods as the team's history was, unless it is a draft or wanted `uncut`.
    """
    hints = Hints.of(team)
    charts, _ = find_charts([os.fspath(path)], hints)
    if not charts:
        return None
    shifts, leave = _codes(charts[-1], meanings(charts, {}, hints), hints)
    codes = tuple(dict.fromkeys([OFF, *team.shifts, *leave, *shifts]))
    length, longest = "" if draft or uncut else team.layout.period, max(_LONGEST_WHOLE, len(team.days) + 3)
    people, attributes = _people(charts, team.staff), attributes_of(charts, _known(team), learning=False)
    return _periods(charts, people, attributes, codes, length, longest, team.shifts if draft else None)


def with_data(team: Team, data: Paths) -> Team:
    """The team whose staff are those in some tables of data. What the tables leave out of them stays."""
    paths = path_list(data)
    facts, known = read_facts(paths, team.staff, team.shifts), _known(team)
    if not (facts.times.items() <= team.times.items() and facts.hours.items() <= team.hours.items()):
        raise InputError(f"{', '.join(paths)}: the rules were learned with other hours; learn them again")
    for title, usual in spellings(list(facts.attributes), known).items():
        column = known.setdefault(usual, {})
        values = spellings(facts.attributes[title].values(), column.values())
        column |= {name: values[value] for name, value in facts.attributes[title].items()}
    staff = {
        name: {title: column.get(fold(name), "") for title, column in known.items()}
        for name in spellings(facts.people, team.staff).values()
    }
    return msgspec.structs.replace(team, staff=staff or team.staff)


def _known(team: Team) -> Attributes:
    known: Attributes = {}
    for name, own in team.staff.items():
        for title, value in own.items():
            known.setdefault(title, {})[fold(name)] = value
    return known


def _codes(last: Chart, codes: Mapping[str, Meaning], hints: Hints) -> tuple[list[str], list[str]]:
    """The shifts, in the order of their headings or else by name, and the kinds of leave."""
    found = {fold(code): code for code, meaning in codes.items() if meaning.kind == "leave"}
    given = [found.pop(key, code) for key, code in {fold(k): k for k in hints.leave}.items()]
    leave = given + sorted(found.values())
    shifts = [code for code, meaning in codes.items() if meaning.kind == "shift"]
    return shifts if last.cells in ("names", "flags") else sorted(shifts, key=fold), leave


def _people(charts: Sequence[Chart], known: Collection[str]) -> list[str]:
    usual = spellings((name for chart in charts for name in chart.people), known)
    return list(dict.fromkeys([*known, *sorted(usual.values(), key=fold)]))


def _periods(
    charts: Sequence[Chart],
    people: Sequence[str],
    attributes: Sequence[Attributes],
    codes: Sequence[str],
    length: str,
    longest: int,
    open_codes: Sequence[str] | None,
) -> list[Roster]:
    """A chart that does not list its staff has all the `people`. Each has its own `attributes`."""
    usual = {fold(name): name for name in people}
    staff = [
        list(dict.fromkeys(usual[fold(name)] for name in chart.staff)) if chart.listed else people
        for chart in charts
    ]
    size = len(codes) * sum(len(own) * len(chart.days) for own, chart in zip(staff, charts, strict=True))
    if size > limits.ROSTER_SIZE:
        raise InputError(
            f"{charts[0].sheet.file}: people times days times codes is {size:,}, past the limit of "
            f"{limits.ROSTER_SIZE:,}; use fewer periods"
        )
    parts = []
    for chart, own, facts in zip(charts, staff, attributes, strict=True):
        columns = {title: tuple(each.get(fold(name), "") for name in own) for title, each in facts.items()}
        period = replace(period_of(chart, own, codes, open_codes), attributes=columns)
        if length and (period.dated or length not in ("month", "quarter")):
            parts += cut(period, length)
        elif length and len(chart.days) > longest:
            raise InputError(f"{chart.source}: it has no dates to cut into a {length}; give a number of days")
        else:
            parts.append(replace(period, whole=len(charts) > 1 or len(chart.days) <= longest))
    return parts


def _layout(
    charts: Sequence[Chart],
    hints: Hints,
    codes: Mapping[str, Meaning],
    leave: Sequence[str],
    length: str,
    attributes: Attributes,
) -> Layout:
    last, others = charts[-1], [code for code, each in codes.items() if each.kind == "off" and each.reason]
    off_words = hints.off_words | set(map(fold, others))
    texts = Counter(slot.text for chart in charts if chart.listed for slot in chart.slots)
    offs = [text for text, _ in texts.most_common() if fold(text) in off_words]
    typed = next(filter(None, offs), OFF) if last.cells == "codes" else OFF
    own = set(map(fold, last.attributes)) if last.listed else set()
    return Layout(
        cells=last.cells,
        days_across=last.days_across or last.cells == "list",
        titles=(*last.titles, *(title for title in attributes if fold(title) in own)),
        off=hints.off[0] if hints.off else typed,
        blank=not offs or not offs[0],
        leave=tuple(leave),
        period=length,
        date_format=last.date_format,
        separator=next((chart.separator for chart in reversed(charts) if chart.separator), ""),
        also_off=tuple(others),
        pointers=by_heading(hints.pointers, last.sheet),
    )

"""Read a team's past rosters, and later files in the words of that team."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from conacq import limits
from conacq.errors import InputError
from conacq.files.rosters.charts import Chart, Hints
from conacq.files.rosters.facts import Attributes, attributes_of, read_facts, times_of
from conacq.files.rosters.finding import day_tables
from conacq.files.rosters.grids import grid_chart
from conacq.files.rosters.lists import list_chart
from conacq.files.rosters.periods import cut, period_of, with_present_staff
from conacq.files.rosters.words import spellings
from conacq.files.sheets import Sheet, open_sheets
from conacq.files.spelling import (
    LABEL_HEADERS,
    UNFILLED,
    fold,
    is_error,
    is_number,
    label,
    letters,
    tidy,
    verdict,
)
from conacq.files.storage import FilePath, path_list
from conacq.rosters.roster import OFF, Layout, Roster
from conacq.rosters.team import Team

_LONGEST_WHOLE = 35  # days in a lone table that is taken for one period
_LENGTHS = ("week", "month", "quarter")


def read_history(
    paths: FilePath | Iterable[FilePath],
    *,
    cells: str | None = None,
    empty: str | None = None,
    leave: Iterable[str] = (),
    period: str | int | None = None,
    data: FilePath | Iterable[FilePath] = (),
) -> tuple[Team, list[Roster]] | None:
    """Read past rosters, in date order if they have dates. Return None if the files are not rosters.

    Parameters
    ----------
    paths
        A file or several. Each sheet, and each table with its own days, is a period.
    cells
        Whether tables hold ``"codes"`` by person or ``"names"`` by shift, where that is misjudged.
    empty
        How a day off is spelled, besides an empty cell, ``off``, ``O``, ``0``, ``-`` and ``rest``.
    leave
        The codes that are facts, such as annual leave. A comma separates two.
    period
        What to cut a long table into: ``"week"``, ``"month"``, ``"quarter"`` or a number of days.
    data
        Tables whose first column names people, with their attributes, or shifts, with their hours or times.
    """
    length = "" if period is None else str(period).casefold()
    if period is not None and length not in _LENGTHS and not (length.isdecimal() and int(length[:9]) > 0):
        raise InputError(f"--period must be week, month, quarter or a number of days, not {period!r}")
    if cells not in (None, "codes", "names"):
        raise InputError(f"--cells must be codes or names, not {cells!r}")
    leave = [
        tidy(code) for text in ([leave] if isinstance(leave, str) else leave) for code in text.split(",")
    ]
    if any(fold(code) in ("", OFF) for code in leave):
        raise InputError("--leave names a code such as AL, not a day off")
    hints = Hints("names" if cells == "names" else "codes" if cells else None, tidy(empty or ""), leave)
    charts = None if empty == UNFILLED else read_charts(path_list(paths), hints)
    if not charts:
        return None
    shifts, leave = _codes(charts, hints)
    if not shifts:
        return None
    people = _people(charts, [])
    facts = read_facts(path_list(data), people, [*shifts, *leave])
    times = times_of(charts, shifts) | {code: facts.times[code] for code in shifts if code in facts.times}
    attributes = attributes_of(charts, facts.attributes, learning=True)
    periods = _periods(charts, people, attributes, (OFF, *shifts, *leave), length, _LONGEST_WHOLE, None)
    if not any(chart.listed for chart in charts):
        periods = with_present_staff(periods)
    last = periods[-1]
    staff = {
        name: {title: column[k] for title, column in last.attributes.items()}
        for k, name in enumerate(last.people)
        if last.maybe[k, -1].any()
    }
    hours = {code: (end - start) / 60 for code, (start, end) in times.items()} | facts.hours
    layout = _layout(charts, hints, leave, length, attributes[-1])
    return Team(layout, tuple(shifts), staff, last.days, last.labels, times, hours), periods


def read_periods(
    path: FilePath, team: Team, *, draft: bool = False, uncut: bool = False
) -> list[Roster] | None:
    """Read a roster of any staff, dates and layout in a team's words. Return None if the file is no roster.

    In a `draft`, the empty cells are still to be filled. A code that the team does not know comes last.
    A table is cut into periods as the team's history was, unless it is a draft or wanted `uncut`.
    """
    hints = team_hints(team)
    charts = read_charts([os.fspath(path)], hints)
    if not charts:
        return None
    shifts, leave = _codes(charts, hints)
    codes = tuple(dict.fromkeys([OFF, *team.shifts, *leave, *shifts]))
    length, longest = "" if draft or uncut else team.layout.period, max(_LONGEST_WHOLE, len(team.days) + 3)
    people, attributes = (
        _people(charts, list(team.staff)),
        attributes_of(charts, _known(team), learning=False),
    )
    return _periods(charts, people, attributes, codes, length, longest, team.shifts if draft else None)


def with_data(team: Team, data: FilePath | Iterable[FilePath]) -> Team:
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


def team_hints(team: Team) -> Hints:
    """What a team's history says about how to read its later files."""
    return Hints(None, team.layout.off, team.layout.leave, team)


def read_charts(paths: Sequence[str], hints: Hints) -> list[Chart]:
    """The tables of some files in date order, or nothing unless each file is a roster."""
    charts: list[Chart] = []
    for path in paths:
        sheets, count = open_sheets(path), len(charts)
        if isinstance(sheets, str) or any(map(_has_labels, sheets)):
            return []
        others = []
        for sheet in sheets:
            charts += (own := _sheet_charts(sheet, hints, charts[-1] if charts else None))
            others += [] if own else [sheet]
        if len(charts) == count:
            for sheet in sheets:
                sheet.refuse_faults(sheet.faults)
            return []
        for sheet in others:
            _check_passed_over(sheet, charts[-1])
    return sorted(charts, key=lambda c: c.days[0]) if all(chart.date_format for chart in charts) else charts


def _sheet_charts(sheet: Sheet, hints: Hints, last: Chart | None) -> list[Chart]:
    """The tables of one sheet. Dates without a year are taken to be near those of the `last` table."""
    title = f"{sheet.name} {Path(sheet.file).stem}"
    near = hints.team.days[-1] if hints.team and hints.date_format else 0
    near = last.days[-1] if last and last.date_format else near
    if chart := list_chart(sheet, title, near, hints):
        return [chart]
    charts, tables = [], day_tables(sheet)
    for table, above in tables:
        rows = table.columns if table.flipped else table.rows
        source = sheet.place if len(tables) == 1 else f"{sheet.place}, rows {min(rows)}-{max(rows)}"
        # The tables of one history are laid out alike, even if a small one would be judged otherwise.
        if last and last.cells in ("codes", "names") and last.table.titles == table.titles:
            hints = replace(hints, cells=last.cells)
        if last := grid_chart(table, source, f"{above} {title}", near, hints):
            charts.append(last)
            near = last.days[-1] if last.date_format else near
    return charts


def _check_passed_over(sheet: Sheet, chart: Chart) -> None:
    """Refuse a sheet with no days if it is full of what the cells of a roster hold."""
    texts = {text for line in chart.table.values for text in line if text and not is_number(text)}
    count = sum(text in texts for row in sheet.rows[1:] for text in row.cells)
    if count > max(len(chart.duties) / 2, len(sheet.rows)):
        sheet.refuse_faults(sheet.faults)
        raise InputError(f"{sheet.place}: it has duties but no days; head them with dates, or hide the sheet")


def _has_labels(sheet: Sheet) -> bool:
    """Whether a title or a column tells solutions from non-solutions."""
    titles = ("".join(row.cells) for row in sheet.rows if len(row.cells) - row.cells.count("") == 1)
    if any(verdict(title) is False for title in [sheet.name, *titles]):
        return True
    header, *rows = [row.cells for row in sheet.rows if any(row.cells[1:])] or [[]]
    return any(
        {label("".join(cells[k : k + 1])) for cells in rows} in ({False}, {True, False})
        for k, text in enumerate(header)
        if letters(text) in LABEL_HEADERS
    )


def _codes(charts: Sequence[Chart], hints: Hints) -> tuple[list[str], list[str]]:
    """The shifts, in the order of their headings or else by name, and the kinds of leave."""
    usual = spellings((code for chart in charts for code in chart.codes), hints.codes if hints.team else ())
    for chart in charts if any(map(is_error, usual)) else ():
        if duty := next((duty for duty in chart.duties if is_error(duty.code)), None):
            where = chart.table.where(duty.row, duty.column)
            raise InputError(f"{where}: {duty.code} is a spreadsheet's error; correct it")
    found = {fold(code): code for code in usual.values()}
    leave = [found.pop(key, code) for key, code in {fold(code): code for code in hints.leave}.items()]
    shifts = [code for key, code in found.items() if key not in hints.off_words]
    return shifts if charts[-1].cells in ("names", "flags") else sorted(shifts, key=fold), leave


def _people(charts: Sequence[Chart], known: Sequence[str]) -> list[str]:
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
    staff = [[usual[fold(name)] for name in chart.heads] if chart.listed else people for chart in charts]
    size = len(codes) * sum(len(own) * len(chart.days) for own, chart in zip(staff, charts, strict=True))
    if size > limits.ROSTER_SIZE:
        raise InputError(
            f"{charts[0].table.sheet.file}: people times days times codes is {size:,}, past the limit of "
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
    charts: Sequence[Chart], hints: Hints, leave: Sequence[str], length: str, attributes: Attributes
) -> Layout:
    last, off_words = charts[-1], hints.off_words
    texts = Counter(text for chart in charts if chart.listed for line in chart.table.values for text in line)
    offs = [text for text, _ in texts.most_common() if fold(text) in off_words]
    typed = next(filter(None, offs), OFF) if last.cells == "codes" else OFF
    if last.cells == "list":
        titles = [text for text, role in zip(last.table.lines[0], last.heads, strict=True) if role]
    else:
        others = set(map(fold, last.attributes))
        key = next((title for title in last.table.titles if fold(title) not in others), "")
        titles = [key, *(title for title in attributes if fold(title) in others)]
    return Layout(
        *(last.cells, not last.table.flipped, tuple(titles), hints.off or typed, not offs or not offs[0]),
        *(tuple(leave), length, last.date_format),
        separator=next((chart.separator for chart in reversed(charts) if chart.separator), ""),
    )

"""Write a period into the layout of a draft or of a team, and mark the faults of a roster."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from conacq.completion.faults import Fault
from conacq.errors import InputError
from conacq.files.rosters.changes import changes
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.finding import find_charts
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.periods import part_name
from conacq.files.rosters.saving import changed_lines, save_marked, save_roster
from conacq.files.rosters.templates import template
from conacq.files.sheets import delimited_text
from conacq.files.spelling import fold
from conacq.files.storage import FilePath
from conacq.files.workbooks import Address
from conacq.rosters.period import Period
from conacq.rosters.roster import Roster
from conacq.rosters.team import Team


def write_filled(draft: FilePath | None, team: Team, period: Roster, output: FilePath | None) -> str | None:
    """Write a period into a copy of its draft, or without one in the team's layout.

    `output` is a CSV, TSV or xlsx file, by its suffix. Without it, the CSV text is returned.
    """
    if draft is None:
        charts = [template(team, period)]
        period = replace(period, days=tuple(charts[0].days))
    else:
        charts = sorted(_charts(draft, team), key=lambda chart: chart.source != period.source)
    if tuple(charts[0].days) != period.days:
        raise InputError(f"{draft}: it has no table with the days of {period.source}")
    sheet, changed = charts[0].sheet, changes(charts[0], team, period)
    if output is None:
        return delimited_text(changed_lines(sheet, changed), sheet.delimiter)
    save_roster(charts, changed, output)
    return None


def write_marked(path: FilePath, team: Team, faults: Iterable[Fault], output: FilePath) -> None:
    """Copy a roster to a workbook, with the cells of some faults in red and a comment on each."""
    charts = _charts(path, team)
    save_marked(charts, fault_cells(charts, faults), output)


def fault_cells(charts: Sequence[Chart], faults: Iterable[Fault]) -> dict[tuple[str, Address], str]:
    """What is broken in each cell, by the name of its sheet and its address."""
    comments: dict[tuple[str, Address], list[str]] = {}
    for fault in faults:
        period = fault.rule.space
        assert isinstance(period, Period)
        chart, start = _part(charts, period.roster.source)
        form, (people, days) = period.form(fault.rule.term), period.locate(fault.cells)
        name = None if np.ptp(people) or (form and not form.personal) else period.roster.people[people[0]]
        # A fault may begin in the period before, which is marked too if it is in this file.
        line = [(own, day) for own in charts[: charts.index(chart) + 1] for day in own.days]
        first = len(line) - len(chart.days) + start
        for own, day in (line[first + day] for day in np.unique(days).tolist() if first + day >= 0):
            for place in _places(own, name, day, form.named_codes if form else ()):
                comments.setdefault((own.sheet.name, place), []).append(f"Breaks {fault.explanation}")
    return {key: "\n".join(dict.fromkeys(texts)) for key, texts in comments.items()}


def _charts(path: FilePath, team: Team) -> list[Chart]:
    charts, _ = find_charts([os.fspath(path)], Hints.of(team))
    if not charts:
        raise InputError(f"{path}: it is no roster, as it has no days along one side")
    return charts


def _part(charts: Sequence[Chart], source: str) -> tuple[Chart, int]:
    """The chart of a period, and the day at which the period starts if it was cut from it."""
    for chart in charts:
        if source == chart.source:
            return chart, 0
    for chart in charts:
        for k, day in enumerate(chart.days):
            if source == part_name(chart.source, day, k, bool(chart.date_format)):
                return chart, k
    raise InputError(f"{charts[0].sheet.file}: it has no period {source}")


def _places(chart: Chart, person: str | None, day: int, codes: Sequence[str]) -> list[Address]:
    """The cells of a person's duties on a day, or else where they would be, or else the day's heading."""
    if person is not None:
        own = [duty for duty in chart.duties if duty.day == day and fold(duty.person) == fold(person)]
        own = [duty for duty in own if fold(duty.code) in map(fold, codes)] or own
        slots = (slot for slot in chart.slots if day in slot.days and fold(slot.person) == fold(person))
        if places := [duty.address for duty in own] or [slot.address for slot in slots]:
            return places
    return [chart.headings[min(chart.headings, key=lambda each: abs(each - day))][0]]

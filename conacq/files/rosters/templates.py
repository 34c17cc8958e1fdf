"""An empty table in a team's layout, for a period that has no draft."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from conacq.errors import InputError
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.finding import file_charts
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import role
from conacq.files.sheets import Sheet, rows_of
from conacq.rosters.roster import WEEKDAYS, Layout, Pointers, Roster
from conacq.rosters.team import Team


def template(team: Team, period: Roster) -> Chart:
    """An empty table with the days and the staff of a period, read as any draft is."""
    layout = team.layout
    form = (layout.date_format or "%Y-%m-%d") if period.dated else ""
    labels = [date.fromordinal(k).strftime(form) if form else WEEKDAYS[(k - 1) % 7] for k in period.days]
    most = dict(zip(period.codes, period.sure.sum(axis=0).max(axis=0).tolist(), strict=True))
    codes = {code: most[code] for code in period.codes[1:] if most[code] or code in team.shifts}
    lines = _list(layout, period, labels) if layout.cells == "list" else _grid(layout, period, labels, codes)
    lines = [line + [""] * (len(lines[0]) - len(line)) for line in lines]
    rows = rows_of(lines if layout.days_across or layout.cells == "list" else zip(*lines, strict=True))
    own = team.changed(staff={name: {} for name in period.people}, days=period.days[:1], labels=("",))
    month_first = 0 <= form.find("%m") < form.find("%d")
    hints = replace(Hints.of(own), pointers=Pointers(), shifts=tuple(codes), month_first=month_first)
    charts = file_charts([Sheet("", rows)], hints)
    if len(charts) != 1 or (layout.cells != "list" and len(charts[0].days) != len(period.days)):
        cause = "it cannot be written in the team's layout; give a draft to fill in"
        raise InputError(f"{period.source}: {cause}")
    return replace(charts[0], source=period.source, days=period.days if form else charts[0].days)


def _list(layout: Layout, period: Roster, labels: list[str]) -> list[list[str]]:
    """A dated row for each duty. The first and the last day always have one, which gives the length."""
    header = list(layout.titles or [""])
    roles = list(map(role, header))
    dated = next((roles.index(name) for name in ("date", "start") if name in roles), 0)
    counts = period.sure[:, :, 1:].sum(axis=(0, 2))
    counts[[0, -1]] = counts[[0, -1]].clip(1)
    return [header, *([""] * dated + [text] for text in np.repeat(labels, counts).tolist())]


def _grid(layout: Layout, period: Roster, labels: list[str], codes: Mapping[str, int]) -> list[list[str]]:
    """The headings, with the days across. `codes` has the most people that hold each on a day."""
    corner, *titles = layout.titles or [""]
    if layout.cells == "names":
        counts = {code: 1 if layout.separator else max(most, 1) for code, most in codes.items()}
        return [[corner, *labels], *([code] for code in Counter(counts).elements())]
    titles = [title for title in titles if title in period.attributes]
    staff = [list(line) for line in zip(period.people, *(period.attributes[k] for k in titles), strict=True)]
    if layout.cells != "flags":
        return [[corner, *titles, *labels], *staff]
    parts = [""] * (1 + len(titles)) + list(codes) * len(labels)
    return [[corner, *titles, *(text for text in labels for _ in codes)], parts, *staff]

"""An empty table in a team's layout, for a period that has no draft."""

from dataclasses import replace
from datetime import date

from conacq.errors import InputError
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.finding import file_charts
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import role
from conacq.files.sheets import Sheet, rows_of
from conacq.rosters.roster import WEEKDAYS, Pointers, Roster
from conacq.rosters.team import Team


def template(team: Team, period: Roster) -> Chart:
    """An empty table with the days and the staff of a period, read as any draft is."""
    layout = team.layout
    form = (layout.date_format or "%Y-%m-%d") if period.dated else ""
    labels = [
        date.fromordinal(day).strftime(form) if form else WEEKDAYS[(day - 1) % 7] for day in period.days
    ]
    held = period.sure.sum(axis=0)
    codes = {
        code: int(held[:, k].max())
        for k, code in enumerate(period.codes)
        if k and (held[:, k].any() or code in team.shifts)
    }
    corner = list(layout.titles or [""])
    if layout.cells == "list":
        dated = next((k for k, title in enumerate(corner) if role(title) == "date"), None)
        dated = (
            next((k for k, title in enumerate(corner) if role(title) == "start"), 0)
            if dated is None
            else dated
        )
        counts = held[:, 1:].sum(axis=1)
        counts[[0, -1]] = counts[[0, -1]].clip(1)
        lines = [
            corner,
            *(
                [""] * dated + [text]
                for text, count in zip(labels, counts, strict=True)
                for _ in range(count)
            ),
        ]
    elif layout.cells == "names":
        heads = [
            code for code, count in codes.items() for _ in range(1 if layout.separator else max(count, 1))
        ]
        lines = [[corner[0], *labels], *([code] for code in heads)]
    else:
        corner[1:] = [title for title in corner[1:] if title in period.attributes]
        lines = [[*corner, *labels]]
        if layout.cells == "flags":
            lines = [
                [*corner, *(text for text in labels for _ in codes)],
                [""] * len(corner) + list(codes) * len(labels),
            ]
        lines += [
            [name, *(period.attributes[title][k] for title in corner[1:])]
            for k, name in enumerate(period.people)
        ]
    lines = [line + [""] * (len(lines[0]) - len(line)) for line in lines]
    if not layout.days_across and layout.cells != "list":
        lines = [list(line) for line in zip(*lines, strict=True)]
    own = team.changed(staff={name: {} for name in period.people}, days=period.days[:1], labels=("",))
    hints = replace(
        Hints.of(own),
        pointers=Pointers(),
        shifts=tuple(codes),
        month_first=0 <= form.find("%m") < form.find("%d"),
    )
    charts = file_charts([Sheet("", rows_of(lines))], hints)
    if len(charts) != 1 or (layout.cells != "list" and len(charts[0].days) != len(period.days)):
        raise InputError(
            f"{period.source}: it cannot be written in the team's layout; give a draft to fill in"
        )
    [chart] = charts
    chart.source, chart.days = period.source, period.days if form else chart.days
    return chart

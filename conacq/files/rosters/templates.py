"""An empty table in a team's layout, for a period that has no draft."""

from dataclasses import replace
from datetime import date

from conacq.files.grid import CellGrid
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.words import role
from conacq.files.sheets import Row, Sheet
from conacq.rosters.roster import WEEKDAYS, Roster
from conacq.rosters.team import Team


def template(team: Team, period: Roster) -> Chart:
    """An empty table in the team's layout, with the days and the staff of a period."""
    layout = team.layout
    form = (layout.date_format or "%Y-%m-%d") if period.dated else ""
    labels = period.labels or [
        date.fromordinal(day).strftime(form) if form else WEEKDAYS[(day - 1) % 7] for day in period.days
    ]
    held = period.sure.sum(axis=0).max(axis=0, initial=0)
    codes = {
        code: int(held[k]) for k, code in enumerate(period.codes) if k and (held[k] or code in team.shifts)
    }
    corner, day_at = list(layout.titles or [""]), list(range(len(labels)))
    heads, parts = list(period.people), []
    if layout.cells == "list":
        top, sides, heads, day_at = [corner], [], list(map(role, corner)), []
    elif layout.cells == "names":
        counts = {code: 1 if layout.separator else max(count, 1) for code, count in codes.items()}
        heads = [code for code, count in counts.items() for _ in range(count)]
        top, sides = [[corner[0], *labels]], [[code] for code in heads]
    else:
        corner[1:] = [title for title in corner[1:] if title in period.attributes]
        sides = [
            [name, *(period.attributes[title][k] for title in corner[1:])] for k, name in enumerate(heads)
        ]
        top = [[*corner, *labels]]
        if layout.cells == "flags":
            parts, day_at = list(codes) * len(labels), [day for day in day_at for _ in codes]
            top = [[*corner, *(labels[day] for day in day_at)], [""] * len(corner) + parts]
    lines = top + [side + [""] * len(day_at) for side in sides]
    if not layout.days_across:
        lines = [list(line) for line in zip(*lines, strict=True)]
    rows = [Row(number, line) for number, line in enumerate(lines, 1)]
    table = CellGrid.of(Sheet("", rows), rows)
    table = replace(
        table if layout.days_across else table.turned(), top=len(top), left=len(sides[0]) if sides else 0
    )
    return Chart(period.source, table, layout.cells, period.days, labels, form, day_at, heads, [], parts)

"""Rosters with no cell filled."""

import calendar
import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from conacq.rosters.roster import Roster, weekday
from conacq.rosters.team import Team

Staff = Mapping[str, Mapping[str, str]]


def empty_roster(team: Team, staff: Staff, days: Sequence[int]) -> Roster:
    """A draft for some people and days."""
    codes, columns = (*team.rest, *team.shifts), dict.fromkeys(key for own in staff.values() for key in own)
    sure = np.zeros((len(staff), len(days), len(codes)), dtype=bool)
    maybe = sure | [code not in team.layout.leave for code in codes]
    attributes = {column: tuple(own.get(column, "") for own in staff.values()) for column in columns}
    return Roster("the new roster", tuple(staff), tuple(days), (), True, codes, sure, maybe, attributes)


def planned_days(team: Team, start: int, count: int) -> list[int]:
    """So many of the days that the team plans, from `start` on."""
    weekdays = team.weekdays
    return [day for day in range(start, start + 7 * count) if weekday(day) in weekdays][:count]


def next_roster(team: Team, last: Roster | None = None, same_staff: bool = True) -> Roster:
    """The period after the team's last one or another `last` one, with the `same_staff` or the team's."""
    staff: Staff = team.staff
    if last and same_staff:
        # Where the sheet does not list its staff, someone unknown with one duty is a guest.
        is_guest = [
            not last.listed and name not in staff and last.sure[k, :, 1:].sum() <= 1
            for k, name in enumerate(last.people)
        ]
        present = np.flatnonzero(last.maybe[:, -1].any(axis=1) & ~np.array(is_guest, dtype=bool))
        staff = {last.people[k]: {column: own[k] for column, own in last.attributes.items()} for k in present}
    if not team.layout.date_format:
        return replace(empty_roster(team, staff, team.days), labels=team.labels, dated=False)
    start = datetime.date.fromordinal((last or team).days[-1] + 1)
    days = planned_days(team, start.toordinal(), len(team.days) if team.lengths else min(len(team.days), 28))
    first = datetime.date.fromordinal(days[0])
    if team.period_name == "month" and first.day <= 8 - len(team.weekdays):
        end = first.replace(day=calendar.monthrange(first.year, first.month)[1]).toordinal()
        days = [day for day in planned_days(team, days[0], 31) if day <= end]
    return empty_roster(team, staff, days)

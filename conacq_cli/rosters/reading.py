"""Read the files that `check` and `solve` get with a model of rosters."""

from pathlib import Path

from conacq import InputError
from conacq.files.rosters import read_periods
from conacq.rosters.kinds.runs import LONGEST
from conacq.rosters.period import Period
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline, follows
from conacq_cli.terminal import remark
from conacq_cli.wording import MOST_NAMES, some


def periods_in(path: Path, team: Team, draft: bool = False) -> list[Period]:
    if periods := read_periods(path, team, draft=draft):
        return periods
    raise InputError(f"{path}: it is not a roster: it has no row or column of dates or weekdays")


def timeline_of(team: Team, periods: list[Period], history: list[Period]) -> Timeline:
    """Some periods after the end of a history, with a remark on what the model does not know of them."""
    timeline = Timeline(team, periods, _past(team, history, periods[0]) if history else None)
    for each in periods:
        for column in {column for own in team.staff.values() for column in own}:
            values = each.attributes.get(column, [""] * len(each.people))
            if lacking := [
                name
                for name, value in zip(each.people, values, strict=True)
                if not value and name not in team.staff
            ]:
                remark(
                    f"{each.source}: {some(lacking, MOST_NAMES)}: no {column} is given, "
                    f"so no rule for a {column} applies."
                )
    return timeline


def _past(team: Team, history: list[Period], period: Period) -> Period | None:
    """The last days of a history before a period."""
    past = Timeline(team, history).ending(
        period.days[0] if period.dated and history[-1].dated else None, LONGEST
    )
    if past and (follows(team, past, period) or not (past.dated and period.dated)):
        return past
    raise InputError(
        f"{history[-1].source}: the history does not end on the day before {period.day_name(0)}, where "
        f"{period.source} starts; add the days between, or leave out --after"
    )

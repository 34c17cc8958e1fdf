"""Read the files that `check` and `solve` get with a model of rosters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from conacq import InputError
from conacq.files.domains import UNFILLED
from conacq.files.rosters import read_periods, with_data
from conacq.rosters.kinds.runs import LONGEST
from conacq.rosters.model import RosterModel
from conacq.rosters.period import Period
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline, follows
from conacq_cli.rosters import cautions
from conacq_cli.terminal import remark


def are_for_rosters(reading: Mapping[str, Any]) -> bool:
    """Whether some options of `check` or `solve` leave a table to be read as a roster."""
    tables = all(path.suffix.lower() != ".json" for path in reading.get("data", ()))
    return tables and set(reading) <= {"empty", "data"}


def adapted(model: RosterModel, reading: Mapping[str, Any]) -> RosterModel:
    """The model with the staff of --data, and the day off of --empty."""
    team = with_data(model.team, reading.get("data", ()))
    if (off := reading.get("empty", UNFILLED)) != UNFILLED:
        team = msgspec.structs.replace(team, layout=msgspec.structs.replace(team.layout, off=off))
    return msgspec.structs.replace(model, team=team)


def periods_in(path: Path, team: Team, draft: bool = False, uncut: bool = False) -> list[Period]:
    if periods := read_periods(path, team, draft=draft, uncut=uncut):
        return periods
    raise InputError(f"{path}: it is not a roster: it has no row or column of dates or weekdays")


def timeline_of(model: RosterModel, periods: list[Period], history: list[Period]) -> Timeline:
    """Some periods after the end of a history, with a remark on what the model does not know of them."""
    timeline = Timeline(model.team, periods, _past(model.team, history, periods[0]) if history else None)
    for line in cautions.about_rules(model, timeline):
        remark(line)
    for line in (line for period in periods for line in cautions.about_groups(model, period)):
        remark(line)
    return timeline


def _past(team: Team, history: list[Period], period: Period) -> Period | None:
    """The last days of a history before a period."""
    if not any(name in period.people for each in history for name in each.people):
        raise InputError(
            f"{history[-1].source}: nobody in it is in {period.source}; --after takes the same team"
        )
    past = Timeline(team, history).ending(
        period.days[0] if period.dated and history[-1].dated else None, LONGEST
    )
    if past and (follows(team, past, period) or not (past.dated and period.dated)):
        return past
    raise InputError(
        f"{history[-1].source}: the history does not end on the day before {period.day_name(0)}, where "
        f"{period.source} starts; add the days between, or leave out --after"
    )

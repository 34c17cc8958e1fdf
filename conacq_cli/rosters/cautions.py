"""Point out what a planner may have overlooked in a history, a draft or a roster, though it is no error."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from conacq.rosters.model import RosterModel
from conacq.rosters.period import OFF, Period
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline, group_label
from conacq.rosters.workload import Workload
from conacq.rules.account import Standing
from conacq_cli.wording import MOST_NAMES, some

_RARE = 0.002  # the share of all duties below which a code or a name that occurs once may be mistyped


def about_history(history: Timeline) -> Iterator[str]:
    """A mistyped code, a missing option or a draft among the rosters would spoil the rules."""
    team, workload = history.team, Workload.of(history)
    duties = history.sure[..., history.code_flags(team.shifts)]
    shifts = Counter({code: int(history.holding((code,))[0].sum()) for code in team.shifts})
    counts = dict(zip(history.people, duties.sum(axis=(1, 2)), strict=True)) | shifts
    if rare := [name for name, count in counts.items() if count == 1 < _RARE * shifts.total()]:
        yield f"Only once in the rosters, so perhaps mistyped: {some(rare, MOST_NAMES)}."
    if unused := [code for code in team.layout.leave if not history.holding((code,))[0].any()]:
        yield f"Named as leave, but nowhere in the rosters: {some(unused, MOST_NAMES)}."
    if team.layout.cells == "codes" and not history.holding((OFF,))[0].any():
        usual = max(shifts, key=shifts.__getitem__)
        yield f"Nobody is ever off. If a code such as {usual} means a day off, add --empty {usual}."
    for earlier, later in pairwise(history.periods):
        if later.dated and earlier.days == later.days and earlier.people == later.people:
            yield f"{later.source}: it repeats the dates of {earlier.source}. If it is a copy, leave it out."
            break
    for period in filter(workload.is_unfilled, history.periods):
        yield f"{period.source}: it has few shifts. If it is a draft, leave it out, or hide its sheet."


def about_rules(model: RosterModel, timeline: Timeline) -> Iterator[str]:
    """A rule that was typed into the model file may have a mistyped name or group."""
    staff = model.team.staff
    known = {*staff, *(group_label(*pair) for own in staff.values() for pair in own.items())}
    for finding in (each for each in model.rules if each.standing == Standing.GIVEN):
        for label in (*finding.rule.who, *finding.rule.but):
            if label not in known and not timeline.members((label,)).any():
                yield f'The rule "{finding.comment}" names {label}, which is no person or group here.'


def about_groups(model: RosterModel, period: Period) -> Iterator[str]:
    """Someone whose grade is missing or mistyped is under none of the rules for a grade."""
    staff = model.team.staff
    labels = [label for each in model.rules for label in (*each.rule.who, *each.rule.but)]
    place = "in a column" if period.listed else "with --data, in a column"
    for column in dict.fromkeys(column for own in staff.values() for column in own):
        if not any(label.startswith(group_label(column, "")) for label in labels):
            continue
        values = dict(zip(period.people, period.attributes.get(column, ()), strict=False))
        if lacking := [name for name in period.people if not values.get(name)]:
            yield (
                f"{period.source}: no {column} is given for {some(lacking, MOST_NAMES)}, so the rules by "
                f"{column} leave them out. Give it {place} headed {column}."
            )
        usual = {own.get(column) for own in staff.values()}
        for name, value in values.items():
            if value and value not in usual and group_label(column, value) not in labels:
                yield f"{period.source}: {name} has the {column} {value}, which no rule is about."


def about_staff(team: Team, draft: Period) -> Iterator[str]:
    """A mistyped name looks like a new hire, and loses the person's own rules."""
    if new := [name for name in draft.people if name not in team.staff]:
        yield f"New since the rules were learned: {some(new, MOST_NAMES)}."
    if gone := [name for name in team.staff if name not in draft.people]:
        yield f"No longer on the roster: {some(gone, MOST_NAMES)}."


def about_start(team: Team, period: Period) -> Iterator[str]:
    """A period that comes right after the history should be filled in with that history at hand."""
    is_next = period.dated and team.layout.date_format and 0 < period.days[0] - team.days[-1] <= 7
    if is_next and team.joined:
        yield f"To carry on from the days before {period.day_name(0)}, name their file with --after."

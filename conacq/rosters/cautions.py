"""Point out what a planner may have overlooked in a history, a draft or a roster, though it is no error."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import pairwise

from conacq.problems.places import counted, some
from conacq.rosters.calendars import fitting_calendars
from conacq.rosters.forms.form import Form
from conacq.rosters.history import History
from conacq.rosters.period import Period
from conacq.rosters.roster import OFF, Roster
from conacq.rosters.team import Team, group_label
from conacq.rosters.workload import workload_of
from conacq.rules.account import Standing
from conacq.rules.rule import Rule

_MOST_NAMES = 12
_RARE = 0.002  # the share of all duties below which a code or a name that occurs once may be mistyped


def about_history(history: History) -> Iterator[str]:
    """How some rosters were read. A mistyped code, a missing option or a draft would spoil their rules."""
    team, rosters = history.team, [each.roster for each in history.periods]
    read = f"{counted(len(rosters), 'period')} of {counted(len(history.people), 'person', 'people')}"
    yield f"Read {read}, from {rosters[0].day_name(0)} to {rosters[-1].day_name(-1)}."
    parts = {
        "People": history.people,
        "Shifts": team.shifts,
        "Leave": team.layout.leave,
        "Groups": history.groups,
    }
    yield from (f"  {title}: {some(names, _MOST_NAMES)}" for title, names in parts.items() if names)
    shifts = Counter({code: int(history.holding((code,)).sum()) for code in team.shifts})
    counts = dict(zip(history.people, history.work.sum(axis=1), strict=True)) | shifts
    if rare := [name for name, count in counts.items() if count == 1 < _RARE * shifts.total()]:
        yield f"Only once in the rosters, so perhaps mistyped: {some(rare, _MOST_NAMES)}."
    if unused := [code for code in team.layout.leave if not history.holding((code,)).any()]:
        yield f"Named as leave, but nowhere in the rosters: {some(unused, _MOST_NAMES)}."
    if team.layout.cells == "codes" and not history.holding((OFF,)).any():
        usual = max(shifts, key=shifts.__getitem__)
        yield f"Nobody is ever off. If a code such as {usual} means a day off, add --empty {usual}."
    if thin := team.thin_days:
        days = some([f"{date.fromordinal(day):%a %d %b %Y}" for day in thin], _MOST_NAMES)
        fitting = fitting_calendars(thin, [day for each in rosters for day in each.days])
        advice = f"--holidays {' or '.join(fitting[:4])} fits them" if fitting else "give --holidays"
        yield f"Thinly staffed, and kept apart from ordinary days: {days}. If they are holidays, {advice}."
    for earlier, later in pairwise(rosters):
        if later.dated and earlier.days == later.days and earlier.people == later.people:
            yield f"{later.source}: it repeats the dates of {earlier.source}. If it is a copy, leave it out."
            break
    for period in filter(workload_of(history).is_unfilled, rosters):
        yield f"{period.source}: it has few shifts. If it is a draft, leave it out, or hide its sheet."


def about_rules(rules: Mapping[Rule, Form], period: Period) -> Iterator[str]:
    """A rule that was typed into the model file may have a mistyped name or group."""
    staff = period.team.staff
    known = {*staff, *(group_label(*pair) for own in staff.values() for pair in own.items())}
    for rule in (each for each in rules if each.standing is Standing.GIVEN):
        for label in (*rules[rule].who, *rules[rule].but):
            if label not in known and not period.roster.members([label]).any():
                yield f'The rule "{rule}" names {label}, which is no person or group here.'


def about_groups(team: Team, forms: Iterable[Form], period: Roster) -> Iterator[str]:
    """Someone whose grade is missing or mistyped is under none of the rules for a grade."""
    staff, labels = team.staff, [label for form in forms for label in (*form.who, *form.but)]
    place = "in a column" if period.listed else "with --data, in a column"
    for column in team.columns:
        if not any(label.startswith(group_label(column, "")) for label in labels):
            continue
        values = dict(zip(period.people, period.attributes.get(column, ()), strict=False))
        if lacking := [name for name in period.people if not values.get(name)]:
            yield (
                f"{period.source}: no {column} is given for {some(lacking, _MOST_NAMES)}, so the rules by "
                f"{column} leave them out. Give it {place} headed {column}."
            )
        usual = {own.get(column) for own in staff.values()}
        for name, value in values.items():
            if value and value not in usual and group_label(column, value) not in labels:
                yield f"{period.source}: {name} has the {column} {value}, which no rule is about."


def about_staff(team: Team, draft: Roster) -> Iterator[str]:
    """A mistyped name looks like a new hire, and loses the person's own rules."""
    if new := [name for name in draft.people if name not in team.staff]:
        yield f"New since the rules were learned: {some(new, _MOST_NAMES)}."
    if gone := [name for name in team.staff if name not in draft.people]:
        yield f"No longer on the roster: {some(gone, _MOST_NAMES)}."


def about_start(team: Team, period: Roster) -> Iterator[str]:
    """A period that comes right after the history should be filled in with that history at hand."""
    if team.joined and team.layout.date_format and team.comes_before(period):
        yield f"To carry on from the days before {period.day_name(0)}, name their file with --after."

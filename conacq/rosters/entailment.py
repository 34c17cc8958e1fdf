"""Whether some roster rules entail another, as CP-SAT finds on a small empty roster."""

import datetime
from collections.abc import Sequence

from conacq.rosters.drafts import Staff, empty_period, planned_days
from conacq.rosters.kinds import Ban, OneShift, Run, Total, Weekends
from conacq.rosters.rule import RosterRule
from conacq.rosters.search import RosterSearch
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline
from conacq.solving.cpsat import Failure

_MONDAY = datetime.date(2024, 1, 1).toordinal()
_SPAN = 21  # days, in which any run or week of a usual rule fits with room on both sides
_EFFORT = 0.5
_ANYONE = "Someone"

Days = Sequence[int]


def entails(team: Team, premises: Sequence[RosterRule], rule: RosterRule, doubles: bool = False) -> bool:
    """False is also the answer where the solver cannot tell."""

    def follows(premises: Sequence[RosterRule], periods: Sequence[Days]) -> bool:
        return all(_follows(trial, premises, rule, doubles) for trial in _trials(team, rule, periods))

    if not rule.personal:
        return follows(premises, [planned_days(team, _MONDAY, len(team.weekdays))])
    span = max(_SPAN, 2 + (rule.at_most or 0)) if isinstance(rule, Run) else _SPAN
    first, *others = _shapes(team)
    if not follows(premises, _periods(team, *first, span)):
        return False
    # Where a period starts and ends matters only to the rules that count over it.
    if _is_per_period(rule):
        return all(follows(premises, _periods(team, *shape, 1)) for shape in others)
    daily = [each for each in premises if not _is_per_period(each)]
    return (
        len(daily) == len(premises)
        or follows(daily, _periods(team, *first, span))
        or all(
            follows(premises, _periods(team, start, length, max(span, 2 * length)))
            for start, length in [first, *others]
        )
    )


def _is_per_period(rule: RosterRule) -> bool:
    return isinstance(rule, Weekends) or (isinstance(rule, Total) and rule.per == "period")


def _shapes(team: Team) -> list[tuple[int, int]]:
    """The first day and the length that a period may have."""
    lengths = sorted(set(team.lengths or (_SPAN + 7,)), reverse=True)
    if all(length % len(team.weekdays) == 0 for length in lengths):
        return [(_MONDAY + (team.days[0] - 1) % 7, length) for length in lengths]
    return [(_MONDAY + weekday, length) for length in lengths for weekday in team.weekdays]


def _periods(team: Team, start: int, length: int, span: int) -> list[Days]:
    """As many periods as cover a span of days."""
    days = planned_days(team, start, -(-span // length) * length)
    return [days[first : first + length] for first in range(0, len(days), length)]


def _trials(team: Team, rule: RosterRule, periods: Sequence[Days]) -> list[Timeline]:
    """For cover, all the staff. Otherwise one person for each label of the rule."""
    staffs = [_person(team, label) for label in rule.who or (_ANYONE,)] if rule.personal else [team.staff]
    return [
        Timeline(team, [empty_period(team, staff, days, leave=True) for days in periods]) for staff in staffs
    ]


def _follows(trial: Timeline, premises: Sequence[RosterRule], rule: RosterRule, doubles: bool) -> bool:
    """Whether no filling breaks a rule, and keeps the premises that bear on it."""
    search = RosterSearch(trial, doubles or isinstance(rule, OneShift))
    for each in premises:
        if _bears_on(each, rule, trial.team):
            for tallies in each.tallies(trial):
                search.require(tallies)
    search.require_broken(rule.tallies(trial))
    found = search.solve(effort=_EFFORT, linearization_level=2, symmetry_level=0, cp_model_probing_level=0)
    return found is Failure.INFEASIBLE


def _bears_on(premise: RosterRule, rule: RosterRule, team: Team) -> bool:
    """One person stands for everyone in a trial, so a premise must except nobody whom the rule is about."""
    is_by_name = bool(rule.who) and set(rule.who) <= set(team.staff)
    if rule.personal and not is_by_name and not set(premise.but) <= set(rule.but):
        return False
    return premise.personal == rule.personal or isinstance(premise, Ban | OneShift)


def _person(team: Team, label: str) -> Staff:
    column, _, value = label.partition(": ")
    return (
        {_ANYONE: {column: value}}
        if value and label not in team.staff
        else {label: team.staff.get(label, {})}
    )

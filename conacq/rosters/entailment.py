"""Whether some roster rules entail another, as CP-SAT finds on a small empty roster."""

import datetime
from collections.abc import Mapping, Sequence

from conacq.rosters.drafts import empty_period, planned_days
from conacq.rosters.kinds import Ban, OneShift
from conacq.rosters.rule import RosterRule
from conacq.rosters.search import RosterSearch
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline
from conacq.solving.cpsat import Failure

_MONDAY = datetime.date(2024, 1, 1).toordinal()
_SPAN = 21  # days, in which any run or week of a usual rule fits with room on both sides
_EFFORT = 0.5
ANYONE = "Someone"


def entails(team: Team, premises: Sequence[RosterRule], rule: RosterRule, doubles: bool = False) -> bool:
    """False is also the answer where the solver cannot tell."""
    return all(
        breaking(trial, premises, rule, doubles).solve(
            effort=_EFFORT, linearization_level=2, symmetry_level=0, cp_model_probing_level=0
        )
        is Failure.INFEASIBLE
        for trial in trials(team, rule)
    )


def breaking(
    trial: Timeline, premises: Sequence[RosterRule], rule: RosterRule, doubles: bool
) -> RosterSearch:
    """A search for a filling that breaks a rule, and keeps the premises that bear on it."""
    search = RosterSearch(trial, doubles or isinstance(rule, OneShift))
    for each in premises:
        if _bears_on(each, rule, trial.team):
            for tallies in each.tallies(trial):
                search.require(tallies)
    search.require_broken(rule.tallies(trial))
    return search


def _bears_on(premise: RosterRule, rule: RosterRule, team: Team) -> bool:
    """One person stands for everyone in a trial, so a premise must except nobody whom the rule is about."""
    is_by_name = bool(rule.who) and set(rule.who) <= set(team.staff)
    if rule.personal and not is_by_name and not set(premise.but) <= set(rule.but):
        return False
    return premise.personal == rule.personal or isinstance(premise, Ban | OneShift)


def trials(team: Team, rule: RosterRule, leave: bool = True) -> list[Timeline]:
    """For cover, a week of all the staff. Otherwise some periods of one person for each label of the rule."""
    if not rule.personal:
        days = planned_days(team, _MONDAY, len(team.weekdays))
        return [Timeline(team, [empty_period(team, team.staff, days, leave)])]
    length = max(team.lengths, default=_SPAN + 7)
    # A period that may start on any day has the most weekends if it starts on a Saturday.
    start = _MONDAY + (team.days[0] - 1) % 7 if length % len(team.weekdays) == 0 else _MONDAY + 5
    days = planned_days(team, start, -(-_SPAN // length) * length)
    periods = [days[first : first + length] for first in range(0, len(days), length)]
    return [
        Timeline(team, [empty_period(team, _person(team, label), own, leave) for own in periods])
        for label in rule.who or (ANYONE,)
    ]


def _person(team: Team, label: str) -> dict[str, Mapping[str, str]]:
    column, _, value = label.partition(": ")
    return (
        {ANYONE: {column: value}} if value and label not in team.staff else {label: team.staff.get(label, {})}
    )

"""The goals of a new roster: staffing as in the past, and for each person their share of the work."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from conacq.formulas.term import Bools, Floats, Term, node, over, split
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form, in_period
from conacq.rosters.forms.totals import Total, WeeklyTotal
from conacq.rosters.forms.weekends import Weekends
from conacq.rosters.roster import Roster, weekday
from conacq.rosters.team import EVERYONE, Codes, Team
from conacq.rules.rule import HABIT_WEIGHT, UNDECIDED_WEIGHT

_COVER_WEIGHT, _WORK_WEIGHT = 3, 2  # against 1 for an even share of one shift, or of the weekends
# Habits outweigh an even share, so among many people it takes a firm goal to keep equals close.
_MANY, _EQUALS_WEIGHT = 30, UNDECIDED_WEIGHT // 2
_FITTING_ROUNDS = 20
_MOST_OWED = 0.05  # of someone's work, or else one shift, is made up in one period


def shared_out(team: Team) -> dict[str, Form]:
    """What is spread evenly, by its heading: all shifts, each shift, and weekends."""
    found: dict[str, Form] = {"Shifts": Total(codes=team.shifts)}
    found |= {shift: Total(codes=(shift,)) for shift in team.shifts if len(team.shifts) > 1}
    if max(team.weekdays) >= 5 and not team.weekly:
        found["Weekends"] = Weekends(codes=team.shifts)
    return found


def contracts(team: Team, roster: Roster) -> dict[str, Bools]:
    """The people of each contract. Those with none that is known are under `EVERYONE`."""
    found = {label: roster.members([label]) for label in team.workload.shares if label}
    found[EVERYONE] = roster.members(but=list(found))
    return {label: people for label, people in found.items() if people.any()}


def able(codes: Codes, roster: Roster, forms: Sequence[Form]) -> Bools:
    """Who may work at least one of some codes."""
    found = roster.members()
    for form in forms:
        if type(form) is Ban and not form.weekdays and set(codes) <= set(form.codes):
            found &= ~roster.members(form.who, form.but)
    return found


def goals(team: Team, roster: Roster, forms: Sequence[Form]) -> Iterator[tuple[Term, int]]:
    """Soft rules with their weights, given the `forms` of a model's rules."""
    for form in forms:
        if type(form) is WeeklyTotal and form.at_least:
            yield _in_last_week(form, team), HABIT_WEIGHT
    if not team.workload.staffing:
        return
    levels, groups = _levels(team, roster), contracts(team, roster)
    for shift, own in zip(team.shifts, levels, strict=True):
        yield _near(Cover(codes=(shift,)), team, own, own), _COVER_WEIGHT
    may_work = np.column_stack([able((shift,), roster, forms) for shift in team.shifts])
    targets = _apportioned(may_work, _claims(team, roster, groups), levels.sum(axis=1))
    for form in shared_out(team).values():
        if isinstance(form, Weekends):
            count = len({(day - 1) // 7 for day in roster.days if weekday(day) >= 5})
            own = count * _by_person(groups, team.workload.weekends, 0)
            yield _near(form, team, own, own), 1
        else:
            own = targets[:, np.isin(team.shifts, form.codes)].sum(axis=1)
            yield _near(form, team, own, own), _WORK_WEIGHT if form.codes == team.shifts else 1
    if len(roster.people) > _MANY:
        for shift, own, is_able in zip(team.shifts, targets.T, may_work.T, strict=True):
            equals = [people & is_able for people in groups.values()]
            yield _like_equals(shift, team, own, equals), _EQUALS_WEIGHT


def _like_equals(shift: str, team: Team, targets: Floats, groups: Sequence[Bools]) -> Term:
    """Each person is within one of their group's usual number of a shift, or else near their own target."""
    usual = targets.copy()
    for equals in filter(np.any, groups):
        usual[equals] = np.median(targets[equals]).round()
    return _near(Total(codes=(shift,)), team, np.minimum(targets, usual - 1), np.maximum(targets, usual + 1))


def _in_last_week(form: WeeklyTotal, team: Team) -> Term:
    """A week that the period cuts short must leave the rest of it able to make up the least number."""
    measure, clauses = split(form.measured(team))
    least = "(n - (w.stop - len(days))) * (joins[p] <= w.start and w.stop > len(days))"
    return form.scoped(over(node(">=", measure, in_period(least, n=form.at_least or 0)), clauses), team)


def _levels(team: Team, roster: Roster) -> Floats:
    """The usual number of people by shift and day. Where the history has no holiday, one is as a Sunday."""
    levels = []
    for shift in team.shifts:
        usual = team.workload.staffing.get(shift, (0,) * 7)
        levels.append((*usual, team.workload.holidays.get(shift, usual[6])))
    return np.array(levels)[:, team.types_of(roster)]


def _claims(team: Team, roster: Roster, groups: Mapping[str, Bools]) -> Floats:
    """The shifts that each person would have by their share, their leave and what they are owed."""
    workload = team.workload
    usual = _by_person(groups, workload.shares, 1)
    shares = [workload.own_shares.get(name, own) for name, own in zip(roster.people, usual, strict=True)]
    available = roster.maybe.any(axis=-1) & ~roster.holding(team.layout.leave)
    claims: Floats = shares * available.sum(axis=1).astype(float)
    if team.comes_before(roster):
        most = np.maximum(_MOST_OWED * claims, 1)
        claims += np.clip([workload.owed.get(name, 0) for name in roster.people], -most, most)
    return claims.clip(min=0)


def _by_person(groups: Mapping[str, Bools], figures: Mapping[str, float], default: float) -> Floats:
    """For each person, the figure of their contract."""
    return np.select(list(groups.values()), [float(figures.get(label, default)) for label in groups])


def _apportioned(may_work: Bools, claims: Floats, needs: Floats) -> Floats:
    """Each person's part of each shift's `needs`, by iterative proportional fitting to their `claims`."""
    parts = may_work.astype(float)
    for _ in range(_FITTING_ROUNDS):
        parts *= (claims / parts.sum(axis=1).clip(min=1e-9))[:, None]
        parts *= needs / parts.sum(axis=0).clip(min=1e-9)
    return parts


def _near(form: Form, team: Team, least: Floats, most: Floats) -> Term:
    """The rule that a measure lies between two targets on each turn, or at a whole number next to one."""
    measure, (turns,) = split(form.measured(team))
    ends = np.floor(least + 0.1), np.ceil(most - 0.1)
    low, high = (node("index", end.astype(int).tolist(), turns.args[0]) for end in ends)
    return over(node("and", node("<=", low, measure), node("<=", measure, high)), [turns])

"""The goals of a new roster: staffing as in the past, and for each person their share of the work."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from conacq.formulas.term import Bools, Floats, Term, node, over, split
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form, in_period
from conacq.rosters.forms.totals import Total, WeeklyTotal
from conacq.rosters.forms.weekends import Weekends
from conacq.rosters.roster import Roster
from conacq.rosters.team import Codes, Team
from conacq.rules.rule import HABIT_WEIGHT

EVERYONE = ""  # in place of a contract
NOBODY = ": none"  # a label that no person has
_COVER_WEIGHT, _WORK_WEIGHT = 3, 2  # against 1 for an even share of one shift, or of the weekends
_FITTING_ROUNDS = 20
_MOST_OWED = 0.05  # of someone's work, or else one shift, is made up in one period
Members = Callable[[str], Bools]  # which people have a label


def shared_out(team: Team) -> dict[str, Form]:
    """What is spread evenly, by its heading: all shifts, each shift, and weekends."""
    found: dict[str, Form] = {"Shifts": Total(codes=team.shifts)}
    found |= {shift: Total(codes=(shift,)) for shift in team.shifts if len(team.shifts) > 1}
    if Weekends.counted(team):
        found["Weekends"] = Weekends(codes=team.shifts)
    return found


def contracts(team: Team, members: Members) -> dict[str, Bools]:
    """The people of each contract. Those with none that is known are under `EVERYONE`."""
    found = {label: members(label) for label in team.workload.shares if label}
    found[EVERYONE] = ~np.any([members(NOBODY), *found.values()], axis=0)
    return {label: people for label, people in found.items() if people.any()}


def barred(codes: Codes, members: Members, forms: Sequence[Form]) -> Bools:
    """Who never works any of some codes."""
    found = members(NOBODY)
    for ban in (
        each for each in forms if type(each) is Ban and not each.weekdays and set(codes) <= set(each.codes)
    ):
        inside, outside = (
            np.any([members(NOBODY), *map(members, own)], axis=0) for own in (ban.who, ban.but)
        )
        found |= (inside if ban.who else True) & ~outside
    return found


def goals(team: Team, roster: Roster, members: Members, forms: Sequence[Form]) -> Iterator[tuple[Term, int]]:
    """Soft rules with their weights, given the `forms` of a model's rules."""
    workload, weekdays = (
        team.workload,
        [team.day_type(day) if roster.dated else (day - 1) % 7 for day in roster.days],
    )
    for form in forms:
        if type(form) is WeeklyTotal and form.at_least:
            # A week that the period cuts short must leave the rest of it able to make up the number.
            measure, clauses = split(form.measured(team))
            least = in_period(
                "(n - (w.stop - len(days))) * (joins[p] <= w.start and w.stop > len(days))", n=form.at_least
            )
            yield form.scoped(over(node(">=", measure, least), clauses), team), HABIT_WEIGHT
    if not workload.staffing:
        return
    share, weekends = np.zeros((2, len(roster.people)))
    for label, own in contracts(team, members).items():
        share[own], weekends[own] = workload.shares.get(label, 1), workload.weekends.get(label, 0)
    share = np.array(
        [workload.own_shares.get(name, own) for name, own in zip(roster.people, share, strict=True)]
    )
    usual = [workload.staffing.get(shift, (0,) * 7) for shift in team.shifts]
    # Where the history has no holiday, one is staffed as a Sunday is.
    levels = np.array(
        [(*own, workload.holidays.get(k, own[6])) for k, own in zip(team.shifts, usual, strict=True)]
    )[:, weekdays]
    for shift, own in zip(team.shifts, levels, strict=True):
        yield _near(Cover(codes=(shift,)), team, own), _COVER_WEIGHT
    available = roster.maybe.any(axis=-1) & ~roster.sure[..., np.isin(roster.codes, team.layout.leave)].any(
        axis=-1
    )
    able = np.column_stack([~barred((shift,), members, forms) for shift in team.shifts])
    claims = share * available.sum(axis=1)
    if roster.dated and 0 < roster.days[0] - team.days[-1] <= 7:
        most = np.maximum(_MOST_OWED * claims, 1)
        claims = (claims + np.clip([workload.owed.get(name, 0) for name in roster.people], -most, most)).clip(
            min=0
        )
    targets = _apportioned(able, claims, levels.sum(axis=1))
    for form in shared_out(team).values():
        if isinstance(form, Weekends):
            count = len({(day - 1) // 7 for day in roster.days if (day - 1) % 7 >= 5})
            yield _near(form, team, weekends * count), 1
        else:
            own = targets[:, np.isin(team.shifts, form.codes)].sum(axis=1)
            yield _near(form, team, own), _WORK_WEIGHT if form.codes == team.shifts else 1


def _apportioned(able: Bools, claims: Floats, needs: Floats) -> Floats:
    """Each person's part of each shift's `needs`, by iterative proportional fitting to their `claims`."""
    parts = able.astype(float)
    for _ in range(_FITTING_ROUNDS):
        parts *= (claims / parts.sum(axis=1).clip(min=1e-9))[:, None]
        parts *= needs / parts.sum(axis=0).clip(min=1e-9)
    return parts


def _near(form: Form, team: Team, targets: Floats) -> Term:
    """The rule that a measure is one of the whole numbers next to its target on each turn."""
    measure, (turns,) = split(form.measured(team))
    ends = np.floor(targets + 0.1), np.ceil(targets - 0.1)
    low, high = (node("index", end.astype(int).tolist(), turns.args[0]) for end in ends)
    return over(node("and", node("<=", low, measure), node("<=", measure, high)), [turns])

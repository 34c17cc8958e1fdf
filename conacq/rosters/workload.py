"""How much work a team usually has and how it is shared, and the goals that this gives a new period."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from conacq.problems.expression import Bools, Floats, Ints
from conacq.rosters import words
from conacq.rosters.kinds import Ban, Cover, Total, Weekends
from conacq.rosters.period import WEEKDAYS, Period
from conacq.rosters.rule import Bounded, RosterRule
from conacq.rosters.tallies import Tallies
from conacq.rosters.team import Codes, Team
from conacq.rosters.timeline import Timeline

EVERYONE = ""
_COVER_WEIGHT, _WORK_WEIGHT = 3, 2  # against 1 for an even share of one shift, or of the weekends
_FITTING_ROUNDS = 20
_TELLING = 0.3  # the least share of the variance in people's work that a contract accounts for


class Workload(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Averages over the history.

    Attributes
    ----------
    staffing
        For each shift, the people on it on each weekday.
    shares
        For the label of each contract, or for `EVERYONE`: how often a day without leave is a working one.
    weekends
        Likewise, how often a weekend is worked.
    doubles
        Whether anyone had two shifts on one day.
    """

    staffing: dict[str, tuple[float, float, float, float, float, float, float]] = {}
    shares: dict[str, float] = {}
    weekends: dict[str, float] = {}
    doubles: bool = False

    @classmethod
    def of(cls, history: Timeline) -> "Workload":
        team, shares, weekends = history.team, {}, {}
        for label in _contracts(history):
            who = (label,) if label else ()
            days = history.members(who) & _available(history)
            shares[label] = _mean(history.holding(team.shifts)[0][days])
            worked = [
                each.terms(history)[0].ravel()
                for each in Weekends(codes=team.shifts, at_least=0, who=who).tallies(history)
            ]
            weekends[label] = _mean(np.concatenate([[], *worked]))
        staffing = {
            shift: tuple(
                _mean(Cover(codes=(shift,), at_least=0, weekdays=(day,)).observed(history))
                for day in WEEKDAYS
            )
            for shift in team.shifts
        }
        doubles = (history.sure[..., history.code_flags(team.shifts)].sum(axis=-1) > 1).any()
        return cls(staffing, shares, weekends, bool(doubles))  # type: ignore[arg-type]

    def is_unfilled(self, period: Period) -> bool:
        """Whether a period has under half of the usual shifts, as a draft does."""
        usual = sum(levels[(day - 1) % 7] for levels in self.staffing.values() for day in period.days)
        return bool(2 * period.sure[..., np.isin(period.codes, list(self.staffing))].sum() < usual)

    def contracts(self, timeline: Timeline) -> dict[str, Ints]:
        """The people of the judged period by contract. Those with none that is known are under `EVERYONE`."""
        found, others = {}, timeline.present[:, timeline.own].any(axis=1)
        for label in filter(None, self.shares):
            own = timeline.members((label,))[:, timeline.own].any(axis=1)
            found[label], others = np.flatnonzero(own), others & ~own
        found[EVERYONE] = np.flatnonzero(others)
        return {label: people for label, people in found.items() if len(people)}


def _mean(values: Floats | Ints | Bools) -> float:
    return round(float(values.sum() / max(len(values), 1)), 3)


def _available(timeline: Timeline) -> Bools:
    return np.asarray(timeline.present & timeline.own & ~timeline.holding(timeline.team.layout.leave)[0])


def _contracts(history: Timeline) -> list[str]:
    """`EVERYONE`, and the labels of the attribute that best tells how much people work, if one does."""
    days, worked = _available(history), history.holding(history.team.shifts)[0]
    mean, columns = worked.sum() / max(days.sum(), 1), defaultdict(list)
    for label in history.groups:
        columns[label.partition(": ")[0]].append(label)

    def variance(labels: list[str]) -> float:
        members = (history.members((label,)) & days for label in labels)
        return sum(own.sum() * (worked[own].mean() - mean) ** 2 for own in members if own.any())

    best = max(
        (labels for labels in columns.values() if 2 * len(labels) <= len(history.people)),
        key=variance,
        default=[],
    )
    return [EVERYONE, *best] if variance(best) > _TELLING * variance(history.people) else [EVERYONE]


class Goal(NamedTuple):
    """Each unit by which a tally misses its bounds costs `weight`."""

    tallies: Tallies
    weight: int


def measures(team: Team) -> dict[str, Bounded]:
    """What is spread evenly, by its heading: all shifts, each shift, and weekends."""
    found: dict[str, Bounded] = {"Shifts": Total(codes=team.shifts, per="period", at_most=0)}
    found |= {
        shift: Total(codes=(shift,), per="period", at_most=0) for shift in team.shifts if len(team.shifts) > 1
    }
    if max(team.weekdays) >= 5 and not team.weekly:
        found["Weekends"] = Weekends(codes=team.shifts, at_most=0)
    return found


def goals(workload: Workload, timeline: Timeline, rules: list[RosterRule]) -> Iterator[Goal]:
    """Staffing as in the past, and for each person their contract's share of the work that this takes."""
    team, people = timeline.team, np.flatnonzero(timeline.present[:, timeline.own].any(axis=1))
    share, weekends = np.zeros((2, len(timeline.people)))
    for label, own in workload.contracts(timeline).items():
        share[own], weekends[own] = workload.shares.get(label, 1), workload.weekends.get(label, 0)
    needs = []
    for shift in team.shifts:
        levels = np.array(workload.staffing.get(shift, (0,) * 7))[timeline.weekday[timeline.own]]
        needs.append(levels.sum())
        yield from _near(next(Cover(codes=(shift,), at_least=0).tallies(timeline)), levels, _COVER_WEIGHT)
    able = np.column_stack([~_barred(timeline, (shift,), rules) for shift in team.shifts])
    targets = _apportioned(able, share * _available(timeline).sum(axis=1), np.array(needs))[people]
    for measure in measures(team).values():
        for tallies in measure.tallies(timeline):
            if isinstance(measure, Weekends):
                yield from _near(tallies, weekends[people] * tallies.cells.shape[1], 1)
            else:
                own = targets[:, np.isin(team.shifts, measure.codes)].sum(axis=1)
                yield from _near(tallies, own, _WORK_WEIGHT if measure.codes == team.shifts else 1)


def _apportioned(able: Bools, claims: Floats, needs: Floats) -> Floats:
    """Each person's part of each shift's `needs`, by iterative proportional fitting to their `claims`."""
    parts = able.astype(float)
    for _ in range(_FITTING_ROUNDS):
        parts *= (claims / parts.sum(axis=1).clip(min=1e-9))[:, None]
        parts *= needs / parts.sum(axis=0).clip(min=1e-9)
    return parts


def _barred(timeline: Timeline, codes: Codes, rules: list[RosterRule]) -> Bools:
    """Who never works any of some codes."""
    barred = np.zeros(len(timeline.people), dtype=bool)
    for rule in rules:
        if isinstance(rule, Ban) and not rule.weekdays and set(codes) <= set(rule.codes):
            barred |= rule.members(timeline).any(axis=1)
    return barred


def _near(tallies: Tallies, targets: Floats, weight: int) -> Iterator[Goal]:
    """The whole numbers next to a target are free, and each step from there costs more than the last."""
    low, high = np.floor(targets + 0.1).astype(int), np.ceil(targets - 0.1).astype(int)
    return (Goal(tallies._replace(low=low - step, high=high + step), weight) for step in range(2))


def spread(workload: Workload, timeline: Timeline, rules: list[RosterRule]) -> list[list[str]]:
    """A table of the least and the most that the people of each contract have of each measure."""
    own, contracts = measures(timeline.team), workload.contracts(timeline)
    people = np.flatnonzero(timeline.present[:, timeline.own].any(axis=1))
    if (timeline.holding(timeline.team.layout.leave)[0] & timeline.own).any():
        own["Leave"] = Total(codes=timeline.team.layout.leave, per="period", at_most=0)
    table = [["", "People", *own]]
    for label, members in contracts.items():
        name = words.people(label, timeline.team) or ("everyone" if len(contracts) == 1 else "others")
        table.append([words.capitalised(name), str(len(members))])
        for measure in own.values():
            counts = measure.observed(timeline)
            counts = (
                counts[np.isin(people, members) & ~_barred(timeline, measure.codes, rules)[people]]
                if len(counts)
                else counts
            )
            table[-1].append(
                " to ".join(map(str, sorted({counts.min(), counts.max()}))) if len(counts) else "none"
            )
    return table

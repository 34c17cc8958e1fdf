"""Measure the workload of a history: its usual staffing, and each contract's and person's share."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.weekends import Weekends
from conacq.rosters.history import History
from conacq.rosters.roster import HOLIDAY
from conacq.rosters.team import EVERYONE, Workload

_UNLIKELY = 2  # nats by which a share must pass what the number of people would give
_TELLING = 0.3  # the least share of the variance in people's work that a contract accounts for


def workload_of(history: History) -> Workload:
    """The averages that a new roster should come near."""
    team, contracts = history.team, _contracts(history)
    staffing, holidays = dict[str, Any](), {}
    for shift in team.shifts:
        cases = history.cases(Cover(codes=(shift,)))
        means = [_mean(cases.values[history.day_type[cases.days] == day]) for day in range(HOLIDAY + 1)]
        staffing[shift] = tuple(means[:HOLIDAY])
        if team.holidays and HOLIDAY in history.day_type:
            holidays[shift] = means[HOLIDAY]
    shares, weekends = {}, {}
    counts = np.array([len(each.data["weekends"]) for each in history.periods])
    for label in EVERYONE, *contracts:
        shares[label] = _mean(history.work[_available(history, label)])
        cases = history.cases(Weekends(codes=team.shifts, who=(label,) if label else ()))
        chances = counts[history.period[cases.days]].sum()
        weekends[label] = round(float(cases.values.sum() / max(chances, 1)), 3)
    return Workload(staffing, shares, weekends, holidays, *_personal(history, contracts or [EVERYONE]))


def _available(history: History, label: str) -> Bools:
    """The days without leave of the people with a label."""
    return history.members((label,) if label else ()) & ~history.leave


def _contracts(history: History) -> list[str]:
    """The labels of the attribute that best tells how much people work, if one does."""
    mean = history.work.sum() / max(_available(history, EVERYONE).sum(), 1)

    def variance(labels: list[str]) -> float:
        groups = (history.work[_available(history, label)] for label in labels)
        return sum(len(days) * (days.mean() - mean) ** 2 for days in groups if len(days))

    columns = defaultdict(list)
    for label in history.groups:
        columns[label.partition(": ")[0]].append(label)
    coarse = [labels for labels in columns.values() if 2 * len(labels) <= len(history.people)]
    best = max(coarse, key=variance, default=[])
    return best if variance(best) > _TELLING * variance(history.people) else []


def _personal(history: History, contracts: Sequence[str]) -> tuple[dict[str, float], dict[str, float]]:
    """The shares that chance does not explain, the plainest first, and what the others are owed."""
    names, own_shares, owed = history.people, {}, dict[str, float]()
    for label in contracts:
        days = _available(history, label)
        trials, counts = days.sum(axis=1), (history.work & days).sum(axis=1)
        equals = trials > 0
        while equals.any():
            rate = counts[equals].sum() / trials[equals].sum()
            gaps = (rate * trials - counts) * equals
            nats = gaps**2 / (2 * trials * rate * (1 - rate)).clip(min=1)
            if nats.max() < _UNLIKELY + np.log(len(names)):
                owed |= {names[k]: round(float(gaps[k]), 1) for k in np.flatnonzero(abs(gaps) > 0.5)}
                break
            equals[k := int(nats.argmax())] = False
            own_shares[names[k]] = round(float(counts[k] / trials[k]), 3)
    return own_shares, owed


def _mean(values: Ints | Bools) -> float:
    return round(float(values.sum() / max(len(values), 1)), 3)

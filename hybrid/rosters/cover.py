"""Propose bounds on the people who are on each shift, by weekday."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.term import Ints
from conacq.rosters.forms.cover import Cover
from conacq.rosters.history import History
from conacq.rosters.roster import DAY_TYPES, HOLIDAY
from hybrid.rosters.finding import PARAMETERS, Finding, ends, extreme
from hybrid.rosters.significance import never, pile_up

_USUAL = ([0, 1, 2, 3, 4], [5, 6, 7], [5, 6])
_SLIPS = 2  # days past the usual number that do not show how it varies
_FEWEST_DAYS = 4


def group_covers(history: History, cost: float) -> Iterator[Finding]:
    """What one grade must cover leaves its mark on the others, whose far weaker patterns are discounted."""
    found = [(label, each) for label in history.groups for each in covers(history, (label,), cost)]
    best: dict[object, float] = defaultdict(float)
    for label, each in found:
        best[label, each.rule.codes] = max(best[label, each.rule.codes], each.gain)
    for label, each in found:
        column = label.partition(": ")[0]
        others = (other for other in history.groups if other != label and other.startswith(f"{column}: "))
        is_weak = 2 * each.gain < max((best[other, each.rule.codes] for other in others), default=0)
        yield each._replace(nats=min(each.nats, each.cost + PARAMETERS.margin)) if is_weak else each


def covers(history: History, who: tuple[str, ...], cost: float) -> Iterator[Finding]:
    """The least and the most of some people on each shift, and at work."""
    for codes, side in product(sorted(history.team.shift_sets, key=len), (LOWER, UPPER)):
        extra = PARAMETERS.variant_cost * ((len(codes) > 1) + (side == UPPER))
        for finding in _by_weekday(history, Cover(codes=codes, who=who, at_least=0), side, cost + extra):
            if history.team.holidays or finding.rule.weekdays != (DAY_TYPES[HOLIDAY],):
                yield finding


def filled_posts(history: History) -> Iterator[Finding]:
    """Nearly every team must fill a post that it always has filled, so that needs no more evidence."""
    for shift in history.team.shifts:
        counts = history.observed(rule := Cover(codes=(shift,), at_least=1))
        if len(counts) >= _FEWEST_DAYS and counts.all():
            yield Finding(rule, len(counts), -PARAMETERS.margin)


def _by_weekday(history: History, template: Cover, side: int, cost: float) -> Iterator[Finding]:
    """The loosest bound is for every day. A tighter one is for the weekdays that each show it."""
    cases = history.cases(template)
    counts, weekdays = cases.values, history.day_type[cases.days]
    trivial = cases.greatest if side == UPPER else 0  # the bound that forbids nothing
    usual = np.array([np.median(counts[weekdays == day]) for day in weekdays])
    passing = side * counts > side * usual
    beyond = float(passing.mean()) if passing.sum() > _SLIPS else 0

    def surprise(values: Ints, bound: int) -> float:
        """A count that never changes on some weekdays is judged by how often it does on the others."""
        if beyond and (values == bound).all() and (bound or side == LOWER or template.who):
            return never(len(values), beyond)
        return pile_up(side * (bound - values), side * (trivial - bound))

    def proposal(days: list[int], bound: int, nats: float, exceptions: int) -> Finding:
        limits = {"at_least": None, "at_most": bound} if side == UPPER else {"at_least": bound}
        rule = template.changed(weekdays=tuple(DAY_TYPES[day] for day in days), **limits)
        choice = 0 if not days else 1 if days in _USUAL else 1 + math.log(math.comb(7, len(days)))
        choice += PARAMETERS.variant_cost * bool(days and template.who)
        return Finding(rule, nats, cost + choice, exceptions)

    # One weekday has too few cases to tell a slip from a lower bound.
    for pooled in [] if len(set(weekdays)) < 2 else ([], *_USUAL[:2]):
        values = counts[np.isin(weekdays, pooled)] if pooled else counts
        for end in ends(values, side, surprise):
            if end.exceptions and end.bound != trivial:
                yield proposal([day for day in pooled if day in weekdays], *end)
    exact, tolerant = {}, {}
    for day in np.unique(weekdays).tolist():
        found = list(ends(counts[weekdays == day], side, surprise, PARAMETERS.exception_share))
        exact[day] = found[0]
        tolerant[day] = max(found, key=lambda end: end.nats - PARAMETERS.exception_cost * end.exceptions)
    for chosen in [exact] if tolerant == exact else [exact, tolerant]:
        loosest = side * max(side * end.bound for end in chosen.values())
        for bound in {end.bound for end in chosen.values()} - {trivial}:
            days = [day for day, end in chosen.items() if end.bound == bound]
            if bound != loosest and days not in _USUAL:
                for part in _parts(days):
                    if (nats := sum(chosen[day].nats for day in part)) < PARAMETERS.own_evidence:
                        yield proposal(part, bound, nats, sum(chosen[day].exceptions for day in part))
                        days = [day for day in days if day not in part]
            if days:
                end = extreme(counts[np.isin(weekdays, days)], side, bound, surprise)
                yield proposal([] if bound == loosest else days, *end)


def _parts(days: list[int]) -> list[list[int]]:
    """The working week and the weekend pool their evidence, even if another day shares their bound."""
    usual = [each for each in _USUAL if set(each) <= set(days)][: 1 + (set(_USUAL[0]) <= set(days))]
    return usual + [[day] for day in days if not any(day in each for each in usual)]

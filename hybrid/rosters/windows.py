"""Propose limits in any stretch of days or of weekends, whole weekends, and days off together."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from conacq.formulas.term import Bools
from conacq.rosters.forms.totals import DaysOffTogether
from conacq.rosters.forms.weekends import WholeWeekend
from conacq.rosters.forms.windows import WeekendWindow, Window
from conacq.rosters.history import History
from hybrid.rosters.finding import PARAMETERS, Finding
from hybrid.rosters.significance import never

_USUAL_SPANS = (7, 14, 21, 28)
_SPANS = (*range(3, 14), *_USUAL_SPANS[1:])
_WEEKENDS = (2, 3, 4)


def windows(history: History, who: tuple[str, ...], cost: float) -> Iterator[Finding]:
    """Spans that are nearly alike say nearly the same, so of the unusual ones only the best is proposed."""
    team, members = history.team, history.members(who)
    for codes in team.shift_sets:
        found: list[Finding] = []
        for span in _SPANS:
            own = cost + PARAMETERS.variant_cost * (
                1 + (codes != team.shifts) + (span not in _USUAL_SPANS[:2])
            )
            found += _limits(history.holding(codes), members, Window(codes=codes, who=who, span=span), own)
        exact, nearly = [k for k in found if not k.exceptions], [k for k in found if k.exceptions]
        best = [max(some, key=lambda each: each.gain_with_slips) for some in (exact, nearly) if some]
        yield from (each for each in found if each in best or each.rule.reach in _USUAL_SPANS)
    if team.has_weekends:
        yield from _weekends(history, who, cost + PARAMETERS.variant_cost)
    if len(team.weekdays) == 7:
        yield from _days_off(history, who, cost + PARAMETERS.variant_cost)


def _days_off(history: History, who: tuple[str, ...], cost: float) -> Iterator[Finding]:
    """By chance, a week would lack a block of days off as often as any seven days with as many off do."""
    rest, members = history.holding(history.team.rest), history.members(who)
    if len(history.weekday) < 14:
        return
    whole, starts = np.asarray(sliding_window_view(members, 7, axis=1).all(axis=2)), history.weekday[:-6]
    sizes = sliding_window_view(rest, 7, axis=1).sum(axis=2)
    for length in 2, 3:
        blocks = sliding_window_view(rest, length, axis=1).all(axis=2)
        lacking = ~sliding_window_view(blocks, 8 - length, axis=1).any(axis=2) & whole
        weeks, others = (np.bincount(sizes[whole & own], minlength=8) for own in (starts == 0, starts != 0))
        expected = weeks @ (np.bincount(sizes[lacking & (starts != 0)], minlength=8) / others.clip(min=1))
        if 2 * (count := int(lacking[:, starts == 0].sum())) < expected:
            rule = DaysOffTogether(codes=history.team.rest, who=who, at_least=length)
            yield Finding(rule, float(expected), cost + length - 2, count)


def _weekends(history: History, who: tuple[str, ...], cost: float) -> Iterator[Finding]:
    shifts, work, members = history.team.shifts, history.work, history.members(who)
    known = members[:, 1:] & members[:, :-1]
    some, split = (work[:, 1:] | work[:, :-1]) & known, (work[:, 1:] != work[:, :-1]) & known
    is_weekend = history.weekday[1:] == 6
    count, trials = int(split[:, is_weekend].sum()), int(some[:, is_weekend].sum())
    if count <= PARAMETERS.slip_share * trials + 1:
        chance = split[:, ~is_weekend].sum() / max(some[:, ~is_weekend].sum(), 1)
        yield Finding(WholeWeekend(codes=shifts, who=who), trials * chance, cost, count)
    for codes, span in product(history.team.shift_sets, _WEEKENDS):
        held, template = history.holding(codes), WeekendWindow(codes=codes, who=who, span=span)
        worked = ((held[:, 1:] | held[:, :-1]) & known)[:, is_weekend]
        own = cost + span - 2 + math.log(len(shifts) / len(codes))
        yield from _limits(worked, known[:, is_weekend], template, own)


def _limits(held: Bools, present: Bools, template: Window, cost: float) -> Iterator[Finding]:
    """Those who have reached a limit do not go on, as often as those with one fewer do.

    A duty is likelier after one the day before, so the two cases are counted apart. Where the chance already
    falls towards the limit, it is taken to fall further.
    """
    span = template.span
    if held.shape[1] < 2 * span:
        return
    totals, known = (np.pad(each.cumsum(axis=1), ((0, 0), (1, 0))) for each in (held, present))
    whole = known[:, span:] - known[:, :-span] == span
    states = (2 * (totals[:, span - 1 : -1] - totals[:, :-span]) + held[:, span - 2 : -1])[whole]
    trials = np.bincount(states, minlength=2 * span).reshape(-1, 2)
    hits = np.bincount(states[held[:, span - 1 :][whole]], minlength=2 * span).reshape(-1, 2)
    rates = hits / trials.clip(min=1)
    for bound in range(1, span):
        exceptions = int(hits[bound].sum())
        if not hits[bound - 1].any() or hits[bound:].sum() > PARAMETERS.slip_share * hits.sum() + 1:
            continue
        earlier = rates[max(bound - 2, 0)]
        chances = rates[bound - 1] * np.minimum(1, rates[bound - 1] / np.where(earlier > 0, earlier, 1e-9))
        if bound == 1:
            chances[1] = chances[0]
        nats = sum(map(never, trials[bound], chances.clip(max=0.5)))
        if nats > exceptions and (exceptions or not hits[bound:].any()):
            yield Finding(template.changed(at_most=bound), nats, cost, exceptions)

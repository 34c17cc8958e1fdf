"""Propose who never works a shift or a weekday, and that nobody has two shifts in a day."""

import math
from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import Bools, Floats
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.history import History
from conacq.rosters.roster import WEEKDAYS
from hybrid.rosters.finding import PARAMETERS, Finding
from hybrid.rosters.significance import never

_FEWEST_TRIALS = 6  # Someone with fewer is taken to be able, lest the chance come from the lucky alone.


def one_shift(history: History) -> Iterator[Finding]:
    """Where a cell holds one code, the sheet itself says so, and it needs no rule."""
    layout, rule = history.team.layout, OneShift()
    if len(history.team.shifts) > 1 and (layout.cells != "codes" or layout.separator):
        extra = history.observed(rule)
        others = history.work[history.present].mean() * (1 - 1 / len(history.team.shifts))
        if (exceptions := int(np.count_nonzero(extra))) <= PARAMETERS.exception_share * len(extra):
            # A second shift is so unusual that a short history is evidence enough.
            yield Finding(rule, never(len(extra), others / 2), -PARAMETERS.margin, exceptions)


def bans(history: History) -> Iterator[Finding]:
    """A spell of one shift counts as one trial, since people tend to keep their shift for some days."""
    team, work = history.team, history.work
    starts = {shift: _starts(history.holding((shift,))) for shift in team.shifts}
    spells = np.sum(list(starts.values()), axis=0)
    if len(starts) > 1:
        for shift, own in starts.items():
            yield from _barred(history, Ban(codes=(shift,)), own, spells, math.log(len(starts)))
    if team.weekly:
        return
    days = [(day,) for day in team.weekdays] + [(5, 6)] * (6 in team.weekdays)
    # Someone who works half as much as the others is that much less likely to work on the day.
    effort = work.sum(axis=1, keepdims=True) / history.present.sum(axis=1, keepdims=True).clip(min=1)
    for chosen in days:
        rule = Ban(codes=team.shifts, weekdays=tuple(WEEKDAYS[day] for day in chosen))
        hits = _starts(work & np.isin(history.weekday, chosen))
        trials = (history.present & (history.weekday == chosen[-1])) * effort / effort.max()
        yield from _barred(history, rule, hits, trials, math.log(len(days)))


def _starts(held: Bools) -> Bools:
    return held & ~np.pad(held, ((0, 0), (1, 0)))[:, :-1]


def _barred(history: History, template: Ban, hits: Bools, trials: Floats, cost: float) -> Iterator[Finding]:
    """Those with next to no `hits` in their `trials`. The more such people, the less each costs to name."""
    able = (hits.sum(axis=1) > 1) | (trials.sum(axis=1) < _FEWEST_TRIALS)
    chance = hits[able].sum() / max(trials[able].sum(), 1)
    naming = {label: math.log(len(history.groups)) for label in history.groups}
    naming |= dict.fromkeys(history.people, math.log(len(able) / max((~able).sum(), 1)) + 1)
    for label, own_cost in naming.items():
        members = history.members((label,))
        nats, count = never(trials[members].sum(), chance), int(hits[members].sum())
        if count <= 2 and nats > PARAMETERS.own_evidence:
            yield Finding(template.changed(who=(label,)), nats, cost + own_cost, count)

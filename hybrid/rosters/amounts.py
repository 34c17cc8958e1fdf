"""Propose bounds on one person's runs, totals, weekends and hours of rest."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from conacq.kinds.measure import LOWER, UPPER
from conacq.problems.expression import Bools, Ints
from conacq.rosters.kinds import Hours, Rest, Run, Total, Weekends
from conacq.rosters.kinds.rest import rest_between
from conacq.rosters.kinds.runs import LONGEST
from conacq.rosters.period import OFF
from conacq.rosters.rule import Bounded
from conacq.rosters.timeline import Timeline
from hybrid.rosters import significance
from hybrid.rosters.proposal import PARAMETERS, Proposal, ends

_FIELDS = {LOWER: "at_least", UPPER: "at_most"}


class Cases(NamedTuple):
    """What a rule with an open bound on one side measures in the history.

    `variants` counts its less usual choices. Where a weaker rule says the same of most cases, only the
    `telling` ones are evidence.
    """

    template: Any
    side: int
    values: Ints
    surprise: Callable[[Ints, int], float]
    variants: int = 0
    telling: Bools | None = None


class Amounts:
    """A bound on some people must be surprising twice: in their own cases, and beside everyone's."""

    def __init__(self, history: Timeline) -> None:
        self._history = history
        self._everyones: dict[Bounded, Ints] = {}

    def __call__(self, who: tuple[str, ...], cost: float) -> Iterator[Proposal]:
        for propose in (_runs, _totals, _weekends, _rests):
            for case in propose(self._history, who):
                yield from self._proposals(case, cost)

    def _proposals(self, cases: Cases, cost: float) -> Iterator[Proposal]:
        template, side, values, surprise, variants, telling = cases
        everyones = self._everyones.setdefault(template.changed(who=()), values)
        for bound, nats, exceptions in ends(values, side, surprise):
            others = int((side * everyones > side * bound).sum()) - exceptions
            if nats <= 0 or bound == 0:
                continue
            if telling is not None:
                nats = surprise(values[telling & (side * values <= side * bound)], bound)
            if others > 0:
                nats = min(nats, significance.never(len(values), others / len(everyones)))
            rule = template.changed(**{_FIELDS[side]: bound})
            yield Proposal(rule, nats, cost + PARAMETERS.variant_cost * variants, exceptions)


def _runs(history: Timeline, who: tuple[str, ...]) -> Iterator[Cases]:
    team, members = history.team, history.members(who)
    leave = np.pad(history.holding(team.layout.leave)[0].cumsum(axis=1), ((0, 0), (1, 0)))
    for codes in dict.fromkeys([team.shifts, *((shift,) for shift in team.shifts), (OFF,), team.rest]):
        rate = history.holding(codes)[0][members].mean()

        def longest(lengths: Ints, bound: int, rate: float = rate) -> float:
            return significance.longest_run(lengths, bound, rate) * (bound <= LONGEST)

        def shortest(lengths: Ints, bound: int) -> float:
            return significance.shortest_run(lengths, bound) * (1 < bound <= LONGEST)

        people, starts, lengths = (rule := Run(codes=codes, who=who, at_most=1)).runs(history)
        could_go_on = np.pad(history.present, ((0, 0), (0, 1)))[people, starts + lengths]
        if len(codes) > 1 and OFF in codes:
            with_leave = leave[people, starts + lengths] > leave[people, starts]
            yield Cases(rule, UPPER, lengths, longest, 2, could_go_on & with_leave)
        else:
            yield Cases(rule, UPPER, lengths, longest, OFF in codes, could_go_on)
        if codes != (OFF,) or codes == team.rest:
            rule = Run(codes=codes, who=who, at_least=1)
            yield Cases(rule, LOWER, rule.observed(history), shortest)


def _totals(history: Timeline, who: tuple[str, ...]) -> Iterator[Cases]:
    """Leave counts towards a least number and not a greatest, unless the cases with leave show more."""
    team, on_leave = history.team, history.holding(history.team.layout.leave)[0]
    spans = ["week"] * (not team.weekly) + ["period"] * (bool(team.lengths) and team.period_name != "week")
    counted = [(Total, codes) for codes in dict.fromkeys([team.shifts, *((shift,) for shift in team.shifts)])]
    counted += [(Total, team.shifts + team.layout.leave)] if on_leave.any() else []
    counted += [(Hours, team.shifts)] if len(set(team.hours.values())) > 1 else []
    for (kind, codes), per, side in product(counted, spans, (UPPER, LOWER)):
        rule = kind(codes=codes, who=who, per=per, **{_FIELDS[side]: 0})  # type: ignore[arg-type]
        values, surprise = rule.observed(history), _piled(rule, history, side)
        is_strict = len(codes) > len(team.shifts) if side == UPPER else codes == team.shifts and kind is Total
        if is_strict and on_leave.any():
            with_leave = rule.applied(history).touching(on_leave)
            yield Cases(rule, side, values, surprise, 2, with_leave)
        else:
            yield Cases(rule, side, values, surprise, (len(codes) < len(team.shifts)) + (side == LOWER))


def _piled(rule: Total | Weekends, history: Timeline, side: int) -> Callable[[Ints, int], float]:
    greatest = rule.greatest(history)
    step = max(1, int(min(history.team.hours.values()) / 2)) if isinstance(rule, Hours) else 1

    def surprise(values: Ints, bound: int) -> float:
        room = greatest - bound if side == UPPER else bound
        return significance.pile_up(side * (bound - values) // step, -(-room // step))

    return surprise


def _weekends(history: Timeline, who: tuple[str, ...]) -> Iterator[Cases]:
    team = history.team
    for side in (UPPER, LOWER) if team.lengths and not team.weekly and team.period_name != "week" else ():
        rule = Weekends(codes=team.shifts, who=who, **{_FIELDS[side]: 0})  # type: ignore[arg-type]
        yield Cases(rule, side, rule.observed(history), _piled(rule, history, side), side == LOWER)


def _rests(history: Timeline, who: tuple[str, ...]) -> Iterator[Cases]:
    """Under no rule, the shift that comes next would not depend on the one before."""
    team, members = history.team, history.members(who)
    shares = {code: history.holding((code,))[0][members].sum() for code in team.shifts if code in team.times}
    pairs = [(rest_between(team, a, b), shares[a] * shares[b]) for a in shares for b in shares]

    def surprise(values: Ints, bound: int) -> float:
        shorter = sum(weight for hours, weight in pairs if hours < bound) / sum(weight for _, weight in pairs)
        return significance.never(len(values), shorter * PARAMETERS.switch_rate) * (0 < bound <= 24)

    if shares and not team.weekly:
        rule = Rest(codes=team.shifts, who=who, at_least=1)
        yield Cases(rule, LOWER, rule.observed(history), surprise)

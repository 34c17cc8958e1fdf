"""Propose bounds on one person's runs, totals, weekends and hours of rest."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.term import Bools, Ints
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.rest import Rest, rest_between
from conacq.rosters.forms.runs import LONGEST, Run
from conacq.rosters.forms.totals import Hours, Total, WeekdayTotal, WeeklyHours, WeeklyTotal
from conacq.rosters.forms.weekends import Weekends
from conacq.rosters.history import History
from conacq.rosters.roster import OFF, WEEKDAYS
from conacq.rosters.team import Codes, Team
from hybrid.rosters import significance
from hybrid.rosters.finding import PARAMETERS, Finding, Surprise, ends

_MOST_SHIFTS = 6  # that are each counted by weekday


class Measurement(NamedTuple):
    """What a rule with an open bound on one side measures in the history.

    `variants` counts its less usual choices. Where a weaker rule says the same of most cases, only the
    `telling` ones are evidence.
    """

    template: Form
    values: Ints
    surprise: Surprise
    variants: float = 0
    telling: Bools | None = None


class Amounts:
    """A bound on some people must be surprising twice: in their own cases, and beside everyone's."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._everyones: dict[Form, Ints] = {}

    def __call__(self, who: tuple[str, ...], cost: float) -> Iterator[Finding]:
        for measure in (_runs, _totals, _rests):
            for measurement in measure(self._history, who):
                yield from self.findings(measurement, cost)

    def findings(self, measurement: Measurement, cost: float) -> Iterator[Finding]:
        """The bounds that the values of a measurement suggest."""
        template, values, surprise, variants, telling = measurement
        side = LOWER if template.at_most is None else UPPER
        cost += PARAMETERS.variant_cost * variants
        everyones = self._everyones.setdefault(template.changed(who=()), values)
        for bound, nats, exceptions in ends(values, side, surprise):
            others = int((side * everyones > side * bound).sum()) - exceptions
            if nats <= 0 or bound == 0:
                continue
            if telling is not None:
                nats = surprise(values[telling & (side * values <= side * bound)], bound)
            if others > 0:
                nats = min(nats, significance.never(len(values), others / len(everyones)))
            yield Finding(template.with_number(bound), nats, cost, exceptions)


def _runs(history: History, who: tuple[str, ...]) -> Iterator[Measurement]:
    team, members = history.team, history.members(who)
    for codes in dict.fromkeys([*team.shift_sets, (OFF,), team.rest]):
        rate = history.holding(codes)[members].mean()

        def longest(lengths: Ints, bound: int, rate: float = rate) -> float:
            return significance.longest_run(lengths, bound, rate) * (bound <= LONGEST)

        def shortest(lengths: Ints, bound: int) -> float:
            return significance.shortest_run(lengths, bound) * (1 < bound <= LONGEST)

        variants = 1 if OFF in codes else math.log(len(team.shifts) / len(codes)) / PARAMETERS.variant_cost
        cases = history.cases(rule := Run(codes=codes, who=who, at_most=1))
        if len(codes) > 1 and OFF in codes:
            yield Measurement(rule, cases.values, longest, 2, cases.complete & cases.with_leave)
        else:
            yield Measurement(rule, cases.values, longest, variants, cases.complete)
        if codes != (OFF,) or codes == team.rest:
            rule = Run(codes=codes, who=who, at_least=1)
            yield Measurement(rule, history.observed(rule), shortest)


def _totals(history: History, who: tuple[str, ...]) -> Iterator[Measurement]:
    """Leave counts towards a least number and not a greatest, unless the cases with leave show more."""
    team, has_leave = history.team, bool(history.leave.any())
    for kind, codes in _counted(team, has_leave):
        is_plain = codes == team.shifts and kind in (Total, WeeklyTotal)
        most, least = kind(codes=codes, who=who, at_most=0), kind(codes=codes, who=who, at_least=0)
        for rule, is_unusual in (most, most.counts_leave(team)), (least, is_plain and has_leave):
            measurement = piled(history, rule, (len(codes) < len(team.shifts)) + (rule is least))
            if is_unusual:
                measurement = measurement._replace(variants=2, telling=history.cases(rule).with_leave)
            yield measurement
    if not who and not team.weekly and min(team.lengths, default=0) > 2 * len(team.weekdays):
        for codes, day in product(team.shift_sets[: 1 + _MOST_SHIFTS], team.weekdays):
            rule = WeekdayTotal(codes=codes, weekdays=(WEEKDAYS[day],), at_most=0)
            yield piled(history, rule, 1 + (day < 5) + (codes != team.shifts))


def _counted(team: Team, has_leave: bool) -> Iterator[tuple[type[Total], Codes]]:
    """The forms of total that suit a team, each with the sets of codes that are worth counting."""
    by_week, by_period = not team.weekly, bool(team.lengths) and team.period_name != "week"
    sets = team.shift_sets + [team.shifts + team.layout.leave] * has_leave
    hours = [team.shifts] if len(set(team.hours.values())) > 1 else []
    weekends = [team.shifts] if by_week and max(team.weekdays) >= 5 else []
    counted = {WeeklyTotal: sets, Total: sets, WeeklyHours: hours, Hours: hours, Weekends: weekends}
    for kind, own in counted.items():
        if by_period if kind.per_period else by_week:
            yield from ((kind, codes) for codes in own)


def piled(history: History, template: Form, variants: float) -> Measurement:
    """A measurement whose bound is surprising if the cases pile up against it."""
    cases = history.cases(template)
    step = max(1, int(min(history.team.hours.values()) / 2)) if isinstance(template, Hours) else 1

    def surprise(values: Ints, bound: int) -> float:
        room = bound if template.at_most is None else cases.greatest - bound
        return significance.pile_up(abs(bound - values) // step, -(-room // step))

    return Measurement(template, cases.values, surprise, variants)


def _rests(history: History, who: tuple[str, ...]) -> Iterator[Measurement]:
    """Under no rule, the shift that comes next would not depend on the one before."""
    team, members = history.team, history.members(who)
    shares = {code: history.holding((code,))[members].sum() for code in team.shifts if code in team.times}
    pairs = [(rest_between(team, a, b), shares[a] * shares[b]) for a in shares for b in shares]

    def surprise(values: Ints, bound: int) -> float:
        shorter = sum(weight for hours, weight in pairs if hours < bound) / sum(weight for _, weight in pairs)
        return significance.never(len(values), shorter * PARAMETERS.switch_rate) * (0 < bound <= 24)

    if shares and not team.weekly:
        rule = Rest(who=who, at_least=1)
        yield Measurement(rule, history.observed(rule), surprise)

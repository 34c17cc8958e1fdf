"""Propose bounds on one person's runs, totals, weekends and hours of rest."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.term import Bools, Ints
from conacq.rosters.forms import FORMS
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.rest import Rest, rest_between
from conacq.rosters.forms.runs import LONGEST, Run
from conacq.rosters.forms.totals import Hours, Total, WeeklyTotal
from conacq.rosters.history import History
from conacq.rosters.roster import OFF
from hybrid.rosters import significance
from hybrid.rosters.finding import PARAMETERS, Finding, Surprise, ends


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
        everyones = self._everyones.setdefault(template.changed(who=()), values)
        for bound, nats, exceptions in ends(values, side, surprise):
            others = int((side * everyones > side * bound).sum()) - exceptions
            if nats <= 0 or bound == 0:
                continue
            if telling is not None:
                nats = surprise(values[telling & (side * values <= side * bound)], bound)
            if others > 0:
                nats = min(nats, significance.never(len(values), others / len(everyones)))
            yield Finding(
                template.with_number(bound), nats, cost + PARAMETERS.variant_cost * variants, exceptions
            )


def _runs(history: History, who: tuple[str, ...]) -> Iterator[Measurement]:
    team, members = history.team, history.members(who)
    for codes in dict.fromkeys([team.shifts, *((shift,) for shift in team.shifts), (OFF,), team.rest]):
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
    team, has_leave = history.team, history.holding(history.team.layout.leave).any()
    for template, variants in (each for form in FORMS for each in form.variants(team)):
        counts_leave = not set(template.codes).isdisjoint(team.layout.leave)
        if (counts_leave and not has_leave) or (who and (template.weekdays or not template.personal)):
            continue
        measurement = piled(history, template.changed(who=who), variants)
        is_plain = template.codes == team.shifts and type(template) in (Total, WeeklyTotal)
        if has_leave and (is_plain if template.at_most is None else counts_leave):
            measurement = measurement._replace(
                variants=2, telling=history.cases(measurement.template).with_leave
            )
        yield measurement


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

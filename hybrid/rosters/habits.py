"""Find what a history often breaks, but far less often than chance would: blocks, weekends and rotations."""

import math
from collections.abc import Iterator
from itertools import permutations

from conacq.rosters.forms.form import Form
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.weekends import WholeWeekend
from conacq.rosters.history import History
from conacq.rosters.team import Team
from hybrid.rosters.finding import PARAMETERS

_MOST_SHIFTS = 6  # whose changes are all tried
_MOST_HABITS = 12
_HEAVIEST = 9  # A habit that the past breaks gives way to any rule that it keeps.


def habits(history: History) -> dict[Form, int]:
    """The habits with the most evidence. A weight is twice the log of the odds against chance."""
    chance, found = history.shuffled(), []
    for form in _candidates(history.team):
        values = history.observed(form)
        rate, usual = ((own.sum() + 0.5) / (len(own) + 1) for own in (values, chance.observed(form)))
        nats = len(values) * (rate * math.log(rate / usual) + (1 - rate) * math.log((1 - rate) / (1 - usual)))
        odds = math.log(usual * (1 - rate) / (rate * (1 - usual)))
        # The rate by chance comes from a sample of the same size, which halves the evidence.
        if values.any() and odds > 0.25 and nats / 2 > PARAMETERS.margin + PARAMETERS.variant_cost:
            found.append((nats, form, min(round(2 * odds), _HEAVIEST)))
    best = sorted(found, key=lambda each: -each[0])[:_MOST_HABITS]
    return {form: weight for nats, form, weight in found if nats >= best[-1][0]}


def _candidates(team: Team) -> Iterator[Form]:
    if team.has_weekends:
        yield WholeWeekend(codes=team.shifts)
    for codes in dict.fromkeys([team.shifts, team.rest, *((shift,) for shift in team.shifts)]):
        yield Succession.single(codes, team)
    if len(team.shifts) <= _MOST_SHIFTS:
        yield from (Succession(steps=((a,), (b,))) for a, b in permutations(team.shifts, 2))

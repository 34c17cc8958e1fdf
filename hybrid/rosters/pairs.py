"""Propose that two people are kept apart, or that one works only beside another or beside a grade."""

import math
from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import Floats
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.pairs import Apart, Escort
from conacq.rosters.history import History
from hybrid.rosters.finding import PARAMETERS, Finding

_MOST_PAIRS = 20  # More pairs of one form show fixed crews, which no list of pairs describes.


def pairs(history: History) -> Iterator[Finding]:
    """By chance, the others on someone's shift are drawn by how often each holds it on that weekday."""
    team, names = history.team, history.people
    cost = math.log(max(len(names), 2) ** 2 / 2) + PARAMETERS.variant_cost
    together, expected, spells = _meetings(history, [(shift,) for shift in team.shifts])
    for who, nats, count in _apart(names, together, expected, spells):
        yield Finding(Apart(codes=team.shifts, who=who), nats, cost, count)
    duties = together.diagonal()[:, None]
    alone = duties - together
    for a, b in _rare(duties - expected, alone, spells):
        # Of two people who always work together, each works only with the other.
        nats = -duties[a, 0] / spells[a] * math.log(max(expected[a, b] / duties[a, 0], 0.05))
        yield Finding(Escort(codes=team.shifts, who=(names[a], names[b])), nats, cost, int(alone[a, b]))
    if len(team.shifts) > 1:
        for who, nats, count in _apart(names, *_meetings(history, [team.shifts])):
            yield Finding(Cover(codes=team.shifts, who=who, at_most=1), nats, cost, count)
    yield from _with_a_grade(history)


def _apart(
    names: list[str], together: Floats, expected: Floats, spells: Floats
) -> Iterator[tuple[tuple[str, str], float, int]]:
    """The pairs who hardly ever meet, the surprise of that, and how often they do."""
    both = expected + expected.T
    for a, b in _rare(np.triu(both, 1) / 2, together, spells):
        yield (names[a], names[b]), both[a, b] / (spells[a] + spells[b]), int(together[a, b])


def _meetings(history: History, sets: list[tuple[str, ...]]) -> tuple[Floats, Floats, Floats]:
    """How often two people hold the same set, how often they would by chance, and each one's mean spell."""
    size = len(history.people)
    together, expected, starts = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    for codes in sets:
        held = history.holding(codes).astype(float)
        rates = np.zeros_like(held)
        for day in range(7):
            own = history.weekday == day
            rate = held[:, own].sum(axis=1) / history.present[:, own].sum(axis=1).clip(min=1)
            rates[:, own] = rate[:, None]
        rates *= history.present
        places = (held.sum(axis=0) - 1).clip(min=0) / (rates.sum(axis=0) - rates).clip(min=1e-9)
        together += held @ held.T
        expected += (held * places.clip(max=1)) @ rates.T
        starts += (np.diff(held, prepend=0) > 0).sum(axis=1)
    return together, expected, (together.diagonal() / starts.clip(min=1)).clip(min=1)


def _rare(expected: Floats, counts: Floats, spells: Floats) -> list[list[int]]:
    is_expected = expected > 3 * PARAMETERS.own_evidence * spells[:, None]
    is_rare = counts <= PARAMETERS.slip_share * expected
    found = np.argwhere(is_expected & is_rare & ~np.eye(len(counts), dtype=bool))
    return list(found.tolist()) if len(found) <= _MOST_PAIRS else []


def _with_a_grade(history: History) -> Iterator[Finding]:
    """Someone is never on a shift without a grade, as others who lack that grade often are."""
    team = history.team
    cost = math.log(max(len(history.groups), 1) * len(history.people)) + PARAMETERS.variant_cost
    for label in history.groups:
        grade = history.members((label,))
        held = [history.holding((shift,)) for shift in team.shifts]
        duties = np.sum([own & ~grade for own in held], axis=0)
        alone = np.sum([own & ~(own & grade).any(axis=0) for own in held], axis=0)
        for who in [*history.groups, *history.people] if alone.any() else []:
            members = history.members((who,))
            trials, count = duties[members].sum(), int(alone[members].sum())
            chance = alone[~members].sum() / max(duties[~members].sum(), 1)
            if not (members & grade).any() and count < PARAMETERS.slip_share * trials * chance:
                yield Finding(Escort(codes=team.shifts, who=(who, label)), trials * chance / 2, cost, count)

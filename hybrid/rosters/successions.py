"""Propose successions of two and three days that never happen, though chance would give some."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, compress, product

import numpy as np

from conacq.formulas.term import Bools, Floats
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.rest import Rest
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.history import History
from conacq.rosters.team import Codes
from hybrid.rosters.finding import PARAMETERS, Finding

_MOST_SHIFTS = 40  # for successions of three days, of which there are this many cubed

Box = list[Bools]  # for each day of a succession, which states it has


def successions(
    history: History, who: tuple[str, ...], cost: float, kept: Sequence[Form], days: int
) -> Iterator[Finding]:
    """Those of so many `days`, apart from what the `kept` rules forbid. A state is a shift or rest."""
    team = history.team
    states: list[Codes] = [*((shift,) for shift in team.shifts), team.rest]
    if days > 2 and len(states) > _MOST_SHIFTS:
        return
    held = np.stack([history.holding(codes) & history.members(who) for codes in states], axis=-1)
    counts = _counts(held, days)
    expected = _expected(counts)
    applying = [rule for rule in kept if rule.who in ((), who)]
    forbidden = [each for rule in applying if isinstance(rule, Run | Rest) for each in rule.successions(team)]
    for rule in [*forbidden, *(rule for rule in applying if isinstance(rule, Succession))]:
        for start in range(days - len(rule.steps) + 1):
            steps = [np.array([codes[0] in step for codes in states]) for step in rule.steps]
            expected[(slice(None),) * start + np.ix_(*steps)] = 0
    for allowed in (counts == 0, PARAMETERS.exception_cost * 2 * counts <= expected):
        while box := _best_box(allowed, expected):
            cells = np.ix_(*box)
            rule = Succession(steps=tuple(tuple(chain(*compress(states, own))) for own in box), who=who)
            length = sum(map(_step_cost, box))
            yield Finding(rule, float(expected[cells].sum()), cost + length, int(counts[cells].sum()))
            expected[cells] = 0


def _counts(held: Bools, days: int) -> Floats:
    """How often each succession of states occurs."""
    length, size = max(held.shape[1] - days + 1, 0), held.shape[-1]
    *earlier, last = (held[:, k : k + length].reshape(-1, size).astype(np.float32) for k in range(days))
    if days == 2:
        return np.asarray(earlier[0].T @ last, dtype=float)
    return np.array([earlier[1][first > 0].T @ last[first > 0] for first in earlier[0].T], dtype=float)


def _expected(counts: Floats) -> Floats:
    """Three days follow a Markov chain. Over two, a change leads to each state by how common it is."""
    if counts.ndim == 3:
        onward = counts.sum(axis=0) / counts.sum(axis=(0, 2)).clip(min=1)[:, None]
        return np.asarray(counts.sum(axis=2)[..., None] * onward)
    others = counts.sum(axis=0) * ~np.eye(len(counts), dtype=bool)
    changes = counts.sum(axis=1) - counts.diagonal()
    expected = changes[:, None] * others / others.sum(axis=1, keepdims=True).clip(min=1)
    # Planners like to keep people on one shift, so a change is expected only as often as others occur.
    shifts = np.s_[:-1, :-1]
    seen = (counts * expected > 0)[shifts]
    rate = counts[shifts][seen].sum() / expected[shifts][seen].sum() if seen.any() else PARAMETERS.switch_rate
    expected[shifts] *= rate
    return np.asarray(expected)


def _step_cost(flags: Bools) -> float:
    """All the shifts cost less to name than one of them."""
    is_work = flags[:-1].all() and not flags[-1]
    return 0.5 if is_work else math.log(len(flags)) / 2 * min(flags.sum(), (~flags).sum() + 1)


def _best_box(allowed: Bools, expected: Floats) -> Box | None:
    """The `allowed` set of successions with the most that were `expected`, less the cost of naming it.

    It starts from one state or all the shifts on each day, and takes in each state that adds evidence.
    """
    size = len(allowed)
    seeds = np.vstack([np.eye(size, dtype=bool), np.arange(size) < size - 1])
    gains, barred = expected, ~allowed * 1.0
    for _ in range(allowed.ndim):
        gains, barred = (np.tensordot(each, seeds * 1.0, axes=(0, 1)) for each in (gains, barred))
    net = gains - sum(np.ix_(*[np.array(list(map(_step_cost, seeds)))] * allowed.ndim))
    net[(barred > 0) | (gains < PARAMETERS.own_evidence)] = -np.inf
    if not np.isfinite(net.max()):
        return None
    box = [seeds[k].copy() for k in np.unravel_index(net.argmax(), net.shape)]
    for day, state in product(reversed(range(len(box))), range(size)):
        cells = np.ix_(*box[:day], np.arange(size) == state, *box[day + 1 :])
        if allowed[cells].all() and expected[cells].sum() >= 2 * PARAMETERS.own_evidence:
            box[day][state] = True
    return box

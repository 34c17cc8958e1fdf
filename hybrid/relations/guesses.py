"""Guess a first solution, for an oracle that judges complete assignments only."""

import numpy as np

from conacq.phrasing import for_solver
from conacq.problems.expression import Ints
from conacq.solving.cpsat import Failure, Search
from hybrid.relations.drafts import at_random, mutants
from hybrid.relations.prover import QUICK
from hybrid.relations.state import State

_REGULAR_EVERY = 4
_MOST_FAMILIES = 20
_LEFT_OUT = 0.3  # the share of families that a later regular guess ignores


def guess(state: State) -> Ints | None:
    """The informative assignment that seems likeliest to be accepted, if a quick look finds one."""
    beliefs, rng = state.beliefs, state.rng
    base, problem = beliefs.base, beliefs.bias.problem
    state.weigh()
    scale = state.scale
    if state.answers % _REGULAR_EVERY == 0 and (draft := scale.fairest(_regular(state), beliefs.wanted)):
        return draft.values
    drafts = at_random(problem, 100, rng)
    if len(base.examples):
        recent = base.stack(np.arange(len(base.examples))[-10:])
        changed = mutants(problem, recent, np.arange(len(problem.cells)), rng)
        drafts = np.concatenate([drafts, changed])
    yes = scale.chances(drafts, beliefs.wanted)
    draft = scale.first(drafts, yes, yes)
    return draft.values if draft else None


def _regular(state: State) -> Ints:
    """No or one assignment, which keeps as many of the proposed families as can hold together."""
    bias, kept = state.beliefs.bias, state.beliefs.model
    drafts = np.zeros((0, len(bias.problem.cells)), dtype=np.int64)
    for family in state.trust.due[:_MOST_FAMILIES]:
        if kept[family.literals].all() or (state.answers and state.rng.random() < _LEFT_OUT):
            continue
        trial = kept | state.beliefs.flags(family.literals)
        found = Search(bias.problem.cells, for_solver(bias, trial)).solve(
            int(state.rng.integers(2**31)), QUICK
        )
        if not isinstance(found, Failure):
            kept, drafts = trial, found[None]
    return drafts

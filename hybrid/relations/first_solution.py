"""Guess a first solution, for an oracle that judges complete assignments only."""

import numpy as np

from conacq.formulas.term import Ints
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.phrasing import for_solver
from hybrid.relations.query_generation.candidates import mutants
from hybrid.relations.query_generation.cpsat import QUICK
from hybrid.relations.query_generation.scoring import Candidate
from hybrid.relations.state import State

_SOLVE_EVERY, _MOST_FAMILIES, _RANDOM, _RECENT = 4, 20, 100, 10  # limits on the work for a guess


def guess(state: State) -> Candidate | None:
    """The informative assignment that seems likeliest to be accepted, if a quick look finds one."""
    base, cells, wanted = state.beliefs.base, state.bias.problem.cells, state.beliefs.wanted
    answers = len(base.examples) - state.settings.examples
    state.estimate()
    if answers % _SOLVE_EVERY == 0:
        regular = _keeping_families(state, state.parameters.left_out if answers else 0)
        if best := state.scorer.likeliest(regular, wanted):
            return best
    queries = [np.stack([state.rng.choice(cell.codes, _RANDOM) for cell in cells], axis=1)]
    if base.examples:
        recent = np.array(base.examples[-_RECENT:])
        queries.append(mutants(state.bias.problem, recent, np.arange(len(cells)), state.rng))
    return state.scorer.likeliest(np.concatenate(queries), wanted)


def _keeping_families(state: State, left_out: float) -> Ints:
    """No or one assignment, which keeps as many of the proposed families as can hold together."""
    cells, kept = state.bias.problem.cells, state.beliefs.model
    queries = np.zeros((0, len(cells)), dtype=np.int64)
    for family in state.trust.due[:_MOST_FAMILIES]:
        if not kept[family.literals].all() and state.rng.random() >= left_out:
            trial = kept | state.beliefs.flags(family.literals)
            found = Search(cells, for_solver(state.bias, trial)).solve(int(state.rng.integers(2**31)), QUICK)
            if not isinstance(found, Failure):
                kept, queries = trial, found[None]
    return queries

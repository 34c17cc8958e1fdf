"""Put some of a finished model's own solutions to the oracle, or all if they are few.

A "no" then contradicts the evidence, which shows that the language cannot say what the oracle means.
"""

import logging
import math
from collections.abc import Generator

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.phrasing import for_solver
from hybrid.method import NO_SOLUTION
from hybrid.relations.state import State

logger = logging.getLogger(__name__)

_UNSOLVED = "The solver found no solution of the model in its time, so none was put to the oracle."
_COUNTABLE = 10**6  # assignments; among more, counting the solutions would take too long
_EFFORT = 1.0  # deterministic seconds for one solution


def final_check(state: State) -> Generator[Ints, bool | None, list[str]]:
    """Yields the solutions, and returns notes for the user."""
    checks, few = state.parameters.checks, state.parameters.few_solutions
    if math.prod(len(cell.codes) for cell in state.bias.problem.cells) <= _COUNTABLE:
        # The generator is seeded anew, so that a resumed run finds the solutions that it has asked about.
        solutions, notes = _solve(state, few + 1, np.random.default_rng(state.settings.seed))
        if len(solutions) > few:
            solutions = solutions[:checks]
    else:
        needed, solutions = checks - _passed(state), []
        while len(solutions) < needed and (solution := state.greedy().complete()) is not None:
            solutions.append(solution)
        more, notes = _solve(state, needed - len(solutions), state.rng)
        if solutions or needed < checks:
            notes = []
        solutions += more
    for solution in solutions:
        logger.info("Asking to check a solution of the finished model.")
        yield solution
    return notes


def _solve(state: State, count: int, rng: np.random.Generator) -> tuple[list[Ints], list[str]]:
    """Up to `count` different solutions of the model, and a note if there is none."""
    solutions: list[Ints] = []
    if count > 0:
        search = Search(state.bias.problem.cells, for_solver(state.bias, state.beliefs.model))
    while len(solutions) < count:
        found = search.solve(int(rng.integers(2**31)), _EFFORT)
        if isinstance(found, Failure):
            return solutions, [] if solutions else [NO_SOLUTION if found is Failure.INFEASIBLE else _UNSOLVED]
        search.exclude(found)
        solutions.append(found)
    return solutions, []


def _passed(state: State) -> int:
    """How many of the last answers were checks: accepted complete assignments that refuted nothing."""
    base = state.beliefs.base
    last = range(max(state.settings.examples, int(base.refuted_by.max(initial=0)) + 1), len(base.examples))
    return len([k for k in last if base.labels[k] and (base.examples[k] != EMPTY).all()])

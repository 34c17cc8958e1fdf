"""Put some of a finished model's own solutions to the oracle, or all if they are few.

A "no" then contradicts the evidence, which shows that the language cannot say what the oracle means.
"""

import math
from collections.abc import Generator

import numpy as np

from conacq.constraints import EMPTY
from conacq.phrasing import for_solver
from conacq.problems.expression import Ints
from conacq.solving.cpsat import Failure, Search
from hybrid.relations.state import State

NO_SOLUTION = "The model has no solution."
CHECKS = 3
FEW_SOLUTIONS = 24
_SMALL_SPACE = 10**6  # assignments; in a larger one the solutions are not counted
_EFFORT = 1.0


def check(state: State) -> Generator[Ints, bool | None, list[str]]:
    """Yields the solutions, and returns notes for the user."""
    bias = state.beliefs.bias
    small = math.prod(len(cell.codes) for cell in bias.problem.cells) <= _SMALL_SPACE
    asked = 0 if small else _passed(state)
    while not small and asked < CHECKS and (solution := state.board().fill_all()) is not None:
        yield solution
        asked += 1
    if asked >= CHECKS:
        return []
    search = Search(bias.problem.cells, for_solver(bias, state.beliefs.model))
    waiting: list[Ints] = []
    rng = np.random.default_rng(state.settings.seed) if small else state.rng
    while asked < CHECKS and len(waiting) <= FEW_SOLUTIONS:
        found = search.solve(int(rng.integers(2**31)), _EFFORT)
        if isinstance(found, Failure):
            if not asked and not waiting and found is Failure.INFEASIBLE:
                return [NO_SOLUTION]
            if not asked and not waiting:
                return [
                    "The solver found no solution of the model in its time, so none was put to the oracle."
                ]
            break
        search.exclude(found)
        if small:
            waiting.append(found)
        else:
            yield found
            asked += 1
    for solution in waiting if len(waiting) <= FEW_SOLUTIONS else waiting[:CHECKS]:
        yield solution
    return []


def _passed(state: State) -> int:
    """How many of the last answers were checks: accepted complete assignments that refuted nothing."""
    base = state.beliefs.base
    last = range(max(state.settings.examples, int(base.refuted_by.max(initial=0)) + 1), len(base.examples))
    return sum(base.labels[k] and bool((base.examples[k] != EMPTY).all()) for k in last)

"""Decide whether some constraints follow from others."""

from collections.abc import Sequence

import numpy as np

from conacq.formulas.term import Ints
from conacq.problems.constraint import Constraint, parts
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias

EFFORT = 60.0  # deterministic seconds for each proof
_LOCAL_EFFORT = 0.05


def entails(cells: Sequence[Cell], premises: Sequence[Constraint], claims: Sequence[Constraint]) -> bool:
    """Whether each solution of the premises satisfies the claims. Raises RuntimeError if that stays open."""
    shared = set(premises) & set(claims)
    new = [claim for claim in claims if claim not in shared]
    stated = set(parts(premises)) if new else set()
    undecided = None
    for claim in (claim for claim in parts(new) if claim not in stated):
        scope = set(claim.cells)
        inner = [premise for premise in premises if scope.issuperset(premise.cells)]
        local = Search(cells, inner, [cell.index for cell in claim.cells])
        if _counterexample(local, claim, _LOCAL_EFFORT) is Failure.INFEASIBLE:
            continue
        found = _counterexample(Search(cells, premises), claim, EFFORT)
        if not isinstance(found, Failure):
            return False
        if found is Failure.UNKNOWN:
            undecided = claim
    if undecided is not None:
        raise RuntimeError(f"CP-SAT reached its limit before it could tell whether {undecided} follows")
    return True


def derives(problem: Problem, premises: Sequence[Constraint], claims: Sequence[Constraint]) -> bool:
    """Whether each claim is among the premises, or follows from them by the redundancy rules."""
    bias = Bias(Problem(problem.variables, problem.language, known=[*premises, *claims]))
    true = np.zeros(bias.size, dtype=bool)
    for premise in premises:
        true[list(bias.bounds_of(premise) or ())] = True
    return bool(bias.rules.closure(true)[bias.given].all())


def _counterexample(search: Search, claim: Constraint, effort: float) -> Ints | Failure:
    search.violate([claim])
    return search.solve(effort=effort)

"""Solutions of a hypothesis, and assignments that break just one of its bounds."""

from collections.abc import Callable, Iterable

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.problems.constraint import Constraint
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.phrasing import for_solver
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations

_THRESHOLDS = 4
EFFORT = 0.05  # in deterministic seconds, for a search that other means can replace


def walk(
    hypothesis: Hypothesis,
    mutations: Mutations,
    solutions: Ints,
    steps: int,
    log_ratio: Callable[[Ints, Ints], Floats] | None = None,
) -> Ints:
    """Where some solutions end up after a Metropolis walk among the solutions, which are uniform by
    default.
    """
    solutions, rng = solutions.copy(), mutations.rng
    first = int(rng.integers(100))
    for turn in range(first, first + steps):
        moved = solutions.copy()
        kept = np.flatnonzero(mutations.move(moved, turn=turn))
        if log_ratio is not None:
            kept = kept[log_ratio(moved[kept], solutions[kept]) > -rng.exponential(size=len(kept))]
        kept = kept[hypothesis.accepts(moved[kept])]
        solutions[kept] = moved[kept]
    return solutions


def solve(
    search: Search, rng: np.random.Generator, near: Ints | None, effort: float = EFFORT
) -> Ints | Failure:
    return search.solve(int(rng.integers(2**31)), effort, near)


def breaking(
    hypothesis: Hypothesis,
    literal: int,
    levels: tuple[int, int],
    cells: Ints | None = None,
    exempt: Bools | None = None,
) -> Search:
    """The search for an assignment whose level on a literal is above one of `levels` and at most the other.

    It keeps the hypothesis, except on the literal itself and the `exempt` ones. If `cells` are given, it
    fills only those, and keeps only what they could break.
    """
    bias, flags = hypothesis.bias, hypothesis.flags.copy()
    flags[literal] = False
    if exempt is not None:
        flags &= ~exempt
    if cells is not None:
        flags[np.setdiff1d(hypothesis.literals, bias.within(cells, hypothesis.literals, early=True))] = False
    same = np.array_equal(flags, hypothesis.flags)
    constraints: Iterable[Constraint] = (
        hypothesis.constraints if same else for_solver(bias, flags, hypothesis.bounds)
    )
    search = Search(bias.problem.cells, constraints, cells)
    search.violate([bias.constraint(literal, levels[0])])
    if (most := min(levels[1], int(bias.stated[literal]))) < bias.top[literal]:
        search.require(bias.constraint(literal, most))
    return search


def exceeding(hypothesis: Hypothesis, literals: Ints, specific: Ints) -> Search:
    """The search for a solution that passes the `specific` bounds of some literals, as far as it can."""
    bias = hypothesis.bias
    search, passed = Search(bias.problem.cells, hypothesis.constraints), []
    for literal in literals.tolist():
        bounds = np.linspace(specific[literal], hypothesis.bounds[literal] - 1, _THRESHOLDS).astype(np.int64)
        passed += [~search.truth(bias.constraint(literal, bound)) for bound in np.unique(bounds).tolist()]
    search.model.add_bool_or(passed)
    search.model.maximize(sum(passed))
    return search

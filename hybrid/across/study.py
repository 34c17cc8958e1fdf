"""An instance that rules are proposed from: its bias, and the bounds that its solutions keep."""

from collections.abc import Sequence

import numpy as np

from conacq.formulas.printing import printed
from conacq.formulas.term import Ints, node
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.across.functions import Function, values_of_term
from hybrid.observed import Observed, breaking
from hybrid.selection.sampler import Sampler

_MOST_SOLUTIONS = _MOST_REJECTIONS = 200
_SOLVED_SAMPLES = 4
_AROUND = 3  # cells on either side


class Study:
    """The scalars that are functions of the arrays are left out, and so are the rejections that they explain.

    Solutions are often chosen for a low cost or a high profit. That is no rule, but it makes much else look
    like one. So the range that each function has in the solutions counts as known here.
    """

    def __init__(self, observed: Observed, functions: Sequence[Function], rng: np.random.Generator) -> None:
        self.observed, whole = observed, observed.problem
        names = {function.name for function in functions}
        cells = [cell.index for cell in whole.cells if cell.variable.name not in names]
        self.solutions: Ints = rng.permutation(observed.solutions)[:_MOST_SOLUTIONS, cells]
        rejected = observed.rejected
        for function in functions:
            rejected = rejected[~breaking([observed.rule(function.formula)], rejected)]
        self.rejected: Ints = rejected[:_MOST_REJECTIONS, cells]
        self.problem = _without(observed, functions) if functions else whole
        self.bias = Bias(self.problem)
        self.base = ClauseBase(self.bias)
        for values in self.solutions:
            self.base.add(values, True)
        self.base.update()
        self.sampler = Sampler(self.bias, self.solutions, rng, _SOLVED_SAMPLES)
        self._variety: dict[bytes, int] = {}

    def variety(self, cells: Ints) -> int:
        """How many independent observations of some cells the solutions amount to.

        A solver's solutions often differ in a few cells only. So each counts by the share of the cells in
        which it differs from the nearest earlier one. One or two cells have too few values to show that,
        so the cells around them count too: a solver leaves a whole stretch of cells as it is.
        """
        if len(cells) <= 2:
            around = cells[:, None] + np.arange(-_AROUND, _AROUND + 1)
            cells = np.unique(around.clip(0, self.solutions.shape[1] - 1))
        if (key := cells.tobytes()) not in self._variety:
            own = self.solutions[:, cells]
            distances = (own[:, None] != own).mean(axis=-1)
            nearest = np.where(np.tri(len(own), k=-1, dtype=bool), distances, 1).min(axis=1)
            self._variety[key] = round(nearest.sum())
        return self._variety[key]


def _without(observed: Observed, functions: Sequence[Function]) -> Problem:
    whole, names = observed.problem, {function.name for function in functions}
    known = [each.formula for each in whole.known if names.isdisjoint(c.variable.name for c in each.cells)]
    for function in functions:
        values = values_of_term(observed, function.term)
        known += [
            printed(node(">=", function.term, values.min())),
            printed(node("<=", function.term, values.max())),
        ]

    def inside(groups: Sequence[Sequence[Cell]]) -> list[list[str]]:
        kept = ([cell.label for cell in group if cell.variable.name not in names] for group in groups)
        return list(filter(None, kept))

    return Problem(
        [variable for variable in whole.variables if variable.name not in names],
        whole.language,
        known=known,
        groups=inside(whole.groups),
        scopes=None if whole.scopes is None else inside(whole.scopes),
        data=whole.data,
    )

"""An instance that rules are proposed from: its bias, and the bounds that its solutions keep."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from conacq.formulas.printing import printed
from conacq.formulas.term import Ints, Term, node
from conacq.kinds.kind import Family
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.across.functions import definitions, values_of_term
from hybrid.observed import Observed, breaking
from hybrid.selection.chance import Sampler

_MOST_SOLUTIONS = _MOST_REJECTIONS = 200
_SOLVED_SAMPLES = 4
_AROUND = 3  # cells on either side


class Study:
    """The scalars that are functions of the arrays are left out, and so are the rejections that they explain.

    Solutions are often chosen for a low cost or a high profit. That is no rule, but it makes much else look
    like one. So the range that each function has in the solutions counts as known here.
    """

    def __init__(self, observed: Observed, functions: Mapping[str, Term], rng: np.random.Generator) -> None:
        self.sizes = observed.sizes
        cells = [cell.index for cell in observed.problem.cells if cell.variable.name not in functions]
        self.solutions: Ints = rng.permutation(observed.solutions)[:_MOST_SOLUTIONS, cells]
        explained = breaking(list(map(observed.rule, definitions(functions))), observed.rejected)
        self.rejected: Ints = observed.rejected[~explained][:_MOST_REJECTIONS, cells]
        self.bias = Bias(_without(observed, functions) if functions else observed.problem)
        self._base = ClauseBase(self.bias)
        for values in self.solutions:
            self._base.add(values, True)
        self.specific = self._base.update().specific
        self.sampler = Sampler(self.bias, self.solutions, rng, _SOLVED_SAMPLES)
        self._variety: dict[bytes, int] = {}

    def extend(self, families: Sequence[Family]) -> None:
        """Add some families to the bias. Its literals keep their numbers."""
        self._base.refit(self.bias.listing(families))
        self.bias, self.specific = self._base.bias, self._base.specific

    def lacks(self, sides: Sequence[Proposal]) -> bool:
        """Whether a rule says more than is known."""
        return any(each.bound < self.bias.stated[each.literals].max() for each in sides)

    def meaning(self, sides: Sequence[Proposal]) -> Hashable:
        """What two rules share if they bound the same measures alike, or derive the same relations."""
        literals = np.unique(np.concatenate([each.literals for each in sides]))
        if self.bias.block_of(literals[0]) in self.bias.relations:
            flags = np.bincount(literals, minlength=self.bias.size) > 0
            literals = np.flatnonzero(self.bias.rules.closure(flags))
        return literals.tobytes(), sides[0].bound

    def variety(self, literals: Ints) -> int:
        """How many independent observations of the cells of some literals the solutions amount to.

        A solver's solutions often differ in a few cells only. So each counts by the share of the cells in
        which it differs from the nearest earlier one. One or two cells have too few values to show that,
        so the cells around them count too: a solver leaves a whole stretch of cells as it is.
        """
        own = self.bias.split(np.sort(literals), self.bias.blocks)
        cells = np.unique(np.concatenate([block.scopes[rows].ravel() for block, rows in own]))
        if len(cells) <= 2:
            around = cells[:, None] + np.arange(-_AROUND, _AROUND + 1)
            cells = np.unique(around.clip(0, self.solutions.shape[1] - 1))
        if (key := cells.tobytes()) not in self._variety:
            values = self.solutions[:, cells]
            distances = (values[:, None] != values).mean(axis=-1)
            nearest = np.where(np.tri(len(values), k=-1, dtype=bool), distances, 1).min(axis=1)
            self._variety[key] = round(nearest.sum())
        return self._variety[key]


def _without(observed: Observed, functions: Mapping[str, Term]) -> Problem:
    def kept(cells: Sequence[Cell]) -> list[Cell]:
        return [cell for cell in cells if cell.variable.name not in functions]

    whole = observed.problem
    known = [each.formula for each in whole.known if len(kept(each.cells)) == len(each.cells)]
    for term in functions.values():
        values = values_of_term(observed, term)
        known += [printed(node(">=", term, values.min())), printed(node("<=", term, values.max()))]
    return whole.changed(
        variables=[variable for variable in whole.variables if variable.name not in functions],
        known=known,
        groups=list(filter(None, map(kept, whole.groups))),
        scopes=whole.scopes and list(filter(None, map(kept, whole.scopes))),
    )

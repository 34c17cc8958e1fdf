"""Query-driven refinement: Algorithm 1 of Balafas et al."""

import logging
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from conacq.formulas.term import EMPTY, Ints, node, slot
from conacq.problems.constraint import Constraint
from conacq.problems.variables import Cell
from conacq.solving.cpsat import Failure, check_deadline
from conacq.solving.search import Search
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Questions, while_consistent
from hybrid.published.passive import all_differents
from hybrid.published.prior import place, priors

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RefinementParameters:
    """The paper's values, where it gives them.

    Parameters
    ----------
    alpha, beta
        A pair scores `alpha` for each step between its cells, less `beta` for each group that one is in.
    theta_max
        A group is accepted when its probability reaches this. The paper gives no value.
    no_if_true, no_if_false
        The likelihood of a "no" to a violating assignment, if the group is in the target and if it is not.
    timeout
        CP-SAT's deterministic seconds for each violating assignment.
    trees
        The size of the forest that gives the priors.
    """

    alpha: float = 1.0
    beta: float = 0.5
    theta_max: float = 0.95
    no_if_true: float = 0.95
    no_if_false: float = 0.05
    timeout: float = 5.0
    trees: int = 100


class Refinement:
    """Challenges each group with complete assignments that break it and satisfy the other groups."""

    def __init__(self, base: ClauseBase, seed: int, parameters: RefinementParameters) -> None:
        self._base, self._problem, self._parameters = base, base.bias.problem, parameters
        self._rng = np.random.default_rng(seed)
        self._groups = all_differents(base)

    def standing(self) -> dict[Constraint, Ints]:
        """The groups that no answer has refuted, with their literals."""
        possible = self._base.update().possible
        return {group: literals for group, literals in self._groups.items() if possible[literals].all()}

    def refuted(self) -> tuple[tuple[Constraint, int], ...]:
        """The other groups, each with the number of the first answer that refuted it."""
        base = self._base.update()
        return tuple(
            (group, int(base.refuted_by[lost].min()))
            for group, literals in self._groups.items()
            if len(lost := literals[~base.possible[literals]])
        )

    def questions(self) -> Questions:
        return while_consistent(self._base, self._refine())

    def _refine(self) -> Questions:
        chances = priors([group.cells for group in self._groups], int(self._parameters.trees))
        for group, prior in zip(self._groups, chances, strict=True):
            if group in self.standing() and not self._base.confirmed[self._groups[group]].all():
                yield from self._challenge(group, prior)

    def _challenge(self, group: Constraint, prior: float) -> Questions:
        others = [*self._problem.known, *(other for other in self.standing() if other != group)]
        rejected = self._rejections(group, others)
        while not rejected or self._posterior(prior, len(rejected)) < self._parameters.theta_max:
            values = self._violation(group, others, rejected)
            if values is None:
                return
            logger.info("Asking to challenge %s.", group)
            if (yield values) is not False:
                return
            rejected.append(values)

    def _rejections(self, group: Constraint, others: list[Constraint]) -> list[Ints]:
        """The violating assignments that were rejected before this run, so that a resumed one goes on."""
        rows = self._base.stack(np.flatnonzero(np.logical_not(self._base.labels)))
        rows = rows[(rows != EMPTY).all(axis=1) & group.broken_by(rows)]
        return [row for row in np.unique(rows, axis=0) if not any(other.broken_by(row) for other in others)]

    def _posterior(self, prior: float, rejections: int) -> float:
        ratio = self._parameters.no_if_false / self._parameters.no_if_true
        return prior / (prior + (1 - prior) * ratio**rejections)

    def _violation(self, group: Constraint, others: list[Constraint], used: list[Ints]) -> Ints | None:
        """Give the best pair one random value and complete the assignment, or else try the next pair."""
        barred: dict[int, bool] = {}
        for first, second in self._ranked_pairs(group):
            check_deadline()
            code = int(self._rng.choice(np.intersect1d(first.codes, second.codes)))
            if code not in barred:
                # One proof for the whole group saves one for each pair.
                value = self._problem.constant(self._problem.value(first, code))
                twice = Constraint(
                    node(">=", node("Count", [*map(slot, range(len(group.cells)))], [value]), 2), group.cells
                )
                barred[code] = (
                    Search(self._problem.cells, [*others, twice]).solve(effort=self._parameters.timeout)
                    is Failure.INFEASIBLE
                )
            if barred[code]:
                continue
            search = Search(self._problem.cells, others)
            for cell in (first, second):
                search.model.add(search.cell(cell.index) == code)
            for values in used:
                search.exclude(values)
            found = search.solve(int(self._rng.integers(2**31)), self._parameters.timeout)
            if not isinstance(found, Failure):
                return found
        return None

    def _ranked_pairs(self, group: Constraint) -> list[tuple[Cell, Cell]]:
        involvement = Counter(cell for each in self.standing() for cell in each.cells)

        def score(pair: tuple[Cell, Cell]) -> float:
            (row, column), (other_row, other_column) = map(place, pair)
            distance = abs(row - other_row) + abs(column - other_column)
            return self._parameters.alpha * distance - self._parameters.beta * sum(
                involvement[c] for c in pair
            )

        pairs = [(a, b) for a, b in combinations(group.cells, 2) if np.isin(a.codes, b.codes).any()]
        return sorted(pairs, key=score, reverse=True)

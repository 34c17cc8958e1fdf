"""The hybrid methods of Balafas et al.: AllDifferents from the solutions, their refinement, and MQuAcq-2."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated

import numpy as np

from conacq.errors import InputError
from conacq.formulas.term import EMPTY, Ints, node, slot
from conacq.problems.constraint import Constraint
from conacq.problems.variables import Cell
from conacq.rules.writing import PLAIN
from conacq.solving.cpsat import Failure, check_deadline
from conacq.solving.search import Search
from conacq.version_space.bias import RelationBlock
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Asking, Conclusion, Learner, Query, Settings
from hybrid.parameters import Positive, Probability, Several
from hybrid.published.prior import place, priors
from hybrid.published.quacq import MQuAcq2, MQuAcq2Learner, Share, require_support

Weight = Annotated[float, "0 or more", lambda weight: weight >= 0]


@dataclass(frozen=True)
class PassiveActive(MQuAcq2):
    """Trust every AllDifferent that the solutions suggest, and learn the rest with MQuAcq-2."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        require_support(base, settings)
        return PassiveActiveLearner(base, settings, self)


@dataclass(frozen=True)
class Balafas(MQuAcq2):
    """Balafas, Tsouros, Ploskas and Stergiou: challenge each suggested AllDifferent, then run MQuAcq-2.

    The defaults are the paper's values, where it gives them.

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
    active
        False stops after the refinement, which asks about complete assignments only.
    """

    alpha: Weight = 1.0
    beta: Weight = 0.5
    theta_max: Probability = 0.95
    no_if_true: Share = 0.95
    no_if_false: Probability = 0.05
    timeout: Positive = 5.0
    trees: Several = 100
    active: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("no_if_true", "above no_if_false", lambda chance: chance > self.no_if_false)
        if not isinstance(self.active, bool):
            raise InputError(f"active must be True or False, not {self.active!r}")

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        require_support(base, settings, self.active)
        return RefiningLearner(base, settings, self)


def all_differents(base: ClauseBase) -> dict[Constraint, Ints]:
    """The passive phase: the groups of the problem's selections that no solution breaks, with their literals.

    A group inside another is left out, since no assignment could break it alone.
    """
    possible, surviving = base.update().possible, []
    for pattern in base.bias.relation_patterns:
        block = pattern.source
        if pattern.all_different and isinstance(block, RelationBlock) and block.term == PLAIN:
            for row, literals in pattern.groups.items():
                size = len(pattern.selection.groups[row])
                if len(literals) == math.comb(size, 2) > 1 and possible[literals].all():
                    surviving.append((pattern.clique(row), literals))
    found: dict[Constraint, Ints] = {}
    for group, literals in sorted(surviving, key=lambda entry: -len(entry[1])):
        if not any(map(set(group.cells).issubset, (other.cells for other in found))):
            found[group] = literals
    return found


class PassiveActiveLearner(MQuAcq2Learner):
    """MQuAcq-2, from a network of the suggested groups that no answer has refuted."""

    def __init__(self, base: ClauseBase, settings: Settings, method: MQuAcq2) -> None:
        if settings.exhaustive:
            raise InputError("this method takes groups on trust, so it cannot be exhaustive; use mquacq2")
        if not any(base.labels):
            raise InputError("this method needs at least one solution; give one, or use mquacq2")
        super().__init__(base, settings.seed, method)
        self._groups = all_differents(base)

    def conclusion(self) -> Conclusion:
        learned, refuted = super().conclusion(), []
        for group, literals in self._groups.items():
            if len(fallen := literals[~self._base.possible[literals]]):
                refuted.append((group, int(self._base.refuted_by[fallen].min())))
        assumed = self._beliefs.flags(*self._standing().values())
        return replace(learned, assumed=assumed & ~learned.proved, refuted=refuted)

    def questions(self) -> Asking[None]:
        self._beliefs.assume(self._beliefs.flags(*self._standing().values()))
        yield from super().questions()

    def _standing(self) -> dict[Constraint, Ints]:
        possible = self._base.update().possible
        return {group: literals for group, literals in self._groups.items() if possible[literals].all()}


class RefiningLearner(PassiveActiveLearner):
    """Algorithm 1: challenge each group with complete assignments that break it and keep the others."""

    def __init__(self, base: ClauseBase, settings: Settings, method: Balafas) -> None:
        super().__init__(base, settings, method)
        self._method, self._problem = method, base.bias.problem

    def questions(self) -> Asking[None]:
        chances = priors([group.cells for group in self._groups], self._method.trees)
        for (group, literals), prior in zip(self._groups.items(), chances, strict=True):
            if group in self._standing() and not self._base.confirmed[literals].all():
                yield from self._challenge(group, prior)
        if self._method.active:
            yield from super().questions()

    def _challenge(self, group: Constraint, prior: float) -> Asking[None]:
        others = [*self._problem.known, *(other for other in self._standing() if other != group)]
        rejected = self._rejections(group, others)
        ratio = self._method.no_if_false / self._method.no_if_true
        while not rejected or prior / (prior + (1 - prior) * ratio ** len(rejected)) < self._method.theta_max:
            values = self._violation(group, others, rejected) if self._base.update().consistent else None
            if values is None or (yield Query(values, f"to challenge {group}")) is not False:
                return
            rejected.append(values)

    def _rejections(self, group: Constraint, others: list[Constraint]) -> list[Ints]:
        """The violating assignments that were rejected before this run, so that a resumed one goes on."""
        rows = self._base.stack(np.flatnonzero(np.logical_not(self._base.labels)))
        rows = rows[(rows != EMPTY).all(axis=1) & group.broken_by(rows)]
        return [row for row in np.unique(rows, axis=0) if not any(other.broken_by(row) for other in others)]

    def _violation(self, group: Constraint, others: list[Constraint], used: list[Ints]) -> Ints | None:
        """Give the best pair one random value and complete the assignment, or else try the next pair."""
        barred: dict[Hashable, bool] = {}
        domains = [array.codes for array in self._problem.arrays]
        for first, second in self._ranked_pairs(group):
            check_deadline()
            code = int(self._rng.choice(np.intersect1d(first.codes, second.codes)))
            # AllDifferents cannot tell apart two values that lie in the same domains.
            key = code if self._problem.known else tuple(code in codes for codes in domains)
            if key not in barred:
                barred[key] = self._cannot_repeat(group, others, first, code)
            if barred[key]:
                continue
            search = Search(self._problem.cells, others)
            for cell in (first, second):
                search.model.add(search.cell(cell.index) == code)
            for values in used:
                search.exclude(values)
            found = search.solve(int(self._rng.integers(2**31)), self._method.timeout)
            if not isinstance(found, Failure):
                return found
        return None

    def _cannot_repeat(self, group: Constraint, others: list[Constraint], cell: Cell, code: int) -> bool:
        """Whether no two cells of a group can have a cell's code. This one proof saves one for each pair."""
        value = self._problem.constant(self._problem.value(cell, code))
        count = node("Count", [*map(slot, range(len(group.cells)))], [value])
        search = Search(self._problem.cells, [*others, Constraint(node(">=", count, 2), group.cells)])
        return search.solve(effort=self._method.timeout) is Failure.INFEASIBLE

    def _ranked_pairs(self, group: Constraint) -> list[tuple[Cell, Cell]]:
        involvement = Counter(cell for each in self._standing() for cell in each.cells)

        def score(pair: tuple[Cell, Cell]) -> float:
            (row, column), (other_row, other_column) = map(place, pair)
            distance = abs(row - other_row) + abs(column - other_column)
            return self._method.alpha * distance - self._method.beta * sum(involvement[cell] for cell in pair)

        pairs = [(a, b) for a, b in combinations(group.cells, 2) if np.isin(a.codes, b.codes).any()]
        return sorted(pairs, key=score, reverse=True)

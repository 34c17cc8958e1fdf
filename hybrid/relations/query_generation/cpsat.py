"""Ask CP-SAT for an informative query, or for the proof that there is none."""

import math
from typing import Any

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.phrasing import for_solver
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.probabilities import Probabilities
from hybrid.relations.steps import Entailed, GiveUp, Query, Step

QUICK = 0.1  # deterministic seconds for a search that may fail without harm
_DECAY, _LEAST_EFFORT = 0.1, 0.02  # a hard search takes this share of its cost off the effort of later ones
_MOST_SOFT, _COST_LEVELS = 300, 100  # the size and the precision of an objective


class ExactGenerator:
    """Settles literals that no candidate query breaks."""

    def __init__(
        self, beliefs: Beliefs, probabilities: Probabilities, effort: float, rng: np.random.Generator
    ) -> None:
        self._beliefs, self._bias, self._rng = beliefs, beliefs.bias, rng
        self._probabilities, self._effort = probabilities, effort

    def challenge(self, targets: Ints, cells: Ints, reason: str, near: Ints | None = None) -> Step:
        """An informative assignment of `cells` that breaks one of the targets, or why there is none."""
        search = QuerySearch(self._beliefs, targets, cells, self._beliefs.flags([]))
        found = search.solve(self._rng, self._effort, near)
        if search.spent > QUICK:
            self._effort = max(self._effort - search.spent * _DECAY, _LEAST_EFFORT)
        if found is Failure.INFEASIBLE:
            return Entailed(targets, search.by_clauses)
        if isinstance(found, Failure):
            return GiveUp(targets)
        weight = self._probabilities.posterior
        if weight[self._beliefs.base.breaks(found)].sum() - weight[targets].max() > math.log(2):
            # What it breaks besides the target would more likely than not cause a "no".
            search.minimise(weight)
            if not isinstance(better := search.solve(self._rng, QUICK, found), Failure):
                found = better
        return Query(found, reason)


class QuerySearch:
    """The search for values of `cells` that break one of the `targets`, and no known or `kept` literal.

    The clauses, and the literals that follow from the model, are stated only once an assignment breaks one.
    """

    def __init__(self, beliefs: Beliefs, targets: Ints, cells: Ints, kept: Bools) -> None:
        self._beliefs, self._bias, self._cells = beliefs, beliefs.bias, cells
        self._hard = self._bias.within(cells, np.flatnonzero(beliefs.known | kept))
        stated = beliefs.flags(self._hard) & (beliefs.model | kept)
        self._search = Search(self._bias.problem.cells, for_solver(self._bias, stated), cells.tolist())
        self._truths: dict[int, Any] = {}
        self._search.model.add_bool_or([~self._truth(target) for target in targets.tolist()])
        self.by_clauses = False

    @property
    def spent(self) -> float:
        return self._search.spent

    def minimise(self, weight: Floats) -> None:
        """From now on, break as little weight as can be of the likeliest open literals."""
        opened = self._bias.within(self._cells, np.flatnonzero(self._beliefs.open & (weight > 0)))
        soft = opened[np.argsort(-weight[opened], kind="stable")[:_MOST_SOFT]].tolist()
        costs = {k: math.ceil(_COST_LEVELS * weight[k] / weight[soft[0]]) for k in soft}
        self._search.model.maximize(sum(cost * self._truth(literal) for literal, cost in costs.items()))

    def solve(self, rng: np.random.Generator, effort: float, near: Ints | None = None) -> Ints | Failure:
        while not isinstance(found := self._search.solve(int(rng.integers(2**31)), effort, near), Failure):
            broken, rejected = self._hard[self._bias.broken(found, self._hard)], self._beliefs.rejects(found)
            if not len(broken) and not rejected:
                break
            for constraint in for_solver(self._bias, self._beliefs.flags(broken)):
                self._search.require(constraint)
            for clause in self._beliefs.clauses.values() if rejected else ():
                if len(self._bias.within(self._cells, clause)) == len(clause):
                    self._search.model.add_bool_or([self._truth(literal) for literal in clause.tolist()])
                    self.by_clauses = True
        return found

    def _truth(self, literal: int) -> Any:
        if literal not in self._truths:
            self._truths[literal] = self._search.truth(self._bias.constraint(literal))
        return self._truths[literal]

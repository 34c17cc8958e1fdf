"""Ask CP-SAT for an informative question, or for the proof that there is none."""

from typing import Any

import numpy as np

from conacq.constraints import EMPTY
from conacq.phrasing import for_solver
from conacq.problems.expression import Bools, Floats, Ints
from conacq.solving.cpsat import Failure, Search
from hybrid.relations.beliefs import Beliefs

_MOST_SOFT = 300
_COST_UNIT = 1e-4


class Challenge:
    """The search for values of `cells` that break one of the `targets`, and no known or `firm` literal.

    The clauses, and the literals that follow from the model, are stated only once an assignment breaks one.
    """

    def __init__(self, beliefs: Beliefs, targets: Ints, cells: Ints, firm: Bools | None = None) -> None:
        self._beliefs, self._bias, self._cells = beliefs, beliefs.bias, cells
        self._hard = beliefs.known if firm is None else beliefs.known | firm
        stated = self._bias.within(
            cells, np.flatnonzero(beliefs.model if firm is None else beliefs.model | firm)
        )
        flags = np.zeros(self._bias.size, dtype=bool)
        flags[stated] = True
        self._search = Search(self._bias.problem.cells, for_solver(self._bias, flags), cells.tolist())
        self._truths: dict[int, Any] = {}
        self._search.model.add_bool_or([~self._truth(target) for target in targets.tolist()])
        self.by_clauses = False
        self._by_bounds = bool(flags[self._bias.narrow :].any())

    @property
    def by_relations_alone(self) -> bool:
        """Whether no clause and no bound has been stated."""
        return not (self.by_clauses or self._by_bounds)

    @property
    def spent(self) -> float:
        return self._search.spent

    def _truth(self, literal: int) -> Any:
        if literal not in self._truths:
            self._truths[literal] = self._search.truth(self._bias.constraint(literal))
        return self._truths[literal]

    def spare(self, mass: Floats) -> None:
        """From now on, break as little as can be of the likeliest open literals."""
        opened = self._bias.within(self._cells, np.flatnonzero(self._beliefs.open & ~self._hard))
        soft = opened[np.argsort(-mass[opened], kind="stable")[:_MOST_SOFT]]
        costs = np.ceil(mass[soft] / max(_COST_UNIT, mass[soft].max(initial=0) / 100)).astype(int).tolist()
        self._search.model.maximize(
            sum(cost * self._truth(k) for cost, k in zip(costs, soft.tolist(), strict=True))
        )

    def solve(self, rng: np.random.Generator, effort: float, near: Ints | None = None) -> Ints | Failure:
        while True:
            found = self._search.solve(int(rng.integers(2**31)), effort, near)
            if isinstance(found, Failure):
                return found
            hard = self._bias.within(np.flatnonzero(found != EMPTY), np.flatnonzero(self._hard))
            broken = np.zeros(self._bias.size, dtype=bool)
            broken[hard[self._bias.broken(found, hard)]] = True
            covered = bool(self._beliefs.covered(found))
            if not broken.any() and not covered:
                return found
            self._by_bounds |= bool(broken[self._bias.narrow :].any())
            for constraint in for_solver(self._bias, broken):
                self._search.require(constraint)
            for clause in self._clauses_inside() if covered else ():
                self._search.model.add_bool_or([self._truth(literal) for literal in clause.tolist()])
                self.by_clauses = True

    def _clauses_inside(self) -> list[Ints]:
        clauses = self._beliefs.clauses.values()
        return [self._loosest(c) for c in clauses if len(self._bias.within(self._cells, c)) == len(c)]

    def _loosest(self, clause: Ints) -> Ints:
        """The same clause with one bound on each total. Thousands of them can stall CP-SAT past any limit."""
        narrow, bounds = np.split(clause, [np.searchsorted(clause, self._bias.narrow)])
        chains = self._bias.chains.chain_of[bounds - self._bias.narrow]
        return np.append(narrow, bounds[np.diff(chains, append=-1) != 0])

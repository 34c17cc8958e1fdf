"""Ask CP-SAT for a query, or for the proof that there is none. Every method's exact searches are this one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conacq.formulas.term import Ints
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.phrasing import for_solver
from hybrid.hypotheses.hypothesis import Hypothesis, flagged

QUICK = 0.05  # deterministic seconds for a search that other means can replace


class QuerySearch(Search):
    """The search for an assignment that keeps a hypothesis, except on the `exempt` literals.

    If `cells` are given, it fills only those, and keeps only what they could break. `needs_clauses` tells
    whether a clause of K has had to be stated.
    """

    def __init__(
        self,
        hypothesis: Hypothesis,
        rng: np.random.Generator,
        cells: Ints | None = None,
        exempt: Ints | None = None,
    ) -> None:
        self._bias, self._rng = hypothesis.bias, rng
        self.needs_clauses = False
        kept = hypothesis.literals
        if cells is not None:
            kept = self._bias.within(cells, kept, early=True)
        if exempt is not None:
            kept = np.setdiff1d(kept, exempt)
        if len(kept) == len(hypothesis.literals):
            constraints = hypothesis.constraints
        else:
            constraints = for_solver(self._bias, flagged(self._bias, [kept]), hypothesis.bounds)
        super().__init__(self._bias.problem.cells, constraints, cells)

    def keeps(self, literal: int, bound: int = 0) -> Any:
        """A Boolean variable that is true where a literal's level is at most a bound."""
        return self.truth(self._bias.constraint(literal, bound))

    def reach(self, literal: int, levels: range) -> None:
        """Require a literal to have one of some levels, as far as the known constraints allow."""
        self.violate([self._bias.constraint(literal, levels.start - 1)])
        if (most := min(levels.stop - 1, int(self._bias.stated[literal]))) < self._bias.top[literal]:
            self.require(self._bias.constraint(literal, most))

    def find(self, effort: float = QUICK, near: Ints | None = None, **options: Any) -> Ints | Failure:
        """An assignment close to `near`, or else a random one."""
        return self.solve(int(self._rng.integers(2**31)), effort, near, **options)

    def distinct(self, effort: float, near: Ints | None = None, **options: Any) -> Iterator[Ints | Failure]:
        """One assignment after another, and last the reason why there is no more."""
        while not isinstance(found := self.find(effort, near, **options), Failure):
            yield found
            self.exclude(found)
        yield found

    def informative(self, base: ClauseBase, effort: float, near: Ints | None = None) -> Ints | Failure:
        """An assignment that breaks no clause of K in full. A clause is stated only once it is broken."""
        suspects = base.open_suspects
        while not isinstance(found := self.find(effort, near), Failure) and len(suspects.examples):
            kept = suspects.examples[base.levels(found)[suspects.literals] < suspects.levels]
            if not len(broken := np.setdiff1d(suspects.examples, kept)):
                break
            for number in broken:
                _, literals, levels = suspects.where(suspects.examples == number)
                self.model.add_bool_or(list(map(self.keeps, literals.tolist(), (levels - 1).tolist())))
            self.needs_clauses = True
        return found

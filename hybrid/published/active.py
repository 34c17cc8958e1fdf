"""The active learners QuAcq and MQuAcq-2, with FindScope and FindC."""

import logging
from collections.abc import Generator, Iterable
from typing import TypeVar

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.solving.cpsat import Failure, check_deadline
from conacq.solving.search import Search
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.phrasing import for_solver
from hybrid.method import Conclusion, Questions, while_consistent
from hybrid.published.quasi_cliques import missing_edges

logger = logging.getLogger(__name__)

T = TypeVar("T")
Asking = Generator[Ints, bool | None, T]


class _Undecided(Exception):
    """The oracle does not know an answer, or the solver gave none."""


class ActiveLearner:
    """QuAcq. Its learned network is the literals that are confirmed, settled by FindC or assumed."""

    def __init__(self, base: ClauseBase, seed: int, effort: float) -> None:
        self._base, self._bias, self._effort = base, base.bias, effort
        self._cells = base.bias.problem.cells
        self._rng = np.random.default_rng(seed)
        self._settled, self._assumed, self._implied, self._skipped = np.zeros((4, base.bias.size), dtype=bool)
        self._closed = np.zeros(0, dtype=bool), np.zeros(0, dtype=bool)
        self._finished = False

    def assume(self, groups: Iterable[Ints]) -> None:
        """Take the literals of these groups on trust, in place of any others."""
        self._assumed = np.zeros_like(self._assumed)
        for literals in groups:
            self._assumed[literals] = True

    def questions(self) -> Questions:
        return while_consistent(self._base, self._learn())

    def _learn(self) -> Questions:
        while (left := np.flatnonzero(self._open() & ~self._skipped)).size:
            literal = int(self._rng.choice(left))
            example = self._example(literal, left)
            try:
                if not isinstance(example, Failure):
                    yield from self._learn_from(example)
                elif example is Failure.INFEASIBLE and self._has_solution():
                    self._implied[literal] = True
                else:  # a network without a solution implies everything, so ask what is stated
                    yield from self._find_c(self._bias.cells(literal))
            except _Undecided:
                self._skipped[literal] = True
        self._finished = not self._open().any()

    def conclusion(self) -> Conclusion:
        learned = self._learned()
        proved = self._base.confirmed | self._settled
        implied = (self._closure(learned) | self._implied) & ~learned
        return Conclusion(proved, learned & ~proved, implied, self._finished)

    def _learned(self) -> Bools:
        base = self._base.update()
        return base.confirmed | self._settled | (self._assumed & base.possible)

    def _closure(self, learned: Bools) -> Bools:
        """It is dear among ordered cells, and most answers leave it as it is."""
        if not np.array_equal(learned, self._closed[0]):
            self._closed = learned, self._bias.rules.closure(learned)
        return self._closed[1]

    def _open(self) -> Bools:
        return ~self._closure(self._learned()) & ~self._implied & self._base.possible

    def _has_solution(self) -> bool:
        answers = zip(self._base.examples, self._base.labels, strict=True)
        return any(valid and (values != EMPTY).all() for values, valid in answers)

    def _search(self, cells: Ints) -> Search:
        """Assignments to some cells that satisfy what is learned about them."""
        inside = np.zeros(self._bias.size, dtype=bool)
        inside[self._bias.within(cells, np.flatnonzero(self._learned()))] = True
        return Search(self._cells, for_solver(self._bias, inside), cells)

    def _example(self, literal: int, left: Ints) -> Ints | Failure:
        """A random assignment that breaks the literal, over the cells that still have candidates."""
        scopes = [block.scopes[rows].ravel() for block, rows in self._bias.split(left, self._bias.relations)]
        search = self._search(np.unique(np.concatenate(scopes)))
        search.violate([self._bias.constraint(literal)])
        return search.solve(int(self._rng.integers(2**31)), self._effort)

    def _learn_from(self, example: Ints) -> Questions:
        filled = np.flatnonzero(example != EMPTY)
        if not (yield from self._accepts(example, filled)):
            yield from self._learn_one(example, filled)

    def _learn_one(self, example: Ints, rejected: Ints) -> Asking[Ints]:
        scope = yield from self._find_scope(example, rejected[:0], rejected, False)
        yield from self._find_c(scope)
        return scope

    def _accepts(self, example: Ints, cells: Ints) -> Asking[bool]:
        """The verdict on a part of an example. The oracle is asked only if the clause base does not tell."""
        check_deadline()
        values = np.full_like(example, EMPTY)
        values[cells] = example[cells]
        broken = self._base.update().breaks(values)
        if not broken.any():
            return True
        if self._base.rejects(values):
            return False
        logger.info("Asking to test the %d candidates that %d cells break.", broken.sum(), len(cells))
        if (answer := (yield values)) is None:
            raise _Undecided
        return answer

    def _find_scope(self, example: Ints, kept: Ints, rest: Ints, grown: bool) -> Asking[Ints]:
        """A minimal part of `rest` on which, together with `kept`, the example is rejected."""
        if grown and not (yield from self._accepts(example, kept)):
            return rest[:0]
        if len(rest) == 1:
            return rest
        first, second = np.array_split(rest, 2)
        late = yield from self._find_scope(example, np.append(kept, first), second, True)
        early = yield from self._find_scope(example, np.append(kept, late), first, len(late) > 0)
        return np.append(early, late)

    def _find_c(self, scope: Ints) -> Questions:
        """Ask about a scope until the clause base judges all its assignments.

        Whatever breaks a literal that is then still possible is rejected, so those literals are entailed.
        """
        while (left := self._bias.within(scope, np.flatnonzero(~self._learned() & self._base.possible))).size:
            search = self._search(scope)
            holds = {literal: search.truth(self._bias.constraint(literal)) for literal in left.tolist()}
            search.model.add_bool_or([~truth for truth in holds.values()])
            for clause in self._base.clauses.values():
                if len(clause) <= len(holds) and all(literal in holds for literal in clause.tolist()):
                    search.model.add_bool_or([holds[literal] for literal in clause.tolist()])
            search.model.maximize(sum(holds.values()))
            found = search.solve(int(self._rng.integers(2**31)))
            if found is Failure.INFEASIBLE:
                self._settled[left] = True
            elif isinstance(found, Failure):
                raise _Undecided
            else:
                yield from self._accepts(found, scope)


class MultipleLearner(ActiveLearner):
    """MQuAcq-2: it goes on with a rejected example, less the scopes that it has learned from it."""

    def __init__(self, base: ClauseBase, seed: int, effort: float, gamma: float) -> None:
        super().__init__(base, seed, effort)
        self._gamma = gamma

    def _learn_from(self, example: Ints) -> Questions:
        filled = np.flatnonzero(example != EMPTY)
        while not (yield from self._accepts(example, filled)):
            filled = np.setdiff1d(filled, (yield from self._learn_one(example, filled)))
            filled = yield from self._fill_cliques(example, filled)

    def _fill_cliques(self, example: Ints, filled: Ints) -> Asking[Ints]:
        """Ask about the broken pairs that quasi-cliques lack. Returns `filled` less the rejected pairs."""
        while True:
            learned = self._learned()
            broken = self._bias.within(filled, np.flatnonzero(self._base.breaks(example) & ~learned))
            pair = next(missing_edges(self._bias, learned, broken, self._gamma), None)
            if pair is None:
                return filled
            if not (yield from self._accepts(example, pair)):
                yield from self._find_c(pair)
                filled = np.setdiff1d(filled, pair)

"""The active learners QuAcq and MQuAcq-2, with FindScope and FindC."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from conacq.errors import InputError
from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.solving.cpsat import Failure, check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.mutations import on_cells
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.method import Asking, Conclusion, Learner, Query, Settings
from hybrid.parameters import CheckedParameters, Positive
from hybrid.relations.beliefs import Beliefs, network
from hybrid.selection.chance import complete_solutions

Share = Annotated[float, "above 0 and at most 1", lambda share: 0 < share <= 1]


@dataclass(frozen=True)
class QuAcq(CheckedParameters):
    """QuAcq (Bessiere et al., IJCAI 2013): each rejected example is narrowed down to one constraint.

    Parameters
    ----------
    effort
        CP-SAT's deterministic seconds for each example. Past them, a candidate is tested on its scope alone.
    """

    effort: Positive = 0.2

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        """Begin a run."""
        require_support(base, settings)
        return QuAcqLearner(base, settings.seed, self.effort)


@dataclass(frozen=True)
class MQuAcq2(QuAcq):
    """MQuAcq-2 (Tsouros, Stergiou and Bessiere, CP 2019): several constraints from each rejected example.

    Parameters
    ----------
    gamma
        Cells form a quasi-clique if this share of their pairs is learned. Its other pairs are tried first.
    """

    gamma: Share = 0.8

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        require_support(base, settings)
        return MQuAcq2Learner(base, settings.seed, self)


def require_support(base: ClauseBase, settings: Settings, active: bool = True) -> None:
    """Refuse the settings and the languages that the published methods cannot honour."""
    if active and not settings.partial:
        raise InputError("this method asks about partial assignments; allow them, or use the default method")
    if settings.max_cells is not None and settings.max_cells < len(base.bias.problem.cells):
        raise InputError("this method cannot limit the size of its questions; use the default method")
    if base.bias.bounds:
        raise InputError(
            "this method handles no kind such as Sum or Count; name a language such as the comparisons"
        )


class _Undecided(Exception):
    """The oracle does not know an answer, the solver gave none, or the version space has collapsed."""


class QuAcqLearner:
    """The paper's learned network is the model of the beliefs, and its bias is their open literals."""

    def __init__(self, base: ClauseBase, seed: int, effort: float) -> None:
        self._base, self._bias, self._effort = base, base.bias, effort
        self._rng = np.random.default_rng(seed)
        self._beliefs = Beliefs(base, "rules")
        self._finished = False

    def conclusion(self) -> Conclusion:
        """Whatever FindC has settled is proved."""
        beliefs = self._beliefs
        proved = self._base.update().confirmed | beliefs.proved
        implied = beliefs.known & ~beliefs.model & beliefs.stands
        return Conclusion(proved=proved, implied=implied, finished=self._finished)

    def questions(self) -> Asking[None]:
        """Ask until no candidate is left, or no model in the language fits the evidence."""
        while self._base.consistent and len(candidates := np.flatnonzero(self._beliefs.wanted)):
            literal = int(self._rng.choice(candidates))
            example = self._generate_example(literal, candidates)
            try:
                if not isinstance(example, Failure):
                    yield from self._learn_from(example, np.flatnonzero(example != EMPTY))
                elif example is Failure.INFEASIBLE and len(complete_solutions(self._base, 1)):
                    self._beliefs.entail(np.array([literal]), by_clauses=False)
                else:
                    # A network without a solution implies everything, so ask what is stated.
                    yield from self._find_c(self._bias.cells(literal))
            except _Undecided:
                self._beliefs.given_up[literal] = True
        self._finished = not self._beliefs.open.any()

    def _learn_from(self, example: Ints, cells: Ints) -> Asking[None]:
        if not (yield from self._ask(example, cells)):
            scope = yield from self._find_scope(example, cells[:0], cells, has_grown=False)
            yield from self._find_c(scope)

    def _generate_example(self, literal: int, candidates: Ints) -> Ints | Failure:
        """A random assignment that breaks a literal, over the cells that still have candidates."""
        scopes = [block.scopes[rows] for block, rows in self._bias.split(candidates, self._bias.relations)]
        cells = np.unique(np.concatenate(scopes, axis=None))
        search = QuerySearch(network(self._base, self._beliefs.model), self._rng, cells)
        search.violate([self._bias.constraint(literal)])
        return search.find(self._effort)

    def _ask(self, example: Ints, cells: Ints) -> Asking[bool]:
        """The verdict on a part of an example. The oracle is asked only if the clause base does not tell."""
        check_deadline()
        values = on_cells(example, cells)
        if not (broken := np.count_nonzero(self._base.breaks(values))):
            return True
        if self._base.rejects(values):
            return False
        answer = yield Query(values, f"to test the {broken} candidates that {len(cells)} cells break")
        self._beliefs.update()
        if answer is None or not self._base.consistent:
            raise _Undecided
        return answer

    def _find_scope(self, example: Ints, kept: Ints, rest: Ints, has_grown: bool) -> Asking[Ints]:
        """A minimal part of `rest` on which, together with `kept`, the example is rejected."""
        if has_grown and not (yield from self._ask(example, kept)):
            return rest[:0]
        if len(rest) == 1:
            return rest
        first, second = np.array_split(rest, 2)
        late = yield from self._find_scope(example, np.append(kept, first), second, has_grown=True)
        early = yield from self._find_scope(example, np.append(kept, late), first, has_grown=len(late) > 0)
        return np.append(early, late)

    def _find_c(self, scope: Ints) -> Asking[None]:
        """Ask about a scope until the clause base judges all its assignments.

        Whatever breaks a literal that is then still possible is rejected, so those literals are entailed.
        """
        base, beliefs = self._base, self._beliefs
        while len(left := self._bias.within(scope, np.flatnonzero(base.possible & ~beliefs.model))):
            search = QuerySearch(network(base, beliefs.model), self._rng, scope)
            kept = [search.keeps(literal) for literal in left.tolist()]
            search.model.add_bool_or([~each for each in kept])
            search.model.maximize(sum(kept))
            found = search.informative(base, math.inf)
            if found is Failure.INFEASIBLE:
                beliefs.entail(left, by_clauses=True)
            elif isinstance(found, Failure):
                raise _Undecided
            else:
                yield from self._ask(found, scope)


class MQuAcq2Learner(QuAcqLearner):
    """It goes on with a rejected example, less the scopes that it has learned from it."""

    def __init__(self, base: ClauseBase, seed: int, method: MQuAcq2) -> None:
        super().__init__(base, seed, method.effort)
        self._gamma = method.gamma

    def _learn_from(self, example: Ints, cells: Ints) -> Asking[None]:
        while not (yield from self._ask(example, cells)):
            scope = yield from self._find_scope(example, cells[:0], cells, has_grown=False)
            yield from self._find_c(scope)
            cells = np.setdiff1d(cells, scope)
            while (pair := self._missing_edge(example, cells)) is not None:
                if not (yield from self._ask(example, pair)):
                    yield from self._find_c(pair)
                    cells = np.setdiff1d(cells, pair)

    def _missing_edge(self, example: Ints, cells: Ints) -> Ints | None:
        """The scope of a broken binary candidate that lies in a quasi-clique of its own relation."""
        bias, learned = self._bias, self._beliefs.model
        broken = bias.within(cells, np.flatnonzero(self._base.breaks(example) & ~learned))
        for block, rows in bias.split(broken, [block for block in bias.relations if block.arity == 2]):
            edges = np.zeros((len(example), len(example)), dtype=bool)
            first, second = block.scopes[learned[block.start : block.stop]].T
            edges[first, second] = edges[second, first] = True
            pairs = block.scopes[rows]
            for pair in pairs[(edges[pairs[:, 0]] & edges[pairs[:, 1]]).any(axis=1)]:
                if _in_quasi_clique(edges, pair, self._gamma):
                    return np.asarray(pair)
        return None


def _in_quasi_clique(edges: Bools, pair: Ints, gamma: float) -> bool:
    """Start from all common neighbours, and drop the least connected until the set is dense enough."""
    neighbours = np.flatnonzero(edges[pair[0]] & edges[pair[1]])
    while len(neighbours):
        members = np.append(neighbours, pair)
        degrees = edges[np.ix_(members, members)].sum(axis=1)
        if degrees.sum() >= gamma * len(members) * (len(members) - 1):
            return True
        neighbours = np.delete(neighbours, degrees[:-2].argmin())
    return False

"""The strategy for an oracle that judges complete assignments only."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Proposal
from hybrid.relations.first_solution import guess
from hybrid.relations.query_generation.candidates import mutants
from hybrid.relations.query_generation.cpsat import QUICK, QuerySearch
from hybrid.relations.state import State
from hybrid.relations.steps import Assume, Query, Step

_MOST_TARGETS, _MOST_MOVES = 20, 4  # limits on the work for one query
_EXPLORING = "to test open candidates near the known solutions"


class CompleteQueries:
    """A complete assignment breaks much besides what it tests, and a "no" could be due to any of it.

    So the proposed families are first assumed, and all else is decided among their solutions. They are probed
    last, when little else is left to explain a "no".
    """

    def __init__(self, state: State) -> None:
        self._state, self._beliefs, self._bias, self._rng = state, state.beliefs, state.bias, state.rng
        self._cells = np.arange(len(self._bias.problem.cells))
        self._refuted: int | None = None  # how many groups had fallen when the others were last assumed
        self._proved_tentatively = self._beliefs.flags([])

    def steps(self) -> Iterator[Step]:
        """The learner carries out each step before it takes the next, and stops at the first query."""
        beliefs, trust, solutions = self._beliefs, self._state.trust, self._state.solutions()
        if not len(solutions):
            if candidate := guess(self._state):
                yield Query(candidate.values, "to find a first solution")
        elif self._refuted != len(trust.refuted):
            self._refuted = len(trust.refuted)
            yield Assume(trust.flags(trust.due))
        yield from self._state.backbone_steps()
        while beliefs.wanted.any():
            self._state.estimate()
            due = [family for family in trust.due if beliefs.wanted[family.literals].any()]
            yield self._probe(due[0], solutions) if due and len(solutions) else self._explore(solutions)
            yield from self._state.backbone_steps()
        if beliefs.tentative.any():
            self._proved_tentatively = beliefs.proved.copy()
            yield Assume(beliefs.flags([]))

    def _explore(self, solutions: Ints) -> Step:
        """Look for an even chance of a "yes" near known assignments, and then with the solver."""
        state, wanted = self._state, self._beliefs.wanted
        best = state.scorer.most_balanced(self._neighbours(solutions), wanted)
        if best and best.doubt > state.parameters.balanced:
            return Query(best.values, _EXPLORING)
        targets, near = self._targets(solutions)
        step = state.exact.challenge(targets, self._cells, _EXPLORING, near)
        if not isinstance(step, Query):
            return step
        best = state.scorer.most_balanced(np.array([step.values, *([best.values] if best else [])]), wanted)
        for _ in range(_MOST_MOVES):  # a query that is nearly sure of a "yes" can afford to break more
            if best is None or best.yes < 1 - state.parameters.lopsided:
                break
            queries = np.vstack([best.values, self._neighbours(best.values[None])])
            best = state.scorer.most_balanced(queries, wanted)
        return Query(best.values, _EXPLORING) if best else step

    def _neighbours(self, solutions: Ints) -> Ints:
        """Mutants of the solutions and of the rejected assignment in focus, changed at likely literals."""
        beliefs, weight = self._beliefs, self._state.probabilities.posterior
        rejected = [beliefs.base.examples[number] for number in list(beliefs.clauses)[:1]]
        sources = np.array([*solutions, *rejected * (1 + len(solutions) // 2)]).reshape(-1, len(self._cells))
        sources = sources[(sources != EMPTY).all(axis=1)]
        if not len(sources):
            return np.asarray(sources)
        wanted = np.flatnonzero(beliefs.wanted)
        likely = self._rng.choice(wanted, _MOST_TARGETS, p=weight[wanted] / weight[wanted].sum())
        cells = np.concatenate([self._bias.cells(literal) for literal in likely.tolist()])
        return mutants(self._bias.problem, sources, cells, self._rng)

    def _targets(self, solutions: Ints) -> tuple[Ints, Ints]:
        """Some literals for the solver to break one of, and an assignment for it to start from."""
        beliefs, weight = self._beliefs, self._state.probabilities.posterior
        for number, clause in beliefs.clauses.items():
            if len(clause := clause[beliefs.wanted[clause]]):
                return clause[[weight[clause].argmax()]], beliefs.base.examples[number]
        near = self._state.greedy().partial(None)
        targets = np.flatnonzero(beliefs.base.breaks(near) & beliefs.wanted)
        if not len(targets):
            targets = np.flatnonzero(beliefs.wanted)
        if len(solutions):
            near = np.where(near == EMPTY, self._rng.choice(solutions), near)
        return np.sort(targets[np.argsort(-weight[targets], kind="stable")[:_MOST_TARGETS]]), near

    def _probe(self, family: Proposal, solutions: Ints) -> Step:
        """Break one of a family's literals, if possible without breaking another family."""
        state, literal = self._state, self._state.sampler.member(family)
        target, near = np.array([literal]), self._rng.choice(solutions)
        reason = f"to probe a family at {self._bias.constraint(literal)}"
        if len(family.literals) > 1:
            rivals = self._rivals(family)
            queries = mutants(self._bias.problem, solutions, self._bias.cells(literal), self._rng)
            queries = queries[~self._bias.broken(queries, np.flatnonzero(rivals)).any(axis=1)]
            if best := state.scorer.likeliest(queries, self._beliefs.flags(literal)):
                return Query(best.values, reason, family)
            found = QuerySearch(self._beliefs, target, self._cells, rivals).solve(self._rng, QUICK, near)
            if not isinstance(found, Failure):
                return Query(found, reason, family)
        step = state.exact.challenge(target, self._cells, reason, near)
        return step._replace(probed=family) if isinstance(step, Query) else step

    def _rivals(self, family: Proposal) -> Bools:
        """The likely literals that could explain a "no" as well, and that the family does not entail."""
        trust = self._state.trust
        rivals = self._proved_tentatively | trust.flags(
            other for other in trust.due if other.pattern and other.pattern.selection.shape != "stencil"
        )
        return rivals & self._beliefs.open & ~self._bias.rules.closure(self._beliefs.flags(family.literals))

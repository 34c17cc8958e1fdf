"""The strategy for an oracle that can judge empty cells."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import EMPTY
from conacq.version_space.bias import Proposal
from hybrid.relations.find_scope import FindScope
from hybrid.relations.query_generation.candidates import combinations
from hybrid.relations.state import State
from hybrid.relations.steps import Entailed, Query, Step

_MOST_COMBINATIONS, _MOST_SCORED = 400, 150  # limits on the candidate queries for one literal
_STALE = 0.01  # the share of a probe's chance of a "yes" that is worth giving for a value used once less


class PartialQueries:
    """Probe the families, find the cause of each "no", ask about the rest in batches, and then one by one."""

    def __init__(self, state: State) -> None:
        self._state, self._beliefs, self._bias, self._rng = state, state.beliefs, state.bias, state.rng
        self._find_scope = FindScope(state)
        self._probed: Proposal | None = None

    def steps(self) -> Iterator[Step]:
        """The learner carries out each step before it takes the next, and stops at the first query.

        The backbone waits for FindScope. It would explain a "no" without telling which constraint the target
        states, and finding that one would then cost another "no".
        """
        yield from self._probes()
        yield from self._find_scope.queries()
        yield from self._state.backbone_steps()
        yield from self._batch()
        yield from self._one_by_one()

    def _probes(self) -> Iterator[Step]:
        state = self._state
        for family in (each for each in state.trust.due if self._beliefs.wanted[each.literals].any()):
            yield from state.backbone_steps()
            if family is not self._probed:
                state.estimate()
                self._probed = family
            while self._beliefs.wanted[family.literals].any():
                literal = state.sampler.member(family)
                step = self._on_scope(literal, f"to probe a family at {self._bias.constraint(literal)}")
                if isinstance(step, Query):
                    state.sampler.use(step.values)
                    step = step._replace(probed=family)
                yield step
        self._probed = None

    def _batch(self) -> Iterator[Query]:
        self._state.estimate()
        values = self._state.greedy().partial(self._state.settings.max_cells)
        if (values != EMPTY).any() and not self._beliefs.rejects(values):
            yield Query(values, 'to test many open candidates at once, at about an even chance of a "yes"')

    def _one_by_one(self) -> Iterator[Step]:
        literals = np.flatnonzero(self._beliefs.wanted)
        for literal in literals[np.argsort(-self._state.probabilities.posterior[literals], kind="stable")]:
            if self._beliefs.wanted[literal]:
                yield self._on_scope(int(literal), f"to decide {self._bias.constraint(literal)}")

    def _on_scope(self, literal: int, reason: str) -> Step:
        """A query on a literal's own cells that breaks it and little else, or why there is none."""
        state, cells, target = self._state, self._bias.cells(literal), np.array([literal])
        blank = np.full(len(self._bias.problem.cells), EMPTY)
        queries, are_all = combinations(self._bias, blank, cells, self._rng, _MOST_COMBINATIONS)
        queries = queries[self._bias.broken(queries, target)[:, 0]]
        if not are_all:
            queries = self._rng.permutation(queries)[:_MOST_SCORED]
        yes = state.scorer.chances(queries, self._beliefs.flags(literal))
        best = state.scorer.best(queries, yes, yes * np.exp(-_STALE * state.sampler.uses(queries)))
        if are_all:
            return Query(best.values, reason) if best else Entailed(target, by_clauses=bool(yes.any()))
        if best and best.yes > state.parameters.lopsided * np.exp(-state.probabilities.posterior[literal]):
            return Query(best.values, reason)
        return state.exact.challenge(target, cells, reason)

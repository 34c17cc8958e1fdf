"""Find the cause of a "no", as QuAcq's FindScope and FindC do, but by halving the probability."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from hybrid.relations.query_generation.candidates import combinations, parts
from hybrid.relations.query_generation.scoring import Candidate
from hybrid.relations.state import State
from hybrid.relations.steps import Query

_MOST_CLAUSES, _MOST_SCOPES, _MOST_COMBINATIONS = 2, 3, 60  # limits on the work for one query


class FindScope:
    """Splits the clause of a rejected query until one suspect is left, or no query tells them apart."""

    def __init__(self, state: State) -> None:
        self._state, self._beliefs = state, state.beliefs
        self._unsplit: set[tuple[int, int]] = set()  # clauses, by number and length

    def queries(self) -> Iterator[Query]:
        state, beliefs = self._state, self._beliefs
        fresh = ((k, each) for k, each in beliefs.clauses.items() if (k, len(each)) not in self._unsplit)
        for number, clause in islice(fresh, _MOST_CLAUSES):
            state.estimate(number)
            suspects = clause[np.argsort(-state.probabilities.weight[clause], kind="stable")]
            best = self._split(beliefs.base.examples[number], suspects)
            if best and best.doubt > state.parameters.lopsided:
                yield Query(
                    best.values, f'to find which of {len(clause):,} candidates caused an earlier "no"'
                )
            self._unsplit.add((number, len(clause)))

    def _split(self, rejected: Ints, suspects: Ints) -> Candidate | None:
        """The most balanced part of the rejected query, or else new values for a likely suspect's cells."""
        state, bias = self._state, self._state.bias
        wanted = self._beliefs.flags(suspects) & self._beliefs.wanted
        queries = [parts(bias, rejected, suspects, state.rng, state.settings.max_cells)]
        best = state.scorer.most_balanced(queries[0], wanted)
        if best and best.doubt > state.parameters.balanced:
            return best
        blank = np.full_like(rejected, EMPTY)
        for literal in suspects[:_MOST_SCOPES].tolist():
            queries.append(combinations(bias, blank, bias.cells(literal), state.rng, _MOST_COMBINATIONS)[0])
        return state.scorer.most_balanced(np.concatenate(queries), wanted)

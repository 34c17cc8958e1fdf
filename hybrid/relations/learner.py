"""Ask until nothing is open, then check the model on its own solutions."""

from itertools import islice

import numpy as np

from conacq.formulas.term import Ints
from conacq.solving.cpsat import Failure, check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import stands
from hybrid.hypotheses.mutations import count_assignments
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.method import GAVE_UP, NO_GUESS, NO_SOLUTION, Asking, Conclusion, Query, Settings
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import network
from hybrid.relations.complete_queries import CompleteQueries
from hybrid.relations.partial_queries import PartialQueries
from hybrid.selection.chance import complete_solutions

_UNSOLVED = "The solver found no solution of the model in its time, so none was put to the oracle."
_COUNTABLE = 10**6  # assignments; among more, counting the solutions would take too long
_EFFORT = 1.0  # deterministic seconds for one solution


class RelationLearner:
    """It decides every candidate of a language of relations, or takes it on trust with its family."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self._base, self._settings, self._parameters = base, settings, parameters
        strategy = PartialQueries if settings.partial else CompleteQueries
        self._generator = strategy(base, settings, parameters)
        self._beliefs, self._trust = self._generator.beliefs, self._generator.trust
        self._skipped = self._beliefs.flags()
        self._notes: list[str] = []
        self._fruitless = 0  # answers in a row that decided nothing
        self._has_stalled = self._finished = False

    def questions(self) -> Asking[None]:
        """Ask until the model has passed its check, or no model in the language fits the evidence."""
        while not self._finished:
            while not self._gives_up() and (query := self._next_query()):
                yield from self._ask(query)
            if not self._base.consistent:
                return
            if self._beliefs.open.any() or self._trust.tentative.any():
                self._notes = self._notes or [GAVE_UP]
                return
            failure = yield from self._check_solutions()
            self._trust.update()
            if failure is Failure.INFEASIBLE and self._trust.trusted:
                self._trust.withdraw()
            elif not self._beliefs.open.any() and self._base.consistent:
                self._finished = True
                if failure:
                    self._notes.append(NO_SOLUTION if failure is Failure.INFEASIBLE else _UNSOLVED)

    def _next_query(self) -> Query | None:
        """The strategy's first query. On its way there it settles the literals that need none."""
        while self._beliefs.wanted.any() or self._trust.tentative.any():
            check_deadline()
            if query := next(self._generator.queries(), None):
                return query
        return None

    def _ask(self, query: Query) -> Asking[None]:
        beliefs, trust = self._beliefs, self._trust
        before = self._progress()
        if (yield query) is None:
            # A literal is left undecided after the second "don't know" about it.
            tested = self._base.breaks(query.values) & beliefs.wanted
            beliefs.given_up |= tested & self._skipped
            self._skipped |= tested
        trust.update()
        self._fruitless = self._fruitless + 1 if self._progress() == before else 0
        self._has_stalled |= self._fruitless >= self._parameters.stall and not self._lacks_solution()
        if self._has_stalled and beliefs.clauses and not trust.exhaustive and not trust.due:
            self._generator.estimate()
            chances = -np.expm1(-self._generator.probabilities.posterior * beliefs.wanted)
            if chances.max() > self._parameters.likely:
                trust.propose_single(int(chances.argmax()))

    def _check_solutions(self) -> Asking[Failure | None]:
        """Put some of the model's solutions to the oracle, or all if they are few. Returns why it has none.

        A "no" then contradicts the evidence, which shows that the language cannot say what the oracle means.
        """
        checks, few = self._parameters.checks, self._parameters.few_solutions
        # The random numbers start anew, so that a resumed run finds the solutions that it has asked about.
        rng = np.random.default_rng(self._settings.seed)
        found: list[Ints | Failure] = []
        wanted = few + 1
        if count_assignments(self._base.bias.problem) > _COUNTABLE:
            found += self._generator.greedy.solutions(checks, rng)
            wanted = checks - len(found)
        if wanted:
            search = QuerySearch(network(self._base, self._beliefs.model), rng)
            found += islice(search.distinct(_EFFORT), wanted)
        solutions = [each for each in found if not isinstance(each, Failure)]
        for values in solutions[: few if len(solutions) <= few else checks]:
            if self._base.update().consistent:
                yield Query(values, "to check a solution of the finished model")
        return found[0] if isinstance(found[0], Failure) else None

    def _progress(self) -> tuple[int, int, int]:
        return int(self._base.possible.sum()), int(self._base.confirmed.sum()), len(self._trust.trusted)

    def _lacks_solution(self) -> bool:
        return not self._settings.partial and not len(complete_solutions(self._base, 1))

    def _gives_up(self) -> bool:
        guesses, patience = self._parameters.guesses, self._parameters.patience
        if self._fruitless >= guesses and self._lacks_solution():
            self._notes = [NO_GUESS.format(guesses)]
        elif self._fruitless >= patience:
            self._notes = [f"{patience} answers in a row decided nothing, so the rest was left undecided."]
        return bool(self._notes) or not self._base.update().consistent

    def conclusion(self) -> Conclusion:
        """The beliefs may lag one answer behind the base, so leave out what that answer has undermined."""
        base, beliefs, trust = self._base.update(), self._beliefs, self._trust
        proved = base.confirmed.copy()
        assumed, likely = trust.flags(trust.trusted), trust.flags(trust.suggested)
        if beliefs.stands and trust.tentative.any():
            likely |= beliefs.model
        elif beliefs.stands and beliefs.assumed.any():
            assumed |= beliefs.proved
        elif beliefs.stands:
            proved |= beliefs.proved
        return Conclusion(
            proved=proved,
            assumed=assumed & ~proved,
            likely=likely & ~proved & ~assumed & (not self._finished),
            implied=beliefs.known & ~beliefs.model & beliefs.stands,
            rules=[family for family in trust.trusted if stands(family, base)],
            finished=self._finished,
            refuted=trust.refutations(),
            notes=tuple(self._notes),
            takes_suggestions=True,
        )

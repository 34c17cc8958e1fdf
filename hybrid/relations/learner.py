"""Ask until nothing is open, then check the model on its own solutions."""

import logging

import numpy as np

from conacq.formulas.term import Bools
from conacq.solving.cpsat import check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import GAVE_UP, NO_SOLUTION, Conclusion, Questions, Settings, while_consistent
from hybrid.parameters import Parameters
from hybrid.relations.complete_queries import CompleteQueries
from hybrid.relations.final_check import final_check
from hybrid.relations.partial_queries import PartialQueries
from hybrid.relations.state import State
from hybrid.relations.steps import Assume, Entailed, GiveUp, Query

logger = logging.getLogger(__name__)


class RelationLearner:
    """Carries out the steps that its strategy suggests. Nothing else changes the beliefs or the trust."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self._base, self._parameters = base, parameters
        self._state = state = State(base, settings, parameters)
        self._beliefs, self._trust = state.beliefs, state.trust
        self._strategy = PartialQueries(state) if settings.partial else CompleteQueries(state)
        self._skipped = self._beliefs.flags([])
        self._notes: list[str] = []
        self._fruitless = 0  # answers in a row that decided nothing
        self._has_stalled = self._finished = False
        self._update(self._beliefs.tentative)

    def questions(self) -> Questions:
        return while_consistent(self._base, self._learn())

    def conclusion(self) -> Conclusion:
        """The beliefs may lag one answer behind the base, so leave out what that answer has undermined."""
        base, beliefs, trust = self._base.update(), self._beliefs, self._trust
        proved, assumed = base.confirmed.copy(), trust.flags(filter(trust.stands, trust.trusted))
        likely, implied = trust.flags(filter(trust.stands, trust.suggested)), beliefs.flags([])
        if base.possible[beliefs.assumed].all():
            implied = beliefs.known & ~beliefs.model
            if beliefs.tentative.any():
                likely |= beliefs.model
            elif beliefs.assumed.any():
                assumed |= beliefs.proved
            else:
                proved |= beliefs.proved
        likely = beliefs.flags([]) if self._finished else likely & ~proved & ~assumed
        refuted, notes = tuple(trust.refutations()), tuple(self._notes)
        rules = tuple(filter(trust.stands, trust.trusted))
        return Conclusion(
            proved, assumed & ~proved, implied, self._finished, refuted, notes, likely, True, rules
        )

    def _learn(self) -> Questions:
        beliefs = self._beliefs
        while not self._finished:
            while not self._gives_up() and (query := self._next_query()):
                yield from self._ask(query)
            if beliefs.open.any() or beliefs.tentative.any():
                self._notes = self._notes or [GAVE_UP]
                return
            notes = yield from final_check(self._state)
            self._update(beliefs.tentative)
            if NO_SOLUTION in notes and self._trust.trusted:
                self._trust.withdraw()
                self._update(beliefs.tentative)
            elif not beliefs.open.any():
                self._notes += notes
                self._finished = True

    def _next_query(self) -> Query | None:
        """Carry out the strategy's steps up to its first query. None means that nothing is left to ask."""
        while self._beliefs.wanted.any() or self._beliefs.tentative.any():
            for step in self._strategy.steps():
                check_deadline()
                match step:
                    case Query():
                        return step
                    case Entailed(literals, by_clauses):
                        self._beliefs.entail(literals, by_clauses)
                    case GiveUp(literals):
                        self._beliefs.give_up(literals)
                    case Assume(tentative):
                        self._update(tentative)
        return None

    def _ask(self, query: Query) -> Questions:
        beliefs, before = self._beliefs, self._progress()
        if query.probed:
            self._trust.expect(query.probed)
        logger.info("Asking %s.", query.reason)
        if (yield query.values) is None:
            # A literal is left undecided after the second "don't know" about it.
            tested = self._base.breaks(query.values) & beliefs.wanted
            beliefs.give_up(np.flatnonzero(tested & self._skipped))
            self._skipped |= tested
        self._update(beliefs.tentative)
        self._fruitless = self._fruitless + 1 if self._progress() == before else 0
        if self._fruitless >= self._parameters.stall and not self._lacks_solution():
            self._has_stalled = True
        if self._has_stalled and beliefs.clauses and not self._trust.exhaustive and not self._trust.due:
            self._propose_likeliest()

    def _update(self, tentative: Bools) -> None:
        """Take in the answers so far. Families are trusted one at a time, since one may imply the next."""
        trust = self._trust
        trust.review()
        self._beliefs.assume(trust.flags(trust.trusted), tentative)
        while trust.promote():
            self._beliefs.assume(trust.flags(trust.trusted), tentative)

    def _propose_likeliest(self) -> None:
        self._state.estimate()
        chances = -np.expm1(-self._state.probabilities.posterior * self._beliefs.wanted)
        if chances[literal := int(chances.argmax())] > self._parameters.likely:
            self._trust.propose_single(literal)
            self._update(self._beliefs.tentative)

    def _progress(self) -> tuple[int, int, int]:
        return int(self._base.possible.sum()), int(self._base.confirmed.sum()), len(self._trust.trusted)

    def _lacks_solution(self) -> bool:
        return not self._state.settings.partial and not len(self._state.solutions())

    def _gives_up(self) -> bool:
        guesses, patience = self._parameters.guesses, self._parameters.patience
        if self._fruitless >= guesses and self._lacks_solution():
            self._notes = [f"No solution was found in {guesses} questions. One example solution would help."]
        elif self._fruitless >= patience:
            self._notes = [f"{patience} answers in a row decided nothing, so the rest was left undecided."]
        return bool(self._notes)

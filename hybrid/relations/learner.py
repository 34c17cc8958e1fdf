"""The default method: ask until nothing is open, then check the model on its own solutions."""

from dataclasses import dataclass

import numpy as np

from conacq.problems.expression import Ints
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Conclusion, Learner, Questions, Settings
from hybrid.relations.check import NO_SOLUTION, check
from hybrid.relations.complete import CompleteQuestions
from hybrid.relations.partial import PartialQuestions
from hybrid.relations.state import State

# Numbers of answers in a row that decide nothing, after which the learner...
STALL = 40  # starts to take single literals on trust,
GUESSES = 200  # gives up looking for a first solution,
PATIENCE = 1_000  # and gives up in any case.
_LIKELY = 1.0  # of mass
_SKIPS = 2  # of questions on a literal, after which it is left undecided


@dataclass(frozen=True)
class Hybrid:
    """The default method. It has no parameters."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        return HybridLearner(base, settings)


class HybridLearner:
    def __init__(self, base: ClauseBase, settings: Settings) -> None:
        self._base, self._state = base, State(base, settings)
        self._chooser = (PartialQuestions if settings.partial else CompleteQuestions)(self._state)
        self._skips = np.zeros(base.bias.size, dtype=np.int8)
        self._notes: list[str] = []
        self._stall = 0
        self._impatient = self._finished = False

    def questions(self) -> Questions:
        state, beliefs = self._state, self._state.beliefs
        while not self._finished:
            yield from self._ask()
            if beliefs.open.any() or state.trust.hoped.any():
                self._notes = self._notes or ["The oracle or the solver gave up on what is undecided."]
                return
            notes = yield from check(state)
            state.catch_up()  # which may withdraw some trust
            if NO_SOLUTION in notes and state.trust.trusted:
                state.trust.withdraw()
            elif not beliefs.open.any():
                self._notes += notes
                self._finished = True

    def _ask(self) -> Questions:
        state = self._state
        while not self._gives_up() and (question := self._chooser.choose()) is not None:
            before = self._progress()
            if (yield question) is None:
                self._pass_over(question)
            state.catch_up()
            self._stall = (self._stall + 1) * (self._progress() == before)
            self._adopt()

    def conclusion(self) -> Conclusion:
        self._state.catch_up()
        beliefs, trust = self._state.beliefs, self._state.trust
        proved = self._base.confirmed | (beliefs.proved & ~beliefs.assumed.any())
        assumed = trust.assumed | (beliefs.proved & ~trust.hoped.any())
        return Conclusion(
            proved,
            assumed & ~proved,
            beliefs.known & ~beliefs.model,
            self._finished,
            tuple(trust.refuted),
            tuple(self._notes),
            (beliefs.model | trust.likely) & ~proved & ~assumed & (not self._finished),
        )

    def _progress(self) -> tuple[int, int, int]:
        base = self._base
        return int(base.possible.sum()), int(base.confirmed.sum()), len(self._state.trust.trusted)

    def _is_searching(self) -> bool:
        return not self._state.settings.partial and not len(self._state.solutions())

    def _gives_up(self) -> bool:
        if self._stall >= GUESSES and self._is_searching():
            self._notes = [f"No solution was found in {GUESSES} questions. One example solution would help."]
        elif self._stall >= PATIENCE:
            self._notes = [f"{PATIENCE} answers in a row decided nothing, so the rest was left undecided."]
        return bool(self._notes)

    def _adopt(self) -> None:
        """Once proofs have stalled, let the likeliest literals earn trust one by one."""
        state, trust = self._state, self._state.trust
        self._impatient = (self._impatient or self._stall >= STALL) and not self._is_searching()
        if self._impatient and not trust.exhaustive and not trust.due and state.beliefs.clauses:
            state.weigh()
            mass = state.odds.posterior * state.beliefs.wanted
            if mass.max() > _LIKELY:
                trust.adopt(int(mass.argmax()))

    def _pass_over(self, question: Ints) -> None:
        """After "don't know", give up on the likeliest literals of the question if that happens again."""
        beliefs = self._state.beliefs
        tested = self._base.breaks(question) & beliefs.wanted
        if not tested.any():
            tested = self._base.breaks(question) & beliefs.open
        self._skips[tested] = np.minimum(self._skips[tested] + 1, _SKIPS)
        beliefs.stuck |= self._skips == _SKIPS

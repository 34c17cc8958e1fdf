"""Choose the next question: challenge the hypothesis, prove it where that is cheap, and audit it."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from conacq.rules.account import Audit
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Bias
from hybrid.method import GAVE_UP
from hybrid.queries.audit import Auditor
from hybrid.queries.challenge import Challenger
from hybrid.queries.context import Context, Question
from hybrid.queries.proof import Prover, every_assignment, space


class Agenda:
    """What is left to ask about a hypothesis.

    Attributes
    ----------
    passed
        The answers in a row that the hypothesis has predicted.
    closed, exact, is_empty, obstacle
        Once no question is left: whether every candidate is decided, whether every rule is proved, whether the
        hypothesis has no solution, and what kept the run from its end, if anything did.
    """

    def __init__(self, bias: Bias, passed: Audit) -> None:
        self.passed, self.prover = passed, Prover(bias)
        self._challenger = Challenger()
        self._auditor = Auditor(self._challenger)
        self.closed = self.exact = self.is_empty = False
        self.obstacle = ""

    def start_over(self, bias: Bias, loosened: bool) -> None:
        """Begin on another hypothesis. Unless it has `loosened` a rule, what was implied still is."""
        self.passed, self.prover = Audit(0, 0), Prover(bias)
        if loosened:
            self._challenger.loosen()
            self._auditor.loosen()

    def next(self, context: Context) -> Question | None:
        """The question of the first step that has one."""
        return next(self._questions(context), None)

    def _questions(self, context: Context) -> Iterator[Question]:
        parameters, settings, problem = context.parameters, context.settings, context.base.bias.problem
        audit = parameters.audit if settings.audit is None else settings.audit
        if not len(context.solutions) and not settings.partial:
            yield from self._guesses(context)
        yield from self._challenger.questions(context, thorough=False)
        if settings.partial and settings.max_cells:
            yield from self._auditor.small_questions(context)
        # A missing rule mostly shows in the first few solutions, and would start the audit again.
        yield from self._audit(
            context, max(min(parameters.first_solutions, audit // 2), parameters.checks), 0
        )
        if problem.broad and self.passed.solutions < audit:
            yield from self._auditor.probes(context)
        yield from self._challenger.questions(context, thorough=True)
        yield from self._proof(context, audit)
        if not problem.broad and self.closed and settings.audit is None:
            failure = yield from self._audit(context, parameters.checks, 0)
        else:
            failure = yield from self._audit(context, math.ceil(audit / 2), _near_misses(context, audit))
        self.obstacle = self._obstacle(context, failure)
        self.is_empty = failure is Failure.INFEASIBLE and not len(context.solutions)

    def _guesses(self, context: Context) -> Iterator[Question]:
        """Until there is a solution, the hypothesis is a poor guide, so random assignments take turns with it."""
        if context.answers % 2 and not isinstance(question := self._auditor.solution(context), Failure):
            yield question
        drafts = np.concatenate([context.mutations.at_random(20), context.mutations.skewed(5)])
        if (values := context.fresh(drafts, context.rng.random(len(drafts)))) is not None:
            yield Question(values, "to find a first solution")

    def _proof(self, context: Context, audit: int) -> Iterator[Question]:
        """A named language is closed if few candidates are open, and proved if the problem is small."""
        problem, parameters = context.base.bias.problem, context.parameters
        size, opened = space(problem), int((context.candidates.flags & ~self.prover.implied).sum())
        self.exact = context.settings.exhaustive or (not problem.broad and size <= parameters.small_space)
        self.closed = self.exact or (not problem.broad and opened <= parameters.narrow)
        if self.closed:
            yield from self.prover.closing(context)
        if self.exact:
            yield from self.prover.proving(context)
        if problem.broad and size <= audit:
            if (values := context.fresh(every_assignment(problem), np.zeros(size))) is not None:
                yield Question(values, "because so few assignments can all be asked about")
            self.exact = self.closed = True

    def _audit(
        self, context: Context, solutions: int, near_misses: int
    ) -> Generator[Question, None, Failure | None]:
        """Where one direction has no more to ask, the other takes its share. Returns why solutions ran out."""
        found: Question | Failure | None = None
        if self.passed.solutions < solutions and isinstance(
            found := self._auditor.solution(context), Question
        ):
            yield found
        left = solutions + near_misses - self.passed.solutions - self.passed.near_misses
        if self.passed.near_misses < near_misses or (left > 0 and near_misses):
            # A model that has run out of solutions may be too strict in a way that no near miss shows.
            if isinstance(found, Failure) and context.answers % 3:
                yield from self._auditor.non_solutions(context)
            yield from self._auditor.near_misses(context)
        if left > 0 and found is None and isinstance(found := self._auditor.solution(context), Question):
            yield found
        return found if isinstance(found, Failure) else None

    def _obstacle(self, context: Context, failure: Failure | None) -> str:
        if failure is Failure.UNKNOWN:
            return "The solver found too few solutions of the model in its time to audit it."
        has_skipped = len(context.asked) > len({values.tobytes() for values in context.base.examples})
        return GAVE_UP if self.prover.stuck.any() or (self.exact and has_skipped) else ""


def _near_misses(context: Context, audit: int) -> int:
    """How many the audit needs. A complete one may break an unknown rule too, which hides a false one."""
    if context.settings.partial or context.settings.audit is not None:
        return audit // 2
    return min(max(audit // 2, context.parameters.near_misses * len(context.hypothesis.rules)), 2 * audit)

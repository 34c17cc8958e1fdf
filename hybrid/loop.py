"""The loop of the default method: propose, explain, challenge, prove and audit."""

import logging
import math
from collections import deque
from collections.abc import Generator, Hashable, Iterator

import numpy as np

from conacq.kinds.constraint import Constraint
from conacq.problems.expression import EMPTY, Ints
from conacq.rules.account import Audit
from conacq.solving.cpsat import Failure, check_deadline
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import GAVE_UP, NO_SOLUTION, Conclusion, Questions, Settings
from hybrid.parameters import Parameters
from hybrid.queries.audit import Auditor, passed_before
from hybrid.queries.challenge import Challenger, rule_key
from hybrid.queries.context import Context, Question
from hybrid.queries.misfit import misfit_notes, typical_solutions, typical_violations
from hybrid.queries.proof import Prover, every_assignment, space
from hybrid.selection.explanation import unexplained
from hybrid.selection.open_candidates import OpenCandidates
from hybrid.selection.selector import Selector

logger = logging.getLogger(__name__)

_RECENT = 60  # solutions of the hypothesis, from which the rate of surprises is taken
_MOST_SOLUTIONS = 1_000  # of the examples, that questions are drafted from


class RuleLearner:
    """It holds one hypothesis that explains the rejections, and revises it after each surprising answer."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self._base, self._settings, self._parameters = base.update(), settings, parameters
        self._problem = base.bias.problem
        self._mutations = Mutations(self._problem, np.random.default_rng([settings.seed, self._answers]))
        self._selector = Selector(base, parameters, self._mutations.rng)
        self._open = OpenCandidates(base, self._selector)
        self._challenger, self._prover = Challenger(), Prover(base.bias)
        self._auditor = Auditor(self._challenger)
        self._asked = {values.tobytes() for values in base.examples}
        complete = [k for k in np.flatnonzero(base.labels) if EMPTY not in base.examples[k]]
        self._solutions = base.stack(np.array(complete[-_MOST_SOLUTIONS:], dtype=np.int64))
        self._audit_size = parameters.audit if settings.audit is None else settings.audit
        self._passed = passed_before(base, self._selector.hypothesis, settings.examples)
        self._recent = deque([True] * self._passed.solutions, maxlen=_RECENT)
        self._refuted: list[tuple[Constraint, int]] = []
        self._notes: list[str] = []
        self._finished = self._closed = self._proved = self._misfit = self._over = False
        self._skips = 0  # in a row

    @property
    def _answers(self) -> int:
        return len(self._base.examples) - self._settings.examples

    def questions(self) -> Questions:
        if False in self._base.labels:  # a journal keeps the answers, but not what was fitted to them
            self._fit_again()
            self._passed = passed_before(self._base, self._selector.hypothesis, self._settings.examples)
        yield from self._learn()
        if self._base.unexplained and not self._notes and self._fit_again():
            self._passed = Audit(0, 0)
            yield from self._learn()
        if self._problem.broad and not self._finished and not self._notes and len(self._solutions):
            yield from self._wind_up()
        # An oracle of partial questions tells a chain from all its pairs, and a proof is about the literals.
        if self._finished and not self._closed and not self._settings.partial:
            self._selector.shorten()
        self._over = True

    def _learn(self) -> Questions:
        while not self._gives_up() and not self._finds_no_fit():
            if (question := next(self._candidates(self._context()), None)) is None:
                break
            yield from self._ask(question)

    def _fit_again(self) -> bool:
        """Whether every rejection then has an explanation."""
        self._selector.fit_again()
        self._prover, self._open = Prover(self._base.bias), OpenCandidates(self._base, self._selector)
        return not self._base.unexplained

    def conclusion(self) -> Conclusion:
        base = self._base.update()
        rules = self._selector.hypothesis.rules if self._finished else self._general()
        model, nothing = Hypothesis(base.bias, rules), np.zeros(base.bias.size, dtype=bool)
        audited = self._problem.broad or not self._closed or self._settings.audit is not None
        # A stop may come between a fit and the new prover for it.
        implied = self._prover.implied if self._prover.bias is base.bias else nothing
        return Conclusion(
            proved=model.flags if self._proved else nothing,
            assumed=model.flags if self._finished else nothing,
            implied=~model.flags if self._proved else implied,
            finished=self._finished,
            refuted=tuple(self._refuted),
            notes=tuple(self._notes),
            likely=nothing if self._finished else model.flags,
            takes_suggestions=True,
            rules=tuple(rules),
            audit=self._passed if audited else None,
            closed=self._closed,
            misfit=self._misfit or (self._problem.broad and bool(base.unexplained) and not self._over),
        )

    @property
    def _evidence(self) -> float:
        """What a rejection says for a rule, in nats.

        It is little if the hypothesis' own solutions often get one.
        """
        return -math.log((self._recent.count(False) + 1) / (len(self._recent) + 2))

    def _general(self) -> list[Proposal]:
        """The rules of the hypothesis that save more than they cost."""
        base, explanation = self._base, self._selector.explanation
        # A rule of no known kind is over many cells, so it cannot be why a few cells are rejected.
        few = (base.stack(explanation.rejected) != EMPTY).sum(axis=1) <= min(3, len(self._problem.cells) - 1)
        rules = explanation.general(
            np.where(few, max(self._evidence, self._parameters.rejection_cost), self._evidence)
        )
        # A stop may come just after a fit has changed the numbers of the literals.
        if self._selector.hypothesis.bias is not base.bias:
            rules = [rule for rule in rules if rule.literals[0] < base.bias.listed]
        return [rule for rule in rules if base.specific[rule.literals].max() <= rule.bound]

    def _misfits(self) -> Ints:
        return unexplained(self._base.update(), Hypothesis(self._base.bias, self._general()).bounds)[1]

    def _context(self) -> Context:
        check_deadline()
        return Context(
            self._base,
            self._selector,
            self._open,
            self._mutations,
            self._settings,
            self._parameters,
            self._asked,
            self._solutions,
        )

    def _ask(self, question: Question) -> Generator[Ints, bool | None, bool | None]:
        logger.info("Asking %s.", question.reason)
        self._asked.add(question.values.tobytes())
        answer = yield question.values
        self._skips = self._skips + 1 if answer is None else 0
        if answer is not None:
            self._take(question.values, answer)
        return answer

    def _take(self, values: Ints, answer: bool) -> None:
        base, hypothesis, complete = self._base.update(), self._selector.hypothesis, EMPTY not in values
        expected = bool(hypothesis.accepts(values))
        if answer and complete:
            self._solutions = np.vstack([self._solutions, values])
        if expected and complete:
            self._recent.append(answer)
        fallen = [rule for rule in hypothesis.rules if base.specific[rule.literals].max() > rule.bound]
        self._refuted += [
            (each, len(base.examples) - 1) for rule in fallen for each in rule.broken_by(values)[:1]
        ]
        if fallen or (expected and not answer) or (answer and complete and len(self._solutions) == 1):
            self._selector.revise()
            self._prover, self._passed = Prover(base.bias), Audit(0, 0)
            if not self._selector.hypothesis.includes(hypothesis):
                self._challenger.loosen()
                self._auditor.loosen()
        elif complete or not answer:
            self._passed = self._passed.after(answer)
        if answer or hypothesis is not self._selector.hypothesis:
            self._open = OpenCandidates(base, self._selector)

    def _candidates(self, context: Context) -> Iterator[Question]:
        """The next question comes from the first step that has one. If none has, the run is over."""
        parameters, settings, size = self._parameters, self._settings, space(self._problem)
        if not len(self._solutions) and not settings.partial:
            yield from self._guesses(context)
        yield from self._challenger.questions(context, thorough=False)
        if settings.partial and settings.max_cells:
            yield from self._auditor.small_questions(context)
        first = min(parameters.first_solutions, self._audit_size // 2)
        # A missing rule mostly shows in the first few solutions, and would start the audit again.
        yield from self._audit(context, max(first, parameters.checks), 0)
        named = not self._problem.broad
        if not named and self._passed.solutions < self._audit_size:
            yield from self._auditor.probes(context)
        yield from self._challenger.questions(context, thorough=True)
        exact = settings.exhaustive or (named and size <= parameters.small_space)
        narrow = exact or (
            named and int((context.candidates.flags & ~self._prover.implied).sum()) <= parameters.narrow
        )
        if narrow:
            yield from self._prover.closing(context)
        if exact:
            yield from self._prover.proving(context)
        if not named and size <= self._audit_size:
            if (values := context.fresh(every_assignment(self._problem), np.zeros(size))) is not None:
                yield Question(values, "because so few assignments can all be asked about")
            exact = narrow = True
        if named and narrow and settings.audit is None:
            failure = yield from self._audit(context, parameters.checks, 0)
        else:
            failure = yield from self._audit(context, math.ceil(self._audit_size / 2), self._near_misses())
        self._end(failure, narrow, exact)

    def _near_misses(self) -> int:
        """How many the audit needs. A complete one may break an unknown rule too, which hides a false one."""
        half, rules = self._audit_size // 2, self._selector.hypothesis.rules
        if self._settings.partial or self._settings.audit is not None:
            return half
        return min(max(half, self._parameters.near_misses * len(rules)), 2 * self._audit_size)

    def _end(self, failure: Failure | None, narrow: bool, exact: bool) -> None:
        if failure is Failure.INFEASIBLE and not len(self._solutions):
            self._notes.append(NO_SOLUTION)
        skipped = len(self._asked) > len({values.tobytes() for values in self._base.examples})
        if failure is Failure.UNKNOWN:
            self._notes.append("The solver found too few solutions of the model in its time to audit it.")
        elif self._prover.stuck.any() or (exact and skipped):
            self._notes.append(GAVE_UP)
        elif self._base.consistent:
            self._finished, self._closed, self._proved = True, narrow, exact

    def _guesses(self, context: Context) -> Iterator[Question]:
        """Until there is a solution, the hypothesis is a poor guide, so random assignments take turns
        with it.
        """
        if self._answers % 2 and not isinstance(question := self._auditor.solution(context), Failure):
            yield question
        drafts = np.concatenate([self._mutations.at_random(20), self._mutations.skewed(5)])
        if (values := context.fresh(drafts, context.rng.random(len(drafts)))) is not None:
            yield Question(values, "to find a first solution")

    def _audit(
        self, context: Context, solutions: int, near_misses: int
    ) -> Generator[Question, None, Failure | None]:
        """Where one direction has no more to ask, the other takes its share.

        Returns why solutions ran out.
        """
        found: Question | Failure | None = None
        if self._passed.solutions < solutions and isinstance(
            found := self._auditor.solution(context), Question
        ):
            yield found
        left = solutions + near_misses - self._passed.solutions - self._passed.near_misses
        if self._passed.near_misses < near_misses or (left > 0 and near_misses):
            # A model that has run out of solutions may be too strict in a way that no near miss shows.
            if isinstance(found, Failure) and self._answers % 3:
                yield from self._auditor.non_solutions(context)
            yield from self._auditor.near_misses(context)
        if left > 0 and found is None and isinstance(found := self._auditor.solution(context), Question):
            yield found
        return found if isinstance(found, Failure) else None

    def _gives_up(self) -> bool:
        parameters, base = self._parameters, self._base
        if self._skips >= parameters.stall:
            self._notes.append(GAVE_UP)
        elif not len(self._solutions) and not self._settings.partial and self._answers >= parameters.guesses:
            self._notes.append(
                f"No solution was found in {parameters.guesses} questions. One example solution would help."
            )
        return bool(self._notes) or (not base.consistent and not (self._problem.broad and base.unexplained))

    def _finds_no_fit(self) -> bool:
        """Whether many rejections still have no explanation that pays, after more questions than most
        need.
        """
        parameters = self._parameters
        enough = min(parameters.patience, parameters.patience // 4 + 10 * len(self._problem.cells))
        if self._settings.exhaustive or self._answers < enough or self._answers % 10:
            return False
        return len(self._misfits()) >= (parameters.misfits if self._answers < parameters.patience else 1)

    def _wind_up(self) -> Questions:
        """Find which rules hold although no model fits, and how often their solutions are rejected."""
        tested: dict[Hashable, int] = {}
        last = self._answers + self._parameters.patience // 2
        while self._answers < last and (rule := self._doubted(tested)):
            others = [each for each in self._general() if each is not rule]
            count = min(
                (self._selector.cost(rule) + self._parameters.striking) / self._evidence,
                self._parameters.audit,
            )
            for values in typical_violations(rule, others, self._context(), math.ceil(count)):
                logger.info("Asking to see whether a rule holds, although no model fits.")
                if (yield values):
                    break
            self._selector.explain()
        model, answers = Hypothesis(self._base.bias, self._general()), []
        for values in typical_solutions(model, self._context(), self._parameters.audit // 2):
            logger.info("Asking to see how often the model is wrong.")
            answers.append((yield values))
        if len(misfits := self._misfits()):
            self._misfit = len(misfits) >= self._parameters.challenges
            self._notes += misfit_notes(self._base, self._solutions, misfits, answers)

    def _doubted(self, tested: dict[Hashable, int]) -> Proposal | None:
        """The next rule that seems to pay, or else one of the cheapest, which may pay once it is tested.

        A rule is tested again once more rules are known, since those may have caused its rejections.
        """
        explanation, context = self._selector.explanation, self._context()
        cheapest = [
            explanation.rules[k] for k in np.argsort(explanation.costs)[: self._parameters.challenges]
        ]
        general = self._general()
        for rule in (*general, *cheapest):
            key, others = rule_key(context, rule), len(general) - (rule in general)
            if tested.get(key, -1) < others:
                tested[key] = others
                return rule
        return None

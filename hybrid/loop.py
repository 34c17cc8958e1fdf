"""The loop of the default method: propose, explain, challenge, prove and audit."""

import logging
from collections.abc import Generator, Iterator

import numpy as np

from conacq.kinds.constraint import Constraint
from conacq.problems.expression import EMPTY, Ints
from conacq.rules.account import Audit
from conacq.solving.cpsat import Failure, check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import NO_SOLUTION, Conclusion, Questions, Settings
from hybrid.parameters import Parameters
from hybrid.queries.audit import Auditor
from hybrid.queries.challenge import Challenger
from hybrid.queries.context import Context, Question
from hybrid.queries.proof import Prover, every_assignment, space
from hybrid.selection.explanation import explain
from hybrid.selection.proposals import Proposals

logger = logging.getLogger(__name__)


class RuleLearner:
    """It holds one hypothesis that explains every rejection, and replaces it after each surprising answer."""

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self._base, self._settings, self._parameters = base.update(), settings, parameters
        self._problem = base.bias.problem
        rng = np.random.default_rng([settings.seed, self._answers])
        self._proposals, self._mutations = Proposals(base.bias), Mutations(self._problem, rng)
        self._challenger = Challenger()
        self._auditor = Auditor(self._challenger)
        self._asked = {values.tobytes() for values in base.examples}
        complete = [k for k in np.flatnonzero(base.labels) if (base.examples[k] != EMPTY).all()]
        self._solutions = base.stack(np.array(complete[-1_000:], dtype=np.int64))
        self._audit_size = parameters.audit if settings.audit is None else settings.audit
        self._hypothesis = Hypothesis(base.bias)
        self._refuted: list[tuple[Constraint, int]] = []
        self._notes: list[str] = []
        self._finished = self._proved = self._narrow = False
        self._skips = 0
        self._explain()

    @property
    def _answers(self) -> int:
        return len(self._base.examples) - self._settings.examples

    def questions(self) -> Questions:
        while not self._gives_up() and (question := next(self._candidates(self._context()), None)):
            logger.info("Asking %s.", question.reason)
            self._asked.add(question.values.tobytes())
            self._take(question.values, (yield question.values))
        if not self._finished and len(self._solutions) and self._skips < self._parameters.stall:
            yield from self._measure_misfit()

    def conclusion(self) -> Conclusion:
        base = self._base.update()
        rules = self._hypothesis.rules if self._finished else self._general
        rules = [rule for rule in rules if base.specific[rule.literals].max() <= rule.bound]
        model, nothing = Hypothesis(base.bias, rules), np.zeros(base.bias.size, dtype=bool)
        return Conclusion(
            proved=model.flags if self._proved else nothing,
            assumed=model.flags if self._finished else nothing,
            implied=~model.flags if self._proved else self._prover.implied,
            finished=self._finished,
            refuted=tuple(self._refuted),
            notes=tuple(self._notes),
            likely=nothing if self._finished else model.flags,
            takes_suggestions=True,
            rules=tuple(rules),
            closed=self._narrow or self._proved,
            audit=None
            if self._narrow and not self._problem.broad and self._settings.audit is None
            else self._passed,
        )

    def _context(self) -> Context:
        check_deadline()
        return Context(
            self._base,
            self._proposals,
            self._hypothesis,
            self._mutations,
            self._settings,
            self._parameters,
            self._asked,
            self._solutions,
            self._costs,
        )

    def _explain(self) -> None:
        base, proposals, parameters = self._base.update(), self._proposals, self._parameters
        bounds, numbers = proposals.bounds(base.specific), np.arange(proposals.size)
        self._costs = proposals.costs(numbers, bounds)
        # A measure that is the same in several solutions is likely to be fixed by a rule.
        fixed = proposals.is_equality(numbers, bounds) & (len(self._solutions) >= parameters.pile)
        self._costs[fixed] -= parameters.equality_discount + proposals.bound_costs(numbers[fixed], bounds) / 2
        if not len(self._solutions):  # then a measure's tightest bound is far from any true one
            self._costs[proposals.has_steps(numbers)] *= 3
        explanation = explain(base, proposals, self._costs)
        self._general, self._misfits = explanation.general(sum(base.labels))
        halves = np.setdiff1d(
            proposals.twins[explanation.numbers[fixed[explanation.numbers]]], explanation.numbers
        )
        self._hypothesis = Hypothesis(base.bias, [*explanation.rules, *proposals.all(halves, bounds)])
        self._prover, self._passed = Prover(base.bias), Audit(0, 0)

    def _take(self, values: Ints, answer: bool | None) -> None:
        if answer is None:
            self._skips += 1
            return
        base, complete, self._skips = self._base.update(), (values != EMPTY).all(), 0
        if answer and complete:
            self._solutions = np.vstack([self._solutions, values])
        fallen = [rule for rule in self._hypothesis.rules if base.specific[rule.literals].max() > rule.bound]
        if (
            fallen
            or (not answer and self._hypothesis.accepts(values))
            or (answer and len(self._solutions) == 1)
        ):
            self._refuted += [
                (group, len(base.examples) - 1) for rule in fallen for group in rule.broken_by(values)[:1]
            ]
            self._explain()
        elif not answer or complete:
            self._passed = self._passed.after(answer)

    def _candidates(self, context: Context) -> Iterator[Question]:
        """The next question comes from the first step that has one. If none has, the run is over."""
        parameters, settings = self._parameters, self._settings
        named, size = not self._problem.broad, space(self._problem)
        if not len(self._solutions) and not settings.partial:
            yield from self._guesses(context)
        yield from filter(None, [self._challenger.question(context, thorough=False)])
        # A missing rule mostly shows in the first few solutions, and would start the audit again.
        yield from self._audit(context, min(parameters.first_solutions, self._audit_size // 2), 0)
        yield from filter(None, [self._challenger.question(context, thorough=True)])
        exact = settings.exhaustive or (named and size <= parameters.small_space)
        self._narrow = exact or (
            named and int((context.open & ~self._prover.implied).sum()) <= parameters.narrow
        )
        if self._narrow:
            yield from filter(None, [self._prover.closing(context)])
        if exact:
            yield from filter(None, [self._prover.proving(context)])
        if not named and size <= self._audit_size:
            everything = every_assignment(self._problem)
            if (values := context.fresh(everything, np.zeros(size))) is not None:
                yield Question(values, "because so few assignments can all be asked about")
            exact = True
        short = named and self._narrow and settings.audit is None
        failure = yield from self._audit(
            context,
            *(
                (parameters.checks, 0)
                if short
                else (self._audit_size - self._audit_size // 2, self._audit_size // 2)
            ),
        )
        if failure is Failure.INFEASIBLE and not len(self._solutions):
            self._notes.append(NO_SOLUTION)
        if failure is Failure.UNKNOWN:
            self._notes.append("The solver found too few solutions of the model in its time to audit it.")
        elif self._prover.stuck.any() or (
            len(self._asked) > len({each.tobytes() for each in self._base.examples}) and exact
        ):
            self._notes.append("The oracle or the solver gave up on what is undecided.")
        else:
            self._finished = self._base.consistent
            self._proved = self._finished and exact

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
    ) -> Generator[Question, None, Question | Failure | None]:
        """Where one direction has no more to ask, the other takes its share.

        Returns why there is no solution left.
        """
        found: Question | Failure | None = None
        if self._passed.solutions < solutions and not isinstance(
            found := self._auditor.solution(context), Failure
        ):
            yield found
        left = solutions + near_misses - self._passed.solutions - self._passed.near_misses
        if self._passed.near_misses < near_misses or (left > 0 and near_misses):
            yield from filter(None, [self._auditor.near_miss(context)])
        if left > 0 and found is None and not isinstance(found := self._auditor.solution(context), Failure):
            yield found
        return found

    def _gives_up(self) -> bool:
        parameters, base = self._parameters, self._base
        if not base.consistent and (not self._problem.broad or not base.unexplained):
            return True
        if self._skips >= parameters.stall:
            self._notes.append("The oracle or the solver gave up on what is undecided.")
        elif not len(self._solutions) and not self._settings.partial and self._answers >= parameters.guesses:
            self._notes.append(
                f"No solution was found in {parameters.guesses} questions. One example solution would help."
            )
        elif (
            not self._settings.exhaustive
            and (
                len(self._misfits) >= parameters.misfits
                or (len(self._misfits) and self._answers >= parameters.patience)
            )
            and self._answers > parameters.patience / 2
        ):
            self._notes.append(f"No rule of a known kind explains {len(self._misfits):,} of the rejections.")
        return bool(self._notes)

    def _measure_misfit(self) -> Questions:
        yield from ()

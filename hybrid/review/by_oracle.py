"""An oracle as the reviewer of several instances: it judges near misses of each rule, and then solutions."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from conacq.completion.neighbours import near_miss, neighbour
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.formulas.term import Ints
from conacq.problems.instance import Assignment
from conacq.rosters.period import Period
from conacq.rules.account import Audit, Standing
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from hybrid.from_examples import journal_of
from hybrid.interview.interview import Interview, checked
from hybrid.observed import Given, Observed, breaking
from hybrid.options import Options
from hybrid.result import Result, Status
from hybrid.review.review import Review
from hybrid.review.verdicts import Said

Oracle = Callable[[Problem, Assignment], bool]
_INTERVIEWED, _TESTED = 2, 3  # instances
_MOST_CELLS = 2_000  # of an instance that is asked about, unless it is the smallest


def tested(
    instances: Sequence[Observed],
    oracle: Oracle,
    options: Options,
    earlier: Review | None,
    journal: FilePath | None,
) -> Result:
    """The model of some instances, once an oracle has tested what an `earlier` review left open."""
    with journal_of(instances, journal, options.source) as opened:
        if opened and opened.unused_answers:
            warnings.warn(opened.unused_answers, stacklevel=2)
        test = _Test(oracle, options, earlier.questions if earlier else 0, opened)
        return _tested(instances, test, options, earlier)


def _tested(instances: Sequence[Observed], test: "_Test", options: Options, earlier: Review | None) -> Result:
    enriched = [each.without(earlier.wrong if earlier else ()) for each in instances]
    if not isinstance(instances[0].problem, Period):
        enriched[:_INTERVIEWED] = map(test.interviewed, enriched[:_INTERVIEWED])
    review = Review(enriched, replace(options, max_queries=None))
    review.said = (
        [said for said in earlier.said if said and said.answer is not Answer.UNKNOWN] if earlier else []
    )
    review.thorough = True
    solved = [each for each in enriched if len(each.solutions)]
    small = solved[:1] + [each for each in solved[1:] if each.problem.size <= _MOST_CELLS]
    sample = [small[k] for k in np.unique(np.linspace(0, len(small) - 1, _TESTED).round().astype(int))]
    audit, notes = None, ["A limit was reached before the oracle had tested the model."]
    is_stopped = True
    with suppress(OutOfTime), deadline(options.deadline):
        while (rule := review.ask()) is not None:
            review.said.append(Said(rule, test.verdict(rule, review, sample), standing=Standing.TRUSTED))
        audit, notes = test.audit(review.result().model.rules, sample)
        is_stopped = False
    result = review.result()
    # The answers stand behind the rules, and are not among the examples that the user gave.
    solutions, non_solutions = (sum(len(each.labelled(k)) for each in instances) for k in (True, False))
    if any(not breaking(list(map(each.rule, result.model.rules)), each.rejected).all() for each in enriched):
        notes.append("Some rejections break none of the rules.")
    return result.with_account(
        status=Status.INCOMPLETE if notes else Status.CONFIDENT,
        solutions=solutions,
        non_solutions=non_solutions,
        queries=test.queries,
        audit=audit,
        stopped=is_stopped,
        notes=(*notes, *result.notes),
    )


class _Test:
    def __init__(self, oracle: Oracle, options: Options, spent: int, journal: Journal | None) -> None:
        self._oracle, self._options, self._rng = oracle, options, np.random.default_rng(options.seed)
        self._budget = math.inf if options.max_queries is None else options.max_queries - spent
        self._journal = journal
        self.queries = self._near_misses = 0

    def _accepts(self, instance: Observed, values: Ints) -> bool:
        check_deadline()
        problem, journal = instance.problem, self._journal
        answer = journal.recalled(problem, values) if journal else None
        if answer is None:
            if self._budget <= 0:
                raise OutOfTime
            answer = checked(self._oracle(problem, problem.decode(values)))
            self._budget -= 1
            if journal:
                journal.append_about(problem, values, answer)
        self.queries += 1
        return answer

    def interviewed(self, instance: Observed) -> Observed:
        """The instance with the answers of an interview about it among its examples.

        The interviews get half of a time limit, since the rules are learned only after them.
        """
        answers, limit = [], self._options.time_limit
        with (
            Interview.on(instance, replace(self._options, time_limit=limit and limit / 2)) as interview,
            suppress(OutOfTime),
        ):
            while (question := interview.ask()) is not None:
                values = instance.problem.encode(question)
                interview.tell(valid := self._accepts(instance, values))
                answers.append(Given(values, valid, f"question {self.queries}"))
        return Observed(instance.problem, [*instance.given, *answers])

    def verdict(self, rule: Rule, review: Review, instances: Sequence[Observed]) -> Answer:
        """A near miss keeps the model and, where it can, each other candidate, which may be true too."""
        answer = Answer.UNKNOWN
        if review.subject.exceptions(rule):
            return Answer.NO
        held = [*review.answered(Answer.RULE), *review.likely]
        refused = review.answered(Answer.NO)
        others = [
            each for each in dict.fromkeys([*held, *review.doubtful, *review.unlikely]) if each not in refused
        ]
        for instance in [*instances] * math.ceil(self._options.parameters.challenges / len(instances)):
            kept = {
                instance.rule(each): each in held
                for each in others
                if not review.subject.includes(each, rule)
            }
            values = near_miss(
                instance.problem, self._rng.choice(instance.solutions), instance.rule(rule), kept, self._rng
            )
            if values is not None and self._accepts(instance, values):
                return Answer.NO
            if values is not None:
                answer, self._near_misses = Answer.RULE, self._near_misses + 1
        return answer

    def audit(self, rules: Sequence[Rule], instances: Sequence[Observed]) -> tuple[Audit | None, list[str]]:
        """Ask about the solutions on a random walk from the given ones."""
        answers = []
        for instance in instances:
            own, values = list(map(instance.rule, rules)), instance.solutions[0]
            for _ in range(math.ceil(self._options.parameters.audit / len(instances))):
                values = neighbour(instance.problem, values, own, self._rng)
                answers.append(self._accepts(instance, values))
        if all(answers):
            return Audit(len(answers), self._near_misses), []
        share = f"{answers.count(False)} of {len(answers)}"
        return None, [f"A rule is missing: the oracle rejects {share} solutions of the model."]

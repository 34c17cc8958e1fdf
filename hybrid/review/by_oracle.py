"""An oracle as the reviewer of several instances: it judges near misses of each rule, and then solutions."""

import math
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from conacq.completion.neighbours import near_miss, neighbour
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.problems.instance import Assignment
from conacq.rosters.period import Period
from conacq.rules.account import Audit, Standing
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from hybrid.from_examples import journal_of
from hybrid.interview.interview import Interview, checked
from hybrid.interview.workers import ask_all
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
    executor: Executor | None = None,
) -> Result:
    """The model of some instances, once an oracle has tested what an `earlier` review left open."""
    with journal_of(instances, journal, options.source) as opened:
        if opened and opened.unused_answers:
            warnings.warn(opened.unused_answers, stacklevel=2)
        test = _Test(oracle, options, earlier.questions if earlier else 0, opened, executor)
        enriched = [each.without(earlier.wrong if earlier else ()) for each in instances]
        if not isinstance(instances[0].problem, Period):
            enriched[:_INTERVIEWED] = map(test.interviewed, enriched[:_INTERVIEWED])
        review = Review(enriched, replace(options, max_queries=None))
        if earlier:
            review.said = [said for said in earlier.said if said and said.answer is not Answer.UNKNOWN]
        result = test.settled(review)
    # The answers stand behind the rules, and are not among the examples that the user gave.
    solutions, non_solutions = (sum(len(each.labelled(k)) for each in instances) for k in (True, False))
    return result.with_account(solutions=solutions, non_solutions=non_solutions)


class _Test:
    def __init__(
        self, oracle: Oracle, options: Options, spent: int, journal: Journal | None, executor: Executor | None
    ) -> None:
        self._oracle, self._options, self._rng = oracle, options, np.random.default_rng(options.seed)
        self._budget = math.inf if options.max_queries is None else options.max_queries - spent
        self._journal, self._executor = journal, executor
        self._queries = self._near_misses = 0

    def _answers(self, problem: Problem, questions: list[Assignment]) -> list[tuple[Assignment, bool]]:
        """As many as the budget allows, in the order of the questions, so that a resumed run is the same."""
        check_deadline()
        journal = self._journal
        known = {id(k): journal.recalled(problem, problem.encode(k)) if journal else None for k in questions}

        def keep(answer: bool, question: Assignment) -> None:
            known[id(question)] = checked(answer)
            self._budget -= 1
            if journal:
                journal.append_about(problem, problem.encode(question), bool(answer))

        new = [question for question in questions if known[id(question)] is None]
        if new and self._budget <= 0:
            raise OutOfTime
        ask_all(new[: int(min(self._budget, len(new)))], partial(self._oracle, problem), self._executor, keep)
        answers = [(each, answer) for each in questions if (answer := known[id(each)]) is not None]
        self._queries += len(answers)
        return answers

    def interviewed(self, instance: Observed) -> Observed:
        """The instance with the answers of an interview about it among its examples.

        The interviews get half of a time limit, since the rules are learned only after them.
        """
        problem, given, limit = instance.problem, [*instance.given], self._options.time_limit
        first = self._queries
        with (
            Interview.on(instance, replace(self._options, time_limit=limit and limit / 2)) as interview,
            suppress(OutOfTime),
        ):
            while questions := interview.ask_several():
                for question, valid in self._answers(problem, questions):
                    interview.tell(valid, question)
                    given.append(
                        Given(problem.encode(question), valid, f"question {first + interview.queries}")
                    )
        return Observed(problem, given)

    def settled(self, review: Review) -> Result:
        """The result of a review in which the oracle gives every verdict, and then audits the model."""
        solved = [each for each in review.instances if len(each.solutions)]
        small = solved[:1] + [each for each in solved[1:] if each.problem.size <= _MOST_CELLS]
        sample = [small[k] for k in np.unique(np.linspace(0, len(small) - 1, _TESTED).round().astype(int))]
        audit, notes = None, ["A limit was reached before the oracle had tested the model."]
        review.thorough = is_stopped = True
        with suppress(OutOfTime), deadline(self._options.deadline):
            while (rule := review.ask()) is not None:
                answer = self._verdict(rule, review, sample)
                review.said.append(Said(rule, answer, standing=Standing.TRUSTED))
            audit, notes = self._audit(review.result().model.rules, sample)
            is_stopped = False
        result = review.result()
        rules = result.model.rules
        if not all(breaking(list(map(each.rule, rules)), each.rejected).all() for each in review.instances):
            notes.append("Some rejections break none of the rules.")
        return result.with_account(
            status=Status.INCOMPLETE if notes else Status.CONFIDENT,
            queries=self._queries,
            audit=audit,
            stopped=is_stopped,
            notes=(*notes, *result.notes),
        )

    def _verdict(self, rule: Rule, review: Review, instances: Sequence[Observed]) -> Answer:
        """A near miss keeps the model and, where it can, each other candidate, which may be true too."""
        answer = Answer.UNKNOWN
        if review.subject.exceptions(rule):
            return Answer.NO
        held = [*review.answered(Answer.RULE), *review.likely]
        refused = review.answered(Answer.NO)
        candidates = dict.fromkeys([*held, *review.doubtful, *review.unlikely])
        others = [each for each in candidates if not (each in refused or review.subject.includes(each, rule))]
        for instance in [*instances] * math.ceil(self._options.parameters.challenges / len(instances)):
            kept = {instance.rule(each): each in held for each in others}
            solution = self._rng.choice(instance.solutions)
            values = near_miss(instance.problem, solution, instance.rule(rule), kept, self._rng)
            if values is None:
                continue
            [(_, valid)] = self._answers(instance.problem, [instance.problem.decode(values)])
            if valid:
                return Answer.NO
            answer, self._near_misses = Answer.RULE, self._near_misses + 1
        return answer

    def _audit(self, rules: Sequence[Rule], instances: Sequence[Observed]) -> tuple[Audit | None, list[str]]:
        """Ask about the solutions on a random walk from the given ones."""
        valid: list[bool] = []
        for instance in instances:
            problem, own, walk = instance.problem, list(map(instance.rule, rules)), [instance.solutions[0]]
            for _ in range(math.ceil(self._options.parameters.audit / len(instances))):
                walk.append(neighbour(problem, walk[-1], own, self._rng))
            for start in range(1, len(walk), self._options.jobs):
                questions = list(map(problem.decode, walk[start : start + self._options.jobs]))
                valid += (answer for _, answer in self._answers(problem, questions))
        if all(valid):
            return Audit(len(valid), self._near_misses), []
        share = f"{valid.count(False)} of {len(valid)}"
        return None, [f"A rule is missing: the oracle rejects {share} solutions of the model."]

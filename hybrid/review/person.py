"""What it takes to put questions to a person, whatever shows them."""

import warnings
from contextlib import suppress
from typing import Any

from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from hybrid.interview.interview import Interview
from hybrid.review.review import Review

GUESSES = 4  # rules that are offered for some marked cells or typed words
_REPEATS = 2  # rejections that one rule explains, after which the rule itself is offered
_WAITS = (1, 5, 30)  # seconds for a solution, in turn


def for_a_person(problem: Problem) -> dict[str, Any]:
    """The options that suit a person: small questions, confirmed answers and perhaps a short audit."""
    return {"partial": True, "careful": True, "max_cells": 8, "audit": 20 if problem.broad else None}


def sample(review: Review) -> Assignment | None:
    """A solution to show at the end of a review, as `Model.solve` gives it, within about half a minute.

    It does not follow the undecided rules, so that a true one among them shows.
    """
    model = review.result().model
    model = Model(model.problem, [*model.rules, *model.habits])
    # This solution need not share work evenly, so a short search comes first, and its warning is dropped.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for seconds in _WAITS[:-1]:
            with suppress(TimeoutError):
                return model.solve(review.questions, time_limit=seconds)
        return model.solve(review.questions, time_limit=_WAITS[-1])


class Conversation:
    """An interview in which a person may be asked about a whole rule, in place of its many cases."""

    def __init__(self, interview: Interview) -> None:
        self._interview = interview
        self.answers: list[tuple[Assignment | Rule, bool | None]] = []

    def repeated_rule(self, question: Assignment, rules: tuple[Rule, ...]) -> Rule | None:
        """One of the rules so far that a question breaks, as several rejected ones did."""
        rejected = [each for each, answer in self.answers if answer is False and not isinstance(each, Rule)]
        families = (rule for rule in rules if len(rule.constraints) > _REPEATS and not rule.accepts(question))
        repeated = (rule for rule in families if sum(not rule.accepts(each) for each in rejected) >= _REPEATS)
        return next((rule for rule in repeated if not self._interview.has_verdict(rule)), None)

    def tell(self, subject: Assignment | Rule, answer: bool | None) -> None:
        """Say whether the question is valid, or a rule is true. None stands for "don't know"."""
        if isinstance(subject, Rule):
            verdict = {True: Answer.RULE, False: Answer.NO, None: Answer.UNKNOWN}[answer]
            self._interview.tell_rule(subject, verdict)
        elif answer is None:
            self._interview.skip()
        else:
            self._interview.tell(answer)
        self.answers.append((subject, answer))

    def undo(self) -> bool:
        """Take back the last answer of either kind. False if there is none."""
        if self.answers and isinstance(self.answers.pop()[0], Rule):
            self._interview.undo_rule()
            return True
        return self._interview.undo()

"""`acquire`: learn from examples, from a person's verdicts on rules, and from an oracle's answers."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from typing import Any

import numpy as np

from conacq.errors import OracleError
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from hybrid.interview import options
from hybrid.interview.interview import Assignments, Interview
from hybrid.interview.result import Result
from hybrid.method import Method
from hybrid.review.general import GeneralReview


def acquire(
    problem: Problem,
    oracle: Callable[[Assignment], bool] | None = None,
    *,
    solutions: Assignments = (),
    non_solutions: Assignments = (),
    review: Callable[[Rule], bool | None] | None = None,
    partial: bool = False,
    exhaustive: bool = False,
    careful: bool = False,
    max_queries: int | None = None,
    time_limit: float | None = None,
    max_cells: int | None = None,
    tolerance: float = 0,
    seed: int = 0,
    journal: FilePath | None = None,
    method: str | Method = "hybrid",
    audit: int | None = None,
) -> Result:
    """Learn a model from examples, from an oracle's answers, or from both.

    Without an oracle, the result is the model that generalises from the examples.

    Parameters
    ----------
    problem
        The variables and the language.
    oracle
        It returns True for a valid assignment, and False for another.
    solutions, non_solutions
        Assignments, or dicts from a name, such as a file and row, to an assignment.
    review
        It gets the rules that the examples suggest, before the oracle is asked anything. It returns True
        if the true model entails the rule, False if not, and None for "don't know".
    partial
        Whether the oracle can judge an assignment with empty cells. It must then accept one unless the
        filled cells alone break a rule.
    exhaustive
        Take no group of constraints on trust.
    careful
        The oracle may slip, so ask each question until one answer leads by two.
    max_queries, time_limit
        Stop after so many answers in this run, or after so many seconds.
    max_cells
        With `partial`, fill no more cells in a question, unless one constraint needs more.
    tolerance
        How many of the solutions may be faulty: a count, or a share below 1.
    seed
        The same seed and answers give the same questions.
    journal
        A file that keeps each answer. If it exists, the run resumes from it.
    method
        A name in `METHODS`, or an instance of one of its classes.
    audit
        How many answers in a row the model must predict before it is claimed. If it is not given, the
        default language takes at least 100.
    """
    for name, function in (("oracle", oracle), ("review", review)):
        if function is not None and not callable(function):
            raise OracleError(f"the {name} must be a function, not a {type(function).__name__}")
    arguments: dict[str, Any] = {
        **{"solutions": solutions, "non_solutions": non_solutions, "tolerance": tolerance, "seed": seed},
        **{"partial": partial, "exhaustive": exhaustive, "careful": careful, "max_cells": max_cells},
        **{"max_queries": max_queries, "time_limit": time_limit, "method": method, "audit": audit},
    }
    if review is None:
        return _interview(problem, oracle, arguments | {"journal": journal})
    with closing(Journal(journal, problem, rules_only=True)) if journal else nullcontext() as opened:
        session = GeneralReview(problem, arguments, opened)
        while (rule := session.ask()) is not None:
            session.tell(rule, _answer(review(rule)))
    if oracle is None:
        return session.result()
    return session.after(_interview(problem, oracle, session.remaining() | {"journal": journal}))


def _interview(
    problem: Problem, oracle: Callable[[Assignment], bool] | None, arguments: dict[str, Any]
) -> Result:
    if oracle is None:
        arguments = arguments | {"method": options.passive(arguments["method"])}
    with Interview(problem, **arguments) as interview:
        while (question := interview.ask()) is not None and oracle is not None:
            interview.tell(oracle(question))
        return interview.result()


def _answer(reply: object) -> Answer:
    if reply is not None and not isinstance(reply, bool | np.bool_):
        raise OracleError(f"the review must answer True, False or None, not a {type(reply).__name__}")
    return Answer.UNKNOWN if reply is None else Answer.RULE if reply else Answer.NO

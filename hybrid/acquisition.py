"""Learn from examples, from a person's verdicts on rules, and from an oracle's answers."""

import functools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from conacq.errors import InputError, OracleError
from conacq.files import Examples
from conacq.files.origins import Source
from conacq.files.storage import FilePath
from conacq.model import Model
from conacq.problems.instance import Assignment, listed
from conacq.rosters.period import Period
from conacq.rules.carrying import check_variables
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer
from hybrid.default import Hybrid
from hybrid.from_examples import from_examples, is_single, journal_of
from hybrid.interview.interview import Interview
from hybrid.interview.workers import ask_all
from hybrid.method import Method
from hybrid.observed import Assignments, Observed
from hybrid.options import Options
from hybrid.passive import Passive
from hybrid.result import Result
from hybrid.review.by_oracle import Oracle, tested
from hybrid.review.review import Review
from hybrid.review.verdicts import personal
from hybrid.rosters.learner import with_own_past

Reviewer = Callable[[Rule], bool | None]


def acquire(
    problem: Problem,
    oracle: Callable[[Assignment], bool] | None = None,
    *,
    solutions: Assignments = (),
    non_solutions: Assignments = (),
    review: Reviewer | None = None,
    partial: bool = False,
    exhaustive: bool = False,
    careful: bool = False,
    max_queries: int | None = None,
    time_limit: float | None = None,
    max_cells: int | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    journal: FilePath | None = None,
    method: str | Method = "hybrid",
    audit: int | None = None,
    earlier: Model | None = None,
    same_oracle: bool = False,
    executor: Executor | None = None,
    jobs: int = 8,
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
        The oracle may slip, so confirm each answer on which the model rests alone.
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
    earlier
        A model that this one is to replace. What a person confirmed, refused or wrote in it carries over.
    same_oracle
        Use the journal's answers although the oracle's name, its code or the data have changed.
    executor, jobs
        Any `concurrent.futures.Executor`, on which the oracle is asked up to `jobs` questions at once.
    """
    _check_functions(oracle=oracle, review=review)
    options = Options(
        partial, exhaustive, careful, max_queries, time_limit, max_cells, tolerance, seed, method, audit
    )
    source = None if oracle is None else Source.of_function(oracle, same_oracle)
    options = replace(options, source=source, earlier=earlier, jobs=jobs if executor else 1)
    instances = [Observed.of(problem, solutions, non_solutions)]
    if oracle is None:
        return learn(instances, options, journal, None, review)
    return learn(instances, options, journal, functools.partial(_ask, oracle), review, executor)


def _ask(oracle: Callable[[Assignment], bool], _: Problem, assignment: Assignment) -> bool:
    return oracle(assignment)


def acquire_across(
    instances: Iterable[Examples | tuple[Any, ...]],
    *,
    oracle: Oracle | None = None,
    review: Reviewer | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    max_queries: int | None = None,
    journal: FilePath | None = None,
    earlier: Model | None = None,
    same_oracle: bool = False,
    executor: Executor | None = None,
    jobs: int = 8,
) -> Result:
    """Learn one model from the examples of several sizes, of different data, or of a roster's periods.

    A rule stands if it holds in every instance. The model is on the largest instance, or on the last period,
    and `Model.at` carries it to any other. The options that are not listed here are those of `acquire`.

    Parameters
    ----------
    instances
        For each, the `Examples` that `conacq.read_instances` gives, or a tuple of its problem, its solutions
        and, if there are any, its non-solutions.
    oracle
        It gets the problem of one of the instances and a full assignment, and returns whether that is valid.
    """
    _check_functions(oracle=oracle, review=review)
    options = Options(max_queries=max_queries, time_limit=time_limit, tolerance=tolerance, seed=seed)
    source = None if oracle is None else Source.of_function(oracle, same_oracle)
    options = replace(options, source=source, earlier=earlier, jobs=jobs if executor else 1)
    observed = observed_in(instances)
    if oracle is None and not any(len(each.accepted) for each in observed):
        raise InputError("no instance has a complete solution to learn from")
    return learn(observed, options, journal, oracle, review, executor)


def observed_in(instances: Iterable[Examples | tuple[Any, ...]]) -> list[Observed]:
    """Some instances of one problem, the smallest first. Periods stay in their order."""
    found = []
    for each in listed("instances", instances):
        match (each.problem, each.solutions, each.non_solutions) if isinstance(each, Examples) else each:
            case (Problem() as problem, *examples) if len(examples) in (1, 2):
                found.append(Observed.of(problem, *examples))
            case _:
                raise InputError(
                    "an instance is Examples, (problem, solutions) or (problem, solutions, non_solutions)"
                )
    periods = [each for each in found if isinstance(each.problem, Period)]
    if not found:
        raise InputError("no instance has a complete solution to learn from")
    if periods and len(periods) < len(found):
        raise InputError("some of the instances are periods of a roster, and some are not")
    for each in found[len(periods) :]:
        check_variables(found[0].problem, each.problem)
    return with_own_past(periods) if periods else sorted(found, key=lambda each: each.problem.size)


def _check_functions(**functions: object) -> None:
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise OracleError(f"the {name} must be a function, not a {type(function).__name__}")


def learn(
    instances: Sequence[Observed],
    options: Options,
    journal: FilePath | None,
    oracle: Oracle | None = None,
    reviewer: Reviewer | None = None,
    executor: Executor | None = None,
) -> Result:
    """First the review, if there is one, and then the questions to the oracle."""
    if oracle is None and reviewer is None and not isinstance(options.chosen, Hybrid):
        raise InputError("this method needs an oracle; only the default method learns from examples alone")
    review = None
    if (
        reviewer is not None
        or personal(options.earlier)
        or (journal and not (oracle or is_single(instances)))
    ):
        with journal_of(instances, journal) as opened:
            review = Review(instances, options, opened)
            while reviewer is not None and (rule := review.ask()) is not None:
                review.tell(rule, _answer(reviewer(rule)))
        if oracle is None:
            return review.result()
    if not is_single(instances):
        return (
            from_examples(instances, options)
            if oracle is None
            else tested(instances, oracle, options, review, journal, executor)
        )
    if oracle is None:
        options = replace(options, method=Passive(options.parameters))
    with review.interview(journal) if review else Interview.on(instances[0], options, journal) as interview:
        while (questions := interview.ask_several()) and oracle is not None:
            ask_all(questions, functools.partial(oracle, instances[0].problem), executor, interview.tell)
        return review.after(interview.result()) if review else interview.result()


def _answer(reply: object) -> Answer:
    if reply is not None and not isinstance(reply, bool | np.bool_):
        raise OracleError(f"the review must answer True, False or None, not a {type(reply).__name__}")
    return Answer.UNKNOWN if reply is None else Answer.RULE if reply else Answer.NO

"""`acquire_across`: one model for every size, from the examples of several instances."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.files import Examples
from conacq.model import Model
from conacq.problems.instance import listed
from conacq.problems.sizes import Terms
from conacq.rules.account import Account, Standing, Support
from conacq.rules.carrying import check_variables, doubts, general_form
from conacq.rules.lifting import lift
from conacq.rules.problem import Problem
from conacq.rules.resizing import defining_terms, with_ranges
from conacq.rules.rule import Rule
from conacq.solving.cpsat import OutOfTime, deadline
from hybrid.across.candidates import Candidate, candidates
from hybrid.across.functions import Function, functions
from hybrid.across.observed import Observed, breaking
from hybrid.across.selection import PooledSelection
from hybrid.across.study import Study
from hybrid.interview import options
from hybrid.interview.evidence import Given
from hybrid.interview.result import Result, Status, space_of
from hybrid.parameters import Parameters

_MOST_STUDIES, _MOST_STUDIED_CELLS = 6, 600
_MOST_NAMED = 5


def acquire_across(
    instances: Iterable[Examples | tuple[Any, ...]], *, seed: int = 0, time_limit: float | None = None
) -> Result:
    """Learn one model from examples of several sizes, or with different data.

    A rule stands if it holds in every instance. The model is on the largest instance, and `Model.at` carries
    it to any other.

    Parameters
    ----------
    instances
        For each, the `Examples` that `conacq.read_instances` gives, or a tuple of its problem, its solutions
        and, if there are any, its non-solutions.
    time_limit
        After so many seconds, the rules found so far are returned.
    """
    options.check(None, time_limit, None, 0, seed, None)
    observed = sorted(
        map(_observed, listed("instances", instances)), key=lambda each: len(each.problem.cells)
    )
    for each in observed:
        check_variables(observed[0].problem, each.problem)
    solved = [each for each in observed if len(each.solutions)]
    if not solved:
        raise InputError("no instance has a complete solution to learn from")
    rng, notes = np.random.default_rng(seed), []
    found: list[Function] = []
    studies: list[Study] = []
    general, selection = cache(partial(_general, observed, studies)), None
    try:
        with deadline(math.inf if time_limit is None else time.monotonic() + time_limit):
            found = [each for each in functions(solved) if _holds(observed, each.formula)]
            for each in _to_study(solved):
                studies.append(Study(each, found, rng))
            selection = PooledSelection(
                studies, candidates(studies), lambda each: bool(general(each)), Parameters()
            )
            selection.run()
    except OutOfTime:
        notes.append("The time limit was reached before all the proposed rules were tried.")
    kept = selection.kept if selection else []
    notes += _unnamed(kept)
    formulas = [*filter(None, map(general, kept)), *(each.formula for each in found)]
    model = _model(observed, formulas, notes)
    assert model.account
    first = studies[0] if studies else solved[0]
    space = partial(
        space_of,
        first.problem,
        [Given(values, True, f"solution {k}") for k, values in enumerate(first.solutions, 1)],
    )
    undecided = tuple(filter(None, map(general, selection.undecided if selection else ())))
    return Result(Status.INCOMPLETE, model, 0, (), undecided, (), (), (), model.account.notes, space)


def _observed(instance: Examples | tuple[Any, ...]) -> Observed:
    match instance:
        case Examples():
            return _observed((instance.problem, instance.solutions, instance.non_solutions))
        case (Problem() as problem, solutions):
            return _observed((problem, solutions, ()))
        case (Problem() as problem, solutions, non_solutions):
            accepted, rejected = (
                list(options.examples(problem, own, valid))
                for own, valid in ((solutions, True), (non_solutions, False))
            )
            rows = [
                np.array([values for values, *_ in own], dtype=np.int64).reshape(-1, len(problem.cells))
                for own in (accepted, rejected)
            ]
            return Observed(problem, rows[0], rows[1], tuple(each.source for each in rejected))
    raise InputError("an instance is Examples, (problem, solutions) or (problem, solutions, non_solutions)")


def _to_study(solved: Sequence[Observed]) -> list[Observed]:
    """A few instances that are small, or the smallest. The others only test the rules that these suggest."""
    small = [each for k, each in enumerate(solved) if k < 2 or len(each.problem.cells) <= _MOST_STUDIED_CELLS]
    places = np.unique(np.linspace(0, len(small) - 1, _MOST_STUDIES).round().astype(int))
    return [small[place] for place in places]


def _holds(observed: Sequence[Observed], formula: str) -> bool:
    with suppress(InputError):
        return not any(breaking(each.rule(formula).constraints, each.accepted).any() for each in observed)
    return False


def _general(observed: Sequence[Observed], studies: Sequence[Study], candidate: Candidate) -> str | None:
    """The formula of a candidate for any size, if it has one that all the solutions keep."""
    own = [studies[number] for number in candidate.parts]
    terms = Terms([study.observed.sizes for study in own])
    lifted = lift(list(map(candidate.formula, candidate.parts)), [study.problem for study in own], terms)
    return lifted.formula if lifted and _holds(observed, lifted.formula) else None


def _unnamed(kept: Sequence[Candidate]) -> Iterator[str]:
    for end, numbers in {(each.ends[1], each.unnamed): None for each in kept if each.unnamed}:
        yield (
            f"{end} is the same in all the solutions of an instance ({', '.join(map(str, numbers))}). No "
            "short expression gives those numbers, so the rules only compare with it."
        )


def _model(observed: Sequence[Observed], formulas: Sequence[str], notes: Sequence[str]) -> Model:
    largest, seen = observed[-1], tuple(dict(each.sizes) for each in observed)
    problem = largest.problem
    varying = {v.name for v in problem.variables if any(v not in each.problem.variables for each in observed)}
    if terms := {name: term for name, term in defining_terms(formulas, problem).items() if name in varying}:
        variables = with_ranges(problem.variables, problem.data, terms)
        problem = Problem(
            variables, problem.language, known=[c.formula for c in problem.stated], data=problem.data
        )
    rules = [Rule.read(formula, problem.notation) for formula in formulas]
    sources = np.array([source for each in observed for source in each.sources], dtype=object)
    rejects = np.array(
        [
            np.concatenate([breaking(each.rule(formula).constraints, each.rejected) for each in observed])
            for formula in formulas
        ]
    ).reshape(len(formulas), len(sources))
    by_known = np.concatenate([breaking(each.problem.known, each.rejected) for each in observed])
    notes = [*notes, *_unexplained(sources[~rejects.any(axis=0) & ~by_known].tolist())]
    notes += (note for rule in rules for note in doubts(rule, general_form(rule, Terms(seen)), seen))
    solutions, company = sum(len(each.accepted) for each in observed), rejects.sum(axis=0)
    support = dict.fromkeys(largest.problem.known, Support(Standing.GIVEN, len(largest.accepted)))
    for rule, own in zip(rules, rejects, strict=True):
        clearest = tuple(sources[own & (company == company[own].min(initial=len(rules)))])
        for place, constraint in enumerate(rule.constraints):
            support.setdefault(constraint, Support(Standing.LIKELY, solutions, () if place else clearest))
    model = Model(problem, [*problem.stated, *rules])
    supports = tuple(support[each] for each in model.constraints)
    account = Account(Status.INCOMPLETE, solutions, len(sources), 0, supports, notes=tuple(notes), sizes=seen)
    return model.with_account(account)


def _unexplained(sources: Sequence[str]) -> Iterator[str]:
    if sources:
        more = f"; and {len(sources) - _MOST_NAMED:,} more" if len(sources) > _MOST_NAMED else ""
        yield f"A rule is missing, as none explains: {'; '.join(sources[:_MOST_NAMED])}{more}."

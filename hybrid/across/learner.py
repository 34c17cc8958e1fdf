"""The rules of several instances, each as one formula for every size."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

from conacq.errors import InputError
from conacq.formulas.printing import printed
from conacq.formulas.term import Term, node, over, split
from conacq.grammar.search import explained, restated, search
from conacq.problems.sizes import Expressions
from conacq.rules.carrying import defining_terms, doubts, general_form, with_ranges
from conacq.rules.lifting import lift
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import OutOfTime
from hybrid.across.candidates import Candidate
from hybrid.across.functions import definitions, functions
from hybrid.across.selection import SeveralSizes, samples_of
from hybrid.across.study import Study
from hybrid.observed import Observed, Suggested, exceptions
from hybrid.parameters import Parameters

_MOST_STUDIES, _MOST_STUDIED_CELLS = 6, 600
_WORTH, _EFFORT, _SHARE = 60, 3, 0.3  # of a search in the grammar: nats, effort, and samples broken


def across_sizes(instances: Sequence[Observed], parameters: Parameters, seed: int) -> Suggested:
    """The rules that hold in every instance, on the last and largest one."""
    solved = [each for each in instances if len(each.solutions)]
    if not solved:
        raise InputError("no instance has a complete solution to learn from")
    rng = np.random.default_rng(seed)
    defined: dict[str, Term] = {}
    studies: list[Study] = []
    general = cache(partial(_general, instances))
    with suppress(OutOfTime):
        defined = {k: v for k, v in functions(solved).items() if _holds(instances, *definitions({k: v}))}
        studies += (Study(each, defined, rng) for each in _to_study(solved))
    selection = SeveralSizes(studies, general, parameters).run()
    with suppress(OutOfTime):
        # The selection starts again, since a rule of the grammar may replace several listed ones.
        if not selection.notes and _widened(studies, selection.rules, parameters, rng):
            wider = SeveralSizes(studies, general, parameters).run()
            selection = selection if wider.notes else wider
    formulas = [*filter(None, map(general, selection.rules)), *definitions(defined)]
    problem = _with_open_ranges(instances, formulas)
    rules = [Rule.read(formula, problem) for formula in formulas]
    sizes = Expressions([each.sizes for each in instances])
    notes = [*selection.notes, *_unnamed(selection.rules)]
    notes += (note for rule in rules for note in doubts(rule, general_form(rule, sizes), sizes.seen))
    unlikely = [Rule(term, problem) for term in map(general, selection.undecided) if term]
    return Suggested(problem, rules, lambda: ((), unlikely), notes)


def _widened(
    studies: Sequence[Study], rules: Collection[Candidate], parameters: Parameters, rng: np.random.Generator
) -> bool:
    """Give each study the families of the grammar that some rules lack, and tell whether there are any.

    They are sought in the study with the longest shortest axis. In every study, many samples of the rules
    must break them.
    """
    best = max(reversed(studies), key=_shortest_axis)
    problem = best.bias.problem
    if not problem.broad or problem.scopes is not None:
        return False
    samples = {study: samples_of(study, rules) for study in studies}
    if not all(map(len, samples.values())):
        return False
    prices = np.full(len(samples[best]), _WORTH / len(samples[best]))
    sizes, shared = Expressions([best.sizes]), []
    for family in search(problem, best.solutions, samples[best], prices, _EFFORT * parameters.search, rng):
        with suppress(InputError):
            rule = Rule(over(node("<=", family.measure, 0), family.selection.clauses), problem)
            statement, clauses = split(general_form(rule, sizes).term)
            own = {
                study: restated(family, study.bias.problem, statement.args[0], clauses) for study in studies
            }
            shares = (explained(own[k], k.solutions, samples[k]).broken.mean() for k in studies)
            if all(share > _SHARE for share in shares):
                shared.append(own.values())
    for study, *families in zip(studies, *shared, strict=True):
        study.extend(families)
    return bool(shared)


def _shortest_axis(study: Study) -> float:
    return min((length for array in study.bias.problem.arrays for length in array.shape), default=0)


def _to_study(solved: Sequence[Observed]) -> list[Observed]:
    """A few instances that are small, or the smallest. The others only test the rules that these suggest."""
    small = [each for k, each in enumerate(solved) if k < 2 or each.problem.size <= _MOST_STUDIED_CELLS]
    places = np.unique(np.linspace(0, len(small) - 1, _MOST_STUDIES).round().astype(int))
    return [small[place] for place in places]


def _holds(instances: Sequence[Observed], formula: Term) -> bool:
    with suppress(InputError):
        return not any(exceptions([each], formula) for each in instances)
    return False


def _general(instances: Sequence[Observed], candidate: Candidate) -> Term | None:
    """The formula of a candidate for any size, if it has one that all the solutions keep."""
    lifted = lift(list(candidate.rules()), Expressions([study.sizes for study in candidate.parts]))
    return lifted.term if lifted and _holds(instances, lifted.term) else None


def _unnamed(kept: Sequence[Candidate]) -> Iterator[str]:
    for end, numbers in {(each.end, each.unnamed): None for each in kept if each.unnamed}:
        listed = ", ".join(str(number) for number in numbers if number is not None)
        yield (
            f"{printed(end)} is the same in all the solutions of an instance ({listed}). "
            "No short expression gives those numbers, so the rules only compare with it."
        )


def _with_open_ranges(instances: Sequence[Observed], formulas: Sequence[Term]) -> Problem:
    """The last problem, in which a scalar that a formula defines has all the values that this can give."""
    problem = instances[-1].problem
    varying = {v.name for v in problem.variables if any(v not in k.problem.variables for k in instances)}
    terms = {name: term for name, term in defining_terms(formulas, problem).items() if name in varying}
    if not terms:
        return problem
    variables = with_ranges(problem.variables, problem.data, terms)
    return problem.changed(variables=variables, known=[each.formula for each in problem.stated])

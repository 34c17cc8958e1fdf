"""Whether some rules entail another, as far as a short search can tell."""

from collections.abc import Sequence
from functools import lru_cache

from conacq.completion.drafts import Draft
from conacq.formulas.term import Term, node
from conacq.problems.constraint import parts
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule, grounded
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search

_EFFORT = 0.04  # deterministic seconds


def includes(rule: Rule, other: Rule) -> bool:
    """Whether a rule plainly says all that another does."""
    return set(parts(other.constraints)) <= set(parts(rule.constraints))


def follows(premises: Sequence[Rule], rule: Rule) -> bool:
    """Whether every solution of the premises and the known constraints keeps a rule. If in doubt, False."""
    assert isinstance(rule.space, Problem)
    return all(_follows(*trial) for trial in rule.space.trials(rule, premises))


def _follows(rule: Rule, premises: Sequence[Rule]) -> bool:
    problem = rule.space
    assert isinstance(problem, Problem)
    if problem.past:
        search, claims = Draft.of(problem, None).search(), _conditions(rule, problem)
        for condition in (condition for each in premises for condition in _conditions(each, problem)):
            search.add_total(condition)
        search.model.add_bool_or([search.literal(node("not", claim)) for claim in claims])
        found = search.run(0, 10 * _EFFORT, linearization_level=2, symmetry_level=0, cp_model_probing_level=0)
        return found is Failure.INFEASIBLE
    stated = [*problem.known, *grounded(premises)]
    said = set(parts(stated))
    left = [each for each in parts(rule.constraints) if each not in said]
    # A few claims are quicker to refute than all of them together.
    for some in filter(None, (left[:1], left[1:])):
        search = Search(problem.cells, stated)
        search.violate(some)
        if not stated or search.solve(effort=_EFFORT, quick=_EFFORT / 2) is not Failure.INFEASIBLE:
            return False
    return True


@lru_cache(maxsize=2048)
def _conditions(rule: Rule, problem: Problem) -> list[Term]:
    """A trial has the same premises many times."""
    return Draft.of(problem, None).conditions(rule)

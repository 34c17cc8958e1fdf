"""Assignments that differ from a solution within one block of cells."""

from collections.abc import Mapping, Sequence

import numpy as np

from conacq.completion.drafts import Draft
from conacq.completion.filling import around
from conacq.completion.penalties import changes, penalty
from conacq.completion.repair import changeable
from conacq.formulas.term import Bools, Ints, node
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search

_EFFORT, _ATTEMPTS = 0.3, 4
_SOFT_WEIGHT = 100  # changed cells


def neighbour(problem: Problem, values: Ints, rules: Sequence[Rule], rng: np.random.Generator) -> Ints:
    """A random solution of some rules, or the given one if a short search finds none."""
    draft = _opened(problem, values, around(problem, int(rng.integers(problem.size)), rng))
    found = _keeping(draft, rules).solve(int(rng.integers(2**31)), _EFFORT)
    return values if isinstance(found, Failure) else draft.completed(found)


def near_miss(
    problem: Problem, values: Ints, rule: Rule, others: Mapping[Rule, bool], rng: np.random.Generator
) -> Ints | None:
    """A small change that breaks a rule. `others` says of each other rule whether it must be kept."""
    for turn in rng.permutation(rule.grounding.turns.count)[:_ATTEMPTS]:
        cells = np.intersect1d(rule.cells[turn], np.arange(problem.size))
        block = around(problem, int(rng.choice(cells)) if len(cells) else 0, rng)
        block[cells] = True
        draft = _opened(problem, values, block)
        search = _keeping(draft, [each for each, is_hard in others.items() if is_hard])
        claims = draft.conditions(rule, np.array([turn]))
        search.model.add_bool_or([search.literal(node("not", claim)) for claim in claims])
        missed = sum(penalty(search, draft, each, _SOFT_WEIGHT) for each in others if not others[each])
        search.model.minimize(changes(search, np.flatnonzero(draft.open), values) + missed)
        if not isinstance(found := search.run(int(rng.integers(2**31)), _EFFORT, values), Failure):
            return draft.completed(found)
    return None


def _opened(problem: Problem, values: Ints, block: Bools) -> Draft:
    return Draft(problem, values).opened(block & changeable(problem, values).open[:-1])


def _keeping(draft: Draft, rules: Sequence[Rule]) -> Search:
    problem = draft.problem
    known = [each if isinstance(each, Rule) else Rule.of(each, problem) for each in problem.stated]
    return draft.keeping((rule, draft.touching(rule)) for rule in [*known, *rules])

"""Fill in a draft: find a solution of the rules, and improve it on the soft ones a few cells at a time."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from conacq.completion.drafts import Draft
from conacq.formulas import arrays
from conacq.formulas.evaluation import evaluate
from conacq.formulas.term import EMPTY, Bools, Ints, Term, node
from conacq.rules.problem import Problem
from conacq.rules.rule import UNDECIDED_WEIGHT, Rule
from conacq.solving.cpsat import UNPREPARED, Failure, OutOfTime
from conacq.solving.search import Search

_FIRM = UNDECIDED_WEIGHT // 2  # A rule of this weight or more is kept from the start, if a short search can.
_STEP_EFFORT, _STEP_CELLS = 0.015, 80
_WIDTHS = (5, 7, 14, 31)
_PATIENCE = 12  # steps in a row that gain nothing
_MOST_STEPS = 300
_MOST_EXCESS = 10**6
_NEAREST_EFFORT, _MOST_WEIGHT = 5, 1000


def fill(
    draft: Draft, rules: Sequence[Rule], seed: int, workers: int, values: Ints | None = None
) -> Ints | None:
    """A solution, or None if there is none. Past a deadline it is the best so far, if there is one yet.

    `values` is a solution to fall back on.
    """
    rng, soft = np.random.default_rng(seed), [rule for rule in rules if rule.weight]
    required = [(rule, draft.required(rule)) for rule in rules if not rule.weight]
    try:
        if (values := _first(draft, required, soft, seed, workers, values)) is None:
            return None
        for better in _improvements(draft, values, required, soft, rng):
            values = better
    except OutOfTime:
        if values is None:
            raise
        warnings.warn(
            "The time limit was reached, so the habits and the shares of work may be kept less well.",
            stacklevel=3,
        )
    return values


def fill_nearly(draft: Draft, rules: Sequence[Rule], seed: int) -> Ints | None:
    """An assignment that breaks the rules as little as a short search can, or None if it finds none."""
    hard, search = [rule for rule in rules if not rule.weight], draft.search()
    search.model.minimize(
        sum(k for rule in hard for k in penalty(search, draft.conditions(rule, draft.touching(rule)), 1))
    )
    found = search.run(seed, _NEAREST_EFFORT, None, optimize_with_core=True, linearization_level=0)
    if isinstance(found, Failure):
        return None
    values = draft.completed(found)
    required = [(rule, np.flatnonzero(~rule.violations(values))) for rule in hard]
    broken = [rule.with_support(weight=_MOST_WEIGHT) for rule in hard if rule.broken_by(values)]
    soft = [*broken, *(rule for rule in rules if rule.weight)]
    return [values, *_improvements(draft, values, required, soft, np.random.default_rng(seed))][-1]


def _first(
    draft: Draft,
    required: list[tuple[Rule, Ints]],
    soft: Sequence[Rule],
    seed: int,
    workers: int,
    known: Ints | None,
) -> Ints | None:
    """A solution that also keeps the firm rules, less what the filled cells break. The lightest go first."""
    for least in [*sorted({rule.weight for rule in soft if rule.weight >= _FIRM}), math.inf]:
        firm = [(rule, np.flatnonzero(~draft.broken(rule))) for rule in soft if rule.weight >= least]
        if not firm and known is not None:
            return known
        found = draft.satisfy(draft.keeping([*required, *firm]), seed, not firm, workers)
        if not isinstance(found, Failure):
            return found
    return None


def penalties(rule: Rule, turns: Ints, values: Ints) -> Ints:
    """What a full assignment pays for some turns of a soft rule. Each step past the first counts double."""

    def excess(tree: Term) -> Any:
        if tree.op == "and" and tree.args[0].op != "each":
            return sum(map(excess, tree.args))
        if tree.op not in ("<=", ">="):
            return np.logical_not(evaluate(tree, values))
        steps = evaluate(node("-", *(tree.args if tree.op == "<=" else tree.args[::-1])), values)
        return np.maximum(2 * steps - 1, 0)

    return np.broadcast_to(
        rule.weight * excess(arrays.take(rule.total, turns)) if len(turns) else 0, len(turns)
    )


def penalty(search: Search, conditions: Iterable[Term], weight: int) -> list[Any]:
    """The same for some ground conditions, as the terms of an objective."""
    return [weight * search.excess(condition, _MOST_EXCESS) for condition in conditions]


class _Soft:
    """A soft rule's turns that have an open cell, and what the present solution pays for each."""

    def __init__(self, rule: Rule, draft: Draft, values: Ints) -> None:
        self.rule, self.turns = rule, draft.touching(rule)
        self.paid = penalties(rule, self.turns, values).copy()

    def state(self, step: Draft, search: Search) -> tuple[Ints, list[Any]]:
        """The places of the turns that a step can change, and their terms in its objective."""
        rule = self.rule
        places = np.flatnonzero(step.open[rule.cells[self.turns]].any(axis=1))
        # A firm rule that is kept stays so, which makes the search smaller.
        is_kept = (self.paid[places] == 0) & (rule.weight >= _FIRM)
        for condition in step.conditions(rule, self.turns[places[is_kept]]):
            search.add_total(condition)
        return places, penalty(search, step.conditions(rule, self.turns[places[~is_kept]]), rule.weight)


def _improvements(
    draft: Draft, values: Ints, required: list[tuple[Rule, Ints]], rules: Sequence[Rule], rng: Generator
) -> Iterator[Ints]:
    """Large neighbourhood search: free the cells around a turn that is missed, and solve for them."""
    soft, idle = [_Soft(rule, draft, values) for rule in rules], 0
    for _ in range(_MOST_STEPS):
        totals = np.sqrt([each.paid.sum() for each in soft])
        if not totals.any() or idle > _PATIENCE:
            return
        missed = soft[rng.choice(len(soft), p=totals / totals.sum())]
        cells = missed.rule.cells[missed.turns[rng.choice(np.flatnonzero(missed.paid))]]
        free = around(draft.problem, rng.choice(cells[draft.open[cells]]), rng) & draft.open[:-1]
        step = Draft(draft.problem, np.where(free, EMPTY, values), draft.narrowed)
        search = step.keeping((rule, own[step.open[rule.cells[own]].any(axis=1)]) for rule, own in required)
        touched = {each: each.state(step, search) for each in soft}
        search.model.minimize(sum(term for _, terms in touched.values() for term in terms))
        seed = int(rng.integers(2**31))
        found = search.run(seed, _STEP_EFFORT, values, optimize_with_core=True, **UNPREPARED)
        trial = values if isinstance(found, Failure) else step.completed(found)
        after = [
            (each, own, penalties(each.rule, each.turns[own], trial)) for each, (own, _) in touched.items()
        ]
        gain = sum(each.paid[places].sum() - paid.sum() for each, places, paid in after)
        idle = 0 if gain > 0 else idle + 1
        if gain >= 0:
            for each, places, paid in after:
                each.paid[places] = paid
            yield (values := trial)


def around(problem: Problem, cell: int, rng: Generator) -> Bools:
    """A block of each array, of any shape from a few long lines to many short ones. One has a given cell."""
    free = np.zeros(problem.size, dtype=bool)
    for array in problem.arrays:
        lines = array.grid.reshape(-1, (array.shape or (1,))[-1])
        width = min(lines.shape[1], _STEP_CELLS if len(lines) == 1 else rng.choice(_WIDTHS))
        line, place = next(iter(np.argwhere(lines == cell)), rng.integers(lines.shape))
        start = np.clip(place - rng.integers(width), 0, lines.shape[1] - width)
        chosen = [line, *rng.permutation(len(lines))[: _STEP_CELLS // width]]
        free[lines[chosen, start : start + width]] = True
    return free

"""Fill in a draft: find a solution of the rules, and improve it on the soft ones a few cells at a time."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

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


def fill(draft: Draft, rules: Sequence[Rule], seed: int, workers: int) -> Ints | None:
    """A solution, or None if there is none. Past a deadline it is the best so far, if there is one yet."""
    rng, soft = np.random.default_rng(seed), [rule for rule in rules if rule.weight]
    required = [(rule, draft.required(rule)) for rule in rules if not rule.weight]
    if (values := _first(draft, required, soft, seed, workers)) is None:
        return None
    try:
        for better in _improvements(draft, values, required, soft, rng):
            values = better
    except OutOfTime:
        warnings.warn(
            "The time limit was reached, so the habits and the shares of work may be kept less well.",
            stacklevel=3,
        )
    return values


def _first(
    draft: Draft, required: list[tuple[Rule, Ints]], soft: Sequence[Rule], seed: int, workers: int
) -> Ints | None:
    """A solution that also keeps the firm rules, less what the filled cells break. The lightest go first."""
    for least in [*sorted({rule.weight for rule in soft if rule.weight >= _FIRM}), math.inf]:
        firm = [(rule, np.flatnonzero(~draft.broken(rule))) for rule in soft if rule.weight >= least]
        if not isinstance(
            found := draft.satisfy(draft.keeping([*required, *firm]), seed, not firm, workers), Failure
        ):
            return found
    return None


def penalties(rule: Rule, turns: Ints, values: Ints) -> Ints:
    """What a full assignment pays for some turns of a soft rule. Each step past the first counts double."""

    def excess(tree: Term) -> Any:
        if tree.op == "and":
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


def _improvements(
    draft: Draft,
    values: Ints,
    required: list[tuple[Rule, Ints]],
    soft: Sequence[Rule],
    rng: np.random.Generator,
) -> Iterator[Ints]:
    """Large neighbourhood search: free the cells around a turn that is missed, and solve for them."""
    turns, idle = [draft.touching(rule) for rule in soft], 0
    costs = [penalties(rule, own, values).copy() for rule, own in zip(soft, turns, strict=True)]
    for _ in range(_MOST_STEPS):
        totals = np.sqrt([own.sum() for own in costs])
        if not totals.any() or idle > _PATIENCE:
            return
        chosen = rng.choice(len(soft), p=totals / totals.sum())
        cells = soft[chosen].cells[turns[chosen][rng.choice(np.flatnonzero(costs[chosen]))]]
        free = around(draft.problem, rng.choice(cells[draft.open[cells]]), rng) & draft.open[:-1]
        step = Draft(draft.problem, np.where(free, EMPTY, values), draft.narrowed)
        search = step.keeping((rule, own[step.open[rule.cells[own]].any(axis=1)]) for rule, own in required)
        touched, terms = (
            [np.flatnonzero(step.open[r.cells[own]].any(axis=1)) for r, own in zip(soft, turns, strict=True)],
            [],
        )
        for rule, own, paid, places in zip(soft, turns, costs, touched, strict=True):
            # A firm rule that is kept stays so, which makes the search smaller.
            is_kept = (paid[places] == 0) & (rule.weight >= _FIRM)
            for condition in step.conditions(rule, own[places[is_kept]]):
                search.add_total(condition)
            terms += penalty(search, step.conditions(rule, own[places[~is_kept]]), rule.weight)
        search.model.minimize(sum(terms))
        found = search.run(
            int(rng.integers(2**31)), _STEP_EFFORT, values, optimize_with_core=True, **UNPREPARED
        )
        trial = values if isinstance(found, Failure) else step.completed(found)
        after = [
            penalties(rule, own[places], trial)
            for rule, own, places in zip(soft, turns, touched, strict=True)
        ]
        gain = sum(
            paid[places].sum() - new.sum() for paid, places, new in zip(costs, touched, after, strict=True)
        )
        idle = 0 if gain > 0 else idle + 1
        if gain >= 0:
            for paid, places, new in zip(costs, touched, after, strict=True):
                paid[places] = new
            yield (values := trial)


def around(problem: Problem, cell: int, rng: np.random.Generator) -> Bools:
    """A block of each array, of any shape from a few long lines to many short ones. One has a given cell."""
    free = np.zeros(problem.size, dtype=bool)
    for lines in (
        np.atleast_1d(array.grid).reshape(-1, (array.shape or (1,))[-1]) for array in problem.arrays
    ):
        width = min(lines.shape[1], _STEP_CELLS if len(lines) == 1 else rng.choice(_WIDTHS))
        line, place = next(iter(np.argwhere(lines == cell)), rng.integers(lines.shape))
        start = np.clip(place - rng.integers(width), 0, lines.shape[1] - width)
        free[lines[[line, *rng.permutation(len(lines))[: _STEP_CELLS // width]], start : start + width]] = (
            True
        )
    return free

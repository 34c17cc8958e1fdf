"""Fill in a draft: find a solution of the rules, and improve it on the soft ones a few cells at a time."""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from conacq.completion.drafts import Draft
from conacq.completion.penalties import Part, penalty
from conacq.completion.swapping import Swaps
from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.rules.problem import Problem
from conacq.rules.rule import UNDECIDED_WEIGHT, Rule
from conacq.solving.cpsat import UNPREPARED, Failure, OutOfTime, check_deadline

_FIRM = UNDECIDED_WEIGHT // 2  # A rule of this weight or more is kept from the start, if a short search can.
_STEP_EFFORT, _STEP_CELLS = 0.015, 80
_WIDTHS = (5, 7, 14, 31)
_PATIENCE = 12  # steps in a row that gain nothing
_FEWEST_STEPS, _MOST_STEPS, _CELL_STEPS = 30, 300, 200_000  # A step takes longer the more cells are open.
_LARGE, _LOCAL_EFFORT = 1200, 0.15  # For each so many open cells, local search gets a turn and that effort.
_NEAREST_EFFORT, _MOST_WEIGHT = 5, 1000


def fill(
    draft: Draft, rules: Sequence[Rule], seed: int, workers: int, values: Ints | None = None
) -> Ints | None:
    """A solution, or None if there is none. Past a deadline it is the best so far, if there is one yet.

    `values` is a solution to fall back on.
    """
    try:
        if (values := _first(draft, rules, seed, workers, values)) is None:
            return None
        for better in _improvements(draft, values, rules, seed):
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
    search = draft.search()
    search.model.minimize(sum(penalty(search, draft, rule, 1) for rule in rules if not rule.weight))
    found = search.run(seed, _NEAREST_EFFORT, None, optimize_with_core=True, linearization_level=0)
    if isinstance(found, Failure):
        return None
    values = draft.completed(found)
    soft = [rule.with_support(weight=rule.weight or _MOST_WEIGHT) for rule in rules]
    return [values, *_improvements(draft, values, soft, seed)][-1]


def _first(draft: Draft, rules: Sequence[Rule], seed: int, workers: int, known: Ints | None) -> Ints | None:
    """A solution that also keeps the firm rules, less what the filled cells break. The lightest go first."""
    required = [(rule, draft.required(rule)) for rule in rules if not rule.weight]
    for least in [*sorted({rule.weight for rule in rules if rule.weight >= _FIRM}), math.inf]:
        firm = [(rule, np.flatnonzero(~draft.broken(rule))) for rule in rules if rule.weight >= least]
        if not firm and known is not None:
            return known
        search = draft.keeping([*required, *firm])
        # Feasibility jump fills a large roster in a tenth of the time that clause learning takes.
        if firm and (effort := _LOCAL_EFFORT * (draft.open.sum() // _LARGE)):
            found = search.run(seed % 2**31, effort, None, use_ls_only=True, **UNPREPARED)
            if not isinstance(found, Failure):
                return draft.completed(found)
        found = draft.satisfy(search, seed, not firm, workers)
        if not isinstance(found, Failure):
            return found
    return None


def _parts(draft: Draft, rules: Sequence[Rule], values: Ints) -> Iterator[Part]:
    """The turns that have an open cell. What a solution keeps of a hard or a firm rule must stay so."""
    for rule in rules:
        turns = draft.touching(rule)
        stays = ~rule.violations(values)[turns] & (not 0 < rule.weight < _FIRM)
        if stays.any():
            yield Part(rule, turns[stays], 0)
        if rule.weight and not stays.all():
            yield Part(rule, turns[~stays], rule.weight)


def _improvements(draft: Draft, values: Ints, rules: Sequence[Rule], seed: int) -> Iterator[Ints]:
    """Ever better solutions. Each step swaps cells between rows, and then solves anew for a block of them."""
    if not any(rule.weight for rule in rules):
        return
    rng, parts = np.random.default_rng(seed), list(_parts(draft, rules, values))
    soft, size = [part for part in parts if part.weight], max(int(draft.open.sum()), 1)
    grids = [array.grid for array in draft.problem.arrays if array.grid.ndim == 2 and len(array.grid) > 1]
    rounds = [Swaps(draft, grid, parts) for grid in grids] * (size // _LARGE)

    def paid(values: Ints) -> Ints:
        return np.array([part.weight * part.excess(values).sum() for part in soft])

    least, idle = paid(values).sum(), 0
    for _ in range(np.clip(_CELL_STEPS // size, _FEWEST_STEPS, _MOST_STEPS)):
        for swaps in rounds:
            check_deadline()
            yield (values := swaps.improved(values, rng))
        if not (totals := paid(values)).any() or idle > _PATIENCE:
            return
        missed = soft[rng.choice(len(soft), p=np.sqrt(totals) / np.sqrt(totals).sum())]
        cells = rng.choice(missed.cells[missed.excess(values) > 0])
        block = around(draft.problem, rng.choice(cells[draft.open[cells]]), rng)
        trial = _solved_anew(draft, values, block, parts, int(rng.integers(2**31)))
        if paid(trial).sum() <= totals.sum():
            yield (values := trial)
        before, least = least, paid(values).sum()
        idle = 0 if least < before else idle + 1


def _solved_anew(draft: Draft, values: Ints, block: Bools, parts: Sequence[Part], seed: int) -> Ints:
    """Large neighbourhood search: the best that a short search finds if only a block of cells may change."""
    step = Draft(draft.problem, np.where(block & draft.open[:-1], EMPTY, values), draft.narrowed)
    search = step.keeping((part.rule, part.touching(step.open)) for part in parts if not part.weight)
    soft = [part for part in parts if part.weight]
    search.model.minimize(sum(penalty(search, step, k.rule, k.weight, k.touching(step.open)) for k in soft))
    found = search.run(seed, _STEP_EFFORT, values, optimize_with_core=True, **UNPREPARED)
    return values if isinstance(found, Failure) else step.completed(found)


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

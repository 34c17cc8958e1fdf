"""Mend an assignment with the fewest changes."""

import warnings
from collections.abc import Sequence

import numpy as np

from conacq.completion.drafts import Draft
from conacq.completion.faults import faults
from conacq.completion.penalties import changes, penalty
from conacq.formulas.term import EMPTY, Ints
from conacq.rules.problem import Problem
from conacq.rules.rule import UNDECIDED_WEIGHT, Rule
from conacq.solving.cpsat import Failure

_REPAIR_EFFORT, _HABIT_EFFORT = 30, 2
_EARLY_WEIGHT = 1000  # A change to a day that may be over counts for more than the habits that it could keep.


def changeable(problem: Problem, values: Ints) -> Draft:
    """The draft that keeps only the facts of an assignment."""
    is_own = np.arange(problem.size) < problem.own_size
    return Draft(problem, values).opened(is_own & ~(problem.named & np.isin(values, list(problem.reserved))))


def repair(problem: Problem, values: Ints, rules: Sequence[Rule], seed: int, workers: int) -> Ints | None:
    """The nearest solution, or None if there is none. An empty cell may take any value."""
    draft, hard = changeable(problem, values), [rule for rule in rules if not rule.weight]
    search = draft.keeping((rule, draft.required(rule)) for rule in hard)
    cells = np.flatnonzero(draft.open[:-1] & (values != EMPTY))
    search.model.minimize(changed := changes(search, cells, values))
    hint = np.where(values == EMPTY, problem.ends[0], values)
    found = search.run(
        seed, _REPAIR_EFFORT, hint, optimize_with_core=True, linearization_level=0, num_workers=workers
    )
    if found is not Failure.INFEASIBLE and not search.optimal:
        warnings.warn(
            "The search for a repair was cut short, so one with fewer changes may exist.", stacklevel=3
        )
    if found is Failure.UNKNOWN:
        search.model.clear_objective()  # type: ignore[no-untyped-call]
        found = draft.satisfy(search, seed, to_the_end=True, workers=workers)
    if isinstance(found, Failure):
        return None
    # Of the repairs with so few changes, the best leaves the days before the first fault, and follows habits.
    search.model.add(changed <= int((found[cells] != values[cells]).sum()))
    terms = [penalty(search, draft, k, k.weight) for k in rules if k.weight >= UNDECIDED_WEIGHT // 2]
    if problem.past:
        days = np.array([cell.position for cell in problem.cells])
        first = min((days[list(each.cells)].max(initial=0) for each in faults(hard, values)), default=0)
        terms.append(_EARLY_WEIGHT * changes(search, cells[days[cells] < first], values))
    search.model.minimize(sum(terms))
    better = search.run(seed, _HABIT_EFFORT, found, linearization_level=0) if terms else found
    return draft.completed(found if isinstance(better, Failure) else better)

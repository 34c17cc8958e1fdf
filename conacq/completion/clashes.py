"""Say what clashes in a draft that has no solution."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from conacq.completion.drafts import Draft
from conacq.completion.faults import Fault
from conacq.formulas.term import EMPTY
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure

Item = TypeVar("Item")


def clashing(draft: Draft, rules: Sequence[Rule]) -> tuple[list[Rule], list[int]]:
    """Some rules and filled cells that no solution keeps, none of which can be left out."""
    problem, filled = draft.problem, np.append(draft.values != EMPTY, False)
    filled[list(draft.narrowed)] = True
    required = {rule: draft.required(rule) for rule in rules}

    def is_impossible(some: Sequence[Rule], cells: Sequence[int]) -> bool:
        freed = filled[:-1].copy()
        freed[list(cells)] = False
        trial = draft.opened(freed)
        return trial.satisfy(trial.keeping((rule, required[rule]) for rule in some), 0) is Failure.INFEASIBLE

    def reached(some: Sequence[Rule]) -> list[int]:
        cells = np.unique(np.concatenate([[-1], *(rule.cells[required[rule]].ravel() for rule in some)]))
        return sorted(cells[filled[cells]].tolist(), key=lambda cell: problem.cells[cell].position)

    # Where the filled cells alone break one turn of a rule, the search starts from just that.
    direct = [
        Fault(rule, (turn,), draft.values)
        for rule in rules
        for turn in np.intersect1d(np.flatnonzero(draft.broken(rule)), required[rule])
    ]
    if direct:
        fault = min(direct, key=lambda each: filled[list(each.cells)].sum())
        rules, required[fault.rule] = [fault.rule], np.array(fault.turns)
    rules = minimal(list(rules), lambda some: is_impossible(some, reached(rules)))
    return rules, minimal(reached(rules), lambda some: is_impossible(rules, some))


def minimal(items: list[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """A minimal subset that suffices, by deleting ever smaller parts."""
    size = len(items)
    while size:
        for start in reversed(range(0, len(items), size)):
            if suffice(rest := items[:start] + items[start + size :]):
                items = rest
        size = min(size, len(items)) // 2 or int(size > 1)
    return items

"""What a solution pays for missing soft rules, as numbers and as the terms of an objective."""

from typing import Any

import numpy as np

from conacq.completion.drafts import Draft
from conacq.formulas import arrays
from conacq.formulas.evaluation import evaluate
from conacq.formulas.term import Bools, Ints, Term, node, slot
from conacq.rules.rule import Rule
from conacq.solving.search import Search

_MOST_EXCESS = 10**6


class Part:
    """One or more `turns` of a rule, with their `cells`. They must hold if the `weight` is 0."""

    def __init__(self, rule: Rule, turns: Ints, weight: int) -> None:
        self.rule, self.turns, self.weight = rule, turns, weight
        self.cells, self._tree = rule.cells[turns], arrays.take(rule.total, turns)

    def touching(self, cells: Bools) -> Ints:
        """Those of its turns that have one of some cells."""
        return self.turns[cells[self.cells].any(axis=1)]

    def excess(self, values: Ints) -> Ints:
        """How far full assignments miss each turn. Each step past the first counts double."""
        return np.broadcast_to(_excess(self._tree, values), (*values.shape[:-1], len(self.turns)))


def _excess(tree: Term, values: Ints) -> Any:
    if tree.op == "and" and tree.args[0].op != "each":
        return sum(_excess(arg, values) for arg in tree.args)
    if tree.op not in ("<=", ">="):
        return np.logical_not(evaluate(tree, values))
    steps = evaluate(node("-", *(tree.args if tree.op == "<=" else tree.args[::-1])), values)
    return np.maximum(2 * steps - 1, 0)


def penalty(search: Search, draft: Draft, rule: Rule, weight: int, turns: Ints | None = None) -> Any:
    """The weighted excess of some turns of a rule, or of all that have an open cell, for an objective."""
    conditions = draft.conditions(rule, draft.touching(rule) if turns is None else turns)
    return weight * sum(search.excess(condition, _MOST_EXCESS) for condition in conditions)


def changes(search: Search, cells: Ints, values: Ints) -> Any:
    """How many of some cells differ from an assignment, for an objective."""
    return sum(search.number(node("!=", slot(cell), values[cell])) for cell in cells.tolist())

"""The examples of one instance, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from conacq.kinds.constraint import Constraint
from conacq.problems.expression import EMPTY, Bools, Ints
from conacq.problems.sizes import Sizes, sizes_of
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.solving.cpsat import check_deadline


@dataclass(frozen=True, eq=False)
class Observed:
    """`sources` names the `rejected` examples, and `solutions` has each complete accepted one once."""

    problem: Problem
    accepted: Ints
    rejected: Ints
    sources: tuple[str, ...]
    _rules: dict[str, Rule] = field(default_factory=dict)

    @cached_property
    def solutions(self) -> Ints:
        return np.unique(self.accepted[(self.accepted != EMPTY).all(axis=1)], axis=0)

    @cached_property
    def sizes(self) -> Sizes:
        return sizes_of(self.problem)

    def cells_of(self, name: str) -> list[int]:
        return [cell.index for cell in self.problem.cells if cell.variable.name == name]

    def rule(self, formula: str) -> Rule:
        if formula not in self._rules:
            check_deadline()
            self._rules[formula] = Rule.read(formula, self.problem.notation)
        return self._rules[formula]


def breaking(constraints: Sequence[Constraint], assignments: Ints) -> Bools:
    """Which of some assignments break one of some constraints."""
    broken = np.zeros(len(assignments), dtype=bool)
    for constraint in constraints if len(assignments) else ():
        broken |= constraint.broken_by(assignments)
    return broken

"""A hypothesis: some proposed rules, together with the known constraints."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from conacq.kinds.constraint import Constraint
from conacq.problems.expression import Bools, Ints
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.phrasing import for_solver


class Hypothesis:
    """`bounds` holds its bound on every literal of the bias, and `literals` lists those that it restricts."""

    def __init__(self, bias: Bias, rules: Sequence[Proposal] = ()) -> None:
        self.bias, self.rules = bias, list(rules)
        self.bounds = bias.stated.copy()
        for rule in rules:
            self.bounds[rule.literals] = np.minimum(self.bounds[rule.literals], rule.bound)
        self.flags = self.bounds < bias.top
        self.literals = np.flatnonzero(self.flags)

    def lacks(self, specific: Ints) -> Bools:
        """The literals whose specific bound it does not state, or give by the redundancy rules."""
        return (specific < self.bounds) & ~self.bias.rules.closure(self.flags & (specific >= self.bounds))

    def includes(self, earlier: "Hypothesis") -> bool:
        """Whether it keeps every bound of an earlier one. Fitted literals may have new numbers by now."""
        same = earlier.bias is self.bias or not earlier.flags[self.bias.listed :].any()
        return same and bool((self.bounds[earlier.literals] <= earlier.bounds[earlier.literals]).all())

    def members(self, rule: Proposal) -> Ints:
        """The literals that a rule restricts, where nothing else is tighter."""
        own = rule.literals
        return np.asarray(own[(self.bounds[own] == rule.bound) & (rule.bound < self.bias.stated[own])])

    def broken(self, assignments: Ints) -> Bools:
        """For each assignment, which of `literals` it breaks."""
        return self.bias.levels(assignments, self.literals) > self.bounds[self.literals]

    def accepts(self, assignments: Ints) -> Bools:
        return np.asarray(~self.broken(assignments).any(axis=-1))

    @cached_property
    def constraints(self) -> list[Constraint]:
        return for_solver(self.bias, self.flags, self.bounds)

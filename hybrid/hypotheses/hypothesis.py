"""A hypothesis: some proposed rules, together with the known constraints."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.kinds.repeats import repeats
from conacq.problems.constraint import Constraint
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.phrasing import for_solver

_BATCH = 500_000  # assignments times literals, that are judged at once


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
        return self._broken(assignments, self.literals)

    def _broken(self, assignments: Ints, literals: Ints) -> Bools:
        bounds, step = self.bounds[literals], _BATCH // (len(literals) + 1) + 1
        if assignments.ndim == 1 or len(assignments) <= step:
            return self.bias.levels(assignments, literals) > bounds
        starts = range(0, len(assignments), step)
        return np.concatenate(
            [self.bias.levels(assignments[k : k + step], literals) > bounds for k in starts]
        )

    def accepts(self, assignments: Ints) -> Bools:
        groups, rest = self._shortened
        broken = self._broken(assignments, rest).any(axis=-1)
        for alike in groups:
            broken |= repeats(assignments.take(alike, axis=-1)).any(axis=-1)
        return np.asarray(~broken)

    @cached_property
    def _shortened(self) -> tuple[list[Ints], Ints]:
        """The groups of its plain AllDifferents, which are quicker to sort, and its other literals."""
        groups, rest = [], self.flags.copy()
        for rule in self.rules:
            if (cliques := rule.cliques) is not None:
                groups += cliques
                rest[rule.literals] = False
        return groups, np.flatnonzero(rest)

    @cached_property
    def constraints(self) -> list[Constraint]:
        return for_solver(self.bias, self.flags, self.bounds)

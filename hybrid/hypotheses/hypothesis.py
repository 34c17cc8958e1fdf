"""A hypothesis: some proposed rules, together with the known constraints."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.kinds.repeats import repeats
from conacq.problems.constraint import Constraint
from conacq.version_space.bias import Bias, Evaluator, Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.phrasing import for_solver


def flagged(bias: Bias, sets: Iterable[Ints] = ()) -> Bools:
    """For each literal of a bias, whether it is in one of some sets."""
    flags = np.zeros(bias.size, dtype=bool)
    for literals in sets:
        flags[literals] = True
    return flags


def stands(rule: Proposal, base: ClauseBase) -> bool:
    """Whether no accepted example breaks a rule."""
    return bool(base.specific[rule.literals].max() <= rule.bound)


class Hypothesis:
    """`bounds` holds its bound on every literal of the bias, and `literals` lists those that it restricts."""

    def __init__(self, bias: Bias, rules: Sequence[Proposal] = ()) -> None:
        self.bias, self.rules = bias, list(rules)
        self.bounds = bias.stated.copy()
        for rule in rules:
            self.bounds[rule.literals] = np.minimum(self.bounds[rule.literals], rule.bound)
        self.flags = self.bounds < bias.top
        self.literals = np.flatnonzero(self.flags)

    def without(self, *rules: Proposal) -> "Hypothesis":
        """The hypothesis of its other rules."""
        return Hypothesis(self.bias, [rule for rule in self.rules if rule not in rules])

    def lacks(self, specific: Ints) -> Bools:
        """The literals whose specific bound it does not state, or give by the redundancy rules."""
        return (specific < self.bounds) & ~self.bias.rules.closure(self.flags & (specific >= self.bounds))

    def proved(self, general: Ints, specific: Ints) -> Bools:
        """The literals whose `general` bound is as tight as its own, or as the `specific` one."""
        proved = general < self.bias.top
        proved[proved] = general[proved] <= np.where(
            self.flags[proved], self.bounds[proved], specific[proved]
        )
        return proved

    def includes(self, earlier: "Hypothesis") -> bool:
        """Whether it keeps every bound of an earlier one. Fitted literals may have new numbers by now."""
        same = earlier.bias is self.bias or not earlier.flags[self.bias.listed :].any()
        return same and bool((self.bounds[earlier.literals] <= earlier.bounds[earlier.literals]).all())

    def members(self, rule: Proposal) -> Ints:
        """The literals that a rule restricts, where nothing else is tighter."""
        own = rule.literals
        return np.asarray(own[(self.bounds[own] == rule.bound) & (rule.bound < self.bias.stated[own])])

    def violations(self, assignments: Ints, *weights: Bools | Floats) -> Floats:
        """A row with how many of its literals each assignment breaks, and one with each total of weights."""
        own = np.column_stack([np.ones(len(self.literals)), *(each[self.literals] for each in weights)])
        return np.concatenate([broken @ own for broken in self._broken(self._evaluator, assignments)]).T

    def accepts(self, assignments: Ints) -> Bools:
        """For one assignment or for each of some, whether its filled cells keep every bound."""
        groups, rest = self._shortened
        batches = [broken.any(axis=1) for broken in self._broken(rest, np.atleast_2d(assignments))]
        broken = np.concatenate(batches).reshape(assignments.shape[:-1])
        for alike in groups:
            broken |= repeats(assignments.take(alike, axis=-1)).any(axis=-1)
        return np.asarray(~broken)

    def _broken(self, evaluator: Evaluator, assignments: Ints) -> Iterator[Bools]:
        bounds = self.bounds[evaluator.literals]
        return (evaluator.levels(assignments[run]) > bounds for run in evaluator.batches(len(assignments)))

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.bias, self.literals)

    @cached_property
    def _shortened(self) -> tuple[list[Ints], Evaluator]:
        """The groups of its plain AllDifferents, which are quicker to sort, and its other literals."""
        plain = [rule for rule in self.rules if rule.cliques is not None]
        rest = self.flags & ~flagged(self.bias, (rule.literals for rule in plain))
        groups = [groups for rule in plain for groups in rule.cliques or ()]
        return groups, Evaluator(self.bias, np.flatnonzero(rest))

    @cached_property
    def constraints(self) -> list[Constraint]:
        """Its bounds in the form that a solver propagates best."""
        return for_solver(self.bias, self.flags, self.bounds)

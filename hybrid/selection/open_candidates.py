"""The candidates that a hypothesis lacks and no solution refutes, and how likely each is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.version_space.clause_base import ClauseBase
from hybrid.selection.proposals import LIKE_ANOTHER
from hybrid.selection.selector import Selector

_FITTED_COST = 6.0  # a fitted candidate is long to describe, but is there because it fits the answers


@dataclass(frozen=True)
class OpenCandidates:
    """It is valid until an assignment is accepted or the hypothesis changes."""

    base: ClauseBase
    selector: Selector

    @cached_property
    def bounds(self) -> Ints:
        """The tightest bound of every proposal."""
        return self.selector.proposals.bounds(self.base.specific)

    @cached_property
    def flags(self) -> Bools:
        """The literals on which the target may have a tighter bound than the hypothesis."""
        return self.selector.hypothesis.lacks(self.base.specific)

    @cached_property
    def priors(self) -> Floats:
        """For each open literal, its share of the prior probability of the proposals that hold it.

        A member of one of the rules, or a literal like one, is likely to have a bound of its own.
        """
        proposals, bias, literals = self.selector.proposals, self.base.bias, np.flatnonzero(self.flags)
        numbers, places = proposals.containing(literals)
        members, costs = literals[places], self.selector.costs[numbers]
        # The arrays are long, so each step works in place.
        np.minimum(costs, _FITTED_COST, out=costs, where=members >= bias.listed)
        weights = np.exp(np.negative(costs, out=costs), out=costs)
        weights /= np.bincount(numbers)[numbers]
        weights *= self.bounds[numbers] < self.selector.hypothesis.bounds[members]
        priors = np.bincount(members, weights, bias.size).astype(float, copy=False)
        for rule in self.selector.hypothesis.rules:
            kin = [own for _, own in proposals.kin(int(rule.literals[0]))]
            for own in (rule.literals, *([rule.pattern.literals, *kin[-1:]] if rule.pattern else kin)):
                priors[own] += math.exp(-LIKE_ANOTHER) / len(own)
        priors *= self.flags
        return priors

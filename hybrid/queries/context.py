"""What the query generators read: the evidence, the hypothesis, and how well each of its rules is tested."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.problems.expression import EMPTY, Bools, Floats, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase, Suspects
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.selection.explanation import explain
from hybrid.selection.proposals import LIKE_ANOTHER
from hybrid.selection.selector import Selector

_FITTED_COST = 6.0  # a fitted candidate is long to describe, but is there because it fits the answers


@dataclass(frozen=True)
class Question:
    """An assignment to ask about, and the reason in words."""

    values: Ints
    reason: str


@dataclass(frozen=True)
class Context:
    """The state at one question. `asked` holds the bytes of every example, and of every skipped question."""

    base: ClauseBase
    selector: Selector
    mutations: Mutations
    settings: Settings
    parameters: Parameters
    asked: set[bytes]
    solutions: Ints

    @property
    def rng(self) -> np.random.Generator:
        return self.mutations.rng

    @property
    def hypothesis(self) -> Hypothesis:
        return self.selector.hypothesis

    def fresh(self, drafts: Ints, merit: Floats) -> Ints | None:
        """The draft of most merit that has not been asked. One whose merit is not finite is no use."""
        for row in np.argsort(-merit, kind="stable")[: np.count_nonzero(np.isfinite(merit))].tolist():
            if drafts[row].tobytes() not in self.asked and (drafts[row] != EMPTY).any():
                return np.asarray(drafts[row])
        return None

    def some_solution(self) -> Ints | None:
        return self.solutions[self.rng.integers(len(self.solutions))] if len(self.solutions) else None

    def both_sides(self, rule: Proposal) -> Bools:
        """A rule's members, and the opposite bounds on the same measures.

        One is often broken with the other.
        """
        flags = np.zeros(self.base.bias.size + 1, dtype=bool)
        members = self.hypothesis.members(rule)
        flags[members] = flags[self.selector.proposals.twins[members]] = True
        return flags[:-1]

    def rival(self, rule: Proposal, drafts: Ints) -> Hypothesis:
        """The best other explanation of the rejections that only one rule explains.

        It leaves out what all of some `drafts` break, since none of them could tell that from the rule.
        """
        base, proposals, costs = self.base, self.selector.proposals, self.selector.costs.copy()
        excluded = self.both_sides(rule)
        if len(drafts):
            own = self.evidence[self.hypothesis.rules.index(rule)].examples
            literals = np.unique(base.suspects.literals[np.isin(base.suspects.examples, own, kind="table")])
            excluded[literals] |= (base.bias.levels(drafts, literals) > base.specific[literals]).all(axis=0)
        costs[proposals.containing(np.flatnonzero(excluded))[0]] = np.inf
        others = Hypothesis(self.base.bias, [each for each in self.hypothesis.rules if each is not rule])
        return Hypothesis(
            self.base.bias, explain(self.base, proposals, self.bounds, costs, others.bounds).rules
        )

    @cached_property
    def bounds(self) -> Ints:
        """The tightest bound of every proposal."""
        return self.selector.proposals.bounds(self.base.specific)

    @cached_property
    def violations(self) -> Suspects:
        """Where the rejected examples break the hypothesis."""
        return self.base.suspects.where(
            self.base.suspects.levels > self.hypothesis.bounds[self.base.suspects.literals]
        )

    @cached_property
    def evidence(self) -> list[Suspects]:
        """For each rule, its violations in the rejections that break nothing else."""
        examples, literals, _ = self.violations
        found = []
        for rule in self.hypothesis.rules:
            shared = np.zeros(len(self.base.examples), dtype=bool)
            shared[examples[~self.both_sides(rule)[literals]]] = True
            inside = np.isin(literals, self.hypothesis.members(rule), kind="table")
            found.append(self.violations.where(inside & ~shared[examples]))
        return found

    @cached_property
    def tests(self) -> Floats:
        """How often each literal was broken in a rejection.

        It counts for less with other violations, or far past the bound.
        """
        examples, literals, levels = self.violations
        steps = np.minimum(levels - self.hypothesis.bounds[literals], 2)
        return np.bincount(
            literals, 1 / (steps * np.bincount(examples)[examples]) ** 2, self.base.bias.size
        ).astype(float)

    @cached_property
    def open(self) -> Bools:
        """The literals on which the target may have a tighter bound than the hypothesis."""
        return self.hypothesis.lacks(self.base.specific)

    @cached_property
    def priors(self) -> Floats:
        """For each open literal, its share of the prior probability of the proposals that hold it.

        A member of one of the rules, or a literal like one, is likely to have a bound of its own.
        """
        proposals, bias, literals = self.selector.proposals, self.base.bias, np.flatnonzero(self.open)
        numbers, places = proposals.containing(literals)
        costs = np.minimum(
            self.selector.costs[numbers], np.where(literals[places] < bias.listed, np.inf, _FITTED_COST)
        )
        weights = np.exp(-costs) / np.bincount(numbers)[numbers]
        weights[self.bounds[numbers] >= self.hypothesis.bounds[literals[places]]] = 0
        priors = np.bincount(literals[places], weights, bias.size).astype(float)
        for rule in self.hypothesis.rules:
            kin = [own for _, own in proposals.kin(int(rule.literals[0]))]
            for own in (rule.literals, *([rule.pattern.literals, *kin[-1:]] if rule.pattern else kin)):
                priors[own] += math.exp(-LIKE_ANOTHER) / len(own)
        return np.asarray(priors * self.open)

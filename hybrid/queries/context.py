"""What the query generators read: the evidence, the hypothesis, and how well each of its rules is tested."""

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
from hybrid.selection.proposals import Proposals


@dataclass(frozen=True)
class Question:
    """An assignment to ask about, and the reason in words."""

    values: Ints
    reason: str


@dataclass(frozen=True)
class Context:
    """The state at one question. `asked` holds the bytes of every example, and of every skipped question."""

    base: ClauseBase
    proposals: Proposals
    hypothesis: Hypothesis
    mutations: Mutations
    settings: Settings
    parameters: Parameters
    asked: set[bytes]
    solutions: Ints
    costs: Floats

    @property
    def rng(self) -> np.random.Generator:
        return self.mutations.rng

    def fresh(self, drafts: Ints, merit: Floats) -> Ints | None:
        """The draft of most merit that has not been asked. One whose merit is not finite is no use."""
        for row in np.argsort(-merit, kind="stable")[: np.count_nonzero(np.isfinite(merit))].tolist():
            if drafts[row].tobytes() not in self.asked and (drafts[row] != EMPTY).any():
                return np.asarray(drafts[row])
        return None

    def some_solution(self) -> Ints | None:
        return self.solutions[self.rng.integers(len(self.solutions))] if len(self.solutions) else None

    def both_sides(self, rule: Proposal) -> Bools:
        """A rule's literals, and the opposite bounds on the same measures.

        One is often broken with the other.
        """
        flags = np.zeros(self.base.bias.size + 1, dtype=bool)
        flags[rule.literals] = flags[self.proposals.twins[rule.literals]] = True
        return flags[:-1]

    @cached_property
    def bounds(self) -> Ints:
        """The tightest bound of every proposal."""
        return self.proposals.bounds(self.base.specific)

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
            inside = rule.literals.take(rule.literals.searchsorted(literals), mode="clip") == literals
            found.append(self.violations.where(inside & ~shared[examples]))
        return found

    @cached_property
    def tests(self) -> Floats:
        """How often each literal was broken in a rejection. One with several violations counts for less."""
        examples, literals, _ = self.violations
        return np.bincount(literals, 1 / np.bincount(examples)[examples] ** 2, self.base.bias.size).astype(
            float
        )

    @cached_property
    def open(self) -> Bools:
        """The literals on which the target may have a tighter bound than the hypothesis."""
        return self.hypothesis.lacks(self.base.specific)

    @cached_property
    def priors(self) -> Floats:
        """For each open literal, its share of the prior probability of the proposals that hold it."""
        proposals, literals = self.proposals, np.flatnonzero(self.open)
        numbers, places = proposals.containing(literals)
        weights = np.exp(-self.costs[numbers]) / np.bincount(numbers)[numbers]
        weights[self.bounds[numbers] >= self.hypothesis.bounds[literals[places]]] = 0
        return np.bincount(literals[places], weights, self.base.bias.size).astype(float)

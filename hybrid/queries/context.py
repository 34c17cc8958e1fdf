"""What the query generators read: the evidence, the hypothesis, and how well each of its rules is tested."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Floats, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase, Suspects
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.selection.explanation import explain
from hybrid.selection.open_candidates import OpenCandidates
from hybrid.selection.selector import Selector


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
    candidates: OpenCandidates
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

    @property
    def answers(self) -> int:
        """How many questions have been answered."""
        return len(self.base.examples) - self.settings.examples

    @cached_property
    def general(self) -> Ints:
        """The bound on each literal that K ∪ R ∪ L fixes."""
        return self.selector.general

    def unproved(self, rule: Proposal) -> Ints:
        """The members of a rule that are not fixed, and so are worth a question."""
        members = self.hypothesis.members(rule)
        return members[self.general[members] > rule.bound]

    def fresh(self, drafts: Ints, merit: Floats) -> Ints | None:
        """The draft of most merit whose answer is not known. One whose merit is not finite is no use."""
        order = np.argsort(-merit, kind="stable")[: np.count_nonzero(np.isfinite(merit))]
        return next((values for values in drafts[order] if self.is_open(values)), None)

    def is_open(self, values: Ints) -> bool:
        """Whether a question is new, and K ∪ R ∪ L does not show that the answer is no."""
        is_new = values.tobytes() not in self.asked and (values != EMPTY).any()
        return bool(
            is_new and (self.hypothesis.accepts(values) or not self.base.rejects(values, self.general))
        )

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
            self.base.bias, explain(self.base, proposals, self.candidates.bounds, costs, others.bounds).rules
        )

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

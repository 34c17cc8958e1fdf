"""When no kind fits: find which rules hold all the same, and show how far the model is off.

The questions are typical ones. A neighbour of a known solution may always break a rule such as a checksum.
"""

import math
from collections import deque
from collections.abc import Callable, Hashable

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.version_space.bias import Proposal
from hybrid.hypotheses.hypothesis import Hypothesis, stands
from hybrid.method import Asking, Query
from hybrid.queries.context import Context
from hybrid.selection.chance import Sampler
from hybrid.selection.explanation import unexplained
from hybrid.selection.selector import Selector

_MUTANTS = 4_000
_RECENT = 60  # solutions of the hypothesis, from which the rate of surprises is taken


class Misfit:
    """It tells the rules that pay from those that only stand in for a rule of no known kind.

    `recent` has the last answers on solutions of the hypothesis.
    """

    def __init__(self, selector: Selector, passed: int) -> None:
        self._selector, self._base, self._parameters = selector, selector.base, selector.parameters
        self.recent = deque([True] * passed, maxlen=_RECENT)
        self.is_found = False

    @property
    def _evidence(self) -> float:
        """The nats that a rejection says for a rule. They are few if the model's solutions often get one."""
        return -math.log((self.recent.count(False) + 1) / (len(self.recent) + 2))

    def paying(self) -> Hypothesis:
        """The rules of the hypothesis that save more than they cost."""
        base, cover = self._base.update(), self._selector.cover
        # A rule of no known kind is over many cells, so it cannot be why a few cells are rejected.
        few = (base.stack(cover.rejected) != EMPTY).sum(axis=1) <= min(3, base.bias.problem.size - 1)
        at_least = np.where(few, self._parameters.rejection_cost, 0)
        rules = [*self._selector.presumed, *cover.general(np.maximum(at_least, self._evidence))]
        # A stop may come just after a fit has changed the numbers of the literals.
        if self._selector.hypothesis.bias is not base.bias:
            rules = [rule for rule in rules if rule.literals[0] < self._selector.hypothesis.bias.listed]
        rules, held = [rule for rule in rules if stands(rule, base)], self._selector.hypothesis
        return held if held.bias is base.bias and rules == held.rules else Hypothesis(base.bias, rules)

    def is_due(self, answers: int) -> bool:
        """Whether many rejections have no explanation that pays, after more questions than most need."""
        patience = self._parameters.patience
        if answers < min(patience, patience // 4 + 10 * self._base.bias.problem.size) or answers % 10:
            return False
        misfits = unexplained(self._base, self.paying().bounds)
        return len(misfits) >= (self._parameters.misfits if answers < patience else 1)

    def questions(self, current: Callable[[], Context]) -> Asking[list[str]]:
        """Find which rules hold although no model fits, and return notes on how often that model is wrong."""
        base, parameters, context = self._base, self._parameters, current()
        sampler = Sampler(base.bias, context.solutions, context.rng)
        tested: dict[Hashable, int] = {}
        last = len(base.examples) + parameters.patience // 2
        while len(base.examples) < last and (rule := self._doubted(tested, context)):
            count = min((self._selector.cost(rule) + parameters.striking) / self._evidence, parameters.audit)
            for values in self._violations(rule, sampler, context, math.ceil(count)):
                if (yield Query(values, "to see whether a rule holds, although no model fits")):
                    break
            self._selector.explain()
        answers = []
        for values in np.unique(sampler.sample(self.paying(), parameters.audit // 2), axis=0):
            answers.append((yield Query(values, "to see how often the model is wrong")))
        misfits = unexplained(base, self.paying().bounds)
        self.is_found = len(misfits) >= parameters.challenges
        if not len(misfits):
            return []
        rejected, asked = answers.count(False), len(answers) - answers.count(None)
        return [
            f"No rule of a known kind explains {len(misfits):,} of the rejections. The oracle rejects "
            f"{rejected / max(asked, 1):.0%} of the model's solutions ({rejected} of {asked} asked).",
        ]

    def _doubted(self, tested: dict[Hashable, int], context: Context) -> Proposal | None:
        """The next rule that seems to pay, or else one of the cheapest, which may pay once it is tested.

        A rule is tested again once more rules are known, since those may have caused its rejections.
        """
        cover, general = self._selector.cover, self.paying().rules
        cheapest = [cover.rules[k] for k in np.argsort(cover.costs)[: self._parameters.challenges]]
        for rule in (*general, *cheapest):
            key, others = context.key(rule), len(general) - (rule in general)
            if tested.get(key, -1) < others:
                tested[key] = others
                return rule
        return None

    def _violations(self, rule: Proposal, sampler: Sampler, context: Context, count: int) -> Ints:
        """Assignments that break a rule and keep the paying ones, one move away from typical solutions."""
        others = self.paying().without(rule)
        model = Hypothesis(context.bias, [rule, *others.rules])
        cells = np.unique(np.concatenate([context.bias.cells(literal) for literal in rule.literals.tolist()]))
        drafts = context.mutations.mutants(sampler.sample(model, count), _MUTANTS, cells)
        drafts = drafts[others.accepts(drafts) & ~model.accepts(drafts)]
        return context.rng.permutation(np.unique(drafts, axis=0))[:count]

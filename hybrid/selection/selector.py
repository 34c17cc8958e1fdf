"""Keep a hypothesis in step with the evidence."""

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chains import as_chain
from hybrid.selection.explanation import Explanation, explain, unexplained
from hybrid.selection.fitting import refit
from hybrid.selection.proposals import Proposals

_FIRST_FIT, _BACKOFF = 6, 1.3  # in revisions: each fit that the hypothesis does not use puts off the next
_ATTEMPTS = 3
_MANY = 12  # rules that follow no pattern


class Selector:
    """`hypothesis` explains every rejection that can be explained. `costs` has the cost of every proposal."""

    def __init__(self, base: ClauseBase, parameters: Parameters, rng: np.random.Generator) -> None:
        self._base, self._parameters, self._rng = base.update(), parameters, rng
        self.hypothesis = Hypothesis(base.bias)
        self._revisions, self._next_fit = 0, _FIRST_FIT
        self._fits = base.bias.problem.scopes is None  # a fit could reach outside those
        if self._fits:
            refit(base, self.hypothesis, np.zeros(0, dtype=np.int64), rng)
        self.proposals = Proposals(base.bias, base.specific)
        self._inference = Inference(base.bias, parameters.inference)
        self.explain()

    @property
    def general(self) -> Ints:
        """The bound on each literal that K ∪ R ∪ L fixes, at the level of inference that was chosen."""
        return self._inference.general(self._base.update())

    def cost(self, rule: Proposal) -> float:
        """The length of a rule's description beside the others. The second half of an equality is free."""
        return float(dict(zip(self.explanation.rules, self.explanation.costs, strict=True)).get(rule, 0))

    def revise(self) -> None:
        """Explain the rejections anew, with fitted candidates if the listed ones seem not to do."""
        base, before = self._base.update(), self.hypothesis
        self._revisions += 1
        self.explain()
        standing = [rule for rule in before.rules if base.specific[rule.literals].max() <= rule.bound]
        _, pressing = unexplained(base, Hypothesis(base.bias, standing).bounds)
        pressing = np.intersect1d(pressing, self._doubtful())[-1:]
        # A fit is renewed at once while it matters. Among many rules for single rejections, it is chance.
        promising = (
            before.flags[base.bias.listed :].any() and sum(not rule.pattern for rule in before.rules) < _MANY
        )
        inexplicable = len(base.unexplained) <= _MANY and np.isin(pressing, base.unexplained).any()
        if self._fits and len(pressing) and (promising or inexplicable or self._revisions >= self._next_fit):
            self._refit(int(pressing[0]))
            self._next_fit = int(self._revisions * _BACKOFF) + 1

    def fit_again(self) -> None:
        """Fit candidates to the rejections so far, and try again while some have no explanation at all."""
        pressing = self._base.update().unexplained or self._doubtful().tolist()
        for _ in range(_ATTEMPTS if self._fits else 0):
            if pressing:
                self._refit(int(self._rng.choice(pressing)))
            pressing = self._base.unexplained

    def shorten(self) -> None:
        """Restate the hypothesis with fewer constraints and the same solutions."""
        bias = self._base.bias
        self.hypothesis = Hypothesis(bias, [as_chain(bias, rule) for rule in self.hypothesis.rules])

    def _doubtful(self) -> Ints:
        """The rejections that no listed pattern of the hypothesis explains."""
        bias = self._base.bias
        general = [rule for rule in self.hypothesis.rules if rule.pattern and rule.literals[0] < bias.listed]
        return unexplained(self._base, Hypothesis(bias, general).bounds)[1]

    def _refit(self, pressing: int) -> None:
        doubtful = self._doubtful()
        refit(self._base, self.hypothesis, np.append(doubtful[doubtful != pressing], pressing), self._rng)
        self.proposals = Proposals(self._base.bias, self._base.specific, self.proposals)
        self.explain()

    def explain(self) -> None:
        """Explain the rejections anew with the present candidates."""
        base, proposals, parameters = self._base.update(), self.proposals, self._parameters
        solutions = sum(
            valid and EMPTY not in values for values, valid in zip(base.examples, base.labels, strict=True)
        )
        self.bounds = bounds = proposals.bounds(base.specific)
        numbers = np.flatnonzero(bounds < proposals.top)
        self.costs = np.full(proposals.size, np.inf)
        self.costs[numbers] = proposals.costs(numbers, bounds)
        # A measure that is the same in several solutions is likely to be fixed by a rule.
        fixed = numbers[proposals.is_equality(numbers, bounds) & (solutions >= parameters.pile)]
        self.costs[fixed] -= proposals.bound_costs(fixed, bounds)
        single = fixed[fixed < base.bias.size]
        self.costs[single] = np.minimum(
            self.costs[single], 2 + parameters.equality_share * self.costs[single]
        )
        if not solutions:  # then a measure's tightest bound is far from any true one
            self.costs[numbers[proposals.has_steps(numbers)]] *= 3
        self.explanation: Explanation = explain(base, proposals, bounds, self.costs)
        chosen = self.explanation.numbers
        halves = np.setdiff1d(proposals.twins[np.intersect1d(chosen, fixed)], chosen)
        self.hypothesis = Hypothesis(base.bias, [*self.explanation.rules, *proposals.all(halves, bounds)])

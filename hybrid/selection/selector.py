"""Keep a hypothesis in step with the evidence."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Floats, Ints
from conacq.grammar.search import FORMULA, search
from conacq.kinds.kind import Family
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference
from hybrid.hypotheses.hypothesis import Hypothesis, stands
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.parameters import Parameters
from hybrid.selection.chance import complete_solutions, telling_solutions
from hybrid.selection.defining import with_definitions
from hybrid.selection.explanation import explain, unexplained
from hybrid.selection.proposals import LIKE_ANOTHER, Proposals
from hybrid.selection.refitting import MOST_EXAMPLES, refit

_FIRST_FIT, _BACKOFF = 6, 1.3  # in revisions: each fit that the hypothesis does not use puts off the next
_SEARCH_BACKOFF, _REVISIONS_AN_EFFORT, _MOST_EFFORT = 1.7, 8, 12
_JUMP, _LEAST_JUMP = 1.5, 20  # of the length of the explanation, as a factor and in nats
_REDEFINING = 1.5  # the effort at which the definitions are sought once more, among longer terms
_FEW_RULES, _SIMPLIFY_BACKOFF = 3, 1.2
_ATTEMPTS = 3
_MANY = 12  # rules that follow no pattern
_FITTED_COST = 6.0  # a fitted candidate is long to describe, but is there because it fits the answers
_CHAIN_EFFORT = 0.2


class Selector:
    """`hypothesis` is the cheapest explanation that it has found for every rejection that has one.

    It also has the `presumed` definitions for as long as they stand, whether a rejection needs them or not.
    """

    def __init__(self, base: ClauseBase, parameters: Parameters, rng: np.random.Generator) -> None:
        self.base, self.parameters, self._rng = base.update(), parameters, rng
        self._revisions, self._next_fit = 0, _FIRST_FIT
        self._has_redefined = False
        self._searched, self._found = 0, list[Family]()
        refit(base, Hypothesis(base.bias), np.zeros(0, dtype=np.int64), rng)
        # A lone array seldom defines its own cells, and the search for other rules finds those that it does.
        has_several = len(base.bias.problem.arrays) > 1
        self.presumed = with_definitions(base, parameters.search, parameters, rng) if has_several else []
        self.proposals = Proposals(base.bias, base.specific)
        self._inference = Inference(base.bias, parameters.inference)
        self.explain()

    @property
    def general(self) -> Ints:
        """The bound on each literal that K ∪ R ∪ L fixes, at the level of inference that was chosen."""
        return self._inference.general(self.base.update())

    def cost(self, rule: Proposal) -> float:
        """The length of a rule's description beside the others. The second half of an equality is free."""
        return float(dict(zip(self.cover.rules, self.cover.costs, strict=True)).get(rule, 0))

    def explain(self) -> None:
        """Explain the rejections anew with the present candidates."""
        base, proposals, parameters = self.base.update(), self.proposals, self.parameters
        solutions = len(complete_solutions(base, parameters.pile))
        bounds = proposals.bounds(base.specific)
        numbers = np.flatnonzero(bounds < proposals.top)
        costs = np.full(proposals.size, np.inf)
        costs[numbers] = proposals.costs(numbers, bounds)
        # A measure that is the same in several solutions is likely to be fixed by a rule.
        fixed = numbers[proposals.is_equality(numbers, bounds) & (solutions >= parameters.pile)]
        costs[fixed] -= proposals.bound_costs(fixed, bounds)
        single = fixed[fixed < base.bias.size]
        for block, rows in base.bias.split(single, [k for k in base.bias.bounds if k.kind is FORMULA]):
            single = np.setdiff1d(single, block.start + rows)  # The grammar has allowed for that already.
        costs[single] = np.minimum(costs[single], 2 + parameters.equality_share * costs[single])
        if not solutions:  # Then a measure's tightest bound is far from any true one.
            costs[numbers[proposals.has_steps(numbers)]] *= 3
        self.presumed = [rule for rule in self.presumed if stands(rule, base)]
        self.cover = explain(base, proposals, bounds, costs, Hypothesis(base.bias, self.presumed).bounds)
        chosen = self.cover.numbers
        halves = np.setdiff1d(proposals.twins[np.intersect1d(chosen, fixed)], chosen)
        self.hypothesis = Hypothesis(
            base.bias, [*self.presumed, *self.cover.rules, *proposals.all(halves, bounds)]
        )
        weights = np.exp(-np.where(proposals.is_fitted, np.minimum(costs, _FITTED_COST), costs))
        self.candidates = OpenCandidates(base, proposals, costs, weights, self.hypothesis)

    def revise(self) -> None:
        """Explain the rejections anew, with fitted candidates if the listed ones seem not to do."""
        base, before = self.base.update(), self.hypothesis
        self._revisions += 1
        length = self.cover.length
        self.explain()
        # A rule that explained much has fallen, so it may have just needed an exception.
        has_jumped = self.cover.length > max(_JUMP * length, length + _LEAST_JUMP)
        standing = Hypothesis(base.bias, [rule for rule in before.rules if stands(rule, base)])
        pressing = np.intersect1d(unexplained(base, standing.bounds), self._doubtful())[-1:]
        # A fit is renewed at once while it matters. Among many rules for single rejections, it is chance.
        is_used = before.flags[before.bias.listed :].any()
        is_promising = is_used and sum(not rule.pattern for rule in before.rules) < _MANY
        is_needed = len(base.unexplained) <= _MANY and np.isin(pressing, base.unexplained).any()
        is_due = has_jumped or self._revisions >= max(self._searched * _SEARCH_BACKOFF, _FIRST_FIT)
        if is_due and self.search():
            return
        if len(pressing) and (is_promising or is_needed or self._revisions >= self._next_fit):
            self._refit(int(pressing[0]))
            self._next_fit = int(self._revisions * _BACKOFF) + 1

    def search(self) -> bool:
        """Look in the grammar for rules that explain the rejections more cheaply, and tell if it has any.

        The search goes deeper as the revisions mount up, which shows that it is needed.
        """
        base, problem = self.base.update(), self.base.bias.problem
        effort = float(np.clip((self._revisions - self._searched) / _REVISIONS_AN_EFFORT, 0.7, _MOST_EFFORT))
        effort *= self.parameters.search
        self._searched = self._revisions
        if not problem.broad or problem.scopes is not None:
            return False
        if effort >= _REDEFINING and not self._has_redefined:
            self._has_redefined, self.presumed = (
                True,
                with_definitions(base, 3 * effort, self.parameters, self._rng),
            )
            self.proposals = Proposals(base.bias, base.specific)
            self.explain()
        prices = np.zeros(len(base.examples))
        prices[self.cover.rejected] = self.cover.prices
        numbers = np.flatnonzero(prices)[-MOST_EXAMPLES:]
        rejected = base.stack(numbers)
        is_full = (rejected != EMPTY).all(axis=1)
        self._found = search(
            problem, telling_solutions(base), rejected[is_full], prices[numbers[is_full]], effort, self._rng
        )
        if self._found:
            self._refit(None)
        return bool(self._found)

    def simplify(self) -> None:
        """Search once more if the hypothesis has many rules, and has changed since the last search."""
        if self._searched * _SIMPLIFY_BACKOFF < self._revisions and len(self.cover.rules) > _FEW_RULES:
            self.search()

    def fit_again(self) -> None:
        """Fit candidates to the rejections so far, and try again while some have no explanation at all."""
        self.search()
        pressing = self.base.update().unexplained or self._doubtful().tolist()
        for _ in range(_ATTEMPTS):
            if pressing:
                self._refit(int(self._rng.choice(pressing)))
            pressing = self.base.unexplained

    def _doubtful(self) -> Ints:
        """The rejections that no listed pattern of the hypothesis explains, and that a fit might."""
        base, bias = self.base, self.base.bias
        general = [rule for rule in self.hypothesis.rules if rule.pattern and rule.literals[0] < bias.listed]
        # A part with just one listed suspect has shown its cause, which a fit would only say again.
        units = base.confirmed_by[: bias.listed]
        settled = [number for number in units[units >= 0].tolist() if EMPTY in base.examples[number]]
        return np.setdiff1d(unexplained(base, Hypothesis(bias, general).bounds), np.array(settled, np.int64))

    def _refit(self, pressing: int | None) -> None:
        base, doubtful = self.base, self._doubtful()
        if pressing is not None:
            doubtful = np.append(doubtful[doubtful != pressing], pressing)
        refit(base, self.hypothesis, doubtful, self._rng, self._found)
        self.proposals = Proposals(base.bias, base.specific, self.proposals)
        self.explain()

    def shorten(self) -> None:
        """State each transitive rule for consecutive cells only, as a modeller would."""
        self.hypothesis = Hypothesis(self.base.bias, list(map(self._as_chain, self.hypothesis.rules)))

    def _as_chain(self, rule: Proposal) -> Proposal:
        """A rule on any two cells of a line, or the same rule on cells at one lag if that entails it."""
        bias = self.base.bias
        if rule.pattern is None or rule.pattern.selection.shape != "pairs" or rule.fixed:
            return rule
        stencils = (each for each in bias.patterns if each.selection.shape == "stencil")
        inside = [each for each in stencils if np.isin(each.literals, rule.literals).all()]
        if not inside:
            return rule
        pattern = max(inside, key=lambda each: len(each.literals))
        chain = Proposal(np.unique(pattern.literals), rule.bound, pattern)
        search = QuerySearch(Hypothesis(bias, [chain]), self._rng)
        search.violate(
            bias.constraint(k, rule.bound) for k in np.setdiff1d(rule.literals, chain.literals).tolist()
        )
        return chain if search.find(_CHAIN_EFFORT) is Failure.INFEASIBLE else rule


@dataclass(frozen=True)
class OpenCandidates:
    """What a hypothesis lacks and no solution refutes. It is valid until another assignment is accepted.

    `costs` has the length of every proposal's description, and `weights` its prior probability.
    """

    base: ClauseBase
    proposals: Proposals
    costs: Floats
    weights: Floats
    hypothesis: Hypothesis

    @cached_property
    def bounds(self) -> Ints:
        """The tightest bound of every proposal."""
        return self.proposals.bounds(self.base.specific)

    @cached_property
    def flags(self) -> Bools:
        """The literals on which the target may have a tighter bound than the hypothesis."""
        return self.hypothesis.lacks(self.base.specific)

    @cached_property
    def priors(self) -> Floats:
        """For each open literal, its share of the prior probability of the proposals that hold it.

        A member of one of the rules, or a literal like one, is likely to have a bound of its own.
        """
        priors = self.proposals.shares(self.weights, self.bounds, self.flags, self.hypothesis.bounds)
        for rule in self.hypothesis.rules:
            kin = [own for _, own in self.proposals.kin(int(rule.literals[0]))]
            if rule.pattern:
                kin = [rule.pattern.literals, *kin[-1:]]
            for own in (rule.literals, *kin):
                priors[own] += self.flags[own] * math.exp(-LIKE_ANOTHER) / len(own)
        return priors

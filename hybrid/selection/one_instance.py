"""The candidates of one instance, judged on samples of the model so far. A non-solution may need more."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.grammar.search import search
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import (
    Sampler,
    Tally,
    given_solutions,
    sample_size,
    surprise,
    surprises,
    telling_solutions,
)
from hybrid.selection.defining import with_definitions
from hybrid.selection.explanation import explain
from hybrid.selection.generaliser import Generaliser
from hybrid.selection.proposals import NONE, Proposals
from hybrid.selection.refitting import refit

_RUNNERS_UP = 16
_RETESTING = 2  # times the samples, since a rule that was chosen among many may have been lucky
_MANY, _PIECE = 100, 3  # With so many solutions, a rule waits for one that is so many times as surprising.
_MOST_UNIFORM = 40  # cells; with more, a rule shows well enough beside the frequencies
_DEEPER = 2.5  # times the effort, after a search that has given a rule
_ROUNDS, _SEARCHED_SAMPLES, _MOST_WORTH = 4, 48, 120


class OneInstance(Generaliser[tuple[Proposal, ...]]):
    """A rule is one proposal or, for an equality, two.

    It is surprising if solutions of the model so far break it, and the user's solutions never do. The grammar
    is searched for such rules whenever the candidates run out.
    """

    def __init__(self, base: ClauseBase, parameters: Parameters, rng: np.random.Generator) -> None:
        super().__init__()
        refit(base.update(), Hypothesis(base.bias), np.zeros(0, dtype=np.int64), rng)
        self._base, self._parameters, self._rng = base.update(), parameters, rng
        self._solutions, self._count = given_solutions(base, len(base.examples))
        self._sampler = Sampler(base.bias, self._solutions, rng)
        self._uniform = Sampler(base.bias, self._solutions, rng, is_uniform=True)
        self._effort = parameters.search
        self._list(np.zeros(0))
        self._needed: list[Proposal] = []
        self._kin: Counter[object] = Counter()
        self.runners_up: list[tuple[Proposal, ...]] = []  # the likeliest of the rules that were not kept

    def _list(self, known: Floats) -> None:
        """Take the proposals of the bias. The first literals have their `known` costs."""
        self._bias = self._base.bias
        self._proposals = Proposals(self._bias, self._base.specific)
        self._bounds = self._proposals.bounds(self._base.specific)
        self._costs = self._proposals.costs(np.arange(self._proposals.size), self._bounds)
        self._costs[: len(known)] = known

    def _list_again(self) -> None:
        """Take the proposals anew if the bias has grown. Its literals keep their numbers and their costs."""
        if self._base.bias.size > self._bias.size:
            self._list(self._costs[: self._bias.size])

    def _search(self) -> bool:
        """Add the families of the grammar that samples of the model break, and tell whether there are any."""
        problem = self._bias.problem
        if not problem.broad or problem.scopes is not None or self._count < self._parameters.pile:
            return False
        chances = self._chances(Hypothesis(self._bias, self.rules), _SEARCHED_SAMPLES)
        samples = np.concatenate([each for each, _ in chances])
        if not len(samples):
            return False
        # A rule that every sample breaks is about this surprising.
        worth = min(self._count * math.log1p(len(samples) / self._count) * 1.5, _MOST_WORTH)
        prices = np.full(len(samples), worth / len(samples))
        found = search(problem, telling_solutions(self._base), samples, prices, self._effort, self._rng)
        if found:
            self._base.refit(self._bias.listing(found))
            self._list_again()
        return bool(found)

    @property
    def rules(self) -> list[Proposal]:
        """The rules so far."""
        return [*(side for sides in self.kept for side in sides), *self._needed]

    def surprising(self) -> Iterator[tuple[tuple[Proposal, ...], float]]:
        defined = with_definitions(self._base, 2 * self._effort, self._parameters, self._rng)
        self._list_again()
        for sides in zip(defined[::2], defined[1::2], strict=True):
            yield sides, self._parameters.margin
        # With many solutions, small listed pieces would otherwise stand in for one rule of the grammar.
        if self._count >= _MANY:
            self._search()
        for searches in range(_ROUNDS):
            count = len(self.kept)
            yield from self._listed()
            if (searches and len(self.kept) == count) or not self._search():
                return
            self._effort *= _DEEPER
        yield from self._listed()

    def _listed(self) -> Iterator[tuple[tuple[Proposal, ...], float]]:
        tried = np.zeros(self._proposals.size, dtype=bool)
        while self._count and len(numbers := self._most_surprising(tried)):
            tried[numbers] = True
            for number in numbers.tolist():
                sides = self._sides(number)
                if (Hypothesis(self._bias, self.rules).bounds[sides[0].literals] > sides[0].bound).any():
                    yield sides, float(self._costs[number])
                    self._discount(number)

    def finish(self) -> None:
        self.runners_up[:0] = reversed(self.dropped)
        self.kept = {self._loosened(sides): cost for sides, cost in self.kept.items()}
        bounds = Hypothesis(self._bias, self.rules).bounds
        self._needed = explain(self._base, self._proposals, self._bounds, self._costs, bounds).rules

    def _most_surprising(self, tried: Bools) -> Ints:
        """The best proposal and, if it is a single literal, the other surprising ones of its block."""
        proposals, costs = self._proposals, self._costs
        hypothesis = Hypothesis(self._bias, self.rules)
        literals = np.flatnonzero(hypothesis.lacks(self._base.specific))
        chances = self._chances(hypothesis, sample_size(literals))
        each = [surprises(proposals, self._bounds, literals, k, self._count) - skew for k, skew in chances]
        nats = np.max(each, axis=0)
        numbers = np.flatnonzero((nats > costs + self._parameters.margin) & ~tried & (self._count > 1))
        if not len(numbers):
            order = np.argsort(np.where(nats > 0, costs - nats, np.inf), kind="stable")[:_RUNNERS_UP]
            self.runners_up = [self._sides(number) for number in order.tolist() if nats[number] > 0]
        if self._count >= _MANY and self._bias.problem.size <= _MOST_UNIFORM:
            numbers = numbers[nats[numbers] * _PIECE >= nats[numbers].max(initial=0)]
        is_measure = (proposals.twins[numbers] != NONE) & proposals.has_steps(numbers)
        inexact = is_measure & ~proposals.is_equality(numbers, self._bounds)
        numbers = numbers[np.argsort(costs[numbers] / 2 - np.log(nats[numbers]) + inexact, kind="stable")]
        if len(numbers) and numbers[0] < self._bias.size:
            block = self._bias.block_of(int(numbers[0]))
            alike = (numbers >= block.start) & (numbers < block.stop)
            return np.asarray(numbers[alike & (nats[numbers] > nats[numbers[0]] / 2)])
        return numbers[:1]

    def _chances(self, hypothesis: Hypothesis, count: int) -> Iterator[tuple[Ints, float]]:
        """Samples of a model, each with the nats that a rule must first make up for on them.

        Values are drawn as often as the solutions have them. But a rule such as a capacity may be why some
        are rare, so it is also judged on uniform samples, where it competes with those frequencies.
        """
        yield self._sampler.sample(hypothesis, count), 0
        if self._bias.problem.size <= _MOST_UNIFORM:
            samples = self._uniform.sample(hypothesis, count)
            if len(samples) and self._count >= self._parameters.pile:
                yield samples, self._uniform.skew(samples) * self._count / len(self._solutions)

    def _sides(self, number: int) -> tuple[Proposal, ...]:
        numbers = np.array([number])
        if self._proposals.is_equality(numbers, self._bounds)[0]:
            numbers = np.append(numbers, self._proposals.twins[number])
        return tuple(self._proposals.all(numbers, self._bounds))

    def _discount(self, number: int) -> None:
        for alike, costs in self._proposals.discounts(number, self._bounds, self._kin):
            self._costs[alike] = np.minimum(self._costs[alike], costs)
        # A strict order is no longer to write than a weak one, so one nat decides between them.
        if any(block.arity == 2 and block.start <= number < block.stop for block in self._bias.relations):
            beside = self._bias.beside(np.array([number]))
            self._costs[beside[beside >= 0]] = 1 - self._parameters.margin

    def is_needed(self, sides: tuple[Proposal, ...]) -> bool:
        tally = Tally.of(self._bias, [sides])
        others = Hypothesis(self._bias, self.rules).without(*sides)
        for samples, skew in self._chances(others, _RETESTING * sample_size(tally.literals)):
            nats = surprise(tally.counts(samples), 1, self._count)[0] - skew
            if not len(samples) or nats > self.kept[sides] + self._parameters.margin - 1:
                return True
        return False

    def _loosened(self, sides: tuple[Proposal, ...]) -> tuple[Proposal, ...]:
        """Unless the solutions pile up against a bound, the true one is likely to lie further out."""
        rule, *other_side = sides
        if other_side:
            return sides
        if rule.pattern and rule.pattern.is_bounded_by_data and rule.bound <= 0:
            return (replace(rule, bound=0),)
        levels = np.sort(self._bias.levels(self._solutions, rule.literals, filled_only=True).max(axis=1))[
            ::-1
        ]
        pile = min(self._parameters.pile, len(levels))
        return (replace(rule, bound=rule.bound + int(rule.bound - levels[pile - 1])),)

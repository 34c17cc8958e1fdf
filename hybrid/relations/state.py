"""All that a strategy reads: the beliefs, the trust, the probabilities, and the tools that use them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Settings
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.probabilities import Probabilities
from hybrid.relations.proposals import propose
from hybrid.relations.query_generation.cpsat import ExactGenerator
from hybrid.relations.query_generation.greedy import GreedyGenerator
from hybrid.relations.query_generation.incidence import Incidence
from hybrid.relations.query_generation.probes import ProbeSampler
from hybrid.relations.query_generation.scoring import Scorer
from hybrid.relations.steps import Entailed
from hybrid.relations.trust import Trust

_MOST_SOLUTIONS = 30  # that queries are derived from


class State:
    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        self.settings, self.parameters, self.bias = settings, parameters, base.bias
        self.rng = np.random.default_rng([settings.seed, len(base.examples) - settings.examples])
        suggested, others, surprise = propose(base, settings.examples, parameters.margin, self.rng)
        self.beliefs = Beliefs(base, parameters.inference)
        self.probabilities = Probabilities(self.beliefs, surprise, parameters)
        self.trust = Trust(self.beliefs, settings, parameters, suggested, others)
        self.scorer = Scorer(self.beliefs, self.probabilities)
        self.sampler = ProbeSampler(self.beliefs, self.rng)
        self.exact = ExactGenerator(self.beliefs, self.probabilities, parameters.effort, self.rng)
        self._incidence = Incidence(base.bias)

    def estimate(self, focus: int | None = None) -> None:
        """Bring the probabilities up to date. Their focus is this example's clause, or else the shortest."""
        clauses, floor = self.beliefs.clauses, np.zeros(self.bias.size)
        for family in self.trust.due:
            passed = int(self.beliefs.base.confirmed[family.literals].sum())
            least = passed / (passed + self.parameters.family_smoothing)
            floor[family.literals] = np.maximum(floor[family.literals], least)
        ordered = [clauses[number] for number in sorted(clauses, key=lambda number: number != focus)]
        self.probabilities.update(self.trust.regular, floor, ordered)

    def backbone_steps(self) -> Iterator[Entailed]:
        """Settle what the open clauses entail, so that no query is spent on it."""
        if len(literals := self.beliefs.backbone()):
            yield Entailed(literals, by_clauses=True)

    def greedy(self) -> GreedyGenerator:
        return GreedyGenerator(self.beliefs, self.probabilities.posterior, self._incidence, self.rng)

    def solutions(self) -> Ints:
        """The latest accepted complete assignments."""
        base = self.beliefs.base
        complete = (k for k in reversed(np.flatnonzero(base.labels)) if (base.examples[k] != EMPTY).all())
        return base.stack(np.fromiter(islice(complete, _MOST_SOLUTIONS), dtype=np.int64))

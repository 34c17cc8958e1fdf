"""What the default learner knows at one moment: its beliefs, its trust and its odds."""

import numpy as np

from conacq.clause_base import ClauseBase
from conacq.expression import Ints
from hybrid.beliefs import Beliefs
from hybrid.method import Settings
from hybrid.odds import Odds
from hybrid.proposals import Proposals
from hybrid.trust import Trust

_MOST_BOOST = 12.0  # in nats, that surviving the solutions gives a literal


class State:
    def __init__(self, base: ClauseBase, settings: Settings) -> None:
        self.settings = settings
        self.rng = np.random.default_rng([settings.seed, len(base.examples) - settings.examples])
        proposals = Proposals(base, settings.examples, self.rng)
        boost = np.exp(proposals.chance.singly().clip(max=_MOST_BOOST))
        boost[base.bias.narrow :] = 1
        self.beliefs = Beliefs(base)
        self.odds = Odds(self.beliefs, boost)
        self.trust = Trust(self.beliefs, settings, proposals.relations, proposals.families())
        self._read = -1
        self.catch_up()

    def catch_up(self) -> None:
        """Take in new answers."""
        if self._read < len(self.beliefs.base.examples):
            self.trust.update()
            self._read = len(self.beliefs.base.examples)

    def weigh(self, clauses: list[Ints]) -> None:
        """Bring the odds up to date, with the first of these clauses as their focus."""
        self.odds.update(self.trust.regular, self.trust.floor(), clauses)

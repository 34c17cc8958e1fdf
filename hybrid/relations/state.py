"""What the default learner knows at one moment: its beliefs, its trust and its odds."""

from itertools import islice

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Ints
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Settings
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.board import Board
from hybrid.relations.incidence import Incidence
from hybrid.relations.odds import Odds
from hybrid.relations.probes import Spread
from hybrid.relations.prover import Prover
from hybrid.relations.scale import Scale
from hybrid.relations.trust import Trust
from hybrid.selection.proposals import Proposals

_SOLUTIONS = 30
_BOUND_BOOST = 30.0
_EXTREME = 0.01  # for a bound that bars a value from all its cells, which every glimpse of that value breaks
_MOST_BOOST = 12.0  # in nats, that surviving the solutions gives a literal


class State:
    def __init__(self, base: ClauseBase, settings: Settings) -> None:
        self.settings = settings
        self.rng = np.random.default_rng([settings.seed, len(base.examples) - settings.examples])
        proposals = Proposals(base, settings.examples, self.rng)
        boost = np.exp(proposals.chance.singly().clip(max=_MOST_BOOST))
        # A bound is less likely if it would rule out nearly everything, or nearly nothing.
        rates = proposals.chance.rates()[base.bias.narrow :]
        boost[base.bias.narrow :] = _BOUND_BOOST * (1 - rates) ** 2 * (rates + 0.02)
        boost[base.bias.chains.first] *= _EXTREME
        self.beliefs = Beliefs(base)
        self.odds = Odds(self.beliefs, boost)
        self.trust = Trust(self.beliefs, settings, proposals.relations, proposals.families())
        self.scale, self.spread = Scale(self.beliefs, self.odds), Spread(self.beliefs, self.rng)
        self.prover = Prover(self.beliefs, self.odds, self.rng)
        self.incidence = Incidence(base.bias)
        self._read = -1
        self.catch_up()

    @property
    def answers(self) -> int:
        return len(self.beliefs.base.examples) - self.settings.examples

    def catch_up(self) -> None:
        """Take in new answers."""
        if self._read < len(self.beliefs.base.examples):
            self.trust.update()
            self._read = len(self.beliefs.base.examples)

    def weigh(self, focus: int | None = None) -> None:
        """Bring the odds up to date. Their focus is the clause of this example, or else the shortest."""
        clauses = self.beliefs.clauses
        ordered = [clauses[number] for number in sorted(clauses, key=lambda number: number != focus)]
        self.odds.update(self.trust.regular, self.trust.floor(), ordered)

    def board(self) -> Board:
        return Board(self.beliefs, self.odds.posterior, self.incidence, self.rng)

    def solutions(self) -> Ints:
        """The latest accepted complete assignments."""
        base = self.beliefs.base
        complete = (k for k in reversed(np.flatnonzero(base.labels)) if (base.examples[k] != EMPTY).all())
        return base.stack(np.fromiter(islice(complete, _SOLUTIONS), dtype=np.int64))

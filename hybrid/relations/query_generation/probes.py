"""Spread the probes of a family over its groups, cells, offsets and values."""

from collections import Counter

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from conacq.version_space.bias import Proposal
from hybrid.relations.beliefs import Beliefs

_MOST_CONSIDERED = 30  # literals for one probe


class ProbeSampler:
    """Counts what earlier probes have covered. A family that is only partly true fails on something new."""

    def __init__(self, beliefs: Beliefs, rng: np.random.Generator) -> None:
        self._beliefs, self._bias, self._rng = beliefs, beliefs.bias, rng
        self._covered: Counter[object] = Counter()
        self._values: Counter[int] = Counter()

    def member(self, family: Proposal) -> int:
        """The wanted literal of a family that is least like those chosen before."""
        literals, groups = family.literals, family.rows
        places = self._rng.permutation(np.flatnonzero(self._beliefs.wanted[literals]))
        traits = {}
        for place in places[:_MOST_CONSIDERED]:
            cells = self._bias.cells(literal := int(literals[place]))
            own = [("group", groups[place]), ("offset", *np.diff(cells).tolist()), *cells.tolist()]
            traits[literal] = [(family, trait) for trait in own]
        chosen = min(traits, key=lambda literal: sum(self._covered[trait] for trait in traits[literal]))
        self._covered.update(traits[chosen])
        return chosen

    def uses(self, queries: Ints) -> Floats:
        """For each query, how often its values have been used."""
        values, places = np.unique(queries, return_inverse=True)
        counts = np.array([self._values[value] for value in values.tolist()], dtype=float)
        return np.asarray(counts[places].reshape(queries.shape).sum(axis=1))

    def use(self, query: Ints) -> None:
        self._values.update(query[query != EMPTY].tolist())

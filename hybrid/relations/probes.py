"""Spread the probes of a family over its groups, cells, offsets and values."""

from collections import Counter

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Floats, Ints
from hybrid.relations.beliefs import Beliefs
from hybrid.selection.families import Family

_MOST_CONSIDERED = 30


class Spread:
    """Counts what earlier probes have covered. A family that is only partly true fails on something new."""

    def __init__(self, beliefs: Beliefs, rng: np.random.Generator) -> None:
        self._beliefs, self._bias, self._rng = beliefs, beliefs.bias, rng
        self._covered: Counter[object] = Counter()
        self._values: Counter[int] = Counter()

    def member(self, family: Family) -> int:
        """The wanted literal of a family that is least like those chosen before."""
        literals = np.concatenate(family.groups)
        groups = np.repeat(np.arange(len(family.groups)), list(map(len, family.groups)))
        places = self._rng.permutation(np.flatnonzero(self._beliefs.wanted[literals] & (literals >= 0)))
        traits = {
            int(literals[place]): [
                (family, trait) for trait in self._traits(int(literals[place]), int(groups[place]))
            ]
            for place in places[:_MOST_CONSIDERED]
        }
        chosen = min(traits, key=lambda literal: sum(self._covered[trait] for trait in traits[literal]))
        self._covered.update(traits[chosen])
        return chosen

    def _traits(self, literal: int, group: int) -> list[object]:
        cells = self._bias.cells(literal)
        if literal >= self._bias.narrow:
            return [("group", group), literal]
        offset = ("offset", *np.diff(cells).tolist())
        return [("group", group), offset, offset, *cells.tolist()]

    def staleness(self, drafts: Ints) -> Floats:
        """For each draft, how often its values have been used."""
        values, places = np.unique(drafts, return_inverse=True)
        counts = np.array([self._values[value] for value in values.tolist()], dtype=float)
        return np.asarray(counts[places].reshape(drafts.shape).sum(axis=1))

    def use(self, question: Ints) -> None:
        self._values.update(question[question != EMPTY].tolist())

"""Score candidate queries by the chance of a "yes"."""

from typing import NamedTuple

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Floats, Ints
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.probabilities import Probabilities

_TINY = 1e-200  # the least chance of a "yes" to an informative query; 0 marks the others
_PER_CELL = 1e-6  # of merit, which is just enough to break ties


class Candidate(NamedTuple):
    """An informative query, and the chance of a "yes"."""

    values: Ints
    yes: float

    @property
    def doubt(self) -> float:
        """The chance of the less likely answer."""
        return min(self.yes, 1 - self.yes)


class Scorer:
    """Judges queries, one a row, under the current beliefs and probabilities."""

    def __init__(self, beliefs: Beliefs, probabilities: Probabilities) -> None:
        self._beliefs, self._bias, self._probabilities = beliefs, beliefs.bias, probabilities

    def chances(self, queries: Ints, wanted: Bools) -> Floats:
        """The chance of a "yes" to each query, or 0 if it breaks a known literal or no wanted one.

        It is exp(-w) for the broken weight w, times the chance that an unbroken literal explains the focus.
        """
        if not len(queries):
            return np.zeros(0)
        weight, focus = self._probabilities.weight, self._probabilities.focus
        rows = np.array([self._beliefs.known, wanted, weight, np.zeros_like(weight)])
        if focus is not None:
            rows[-1, focus] = weight[focus]
        cells = np.flatnonzero((queries != EMPTY).any(axis=0))
        literals = self._bias.within(cells, np.flatnonzero(rows.any(axis=0)))
        batches = self._bias.batches(len(queries), literals)
        totals = [rows[:, literals] @ self._bias.broken(queries[batch], literals).T for batch in batches]
        known, tested, broken, in_focus = np.hstack(totals)
        yes = np.exp(-broken)
        if focus is not None:
            whole = weight[focus].sum()
            yes *= np.expm1(np.minimum(in_focus - whole, 0)) / np.expm1(-whole)
        return np.where((known == 0) & (tested > 0), yes.clip(min=_TINY), 0.0)

    def best(self, queries: Ints, yes: Floats, merit: Floats) -> Candidate | None:
        """The informative query of most merit. The first nearly always is, so it is tested alone."""
        order = np.argsort(-merit, kind="stable")
        order = order[yes[order] > 0]
        for some in (order[:1], order[1:]):
            if len(left := some[~self._beliefs.rejects(queries[some])]):
                return Candidate(queries[left[0]], float(yes[left[0]]))
        return None

    def likeliest(self, queries: Ints, wanted: Bools) -> Candidate | None:
        """The informative query that is the likeliest to be accepted."""
        yes = self.chances(queries, wanted)
        return self.best(queries, yes, yes)

    def most_balanced(self, queries: Ints, wanted: Bools) -> Candidate | None:
        """The informative query whose answer is the least certain, and of equal ones the smallest."""
        yes = self.chances(queries, wanted)
        merit = np.log(yes * (1 - yes) + _TINY) - _PER_CELL * np.count_nonzero(queries != EMPTY, axis=1)
        return self.best(queries, yes, merit)

"""The grounding of a roster rule: bounds on weighted counts of cells that hold some codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conacq.problems.expression import Bools, Ints
from conacq.rosters.team import Codes
from conacq.rosters.timeline import Timeline

UNBOUNDED = 10**9


class Tallies(NamedTuple):
    """A term counts its weight if one of its cells holds one of its codes, and a tally adds up its terms.

    Attributes
    ----------
    cells
        By tally, term and alternative: the flat index of a person-day, or -1.
    codes, weights
        Those of each term.
    low, high
        The bounds of each tally.
    """

    cells: Ints
    codes: Sequence[Codes]
    weights: Ints
    low: Ints
    high: Ints

    @classmethod
    def of(
        cls,
        cells: Ints,
        codes: Sequence[Codes],
        low: int | Ints | None = None,
        high: int | Ints | None = None,
        weights: Sequence[int] = (1,),
    ) -> "Tallies":
        """`cells` may lack its last axis, and one set of codes or one weight may stand for all the terms."""
        count, terms = cells.shape[:2]
        return cls(
            cells if cells.ndim == 3 else cells[..., None],
            list(codes) * (terms // len(codes)),
            np.resize(weights, terms),
            np.broadcast_to(0 if low is None else low, count),
            np.broadcast_to(UNBOUNDED if high is None else high, count),
        )

    def only(self, chosen: Bools | Ints) -> "Tallies":
        return self._replace(cells=self.cells[chosen], low=self.low[chosen], high=self.high[chosen])

    def touching(self, cells: Bools) -> Bools:
        """Which tallies have one of some cells, given by person and day."""
        return np.asarray(at(cells, self.cells).any(axis=(1, 2)))

    def terms(self, timeline: Timeline) -> tuple[Bools, Bools]:
        """Which terms are sure to count, and which may."""
        sure, maybe = np.zeros((2, *self.cells.shape[:2]), dtype=bool)
        for codes in set(self.codes):
            own = np.array([each == codes for each in self.codes])
            cells = self.cells[:, own]
            sure[:, own], maybe[:, own] = (at(held, cells).any(axis=-1) for held in timeline.holding(codes))
        return sure, maybe

    def reach(self, timeline: Timeline) -> tuple[Ints, Ints]:
        """The least and the greatest value of each tally, however the empty cells are filled."""
        sure, maybe = self.terms(timeline)
        return sure @ self.weights, maybe @ self.weights

    def excess(self, timeline: Timeline) -> Ints:
        """By how much each tally is sure to miss its bounds."""
        least, most = self.reach(timeline)
        return np.asarray(np.maximum(least - self.high, self.low - most).clip(min=0))


def at(flags: Bools, cells: Ints) -> Bools:
    """The flags of some cells, with False for no cell."""
    return np.asarray(flags.ravel()[cells] & (cells >= 0))


def pattern_tallies(timeline: Timeline, members: Bools, steps: Sequence[Codes]) -> Tallies:
    """Forbid some steps on consecutive days. The rule that applies is that of the last day."""
    people, ends = np.nonzero(members[:, len(steps) - 1 :] & timeline.own[len(steps) - 1 :])
    cells = timeline.cells(people[:, None], ends[:, None] + np.arange(len(steps)))
    return Tallies.of(cells, steps, high=len(steps) - 1)

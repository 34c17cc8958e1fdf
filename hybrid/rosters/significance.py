"""How surprising it is, in nats, that no case passes a bound, if no rule holds the cases back."""

import numpy as np

from conacq.formulas.term import Floats, Ints

_WINDOW = 4  # the values nearest to a bound, which alone say what lies beyond it
_BEYOND = 8
_WIDTHS = np.geomspace(0.7, 8, 9)[:, None, None]  # A count that no rule fixes varies by at least the first.
_MOST_HAZARD = 0.5


def pile_up(distances: Ints, room: int) -> float:
    """The likelihood ratio of a bell curve that is cut off at a bound, against one that goes on.

    `distances` says how far each case is inside the bound, and `room` how far a case could lie outside.
    """
    if room <= 0 or not (distances == 0).any():
        return 0
    spread = int(distances.max())
    steps = np.arange(-min(room, _BEYOND), min(spread + 1, _WINDOW))
    if not spread:
        narrowest = -(np.arange(-2, 3) ** 2) / (2 * _WIDTHS[0, 0] ** 2)
        return len(distances) * float(np.logaddexp.reduce(narrowest))
    counts = np.bincount(distances[distances < _WINDOW], minlength=steps[-1] + 1)
    modes = np.arange(-3, min(spread, 4 * _WINDOW) + 0.6, 0.25)[:, None]
    heights = -((steps - modes) ** 2) / (2 * _WIDTHS**2)
    inside = heights[..., steps >= 0]

    def likelihood(support: Floats) -> float:
        return float((inside @ counts - counts.sum() * np.log(np.exp(support).sum(axis=-1))).max())

    return likelihood(inside) - likelihood(heights)


def longest_run(lengths: Ints, bound: int, rate: float) -> float:
    """The runs that reach a bound all end there. `rate` is the share of all days that are in a run.

    The chance that a run goes on is extrapolated from the shorter lengths.
    """
    reaching = [int((lengths >= length).sum()) for length in range(max(bound - 2, 1), bound + 1)]
    if not reaching[-1]:
        return 0
    hazards = np.divide(reaching[1:], reaching[:-1]).tolist() or [rate]
    hazard = hazards[-1] * min(1, hazards[-1] / hazards[0])
    return never(reaching[-1], min(hazard, _MOST_HAZARD))


def shortest_run(lengths: Ints, bound: int) -> float:
    """How many runs would be one day shorter than a bound, going by those of the next two lengths."""
    at, above = ((lengths == length).sum() for length in (bound, bound + 1))
    return float(at * min(1, at / (above + 1)))


def never(trials: float, chance: float) -> float:
    """Something with that chance in each of so many trials never happens."""
    return float(-trials * np.log1p(-min(chance, 0.9)))

"""Weigh draft questions by how much their answers would tell."""

from typing import NamedTuple

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.bias import Bias
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.odds import Odds

FAIR = 0.3  # a chance from this to its complement is close enough to even


class Draft(NamedTuple):
    """An informative question, and the chance of a "yes"."""

    values: Ints
    yes: float


def weigh(bias: Bias, drafts: Ints, weights: Floats, filled_only: Bools) -> Floats:
    """For each row of `weights` and each draft, the total over the literals that the draft breaks.

    In the rows that are `filled_only`, a Sum or Count with an empty cell is not broken.
    """
    cells = np.flatnonzero((drafts != EMPTY).any(axis=0))
    narrow = bias.within(cells, np.flatnonzero(weights[:, : bias.narrow].any(axis=0)))
    chains, totals = bias.chains, []
    running = np.cumsum(np.pad(weights[:, bias.narrow :], ((0, 0), (1, 0))), axis=1)
    starts = chains.first - chains.start
    room = chains.room((drafts != EMPTY).any(axis=0)).astype(np.int64)
    live = np.flatnonzero((running[:, starts + room] > running[:, starts]).any(axis=0))
    first = starts[live]
    for batch in bias.batches(len(drafts), len(narrow)):
        total = weights[:, narrow] @ bias.broken(drafts[batch], narrow).T
        if len(live):
            excess = chains.excess(drafts[batch], live)
            full = chains.filled(drafts[batch], live)
            for row, sums in enumerate(running):
                reached = excess * full if filled_only[row] else excess
                total[row] += (sums[first + reached] - sums[first]).sum(axis=1)
        totals.append(total)
    return np.hstack(totals)


class Scale:
    """Judges drafts under the beliefs and odds of one moment."""

    def __init__(self, beliefs: Beliefs, odds: Odds) -> None:
        self._beliefs, self._odds = beliefs, odds

    def chances(self, drafts: Ints, wanted: Bools) -> Floats:
        """The chance of a "yes" to each draft, or 0 if it breaks a known literal or tests no wanted one."""
        if not len(drafts):
            return np.zeros(0)
        beliefs, mass, focus = self._beliefs, self._odds.mass, self._odds.focus
        weights = np.array([beliefs.known, wanted, mass, 0 * mass])
        if focus is not None:
            weights[3, focus] = mass[focus]
        known, tested, broken, inside = weigh(beliefs.bias, drafts, weights, np.arange(4) == 1)
        yes = np.exp(-broken.clip(max=500))
        if focus is not None:
            whole = mass[focus].sum()
            yes *= (np.expm1(np.minimum(inside - whole, 0)) / np.expm1(-whole)).clip(min=1e-9)
        return np.asarray(yes * (known < 0.5) * (tested > 0.5))

    def first(self, drafts: Ints, yes: Floats, merit: Floats) -> Draft | None:
        """The informative draft of most merit."""
        order = np.argsort(-merit, kind="stable")
        order = order[yes[order] > 0]
        for some in (order[:1], order[1:]):
            if len(left := some[~self._beliefs.covered(drafts[some])]):
                return Draft(drafts[left[0]], float(yes[left[0]]))
        return None

    def fairest(self, drafts: Ints, wanted: Bools) -> Draft | None:
        """The informative draft whose answer is the least certain, and of equal ones the smallest."""
        yes = self.chances(drafts, wanted)
        return self.first(drafts, yes, fairness(yes) - 1e-6 * (drafts != EMPTY).sum(axis=1))


def fairness(yes: Floats | float) -> Floats:
    """Highest for an even chance, and still telling apart chances that are close to 0 or to 1."""
    return np.asarray(np.log(yes * (1 - np.asarray(yes)) + 1e-300))

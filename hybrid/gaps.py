"""Find the rejections that a half-filled Sum may explain, although it breaks neither of its bounds.

Where domains have gaps, the completions can fall on both sides of a narrow range and never in it. An oracle
may see that, but no clause can say it.
"""

from collections.abc import Iterator

import numpy as np

from conacq.constraints import EMPTY, Tally
from conacq.phrasing import spell_out
from conacq.problems.expression import Bools, Ints
from conacq.version_space.clause_base import ClauseBase


def doubtful_rejections(base: ClauseBase, first: int, model: Bools) -> list[int]:
    """Their numbers in the base, from `first` on. There are none unless the model bounds a sum."""
    chains = base.bias.chains
    bounded = chains.side[chains.chain_of[model[chains.start :]]] // 2
    if all(chains.measures[measure] is not None for measure in np.unique(bounded).tolist()):
        return []
    sums = list(_narrow_sums(base))
    return [
        number
        for number in range(first, len(base.examples))
        if not base.labels[number] and any(_falls_in_a_gap(each, base.examples[number]) for each in sums)
    ]


def _narrow_sums(base: ClauseBase) -> Iterator[Tally]:
    """The tightest ranges that the evidence allows, where they are narrow enough to lie within a gap."""
    bias = base.bias
    domains = {id(cell.codes): cell.codes for cell in bias.problem.cells if not cell.named}
    widest = max((int(np.diff(codes).max(initial=1)) for codes in domains.values()), default=1)
    for each in spell_out(bias, base.possible & (np.arange(bias.size) >= bias.narrow)) if widest > 1 else ():
        match each:
            case Tally(_, None, int(low), int(high)) if high - low < widest - 1:
                yield each


def _falls_in_a_gap(total: Tally, values: Ints) -> bool:
    """Whether some looser range lies in a gap. Until a solution is seen, `low` may be above `high`."""
    least, offsets = 0, np.ones(1, dtype=bool)
    for cell in total.cells:
        own = cell.codes if values[cell.index] == EMPTY else values[[cell.index]]
        least, offsets = least + own[0], _sums(offsets, np.bincount(own - own[0]) > 0)
    reached = least + np.flatnonzero(offsets)
    assert total.low is not None and total.high is not None
    return bool(((np.diff(reached) > 1) & (reached[:-1] < total.low) & (reached[1:] > total.high)).any())


def _sums(first: Bools, second: Bools) -> Bools:
    """Flags for each sum of an index flagged in `first` and one flagged in `second`."""
    size = len(first) + len(second) - 1
    return np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size), size) > 0.5

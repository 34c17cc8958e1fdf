"""How unlikely it is that a proposal survives the solutions by chance. Surprise is counted in nats."""

import math

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.mutations import Mutations
from hybrid.selection.proposals import Proposals

_MOST_SOLUTIONS = 2_000  # that are looked at for statistics
_BINS = 16
_UNSEEN = 10  # how many observations a whole domain counts for, beside the values seen


def evenly(items: Ints) -> Ints:
    """As many of some solutions as statistics need."""
    return items[:: math.ceil(len(items) / _MOST_SOLUTIONS) or 1]


def given_solutions(base: ClauseBase, examples: int) -> tuple[Ints, int]:
    """A sample of the distinct complete solutions among the first `examples`, and their number."""
    accepted = np.flatnonzero(base.labels[:examples])
    distinct = {base.examples[k].tobytes(): k for k in accepted if (base.examples[k] != EMPTY).all()}
    return base.stack(evenly(np.array(list(distinct.values()), dtype=np.int64))), len(distinct)


def batched_levels(bias: Bias, assignments: Ints, literals: Ints) -> Ints:
    parts = [
        bias.levels(assignments[batch], literals, True) for batch in bias.batches(len(assignments), literals)
    ]
    return np.concatenate([np.zeros((0, len(literals)), dtype=np.int64), *parts])


def _mostly_overlap(first: Ints, second: Ints) -> bool:
    """Whether two domains have most of the range from their least to their greatest code in common."""
    lows, highs = (first[0], second[0]), (first[-1], second[-1])
    return bool(4 * (min(highs) - max(lows) + 1) > 3 * (max(highs) - min(lows) + 1))


class Frequencies:
    """How common each value is in some solutions.

    Cells with about the same values share their frequencies, which would otherwise hide an order among them.
    """

    def __init__(self, bias: Bias, mutations: Mutations, solutions: Ints) -> None:
        self._rng, self._domains = mutations.rng, []
        numbers, firsts = np.unique(mutations.domain, return_index=True)
        domains = {
            number: bias.problem.cells[first].codes for number, first in zip(numbers, firsts, strict=True)
        }
        for number, codes in domains.items():
            cells = np.flatnonzero(mutations.domain == number)
            bins = (
                np.arange(len(codes))
                if len(codes) <= 2 * _BINS
                else np.arange(len(codes)) * _BINS // len(codes)
            )
            widths = np.bincount(bins)
            alike = [d for d, other in domains.items() if _mostly_overlap(codes, other)]
            values = solutions[:, np.isin(mutations.domain, alike)].ravel()
            seen = np.bincount(
                bins[codes.searchsorted(values[np.isin(values, codes)])], minlength=len(widths)
            )
            weights = (seen / widths + min(len(codes), _UNSEEN) / len(codes))[bins]
            self._domains.append((cells, codes, weights / weights.sum()))
        self._size = mutations.size

    def draw(self, count: int) -> Ints:
        draws = np.empty((count, self._size), dtype=np.int64)
        for cells, codes, shares in self._domains:
            draws[:, cells] = self._rng.choice(codes, (count, len(cells)), p=shares)
        return draws

    def log_ratio(self, new: Ints, old: Ints) -> Floats:
        """For each row, the logarithm of how many times likelier one assignment is than the other."""
        rows, columns = np.nonzero(new != old)
        ratios = np.zeros(len(new))
        for cells, codes, shares in self._domains:
            own = slice(None) if len(self._domains) == 1 else np.isin(columns, cells)
            after, before = (shares[codes.searchsorted(each[rows[own], columns[own]])] for each in (new, old))
            ratios += np.bincount(rows[own], np.log(after / before), len(new))
        return ratios


def surprises(proposals: Proposals, bounds: Ints, literals: Ints, samples: Ints, solutions: int) -> Floats:
    """For each proposal, the surprise that no solution breaks it, given how the samples break it on
    `literals`.
    """
    bias, own = proposals.bias, bounds[literals]
    alone = np.zeros(len(literals), dtype=np.int64)
    hits, totals, squares = np.zeros((3, proposals.size - bias.size), dtype=np.int64)
    for batch in bias.batches(len(samples), literals):
        for levels in bias.levels(samples[batch], literals):
            # No set has a tighter bound than one of its literals, so only the broken literals can break it.
            broken = np.flatnonzero(levels > own)
            numbers, places = proposals.sets_containing(literals[broken])
            counts = np.bincount(
                numbers[levels[broken][places] > bounds[numbers]] - bias.size, minlength=len(hits)
            )
            alone[broken] += 1
            hits += counts > 0
            totals += counts
            squares += counts**2
    nats, each = np.zeros(proposals.size), np.arange(len(samples) + 1)
    nats[literals] = surprise(each, each, each, len(samples), solutions)[alone]
    nats[bias.size :] = surprise(hits, totals, squares, len(samples), solutions)
    return nats


def surprise(hits: Ints, totals: Ints, squares: Ints, samples: int, solutions: int) -> Floats:
    """Fisher's exact test that a rule is broken by `hits` of the samples, and by none of the solutions.

    Where every sample breaks the rule, the test says less than the samples show. Then the distance from zero
    of the number of broken members counts too, going by the `totals` of those numbers and of their `squares`.
    """
    steps = np.arange(samples)
    exact = np.append(0, np.cumsum(np.log((samples + solutions - steps) / (samples - steps))))[hits]
    mean = totals / max(samples, 1)
    distance = np.minimum(mean, mean**2 / (2 * (squares / max(samples, 1) - mean**2) + 1))
    return np.where(hits == samples, np.maximum(exact, solutions * distance), exact)

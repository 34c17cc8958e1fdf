"""How unlikely it is that a proposal survives the solutions by chance. Surprise is counted in nats."""

import math
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.selection.proposals import Proposals

_MOST_SOLUTIONS = 2_000  # that are looked at for statistics
_FEWEST_SAMPLES, _MOST_SAMPLES = 40, 200
_WORK = 8_000_000  # samples times literals


def evenly(items: Ints) -> Ints:
    """As many of some solutions as statistics need."""
    return items[:: math.ceil(len(items) / _MOST_SOLUTIONS) or 1]


def complete_solutions(base: ClauseBase, most: int) -> Ints:
    """The latest accepted assignments that have no empty cell."""
    numbers = (k for k in reversed(np.flatnonzero(base.labels)) if EMPTY not in base.examples[k])
    return base.stack(np.fromiter(islice(numbers, most), dtype=np.int64)[::-1])


def given_solutions(base: ClauseBase, examples: int) -> tuple[Ints, int]:
    """A sample of the distinct complete solutions among the first `examples`, and their number."""
    accepted = np.flatnonzero(base.labels[:examples])
    distinct = {base.examples[k].tobytes(): k for k in accepted if (base.examples[k] != EMPTY).all()}
    return base.stack(evenly(np.array(list(distinct.values()), dtype=np.int64))), len(distinct)


def batched_levels(bias: Bias, assignments: Ints, literals: Ints) -> Ints:
    """The levels that the filled cells of many assignments give, worked out in little memory."""
    parts = [
        bias.levels(assignments[run], literals, True) for run in bias.batches(len(assignments), literals)
    ]
    return np.concatenate([np.zeros((0, len(literals)), dtype=np.int64), *parts])


def sample_size(literals: Ints) -> int:
    """How many samples to judge on some literals. The more those are, the fewer the samples."""
    return int(np.clip(_WORK // (len(literals) + 1), _FEWEST_SAMPLES, _MOST_SAMPLES))


def surprises(proposals: Proposals, bounds: Ints, literals: Ints, samples: Ints, solutions: int) -> Floats:
    """For each proposal, the surprise that no solution breaks it, given how samples break some literals."""
    bias, own = proposals.bias, bounds[literals]
    alone = np.zeros(len(literals), dtype=np.int64)
    hits, totals, squares = np.zeros((3, proposals.size - bias.size), dtype=np.int64)
    for batch in bias.batches(len(samples), literals):
        for levels in bias.levels(samples[batch], literals):
            # No set has a tighter bound than one of its literals, so only the broken literals can break it.
            broken = np.flatnonzero(levels > own)
            numbers, places = proposals.sets_containing(literals[broken])
            numbers = numbers[levels[broken][places] > bounds[numbers]]
            counts = np.bincount(numbers - bias.size, minlength=len(hits))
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

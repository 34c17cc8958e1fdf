"""How unlikely it is that a candidate survives the solutions by chance. Surprise is counted in nats."""

import math
from collections import defaultdict

import numpy as np

from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.bias import Bias

_MOST_SOLUTIONS = 2_000  # that are looked at for statistics
_WORK = 20_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 32, 400
_UNSEEN = 10  # how many observations the whole domain counts for, beside the values seen


def broken_matrix(bias: Bias, assignments: Ints, literals: Ints) -> Bools:
    """Which of some sorted literals each assignment refutes."""
    batches = bias.batches(len(assignments), len(literals))
    parts = [bias.broken(assignments[batch], literals, filled_only=True) for batch in batches]
    return np.concatenate([np.zeros((0, len(literals)), dtype=bool), *parts])


def evenly(numbers: Ints) -> Ints:
    """As many of some solutions as statistics need."""
    return numbers[:: math.ceil(len(numbers) / _MOST_SOLUTIONS) or 1]


class Chance:
    """Random assignments whose values are as frequent as in the solutions, and what they break.

    `count` is how many complete solutions the `literals` survived, and `solutions` a sample of them.
    """

    def __init__(self, bias: Bias, solutions: Ints, count: int, literals: Ints, rng: np.random.Generator):
        self.bias, self.solutions, self.count, self.literals = bias, solutions, count, literals
        draws = int(np.clip(_WORK // (len(literals) + 1), _FEWEST_DRAWS, _MOST_DRAWS))
        self.draws = _draw(bias, solutions, draws, rng)
        self._broken = np.ascontiguousarray(broken_matrix(bias, self.draws, literals).T)

    def rates(self) -> Floats:
        """For each literal of the bias, the share of random assignments that break it."""
        rates = np.zeros(self.bias.size)
        rates[self.literals] = self._broken.sum(axis=1) / (len(self.draws) + 1)
        return rates

    def singly(self) -> Floats:
        """The surprise of each literal of the bias."""
        return np.asarray(-self.count * np.log1p(-self.rates()))

    def jointly(self, literals: Ints) -> float:
        """The surprise that some literals all survived."""
        return surprise(self._broken[np.searchsorted(self.literals, literals)].sum(axis=0), self.count)


def surprise(broken: Ints, solutions: int) -> float:
    """The surprise that no solution breaks a rule, given how many of its literals each other sample breaks.

    It is Fisher's exact test. Where every sample breaks the rule, the test says less than the samples show,
    and the distance of their counts from zero is used as well.
    """
    samples, hits = len(broken), int(np.count_nonzero(broken))
    exact = math.log(math.comb(samples + solutions, hits)) - math.log(math.comb(samples, hits))
    if hits < samples:
        return exact
    return max(exact, solutions * min(float(broken.mean()), broken.mean() ** 2 / (2 * broken.var() + 1)))


def _draw(bias: Bias, solutions: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Cells with one domain share their frequencies, which would otherwise hide an order among them."""
    cells = bias.problem.cells
    alike: dict[int, list[int]] = defaultdict(list)
    for cell in cells:
        alike[id(cell.codes)].append(cell.index)
    draws = np.empty((count, len(cells)), dtype=np.int64)
    for own in alike.values():
        seen, codes = solutions[:, own].ravel(), cells[own[0]].codes
        drawn = rng.choice(codes, (count, len(own)))
        usual = rng.random(drawn.shape) * (len(seen) + min(len(codes), _UNSEEN)) < len(seen)
        drawn[usual] = rng.choice(seen, int(usual.sum()))
        draws[:, own] = drawn
    return draws

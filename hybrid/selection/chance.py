"""What chance would give, and how unlikely it is that a rule survives it. Surprise is counted in nats."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from conacq.solving.cpsat import Failure, check_deadline
from conacq.version_space.bias import Bias, Evaluator, Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.definitions import Definitions
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.selection.proposals import Proposals

_FEWEST_STEPS, _MOST_STEPS = 54, 108
_MOST_SOLVED_LITERALS = 50_000  # with more, CP-SAT takes many seconds to load a search that it then gives up
_BINS, _OFTEN = 16, 5
_UNSEEN = 10  # how many observations a whole domain counts for, beside the values seen
_MOST_SOLUTIONS = 2_000  # that are looked at for statistics
_FEWEST_SAMPLES, _MOST_SAMPLES = 40, 200
_WORK = 8_000_000  # samples times literals


def walk(
    hypothesis: Hypothesis,
    mutations: Mutations,
    solutions: Ints,
    steps: int,
    log_ratio: Callable[[Ints, Ints], Floats] | None = None,
) -> Ints:
    """Where some solutions end after a Metropolis walk among the solutions, which is uniform by default."""
    solutions = solutions.copy()
    first = int(mutations.rng.integers(100))
    for turn in range(first, first + steps):
        moved = solutions.copy()
        kept = np.flatnonzero(mutations.move(moved, turn=turn))
        if log_ratio is not None:
            kept = kept[log_ratio(moved[kept], solutions[kept]) > -mutations.rng.exponential(size=len(kept))]
        kept = kept[hypothesis.accepts(moved[kept])]
        solutions[kept] = moved[kept]
    return solutions


class Sampler:
    """Where random draws seldom fit, it walks from the user's solutions and a few `solved` ones.

    Cells with about the same values share their frequencies, which would otherwise hide an order among them.
    If it `is_uniform`, all values are equally likely.
    """

    def __init__(
        self,
        bias: Bias,
        solutions: Ints,
        rng: np.random.Generator,
        solved: int = 12,
        is_uniform: bool = False,
    ) -> None:
        self._solutions, self._rng, self._most_solved = solutions, rng, solved
        self._solved = 0  # so far; they are slow, so a long run takes fewer at a time
        self._mutations = Mutations(bias.problem, rng)
        domain = self._mutations.domain
        self._domains = [bias.problem.cells[first].codes for first in np.unique(domain, return_index=True)[1]]
        self._shares, seen = [], solutions[:0] if is_uniform else solutions
        for codes in self._domains:
            alike = [number for number, other in enumerate(self._domains) if _mostly_overlap(codes, other)]
            self._shares.append(_shares(codes, seen[:, np.isin(domain, alike)].ravel()))
        self._log_shares = np.log(np.concatenate(self._shares))

    def draw(self, count: int) -> Ints:
        """Assignments whose cells are drawn independently."""
        draws = np.empty((count, self._mutations.size), dtype=np.int64)
        for number, (codes, shares) in enumerate(zip(self._domains, self._shares, strict=True)):
            cells = np.flatnonzero(self._mutations.domain == number)
            draws[:, cells] = self._rng.choice(codes, (count, len(cells)), p=shares)
        return draws

    def sample(self, hypothesis: Hypothesis, count: int) -> Ints:
        """At most `count` solutions. Those that it walks to are none of the user's."""
        check_deadline()
        self._mutations.define(Definitions(hypothesis))
        draws = self._mutations.completed(self.draw(4 * count))
        samples = draws[hypothesis.accepts(draws)][:count]
        if len(samples) == count:
            return samples
        # Walks from the user's solutions alone would keep the rules that are still missing.
        hints = draws[len(samples) : max(2, self._most_solved - self._solved // self._most_solved)]
        found = np.vstack([samples, *self._solved_near(hypothesis, hints)])
        starts = self._rng.choice(self._solutions, count - len(samples))
        if len(found):
            starts = np.concatenate([starts[::2], self._rng.choice(found, len(starts) // 2)])
        steps = int(np.clip(3 * self._mutations.size, _FEWEST_STEPS, _MOST_STEPS))
        ends = walk(hypothesis, self._mutations, starts, steps, self._log_ratio)
        seen = {each.tobytes() for each in self._solutions[: 2 * count]}
        return np.vstack([samples, *(each for each in np.unique(ends, axis=0) if each.tobytes() not in seen)])

    def skew(self, samples: Ints) -> float:
        """The nats that the solutions' own frequencies of values would save over those of some samples."""
        nats = 0.0
        for number, codes in enumerate(self._domains):
            own, other = (k[:, self._mutations.domain == number].ravel() for k in (self._solutions, samples))
            if len(own) >= _OFTEN * len(codes):  # Values that are then still missing are a rule's doing.
                codes = np.unique(own)
            ratios = np.log(_shares(codes, own) / _shares(codes, other))[codes.searchsorted(own)]
            nats += max(ratios.sum() - (min(len(codes), 2 * _BINS) - 1), 0)
        return nats

    def _solved_near(self, hypothesis: Hypothesis, hints: Ints) -> Iterator[Ints]:
        if not len(hints) or len(hypothesis.literals) > _MOST_SOLVED_LITERALS:
            return
        search = QuerySearch(hypothesis, self._rng)
        for near in hints:
            if isinstance(found := search.find(near=near), Failure):
                return
            self._solved += 1
            yield found

    def _log_ratio(self, new: Ints, old: Ints) -> Floats:
        """For each row, the logarithm of how many times likelier one assignment is than the other."""
        rows, cells = np.nonzero(new != old)
        places = self._mutations.places(np.stack([new[rows, cells], old[rows, cells]]), cells)
        after, before = self._log_shares[places]
        return np.asarray(np.bincount(rows, after - before, len(new)), dtype=float)


def _mostly_overlap(first: Ints, second: Ints) -> bool:
    """Whether two domains have most of the range from their least to their greatest code in common."""
    lows, highs = (first[0], second[0]), (first[-1], second[-1])
    return bool(4 * (min(highs) - max(lows) + 1) > 3 * (max(highs) - min(lows) + 1))


def _shares(codes: Ints, values: Ints) -> Floats:
    """The smoothed share of each code among some values. A wide domain is counted in bins."""
    bins = np.arange(len(codes))
    if len(codes) > 2 * _BINS:
        bins = bins * _BINS // len(codes)
    widths = np.bincount(bins)
    seen = np.bincount(bins[codes.searchsorted(values[np.isin(values, codes)])], minlength=len(widths))
    weights = (seen / widths + min(len(codes), _UNSEEN) / len(codes))[bins]
    return np.asarray(weights / weights.sum())


def evenly(items: Ints) -> Ints:
    """As many of some solutions as statistics need."""
    return items[:: math.ceil(len(items) / _MOST_SOLUTIONS) or 1]


def complete_solutions(base: ClauseBase, most: int) -> Ints:
    """The latest accepted assignments that have no empty cell."""
    numbers = (k for k in reversed(np.flatnonzero(base.labels)) if EMPTY not in base.examples[k])
    return base.stack(np.fromiter(islice(numbers, most), dtype=np.int64)[::-1])


def telling_solutions(base: ClauseBase) -> Ints:
    """The accepted assignments that have no empty cell, first those that set the most bounds."""
    counts = np.bincount(base.refuted_by[base.refuted_by >= 0], minlength=len(base.examples))
    order = np.argsort(-counts, kind="stable")
    solutions = base.stack(order[np.array(base.labels, dtype=bool)[order]][:_MOST_SOLUTIONS])
    return np.asarray(solutions[(solutions != EMPTY).all(axis=1)])


def given_solutions(base: ClauseBase, examples: int) -> tuple[Ints, int]:
    """A sample of the distinct complete solutions among the first `examples`, and their number."""
    accepted = np.flatnonzero(base.labels[:examples])
    distinct = {base.examples[k].tobytes(): k for k in accepted if (base.examples[k] != EMPTY).all()}
    return base.stack(evenly(np.array(list(distinct.values()), dtype=np.int64))), len(distinct)


def sample_size(literals: Ints) -> int:
    """How many samples to judge on some literals. The more those are, the fewer the samples."""
    return int(np.clip(_WORK // (len(literals) + 1), _FEWEST_SAMPLES, _MOST_SAMPLES))


@dataclass(frozen=True)
class Tally:
    """Counts how many members of each of `size` rules an assignment breaks. A member is a bounded literal.

    For each member, `places` has its place among the sorted `literals`, and `owners` the number of its rule.
    """

    bias: Bias
    size: int
    literals: Ints
    places: Ints
    bounds: Ints
    owners: Ints

    @classmethod
    def of(cls, bias: Bias, rules: Sequence[Sequence[Proposal]]) -> "Tally":
        """For some rules, each of which is given as its sides."""
        sides, none = [side for rule in rules for side in rule], np.zeros(0, dtype=np.int64)
        lengths = np.array([len(side.literals) for side in sides], dtype=np.int64)
        members = np.concatenate([none, *(side.literals for side in sides)])
        literals, places = np.unique(members, return_inverse=True)
        bounds = np.repeat([side.bound for side in sides], lengths)
        owners = np.arange(len(rules)).repeat(list(map(len, rules))).repeat(lengths)
        return cls(bias, len(rules), literals, places, bounds, owners)

    def counts(self, assignments: Ints) -> Iterator[Ints]:
        """For each of some assignments, the count of each rule."""
        evaluator = Evaluator(self.bias, self.literals)
        for batch in evaluator.batches(len(assignments)):
            for levels in evaluator.levels(assignments[batch], filled_only=True):
                broken = np.flatnonzero(levels.take(self.places) > self.bounds)
                yield np.bincount(self.owners.take(broken), minlength=self.size)


def surprise(counts: Iterable[Ints], rules: int, solutions: int | Ints) -> Floats:
    """For each of so many rules, Fisher's exact test that some samples break it, and none of the solutions.

    `counts` has, for each sample, how many members of each rule it breaks. Where every sample breaks a rule,
    the test says less than the samples show. Then the distance of those counts from zero is evidence too.
    """
    samples, (hits, totals, squares) = 0, np.zeros((3, rules), dtype=np.int64)
    for own in counts:
        samples += 1
        hits += own > 0
        totals += own
        squares += own**2
    both = samples + solutions
    log_factorial = np.append(0, np.log(np.arange(np.max(both, initial=samples)) + 1).cumsum())
    exact = log_factorial[both] - log_factorial[both - hits]
    exact -= log_factorial[samples] - log_factorial[samples - hits]
    mean = totals / max(samples, 1)
    variance = squares / max(samples, 1) - mean**2
    distance = np.minimum(mean, mean**2 / (2 * variance + 1))
    return np.asarray(np.where(hits == samples, np.maximum(exact, solutions * distance), exact))


def surprises(proposals: Proposals, bounds: Ints, literals: Ints, samples: Ints, solutions: int) -> Floats:
    """For each proposal, the surprise that no solution breaks it, given how samples break some literals."""
    numbers, places = proposals.containing(literals)
    is_held = np.bincount(numbers, minlength=proposals.size) > 0
    held, owners = np.flatnonzero(is_held), is_held.cumsum() - 1
    tally = Tally(proposals.bias, len(held), literals, places, bounds[numbers], owners[numbers])
    # An equality is broken on either side. Too much in one member is often too little in another, so only
    # the side with more broken members counts.
    twins = proposals.twins[held]
    others = owners[np.where(proposals.is_equality(held, bounds) & is_held[twins], twins, held)]
    counts = (np.maximum(own, own.take(others)) for own in tally.counts(samples))
    nats = np.zeros(proposals.size)
    nats[held] = surprise(counts, len(held), solutions)
    return nats

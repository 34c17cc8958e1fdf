"""Choose among the candidates as from examples alone, with the evidence of all the instances pooled."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.solving.cpsat import check_deadline
from hybrid.across.candidates import Candidate, Sighting, candidates
from hybrid.across.study import Study
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import batched_levels, surprise
from hybrid.selection.generaliser import Generaliser

_SAMPLES = 60
_MOST_UNDECIDED = 5


class _Tally:
    """Counts how many literals of each candidate some assignments of one study break."""

    def __init__(self, study: Study, parts: Sequence[Sequence[Sighting]]) -> None:
        self.study, self.parts = study, parts
        sides, none = [each for own in parts for each in own], np.zeros(0, dtype=np.int64)
        lengths = np.array([len(each.literals) for each in sides], dtype=np.int64)
        self._owners = np.arange(len(parts)).repeat(list(map(len, parts))).repeat(lengths)
        self._bounds = np.repeat([each.bound for each in sides], lengths)
        literals = np.concatenate([none, *(each.literals for each in sides)])
        self._literals, self._places = np.unique(literals, return_inverse=True)
        self._variety = np.array([study.variety(own[0].literals) if own else 0 for own in parts])
        self._rejects = self._counts(study.rejected) > 0

    def _counts(self, assignments: Ints) -> Ints:
        counts = np.zeros((len(assignments), len(self.parts)), dtype=np.int64)
        for row, levels in enumerate(batched_levels(self.study.bias, assignments, self._literals)):
            broken = self._owners[levels.take(self._places) > self._bounds]
            counts[row] = np.bincount(broken, minlength=len(self.parts))
        return counts

    def explained(self, kept: Sequence[int]) -> Ints:
        """For each candidate, how many non-solutions it rejects that the `kept` ones do not."""
        return np.asarray(self._rejects[~self._rejects[:, kept].any(axis=1)].sum(axis=0))

    def samples(self, kept: Sequence[int]) -> Ints:
        """Some solutions of the `kept` candidates."""
        hypothesis = Hypothesis(self.study.bias, [each for k in kept for each in self.parts[k]])
        return self.study.sampler.sample(hypothesis, _SAMPLES)

    def surprises(self, kept: Sequence[int]) -> Floats:
        """For each candidate, the surprise that the solutions keep it, given samples of the `kept` ones."""
        counts = self._counts(self.samples(kept))
        nats = np.zeros(len(self.parts))
        hits, totals, squares = (counts > 0).sum(axis=0), counts.sum(axis=0), (counts**2).sum(axis=0)
        for variety in np.unique(self._variety).tolist():
            own = self._variety == variety
            nats[own] = surprise(hits[own], totals[own], squares[own], len(counts), variety)
        return nats


class SeveralSizes(Generaliser[int]):
    """A rule is the number of a candidate, and its surprise is the sum of that in each study.

    `stands` tells whether a candidate has a formula for any size that holds in all the instances.
    """

    def __init__(
        self, studies: Sequence[Study], stands: Callable[[Candidate], bool], parameters: Parameters
    ) -> None:
        super().__init__()
        self._studies, self._stands, self._parameters = studies, stands, parameters
        self.undecided: list[Candidate] = []  # as surprising as they are long, but without the margin

    @property
    def rules(self) -> list[Candidate]:
        """Those that are kept, the shortest first."""
        return [self._candidates[k] for k in sorted(self.kept)]

    def samples(self, study: int) -> Ints:
        """Some solutions of the rules in one of the studies."""
        return self._tallies[study].samples(list(self.kept))

    def surprising(self) -> Iterator[tuple[int, float]]:
        check_deadline()
        self._candidates = candidates(self._studies)
        self._costs = np.array([each.cost for each in self._candidates])
        parts = ([each.parts.get(k, ()) for each in self._candidates] for k in range(len(self._studies)))
        self._tallies = list(map(_Tally, self._studies, parts))
        tried = np.zeros(len(self._candidates), dtype=bool)
        while (number := self._most_surprising(tried)) is not None:
            yield number, self._costs[number]

    def _most_surprising(self, tried: Bools) -> int | None:
        kept = list(self.kept)
        cost = self._parameters.rejection_cost
        each = np.array([tally.surprises(kept) + cost * tally.explained(kept) for tally in self._tallies])
        # A rule of every size shows in most instances. What shows in few comes from their size or sampling.
        nats, shown = each.sum(axis=0), each > 1
        common = shown.sum(axis=0) >= max(shown.any(axis=1).sum() / 2, min(2, len(each) - 1))
        numbers = np.flatnonzero((nats > self._costs + self._parameters.margin) & common & ~tried)
        for number in numbers[np.argsort(self._costs[numbers] / 2 - np.log(nats[numbers]), kind="stable")]:
            tried[number] = True
            if self._stands(self._candidates[number]):
                return int(number)
        shortfall = self._costs - nats
        doubtful = (self._candidates[k] for k in np.argsort(shortfall) if shortfall[k] < 1)
        self.undecided = list(filter(self._stands, islice(doubtful, _MOST_UNDECIDED)))
        return None

    def is_needed(self, candidate: int) -> bool:
        others = [k for k in self.kept if k != candidate]
        if any(tally.explained(others)[candidate] for tally in self._tallies):
            return True
        having = (tally for tally in self._tallies if tally.parts[candidate])
        nats = accumulate(tally.surprises(others)[candidate] for tally in having)
        return any(each > self._costs[candidate] + self._parameters.margin - 1 for each in nats)

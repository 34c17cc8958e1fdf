"""Choose among the candidates as from examples alone, with the evidence of all the instances pooled."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Proposal
from hybrid.across.candidates import Candidate, candidates
from hybrid.across.study import Study
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import batched_levels, surprise
from hybrid.selection.generaliser import Generaliser

_SAMPLES = 60
_MOST_UNDECIDED = 5


class _Tally:
    """Counts how many literals of each candidate some assignments of one study break."""

    def __init__(self, study: Study, number: int, candidates: Sequence[Candidate]) -> None:
        self._bias, self._count = study.bias, len(candidates)
        self._owners = [k for k, each in enumerate(candidates) if number in each.parts]
        parts = [candidates[k].parts[number] for k in self._owners]
        none = np.zeros(0, dtype=np.int64)
        self._literals, self._places = np.unique(
            np.concatenate([none, *(part.literals for part in parts)]), return_inverse=True
        )
        self._bounds = np.concatenate([none, *(part.bounds for part in parts)])
        self._variety = np.zeros(len(candidates), dtype=np.int64)
        self._variety[self._owners] = [study.variety(part.place.cells) for part in parts]
        self._starts = np.cumsum([0, *(len(part.literals) for part in parts)])[:-1]

    def __call__(self, assignments: Ints) -> Ints:
        counts = np.zeros((len(assignments), self._count), dtype=np.int64)
        if self._owners:
            for row, levels in enumerate(batched_levels(self._bias, assignments, self._literals)):
                broken = levels.take(self._places) > self._bounds
                counts[row, self._owners] = np.add.reduceat(broken, self._starts, dtype=np.int64)
        return counts

    def surprises(self, samples: Ints) -> Floats:
        """For each candidate, the surprise that the solutions keep it, given how some samples break it."""
        counts, nats = self(samples), np.zeros(self._count)
        hits, totals, squares = (counts > 0).sum(axis=0), counts.sum(axis=0), (counts**2).sum(axis=0)
        for variety in np.unique(self._variety[self._owners]).tolist():
            own = self._variety == variety
            nats[own] = surprise(hits[own], totals[own], squares[own], len(samples), variety)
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

    def surprising(self) -> Iterator[tuple[int, float]]:
        check_deadline()
        self._candidates = candidates(self._studies)
        self._costs = np.array([each.cost for each in self._candidates])
        self._tallies = [_Tally(study, k, self._candidates) for k, study in enumerate(self._studies)]
        self._rejects = [
            tally(each.rejected) > 0 for each, tally in zip(self._studies, self._tallies, strict=True)
        ]
        tried = np.zeros(len(self._candidates), dtype=bool)
        while (number := self._most_surprising(tried)) is not None:
            yield number, self._costs[number]

    def _most_surprising(self, tried: Bools) -> int | None:
        kept = list(self.kept)
        each = np.array([self._surprises(number, kept) for number in range(len(self._studies))])
        each += self._parameters.rejection_cost * self._explained(kept)
        # A rule of every size shows in most instances. What shows in few comes from their size or sampling.
        nats, shown = each.sum(axis=0), each > 1
        common = shown.sum(axis=0) >= max(shown.any(axis=1).sum() / 2, min(2, len(each) - 1))
        numbers = np.flatnonzero((nats > self._costs + self._parameters.margin) & common & ~tried)
        for number in numbers[np.argsort(self._costs[numbers] / 2 - np.log(nats[numbers]), kind="stable")]:
            tried[number] = True
            if self._stands(self._candidates[number]):
                return int(number)
        doubtful = (
            self._candidates[k] for k in np.argsort(self._costs - nats) if nats[k] > self._costs[k] - 1
        )
        self.undecided = list(filter(self._stands, islice(doubtful, _MOST_UNDECIDED)))
        return None

    def _explained(self, kept: Sequence[int]) -> Ints:
        """For each study and candidate, how many non-solutions it rejects that some others do not."""
        return np.array([own[~own[:, kept].any(axis=1)].sum(axis=0) for own in self._rejects])

    def _samples(self, number: int, kept: Sequence[int]) -> Ints:
        parts = [self._candidates[k].parts[number] for k in kept if number in self._candidates[k].parts]
        rules = [
            Proposal(np.unique(part.literals[part.bounds == bound]), bound)
            for part in parts
            for bound in np.unique(part.bounds).tolist()
        ]
        study = self._studies[number]
        return study.sampler.sample(Hypothesis(study.bias, rules), _SAMPLES)

    def _surprises(self, number: int, kept: Sequence[int]) -> Floats:
        return self._tallies[number].surprises(self._samples(number, kept))

    def is_needed(self, candidate: int) -> bool:
        others = [k for k in self.kept if k != candidate]
        if self._explained(others)[:, candidate].any():
            return True
        nats = 0.0
        for number in self._candidates[candidate].parts:
            nats += self._surprises(number, others)[candidate]
            if nats > self._costs[candidate] + self._parameters.margin - 1:
                return True
        return False

"""Choose among the candidates as from examples alone, with the evidence of all the instances pooled."""

import logging
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.bias import Proposal
from hybrid.across.candidates import Candidate
from hybrid.across.study import Study
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import batched_levels, surprise

_SAMPLES = 60
_MOST_UNDECIDED = 5
_log = logging.getLogger(__name__)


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


class PooledSelection:
    """Adds the most surprising candidate in turn, and then drops those that the later ones account for.

    `stands` tells whether a candidate has a formula for any size that holds in all the instances.
    """

    def __init__(
        self,
        studies: Sequence[Study],
        candidates: Sequence[Candidate],
        stands: Callable[[Candidate], bool],
        parameters: Parameters,
    ) -> None:
        self._studies, self._candidates, self._stands = studies, candidates, stands
        self._parameters, self._costs = parameters, np.array([each.cost for each in candidates])
        self._tallies = [_Tally(study, number, candidates) for number, study in enumerate(studies)]
        self._rejects = [tally(each.rejected) > 0 for each, tally in zip(studies, self._tallies, strict=True)]
        self._kept: list[int] = []
        self.undecided: list[Candidate] = []  # as surprising as they are long, but without the margin

    @property
    def kept(self) -> list[Candidate]:
        return [self._candidates[k] for k in sorted(self._kept)]

    def run(self) -> None:
        tried = np.zeros(len(self._candidates), dtype=bool)
        while self._add_one(tried):
            pass
        for number in sorted(self._kept, key=lambda k: -self._costs[k]):
            if not self._is_needed(number):
                _log.info("Drops %s", self._name(number))
                self._kept.remove(number)

    def _name(self, number: int) -> str:
        candidate = self._candidates[number]
        return candidate.formula(min(candidate.parts))

    def _add_one(self, tried: Bools) -> bool:
        each = np.array([self._surprises(number, self._kept) for number in range(len(self._studies))])
        each += self._parameters.rejection_cost * self._explained(self._kept)
        # A rule of every size shows in most instances. What shows in few comes from their size or sampling.
        nats, shown = each.sum(axis=0), each > 1
        common = shown.sum(axis=0) >= max(shown.any(axis=1).sum() / 2, min(2, len(each) - 1))
        numbers = np.flatnonzero((nats > self._costs + self._parameters.margin) & common & ~tried)
        for number in numbers[np.argsort(self._costs[numbers] / 2 - np.log(nats[numbers]), kind="stable")]:
            tried[number] = True
            if self._stands(self._candidates[number]):
                _log.info("Keeps %s, by %s nats", self._name(number), each[:, number].round())
                self._kept.append(int(number))
                return True
        doubtful = (
            self._candidates[k] for k in np.argsort(self._costs - nats) if nats[k] > self._costs[k] - 1
        )
        self.undecided = list(filter(self._stands, islice(doubtful, _MOST_UNDECIDED)))
        return False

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

    def _is_needed(self, candidate: int) -> bool:
        """Whether a rule is still surprising, given all the others."""
        others = [k for k in self._kept if k != candidate]
        if self._explained(others)[:, candidate].any():
            return True
        nats = 0.0
        for number in self._candidates[candidate].parts:
            nats += self._surprises(number, others)[candidate]
            if nats > self._costs[candidate] + self._parameters.margin - 1:
                return True
        return False

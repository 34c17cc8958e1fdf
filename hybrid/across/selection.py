"""Choose among the candidates as from examples alone, with the evidence of all the instances pooled."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.solving.cpsat import check_deadline
from hybrid.across.candidates import Candidate, candidates
from hybrid.across.study import Study
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import Tally, surprise
from hybrid.selection.generaliser import Generaliser

_SAMPLES = 60
_MOST_UNDECIDED = 5


def samples_of(study: Study, rules: Collection[Candidate]) -> Ints:
    """Some solutions of some rules in a study."""
    sides = [side for rule in rules for side in rule.parts.get(study, ())]
    return study.sampler.sample(Hypothesis(study.bias, sides), _SAMPLES)


class _Evidence:
    """What one study says for each of some candidates, given the rules that are kept."""

    def __init__(self, study: Study, judged: Sequence[Candidate]) -> None:
        parts = [each.parts.get(study, ()) for each in judged]
        self._study, self._tally = study, Tally.of(study.bias, parts)
        self._variety = np.array([study.variety(own[0].literals) if own else 0 for own in parts], dtype=int)

    def explained(self, kept: Collection[Candidate]) -> Ints:
        """How many non-solutions each rejects that the kept rules do not."""
        rejected, explained = self._study.rejected, np.zeros(self._tally.size, dtype=np.int64)
        by_kept = Tally.of(self._study.bias, [each.parts.get(self._study, ()) for each in kept])
        for counts in self._tally.counts(rejected[[not own.any() for own in by_kept.counts(rejected)]]):
            explained += counts > 0
        return explained

    def surprises(self, kept: Collection[Candidate]) -> Floats:
        """The surprise that the solutions keep each."""
        return surprise(self._tally.counts(samples_of(self._study, kept)), self._tally.size, self._variety)


class SeveralSizes(Generaliser[Candidate]):
    """The surprise of a candidate is the sum of that in each study.

    `stands` tells whether a candidate has a formula for any size that holds in all the instances.
    """

    def __init__(
        self, studies: Sequence[Study], stands: Callable[[Candidate], object], parameters: Parameters
    ) -> None:
        super().__init__()
        self._studies, self._stands, self._parameters = studies, stands, parameters
        self._listed: list[Candidate] = []
        self.undecided: list[Candidate] = []  # as surprising as they are long, but without the margin

    @property
    def rules(self) -> list[Candidate]:
        """Those that are kept, the shortest first."""
        return [each for each in self._listed if each in self.kept]

    def surprising(self) -> Iterator[tuple[Candidate, float]]:
        check_deadline()
        listed = self._listed = candidates(self._studies)
        evidence = [_Evidence(study, listed) for study in self._studies]
        costs, untried = np.array([each.cost for each in listed]), np.ones(len(listed), dtype=bool)
        while True:
            nats, is_common = self._pooled(evidence)
            numbers = np.flatnonzero((nats > costs + self._parameters.margin) & is_common & untried)
            for number in numbers[np.argsort(costs[numbers] / 2 - np.log(nats[numbers]), kind="stable")]:
                untried[number] = False
                if self._stands(listed[number]):
                    yield listed[number], costs[number]
                    break
            else:
                break
        doubtful = (listed[k] for k in np.argsort(costs - nats) if costs[k] - nats[k] < 1)
        self.undecided = list(filter(self._stands, islice(doubtful, _MOST_UNDECIDED)))

    def _pooled(self, evidence: Sequence[_Evidence]) -> tuple[Floats, Bools]:
        """The surprise of each candidate, and whether it shows in most of the studies that show anything.

        What shows in few comes from their size or their sampling.
        """
        price = self._parameters.rejection_cost
        nats = np.array([each.surprises(self.kept) + price * each.explained(self.kept) for each in evidence])
        shown = nats > 1
        fewest = max(shown.any(axis=1).sum() / 2, min(2, len(evidence) - 1))
        return nats.sum(axis=0), shown.sum(axis=0) >= fewest

    def is_needed(self, candidate: Candidate) -> bool:
        others = [each for each in self.kept if each is not candidate]
        evidence = [_Evidence(study, [candidate]) for study in self._studies if study in candidate.parts]
        if any(each.explained(others)[0] for each in evidence):
            return True
        nats = accumulate(each.surprises(others)[0] for each in evidence)
        return any(each > candidate.cost + self._parameters.margin - 1 for each in nats)

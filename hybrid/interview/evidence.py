"""The evidence: examples and answers, with the repeats of a question settled by majority."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.method import Query
from hybrid.observed import Given

LEAD = 2  # by which one answer must outnumber the other before a doubted question is settled
MOST_REPEATS = 8
Answered = tuple[Ints, bool | None]


@dataclass
class Votes:
    """All that was said about one assignment. `numbers` are its places in the clause base."""

    values: Ints
    numbers: list[int] = field(default_factory=list)
    lead: int = 0  # of "yes" over "no"
    valid: bool | None = None
    asked: int = 0
    skipped: bool = False

    @property
    def settled(self) -> bool:
        """Whether asking again would be of no use."""
        return abs(self.lead) >= LEAD or self.skipped or self.asked > MOST_REPEATS


class Evidence:
    """Builds the clause base: the examples first, then each answered question once.

    An example's label counts as one answer. When the majority turns, `base` is replaced by a new one.
    """

    def __init__(self, bias: Bias, examples: Sequence[Given], answers: Iterable[Answered] = ()) -> None:
        self._bias, self.examples = bias, examples
        self.answers: list[Answered] = []
        self.sources = [example.source for example in examples]
        self._doubted: set[int] = set()
        self.queries = 0
        self.base = ClauseBase(bias)
        for example in examples:
            self.base.add(example.values, example.valid)
        for values, answer in answers:
            self.record(values, answer)

    @cached_property
    def _votes(self) -> dict[bytes, Votes]:
        by_values: dict[bytes, Votes] = {}
        for number, (values, valid, _) in enumerate(self.examples):
            votes = by_values.setdefault(values.tobytes(), Votes(values))
            votes.numbers.append(number)
            votes.valid = valid if votes.valid is None else votes.valid
            if valid != votes.valid:
                votes.lead = 0
            elif number == votes.numbers[0]:
                votes.lead = 1 if valid else -1
        return by_values

    def votes(self, values: Ints) -> Votes | None:
        """What was said about an assignment, if anything was."""
        return self._votes.get(values.tobytes())

    def record(self, values: Ints, answer: bool | None) -> None:
        """Add an answer, or None for "don't know"."""
        votes = self._votes.setdefault(values.tobytes(), Votes(values))
        self.answers.append((values, answer))
        if answer is None:
            votes.skipped = True
            return
        self.queries += 1
        votes.asked += 1
        votes.lead += 1 if answer else -1
        votes.valid = votes.lead > 0 if votes.lead else votes.valid
        if not votes.numbers:
            votes.numbers.append(len(self.sources))
            self.sources.append(f"question {self.queries}")
            self.base.add(values, answer)
        elif votes.lead and any(self.base.labels[number] != votes.valid for number in votes.numbers):
            old, self.base = self.base, ClauseBase(self._bias)
            for number, (example, label) in enumerate(zip(old.examples, old.labels, strict=True)):
                self.base.add(example, votes.lead > 0 if number in votes.numbers else label)

    def doubt(self, votes: Votes | None) -> None:
        """Have an answer asked again until it is settled."""
        if votes and votes.numbers and votes.numbers[0] >= len(self.examples):
            self._doubted.add(votes.numbers[0])

    def doubted(self, partial: bool, lag: int) -> Query | None:
        """A question of a clashing set, or a doubted one that is at least `lag` old."""
        base = self.base.update()
        # Under the default language a candidate that is fitted later may explain a clash, so that waits.
        clash = [] if lag and base.bias.problem.broad else base.conflict()
        doubts = [(self._votes[base.examples[k].tobytes()], "it clashes with others") for k in clash[::-1]]
        ripe = [number for number in sorted(self._doubted) if number < len(base.examples) - lag]
        doubts += [(self._votes[base.examples[k].tobytes()], "the oracle may have slipped") for k in ripe]
        for votes, reason in doubts:
            if not votes.settled and (partial or EMPTY not in votes.values):
                return Query(votes.values, f"to confirm an answer or example, since {reason}")
        return None

    def overruled(self) -> list[Given]:
        """The examples whose label the oracle has contradicted."""
        labelled = zip(self.examples, self.base.labels, strict=False)
        return [example for example, label in labelled if example.valid != label]

    def decided_later(self) -> Ints:
        """Before each answer, how many literals were yet to be decided, going by the clause base alone."""
        decided = np.maximum(self.base.refuted_by, self.base.confirmed_by) - len(self.examples)
        return np.cumsum(np.bincount(decided[decided >= 0], minlength=self.queries)[::-1])[::-1]

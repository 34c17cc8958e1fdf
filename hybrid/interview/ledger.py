"""The evidence: examples and answers, with the repeats of a question settled by majority."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Ints
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase

LEAD = 2  # by which one answer must outnumber the other before a doubted question is settled
MOST_REPEATS = 8


class Given(NamedTuple):
    """An example that the user gave."""

    values: Ints
    valid: bool
    source: str


@dataclass
class Poll:
    """All that was said about one assignment. `numbers` are its places in the clause base."""

    values: Ints
    numbers: list[int] = field(default_factory=list)
    lead: int = 0  # of "yes" over "no"
    valid: bool | None = None
    asked: int = 0
    skipped: bool = False

    @property
    def settled(self) -> bool:
        return abs(self.lead) >= LEAD or self.skipped or self.asked > MOST_REPEATS


class Ledger:
    """Builds the clause base: the examples first, then each answered question once.

    An example's label counts as one answer. When the majority turns, `base` is replaced by a new one.
    """

    def __init__(
        self, bias: Bias, examples: Sequence[Given], answers: Iterable[tuple[Ints, bool | None]] = ()
    ):
        self._bias, self.examples = bias, examples
        self.answers: list[tuple[Ints, bool | None]] = []
        self.sources = [example.source for example in examples]
        self.questions: list[Poll] = []
        self.queries = 0
        self.base = ClauseBase(bias)
        for example in examples:
            self.base.add(example.values, example.valid)
        for values, answer in answers:
            self.record(values, answer)

    @cached_property
    def _polls(self) -> dict[bytes, Poll]:
        polls: dict[bytes, Poll] = {}
        for number, (values, valid, _) in enumerate(self.examples):
            poll = polls.setdefault(values.tobytes(), Poll(values))
            poll.numbers.append(number)
            poll.valid = valid if poll.valid is None else poll.valid
            if number == poll.numbers[0] or valid != poll.valid:
                poll.lead = 0 if valid != poll.valid else 1 if valid else -1
        return polls

    def poll(self, values: Ints) -> Poll | None:
        return self._polls.get(values.tobytes())

    def record(self, values: Ints, answer: bool | None) -> None:
        """Add an answer, or None for "don't know"."""
        poll = self._polls.setdefault(values.tobytes(), Poll(values))
        self.answers.append((values, answer))
        if answer is None:
            poll.skipped = True
            return
        self.queries += 1
        poll.asked += 1
        poll.lead += 1 if answer else -1
        poll.valid = poll.lead > 0 if poll.lead else poll.valid
        if not poll.numbers:
            poll.numbers.append(len(self.sources))
            self.sources.append(f"question {self.queries}")
            self.questions.append(poll)
            self.base.add(values, answer)
        elif poll.lead and any(self.base.labels[number] != poll.valid for number in poll.numbers):
            self._revise({number: (self.base.examples[number], poll.lead > 0) for number in poll.numbers})

    def void(self, numbers: Iterable[int]) -> None:
        """Let these answers say nothing."""
        self._revise({number: (np.full_like(self.base.examples[number], EMPTY), True) for number in numbers})

    def _revise(self, changes: Mapping[int, tuple[Ints, bool]]) -> None:
        """Replace `base` by one with other examples and labels at some numbers."""
        old, self.base = self.base, ClauseBase(self._bias)
        for number, entry in enumerate(zip(old.examples, old.labels, strict=True)):
            self.base.add(*changes.get(number, entry))

    def overruled(self) -> list[Given]:
        """The examples whose label the oracle has contradicted."""
        return [
            each for each, label in zip(self.examples, self.base.labels, strict=False) if each.valid != label
        ]

"""How a model came about. It is saved with the model, and the report draws it."""

from dataclasses import dataclass
from enum import StrEnum

from conacq.problems.sizes import Sizes

CHANGED = "changed by hand"  # the summary of a saved rule that a person has edited


class Standing(StrEnum):
    """Who or what vouches for a rule."""

    GIVEN = "given"  # the user stated it
    PROVED = "proved"  # every model that fits the evidence entails it
    TRUSTED = "trusted"  # accepted on a sample of probes
    LIKELY = "likely"  # too regular in the examples to be chance, or needed to reject a non-solution
    CONFIRMED = "confirmed"  # a person said that it is a rule
    CARRIED = "carried"  # learned on other sizes or data
    UNDECIDED = "undecided"  # kept by the examples, or nearly, with too little evidence for a rule


@dataclass(frozen=True)
class Support:
    """The evidence for a rule, or for one of its constraints.

    `solutions` counts the accepted examples and answers that fill its cells, and `rejections` names the
    rejected ones that it explains with the least help from other constraints. `summary` may say more in
    words, `exceptions` has the first places in the examples that break it, and `strength` is the surprise in
    nats that they keep it.
    """

    standing: Standing
    solutions: int = 0
    rejections: tuple[str, ...] = ()
    summary: str = ""
    exceptions: tuple[str, ...] = ()
    strength: float = 0


@dataclass(frozen=True)
class Refutation:
    """A group that the examples suggested, and the answer that it did not survive."""

    constraint: str
    by: str


@dataclass(frozen=True)
class Audit:
    """The answers in a row that the model predicted: on its `solutions`, and on its rules' `near_misses`."""

    solutions: int
    near_misses: int

    def after(self, valid: bool) -> "Audit":
        """The counts with one more answer."""
        return Audit(self.solutions + int(valid), self.near_misses + int(not valid))


@dataclass(frozen=True)
class Account:
    """The record of a run.

    `open_candidates` holds the number of undecided candidates before the first question and after each
    answer: the version space has at most two to that power members. `undecided` describes those left at the
    end. `sizes` has those of each instance that the rules were learned on, unless that was just the model's
    own. `verdicts` counts a person's answers about whole rules, `refused` has the formulas that they said no
    to, and `set_aside` names the examples that were taken to be faulty. A run is `stopped` if it ended before
    the learner was done.
    """

    status: str
    solutions: int
    non_solutions: int
    queries: int
    refuted: tuple[Refutation, ...] = ()
    open_candidates: tuple[int, ...] = ()
    undecided: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    audit: Audit | None = None
    sizes: tuple[Sizes, ...] = ()
    verdicts: int = 0
    set_aside: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    stopped: bool = False

"""What a learning method is given, and what it gives back."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.problems.constraint import Constraint
from conacq.rules.account import Audit
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase

GAVE_UP = "The oracle or the solver gave up on what is undecided."
NO_SOLUTION = "The model has no solution."
NO_GUESS = "No solution was found in {} questions. One example solution would help."


class Query(NamedTuple):
    """The codes of an assignment to ask about, the reason in words, and those that will be asked next."""

    values: Ints
    reason: str
    ahead: tuple[Ints, ...] = ()


T = TypeVar("T")
# It yields a query and is sent the answer, or None for "don't know". By then the answer is in the base.
Asking = Generator[Query, bool | None, T]


@dataclass(frozen=True)
class Settings:
    """The options that bear on the questions. The base's first `examples` entries are no answers."""

    partial: bool = False
    exhaustive: bool = False
    max_cells: int | None = None
    seed: int = 0
    examples: int = 0
    audit: int | None = None
    jobs: int = 1

    def rng(self, base: ClauseBase) -> np.random.Generator:
        """Random numbers that differ with the number of answers, lest a resumed run repeat its drafts."""
        return np.random.default_rng([self.seed, len(base.examples) - self.examples])


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """What a learner holds at some moment, as flags over the literals of the bias.

    Attributes
    ----------
    proved, assumed, likely
        The literals of the model: entailed by the evidence, taken on trust, and merely suggested.
    implied
        Literals that are known to follow from the model. Any other possible literal is undecided.
    rules
        The rules among the model's literals that were proposed whole. Any other has its specific bound.
    finished
        Whether the method has shown that no question could decide more, given the assumed literals.
    refuted
        Each proposed constraint that fell, with the number in the base of the answer that refuted it.
    takes_suggestions
        Whether the result of an unfinished run adds to `likely` the rules that the examples alone give.
    audit, closed
        What the model has passed, and whether a finished run decided every candidate or relies on that audit.
    misfit
        Whether unexplained rejections point to a rule that was not found, and not to a wrong answer.
    unexplained
        The numbers in the base of the rejections that an unfinished model accepts.
    runners_up
        The likeliest rules that the examples were too few to support. An equality is two proposals.
    """

    proved: Bools | np.bool_ = np.False_
    assumed: Bools | np.bool_ = np.False_
    likely: Bools | np.bool_ = np.False_
    implied: Bools | np.bool_ = np.False_
    rules: Sequence[Proposal] = ()
    finished: bool = False
    refuted: Sequence[tuple[Constraint, int]] = ()
    notes: Sequence[str] = ()
    takes_suggestions: bool = False
    audit: Audit | None = None
    closed: bool = True
    misfit: bool = False
    unexplained: Sequence[int] = ()
    runners_up: Sequence[Sequence[Proposal]] = ()


class Learner(Protocol):
    """One run of a method. It reads the clause base, and never adds to it.

    The base may hold answers already, from a journal. After an undo, a changed answer or Ctrl-C the learner
    is dropped, and a new one starts on the evidence that is left.
    """

    def questions(self) -> Asking[None]:
        """Ask until nothing is left to ask. If the base is inconsistent, the learner may stop or go on."""

    def conclusion(self) -> Conclusion:
        """The state so far. It changes nothing, and is called at any pause, also after an exception."""


class Method(Protocol):
    """A frozen dataclass of parameters."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        """Begin a run, or raise `InputError` if the method cannot work with these settings."""

"""What a learning method is given, and what it gives back."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Protocol

from conacq.formulas.term import Bools, Ints
from conacq.problems.constraint import Constraint
from conacq.rules.account import Audit
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase

# Yields value codes, and is sent the answer, or None for "don't know". By then the answer is in the base.
Questions = Generator[Ints, bool | None, None]

GAVE_UP = "The oracle or the solver gave up on what is undecided."
NO_SOLUTION = "The model has no solution."


@dataclass(frozen=True)
class Settings:
    """The options that bear on the questions. The base's first `examples` entries are no answers."""

    partial: bool = False
    exhaustive: bool = False
    max_cells: int | None = None
    seed: int = 0
    examples: int = 0
    audit: int | None = None


@dataclass(frozen=True)
class Conclusion:
    """What a learner holds at some moment, as flags over the literals of the bias.

    Attributes
    ----------
    proved, assumed
        The literals of the model: those that the evidence entails, and those taken on trust.
    implied
        Literals that are known to follow from the model. Any other possible literal is undecided.
    finished
        Whether the method has shown that no question could decide more, given the assumed literals.
    refuted
        Each proposed constraint that fell, with the number in the base of the answer that refuted it.
    likely
        Further literals of the model, for which only the examples speak.
    takes_suggestions
        Whether the result of an unfinished run adds to `likely` the rules that the examples alone give.
    rules
        The rules among those literals that were proposed whole. Any other literal has its specific bound.
    audit, closed
        What the model has passed, and whether a finished run decided every candidate or relies on that audit.
    misfit
        Whether unexplained rejections point to a rule that was not found, and not to a wrong answer.
    runners_up
        The likeliest rules that the examples were too few to support. An equality is two proposals.
    """

    proved: Bools
    assumed: Bools
    implied: Bools
    finished: bool
    refuted: tuple[tuple[Constraint, int], ...] = ()
    notes: tuple[str, ...] = ()
    likely: Bools | bool = False
    takes_suggestions: bool = False
    rules: tuple[Proposal, ...] = ()
    audit: Audit | None = None
    closed: bool = True
    misfit: bool = False
    runners_up: Sequence[Sequence[Proposal]] = ()


class Learner(Protocol):
    """One run of a method. It reads the clause base, and never adds to it.

    The base may hold answers already, from a journal. After an undo, a changed answer or Ctrl-C the learner
    is dropped, and a new one starts on the evidence that is left.
    """

    def questions(self) -> Questions:
        """Ask until nothing is left to ask. If the base is inconsistent, the learner may stop or go on."""

    def conclusion(self) -> Conclusion:
        """The state so far. It changes nothing, and is called at any pause, also after an exception."""


class Method(Protocol):
    """A frozen dataclass of parameters."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        """Begin a run, or raise `InputError` if the method cannot work with these settings."""


def while_consistent(base: ClauseBase, questions: Questions) -> Questions:
    """The same questions, up to the moment when no model in the language fits the evidence."""
    answer = None
    while base.update().consistent:
        try:
            question = questions.send(answer)
        except StopIteration:
            return
        answer = yield question

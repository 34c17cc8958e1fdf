"""What a run found, and how far it can be relied on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from html import escape
from typing import Any

from conacq.model import Model
from conacq.problems.constraint import Constraint
from conacq.rules.account import Account, Audit, Refutation, Standing
from conacq.rules.rule import Rule
from conacq.version_space.space import Example, VersionSpace


class Status(StrEnum):
    """What is known about a model."""

    CONVERGED = "converged"  # every model in the language that fits the evidence has the same solutions
    CONFIDENT = "confident"  # the model passed its audit, or nothing is left to ask but what is trusted
    INCOMPLETE = "incomplete"  # no oracle, or a budget or a solver limit was reached
    INCONSISTENT = "inconsistent"  # no model in the language fits the evidence


@dataclass(frozen=True)
class Result:
    """The outcome of `acquire`, `acquire_across` or an `Interview`.

    Attributes
    ----------
    conflict
        If the result is inconsistent, a minimal set of examples and answers that no model fits.
    outliers
        The given examples that the tolerance, a review or the oracle set aside as faulty.
    runners_up
        It gives the rules that the examples suggest and the model lacks: the doubtful, and the unlikely.
    """

    model: Model
    _space: Callable[[], VersionSpace] = field(repr=False, compare=False)
    conflict: tuple[Example, ...] = ()
    outliers: tuple[Example, ...] = ()
    runners_up: Callable[[], tuple[Sequence[Rule], Sequence[Rule]]] = field(
        default=lambda: ((), ()), repr=False, compare=False
    )

    @property
    def account(self) -> Account:
        """The record of the run, which is saved with the model."""
        assert self.model.account
        return self.model.account

    def with_account(self, **changes: Any) -> "Result":
        """The same result with some fields of its account changed."""
        return replace(self, model=self.model.with_account(replace(self.account, **changes)))

    @property
    def stopped(self) -> bool:
        """Whether a limit, a signal or a failure ended the run before the learner was done."""
        return self.account.stopped

    def may_replace(self, earlier: Model) -> bool:
        """A run that was stopped, or that no model fits, is better only than another that got no further.

        A stopped review has learned all that the examples show, so it is better than those alone.
        """
        own, old = self.account, earlier.account
        if not own.stopped and self.status is not Status.INCONSISTENT:
            return True
        if old is None or old.status not in (Status.INCOMPLETE, Status.INCONSISTENT):
            return False
        if old.stopped or old.status == Status.INCONSISTENT:
            return self.queries >= old.queries + old.verdicts
        return not earlier.rules or (own.verdicts > 0 and not own.queries and not old.queries)

    @property
    def status(self) -> Status:
        """What is known about the model."""
        return Status(self.account.status)

    @property
    def queries(self) -> int:
        """The number of answers that the oracle and a reviewer gave, with those in the journal."""
        return self.account.queries + self.account.verdicts

    @property
    def trusted(self) -> tuple[Constraint, ...]:
        """The model's constraints that were accepted on a sample of probes."""
        rules = (rule for rule in self.model.rules if Standing.TRUSTED in {s.standing for s in rule.support})
        pairs = (pair for rule in rules for pair in rule.supported)
        return tuple(dict.fromkeys(each for each, support in pairs if support.standing is Standing.TRUSTED))

    @property
    def undecided(self) -> tuple[str, ...]:
        """The candidates that are still open or, if they are many, a line for each relation."""
        return self.account.undecided

    @property
    def refuted(self) -> tuple[Refutation, ...]:
        """The groups that were proposed, and fell."""
        return self.account.refuted

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about the run."""
        return self.account.notes

    @property
    def audit(self) -> Audit | None:
        """How many answers in a row the model predicted, on its own `solutions` and on `near_misses`."""
        return self.account.audit

    @cached_property
    def space(self) -> VersionSpace:
        """The version space of all the evidence, on one instance. It takes nothing on trust."""
        return self._space()

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f"<p><b>{self.status}</b>, questions: {self.queries}</p>{self.model._repr_html_()}{notes}"

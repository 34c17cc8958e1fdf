"""How a model came about. It is saved with the model, and the report draws it."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Standing(StrEnum):
    """Why a constraint is in the model."""

    GIVEN = "given"  # the user stated it
    PROVED = "proved"  # every model that fits the evidence entails it
    TRUSTED = "trusted"  # accepted on a sample of probes
    LIKELY = "likely"  # too regular in the examples to be chance, or needed to reject a non-solution
    CONFIRMED = "confirmed"  # a person said that it is a rule
    CARRIED = "carried"  # learned on other sizes or data


@dataclass(frozen=True)
class Support:
    """The evidence for one constraint.

    `solutions` counts the accepted examples and answers that fill its cells, and `rejections` names the
    rejected ones that it explains with the least help from other constraints.
    """

    standing: Standing
    solutions: int
    rejections: tuple[str, ...] = ()


@dataclass(frozen=True)
class Refutation:
    """A group that the examples suggested, and the answer that it did not survive."""

    constraint: str
    by: str


@dataclass(frozen=True)
class Audit:
    """The answers in a row that the model predicted: on its own `solutions`, and on `near_misses` of
    its rules.
    """

    solutions: int
    near_misses: int

    def after(self, valid: bool) -> "Audit":
        return (
            Audit(self.solutions + 1, self.near_misses)
            if valid
            else Audit(self.solutions, self.near_misses + 1)
        )


@dataclass(frozen=True)
class Account:
    """The record of a run.

    `support` has an entry for each constraint of the model, in order. `open_candidates` holds the number of
    undecided candidates before the first question and after each answer: the version space has at most two
    to that power members. `undecided` describes those left at the end. `sizes` has those of each instance
    that the rules were learned on, unless that was just the model's own. `verdicts` counts a person's
    answers about whole rules, and `habits` has the formulas that they said are usual, and no rules.
    """

    status: str
    solutions: int
    non_solutions: int
    queries: int
    support: tuple[Support, ...]
    refuted: tuple[Refutation, ...] = ()
    open_candidates: tuple[int, ...] = ()
    undecided: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    audit: Audit | None = None
    sizes: tuple[dict[str, int], ...] = ()
    verdicts: int = 0
    habits: tuple[str, ...] = ()

    def confirming(self, constraints: Sequence[Hashable], confirmed: Collection[Hashable]) -> "Account":
        """The account of a model with these constraints, once a person has confirmed some."""
        pairs = zip(constraints, self.support, strict=True)
        support = (
            replace(own, standing=Standing.CONFIRMED) if each in confirmed else own for each, own in pairs
        )
        return replace(self, support=tuple(support))

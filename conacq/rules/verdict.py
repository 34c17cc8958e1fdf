"""What a person has said about a rule."""

from enum import StrEnum

import msgspec


class Answer(StrEnum):
    """What a person can say of a rule."""

    RULE = "rule"  # The true model entails it.
    HABIT = "habit"
    NO = "no"
    UNKNOWN = "unknown"


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A person's answer about the rule with some formula.

    Attributes
    ----------
    instead
        What the person said is the rule, with another number or for other people.
    despite
        The examples that break the confirmed rule, and which the person said are wrong.
    comment
        The rule's sentence, for whoever reads the journal.
    """

    rule: str
    answer: Answer
    instead: str | None = None
    despite: tuple[str, ...] = ()
    comment: str = ""

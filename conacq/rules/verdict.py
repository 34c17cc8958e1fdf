"""What a person has said about a rule."""

from enum import StrEnum
from typing import Any

import msgspec


class Answer(StrEnum):
    RULE = "rule"  # The true model entails it.
    HABIT = "habit"
    NO = "no"
    UNKNOWN = "unknown"


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A rule is a formula, or the record of a roster rule.

    Attributes
    ----------
    instead
        What the person said is the rule, with another number or for other people.
    despite
        The examples that break the confirmed rule, and which the person said are wrong.
    comment
        The rule's sentence, for whoever reads the journal.
    """

    rule: str | dict[str, Any]
    answer: Answer
    instead: str | dict[str, Any] | None = None
    despite: tuple[str, ...] = ()
    comment: str = ""

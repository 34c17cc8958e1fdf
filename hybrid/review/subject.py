"""What a review needs to know about the model that it settles."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol, TypeVar

R = TypeVar("R", bound=Hashable)
Record = str | dict[str, Any]


class Subject(Protocol[R]):
    """`R` is the type of its rules. A person's text that does not fit raises `InputError`.

    Attributes
    ----------
    likely
        The rules that were learned, the general before the particular.
    doubtful
        Those that the likely ones imply, those that nearly hold, and those with some evidence but too little.
    unlikely
        The other rules that the examples keep. In both lists the likeliest come first.
    """

    likely: list[R]
    doubtful: list[R]
    unlikely: list[R]

    def entails(self, premises: Sequence[R], rule: R) -> bool:
        """It may miss an entailment that is hard to prove, and must be quick."""

    def includes(self, rule: R, other: R) -> bool:
        """Whether a rule plainly says all that another does."""

    def parts(self, rule: R) -> list[R]:
        """The rules that one is made of, if it joins several."""

    def looser(self, rule: R) -> list[R]:
        """The next weaker rules of the same form."""

    def number(self, rule: R) -> int | None:
        """Its bound, if it has just one."""

    def with_number(self, rule: R, number: int) -> R: ...

    def choices(self, rule: R) -> list[str]:
        """What the rule may be narrowed to or away from, such as people or rows."""

    def narrowed(self, rule: R, chosen: Sequence[str], excepted: bool) -> R: ...

    def sentence(self, rule: R) -> str: ...

    def evidence(self, rule: R) -> str: ...

    def exceptions(self, rule: R) -> list[str]:
        """The places in the examples that break it."""

    def record(self, rule: R) -> Record:
        """The rule for the journal, in a form that outlasts a new name or a wider domain."""

    def read(self, record: Record) -> R: ...

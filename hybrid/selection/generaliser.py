"""The one loop that learns from examples: keep what is too regular to be chance."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Generic, Self, TypeVar

from conacq.solving.cpsat import OutOfTime

C = TypeVar("C", bound=Hashable)


class Generaliser(ABC, Generic[C]):
    """Selection by description length. A subclass has the candidates, and says what chance would give.

    Much survives the examples only because true rules imply it, or nearly do. So each candidate is judged
    given the rules that are kept so far, and at the end each rule is judged again given all the others.

    Attributes
    ----------
    kept, dropped
        The rules with the lengths of their descriptions, and those that later ones accounted for.
    """

    def __init__(self) -> None:
        self.kept: dict[C, float] = {}
        self.dropped: list[C] = []
        self.notes: list[str] = []

    def run(self) -> Self:
        """Select the rules, or as many as the deadline allows."""
        try:
            for candidate, cost in self.surprising():
                self.kept[candidate] = cost
            for candidate in sorted(self.kept, key=lambda each: -self.kept[each]):
                if not self.is_needed(candidate):
                    del self.kept[candidate]
                    self.dropped.append(candidate)
            self.finish()
        except OutOfTime:
            self.notes.append("The time limit was reached before all the proposed rules were tried.")
        return self

    @abstractmethod
    def surprising(self) -> Iterator[tuple[C, float]]:
        """Each candidate whose surprise passes its cost given what is `kept` by then, and that cost."""

    @abstractmethod
    def is_needed(self, candidate: C) -> bool:
        """Whether a kept rule is still surprising, given all the others."""

    def finish(self) -> None:
        """Adjust the rules once they are chosen."""

"""What every kind of constraint provides.

Constraints judge flat arrays of value codes, in which `EMPTY` marks an unfilled cell. The last axis runs over
the problem's cells, so one call judges many assignments.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from conacq.problems.expression import Bools, Expr, Ints, normal
from conacq.problems.places import Place
from conacq.problems.variables import Cell
from conacq.solving.cpsat import Search


class Wording(NamedTuple):
    """The parts of a rule in words, for its sentence.

    `subject` names the cells of all its constraints. A missing bound is None.
    """

    subject: Place
    parameters: Sequence[str] = ()
    bounds: tuple[str | None, str | None] = (None, None)

    @property
    def place(self) -> str:
        """The subject, for the middle of a sentence."""
        return str(self.subject).removesuffix(",")


class Constraint(ABC):
    """A condition on particular `cells`. Constraints that are written alike are equal."""

    cells: tuple[Cell, ...]

    @property
    @abstractmethod
    def kind(self) -> str:
        """The name of its kind."""

    @property
    @abstractmethod
    def expr(self) -> Expr:
        """The condition over the indices of the cells. A solver with no native form of the kind gets this."""

    @abstractmethod
    def broken_by(self, values: Ints) -> Bools:
        """For each assignment, whether its filled cells break the constraint."""

    @abstractmethod
    def checked(self) -> "Constraint":
        """The constraint, if its values are of the right sort and its arithmetic cannot overflow."""

    @property
    @abstractmethod
    def formula(self) -> str:
        """The constraint in the notation that reads back."""

    @property
    @abstractmethod
    def pattern(self) -> tuple[str, Sequence[Cell]] | None:
        """A formula in which ``$_0``, ``$_1``... stand for equal parts of some cells, and those cells.

        Constraints with one such formula can be joined in a rule.
        """

    @abstractmethod
    def sentence(self, wording: Wording) -> str | None:
        """A rule of such constraints in words, or None if its statement says it best."""

    def restated(self, statement: str) -> str:
        """A statement in words, for a rule that has no `sentence`."""
        return statement

    def post(self, search: Search) -> None:
        search.add(self.expr)

    def truth(self, search: Search) -> Any:
        return search.holds(self.expr)

    @cached_property
    def key(self) -> Hashable:
        return normal(self.expr)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraint) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<{self}>"

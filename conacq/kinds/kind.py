"""A kind of rule: a generator of candidates, with a prior cost and perhaps a sentence."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from conacq.formulas.algebra import Bounds
from conacq.formulas.globals import LOWER, UPPER, Global
from conacq.formulas.parsing import formula
from conacq.formulas.term import SLOTS, Operand, Term, is_condition
from conacq.kinds.examples import Examples
from conacq.kinds.wording import Wording, wording_of
from conacq.problems.selections import Selection
from conacq.problems.space import Space


@dataclass(frozen=True, eq=False)
class Family:
    """A rule whose bound is still open: a `measure`, or a condition, on each group of a selection.

    `cost` is what its parameters add to the length of the rule's description. With `less_data`, the
    measure is another one less a number that the data has for each group.
    """

    kind: "Kind"
    selection: Selection
    measure: Term
    cost: float = 0
    less_data: bool = False

    @cached_property
    def tree(self) -> Term:
        """The measure, with a row for each group."""
        return self.selection.instance.grounder().term(self.measure, self.selection.turns)

    @property
    def sides(self) -> tuple[int, ...]:
        """The bounds that are worth learning. A condition is a measure that is at least 1."""
        return (LOWER,) if is_condition(self.measure) else self.kind.sides


class Kind(ABC):
    """A subclass states one form of rule, and lists where to try it. All else follows from the formula.

    Attributes
    ----------
    cost
        The length of its description in nats, beside that of a selection and a bound.
    term
        The measure or the condition. ``x``, ``y`` and ``z`` stand for the arguments of a selection, and any
        other name for a parameter.
    """

    name: ClassVar[str]
    cost: ClassVar[float]
    term: ClassVar[str]
    sides: ClassVar[tuple[int, ...]] = (UPPER, LOWER)

    @abstractmethod
    def candidates(self, space: Space) -> Iterator[Family | str]:
        """The families to learn, the likeliest first. A text says what is left out for size."""

    def fitted(self, space: Space, examples: Examples) -> Iterator[Family]:
        """Families of which there are too many to list, and that may explain some rejections."""
        return iter(())

    def on(self, selection: Selection, cost: float = 0, /, **parameters: Operand) -> Family:
        """The family on a selection."""
        arguments = dict(zip(SLOTS, selection.arguments, strict=False))
        return Family(self, selection, formula(self.term, **arguments, **parameters), cost)

    def statement(self, bounds: Bounds) -> Term:
        """How bounds on its measure are written."""
        return bounds.statement

    def sentence(self, rule: Term, space: Space) -> str | None:
        """A rule in words, if it is of this kind and the general wording is worse."""
        return None


class GlobalKind(Global, Kind):
    """A kind whose measure is a global of its own."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            cls.term = f"{cls.name}({', '.join([*SLOTS[: len(cls.parts)], *cls.parameters])})"

    @abstractmethod
    def says(self, wording: Wording) -> str | None:
        """The sentence, from its parts."""

    def sentence(self, rule: Term, space: Space) -> str | None:
        found = wording_of(self, rule, space)
        return (said := found and self.says(found)) and f"{said}{found.loops if found else ''}"

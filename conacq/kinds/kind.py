"""A kind of rule: a formula, its prior cost, and where to try it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from conacq.formulas.algebra import Bounds
from conacq.formulas.globals import LOWER, UPPER, Global
from conacq.formulas.parsing import formula
from conacq.formulas.term import EMPTY, SLOTS, Ints, Operand, Term, is_condition
from conacq.problems.selections import Selection
from conacq.problems.space import Space

PARAMETERS = "abc"


class Choice(NamedTuple):
    """Values for a kind's parameters, and their cost. The selection has any loops that they need."""

    selection: Selection
    values: Sequence[Operand] = ()
    cost: float = 0


Selections = Callable[[Space], Iterable[Selection | str]]
Choices = Callable[[Selection], Iterable[Choice]]


class Answers(NamedTuple):
    """The accepted assignments, and the rejected ones that want an explanation, the most pressing last."""

    accepted: Ints
    rejected: Ints
    rng: np.random.Generator

    def on(self, cells: Ints) -> tuple[Ints, Ints]:
        """The accepted and the rejected values of some cells, where they are all filled."""
        accepted, rejected = (rows[:, cells] for rows in (self.accepted, self.rejected))
        return accepted[(accepted != EMPTY).all(axis=1)], rejected[(rejected != EMPTY).all(axis=1)]

    def changed(self) -> Ints:
        """The cells where the last rejection leaves the nearest accepted assignment. Its cause has one."""
        last = self.rejected[-1]
        if not len(self.accepted):
            return np.flatnonzero(last != EMPTY)
        differences = (self.accepted != last) & (last != EMPTY)
        return np.flatnonzero(differences[differences.sum(axis=1).argmin()])


@dataclass(frozen=True, eq=False)
class Kind:
    """One form of rule. Checking, solving, carrying and exporting all follow from its formula.

    Attributes
    ----------
    cost
        The length of its description in nats, beside that of a selection, a choice and a bound.
    term
        A measure or a condition. ``x, y, z`` are the arguments of a selection, and ``a, b, c`` parameters.
    selections, choices
        Where to try it, the likeliest first, and with which parameters. A text in place of a selection says
        what is left out for size.
    sides
        The bounds on a measure that are worth learning.
    data_bounds_within
        On a selection that costs no more than this, the data may give each group a bound of its own.
    fit
        Finds families that may explain some rejections, where there are too many to list.
    """

    name: str
    cost: float
    term: str
    selections: Selections
    choices: Choices = lambda selection: [Choice(selection)]
    sides: tuple[int, ...] = (UPPER, LOWER)
    data_bounds_within: float = 3
    fit: Callable[["Kind", Space, Answers], Iterable["Family"]] | None = None

    @classmethod
    def of(cls, called: type[Global], cost: float, *where: Any, **options: Any) -> Self:
        """The kind whose term is a global."""
        arguments = ", ".join(SLOTS[: len(called.parts)] + PARAMETERS[: len(called.parameters)])
        return cls(called.name, cost, f"{called.name}({arguments})", *where, sides=called.sides, **options)  # type: ignore[misc]

    def candidates(self, space: Space) -> Iterator["Family | str"]:
        """The families to learn, and the notes on what is left out."""
        for selection in self.selections(space):
            if isinstance(selection, str):
                yield selection
            else:
                yield from (self.on(*choice) for choice in self.choices(selection))

    def fitted(self, space: Space, answers: Answers) -> Iterable["Family"]:
        """The families that `fit` finds."""
        return self.fit(self, space, answers) if self.fit else ()

    def on(self, selection: Selection, values: Sequence[Operand] = (), cost: float = 0) -> "Family":
        """The family of one choice."""
        parts = [*zip(SLOTS, selection.arguments, strict=False), *zip(PARAMETERS, values, strict=False)]
        return Family(self, selection, formula(self.term, **dict(parts)), cost)

    def statement(self, bounds: Bounds) -> Term:
        """How bounds on its measure are written."""
        return bounds.statement


@dataclass(frozen=True, eq=False)
class Family:
    """A rule whose bound is still open: a `measure`, or a condition, on each group of a selection.

    `cost` is what its parameters add to the length of the rule's description. With `less_data`, the
    measure is another one less a number that the data has for each group. `bounded` replaces the
    sides of its kind.
    """

    kind: Kind
    selection: Selection
    measure: Term
    cost: float = 0
    less_data: bool = False
    bounded: tuple[int, ...] | None = None

    @cached_property
    def tree(self) -> Term:
        """The measure, with a row for each group."""
        return self.selection.instance.grounder().term(self.measure, self.selection.turns)

    @property
    def sides(self) -> tuple[int, ...]:
        """The bounds that are worth learning. A condition is a measure that is at least 1."""
        return (LOWER,) if is_condition(self.measure) else self.bounded or self.kind.sides

"""Most kinds are a bound on a measure: an integer that is computed from some cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, NamedTuple

import numpy as np

from conacq import limits
from conacq.kinds.examples import Examples
from conacq.problems.expression import EMPTY, Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.places import cell_formula, cells_formula
from conacq.problems.selections import Selection
from conacq.problems.variables import Cell

UPPER, LOWER = 1, -1
FAR = 2 * limits.INTEGER + 1  # stands for a measure that does not apply
Reach = tuple[Ints, Ints]


class Sort(Enum):
    """What a parameter holds."""

    NUMBER = "a number"
    NUMBERS = "a number for each cell"
    TABLE = "a list or a table of numbers"
    VALUES = "a value or a list of values"
    PLACES = "a different value for each cell"

    @property
    def of_values(self) -> bool:
        return self in (Sort.VALUES, Sort.PLACES)


class Parameter(NamedTuple):
    """A parameter's codes, with a row for each group of a family or one row for all.

    `formula` writes it in the loop variables. If it is `per_cell`, it has one entry for each cell of the
    problem.
    """

    codes: Ints
    formula: str = ""
    per_cell: bool = False


@dataclass(frozen=True, eq=False)
class Family:
    """A measure on each group of a selection. `cost` is what its parameters add to a rule's description."""

    measure: "Measure"
    selection: Selection
    parameters: tuple[Parameter, ...] = ()
    cost: float = 0
    names_data: bool = False


class Measure(ABC):
    """The methods work on many groups at once: cells have the axes (..., group, cell), parameters (group,
    item).

    Attributes
    ----------
    cost
        The length of its description in nats, beside that of a selection and a bound.
    parts, single_cells
        Into how many equal parts its formula splits the cells, and whether each part is one cell, not a list.
    parameters
        The name and the sort of each.
    sides
        The bounds that are worth learning.
    early
        Whether an assignment can break a bound while some of the cells are empty.
    """

    name: ClassVar[str]
    cost: ClassVar[float]
    parts: ClassVar[int] = 1
    single_cells: ClassVar[bool] = False
    parameters: ClassVar[tuple[tuple[str, Sort], ...]] = ()
    sides: ClassVar[tuple[int, ...]] = (UPPER, LOWER)
    early: ClassVar[bool] = False

    @property
    def sorts(self) -> list[Sort]:
        return [sort for _, sort in self.parameters]

    @abstractmethod
    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        """Bounds on the measure when each cell lies from `low` to `high`.

        They meet if all cells are fixed.
        """

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        """The measure of filled cells."""
        return self.reach(cells, cells, parameters)[0]

    @abstractmethod
    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        """Bounds on the measure, given the formulas of its parts and of its parameters."""

    @abstractmethod
    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        """The families to learn, the likeliest first. A text says what is left out for size."""

    def fitted(self, instance: Instance, examples: Examples) -> Iterator[Family]:
        """Families of which there are too many to list, and that may explain some rejections."""
        return iter(())

    def cell_formulas(self, cells: Sequence[Cell]) -> list[str]:
        """The formulas of the parts of one group."""
        if self.single_cells:
            return list(map(cell_formula, cells))
        size = len(cells) // self.parts
        return [cells_formula(cells[start : start + size]) for start in range(0, len(cells), size)]


class Condition(Measure):
    """A relation on a few single cells, as a measure that is 1 where it holds."""

    single_cells, sides = True, (LOWER,)

    @abstractmethod
    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools: ...

    @abstractmethod
    def statement(self, arguments: Sequence[str]) -> str: ...

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return self.holds(cells, parameters).astype(np.int64)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        fixed, value = (low == high).all(axis=-1), self.value(low, parameters)
        return np.where(fixed, value, 0), np.where(fixed, value, 1)

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return self.statement(arguments) if low == 1 else "True"


def partial_reach(measure: Measure, cells: Ints, ends: Ints, parameters: Sequence[Ints]) -> Reach:
    """The reach of a measure whose empty cells may lie anywhere between their `ends`."""
    empty = cells == EMPTY
    return measure.reach(
        np.where(empty, ends[..., 0], cells), np.where(empty, ends[..., 1], cells), parameters
    )


def between(term: str, low: int | str | None, high: int | str | None) -> str:
    if low is None:
        return f"{term} <= {high}"
    if high is None:
        return f"{term} >= {low}"
    return f"{term} == {low}" if low == high else f"{low} <= {term} <= {high}"

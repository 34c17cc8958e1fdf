"""Most kinds are a bound on a measure: an integer that is computed from some cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, NamedTuple

import numpy as np

from conacq.problems.expression import EMPTY, Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import Group, Loop, Selection, escaped
from conacq.problems.variables import Cell

UPPER, LOWER = 1, -1
Reach = tuple[Ints, Ints]


class Sort(Enum):
    """What a parameter holds."""

    NUMBER = "a number"
    NUMBERS = "a number for each cell"
    VALUES = "a value or a list of values"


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


def holding(low: Ints, high: Ints, values: Ints) -> tuple[Bools, Bools]:
    """Whether each cell surely holds one of its group's `values`, and whether it may."""
    if low is high:
        sure = np.logical_or.reduce([low == column[:, None] for column in values.T])
        return sure, sure
    maybe = np.logical_or.reduce(
        [(low <= column[:, None]) & (column[:, None] <= high) for column in values.T]
    )
    return maybe & (low == high), maybe


def values_of(instance: Instance, group: Group | Ints) -> tuple[Cell, Ints]:
    """The first cell of a group, and the codes that its cells can hold."""
    cells = [instance.cells[index] for index in group]
    return cells[0], np.unique(np.concatenate(list({id(cell.codes): cell.codes for cell in cells}.values())))


def value_loop(instance: Instance, cell: Cell, codes: Ints, name: str = "v") -> Loop:
    """A loop over some values of a cell, indexed by their codes."""
    texts = {code: escaped(repr(instance.value(cell, code))) for code in codes.tolist()}
    if not cell.named and len(codes) > 2 and codes[-1] - codes[0] < len(codes):
        return Loop(name, f"range({codes[0]}, {codes[-1] + 1})" if codes[0] else f"range({len(codes)})")
    return Loop(name, f"[{', '.join(texts.values())}]", texts)


def for_each_value(instance: Instance, selection: Selection, codes: Ints) -> tuple[Selection, Parameter]:
    """Each group with each of some values in turn, and that value as a parameter."""
    if len(codes) == 1:
        return selection, Parameter(codes[None])
    cell = instance.cells[selection.groups[0][0]]
    crossed = selection.times(value_loop(instance, cell, codes), codes.tolist())
    return crossed, Parameter(crossed.indices[:, -1:], "$v")

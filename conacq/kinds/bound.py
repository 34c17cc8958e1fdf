"""Global constraints: bounds on a measure that a formula calls by its name, such as ``Sum(v) <= 9``."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.kinds.constraint import Constraint, Wording
from conacq.kinds.measure import LOWER, Measure, Reach, Sort, between, partial_reach
from conacq.problems.expression import Bools, Expr, Ints, node, slot
from conacq.problems.interpreter import Interpreter, join, negate
from conacq.problems.parsing import syntax
from conacq.problems.places import cells_formula
from conacq.problems.selections import escaped
from conacq.problems.variables import Cell
from conacq.solving.cpsat import Search

_parsed = cache(syntax)


class Native(NamedTuple):
    """A target's own form of a global, as templates for `str.format`.

    The fields are the names of the measure's parts and parameters, and ``{bound}``. A template with
    ``{value}`` applies only if the last parameter is one value. A loop variable in a Python template starts
    with an underscore, as no name of the user's does.

    Attributes
    ----------
    value
        The measure, as a term that binds as tightly as a call.
    at_most, at_least
        A whole statement that the measure is on that side of ``{bound}``.
    when
        A formula over the same names, which must hold for the templates to apply.
    includes
        The MiniZinc files that they need.
    """

    value: str = ""
    at_most: str = ""
    at_least: str = ""
    when: str = "True"
    includes: tuple[str, ...] = ()


class Global(Measure):
    """A measure that is defined in the notation of formulas, which gives every solver its decomposition.

    Attributes
    ----------
    definition
        Its value, in terms of ``cells`` (or ``first`` and ``second``, if it has two parts) and its
        parameters.
    at_most
        The condition that it is at most ``bound``, for a measure whose value has no short definition.
    natives
        The forms that "minizinc", "cpmpy" and "ortools" have of it. Without one, they get the definition.
    numeric, ordered
        Whether its cells must hold numbers, and whether their order matters.
    """

    definition: ClassVar[str] = ""
    at_most: ClassVar[str] = ""
    natives: ClassVar[Mapping[str, Native]] = {}
    numeric: ClassVar[bool] = True
    ordered: ClassVar[bool] = True
    early = True

    @property
    def part_names(self) -> tuple[str, ...]:
        return ("cells",) if self.parts == 1 else ("first", "second")

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return between(f"{self.name}({', '.join(arguments)})", low, high)

    @abstractmethod
    def sentence(self, wording: Wording) -> str:
        """A rule of this kind in words."""

    def post(self, bound: "Bound", search: Search) -> None:
        """State a bound in CP-SAT, by a global constraint of its own if it has one."""
        search.add(bound.expr)

    def truth(self, bound: "Bound", search: Search) -> Any:
        """A Boolean of CP-SAT that is true exactly where a bound holds."""
        return search.holds(bound.expr)


class Predicate(Global):
    """A global condition, as a measure that is 1 where it holds. A formula states it by the call alone."""

    sides = (LOWER,)

    @abstractmethod
    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        """Whether it is sure to fail when each cell lies from `low` to `high`.

        For fixed cells this is exact.
        """

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        most = np.where(self.violated(low, high, parameters), 0, 1)
        return most if low is high else most * (low == high).all(axis=-1), most

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        formula = super().formula(arguments, low, high)
        return formula.removesuffix(" >= 1") if high is None else formula


def amount(wording: Wording) -> str:
    """The bounds in words, such as "at most 3"."""
    low, high = wording.bounds
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high else f"between {low} and {high}"


@dataclass(frozen=True, eq=False, repr=False)
class Bound(Constraint):
    """``low <= measure(cells, parameters) <= high``.

    Filled cells break it if no completion is within reach.
    """

    measure: Global
    cells: tuple[Cell, ...]
    parameters: tuple[tuple[Expr, ...], ...]
    low: int | None
    high: int | None

    @property
    def kind(self) -> str:
        return self.measure.name

    @property
    def parts(self) -> list[tuple[Cell, ...]]:
        size = len(self.cells) // self.measure.parts
        return [self.cells[start : start + size] for start in range(0, len(self.cells), size)]

    @property
    def numbers(self) -> list[list[int]]:
        return [[item.value for item in items] for items in self.parameters]

    @property
    def is_asserted(self) -> bool:
        """For a predicate, whether this says that it holds."""
        return self.low == 1 and self.high in (None, 1)

    @cached_property
    def key(self) -> Hashable:
        return self.kind, tuple(cell.index for cell in self.in_order), self.parameters, self.low, self.high

    @property
    def in_order(self) -> Sequence[Cell]:
        return self.cells if self.measure.ordered else sorted(self.cells, key=lambda cell: cell.index)

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints, list[Ints]]:
        codes = [np.array([numbers]) for numbers in self.numbers]
        return (
            np.array([[cell.index for cell in self.cells]]),
            np.array([[c.ends for c in self.cells]]),
            codes,
        )

    def broken_by(self, values: Ints) -> Bools:
        indices, ends, parameters = self._arrays
        least, most = partial_reach(self.measure, values[..., indices], ends, parameters)
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return np.asarray((most < low) | (least > high))[..., 0]

    def defined(self, text: str, bound: int = 0) -> Any:
        """A part of the measure's definition, grounded on these cells."""
        if not text:
            raise NotImplementedError(f"{self.kind} has neither a `definition` nor an `at_most`")
        names: dict[str, Any] = {"bound": bound}
        for name, part in zip(self.measure.part_names, self.parts, strict=True):
            names[name] = [slot(cell.index) for cell in part]
        for (name, sort), items in zip(self.measure.parameters, self.parameters, strict=True):
            plain = [item if item.op == "name" else item.value for item in items]
            names[name] = plain[0] if sort is Sort.NUMBER else plain
        return Interpreter({}, names).value(_parsed(text), {})

    @cached_property
    def expr(self) -> Expr:
        sides = []
        if self.measure.definition:
            value, interpreter = self.defined(self.measure.definition), Interpreter({}, {})
            ops = [("==", self.low)] if self.low == self.high else [(">=", self.low), ("<=", self.high)]
            sides = [interpreter.apply(op, value, bound) for op, bound in ops if bound is not None]
        if not self.measure.definition and self.low is not None:
            sides.append(negate(self.defined(self.measure.at_most, self.low - 1)))
        if not self.measure.definition and self.high is not None:
            sides.append(self.defined(self.measure.at_most, self.high))
        truth = join("and", sides)
        if isinstance(truth, Expr):
            return truth
        return node("==" if truth else "!=", *[slot(self.cells[0].index)] * 2)

    def post(self, search: Search) -> None:
        self.measure.post(self, search)

    def truth(self, search: Search) -> Any:
        return self.measure.truth(self, search)

    def checked(self) -> "Bound":
        name, sizes = self.kind, {len(part) for part in self.parts} if self.cells else set()
        if len(sizes) != 1 or len(set(self.cells)) < len(self.cells):
            raise InputError(f"{name} must list some cells, each once")
        if self.measure.numeric and any(cell.named for cell in self.cells):
            raise InputError(f"{name} needs numbers: names cannot be summed or ordered")
        spelled = {(cell.named, id(cell.codes)): cell for cell in self.cells}.values()
        for (parameter, sort), items in zip(self.measure.parameters, self.parameters, strict=True):
            each = min(sizes)
            length = {Sort.NUMBER: 1, Sort.NUMBERS: each, Sort.PLACES: each}.get(sort, len(items) or 1)
            fitting = (
                len(set(items)) == len(items) if sort.of_values else all(item.op == "int" for item in items)
            )
            if len(items) != length or not fitting:
                raise InputError(f"in {name}, `{parameter}` must be {sort.value}")
            for item in items if sort.of_values else ():
                if not any(_has(cell, item) for cell in spelled):
                    raise InputError(f"{item} is not in the domain of these cells")
        weights = (
            items for items, sort in zip(self.numbers, self.measure.sorts, strict=True) if not sort.of_values
        )
        largest = max((abs(number) for numbers in weights for number in numbers), default=1)
        if largest * max(abs(end) for cell in spelled for end in cell.ends) > limits.INTERMEDIATE:
            raise InputError(
                f"its arithmetic can pass the limit of {limits.INTERMEDIATE:.0e}; use larger units"
            )
        return self

    def _parameter_formulas(self) -> list[str]:
        sorts = self.measure.sorts
        return [
            parameter_formula(sort, list(map(str, items)))
            for sort, items in zip(sorts, self.parameters, strict=True)
        ]

    @property
    def formula(self) -> str:
        return self.measure.formula(
            [*map(cells_formula, self.parts), *self._parameter_formulas()], self.low, self.high
        )

    @property
    def pattern(self) -> tuple[str, Sequence[Cell]]:
        arguments = [
            *(f"$_{k}" for k in range(self.measure.parts)),
            *map(escaped, self._parameter_formulas()),
        ]
        return self.measure.formula(arguments, self.low, self.high), self.in_order

    def sentence(self, wording: Wording) -> str | None:
        denied = isinstance(self.measure, Predicate) and not self.is_asserted
        return None if denied else self.measure.sentence(wording)

    def __str__(self) -> str:
        parts = [", ".join(map(str, part)) for part in self.parts]
        if self.parameters or len(parts) > 1:
            parts = [f"[{part}]" for part in parts]
        return self.measure.formula([*parts, *self._parameter_formulas()], self.low, self.high)


def parameter_formula(sort: Sort, items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 and sort in (Sort.NUMBER, Sort.VALUES) else f"[{', '.join(items)}]"


def _has(cell: Cell, value: Expr) -> bool:
    if value.op == "name":
        return cell.named and value.value in cell.codes
    return value.value in cell.variable.domain

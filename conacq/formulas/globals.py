"""The global constraints: functions of lists of cells that a formula calls by name, such as ``Count``."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from conacq.errors import InputError
from conacq.formulas.term import CONDITIONS, Bools, Ints, Term, constant

UPPER, LOWER = 1, -1
Reach = tuple[Any, Any]  # the least and the greatest values; they are one object if the value is known
GLOBALS: dict[str, "Global"] = {}


class Sort(Enum):
    """What a parameter holds."""

    NUMBER = "a number"
    NUMBERS = "a number for each cell"
    TABLE = "a list or a table of numbers"
    VALUES = "a value or a list of values"
    PLACES = "a different value for each cell"


class Native(NamedTuple):
    """An export's own form of a global, as templates for `str.format`.

    The fields are the names of the global's parts and parameters, and ``{bound}``. A template with
    ``{value}`` applies only if the last parameter is one value. ``{places}`` has, for each of the ``cells``,
    the index in that same list that its value has among the ``values``. In MiniZinc, the lists of an
    `ordered` global have one index set, and that of another may have any number of axes.

    Attributes
    ----------
    value
        The measure, as a term that binds as tightly as a call.
    statement
        A whole statement that a condition holds, or that a measure keeps ``{bound}`` on its side.
    when
        A formula over the same names, which must hold for the templates to apply.
    includes
        The MiniZinc files that they need.
    also
        A formula over the same names that `statement` leaves unsaid.
    """

    value: str = ""
    statement: str = ""
    when: str = "True"
    includes: tuple[str, ...] = ()
    also: str = ""


class Global(ABC):
    """A measure of some cells. A subclass with a `name` can be called by that name in every formula.

    In the arrays that its methods get, the last axis runs over a list. The parts come end to end.

    Attributes
    ----------
    parts, parameters
        The names of its lists of cells, and the name and the sort of each list of constants after them.
    definition
        Its value, as a formula over those names. Every solver and export can fall back on it.
    within, sides
        For a measure whose value has no short definition, the condition that it keeps ``bound`` on the first
        of its `sides`.
    natives
        The forms that "minizinc", "cpmpy", "ortools" and "xcsp3" have of it.
    numeric, ordered
        Whether its cells must hold numbers, and whether their order matters.
    empty
        Its value on no cells, if it has one.
    """

    name: ClassVar[str]
    parts: ClassVar[tuple[str, ...]] = ("cells",)
    parameters: ClassVar[Mapping[str, Sort]] = {}
    definition: ClassVar[str] = ""
    within: ClassVar[str] = ""
    sides: ClassVar[tuple[int, ...]] = (UPPER, LOWER)
    natives: ClassVar[Mapping[str, Native]] = {}
    numeric: ClassVar[bool] = True
    ordered: ClassVar[bool] = True
    empty: ClassVar[int | None] = 0

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            GLOBALS[cls.name] = cls()
            CONDITIONS.update([cls.name] if issubclass(cls, Predicate) else [])

    def named(self, arguments: Sequence[Any], as_list: Callable[[Any], Any] = constant) -> dict[str, Any]:
        """The argument for each part and parameter. A call may give the cells of its only part one by one."""
        names, given = [*self.parts, *self.parameters], len(arguments) - len(self.parameters)
        if len(self.parts) == 1 and given > 1:
            arguments = [as_list(arguments[:given]), *arguments[given:]]
        if len(arguments) != len(names):
            raise InputError(f"{self.name} takes {', '.join(names)}")
        return dict(zip(names, arguments, strict=True))

    @abstractmethod
    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        """Bounds on the measure when each cell lies from `low` to `high`. They meet if all are fixed."""

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Any:
        """The measure of filled cells."""
        return self.reach(cells, cells, parameters)[0]

    def post(self, call: Term, bound: int | None, search: Any) -> bool:
        """State a condition, or a bound on its first side, by a constraint of CP-SAT's own, if it has one."""
        return False

    def truth(self, call: Term, search: Any) -> Any:
        """A Boolean of CP-SAT for a condition, or None if the definition will do."""
        return None


class Predicate(Global):
    """A global that is true or false."""

    sides: ClassVar[tuple[int, ...]] = (LOWER,)
    empty: ClassVar[int | None] = True

    @abstractmethod
    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        """Whether it is sure to fail when each cell lies from `low` to `high`. For fixed cells, exactly."""

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        most = np.logical_not(self.violated(low, high, parameters))
        return most if low is high else most & (low == high).all(axis=-1), most

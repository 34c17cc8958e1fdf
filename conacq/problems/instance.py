"""The variables and data of one instance, and its assignments as arrays of value codes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.problems.data import checked_data
from conacq.problems.data_selections import data_groups
from conacq.problems.expression import EMPTY, Expr, Ints, number
from conacq.problems.moments import as_moment, moment_number
from conacq.problems.selections import Selection, regular_selections
from conacq.problems.tables import Aligned, Table, aligned, tables
from conacq.problems.variables import Cell, Value, Variable, is_integer

Assignment = dict[str, Any]


class Instance:
    """The cells that a rule is grounded on. `codes` gives the number that stands for each name."""

    groups: tuple[tuple[Cell, ...], ...] = ()  # the user's own
    kinds: tuple[str, ...] = ()  # the names of those in the language
    broad = False  # whether that holds the default language

    def __init__(self, variables: Iterable[Variable], data: Mapping[str, Any] | None = None) -> None:
        self.variables = _checked(listed("variables", variables))
        self.codes = _name_codes(self.variables)
        self._symbols = {code: value for value, code in self.codes.items()}
        self.cells = _cells(self.variables, self.codes)
        self.arrays = [cell for cell in self.cells if not any(cell.indices)]  # the first cell of each
        self.data = checked_data(data, [variable.name for variable in self.variables])

    @cached_property
    def selections(self) -> list[Selection]:
        """The sets of cells that a rule is likely to be about, the most usual first."""
        arrays = (first for first in self.arrays if first.indices)
        by_data = (
            each for first in arrays for each in data_groups(self.data, self.tables, first, len(self.cells))
        )
        return regular_selections(self.cells, self.groups, by_data)

    @cached_property
    def tables(self) -> list[Table]:
        return tables(self.data)

    def aligned(self, cell: Cell) -> list[Aligned]:
        """The tables in the data that line up with a cell's array."""
        first = (
            self.cells[cell.index - int(np.ravel_multi_index(cell.indices, cell.variable.shape))]
            if cell.indices
            else cell
        )
        return list(aligned(self.tables, first, len(self.cells)))

    def ends(self, index: int) -> tuple[int, int]:
        """The least and the greatest code of a cell."""
        return self.cells[index].ends

    def constant(self, value: Value) -> Expr:
        """A value as an expression."""
        if isinstance(value, str):
            return Expr("name", value=self.codes[value], text=repr(value))
        return number(value)

    def value(self, cell: Cell, code: int) -> Value:
        """The value that a code stands for in a cell."""
        return self._symbols[code] if cell.named else code

    def encode(self, assignment: Mapping[str, Any]) -> Ints:
        """Check an assignment and flatten it into value codes, with `EMPTY` for None."""
        if not isinstance(assignment, Mapping):
            raise InputError(f"an assignment maps variable names to values, but this is {_kind(assignment)}")
        codes: list[int] = []
        for first in self.arrays:
            variable = first.variable
            if variable.name not in assignment:
                raise InputError(f"the assignment has no value for {variable.name}")
            flat = _flatten(assignment[variable.name], variable)
            if not first.named and set(map(type, flat)) == {int} and _within(flat, variable.domain):
                codes += flat
            else:
                codes += [self._code(self.cells[first.index + k], value) for k, value in enumerate(flat)]
        if len(assignment) > len(self.variables):
            extra = next(name for name in assignment if name not in {v.name for v in self.variables})
            raise InputError(f"the assignment has a value for {extra}, which is not a variable")
        return np.array(codes, dtype=np.int64)

    def decode(self, values: Ints) -> Assignment:
        """The assignment that `encode` turns into `values`."""
        flat = np.array(
            [
                None if code == EMPTY else cell.variable.written(self.value(cell, code))
                for cell, code in zip(self.cells, values.tolist(), strict=True)
            ],
            dtype=object,
        )
        return {
            first.variable.name: np.asarray(flat[first.grid], dtype=object).tolist() for first in self.arrays
        }

    def _code(self, cell: Cell, value: object) -> int:
        if value is None:
            return EMPTY
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
            value = int(value)
        domain, form = cell.variable.domain, cell.variable.format
        if form and isinstance(value, str) and (count := moment_number(value, form)) in domain:
            return int(count or 0)
        if (
            not isinstance(value, int | str)
            or (isinstance(value, str) and not cell.named)
            or value not in domain
        ):
            raise InputError(
                f"{cell} is {repr(value)[:40]}, which is not in its domain {show_domain(domain, form)}"
            )
        return self.codes.get(value, 0) if cell.named else int(value)


def show_domain(domain: Sequence[Value], form: str = "") -> str:
    if form:
        ends = f"{as_moment(int(domain[0]), form)}..{as_moment(int(domain[-1]), form)}"
        return ends if isinstance(domain, range) else f"{ends} in steps of {int(domain[1]) - int(domain[0])}"
    if isinstance(domain, range):
        return f"{domain[0]}..{domain[-1]}"
    return "{" + ", ".join(map(str, domain[:20])) + (", ...}" if len(domain) > 20 else "}")


def _within(values: list[int], domain: Sequence[Value]) -> bool:
    if isinstance(domain, range):
        return domain.start <= min(values) and max(values) < domain.stop
    return set(values).issubset(domain)


def _kind(thing: object) -> str:
    return f"a {type(thing).__name__}"


def _flatten(value: object, variable: Variable) -> list[Any]:
    if value is None:
        return [None] * variable.size
    level: list[Any] = [value.tolist() if isinstance(value, np.ndarray) else value]
    for length in variable.shape:
        for part in level:
            if not (isinstance(part, list | tuple) or np.ndim(part)) or len(part) != length:
                found = f"has length {len(part)}" if isinstance(part, list | tuple) else f"is {_kind(part)}"
                shape = "×".join(map(str, variable.shape))
                raise InputError(f"{variable.name} must have shape {shape}, but a part of it {found}")
        level = list(chain.from_iterable(level))
    return level


def listed(what: str, items: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"{what} must be a list, not {_kind(items)}")
    return tuple(items)


def _checked(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
    if not variables or not all(isinstance(variable, Variable) for variable in variables):
        raise InputError("a problem needs a list of one or more Variable objects")
    name, count = Counter(variable.name for variable in variables).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} variables are called {name}")
    cells = sum(variable.size for variable in variables)
    if cells > limits.CELLS:
        raise InputError(
            f"{cells:,} cells are past the limit of {limits.CELLS:,}; learn from a smaller instance"
        )
    return variables


def _name_codes(variables: Sequence[Variable]) -> dict[Value, int]:
    """Number the names from 1. A number among names keeps its value, and the names come after it."""
    values = dict.fromkeys(value for variable in variables if variable.named for value in variable.domain)
    numbers = {value: int(value) for value in values if is_integer(value)}
    names = [value for value in values if value not in numbers]
    return numbers | {name: code for code, name in enumerate(names, max([0, *numbers.values()]) + 1)}


def _cells(variables: Sequence[Variable], codes: Mapping[Value, int]) -> tuple[Cell, ...]:
    cells: list[Cell] = []
    shared: dict[Sequence[Value], Ints] = {}
    for variable in variables:
        named, domain = variable.named, variable.domain
        if domain not in shared:
            shared[domain] = np.sort(
                [codes[value] for value in domain] if named else np.fromiter(domain, np.int64)
            )
        for indices in np.ndindex(variable.shape):
            cells.append(Cell(len(cells), variable.label(indices), variable, indices, shared[domain], named))
    return tuple(cells)

"""The variables and data of one instance, and its assignments as arrays of value codes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.globals import GLOBALS
from conacq.formulas.grounding import Grounder
from conacq.formulas.printing import is_identifier
from conacq.formulas.term import EMPTY, Bools, Ints, Term, constant, ref
from conacq.formulas.values import Lists, loaded, take
from conacq.problems.data import checked_data
from conacq.problems.moments import as_moment, moment_number
from conacq.problems.tables import DataTable, tables
from conacq.problems.variables import Array, Cell, Value, Variable, is_integer

Assignment = dict[str, Any]


class Instance:
    """The cells and the data that a formula is grounded on.

    `past` gives some variables known names before the start of their last axis, which a formula reaches by
    negative indices. The first of them stands for all earlier ones too.

    Attributes
    ----------
    codes, values
        The number that stands for each name, and the reverse.
    size, own_size, facts
        The length of a flat assignment, the number of the variables' own cells in it, and the codes after
        those, which are the past.
    """

    def __init__(
        self,
        variables: Iterable[Variable],
        data: Mapping[str, Any] | None = None,
        past: Mapping[str, Any] = {},
    ) -> None:
        self.variables = _checked(listed("variables", variables))
        self.size = self.own_size = sum(variable.size for variable in self.variables)
        if self.size > limits.CELLS and not past:
            advice = "learn from a smaller instance"
            raise InputError(f"{self.size:,} cells are past the limit of {limits.CELLS:,}; {advice}")
        earlier = [value for own in past.values() for value in np.ravel(own).tolist()]
        self.codes = _name_codes(self.variables, sorted(set(earlier)))
        self.values = {code: value for value, code in self.codes.items()}
        self.data = checked_data(data, [variable.name for variable in self.variables])
        self.arrays = _arrays(self.variables, self.codes)
        self.facts = np.array([self.codes[value] for value in earlier], dtype=np.int64)
        self.past: dict[str, Ints] = {}
        for name, own in past.items():
            self.past[name] = self.size + np.arange(np.size(own)).reshape(np.shape(own))
            self.size += np.size(own)
        self._grounded: dict[str, Any] = {}

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """All the cells, in the order of a flat assignment."""
        cells: list[Cell] = []
        for array in self.arrays:
            variable = array.variable
            for at in np.ndindex(array.shape):
                cells.append(Cell(len(cells), variable.label(at), variable, at, array.codes, array.named))
        for name, grid in self.past.items():
            variable = self.array(name).variable
            for *outer, last in np.ndindex(grid.shape):
                at = (*outer, last - grid.shape[-1])
                codes = self.ends[:1, len(cells)]
                cells.append(Cell(len(cells), variable.label(at), variable, at, codes, named=True))
        return tuple(cells)

    @cached_property
    def owners(self) -> Ints:
        """For each cell, the place of its array in `arrays`."""
        owners = np.zeros(self.size, dtype=np.int64)
        for place, array in enumerate(self.arrays):
            owners[array.grid] = owners[self.past.get(array.name, [])] = place
        return owners

    @cached_property
    def ends(self) -> Ints:
        """A row with the least code of each cell, and one with the greatest."""
        ends = np.array([array.codes[[0, -1]] for array in self.arrays])[self.owners].T.copy()
        ends[:, self.own_size :] = self.facts
        return ends

    @cached_property
    def named(self) -> Bools:
        """Which cells hold names."""
        return np.array([array.named for array in self.arrays])[self.owners]

    @cached_property
    def tables(self) -> list[DataTable]:
        """The arrays in the data."""
        return tables(self.data)

    def array(self, key: str | int) -> Array:
        """The array with a name, or the one that has the cell with an index."""
        if isinstance(key, str):
            return next(array for array in self.arrays if array.name == key)
        return self.arrays[int(self.owners[key])]

    def value(self, cell: Cell | Array, code: int) -> Value:
        """The value that a code stands for in a cell."""
        return self.values[code] if cell.named else code

    def constant(self, value: Value) -> Term:
        """A value as a ground term."""
        return Term("text", (), self.codes[value], value) if isinstance(value, str) else constant(value)

    def grounder(self) -> Grounder:
        """What grounds one formula here."""
        return Grounder(self.codes, self._lookup, lambda cell: self.array(cell).variable.domain)

    def resolved(self, term: Term, is_cells: bool = False) -> Term:
        """A formula in which each name in quotes is a ``ref``.

        A text that is a value as well stays one, except among the cells of a global.
        """
        if term.op == "text":
            is_datum = term.text in self.data and not is_identifier(term.text)
            is_name = is_datum or any(term.text == each.name for each in self.variables)
            return ref(term.text) if is_name and (is_cells or term.text not in self.codes) else term
        parameters = len(GLOBALS[term.op].parameters) if term.op in GLOBALS else 0
        is_cells = term.op in (*GLOBALS, "domain") or (is_cells and term.op == "list")
        args = [
            arg
            if term.op == "index" and arg.op == "text"
            else self.resolved(arg, is_cells and place < len(term.args) - parameters)
            for place, arg in enumerate(term.args)
        ]
        return term._replace(args=tuple(args))

    def _lookup(self, name: str) -> Any:
        if name not in self._grounded:
            if name in self.data:
                self._grounded[name] = take(loaded([self.data[name]], self._headings), 0)
            elif any(name == each.name for each in self.variables):
                self._grounded[name] = _nested(self.array(name), self.past.get(name))
        return self._grounded.get(name)

    @cached_property
    def _headings(self) -> dict[int, Sequence[str]]:
        """An axis of the data has the headings of the variables' axes of its length, if they agree."""
        axes = {axis for each in self.variables for axis in each.headings if axis}
        counts = Counter(map(len, axes))
        return {len(axis): axis for axis in axes if counts[len(axis)] == 1}

    def encode(self, assignment: Mapping[str, Any]) -> Ints:
        """Check an assignment and flatten it into value codes, with `EMPTY` for None."""
        if not isinstance(assignment, Mapping):
            raise InputError(f"an assignment maps variable names to values, but this is {_kind(assignment)}")
        codes: list[int] = []
        for array in self.arrays:
            if array.name not in assignment:
                raise InputError(f"the assignment has no value for {array.name}")
            flat = flattened(assignment[array.name], array.variable)
            if set(map(type, flat)) == {str if array.named else int} and _within(flat, array.variable):
                codes += map(self.codes.__getitem__, flat) if array.named else flat
            else:
                codes += [self.code(self.cells[len(codes) + k], value) for k, value in enumerate(flat)]
        if len(assignment) > len(self.variables):
            extra = next(name for name in assignment if name not in {v.name for v in self.variables})
            raise InputError(f"the assignment has a value for {extra}, which is not a variable")
        return np.array([*codes, *self.facts.tolist()], dtype=np.int64)

    def decode(self, values: Ints) -> Assignment:
        """The assignment that `encode` turns into `values`."""
        found = {}
        for array in self.arrays:
            codes = values[array.grid].ravel().tolist()
            flat = [None if k == EMPTY else array.variable.written(self.value(array, k)) for k in codes]
            found[array.name] = np.array(flat, dtype=object).reshape(array.shape).tolist()
        return found

    def code(self, cell: Cell, value: object) -> int:
        """The code of a value that a user gives for a cell."""
        if value is None:
            return EMPTY
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
            value = int(value)
        domain, form, empty = cell.variable.domain, cell.variable.format, cell.variable.empty
        if empty is not None and isinstance(value, str) and not value:
            return empty
        count = moment_number(value, form) if form and isinstance(value, str) else None
        if count is not None and count != empty and count in domain:
            return count
        is_foreign = isinstance(value, str) and not cell.named  # A range would compare it with every number.
        if is_foreign or not isinstance(value, int | str) or value not in domain or value == empty:
            shown = show_domain(domain, form, empty)
            raise InputError(f"{cell} is {repr(value)[:40]}, which is not in its domain {shown}")
        return self.codes[value] if cell.named else int(value)


def show_domain(domain: Sequence[Value], form: str = "", empty: int | None = None) -> str:
    """A domain for a message. `form` and `empty` are those of its variable."""
    if empty is not None and (rest := [value for value in domain if value != empty]):
        return f"{show_domain(Variable('rest', rest).domain, form)} or empty"
    if form:
        ends = f"{as_moment(int(domain[0]), form)}..{as_moment(int(domain[-1]), form)}"
        return ends if isinstance(domain, range) else f"{ends} in steps of {int(domain[1]) - int(domain[0])}"
    if isinstance(domain, range):
        return f"{domain[0]}..{domain[-1]}"
    return "{" + ", ".join(str(k) or "empty" for k in domain[:20]) + (", ...}" if len(domain) > 20 else "}")


def _within(values: list[int], variable: Variable) -> bool:
    if variable.empty is not None and variable.empty in values:
        return False
    if isinstance(domain := variable.domain, range):
        return domain.start <= min(values) and max(values) < domain.stop
    return set(values).issubset(domain)


def _kind(thing: object) -> str:
    return f"a {type(thing).__name__}"


def flattened(value: object, variable: Variable) -> list[Any]:
    """What an assignment gives the cells of a variable, row by row."""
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
    """The items of an argument that must be a list."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"{what} must be a list, not {_kind(items)}")
    return tuple(items)


def _checked(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
    if not variables or not all(isinstance(variable, Variable) for variable in variables):
        raise InputError("a problem needs a list of one or more Variable objects")
    name, count = Counter(variable.name for variable in variables).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} variables are called {name}")
    return variables


def _name_codes(variables: Sequence[Variable], others: Sequence[Value]) -> dict[Value, int]:
    """Number the names from 1. A number among names keeps its value, and the names come after it."""
    values = dict.fromkeys(value for variable in variables if variable.named for value in variable.domain)
    values |= dict.fromkeys(others)
    numbers = {value: int(value) for value in values if is_integer(value)}
    names = [value for value in values if value not in numbers]
    return numbers | {name: code for code, name in enumerate(names, max([0, *numbers.values()]) + 1)}


def _arrays(variables: Sequence[Variable], codes: Mapping[Value, int]) -> list[Array]:
    arrays, start = [], 0
    shared: dict[Sequence[Value], Ints] = {}
    for variable in variables:
        named, domain = variable.named, variable.domain
        if domain not in shared:
            shared[domain] = np.sort(np.fromiter(map(codes.get, domain) if named else domain, np.int64))
        grid = np.arange(start, start + variable.size).reshape(variable.shape)
        arrays.append(Array(variable, grid, shared[domain], named))
        start += variable.size
    return arrays


def _nested(array: Array, past: Ints | None) -> Any:
    """An array as the value of its name in a formula."""
    before = 0 if past is None else past.shape[-1]
    grid = array.grid if past is None else np.concatenate([past, array.grid], axis=-1)
    value: Any = Term("cell", (), grid.ravel())
    size = grid.size
    for length, headings in zip(array.shape[::-1], array.variable.headings[::-1], strict=True):
        value = Lists(np.arange(before, size, before + length), length, value, size, headings or (), before)
        size //= before + length
        before = 0
    return take(value, 0) if array.shape else value

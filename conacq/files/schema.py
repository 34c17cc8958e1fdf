"""Problems and constraints as plain data, the same in a problem file and in a model file.

A cell is written either as text, in the notation that users type, or as its place in the flat list of the
problem's cells. Saved files use places, since a name or a heading may hold any text.
"""

import re
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from conacq import limits
from conacq.constraints import AllDifferent, Atom, Constraint, Tally
from conacq.errors import InputError
from conacq.files.batches import check_cells
from conacq.notation import Notation, checked
from conacq.problems.expression import SLOTS, Expr, arity
from conacq.problems.parsing import parse_relation, parse_term
from conacq.problems.variables import Cell, Value, Variable
from conacq.rules.problem import Problem, show_domain

T = TypeVar("T")
Bound = Annotated[int, Meta(ge=-limits.INTERMEDIATE * limits.CELLS, le=limits.INTERMEDIATE * limits.CELLS)]
Places = Annotated[list[int], Meta(min_length=1)]
Domain = str | list[int | str]
Cells = str | list[str | int]


class Record(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class VariableRecord(Record):
    domain: Domain | None = None
    shape: int | list[int] | None = None
    headings: list[list[str | int] | None] | None = None  # TOML has no null, so [] means none too

    @property
    def axes(self) -> tuple[int, ...] | None:
        if isinstance(self.shape, int):
            return (self.shape,)
        return None if self.shape is None else tuple(self.shape)


class AtomRecord(Record, tag_field="kind", tag="relation"):
    relation: str
    cells: Places
    comment: str = ""


class AllDifferentRecord(Record, tag_field="kind", tag="all different"):
    scopes: list[Places]
    term: str = "x"
    comment: str = ""


class TallyRecord(Record, tag_field="kind", tag="tally"):
    cells: Places
    counted: int | str | None = None
    low: Bound | None = None
    high: Bound | None = None
    comment: str = ""


ConstraintRecord = str | AtomRecord | AllDifferentRecord | TallyRecord


class ProblemRecord(Record):
    """What a file states of a problem. `domain` is that of each variable without one of its own."""

    variables: dict[str, VariableRecord] = {}
    domain: Domain | None = None
    language: list[str] | None = None
    known: tuple[ConstraintRecord, ...] = ()
    groups: tuple[Cells, ...] = ()
    scopes: list[Cells] | None = None

    def __post_init__(self) -> None:
        check_cells(len(self.variables))


def convert(data: Any, kind: type[T]) -> T:
    """Check parsed JSON or TOML against a record type."""
    try:
        return msgspec.convert(data, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(" ".join((cause[0].lower() + cause[1:]).split())) from None


def check_version(version: object, newest: int) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"the version must be a whole number, such as {newest}")
    if version > newest:
        raise InputError(
            f"it has format version {version}, and this conacq reads up to version {newest}; upgrade conacq"
        )


def read_domain(domain: Domain) -> Sequence[Value]:
    if not isinstance(domain, str):
        return domain
    ends = re.fullmatch(r"\s*([-+]?\d{1,18})\s*\.\.\s*([-+]?\d{1,18})\s*", domain)
    if ends is None:
        raise InputError(f'the domain {domain[:40]!r} is neither a range such as "1..9" nor a list')
    return range(int(ends[1]), int(ends[2]) + 1)


def read_variable(name: str, record: VariableRecord, default: Domain | None = None) -> Variable:
    domain = default if record.domain is None else record.domain
    if domain is None:
        raise InputError(f"variable {name} has no domain, and no example gives one")
    headings = [list(map(str, axis)) if axis else None for axis in record.headings or ()] or None
    return Variable(name, read_domain(domain), record.axes or (), headings)


def read_problem(record: ProblemRecord, variables: Sequence[Variable] | None = None) -> Problem:
    """The problem that a record states. `variables` replaces its own, if examples have completed them."""
    if variables is None:
        variables = [read_variable(name, each, record.domain) for name, each in record.variables.items()]
    bare = Problem(variables)
    reader = RecordReader(bare)
    return Problem(
        variables,
        record.language,
        known=[reader.constraint(each) for each in record.known],
        groups=[reader.cells(each) for each in record.groups],
        scopes=None if record.scopes is None else [reader.cells(each) for each in record.scopes],
    )


class RecordReader:
    """Turns records into the cells and constraints of a problem, and refuses any that do not fit it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._notation = Notation(problem.cells, problem.codes)

    def cells(self, record: Cells) -> tuple[Cell, ...]:
        parts = [record] if isinstance(record, str) else record
        return self._notation.cells([part if isinstance(part, str) else self._cell(part) for part in parts])

    def constraint(self, record: ConstraintRecord) -> Constraint:
        if isinstance(record, str):
            return self._notation.constraint(record)
        codes = self._problem.codes
        if isinstance(record, AtomRecord):
            return checked(Atom(parse_relation(record.relation, codes), self._cells(record.cells)))
        if isinstance(record, AllDifferentRecord):
            term = parse_term(record.term, codes)
            if 2 * arity(term) > len(SLOTS):
                raise InputError(f"the term {term} is over more than two cells")
            return checked(AllDifferent(tuple(map(self._cells, record.scopes)), term))
        if len(set(record.cells)) < len(record.cells):
            raise InputError("a Sum or a Count lists each cell once")
        if isinstance(record.counted, str) and record.counted not in codes:
            raise InputError(f"{record.counted!r} is in no variable's domain")
        counted = None if record.counted is None else self._problem.constant(record.counted)
        return checked(Tally(self._cells(record.cells), counted, record.low, record.high))

    def _cells(self, places: Sequence[int]) -> tuple[Cell, ...]:
        return tuple(map(self._cell, places))

    def _cell(self, place: int) -> Cell:
        cells = self._problem.cells
        if not 0 <= place < len(cells):
            raise InputError(f"there is no cell {place}; the cells run from 0 to {len(cells) - 1}")
        return cells[place]


def problem_record(problem: Problem) -> ProblemRecord:
    return ProblemRecord(
        {variable.name: variable_record(variable) for variable in problem.variables},
        language=None if problem.language is None else list(problem.language),
        known=tuple(constraint_record(problem, each) for each in problem.known),
        groups=tuple([*_places(group)] for group in problem.groups),
        scopes=None if problem.scopes is None else [[*_places(scope)] for scope in problem.scopes],
    )


def variable_record(variable: Variable) -> VariableRecord:
    domain, headings = variable.domain, variable.headings
    return VariableRecord(
        show_domain(domain) if isinstance(domain, range) else list(domain),
        list(variable.shape),
        [None if axis is None else [*axis] for axis in headings] if any(headings) else None,
    )


def constraint_record(problem: Problem, constraint: Constraint) -> ConstraintRecord:
    comment = str(constraint)
    match constraint:
        case Atom(relation, cells):
            return AtomRecord(str(_with_lists(relation)), _places(cells), comment)
        case AllDifferent(scopes, term):
            return AllDifferentRecord(list(map(_places, scopes)), str(term), comment)
        case Tally(cells, counted, low, high):
            names = {code: value for value, code in problem.codes.items()}
            value = counted and (names[counted.value] if counted.op == "name" else counted.value)
            low, high = (None if bound is None else int(bound) for bound in (low, high))
            return TallyRecord(_places(cells), value, low, high, comment)


def _with_lists(expr: Expr) -> Expr:
    """Write ``x == 1 or x == 2 or ...`` as ``x in (...)``, so that it is no longer than it was typed."""
    args = tuple(map(_with_lists, expr.args))
    compare, word = {"or": ("==", "in"), "and": ("!=", "not in")}.get(expr.op, ("", ""))
    if len(args) > 2 and all(arg.op == compare and arg.args[0] == args[0].args[0] for arg in args):
        items = ",".join(str(arg.args[1]) for arg in args)
        return Expr("name", text=f"(({args[0].args[0]}) {word} ({items}))")
    return expr._replace(args=args)


def _places(cells: Sequence[Cell]) -> list[int]:
    return [cell.index for cell in cells]

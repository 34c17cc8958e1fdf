"""Problems and constraints as plain data, the same in a problem file and in a model file.

Cells and constraints are written in the notation that users type. The other way, which version 1 of the model
file used throughout, gives each cell as its place in the flat list of the problem's cells.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from conacq import limits
from conacq.errors import InputError
from conacq.files.batches import check_cells
from conacq.kinds import GLOBALS
from conacq.kinds.all_different import AllDifferent
from conacq.kinds.bound import Bound
from conacq.kinds.constraint import Constraint
from conacq.kinds.relation import Atom
from conacq.problems.expression import SLOTS, Expr, arity
from conacq.problems.instance import show_domain
from conacq.problems.parsing import parse_relation, parse_term
from conacq.problems.places import cells_formula
from conacq.problems.variables import Cell, Value, Variable
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

T = TypeVar("T")
Total = Annotated[int, Meta(ge=-limits.INTERMEDIATE * limits.CELLS, le=limits.INTERMEDIATE * limits.CELLS)]
Places = Annotated[list[int], Meta(min_length=1)]
Domain = str | list[int | str]
Cells = str | list[str | int]


class Record(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class VariableRecord(Record):
    domain: Domain | None = None
    shape: int | list[int] | None = None
    headings: list[list[str | int] | None] | None = None  # TOML has no null, so [] means none too
    format: str = ""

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
    low: Total | None = None
    high: Total | None = None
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
    data: dict[str, Any] = {}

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
    return Variable(name, read_domain(domain), record.axes or (), headings, record.format)


def read_variables(record: ProblemRecord) -> list[Variable]:
    return [read_variable(name, each, record.domain) for name, each in record.variables.items()]


def read_problem(record: ProblemRecord, variables: Sequence[Variable] | None = None) -> Problem:
    """The problem that a record states. `variables` replaces its own, if examples have completed them."""
    if variables is None:
        variables = read_variables(record)
    reader = RecordReader(Problem(variables, data=record.data))
    return Problem(
        variables,
        record.language,
        known=[each if isinstance(each, str) else reader.constraint(each) for each in record.known],
        groups=[reader.cells(each) for each in record.groups],
        scopes=None if record.scopes is None else [reader.cells(each) for each in record.scopes],
        data=record.data,
    )


class RecordReader:
    """Turns records into the cells and constraints of a problem, and refuses any that do not fit it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._notation = problem.notation

    def cells(self, record: Cells) -> tuple[Cell, ...]:
        parts = [record] if isinstance(record, str) else record
        return self._notation.cells([part if isinstance(part, str) else self._cell(part) for part in parts])

    def rule(self, record: ConstraintRecord) -> Rule:
        if isinstance(record, str):
            return Rule.read(record, self._notation)
        constraint = self.constraint(record)
        return Rule(constraint.formula, (constraint,), self._notation)

    def constraint(self, record: ConstraintRecord) -> Constraint:
        if isinstance(record, str):
            return self._notation.constraint(record)
        codes = self._problem.codes
        if isinstance(record, AtomRecord):
            return Atom(parse_relation(record.relation, codes), self._cells(record.cells)).checked()
        if isinstance(record, AllDifferentRecord):
            term = parse_term(record.term, codes)
            if 2 * arity(term) > len(SLOTS):
                raise InputError(f"the term {term} is over more than two cells")
            return AllDifferent(tuple(map(self._cells, record.scopes)), term).checked()
        if isinstance(record.counted, str) and record.counted not in codes:
            raise InputError(f"{record.counted!r} is in no variable's domain")
        if record.low is None and record.high is None:
            raise InputError("a Sum or a Count needs a bound")
        counted = () if record.counted is None else ((self._problem.constant(record.counted),),)
        measure = GLOBALS["Count" if counted else "Sum"]
        return Bound(measure, self._cells(record.cells), counted, record.low, record.high).checked()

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
        known=tuple(formula_record(problem, each) for each in problem.stated),
        groups=tuple(_cells_record(problem, group) for group in problem.groups),
        scopes=None if problem.scopes is None else [_cells_record(problem, each) for each in problem.scopes],
        data=dict(problem.data),
    )


def variable_record(variable: Variable) -> VariableRecord:
    domain, headings = variable.domain, variable.headings
    return VariableRecord(
        show_domain(domain) if isinstance(domain, range) else list(domain),
        list(variable.shape),
        [None if axis is None else [*axis] for axis in headings] if any(headings) else None,
        variable.format,
    )


def formula_record(problem: Problem, part: Rule | Constraint) -> ConstraintRecord:
    """The formula, unless it would not read back as it is.

    A relation on positions may not, since reading a formula works out its constant parts.
    """
    constraints = part.constraints if isinstance(part, Rule) else (part,)
    with suppress(InputError):
        if len(constraints) != 1 or problem.notation.constraints(part.formula) == constraints:
            return part.formula
    match constraints[0]:
        case Atom(relation, cells):
            return AtomRecord(str(relation), _places(cells))
        case AllDifferent(scopes, Expr() as term):
            return AllDifferentRecord(list(map(_places, scopes)), str(term))
    return part.formula


def _cells_record(problem: Problem, cells: Sequence[Cell]) -> Cells:
    with suppress(InputError):
        if problem.notation.cells(text := cells_formula(cells)) == cells:
            return text
    return [*_places(cells)]


def _places(cells: Sequence[Cell]) -> list[int]:
    return [cell.index for cell in cells]

"""Problems as plain data, the same in a problem file and in a model file."""

import json
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from conacq.errors import InputError
from conacq.files.batches import check_cells
from conacq.formulas.printing import printed
from conacq.problems.instance import show_domain
from conacq.problems.places import cells_term
from conacq.problems.variables import Cell, Value, Variable
from conacq.rules.problem import Problem

T = TypeVar("T")
Domain = str | list[int | str]
Cells = str | list[str]


class Record(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A part of a file. It refuses unknown keys, and leaves out its defaults."""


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


class ProblemRecord(Record):
    """What a file states of a problem. `domain` is that of each variable without one of its own."""

    variables: dict[str, VariableRecord] = {}
    domain: Domain | None = None
    language: list[str] | None = None
    known: tuple[str, ...] = ()
    groups: tuple[Cells, ...] = ()
    scopes: list[Cells] | None = None
    data: dict[str, Any] = {}

    def __post_init__(self) -> None:
        check_cells(len(self.variables))


def convert(data: Any, kind: type[T] | Any) -> T | Any:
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
    return Problem(
        read_variables(record) if variables is None else variables,
        record.language,
        known=record.known,
        groups=record.groups,
        scopes=record.scopes,
        data=record.data,
    )


def problem_record(problem: Problem) -> ProblemRecord:
    return ProblemRecord(
        {variable.name: variable_record(variable) for variable in problem.variables},
        language=None if problem.language is None else list(problem.language),
        known=tuple(each.formula for each in problem.stated),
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


def _cells_record(problem: Problem, cells: Sequence[Cell]) -> Cells:
    with suppress(InputError):
        if problem.cells_in(text := printed(cells_term(cells))) == cells:
            return text
    return [cell.label for cell in cells]


def plain(data: Any) -> Any:
    """Records, dataclasses and numpy's values as what JSON holds."""
    return msgspec.to_builtins(data, enc_hook=lambda value: value.tolist())


def checksum(*parts: Any) -> str:
    """A short digest, by which a model file shows that a rule is still the one that its evidence is about."""
    return f"{zlib.crc32(json.dumps(plain(parts), sort_keys=True).encode()):08x}"


def in_order(problem: ProblemRecord, order: Sequence[str] | None) -> ProblemRecord:
    """The record with its variables in a given order, if one is given."""
    if order is None:
        return problem
    if sorted(order) != sorted(problem.variables):
        raise InputError("`order` must list each variable once")
    return msgspec.structs.replace(problem, variables={name: problem.variables[name] for name in order})

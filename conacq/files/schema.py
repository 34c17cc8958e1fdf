"""Problems as plain data, the same in a problem file, a model file and a journal."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from conacq import limits
from conacq.errors import InputError
from conacq.files.storage import FilePath, at, decode, read_bytes
from conacq.formulas.printing import printed
from conacq.problems.instance import show_domain
from conacq.problems.places import cells_term
from conacq.problems.variables import Cell, Value, Variable
from conacq.rules.problem import Problem

T = TypeVar("T")
Domain = str | list[int | str]
Cells = str | list[str]
Json = dict[str, Any]

VERSION = 2  # of the problem file
# The lists of a model file, with what one entry is called.
RULE_LISTS = {"rules": "rule", "habits": "habit", "undecided": "undecided rule"}


class Record(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A part of a file. It refuses unknown keys, and leaves out its defaults."""


class VariableRecord(Record):
    """What a file states of a variable."""

    domain: Domain | None = None
    shape: int | Sequence[int] | None = None
    headings: Sequence[Sequence[str | int] | None] | None = None  # TOML has no null, so [] means none too
    format: str = ""
    empty: int | None = None

    @property
    def axes(self) -> tuple[int, ...] | None:
        """The shape as a tuple, if it is stated."""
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


def check_cells(count: int) -> None:
    """Refuse an example with too many cells."""
    if count > limits.CELLS:
        raise InputError(
            f"{count:,} cells are past the limit of {limits.CELLS:,}; learn from a smaller instance"
        )


def convert(data: Any, kind: type[T] | Any, key: str = "") -> T | Any:
    """Check parsed JSON or TOML, which may be the value of a `key`, against a type."""
    try:
        return msgspec.convert(data, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        cause = " ".join((cause[0].lower() + cause[1:]).split())
        raise InputError(f"`{key}`: {cause}" if key else cause) from None


def check_version(version: object, newest: int) -> None:
    """Refuse a file whose format is newer than this release."""
    if type(version) is not int or version < 1:
        raise InputError(f"the version must be a whole number, such as {newest}")
    if version > newest:
        raise InputError(
            f"it has format version {version}, and this conacq reads up to version {newest}; upgrade conacq"
        )


def read_variable(name: str, record: VariableRecord, default: Sequence[Value] | None = None) -> Variable:
    """The variable that a record states, with a `default` for its domain."""
    domain = default if record.domain is None else record.domain
    if domain is None:
        raise InputError(f"variable {name} has no domain, and no example gives one")
    if isinstance(domain, str):
        ends = re.fullmatch(r"\s*([-+]?\d{1,18})\s*\.\.\s*([-+]?\d{1,18})\s*", domain)
        if ends is None:
            raise InputError(f'the domain {domain[:40]!r} is neither a range such as "1..9" nor a list')
        domain = range(int(ends[1]), int(ends[2]) + 1)
    headings = [list(map(str, axis)) if axis else None for axis in record.headings or ()] or None
    return Variable(name, domain, record.axes or (), headings, record.format, record.empty)


def read_problem_file(path: FilePath) -> ProblemRecord:
    """What a TOML file states. Its constraints and groups are checked once the variables are complete."""
    with at(path):
        text = decode(read_bytes(path))
        try:
            data = tomllib.loads(text)
        except ValueError as error:
            raise InputError(f"not TOML: {error}") from None
        except RecursionError:
            raise InputError("the TOML is nested too deeply; flatten it") from None
        check_version(version := data.pop("version", VERSION), VERSION)
        if version == 1 and "data" in data:
            raise InputError("version 1 has no data; write version = 2")
        if isinstance(variables := data.get("variables"), dict):
            variables |= {
                name: {"domain": each} for name, each in variables.items() if not isinstance(each, dict)
            }
        record: ProblemRecord = convert(data, ProblemRecord)
        check_cells(len(record.variables))
        read_variable("domain", VariableRecord(record.domain), default=[0])
        for name, each in record.variables.items():
            read_variable(name, VariableRecord(each.domain, each.shape), default=[0])
        return record


def read_problem(record: ProblemRecord, variables: Sequence[Variable] | None = None) -> Problem:
    """The problem that a record states. `variables` replaces its own, if examples have completed them."""
    if variables is None:
        variables = [read_variable(name, each, record.domain) for name, each in record.variables.items()]
    return Problem(
        variables,
        record.language,
        known=record.known,
        groups=record.groups,
        scopes=record.scopes,
        data=record.data,
    )


def problem_record(problem: Problem) -> ProblemRecord:
    """All that a problem states."""
    return ProblemRecord(
        {variable.name: variable_record(variable) for variable in problem.variables},
        language=None if problem.language is None else list(problem.language),
        known=tuple(each.formula for each in problem.stated),
        groups=tuple(_cells_record(problem, group) for group in problem.groups),
        scopes=None if problem.scopes is None else [_cells_record(problem, each) for each in problem.scopes],
        data=dict(problem.data),
    )


def variable_record(variable: Variable) -> VariableRecord:
    """All that a variable states."""
    domain, headings = variable.domain, variable.headings
    return VariableRecord(
        show_domain(domain) if isinstance(domain, range) else list(domain),
        list(variable.shape),
        [None if axis is None else [*axis] for axis in headings] if any(headings) else None,
        variable.format,
        variable.empty,
    )


def _cells_record(problem: Problem, cells: Sequence[Cell]) -> Cells:
    with suppress(InputError):
        if problem.cells_in(text := printed(cells_term(cells))) == cells:
            return text
    return [cell.label for cell in cells]


def plain(data: Any) -> Any:
    """Records, dataclasses and numpy's values as what JSON holds."""
    return msgspec.to_builtins(data, enc_hook=lambda value: value.tolist())


def in_order(problem: ProblemRecord, order: Sequence[str] | None) -> ProblemRecord:
    """The record with its variables in a given order, if one is given."""
    if order is None:
        return problem
    if sorted(order) != sorted(problem.variables):
        raise InputError("`order` must list each variable once")
    return msgspec.structs.replace(problem, variables={name: problem.variables[name] for name in order})

"""The model file: a problem, its constraints and their account, as versioned JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from numbers import Integral
from typing import Any

import msgspec

from conacq.constraints import Constraint
from conacq.errors import InputError
from conacq.files import schema
from conacq.files.json_text import json_values
from conacq.files.storage import FilePath, at, decode, read_bytes, replace_text
from conacq.rules.account import Account
from conacq.rules.problem import Problem

FORMAT = "conacq model"
VERSION = 1


class ModelRecord(schema.Record):
    format: str
    version: int
    problem: schema.ProblemRecord
    constraints: list[schema.ConstraintRecord]
    account: Account | None = None
    order: list[str] | None = None  # of the variables, since tools that rewrite JSON may sort their keys


def save(
    path: FilePath, problem: Problem, constraints: Sequence[Constraint], account: Account | None
) -> None:
    records = [schema.constraint_record(problem, constraint) for constraint in constraints]
    data = msgspec.to_builtins(ModelRecord(FORMAT, VERSION, schema.problem_record(problem), records))
    data["order"] = [variable.name for variable in problem.variables]
    if account is not None:
        data["account"] = asdict(account)
    replace_text(path, _laid_out(data) + "\n")


def load(path: FilePath) -> tuple[Problem, tuple[Constraint, ...], Account | None]:
    with at(path):
        values = [value for _, value in json_values(decode(read_bytes(path)))]
        if len(values) != 1 or not isinstance(values[0], dict) or values[0].get("format") != FORMAT:
            raise InputError("it is not a model file; `conacq learn -o FILE` and Model.save write one")
        schema.check_version(values[0].get("version"), VERSION)
        record = schema.convert(values[0], ModelRecord)
        problem = schema.read_problem(_in_order(record.problem, record.order))
        reader = schema.RecordReader(problem)
        constraints = []
        for number, each in enumerate(record.constraints, 1):
            with at(f"constraint {number}"):
                constraints.append(reader.constraint(each))
        if record.account is not None and len(record.account.support) != len(constraints):
            raise InputError(
                f"the account supports {len(record.account.support)} constraints, but there are "
                f"{len(constraints)}; delete the account if you have edited them"
            )
        return problem, tuple(constraints), record.account


def _in_order(problem: schema.ProblemRecord, order: list[str] | None) -> schema.ProblemRecord:
    if order is None:
        return problem
    if sorted(order) != sorted(problem.variables):
        raise InputError("`order` must list each variable once")
    return msgspec.structs.replace(problem, variables={name: problem.variables[name] for name in order})


def _laid_out(data: Any, depth: int = 0) -> str:
    """JSON with a line for each variable, constraint and note, so that it reads and compares well."""
    if isinstance(data, dict) and depth < 3:
        brackets = "{}"
        lines = [f"{_line(key)}: {_laid_out(value, depth + 1)}" for key, value in data.items()]
    elif isinstance(data, list | tuple) and data and not isinstance(data[0], Integral):
        brackets, lines = "[]", list(map(_line, data))
    else:
        return _line(data)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {line}" for line in lines) + indent + brackets[1]


def _line(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, default=int)  # the default takes numpy's integers

"""The model file: a problem, its rules and their account, as versioned JSON."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Annotated, Any

import msgspec

from conacq import limits
from conacq.errors import InputError
from conacq.files import roster_model_file, schema
from conacq.files.json_text import json_values
from conacq.files.storage import FilePath, at, decode, read_bytes, replace_text
from conacq.kinds.constraint import Constraint
from conacq.rosters.model import RosterModel
from conacq.rules.account import Account, Standing, Support
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule

FORMAT = "conacq model"
VERSION = 2
EDITED = "edited"  # the status of a model that is no longer the one that was learned

Loaded = tuple[Problem, Sequence[Rule | Constraint], Account | None]


class Run(schema.Record):
    """The support of some consecutive constraints of a rule."""

    standing: Standing
    solutions: int
    rejections: tuple[str, ...] = ()
    times: Annotated[int, msgspec.Meta(ge=1, le=limits.FORMULA_STEPS)] = 1


class RuleRecord(schema.Record):
    formula: schema.ConstraintRecord
    comment: str = ""
    support: tuple[Run, ...] = ()
    checksum: str = ""  # of what the support is about


class FileRecord(schema.Record, kw_only=True):
    format: str
    version: int
    problem: schema.ProblemRecord
    order: list[str] | None = None  # of the variables, since tools that rewrite JSON may sort their keys
    account: Account | None = None


class Version1(FileRecord, kw_only=True):
    constraints: list[schema.ConstraintRecord]


class Version2(FileRecord, kw_only=True):
    rules: list[Any]  # Each is checked apart, so that an error can give its number.
    constraint_order: tuple[int, ...] = ()  # if it is not that of the rules' groundings
    checksum: str = ""  # of what the account is about


def save(
    path: FilePath,
    problem: Problem,
    rules: Sequence[Rule],
    constraints: Sequence[Constraint],
    account: Account | None,
) -> None:
    stated = schema.problem_record(problem)
    records = [RuleRecord(schema.formula_record(problem, rule), str(rule)) for rule in rules]
    data: dict[str, Any] = {"problem": stated, "rules": records}
    data["order"] = [variable.name for variable in problem.variables]
    if (grounded := grounding(rules)) != tuple(constraints):
        places = {constraint: place for place, constraint in enumerate(grounded)}
        data["constraint_order"] = [places[constraint] for constraint in constraints]
    if account is not None:
        support = dict(zip(constraints, account.support, strict=True))
        for rule, record in zip(rules, records, strict=True):
            runs = groupby(support[constraint] for constraint in rule.constraints)
            record.support = tuple(Run(**asdict(each), times=len(list(alike))) for each, alike in runs)
            record.checksum = _checksum(record.formula, stated.data)
        left_out = ["support", *(key for key in ("sizes", "verdicts", "habits") if not getattr(account, key))]
        data["account"] = {key: value for key, value in asdict(account).items() if key not in left_out}
        data["checksum"] = _checksum(stated, sorted(record.checksum for record in records))
    _write(path, data)


def save_rosters(path: FilePath, model: RosterModel) -> None:
    _write(path, model)


def _write(path: FilePath, data: object) -> None:
    replace_text(path, _laid_out({"format": FORMAT, "version": VERSION, **_plain(data)}) + "\n")


def _read(path: FilePath) -> dict[str, Any]:
    values = [value for _, value in json_values(decode(read_bytes(path)))]
    if len(values) != 1 or not isinstance(data := values[0], dict) or data.get("format") != FORMAT:
        raise InputError("it is not a model file; `conacq learn -o FILE` and Model.save write one")
    schema.check_version(data.get("version"), VERSION)
    return data


def load(path: FilePath) -> Loaded | RosterModel:
    with at(path):
        data = _read(path)
        if "team" in data:
            return roster_model_file.read(data)
        if data["version"] == 1:
            return _version_1(schema.convert(data, Version1))
        if isinstance(data.get("account"), dict):
            data["account"]["support"] = []
        return _version_2(schema.convert(data, Version2))


def _version_1(record: Version1) -> Loaded:
    problem = schema.read_problem(_in_order(record.problem, record.order))
    reader, constraints = schema.RecordReader(problem), []
    for number, each in enumerate(record.constraints, 1):
        with at(f"constraint {number}"):
            constraints.append(reader.constraint(each))
    if record.account is None:
        return problem, constraints, None
    if len(record.account.support) != len(constraints):
        raise InputError(
            f"the account supports {len(record.account.support)} constraints, but there are "
            f"{len(constraints)}; delete the account if you have edited them"
        )
    # A model holds a repeated constraint once, and so must its account.
    support = dict(zip(constraints, record.account.support, strict=True))
    return problem, constraints, replace(record.account, support=tuple(support.values()))


def _version_2(record: Version2) -> Loaded:
    problem = schema.read_problem(_in_order(record.problem, record.order))
    reader, rules, checksums = schema.RecordReader(problem), [], []
    support: dict[Constraint, Support] = {}
    for number, each in enumerate(record.rules, 1):
        with at(f"rule {number}"):
            own = RuleRecord(each) if isinstance(each, str) else schema.convert(each, RuleRecord)
            rules.append(rule := reader.rule(own.formula))
        checksums.append(_checksum(own.formula, record.problem.data))
        if own.checksum == checksums[-1] and sum(run.times for run in own.support) == len(rule.constraints):
            runs = (
                Support(r.standing, r.solutions, r.rejections) for r in own.support for _ in range(r.times)
            )
            support.update(zip(rule.constraints, runs, strict=True))
    constraints, account = grounding(rules), record.account
    if sorted(record.constraint_order) == list(range(len(constraints))):
        constraints = tuple(constraints[place] for place in record.constraint_order)
    if account is not None:
        given = Support(Standing.GIVEN, 0)
        account = replace(account, support=tuple(support.get(each, given) for each in constraints))
        if record.checksum != _checksum(record.problem, sorted(checksums)):
            account = replace(account, status=EDITED)
    # The constraints come first to fix their order. The rules add none, and stay whole.
    return problem, [*constraints, *rules], account


def _plain(data: Any) -> Any:
    return msgspec.to_builtins(data, enc_hook=lambda value: value.tolist())  # The hook takes numpy's values.


def _checksum(*parts: Any) -> str:
    return f"{zlib.crc32(json.dumps(_plain(parts), sort_keys=True).encode()):08x}"


def _in_order(problem: schema.ProblemRecord, order: list[str] | None) -> schema.ProblemRecord:
    if order is None:
        return problem
    if sorted(order) != sorted(problem.variables):
        raise InputError("`order` must list each variable once")
    return msgspec.structs.replace(problem, variables={name: problem.variables[name] for name in order})


def _laid_out(data: Any, depth: int = 0) -> str:
    """JSON with a line for each variable, formula and note, so that it reads and compares well."""
    if isinstance(data, dict) and depth < 3:
        brackets = "{}"
        lines = [f"{_line(key)}: {_laid_out(value, depth + 1)}" for key, value in data.items()]
    elif isinstance(data, list | tuple) and data and depth < 3 and not isinstance(data[0], int):
        brackets = "[]"
        lines = [_laid_out(each, 2) if depth == 1 else _line(each) for each in data]
    else:
        return _line(data)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {line}" for line in lines) + indent + brackets[1]


def _line(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)

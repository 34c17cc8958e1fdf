"""The model file: a problem, its rules and their account, as versioned JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Annotated, Any

import msgspec

from conacq.errors import InputError
from conacq.files import migrations, schema
from conacq.files.json_text import json_values
from conacq.files.storage import FilePath, at, decode, read_bytes, replace_text
from conacq.formulas.parsing import parse
from conacq.formulas.printing import printed
from conacq.rosters.period import Period
from conacq.rosters.team import Team
from conacq.rules.account import Account, Standing, Support
from conacq.rules.problem import Problem
from conacq.rules.rule import HABIT_WEIGHT, UNDECIDED_WEIGHT, Rule

FORMAT = "conacq model"
VERSION = 3
EDITED = "edited"  # the status of a model that is no longer the one that was learned
# Each list of rules, with what one entry is called and the weight that it has unless it gives one.
_LISTS = {
    "rules": ("rule", 0),
    "habits": ("habit", HABIT_WEIGHT),
    "undecided": ("undecided rule", UNDECIDED_WEIGHT),
}


class RuleRecord(schema.Record):
    """An entry of `support` stands for so many `times` of consecutive constraints, or for the whole rule."""

    formula: str
    comment: str = ""
    weight: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] | None = None
    support: tuple[dict[str, Any], ...] = ()
    checksum: str = ""  # of what the support is about


class ModelRecord(schema.Record, kw_only=True):
    """It has a `problem` or, for rosters, a `team`. Each rule is checked apart, so that an error can name it."""

    format: str
    version: int
    problem: schema.ProblemRecord | None = None
    order: list[str] | None = None  # of the variables, since tools that rewrite JSON may sort their keys
    team: Team | None = None
    rules: list[Any]
    habits: list[Any] = []
    undecided: list[Any] = []
    account: Account | None = None
    sizes: list[dict[str, int]] = []
    checksum: str = ""  # of what the account is about


def save(path: FilePath, problem: Problem, rules: Sequence[Rule], account: Account | None) -> None:
    """Write a model in one step."""
    record = ModelRecord(format=FORMAT, version=VERSION, rules=[])
    if isinstance(problem, Period):
        record.team = problem.team
    else:
        record.problem = schema.problem_record(problem)
        record.order = [variable.name for variable in problem.variables]
    for rule in rules:
        key = "undecided" if rule.standing is Standing.UNDECIDED else "habits" if rule.weight else "rules"
        getattr(record, key).append(_rule_record(rule, _LISTS[key][1], record))
    data = schema.plain(record)
    if account:
        data["account"] = _without_defaults(replace(account, sizes=()))
        if account.sizes:
            data["sizes"] = [{printed(term): size for term, size in own.items()} for own in account.sizes]
        data["checksum"] = _checksum(record, [rule["formula"] for rule in data["rules"]])
    replace_text(path, _laid_out(schema.plain(data)) + "\n")


def _rule_record(rule: Rule, usual_weight: int, model: ModelRecord) -> RuleRecord:
    runs = [(each, len(list(alike))) for each, alike in groupby(rule.support)]
    support = tuple(
        _without_defaults(each) | ({"times": times} if times > 1 and len(runs) > 1 else {})
        for each, times in runs
    )
    weight = None if rule.weight == usual_weight else rule.weight
    checksum = _rule_checksum(rule.formula, model) if support else ""
    return RuleRecord(rule.formula, str(rule), weight, support, checksum)


def _without_defaults(record: Account | Support) -> dict[str, Any]:
    return {key: value for key, value in asdict(record).items() if value != getattr(type(record), key, ...)}


def _rule_checksum(formula: str, model: ModelRecord) -> str:
    return schema.checksum(formula, model.problem.data if model.problem else {})


def _checksum(model: ModelRecord, formulas: Sequence[str]) -> str:
    return schema.checksum(model.problem, sorted(_rule_checksum(formula, model) for formula in formulas))


def load(path: FilePath) -> tuple[Problem, list[Rule], Account | None]:
    """Read a model of any version. A rule that was edited by hand loses its evidence."""
    with at(path):
        values = [value for _, value in json_values(decode(read_bytes(path)))]
        if len(values) != 1 or not isinstance(data := values[0], dict) or data.get("format") != FORMAT:
            raise InputError("it is not a model file; `conacq learn -o FILE` and Model.save write one")
        schema.check_version(data.get("version"), VERSION)
        record = schema.convert(migrations.model(data), ModelRecord)
        problem, rules, formulas = _problem(record), [], []
        for key, (noun, weight) in _LISTS.items():
            for number, entry in enumerate(getattr(record, key), 1):
                with at(f"{noun} {number}"):
                    own = RuleRecord(entry) if isinstance(entry, str) else schema.convert(entry, RuleRecord)
                    rule = Rule.read(own.formula, problem)
                    support = _support(own, rule, record)
                if key == "undecided" and not support:
                    support = [Support(Standing.UNDECIDED)]
                rules.append(rule.with_support(*support, weight=own.weight or weight))
                formulas += [own.formula] if key == "rules" else []
        if not (account := record.account):
            return problem, rules, None
        sizes = tuple({problem.resolved(parse(k)): size for k, size in own.items()} for own in record.sizes)
        is_intact = record.checksum == _checksum(record, formulas)
        return problem, rules, replace(account, sizes=sizes, status=account.status if is_intact else EDITED)


def _problem(record: ModelRecord) -> Problem:
    if record.team:
        return Period.last(record.team)
    if not record.problem:
        raise InputError("it has no `problem`")
    return schema.read_problem(schema.in_order(record.problem, record.order))


def _support(record: RuleRecord, rule: Rule, model: ModelRecord) -> list[Support]:
    counts = [
        schema.convert(each.get("times", 1), Annotated[int, msgspec.Meta(ge=1)]) for each in record.support
    ]
    entries = [schema.convert(each, Support) for each in record.support]
    if record.checksum != _rule_checksum(record.formula, model):
        return []
    if len(entries) == 1 or sum(counts) != len(rule.constraints):
        return entries if len(entries) == 1 else []
    return [each for each, count in zip(entries, counts, strict=True) for _ in range(count)]


def _laid_out(data: Any, depth: int = 0) -> str:
    """JSON with a line for each variable, formula and note, so that it reads and compares well."""
    if isinstance(data, dict) and data and depth < 3:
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

"""The model file: a problem, its rules and their account, as versioned JSON."""

import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import groupby
from typing import Annotated, Any

import msgspec

from conacq.errors import InputError
from conacq.files import migrations, schema
from conacq.files.schema import RULE_LISTS, Json
from conacq.files.storage import FilePath, at, decode, json_object, read_bytes, replace_text
from conacq.formulas.parsing import parse
from conacq.formulas.printing import printed
from conacq.rosters.period import Period
from conacq.rosters.team import Team
from conacq.rules.account import CHANGED, Account, Standing, Support
from conacq.rules.problem import Problem
from conacq.rules.rule import HABIT_WEIGHT, UNDECIDED_WEIGHT, Rule

FORMAT = "conacq model"
VERSION = 3
EDITED = "edited"  # the status of a model that is no longer the one that was learned

_USUAL_WEIGHTS = {"rules": 0, "habits": HABIT_WEIGHT, "undecided": UNDECIDED_WEIGHT}
_Positive = Annotated[int, msgspec.Meta(ge=1, le=10**6)]


class RuleRecord(schema.Record):
    """An entry of `support` stands for so many `times` of consecutive constraints, or for the whole rule."""

    formula: str
    comment: str = ""
    weight: _Positive | None = None
    support: Sequence[Json] = ()
    checksum: str = ""


class ModelRecord(schema.Record, kw_only=True):
    """It has a `problem` or, for rosters, a `team`. Each rule is checked apart, so that an error names it."""

    format: str
    version: int
    problem: schema.ProblemRecord | None = None
    order: list[str] | None = None  # of the variables, since tools that rewrite JSON may sort their keys
    team: Team | None = None
    rules: Sequence[Any]
    habits: Sequence[Any] = ()
    undecided: Sequence[Any] = ()
    account: Account | None = None
    sizes: Sequence[dict[str, int]] = ()
    checksum: str = ""


def save(path: FilePath, problem: Problem, rules: Sequence[Rule], account: Account | None) -> None:
    """Write a model in one step."""
    data: Json = {"format": FORMAT, "version": VERSION}
    if isinstance(problem, Period):
        data["team"] = problem.team
    else:
        data["problem"] = schema.problem_record(problem)
        data["order"] = [variable.name for variable in problem.variables]
    data["rules"] = []
    for rule in rules:
        key = "habits" if rule.weight else "rules"
        if rule.weight and rule.standing is Standing.UNDECIDED:
            key = "undecided"
        weight = None if rule.weight == _USUAL_WEIGHTS[key] else rule.weight
        data.setdefault(key, []).append(RuleRecord(rule.formula, str(rule), weight, _support_entries(rule)))
    if account:
        data["account"] = _without_defaults(replace(account, sizes=()))
        if account.sizes:
            data["sizes"] = [{printed(term): size for term, size in own.items()} for own in account.sizes]
    data = schema.plain(data)
    for part, checksum in _checksums(data):
        if part.get("support") or part.get("account"):
            part["checksum"] = checksum
    replace_text(path, _laid_out(data) + "\n")


def _support_entries(rule: Rule) -> tuple[Json, ...]:
    runs = [(_without_defaults(each), len(list(alike))) for each, alike in groupby(rule.support)]
    return tuple(entry | {"times": times} if times > 1 and runs[1:] else entry for entry, times in runs)


def _without_defaults(record: Account | Support) -> Json:
    return {key: value for key, value in asdict(record).items() if value != getattr(type(record), key, ...)}


def _checksums(data: Json) -> Iterator[tuple[Json, str]]:
    """Each rule and then the whole model, with a short digest of what its evidence is about."""

    def digest(*parts: Any) -> str:
        return f"{zlib.crc32(json.dumps(parts, sort_keys=True).encode()):08x}"

    problem = data.get("problem")
    given = problem.get("data", {}) if isinstance(problem, dict) else {}
    hard = []
    for key in RULE_LISTS:
        for entry in schema.convert(data.get(key, []), list, key):
            rule = entry if isinstance(entry, dict) else {"formula": entry}
            if key == "rules":
                hard.append(digest(rule.get("formula"), given))
            yield rule, hard[-1] if key == "rules" else digest(rule.get("formula"), given, key)
    yield data, digest(problem, sorted(hard))


def is_model(path: FilePath) -> bool:
    """Whether a file is meant as a model, even if it is damaged."""
    with suppress(InputError):
        return os.path.isfile(path) and f'"{FORMAT}"' in decode(read_bytes(path))
    return False


def load(path: FilePath) -> tuple[Problem, list[Rule], Account | None]:
    """Read a model of any version. What was edited by hand loses its evidence."""
    with at(path):
        data = json_object(decode(read_bytes(path)))
        if data is None or data.get("format") != FORMAT:
            raise InputError("it is not a model file; `conacq learn -o FILE` and Model.save write one")
        schema.check_version(data.get("version"), VERSION)
        if migrations.has_checksums(data):
            _mark_edits(data)
        record = schema.convert(migrations.model(data), ModelRecord)
        if record.team:
            problem: Problem = Period.last(record.team)
        elif record.problem:
            problem = schema.read_problem(schema.in_order(record.problem, record.order))
        else:
            raise InputError("it has no `problem`")
        rules = []
        for key, noun in RULE_LISTS.items():
            for number, entry in enumerate(getattr(record, key), 1):
                with at(f"{noun} {number}"):
                    rules.append(_rule(entry, key, problem))
        sizes = tuple({problem.resolved(parse(k)): size for k, size in own.items()} for own in record.sizes)
        return problem, rules, record.account and replace(record.account, sizes=sizes)


def _mark_edits(data: Json) -> None:
    """Replace the evidence that a checksum no longer fits. If none fits, it is the data that has changed."""
    *rules, (_, whole) = _checksums(data)
    stale = [rule for rule, checksum in rules if rule.get("support") and rule.get("checksum") != checksum]
    has_data = isinstance(data.get("problem"), dict) and data["problem"].get("data")
    is_new_data = has_data and len(stale) == sum(bool(rule.get("support")) for rule, _ in rules) > 1
    for rule in stale:
        is_personal = any(f"'{each}'" in repr(rule["support"]) for each in ("given", "confirmed"))
        if is_new_data:
            rule["support"] = [{"standing": Standing.GIVEN if is_personal else Standing.CARRIED}]
        else:
            rule["support"] = [{"standing": Standing.GIVEN, "summary": CHANGED}]
    if data.get("checksum") != whole and isinstance(data.get("account"), dict):
        data["account"]["status"] = EDITED


def _rule(entry: Any, key: str, problem: Problem) -> Rule:
    record = RuleRecord(entry) if isinstance(entry, str) else schema.convert(entry, RuleRecord)
    rule = Rule.read(record.formula, problem)
    support = [schema.convert(each, Support) for each in record.support]
    if len(support) > 1:
        counts = [schema.convert(each.get("times", 1), _Positive, "times") for each in record.support]
        fits = sum(counts) == len(rule.constraints)
        support = [each for each, count in zip(support, counts, strict=True) if fits for _ in range(count)]
    if key == "undecided" and not any(each.standing is Standing.UNDECIDED for each in support):
        support = [Support(Standing.UNDECIDED)]
    return rule.with_support(*support, weight=record.weight or _USUAL_WEIGHTS[key])


def _laid_out(data: Any, depth: int = 0) -> str:
    """JSON with a line for each variable, formula and note, so that it reads and compares well."""
    if isinstance(data, dict) and data and depth < 3:
        brackets = "{}"
        lines = [f"{_laid_out(key)}: {_laid_out(value, depth + 1)}" for key, value in data.items()]
    elif isinstance(data, list | tuple) and data and depth < 3 and not isinstance(data[0], int):
        brackets = "[]"
        lines = [_laid_out(each, depth + 1) for each in data]
    else:
        return json.dumps(data, ensure_ascii=False)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {line}" for line in lines) + indent + brackets[1]

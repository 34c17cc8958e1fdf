"""Turn what earlier releases stored into what this one stores. No other module knows the older formats.

Version 1 of the model file has a record for each constraint, with cells as places in the flat list of cells.
Version 2 has formulas, but a roster's rule is a record of fields, in its model and in a journal.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Annotated, Any, Literal

from msgspec import Meta

from conacq import limits
from conacq.errors import InputError
from conacq.files import schema
from conacq.files.storage import at
from conacq.formulas.algebra import Bounds
from conacq.formulas.parsing import about
from conacq.formulas.printing import printed
from conacq.formulas.term import SLOTS, arity, constant, node
from conacq.problems.constraint import Constraint
from conacq.problems.places import cells_term
from conacq.problems.variables import Cell
from conacq.rosters.forms import FORMS
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.successions import Succession
from conacq.rosters.period import Period
from conacq.rosters.roster import Weekday
from conacq.rosters.team import Codes, Team
from conacq.rules.generalise import generalise
from conacq.rules.problem import Problem
from conacq.rules.relations import parse_relation, parse_term

Json = dict[str, Any]
_End = Annotated[int, Meta(ge=-limits.INTERMEDIATE * limits.CELLS, le=limits.INTERMEDIATE * limits.CELLS)]
_Places = Annotated[list[int], Meta(min_length=1)]
_Count = Annotated[int, Meta(ge=0, le=limits.INTERMEDIATE)]


class _Relation(schema.Record, tag_field="kind", tag="relation"):
    relation: str
    cells: _Places
    comment: str = ""


class _AllDifferent(schema.Record, tag_field="kind", tag="all different"):
    scopes: Annotated[list[_Places], Meta(min_length=2)]
    term: str = "x"
    comment: str = ""


class _Tally(schema.Record, tag_field="kind", tag="tally"):
    cells: _Places
    counted: int | str | None = None
    low: _End | None = None
    high: _End | None = None
    comment: str = ""


class _RosterRule(schema.Record):
    """In a journal, "any shift" and "any day off" stand for the team's codes."""

    kind: str
    codes: Codes | str = ()
    steps: tuple[Codes | str, ...] = ()
    at_least: _Count | None = None
    at_most: _Count | None = None
    who: tuple[str, ...] = ()
    but: tuple[str, ...] = ()
    weekdays: tuple[Weekday, ...] = ()
    per: Literal["week", "period"] = "week"


def model(data: Json) -> Json:
    """The contents of a model file of any version, as version 3 has them."""
    if data["version"] > 2:
        return data
    return _roster_model(data) if "team" in data else _general_model(data)


def verdict(data: Json, problem: Problem) -> Json:
    """A verdict of a journal, with formulas. One about rosters that does not fit the problem gets none."""
    for key in (key for key in ("rule", "instead") if isinstance(data.get(key), dict)):
        record, data[key] = data[key], ""
        if isinstance(problem, Period):
            with suppress(InputError):
                data[key] = printed(_form(record, problem.team).term(problem.team))
    return data


def _general_model(data: Json) -> Json:
    stated = dict(schema.convert(data.get("problem"), Json))
    rules = schema.convert(data.get("rules", []), list)
    account = schema.convert(data.get("account"), Json | None)
    records = [each.get("formula") if isinstance(each, dict) else each for each in rules]
    bare = {key: stated[key] for key in ("variables", "domain", "data") if key in stated}
    order = schema.convert(data.get("order"), list[str] | None)
    problem = schema.read_problem(schema.in_order(schema.convert(bare, schema.ProblemRecord), order))
    is_intact = data.get("checksum") == _checksum(stated, records)
    if "known" in stated:
        stated["known"] = [_formula(each, problem) for each in schema.convert(stated["known"], list)]
    for key in {"groups", "scopes"} & stated.keys():
        groups = schema.convert(stated[key], list[str | list[str | int]] | None)
        stated[key] = groups and [_labels(each, problem) for each in groups]
    if data["version"] == 1:
        rules, is_intact = _joined(data.pop("constraints", None), account, problem, stated), True
    for number, each in enumerate(rules, 1):
        if isinstance(each, dict) and "formula" in each:
            with at(f"rule {number}"):
                each["formula"] = _formula(each["formula"], problem)
    data.pop("constraint_order", None)
    if account:
        data |= {"account": account, "habits": account.pop("habits", []), "sizes": account.pop("sizes", [])}
    if is_intact:
        formulas = [each["formula"] if isinstance(each, dict) else each for each in rules]
        data["checksum"] = _checksum(schema.convert(stated, schema.ProblemRecord), formulas)
    return data | {"problem": stated, "rules": rules}


def _checksum(problem: Json | schema.ProblemRecord | None, formulas: Sequence[Any]) -> str:
    data = schema.plain(problem or {}).get("data", {})
    return schema.checksum(problem, sorted(schema.checksum(each, data) for each in formulas))


def _joined(records: Any, account: Json | None, problem: Problem, stated: Json) -> list[Json]:
    """The rules of the constraints of version 1, each with the support that the account has for them."""
    constraints = []
    for number, each in enumerate(schema.convert(records, list), 1):
        with at(f"constraint {number}"):
            constraints.append(_constraint(each, problem))
    support = schema.convert(account.pop("support", None), list) if account else []
    if account and len(support) != len(constraints):
        raise InputError(
            f"the account supports {len(support)} constraints, but there are {len(constraints)}; "
            "delete the account if you have edited them"
        )
    own = dict(zip(constraints, support, strict=False))
    return [
        {
            "formula": rule.formula,
            "support": [own[each] for each in rule.constraints if own],
            "checksum": schema.checksum(rule.formula, stated.get("data", {})),
        }
        for rule in generalise(problem, list(dict.fromkeys(constraints)))
    ]


def _formula(entry: Any, problem: Problem) -> str:
    return entry if isinstance(entry, str) else _constraint(entry, problem).formula


def _constraint(entry: Any, problem: Problem) -> Constraint:
    match record := schema.convert(entry, str | _Relation | _AllDifferent | _Tally):
        case _Relation():
            relation = parse_relation(record.relation, problem.codes)
            if arity(relation) != len(record.cells):
                raise InputError(
                    f"{record.relation} is over {arity(relation)} cells, not {len(record.cells)}"
                )
            return Constraint(relation, _cells(record.cells, problem)).checked()
        case _AllDifferent():
            with about("term", record.term):
                term = parse_term(record.term, problem.codes)
            if 2 * arity(term) > len(SLOTS) or any(len(scope) != arity(term) for scope in record.scopes):
                raise InputError(f"the term {record.term} must be over one or two cells, as each scope is")
            return Constraint.all_different([_cells(each, problem) for each in record.scopes], term).checked()
        case _Tally():
            if record.low is None and record.high is None:
                raise InputError("a Sum or a Count needs a bound")
            cells = cells_term(_cells(record.cells, problem))
            measure = node("Sum", cells) if record.counted is None else node("Count", cells, record.counted)
            ends = (None if end is None else constant(end) for end in (record.low, record.high))
            return problem.constraint(printed(Bounds(measure, *ends).statement))
    return problem.constraint(record)


def _labels(group: str | list[str | int], problem: Problem) -> str | list[str]:
    if isinstance(group, str):
        return group
    return [each if isinstance(each, str) else _cells([each], problem)[0].label for each in group]


def _cells(places: Sequence[int], problem: Problem) -> tuple[Cell, ...]:
    for place in places:
        if not 0 <= place < len(problem.cells):
            raise InputError(f"there is no cell {place}; the cells run from 0 to {len(problem.cells) - 1}")
    return tuple(problem.cells[place] for place in places)


def _roster_model(data: Json) -> Json:
    fields = schema.convert(data["team"], Json)
    fields.pop("gaps", None)
    fields["workload"] = schema.convert(data.pop("workload", {}), Json)
    has_doubles = fields["workload"].pop("doubles", False)
    team = schema.convert(fields, Team)
    team = team.changed(doubles=tuple(combinations(team.shifts, 2)) if has_doubles else ())
    periods = data.pop("periods", 0)
    for key, noun in {"rules": "rule", "habits": "habit", "undecided": "undecided rule"}.items():
        findings, data[key] = schema.convert(data.get(key, []), list[Json]), []
        for number, finding in enumerate(findings, 1):
            with at(f"{noun} {number}"):
                data[key].append(_roster_rule(finding, team, periods, key == "undecided"))
    account = {"status": data.pop("status", "incomplete"), "solutions": periods, "non_solutions": 0}
    account |= {"queries": 0, "verdicts": data.pop("questions", 0)}
    account |= {key: data.pop(key, ()) for key in ("notes", "set_aside")}
    checksum = _checksum(None, [each["formula"] for each in data["rules"]])
    return data | {"team": schema.plain(team), "account": account, "checksum": checksum}


def _roster_rule(finding: Json, team: Team, periods: int, is_undecided: bool) -> Json:
    """A rule that its comment no longer states has been edited, and loses its evidence."""
    form = _form(finding.get("rule"), team)
    formula = printed(form.term(team))
    if finding.get("comment") != form.sentence(team):
        return {"formula": formula}
    support = {"standing": "undecided" if is_undecided else finding.get("standing", "given")}
    support |= {"solutions": periods, "summary": finding.get("evidence", "")}
    support |= {key: finding[key] for key in ("exceptions", "strength") if key in finding}
    return {"formula": formula, "support": [support], "checksum": schema.checksum(formula, {})}


def _form(entry: Any, team: Team) -> Form:
    record = schema.convert(entry, _RosterRule)
    named = {"any shift": team.shifts, "any day off": team.rest}
    codes, *steps = (
        named.get(each, (each,)) if isinstance(each, str) else each for each in (record.codes, *record.steps)
    )
    is_weekly = record.per == "week" and record.kind in ("total", "hours")
    kind = {each.__name__.lower(): each for each in FORMS}.get("weekly" * is_weekly + record.kind)
    if kind is None:
        raise InputError(f"{record.kind!r} is no kind of roster rule")
    fields = {key: getattr(record, key) for key in ("at_least", "at_most", "who", "but", "weekdays")}
    form = Succession(steps=tuple(steps), **fields) if kind is Succession else kind(codes=codes, **fields)
    form.check(team)
    return form

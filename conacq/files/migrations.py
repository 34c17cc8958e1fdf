"""Turn what earlier releases stored into what this one stores. No other module knows the older formats.

Version 1 of the model file has a record for each constraint, with cells as places in the flat list of cells.
Version 2 has formulas, but a roster's rule is a record of fields, in its model and in a journal.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Annotated, Any, Literal

from msgspec import Meta

from conacq import limits
from conacq.errors import InputError
from conacq.files import schema
from conacq.files.schema import RULE_LISTS, Json, convert
from conacq.files.storage import at
from conacq.formulas.parsing import about
from conacq.formulas.printing import printed
from conacq.formulas.term import SLOTS, arity, node
from conacq.problems.constraint import Constraint
from conacq.problems.places import cells_term
from conacq.problems.variables import Cell
from conacq.rosters.forms import FORMS
from conacq.rosters.forms.form import Form
from conacq.rosters.period import Period
from conacq.rosters.roster import Weekday
from conacq.rosters.team import Codes, Team
from conacq.rules.account import CHANGED
from conacq.rules.generalise import generalise
from conacq.rules.problem import Problem, parse_relation, parse_term

_Places = Annotated[list[int], Meta(min_length=1)]
_Count = Annotated[int, Meta(ge=0, le=limits.INTERMEDIATE)]


class _ConstraintRecord(schema.Record):
    kind: Literal["relation", "all different", "tally"]
    relation: str = ""
    cells: _Places | None = None
    scopes: Sequence[_Places] = ()
    term: str = "x"
    counted: int | str | None = None
    low: int | None = None
    high: int | None = None
    comment: str = ""


class _RosterRecord(schema.Record):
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


def has_checksums(data: Json) -> bool:
    """Whether a model file shows by checksums what was edited."""
    return bool(data["version"] > (2 if "team" in data else 1))


def model(data: Json) -> Json:
    """The contents of a model file of any version, as version 3 has them."""
    if data["version"] > 2:
        return data
    return _roster_model(data) if "team" in data else _general_model(data)


def journal_header(start: bytes, version: int) -> bytes:
    """The start of a journal's header, which a kill may have cut short, as a newer `version` has it."""
    return re.sub(rb'(?<="version":)[12]\b', b"%d" % version, start)


def verdict(data: Json, problem: Problem) -> Json:
    """A verdict of a journal, with formulas. One about rosters that does not fit the problem gets none."""
    for key in (key for key in ("rule", "instead") if isinstance(data.get(key), dict)):
        record, data[key] = data[key], ""
        if isinstance(problem, Period):
            with suppress(InputError):
                data[key] = printed(_form(record, problem.team).term(problem.team))
    return data


def _general_model(data: Json) -> Json:
    data["problem"] = stated = convert(data.get("problem"), Json, "problem")
    bare = convert(
        {k: stated[k] for k in ("variables", "domain", "data") if k in stated}, schema.ProblemRecord
    )
    problem = schema.read_problem(
        schema.in_order(bare, convert(data.get("order"), list[str] | None, "order"))
    )
    stated["known"] = [_formula(each, problem) for each in convert(stated.get("known", []), list, "known")]
    for key in {"groups", "scopes"} & stated.keys():
        stated[key] = convert(stated[key], list[str | list[str | int]] | None, key)
        for group in (group for group in stated[key] or () if isinstance(group, list)):
            group[:] = [k if isinstance(k, str) else _cells([k], problem)[0].label for k in group]
    data["account"] = account = convert(data.get("account"), Json | None, "account")
    if data["version"] == 1:
        data["rules"] = _joined(convert(data.pop("constraints", None), list, "constraints"), account, problem)
    for number, each in enumerate(convert(data.get("rules"), list, "rules"), 1):
        if isinstance(each, dict) and "formula" in each:
            with at(f"rule {number}"):
                each["formula"] = _formula(each["formula"], problem)
    data.pop("constraint_order", None)
    if account:
        habits = convert(account.pop("habits", []), list[str], "habits")
        data["habits"] = [{"formula": each, "support": [{"standing": "confirmed"}]} for each in habits]
        data["sizes"] = account.pop("sizes", [])
    return data


def _joined(records: list[Any], account: Json | None, problem: Problem) -> list[Json]:
    """The rules of the constraints of version 1, each with the support that the account has for them."""
    constraints = []
    for number, each in enumerate(records, 1):
        with at(f"constraint {number}"):
            constraints.append(_constraint(each, problem))
    support = convert(account.pop("support", None), list, "support") if account else []
    if account and len(support) != len(constraints):
        raise InputError(
            f"the account supports {len(support)} constraints, but there are {len(constraints)}; "
            "delete the account if you have edited them"
        )
    own = dict(zip(constraints, support, strict=False))
    rules = generalise(problem, list(dict.fromkeys(constraints)))
    return [{"formula": each.formula, "support": [own[k] for k in each.constraints if own]} for each in rules]


def _formula(entry: Any, problem: Problem) -> str:
    return entry if isinstance(entry, str) else _constraint(entry, problem).formula


def _constraint(entry: Any, problem: Problem) -> Constraint:
    record = convert(entry, str | _ConstraintRecord)
    if isinstance(record, str):
        return problem.constraint(record)
    if record.kind == "all different":
        with about("term", record.term):
            term = parse_term(record.term, problem.codes)
        if (
            len(record.scopes) < 2
            or 2 * arity(term) > len(SLOTS)
            or {*map(len, record.scopes)} != {arity(term)}
        ):
            raise InputError(f"it needs two scopes or more, each of the one or two cells of {record.term}")
        return Constraint.all_different([_cells(each, problem) for each in record.scopes], term).checked()
    cells = _cells(record.cells or (), problem)
    if record.kind == "relation":
        relation = parse_relation(record.relation, problem.codes)
        if arity(relation) != len(cells):
            raise InputError(f"{record.relation} is over {arity(relation)} cells, not {len(cells)}")
        return Constraint(relation, cells).checked()
    if not cells or len(set(cells)) < len(cells) or (record.low is None and record.high is None):
        raise InputError("a Sum or a Count needs a bound and some cells, each once")
    own = cells_term(cells)
    measure = printed(node("Sum", own) if record.counted is None else node("Count", own, record.counted))
    return problem.constraint(
        " <= ".join(str(k) for k in (record.low, measure, record.high) if k is not None)
    )


def _cells(places: Sequence[int], problem: Problem) -> tuple[Cell, ...]:
    for place in places:
        if not 0 <= place < len(problem.cells):
            raise InputError(f"there is no cell {place}; the cells run from 0 to {len(problem.cells) - 1}")
    return tuple(problem.cells[place] for place in places)


def _roster_model(data: Json) -> Json:
    fields = convert(data["team"], Json, "team")
    fields.pop("gaps", None)
    fields["workload"] = convert(data.pop("workload", {}), Json, "workload")
    has_doubles = fields["workload"].pop("doubles", False)
    team = convert(fields, Team, "team")
    if has_doubles:
        team = team.changed(doubles=tuple(combinations(team.shifts, 2)))
    data["team"] = schema.plain(team)
    data["account"] = {key: data.pop(key, ()) for key in ("notes", "set_aside")}
    data["account"] |= {"status": data.pop("status", "incomplete"), "verdicts": data.pop("questions", 0)}
    data["account"] |= {"solutions": (periods := data.pop("periods", 0)), "non_solutions": 0, "queries": 0}
    for key, noun in RULE_LISTS.items():
        data[key] = convert(data.get(key, []), list[Json], key)
        for number, finding in enumerate(data[key], 1):
            with at(f"{noun} {number}"):
                form = _form(finding.pop("rule", None), team)
            support = {"standing": finding.pop("standing", "given"), "summary": finding.pop("evidence", "")}
            support |= {key: finding.pop(key) for key in ("exceptions", "strength") if key in finding}
            if key == "undecided":
                support["standing"] = "undecided"
            elif support["standing"] == "undecided" or (key, support["standing"]) == ("habits", "likely"):
                support["standing"] = "given"  # A person has moved it there.
            finding["formula"] = printed(form.term(team))
            # A rule that its comment does not state has been edited, and loses its evidence.
            if finding.get("comment") == form.sentence(team):
                finding["support"] = [support | {"solutions": periods}]
            elif finding.get("comment"):
                finding["support"] = [{"standing": "given", "summary": CHANGED}]
    return data


def _form(entry: Any, team: Team) -> Form:
    record = convert(entry, _RosterRecord)
    is_weekly = record.per == "week" and record.kind in ("total", "hours")
    kind = {each.__name__.lower(): each for each in FORMS}.get(
        f"weekly{record.kind}" if is_weekly else record.kind
    )
    if kind is None:
        raise InputError(f"{record.kind!r} is no kind of roster rule")
    named = {"any shift": team.shifts, "any day off": team.rest}
    codes, *steps = (named.get(k, (k,)) if isinstance(k, str) else k for k in (record.codes, *record.steps))
    fields = {key: getattr(record, key) for key in ("at_least", "at_most", "who", "but", "weekdays")}
    form = kind(**fields, **({"steps": tuple(steps)} if record.kind == "succession" else {"codes": codes}))
    form.check(team)
    return form

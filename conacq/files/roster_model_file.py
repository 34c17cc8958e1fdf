"""A model file that is about rosters. Its rules are records, and their formulas follow from them."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.storage import at
from conacq.rosters.kinds import Hours, Rest
from conacq.rosters.model import Finding, RosterModel
from conacq.rosters.rule import RosterRule
from conacq.rosters.team import Team

_LAST_DAY = date(9000, 1, 1).toordinal()  # It leaves room for a period after it.
_LISTS = {"rules": "rule", "habits": "habit", "undecided": "undecided rule"}


def read(data: dict[str, Any]) -> RosterModel:
    team = schema.convert(data["team"], Team)
    with at("team"):
        _check_team(team)
    lists = {key: tuple(_findings(data.get(key, []), noun, team)) for key, noun in _LISTS.items()}
    others = {key: value for key, value in data.items() if key not in ("format", "version", *_LISTS)}
    return replace(schema.convert(others | {"rules": []}, RosterModel), **lists)


def _check_team(team: Team) -> None:
    for key in ("shifts", "staff", "days"):
        if not getattr(team, key):
            raise InputError(f"`{key}` is empty")
    if len({*team.shifts, *team.rest}) < len(team.shifts) + len(team.rest):
        raise InputError("a code is listed twice among the shifts, the leave and 'off'")
    if list(team.days) != sorted(set(team.days)) or team.days[0] < 1 or team.days[-1] > _LAST_DAY:
        raise InputError("`days` must be the ascending numbers of some days, as `conacq learn` wrote them")
    if len(team.labels) != len(team.days):
        raise InputError("`labels` needs one heading for each of the `days`")
    if min(team.lengths, default=1) < 1:
        raise InputError("`lengths` are numbers of days, from 1")


def _check_rule(rule: RosterRule, team: Team) -> None:
    for code in rule.named_codes:
        if code not in (*team.shifts, *team.rest):
            raise InputError(f"{code!r} is none of the team's shifts, its leave, or 'off'")
    if isinstance(rule, Hours) and not any(rule.weights(team)):
        raise InputError("it counts hours, but the team has no `hours` for its shifts")
    if isinstance(rule, Rest) and not rule.timed(team):
        raise InputError("it is about hours of rest, but the team has no `times` for its shifts")


def _findings(records: Any, noun: str, team: Team) -> Sequence[Finding]:
    """A rule that its comment no longer states has been edited, and loses its evidence."""
    findings = []
    for number, record in enumerate(schema.convert(records, list), 1):
        with at(f"{noun} {number}"):
            finding = schema.convert(record, Finding)
            _check_rule(finding.rule, team)
        sentence = finding.rule.sentence(team)
        findings.append(finding if finding.comment == sentence else Finding(finding.rule, sentence))
    return findings

"""A model file that is about rosters. Its rules are records, and their formulas follow from them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.storage import at
from conacq.rosters.model import Finding, RosterModel
from conacq.rosters.team import Team

_LISTS = {"rules": "rule", "habits": "habit", "undecided": "undecided rule"}


def read(data: dict[str, Any]) -> RosterModel:
    team = schema.convert(data["team"], Team)
    lists = {key: tuple(_findings(data.get(key, []), noun, team)) for key, noun in _LISTS.items()}
    others = {key: value for key, value in data.items() if key not in ("format", "version", *_LISTS)}
    return replace(schema.convert(others | {"rules": []}, RosterModel), **lists)


def _findings(records: Any, noun: str, team: Team) -> Sequence[Finding]:
    """A rule that its comment no longer states has been edited, and loses its evidence."""
    findings = []
    for number, record in enumerate(schema.convert(records, list), 1):
        with at(f"{noun} {number}"):
            finding = schema.convert(record, Finding)
            if unknown := [
                code for code in finding.rule.named_codes if code not in (*team.shifts, *team.rest)
            ]:
                raise InputError(f"{unknown[0]!r} is none of the team's shifts, its leave, or 'off'")
        sentence = finding.rule.sentence(team)
        findings.append(finding if finding.comment == sentence else Finding(finding.rule, sentence))
    return findings

"""The roster rules that a person may mean, by the cells that they mark or by the words that they type."""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import product
from typing import Any

from conacq.rosters import words
from conacq.rosters.faults import faults
from conacq.rosters.kinds import AnyRule, Ban, Cover, Hours, OneShift, Rest, Run, Succession, Total, Weekends
from conacq.rosters.period import WEEKDAYS, Weekday
from conacq.rosters.team import Codes, Team
from conacq.rosters.timeline import Timeline

Cell = tuple[int | None, int]  # a person, or None for everyone, and a day
_SYNONYMS = {
    "most": r"max\w*|no more|not more|more than|up to",
    "least": r"min\w*|no fewer|no less",
    "never": r"no|not|nobody|cannot",
}


def explaining(roster: Timeline, cells: Sequence[Cell], candidates: Sequence[AnyRule]) -> list[AnyRule]:
    """The candidates that some marked cells break, and then the plainest rules against just those cells."""
    own_cells = sorted((person, day) for person, day in cells if person is not None)
    marked = {(roster.people[person], day) for person, day in own_cells}
    days = {day for _, day in cells}

    def share(rule: AnyRule) -> float:
        """How well the best of its faults and the marked cells coincide."""
        found = faults([rule], roster)
        own = [
            {(fault.person, day) for day in fault.days} if fault.person else set(fault.days)
            for fault in found
        ]
        theirs: set[object] = set(marked if rule.personal else days)
        return max((len(each & theirs) / len(each | theirs) for each in own), default=0)

    shares = {rule: share(rule) for rule in candidates}
    return [
        *sorted(filter(shares.__getitem__, shares), key=lambda rule: -shares[rule]),
        *(_against(roster, own_cells) if own_cells else ()),
    ]


def _against(roster: Timeline, cells: Sequence[tuple[int, int]]) -> Iterator[AnyRule]:
    team, (person, first) = roster.team, cells[0]
    steps = tuple(_state(roster.held(*cell), team) for cell in cells)
    if len(cells) > 1 and list(cells) == [(person, first + k) for k in range(len(cells))]:
        if len(set(steps)) == 1 or (team.rest not in steps and len(cells) > 3):
            yield Run(codes=steps[0] if len(set(steps)) == 1 else team.shifts, at_most=len(cells) - 1)
        else:
            yield Succession(steps=steps)
    if len(set(steps)) == 1 and steps[0] != team.rest:
        yield Ban(codes=steps[0], who=tuple(dict.fromkeys(roster.people[each] for each, _ in cells)))
    if len(cells) == 1 and steps[0] != team.rest and not team.weekly:
        yield Ban(
            codes=team.shifts, who=(roster.people[person],), weekdays=(WEEKDAYS[roster.weekday[first]],)
        )


def _state(held: list[str], team: Team) -> Codes:
    return (held[0],) if held[0] in team.shifts else team.rest


def resembling(text: str, history: Timeline) -> list[AnyRule]:
    """The rules over the people, shifts, weekdays and numbers in a text, the most like it first."""
    team = history.team

    def place(name: str) -> int:
        found = re.search(rf"(?<!\w){re.escape(name)}s?(?!\w)", text, re.IGNORECASE if len(name) > 1 else 0)
        return found.start() if found else -1

    labels = {
        label: (label, words.people(label, team), label.partition(": ")[2])
        for label in [*history.groups, *team.staff]
    }
    who = tuple(
        label
        for label, names in labels.items()
        if any(place(name) >= 0 for name in names if name and not name.isdecimal())
    )
    shifts = tuple(sorted((shift for shift in team.shifts if place(shift) >= 0), key=place))
    numbers = [int(digits) for digits in re.findall(r"(?<![\w:])\d{1,4}(?![\w:])", text)]
    rules = dict.fromkeys(_rules(team, who, shifts, _weekdays(text), numbers))
    return sorted(
        rules, key=lambda rule: -SequenceMatcher(None, _words(text), _words(rule.sentence(team))).ratio()
    )


def _weekdays(text: str) -> tuple[Weekday, ...]:
    named = [
        k
        for k in range(7)
        if re.search(rf"\b({WEEKDAYS[k]}|{calendar.day_name[k]}s?)\b", text, re.IGNORECASE)
    ]
    if len(named) == 2 and re.search(r"\w(-| to )(mon|tue|wed|thu|fri|sat|sun)", text, re.IGNORECASE):
        return WEEKDAYS[named[0] : named[1] + 1]
    parts = {"at weekends": WEEKDAYS[5:], "on weekends": WEEKDAYS[5:], "weekdays": WEEKDAYS[:5]}
    return next(
        (days for phrase, days in parts.items() if phrase in text.lower()), tuple(WEEKDAYS[k] for k in named)
    )


def _rules(
    team: Team, who: tuple[str, ...], shifts: Codes, weekdays: tuple[Weekday, ...], numbers: Sequence[int]
) -> Iterator[AnyRule]:
    codes = tuple(shift for shift in team.shifts if shift in shifts) or team.shifts
    if not numbers:
        yield from (Ban(codes=codes, weekdays=weekdays, who=who), OneShift(who=who))
        yield from [Ban(codes=codes, weekdays=weekdays, but=who)] if who else []
        for first, last in (
            [(shifts[-1:], shifts[:-1]), (shifts[:1], shifts[1:]), (codes, team.rest), (team.rest, codes)]
            if shifts
            else ()
        ):
            for steps in ((first, last), (first, team.rest, last or team.shifts)):
                yield from [Succession(steps=steps, who=who)] if all(steps) else []
    bounds = [{side: number} for number in numbers for side in ("at_least", "at_most")]
    bounds += [{"at_least": min(numbers), "at_most": max(numbers)}] if numbers else []
    forms: list[tuple[Any, dict[str, Any]]]
    forms = [(Cover, {"weekdays": weekdays}), (Run, {}), (Run, {"codes": team.rest}), (Weekends, {})]
    forms += [
        (kind, {"per": per}) for kind in (Total, Hours)[: 1 + bool(team.hours)] for per in ("week", "period")
    ]
    for (kind, fields), ends in product([*forms, (Rest, {})] if team.times else forms, bounds):
        with suppress(ValueError):  # A kind refuses the bounds that mean nothing for it.
            yield kind(**{"codes": codes, "who": who, **fields, **ends})


def _words(text: str) -> list[str]:
    text = text.lower()
    for word, others in _SYNONYMS.items():
        text = re.sub(rf"\b({others})\b", word, text)
    return [word.removesuffix("s") for word in re.findall(r"\w+", text)]

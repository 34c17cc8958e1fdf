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
    "never": r"no|not|nobody|cannot|can.t",
}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SHIFT_NAMES = r"\b(earl(?:y|ies)|lates?|nights?|mornings?|afternoons?|evenings?)\b"


def explaining(
    roster: Timeline, cells: Sequence[Cell], candidates: Sequence[AnyRule], history: Timeline
) -> list[AnyRule]:
    """The candidates that some marked cells break, and the plainest rules against just those cells.

    A candidate comes before the plainest rules if its fault is mostly the marked cells.
    """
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
    broken = sorted(filter(shares.__getitem__, shares), key=lambda rule: -shares[rule])
    return [
        *(rule for rule in broken if shares[rule] > 0.5),
        *(_against(roster, own_cells) if own_cells else _covers(roster, min(days), history)),
        *(rule for rule in broken if shares[rule] <= 0.5),
    ]


def _covers(roster: Timeline, day: int, history: Timeline) -> Iterator[AnyRule]:
    """The staffing of the past that a day falls outside: that of every day first, and of its weekday last."""
    team, weekday = roster.team, WEEKDAYS[roster.weekday[day]]
    alike = WEEKDAYS[:5] if weekday in WEEKDAYS[:5] else WEEKDAYS[5:]
    for weekdays, shift in product([()] if team.weekly else [(), alike, (weekday,)], team.shifts):
        count = int(roster.holding((shift,))[0][:, day].sum())
        same = Cover(codes=(shift,), weekdays=weekdays, at_least=count)
        past = same.observed(history).tolist() or [count]
        if count < min(past):
            yield same.changed(at_least=min(past))
        if count > max(past):
            yield same.changed(at_least=None, at_most=max(past))


def _against(roster: Timeline, cells: Sequence[tuple[int, int]]) -> Iterator[AnyRule]:
    team, (person, first) = roster.team, cells[0]
    steps = tuple(_state(roster.held(*cell), team) for cell in cells)
    if len(cells) > 1 and list(cells) == [(person, first + k) for k in range(len(cells))]:
        if len(set(steps)) == 1 or (team.rest not in steps and len(cells) > 3):
            yield Run(codes=steps[0] if len(set(steps)) == 1 else team.shifts, at_most=len(cells) - 1)
        else:
            yield Succession(steps=steps)
    if len(cells) > 1 and {each for each, _ in cells} == {person}:
        yield from _totals(roster, [day for _, day in cells], steps)
    if len(set(steps)) == 1 and steps[0] != team.rest:
        yield Ban(codes=steps[0], who=tuple(dict.fromkeys(roster.people[each] for each, _ in cells)))
    if len(cells) == 1 and steps[0] != team.rest and not team.weekly:
        yield Ban(
            codes=team.shifts, who=(roster.people[person],), weekdays=(WEEKDAYS[roster.weekday[first]],)
        )


def _totals(roster: Timeline, days: Sequence[int], steps: Sequence[Codes]) -> Iterator[AnyRule]:
    """One person's marked days are too many shifts or, if they fill a week, too few."""
    team = roster.team
    worked = [step for step in steps if step != team.rest]
    is_one_week = not team.weekly and len({roster.week[day] for day in days}) == 1
    if len(worked) > 1:
        codes = worked[0] if len(set(worked)) == 1 else team.shifts
        yield Total(codes=codes, per="week" if is_one_week else "period", at_most=len(worked) - 1)
    if is_one_week and len(worked) < len(days) == len(team.weekdays):
        yield Total(codes=team.shifts, at_least=len(worked) + 1)


def _state(held: list[str], team: Team) -> Codes:
    return (held[0],) if held[0] in team.shifts else team.rest


def resembling(text: str, history: Timeline) -> list[AnyRule]:
    """The rules over the people, shifts, weekdays and numbers in a text, the most like it first."""
    team = history.team
    # A shift whose code is one letter is often called by the word that the letter stands for.
    text = re.sub(
        _SHIFT_NAMES,
        lambda name: initial if (initial := name[0][0].upper()) in team.shifts else name[0],
        text,
        flags=re.IGNORECASE,
    )

    for number, word in enumerate(_NUMBERS, 1):
        text = re.sub(rf"(?<!no )\b{word}\b", str(number), text, flags=re.IGNORECASE)

    def place(name: str) -> int:
        found = re.search(rf"(?<!\w){re.escape(name)}s?(?!\w)", text, re.IGNORECASE if len(name) > 1 else 0)
        return found.start() if found else -1

    labels = {
        label: (label, words.people(label, team), label.partition(": ")[2])
        for label in [*history.groups, *team.staff]
    }
    places = {
        label: max((place(name) for name in names if name and not name.isdecimal()), default=-1)
        for label, names in labels.items()
    }
    split = min((found for found in map(place, ("except", "but")) if found >= 0), default=len(text))
    who = tuple(label for label, found in places.items() if 0 <= found < split)
    but = tuple(label for label, found in places.items() if found > split)
    shifts = tuple(sorted((shift for shift in team.shifts if place(shift) >= 0), key=place))
    numbers = [int(digits) for digits in re.findall(r"(?<![\w:])\d{1,4}(?![\w:])", text)]
    found = _rules(team, who, shifts, _weekdays(text), _bounds(numbers, _words(text)))
    rules = dict.fromkeys(rule.changed(but=rule.but + but) for rule in found)
    rules.pop(Ban(codes=team.shifts), None)  # Nobody means that nobody works.
    return sorted(
        rules, key=lambda rule: -SequenceMatcher(None, _words(text), _words(rule.sentence(team))).ratio()
    )


def _weekdays(text: str) -> tuple[Weekday, ...]:
    places = {
        k: found.start()
        for k in range(7)
        if (found := re.search(rf"\b({WEEKDAYS[k]}|{calendar.day_name[k]}s?)\b", text, re.IGNORECASE))
    }
    named = list(places)
    if len(named) == 2 and re.search(r"\w(-| to )(mon|tue|wed|thu|fri|sat|sun)", text, re.IGNORECASE):
        first, last = sorted(named, key=places.__getitem__)
        named = [k for k in range(7) if (k - first) % 7 <= (last - first) % 7]
    elif re.search(r"\b(at|on|the|works?|do) weekend", text, re.IGNORECASE):
        named = [5, 6]
    elif "weekday" in text.lower():
        named = list(range(5))
    return tuple(WEEKDAYS[k] for k in named)


def _bounds(numbers: Sequence[int], said: Sequence[str]) -> list[dict[str, int]]:
    """The bounds with some numbers, on the side that the words name if they name one."""
    sides = [f"at_{side}" for side in ("least", "most") if side in said]
    single = [{side: number} for number in numbers for side in sides or ("at_least", "at_most")]
    is_range = numbers and len(sides) != 1
    return [*single, *([{"at_least": min(numbers), "at_most": max(numbers)}] if is_range else [])]


def _rules(
    team: Team,
    who: tuple[str, ...],
    shifts: Codes,
    weekdays: tuple[Weekday, ...],
    bounds: list[dict[str, int]],
) -> Iterator[AnyRule]:
    codes = tuple(shift for shift in team.shifts if shift in shifts) or team.shifts
    if not bounds:
        yield Ban(codes=codes, weekdays=weekdays, who=who)
        if who:
            yield Ban(codes=codes, weekdays=weekdays, but=who)
        yield from (Succession(steps=steps, who=who) for steps in _steps(team, shifts))
    if not shifts and {number for ends in bounds for number in ends.values()} & {1, 2}:
        yield OneShift(who=who)
    forms: list[tuple[Any, dict[str, Any]]]
    forms = [(Cover, {"weekdays": weekdays}), (Run, {}), (Run, {"codes": team.rest}), (Weekends, {})]
    forms += [
        (kind, {"per": per}) for kind in (Total, Hours)[: 1 + bool(team.hours)] for per in ("week", "period")
    ]
    for (kind, fields), ends in product([*forms, (Rest, {})] if team.times else forms, bounds):
        with suppress(ValueError):  # A kind refuses the bounds that mean nothing for it.
            yield kind(**{"codes": codes, "who": who, **fields, **ends})


def _steps(team: Team, shifts: Codes) -> Iterator[tuple[Codes, ...]]:
    """The successions of some shifts, which are in the order in which they were named."""
    halves = [(shifts[:cut], shifts[cut:]) for cut in range(1, len(shifts))]
    for first, last in halves or ([(shifts, team.shifts), (shifts, team.rest)] if shifts else []):
        first, last = (tuple(sorted(half, key=[*team.shifts, *team.rest].index)) for half in (first, last))
        yield from ((first, last), (last, first))
        if last != team.rest:
            yield from ((first, team.rest, last), (last, team.rest, first))


def _words(text: str) -> list[str]:
    text = text.lower()
    for word, others in _SYNONYMS.items():
        text = re.sub(rf"\b({others})\b", word, text)
    return [word.removesuffix("s") for word in re.findall(r"\w+", text)]

"""The roster rules that a person may mean, by the cells that they mark or by the words that they type."""

import calendar
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product

from conacq.formulas.term import Ints
from conacq.rosters import words
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.rest import Rest
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import Hours, Total, WeeklyHours, WeeklyTotal
from conacq.rosters.forms.weekends import Weekends
from conacq.rosters.history import History
from conacq.rosters.period import Period
from conacq.rosters.roster import WEEKDAYS, Weekday
from conacq.rosters.team import Codes, Team

_SYNONYMS = {
    "most": r"max\w*|no more|not more|more than|up to",
    "least": r"min\w*|no fewer|no less",
    "never": r"no|not|nobody|cannot|can.t",
}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SHIFT_NAMES = r"\b(earl(?:y|ies)|lates?|nights?|mornings?|afternoons?|evenings?)\b"


def against(period: Period, values: Ints, cells: Sequence[int], history: History) -> Iterator[Form]:
    """The plainest rules against some cells of a roster. All the cells of a day stand for its staffing."""
    team, roster = period.team, History([period], [values])
    people, days = (own.tolist() for own in period.locate(sorted(cells)))
    if len(cells) > 1 and days.count(days[0]) == len(roster.people):
        yield from _covers(roster, days[0], history)
        return
    held = (period.parts[str(period.values[values[cell]])][0] for cell in sorted(cells))
    steps = tuple((code,) if code in team.shifts else team.rest for code in held)
    names = tuple(dict.fromkeys(roster.people[person] for person in people))
    if len(cells) > 1 and len(names) == 1:
        yield from _sequences(team, steps) if days[-1] - days[0] < len(days) else ()
        yield from _totals(team, {(period.roster.days[day] - 1) // 7 for day in days}, steps)
    if len(set(steps)) == 1 and steps[0] != team.rest:
        yield Ban(codes=steps[0], who=names)
    if len(cells) == 1 and steps[0] != team.rest and not team.weekly:
        yield Ban(codes=team.shifts, who=names, weekdays=(WEEKDAYS[roster.weekday[days[0]]],))


def _covers(roster: History, day: int, history: History) -> Iterator[Form]:
    """The staffing of the past that a day falls outside: that of every day first, and of its weekday last."""
    team, weekday = roster.team, WEEKDAYS[roster.weekday[day]]
    alike = WEEKDAYS[:5] if weekday in WEEKDAYS[:5] else WEEKDAYS[5:]
    for weekdays, shift in product([()] if team.weekly else [(), alike, (weekday,)], team.shifts):
        count = int(roster.holding((shift,))[:, day].sum())
        same = Cover(codes=(shift,), weekdays=weekdays, at_least=count)
        past = history.observed(same).tolist() or [count]
        if count < min(past):
            yield same.changed(at_least=min(past))
        if count > max(past):
            yield same.changed(at_least=None, at_most=max(past))


def _sequences(team: Team, steps: tuple[Codes, ...]) -> Iterator[Form]:
    if len(set(steps)) == 1 or (team.rest not in steps and len(steps) > 3):
        yield Run(codes=steps[0] if len(set(steps)) == 1 else team.shifts, at_most=len(steps) - 1)
    else:
        yield Succession(steps=steps)


def _totals(team: Team, weeks: set[int], steps: Sequence[Codes]) -> Iterator[Form]:
    """One person's marked days are too many shifts or, if they fill a week, too few."""
    worked = [step for step in steps if step != team.rest]
    is_one_week = not team.weekly and len(weeks) == 1
    if len(worked) > 1:
        codes = worked[0] if len(set(worked)) == 1 else team.shifts
        yield (WeeklyTotal if is_one_week else Total)(codes=codes, at_most=len(worked) - 1)
    if is_one_week and len(worked) < len(steps) == len(team.weekdays):
        yield WeeklyTotal(codes=team.shifts, at_least=len(worked) + 1)


def resembling(text: str, history: History) -> list[Form]:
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
) -> Iterator[Form]:
    codes = tuple(shift for shift in team.shifts if shift in shifts) or team.shifts
    if not bounds:
        yield Ban(codes=codes, weekdays=weekdays, who=who)
        if who:
            yield Ban(codes=codes, weekdays=weekdays, but=who)
        yield from (Succession(steps=steps, who=who) for steps in _steps(team, shifts))
    if not shifts and {number for ends in bounds for number in ends.values()} & {1, 2}:
        yield OneShift(who=who)
    templates = [Cover(codes=codes, weekdays=weekdays), Run(codes=codes), Run(codes=team.rest), Rest()]
    templates += [form(codes=codes) for form in (Weekends, WeeklyTotal, Total, WeeklyHours, Hours)]
    for template, ends in product(templates, bounds):
        if not (form := template.changed(who=who, **ends)).fault(team):
            yield form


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

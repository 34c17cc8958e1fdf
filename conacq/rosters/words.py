"""The phrases that sentences about rosters are made of."""

import calendar
import re
from collections.abc import Sequence

from conacq.problems.places import listed
from conacq.rosters.roster import DAY_TYPES, HOLIDAY, OFF, WEEKDAYS
from conacq.rosters.team import Codes, Team

_ANSWERS = ("yes", "no", "true", "false")


def people(label: str, team: Team) -> str:
    """A person's name, or a group in the plural, such as "senior staff" for "Grade: senior"."""
    column, _, value = label.partition(": ")
    if not value or label in team.staff:
        return label
    if found := re.fullmatch(r"(part|full)([ -]?time)?", value, re.IGNORECASE):
        return f"{found[1].lower()}-timers"
    is_telling = len(value) > 1 and value[0].isalpha() and value.casefold() not in _ANSWERS
    return f"{value} staff" if is_telling else f"staff with {column} {value}"


def named(labels: Sequence[str], team: Team, conjunction: str = "and") -> str:
    """Some people or groups, such as "Ada and part-timers"."""
    return listed([people(label, team) for label in labels], conjunction)


def subject(who: Sequence[str], but: Sequence[str], team: Team, verb: str, never: bool = False) -> str:
    """Such as "Nobody works", "Part-timers never work" or "Everyone except Ada is"."""
    text = named(who, team) or ("nobody" if never else "everyone")
    plural = len(who) > 1 or any(people(label, team) != label for label in who)
    if not who or people(who[0], team) != who[0]:
        text = capitalised(text)
    if but:
        text += f" except {named(but, team)}"
    adverb = "never " if never and who else ""
    if verb == "be":
        return f"{text} {'are' if plural else 'is'} {adverb}".strip()
    singular = "has" if verb == "have" else f"{verb}s"
    return f"{text} {adverb}{verb if plural else singular}"


def capitalised(text: str) -> str:
    """The text with a capital first letter."""
    return text[:1].upper() + text[1:]


def shifts(codes: Codes, team: Team) -> str:
    """Such as "E or L", or nothing if the codes are all the shifts."""
    work = [code for code in codes if code in team.shifts]
    return "" if set(work) == set(team.shifts) else listed(work, "or")


def shifts_on(codes: Codes, team: Team) -> str:
    """The same before some weekends, such as "N on"."""
    return f"{text} on" if (text := shifts(codes, team)) else ""


def step(codes: Codes, team: Team) -> str:
    """What someone has on a day, such as "N", "any shift" or "a day off"."""
    work = [code for code in codes if code in team.shifts]
    parts = ["any shift"] if len(work) == len(team.shifts) else work
    return listed([*parts, f"a {team.unit} off"] if OFF in codes else parts, "or")


def on_weekdays(weekdays: Sequence[str]) -> str:
    """Such as "at weekends" or "on Mondays and Thursdays"."""
    if DAY_TYPES[HOLIDAY] in weekdays:
        others = [day for day in weekdays if day in WEEKDAYS]
        return f"{on_weekdays(others)} and on public holidays" if others else "on public holidays"
    places = sorted(map(WEEKDAYS.index, weekdays))
    names = [calendar.day_name[place] for place in places]
    if len(places) == len(WEEKDAYS):
        return "on ordinary days"
    if places == [5, 6]:
        return "at weekends"
    if len(places) > 2 and places[-1] - places[0] < len(places):
        return f"from {names[0]} to {names[-1]}"
    return f"on {listed([f'{name}s' for name in names])}"


def a_day(weekdays: Sequence[str], team: Team) -> str:
    """Such as "a Monday", for the first of some weekdays."""
    names = [*calendar.day_name, "public holiday"]
    return f"a {names[DAY_TYPES.index(weekdays[0])] if weekdays else team.unit}"


def sentence(*parts: str) -> str:
    """The parts that are not empty, with spaces between."""
    return " ".join(filter(None, parts))

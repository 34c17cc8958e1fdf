"""The roster rule that a typed sentence states, if it has one of the forms in which rules are printed."""

import calendar
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import combinations, product

from conacq.errors import InputError
from conacq.problems.places import listed
from conacq.rosters import words
from conacq.rosters.forms import FORMS
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form
from conacq.rosters.forms.pairs import Apart, Escort
from conacq.rosters.forms.runs import Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.weekends import WholeWeekend
from conacq.rosters.forms.windows import Window
from conacq.rosters.history import History
from conacq.rosters.roster import DAY_TYPES
from conacq.rosters.team import Codes, Team

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SHIFT_NAMES = ("early", "earlies", "late", "night", "morning", "afternoon", "evening")
# Each replacement keeps the meaning, and is made in what was typed and in our own sentences alike.
_SAME = {
    r"\b(no 1|no-1|noone)\b": "nobody",
    r"\b(does not|doesn t|do not|don t|cannot|can t|must not|may not)\b": "never",
    r"\b(no more than|not more than|up to|(a )?max(imum)?( of)?)\b": "at most",
    r"\b(no fewer than|no less than|(a )?min(imum)?( of)?)\b": "at least",
    r"\b(running|consecutively)\b": "in a row",
    r"\b(per|each|every)\b": "a",
    r"\bare\b": "is",
    r"\b(persons?|people|staff|nurses?)\b": "person",
    r"\b(may|must|can|works?|does|do|shifts?|the|on|everyone|everybody)\b": " ",
    r"\s+": " ",
    r"\bnever (.*)more than\b": r"\1at most",
    r"^ ?nobody (.*)more than\b": r"\1at most",
    r"^ ?no\b": "nobody",
    r"(code\d+x) at most (\d+) (?:days|weeks) in a row": r"at most \2 \1 in a row",
    r"\bin 1\b": "in a",
}
_NEAREST = 3
# The usual sentences, for a form with a field in place of each word in capitals.
PATTERNS = (
    "At least NUMBER people on SHIFT DAYS",
    "At most NUMBER people on SHIFT DAYS",
    "WHO never works SHIFT",
    "WHO is off WEEKDAYS",
    "Nobody works SHIFT the day after SHIFT",
    "Nobody works ANY more than NUMBER days in a row",
    "ALL works at most NUMBER ANY shifts a week",
    "ALL works at most NUMBER ANY shifts in any NUMBER days",
    "Nobody works NUMBER weekends in a row",
    "WHO and WHO never work the same shift",
    "WHO works only together with WHO",
)


def stated(text: str, history: History) -> Form:
    """The rule whose sentence says the same. If there is none, `InputError` names the nearest."""
    team = history.team
    # A shift whose code is one letter is often called by the word that the letter stands for.
    for name in _SHIFT_NAMES:
        if name[0].upper() in team.shifts:
            text = _mention(name).sub(name[0].upper(), text)
    text = re.sub(r"\b(everyone|nobody) but\b", r"\1 except", text, flags=re.IGNORECASE)
    for number, word in enumerate(_NUMBERS, 1):
        text = re.sub(rf"\b{word}\b", str(number), text, flags=re.IGNORECASE)
    wordings: dict[str, Form] = {}
    for rule, sentence in _candidates(text, history):
        wordings.setdefault(_plain(sentence, team), rule)
    if (plain := _plain(text, team)) in wordings:
        return wordings[plain]
    if "hour between" in plain and not team.times:
        raise InputError("That is about hours of rest, but the rosters do not give the times of the shifts")
    nearest = [wordings[key].sentence(team) for key in get_close_matches(plain, wordings, _NEAREST, 0)]
    forms = listed([f'"{sentence}"' for sentence in dict.fromkeys(nearest)], "or")
    raise InputError(f"That is not understood. The nearest forms are {forms}")


def _mention(name: str) -> re.Pattern[str]:
    """A name as a whole word, perhaps in the plural. One letter keeps its case, so A is not "a"."""
    return re.compile(rf"(?<!\w){re.escape(name)}s?(?!\w)", re.IGNORECASE if len(name) > 1 else 0)


def _plain(text: str, team: Team) -> str:
    """A sentence without what does not change its meaning."""
    codes = {code: f"code{k}x" for k, code in enumerate(team.shifts)}
    for code in sorted(codes, key=len, reverse=True):
        text = _mention(code).sub(codes[code], text)
    text = re.sub(r"\W+", " ", text.lower()).replace("two", "2").replace(" one ", " 1 ")
    for pattern, same in _SAME.items():
        text = re.sub(pattern, same, text)
    return " ".join(word.removesuffix("s") for word in text.split())


def _candidates(text: str, history: History) -> Iterator[tuple[Form, str]]:
    """Each rule over the people, shifts, weekdays and numbers in a text, with the ways to say it."""
    team = history.team

    def place(name: str) -> int:
        return found.start() if (found := _mention(name).search(text)) else -1

    places = {k: max(place(k), place(words.people(k, team))) for k in [*history.groups, *team.staff]}
    labels = sorted((label for label in places if places[label] >= 0), key=places.__getitem__)
    but = tuple(label for label in labels if 0 <= place("except") < places[label])
    who = tuple(label for label in labels if label not in but)
    shifts = tuple(sorted((shift for shift in team.shifts if place(shift) >= 0), key=place))
    numbers = [int(digits) for digits in re.findall(r"(?<![\w:])\d{1,4}(?![\w:])", text)][:4]
    for form in _forms(team, shifts, _weekdays(text), numbers):
        rule = form.changed(who=who, but=but)
        is_cover_by_one = isinstance(rule, Cover) and len(who) == 1 and who[0] in team.staff
        if not (rule.fault(team) or is_cover_by_one or rule == Ban(codes=team.shifts)):
            yield rule, (sentence := rule.sentence(team))
            yield rule, sentence if rule.personal else sentence.removesuffix(f" every {team.unit}")
    if who and shifts and (others := tuple(shift for shift in team.shifts if shift not in shifts)):
        named = words.subject(who, (), team, "work").rpartition(" ")[0]
        for phrase in "only works", "works only":
            yield Ban(codes=others, who=who), f"{named} {phrase} {listed(shifts, 'or')}"
    for shift in shifts:
        yield Run(codes=(shift,), at_most=1), f"Nobody works {shift} the {team.unit} after {shift}"
    if who and shifts:
        yield (rule := Ban(codes=shifts, but=who)), rule.sentence(team)


def _weekdays(text: str) -> tuple[str, ...]:
    named = [k for k in range(7) if re.search(rf"\b{calendar.day_name[k]}s?\b", text, re.IGNORECASE)]
    if len(named) == 2 and re.search(r"day to \w+day", text, re.IGNORECASE):
        named = list(range(named[0], named[1] + 1))
    if re.search("at (the )?weekend", text.lower()):
        named += [5, 6]
    if "public holiday" in text.lower():
        named.append(7)
    return tuple(DAY_TYPES[k] for k in sorted(set(named)))


def _forms(team: Team, shifts: Codes, weekdays: tuple[str, ...], numbers: Sequence[int]) -> Iterator[Form]:
    codes = shifts or team.shifts
    yield from (Ban(codes=codes, weekdays=weekdays), OneShift())
    yield from (form(codes=codes) for form in (WholeWeekend, Apart, Escort))
    yield from (Succession(steps=steps) for steps in _steps(team, shifts))
    yield Succession.single(codes, team)
    known = list(dict.fromkeys([*numbers, *(number - 1 for number in numbers if number), 0]))
    bounded = [form for form in FORMS if not issubclass(form, Ban | Apart | WholeWeekend)]
    for form, own in product(bounded, (codes, team.rest, (*codes, *team.layout.leave))):
        for guess in form.guesses([own], known):
            takes_codes = own == codes or (guess.personal and not isinstance(guess, Window))
            is_ordered = None in guess.bounds or (guess.at_least or 0) <= (guess.at_most or 0)
            if takes_codes and is_ordered and not (guess.personal and 0 in guess.bounds):
                takes_weekdays = guess.counts_weekdays or not guess.personal
                yield guess.changed(weekdays=weekdays if takes_weekdays else ())


def _steps(team: Team, shifts: Codes) -> Iterator[tuple[Codes, ...]]:
    """The successions of some shifts, which are in the order in which they were named."""
    halves = [(shifts[:cut], shifts[cut:]) for cut in range(1, len(shifts))]
    for pair in [*halves, *combinations([shifts, team.shifts, team.rest], 2)] if shifts else []:
        for first, last in pair, pair[::-1]:
            yield from ((first, last), (first, team.rest, last))

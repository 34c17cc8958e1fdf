"""Tell shifts from leave and days off: by the key, by usual abbreviations, and by how codes behave."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from conacq.files.rosters.charts import Chart
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import spellings
from conacq.files.sheets import Sheet
from conacq.files.spelling import fold, is_number

LEAVE = re.compile(
    r"\b(?:leave|holidays?|hols|vacation|sick\w*|ill|absen\w+|away|unavailable|maternity|paternity|time off"
    r"|urlaub|krank\w*|cong[eé]s?|malad\w+|vacances|vacaciones|baja|permiso|f[eé]ri[ae]s?|malattia|verlof"
    r"|ziek|vakantie|semester|sjuk)\b|休暇|有休"
)
MARKS = {
    **dict.fromkeys(["x", "✓", "✔", "√", "●", "•", "1", "yes", "y", "true", "ja", "oui", "sí"], True),
    **dict.fromkeys(["", "0", "-", "no", "n", "false", "nein", "non"], False),
}

_OFF = re.compile(r"\b(?:off|rest|free|not working|frei|repos|libre|descanso|riposo|folga|vrij|ledig)\b")
_SHORT_OFF = {"o", "x", "r", "rd", "do", "d/o", "rdo", "nwd"}
_SHORT_LEAVE = {"al", "a/l", "sl", "s/l", "ml", "m/l", "pto", "vac", "hol", "loa", "toil", "bh"}
_SHORT_LEAVE |= {"v", "u", "k", "h", "ph", "cp", "rtt", "mat", "lv"}
_EXPLAINED = re.compile(
    r"(?:^|[;,|.:] ?| )([^\s=:;,]{1,5}) ?(?:=|:| [-–] ) ?([^=;,|]+?)(?= \S+ ?[=:]|[;,|]|$)"
)
_RUN = 4  # days for which leave lasts on average, at least, if nothing but that shows it to be leave


class Meaning(NamedTuple):
    """What a code is, and how that is known."""

    kind: Literal["shift", "leave", "off"]
    reason: str = ""


def key_of(sheets: Iterable[Sheet], charts: Sequence[Chart]) -> dict[str, str]:
    """What the cells outside the roster say of each short text, by ``E = Early`` or in the next cell."""
    key: dict[str, str] = {}
    codes = {fold(code) for chart in charts for code in set(chart.codes)}
    for sheet in sheets:
        used = set().union(*(chart.used for chart in charts if chart.sheet is sheet))
        for number, cells in sheet.rows:
            texts = [fold(text) for k, text in enumerate(cells, 1) if text and (number, k) not in used]
            pairs = [*(pair for text in texts for pair in _EXPLAINED.findall(text)), *pairwise(texts)]
            pairs = [(a, b) for a, b in pairs if a in codes and b not in codes]
            key = {a: b for a, b in pairs if len(b) > 2 and not is_number(b)} | key
    return key


def meanings(charts: Sequence[Chart], key: Mapping[str, str], hints: Hints) -> dict[str, Meaning]:
    """By the usual spelling of each code. A team's later files have no codes that need working out."""
    known = (*hints.shifts, *hints.leave) if hints.team else ()
    usual = spellings((code for chart in charts for code in chart.codes), known)
    held: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for duty in (duty for chart in charts for duty in chart.duties):
        held[usual[duty.code]].add((fold(duty.person), duty.day))
    days = sorted({day for chart in charts for day in chart.days})
    are_off = [fold(slot.text) in hints.off_words for chart in charts for slot in chart.slots]
    has_off = not charts[0].listed or 10 * sum(are_off) > len(are_off)
    codes = list(dict.fromkeys(usual.values()))
    leave = set(map(fold, hints.leave))

    def meaning(code: str) -> Meaning:
        word = fold(code)
        if word in hints.codes:
            return Meaning("leave" if word in leave else "shift", "as given")
        if word in hints.off_words or hints.team:
            return Meaning("off" if word in hints.off_words else "shift")
        text, reason = (key[word], f"the key says {key[word]!r}") if word in key else (word, "by its name")
        if LEAVE.search(text) and not re.search(r"cover|shift|duty", text):
            return Meaning("leave", reason)
        if _OFF.search(text):
            return Meaning("off", reason)
        if word in key or len(codes) == 1:
            return Meaning("shift")
        is_staffed = _is_staffed(held[code], days)
        if word in _SHORT_OFF | _SHORT_LEAVE:
            # Where cover is even, so is the number of people who are off.
            if is_staffed and (has_off or word in _SHORT_LEAVE):
                return Meaning("shift", "it is staffed like a shift")
            return Meaning("leave" if word in _SHORT_LEAVE else "off", "a usual abbreviation")
        if not is_staffed and _comes_in_spells(held[code], days):
            return Meaning("leave", "it comes in long spells, and on most days nobody has it")
        return Meaning("shift")

    return {code: meaning(code) for code in codes}


def _is_staffed(held: set[tuple[str, int]], days: Sequence[int]) -> bool:
    """Whether someone has it on nearly all days, or nearly all days of some weekdays and seldom on others."""
    counts = Counter(day for _, day in held)
    weekdays: dict[int, list[int]] = defaultdict(list)
    for day in days:
        weekdays[day % 7 if len(days) > 20 else 0].append(counts[day])
    usual = {weekday: Counter(own).most_common(1)[0] for weekday, own in weekdays.items()}
    is_even = sum(times for _, times in usual.values()) >= 0.9 * len(days)
    return any(count for count, _ in usual.values()) and is_even


def _comes_in_spells(held: set[tuple[str, int]], days: Sequence[int]) -> bool:
    before = {later: day for day, later in pairwise(days)}
    spells = sum((person, before.get(day, 0)) not in held for person, day in held)
    is_rare = 2 * len({day for _, day in held}) < len(days)
    return is_rare and len({person for person, _ in held}) > 2 and len(held) >= _RUN * spells

"""Tell which variables hold dates, times or durations, and how the user writes them."""

import math
from collections.abc import Mapping, Sequence, Set

from conacq import limits
from conacq.files.dates import readings
from conacq.problems.moments import as_moment, moment_number

_HOUR = 60


def moment_formats(texts: Mapping[str, Set[str]]) -> dict[str, str]:
    """The format of each variable that has one. Those that can be compared get the same unit."""
    clocks = {name: own for name, own in texts.items() if own and _fits(own, "h:mm:ss")}
    dates = {name: own for name, own in texts.items() if own and any(_fits(own, f) for f in _dated(own))}
    formats = {}
    for group in clocks, dates:
        together = {text for own in group.values() for text in own}
        candidates = ["h:mm", "hh:mm", "h:mm:ss", "hh:mm:ss"] if group is clocks else _dated(together)
        fitting = [form for form in candidates if together and _fits(together, form)]
        # Dates that may have the day or the month first stay names, as their order is not known.
        if len({form.find("%d") < form.find("%m") for form in fitting if not form.startswith("%Y")}) < 2:
            for name, own in group.items() if fitting else ():
                if (form := max(fitting, key=lambda form: _as_typed(together, form))) and _is_small(
                    own, form
                ):
                    formats[name] = form
    return formats


def _dated(texts: Set[str]) -> list[str]:
    """The formats that the first and the last of some texts suggest."""
    forms = []
    for text in (min(texts), max(texts)) if texts else ():
        day = text[:10] if text[10:11] == "T" else text.rpartition(" ")[0] if ":" in text else text
        forms += [each.format for each in readings(day) if each.year]
    time = "T%H:%M" if any(text[10:11] == "T" for text in texts) else " %H:%M"
    return list(dict.fromkeys([*forms, *(form + time for form in forms)]))


def _fits(texts: Set[str], form: str) -> bool:
    return all(moment_number(text, form) is not None for text in texts)


def _as_typed(texts: Set[str], form: str) -> int:
    return sum(as_moment(moment_number(text, form) or 0, form) == text for text in texts)


def _is_small(texts: Set[str], form: str) -> bool:
    domain = moment_domain([moment_number(text, form) or 0 for text in texts], form)
    return len(domain) <= limits.DOMAIN_SIZE and max(-domain[0], domain[-1]) <= limits.INTEGER


def moment_domain(numbers: Sequence[int], form: str) -> range:
    """From the least to the greatest. Times that are all on the hour, or on the quarter, stay so."""
    step = math.gcd(_HOUR, *numbers) if ":" in form else 1
    return range(min(numbers), max(numbers) + 1, step)

"""Public holidays, from the package `holidays`, and the days of a history that look like them."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np
from babel import Locale

from conacq.errors import InputError
from conacq.rosters.roster import Roster, weekday

_THIN = 0.6  # of the usual number at work on a weekday
_MOST_THIN = 0.1  # of all the days
_RIVALS = 4  # countries whose subdivisions are tried


@cache
def public_holidays(calendar: str, year: int) -> frozenset[int]:
    """The ordinals of the holidays of a country or a part of one, such as ``GB-ENG``."""
    import holidays  # Importing it takes longer than checking a roster.

    country, _, part = (calendar.upper() if len(calendar) < 7 else calendar).partition("-")
    try:
        return frozenset(day.toordinal() for day in holidays.country_holidays(country, part or None, year))
    except NotImplementedError:
        parts = holidays.list_supported_countries().get(country)
        known = f"; {country} has {', '.join(parts)}" if parts else ""
        raise InputError(f"--holidays takes a code such as DE or GB-ENG, not {calendar!r}{known}") from None


@cache
def calendar_names() -> dict[str, str]:
    """The code of each calendar, with the name of its country."""
    import holidays

    names, countries = Locale("en").territories, holidays.list_supported_countries(include_aliases=False)
    return {
        f"{code}-{part}".rstrip("-"): names.get(code, code)
        for code, own in countries.items()
        for part in ["", *own]
    }


def thin_days(rosters: Sequence[Roster], shifts: Collection[str]) -> tuple[int, ...]:
    """The few days with far fewer at work than on others of their weekday. One alone is a slip."""
    counts: dict[int, dict[int, int]] = defaultdict(dict)
    for roster in (each for each in rosters if each.dated):
        working = roster.holding(shifts).sum(axis=0)
        for day, count in zip(roster.days, working.tolist(), strict=True):
            counts[day % 7][day] = count
    thin = []
    for own in counts.values():
        low, usual = np.percentile(list(own.values()), [30, 50])
        thin += [day for day, count in own.items() if count <= _THIN * usual and count < low - 1.5]
    drafts = [each.days for each in rosters if 2 * len(set(each.days) & set(thin)) > len(each.days)]
    thin = list(set(thin).difference(*drafts))
    is_few = len(counts) > 1 and 1 < len(thin) <= _MOST_THIN * sum(map(len, counts.values()))
    return tuple(sorted(thin)) if is_few else ()


def fitting_calendars(thin: Collection[int], days: Collection[int]) -> list[str]:
    """Those that have most of the `thin` days and fewest of the other working `days`, if they have most."""
    import holidays

    years = {datetime.date.fromordinal(day).year for day in days}
    working = {day for day in days if weekday(day) < 5} | set(thin)

    def fit(calendar: str) -> float:
        own = working & {day for year in years for day in public_holidays(calendar, year)}
        return len(own.intersection(thin)) / len(own.union(thin))

    countries = holidays.list_supported_countries(include_aliases=False)
    rivals = sorted(countries, key=fit, reverse=True)
    # A country's own calendar has only what all its parts share.
    parted = [country for country in rivals if countries[country]][: _RIVALS**2]
    scores = {
        name: fit(name) for name in [*rivals[:_RIVALS], *(f"{a}-{b}" for a in parted for b in countries[a])]
    }
    best = [name for name, score in scores.items() if score == max(scores.values()) > 0.5]
    best = [name for name in best if name.partition("-")[0] not in best or "-" not in name]
    return sorted(best, key=lambda name: not countries[name[:2]])  # Countries with parts tend to be larger.

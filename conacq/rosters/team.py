"""What a roster model knows of its team besides the rules."""

import datetime
from itertools import chain, pairwise
from typing import Any

import msgspec
import numpy as np

from conacq.rosters.calendars import public_holidays
from conacq.rosters.roster import HOLIDAY, OFF, Layout, Roster, weekday

Codes = tuple[str, ...]
EVERYONE = ""  # in place of a contract
_LAST_DAY = datetime.date(9000, 1, 1).toordinal()  # It leaves room for a period after it.


class Workload(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Averages over the history, which a new roster comes near.

    Attributes
    ----------
    staffing
        For each shift, the people on it on each weekday.
    shares
        For the label of each contract, or for "" as everyone: how often a day without leave is a working one.
    weekends
        Likewise, how often a weekend is worked.
    holidays
        For each shift, the people on it on a public holiday.
    own_shares, owed
        By name: a share that differs from that of the contract by more than chance would, and else how many
        shifts fewer than their equals someone has had.
    """

    staffing: dict[str, tuple[float, float, float, float, float, float, float]] = {}
    shares: dict[str, float] = {}
    weekends: dict[str, float] = {}
    holidays: dict[str, float] = {}
    own_shares: dict[str, float] = {}
    owed: dict[str, float] = {}

    def is_unfilled(self, roster: Roster) -> bool:
        """Whether a roster has under half of the usual shifts, as a draft does."""
        usual = sum(levels[weekday(day)] for levels in self.staffing.values() for day in roster.days)
        return bool(2 * roster.sure[..., np.isin(roster.codes, list(self.staffing))].sum() < usual)


class Team(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The words of a team's rosters, and its last period.

    Attributes
    ----------
    shifts
        The codes that are work, as the user spells them.
    staff
        The people of the last period, each with attributes such as ``{"Grade": "senior"}``.
    days, labels
        Those of the last period.
    times, hours
        The start and the end of each shift in minutes, and its length in hours, where they are known.
    lengths
        The days in the shortest and the longest period seen, or nothing if the periods are not known.
    doubles
        The sets of shifts that someone has worked on one day.
    joined
        Whether the rules were kept across the ends of periods too.
    holidays, thin_days
        The calendar of public holidays, such as "GB-ENG", or else the past days that were staffed like them.
    """

    layout: Layout
    shifts: tuple[str, ...]
    staff: dict[str, dict[str, str]]
    days: tuple[int, ...]
    labels: tuple[str, ...]
    times: dict[str, tuple[int, int]] = {}
    hours: dict[str, float] = {}
    lengths: tuple[int, ...] = ()
    doubles: tuple[Codes, ...] = ()
    joined: bool = True
    workload: Workload = Workload()
    holidays: str = ""
    thin_days: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        codes, days = self.codes, list(self.days)
        if not (self.shifts and self.staff and days):
            raise ValueError("a team needs `shifts`, `staff` and `days`")
        if len(set(codes)) < len(codes):
            raise ValueError("a code is listed twice among the shifts, the leave and 'off'")
        if days != sorted(set(days)) or days[0] < 1 or days[-1] > _LAST_DAY or len(self.labels) != len(days):
            raise ValueError(
                "`days` must be the ascending numbers of some days, each with one of the `labels`"
            )
        if min(self.lengths, default=1) < 1 or not set(codes).issuperset(chain(*self.doubles)):
            raise ValueError("`lengths` are numbers of days from 1, and `doubles` are sets of its shifts")

    @property
    def rest(self) -> Codes:
        """The codes of a day without work."""
        return (OFF, *self.layout.leave)

    @property
    def codes(self) -> Codes:
        """The shifts, and then the codes of rest."""
        return (*self.shifts, *self.rest)

    @property
    def shift_sets(self) -> list[Codes]:
        """All the shifts together, and then each alone if there are several."""
        return list(dict.fromkeys([self.shifts, *((shift,) for shift in self.shifts)]))

    @property
    def columns(self) -> list[str]:
        """The names of the staff's attributes."""
        return list(dict.fromkeys(chain(*self.staff.values())))

    @property
    def weekly(self) -> bool:
        """Whether each "day" stands for a week."""
        return len(self.days) > 1 and all(later - day >= 7 for day, later in pairwise(self.days))

    @property
    def unit(self) -> str:
        """What one column of a roster stands for."""
        return "week" if self.weekly else "day"

    @property
    def weekdays(self) -> list[int]:
        """The days of the week that are planned, with 0 for Monday."""
        short = self.days[-1] - self.days[0] < 4
        return list(range(7)) if short else sorted({weekday(day) for day in self.days})

    @property
    def has_weekends(self) -> bool:
        """Whether both Saturday and Sunday are planned."""
        return {5, 6} <= set(self.weekdays)

    @property
    def day_types(self) -> list[int]:
        """The places in `DAY_TYPES` of the kinds of day that are planned."""
        return self.weekdays + [HOLIDAY] * bool(self.holidays or self.thin_days)

    def day_type(self, day: int) -> int:
        """The weekday of an ordinal, with 0 for Monday, or `HOLIDAY` for a public holiday."""
        year = datetime.date.fromordinal(day).year
        is_holiday = day in (public_holidays(self.holidays, year) if self.holidays else self.thin_days)
        return HOLIDAY if is_holiday else weekday(day)

    def types_of(self, roster: Roster) -> list[int]:
        """The `day_type` of each day of a roster. One without dates has no holiday."""
        return [self.day_type(day) if roster.dated else weekday(day) for day in roster.days]

    def comes_before(self, roster: Roster) -> bool:
        """Whether a roster starts within a week after the team's last period."""
        return roster.dated and 0 < roster.days[0] - self.days[-1] <= 7

    @property
    def period_name(self) -> str:
        """What a period is called, such as "month"."""
        weeks = [length if self.weekly else length / len(self.weekdays) for length in self.lengths or (0,)]
        names = {"week": (1, 1), "fortnight": (2, 2), "period": (4, 4), "month": (4, 5), "quarter": (12, 14)}
        return next(
            (name for name, (low, high) in names.items() if low <= min(weeks) <= max(weeks) <= high), "period"
        )

    def changed(self, **fields: Any) -> "Team":
        """The same team with other values of some fields."""
        return msgspec.structs.replace(self, **fields)

    def follows(self, earlier: Roster, later: Roster) -> bool:
        """Whether one dated roster starts on the first planned day after another."""
        between = range(earlier.days[-1] + 1, later.days[0])
        skipped = any(weekday(day) in self.weekdays for day in between[:7])
        return earlier.dated and later.dated and later.days[0] > earlier.days[-1] and not skipped


def group_label(column: str, value: str) -> str:
    """How a rule names the people with one value of an attribute. It names a person by their name."""
    return f"{column}: {value}"

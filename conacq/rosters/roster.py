"""The table of one period of a roster, whichever layout it was saved in."""

import datetime
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec
import numpy as np

from conacq.formulas.term import Bools

OFF = "off"  # the code of a day without a shift or leave, however the user spells it
ABSENT = "not listed"  # the value of a day on which someone is not on the staff
Cells = Literal["codes", "names", "flags", "list"]
Weekday = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
WEEKDAYS: tuple[Weekday, ...] = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
DAY_TYPES = (*WEEKDAYS, "Hol")  # For cover, a public holiday is an eighth kind of day.
HOLIDAY = DAY_TYPES.index("Hol")


def weekday(day: int) -> int:
    """The day of the week of an ordinal, with 0 for Monday."""
    return (day - 1) % 7


class Pointers(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The sheets and the range that hold a roster, and the headings of some of its rows and columns.

    Those under `leave_out` hold no duties, those under `keep` do, and those under `people` name the staff.
    """

    sheets: tuple[str, ...] = ()
    range: str = ""
    leave_out: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    people: tuple[str, ...] = ()


class Layout(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a team's files were read. A model remembers it, and writes a new period in the same way.

    Attributes
    ----------
    cells
        What a table holds: "codes" by person and day, "names" by shift and day, "flags" of 0 and 1 by
        person, day and shift, or a "list" with a row for each duty.
    days_across
        Whether the days head the columns, not the rows.
    titles
        The headings that are not days, people or shifts, such as "Name" and "Grade", or a list's header.
    off, blank
        How the user spells a day off, and whether they leave its cell empty.
    leave
        The codes that are facts: never assigned, never cover, and not work.
    period
        What a long table is cut into: "week", "month", "quarter", a number of days, or "" for no cutting.
    date_format
        The `strftime` format of the user's dates, or "" if the days have none.
    separator
        What stands between two names or codes in one cell, or "" if no cell has two.
    also_off
        The team's other codes for a day off.
    pointers
        Where the user said that the roster is.
    """

    cells: Cells
    days_across: bool = True
    titles: tuple[str, ...] = ()
    off: str = OFF
    blank: bool = True
    leave: tuple[str, ...] = ()
    period: str = ""
    date_format: str = ""
    separator: str = ""
    also_off: tuple[str, ...] = ()
    pointers: Pointers = Pointers()


@dataclass(frozen=True, eq=False)
class Roster:
    """Who holds which codes on each day. A day may stand for a week, as in an on-call roster.

    Attributes
    ----------
    source
        Where it was read, such as "ward.xlsx, sheet May".
    days, labels
        The ascending `date.toordinal` of each day, and its heading as typed. Days that are not `dated` have
        ordinals with the right weekdays and no other meaning.
    codes
        `OFF`, and then the shifts and kinds of leave.
    sure, maybe
        By person, day and code: whether it is held, and whether it is or could still be once the empty cells
        of a draft are filled. `OFF` is held when nothing else is. Leave is never `maybe` unless it is `sure`.
    attributes
        For each column such as "Grade", its text for each person.
    wishes
        The codes that a draft asks for, by the places of a person and a day.
    listed
        Whether the file lists its staff. If not, `people` also has those known from elsewhere.
    whole
        False if it is only a part of a period, or if the periods of a long table are not known.
    """

    source: str
    people: tuple[str, ...]
    days: tuple[int, ...]
    labels: tuple[str, ...]
    dated: bool
    codes: tuple[str, ...]
    sure: Bools
    maybe: Bools
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    wishes: Mapping[tuple[int, int], tuple[str, ...]] = field(default_factory=dict)
    listed: bool = True
    whole: bool = True

    def part(self, days: slice) -> "Roster":
        """The same table with only some of its days."""
        sure, maybe = self.sure[:, days], self.maybe[:, days]
        return replace(
            self, days=self.days[days], labels=self.labels[days], sure=sure, maybe=maybe, wishes={}
        )

    def holding(self, codes: Collection[str]) -> Bools:
        """By person and day, whether one of some codes is sure to be held."""
        return np.asarray(self.sure[..., np.isin(self.codes, list(codes))].any(axis=-1))

    def members(self, who: Collection[str] = (), but: Collection[str] = ()) -> Bools:
        """Which people have one of the labels in `who`, if it has any, and none in `but`.

        A label is a name, or an attribute such as "Grade: senior".
        """
        return (self._labelled(who) if who else True) & ~self._labelled(but)

    def _labelled(self, labels: Collection[str]) -> Bools:
        found = np.array([name in labels for name in self.people], dtype=bool)
        for column, _, value in (label.partition(": ") for label in labels):
            if column in self.attributes:
                found |= [own == value for own in self.attributes[column]]
        return found

    def day_name(self, place: int) -> str:
        """Such as "Mon 6 Jan 2025", or the heading of a day that has no date."""
        if not self.dated:
            return self.labels[place]
        day = datetime.date.fromordinal(self.days[place])
        return f"{day:%a} {day.day} {day:%b %Y}"

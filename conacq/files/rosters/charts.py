"""One period of a roster, in any layout, as the cells that may hold duties and the duties that they hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from conacq.files.rosters.words import ANY_DUTY, Times
from conacq.files.sheets import Sheet
from conacq.files.workbooks import Address
from conacq.rosters.roster import Cells


class Slot(NamedTuple):
    """A cell, the ordinals of its days, and the person or the code or both that its headings give it.

    If its times are in two cells, `end` is the second. `prefix` is a calendar's day number in the same cell.
    """

    address: Address
    days: Sequence[int]
    text: str
    person: str = ""
    code: str = ""
    end: Address | None = None
    prefix: str = ""


class Duty(NamedTuple):
    """A person and a code as typed, the ordinal of a day, and the cell that says so."""

    person: str
    day: int
    code: str
    address: Address


@dataclass
class Chart:
    """What a table means.

    Attributes
    ----------
    cells, days_across, titles, date_format, separator
        As in `Layout`.
    headings
        The cell that names each day, by its ordinal, and its text. Days without a format have no dates.
    staff
        The cell that names each person, if the table lists them.
    duties
        What the cells state, including the days off that are typed.
    wishes, bars
        The codes that a draft asks for, as ``E?``, and those that it rules out, as ``not N``.
    columns
        Those of a list, each with its role, such as "date" or "person", or an attribute's title.
    trailing
        The attributes that stand after the days, as totals do.
    used
        All the cells that were read.
    """

    source: str
    sheet: Sheet
    cells: Cells
    days_across: bool
    date_format: str
    titles: Sequence[str] = ()
    days: Sequence[int] = ()
    headings: dict[int, tuple[Address, str]] = field(default_factory=dict)
    staff: dict[str, Address] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)
    duties: list[Duty] = field(default_factory=list)
    wishes: list[Duty] = field(default_factory=list)
    bars: list[Duty] = field(default_factory=list)
    columns: Mapping[int, str] = field(default_factory=dict)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    trailing: set[str] = field(default_factory=set)
    times: dict[str, Times] = field(default_factory=dict)
    separator: str = ""
    used: set[Address] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)

    @property
    def listed(self) -> bool:
        """Whether the table names its staff, with or without duties."""
        return self.cells in ("codes", "flags")

    @property
    def people(self) -> Sequence[str]:
        """The names in the table, perhaps with repeats."""
        entries = (*self.duties, *self.wishes, *self.bars)
        return list(self.staff) if self.listed else [duty.person for duty in entries]

    @property
    def codes(self) -> list[str]:
        """The codes in its headings and its duties, with repeats."""
        headed = [slot.code for slot in self.slots if slot.code not in ("", ANY_DUTY)]
        return headed + [duty.code for duty in self.duties]

    def day_name(self, day: int, form: str) -> str:
        """A day in a `strftime` format, or its heading if it has no date."""
        return date.fromordinal(day).strftime(form) if self.date_format else self.headings[day][1]

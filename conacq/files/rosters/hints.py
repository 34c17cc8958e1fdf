"""What is known before a roster is read: what the user said, and the words of the team."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from conacq.errors import InputError
from conacq.files.rosters.words import OFF_WORDS
from conacq.files.spelling import fold, tidy
from conacq.rosters.roster import OFF, Cells, Pointers
from conacq.rosters.team import Team

Texts = str | Iterable[str]
RANGE = re.compile(r"([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})")


@dataclass(frozen=True)
class Hints:
    """`month_first`, `year` and `start` complete the dates. `is_roster` if the user said that it is one."""

    cells: Cells | None = None
    off: tuple[str, ...] = ()
    leave: tuple[str, ...] = ()
    shifts: tuple[str, ...] = ()
    pointers: Pointers = field(default_factory=Pointers)
    month_first: bool | None = None
    year: int = 0
    start: date | None = None
    is_roster: bool = False
    team: Team | None = None

    @classmethod
    def given(
        cls,
        *,
        cells: str | None = None,
        empty: Texts | None = None,
        leave: Texts = (),
        shift: Texts = (),
        sheet: Texts = (),
        cell_range: str = "",
        leave_out: Texts = (),
        keep: Texts = (),
        people: Texts = (),
        dates: str | None = None,
        year: int = 0,
        start: date | str | None = None,
        is_roster: bool = False,
    ) -> "Hints":
        """The options of `read_duties`, checked."""
        if cells not in (None, "codes", "names"):
            raise InputError(f"--cells must be codes or names, not {cells!r}")
        if dates not in (None, "day-first", "month-first"):
            raise InputError(f"--dates must be day-first or month-first, not {dates!r}")
        if (corners := cell_range.upper()) and not RANGE.fullmatch(corners):
            raise InputError(f"--range takes two corners such as B3:AG20, not {cell_range!r}")
        if year and not 1900 < year < 9000:
            raise InputError(f"--year takes four digits, not {year}")
        try:
            first = date.fromisoformat(start) if isinstance(start, str) else start
        except ValueError:
            raise InputError(f"--start takes a date such as 2025-01-31, not {start!r}") from None
        leave, shift = _codes(leave), _codes(shift)
        if any(fold(code) in ("", OFF) for code in (*leave, *shift)):
            raise InputError("--leave and --shift name a code such as AL, not a day off")
        pointers = Pointers(_texts(sheet), corners, _texts(leave_out), _texts(keep), _texts(people))
        held: Cells | None = "names" if cells == "names" else "codes" if cells else None
        order = None if dates is None else dates == "month-first"
        return cls(held, _texts(empty or ()), leave, shift, pointers, order, year, first, is_roster)

    @classmethod
    def of(cls, team: Team) -> "Hints":
        """What a team's history says about how to read its later files."""
        layout = team.layout
        off = layout.off, *layout.also_off
        return cls(off=off, leave=layout.leave, shifts=team.shifts, pointers=layout.pointers, team=team)

    @cached_property
    def codes(self) -> frozenset[str]:
        """The known shifts and kinds of leave, folded."""
        return frozenset(map(fold, (*self.shifts, *self.leave)))

    @cached_property
    def people(self) -> frozenset[str]:
        """The known staff, folded."""
        return frozenset(map(fold, self.team.staff if self.team else ()))

    @cached_property
    def off_words(self) -> frozenset[str]:
        """The folded texts that mean a day off. So does ``O`` for a team that has no such shift."""
        return (OFF_WORDS | set(map(fold, self.off)) | ({"o"} if self.team else set())) - self.codes


def _texts(given: Texts) -> tuple[str, ...]:
    return tuple(map(tidy, [given] if isinstance(given, str) else given))


def _codes(given: Texts) -> tuple[str, ...]:
    return _texts(code for text in _texts(given) for code in text.split(","))

"""One table of a roster, in any layout, as the duties that its cells state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from conacq.files.grid import CellGrid
from conacq.files.rosters.words import OFF_WORDS
from conacq.files.spelling import fold
from conacq.rosters.roster import Cells
from conacq.rosters.team import Team


@dataclass(frozen=True)
class Hints:
    """What is known before a file is read. `cells` is what the user said that they hold."""

    cells: Cells | None = None
    off: str = ""
    leave: Sequence[str] = ()
    team: Team | None = None

    @property
    def codes(self) -> list[str]:
        """The known shifts and kinds of leave."""
        return [*(self.team.shifts if self.team else ()), *self.leave]

    @property
    def people(self) -> list[str]:
        """The known staff."""
        return list(self.team.staff) if self.team else []

    @property
    def off_words(self) -> frozenset[str]:
        """The folded texts that mean a day off."""
        return (OFF_WORDS | {fold(self.off)}) - set(map(fold, self.codes))

    @property
    def date_format(self) -> str:
        """How the team writes dates, if that is known."""
        return self.team.layout.date_format if self.team else ""


class Duty(NamedTuple):
    """A person and a code as typed, the index of a day, and the value of the table that says so."""

    person: str
    day: int
    code: str
    row: int
    column: int


@dataclass(frozen=True)
class Chart:
    """A table and what it means. In any layout but a list, its columns are the days.

    Attributes
    ----------
    cells
        What it holds, as in `Layout`.
    days, labels, date_format
        The ordinal and the heading of each day. Days without a format have no dates.
    day_at
        The index of the day of each column, or of each row of a list.
    heads
        The person of each row, or its shift if the cells are names, or the role of each column of a list.
    parts
        The shift of each column of flags.
    duties
        What the cells state, including the days off that are typed.
    """

    source: str
    table: CellGrid
    cells: Cells
    days: Sequence[int]
    labels: Sequence[str]
    date_format: str
    day_at: Sequence[int]
    heads: Sequence[str]
    duties: Sequence[Duty]
    parts: Sequence[str] = ()
    attributes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    times: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    separator: str = ""

    @property
    def listed(self) -> bool:
        """Whether the table names its staff, with or without duties."""
        return self.cells in ("codes", "flags")

    @property
    def date_column(self) -> int:
        """That of a list."""
        return self.heads.index("date" if "date" in self.heads else "start")

    @property
    def people(self) -> Sequence[str]:
        """The names in the table, perhaps with repeats."""
        return self.heads if self.listed else [duty.person for duty in self.duties]

    @property
    def codes(self) -> list[str]:
        """The codes in its headings and its duties, with repeats."""
        headings = self.heads if self.cells == "names" else self.parts
        return [*headings, *(duty.code for duty in self.duties)]

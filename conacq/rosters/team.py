"""What a roster model knows of its team besides the rules."""

from itertools import pairwise

import msgspec

from conacq.rosters.period import OFF, Layout

Codes = tuple[str, ...]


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
    gaps
        Whether a shift sometimes has nobody on it.
    joined
        Whether the rules were kept across the ends of periods too.
    """

    layout: Layout
    shifts: tuple[str, ...]
    staff: dict[str, dict[str, str]]
    days: tuple[int, ...]
    labels: tuple[str, ...]
    times: dict[str, tuple[int, int]] = {}
    hours: dict[str, float] = {}
    lengths: tuple[int, ...] = ()
    gaps: bool = False
    joined: bool = True

    @property
    def rest(self) -> Codes:
        """The codes of a day without work."""
        return (OFF, *self.layout.leave)

    @property
    def weekly(self) -> bool:
        """Whether each "day" stands for a week."""
        return len(self.days) > 1 and all(later - day >= 7 for day, later in pairwise(self.days))

    @property
    def unit(self) -> str:
        return "week" if self.weekly else "day"

    @property
    def weekdays(self) -> list[int]:
        """The days of the week that are planned, with 0 for Monday."""
        short = not self.days or self.days[-1] - self.days[0] < 4
        return list(range(7)) if short else sorted({(day - 1) % 7 for day in self.days})

    @property
    def period_name(self) -> str:
        weeks = [length if self.weekly else length / len(self.weekdays) for length in self.lengths or (0,)]
        names = {"week": (1, 1), "fortnight": (2, 2), "period": (4, 4), "month": (4, 5), "quarter": (12, 14)}
        return next(
            (name for name, (low, high) in names.items() if low <= min(weeks) <= max(weeks) <= high), "period"
        )

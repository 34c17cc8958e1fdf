"""What a roster model knows of its team besides the rules."""

import msgspec

from conacq.rosters.period import Layout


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
    """

    layout: Layout
    shifts: tuple[str, ...]
    staff: dict[str, dict[str, str]]
    days: tuple[int, ...]
    labels: tuple[str, ...]
    times: dict[str, tuple[int, int]] = {}
    hours: dict[str, float] = {}

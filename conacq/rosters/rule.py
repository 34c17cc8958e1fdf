"""What every kind of roster rule provides."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from conacq.problems.expression import Bools, Ints
from conacq.rosters.grid import Grid
from conacq.rosters.period import WEEKDAYS
from conacq.rosters.tallies import Tallies
from conacq.rosters.team import Codes, Team
from conacq.rosters.timeline import Timeline
from conacq.rosters.words import counted, subject


class RosterRule(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    tag_field="kind",
    tag=str.lower,
):
    """A rule about the people with a label in `who`, or everyone, except those with one in `but`.

    A label is a name, or an attribute such as "Grade: senior".
    """

    who: tuple[str, ...] = ()
    but: tuple[str, ...] = ()

    personal: ClassVar[bool] = True  # whether each of its tallies is about one person

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        """Its grounding on the days that are judged."""
        raise NotImplementedError

    def observed(self, timeline: Timeline) -> Ints:
        """The number that the rule bounds, in each case that it applies to. Without a bound it must be 0."""
        raise NotImplementedError

    def case(self, team: Team) -> str:
        """What one such case is, such as "day" or "person-week"."""
        raise NotImplementedError

    def sentence(self, team: Team) -> str:
        raise NotImplementedError

    def counterexample(self, team: Team, name: str) -> str:
        """A small case that breaks it, in words, about a person whom it applies to."""
        raise NotImplementedError

    def formulas(self, grid: Grid) -> Iterator[str]:
        """The rule on one period, in the notation of known constraints."""
        raise NotImplementedError

    @property
    def named_codes(self) -> Codes:
        return ()

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        return None, 0

    def evidence(self, timeline: Timeline) -> str:
        """Such as "held in all 118 person-months, and reached 52 times"."""
        values, (low, high) = self.observed(timeline), self.bounds
        kept = int(((values >= (low or 0)) & (values <= (np.inf if high is None else high))).sum())
        share = "all" if kept == len(values) else f"{kept:,} of"
        text = f"held in {share} {counted(len(values), self.case(timeline.team))}"
        reached = int(np.isin(values, [end for end in (low, high) if end]).sum())
        return f"{text}, and reached {counted(reached, 'time')}" if reached and low != high else text

    def members(self, timeline: Timeline) -> Bools:
        return timeline.members(self.who, self.but)

    def subject(self, team: Team, verb: str = "work", never: bool = False) -> str:
        return subject(self.who, self.but, team, verb, never)

    def changed(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)


class Bounded(RosterRule, frozen=True, kw_only=True):
    """A rule that bounds a number which is counted over the cells that hold one of some codes."""

    codes: Codes
    at_least: int | None = None
    at_most: int | None = None

    def __post_init__(self) -> None:
        if not self.codes or self.bounds == (None, None) or min(end or 0 for end in self.bounds) < 0:
            raise ValueError("it needs `codes`, and `at_least` or `at_most` with a number from 0")

    @property
    def named_codes(self) -> Codes:
        return self.codes

    @property
    def bounds(self) -> tuple[int | None, int | None]:
        return self.at_least, self.at_most

    @property
    def just_outside(self) -> int:
        return self.at_most + 1 if self.at_most is not None else (self.at_least or 0) - 1

    def greatest(self, timeline: Timeline) -> int:
        """The most that the number could be under no rule."""
        raise NotImplementedError


def on_days(timeline: Timeline, weekdays: Sequence[str]) -> Bools:
    """The judged days that fall on some weekdays, or all of them."""
    return timeline.own & np.isin(timeline.weekday, [WEEKDAYS.index(day) for day in weekdays or WEEKDAYS])

"""Cover: how many people hold a shift on a day."""

from collections.abc import Iterator

import numpy as np

from conacq.kinds.measure import between
from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.grid import Grid
from conacq.rosters.period import Weekday
from conacq.rosters.rule import Bounded, on_days
from conacq.rosters.tallies import Tallies
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline


class Cover(Bounded, frozen=True, kw_only=True):
    weekdays: tuple[Weekday, ...] = ()

    personal = False

    @property
    def is_least(self) -> bool:
        """Whether it is the least number of people on one shift, which nearly every team has a rule for."""
        return len(self.codes) == 1 and not self.who and self.at_most is None

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        days, members = np.flatnonzero(on_days(timeline, self.weekdays)), self.members(timeline)
        cells = timeline.cells(np.arange(len(members)), np.where(members[:, days], days, -1).T)
        # A day keeps one cell even with no member on it, so that its fault has a date.
        yield Tallies.of(np.column_stack([days, cells]), [(), *[self.codes] * len(members)], *self.bounds)

    def observed(self, timeline: Timeline) -> Ints:
        counts = (timeline.holding(self.codes)[0] & self.members(timeline)).sum(axis=0)
        return np.asarray(counts[on_days(timeline, self.weekdays)])

    def greatest(self, timeline: Timeline) -> int:
        return int(self.members(timeline).sum(axis=0).max())

    def case(self, team: Team) -> str:
        return team.unit

    def _phrases(self, team: Team) -> tuple[str, str, str]:
        """How many, besides whom, and on which shifts."""
        among = words.joined([words.people(label, team) for label in self.who])
        noun = f"of the {among}" if among else "person" if (self.at_most or self.at_least) == 1 else "people"
        nobody = f"none {noun}" if among else "nobody"
        besides = words.joined([words.people(label, team) for label in self.but])
        shifts = words.shifts(self.codes, team)
        return (
            nobody if self.at_most == 0 else f"{words.amount(*self.bounds)} {noun}",
            besides and f"besides {besides}",
            f"on {shifts}" if shifts else "at work",
        )

    def sentence(self, team: Team) -> str:
        when = words.on_weekdays(self.weekdays) if self.weekdays else f"every {team.unit}"
        return words.capitalised(words.sentence(*self._phrases(team), when))

    def counterexample(self, team: Team, name: str) -> str:
        number, *shown = self.changed(at_least=self.just_outside, at_most=self.just_outside)._phrases(team)
        only = "only " if self.at_most is None else ""
        staffed = words.sentence(number.replace("exactly ", only), *shown)
        return f"{words.a_day(self.weekdays, team)} with {staffed}"

    def formulas(self, grid: Grid) -> Iterator[str]:
        count = f"sum({grid.holds(self.codes)} {grid.people(self.who, self.but)})"
        yield f"{between(count, *self.bounds)} {grid.days(self.weekdays)}"

"""Who may do what: shifts and weekdays that some people never work, and two shifts in one day."""

from collections.abc import Iterator

import numpy as np

from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.grid import Grid
from conacq.rosters.period import Weekday
from conacq.rosters.rule import RosterRule, on_days
from conacq.rosters.tallies import Tallies, pattern_tallies
from conacq.rosters.team import Codes, Team
from conacq.rosters.timeline import Timeline


class Ban(RosterRule, frozen=True, kw_only=True):
    codes: Codes
    weekdays: tuple[Weekday, ...] = ()

    @property
    def named_codes(self) -> Codes:
        return self.codes

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        yield pattern_tallies(
            timeline, self.members(timeline) & on_days(timeline, self.weekdays), [self.codes]
        )

    def observed(self, timeline: Timeline) -> Ints:
        return next(self.tallies(timeline)).reach(timeline)[0]

    def case(self, team: Team) -> str:
        return f"person-{team.unit}"

    def sentence(self, team: Team) -> str:
        shifts, when = (
            words.shifts(self.codes, team),
            words.on_weekdays(self.weekdays) if self.weekdays else "",
        )
        if when and not shifts:
            return f"{self.subject(team, 'be')} off {when}"
        if self.but and not self.who:
            only = words.joined([words.people(label, team) for label in self.but])
            return words.sentence(f"Only {only} may work", shifts, when)
        return words.sentence(self.subject(team, never=True), shifts, when)

    def counterexample(self, team: Team, name: str) -> str:
        when = words.a_day(self.weekdays, team) if self.weekdays else ""
        return words.sentence(name, "works", words.shifts(self.codes[:1], team), when and f"on {when}")

    def formulas(self, grid: Grid) -> Iterator[str]:
        yield f"not {grid.holds(self.codes)} {grid.people(self.who, self.but)} {grid.days(self.weekdays)}"


class OneShift(RosterRule, frozen=True, kw_only=True):
    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        cells, shifts = np.flatnonzero(self.members(timeline) & timeline.own), timeline.team.shifts
        yield Tallies.of(cells[:, None].repeat(len(shifts), axis=1), [(code,) for code in shifts], high=1)

    def observed(self, timeline: Timeline) -> Ints:
        counts = next(self.tallies(timeline)).reach(timeline)[0]
        return np.asarray(counts[counts > 0] - 1)

    def case(self, team: Team) -> str:
        return f"working {team.unit}"

    def sentence(self, team: Team) -> str:
        return f"{self.subject(team, never=True)} two shifts in one {team.unit}"

    def counterexample(self, team: Team, name: str) -> str:
        return f"{name} works both {words.joined(team.shifts[:2])} in the same {team.unit}"

    def formulas(self, grid: Grid) -> Iterator[str]:
        if not grid.single:
            held = " + ".join(f"({grid.holds((code,))})" for code in grid.team.shifts)
            yield f"{held} <= 1 {grid.people(self.who, self.but)} {grid.days()}"

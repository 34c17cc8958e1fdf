"""Weekends: in how many weekends of a period someone works on the Saturday or the Sunday."""

from collections.abc import Iterator

import numpy as np

from conacq.kinds.measure import between
from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.grid import Grid
from conacq.rosters.kinds.totals import in_proportion
from conacq.rosters.rule import Bounded
from conacq.rosters.tallies import Tallies
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline


class Weekends(Bounded, frozen=True, kw_only=True):
    """A weekend that two periods share counts in each one that has a day of work in it."""

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        members = self.members(timeline)
        for number in np.unique(timeline.period[timeline.own]):
            days = timeline.period == number
            weekends = timeline.spans(timeline.week, days & (timeline.weekday >= 5))
            if len(weekends):
                cells = timeline.cells(np.flatnonzero(members[:, days].any(axis=1))[:, None, None], weekends)
                yield Tallies.of(
                    cells, [self.codes], *in_proportion(self, timeline.team, days.sum(keepdims=True))
                )

    def observed(self, timeline: Timeline) -> Ints:
        return np.concatenate(
            [np.zeros(0, int), *(each.reach(timeline)[0] for each in self.tallies(timeline))]
        )

    def greatest(self, timeline: Timeline) -> int:
        return max((each.cells.shape[1] for each in self.tallies(timeline)), default=0)

    def case(self, team: Team) -> str:
        return f"person-{team.period_name}"

    def sentence(self, team: Team) -> str:
        noun = "weekend" if (self.at_most or self.at_least) == 1 else "weekends"
        shifts = words.shifts(self.codes, team)
        amount = f"{words.amount(*self.bounds)} {noun} a {team.period_name}"
        return words.sentence(self.subject(team), shifts and f"{shifts} on", amount)

    def counterexample(self, team: Team, name: str) -> str:
        amount = f"{'only ' if self.at_most is None else ''}{words.counted(self.just_outside, 'weekend')}"
        doing = words.sentence("works", words.shifts(self.codes, team))
        return f"{name} {doing} on the Saturday or the Sunday of {amount} in one {team.period_name}"

    def formulas(self, grid: Grid) -> Iterator[str]:
        worked = f"any({grid.holds(self.codes)} for d in w if weekday[d] in ['Sat', 'Sun'])"
        yield f"{between(f'sum({worked} for w in weeks)', *self.bounds)} {grid.people(self.who, self.but)}"

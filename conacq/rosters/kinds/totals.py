"""Totals: how many shifts or hours someone works in a week or a period."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from conacq.kinds.measure import between
from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.grid import Grid
from conacq.rosters.rule import Bounded
from conacq.rosters.tallies import UNBOUNDED, Tallies, at
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline

ALIKE = 1.11  # Periods whose lengths differ by less than this factor, as months do, have the same bounds.


def in_proportion(rule: Bounded, team: Team, days: Ints) -> tuple[Ints, Ints]:
    """The bounds for periods of so many days. Those of a period unlike any seen are loosened to scale."""
    shortest, longest = min(team.lengths or days), max(team.lengths or days)
    low = np.floor((rule.at_least or 0) * np.where(days * ALIKE < shortest, days / shortest, 1))
    high = UNBOUNDED if rule.at_most is None else rule.at_most
    return low.astype(int), np.ceil(high * np.where(days > longest * ALIKE, days / longest, 1)).astype(int)


class Total(Bounded, frozen=True, kw_only=True):
    """A week runs from Monday to Sunday. A least number applies only if the person has all of its days."""

    per: Literal["week", "period"] = "week"

    def weights(self, team: Team) -> list[int]:
        """What each code counts for, in units of which there are `scale` to one of the bounds."""
        return [1] * len(self.codes)

    @property
    def scale(self) -> int:
        return 1

    def cases(self, timeline: Timeline) -> tuple[Tallies, Ints]:
        """The tallies with all their bounds, and how many days each of them lacks."""
        team, weekly = timeline.team, self.per == "week"
        spans = (
            timeline.spans(timeline.week, timeline.period >= 0)
            if weekly
            else timeline.spans(timeline.period, timeline.own)
        )
        own = timeline.own[spans] & (spans >= 0)
        people, rows = np.nonzero((self.members(timeline)[:, spans] & own).any(axis=-1))
        cells, days = timeline.cells(people[:, None], spans[rows]), (spans >= 0).sum(axis=1)[rows]
        low, high = in_proportion(self, team, days) if not weekly else self.bounds
        low, high = (None if end is None else end * self.scale for end in (low, high))
        tallies = Tallies.of(
            cells.repeat(len(self.codes), axis=1), [(c,) for c in self.codes], low, high, self.weights(team)
        )
        return tallies, (len(team.weekdays) if weekly else days) - at(timeline.present, cells).sum(axis=1)

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        tallies, missing = self.cases(timeline)
        yield tallies._replace(low=np.where(missing > 0, 0, tallies.low))

    def ahead(self, timeline: Timeline) -> Tallies:
        """The least that a part of a week must have, so that the rest of it can make up the number."""
        tallies, missing = self.cases(timeline)
        return tallies._replace(low=tallies.low - missing * tallies.weights.max()).only(missing > 0)

    def applied(self, timeline: Timeline) -> Tallies:
        """The tallies that tell something about the bounds."""
        tallies, missing = self.cases(timeline)
        return tallies if self.at_least is None else tallies.only(missing <= 0)

    def observed(self, timeline: Timeline) -> Ints:
        values = self.applied(timeline).reach(timeline)[0]
        return np.asarray(-(-values // self.scale) if self.at_least is None else values // self.scale)

    def greatest(self, timeline: Timeline) -> int:
        days = len(timeline.team.weekdays) if self.per == "week" else max(timeline.team.lengths)
        return days * max(self.weights(timeline.team)) // self.scale

    def span(self, team: Team) -> str:
        return "week" if self.per == "week" else team.period_name

    def case(self, team: Team) -> str:
        return f"person-{self.span(team)}"

    def noun(self, team: Team) -> str:
        return words.sentence(words.shifts(self.codes, team), "shift")

    def sentence(self, team: Team) -> str:
        noun = self.noun(team) + ("" if (self.at_most or self.at_least) == 1 else "s")
        text = f"{self.subject(team)} {words.amount(*self.bounds)} {noun} a {self.span(team)}"
        return f"{text}, counting leave" if set(self.codes) & set(team.layout.leave) else text

    def counterexample(self, team: Team, name: str) -> str:
        amount = words.counted(self.just_outside, self.noun(team))
        return f"{name} works {'only ' if self.at_most is None else ''}{amount} in one {self.span(team)}"

    def formulas(self, grid: Grid) -> Iterator[str]:
        pairs = zip(self.codes, self.weights(grid.team), strict=True)
        terms = " + ".join(
            f"{weight} * ({grid.holds((code,))})".removeprefix("1 * ") for code, weight in pairs
        )
        if grid.single and self.scale == 1:
            terms = grid.holds(self.codes)
        low, high = (None if end is None else end * self.scale for end in self.bounds)
        people = grid.people(self.who, self.but)
        if self.per == "period":
            yield f"{between(f'sum({terms} {grid.days()})', low, high)} {people}"
            return
        total = f"sum({terms} for d in w)"
        if high is not None:
            yield f"{total} <= {high} {people} for w in weeks"
        if low is not None:
            yield f"{total} >= {low} {people} for w in weeks if len(w) == {len(grid.team.weekdays)}"


class Hours(Total, frozen=True, kw_only=True):
    """The bounds are whole hours, and the shifts count by their minutes."""

    def weights(self, team: Team) -> list[int]:
        return [round(60 * team.hours.get(code, 0)) for code in self.codes]

    @property
    def scale(self) -> int:
        return 60

    def noun(self, team: Team) -> str:
        return "hour"

"""Rest: the hours between the end of a shift and the start of one on a later day."""

from collections.abc import Iterator

import numpy as np

from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.grid import Grid
from conacq.rosters.kinds.successions import Succession
from conacq.rosters.rule import Bounded
from conacq.rosters.tallies import Tallies
from conacq.rosters.team import Team
from conacq.rosters.timeline import Timeline

_DAY = 24 * 60


def rest_between(team: Team, first: str, second: str) -> int:
    """The whole hours between two shifts on consecutive days."""
    return (_DAY + team.times[second][0] - team.times[first][1]) // 60


class Rest(Bounded, frozen=True, kw_only=True):
    """It applies to the shifts whose times are known."""

    def __post_init__(self) -> None:
        if self.at_most is not None or not 0 < (self.at_least or 0) <= 24:
            raise ValueError("it needs `at_least`, with up to 24 hours")

    def timed(self, team: Team) -> list[str]:
        return [code for code in self.codes if code in team.times]

    def successions(self, team: Team) -> Iterator[Succession]:
        """The successions that it forbids."""
        for first in (timed := self.timed(team)):
            if early := tuple(
                code for code in timed if rest_between(team, first, code) < (self.at_least or 0)
            ):
                yield Succession(steps=((first,), early), who=self.who, but=self.but)

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        return (
            each for succession in self.successions(timeline.team) for each in succession.tallies(timeline)
        )

    def observed(self, timeline: Timeline) -> Ints:
        team, members = timeline.team, self.members(timeline)
        held = {code: timeline.holding((code,))[0] & members for code in self.timed(team)}
        pairs = [(first, second) for first in held for second in held]
        counts = [(held[first][:, :-1] & held[second][:, 1:]).sum() for first, second in pairs]
        return np.repeat([rest_between(team, *pair) for pair in pairs], counts)

    def case(self, team: Team) -> str:
        return "overnight rest"

    def sentence(self, team: Team) -> str:
        hours = words.counted(self.at_least or 0, "hour")
        return f"{self.subject(team, 'rest')} at least {hours} between shifts"

    def counterexample(self, team: Team, name: str) -> str:
        for succession in self.successions(team):
            return succession.counterexample(team, name)
        return f"{name} has {words.counted(self.just_outside, 'hour')} between two shifts"

    def formulas(self, grid: Grid) -> Iterator[str]:
        return (text for succession in self.successions(grid.team) for text in succession.formulas(grid))

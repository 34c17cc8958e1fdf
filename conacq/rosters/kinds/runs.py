"""Run: for how many days in a row someone holds one of some codes."""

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

LONGEST = 62  # days


class Run(Bounded, frozen=True, kw_only=True):
    """A least length applies only to a run with a known day on both sides, since another may go on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(1 <= end <= LONGEST for end in self.bounds if end is not None):
            raise ValueError(f"a run is from 1 to {LONGEST} days long")

    def successions(self, team: Team) -> Iterator[Succession]:
        """The successions that it forbids."""
        others = tuple(code for code in (*team.shifts, *team.rest) if code not in self.codes)
        patterns = [
            (others, *[self.codes] * length, others) for length in range(1, self.at_least or 0) if others
        ]
        patterns += [] if self.at_most is None else [(self.codes,) * (self.at_most + 1)]
        return (Succession(steps=steps, who=self.who, but=self.but) for steps in patterns)

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        return (
            each for succession in self.successions(timeline.team) for each in succession.tallies(timeline)
        )

    def runs(self, timeline: Timeline) -> tuple[Ints, Ints, Ints]:
        """The person, the first day and the length of each run that the bounds apply to."""
        inside = timeline.holding(self.codes)[0] & self.members(timeline)
        edges = np.diff(inside.astype(np.int8), prepend=0, append=0)
        (people, starts), ends = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
        known = np.pad(timeline.present, ((0, 0), (1, 1)))
        applies = known[people, starts] & known[people, ends + 1] | (self.at_least is None)
        return people[applies], starts[applies], (ends - starts)[applies]

    def observed(self, timeline: Timeline) -> Ints:
        return self.runs(timeline)[2]

    def case(self, team: Team) -> str:
        return "run"

    def sentence(self, team: Team) -> str:
        rest, never = words.is_rest(self.codes), self.at_least is None
        doing = "off" if rest else words.shifts(self.codes, team)
        if never:
            length = (
                f"2 {team.unit}s in a row"
                if self.at_most == 1
                else f"more than {self.at_most} {team.unit}s in a row"
            )
        else:
            length = f"{words.amount(*self.bounds)} {team.unit}s at a time"
        text = words.sentence(self.subject(team, "be" if rest else "work", never), doing, length)
        return (
            f"{text}, counting leave" if self.at_most and set(self.codes) & set(team.layout.leave) else text
        )

    def counterexample(self, team: Team, name: str) -> str:
        rest, length = words.is_rest(self.codes), words.counted(self.just_outside, team.unit)
        doing = "is off" if rest else words.sentence("works", words.shifts(self.codes, team))
        if self.at_most is not None:
            return f"{name} {doing} {length} in a row"
        around = f"{team.unit}s of work" if rest else f"{team.unit}s without that"
        return f"{name} {doing} for only {length}, between two {around}"

    def formulas(self, grid: Grid) -> Iterator[str]:
        return (text for succession in self.successions(grid.team) for text in succession.formulas(grid))

"""Succession: codes that never follow each other on consecutive days."""

import calendar
from collections.abc import Iterator

import numpy as np

from conacq.problems.expression import Ints
from conacq.rosters import words
from conacq.rosters.grid import Grid
from conacq.rosters.rule import RosterRule
from conacq.rosters.tallies import Tallies, pattern_tallies
from conacq.rosters.team import Codes, Team
from conacq.rosters.timeline import Timeline


class Succession(RosterRule, frozen=True, kw_only=True):
    """Each of the `steps` is a set of codes."""

    steps: tuple[Codes, ...]

    def __post_init__(self) -> None:
        if len(self.steps) < 2 or not all(self.steps):
            raise ValueError("it needs two `steps` or more, each with a code")

    @property
    def named_codes(self) -> Codes:
        return tuple(code for step in self.steps for code in step)

    def tallies(self, timeline: Timeline) -> Iterator[Tallies]:
        yield pattern_tallies(timeline, self.members(timeline), self.steps)

    def observed(self, timeline: Timeline) -> Ints:
        terms = next(self.tallies(timeline)).terms(timeline)[0]
        return np.asarray(terms[terms[:, :-1].all(axis=1), -1], dtype=np.int64)

    def case(self, team: Team) -> str:
        return f"such {team.unit}"

    def sentence(self, team: Team) -> str:
        steps, last = [words.step(codes, team) for codes in self.steps], self.steps[-1]
        if len(steps) > 2:
            first, *between, final = steps
            days = [f"{first} one {team.unit}", *(f"{step} the next" for step in between)]
            days.append(f"and {final} the {team.unit} after")
            return f"{self.subject(team, 'have', never=True)} {', '.join(days)}"
        after = f"the {team.unit} after {steps[0]}"
        if set(last) <= set(team.rest):
            return f"{self.subject(team, 'be', never=True)} off {after}"
        return (
            f"{self.subject(team, 'have' if words.is_rest(last) else 'work', never=True)} {steps[1]} {after}"
        )

    def counterexample(self, team: Team, name: str) -> str:
        days = team.weekdays if len(team.weekdays) >= len(self.steps) and not team.weekly else None
        steps = [
            f"{words.step(codes[:1], team)} "
            + (f"on {calendar.day_name[days[k]]}" if days else f"in {team.unit} {k + 1}")
            for k, codes in enumerate(self.steps)
        ]
        return f"{name} has {words.joined(steps)}"

    def formulas(self, grid: Grid) -> Iterator[str]:
        held = " and ".join(grid.holds(codes, f"d + {k}" if k else "d") for k, codes in enumerate(self.steps))
        yield f"not ({held}) {grid.people(self.who, self.but)} {grid.days(ahead=len(self.steps) - 1)}"

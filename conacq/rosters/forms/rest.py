"""Rest: the hours between the end of a shift and the start of one on the next day."""

from collections.abc import Iterator, Sequence
from typing import Self

from conacq.formulas.term import Term
from conacq.problems.places import counted
from conacq.rosters.forms.form import Prohibition, in_period
from conacq.rosters.forms.successions import Succession
from conacq.rosters.team import Codes, Team


def rest_between(team: Team, first: str, second: str) -> int:
    """The whole hours between two shifts on consecutive days."""
    return (24 * 60 + team.times[second][0] - team.times[first][1]) // 60


class Rest(Prohibition):
    """It applies to the shifts whose times are known."""

    turn = "overnight rest"

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        return (cls(at_least=number) for number in numbers)

    def fault(self, team: Team) -> str:
        if not team.times:
            return "it is about hours of rest, but the team has no `times` for its shifts"
        fits = self.at_most is None and 0 < (self.at_least or 0) <= 24
        return "" if fits else "a rest is from 1 to 24 hours"

    def measured(self, team: Team) -> Term:
        close = "for a in times for b in times if 24 * 60 + b.start - a.end < hours * 60"
        both = "grid[p, d - 1] in a.codes and grid[p, d] in b.codes"
        return in_period(f"{both} {close} {self.loops}", hours=self.at_least or 0)

    def successions(self, team: Team) -> Iterator[Succession]:
        """The successions that it forbids."""
        for first in team.times:
            early = tuple(k for k in team.times if rest_between(team, first, k) < (self.at_least or 0))
            if early:
                yield Succession(steps=((first,), early), who=self.who, but=self.but)

    def sentence(self, team: Team) -> str:
        return f"{self.subject(team, 'rest')} at least {counted(self.at_least or 0, 'hour')} between shifts"

    def counterexample(self, team: Team, name: str) -> str:
        short = f"{name} has {counted(self.just_outside, 'hour')} between two shifts"
        return next((each.counterexample(team, name) for each in self.successions(team)), short)

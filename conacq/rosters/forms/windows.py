"""Windows: how many duties someone has in any stretch of days, which also spaces duties apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

from conacq.formulas.term import Term
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import Form, codes_term, in_period
from conacq.rosters.forms.runs import LONGEST
from conacq.rosters.team import Codes, Team


@dataclass(frozen=True, kw_only=True)
class Window(Form):
    """At most so many in any `span` days in a row."""

    span: int
    turn = "window"

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        for codes, most, number in product(sets[:1], numbers, numbers):
            yield from (cls(codes=codes, at_most=most, span=span) for span in (number + 1, number))

    @property
    def reach(self) -> int:
        return self.span

    def fault(self, team: Team) -> str:
        if self.at_least is not None or (self.at_most or 0) >= self.span or self.reach > LONGEST:
            return f"it is a greatest number in more days than that, up to {LONGEST}"
        return super().fault(team)

    def measured(self, team: Team) -> Term:
        count = f"Count(grid[p, d - back:d + 1], codes) {self.loops}"
        return in_period(count, back=self.span - 1, codes=codes_term(self.codes, team))

    def _amount(self, team: Team, number: int) -> str:
        return counted(number, words.sentence(words.shifts(self.codes, team), "shift"))

    def sentence(self, team: Team) -> str:
        amount = self._amount(team, self.at_most or 0)
        return f"{self.subject(team)} at most {amount} in any {self.span} {team.unit}s"

    def counterexample(self, team: Team, name: str) -> str:
        return f"{name} works {self._amount(team, self.just_outside)} within {self.span} {team.unit}s"


class WeekendWindow(Window):
    """At most so many of any `span` weekends in a row."""

    turn = "person-weekend"

    @property
    def reach(self) -> int:
        return 7 * self.span

    def measured(self, team: Team) -> Term:
        days = "grid[p, w.saturday - week * k:w.saturday - week * k + 2]"
        count = f"sum(Count({days}, codes) > 0 for k in range(span)) for p in people for w in weekends"
        return in_period(count, week=len(team.weekdays), span=self.span, codes=codes_term(self.codes, team))

    def sentence(self, team: Team) -> str:
        shifts = words.shifts_on(self.codes, team)
        if self.span == self.just_outside:
            return words.sentence(self.subject(team, never=True), shifts, f"{self.span} weekends in a row")
        return words.sentence(
            self.subject(team), shifts, f"at most {self.at_most} of any {self.span} weekends"
        )

    def counterexample(self, team: Team, name: str) -> str:
        return f"{name} works on {self.just_outside} of {self.span} weekends in a row"

"""Weekends: on how many of a period someone works, and that each is worked whole."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from conacq.formulas.algebra import negated
from conacq.formulas.term import Term
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import Form, held, in_period
from conacq.rosters.forms.totals import Total
from conacq.rosters.team import Codes, Team


class Weekends(Total):
    """A weekend that two periods share counts in each one that has a day of work in it."""

    @classmethod
    def counted(cls, team: Team) -> Iterable[Codes]:
        return [team.shifts] if max(team.weekdays) >= 5 and not team.weekly else []

    def measured(self, team: Team) -> Term:
        worked = "sum(any(held for d in range(w.start, w.stop)) for w in weekends) for p in people"
        return in_period(worked, held=held("d", self.codes, team))

    def noun(self, team: Team) -> str:
        return "weekend"

    def sentence(self, team: Team) -> str:
        noun = "weekend" if (self.at_most or self.at_least) == 1 else "weekends"
        shifts = words.shifts(self.codes, team)
        return words.sentence(
            self.subject(team), shifts and f"{shifts} on", f"{self.amount} {noun} a {team.period_name}"
        )

    def counterexample(self, team: Team, name: str) -> str:
        amount = f"{'only ' if self.at_most is None else ''}{counted(self.just_outside, 'weekend')}"
        doing = words.sentence("works", words.shifts(self.codes, team))
        return f"{name} {doing} on the Saturday or the Sunday of {amount} in one {team.period_name}"


class WholeWeekend(Form):
    """Someone works both the Saturday and the Sunday, or neither."""

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        return (cls(codes=codes) for codes in sets[:1])

    def fault(self, team: Team) -> str:
        return "" if self.codes and {5, 6} <= set(team.weekdays) else "it needs some shifts, and both days"

    def measured(self, team: Team) -> Term:
        days = {"saturday": held("d - 1", self.codes, team), "sunday": held("d", self.codes, team)}
        return in_period(
            "saturday != sunday for p in people for d in sundays if joins[p] < d and d < leaves[p]", **days
        )

    def statement(self, measure: Term, team: Team) -> Term:
        return negated(measure)

    def case(self, team: Team) -> str:
        return "person-weekend"

    def sentence(self, team: Team) -> str:
        shifts = words.shifts(self.codes, team)
        return words.sentence(
            self.subject(team), shifts and f"{shifts} on", "both days of a weekend or neither"
        )

    def counterexample(self, team: Team, name: str) -> str:
        return words.sentence(
            name, "works", words.shifts(self.codes[:1], team), "on a Saturday but not the Sunday"
        )

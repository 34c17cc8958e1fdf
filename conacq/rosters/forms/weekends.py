"""Weekends: in how many weekends of a period someone works on the Saturday or the Sunday."""

from collections.abc import Iterable

from conacq.formulas.term import Term
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import held, in_period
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

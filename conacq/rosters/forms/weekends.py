"""Weekends: on how many of a period someone works, and that each is worked whole."""

from conacq.formulas.term import Term
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import Prohibition, held, in_period
from conacq.rosters.forms.totals import Total
from conacq.rosters.team import Team


class Weekends(Total):
    """A weekend that two periods share counts in each one that has a day of work in it."""

    def measured(self, team: Team) -> Term:
        worked = "sum(any(held for d in range(w.start, w.stop)) for w in weekends) for p in people"
        return in_period(worked, held=held("d", self.codes, team))

    def sentence(self, team: Team) -> str:
        noun = "weekend" if (self.at_most or self.at_least) == 1 else "weekends"
        shifts = words.shifts_on(self.codes, team)
        return words.sentence(self.subject(team), shifts, f"{self.amount} {noun} a {team.period_name}")

    def counterexample(self, team: Team, name: str) -> str:
        amount = f"{'only ' if self.at_most is None else ''}{counted(self.just_outside, 'weekend')}"
        doing = words.sentence("works", words.shifts(self.codes, team))
        return f"{name} {doing} on the Saturday or the Sunday of {amount} in one {team.period_name}"


class WholeWeekend(Prohibition):
    """Someone works both the Saturday and the Sunday, or neither."""

    turn = "person-weekend"

    def fault(self, team: Team) -> str:
        return "" if self.codes and team.has_weekends else "it needs some shifts, and both days"

    def measured(self, team: Team) -> Term:
        days = {"saturday": held("d - 1", self.codes, team), "sunday": held("d", self.codes, team)}
        loops = "for p in people for d in sundays if joins[p] < d and d < leaves[p]"
        return in_period(f"saturday != sunday {loops}", **days)

    def sentence(self, team: Team) -> str:
        shifts = words.shifts_on(self.codes, team)
        return words.sentence(self.subject(team), shifts, "both days of a weekend or neither")

    def counterexample(self, team: Team, name: str) -> str:
        shift = words.shifts(self.codes[:1], team)
        return words.sentence(name, "works", shift, "on a Saturday but not the Sunday")

"""Totals: how many shifts or hours someone works in a week or a period."""

from typing import ClassVar

from conacq.formulas.term import Term
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import Form, codes_term, held, in_period
from conacq.rosters.team import Team

ALIKE = 1.11  # Periods whose lengths differ by less than this factor, as months do, have the same bounds.


class Total(Form):
    """Someone's shifts in a period. A least number applies only if they are on the staff throughout."""

    cells: ClassVar[str] = "grid[p, :]"
    loops, turn, per_period = "for p in people", "person-{period}", True
    complete = "joins[p] <= 0 and len(days) <= leaves[p]"

    def measured(self, team: Team) -> Term:
        is_double = team.doubles and self.codes == team.shifts
        measure = f"Cost({self.cells}, duties, codes)" if is_double else f"Count({self.cells}, codes)"
        return in_period(f"{measure} {self.loops}", codes=codes_term(self.codes, team))

    def span(self, team: Team) -> str:
        """What it counts over, such as "month"."""
        return team.period_name if self.per_period else "week"

    def noun(self, team: Team) -> str:
        """What it counts."""
        return words.sentence(words.shifts(self.codes, team), "shift")

    def sentence(self, team: Team) -> str:
        noun = self.noun(team) + ("" if (self.at_most or self.at_least) == 1 else "s")
        text = f"{self.subject(team)} {self.amount} {noun} a {self.span(team)}"
        return f"{text}, counting leave" if self.counts_leave(team) else text

    def counterexample(self, team: Team, name: str) -> str:
        amount = counted(self.just_outside, self.noun(team))
        return f"{name} works {'only ' if self.at_most is None else ''}{amount} in one {self.span(team)}"


class WeeklyTotal(Total):
    """The same in each week from Monday to Sunday."""

    cells, loops, per_period = "grid[p, w.start:w.stop]", "for p in people for w in weeks", False
    turn, complete = "person-week", "joins[p] <= w.start and w.stop <= leaves[p]"


class Hours(Total):
    """The bounds are whole hours, and the shifts count by their minutes."""

    scale = 60

    def fault(self, team: Team) -> str:
        if not team.hours:
            return "it counts hours, but the team has no `hours` for its shifts"
        return super().fault(team)

    def measured(self, team: Team) -> Term:
        if self.codes == team.shifts:
            return in_period(f"Cost({self.cells}, minutes, shifts) {self.loops}")
        minutes = [round(60 * team.hours.get(code, 0)) for code in self.codes]
        return in_period(f"Cost({self.cells}, own, codes) {self.loops}", own=minutes, codes=self.codes)

    def noun(self, team: Team) -> str:
        return "hour"


class WeeklyHours(Hours, WeeklyTotal):
    """The hours in each week."""


class WeekdayTotal(Total):
    """Someone's shifts on some weekdays of a period."""

    counts_weekdays = True

    def fault(self, team: Team) -> str:
        return super().fault(team) if self.weekdays else "it needs some weekdays"

    def measured(self, team: Team) -> Term:
        return in_period(f"sum(held for d in days) {self.loops}", held=held("d", self.codes, team))

    def span(self, team: Team) -> str:
        return f"{team.period_name} {words.on_weekdays(self.weekdays)}"


class DaysOffTogether(WeeklyTotal):
    """The longest run of days without work in each week."""

    def fault(self, team: Team) -> str:
        fits = self.at_most is None and 1 < (self.at_least or 0) < 7
        return "" if fits else "it is a least number from 2 to 6"

    def measured(self, team: Team) -> Term:
        return in_period(f"LongestRun({self.cells}, codes) {self.loops}", codes=codes_term(self.codes, team))

    def sentence(self, team: Team) -> str:
        return f"{self.subject(team, 'have')} at least {self.at_least} days off in a row every week"

    def counterexample(self, team: Team, name: str) -> str:
        return f"{name} has a week with no {self.at_least} days off in a row"

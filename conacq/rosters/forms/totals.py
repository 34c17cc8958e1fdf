"""Totals: how many shifts or hours someone works in a week or a period."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import ClassVar, Self

from conacq.formulas.term import Term, constant, ref
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import Form, codes_term, held, in_period
from conacq.rosters.roster import WEEKDAYS
from conacq.rosters.team import Codes, Team

_MOST_SHIFTS = 6  # that are each counted by weekday
ALIKE = 1.11  # Periods whose lengths differ by less than this factor, as months do, have the same bounds.


class Total(Form):
    """Someone's shifts in a period. A least number applies only if they are on the staff throughout."""

    cells: ClassVar[str] = "grid[p, :]"
    loops, complete, per_period = "for p in people", "joins[p] <= 0 and len(days) <= leaves[p]", True

    @classmethod
    def variants(cls, team: Team) -> Iterator[tuple[Self, float]]:
        if team.weekly if not cls.per_period else not team.lengths or team.period_name == "week":
            return
        for codes in cls.counted(team):
            some = len(codes) < len(team.shifts)
            yield from ((cls(codes=codes, at_most=0), some), (cls(codes=codes, at_least=0), some + 1))

    @classmethod
    def counted(cls, team: Team) -> Iterable[Codes]:
        """The sets of codes that are worth counting."""
        return dict.fromkeys(
            [team.shifts, *((shift,) for shift in team.shifts), team.shifts + team.layout.leave]
        )

    def measured(self, team: Team) -> Term:
        is_double = team.doubles and self.codes == team.shifts
        measure = f"Cost({self.cells}, duties, codes)" if is_double else f"Count({self.cells}, codes)"
        return in_period(f"{measure} {self.loops}", codes=codes_term(self.codes, team))

    def span(self, team: Team) -> str:
        """What it counts over, such as "month"."""
        return team.period_name if self.per_period else "week"

    def case(self, team: Team) -> str:
        return f"person-{self.span(team)}"

    def noun(self, team: Team) -> str:
        """What it counts."""
        return words.sentence(words.shifts(self.codes, team), "shift")

    def sentence(self, team: Team) -> str:
        noun = self.noun(team) + ("" if (self.at_most or self.at_least) == 1 else "s")
        text = f"{self.subject(team)} {self.amount} {noun} a {self.span(team)}"
        return f"{text}, counting leave" if set(self.codes) & set(team.layout.leave) else text

    def counterexample(self, team: Team, name: str) -> str:
        amount = counted(self.just_outside, self.noun(team))
        return f"{name} works {'only ' if self.at_most is None else ''}{amount} in one {self.span(team)}"


class WeeklyTotal(Total):
    """The same in each week from Monday to Sunday."""

    cells, loops, per_period = "grid[p, w.start:w.stop]", "for p in people for w in weeks", False
    complete = "joins[p] <= w.start and w.stop <= leaves[p]"


class Hours(Total):
    """The bounds are whole hours, and the shifts count by their minutes."""

    scale = 60

    @classmethod
    def counted(cls, team: Team) -> Iterable[Codes]:
        return [team.shifts] if len(set(team.hours.values())) > 1 else []

    def fault(self, team: Team) -> str:
        return (
            super().fault(team)
            if team.hours
            else "it counts hours, but the team has no `hours` for its shifts"
        )

    def measured(self, team: Team) -> Term:
        minutes = (
            ref("minutes")
            if self.codes == team.shifts
            else [round(60 * team.hours.get(k, 0)) for k in self.codes]
        )
        codes = ref("shifts") if self.codes == team.shifts else constant(self.codes)
        return in_period(f"Cost({self.cells}, own, codes) {self.loops}", own=minutes, codes=codes)

    def noun(self, team: Team) -> str:
        return "hour"


class WeeklyHours(Hours, WeeklyTotal):
    """The hours in each week."""


class WeekdayTotal(Total):
    """Someone's shifts on some weekdays of a period."""

    counts_weekdays = True

    @classmethod
    def variants(cls, team: Team) -> Iterator[tuple[Self, float]]:
        if not team.weekly and min(team.lengths, default=0) > 2 * len(team.weekdays):
            for codes, day in product(
                dict.fromkeys([team.shifts, *((k,) for k in team.shifts[:_MOST_SHIFTS])]), team.weekdays
            ):
                yield (
                    cls(codes=codes, weekdays=(WEEKDAYS[day],), at_most=0),
                    1 + (day < 5) + (codes != team.shifts),
                )

    def fault(self, team: Team) -> str:
        return super().fault(team) if self.weekdays else "it needs some weekdays"

    def measured(self, team: Team) -> Term:
        return in_period(f"sum(held for d in days) {self.loops}", held=held("d", self.codes, team))

    def span(self, team: Team) -> str:
        return f"{team.period_name} {words.on_weekdays(self.weekdays)}"

    def case(self, team: Team) -> str:
        return f"person-{team.period_name}"


class DaysOffTogether(WeeklyTotal):
    """The longest run of days without work in each week."""

    @classmethod
    def variants(cls, team: Team) -> Iterator[tuple[Self, float]]:
        return iter(())

    def fault(self, team: Team) -> str:
        return (
            ""
            if self.at_most is None and 1 < (self.at_least or 0) < 7
            else "it is a least number from 2 to 6"
        )

    def measured(self, team: Team) -> Term:
        return in_period(f"LongestRun({self.cells}, codes) {self.loops}", codes=codes_term(self.codes, team))

    def sentence(self, team: Team) -> str:
        return f"{self.subject(team, 'have')} at least {self.at_least} days off in a row every week"

    def counterexample(self, team: Team, name: str) -> str:
        return f"{name} has a week with no {self.at_least} days off in a row"

"""Run: for how many days in a row someone holds one of some codes."""

from collections.abc import Iterator

from conacq.formulas.term import Term, node, over, split
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.forms.form import Form, codes_term, in_period
from conacq.rosters.forms.successions import Succession
from conacq.rosters.roster import ABSENT, OFF
from conacq.rosters.team import Team

LONGEST = 62  # days


class Run(Form):
    """A least length applies only to a run with a known day on both sides, since another may go on."""

    turn = "run"

    def fault(self, team: Team) -> str:
        fits = all(1 <= end <= LONGEST for end in self.bounds if end is not None)
        return super().fault(team) if fits else f"a run is from 1 to {LONGEST} days long"

    @property
    def reach(self) -> int:
        return self.at_most or 0

    def term(self, team: Team) -> Term:
        if None in self.bounds:
            return super().term(team)
        shortest, clauses = split(self.changed(at_most=None).term(team))
        longest, _ = split(self.changed(at_least=None).term(team))
        return over(node("and", shortest, longest), clauses)

    def measured(self, team: Team) -> Term:
        codes = codes_term(self.codes, team)
        if self.at_least is None:
            return in_period("LongestRun(grid[p, first:], codes) for p in people", codes=codes)
        # A run that starts or ends with someone's time on the staff then reaches the end of their line.
        return in_period("ShortestInnerRun(grid[p, first:], codes) for p in people", codes=[codes, ABSENT])

    def successions(self, team: Team) -> Iterator[Succession]:
        """The successions that it forbids."""
        others = tuple(code for code in team.codes if code not in self.codes)
        too_short = range(1, self.at_least or 0) if others else ()
        patterns = [(others, *[self.codes] * length, others) for length in too_short]
        patterns += [] if self.at_most is None else [(self.codes,) * (self.at_most + 1)]
        return (Succession(steps=steps, who=self.who, but=self.but) for steps in patterns)

    def sentence(self, team: Team) -> str:
        rest, never = OFF in self.codes, self.at_least is None
        length = "2" if self.at_most == 1 else f"more than {self.at_most}"
        length = f"{length} {team.unit}s in a row" if never else f"{self.amount} {team.unit}s at a time"
        doing = "off" if rest else words.shifts(self.codes, team)
        text = words.sentence(self.subject(team, "be" if rest else "work", never), doing, length)
        return f"{text}, counting leave" if self.at_most and self.counts_leave(team) else text

    def counterexample(self, team: Team, name: str) -> str:
        rest, length = OFF in self.codes, counted(self.just_outside, team.unit)
        doing = "is off" if rest else words.sentence("works", words.shifts(self.codes, team))
        if self.at_most is not None:
            return f"{name} {doing} {length} in a row"
        around = "of work" if rest else "without that"
        return f"{name} {doing} for only {length}, between two {team.unit}s {around}"

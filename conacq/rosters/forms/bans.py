"""Who may do what: shifts and weekdays that some people never work, and two shifts in one day."""

from conacq.problems.places import listed
from conacq.rosters import words
from conacq.rosters.forms.form import Prohibition
from conacq.rosters.team import Team


class Ban(Prohibition):
    """Some people never hold some codes."""

    measure = "held"

    def fault(self, team: Team) -> str:
        return ""

    def sentence(self, team: Team) -> str:
        if not set(self.codes) <= set(team.codes):
            return f"Nobody has {listed(self.codes, 'or')}, which is not {listed(team.codes, 'or')}"
        if self.codes and set(self.codes) <= set(team.layout.leave):
            return f"{self.subject(team, 'be', never=True)} given {listed(self.codes, 'or')}"
        shifts = words.shifts(self.codes, team)
        when = words.on_weekdays(self.weekdays) if self.weekdays else ""
        if when and not shifts:
            return f"{self.subject(team, 'be')} off {when}"
        if self.but and not self.who:
            return words.sentence("Only", words.named(self.but, team), "may work", shifts, when)
        return words.sentence(self.subject(team, never=True), shifts, when)

    def counterexample(self, team: Team, name: str) -> str:
        when = words.a_day(self.weekdays, team) if self.weekdays else ""
        return words.sentence(name, "works", words.shifts(self.codes[:1], team), when and f"on {when}")


class OneShift(Ban):
    """Nobody has two shifts on one day."""

    measure = "grid[p, d] in doubles"

    def sentence(self, team: Team) -> str:
        return f"{self.subject(team, never=True)} two shifts in one {team.unit}"

    def counterexample(self, team: Team, name: str) -> str:
        return f"{name} works both {listed(team.shifts[:2])} in the same {team.unit}"

"""Cover: how many people hold a shift on a day."""

from conacq.rosters import words
from conacq.rosters.forms.form import Form
from conacq.rosters.roster import OFF
from conacq.rosters.team import Team


class Cover(Form):
    """How many people hold one of the codes on a day."""

    measure, loops = "Count(grid[:, d], codes)", "for d in days"
    turn, personal = "{unit}", False

    @property
    def is_least(self) -> bool:
        """Whether it is the least number of people on one shift, which nearly every team has a rule for."""
        return len(self.codes) == 1 and not self.who and self.at_most is None

    def _phrases(self, team: Team) -> tuple[str, str, str]:
        """How many, besides whom, and on which shifts."""
        among, besides = words.named(self.who, team), words.named(self.but, team)
        noun = f"of the {among}" if among else "person" if (self.at_most or self.at_least) == 1 else "people"
        nobody, shifts = f"none {noun}" if among else "nobody", words.shifts(self.codes, team)
        doing = f"on {shifts}" if shifts else "off" if OFF in self.codes else "at work"
        number = nobody if self.at_most == 0 else f"{self.amount} {noun}"
        return number, besides and f"besides {besides}", doing

    def sentence(self, team: Team) -> str:
        if len(self.who) > 1 and set(self.who) <= set(team.staff) and self.at_most == 1 and not self.weekdays:
            subject = self.subject(team, never=True)
            return words.sentence(subject, words.shifts(self.codes, team), f"on the same {team.unit}")
        when = words.on_weekdays(self.weekdays) if self.weekdays else f"every {team.unit}"
        return words.capitalised(words.sentence(*self._phrases(team), when))

    def counterexample(self, team: Team, name: str) -> str:
        number, *shown = self.changed(at_least=self.just_outside, at_most=self.just_outside)._phrases(team)
        staffed = words.sentence(number.replace("exactly ", "only " if self.at_most is None else ""), *shown)
        return f"{words.a_day(self.weekdays, team)} with {staffed}"

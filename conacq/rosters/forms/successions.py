"""Succession: codes that never follow each other on consecutive days."""

import calendar
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from conacq.formulas.term import Term, joined
from conacq.problems.places import listed
from conacq.rosters import words
from conacq.rosters.forms.form import Form, Prohibition, held, in_period
from conacq.rosters.roster import OFF
from conacq.rosters.team import Codes, Team


@dataclass(frozen=True, kw_only=True)
class Succession(Prohibition):
    """Each of the `steps` is a set of codes."""

    steps: tuple[Codes, ...]
    turn = "such {unit}"

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        return iter([cls(steps=tuple(sets))] if len(sets) > 1 else [])

    @classmethod
    def single(cls, codes: Codes, team: Team) -> Self:
        """Some codes are not held for one day alone."""
        others = tuple(code for code in team.codes if code not in codes)
        return cls(steps=(others, codes, others))

    @property
    def named_codes(self) -> Codes:
        return tuple(code for step in self.steps for code in step)

    def fault(self, team: Team) -> str:
        fits = len(self.steps) > 1 and all(self.steps)
        return "" if fits else "it needs two steps or more, each with a code"

    def measured(self, team: Team) -> Term:
        days = [f"d - {back}" if back else "d" for back in reversed(range(len(self.steps)))]
        steps = [held(day, codes, team) for day, codes in zip(days, self.steps, strict=True)]
        return in_period(f"broken {self.loops}", broken=joined("and", steps))

    def split(self, team: Team) -> list[Form]:
        """One succession for each shift, and for rest, of its first day that has several."""
        for day, step in enumerate(self.steps):
            rest = tuple(code for code in step if code in team.rest)
            states = [*((code,) for code in step if code not in rest), *filter(None, [rest])]
            if len(states) > 1:
                return [self.changed(steps=(*self.steps[:day], k, *self.steps[day + 1 :])) for k in states]
        return []

    def sentence(self, team: Team) -> str:
        steps, last = [words.step(codes, team) for codes in self.steps], self.steps[-1]
        if self.steps == self.single(codes := self.steps[1], team).steps:
            doing = "off" if OFF in codes else words.shifts(codes, team)
            subject = self.subject(team, "be" if OFF in codes else "work", never=True)
            return words.sentence(subject, doing, f"for only one {team.unit} at a time")
        if len(steps) > 2:
            first, *between, final = steps
            days = [f"{first} one {team.unit}", *(f"{step} the next" for step in between)]
            days.append(f"and {final} the {team.unit} after")
            return f"{self.subject(team, 'have', never=True)} {', '.join(days)}"
        after = f"the {team.unit} after {steps[0]}"
        if set(last) <= set(team.rest):
            return f"{self.subject(team, 'be', never=True)} off {after}"
        return f"{self.subject(team, 'have' if OFF in last else 'work', never=True)} {steps[1]} {after}"

    def counterexample(self, team: Team, name: str) -> str:
        days = [f"on {calendar.day_name[day]}" for day in team.weekdays]
        if team.weekly or len(days) < len(self.steps):
            days = [f"in {team.unit} {k + 1}" for k in range(len(self.steps))]
        steps = [f"{words.step(codes[:1], team)} {day}" for codes, day in zip(self.steps, days, strict=False)]
        return f"{name} has {listed(steps)}"

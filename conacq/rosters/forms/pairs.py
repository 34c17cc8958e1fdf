"""Pairs: people who are kept apart, and someone who works only beside another person or a grade."""

from collections.abc import Iterator, Sequence
from typing import Self

from conacq.formulas.algebra import negated
from conacq.formulas.term import Term, constant, joined, node
from conacq.problems.places import listed
from conacq.rosters import words
from conacq.rosters.forms.form import Form, in_period, labelled
from conacq.rosters.team import Codes, Team


class Apart(Form):
    """No two of the people in `who` hold the same one of the codes on a day."""

    personal = False

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        return iter([cls(codes=tuple(dict.fromkeys(code for own in sets for code in own)))] if sets else [])

    def fault(self, team: Team) -> str:
        return (
            "" if self.codes and len(self.who) > 1 and not self.but else "it needs some shifts and two people"
        )

    def _count(self, labels: Sequence[str], code: str, team: Team) -> Term:
        count = "Count([grid[p, d] for p in people if test], code)"
        return in_period(count, test=labelled(labels, team), code=constant(code))

    def _broken(self, code: str, team: Team) -> Term:
        return node(">", self._count(self.who, code, team), constant(1))

    def measured(self, team: Team) -> Term:
        return in_period(
            "broken for d in days", broken=joined("or", [self._broken(code, team) for code in self.codes])
        )

    def scoped(self, term: Term, team: Team) -> Term:
        return term

    def statement(self, measure: Term, team: Team) -> Term:
        return negated(measure)

    def case(self, team: Team) -> str:
        return team.unit

    def sentence(self, team: Team) -> str:
        shifts = words.shifts(self.codes, team)
        when = (
            f"on the same {team.unit}" if len(self.codes) == 1 else "together" if shifts else "the same shift"
        )
        return words.sentence(self.subject(team, never=True), shifts, when)

    def counterexample(self, team: Team, name: str) -> str:
        both = listed(words.people(label, team) for label in self.who[:2])
        return f"{both} work {self.codes[0]} on the same {team.unit}"


class Escort(Apart):
    """The first label in `who` holds one of the codes only if someone with one of the others holds it too."""

    def _broken(self, code: str, team: Team) -> Term:
        own, others = (self._count(labels, code, team) for labels in (self.who[:1], self.who[1:]))
        return node("and", node(">", own, constant(0)), node("==", others, constant(0)))

    def sentence(self, team: Team) -> str:
        others = listed([words.people(label, team) for label in self.who[1:]], "or")
        subject = words.subject(self.who[:1], (), team, "work")
        return words.sentence(subject, words.shifts(self.codes, team), f"only together with {others}")

    def counterexample(self, team: Team, name: str) -> str:
        first, *others = (words.people(label, team) for label in self.who)
        return f"{first} on {self.codes[0]} without {listed(others, 'or')}"

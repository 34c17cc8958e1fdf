"""Pairs: people who are kept apart, and someone who works only beside another person or a grade."""

from collections.abc import Iterator, Sequence
from typing import Self

from conacq.formulas.term import Term, constant, joined, node
from conacq.rosters import words
from conacq.rosters.forms.form import Prohibition, in_period, labelled
from conacq.rosters.team import Codes, Team


class Apart(Prohibition):
    """No two of the people in `who` hold the same one of the codes on a day."""

    turn, personal = "{unit}", False

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        return iter([cls(codes=tuple(dict.fromkeys(code for own in sets for code in own)))] if sets else [])

    def fault(self, team: Team) -> str:
        fits = self.codes and len(self.who) > 1 and not self.but
        return "" if fits else "it needs some shifts and two people"

    def _count(self, labels: Sequence[str], code: str, team: Team) -> Term:
        count = "Count([grid[p, d] for p in people if test], code)"
        return in_period(count, test=labelled(labels, team), code=constant(code))

    def _broken(self, code: str, team: Team) -> Term:
        return node(">", self._count(self.who, code, team), constant(1))

    def measured(self, team: Team) -> Term:
        broken = joined("or", [self._broken(code, team) for code in self.codes])
        return in_period("broken for d in days", broken=broken)

    def scoped(self, term: Term, team: Team) -> Term:
        return term

    def sentence(self, team: Team) -> str:
        shifts = words.shifts(self.codes, team)
        several = "together" if shifts else "the same shift"
        when = f"on the same {team.unit}" if len(self.codes) == 1 else several
        return words.sentence(self.subject(team, never=True), shifts, when)

    def counterexample(self, team: Team, name: str) -> str:
        return f"{words.named(self.who[:2], team)} work {self.codes[0]} on the same {team.unit}"


class Escort(Apart):
    """The first label in `who` holds one of the codes only if someone with one of the others holds it too."""

    def _broken(self, code: str, team: Team) -> Term:
        own, others = (self._count(labels, code, team) for labels in (self.who[:1], self.who[1:]))
        return node("and", node(">", own, constant(0)), node("==", others, constant(0)))

    def sentence(self, team: Team) -> str:
        others = words.named(self.who[1:], team, "or")
        subject = words.subject(self.who[:1], (), team, "work")
        return words.sentence(subject, words.shifts(self.codes, team), f"only together with {others}")

    def counterexample(self, team: Team, name: str) -> str:
        others = words.named(self.who[1:], team, "or")
        return f"{words.people(self.who[0], team)} on {self.codes[0]} without {others}"

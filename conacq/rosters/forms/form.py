"""A form of roster rule: a formula with fields for its codes, bounds, people and weekdays."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, Self

from conacq.errors import InputError
from conacq.formulas.algebra import Bounds, negated
from conacq.formulas.parsing import formula
from conacq.formulas.term import (
    Operand,
    Term,
    constant,
    joined,
    loop,
    node,
    over,
    ref,
    rewrite,
    split,
    var,
)
from conacq.problems.places import amount
from conacq.rosters import words
from conacq.rosters.roster import HOLIDAY
from conacq.rosters.team import Codes, Team

_EACH_PERSON, _EACH_DAY = loop("p", ref("people")), loop("d", ref("days"))
OWN_NAMES = (
    *("grid", "staff", "people", "days", "weekday", "weeks", "weekends", "before", "first", "joins"),
    *("leaves", "shifts", "rest", "booked", "doubles", "duties", "minutes", "times", "sundays", "day_type"),
)
_REFERENCES = {name: ref(name) for name in OWN_NAMES}


def column_name(column: str) -> str:
    """The name that an attribute of the staff has in the data."""
    return f"{column}_" if column in OWN_NAMES or len(column) == 1 else column


def code_sets(team: Team) -> dict[str, Codes]:
    """The sets of codes that the data names, so that a rule about them outlasts a new code."""
    named = {"booked": (*team.shifts, *team.layout.leave), "shifts": team.shifts, "rest": team.rest}
    return {name: codes for name, codes in named.items() if name == "rest" or len(codes) > 1}


def codes_term(codes: Codes, team: Team) -> Term:
    """Some codes in a formula."""
    named = {frozenset(own): name for name, own in code_sets(team).items()}
    if name := named.get(frozenset(codes)):
        return ref(name)
    return constant(codes[0] if len(codes) == 1 else codes)


def held(day: str, codes: Codes, team: Team) -> Term:
    """The condition that person ``p`` holds one of some codes on a day."""
    values = codes_term(codes, team)
    return node("==" if values.op == "text" else "in", in_period(f"grid[p, {day}]"), values)


def in_period(text: str, **parts: Operand) -> Term:
    """A term from the project's own text, in which the names of a period's data stand for that."""
    return formula(text, **_REFERENCES, **parts)


@dataclass(frozen=True, kw_only=True)
class Form:
    """A bound on a `measure` of some `codes`, for the people with a label in `who` and none in `but`.

    A label is a name, or an attribute such as "Grade: senior". A subclass says what is measured.

    Attributes
    ----------
    measure, loops
        Formulas over a period's data, in which ``p`` is a person, ``d`` a day, ``codes`` the codes, and
        ``held`` the condition that the person has one of them on the day.
    turn
        What one case is called, with ``{unit}`` for "day" or "week" and ``{period}`` for such as "month".
    complete, scale
        The condition under which a least number applies, and what one unit of a bound is in the measure's.
    personal, per_period, counts_weekdays
        Whether each case is about one person, whether it spans the period, and whether the weekdays choose
        the days within a case and not the cases.
    """

    codes: Codes = ()
    at_least: int | None = None
    at_most: int | None = None
    who: tuple[str, ...] = ()
    but: tuple[str, ...] = ()
    weekdays: tuple[str, ...] = ()

    measure: ClassVar[str]
    loops: ClassVar[str] = "for p in people for d in days"
    turn: ClassVar[str] = "person-{unit}"
    complete: ClassVar[str] = ""
    scale: ClassVar[int] = 1
    personal: ClassVar[bool] = True
    per_period: ClassVar[bool] = False
    counts_weekdays: ClassVar[bool] = False

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        """The rules of this form that a formula with these sets of codes and these numbers might be."""
        for low, high in product([None, *numbers], repeat=2):
            if sets and (low, high) != (None, None):
                yield cls(codes=sets[0], at_least=low, at_most=high)

    def check(self, team: Team) -> None:
        """Raise `InputError` if its fields make no rule for a team."""
        for code in self.named_codes:
            if code not in team.codes:
                raise InputError(f"{code!r} is none of the team's shifts, its leave, or 'off'")
        if fault := self.fault(team):
            raise InputError(fault)

    def fault(self, team: Team) -> str:
        """What its fields lack, if anything."""
        is_bounded = self.bounds != (None, None) and min(end or 0 for end in self.bounds) >= 0
        return "" if self.codes and is_bounded else "it needs some codes, and a bound from 0"

    def sentence(self, team: Team) -> str:
        """The rule in a planner's words."""
        raise NotImplementedError

    def counterexample(self, team: Team, name: str) -> str:
        """A small case that breaks it, in words, about a person whom it applies to."""
        raise NotImplementedError

    def case(self, team: Team) -> str:
        """What one turn of its loops is called."""
        return self.turn.format(unit=team.unit, period=team.period_name)

    def measured(self, team: Team) -> Term:
        """The measure with its loops, for everyone and every day."""
        codes = codes_term(self.codes, team)
        return in_period(f"{self.measure} {self.loops}", codes=codes, held=held("d", self.codes, team))

    def statement(self, measure: Term, team: Team) -> Term:
        """The bounds on the measure."""
        factors = [] if self.scale == 1 else [constant(self.scale)]
        low, high = (None if end is None else joined("*", [constant(end), *factors]) for end in self.bounds)
        if low and self.complete:
            low = node("*", low, in_period(self.complete))
        return Bounds(measure, low, high).statement

    def term(self, team: Team) -> Term:
        """The formula of the rule."""
        measure, clauses = split(self.measured(team))
        return self.scoped(over(self.statement(measure, team), clauses), team)

    def scoped(self, term: Term, team: Team) -> Term:
        """A formula with guards for the people and the weekdays of this rule."""
        day = "day_type" if HOLIDAY in team.day_types and not self.personal else "weekday"
        people = [labelled(self.who, team)] if self.who else []
        people += [negated(labelled(self.but, team))] if self.but else []
        days = [in_period(f"{day}[d] in own", own=self.weekdays)] if self.weekdays else []
        guards = {_EACH_PERSON: people, _EACH_DAY: days}

        def guarded(part: Term) -> Term:
            if people and part == in_period("grid[:, d]"):
                part = in_period("[grid[p, d] for p in people]")
            if part.op != "for":
                return part
            args = []
            for arg in part.args:
                args += [arg, *(node("guard", test) for test in guards.get(arg, ()))]
            return node("for", *args)

        return rewrite(term, guarded) if people or days else term

    @property
    def bounds(self) -> tuple[int | None, int | None]:
        """The least and the greatest number, or None for each that it lacks."""
        return self.at_least, self.at_most

    @property
    def reach(self) -> int:
        """The days that one case spans, where its fields decide that."""
        return 0

    @property
    def just_outside(self) -> int:
        """The nearest number that breaks it."""
        return self.at_most + 1 if self.at_most is not None else (self.at_least or 0) - 1

    @property
    def named_codes(self) -> Codes:
        """All the codes that it is about."""
        return self.codes

    @property
    def amount(self) -> str:
        """Its bounds in words."""
        return amount(*self.bounds)

    def counts_leave(self, team: Team) -> bool:
        """Whether some leave is among its codes."""
        return not set(self.codes).isdisjoint(team.layout.leave)

    def subject(self, team: Team, verb: str = "work", never: bool = False) -> str:
        """Its people with a verb, such as "Part-timers never work"."""
        return words.subject(self.who, self.but, team, verb, never)

    def with_number(self, number: int) -> Self:
        """The same rule with another number for each bound that it has."""
        low, high = (None if end is None else number for end in self.bounds)
        return self.changed(at_least=low, at_most=high)

    def changed(self, **fields: Any) -> Self:
        """The same rule with other values of some fields."""
        return dataclasses.replace(self, **fields)


class Prohibition(Form):
    """A form whose measure is a condition that must never be true."""

    @classmethod
    def guesses(cls, sets: Sequence[Codes], numbers: Sequence[int]) -> Iterator[Self]:
        return (cls(codes=codes) for codes in sets or [()])

    def statement(self, measure: Term, team: Team) -> Term:
        return negated(measure)


def labelled(labels: Sequence[str], team: Team) -> Term:
    """The condition that person ``p`` has one of some labels."""
    values = defaultdict(list)
    for label in labels:
        column, _, value = label.partition(": ")
        if value and label not in team.staff and column in team.columns:
            values[column_name(column)].append(value)
        else:
            values["staff"].append(label)
    tests = []
    for name, own in values.items():
        cell = node("index", ref(name), var("p"))
        tests.append(node("in", cell, own) if own[1:] else node("==", cell, own[0]))
    return joined("or", tests)

"""A period of a roster as a problem: one array by person and day, with its calendar and staff as data."""

import datetime
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, groupby, product, repeat
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas.globals import GLOBALS, Sort
from conacq.formulas.term import Bools, Ints, Term, constant, names, node, rewrite
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, listed
from conacq.problems.sizes import sizes_of
from conacq.problems.space import Space
from conacq.problems.variables import Variable
from conacq.rosters.drafts import Staff, empty_roster, planned_days
from conacq.rosters.forms import FORMS, form_of
from conacq.rosters.forms.bans import Ban
from conacq.rosters.forms.form import Form, column_name
from conacq.rosters.forms.runs import LONGEST, Run
from conacq.rosters.forms.totals import ALIKE
from conacq.rosters.roster import ABSENT, OFF, WEEKDAYS, Roster
from conacq.rosters.team import Codes, Team
from conacq.rosters.workload import goals
from conacq.rules.lifting import with_lengths
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

_BOTH = " + "  # between the codes of someone who holds several on one day
_MONDAY = datetime.date(2024, 1, 1).toordinal()
_SPAN = 21  # days, in which any run or week of a usual rule fits with room on both sides
_ANYONE = "Someone"


class Period(Problem):
    """The problem of one roster. `before` has each person's last values before it, by name.

    A cell holds ``"off"``, a code, several as in ``"E + L"``, or ``"not listed"`` where someone is not on the
    staff. A test for a code is true of every value that has it.

    Attributes
    ----------
    team, roster
        What is known of the team, and the table that the problem was made from.
    parts
        The codes that each value stands for.
    """

    def __init__(self, team: Team, roster: Roster, before: Mapping[str, Sequence[str]] = {}) -> None:
        self.team, self.roster, self.before = team, roster, before
        cells, self.parts = (
            held_in(roster),
            dict[str, Codes]({code: (code,) for code in (*team.rest, *team.shifts)}),
        )
        length = max((len(before.get(name, ())) for name in roster.people), default=0)
        past = np.array(
            [[*[ABSENT] * (length + 1), *before.get(name, ())][-length - 1 :] for name in roster.people]
        )
        self.parts |= {_BOTH.join(codes): codes for codes in team.doubles}
        free = [value for value in self.parts if value not in team.layout.leave]
        self.parts |= {
            value: tuple(value.split(_BOTH))
            for value in np.unique(cells).tolist()
            if value not in (*self.parts, "")
        }
        days = roster.labels if len(set(roster.labels)) == len(roster.days) else None
        grid = Variable("grid", self.parts, cells.shape, [roster.people, days])
        self.parts |= {
            value: tuple(value.split(_BOTH)) for value in np.unique(past).tolist() if value not in self.parts
        }
        Space.__init__(self, [grid], self._data(np.hstack([past, cells]), past.shape[1]), {"grid": past})
        self.reserved = frozenset(code for value, code in self.codes.items() if value not in free)
        self._forms: dict[Term, Form | None] = {}
        self._trials: dict[Hashable, Period] = {}
        self._rules: dict[Term, Rule] = {}

    def _data(self, line: Any, start: int) -> dict[str, Any]:
        team, roster, present = self.team, self.roster, line != ABSENT
        weekdays, places = [(day - 1) % 7 for day in roster.days], np.arange(line.shape[1]) - start
        weeks = [list(own) for _, own in groupby(range(len(weekdays)), lambda d: (roster.days[d] - 1) // 7)]
        weekends = filter(None, ([d for d in week if weekdays[d] >= 5] for week in weeks))
        last = np.where(present, places, -start).max(axis=1)
        work = self.containing(team.shifts)
        return {
            "staff": roster.people,
            "people": range(len(roster.people)),
            **{
                column_name(column): [""] * len(roster.people)
                for own in team.staff.values()
                for column in own
            },
            **{column_name(column): values for column, values in roster.attributes.items()},
            "days": range(len(weekdays)),
            "weekday": [WEEKDAYS[day] for day in weekdays],
            "weeks": [
                {
                    "start": week[0] - sum(day < weekdays[week[0]] for day in team.weekdays),
                    "stop": week[-1] + 1 + sum(day > weekdays[week[-1]] for day in team.weekdays),
                }
                for week in weeks
            ],
            "weekends": [{"start": own[0], "stop": own[-1] + 1} for own in weekends],
            "before": line[:, 1:start],
            "first": -start,
            "joins": np.where(~present & (places <= last[:, None]), places, -start).max(axis=1) + 1,
            "leaves": last + 1,
            "shifts": work,
            "rest": team.rest,
            "booked": self.containing((*team.shifts, *team.layout.leave)),
            "doubles": [value for value in work if len(set(self.parts[value]) & set(team.shifts)) > 1],
            "duties": [len(set(self.parts[value]) & set(team.shifts)) for value in work],
            "minutes": [
                round(60 * sum(team.hours.get(code, 0) for code in self.parts[value])) for value in work
            ],
            "times": [
                {"codes": self.containing([k]), "start": a, "end": b} for k, (a, b) in team.times.items()
            ],
        }

    @cached_property
    def unknown(self) -> list[Rule]:
        """For each code in the roster that the team does not know, the rule against it."""
        held = compress(self.roster.codes, np.ravel(self.roster.sure.any(axis=(0, 1))))
        return [
            self.rule(Ban(codes=(code,))) for code in held if code not in (*self.team.shifts, *self.team.rest)
        ]

    @classmethod
    def last(cls, team: Team) -> "Period":
        """The team's last period, with no cell filled and no days before it."""
        roster = empty_roster(team, team.staff, team.days)
        return cls(team, replace(roster, labels=team.labels, dated=bool(team.layout.date_format)))

    def like(self, other: Problem) -> "Period":
        """Another period, with what is known of this one's team."""
        if not isinstance(other, Period):
            raise InputError("the model is about rosters, and this instance is no period of one")
        return other if other.team == self.team else Period(self.team, other.roster, other.before)

    def carried(self, rule: Rule) -> Rule:
        """A rule of another period of the team, with its evidence."""
        assert isinstance(rule.space, Period)
        own = rule.space.form(rule.term) or with_lengths(rule.term, sizes_of(rule.space))
        return (self.rule(own) if isinstance(own, Form) else Rule.read(own, self)).with_support(
            *rule.support, weight=rule.weight
        )

    def containing(self, codes: Collection[str]) -> list[str]:
        """The values that have one of some codes."""
        return [value for value, own in self.parts.items() if not set(own).isdisjoint(codes)]

    def members(self, label: str) -> Bools:
        """Which people have a name, or an attribute such as "Grade: senior"."""
        column, _, value = label.partition(": ")
        people, values = self.roster.people, self.roster.attributes.get(column, repeat(None))
        return np.array(
            [label == name or value == own for name, own in zip(people, values, strict=False)], dtype=bool
        )

    @cached_property
    def given(self) -> Assignment:
        """The roster as an assignment. An open cell is None, or the set of the values that it may still take."""
        roster, cells = self.roster, held_in(self.roster).astype(object)
        free = [value for value in self.variables[0].domain if self.codes[value] not in self.reserved]
        needs = np.array([[code in self.parts[str(value)] for code in roster.codes] for value in free])
        for at in map(tuple, np.argwhere((roster.maybe & ~roster.sure).any(axis=-1))):
            fitting = ((needs >= roster.sure[at]) & (needs <= roster.maybe[at])).all(axis=1) & needs.any(
                axis=1
            )
            own = {*compress(free, fitting), *filter(None, [cells[at]])}
            cells[at] = None if own == set(free) else own.pop() if len(own) == 1 else own
        return {"grid": cells.tolist()}

    def filled(self, assignment: Mapping[str, Any]) -> Roster:
        """The table of a full assignment."""
        codes = tuple(dict.fromkeys(code for own in self.parts.values() for code in own if code != ABSENT))
        flags = {value: [code in own for code in codes] for value, own in self.parts.items()}
        sure = np.array([[flags[value] for value in row] for row in assignment["grid"]])
        return replace(self.roster, codes=codes, sure=sure, maybe=sure)

    def form(self, term: Term) -> Form | None:
        """The fields of a formula, if it has one of the forms."""
        if term not in self._forms:
            self._forms[term] = form_of(term, self.team)
        return self._forms[term]

    def rule(self, form: Form | Term) -> Rule:
        """The rule with some fields or a formula, which is grounded here only once."""
        term = form if isinstance(form, Term) else form.term(self.team)
        if isinstance(form, Form) and type(form) in FORMS:
            self._forms.setdefault(term, form)
        return self._rules.setdefault(term, Rule(term, self))

    def sentence(self, formula: Term) -> str | None:
        form = self.form(formula)
        return form.sentence(self.team) if form else None

    def meaning(self, formula: Term) -> Term:
        """The bounds for a period unlike any seen are loosened to scale, and a code stands for all its values."""
        days, lengths = len(self.roster.days), self.team.lengths
        is_alike = not lengths or min(lengths) <= days * ALIKE and days <= max(lengths) * ALIKE
        if not is_alike and (form := self.form(formula)) and form.per_period:
            low, high = form.bounds
            low, high = (
                low and min(low, low * days // min(lengths)),
                high and max(high, -(-high * days // max(lengths))),
            )
            formula = form.changed(at_least=low, at_most=high).term(self.team)
        return (
            rewrite(formula, self._with_doubles) if any(own[1:] for own in self.parts.values()) else formula
        )

    def _with_doubles(self, part: Term) -> Term:
        def widened(values: Term) -> Term:
            if values.op == "list":
                items = (
                    item for arg in values.args for item in (widened(arg).args if arg.op == "text" else [arg])
                )
                return constant(list(dict.fromkeys(items)))
            return constant(self.containing([values.text]) or [values]) if values.op == "text" else values

        if (
            part.op in ("==", "!=", "in", "not in")
            and "grid" in names(part.args[0], "ref")
            and part.args[1].op in ("text", "list")
        ):
            return node("in" if part.op in ("==", "in") else "not in", part.args[0], widened(part.args[1]))
        if (
            part.op in GLOBALS
            and part.op != "Cost"
            and [*GLOBALS[part.op].parameters.values()][-1:] == [Sort.VALUES]
        ):
            return node(part.op, *part.args[:-1], widened(part.args[-1]))
        return part

    def goals(self, rules: Sequence[Rule]) -> list[Rule]:
        forms = [form for rule in rules if (form := self.form(rule.term))]
        return [
            Rule(term, self, weight=weight)
            for term, weight in goals(self.team, self.roster, self.members, forms)
        ]

    def trials(self, rule: Rule, premises: Sequence[Rule]) -> Iterator[tuple[Rule, Sequence[Rule]]]:
        """Cover is tried on a week of all the staff, and any other form on a few weeks of one person."""
        team, form = self.team, self.form(rule.term)
        if form is None:
            yield rule, premises
            return
        bearing = [
            each for premise in premises if (each := self.form(premise.term)) and _bears_on(each, form, team)
        ]
        for label, days in product(form.who or [_ANYONE] if form.personal else [""], _trial_days(form, team)):
            if (label, days) not in self._trials:
                staff = _person(team, label) if label else team.staff
                self._trials[label, days] = Period(team, empty_roster(team, staff, days))
                self._trials[label, days].reserved -= {
                    self._trials[label, days].codes[k] for k in team.layout.leave
                }
            trial = self._trials[label, days]
            yield trial.rule(form), list(map(trial.rule, bearing))

    def locate(self, cells: Sequence[int] | Ints) -> tuple[Ints, Ints]:
        """The person and the day of some cells. The days before the period are negative."""
        return self._places[0, np.asarray(cells)], self._places[1, np.asarray(cells)]

    @cached_property
    def _places(self) -> Ints:
        own, past = (
            np.indices(grid.shape).reshape(2, -1) for grid in (self.arrays[0].grid, self.past["grid"])
        )
        return np.hstack([own, past + np.array([[0], [self.data["first"]]])])

    def day_name(self, day: int) -> str:
        """Such as "Mon 6 Jan 2025", for a day of the period or one before it."""
        if day >= 0:
            return self.roster.day_name(day)
        if not self.roster.dated:
            return f"{counted(-day, self.team.unit)} before"
        earlier = planned_days(self.team, self.roster.days[0] + 7 * day, -7 * day)
        return replace(self.roster, days=tuple(k for k in earlier if k < self.roster.days[0])).day_name(day)

    def place(self, cells: Sequence[int]) -> str:
        people, days = self.locate(cells)
        when = " to ".join(map(self.day_name, dict.fromkeys([int(days.min()), int(days.max())])))
        return when if np.ptp(people) else f"{self.roster.people[people[0]]}, {when}"

    def holding(self, cell: int, codes: Sequence[int]) -> str:
        (person,), (day,) = self.locate([cell])
        name, values = self.roster.people[person], [str(self.values[code]) for code in codes]
        when = f"on {self.day_name(day)}{', in the roster before' if day < 0 else ''}"
        if len(values) == 1:
            return f"{name} {'is' if values[0] in (OFF, ABSENT) else 'has'} {listed(self.parts[values[0]])} {when}"
        closed = [shift for shift in self.team.shifts if not set(values) & set(self.containing([shift]))]
        return (
            f"{name} is not down for {listed(closed, 'or')} {when}"
            if closed
            else f"{name} has {listed(values, 'or')} {when}"
        )


def held_in(roster: Roster) -> Any:
    """By person and day, the value of what is sure to be held, or "" if nothing is yet."""
    sets, places = np.unique(roster.sure.reshape(-1, len(roster.codes)), axis=0, return_inverse=True)
    values = np.array([_BOTH.join(compress(roster.codes, flags)) for flags in sets], dtype=object)
    return np.where(roster.maybe.any(axis=-1), values[places.reshape(roster.sure.shape[:2])], ABSENT).astype(
        str
    )


def periods_of(team: Team, rosters: Sequence[Roster], before: Sequence[Roster] = ()) -> list[Period]:
    """The problem of each roster. It carries on from those that it follows, and the first from the last of `before`."""
    periods, lines, length = [], dict[str, list[str]](), 0
    for place, roster in enumerate(every := [*before, *rosters]):
        if place != len(before) and not (team.joined and team.follows(every[place - 1], roster)):
            lines, length = {}, 0
        if place >= len(before):
            periods.append(Period(team, roster, lines))
        rows, absent = (
            dict(zip(roster.people, held_in(roster).tolist(), strict=True)),
            [ABSENT] * len(roster.days),
        )
        earlier = {name: lines.get(name, [ABSENT] * length) for name in {*rows, *lines}}
        lines = {
            name: [*own, *(value or ABSENT for value in rows.get(name, absent))][-LONGEST:]
            for name, own in earlier.items()
        }
        length = min(length + len(roster.days), LONGEST)
    return periods


def _trial_days(form: Form, team: Team) -> list[tuple[int, ...]]:
    """The periods on which a rule is tried. Where one starts matters only to a rule that counts over it."""
    if not form.per_period or not team.lengths:
        span = (
            max(_SPAN, 2 + (form.at_most or 0) * isinstance(form, Run))
            if form.personal
            else len(team.weekdays)
        )
        return [tuple(planned_days(team, _MONDAY, span))]
    is_in_weeks = all(length % len(team.weekdays) == 0 for length in team.lengths)
    starts = [(team.days[0] - 1) % 7] if is_in_weeks else team.weekdays
    return [
        tuple(planned_days(team, _MONDAY + k, n))
        for n in sorted(set(team.lengths), reverse=True)
        for k in starts
    ]


def _bears_on(premise: Form, rule: Form, team: Team) -> bool:
    """One person stands for everyone in a trial, so a premise must except nobody whom the rule is about."""
    is_by_name = bool(rule.who) and set(rule.who) <= set(team.staff)
    if rule.personal and not is_by_name and not set(premise.but) <= set(rule.but):
        return False
    return (
        premise.personal == rule.personal or isinstance(premise, Ban)
    ) and premise.per_period <= rule.per_period


def _person(team: Team, label: str) -> Staff:
    column, _, value = label.partition(": ")
    return (
        {_ANYONE: {column: value}}
        if value and label not in team.staff
        else {label: team.staff.get(label, {})}
    )

"""A period of a roster as a problem: one array by person and day, with its calendar and staff as data."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, groupby
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas.globals import GLOBALS, Sort
from conacq.formulas.term import Ints, Operand, Term, constant, names, node, rewrite
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, listed
from conacq.problems.sizes import sizes_of
from conacq.problems.space import Space
from conacq.problems.variables import Variable
from conacq.rosters.drafts import empty_roster, planned_days
from conacq.rosters.forms import FORMS, form_of
from conacq.rosters.forms.bans import Ban, OneShift
from conacq.rosters.forms.form import Form, column_name, in_period
from conacq.rosters.forms.runs import LONGEST
from conacq.rosters.forms.totals import ALIKE
from conacq.rosters.goals import goals
from conacq.rosters.roster import ABSENT, DAY_TYPES, OFF, WEEKDAYS, Roster, weekday
from conacq.rosters.team import Team
from conacq.rosters.trials import Trial, bears_on, trials_of
from conacq.rules.lifting import with_lengths
from conacq.rules.problem import Problem
from conacq.rules.rule import WISH_WEIGHT, Rule

_BOTH = " + "  # between the codes of someone who holds several on one day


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
        cells = held_in(roster)
        length = 1 + max((len(before.get(name, ())) for name in roster.people), default=0)
        past = np.array([[*[ABSENT] * length, *before.get(name, ())][-length:] for name in roster.people])
        known = [*team.rest, *team.shifts, *map(_BOTH.join, team.doubles)]
        domain = dict.fromkeys(filter(None, [*known, *np.unique(cells).tolist()]))
        self.parts = {value: tuple(value.split(_BOTH)) for value in [*domain, *np.unique(past).tolist()]}
        days = roster.labels if len(set(roster.labels)) == len(roster.days) else None
        grid = Variable("grid", domain, cells.shape, [roster.people, days])
        Space.__init__(self, [grid], self._data(np.hstack([past, cells]), length), {"grid": past})
        free = set(known) - set(team.layout.leave)
        self.reserved = frozenset(code for value, code in self.codes.items() if value not in free)
        self._forms: dict[Term, Form | None] = {}
        self._trials: dict[Trial, Period] = {}
        self._rules: dict[Form | Term, Rule] = {}

    def _data(self, line: Any, start: int) -> dict[str, Any]:
        """What formulas may name. `line` has the cells by person and day, of which `start` are past."""
        team, roster, places = self.team, self.roster, np.arange(line.shape[1]) - start
        last = np.where(line != ABSENT, places, -start).max(axis=1)
        is_away = (line == ABSENT) & (places <= last[:, None])
        blank = {column: [""] * len(roster.people) for column in team.columns}
        work = {value: set(self.parts[value]) & set(team.shifts) for value in self.containing(team.shifts)}
        return {
            "staff": roster.people,
            "people": range(len(roster.people)),
            **{column_name(column): values for column, values in {**blank, **roster.attributes}.items()},
            **_calendar(roster, team),
            "before": line[:, 1:start],
            "first": -start,
            "joins": np.where(is_away, places, -start).max(axis=1) + 1,
            "leaves": last + 1,
            "shifts": list(work),
            "rest": team.rest,
            "booked": self.containing((*team.shifts, *team.layout.leave)),
            "doubles": [value for value, shifts in work.items() if len(shifts) > 1],
            "duties": list(map(len, work.values())),
            "minutes": [round(60 * sum(team.hours.get(k, 0) for k in shifts)) for shifts in work.values()],
            "times": [
                {"codes": self.containing([k]), "start": a, "end": b} for k, (a, b) in team.times.items()
            ],
        }

    @cached_property
    def unknown(self) -> list[Rule]:
        """The rules against codes that the team does not know, and against two where cells hold one."""
        held = compress(self.roster.codes, np.ravel(self.roster.sure.any(axis=(0, 1))))
        team, layout = self.team, self.team.layout
        forms = [Ban(codes=(code,)) for code in held if code not in team.codes]
        if layout.cells == "codes" and not (layout.separator or team.doubles) and self.data["doubles"]:
            forms.append(OneShift())
        return list(map(self.rule, forms))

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
        if form := rule.space.form(rule.term):
            own = self.rule(form)
        else:
            own = Rule.read(with_lengths(rule.term, sizes_of(rule.space)), self)
        return own.with_support(*rule.support, weight=rule.weight)

    def containing(self, codes: Collection[str]) -> list[str]:
        """The values that have one of some codes."""
        return [value for value, own in self.parts.items() if not set(own).isdisjoint(codes)]

    @cached_property
    def given(self) -> Assignment:
        """The roster as an assignment. An open cell is None, or the set of the values left to it."""
        roster, cells = self.roster, held_in(self.roster).astype(object)
        free = [value for value in self.variables[0].domain if self.codes[value] not in self.reserved]
        needs = np.array([[code in self.parts[str(value)] for code in roster.codes] for value in free])
        for at in map(tuple, np.argwhere((roster.maybe & ~roster.sure).any(axis=-1))):
            fits = ((roster.sure[at] <= needs) & (needs <= roster.maybe[at])).all(axis=1)
            own = {*compress(free, fits & needs.any(axis=1)), *filter(None, [cells[at]])}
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
        if form not in self._rules:
            term = form if isinstance(form, Term) else form.term(self.team)
            if isinstance(form, Form) and type(form) in FORMS:
                self._forms.setdefault(term, form)
            self._rules[form] = self._rules.setdefault(term, Rule(term, self))
        return self._rules[form]

    def sentence(self, formula: Term) -> str | None:
        form = self.form(formula)
        return form.sentence(self.team) if form else None

    def meaning(self, formula: Term) -> Term:
        """Bounds are loosened to scale for a period unlike any seen. A code stands for all its values."""
        days, lengths = len(self.roster.days), self.team.lengths
        is_alike = not lengths or min(lengths) / ALIKE <= days <= max(lengths) * ALIKE
        if not is_alike and (form := self.form(formula)) and form.per_period:
            low, high = form.bounds
            low = low and min(low, low * days // min(lengths))
            high = high and max(high, -(-high * days // max(lengths)))
            formula = form.changed(at_least=low, at_most=high).term(self.team)
        has_doubles = any(len(own) > 1 for own in self.parts.values())
        return rewrite(formula, self._with_doubles) if has_doubles else formula

    def _with_doubles(self, part: Term) -> Term:
        """A test or a count of some codes, made to take in each value that has one of them."""
        op, args = part.op, part.args
        if op in ("==", "!=", "in", "not in"):
            if "grid" in names(args[0], "ref") and args[1].op in ("text", "list"):
                return node("in" if op in ("==", "in") else "not in", args[0], self._widened(args[1]))
        elif op in GLOBALS and op != "Cost" and [*GLOBALS[op].parameters.values()][-1:] == [Sort.VALUES]:
            return node(op, *args[:-1], self._widened(args[-1]))
        return part

    def _widened(self, codes: Term) -> Term:
        if codes.op not in ("text", "list"):
            return codes
        values: list[Operand] = []
        for code in codes.args if codes.op == "list" else [codes]:
            values += (code.op == "text" and self.containing([code.text])) or [code]
        return constant(list(dict.fromkeys(map(constant, values))))

    def goals(self, rules: Sequence[Rule]) -> list[Rule]:
        forms = [form for rule in rules if (form := self.form(rule.term))]
        own = [Rule(term, self, weight=weight) for term, weight in goals(self.team, self.roster, forms)]
        return [*own, *self.wishes.values()]

    @cached_property
    def wishes(self) -> dict[tuple[int, int], Rule]:
        """The soft rule for each cell in which the draft asks for some codes."""
        return {
            (p, d): Rule(in_period("grid[p, d] in codes", p=p, d=d, codes=codes), self, weight=WISH_WEIGHT)
            for (p, d), codes in self.roster.wishes.items()
        }

    def trials(self, rule: Rule, premises: Sequence[Rule]) -> Iterator[tuple[Rule, Sequence[Rule]]]:
        form = self.form(rule.term)
        if form is None:
            yield rule, premises
            return
        forms = filter(None, (self.form(each.term) for each in premises))
        bearing = [each for each in forms if bears_on(each, form, self.team)]
        for trial in trials_of(form, self.team):
            if trial not in self._trials:
                self._trials[trial] = period = Period(*trial.setting(self.team))
                period.reserved -= {period.codes[code] for code in self.team.layout.leave}
            yield self._trials[trial].rule(form), list(map(self._trials[trial].rule, bearing))

    def locate(self, cells: Sequence[int] | Ints) -> tuple[Ints, Ints]:
        """The person and the day of some cells. The days before the period are negative."""
        return self._places[0, np.asarray(cells)], self._places[1, np.asarray(cells)]

    @cached_property
    def _places(self) -> Ints:
        own = np.indices(self.arrays[0].grid.shape).reshape(2, -1)
        past = np.indices(self.past["grid"].shape).reshape(2, -1)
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

    def holding(self, cells: Mapping[int, Sequence[int]]) -> list[str]:
        """The people who are not down for the same shifts on one day share a line."""
        lines: list[str] = []
        barred: dict[str, list[str]] = {}
        for codes, person, day in zip(cells.values(), *self.locate(np.fromiter(cells, int)), strict=True):
            name, values = self.roster.people[person], [str(self.values[code]) for code in codes]
            when = f"on {self.day_name(day)}{', in the roster before' if day < 0 else ''}"
            closed = [shift for shift in self.team.shifts if not set(values) & set(self.containing([shift]))]
            if len(values) == 1:
                verb = "is" if values[0] in (OFF, ABSENT) else "has"
                lines.append(f"{name} {verb} {listed(self.parts[values[0]])} {when}")
            elif closed:
                barred.setdefault(f"not down for {listed(closed, 'or')} {when}", []).append(name)
            else:
                lines.append(f"{name} has {listed(values, 'or')} {when}")
        return lines + [f"{listed(own)} {'are' if own[1:] else 'is'} {what}" for what, own in barred.items()]


def _calendar(roster: Roster, team: Team) -> dict[str, Any]:
    """A week is a range of days, which may reach outside the period. A weekend is cut off at its ends."""
    weekdays = [weekday(day) for day in roster.days]
    weeks, weekends = [], []
    for _, group in groupby(range(len(weekdays)), lambda place: (roster.days[place] - 1) // 7):
        own = list(group)
        earlier = sum(day < weekdays[own[0]] for day in team.weekdays)
        later = sum(day > weekdays[own[-1]] for day in team.weekdays)
        weeks.append({"start": own[0] - earlier, "stop": own[-1] + 1 + later})
        if weekend := [place for place in own if weekdays[place] >= 5]:
            saturday = weekend[0] - (weekdays[weekend[0]] == 6)
            weekends.append({"start": weekend[0], "stop": weekend[-1] + 1, "saturday": saturday})
    return {
        "days": range(len(weekdays)),
        "weekday": [WEEKDAYS[day] for day in weekdays],
        "day_type": [DAY_TYPES[day] for day in team.types_of(roster)],
        "weeks": weeks,
        "weekends": weekends,
        "sundays": [place for place, day in enumerate(weekdays) if day == 6],
    }


def held_in(roster: Roster) -> Any:
    """By person and day, the value of what is sure to be held, or "" if nothing is yet."""
    sets, places = np.unique(roster.sure.reshape(-1, len(roster.codes)), axis=0, return_inverse=True)
    values = np.array([_BOTH.join(compress(roster.codes, flags)) for flags in sets], dtype=object)
    is_listed = roster.maybe.any(axis=-1)
    return np.where(is_listed, values[places.reshape(is_listed.shape)], ABSENT).astype(str)


def periods_of(team: Team, rosters: Sequence[Roster], before: Sequence[Roster] = ()) -> list[Period]:
    """The problem of each roster. It carries on from those that it follows, and the first from `before`."""
    periods, lines, length = [], dict[str, list[str]](), 0
    for place, roster in enumerate(every := [*before, *rosters]):
        if place != len(before) and not (team.joined and team.follows(every[place - 1], roster)):
            lines, length = {}, 0
        if place >= len(before):
            periods.append(Period(team, roster, lines))
        rows = dict(zip(roster.people, held_in(roster).tolist(), strict=True))
        longer = {}
        for name in {*rows, *lines}:
            own = [value or ABSENT for value in rows.get(name, [ABSENT] * len(roster.days))]
            longer[name] = [*lines.get(name, [ABSENT] * length), *own][-LONGEST:]
        lines, length = longer, min(length + len(roster.days), LONGEST)
    return periods

"""Full rosters laid end to end, and what a form of rule measures in them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import compress, product, repeat
from typing import NamedTuple

import numpy as np

from conacq.formulas import arrays
from conacq.formulas.evaluation import evaluate, reach
from conacq.formulas.term import Bools, Ints, split
from conacq.problems.places import counted
from conacq.rosters import words
from conacq.rosters.calendars import thin_days
from conacq.rosters.forms.bans import OneShift
from conacq.rosters.forms.form import Form, in_period
from conacq.rosters.forms.rest import Rest, rest_between
from conacq.rosters.forms.runs import LONGEST, Run
from conacq.rosters.forms.successions import Succession
from conacq.rosters.forms.totals import ALIKE, Total
from conacq.rosters.goals import able, contracts, shared_out
from conacq.rosters.period import Period, periods_of
from conacq.rosters.roster import ABSENT, DAY_TYPES, Roster, weekday
from conacq.rosters.team import Codes, Team, group_label
from conacq.rules.rule import Rule

GAP = -1  # the period of the empty day that stands between two periods which do not join up


class Cases(NamedTuple):
    """What a rule measures: on each turn its value, its person, its last day, and whether leave falls in it.

    `complete` says whether a least number applies, and `greatest` is the most that a value could be.
    """

    values: Ints
    people: Ints
    days: Ints
    with_leave: Bools
    complete: Bools
    greatest: int

    def where(self, chosen: Bools | Ints) -> "Cases":
        """Some of the cases."""
        return Cases(*(column[chosen] for column in self[:-1]), self.greatest)  # type: ignore[arg-type, call-arg]


class History:
    """Arrays by person and day, over some periods and the flat assignment of each.

    Attributes
    ----------
    period, weekday, day_type
        For each day, the number of its period, its weekday, and its place in `DAY_TYPES`.
    present, work, leave
        Whether someone is on the staff, has a shift, and is on leave.
    """

    def __init__(self, periods: Sequence[Period], solutions: Sequence[Ints]) -> None:
        self.team, self.periods, self.solutions = periods[-1].team, periods, solutions
        self.people = list(dict.fromkeys(name for each in periods for name in each.roster.people))
        rows = {name: row for row, name in enumerate(self.people)}
        days: list[tuple[int, int, int]] = []
        self._starts = []
        for number, each in enumerate(periods):
            joins_up = each.before and self.team.follows(periods[number - 1].roster, each.roster)
            days += [(GAP, 0, 0)] if number and not joins_up else []
            self._starts.append(len(days))
            days += zip(repeat(number), map(weekday, each.roster.days), each.team.types_of(each.roster))
        self.period, self.weekday, self.day_type = np.array(days).T
        self._rows = [np.array([rows[name] for name in each.roster.people]) for each in periods]
        self.holding, self.members = cache(self._holding), cache(self._members)
        self._cases = cache(self._measured)
        codes = {code for each in periods for own in each.parts.values() for code in own}
        self.present = self.holding(tuple(codes - {ABSENT}))
        self.work, self.leave = self.holding(self.team.shifts), self.holding(self.team.layout.leave)

    def shuffled(self) -> "History":
        """The history if each day's duties were dealt out anew."""
        rng, solutions = np.random.default_rng(0), [own.copy() for own in self.solutions]
        for period, values in zip(self.periods, solutions, strict=True):
            for cells in period.arrays[0].grid.T:
                own = cells[~np.isin(values[cells], list(period.reserved))]
                values[own] = rng.permutation(values[own])
        return History(self.periods, solutions)

    def traded(self, count: int) -> "History":
        """The history if so many times two people had traded what they hold on a day."""
        rng, solutions = np.random.default_rng(0), [own.copy() for own in self.solutions]
        for number in rng.choice(self.period[self.period != GAP], count).tolist():
            period, values = self.periods[number], solutions[number]
            cells = rng.choice(period.arrays[0].grid, axis=1)
            own = rng.permutation(cells[~np.isin(values[cells], list(period.reserved))])[:2]
            values[own] = values[own[::-1]]
        return History(self.periods, solutions)

    def _spread(self, flags: Iterable[Bools]) -> Bools:
        """One table by person and day, from one for each period."""
        table = np.zeros((len(self.people), len(self.period)), dtype=bool)
        for rows, start, each, own in zip(self._rows, self._starts, self.periods, flags, strict=True):
            table[rows, start : start + len(each.roster.days)] = own
        return table

    def _holding(self, codes: Codes) -> Bools:
        """Who holds one of some codes on each day."""
        return self._spread(
            np.isin(values[each.arrays[0].grid], [each.codes[value] for value in each.containing(codes)])
            for each, values in zip(self.periods, self.solutions, strict=True)
        )

    def _members(self, who: tuple[str, ...] = (), but: tuple[str, ...] = ()) -> Bools:
        """Who is present on each day, and has one of the labels in `who` if any, and none in `but`."""
        return self.present & self._spread(each.roster.members(who, but)[:, None] for each in self.periods)

    @cached_property
    def groups(self) -> list[str]:
        """The labels of the grades, contracts and the like that only some people have.

        A column in which no two people are alike, as of staff numbers, makes no groups.
        """
        holders: dict[tuple[str, str], set[str]] = defaultdict(set)
        for roster in (each.roster for each in self.periods):
            for place, name in enumerate(roster.people):
                for column, values in roster.attributes.items():
                    holders[column, values[place]].add(name)
        shared = {column for (column, value), own in holders.items() if value and len(own) > 1}
        labels = (group_label(column, value) for column, value in holders if value and column in shared)
        return [label for label in labels if (self.members((label,)) != self.present).any()]

    def cases(self, form: Form) -> Cases:
        """The cases that a rule applies to. A value is in the units of its bounds."""
        if isinstance(form, Run):
            return self._runs(form)
        # The cases of everyone on every day are measured once, and serve each narrower rule.
        widest = form.changed(at_least=None, at_most=None, weekdays=form.weekdays * form.counts_weekdays)
        cases = self._cases(widest.changed(who=(), but=()) if form.personal else widest)
        if form.personal:
            cases = cases.where(self.members(form.who, form.but)[cases.people, cases.days])
        if form.weekdays and not form.counts_weekdays:
            days = self.weekday if form.personal else self.day_type
            cases = cases.where(np.isin(days[cases.days], list(map(DAY_TYPES.index, form.weekdays))))
        if form.at_least is None:
            rounded_up = -(-cases.values // form.scale)
            return cases._replace(values=rounded_up, greatest=cases.greatest // form.scale)
        return cases.where(cases.complete)._replace(values=cases.values[cases.complete] // form.scale)

    def _measured(self, form: Form) -> Cases:
        """A week that two periods share counts once, in the later one, which has all its days."""
        measure, clauses = split(form.scoped(form.measured(self.team), self.team))
        columns, greatest = [np.zeros((6, 0), dtype=np.int64)], 0
        for number, period in enumerate(self.periods):
            grounder, values, start = period.grounder(), self.solutions[number], self._starts[number]
            turns, _ = grounder.turns(clauses)
            if not turns.count:
                continue
            tree = grounder.term(period.meaning(measure), turns)
            cells = arrays.cells_of(tree, turns.count)
            people, days = period.locate(cells)
            is_listed = values[cells] != period.codes[ABSENT]
            first = np.where(is_listed, days, len(self.period)).min(axis=1)
            last = np.where(is_listed, days, -1).max(axis=1)
            if not form.personal:
                last = turns.variables.get("d", days.max(axis=1))
            leave = [period.codes[value] for value in period.containing(self.team.layout.leave)]
            with_leave = np.isin(values[cells], leave).any(axis=1)
            is_short = len(period.roster.days) * ALIKE < min(self.team.lengths, default=0)
            complete = grounder.test(in_period(form.complete or "True"), turns)
            complete &= not (form.per_period and is_short)
            rows = self._rows[number][people[:, 0]]
            own = evaluate(tree, values), rows, start + last, with_leave, complete, start + first
            columns.append(np.array(np.broadcast_arrays(*own))[:, last >= 0])
            greatest = max(greatest, int(np.max(reach(tree, *period.ends)[1])))
        table = np.hstack(columns)
        if "weeks" in form.loops:
            table = table[:, ::-1][:, np.unique(table[[1, 5], ::-1], axis=1, return_index=True)[1]]
        return Cases(table[0], table[1], table[2], table[3] > 0, table[4] > 0, greatest)

    def _runs(self, form: Run) -> Cases:
        """Each run is a case. It is `complete` if the day after it is known."""
        inside = self.holding(form.codes) & self.members(form.who, form.but)
        edges = np.diff(inside.astype(np.int8), prepend=0, append=0)
        people, starts = np.nonzero(edges > 0)
        ends = np.nonzero(edges < 0)[1]
        known = np.pad(self.present, ((0, 0), (1, 1)))
        leave = np.pad(self.leave.cumsum(axis=1), ((0, 0), (1, 0)))
        with_leave = leave[people, ends] > leave[people, starts]
        cases = Cases(ends - starts, people, ends - 1, with_leave, known[people, ends + 1], LONGEST)
        return cases if form.at_least is None else cases.where(known[people, starts] & cases.complete)

    def observed(self, form: Form) -> Ints:
        """The number that a rule bounds, in each case that it applies to. Without a bound it must be 0."""
        members = self.members(form.who, form.but)
        if isinstance(form, Rest):
            held = {code: self.holding((code,)) & members for code in self.team.times}
            pairs = list(product(held, repeat=2))
            counts = [(held[first][:, :-1] & held[second][:, 1:]).sum() for first, second in pairs]
            return np.repeat([rest_between(self.team, *pair) for pair in pairs], counts)
        if isinstance(form, OneShift):
            shifts = np.sum([self.holding((code,)) for code in self.team.shifts], axis=0)
            return np.asarray(shifts[members] > 1, dtype=np.int64)
        if isinstance(form, Succession):  # A case is a day that all the steps but the last lead up to.
            span = len(self.period) - len(form.steps) + 1
            *earlier, last = (self.holding(codes)[:, k : k + span] for k, codes in enumerate(form.steps))
            return np.asarray(last[np.all(earlier, axis=0) & members[:, -span:]], dtype=np.int64)
        return self.cases(form).values

    def kept(self, form: Form) -> Bools:
        """For each case that a rule applies to, whether it keeps the rule."""
        values, (low, high) = self.observed(form), (0, 0) if form.bounds == (None, None) else form.bounds
        return (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))

    def summary(self, form: Form) -> str:
        """Such as "held in all 118 person-months, and reached 52 times"."""
        values, kept, (low, high) = self.observed(form), int(self.kept(form).sum()), form.bounds
        share = "all" if kept == len(values) else f"{kept:,} of"
        text = f"held in {share} {counted(len(values), form.case(self.team))}"
        reached = int(np.isin(values, [end for end in (low, high) if end]).sum())
        return f"{text}, and reached {counted(reached, 'time')}" if reached and low != high else text


def team_periods(team: Team, rosters: Sequence[Roster]) -> list[Period]:
    """The periods of a history. Their team knows how long a period is, and which shifts go together."""
    lengths = [len(each.days) for each in rosters if each.whole]
    doubles: dict[Codes, None] = {}
    for roster in rosters:
        for flags in np.unique(roster.sure.reshape(-1, len(roster.codes)), axis=0):
            codes = tuple(compress(roster.codes, flags))
            if len(codes) > 1 and set(codes) <= set(team.shifts):
                doubles[codes] = None
    thin = () if team.holidays else thin_days(rosters, team.shifts)
    ends = (min(lengths), max(lengths)) if lengths else ()
    return periods_of(team.changed(lengths=ends, doubles=tuple(doubles), thin_days=thin), rosters)


def spread(period: Period, solution: Ints, rules: Sequence[Rule]) -> list[list[str]]:
    """A table of the least and the most that one person of each contract has of what is shared out."""
    team, history, measures = period.team, History([period], [solution]), shared_out(period.team)
    if history.leave.any():
        measures["Leave"] = Total(codes=team.layout.leave)
    forms = [form for rule in rules if (form := period.form(rule.term))]
    groups = contracts(team, period.roster)
    table = [["", "People", *measures]]
    for label, members in groups.items():
        name = words.people(label, team) or ("everyone" if len(groups) == 1 else "others")
        table.append([words.capitalised(name), str((members & history.present.any(axis=1)).sum())])
        for form in measures.values():
            cases = history.cases(form)
            counts = cases.values[(members & able(form.codes, period.roster, forms))[cases.people]]
            ends = sorted({counts.min(), counts.max()}) if len(counts) else ["none"]
            table[-1].append(" to ".join(map(str, ends)))
    return table

"""Periods laid end to end, so that runs and weeks carry across their boundaries."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from conacq.problems.expression import Bools, Ints
from conacq.rosters.period import OFF, Period
from conacq.rosters.team import Codes, Team

GAP = -1  # the period of the empty day that stands between two periods which do not join up


def group_label(column: str, value: str) -> str:
    """How a rule names the people with one value of an attribute. It names a person by their name."""
    return f"{column}: {value}"


class Timeline:
    """Arrays by person and day. Someone who is absent on a day holds no code at all.

    `past` is a period that comes just before the first. It is not judged, but what follows must fit it.

    Attributes
    ----------
    sure, maybe
        As in a `Period`.
    period, place
        For each day, the number of its period and its index there.
    own
        Whether a day is one that is judged.
    week
        The number of each day's calendar week, from Monday to Sunday.
    """

    def __init__(self, team: Team, periods: Sequence[Period], past: Period | None = None) -> None:
        self.team, self.periods = team, [past, *periods] if past else list(periods)
        self.people = list(dict.fromkeys(name for each in periods for name in each.people))
        self.codes = list(
            dict.fromkeys([*team.rest, *team.shifts, *(c for p in self.periods for c in p.codes)])
        )
        days: list[tuple[int, int, int]] = []
        for number, each in enumerate(self.periods):
            if (
                number
                and not (past and number == 1)
                and not (team.joined and follows(team, self.periods[number - 1], each))
            ):
                days.append((GAP, 0, 1))
            days += [(number, place, day) for place, day in enumerate(each.days)]
        self.period, self.place, ordinals = np.array(days).T
        self.own: Bools = self.period >= bool(past)
        self.weekday: Ints = (ordinals - 1) % 7
        self.week: Ints = np.cumsum(np.diff(self.weekday, prepend=7) <= 0) - 1
        self.sure, self.maybe = np.zeros((2, len(self.people), len(days), len(self.codes)), dtype=bool)
        self._labelled: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, each in enumerate(self.periods):
            self._add(number, each)
        self.present: Bools = np.asarray(self.maybe.any(axis=-1))
        self._held: dict[Codes, tuple[Bools, Bools]] = {}

    def _add(self, number: int, period: Period) -> None:
        rows = {name: row for row, name in enumerate(self.people)}
        staying = [place for place, name in enumerate(period.people) if name in rows]
        people = [rows[period.people[place]] for place in staying]
        codes = [self.codes.index(code) for code in period.codes]
        block = np.ix_(people, np.flatnonzero(self.period == number).tolist(), codes)
        self.sure[block], self.maybe[block] = period.sure[staying], period.maybe[staying]
        for place, row in zip(staying, people, strict=True):
            self._labelled[period.people[place]].append((row, number))
            for column, values in period.attributes.items():
                if values[place]:
                    self._labelled[group_label(column, values[place])].append((row, number))

    def with_cells(self, sure: Bools, maybe: Bools) -> "Timeline":
        """The same people and days, with other cells filled."""
        other = copy(self)
        other.sure, other.maybe, other._held = sure, maybe, {}
        return other

    def opened(self, cells: Bools) -> "Timeline":
        """The same with some cells empty."""
        free = (cells & self.present)[..., None]
        assignable = self.code_flags((OFF, *self.team.shifts))
        return self.with_cells(self.sure & ~free, np.where(free, assignable, self.maybe))

    def last_period(self) -> Period:
        """The last period, with the cells as they are here."""
        period = self.periods[-1]
        people = [self.people.index(name) for name in period.people]
        sure, maybe = (each[people][:, -len(period.days) :] for each in (self.sure, self.maybe))
        return replace(period, codes=tuple(self.codes), sure=sure, maybe=maybe)

    def ending(self, before: int | None, most: int) -> Period | None:
        """The last days that join up, or the last `before` an ordinal, as one period."""
        days = [
            self.periods[number].days[place] for number, place in zip(self.period, self.place, strict=True)
        ]
        earlier = np.flatnonzero((self.period != GAP) & (np.array(days) < (before or np.inf)))
        if not len(earlier):
            return None
        end = earlier[-1] + 1
        start = max(end - most, np.flatnonzero(self.period[:end] == GAP).max(initial=-1) + 1)
        last, labels = self.periods[self.period[end - 1]], tuple(map(self.day_name, range(start, end)))
        sure, people = self.sure[:, start:end], tuple(self.people)
        return Period(
            last.source, people, tuple(days[start:end]), labels, last.dated, tuple(self.codes), sure, sure
        )

    @property
    def open(self) -> Bools:
        """The cells that are still to be filled."""
        return np.asarray((self.maybe & ~self.sure).any(axis=-1))

    def held(self, person: int, day: int) -> list[str]:
        return [code for code, flag in zip(self.codes, self.sure[person, day], strict=True) if flag]

    @cached_property
    def groups(self) -> list[str]:
        """The labels of the grades, contracts and the like that only some people have.

        A column in which no two people are alike, as of staff numbers, makes no groups.
        """
        columns = {label: label.partition(": ")[0] for label in self._labelled if label not in self.people}
        shared = {column for label, column in columns.items() if len(dict(self._labelled[label])) > 1}
        labels = (label for label, column in columns.items() if column in shared)
        return [label for label in labels if (self.members((label,)) != self.present).any()]

    def members(self, who: Sequence[str] = (), but: Sequence[str] = ()) -> Bools:
        """Who is present on each day, and has one of the labels in `who` if any, and none in `but`."""
        members = self.present & self._with_label(who) if who else self.present
        return members & ~self._with_label(but) if but else members

    def _with_label(self, labels: Sequence[str]) -> Bools:
        table = np.zeros((len(self.people), len(self.periods) + 1), dtype=bool)
        for row, number in (pair for label in labels for pair in self._labelled.get(label, ())):
            table[row, number] = True
        return table[:, self.period]

    def code_flags(self, codes: Codes) -> Bools:
        return np.isin(self.codes, codes)

    def holding(self, codes: Codes) -> tuple[Bools, Bools]:
        """Who is sure to hold one of the codes on each day, and who may."""
        if codes not in self._held:
            flags = self.code_flags(codes)
            held, possible, other = (
                np.asarray(each.any(axis=-1))
                for each in (self.sure[..., flags], self.maybe[..., flags], self.maybe[..., ~flags])
            )
            self._held[codes] = held | possible & ~other, possible
        return self._held[codes]

    def spans(self, keys: Ints, among: Bools) -> Ints:
        """A row for each value of `keys`, with those of its days that are `among` some, and then -1."""
        days = np.flatnonzero(among & (self.period != GAP))
        _, starts, rows = np.unique(keys[days], return_index=True, return_inverse=True)
        columns = np.arange(len(days)) - starts[rows]
        table = np.full((len(starts), columns.max(initial=0) + 1), -1)
        table[rows, columns] = days
        return table

    def cells(self, people: Ints, days: Ints) -> Ints:
        """The flat indices of some person-days. A day of -1 gives -1, which stands for no cell."""
        return np.where(days < 0, -1, people * len(self.period) + days)

    def day_name(self, day: int) -> str:
        return self.periods[int(self.period[day])].day_name(self.place[day])


def follows(team: Team, earlier: Period, later: Period) -> bool:
    """Whether one dated period starts on the first planned day after another."""
    between = range(earlier.days[-1] + 1, later.days[0])
    skipped = any((day - 1) % 7 in team.weekdays for day in between[:7])
    return earlier.dated and later.dated and later.days[0] > earlier.days[-1] and not skipped

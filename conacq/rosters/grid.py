"""A team's last period as a problem with one array, `grid`, in the user's layout. Formulas are about it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from conacq.problems.instance import Assignment
from conacq.problems.places import name_formula
from conacq.problems.variables import Variable
from conacq.rosters.period import OFF, WEEKDAYS, Period
from conacq.rosters.team import Codes, Team
from conacq.rules.problem import Problem

_OWN_NAMES = ("grid", "staff", "weekday", "weeks")


class Grid:
    """In a formula, ``p`` is the number of a person and ``d`` that of a day.

    The array holds names if each shift has one cell a day, codes if the user's sheet does, and otherwise
    flags by person, day and shift.
    """

    def __init__(self, team: Team) -> None:
        self.team, layout = team, team.layout
        self._form = "flags" if layout.separator or layout.cells == "list" else layout.cells
        self.single = self._form == "codes"  # whether a person can hold only one code a day
        self._columns = list(dict.fromkeys(column for own in team.staff.values() for column in own))

    @cached_property
    def variable(self) -> Variable:
        team, layout = self.team, self.team.layout
        people, held = list(team.staff), [*team.shifts, *layout.leave]
        days = team.labels if len(set(team.labels)) == len(team.days) else None
        if self._form == "flags":
            return Variable("grid", [0, 1], (len(people), len(team.days), len(held)), [people, days, held])
        side, values = (people, held) if self.single else (held, people)
        step = 1 if layout.days_across else -1
        domain = sorted([*values, layout.off] if self.single or team.gaps else values)
        return Variable("grid", domain, (len(side), len(team.days))[::step], [side, days][::step])

    @cached_property
    def problem(self) -> Problem:
        team = self.team
        weeks = groupby(range(len(team.days)), key=lambda place: (team.days[place] - 1) // 7)
        data: dict[str, Any] = {
            "staff": list(team.staff),
            "weekday": [WEEKDAYS[(day - 1) % 7] for day in team.days],
            "weeks": [list(places) for _, places in weeks],
        }
        data |= {
            self._name(column): [own.get(column, "") for own in team.staff.values()]
            for column in self._columns
        }
        return Problem([self.variable], data=data)

    def assignment(self, period: Period) -> Assignment:
        """A full period as the values of the array, for the period's own people and days."""
        layout = self.team.layout
        held = [*self.team.shifts, *layout.leave]
        flags = period.sure[..., [period.codes.index(code) for code in held]]
        if self._form == "flags":
            return {"grid": flags.astype(int).tolist()}
        flags, values = (flags, held) if self.single else (flags.T, list(period.people))
        cells = np.where(flags.any(axis=-1), np.array(values)[flags.argmax(axis=-1)], layout.off)
        return {"grid": (cells if layout.days_across else cells.T).tolist()}

    def _name(self, column: str) -> str:
        return f"{column}_" if column in _OWN_NAMES or column in self.variable.domain else column

    def holds(self, codes: Codes, day: str = "d") -> str:
        """The condition that person ``p`` holds one of the codes on a day."""
        layout = self.team.layout
        if self.single:
            cell, values = self._cell("p", day), [layout.off if code == OFF else code for code in codes]
            return f"{cell} == {values[0]!r}" if len(values) == 1 else f"{cell} in {values}"
        if OFF in codes:
            others = tuple(code for code in (*self.team.shifts, *layout.leave) if code not in codes)
            return f"not {self.holds(others, day)}"
        shift = repr(codes[0]) if len(codes) == 1 else "s"
        cell = (
            f"grid[p, {day}, {shift}] == 1"
            if self._form == "flags"
            else f"{self._cell(shift, day)} == staff[p]"
        )
        return cell if len(codes) == 1 else f"any({cell} for s in {list(codes)})"

    def _cell(self, side: str, day: str) -> str:
        return f"grid[{side}, {day}]" if self.team.layout.days_across else f"grid[{day}, {side}]"

    def people(self, who: Sequence[str], but: Sequence[str]) -> str:
        """The loop over some people."""
        tests = [
            f" if {self._labelled(who)}" if who else "",
            f" if not ({self._labelled(but)})" if but else "",
        ]
        return f"for p in range(len(staff)){''.join(tests)}"

    def _labelled(self, labels: Sequence[str]) -> str:
        values: dict[str, list[str]] = {}
        for label in labels:
            column, _, value = label.partition(": ")
            is_group = column in self._columns
            values.setdefault(self._name(column) if is_group else "staff", []).append(
                value if is_group else label
            )
        return " or ".join(f"{name_formula(name)}[p] in {own}" for name, own in values.items())

    def days(self, weekdays: Sequence[str] = (), ahead: int = 0) -> str:
        """The loop over the days that have so many days after them."""
        loop = f"for d in range(len(weekday) - {ahead})" if ahead else "for d in range(len(weekday))"
        return f"{loop} if weekday[d] in {list(weekdays)}" if weekdays else loop

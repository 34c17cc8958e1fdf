"""How a review shows an assignment, and how a person names its cells."""

import datetime
import math
import re
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType

from conacq.errors import InputError
from conacq.formulas.term import Ints
from conacq.problems.instance import Assignment
from conacq.problems.places import one_line
from conacq.rosters.period import Period
from conacq.rosters.roster import OFF
from conacq.rules.problem import Problem
from conacq_cli import grids
from conacq_cli.terminal import screen


class Display:
    """`marking` and `typing` tell a person how to name cells and how to write a rule."""

    solution_name = "solution"

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        first, last = problem.cells[0].label, problem.cells[-1].label
        self.marking = f"Type the cells that are wrong together, such as {first}, {last}."
        self.typing = f"Type a formula, such as {first} != {last}."

    def forbidden(self, case: Ints | str | None) -> Iterator[RenderableType]:
        """A small case that breaks a rule."""
        if isinstance(case, str):
            yield f"It would forbid, for example: {case}."
        elif case is not None:
            yield from (f"It would forbid this, however the empty cells ({grids.EMPTY}) are filled:", "")
            yield from self.drawn(self._problem.decode(case))

    def drawn(self, assignment: Assignment) -> Iterator[RenderableType]:
        """An assignment, to fit the terminal."""
        return grids.draw(self._problem, assignment, (), screen().width - 2)

    def cells(self, text: str) -> list[int]:
        """The cells that a person has named. Bad text raises `InputError`."""
        return [cell.index for cell in self._problem.cells_in(text)]


class RosterDisplay(Display):
    """A day is known by its number in the month or, failing that, in the period."""

    solution_name = "roster"

    def __init__(self, period: Period) -> None:
        super().__init__(period)
        self._period, roster = period, period.roster
        dates = [datetime.date.fromordinal(day).day for day in roster.days]
        self._numbers = (
            dates if roster.dated and len(set(dates)) == len(dates) else [*range(1, len(dates) + 1)]
        )
        first, second = (self._numbers * 2)[:2]
        self.typing = 'Type the rule in words, such as "Nobody works more than 4 days in a row".'
        self.marking = (
            f'Type a name and the numbers of its wrong days, such as "{roster.people[0]} {first} {second}". '
            "If a day is wrongly staffed, type its number alone."
        )

    def drawn(self, assignment: Assignment) -> Iterator[RenderableType]:
        """A table of people and days, in as many bands as the terminal's width takes."""
        period, days = self._period, len(self._numbers)
        rows = [] if period.team.weekly else [["", *(weekday[:2] for weekday in period.data["weekday"])]]
        rows.append(["Week" if period.team.weekly else "", *map(str, self._numbers)])
        for name, values in zip(period.roster.people, assignment["grid"], strict=True):
            codes = (grids.EMPTY if value == OFF else "+".join(period.parts[value]) for value in values)
            rows.append([one_line(text) for text in (name, *codes)])
        side = max(cell_len(row[0]) for row in rows) + 1
        width = max(cell_len(text) for row in rows for text in row[1:]) + 1
        bands = math.ceil(days / max((screen().width - 2 - side) // width, 1))
        count = math.ceil(days / bands)
        for start in range(1, days + 1, count):
            yield from [""] * (start > 1)
            for row in rows:
                cells = "".join(set_cell_size(text, width) for text in row[start : start + count])
                yield (set_cell_size(row[0], side) + cells).rstrip()

    def cells(self, text: str) -> list[int]:
        return [cell for part in re.split(r"(?<=\d) *[,;] *(?=[^\d\s])", text) for cell in self._cells(part)]

    def _cells(self, text: str) -> Iterator[int]:
        people, grid = self._period.roster.people, self._period.arrays[0].grid
        name = max(
            (each for each in people if text.casefold().startswith(each.casefold())), key=len, default=""
        )
        rest = text[len(name) :]
        if not re.fullmatch(r"[\d\s,:-]*\d[\s.]*", rest):
            raise InputError(f'"{text}" is not a name from the roster with the numbers of some days')
        for first, last in re.findall(r"(\d{1,9})(?: *- *(\d{1,9}))?", rest):
            if unknown := [end for end in (first, last or first) if int(end) not in self._numbers]:
                raise InputError(f"no day has the number {unknown[0]}")
            start, end = sorted(self._numbers.index(int(each)) for each in (first, last or first))
            yield from grid[people.index(name) if name else slice(None), start : end + 1].ravel().tolist()

"""Draw an assignment as grids with their headings, and read the cells that a person names in them."""

import datetime
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from conacq import InputError, Problem
from conacq.formulas.term import Bools
from conacq.jobs.planes import Plane, filled_cells, planes
from conacq.problems.instance import Assignment
from conacq.problems.places import one_line
from conacq.rosters.period import Period
from conacq.rosters.roster import OFF

BLANK, GAP = "·", "…"
_LONGEST_WHOLE_AXIS = 9  # Of a longer axis, only the parts with a filled cell are drawn.


def aligned(rows: Sequence[Sequence[str]], gap: int = 1, width: float = math.inf) -> Iterator[str]:
    """The lines of a table. One that is too wide is cut into bands, each with the first column."""
    rows = [list(map(one_line, row)) for row in rows]
    widths = [max(map(cell_len, column)) + gap for column in zip(*rows, strict=True)]
    bands = [[0]]
    for column in range(1, len(widths)):
        if len(bands[-1]) > 1 and sum(widths[k] for k in [*bands[-1], column]) > width:
            bands.append([0])
        bands[-1].append(column)
    for band in bands:
        if band is not bands[0]:
            yield ""
        yield from ("".join(set_cell_size(row[k], widths[k]) for k in band).rstrip() for row in rows)


def draw(
    problem: Problem, assignment: Assignment, width: int, marked: Collection[int] = ()
) -> Iterator[Text]:
    """The variables that have a filled cell, to fit a width. The `marked` cells are in brackets."""
    if isinstance(problem, Period):
        yield from map(Text, aligned(_roster(problem, assignment), 1, width))
        return
    filled = filled_cells(problem, assignment)
    texts = {index: f"[{text}]" if index in marked else f" {text} " for index, text in filled.items()}
    tables, scalars = [], []
    for plane in (plane for plane in planes(problem) if not texts.keys().isdisjoint(plane.cells.flat)):
        if problem.cells[index := plane.cells.item(0)].indices:
            tables.append(_table(plane, texts))
        else:
            scalars.append([plane.title, "=", texts[index]])
    lines = [line for rows in [*tables, scalars] if rows for line in ["", *aligned(rows, 1, width)]]
    for line in map(Text, lines[1:]):
        line.highlight_regex(r"(?<= )\[.*?\]", "bold reverse")
        yield line


def _table(plane: Plane, texts: Mapping[int, str]) -> list[list[str]]:
    is_filled = np.isin(plane.cells, list(texts))
    columns = _shown(plane.tops, np.any(is_filled, axis=0))
    rows = [[plane.title, *(f" {top} " for _, top in columns)]]
    for row, side in _shown(plane.sides, np.any(is_filled, axis=1)):
        cells = (None if row is None or k is None else plane.cells.item(row, k) for k, _ in columns)
        rows.append([side, *("" if cell is None else texts.get(cell, f" {BLANK} ") for cell in cells)])
    return rows


def _shown(headings: Sequence[str], is_used: Bools) -> list[tuple[int | None, str]]:
    """The indices to draw on an axis, with their headings. None stands for a run that is left out."""
    shown: list[tuple[int | None, str]] = []
    for index, heading in enumerate(headings):
        if len(headings) <= _LONGEST_WHOLE_AXIS or is_used[index]:
            shown.append((index, heading))
        elif index == 0 or is_used[index - 1]:
            shown.append((None, GAP))
    return shown


def _roster(period: Period, assignment: Assignment) -> list[list[str]]:
    rows = [] if period.team.weekly else [["", *(weekday[:2] for weekday in period.data["weekday"])]]
    rows.append(["Week" if period.team.weekly else "", *map(str, day_numbers(period))])
    for name, values in zip(period.roster.people, assignment["grid"], strict=True):
        rows.append([name, *(BLANK if value == OFF else "+".join(period.parts[value]) for value in values)])
    return rows


def day_numbers(period: Period) -> list[int]:
    """A day is known by its number in the month or, failing that, in the period."""
    dates = [datetime.date.fromordinal(day).day for day in period.roster.days]
    return dates if period.roster.dated and len(set(dates)) == len(dates) else [*range(1, len(dates) + 1)]


def named_cells(problem: Problem, text: str) -> list[int]:
    """The cells of a text such as "grid[0,1], grid[4,1]" or, in a roster, "Ada 3-5, Ben 7"."""
    if not isinstance(problem, Period):
        return [cell.index for cell in problem.cells_in(text)]
    people, numbers, cells = problem.roster.people, day_numbers(problem), []
    for part in re.split(r"(?<=\d) *[,;] *(?=[^\d\s])", text):
        fitting = [each for each in people if part.casefold().startswith(each.casefold())]
        name = max(fitting, key=len, default="")
        if not re.fullmatch(r"[\d\s,:-]*\d[\s.]*", days := part[len(name) :]):
            raise InputError(f'"{part}" is not a name from the roster with the numbers of some days')
        for first, last in re.findall(r"(\d{1,9})(?: *- *(\d{1,9}))?", days):
            if unknown := [end for end in (first, last or first) if int(end) not in numbers]:
                raise InputError(f"no day has the number {unknown[0]}")
            start, end = sorted(numbers.index(int(each)) for each in (first, last or first))
            rows = people.index(name) if name else slice(None)
            cells += problem.arrays[0].grid[rows, start : end + 1].ravel().tolist()
    return cells

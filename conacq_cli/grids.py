"""Draw a question as small grids with their headings."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from conacq import Problem, Variable
from conacq.problems.instance import Assignment
from conacq.problems.places import one_line

Place = tuple[str, tuple[int, ...]]

EMPTY = "·"
GAP = "…"
LONGEST_WHOLE_AXIS = 9  # of a longer axis, only the parts with a filled cell are drawn


def draw(problem: Problem, question: Assignment, marked: Collection[Place], width: int) -> Iterator[Table]:
    """The variables that have a filled cell, in tables that fit `width`. Marked cells are in brackets."""
    scalars = Table.grid(padding=(0, 1))
    for variable in problem.variables:
        values = np.array(question[variable.name], dtype=object)
        filled = [place for place in np.ndindex(values.shape) if values[place] is not None]
        texts = {place: _cell(values[place], (variable.name, place) in marked) for place in filled}
        if variable.shape:
            for outer in dict.fromkeys(place[:-2] for place in filled):
                yield from _plane(variable, outer, {p: texts[p] for p in filled if p[:-2] == outer}, width)
        elif filled:
            scalars.add_row(Text(one_line(variable.name), "bold"), "=", texts[()])
    if scalars.rows:
        yield scalars


def _cell(value: object, marked: bool) -> Text:
    text = one_line(str(value))
    return Text(f"[{text}]", "bold reverse") if marked else Text(f" {text} ")


def _plane(
    variable: Variable, outer: tuple[int, ...], texts: dict[tuple[Any, ...], Text], width: int
) -> Iterator[Table]:
    """The last two axes of an array, at the indices `outer` of the others."""
    across = len(variable.shape) - 1
    corner = one_line(variable.label(outer) if outer else variable.name)
    rows = _shown(variable, across - 1, texts) if across else [(0, "")]
    columns: list[list[Text]] = []
    for column, heading in _shown(variable, across, texts):
        places = [(*outer, row, column) if across else (column,) for row, _ in rows]
        cells = [texts.get(place, Text("" if None in place else EMPTY, "dim")) for place in places]
        columns.append([Text(heading), *cells])
    headings = [Text(corner), *(Text(heading, "bold") for _, heading in rows)]
    band = [headings]
    for column_texts in columns:
        if len(band) > 1 and sum(map(_width, [*band, column_texts])) > width:
            yield _table(band)
            band = [headings]
        band.append(column_texts)
    yield _table(band)


def _shown(
    variable: Variable, axis: int, filled: Collection[tuple[int, ...]]
) -> list[tuple[int | None, str]]:
    """The indices to draw on an axis, with their headings. None stands for a run that is left out."""
    length, used = variable.shape[axis], {place[axis] for place in filled}
    shown: list[tuple[int | None, str]] = []
    for index in range(length):
        if length <= LONGEST_WHOLE_AXIS or index in used:
            shown.append((index, one_line(variable.heading(axis, index))))
        elif index == 0 or index - 1 in used:
            shown.append((None, GAP))
    return shown


def _width(column: Sequence[Text]) -> int:
    return max(3, *(cell_len(text.plain) for text in column)) + 2


def _table(columns: Sequence[Sequence[Text]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for number, column in enumerate(columns):
        table.add_column(column[0], justify="center" if number else "left", min_width=3, overflow="fold")
    for row in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*row)
    return table

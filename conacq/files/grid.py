"""The grid of cells that rosters and plain tables share, and which of its lines label the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from conacq.files.dates import are_day_numbers, day_places, readings, spelled_out
from conacq.files.sheets import Row, Sheet
from conacq.files.spelling import is_number, is_summary, is_total, letters
from conacq.files.workbooks import Address

Lines = Sequence[Sequence[str]]

_CORNERS = {"", "date", "day", "name", "staff", "employee", "person", "shift"}


@dataclass(frozen=True)
class CellGrid:
    """A rectangle of texts, whose `top` rows label the columns and whose `left` columns label the rows.

    `rows` and `columns` are the numbers that its lines have in the sheet, where they run the other way if it
    is `flipped`.
    """

    sheet: Sheet
    lines: Lines
    rows: Sequence[int]
    columns: Sequence[int]
    top: int = 0
    left: int = 0
    flipped: bool = False

    @classmethod
    def of(cls, sheet: Sheet, rows: Sequence[Row], width: int = 0) -> "CellGrid":
        """Some rows of a sheet, cut or padded to one width."""
        width = width or max(len(row.cells) for row in rows)
        lines = [cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in rows]
        return cls(sheet, lines, [row.number for row in rows], range(1, width + 1))

    @cached_property
    def values(self) -> Lines:
        """The cells that are no labels."""
        return [line[self.left :] for line in self.lines[self.top :]]

    @cached_property
    def row_labels(self) -> Lines:
        """The labels beside each row of values."""
        return [line[: self.left] for line in self.lines[self.top :]]

    @cached_property
    def column_labels(self) -> Lines:
        """The labels above each column of values."""
        return [[line[k] for line in self.lines[: self.top]] for k in range(self.left, len(self.columns))]

    @cached_property
    def titles(self) -> list[str]:
        """What stands above each column of labels."""
        above = self.lines[: self.top][::-1]
        return [next((line[k] for line in above if line[k]), "") for k in range(self.left)]

    def column(self, place: int, lines: Iterable[int]) -> list[str]:
        """The texts at one place of some lines."""
        return [self.lines[k][place] for k in lines]

    def place(self, row: int, column: int) -> Address:
        """Where a value is in the sheet. The labels have negative indices."""
        down, across = self.rows[self.top + row], self.columns[self.left + column]
        return (across, down) if self.flipped else (down, across)

    def where(self, row: int, column: int) -> str:
        """How a message names that place."""
        return self.sheet.where(self.place(row, column))

    def turned(self) -> "CellGrid":
        """The grid with its rows as columns."""
        lines = list(zip(*self.lines, strict=True))
        return CellGrid(self.sheet, lines, self.columns, self.rows, self.left, self.top, not self.flipped)

    def with_rows(self, kept: Iterable[int]) -> "CellGrid":
        """The labels above, and some rows of values."""
        order = [*range(self.top), *(self.top + k for k in kept)]
        return replace(self, lines=[self.lines[k] for k in order], rows=[self.rows[k] for k in order])

    def with_columns(self, labels: Sequence[int], values: Sequence[int]) -> "CellGrid":
        """Some columns as labels, and some as values."""
        order = [*labels, *values]
        lines = [[line[k] for k in order] for line in self.lines]
        return replace(self, lines=lines, columns=[self.columns[k] for k in order], left=len(labels))

    def without_total(self) -> "CellGrid":
        """The grid without a last row that is headed Total."""
        ends_in_total = len(self.lines) > 2 and is_total(self.lines[-1][0])
        return self.with_rows(range(len(self.values) - 1)) if ends_in_total else self


def labelled(grid: CellGrid) -> CellGrid:
    """Find all the lines of labels on the sides that have one, and leave out totals and footers."""
    if grid.top and (found := _by_days(grid, bool(grid.left))):
        grid = found
    elif grid.left and (found := _by_days(grid.turned(), bool(grid.top))):
        grid = found.turned()
    if grid.left:
        grid = grid.without_total()
    return grid.turned().without_total().turned() if grid.top else grid


def axes_of(labels: Lines) -> list[Sequence[str]]:
    """The headings along one side: one axis, or the days and their parts. Weekdays come before dates."""
    levels: Lines = list(zip(*labels, strict=True))
    if len(levels) < 2:
        return list(levels)
    parts = list(dict.fromkeys(levels[-1]))
    step = len(parts)
    if step < 2 or len(labels) % step or _kind(levels[-1]) or len(set(levels[0][:step]) - {""}) != 1:
        step = 1
    days = levels[0][::step]
    if _kind(days) and _kind(levels[1][::step]) == "weekdays":
        days = levels[1][::step]
    return [days, parts] if step > 1 else [days]


def _by_days(grid: CellGrid, left: bool = True) -> CellGrid | None:
    """Label a grid whose columns are days, or return None if they are not.

    Dates, weekdays and day numbers may stand above each other, and the parts of a day under them. Other
    columns label the rows, unless they may be values.
    """
    top, days = _day_lines(grid.lines, left)
    if not days:
        return None
    head = grid.lines[0]
    if len(grid.lines) > top + 1 and (parts := _parts(head, grid.lines[top], days)):
        top += 1
        days = parts
    if not left:
        return replace(grid, top=top)
    body = grid.lines[top:]
    numeric = _are_numbers({line[k] for line in body if not is_summary(line[0]) for k in days})
    labels = []
    for k in sorted(set(range(len(head))).difference(days)):
        unlike = _are_numbers({line[k] for line in body}) != numeric
        if not k or unlike or (k < days[0] and head[k] and not numeric):
            labels.append(k)
    grid = replace(grid, top=top).with_columns(labels, [k for k in range(len(head)) if k not in labels])
    codes = {text for line in grid.values for text in line}
    footers = [_is_footer(line[0], set(line[grid.left :]), codes, numeric) for line in grid.lines[top:]]
    return grid.with_rows(k for k, footer in enumerate(footers) if not footer)


def _day_lines(lines: Lines, left: bool) -> tuple[int, list[int]]:
    """How many lines name the days, and in which columns."""
    start = int(left)
    first, second, third = ([*lines[k][start:]] if k < len(lines) else [] for k in range(3))
    upper, lower = day_places(first), day_places(second)
    days = upper or lower or [k for k, text in enumerate(first) if readings(text)]
    named = left and len(lines) > 1 and letters(lines[1][0]) not in _CORNERS
    if days and third and not any(readings(third[k]) for k in days):
        kinds = {_kind([spelled[k] for k in days]) for spelled in map(spelled_out, (first, second))}
        counts = "numbers" in kinds and (not left or (named and not lower))
        if len(kinds) == 2 and "" not in kinds and not counts:
            return 2, [start + k for k in days]
    return 1, [start + k for k in upper]


def _kind(texts: Sequence[str]) -> str:
    if all(map(readings, texts)):
        return "dates" if readings(texts[0])[0].day else "weekdays"
    return "numbers" if are_day_numbers(texts) else ""


def _parts(head: Sequence[str], below: Sequence[str], days: Sequence[int]) -> list[int]:
    """The columns of the days, if the line below divides each of them into the same parts."""
    size = next((k - days[0] for k in days if head[k] != head[days[0]]), 0)
    parts = below[days[0] : days[0] + size]
    if size < 2 or len(set(parts) - {""}) < size or _are_numbers(set(parts)):
        return []
    end = days[0]
    while end in days and below[end : end + size] == parts:
        end += size
    return list(range(days[0], end)) if end > days[-1] else []


def _are_numbers(texts: set[str]) -> bool:
    return any(texts) and all(map(is_number, texts - {""}))


def _is_footer(label: str, texts: set[str], codes: set[str], numeric: bool) -> bool:
    """Among names, a row of numbers counts something. A row of zeros may be someone who is always off."""
    if numeric:
        return is_summary(label) and "" in texts
    return is_summary(label) or (_are_numbers(texts) and (label in codes or not texts <= {"", "0"}))

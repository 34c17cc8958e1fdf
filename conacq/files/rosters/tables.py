"""Give each line of a block its heading, and find the line that heads the parts of a day."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from conacq.errors import InputError
from conacq.files.grid import CellGrid
from conacq.files.rosters.axes import DAY_NUMBER
from conacq.files.rosters.blocks import Block
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import (
    FIELDS,
    PEOPLE,
    SEPARATOR,
    is_name,
    likeness_to_shifts,
    role,
    time_range,
)
from conacq.files.spelling import fold, is_number, letters, tidy
from conacq.files.workbooks import column_name

Columns = Mapping[int, Sequence[str]]  # the labels at each place


@dataclass
class Line:
    """A line of the grid, its heading, a second heading such as ``In``, and its text on each day."""

    number: int
    head: str
    part: str
    texts: Mapping[int, str]

    @cached_property
    def filled(self) -> list[str]:
        """The texts that are not empty."""
        return [text for text in self.texts.values() if text]

    @cached_property
    def items(self) -> set[str]:
        """The folded names or codes in its cells."""
        return {fold(item) for text in set(self.filled) for item in SEPARATOR.split(text) if item}


@dataclass
class Table:
    """A block with its lines sorted out.

    Attributes
    ----------
    key
        The places of the labels that head the lines.
    fields
        The lines that tell the duty of each place, by their role, and those that describe a list's people.
    lines
        Those that hold names, codes or marks.
    """

    block: Block
    grid: CellGrid
    key: list[int] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    fields: dict[str, Line] = field(default_factory=dict)
    has_numbers: bool = False

    def title(self, place: int) -> str:
        """The heading of the labels at a place, which may stand on the line of the day's parts."""
        part = self.fields.get("part")
        return (part and self.grid.lines[part.number][place]) or self.block.title(place)

    def error(self, line: Line, cause: str) -> InputError:
        """An error at the heading of a line."""
        return InputError(f"{self.grid.where(line.number, self.key[0])}: {cause}")


def table_of(block: Block, hints: Hints) -> Table:
    """All the lines of a block. One without a heading continues the line before."""
    grid, table = block.grid, Table(block, block.grid)
    texts = {k: {place: _with_breaks(grid, k, place) for place in block.days} for k in block.body}
    if (inline := block.axis.main.line) in texts:
        texts[inline] = {place: DAY_NUMBER.sub("", text, 1) for place, text in texts[inline].items()}
    roles = {k: {role(text) for place in block.labels if (text := grid.lines[k][place])} for k in texts}
    busy = [k for k in texts if any(texts[k].values())]
    is_list = grid.flipped and any(not own.isdisjoint(FIELDS) for own in roles.values())
    if busy and not is_list and _divides_days(block, texts[busy[0]], roles[busy[0]], hints):
        number = busy.pop(0)
        table.fields["part"] = Line(number, "", "", texts.pop(number))
    named = [k for k in texts if roles[k]]
    table.key, second = _key(table, busy if 2 * len(busy) >= len(named) else named, hints)
    head = ""
    for k, own in texts.items():
        label = " ".join(filter(None, (grid.lines[k][place] for place in table.key)))
        part = "" if second is None else grid.lines[k][second]
        head = label or (head if part or (k in busy and k - 1 in busy) else "")
        table.lines.append(line := Line(k, head, part, own))
        if line.filled and role(head) == "date" and fold(head) == fold(block.title(table.key[0])):
            cause = "another table starts here, but its days cannot be told; write them as 2025-01-31"
            raise table.error(line, cause)
    return table


def _with_breaks(grid: CellGrid, line: int, place: int) -> str:
    """The text of a cell with the line breaks that may stand between its names."""
    text, typed = grid.lines[line][place], grid.sheet.typed
    if " " not in text or not typed:
        return text
    row, column = grid.place(line, place)
    return "\n".join(filter(None, map(tidy, typed[row - 1][column - 1].splitlines())))


def _divides_days(block: Block, texts: Mapping[int, str], roles: set[str], hints: Hints) -> bool:
    """Whether a line with labels of these `roles` heads the parts of each day, as ``am`` and ``pm`` do."""
    groups = [tuple(texts[k] for k in own) for _, own in groupby(texts, lambda k: block.days[k][0])]
    usual, count = Counter(groups).most_common(1)[0]
    if len(usual) == 1:
        is_known = set(map(fold, texts.values())) <= hints.codes
        return bool(is_known and block.labels and not roles and count == len(groups))
    is_label = block.grid.flipped or roles <= {*PEOPLE, *FIELDS, "date"} or len(groups) > 1
    are_parts = all(usual) and len(set(usual)) > 1 and not all(map(is_number, usual))
    return is_label and are_parts and 2 * count > len(groups) and bool(block.labels or all(map(role, usual)))


def _key(table: Table, rows: Sequence[int], hints: Hints) -> tuple[list[int], int | None]:
    """The labels that head the lines, and those that tell apart the lines of one heading."""
    if pointed := _pointed_at(table, hints):
        return pointed, None
    first_day, known = min(table.block.days), hints.people | hints.codes
    roles = {place: role(table.title(place)) for place in table.block.labels}
    columns = {k: table.grid.column(k, rows) for k in roles if k < first_day or roles[k] in PEOPLE}
    columns = {k: own for k, own in columns.items() if any(own)}

    def share(place: int, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in columns[place] if text) / len(rows)

    def fitness(place: int) -> tuple[object, ...]:
        return (
            share(place, lambda text: fold(text) in known) > 0.4,
            place < first_day,
            roles[place] in PEOPLE and not letters(table.title(place)).endswith("id"),
            share(place, lambda text: is_name(text) and not _is_identifier(text)) > 0.3,
            round(len(set(columns[place]) - {""}) / len(rows) + 0.04, 1),
            roles[place] == "shift" or likeness_to_shifts(columns[place]) > 0.7,
            bool(table.title(place)),
            place if table.grid.flipped else -place,
        )

    if not any(share(place, is_name) or roles[place] for place in columns):
        return [], None
    key, firsts = max(columns, key=fitness), {roles[place]: place for place in reversed(columns)}
    if {"person", "surname"} <= firsts.keys() and not fitness(key)[0]:
        return [firsts["person"], firsts["surname"]], None
    if len(set(columns[key]) - {""}) < 0.75 * len(rows):
        return _two_levels(columns, key, table.grid.flipped)
    return [key], None


def _is_identifier(text: str) -> bool:
    return not time_range(text) and re.search(r"\d{3}|^\W*\w\W*\d", text) is not None


def _pointed_at(table: Table, hints: Hints) -> list[int]:
    """The labels that the user named by their heading, their column's letter or their row's number."""
    grid, labels, wanted = table.grid, table.block.labels, list(map(fold, hints.pointers.people))
    own = {k: str(k + 1) if grid.flipped else column_name(grid.columns[k]).casefold() for k in labels}
    pointed = [k for name in wanted for k in labels if name in (fold(table.title(k)), own[k])]
    if wanted and labels and not (pointed or hints.team or grid.flipped):
        raise InputError(
            f"{grid.sheet.place}: --people names no column beside the days; give its heading or its letter"
        )
    return pointed


def _two_levels(columns: Columns, key: int, is_flipped: bool) -> tuple[list[int], int | None]:
    """Where the headings repeat, other labels may name the parts of each, or the groups that they are in."""
    for place, own in columns.items():
        are_shifts = likeness_to_shifts(own) >= 0.5 and 2 * len(set(own)) <= len(own)
        are_parts = all(map(role, own)) or are_shifts or (is_flipped and place > key)
        if place != key and are_parts and all(own) and len(set(own)) > 1:
            return [key], place
        are_groups = 1 < len(set(own) - {""}) < len(own) and not all(map(is_number, own))
        if place < key and are_groups and all(columns[key]):
            return [place], key
    return [key], None

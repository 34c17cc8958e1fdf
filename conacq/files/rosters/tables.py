"""Tell what each line of a block is: a person, a duty, a part of the day, or nothing that a roster holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from conacq.errors import InputError
from conacq.files.grid import CellGrid
from conacq.files.rosters.axes import DAY_NUMBER, kind_of
from conacq.files.rosters.blocks import Block
from conacq.files.rosters.codes import LEAVE, MARKS
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.words import SEPARATOR, is_name, is_nobody, likeness_to_shifts, role, time_range
from conacq.files.spelling import fold, is_error, is_note_sheet, is_number, is_summary, letters, tidy
from conacq.files.workbooks import cell_name

_FIELDS = ("shift", "time", "start", "end")
_PEOPLE = ("person", "surname", "job")
_COUNTS = ("week", "no", "staff", "onduty", "cover", "required", "")


class Line(NamedTuple):
    """A line of the grid, its heading, a second heading such as ``In``, and its text on each day."""

    number: int
    head: str
    part: str
    texts: Mapping[int, str]

    @property
    def filled(self) -> list[str]:
        """The texts that are not empty."""
        return [text for text in self.texts.values() if text]

    @property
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
    key: list[int]
    lines: list[Line]
    fields: dict[str, Line] = field(default_factory=dict)
    has_numbers: bool = False

    def title(self, place: int) -> str:
        """The heading of the labels at a place, which may stand on the line of the day's parts."""
        part = self.fields.get("part")
        return (part and self.block.grid.lines[part.number][place]) or self.block.title(place)


def tables_of(blocks: Sequence[Block], hints: Hints) -> list[Table]:
    """What is left out is decided for all the blocks together, from which texts recur and where."""
    tables = [_table(block, hints) for block in blocks]
    owners: dict[str, set[object]] = defaultdict(set)
    by_head: dict[str, list[str]] = defaultdict(list)
    for line in (line for table in tables for line in table.lines if not _is_ruled_out(line, hints)):
        by_head[fold(line.head)] += line.filled
        for item in line.items:
            owners[item].add(fold(line.head) or line.number)
    shared = {item for item, own in owners.items() if len(own) > 1 and not is_nobody(item)}
    shared |= (hints.people | hints.codes | hints.off_words) & owners.keys()
    if hints.cells != "codes" and not _are_marks(owners.keys()):
        shared -= {item for item in shared - hints.codes - {"0"} if is_number(item)}
    shapes = {_shape(text) for texts in by_head.values() for text in set(texts) if fold(text) in shared}
    for table in tables:
        _take_fields(table, shared, hints)
        _keep_duties(table, shared, shapes, by_head, hints)
    return [table for table in tables if table.lines]


def _are_marks(items: Collection[str]) -> bool:
    return all(item in MARKS or not is_number(item) for item in items) and {"1"} <= set(items)


def _table(block: Block, hints: Hints) -> Table:
    grid = block.grid
    texts = {k: {place: _with_breaks(grid, k, place) for place in block.days} for k in block.body}
    if (first := block.axis.main.line) in texts:
        texts[first] = {place: DAY_NUMBER.sub("", text, 1) for place, text in texts[first].items()}
    table = Table(block, [], [])
    if (
        not grid.flipped
        or not block.labels
        or not any(role(grid.lines[k][p]) in _FIELDS for k in texts for p in block.labels)
    ):
        for k in [k for k in texts if any(texts[k].values())][:1]:
            labels = [grid.lines[k][place] for place in block.labels]
            if _divides_days(block, texts[k], [role(text) or text for text in labels if text], hints):
                table.fields["part"] = Line(k, "", "", texts.pop(k))
    busy = [k for k in texts if any(texts[k].values())]
    named = [k for k in texts if any(grid.lines[k][place] for place in block.labels)]
    table.key, second = _key(table, busy if 2 * len(busy) >= len(named) else named, hints)
    head = ""
    for k, own in texts.items():
        labels = [grid.lines[k][place] for place in table.key]
        part = "" if second is None else grid.lines[k][second]
        is_continued = not any(labels) and (part or (k in busy and k - 1 in busy))
        head = " ".join(filter(None, labels)) or (head if is_continued else "")
        table.lines.append(Line(k, head, part, own))
        if k in busy and role(head) == "date" and fold(head) == fold(block.title(table.key[0])):
            raise InputError(
                f"{grid.where(k, table.key[0])}: another table starts here, but its days cannot be "
                "told; write them as 2025-01-31"
            )
    return table


def _with_breaks(grid: CellGrid, line: int, place: int) -> str:
    """The text of a cell with the line breaks that may stand between its names."""
    text, typed = grid.lines[line][place], grid.sheet.typed
    if " " not in text or not typed:
        return text
    row, column = grid.place(line, place)
    return "\n".join(filter(None, map(tidy, typed[row - 1][column - 1].splitlines())))


def _divides_days(block: Block, texts: Mapping[int, str], labels: Sequence[str], hints: Hints) -> bool:
    """Whether a line heads the parts of each day, as ``am`` and ``pm`` or ``In`` and ``Out`` do."""
    groups = [tuple(texts[k] for k in own) for _, own in groupby(texts, lambda k: block.days[k][0])]
    usual, count = Counter(groups).most_common(1)[0]
    if len(usual) == 1:
        is_known = set(map(fold, texts.values())) <= hints.codes
        return bool(is_known and block.labels and not labels and count == len(groups))
    is_label = block.grid.flipped or set(labels) <= {*_PEOPLE, *_FIELDS, "date"} or len(groups) > 1
    return (
        is_label
        and 2 * count > len(groups)
        and all(usual)
        and len(set(usual)) > 1
        and not all(map(is_number, usual))
        and bool(block.labels or all(map(role, usual)))
    )


def _key(table: Table, rows: Sequence[int], hints: Hints) -> tuple[list[int], int | None]:
    """The labels that head the lines, and those that tell apart the lines of one heading."""
    block = table.block
    columns = {place: [block.grid.lines[k][place] for k in rows] for place in block.labels}
    wanted = list(map(fold, hints.pointers.people))

    def names(place: int) -> set[str]:
        letter = cell_name(block.grid.place(0, place)).rstrip("0123456789")
        return {fold(table.title(place)), str(place + 1) if block.grid.flipped else letter.casefold()}

    def share(place: int, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in columns[place] if text) / max(len(rows), 1)

    def fitness(place: int) -> tuple[object, ...]:
        title = role(table.title(place))
        return (
            share(place, lambda text: fold(text) in hints.people | hints.codes) > 0.4,
            place < min(block.days),
            title in _PEOPLE and not letters(table.title(place)).endswith("id"),
            share(
                place,
                lambda text: (
                    is_name(text) and (time_range(text) or not re.search(r"\d{3}|^\W*\w\W*\d", text))
                ),
            )
            > 0.3,
            round(len(set(columns[place]) - {""}) / max(len(rows), 1) + 0.04, 1),
            title == "shift" or likeness_to_shifts(columns[place]) > 0.7,
            bool(table.title(place)),
            place if block.grid.flipped else -place,
        )

    if pointed := [place for name in wanted for place in columns if name in names(place)]:
        return pointed, None
    if wanted and not hints.team and columns and not block.grid.flipped:
        raise InputError(
            f"{block.grid.sheet.place}: --people names no column beside the days; give its heading "
            "or its letter"
        )
    columns = {
        k: own
        for k, own in columns.items()
        if any(own) and not (k > min(block.days) and role(table.title(k)) not in _PEOPLE)
    }
    if not columns or not any(share(place, is_name) or role(table.title(place)) for place in columns):
        return [], None
    key = max(columns, key=fitness)
    roles = {role(table.title(place)): place for place in reversed(columns)}
    if {"person", "surname"} <= roles.keys() and not fitness(key)[0]:
        return [roles["person"], roles["surname"]], None
    if len(set(columns[key]) - {""}) < 0.75 * len(rows):
        for place, own in columns.items():
            is_part = all(role(text) for text in own) or (
                likeness_to_shifts(own) >= 0.5 and 2 * len(set(own)) <= len(own)
            )
            if (
                place != key
                and (is_part or (block.grid.flipped and place > key))
                and all(own)
                and len(set(own)) > 1
            ):
                return [key], place
            if (
                place < key
                and any(own)
                and 1 < len(set(own) - {""}) < len(rows)
                and all(columns[key])
                and not all(map(is_number, own))
            ):
                return [place], key
    return [key], None


def _is_ruled_out(line: Line, hints: Hints) -> bool:
    """Whether its heading shows that a line holds no duties."""
    head, pointers = fold(line.head), hints.pointers
    if head in map(fold, pointers.leave_out):
        return True
    if head in hints.people or head in hints.codes or head in map(fold, pointers.keep):
        return False
    is_days = bool(line.filled) and all(kind_of(text) in ("dates", "weekdays") for text in line.filled)
    return (
        role(line.head) in ("remark", "nobody", "hours")
        or role(line.part) == "hours"
        or is_summary(line.head)
        or (is_days and len(set(line.filled)) > 2)
    )


def _take_fields(table: Table, shared: set[str], hints: Hints) -> None:
    """In a list, the duty and the times have lines of their own, and so may what describes the person."""
    if not table.block.grid.flipped and not any(role(line.head) in _PEOPLE for line in table.lines):
        return
    lines = [line for line in table.lines if line.head and not line.part and not _is_ruled_out(line, hints)]
    roles = {line.number: role(line.head) for line in lines}
    for line in sorted(lines, key=lambda each: "shift" not in fold(each.head)):
        holds_people = line.items & (shared - hints.codes - hints.off_words) and roles[line.number] == "shift"
        is_alone = (
            len(lines) == 1 and likeness_to_shifts(line.filled) < 0.5 and "shift" not in fold(line.head)
        )
        if roles[line.number] in _FIELDS and not holds_people and not is_alone:
            table.fields.setdefault(roles[line.number], line)
    if not (people := [line for line in lines if roles[line.number] == "person"]):
        people = [line for line in lines if roles[line.number] == "job" and table.fields][:1]
    rest = [line for line in lines if line not in table.fields.values()]
    if people:
        person = max(people, key=lambda line: not any(map(str.isdigit, "".join(line.filled))))
        for line in (each for each in rest if each is not person and not each.items & person.items):
            pairs = {(person.texts[k], text) for k, text in line.texts.items() if text and person.texts[k]}
            recurs = 2 * len(set(line.filled)) <= len(line.filled)
            if roles[line.number] == "surname":
                table.fields["surname"] = line
            elif roles[line.number] in _PEOPLE and not any(map(str.isdigit, "".join(line.filled))):
                continue
            elif (
                len(dict(pairs)) == len(pairs)
                and (table.fields or recurs or "@" in "".join(line.filled))
                and (pairs or table.fields)
            ):
                table.fields[f"about {line.head}"] = line
            elif (
                recurs
                and not table.fields.keys() & {"shift", "part"}
                and not all(map(is_number, line.filled))
            ):
                table.fields["shift"] = line
            elif table.fields:
                table.lines.remove(line)
    table.lines = [line for line in table.lines if line not in table.fields.values()]


def _shape(text: str) -> str:
    if time_range(text) or re.fullmatch(r"\d\d?:\d\d.*", text):
        return "time"
    if len(text) < 4:
        return "code"
    words = SEPARATOR.sub(" ", text).split()
    return (
        "name"
        if is_name(SEPARATOR.split(text)[0]) and not any(word[0].islower() for word in words[1:])
        else "prose"
    )


def _keep_duties(
    table: Table, shared: set[str], shapes: set[str], by_head: Mapping[str, list[str]], hints: Hints
) -> None:
    """Leave out notes, events, totals, keys and the headings of sections."""
    grid, known = table.block.grid, hints.people | hints.codes | set(map(fold, hints.pointers.keep))
    lines = [line for line in table.lines if not _is_ruled_out(line, hints)]
    sure = [
        line.number
        for line in lines
        if (line.items & shared and fold(line.head) not in shared) or fold(line.head) in hints.people
    ]
    last = max(sure, default=min((line.number for line in lines if line.head or line.filled), default=0))
    blanks = (
        line.number
        for line in table.lines
        if not (line.head or line.filled) or is_note_sheet(line.head.rstrip(":"))
    )
    end = min((k for k in blanks if k > last and table.key), default=len(grid.lines))
    kept = []
    for line in (line for line in lines if line.number < end):
        head, texts = fold(line.head), line.filled
        is_faulty = any(grid.place(line.number, place) in grid.sheet.faults for place in line.texts)
        is_zeros = all(text == "0" for text in texts) and (texts or is_faulty)
        if head in known and not (head in hints.codes and texts and all(map(is_number, texts))):
            is_kept = (
                head not in hints.codes
                or not hints.people
                or not sure
                or bool(line.items & hints.people)
                or not any(fold(each.head) in hints.people for each in lines)
            )
        elif (
            head in shared
            or (is_zeros and hints.team)
            or (table.key and not line.head and not line.items & shared)
        ):
            is_kept = False
        elif not texts:
            is_kept = (
                not table.key
                or bool(by_head.get(head))
                or (is_name(line.head) and not _heads_section(table, line))
            )
        elif line.items & shared and not all(is_number(text) and text not in shared for text in texts):
            is_kept = not (all(map(is_number, texts)) and set(texts) - shared)
        elif all(is_number(text) or is_error(text) for text in texts):
            is_kept = hints.cells == "codes" and all(map(is_number, shared))
            table.has_numbers |= not is_kept and letters(line.head) not in _COUNTS
        else:
            is_kept = _fits(table, line, by_head[head], shapes)
        if is_kept:
            kept.append(line)
    table.lines = kept


def _fits(table: Table, line: Line, texts: Sequence[str], shapes: set[str]) -> bool:
    """Whether a line holds duties although no other has its texts. `texts` are all under its heading."""
    own = Counter(map(_shape, texts))
    is_leave = LEAVE.search(fold(line.head)) or all(LEAVE.search(fold(text)) for text in texts)
    if not table.key or role(line.head) in _PEOPLE or is_leave or likeness_to_shifts([line.head]) == 1:
        return True
    if 4 * own["prose"] > len(texts) and ("prose" not in shapes or len(set(texts)) > 1):
        return False
    if not shapes or own["name"] < len(texts) / 2 or likeness_to_shifts(texts) > 0.7:
        return True
    is_sparse, different = 2 * len(line.filled) < len(line.texts), len(set(texts))
    is_doubtful = (
        is_sparse or different > 0.8 * len(texts) > 3 or (different > 1 and likeness_to_shifts(texts) > 0.2)
    )
    if different == 1 or not is_doubtful:
        return "name" in shapes or different == 1 or not is_sparse
    if "name" not in shapes:
        return False
    where, name = table.block.grid.where(line.number, table.key[0]), line.head[:40]
    raise InputError(
        f"{where}: {name!r} has texts such as {texts[0][:40]!r}, which occur nowhere else. Are they "
        "part of the "
        f"roster? Give --keep {name!r} or --leave-out {name!r}"
    )


def _heads_section(table: Table, line: Line) -> bool:
    """A new hire's row is as bare in a draft, so there a heading must name a group, as "Nurses" does."""
    grid, places = (
        table.block.grid,
        [k for k in table.block.labels if k not in table.key and k < min(line.texts)],
    )
    if any(grid.lines[line.number][place] for place in places):
        return False
    groups = {
        fold(grid.lines[each.number][place]).removesuffix("s") for each in table.lines for place in places
    }
    busy = [each for each in table.lines if each.filled]
    are_described = all(any(grid.lines[each.number][place] for place in places) for each in busy)
    is_history = any(all(each.texts.values()) for each in busy)
    return (
        fold(line.head).removesuffix("s") in groups
        or line.head.endswith(":")
        or (are_described and is_history)
    )

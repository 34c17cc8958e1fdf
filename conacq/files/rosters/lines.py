"""Tell what each line of a table holds: duties, a field of a list, or nothing that belongs to a roster."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from conacq.files.rosters.axes import kind_of
from conacq.files.rosters.codes import LEAVE, MARKS
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.tables import Line, Table
from conacq.files.rosters.words import (
    FIELDS,
    PEOPLE,
    SEPARATOR,
    is_name,
    is_nobody,
    likeness_to_shifts,
    role,
    time_range,
)
from conacq.files.spelling import fold, is_error, is_note_sheet, is_number, is_summary, letters

_COUNTS = ("week", "no", "staff", "onduty", "cover", "required", "")


def sort_out(tables: Sequence[Table], hints: Hints) -> list[Table]:
    """Leave only the lines of duties in some tables, and return the tables that have any."""
    usage = _Usage(tables, hints)
    for table in tables:
        _take_fields(table, usage.shared, hints)
        table.lines = usage.duty_lines(table)
    return [table for table in tables if table.lines]


class _Usage:
    """Which texts recur in all the tables together, and where. The `shared` ones have several headings."""

    def __init__(self, tables: Sequence[Table], hints: Hints) -> None:
        self._hints = hints
        self._known = hints.people | hints.codes | set(map(fold, hints.pointers.keep))
        self._by_head: dict[str, list[str]] = defaultdict(list)
        owners: dict[str, set[object]] = defaultdict(set)
        for line in (line for table in tables for line in table.lines if not _is_ruled_out(line, hints)):
            self._by_head[fold(line.head)] += line.filled
            for item in line.items:
                owners[item].add(fold(line.head) or line.number)
        self.shared = {item for item, own in owners.items() if len(own) > 1 and not is_nobody(item)}
        self.shared |= (hints.people | hints.codes | hints.off_words) & owners.keys()
        numbers = set(filter(is_number, owners))
        are_marks = "1" in numbers and numbers <= MARKS.keys()
        if hints.cells != "codes" and not are_marks:
            self.shared -= numbers - hints.codes - {"0"}
        texts = set().union(*self._by_head.values())
        self._shapes = {_shape(text) for text in texts if fold(text) in self.shared}

    def duty_lines(self, table: Table) -> list[Line]:
        """The lines without notes, events, totals and sections. A gap or a key after the duties ends them."""
        shared, people = self.shared, self._hints.people
        lines = [line for line in table.lines if not _is_ruled_out(line, self._hints)]
        staff = [line.number for line in lines if fold(line.head) in people]
        sure = [line.number for line in lines if line.items & shared and fold(line.head) not in shared]
        first = min((line.number for line in lines if line.head or line.filled), default=0)
        last = max([first, *staff, *sure])
        gaps = (k.number for k in table.lines if not (k.head or k.filled) or is_note_sheet(k.head))
        end = min((k for k in gaps if k > last and table.key), default=len(table.grid.lines))
        return [line for line in lines if line.number < end and self._has_duties(table, line, bool(staff))]

    def _has_duties(self, table: Table, line: Line, has_staff: bool) -> bool:
        hints, shared, head, texts = self._hints, self.shared, fold(line.head), line.filled
        are_numbers = bool(texts) and all(map(is_number, texts))
        if head in hints.codes and not are_numbers:
            return not has_staff or bool(line.items & hints.people)  # Under the staff, it is in a key.
        if head in self._known and head not in hints.codes:
            return True
        is_faulty = any(table.grid.place(line.number, k) in table.grid.sheet.faults for k in line.texts)
        is_zeros = set(texts) == {"0"} if texts else is_faulty  # So are the totals of an empty draft.
        is_stray = table.key and not line.head and not line.items & shared
        if head in shared or (is_zeros and hints.team) or is_stray:
            return False
        if not texts:
            is_known = not table.key or bool(self._by_head.get(head))
            return is_known or (is_name(line.head) and not _heads_section(table, line))
        if line.items & shared and not are_numbers:
            return True
        if are_numbers and not shared.isdisjoint(texts):
            return shared.issuperset(texts)
        if all(is_number(text) or is_error(text) for text in texts):
            are_codes = hints.cells == "codes" and all(map(is_number, shared))
            table.has_numbers |= not are_codes and letters(line.head) not in _COUNTS
            return are_codes
        return self._fits(table, line)

    def _fits(self, table: Table, line: Line) -> bool:
        """Whether a line holds duties although no other heading has its texts."""
        texts, shapes = self._by_head[fold(line.head)], self._shapes
        own, different = Counter(map(_shape, texts)), len(set(texts))
        is_leave = LEAVE.search(fold(line.head)) or all(LEAVE.search(fold(text)) for text in texts)
        if not table.key or role(line.head) in PEOPLE or is_leave or likeness_to_shifts([line.head]) == 1:
            return True
        if 4 * own["prose"] > len(texts) and ("prose" not in shapes or different > 1):
            return False
        likeness = likeness_to_shifts(texts)
        if not shapes or own["name"] < len(texts) / 2 or likeness > 0.7 or different == 1:
            return True
        is_sparse = 2 * len(line.filled) < len(line.texts)
        is_doubtful = is_sparse or different > 0.8 * len(texts) > 3 or likeness > 0.2
        if is_doubtful and "name" in shapes:
            name = line.head[:40]
            raise table.error(
                line,
                f"{name!r} has texts such as {texts[0][:40]!r}, which occur nowhere else. Are they part of "
                f"the roster? Give --keep {name!r} or --leave-out {name!r}",
            )
        return not is_doubtful


def _is_ruled_out(line: Line, hints: Hints) -> bool:
    """Whether its heading shows that a line holds no duties, or it holds days."""
    head, pointers, texts = fold(line.head), hints.pointers, set(line.filled)
    if head in map(fold, pointers.leave_out):
        return True
    if head in hints.people or head in hints.codes or head in map(fold, pointers.keep):
        return False
    is_days = len(texts) > 2 and all(kind_of(text) in ("dates", "weekdays") for text in texts)
    is_other = role(line.head) in ("remark", "nobody", "hours") or role(line.part) == "hours"
    return is_days or is_other or is_summary(line.head)


def _shape(text: str) -> str:
    if time_range(text) or re.fullmatch(r"\d\d?:\d\d.*", text):
        return "time"
    if len(text) < 4:
        return "code"
    has_lower_case = any(word[0].islower() for word in SEPARATOR.sub(" ", text).split()[1:])
    return "name" if is_name(SEPARATOR.split(text)[0]) and not has_lower_case else "prose"


def _heads_section(table: Table, line: Line) -> bool:
    """A new hire's row is as bare in a draft, so there a heading must name a group, as "Nurses" does."""
    places = [k for k in table.block.labels if k not in table.key and k < min(line.texts)]
    labels = {each.number: [table.grid.lines[each.number][k] for k in places] for each in table.lines}
    if any(labels[line.number]):
        return False
    groups = {fold(text).removesuffix("s") for own in labels.values() for text in own}
    if fold(line.head).removesuffix("s") in groups or line.head.endswith(":"):
        return True
    is_history = any(all(each.texts.values()) for each in table.lines)
    return is_history and all(any(labels[each.number]) for each in table.lines if each.filled)


def _take_fields(table: Table, shared: set[str], hints: Hints) -> None:
    """In a list, the duty and the times have lines of their own, and so may what describes the person."""
    if not table.grid.flipped and not any(role(line.head) in PEOPLE for line in table.lines):
        return
    lines = [line for line in table.lines if line.head and not line.part and not _is_ruled_out(line, hints)]
    for line in sorted(lines, key=lambda each: "shift" not in fold(each.head)):
        kind = role(line.head)
        holds_people = kind == "shift" and line.items & (shared - hints.codes - hints.off_words)
        is_duty = len(lines) > 1 or "shift" in fold(line.head) or likeness_to_shifts(line.filled) >= 0.5
        if kind in FIELDS and is_duty and not holds_people:
            table.fields.setdefault(kind, line)
    people = [line for line in lines if role(line.head) == "person"]
    if people := people or [line for line in lines if role(line.head) == "job" and table.fields][:1]:
        person = min(people, key=_has_digits)
        for line in lines:
            if line is not person and line not in table.fields.values() and not line.items & person.items:
                _take_beside(table, line, person)
    table.lines = [line for line in table.lines if line not in table.fields.values()]


def _take_beside(table: Table, line: Line, person: Line) -> None:
    """A line beside that of the people has their surnames, more people, a fact about each, or the duty."""
    fields, texts = table.fields, line.filled
    pairs = {(person.texts[k], text) for k, text in line.texts.items() if text and person.texts[k]}
    is_steady, recurs = len(dict(pairs)) == len(pairs), 2 * len(set(texts)) <= len(texts)
    if role(line.head) == "surname":
        fields["surname"] = line
    elif role(line.head) in PEOPLE and not _has_digits(line):
        return
    elif is_steady and (fields or (pairs and (recurs or "@" in "".join(texts)))):
        fields[f"about {line.head}"] = line
    elif recurs and not fields.keys() & {"shift", "part"} and not all(map(is_number, texts)):
        fields["shift"] = line
    elif fields:
        table.lines.remove(line)


def _has_digits(line: Line) -> bool:
    return any(map(str.isdigit, "".join(line.filled)))

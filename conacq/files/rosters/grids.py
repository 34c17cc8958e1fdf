"""Rosters with the days along one side: codes by person, names by shift, or flags by person and shift."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby, pairwise

from conacq.errors import InputError
from conacq.files.dates import days_of, readings, spelled_out
from conacq.files.grid import CellGrid
from conacq.files.rosters.charts import Chart, Duty, Hints
from conacq.files.rosters.words import SEPARATOR, likeness_to_shifts, role
from conacq.files.spelling import fold, is_error, is_note, is_number, is_summary, label
from conacq.files.storage import at
from conacq.rosters.roster import Cells

_NUMBERED = re.compile(r"(.*\D) [#(]?\d\d?\)?")
_NO_COMMA = re.compile(r" ?[/;+&] ?")
_LONGEST_GAP = 300  # days; a longer one comes from a mistyped year


def grid_chart(table: CellGrid, source: str, title: str, near: int, hints: Hints) -> Chart | None:
    """The meaning of a table whose columns are days, or None if it is no roster."""
    parts = [labels[-1] for labels in table.column_labels]
    flags = table.top > 1 and len(set(parts)) < len(parts) and not _are_days(parts)
    table = _without_notes(table if flags else _without_counts(table, hints))
    texts = Counter(chain.from_iterable(table.values))
    if not table.values or not _holds_duties(texts, flags, hints):
        return None
    headings = _day_headings(table, table.top - flags)
    labels = [text for text, _ in groupby(headings)] if flags else headings
    if 4 * sum(a == b for a, b in pairwise(labels)) > len(labels):
        return None  # The days are a variable, in a table of one example a row.
    with at(source):
        days = days_of(labels, f"{title} {' '.join(table.titles)}", near, hints.date_format)
    if days is None:
        return None
    _check_strays(table, texts)
    size = len(headings) // len(labels)
    _check_order(table, days.ordinals, labels, size)
    order = sorted(range(len(labels)), key=days.ordinals.__getitem__)
    day_at = [order[k // size] for k in range(len(headings))]
    cells = "flags" if flags else hints.cells or _names_or_codes(table, texts, hints)
    key = _key_column(table, "shift" if cells == "names" else "person")
    heads = _shifts(table, key, hints) if cells == "names" else _people(table, key)
    split, separator = _split(texts, cells, hints)
    duties = []
    for row, (head, line) in enumerate(zip(heads, table.values, strict=True)):
        for column, text in enumerate(line):
            for item in split[text]:
                person, code = (item, head) if cells == "names" else (head, parts[column] if flags else item)
                duties.append(Duty(person, day_at[column], code, row, column))
    rows, columns = range(-table.top, len(heads)), [key - table.left, *range(len(headings))]
    table.sheet.refuse_faults(table.place(row, column) for row in rows for column in columns)
    attributes = {
        title: dict(zip(heads, (line[k] for line in table.row_labels), strict=True))
        for k, title in enumerate(table.titles)
        if k != key and title and cells != "names" and _describes(table, k)
    }
    return Chart(
        *(source, table, cells, sorted(days.ordinals), [labels[k] for k in order], days.format),
        *(day_at, heads, duties, parts if flags else ()),
        attributes=attributes,
        separator=separator,
    )


def _are_days(texts: Sequence[str]) -> bool:
    return all(readings(text) or text.isdecimal() for text in spelled_out(texts))


def _without_counts(table: CellGrid, hints: Hints) -> CellGrid:
    """Leave out the rows that count a draft's duties. They hold zeros, or no value once it is filled in."""
    known, faults = set(map(fold, hints.people + hints.codes)), table.sheet.faults
    return table.with_rows(
        row
        for row, (labels, line) in enumerate(zip(table.row_labels, table.values, strict=True))
        if not hints.team
        or not known.isdisjoint(map(fold, labels))
        or not all(text == "0" or (not text and table.place(row, k) in faults) for k, text in enumerate(line))
    )


def _without_notes(table: CellGrid) -> CellGrid:
    """Leave out a line of notes, and the heading of a section where each person has a grade or the like."""
    sparse = [sum(map(bool, line)) == 1 and not any(line[table.left :]) for line in table.lines[table.top :]]
    described = [
        sum(map(bool, own[: table.left])) > 1
        for own, bare in zip(table.row_labels, sparse, strict=True)
        if not bare
    ]
    before = table.left > 1 and table.columns[1] < table.columns[table.left]
    sections = before and all(described) and 2 * len(described) > len(sparse) and any(map(all, table.values))
    # In a draft a new hire's row is as bare, so there a heading must name a group, as "Nurses" does.
    groups = {fold(text).removesuffix("s") for own in table.row_labels for text in own[1:] if text}
    return table.with_rows(
        k
        for k, (first, *_) in enumerate(table.row_labels)
        if not is_note(first) and not (sparse[k] and (sections or fold(first).removesuffix("s") in groups))
    )


def _holds_duties(texts: Counter[str], flags: bool, hints: Hints) -> bool:
    if flags:
        return all(fold(text) in ("", "x") or label(text) is not None for text in texts)
    known = hints.off_words | set(map(fold, hints.codes + hints.people))
    others = [text for text in texts if fold(text) not in known]
    if not others:
        return hints.team is not None
    odd = sum(texts[text] for text in others if is_number(text) or any(r.day for r in readings(text)))
    named = sum(count for text, count in texts.items() if text and text != "0")
    return hints.cells is not None or 2 * odd < named


def _day_headings(table: CellGrid, depth: int) -> list[str]:
    """The heading of each column, from all its lines. An empty one is the rest of a merged cell."""
    lines = [_filled_on(spelled_out(line[table.left :])) for line in table.lines[:depth]]
    lines.sort(key=lambda line: not (readings(line[0]) and not readings(line[0])[0].day))
    joined = [" ".join(texts) for texts in zip(*lines, strict=True)]
    return joined if readings(joined[0]) else lines[-1]


def _filled_on(texts: Iterable[str]) -> list[str]:
    filled: list[str] = []
    for text in texts:
        filled.append(text or (filled[-1] if filled else ""))
    return filled


def _check_strays(table: CellGrid, texts: Counter[str]) -> None:
    """Refuse a column of duties that stands among the days, or has a heading like theirs, but is none."""
    for k, title in enumerate(table.titles):
        own = {labels[k] for labels in table.row_labels} - {""}
        among = table.columns[table.left] < table.columns[k] < table.columns[-1]
        duties = k and own and own <= texts.keys() and not all(map(is_number, own))
        if duties and (among or not title or any(map(str.isdigit, title))):
            where = table.where(-table.top, k - table.left)
            raise InputError(f"{where}: {title[:40]!r} is not a day; correct the heading")


def _check_order(table: CellGrid, days: Sequence[int], labels: Sequence[str], size: int) -> None:
    sign = 1 if 2 * sum(a < b for a, b in pairwise(days)) >= len(days) - 1 else -1
    for k, (a, b) in enumerate(pairwise(days), 1):
        if not 0 < sign * (b - a) < _LONGEST_GAP:
            raise InputError(
                f"{table.where(-table.top, k * size)}: {labels[k]} does not follow {labels[k - 1]}; "
                "correct the date"
            )


def _names_or_codes(table: CellGrid, texts: Counter[str], hints: Hints) -> Cells:
    sides = {labels[0] for labels in table.row_labels} - {""}
    items = {item for text in texts for item in SEPARATOR.split(text) if fold(item) not in hints.off_words}
    roles, folded = list(map(role, table.titles)), set(map(fold, sides))
    codes, people = set(map(fold, hints.codes)), set(map(fold, hints.people))
    repeats = any(len(set(day) & items) < sum(text in items for text in day) for day in table.turned().values)
    for names in (  # The first of these that is not zero decides.
        len(folded & codes) - len(folded & people),
        -("person" in roles) or "shift" in roles,
        sum((fold(item) in people) - (fold(item) in codes) for item in items),
        len(items) >= 2 * len(sides) and not repeats,
        likeness_to_shifts(sides) - likeness_to_shifts(items),
        len(items) - len(sides),
    ):
        if names:
            return "names" if names > 0 else "codes"
    return "codes" if repeats else "names"


def _key_column(table: CellGrid, wanted: str) -> int:
    """The column of labels that names the rows. A column of names comes before one of staff numbers."""
    named = [k for k, title in enumerate(table.titles) if role(title) == wanted]
    return min(named, key=lambda k: is_number(table.row_labels[0][k]), default=0)


def _people(table: CellGrid, key: int) -> list[str]:
    people, seen = [labels[key] for labels in table.row_labels], set()
    for row, name in enumerate(people):
        if not name or fold(name) in seen:
            cause = f"{name[:40]} is listed twice; tell the two apart" if name else "the name is missing"
            raise InputError(f"{table.where(row, key - table.left)}: {cause}")
        seen.add(fold(name))
    return people


def _shifts(table: CellGrid, key: int, hints: Hints) -> list[str]:
    """The shift of each row. "Early 1" and "Early 2" are one shift, but "Shift 1" and "Shift 2" are two."""
    heads = _filled_on(labels[key] for labels in table.row_labels)
    if not heads[0]:
        raise InputError(f"{table.where(0, key - table.left)}: the shift is missing")
    stems = [match[1] if (match := _NUMBERED.fullmatch(head)) else head for head in heads]
    counts, known = Counter(map(fold, stems)), set(map(fold, hints.codes))
    return [
        stem
        if fold(head) not in known
        and (fold(stem) in known or (counts[fold(stem)] > 1 and len(counts) > 1 and not role(stem)))
        else head
        for head, stem in zip(heads, stems, strict=True)
    ]


def _split(texts: Counter[str], cells: Cells, hints: Hints) -> tuple[Mapping[str, list[str]], str]:
    """The codes or the names in each text, and what usually stands between two."""
    if cells == "flags":
        return {text: [text] if fold(text) == "x" or label(text) else [] for text in texts}, ""
    known, off = set(map(fold, hints.people if cells == "names" else hints.codes)), hints.off_words
    alone = known | set(map(fold, texts))
    whole, split, separators = known | _with_commas(texts), {}, Counter[str]()
    for text in texts:
        pieces = filter(None, _NO_COMMA.split(text))
        items = [item for each in pieces for item in ([each] if fold(each) in whole else _halves(each))]
        # A code such as A/L is one code, unless A and L are codes too.
        if fold(text) in known or is_error(text) or (cells == "codes" and not alone >= set(map(fold, items))):
            items = [text]
        if len(items) > 1:
            separators[(_NO_COMMA.findall(text) or SEPARATOR.findall(text))[0]] += texts[text]
        split[text] = [item for item in items if item and (cells == "codes" or fold(item) not in off)]
    return split, max(separators, key=separators.__getitem__, default="")


def _halves(text: str) -> list[str]:
    return list(filter(None, SEPARATOR.split(text)))


def _with_commas(texts: Counter[str]) -> set[str]:
    """The folded names that have the surname first, so that their comma does not stand between two people.

    Either all have one and keep their halves, or people are parted otherwise and the halves are nobody's.
    """
    names = {fold(name) for text in texts for name in _NO_COMMA.split(text) if len(name) > 1}
    found = {name for name in names if name.count(",") == 1}
    halves = {half for name in names for half in _halves(name)}
    if found == names and 2 < len(names) < min((texts.total() - texts[""]) / 2, len(halves) / 1.5):
        return found
    parted = any(map(_NO_COMMA.search, texts))
    return {name for name in found if parted and names.isdisjoint(_halves(name))}


def _describes(table: CellGrid, column: int) -> bool:
    """Whether a column of labels may say something of a person, unlike a total or a remark."""
    title = table.titles[column]
    return not (is_note(title) or (is_summary(title) and table.columns[column] > table.columns[table.left]))

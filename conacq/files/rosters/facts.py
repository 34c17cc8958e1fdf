"""What is known of people and shifts, from the columns of a roster and from tables of data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from conacq.errors import InputError
from conacq.files.grid import CellGrid
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.words import Times, minutes, role, span, spellings, time_range
from conacq.files.sheets import Sheet, open_sheets
from conacq.files.spelling import fold, is_note, is_number, is_total, whole

Attributes = dict[str, dict[str, str]]  # by title, and then by folded name

_LONGEST_SHIFT = 7 * 24  # hours


@dataclass
class Facts:
    """`people` are as they are spelled, and `times` and `hours` are by code."""

    people: list[str] = field(default_factory=list)
    attributes: Attributes = field(default_factory=dict)
    times: dict[str, Times] = field(default_factory=dict)
    hours: dict[str, float] = field(default_factory=dict)


def attributes_of(charts: Sequence[Chart], known: Attributes, learning: bool) -> list[Attributes]:
    """Those of each chart, filled up from the `known` ones and from the other charts."""
    titles = spellings((title for chart in charts for title in chart.attributes), known)
    own = [{titles[title]: _by_name(column) for title, column in k.attributes.items()} for k in charts]
    result: list[Attributes] = [{} for _ in charts]
    for title in dict.fromkeys([*titles.values(), *known]):
        columns = [each.get(title, {}) for each in own]
        if title not in known and learning and _is_tally(title, charts, columns):
            continue
        # A workbook stores 80% as 0.8.
        shares = {_share(v): v for each in [*columns, known.get(title, {})] for v in each.values()}
        columns = [{name: shares[_share(value)] for name, value in each.items()} for each in columns]
        usual = spellings((v for each in columns for v in each.values()), known.get(title, {}).values())
        columns = [{name: usual[value] for name, value in each.items()} for each in columns]
        anywhere = {name: value for each in columns for name, value in each.items()}
        for attributes, column in zip(result, columns, strict=True):
            attributes[title] = anywhere | known.get(title, {}) | column
    return result


def _by_name(column: Mapping[str, str]) -> dict[str, str]:
    """The values that are given, by folded name, with ``1.0`` as ``1``."""
    return {fold(k): text if whole(text) is None else str(whole(text)) for k, text in column.items() if text}


def _share(text: str) -> str:
    match = re.fullmatch(r"(\d+(?:[.,]\d+)?) ?(%?)", text)
    return f"{float(match[1].replace(',', '.')) / (100 if match[2] else 1):.9g}" if match else text


def _is_tally(title: str, charts: Sequence[Chart], columns: Sequence[Mapping[str, str]]) -> bool:
    """Whether a column is empty, or has numbers that change from period to period or follow the duties."""
    pairs = {pair for column in columns for pair in column.items()}
    if not all(is_number(value) for _, value in pairs):
        return False
    if not pairs or len(dict(pairs)) < len(pairs):
        return True
    is_trailing = sum(map(bool, columns)) == 1 and title in charts[0].trailing
    return is_trailing and not any(word in title.casefold() for word in ("contract", "fte"))


def read_facts(paths: Iterable[str], people: Iterable[str], codes: Iterable[str]) -> Facts:
    """Read tables whose first column names people or shifts."""
    facts, names, shifts = Facts(), set(map(fold, people)), {fold(code): code for code in codes}
    for path in paths:
        sheets = open_sheets(path)
        if isinstance(sheets, str):
            raise InputError(f"{path}: a roster's data is a table of people or of shifts, not JSON")
        for sheet in [sheet for sheet in sheets if sheet.rows] or sheets[:1]:
            table = _table(sheet)
            keys = {fold(labels[0]) for labels in table.row_labels}
            if len(keys & shifts.keys()) > len(keys & names):
                _add_shifts(facts, table, shifts)
            elif keys & names:
                _add_people(facts, table)
            else:
                cause = "its first column names no person and no shift of the roster"
                raise InputError(f"{sheet.place}: {cause}")
    return facts


def _table(sheet: Sheet) -> CellGrid:
    sheet.refuse_faults(sheet.faults)
    start = next((k for k, row in enumerate(sheet.rows) if any(row.cells[1:])), len(sheet.rows))
    rows = [row for row in sheet.rows[start:] if not is_total(row.cells[0])]
    if len(rows) < 2:
        raise InputError(f"{sheet.place}: a table of data needs a header, a row, and two columns")
    plain = replace(CellGrid.of(sheet, rows), top=1)
    first, *others = (k for k, line in enumerate(plain.turned().lines) if any(line))
    table = plain.with_columns([first], others)
    seen = set()
    for row, [name] in enumerate(table.row_labels):
        if name and fold(name) in seen:
            raise InputError(f"{table.where(row, -1)}: {name[:40]} is listed twice")
        seen.add(fold(name))
    return table


def _add_people(facts: Facts, table: CellGrid) -> None:
    facts.people += [name for [name] in table.row_labels if name]
    for k, [title] in enumerate(table.column_labels, 1):
        if title and not is_note(title):
            column = _by_name({line[0]: line[k] for line in table.lines[1:]})
            facts.attributes.setdefault(title, {}).update(column)


def _add_shifts(facts: Facts, table: CellGrid, shifts: Mapping[str, str]) -> None:
    columns = {role(title): k for k, [title] in enumerate(table.column_labels)}
    if "hours" not in columns and not {"start", "end"} <= columns.keys():
        raise InputError(f"{table.sheet.place}: a table of shifts needs a column hours, or start and end")
    for row, ([name], line) in enumerate(zip(table.row_labels, table.values, strict=True)):
        if (code := shifts.get(fold(name))) is None:
            continue
        ends = [columns[key] for key in ("start", "end") if key in columns]
        if len(ends) == 2 and any(line[k] for k in ends):
            start, end = (_time(table, row, k) for k in ends)
            facts.times[code] = span(start, end)
        if "hours" in columns and line[columns["hours"]]:
            facts.hours[code] = _hours(table, row, columns["hours"])


def _time(table: CellGrid, row: int, column: int) -> int:
    text = table.values[row][column]
    if (time := minutes(text)) is None:
        raise InputError(f"{table.where(row, column)}: {text[:40]!r} is no time of day; write it as 06:00")
    return time


def _hours(table: CellGrid, row: int, column: int) -> float:
    text = table.values[row][column]
    try:
        hours = _time(table, row, column) / 60 if ":" in text else float(text.replace(",", "."))
    except ValueError:
        hours = -1
    if not 0 <= hours <= _LONGEST_SHIFT:
        raise InputError(f"{table.where(row, column)}: {text[:40]!r} is no number of hours; write it as 7.5")
    return hours


def times_of(charts: Sequence[Chart], shifts: Sequence[str]) -> dict[str, Times]:
    """The times that a list gives a shift, or that its own name does."""
    listed = {fold(code): time for chart in charts for code, time in chart.times.items()}
    return {code: time for code in shifts if (time := listed.get(fold(code)) or time_range(code))}

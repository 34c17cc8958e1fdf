"""Find the periods of rosters in files."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from conacq import limits
from conacq.errors import InputError
from conacq.files.grid import CellGrid
from conacq.files.languages import in_english, language_of
from conacq.files.rosters.blocks import Block, blocks_of, oriented
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.dating import Calendar, month_in
from conacq.files.rosters.entries import Splitter, cells_of
from conacq.files.rosters.hints import RANGE, Hints
from conacq.files.rosters.slots import add_duties, chart_of, is_list, take_requests
from conacq.files.rosters.tables import Table, tables_of
from conacq.files.rosters.words import role
from conacq.files.sheets import Sheet, open_sheets
from conacq.files.spelling import LABEL_HEADERS, fold, is_note_sheet, is_number, label, letters, verdict
from conacq.files.workbooks import cell_name
from conacq.rosters.roster import Cells, Pointers

_SPARE = 3  # empty rows at the end, in which the last week of a calendar may be filled in


class Found(NamedTuple):
    """The periods of some files in date order, and all the sheets of those files."""

    charts: list[Chart]
    sheets: list[Sheet]


def find_charts(paths: Sequence[str], hints: Hints) -> Found:
    """There are no periods unless each file is a roster."""
    found = Found([], [])
    for path in paths:
        sheets = open_sheets(path, notes=True)
        if isinstance(sheets, str) or (not hints.is_roster and any(map(_has_labels, sheets))):
            return Found([], [])
        found.sheets.extend(sheets)
        last = found.charts[-1].days[-1] if found.charts and found.charts[-1].date_format else 0
        if not (charts := file_charts(_chosen(sheets, hints), hints, last)):
            return Found([], [])
        found.charts.extend(charts)
    if all(chart.date_format for chart in found.charts):
        found.charts.sort(key=lambda chart: chart.days[0])
    return found


def _chosen(sheets: Sequence[Sheet], hints: Hints) -> list[Sheet]:
    """A team's later file need not have the sheet that was pointed at."""
    wanted = set(map(fold, hints.pointers.sheets))
    if not hints.team and sheets[0].name and (missing := wanted - {fold(sheet.name) for sheet in sheets}):
        names = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{sheets[0].file}: it has no sheet {min(missing)!r}, but {names}")
    chosen = [sheet for sheet in sheets if fold(sheet.name) in wanted]
    return chosen or [sheet for sheet in sheets if not is_note_sheet(sheet.name)] or list(sheets)


def file_charts(sheets: Sequence[Sheet], hints: Hints, last: int = 0) -> list[Chart]:
    """The periods in the sheets of one file. Dates without a year are taken to be near the `last` day."""
    groups: dict[object, list[Block]] = defaultdict(list)
    for block in _blocks(sheets, hints, last):
        groups[block.grid.flipped, bool(block.labels)].append(block)
    charts: list[Chart] = []
    for blocks in groups.values():
        if (tables := tables_of(blocks, hints)) and _are_rosters(tables, hints):
            charts += _charts(tables, cells_of(tables, hints), hints)
    charts = [chart for chart in charts if chart.duties or hints.team or any(each.duties for each in charts)]
    dated = {chart.sheet.name for chart in charts if chart.date_format}
    if odd := next((chart for chart in charts if not chart.date_format and chart.sheet.name in dated), None):
        raise InputError(f"{odd.source}: it has no dates, unlike the other tables; add them, or give --range")
    for sheet in (sheet for sheet in sheets if all(chart.sheet is not sheet for chart in charts)):
        _check_passed_over(sheet, charts)
    if (
        not charts
        and not hints.team
        and not hints.is_roster
        and any(len(block.days) > 6 and block.date_format for own in groups.values() for block in own)
    ):
        warnings.warn(
            f"{sheets[0].file}: it has dates, but is read as a plain table. `conacq read` reads it "
            "as a roster, or says why it cannot.",
            stacklevel=2,
        )
    return charts


def _grid(sheet: Sheet, hints: Hints) -> CellGrid:
    """All the cells of a sheet, but for those that are hidden or that the user left out."""
    height, width = sheet.rows[-1].number + _SPARE, max(len(row.cells) for row in sheet.rows)
    if height * width > limits.SHEET_CELLS:
        raise InputError(f"{sheet.place}: it is past the limit of {limits.SHEET_CELLS:,} cells; split it")
    letter = {cell_name((0, k))[:-1]: k for k in range(1, width + 1)}
    rows, columns = range(1, height + 1), range(1, width + 1)
    if match := RANGE.fullmatch(hints.pointers.range):
        rows = rows[max(int(match[2]) - 1, 0) : int(match[4])]
        columns = columns[letter.get(match[1], width + 1) - 1 : letter.get(match[3], width)]
        if hints.team and any(
            any(row.cells[columns.stop - 1 : columns.stop]) if row.number in rows else row.number == rows.stop
            for row in sheet.rows
        ):
            warnings.warn(
                f"{sheet.place}: only {match[0]} is read, as in the history, though it goes on.", stacklevel=2
            )
    left_out = [] if hints.team else hints.pointers.leave_out
    down = [k for k in rows if k not in sheet.hidden[0] and str(k) not in left_out]
    across = [
        k
        for k in columns
        if k not in sheet.hidden[1]
        and not any(letter.get(text) == k and _is_letter(sheet, text) for text in left_out)
    ]
    texts = {number: cells + [""] * (width - len(cells)) for number, cells in sheet.rows}
    lines = [[texts[row][k - 1] for k in across] if row in texts else [""] * len(across) for row in down]
    return CellGrid(sheet, lines, down, across)


def by_heading(pointers: Pointers, sheet: Sheet) -> Pointers:
    """The pointers with headings for the rows and columns that are left out, as a later file has others."""

    def heading(text: str) -> str:
        if text.isdecimal():
            return next(
                (next(filter(None, cells)) for number, cells in sheet.rows if number == int(text)), text
            )
        tabled = (cells for _, cells in sheet.rows if len(set(cells)) > 2 and _is_letter(sheet, text))
        return next(
            (
                each
                for cells in tabled
                for k, each in enumerate(cells, 1)
                if each and cell_name((0, k))[:-1] == text
            ),
            text,
        )

    return msgspec.structs.replace(pointers, leave_out=tuple(map(heading, pointers.leave_out)))


def _is_letter(sheet: Sheet, text: str) -> bool:
    """Whether a text such as ``JD`` means a column. Longer than one letter, it may be a heading instead."""
    return len(text) == 1 or not any(text in row.cells for row in sheet.rows)


def _blocks(sheets: Sequence[Sheet], hints: Hints, last: int) -> list[Block]:
    """The blocks with the day first or with the month first, whichever makes their days regular."""
    grids = [
        grid
        for sheet in sheets
        if len(sheet.rows) > 1 and (grid := _grid(sheet, hints)).columns and grid.rows
    ]
    texts = {text for grid in grids for line in grid.lines for text in line} | {
        sheet.name for sheet in sheets
    }
    language = language_of({text for text in texts if not is_number(text)})
    english = {text: in_english(text, language) for text in texts}
    found = []
    for grid in grids:
        lines = grid.lines if language == "en" else [[english[text] for text in line] for line in grid.lines]
        found.append(oriented(grid, lines, hints.team is not None))
    general = month_in(in_english(Path(sheets[0].file).stem.replace("_", " "), language))
    rivals: dict[bool, list[Block]] = {}
    errors = []
    for month_first in (False, True) if hints.month_first is None else (hints.month_first,):
        calendar = Calendar(hints, month_first, general, last)
        try:
            blocks = [
                block
                for grid, lines, axes in found
                if axes
                for block in blocks_of(grid, lines, axes, english[grid.sheet.name], calendar)
            ]
        except InputError as error:
            errors.append(error)
            continue
        for block in blocks[:1]:
            block.remarks = calendar.remarks + block.remarks
        rivals[month_first] = blocks
        if not calendar.is_ambiguous:
            break
    if not rivals:
        if any(map(_has_words, grids)) or hints.is_roster:
            raise min(errors, key=lambda error: "some the month" in str(error))
        return []
    return _regular(rivals, hints)


def _has_words(grid: CellGrid) -> bool:
    """Whether a grid has more than numbers under and beside its headings."""
    return any(text and not is_number(text) for line in grid.lines[1:] for text in line[1:])


def _regular(rivals: dict[bool, list[Block]], hints: Hints) -> list[Block]:
    days = {
        key: [own[0] for block in blocks for own in block.days.values()] for key, blocks in rivals.items()
    }
    if len(rivals) == 1 or days[False] == days[True]:
        return next(iter(rivals.values()))
    steps = {key: [b - a for a, b in pairwise(sorted(set(own)))] for key, own in days.items()}
    scores = {
        key: (
            sum(each in (1, 7, 14) for each in own)
            if 2 * sum(each in (1, 7, 14) for each in own) >= len(own)
            else 0,
            len(own) > 3 and days[key] == sorted(days[key]),
        )
        for key, own in steps.items()
    }
    if scores[False] != scores[True]:
        return rivals[max(scores, key=scores.__getitem__)]
    usual = hints.team.layout.date_format if hints.team else ""
    if match := re.match(r"[^mdY]*%([md])", usual if "%m" in usual else ""):
        return rivals[match[1] == "m"]
    block = rivals[False][0]
    raise InputError(
        f"{block.grid.sheet.place}: {block.axis.main.texts[min(block.days)]} may have the day or the "
        "month first. "
        "Which is it? Give --dates day-first or --dates month-first, or write dates as 2025-01-31"
    )


def _are_rosters(tables: Sequence[Table], hints: Hints) -> bool:
    """A table whose rows are examples may have a day as one variable, and a grid of numbers is no roster."""
    first = tables[0]
    lines = [line for table in tables for line in table.lines]
    texts = {text for line in lines for text in line.filled}
    if not first.block.date_format and (
        not first.key
        or (
            first.block.grid.flipped
            and len(first.block.days) > 1.3 * len({own[0] for own in first.block.days.values()})
            and not hints.is_roster
        )
    ):
        return False
    if hints.team or hints.is_roster or hints.cells or first.fields:
        return True
    is_shared = any(a.items & b.items for a, b in pairwise(lines)) or any(
        role(line.head) == "person" for line in lines
    )
    return not all(map(is_number, texts)) and (
        is_shared or not (first.has_numbers and first.block.grid.flipped)
    )


def _charts(tables: Sequence[Table], cells: Cells, hints: Hints) -> list[Chart]:
    """Each table with its own days is a period, but all the lists and calendars of a sheet are one."""
    periods: dict[tuple[str, Cells, object], list[Table]] = defaultdict(list)
    for table in tables:
        own: Cells = "list" if cells == "names" and is_list(table) else cells
        periods[
            table.block.grid.sheet.name, own, table.block.table if table.key and own != "list" else None
        ].append(table)
    charts = []
    for (name, own, _), group in periods.items():
        grid = group[0].block.grid
        corners = [
            grid.place(group[0].block.axis.runs[0].line, min([*group[0].block.days, *group[0].key])),
            grid.place(group[-1].lines[-1].number, max(group[-1].block.days)),
        ]
        is_alone = sum(key[0] == name for key in periods) == 1
        source = (
            grid.sheet.place if is_alone else f"{grid.sheet.place}, cells {':'.join(map(cell_name, corners))}"
        )
        charts.append(chart_of(group, source, own, hints))
        if hints.team:
            take_requests(charts[-1], hints)
    splitter = Splitter((slot.text for chart in charts for slot in chart.slots), cells, hints)
    for chart in charts:
        add_duties(chart, splitter)
    return charts


def _check_passed_over(sheet: Sheet, charts: Sequence[Chart]) -> None:
    """Refuse a sheet with no days if it is full of what the cells of a roster hold."""
    texts = {slot.text for chart in charts for slot in chart.slots if slot.text and not is_number(slot.text)}
    count = sum(text in texts for row in sheet.rows[1:] for text in row.cells)
    is_full = bool(charts) and count > max(len(charts[-1].duties) / 2, len(sheet.rows))
    if is_full or not charts:
        sheet.refuse_faults(sheet.faults)
    if is_full:
        raise InputError(f"{sheet.place}: it has duties but no days; head them with dates, or give --sheet")


def _has_labels(sheet: Sheet) -> bool:
    """Whether a title or a column tells solutions from non-solutions."""
    titles = ("".join(row.cells) for row in sheet.rows if len(row.cells) - row.cells.count("") == 1)
    if any(verdict(title) is False for title in [sheet.name, *titles]):
        return True
    header, *rows = [row.cells for row in sheet.rows if any(row.cells[1:])] or [[]]
    return any(
        {label("".join(cells[k : k + 1])) for cells in rows} in ({False}, {True, False})
        for k, text in enumerate(header)
        if letters(text) in LABEL_HEADERS
    )

"""Find the periods of rosters in files."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from conacq import limits
from conacq.errors import InputError
from conacq.files.dates import month_in
from conacq.files.grid import CellGrid
from conacq.files.languages import in_english, language_of
from conacq.files.rosters.blocks import Block, DayGrid
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.dating import Calendar, dated_blocks
from conacq.files.rosters.entries import Splitter, cells_of
from conacq.files.rosters.hints import RANGE, Hints
from conacq.files.rosters.lines import sort_out
from conacq.files.rosters.slots import add_duties, chart_of, is_list
from conacq.files.rosters.tables import Table, table_of
from conacq.files.rosters.words import role
from conacq.files.sheets import Sheet, open_sheets
from conacq.files.spelling import LABEL_HEADERS, fold, is_note_sheet, is_number, label, letters, verdict
from conacq.files.workbooks import cell_name, column_name
from conacq.rosters.roster import Cells, Pointers

_SPARE = 3  # empty rows at the end, in which the last week of a calendar may be filled in


def find_charts(paths: Sequence[str], hints: Hints) -> tuple[list[Chart], list[Sheet]]:
    """The periods of some files in date order, and all their sheets; or none, if one file is no roster."""
    charts: list[Chart] = []
    sheets: list[Sheet] = []
    for path in paths:
        own = open_sheets(path, notes=True)
        if isinstance(own, str) or (not hints.is_roster and any(map(_has_labels, own))):
            return [], []
        last = charts[-1].days[-1] if charts and charts[-1].date_format else 0
        if not (found := file_charts(_chosen(own, hints), hints, last)):
            return [], []
        charts += found
        sheets += own
    if all(chart.date_format for chart in charts):
        charts.sort(key=lambda chart: chart.days[0])
    return charts, sheets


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
    blocks = _blocks(sheets, hints, last)
    groups: dict[object, list[Block]] = defaultdict(list)
    for block in blocks:
        groups[block.grid.flipped, bool(block.labels)].append(block)
    charts: list[Chart] = []
    for own in groups.values():
        tables = sort_out([table_of(block, hints) for block in own], hints)
        if tables and _are_rosters(tables, hints):
            charts += _charts(tables, cells_of(tables, hints), hints)
    if not hints.team and not any(chart.duties for chart in charts):
        charts = []
    dated = {chart.sheet.name for chart in charts if chart.date_format}
    if odd := next((chart for chart in charts if not chart.date_format and chart.sheet.name in dated), None):
        raise InputError(f"{odd.source}: it has no dates, unlike the other tables; add them, or give --range")
    for sheet in (sheet for sheet in sheets if all(chart.sheet is not sheet for chart in charts)):
        _check_passed_over(sheet, charts)
    has_dates = any(len(block.days) > 6 and block.date_format for block in blocks)
    if has_dates and not (charts or hints.team or hints.is_roster):
        advice = "`conacq read` reads it as a roster, or says why it cannot."
        warnings.warn(f"{sheets[0].file}: it has dates, but is read as a plain table. {advice}", stacklevel=2)
    return charts


def _grid(sheet: Sheet, hints: Hints) -> CellGrid:
    """All the cells of a sheet, but for those that are hidden or that the user left out."""
    height, width = sheet.rows[-1].number + _SPARE, max(len(row.cells) for row in sheet.rows)
    if height * width > limits.SHEET_CELLS:
        raise InputError(f"{sheet.place}: it is past the limit of {limits.SHEET_CELLS:,} cells; split it")
    texts = {number: cells + [""] * (width - len(cells)) for number, cells in sheet.rows}
    rows, columns = range(1, height + 1), range(1, width + 1)
    if match := RANGE.fullmatch(hints.pointers.range):
        letter = {column_name(k): k for k in columns}
        rows = rows[max(int(match[2]) - 1, 0) : int(match[4])]
        columns = columns[letter.get(match[1], width + 1) - 1 : letter.get(match[3], width)]
        beyond = (any(cells[columns.stop - 1 : columns.stop]) for k, cells in texts.items() if k in rows)
        if hints.team and (rows.stop in texts or any(beyond)):
            message = f"{sheet.place}: only {match[0]} is read, as in the history, though it goes on."
            warnings.warn(message, stacklevel=2)
    left_out = () if hints.team else hints.pointers.leave_out
    lettered = {_column(sheet, text) for text in left_out}
    down = [k for k in rows if k not in sheet.hidden[0] and str(k) not in left_out]
    across = [k for k in columns if k not in sheet.hidden[1] and k not in lettered]
    lines = [[texts[row][k - 1] for k in across] if row in texts else [""] * len(across) for row in down]
    return CellGrid(sheet, lines, down, across)


def by_heading(pointers: Pointers, sheet: Sheet) -> Pointers:
    """The pointers with headings for the rows and columns that are left out, as a later file has others."""

    def heading(text: str) -> str:
        if column := _column(sheet, text):
            lines = [cells[column - 1 : column] for _, cells in sheet.rows if len(set(cells)) > 2]
        else:
            lines = [cells for number, cells in sheet.rows if text.isdecimal() and number == int(text)]
        return next((each for cells in lines for each in cells if each), text)

    return msgspec.structs.replace(pointers, leave_out=tuple(map(heading, pointers.leave_out)))


def _column(sheet: Sheet, text: str) -> int:
    """The column that a text is the letter of, or 0. One such as ``JD`` may be a heading instead."""
    if len(text) > 1 and any(text in row.cells for row in sheet.rows):
        return 0
    width = max(len(row.cells) for row in sheet.rows)
    return next((k for k in range(1, width + 1) if column_name(k) == text), 0)


def _blocks(sheets: Sequence[Sheet], hints: Hints, last: int) -> list[Block]:
    """The blocks with the day first or with the month first, whichever makes their days regular."""
    grids = [_grid(sheet, hints) for sheet in sheets if len(sheet.rows) > 1]
    grids = [grid for grid in grids if grid.columns and grid.rows]
    texts = {sheet.name for sheet in sheets}.union(*(line for grid in grids for line in grid.lines))
    language = language_of({text for text in texts if not is_number(text)})
    english = {text: in_english(text, language) for text in texts}
    translated = [(grid, [[english[text] for text in line] for line in grid.lines]) for grid in grids]
    day_grids = [DayGrid(grid, lines, is_expected=hints.team is not None) for grid, lines in translated]
    general = month_in(in_english(Path(sheets[0].file).stem.replace("_", " "), language))
    rivals: dict[bool, list[Block]] = {}
    errors = []
    for month_first in (False, True) if hints.month_first is None else (hints.month_first,):
        calendar, blocks = Calendar(hints, month_first, general, last), []
        try:
            for each in day_grids:
                blocks += dated_blocks(each, english[each.grid.sheet.name], calendar)
        except InputError as error:
            errors.append(error)
            continue
        if blocks:
            blocks[0].remarks = calendar.remarks + blocks[0].remarks
        rivals[month_first] = blocks
        if not calendar.is_ambiguous:
            break
    if rivals:
        return _regular(rivals, hints)
    inner = (text for grid in grids for line in grid.lines[1:] for text in line[1:] if text)
    if hints.is_roster or not all(map(is_number, inner)):
        raise min(errors, key=lambda error: "some the month" in str(error))
    return []


def _regular(rivals: dict[bool, list[Block]], hints: Hints) -> list[Block]:
    """Of the readings by whether the month is first, the one with regular days, or else the team's."""
    days = {
        key: [own[0] for block in blocks for own in block.days.values()] for key, blocks in rivals.items()
    }
    if len(rivals) == 1 or days[False] == days[True]:
        return next(iter(rivals.values()))

    def regularity(month_first: bool) -> tuple[int, bool]:
        own = days[month_first]
        steps = [b - a for a, b in pairwise(sorted(set(own)))]
        regular = sum(each in (1, 7, 14) for each in steps)
        return regular if 2 * regular >= len(steps) else 0, len(steps) > 3 and own == sorted(own)

    if regularity(False) != regularity(True):
        return rivals[max(rivals, key=regularity)]
    usual = hints.team.layout.date_format if hints.team else ""
    if "%m" in usual and (match := re.match(r"[^mdY]*%([md])", usual)):
        return rivals[match[1] == "m"]
    block = rivals[False][0]
    raise InputError(
        f"{block.grid.sheet.place}: {block.axis.main.texts[min(block.days)]} may have the day or the month "
        "first. Which is it? Give --dates day-first or --dates month-first, or write dates as 2025-01-31"
    )


def _are_rosters(tables: Sequence[Table], hints: Hints) -> bool:
    """A table whose rows are examples may have a day as one variable, and a grid of numbers is no roster."""
    first, days = tables[0], [own[0] for own in tables[0].block.days.values()]
    is_variable = first.grid.flipped and len(days) > 1.3 * len(set(days)) and not hints.is_roster
    if not first.block.date_format and (is_variable or not first.key):
        return False
    if hints.team or hints.is_roster or hints.cells or first.fields:
        return True
    lines = [line for table in tables for line in table.lines]
    if all(is_number(text) for line in lines for text in line.filled):
        return False
    is_shared = any(a.items & b.items for a, b in pairwise(lines))
    has_people = any(role(line.head) == "person" for line in lines)
    return is_shared or has_people or not (first.has_numbers and first.grid.flipped)


def _charts(tables: Sequence[Table], cells: Cells, hints: Hints) -> list[Chart]:
    """Each table with its own days is a period, but all the lists and calendars of a sheet are one."""
    periods: dict[tuple[str, Cells, object], list[Table]] = defaultdict(list)
    for table in tables:
        own: Cells = "list" if cells == "names" and is_list(table) else cells
        part = table.block.table if table.key and own != "list" else None
        periods[table.grid.sheet.name, own, part].append(table)
    charts = []
    for (name, own, _), group in periods.items():
        first, last, source = group[0], group[-1], group[0].grid.sheet.place
        if sum(key[0] == name for key in periods) > 1:
            start = first.grid.place(first.block.axis.runs[0].line, min([*first.block.days, *first.key]))
            end = last.grid.place(last.lines[-1].number, max(last.block.days))
            source += f", cells {cell_name(start)}:{cell_name(end)}"
        charts.append(chart_of(group, source, own, hints))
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

"""Find the tables of a sheet that have days along one side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from conacq import limits
from conacq.errors import InputError
from conacq.files.dates import are_day_numbers, day_places, month_in, readings
from conacq.files.grid import CellGrid, by_days
from conacq.files.rosters.words import role
from conacq.files.sheets import Row, Sheet
from conacq.files.spelling import fold, is_footnote, is_note_sheet, is_number, is_summary, letters

_WEEK = 7
_MARGIN = 6  # columns within which days that run down the side must stand
_COUNTERS = ("week", "weekno", "wk", "no", "hours", "staff", "onduty", "")


def day_tables(sheet: Sheet) -> list[tuple[CellGrid, str]]:
    """Each table, turned so that its columns are the days, and the titles above it."""
    rows = [row for row in sheet.rows if not is_footnote(row.cells)]
    if len(rows) < 2:
        return []
    if len(rows) * max(len(row.cells) for row in rows) > limits.SHEET_CELLS:
        raise InputError(f"{sheet.place}: it is past the limit of {limits.SHEET_CELLS:,} cells; split it")
    return list(_across(sheet, rows)) or list(_down(sheet, rows))


def _title(rows: Sequence[Row]) -> str:
    return " ".join(text for row in rows for text in dict.fromkeys(row.cells) if text)


def _numbered(cells: Sequence[str]) -> list[int]:
    places = [k for k, text in enumerate(cells) if text.isdecimal()]
    return places if len(places) >= _WEEK and are_day_numbers([cells[k] for k in places]) else []


def _across(sheet: Sheet, rows: Sequence[Row]) -> Iterator[tuple[CellGrid, str]]:
    starts: list[int] = []
    for k, row in enumerate(rows):
        if (not starts or k > starts[-1] + 1) and day_places(row.cells):
            paired = k and (found := by_days(CellGrid.of(sheet, rows[k - 1 : k + 2]))) and found.top == 2
            starts.append(k - 1 if paired else k)
    starts = starts or [k for k, row in enumerate(rows) if _numbered(row.cells)]
    firsts = Counter(next(filter(None, row.cells)) for row in rows)
    titles = rows[: starts[0]] if starts else []
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        stop = end
        if end < len(rows):
            stop = _titles_start(rows, start, end, firsts, titled=starts[0] > 0)
        title = _title(titles)
        table = _without_margins(CellGrid.of(sheet, _without_legend(rows[start:stop])))
        if found := _labelled(table, f"{title} {sheet.name}"):
            yield found, title
        titles = rows[stop:end]


def _titles_start(rows: Sequence[Row], start: int, end: int, firsts: Counter[str], titled: bool) -> int:
    """Where the titles of the next table start. A person with no duties is named in other tables too."""
    for k in range(end - 1, start, -1):
        if len(set(rows[k].cells) - {""}) > 2:
            break
        if rows[k].number > rows[k - 1].number + 1:
            return k
    texts = list(filter(None, rows[end - 1].cells))
    return end - 1 if titled and len(texts) == 1 and firsts[texts[0]] == 1 else end


def _without_legend(rows: Sequence[Row]) -> Sequence[Row]:
    """End a table at an empty row if what follows explains its codes, or is a lone sentence."""
    codes: set[str] = set()
    for k, row in enumerate(rows):
        first, *rest = filter(None, row.cells)
        if k > 1 and row.number > rows[k - 1].number + 1:
            prose = (
                "=" in first[1:] or ":" in first.replace(":0", "").replace(":3", "") or first.count(" ") > 3
            )
            if is_note_sheet(first) or first in codes or prose:
                return rows[:k]
        codes.update(rest)
    return rows


def _without_margins(table: CellGrid) -> CellGrid:
    return table.with_columns([], [k for k, line in enumerate(zip(*table.lines, strict=True)) if any(line)])


def _labelled(table: CellGrid, title: str) -> CellGrid | None:
    head = table.lines[0]
    if readings(head[0]) and day_places(head[:2]):
        return None  # Nothing labels the rows.
    if found := by_days(table, only_days=True):
        return found
    days = _numbered(head)
    if days and days[0] and all(month_in(f"{title} {head[0]}")):
        table = replace(table, top=1).with_columns([k for k in range(len(head)) if k not in days], days)
        counts = [all(map(is_number, filter(None, line))) and any(line) for line in table.values]
        return table.with_rows(k for k, count in enumerate(counts) if not count)
    return None


def _down(sheet: Sheet, rows: Sequence[Row]) -> Iterator[tuple[CellGrid, str]]:
    columns = CellGrid.of(sheet, rows, _MARGIN).turned().lines
    side = next((k for k, line in enumerate(columns) if day_places(line)), None)
    if side is None:
        return
    days = set(day_places(columns[side]))
    groups: list[tuple[Sequence[Row], list[Row]]] = []
    last = -1
    for k in sorted(days):
        between = rows[last + 1 : k]
        head = between[-1].cells if between else []
        alike = bool(groups) and set(map(fold, head[side + 1 :])) == set(
            map(fold, groups[-1][1][0].cells[side + 1 :])
        )
        wide = any(head[side + 1 :]) and not is_summary(next(filter(None, head)))
        if wide and (not groups or alike or head[side]):
            # Rows such as Grade may stand between the names and the first day.
            least = max(sum(map(bool, head[side:])), 2)
            named = (n for n, row in enumerate(between) if sum(map(bool, row.cells[side:])) >= least)
            top = next((n for n in named if role(between[n].cells[side]) == "person"), -1)
            groups.append((between[:top], list(between[top:])))
        elif wide:
            raise InputError(f"{sheet.place}, row {between[-1].number}: it has no day; give every row one")
        if groups:
            groups[-1][1].append(rows[k])
        last = k
    for titles, own in groups:
        table = _without_margins(CellGrid.of(sheet, own)).turned()
        start = list(table.rows).index(side + 1)
        if (
            start
            and are_day_numbers(table.lines[start - 1][1:])
            and letters(table.lines[start - 1][0]) != "week"
        ):
            start -= 1
        table = table.with_rows(range(start, len(table.lines)))
        found = by_days(table, only_days=True)
        # A column of numbers that counts no duties is a variable, in a table of one example a row.
        if found and all(
            number in found.rows or is_summary(line[0]) or letters(line[0]) in _COUNTERS
            for number, line in zip(table.rows, table.lines, strict=True)
        ):
            yield found, _title(titles)

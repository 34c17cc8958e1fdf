"""The duties in some rosters, and an account of how they were read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

from conacq.errors import InputError
from conacq.files.rosters.charts import Chart
from conacq.files.rosters.codes import Meaning, key_of, meanings
from conacq.files.rosters.finding import find_charts
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.saving import save_rows
from conacq.files.rosters.words import spellings
from conacq.files.sheets import Sheet
from conacq.files.spelling import printable
from conacq.files.storage import FilePath, Paths, path_list
from conacq.files.workbooks import Address, cell_name
from conacq.problems.places import counted, some

NO_ROSTER = (
    "this is no roster, since it has no shifts or names under a row or beside a column of dates or weekdays. "
    "If numbers are its codes, give --cells codes"
)
_HOLDS = {"codes": "codes by person", "names": "names by duty", "flags": "marks by person", "list": "a list"}


class Duty(NamedTuple):
    """A shift or a day of leave, and the cell that states it. An undated roster has no `date`."""

    date: date | None
    person: str
    duty: str
    file: str
    sheet: str
    cell: str


@dataclass(frozen=True)
class Duties:
    """The `duties` in date order, what each code means, and a `summary` of the reading in words."""

    duties: Sequence[Duty]
    codes: dict[str, Meaning]
    summary: str
    charts: Sequence[Chart] = field(repr=False)
    sheets: Sequence[Sheet] = field(repr=False)

    def labels(self, sheet: Sheet) -> dict[Address, str]:
        """Whether each cell that was read holds a "person", a "date", a "duty" or a "heading"."""
        found: dict[Address, str] = {}
        for chart in (chart for chart in self.charts if chart.sheet is sheet):
            found |= dict.fromkeys(chart.used, "heading") | dict.fromkeys(chart.staff.values(), "person")
            found |= {address: "date" for address, _ in chart.headings.values()}
            held = "duty" if chart.listed else "person"
            found |= {slot.address: held for slot in chart.slots if slot.address in found}
        return found

    def save(self, path: FilePath) -> None:
        """Write the columns date, person and duty to a CSV, TSV or xlsx file."""
        if undated := next((duty for duty in self.duties if duty.date is None), None):
            raise InputError(
                f"{undated.file}: its days have no dates. Which date is the first? Give --start 2025-01-06"
            )
        save_rows([("date", "person", "duty"), *(duty[:3] for duty in self.duties)], path)


def read_duties(paths: Paths, **options: Any) -> Duties:
    """Read rosters in any layout. Where a fact is missing, `InputError` asks for the option that gives it.

    Parameters
    ----------
    sheet, cell_range
        The names of the sheets to read, and a range such as ``"B3:AG20"``.
    leave_out, keep
        The headings of rows or columns that hold no duties, or that do. A row's number or a column's letter
        also leaves it out.
    people
        The heading or the letter of the column that names the people. Several are joined.
    cells
        Whether the cells hold ``"codes"`` by person or ``"names"`` by duty.
    leave, shift, empty
        The codes for leave and for shifts, and one for a day off, where they are misjudged.
    dates, year, start
        ``"day-first"`` or ``"month-first"``; the year; and the first date, where the sheet has no month.
    """
    files, hints = path_list(paths), Hints.given(**options, is_roster=True)
    charts, sheets = find_charts(files, hints)
    if not charts:
        path = next((path for path in files if len(files) == 1 or not find_charts([path], hints)[0]), "")
        raise InputError(f"{path}: {NO_ROSTER}" if path else "no roster is given")
    codes = meanings(charts, key_of(sheets, charts), hints)
    spelled = spellings((code for chart in charts for code in chart.codes), codes)
    people = spellings(name for chart in charts for name in chart.people)
    duties: dict[object, Duty] = {}
    for chart in charts:
        for person, day, code, address in sorted(chart.duties, key=lambda duty: duty.day):
            if codes[spelled[code]].kind != "off":
                on, sheet = date.fromordinal(day) if chart.date_format else None, chart.sheet
                duty = Duty(on, people[person], spelled[code], sheet.file, sheet.name, cell_name(address))
                duties.setdefault((on or (chart.source, day), duty.person, duty.duty), duty)
    names = list(dict.fromkeys(people.values()))
    lines = [line for sheet in sheets for line in _about_sheet(sheet, charts)]
    lines += [f"{counted(len(duties), 'duty', 'duties')} of {counted(len(names), 'person', 'people')}."]
    lines += [f"  People: {some(names, 40)}", *(f"  {line}" for line in about_codes(codes))]
    counts = Counter(duty.person for duty in duties.values())
    if once := [name for name in names if counts[name] == 1 and len(duties) > 3 * len(names)]:
        lines.append(f"  Named only once, so a guest or mistyped: {some(once, 20)}")
    lines += [remark for chart in charts for remark in chart.remarks]
    ordered = sorted(duties.values(), key=lambda duty: duty.date or date.min)
    return Duties(ordered, codes, "\n".join(map(printable, lines)), charts, sheets)


def about_codes(codes: dict[str, Meaning]) -> Iterator[str]:
    """A line for the shifts, the leave and the days off, with the reasons that were worked out."""
    said = {code: f"{code} ({each.reason})" if each.reason else code for code, each in codes.items()}
    for kind, title in ("shift", "Shifts"), ("leave", "Leave"), ("off", "Days off"):
        if own := [said[code] for code, each in codes.items() if each.kind == kind]:
            yield f"{title}: {some(own, 20)}"


def _about_sheet(sheet: Sheet, charts: Sequence[Chart]) -> Iterator[str]:
    charts = [chart for chart in charts if chart.sheet is sheet]
    for chart in charts:
        first, last = (chart.day_name(chart.days[k], "%a %d %b %Y") for k in (0, -1))
        yield f"{chart.source}: {_HOLDS[chart.cells]} in {_box(slot.address for slot in chart.slots)}"
        people = f"; people in {_box(chart.staff.values())}" if chart.staff else ""
        yield f"  Days from {first} to {last} in {_box(cell for cell, _ in chart.headings.values())}{people}"
    if sheet.rows and not charts:
        yield f"{sheet.place}: left out, as no roster is read from it."
    elif left_out := _left_out(sheet, set().union(*(chart.used for chart in charts))):
        yield f"  Left out: {some(left_out, 12)}"


def _box(cells: Iterable[Address]) -> str:
    rows, columns = zip(*cells, strict=True)
    return ":".join(dict.fromkeys(map(cell_name, [(min(rows), min(columns)), (max(rows), max(columns))])))


def _left_out(sheet: Sheet, used: set[Address]) -> list[str]:
    """The ranges of filled cells that were not read, each with its first text."""
    boxes: list[tuple[list[Address], str]] = []
    latest: dict[int, int] = {}  # by a box's first column
    for number, cells in sheet.rows:
        flags = [(number, k) in used for k in range(len(cells) + 1)]
        for is_used, places in groupby(range(1, len(cells) + 1), flags.__getitem__):
            if not is_used and (own := [k for k in places if cells[k - 1]]):
                corners = boxes[latest[own[0]]][0] if own[0] in latest else []
                if not corners or any((row, own[0]) in used for row in range(corners[-1][0], number)):
                    latest[own[0]] = len(boxes)
                    boxes.append((corners := [], cells[own[0] - 1]))
                corners += [(number, own[0]), (number, own[-1])]
    return [f"{_box(corners)} ({text[:30]!r})" for corners, text in boxes]

"""Give each run of days the cells that it governs, and their dates."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby, takewhile

from conacq.errors import InputError
from conacq.files.dates import Reading, month_of
from conacq.files.grid import CellGrid, Lines
from conacq.files.rosters.axes import DAY_NUMBER, Axis, Heading, find_axes, heading, kind_of
from conacq.files.rosters.dating import (
    Calendar,
    MissingYearError,
    Month,
    date_in,
    first_of,
    month_in,
    undated,
)
from conacq.files.rosters.words import role
from conacq.files.spelling import fold, is_number, is_summary
from conacq.files.storage import at

_ISO = "%Y-%m-%d"
_TITLES = 6  # lines above an axis that may title it


@dataclass
class Block:
    """The `body` lines of a grid under an axis, and the places along them of its `labels` and its days.

    Attributes
    ----------
    named
        For each place of a day, the place of its heading. They differ where a heading is not repeated.
    table
        The same for the blocks of one table, such as the weeks of a calendar.
    """

    grid: CellGrid
    axis: Axis
    body: list[int]
    labels: list[int]
    named: dict[int, int]
    table: tuple[int, int]
    days: Mapping[int, Sequence[int]] = field(default_factory=dict)
    date_format: str = ""
    remarks: list[str] = field(default_factory=list)

    def title(self, place: int) -> str:
        """What the lines of the axis say at the place of a label."""
        return next(filter(None, (self.grid.lines[run.line][place] for run in self.axis.runs[::-1])), "")


def oriented(grid: CellGrid, english: Lines, is_expected: bool) -> tuple[CellGrid, Lines, list[Axis]]:
    """The grid and its `english` texts, turned if their days are more regular down than across."""
    turned = list(zip(*english, strict=True))
    rivals = find_axes(english, False, is_expected), find_axes(turned, True, is_expected)
    across, down = ([*map(sum, zip(*(axis.regularity for axis in axes), strict=True))] for axes in rivals)
    return (grid, english, rivals[0]) if across >= down else (grid.turned(), turned, rivals[1])


def blocks_of(
    grid: CellGrid, english: Lines, axes: Sequence[Axis], name: str, calendar: Calendar
) -> list[Block]:
    """The blocks of a sheet, whose `name` is in English too."""
    blocks: list[Block] = []
    tops = [_title_lines(english, axis, axes[k - 1] if k else None) for k, axis in enumerate(axes)]
    above = (
        list(zip(*english, strict=True))[: axes[0].main.places[0]]
        if grid.flipped
        else english[: axes[0].runs[0].line]
    )
    year, month = first_of(
        map(month_in, [name, *(text for line in above if _is_title(line) for text in line)])
    )
    calendar.general = year or calendar.general[0], calendar.general[1]
    for k, axis in enumerate(axes):
        end = len(english) if axis is axes[-1] else min([axes[k + 1].runs[0].line, *tops[k + 1]])
        body = _body(grid, axis, end, blocks)
        for block in _segments(grid, english, axis, body):
            titles = _titles(english, block, tops[k]) + ([] if blocks else [(0, name)])
            whole = (year, 0 if any(month_in(text)[1] for _, text in titles) else month)
            with at(grid.where(axis.main.line, min(block.named))):
                blocks += _dated(block, english, titles, (0, 0) if blocks else whole, calendar)
    return blocks


def _is_title(line: Iterable[str]) -> bool:
    texts = set(line) - {""}
    return len(texts) < 3 or all(any(month_in(text)) or any(map(str.isdigit, text)) for text in texts)


def _title_lines(english: Lines, axis: Axis, earlier: Axis | None) -> list[int]:
    """The lines just before an axis that name a month or a year, the nearest first."""
    first = axis.runs[0].line
    lines = range(first - 1, max(first - _TITLES, earlier.runs[-1].line if earlier else -1), -1)
    if axis.is_down:
        return [k for k in lines[:2] if all(any(month_in(english[k][p] or "1900")) for p in axis.main.places)]
    if axis.header and earlier and axis.weekdays is axis.header:  # In a calendar, May may be a person.
        return [k for k in lines if _is_title(english[k]) and all(month_in(" ".join(english[k])))]
    titles = takewhile(lambda k: not earlier or _is_title(english[k]), lines)
    return [k for k in titles if _is_title(english[k]) and any(any(month_in(text)) for text in english[k])]


def _body(grid: CellGrid, axis: Axis, end: int, earlier: Sequence[Block]) -> list[int]:
    """In a list, columns stand before the dates too. A calendar's last week is as high as the others."""
    start, places = axis.runs[-1].line + 1, axis.main.places
    if weeks := [block for block in earlier if axis.header and block.table[0] == axis.header.line]:
        end = (
            end
            if grid.lines[start:] and any(weeks[0].labels)
            else min(end, start + max(len(each.body) for each in weeks) + 1)
        )
    lines = list(range(start, end))
    if grid.flipped and not earlier:
        before = takewhile(
            lambda k: any(grid.lines[k][p] for p in places) or grid.lines[k][places[0] - 1],
            range(axis.runs[0].line - 1, -1, -1),
        )
        lines = [*sorted(before), *lines]
    is_inline = not lines or any(each.axis.main.line in each.body for each in weeks)
    if axis.main.kind == "numbers" and (is_inline or not all(kind_of(axis.main.texts[k]) for k in places)):
        lines = [axis.main.line]
    fields = {run.line for run in (*axis.runs, *axis.others) if run.kind != "numbers" or not grid.flipped}
    return [k for k in lines if k == axis.main.line or k not in fields]


def _segments(grid: CellGrid, english: Lines, axis: Axis, body: list[int]) -> Iterator[Block]:
    """An axis is cut where the labels come again. A place without a heading goes on with the day before."""
    main, width = axis.main, len(grid.columns)
    places = set(main.places)
    cross = [[text for k in body if (text := grid.lines[k][place])] for place in range(width)]
    inside = {text for place in places for text in cross[place]}
    labels = {text for own in cross[: main.places[0]] for text in own if not is_number(text)} - inside
    size = max((b - a for a, b in zip(main.places, main.places[1:], strict=False)), default=1)
    header = axis.weekdays if axis.weekdays is axis.header else None
    named: dict[int, int] = {}
    start, day = 0, None

    def goes_on(place: int) -> bool:
        """Whether a place has duties or a part of the day, and not totals, a title or a lone remark."""
        words = {text for text in cross[place] if not is_number(text)}
        if not words.isdisjoint(inside):
            return True
        is_remark = grid.flipped and len(cross[place]) == 1 and sum(own == cross[place] for own in cross) == 1
        return bool(words) and not is_remark and not any(any(month_in(english[k][place])) for k in body)

    def block(end: int) -> Block:
        first, last = min(named), max(named)
        found = _labels(grid, english, body, range(first - 1, start - 1, -1))
        if not grid.flipped:
            after = takewhile(lambda k: cross[k] or grid.lines[main.line][k], range(last + 1, end))
            found += [k for k in (*range(first, last), *after) if k not in named and cross[k]]
        table = (axis.header or axis.runs[0]).line if header or axis.header in axis.runs else main.line, start
        return Block(grid, axis, body, found, dict(named), table)

    for place in range(max(main.places[0] - 1, 0), min(width, main.places[-1] + size + 1)):
        text, own = grid.lines[main.line][place], cross[place]
        are_duties = any(each in inside and not is_number(each) for each in own)
        is_among = main.places[0] < place < main.places[-1]
        if place in places:
            named[place] = day = place
        elif (
            is_among
            and named
            and (2 * sum(each in labels for each in own) > len(own) or (text and text == main.corner))
        ):
            yield block(place)
            start, day, named = max(named) + 1, None, {}
        elif text and own and set(own) <= inside and are_duties and not header and not is_summary(text):
            if is_among or any(map(str.isdigit, text)) or (grid.flipped and place > main.places[0]):
                raise InputError(f"{grid.where(main.line, place)}: {text[:40]!r} is not a day; correct it")
        elif day is not None and not text and (is_among or place < day + size) and goes_on(place):
            grid.sheet.refuse_faults([grid.place(main.line, place)])
            named[place] = day
        elif text or own:
            day = None
    yield block(width)


def _labels(grid: CellGrid, english: Lines, body: Sequence[int], before: range) -> list[int]:
    """The places of labels before the days. Where they are rows, an empty one or a title ends them."""
    found: list[int] = []
    for place in before:
        texts = {english[k][place] for k in body} - {""}
        is_alone = len(texts) == 1 and grid.flipped
        is_title = is_alone and (
            any(month_in(min(texts)))
            or bool(
                found
                and len(body) > 1
                and sum(bool(english[k][place]) for k in body)
                == 1
                < sum(bool(english[k][found[0]]) for k in body)
            )
        )
        if texts and not is_title:
            found.insert(0, place)
        elif found and grid.flipped:
            break
    return found


def _titles(english: Lines, block: Block, tops: Sequence[int]) -> list[tuple[int, str]]:
    """The texts that may name a month, each with the place from which it holds. The nearest come first."""
    axis, first, last = block.axis, min(block.named), max(block.named)
    lines = [*(run.line for run in axis.runs if run is not axis.main and run.kind == "dates"), *tops]
    places = range(block.table[1], last + 1)
    titles = [(k, english[line][k]) for line in lines for k in places]
    titles += [(k, english[run.line][k]) for run in axis.runs for k in places if k not in run.places]
    if block.grid.flipped:
        spare = (k for k in places if k not in block.named and k not in block.labels)
        titles += [(k, english[line][k]) for k in spare for line in block.body]
    found = [(k, text) for k, text in titles if any(month_in(text))]
    return sorted(found, key=lambda each: first - each[0] if block.grid.flipped and each[0] < first else 0)


def _months(titles: Sequence[tuple[int, str]], places: Sequence[int], whole: Month) -> list[Month]:
    """What the last title at or before each place says. The first also holds for the places before it."""
    marks: dict[int, Month] = {}
    for place, text in titles:
        key = place if place > places[0] else -1
        marks[key] = first_of([marks.get(key, (0, 0)), month_in(text)])
    later = sorted(key for key in marks if key > 0)
    current = first_of([marks.get(-1, (0, 0)), *(marks[key] for key in later[:1]), whole])
    months = []
    for place in places:
        while later and later[0] <= place:
            year, month = marks[later.pop(0)]
            current = year or (current[0] if month >= current[1] else 0), month or current[1]
        months.append(current)
    return months


def _dated(
    block: Block, english: Lines, titles: list[tuple[int, str]], whole: Month, calendar: Calendar
) -> list[Block]:
    """The block with its days, or several blocks if its labels name weeks or months."""
    axis, places = block.axis, sorted(set(block.named.values()))
    texts = [axis.main.texts[k] for k in places]
    headings = [heading(text if kind_of(text) else DAY_NUMBER.findall(text)[0]) for text in texts]
    line = list(map(calendar.first_day, headings))
    if (run := axis.weekdays) and run is not axis.main:
        named = {k: heading(run.texts[k]).first[0].weekday for k in run.places}
        line = [
            each._replace(weekday=each.weekday or named.get(k, 0))
            for k, each in zip(places, line, strict=True)
        ]
    if axis.main.kind == "weekdays":
        return _weeks(block, english, titles, whole, calendar, undated([each.weekday for each in line]))
    if (
        months := _anchored(block, english, lambda text: month_of(text.split()[0]) and not kind_of(text))
        if axis.main.kind == "numbers"
        else []
    ):
        return [
            _in_month(own, line, first_of([month_in(text), (whole[0], 0)]), calendar) for text, own in months
        ]
    days = calendar.days(line, _months(titles, places, whole))
    if days is None and all(each.weekday for each in line):
        return [_with_days(block, undated([each.weekday for each in line]), "")]
    if days is None:
        if calendar.hints.is_roster or (len(line) >= 28 and calendar.hints.team):
            raise InputError(
                "the days have no month or year. Which date is the first? Give --start 2025-01-01"
            )
        return []
    block.remarks = [
        f"{block.grid.where(run.line, k)}: {run.texts[k]!r} is not the weekday of "
        f"{date.fromordinal(day)}; the date is used."
        for k, each, day in zip(places, line, days, strict=True)
        if run and run.texts[k] and each.weekday != (day - 1) % 7 + 1
    ]
    ends = (
        [heading(axis.ends.texts[k]).first for k in places] if axis.ends else [each.last for each in headings]
    )
    spans = {}
    for k, day, end in zip(places, days, ends, strict=True):
        with at(block.grid.where(axis.main.line, k)):
            spans[k] = range(day, (calendar.last_day(day, end) if end else day) + 1)
    form = line[0].format if line[0].month else _ISO
    return [replace(block, days={k: spans[own] for k, own in block.named.items()}, date_format=form)]


def _with_days(block: Block, days: Sequence[int], form: str) -> Block:
    own = dict(zip(sorted(set(block.named.values())), days, strict=False))
    return replace(block, days={k: [own[at]] for k, at in block.named.items() if at in own}, date_format=form)


def _anchored(block: Block, english: Lines, is_anchor: Callable[[str], object]) -> list[tuple[str, Block]]:
    """The lines under each label that names a week or a month, if one column of labels has only such."""
    for place in block.labels:
        anchors: dict[int, str] = {}
        for k in block.body:
            text = english[k][place]
            anchors[k] = text if text and is_anchor(text) else anchors.get(k - 1, "")
        busy = [k for k in block.body if any(english[k][each] for each in block.named)]
        is_pure = all(is_anchor(english[k][place]) for k in busy if english[k][place])
        is_apart = not any(is_anchor(english[k][place]) for k in busy if english[k][place])
        if (
            any(anchors.values())
            and all(anchors[k] for k in busy)
            and (is_pure or is_apart)
            and role(block.title(place)) != "person"
        ):
            labels = [k for k in block.labels if k != place or not is_pure]
            groups = groupby(block.body, anchors.__getitem__)
            return [(text, replace(block, body=list(own), labels=labels)) for text, own in groups if text]
    return []


def _in_month(block: Block, line: Sequence[Reading], month: Month, calendar: Calendar) -> Block:
    """One line of a year planner, whose last columns are no days in a short month."""
    first = (calendar.days([line[0]._replace(month=month[1], weekday=0)], [month]) or [0])[0]
    days = (first + each.day - line[0].day for each in line)
    return _with_days(block, [day for day in days if date.fromordinal(day).month == month[1]], _ISO)


def _weeks(
    block: Block,
    english: Lines,
    titles: list[tuple[int, str]],
    whole: Month,
    calendar: Calendar,
    plain: list[int],
) -> list[Block]:
    """Weekdays take their dates from a label beside each line or from a title, and else have none."""
    weekdays = [(day - 1) % 7 + 1 for day in plain]

    def dated(own: Block, day: int, is_end: bool) -> Block:
        start = day - (day - plain[0]) % 7
        start += 7 * ((day - 1) % 7 + 1 not in weekdays and not is_end)
        return _with_days(own, [start + each - plain[0] for each in plain], _ISO)

    def anchor(text: str) -> Heading:
        return heading(text) if kind_of(text) == "dates" else date_in(text)

    month = first_of([*(month_in(text) for _, text in titles), whole])
    if weeks := _anchored(block, english, lambda text: anchor(text).first):
        line = [calendar.first_day(anchor(text)) for text, _ in weeks]
        days = calendar.days(line, [(month[0], 0)] * len(line)) or []
        if len({day % 7 for day in days}) == 1:
            is_end = any("end" in fold(block.title(k)) for k in block.labels)
            return [dated(own, day, is_end) for (_, own), day in zip(weeks, days, strict=True)]
    for _, text in titles:
        if (found := anchor(text)).first:
            try:
                [day] = calendar.days([calendar.first_day(found)], [(month[0], 0)]) or [0]
            except MissingYearError:
                break
            if (day - 1) % 7 + 1 in (weekdays[0], weekdays[-1]) or "week" in fold(text) or "w/" in fold(text):
                return [dated(block, day, "end" in fold(text) or "w/e" in fold(text))]
    if start := calendar.hints.start:
        own = dated(block, calendar.last + 1 if calendar.last else start.toordinal(), False)
        calendar.last = max(days[-1] for days in own.days.values())
        return [own]
    return [_with_days(block, plain, "")]

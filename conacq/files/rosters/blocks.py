"""Give each run of days the cells that it governs: its body, its labels and its titles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from conacq.errors import InputError
from conacq.files.dates import Month, first_of, month_in
from conacq.files.grid import CellGrid, Lines
from conacq.files.rosters.axes import Axis, find_axes, kind_of
from conacq.files.spelling import is_number, is_summary

_TITLES = 6  # lines above an axis that may title it


@dataclass
class Block:
    """The `body` lines of a grid under an axis, and the places along them of its `labels` and its days.

    Attributes
    ----------
    english
        The lines of the grid, with months and weekdays in English.
    named
        For each place of a day, the place of its heading. They differ where a heading is not repeated.
    table
        The same for the blocks of one table, such as the weeks of a calendar.
    titles
        The texts that may name a month, each with the place from which it holds. The nearest come first.
    """

    grid: CellGrid
    english: Lines
    axis: Axis
    body: list[int]
    labels: list[int]
    named: dict[int, int]
    table: tuple[int, int]
    titles: list[tuple[int, str]] = field(default_factory=list)
    days: Mapping[int, Sequence[int]] = field(default_factory=dict)
    date_format: str = ""
    remarks: list[str] = field(default_factory=list)

    def title(self, place: int) -> str:
        """What the lines of the axis say at the place of a label."""
        return next(filter(None, (self.grid.lines[run.line][place] for run in self.axis.runs[::-1])), "")


class DayGrid:
    """A sheet's grid and its axes. It is turned if its days are more regular down than across."""

    def __init__(self, grid: CellGrid, english: Lines, is_expected: bool) -> None:
        turned: Lines = list(zip(*english, strict=True))
        across, down = find_axes(english, False, is_expected), find_axes(turned, True, is_expected)
        if _regularity(across) >= _regularity(down):
            self.grid, self.english, self.axes = grid, english, across
            self._above = english[: across[0].runs[0].line] if across else []
        else:
            self.grid, self.english, self.axes = grid.turned(), turned, down
            self._above = english[: down[0].main.places[0]]

    @property
    def month(self) -> Month:
        """What the titles above the first axis say."""
        return first_of(month_in(text) for line in self._above if _is_title(line) for text in line)

    def blocks(self, number: int, earlier: Sequence[Block]) -> Iterator[Block]:
        """The blocks of one of the axes, given those of the axes before it."""
        axis, tops, end = self.axes[number], self._title_lines(number), len(self.english)
        if number + 1 < len(self.axes):
            end = min([self.axes[number + 1].runs[0].line, *self._title_lines(number + 1)])
        for block in self._segments(axis, self._body(axis, end, earlier)):
            block.titles = _titles(block, tops)
            yield block

    def _title_lines(self, number: int) -> list[int]:
        """The lines just before an axis that name a month or a year, the nearest first."""
        english, axis = self.english, self.axes[number]
        first, taken = axis.runs[0].line, self.axes[number - 1].runs[-1].line if number else -1
        lines = range(first - 1, max(first - _TITLES, taken), -1)
        if axis.is_down:
            texts = {k: {english[k][place] for place in axis.main.places} - {""} for k in lines[:2]}
            return [k for k, own in texts.items() if all(map(_is_month, own))]
        if number and axis.is_week:  # In a calendar, May may be a person.
            return [k for k in lines if _is_title(english[k]) and all(month_in(" ".join(english[k])))]
        titles = takewhile(lambda k: not number or _is_title(english[k]), lines)
        return [k for k in titles if _is_title(english[k]) and any(map(_is_month, english[k]))]

    def _body(self, axis: Axis, end: int, earlier: Sequence[Block]) -> list[int]:
        """A calendar's last week is as high as the others. In a list, columns stand before the dates too."""
        grid, main, start = self.grid, axis.main, axis.runs[-1].line + 1
        weeks = [block for block in earlier if axis.header and block.table[0] == axis.header.line]
        if weeks and not weeks[0].labels:
            end = min(end, start + max(len(each.body) for each in weeks) + 1)
        lines = list(range(start, end))
        if grid.flipped and not earlier:
            places, before = [main.places[0] - 1, *main.places], range(axis.runs[0].line - 1, -1, -1)
            lines[:0] = sorted(takewhile(lambda k: any(grid.lines[k][p] for p in places), before))
        is_inline = not lines or any(each.axis.main.line in each.body for each in weeks)
        if main.kind == "numbers" and (is_inline or not all(kind_of(main.texts[k]) for k in main.places)):
            return [main.line]  # The names follow the day's number in its cell.
        dated = {run.line for run in axis.all_runs if run.kind != "numbers" or not grid.flipped}
        return [k for k in lines if k not in dated]

    def _segments(self, axis: Axis, body: list[int]) -> Iterator[Block]:
        """An axis is cut where the labels come again. A place without a heading continues the day before."""
        grid, main, width = self.grid, axis.main, len(self.grid.columns)
        places, first, last = set(main.places), main.places[0], main.places[-1]
        cross = [list(filter(None, grid.column(place, body))) for place in range(width)]
        inside = {text for place in places for text in cross[place]}
        duties = {text for text in inside if not is_number(text)}
        labels = {text for own in cross[:first] for text in own if not is_number(text)} - inside
        size = max((b - a for a, b in pairwise(main.places)), default=1)
        named: dict[int, int] = {}
        start, day = 0, None

        def goes_on(place: int) -> bool:
            """Whether a place has duties or a part of the day, and not totals, a title or a lone remark."""
            own = cross[place]
            if not duties.isdisjoint(own):
                return True
            is_remark = grid.flipped and len(own) == 1 and cross.count(own) == 1
            is_title = any(_is_month(self.english[k][place]) for k in body)
            return not (all(map(is_number, own)) or is_remark or is_title)

        def block(end: int) -> Block:
            found = self._labels(body, range(min(named) - 1, start - 1, -1))
            if not grid.flipped:
                after = takewhile(lambda k: cross[k] or grid.lines[main.line][k], range(max(named) + 1, end))
                found += [k for k in (*range(min(named), max(named)), *after) if k not in named and cross[k]]
            line = axis.header.line if axis.header and axis.is_week else main.line
            return Block(grid, self.english, axis, body, found, named, (line, start))

        for place in range(max(first - 1, 0), min(width, last + size + 1)):
            text, own, is_among = grid.lines[main.line][place], cross[place], first < place < last
            are_labels = 2 * sum(each in labels for each in own) > len(own) or (text and text == main.corner)
            are_duties = inside.issuperset(own) and not duties.isdisjoint(own)
            if place in places:
                named[place] = day = place
            elif is_among and named and are_labels:
                yield block(place)
                start, day, named = max(named) + 1, None, {}
            elif text and are_duties and not axis.is_week and not is_summary(text):
                if is_among or any(map(str.isdigit, text)) or (grid.flipped and place > first):
                    where = grid.where(main.line, place)
                    raise InputError(f"{where}: {text[:40]!r} is not a day; correct it")
            elif day is not None and not text and (is_among or place < day + size) and goes_on(place):
                grid.sheet.refuse_faults([grid.place(main.line, place)])
                named[place] = day
            elif text or own:
                day = None
        yield block(width)

    def _labels(self, body: Sequence[int], before: range) -> list[int]:
        """The places of labels before the days. Where they are rows, an empty one or a title ends them."""
        found: list[int] = []
        nearest = 0  # how many texts the last label has
        for place in before:
            texts = [text for k in body if (text := self.english[k][place])]
            is_alone = self.grid.flipped and len(set(texts)) == 1
            is_title = is_alone and (_is_month(texts[0]) or len(texts) == 1 < nearest)
            if texts and not is_title:
                found, nearest = [place, *found], len(texts)
            elif found and self.grid.flipped:
                break
        return found


def _regularity(axes: Iterable[Axis]) -> list[int]:
    return [sum(counts) for counts in zip(*(axis.regularity for axis in axes), strict=True)]


def _is_month(text: str) -> bool:
    """Whether a text names a month or a year."""
    return any(month_in(text))


def _is_title(line: Iterable[str]) -> bool:
    texts = set(line) - {""}
    return len(texts) < 3 or all(_is_month(text) or any(map(str.isdigit, text)) for text in texts)


def _titles(block: Block, tops: Sequence[int]) -> list[tuple[int, str]]:
    """They stand in the `tops` lines, in the lines of the axis and, if the days run down, among the days."""
    axis, english, first = block.axis, block.english, min(block.named)
    lines = [*(run.line for run in axis.runs if run is not axis.main and run.kind == "dates"), *tops]
    places = range(block.table[1], max(block.named) + 1)
    titles = [(k, english[line][k]) for line in lines for k in places]
    titles += [(k, english[run.line][k]) for run in axis.runs for k in places if k not in run.places]
    if block.grid.flipped:
        spare = (k for k in places if k not in block.named and k not in block.labels)
        titles += [(k, english[line][k]) for k in spare for line in block.body]
        titles.sort(key=lambda title: max(first - title[0], 0))
    return [(k, text) for k, text in titles if _is_month(text)]

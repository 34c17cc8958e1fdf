"""Find the runs of days in a sheet. Days that run down are found in the turned grid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from conacq.files.dates import Reading, day_places, month_of, readings, spelled_out, step
from conacq.files.grid import Lines
from conacq.files.rosters.words import minutes, role
from conacq.files.spelling import fold, letters
from conacq.files.workbooks import serial_date

Kind = Literal["dates", "numbers", "weekdays"]

DAY_NUMBER = re.compile(r"(\d\d?)(?:st|nd|rd|th|\.)?(?=$|\s+[^\W\d])\s*")
_MOMENT = re.compile(
    r"(.*?),?[ T]?(\d\d?:\d\d(?::00(?:\.0+)?)?(?: ?[ap]m)?)(?:Z|[-+]\d\d:?\d\d)?", re.IGNORECASE
)
_DASH = re.compile(r" (?:-|to|bis|au|al?) |- | -| ?[–—~] ?")
_SERIALS = range(36_526, 73_051)  # the numbers by which a spreadsheet stores the days from 2000 to 2099
_COUNTERS = ("week", "wk", "kw", "weekno", "no", "nr", "id", "sno")
_WEEK = 7


class Heading(NamedTuple):
    """The ways to read the first day that a text names and, if it is a span, the last; and a time of day."""

    first: tuple[Reading, ...] = ()
    last: tuple[Reading, ...] = ()
    time: int | None = None


@lru_cache(maxsize=2**16)
def heading(text: str) -> Heading:
    """What ``Mon``, ``21st``, ``6 Jan``, ``2025-01-06 06:00`` or ``3 - 9 Mar`` says. A number is a day."""
    if len(text) > 70:
        return Heading()
    if (match := _MOMENT.fullmatch(text)) and readings(match[1]):
        return Heading(readings(match[1]), time=minutes(match[2].removesuffix(".000")))
    if match := DAY_NUMBER.fullmatch(text):
        return Heading((Reading(0, 0, int(match[1]), 0, ""),) if 0 < int(match[1]) < 32 else ())
    text = re.sub(r"^(?:week|wk|block|kw) ?\d+[:,]? \(?(?=\w.*\d)", "", text, flags=re.IGNORECASE).rstrip(")")
    ends = text.split("-") if text.count("-") == 1 and not _DASH.search(text) else _DASH.split(text)
    if len(ends) == 2:
        year = re.fullmatch(r"(\d\d?),? (\d{4})", ends[1])
        first, last = heading(ends[0]).first, heading(year[1] if year else ends[1]).first
        if first and last and first[0].day and last[0].day and (first[0].month or last[0].month):
            return Heading(first, (last[0]._replace(year=int(year[2])),) if year else last)
    return Heading(readings(text))


@lru_cache(maxsize=2**16)
def kind_of(text: str) -> Kind | None:
    """A date has a day, and a month or a weekday."""
    first, last, _ = heading(text)
    if not first:
        return None
    return "weekdays" if not first[0].day else "dates" if last or first[0].format else "numbers"


class Run(NamedTuple):
    """A line with days at some places, and the label before them."""

    line: int
    kind: Kind
    places: list[int]
    texts: Sequence[str]
    corner: str

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Each heading with the next, where the two differ."""
        return [(a, b) for a, b in pairwise(self.texts[k] for k in self.places) if a != b]


@dataclass
class Axis:
    """The lines that together name some days. A calendar's weeks share a `header` of weekdays."""

    runs: list[Run]
    is_down: bool
    header: Run | None = None
    others: list[Run] = field(default_factory=list)

    @property
    def all_runs(self) -> list[Run]:
        """Its own lines, and the `others` of its table that hold days, as the last days of a list do."""
        return self.runs + self.others

    @property
    def main(self) -> Run:
        """The line that tells the days apart."""
        numbered = [len(run.steps) for run in self.runs if run.kind == "numbers"]
        # A date above the weekdays may be that of their week.
        weight = 1000 if self.is_down or self.runs[0].kind == "weekdays" else 2
        weights = {"dates": weight * (10 if numbered else 1), "numbers": 10, "weekdays": 1}
        least = 0 if self.is_down else max(numbered, default=0)
        runs = [run for run in self.runs if run.kind != "dates" or len(run.steps) >= least]
        return max(runs, key=lambda k: (role(k.corner) != "end", weights[k.kind] * (len(k.steps) + 1)))

    @property
    def weekdays(self) -> Run | None:
        """The line of weekdays."""
        return next((run for run in self.all_runs if run.kind == "weekdays"), self.header)

    @property
    def is_week(self) -> bool:
        """Whether it is one week of a calendar."""
        return self.header is not None and self.weekdays is self.header

    @property
    def ends(self) -> Run | None:
        """The line of last days, where each heading is a span."""
        later = (run for run in self.all_runs if run.kind == "dates" and run is not self.main)
        return next((k for k in later if role(k.corner) == "end" or letters(k.corner) == "weekend"), None)

    @property
    def regularity(self) -> tuple[int, int, int, int]:
        """Steps of a day, of a week, and of a bare number, and all the headings: the first is worth most."""
        main = self.main
        if main.kind == "numbers":
            return (len(main.steps), 0, 0, 0) if self.weekdays else (0, 0, len(main.steps), 0)
        steps = [max(step(x, y) for x in heading(a).first for y in heading(b).first) for a, b in main.steps]
        spans = sum(bool(heading(main.texts[k]).last) for k in main.places)
        spans = spans if 5 * spans > 4 * (main.places[-1] - main.places[0]) else 0
        if 2 * sum(map(bool, steps)) < len(steps):
            return 0, spans, 0, len(main.places)
        return steps.count(1), max(steps.count(_WEEK), spans), 0, len(main.places)


def find_axes(lines: Lines, is_down: bool, is_expected: bool) -> list[Axis]:
    """The axes from top to bottom. A lone date is one only under a heading, or if a roster `is_expected`."""
    axes: list[Axis] = []
    header: Run | None = None
    for number, line in enumerate(lines):
        if (run := _run(number, line, header)) is None:
            continue
        last = axes[-1] if axes and not set(run.places).isdisjoint(axes[-1].main.places) else None
        is_under = header and run.places[0] >= header.places[0] - 1 and run.places[-1] >= header.places[0]
        is_next_week = header and last and run.kind == last.runs[-1].kind == "numbers"
        if last and last.runs[-1].line == number - 1 and not is_next_week:
            last.runs.append(run)
        elif last and is_down and _is_field(run, last.main):
            last.others.append(run)
        else:
            axes.append(Axis([run], is_down, header if is_under and run.kind != "weekdays" else None))
        if run.kind == "weekdays" and not is_down:
            header = run if 3 < len(run.steps) < _WEEK else None
    for axis in axes:
        if axis.main.kind == "weekdays" and (dated := [run for run in axis.others if run.kind == "dates"]):
            axis.runs, axis.others = dated[:1], [*axis.runs, *(r for r in axis.others if r is not dated[0])]
    return _plausible(axes, is_expected)


def _is_field(run: Run, main: Run) -> bool:
    """Whether a column belongs to the table of an earlier one, and does not start another beside it."""
    if run.kind != main.kind:
        return main.kind != "numbers" or run.kind != "dates"
    return run.kind == "dates" and bool(role(run.corner) or role(main.corner)) and run.corner != main.corner


def _plausible(axes: list[Axis], is_expected: bool) -> list[Axis]:
    """Dates in a title, numbered rows and a column of usual days off are no axes beside better ones."""
    regular = [axis for axis in axes if any(axis.regularity[:2])]
    is_dated = any(axis.main.kind == "dates" and axis.main.steps for axis in axes)
    corners = {fold(axis.main.corner) for axis in regular} - {""}

    def is_plausible(axis: Axis) -> bool:
        main = axis.main
        if main.kind == "weekdays":
            return bool(day_places([main.texts[k] for k in main.places]))
        if main.kind == "numbers":
            return bool(axis.weekdays) or (not is_dated and len(main.steps) >= _WEEK - 1)
        has_more_dates = any(run.kind == "dates" and run.texts != main.texts for run in axis.runs)
        if len(main.places) < 4 and has_more_dates and not axis.is_down:
            return False  # These are the starts and ends in the rows of a list.
        if regular:
            return axis in regular or fold(main.corner) in corners or axis.header is not None
        return bool(main.steps or (main.corner and is_expected) or role(main.corner) in ("date", "start"))

    return list(filter(is_plausible, axes))


def _run(number: int, line: Sequence[str], header: Run | None) -> Run | None:
    if not any(line):
        return None
    texts = spelled_out(_without_serials(line))
    kinds = [kind_of(text) if text else None for text in texts]
    found: dict[Kind, list[int]] = {
        "dates": [k for k, kind in enumerate(kinds) if kind == "dates"],
        "weekdays": [k for k, kind in enumerate(kinds) if kind == "weekdays"],
        "numbers": _counting(texts, kinds, header),
    }
    kind = max(found, key=lambda each: len(found[each]))
    if not (places := found[kind]) or 2 * len(places) <= sum(map(bool, texts[places[0] : places[-1] + 1])):
        return None
    run = Run(number, kind, places, texts, next(filter(None, reversed(texts[: places[0]])), ""))
    is_whole = 2 * len(places) > sum(map(bool, texts[places[0] :]))
    if kind != "numbers":
        return run if len(run.steps) > (kind == "dates") or is_whole else None
    # Numbers with a label that says nothing of days may count people.
    corner = run.corner
    is_dated = month_of(corner) or role(corner) in ("date", "person") or re.search(r"^\d+$|\d{4}", corner)
    is_labelled = corner and not is_dated
    is_short = len(run.steps) < _WEEK - 1 and ((is_labelled and not header) or not is_whole)
    is_count = header and is_labelled and len(run.steps) < len(places) - 1
    return None if is_short or is_count or letters(corner) in _COUNTERS else run


def _without_serials(line: Sequence[str]) -> Sequence[str]:
    """A spreadsheet's dates come as numbers where they had no format, as staff numbers do too."""
    numbers = [int(text) for text in line if len(text) == 5 and text.isdecimal() and int(text) in _SERIALS]
    are_days = len(set(numbers)) > 1 and all(0 <= b - a <= _WEEK for a, b in pairwise(numbers))
    if not are_days or letters(next(filter(None, line))).endswith(("id", "no", "number")):
        return line
    dates = {str(number): serial_date(number) for number in numbers}
    return [dates.get(text, text) for text in line]


def _counting(texts: Sequence[str], kinds: Sequence[Kind | None], header: Run | None) -> list[int]:
    """The places of numbers that count days. In a calendar, names may follow a number in its cell."""
    days = {k: heading(texts[k]).first[0].day for k, kind in enumerate(kinds) if kind in ("numbers", "dates")}
    if header:
        inside = range(header.places[0], min(header.places[-1] + 1, len(texts)))
        own = {k: int(match[1]) for k in inside if (match := DAY_NUMBER.match(texts[k]))}
        days = own if len(days) <= len(own) + 1 else days
    steps = [(a, b) for a, b in pairwise(days.values()) if a != b]
    exact = sum(b - a in (1, _WEEK) or (a > 21 and b < 8) for a, b in steps)
    is_rising = all(0 < b - a <= _WEEK or (a > 21 and b < 8) for a, b in steps)
    is_constant = len(days) > 2 and not steps
    is_rising = is_rising and not is_constant and all(0 < day < 32 for day in days.values())
    return list(days) if is_rising and 3 * exact >= 2 * len(steps) else []

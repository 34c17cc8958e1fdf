"""Give each cell of a table its date, person and duty, from its own text or its nearest headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import count, pairwise, takewhile

from conacq import limits
from conacq.errors import InputError
from conacq.files.rosters.axes import DAY_NUMBER, heading
from conacq.files.rosters.charts import Chart, Duty, Slot
from conacq.files.rosters.entries import Splitter
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.tables import Line, Table
from conacq.files.rosters.words import (
    ANY_DUTY,
    DAY,
    FIELDS,
    Times,
    minutes,
    range_name,
    role,
    span,
    time_range,
)
from conacq.files.spelling import fold, is_error, is_note, is_summary
from conacq.rosters.roster import Cells

_NUMBERED = re.compile(r"(.*\D) [#(]?\d\d?\)?")
_REQUEST = re.compile(r"not? (?P<bar>.+)|(?P<wish>.+?) ?\?", re.IGNORECASE)
_LONGEST_GAP = 300  # days; a longer one comes from a mistyped year


def is_list(table: Table) -> bool:
    """Whether each row is one duty."""
    block = table.block
    if not (len(table.lines) == 1 and table.grid.flipped and table.key and block.date_format):
        return False
    has_duty = table.fields.keys() & {"shift", "start"} or block.axis.ends or _times(table, min(block.days))
    has_spans = any(heading(block.axis.main.texts[k]).last for k in block.days)
    return bool(has_duty or role(table.lines[0].head) == "person") and not has_spans


def chart_of(tables: Sequence[Table], source: str, cells: Cells, hints: Hints) -> Chart:
    """The slots and the headings of one period, which may have several blocks."""
    first, grid = tables[0], tables[0].grid
    chart = Chart(source, grid.sheet, cells, not grid.flipped, first.block.date_format)
    chart.titles = [first.title(first.key[0]) if first.key else ""]
    for table in tables:
        block, main = table.block, table.block.axis.main
        for place, days in block.days.items():
            text = grid.lines[main.line][block.named[place]]
            chart.headings.setdefault(days[0], (grid.place(main.line, place), text))
        above = [run.line for run in block.axis.all_runs] + [line.number for line in table.fields.values()]
        heads = {grid.place(line.number, place) for line in table.lines for place in table.key}
        chart.used |= heads | {grid.place(k, place) for k in above for place in (*block.days, *block.labels)}
        chart.remarks += block.remarks
        slots = list(_slots(table, chart, hints))
        chart.slots += _paired(slots) if cells == "codes" else [slot for slot, _ in slots]
        grid.sheet.refuse_faults(heads.union(slot.address for slot, _ in slots))
        if chart.listed:
            _add_staff(chart, table)
        if cells != "list":
            _check_order(table, may_repeat=bool(table.fields) or (cells == "names" and grid.flipped))
    chart.days = _days(chart, hints)
    if cells == "list":
        _add_columns(chart, tables)
    if hints.team:
        _take_requests(chart, hints)
    return chart


def request_in(text: str, hints: Hints) -> tuple[bool, list[str]] | None:
    """Whether a text is a bar and not a wish, and its codes; or None if it is neither."""
    if not (match := _REQUEST.fullmatch(text)):
        return None
    own = match["bar"] or match["wish"]
    codes = [own] if fold(own) in hints.codes else re.split(r" ?[/,] ?| or ", own)
    return (bool(match["bar"]), codes) if set(map(fold, codes)) <= hints.codes | hints.off_words else None


def _take_requests(chart: Chart, hints: Hints) -> None:
    """A cell with a wish or a bar is still to be filled."""
    for k, slot in enumerate(chart.slots):
        typed = slot.text if chart.cells == "codes" else slot.code if chart.cells == "list" else ""
        if request := request_in(typed, hints):
            (is_bar, codes), person = request, slot.person or slot.text
            requests = chart.bars if is_bar else chart.wishes
            requests += [Duty(person, day, code, slot.address) for day in slot.days for code in codes]
            chart.slots[k] = slot._replace(text="", code="")


def add_duties(chart: Chart, splitter: Splitter) -> None:
    """Read the entries of each slot."""
    chart.separator, where = splitter.separator, chart.sheet.where
    for slot in chart.slots:
        if is_error(slot.text):
            raise InputError(f"{where(slot.address)}: {slot.text} is a spreadsheet's error; correct it")
        entries = splitter.entries(slot.text, slot.code != ANY_DUTY) if slot.text else []
        if entries or chart.cells == "flags" or not slot.text.strip("-–—"):
            chart.used |= {slot.address, slot.end or slot.address}
        for entry, note in entries:
            person, code = slot.person or entry, note or slot.code or entry
            if not slot.code and not slot.person:
                raise InputError(f"{where(slot.address)}: {entry[:40]} has no duty; fill it in")
            chart.duties += [Duty(person, day, code, slot.address) for day in slot.days]


def _slots(table: Table, chart: Chart, hints: Hints) -> Iterator[tuple[Slot, str]]:
    """Each slot, with the role of its part of the day."""
    grid, fields, heads = table.grid, table.fields, _duty_heads(table.lines, hints)
    times = {_times(table, place) for place in table.block.days} - {None}
    if "shift" in fields and len(set(fields["shift"].filled)) == 1 < len(times):
        fields["about shift"] = fields.pop("shift")  # It is the times that tell the duties apart.
    duties = {place: _duty_at(table, place, chart) for place in table.block.days}
    roles = {place: role(text) for place, (text, _) in duties.items()}
    wanted = "shift" if chart.listed else "person"
    has_wanted = wanted in {*roles.values(), *(role(line.part) for line in table.lines)}
    parts_tell = "shift" in fields or len({text for text, _ in duties.values()}) > 1
    heads_tell, inline = len(set(heads)) > 1, table.block.axis.main.line
    for line, head in zip(table.lines, heads, strict=True):
        if chart.listed and not line.head:
            raise table.error(line, "the name is missing")
        for place, text in line.texts.items():
            (duty, days), address = duties[place], grid.place(line.number, place)
            kind = role(line.part) or (roles[place] if "part" in fields else "")
            if kind in ("hours", "remark") or (has_wanted and kind not in ("", wanted)):
                continue
            parts = [each for each in (line.part, duty) if each and not (kind and role(each) == kind)]
            if kind == "person" and "part" in fields:
                beside = takewhile(lambda k: roles.get(k) in FIELDS, count(place + 1))
                parts += filter(None, ["-".join(line.texts[k] for k in beside if line.texts[k])])
            if chart.cells == "codes":
                is_whole = kind or fold(text) in hints.off_words
                yield Slot(address, days, text if is_whole else " ".join([*parts, text]), line.head), kind
            elif chart.cells == "flags":
                yield Slot(address, days, text, line.head, " ".join(parts) or ANY_DUTY), kind
            else:
                if heads_tell or not (parts or role(head) == "person"):
                    parts = [head, *parts] if parts_tell or line.part else [head]
                code = " ".join(filter(None, parts)) or ("" if "shift" in fields else ANY_DUTY)
                if text and "surname" in fields:
                    text = f"{text} {fields['surname'].texts[place]}".strip()
                number = DAY_NUMBER.search(grid.lines[inline][place]) if line.number == inline else None
                yield Slot(address, days, text, code=code, prefix=number[1] if number else ""), kind


def _duty_heads(lines: Sequence[Line], hints: Hints) -> list[str]:
    """``Early 1`` and ``Early 2`` are one shift, but ``Shift 1`` and ``Shift 2`` are two."""
    heads = [line.head.rstrip(":") for line in lines]
    stems = [match[1] if (match := _NUMBERED.fullmatch(head)) else head for head in heads]
    counts = Counter(map(fold, stems))

    def is_one(stem: str) -> bool:
        is_repeated = counts[fold(stem)] > 1 and len(counts) > 1 and not role(stem)
        return fold(stem) in hints.codes or is_repeated or role(stem) == "person"

    return [
        stem if fold(head) not in hints.codes and is_one(stem) else head
        for head, stem in zip(heads, stems, strict=True)
    ]


def _times(table: Table, place: int) -> Times | None:
    """The start and the end of a list's row, from lines of their own or from beside its dates."""
    axis = table.block.axis
    found = []
    for name, run in ("start", axis.main), ("end", axis.ends):
        text = table.fields[name].texts[place] if name in table.fields else ""
        found.append(minutes(text) if text else heading(run.texts[place]).time if run else None)
    start, end = found
    length = len(table.block.days[place]) - 1
    return None if start is None or end is None else span(start, end + DAY * length)


def _duty_at(table: Table, place: int, chart: Chart) -> tuple[str, Sequence[int]]:
    """What the lines of fields say of a place, and its days. With times, a duty is on its first day alone."""
    days, fields = table.block.days[place], table.fields
    code = next((fields[name].texts[place] for name in ("part", "shift", "time") if name in fields), "")
    time = _times(table, place) or (time_range(fields["time"].texts[place]) if "time" in fields else None)
    if time is None:
        return code or (fields["start"].texts[place] if "start" in fields else ""), days
    code = code or range_name(*time)
    chart.times[code] = time
    return code, days[:1]


def _paired(slots: Sequence[tuple[Slot, str]]) -> list[Slot]:
    """A person's start and end on one day are one slot."""
    groups: dict[tuple[str, int], list[tuple[Slot, str]]] = defaultdict(list)
    for slot, kind in slots:
        groups[slot.person, slot.days[0]].append((slot, kind))
    paired = []
    for own in groups.values():
        while own:
            slot, kind = own.pop(0)
            if own:
                other, later = own[0]
                is_start = kind == "start" or ":" in slot.text
                are_times = is_start and None not in (minutes(slot.text), minutes(other.text))
                if are_times or (kind, later) == ("start", "end"):
                    text = f"{slot.text}-{other.text}" if are_times else slot.text or other.text
                    slot = slot._replace(text=text, end=other.address)
                    del own[0]
            paired.append(slot)
    return paired


def _add_staff(chart: Chart, table: Table) -> None:
    """Note the people of a table, and their attributes from its other labels."""
    grid, seen = table.grid, set()
    counts = Counter((fold(line.head), line.part) for line in table.lines)
    for line in table.lines:
        # A table may have two lines for everyone, but else a second line is another person or a mistake.
        if (fold(line.head), line.part) in seen and min(counts.values()) == 1:
            twice = (
                f"{line.head[:40]} is listed twice. Are they two people? Tell the two apart in the sheet, "
                "or give --people with a column that does"
            )
            raise table.error(line, twice if grid.lines[line.number][table.key[0]] else "the name is missing")
        seen.add((fold(line.head), line.part))
        chart.staff.setdefault(line.head, grid.place(line.number, table.key[0]))
    if any(line.part for line in table.lines):
        return
    for place in table.block.labels:
        title, is_trailing = table.title(place), place > min(table.block.days)
        if place in table.key or not title or is_note(title) or (is_trailing and is_summary(title)):
            continue
        column = {line.head: grid.lines[line.number][place] for line in table.lines}
        chart.attributes.setdefault(title, {}).update(column)
        if is_trailing:
            chart.trailing.add(title)
        else:
            chart.used |= {grid.place(line.number, place) for line in table.lines}


def _add_columns(chart: Chart, tables: Sequence[Table]) -> None:
    first, axis = tables[0], tables[0].block.axis
    roles = {line.number: name.removeprefix("about ") for name, line in first.fields.items()}
    is_start = (axis.ends or role(axis.main.corner) == "start") and "start" not in roles.values()
    roles |= {first.lines[0].number: "person", axis.main.line: "start" if is_start else "date"}
    if axis.ends:
        roles[axis.ends.line] = "last" if "end" in roles.values() else "end"
    chart.columns = {k + 1: roles[k] for k in sorted(roles)}
    facts = {line.head for line in first.fields.values()} - first.fields.keys()
    chart.titles = [first.grid.lines[k][first.key[0]] for k in sorted(roles) if roles[k] not in facts]
    for table in tables:
        for name, line in table.fields.items():
            if name.startswith("about "):
                people = table.lines[0].texts
                own = {people[place]: text for place, text in line.texts.items() if text and people[place]}
                chart.attributes.setdefault(line.head, {}).update(own)


def _check_order(table: Table, may_repeat: bool) -> None:
    """Refuse days that do not run one way, forwards or backwards."""
    grid, line, places = table.grid, table.block.axis.main.line, table.block.days
    steps = [b[0] - a[0] for a, b in pairwise(places.values())]
    sign = 1 if sum(each > 0 for each in steps) >= sum(each < 0 for each in steps) else -1
    may_repeat = may_repeat or 3 * steps.count(0) > len(steps) > 3
    for (a, b), days in zip(pairwise(places), steps, strict=True):
        if not 0 < sign * days + may_repeat < _LONGEST_GAP:
            earlier, later = (grid.lines[line][k] or "an empty heading" for k in (a, b))
            raise InputError(f"{grid.where(line, b)}: {later} does not follow {earlier}; correct the date")


def _days(chart: Chart, hints: Hints) -> Sequence[int]:
    """Spans of a week each stand for weeks. A list has all the days, or weeks, from its first to its last."""
    named = sorted({day for slot in chart.slots for day in slot.days})
    starts = sorted({slot.days[0] for slot in chart.slots})
    if chart.cells != "list":
        is_weekly = len({(len(slot.days), slot.days[0] % 7) for slot in chart.slots}) == 1
        return starts if is_weekly and len(starts) > 1 else named
    usual = hints.team.days if hints.team and len(hints.team.days) > 1 else named
    if named[-1] - named[0] > limits.ROSTER_DAYS:
        first, last = date.fromordinal(named[0]), date.fromordinal(named[-1])
        raise InputError(
            f"{chart.sheet.place}: {first} to {last} is past the limit of {limits.ROSTER_DAYS:,} days; "
            "is a year mistyped?"
        )
    is_weekly = all(len({day % 7 for day in days}) == 1 for days in (named, usual))
    return range(named[0], named[-1] + 1, 7 if is_weekly else 1)

"""The table of the next roster, and the files that keep it and its earlier states."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import compress, takewhile
from pathlib import Path
from typing import Self

import numpy as np

from conacq.errors import InputError
from conacq.files.dates import readings
from conacq.files.rosters.saving import save_rows
from conacq.files.sheets import open_sheets
from conacq.files.storage import replace_text
from conacq.rosters.roster import OFF, WEEKDAYS, Roster
from conacq.rosters.team import Team

Lines = list[list[str]]
Texts = dict[tuple[str, int], str]  # by a person's name and a day's ordinal

DRAFT, FILLED = "draft.csv", "roster.csv"
_UNDONE = 100  # states that are kept


@dataclass
class Worksheet:
    """The `staff` with their attributes under some `titles`, and what was `typed` and `filled` in."""

    team: Team
    titles: Sequence[str]
    staff: dict[str, Mapping[str, str]]
    days: Sequence[int]
    typed: Texts = field(default_factory=dict)
    filled: Texts = field(default_factory=dict)

    @classmethod
    def of(cls, team: Team, draft: Roster) -> Self:
        """The people and the days of a draft, with its codes, bars and wishes as if they were typed."""
        staff: dict[str, Mapping[str, str]] = {
            name: {title: column[k] for title, column in draft.attributes.items()}
            for k, name in enumerate(draft.people)
        }
        sheet = cls(team, list(draft.attributes), staff, draft.days)
        is_work = np.isin(draft.codes, [OFF, *team.shifts])
        for person, day in np.argwhere(draft.maybe.any(axis=2)):
            held = "/".join(compress(draft.codes, draft.sure[person, day]))
            barred = "/".join(compress(draft.codes, is_work & ~draft.maybe[person, day]))
            wished = "/".join(draft.wishes.get((person, day), ()))
            text = f"{wished}?" if wished else held or (barred and f"not {barred}")
            sheet.typed[draft.people[person], draft.days[day]] = text
        return sheet

    @classmethod
    def load(cls, team: Team, folder: Path) -> Self | None:
        """The one in a folder, unless there is none or its days are not headed as the team's are."""
        typed, filled = _tables(folder)
        header = typed[0] if typed else []
        left = len(list(takewhile(lambda text: not readings(text), header)))
        if not (days := _days(team, header[left:])):
            return None

        def texts(lines: Lines) -> Texts:
            return {(own[0], day): text for own in lines for day, text in zip(days, own[left:], strict=True)}

        titles = header[1:left]
        sheet = cls(team, titles, {}, days, texts(typed[1:]))
        sheet.staff = {name: dict(zip(titles, own, strict=False)) for name, *own in typed[1:]}
        sheet.filled = texts(filled[1:]) if filled[:1] == [header] else {}
        return sheet

    def grid(self, texts: Texts) -> Lines:
        """Some texts by person and day."""
        return [[texts.get((name, day), "") for day in self.days] for name in self.staff]

    @property
    def shown(self) -> Lines:
        """What each cell shows, by person and day."""
        return self.grid(self.typed | {key: text for key, text in self.filled.items() if text})

    @property
    def labels(self) -> tuple[tuple[str, ...], ...]:
        """The columns before the days: their titles, and then each person's name and attributes."""
        lines = ((name, *(own.get(title, "") for title in self.titles)) for name, own in self.staff.items())
        return ("Name", *self.titles), *lines

    def save(self, folder: Path) -> None:
        """Write both files, after a copy of what they held for `undo`."""
        states = _states(folder)
        (folder / "undo").mkdir(exist_ok=True)
        number = int(states[-1].stem) + 1 if states else 0
        replace_text(folder / "undo" / f"{number:08}.json", json.dumps(_tables(folder)))
        for state in states[:-_UNDONE]:
            state.unlink()
        self.write(folder)

    def write(self, folder: Path) -> None:
        """Write both files, with no step to undo."""
        for name, texts in (DRAFT, self.typed), (FILLED, self.filled):
            lines = zip(self.labels, [_headings(self.team, self.days), *self.grid(texts)], strict=True)
            save_rows([[*labels, *cells] for labels, cells in lines], folder / name)


def undo(folder: Path) -> None:
    """Put the files back as they were before they were last saved."""
    if not (states := _states(folder)):
        raise InputError("There is nothing to undo.")
    for name, lines in zip((DRAFT, FILLED), json.loads(states[-1].read_text()), strict=True):
        if lines:
            save_rows(lines, folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    states[-1].unlink()


def _states(folder: Path) -> list[Path]:
    return sorted(folder.glob("undo/[0-9]*.json"))


def _tables(folder: Path) -> list[Lines]:
    """The lines of both files, each as long as its header."""
    tables = []
    for path in folder / DRAFT, folder / FILLED:
        sheets = open_sheets(str(path)) if path.exists() else ""
        rows = [] if isinstance(sheets, str) else [row.cells for row in sheets[0].rows]
        tables.append([(row + [""] * len(rows[0]))[: len(rows[0])] for row in rows])
    return tables


def _headings(team: Team, days: Sequence[int]) -> list[str]:
    return [
        str(date.fromordinal(day)) if team.layout.date_format else WEEKDAYS[(day - 1) % 7] for day in days
    ]


def _days(team: Team, headings: list[str]) -> Sequence[int]:
    """Days have dates just if the team's have, and else they are the team's own."""
    if not team.layout.date_format:
        return team.days if headings == _headings(team, team.days) else ()
    if not headings or not all(reading.year for reading in readings(headings[0])):
        return ()
    try:
        return [date.fromisoformat(text).toordinal() for text in headings]
    except ValueError:
        raise InputError(f"{DRAFT}: write its dates as 2025-01-31") from None

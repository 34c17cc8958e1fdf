"""The next roster while a planner works on it: what they typed, what was filled in, and what is wrong."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from conacq.errors import InputError
from conacq.files.dates import readings
from conacq.files.rosters import read_periods, write_filled
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.saving import save_rows
from conacq.files.rosters.slots import request_in
from conacq.files.sheets import open_sheets
from conacq.files.spelling import fold, tidy
from conacq.files.storage import replace_bytes, replace_text
from conacq.formulas.term import EMPTY, Ints
from conacq.jobs.solving import denied_wishes
from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, listed
from conacq.rosters.drafts import empty_roster, next_roster, planned_days
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import in_period
from conacq.rosters.period import Period, periods_of
from conacq.rosters.roster import OFF, WEEKDAYS, Pointers, Roster
from conacq.rosters.team import Team
from conacq.solving.cpsat import check_deadline

Lines = list[list[str]]
Cell = tuple[int, int]  # the places of a person and a day

_UNDONE = 100  # steps that are kept
_LONGEST = 366  # days


class Findings(NamedTuple):
    """The faults in words, the cells and days at fault, and each shift's count by day and by person."""

    faults: list[str]
    cells: set[Cell]
    days: set[int]
    cover: dict[str, list[int]]
    shares: dict[str, list[int]]


class Plan:
    """In its folder, ``draft.csv`` has what was `typed` and ``roster.csv`` what is `filled` in.

    Both have a header, and a line for each person with `left` labels before the days.
    """

    def __init__(self, folder: Path, model: Model, past: Sequence[Roster]) -> None:
        assert isinstance(model.problem, Period)
        self._folder, self._model, self._past, self.team = folder, model, tuple(past), model.problem.team
        self.typed, self.filled = self._read("draft.csv"), self._read("roster.csv")
        if not self.typed or not self._fits(self.typed[0][self.left :]):
            self._start(next_roster(self.team, past[-1]))
        if [line[: self.left] for line in self.filled] != [
            line[: self.left] for line in self.typed
        ] or self.filled[0] != self.typed[0]:
            self.filled = self._emptied()

    def _fits(self, headings: Sequence[str]) -> bool:
        """Whether some days have dates just if the team's have, and else are the team's own."""
        if self.team.layout.date_format:
            return all(reading.year for reading in readings(headings[0]))
        return list(headings) == [WEEKDAYS[(day - 1) % 7] for day in self.team.days]

    def renew(self, earlier: Team) -> None:
        """Follow a new reading of the past. What was typed stays, and so do the people who were added."""
        (_, *titles), *lines = self.typed
        typed = {name: dict(zip(titles, own, strict=True)) for name, *own in lines}
        self._start(next_roster(self.team, self._past[-1]))
        if earlier.days == self.team.days:
            self.typed = [self.typed[0][: self.left] + list(filter(readings, titles)), *self.typed[1:]]
        left, header = self.left, self.typed[0]
        known = {
            line[0]: line[:left]
            for line in self.typed[1:]
            if line[0] in typed or line[0] not in earlier.staff
        }
        for name in (name for name in typed if name not in earlier.staff):
            known.setdefault(name, [name, *(typed[name].get(title, "") for title in header[1:left])])
        self.typed = [
            header,
            *(
                own + [typed.get(name, {}).get(day, "") for day in header[left:]]
                for name, own in known.items()
            ),
        ]
        self.filled = self._emptied()
        self._save()

    def _read(self, name: str) -> Lines:
        sheets = open_sheets(str(path)) if (path := self._folder / name).exists() else ""
        rows = [] if isinstance(sheets, str) else [row.cells for row in sheets[0].rows]
        return [(row + [""] * len(rows[0]))[: len(rows[0])] for row in rows]

    def _emptied(self) -> Lines:
        return [
            self.typed[0],
            *(line[: self.left] + [""] * len(line[self.left :]) for line in self.typed[1:]),
        ]

    @property
    def left(self) -> int:
        """The number of columns before the days."""
        return next(k for k, text in enumerate(self.typed[0]) if readings(text))

    @property
    def days(self) -> tuple[int, ...]:
        """Their ordinals."""
        if not self.team.layout.date_format:
            return self.team.days
        try:
            return tuple(date.fromisoformat(text).toordinal() for text in self.typed[0][self.left :])
        except ValueError:
            raise InputError("draft.csv: write its dates as 2025-01-31") from None

    def text(self, person: int, day: int) -> str:
        """What a cell shows."""
        return self.filled[person + 1][self.left + day] or self.typed[person + 1][self.left + day]

    @property
    def is_full(self) -> bool:
        """Whether every cell holds a code."""
        return EMPTY not in self._values()

    def _start(self, roster: Roster) -> None:
        """Take the people, the days and the cells of a draft."""
        texts = [[""] * len(roster.days) for _ in roster.people]
        for person, day in np.argwhere(roster.sure.any(axis=2) & (roster.sure == roster.maybe).all(axis=2)):
            texts[person][day] = "/".join(np.array(roster.codes)[roster.sure[person, day]])
        work = np.isin(roster.codes, [OFF, *self.team.shifts])
        for person, day in np.argwhere(
            (~roster.maybe & work).any(axis=2) & (roster.sure != roster.maybe).any(axis=2)
        ):
            held, barred = (
                np.array(roster.codes)[own[person, day] & work] for own in (roster.sure, ~roster.maybe)
            )
            texts[person][day] = "/".join(held) or f"not {'/'.join(barred)}"
        for (person, day), codes in roster.wishes.items():
            texts[person][day] = f"{'/'.join(codes)}?"
        days = [
            str(date.fromordinal(day)) if roster.dated else WEEKDAYS[(day - 1) % 7] for day in roster.days
        ]
        self.typed = [["Name", *roster.attributes, *days]]
        self.typed += [
            [name, *(own[k] for own in roster.attributes.values()), *texts[k]]
            for k, name in enumerate(roster.people)
        ]
        self.filled = self._emptied()

    def _save(self) -> None:
        """Write both files, after a copy of what they held for `undo`."""
        steps = self._steps()
        (self._folder / "undo").mkdir(exist_ok=True)
        earlier = json.dumps([self._read("draft.csv"), self._read("roster.csv")])
        replace_text(self._folder / "undo" / f"{int(steps[-1].stem) + 1 if steps else 0:08}.json", earlier)
        for step in steps[:-_UNDONE]:
            step.unlink()
        self._write()

    def _write(self) -> None:
        save_rows(self.typed, self._folder / "draft.csv")
        save_rows(self.filled, self._folder / "roster.csv")

    def _steps(self) -> list[Path]:
        return sorted(self._folder.glob("undo/[0-9]*.json"))

    def undo(self) -> None:
        """Take back the last change."""
        if not (steps := self._steps()):
            raise InputError("There is nothing to undo.")
        self.typed, self.filled = json.loads(steps[-1].read_text())
        self._write()
        steps[-1].unlink()

    def restart(self, first: date, last: date) -> None:
        """Plan other dates, with the same people. What was typed for any of those dates stays."""
        days = [
            day for day in planned_days(self.team, first.toordinal(), _LONGEST + 1) if day <= last.toordinal()
        ]
        if not 1 < len(days) <= _LONGEST:
            raise InputError(f"Choose dates that span from 2 to {_LONGEST} planned days.")
        left, at = self.left, {day: self.left + k for k, day in enumerate(self.days)}
        lines = [
            line[:left] + [line[at[day]] if day in at else "" for day in days] for line in self.typed[1:]
        ]
        self.typed = [self.typed[0][:left] + [str(date.fromordinal(day)) for day in days], *lines]
        self.filled = self._emptied()
        self._save()

    def use_draft(self, name: str, data: bytes) -> None:
        """Go on from the planner's own draft, in whose layout the roster is then given back."""
        replace_bytes(path := self._folder / f"new-draft{Path(name).suffix.lower()[:5]}", data)
        try:
            rosters = read_periods(path, self.team, draft=True, uncut=True) or []
            if not (
                roster := next(
                    filter(self.team.workload.is_unfilled, rosters), rosters[-1] if rosters else None
                )
            ):
                raise InputError(f"{path}: it is not a roster: it has no row or column of dates or weekdays")
            if roster.dated != bool(self.team.layout.date_format) or not (
                roster.dated or roster.days == self.team.days
            ):
                raise InputError(f"{path}: its days are not headed as those of your past rosters are")
        except InputError as error:
            path.unlink()
            raise InputError(str(error).replace(str(path), name)) from None
        path.replace(path.with_stem("own-draft"))
        self._start(roster)
        self._save()

    def add_person(self, name: str, attributes: Sequence[str]) -> None:
        """Add a line, with a value for each column of attributes."""
        if not (name := tidy(name)) or fold(name) in (fold(line[0]) for line in self.typed[1:]):
            raise InputError(f"{name} is on the roster already." if name else "Type a name.")
        line = ([name, *map(tidy, attributes)][: self.left] + [""] * len(self.typed[0]))[: len(self.typed[0])]
        self.typed, self.filled = [*self.typed, line], [*self.filled, list(line)]
        self._save()

    def remove_person(self, name: str) -> None:
        """Remove a line, unless it is the last."""
        if len(self.typed) < 3:
            raise InputError("A roster needs someone on it.")
        self.typed, self.filled = (
            [own[0], *(k for k in own[1:] if k[0] != name)] for own in (self.typed, self.filled)
        )
        self._save()

    def edit(self, cells: Iterable[tuple[int, int, str]]) -> None:
        """Type codes, wishes or bars into some cells. If one is none of these, nothing changes."""
        hints, left = Hints.of(self.team), self.left
        codes = dict.fromkeys(hints.off_words - {""}, OFF) | {
            fold(k): k for k in (*self.team.shifts, *self.team.rest)
        }
        for person, day, text in cells:
            if 0 <= person < len(self.typed) - 1 and 0 <= day < len(self.days):
                text = codes.get(fold(text), tidy(text))
                if text and not self._value(text) and not request_in(text, hints):
                    known = listed([*self.team.shifts, *self.team.rest], "or")
                    raise InputError(
                        f"“{text[:40]}” is not {known}, a wish such as off?, or a bar such as not "
                        f"{self.team.shifts[-1]}."
                    )
                self.typed[person + 1][left + day] = text
                self.filled[person + 1][left + day] = text if self._value(text) else ""
        self._save()

    @property
    def _carried(self) -> Model:
        labels = tuple(tuple(line[: self.left]) for line in self.typed)
        return _carried(self._model, id(self._model), self._past, labels, self.days)

    def _value(self, text: str) -> str:
        known = (*self.team.shifts, *self.team.rest)
        return (
            text
            if text in known
            else " + ".join(parts)
            if (parts := tuple(text.split("/"))) in self.team.doubles
            else ""
        )

    def _assignment(self) -> Assignment:
        left, cells = self.left, zip(self.typed[1:], self.filled[1:], strict=True)
        value = lru_cache(lambda text: self._value(text) or None)
        return {
            "grid": [
                [value(b or a) for a, b in zip(typed[left:], filled[left:], strict=True)]
                for typed, filled in cells
            ]
        }

    def _values(self) -> Ints:
        return self._carried.problem.encode(self._assignment())

    def findings(self) -> Findings:
        """What the cells break so far, and the cover and the shares."""
        model, assignment = self._carried, self._assignment()
        period, grid = model.problem, np.array(assignment["grid"], dtype=object)
        assert isinstance(period, Period)
        held = {
            shift: np.isin(grid, np.array(period.containing([shift]), dtype=object))
            for shift in self.team.shifts
        }
        cover, shares = (
            {shift: own.sum(axis=axis).tolist() for shift, own in held.items()} for axis in (0, 1)
        )
        found = Findings([], set(), set(), cover, shares)
        for fault in model.faults(assignment):
            people, days = period.locate(fault.cells)
            found.faults.append(str(fault))
            if isinstance(period.form(fault.rule.term), Cover):
                found.days.update(days.tolist())
            else:
                found.cells.update(zip(people[days >= 0].tolist(), days[days >= 0].tolist(), strict=True))
        return found

    def fill(self, seed: int = 0) -> list[str]:
        """Fill in all that was not typed, and say how that went. Failing that, take the nearest roster."""
        self._write()
        period = self._carried.problem
        assert isinstance(period, Period)
        layout = msgspec.structs.replace(self.team.layout, pointers=Pointers())
        team = self.team.changed(layout=layout, staff={name: {} for name in period.roster.people})
        [draft] = read_periods(self._folder / "draft.csv", team, draft=True) or []
        model = self._model.at(
            period := Period(self.team, replace(draft, attributes=period.roster.attributes), period.before)
        )
        if solution := model.solve(seed, period.given):
            said = ["Filled in. Every rule is kept.", *denied_wishes(model, period.given, solution)]
        else:
            said = ["No roster keeps every rule. These cannot all hold:", *model.clash(period.given)]
            if not (solution := model.nearest(period.given, seed)):
                return said
            said[0] = "No roster keeps every rule, so the nearest is shown. These cannot all hold:"
        self._take(solution)
        return said

    def mend(self) -> tuple[list[str], set[Cell]]:
        """Change as few cells as the rules need, and tell which."""
        model, before, hints = self._carried, self._assignment(), Hints.of(self.team)
        period, codes = model.problem, {fold(code): code for code in self.team.shifts}
        assert isinstance(period, Period)
        if 2 * np.count_nonzero(self._values() == EMPTY) > np.size(before["grid"]):
            raise InputError("There is no roster to mend yet. Fill in the rest first.")
        bars = [
            period.rule(
                in_period(
                    "grid[p, d] not in own", p=p, d=d, own=[codes.get(fold(k), OFF) for k in request[1]]
                )
            )
            for p, line in enumerate(self.typed[1:])
            for d, text in enumerate(line[self.left :])
            if (request := request_in(text, hints)) and request[0]
        ]
        model = Model(period, [*model.rules, *model.soft, *bars])
        if not (solution := model.repair(before)):
            advice = "It cannot be mended, but filling it in again gives the roster that breaks least."
            return [f"{advice} These cannot all hold:", *model.clash(before, repairing=True)], set()
        old, new = (np.array(each["grid"], dtype=object) for each in (before, solution))
        changed = [(person, day) for person, day in np.argwhere(old != new).tolist() if old[person, day]]
        for person, day in changed:
            if self._value(self.typed[person + 1][self.left + day]):
                self.typed[person + 1][self.left + day] = ""
        self._take(solution)
        places = (model.problem.place([model.problem.arrays[0].grid[cell]]) for cell in changed)
        lines = [
            f"{place}: {old[cell]} becomes {new[cell]}" for place, cell in zip(places, changed, strict=True)
        ]
        return [f"Mended by changing {counted(len(changed), 'cell')}.", *lines], set(changed)

    def _take(self, solution: Assignment) -> None:
        check_deadline()
        for line, values in zip(self.filled[1:], solution["grid"], strict=True):
            line[self.left :] = [value.replace(" + ", "/") for value in values]
        self._save()

    def export(self, suffix: str) -> Path:
        """Write the full roster as ``.xlsx`` or ``.csv``: in the planner's draft if that still fits."""
        period, output = self._carried.problem, self._folder / f"next-roster{suffix}"
        assert isinstance(period, Period)
        if not self.is_full:
            raise InputError("Some cells are still open. Fill in the rest first.")
        roster = period.filled(self._assignment())
        for path in sorted(self._folder.glob("own-draft.*"), key=lambda each: -each.stat().st_mtime):
            for own in read_periods(path, self.team, draft=True, uncut=True) or ():
                if own.days == roster.days and (not own.listed or set(own.people) == set(roster.people)):
                    write_filled(path, self.team, replace(roster, source=own.source), output)
                    return output
        write_filled(None, self.team, roster, output)
        return output


@lru_cache(maxsize=4)
def _carried(
    model: Model,
    identity: int,
    past: tuple[Roster, ...],
    labels: tuple[tuple[str, ...], ...],
    days: tuple[int, ...],
) -> Model:
    """The model on an empty period. Grounding its rules takes longer than judging an edit."""
    assert isinstance(model.problem, Period)
    team, (titles, *lines) = model.problem.team, labels
    staff = {name: dict(zip(titles[1:], own, strict=True)) for name, *own in lines}
    roster = replace(empty_roster(team, staff, days), dated=bool(team.layout.date_format))
    roster = roster if roster.dated else replace(roster, labels=team.labels)
    [period] = periods_of(team, [roster], past if team.follows(past[-1], roster) else ())
    return model.at(period)

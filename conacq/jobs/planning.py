"""The steps of a planner on the next roster: type in it, see what is wrong, fill it in and mend it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from conacq.errors import InputError
from conacq.files.rosters import read_periods, write_filled
from conacq.files.rosters.hints import Hints
from conacq.files.rosters.slots import request_in
from conacq.files.spelling import fold, tidy
from conacq.files.storage import replace_bytes
from conacq.formulas.term import EMPTY
from conacq.jobs import worksheet
from conacq.jobs.solving import changes, denied_wishes
from conacq.jobs.worksheet import Worksheet
from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, listed
from conacq.rosters.drafts import empty_roster, next_roster, planned_days
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import in_period
from conacq.rosters.period import Period, periods_of
from conacq.rosters.roster import OFF, Pointers, Roster
from conacq.rosters.team import Team
from conacq.solving.cpsat import check_deadline

Cell = tuple[int, int]  # the places of a person and a day

_LONGEST = 366  # days


class Findings(NamedTuple):
    """The faults in words, the cells and days at fault, and each shift's count by day and by person."""

    faults: list[str]
    cells: set[Cell]
    days: set[int]
    cover: dict[str, list[int]]
    shares: dict[str, list[int]]


class Plan:
    """The `sheet` in a folder, or else the period after the `past`. Each step is saved, and can be undone."""

    def __init__(self, folder: Path, model: Model, past: Sequence[Roster]) -> None:
        assert isinstance(model.problem, Period)
        self._folder, self._model, self._past = folder, model, tuple(past)
        self.team = team = model.problem.team
        # The value of each text that fills a cell. A wish or a bar leaves its cell open.
        self._values = {code: code for code in (*team.shifts, *team.rest)}
        self._values |= {"/".join(codes): " + ".join(codes) for codes in team.doubles}
        self.sheet = Worksheet.load(team, folder) or self._following()

    def _following(self) -> Worksheet:
        return Worksheet.of(self.team, next_roster(self.team, self._past[-1]))

    def _save(self, sheet: Worksheet) -> None:
        sheet.save(self._folder)
        self.sheet = sheet

    def undo(self) -> None:
        """Take back the last change."""
        worksheet.undo(self._folder)
        self.sheet = Worksheet.load(self.team, self._folder) or self._following()

    def renew(self, earlier: Team) -> None:
        """Follow a new reading of the past. What was typed stays, and so do changes to the staff."""
        old, new = self.sheet, self._following()
        removed = earlier.staff.keys() - old.staff.keys()
        staff = {name: own for name, own in new.staff.items() if name not in removed}
        staff |= {name: own for name, own in old.staff.items() if name not in earlier.staff | staff}
        days = old.days if earlier.days == self.team.days else new.days
        self._save(replace(new, staff=staff, days=days, typed=old.typed))

    def restart(self, first: date, last: date) -> None:
        """Plan other dates, with the same people. What was typed for any of those dates stays."""
        days = [k for k in planned_days(self.team, first.toordinal(), _LONGEST + 1) if k <= last.toordinal()]
        if not 1 < len(days) <= _LONGEST:
            raise InputError(f"Choose dates that span from 2 to {_LONGEST} planned days.")
        self._save(replace(self.sheet, days=days, filled={}))

    def use_draft(self, name: str, data: bytes) -> None:
        """Go on from the planner's own draft, in whose layout the roster is then given back."""
        replace_bytes(path := self._folder / f"new-draft{Path(name).suffix.lower()[:5]}", data)
        try:
            draft = _draft_in(path, self.team)
        except InputError as error:
            path.unlink()
            raise InputError(str(error).replace(str(path), name)) from None
        path.replace(path.with_stem("own-draft"))
        self._save(Worksheet.of(self.team, draft))

    def add_person(self, name: str, attributes: Sequence[str]) -> None:
        """Add a line, with a value for each column of attributes."""
        if not (name := tidy(name)) or fold(name) in map(fold, self.sheet.staff):
            raise InputError(f"{name} is on the roster already." if name else "Type a name.")
        own = dict(zip(self.sheet.titles, map(tidy, attributes), strict=False))
        self._save(replace(self.sheet, staff=self.sheet.staff | {name: own}))

    def remove_person(self, name: str) -> None:
        """Remove a line, unless it is the last."""
        if not (staff := {other: own for other, own in self.sheet.staff.items() if other != name}):
            raise InputError("A roster needs someone on it.")
        self._save(replace(self.sheet, staff=staff))

    def edit(self, cells: Iterable[tuple[int, int, str]]) -> None:
        """Type codes, wishes or bars into some cells. If one is none of these, nothing changes."""
        sheet, hints, codes = self.sheet, Hints.of(self.team), [*self.team.shifts, *self.team.rest]
        usual = dict.fromkeys(hints.off_words - {""}, OFF) | {fold(code): code for code in codes}
        names, typed = list(sheet.staff), {}
        for person, day, text in cells:
            text = usual.get(fold(text), tidy(text))
            if text and text not in self._values and not request_in(text, hints):
                raise InputError(
                    f"“{text[:40]}” is not {listed(codes, 'or')}, a wish such as off?, or a bar such as not "
                    f"{self.team.shifts[-1]}."
                )
            if 0 <= person < len(names) and 0 <= day < len(sheet.days):
                typed[names[person], sheet.days[day]] = text
        filled = {key: text if text in self._values else "" for key, text in typed.items()}
        self._save(replace(sheet, typed=sheet.typed | typed, filled=sheet.filled | filled))

    def _carried(self) -> tuple[Model, Period]:
        return _carried(self._model, id(self._model), self._past, self.sheet.labels, tuple(self.sheet.days))

    def _assignment(self) -> Assignment:
        return {"grid": [list(map(self._values.get, line)) for line in self.sheet.shown]}

    @property
    def is_full(self) -> bool:
        """Whether every cell holds a code."""
        return all(map(all, self._assignment()["grid"]))

    def findings(self) -> Findings:
        """What the cells break so far, and the cover and the shares."""
        (model, period), assignment = self._carried(), self._assignment()
        found, grid = Findings([], set(), set(), {}, {}), np.array(assignment["grid"], dtype=object)
        for shift in self.team.shifts:
            held = np.isin(grid, np.array(period.containing([shift]), dtype=object))
            found.cover[shift], found.shares[shift] = held.sum(axis=0).tolist(), held.sum(axis=1).tolist()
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
        # What was typed is read as any other draft is, so that a wish or a bar means the same in both.
        self.sheet.write(self._folder)
        _, empty = self._carried()
        layout = msgspec.structs.replace(self.team.layout, pointers=Pointers())
        team = self.team.changed(layout=layout, staff={name: {} for name in self.sheet.staff})
        [draft] = read_periods(self._folder / worksheet.DRAFT, team, draft=True) or []
        period = Period(self.team, replace(draft, attributes=empty.roster.attributes), empty.before)
        model = self._model.at(period)
        if solution := model.solve(seed, period.given):
            said = ["Filled in. Every rule is kept.", *denied_wishes(model, period.given, solution)]
        else:
            solution = model.nearest(period.given, seed)
            shown = ", so the nearest is shown" if solution else ""
            said = [f"No roster keeps every rule{shown}. These cannot all hold:", *model.clash(period.given)]
        if solution:
            self._take(solution)
        return said

    def mend(self) -> tuple[list[str], set[Cell]]:
        """Change as few cells as the rules need, and tell which."""
        (model, period), before = self._carried(), self._assignment()
        if 2 * np.count_nonzero(period.encode(before) == EMPTY) > np.size(before["grid"]):
            raise InputError("There is no roster to mend yet. Fill in the rest first.")
        hints, shifts, bars = Hints.of(self.team), {fold(code): code for code in self.team.shifts}, []
        for (p, d), text in np.ndenumerate(self.sheet.grid(self.sheet.typed)):
            if (request := request_in(text, hints)) and request[0]:
                barred = [shifts.get(fold(code), OFF) for code in request[1]]
                bars.append(period.rule(in_period("grid[p, d] not in own", p=p, d=d, own=barred)))
        model = Model(period, [*model.rules, *model.soft, *bars])
        if not (solution := model.repair(before)):
            advice = "It cannot be mended, but filling it in again gives the roster that breaks least."
            return [f"{advice} These cannot all hold:", *model.clash(before, repairing=True)], set()
        changed = changes(period, period.encode(before), period.encode(solution))
        cells = {(period.cells[k].indices[0], period.cells[k].indices[1]) for k in changed}
        for person, day in cells:
            if (
                self.sheet.typed.get(key := (period.roster.people[person], self.sheet.days[day]))
                in self._values
            ):
                del self.sheet.typed[key]
        self._take(solution)
        return [f"Mended by changing {counted(len(changed), 'cell')}.", *changed.values()], cells

    def _take(self, solution: Assignment) -> None:
        check_deadline()
        filled = {
            (name, day): value.replace(" + ", "/")
            for name, values in zip(self.sheet.staff, solution["grid"], strict=True)
            for day, value in zip(self.sheet.days, values, strict=True)
        }
        self._save(replace(self.sheet, filled=filled))

    def export(self, suffix: str) -> Path:
        """Write the full roster as ``.xlsx`` or ``.csv``: in the planner's draft if that still fits."""
        if not self.is_full:
            raise InputError("Some cells are still open. Fill in the rest first.")
        roster, output = self._carried()[1].filled(self._assignment()), self._folder / f"next-roster{suffix}"
        for path in sorted(self._folder.glob("own-draft.*"), key=lambda each: -each.stat().st_mtime):
            for own in read_periods(path, self.team, draft=True, uncut=True) or ():
                if own.days == roster.days and (not own.listed or set(own.people) == set(roster.people)):
                    write_filled(path, self.team, replace(roster, source=own.source), output)
                    return output
        write_filled(None, self.team, roster, output)
        return output


def _draft_in(path: Path, team: Team) -> Roster:
    """The first period in a file that has yet to be filled, or else its last."""
    if not (rosters := read_periods(path, team, draft=True, uncut=True)):
        raise InputError(f"{path}: it is not a roster: it has no row or column of dates or weekdays")
    draft = next(filter(team.workload.is_unfilled, rosters), rosters[-1])
    is_alike = draft.dated if team.layout.date_format else not draft.dated and draft.days == team.days
    if not is_alike:
        raise InputError(f"{path}: its days are not headed as those of your past rosters are")
    return draft


@lru_cache(maxsize=4)
def _carried(
    model: Model,
    identity: int,
    past: tuple[Roster, ...],
    labels: tuple[tuple[str, ...], ...],
    days: tuple[int, ...],
) -> tuple[Model, Period]:
    """The model on an empty period. Grounding its rules takes longer than judging an edit."""
    assert isinstance(model.problem, Period)
    team, (titles, *lines) = model.problem.team, labels
    staff = {name: dict(zip(titles[1:], own, strict=True)) for name, *own in lines}
    roster = replace(empty_roster(team, staff, days), dated=bool(team.layout.date_format))
    roster = roster if roster.dated else replace(roster, labels=team.labels)
    [period] = periods_of(team, [roster], past if team.follows(past[-1], roster) else ())
    return model.at(period), period

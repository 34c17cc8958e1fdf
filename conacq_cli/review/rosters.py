"""What the review of roster rules shows."""

import datetime
import re
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType

from conacq import InputError
from conacq.problems.places import one_line
from conacq.rosters.drafts import next_period
from conacq.rosters.filling import fill
from conacq.rosters.kinds import AnyRule
from conacq.rosters.period import OFF, WEEKDAYS
from conacq.rosters.timeline import Timeline
from conacq.rules.verdict import Answer
from conacq.solving.cpsat import OutOfTime, deadline
from conacq_cli.terminal import screen
from hybrid.review.review import Review
from hybrid.review.roster_guesses import Cell, explaining, resembling
from hybrid.review.rosters import RosterSubject

_WAITS = (0.8, 5, 30)  # seconds for a roster, in turn


class RosterDisplay:
    solution_name = "roster"
    typing = 'Type the rule in words, such as "Nobody works more than 4 days in a row".'

    def __init__(self, review: Review[AnyRule], subject: RosterSubject) -> None:
        self._review, self._subject, self._team = review, subject, subject.team
        self.roster: Timeline | None = None
        self._draft = Timeline(self._team, [next_period(self._team)])
        period = self._draft.periods[0]
        dates = [datetime.date.fromordinal(day).day for day in period.days]
        self._numbers = (
            dates if period.dated and len(set(dates)) == len(dates) else list(range(1, len(dates) + 1))
        )
        first, second = (self._numbers * 2)[:2]
        self.marking = (
            f'Type a name and the numbers of its wrong days, such as "{period.people[0]} {first} {second}". '
            "If a day is wrongly staffed, type its number alone."
        )

    def forbidden(self, rule: AnyRule) -> Iterator[RenderableType]:
        members = rule.members(self._draft).any(axis=1)
        name = self._draft.people[members.argmax()] if members.any() else "someone"
        yield f"It would forbid, for example: {rule.counterexample(self._team, name)}."

    def solution(self) -> Iterator[RenderableType]:
        """It does not follow the undecided rules, so that a true one among them shows."""
        model, self.roster = (
            msgspec.structs.replace(self._subject.reviewed(self._review), undecided=()),
            None,
        )
        for seconds in _WAITS:
            # This roster need not share the work evenly, so the warning that it may not is dropped.
            with (
                suppress(OutOfTime),
                warnings.catch_warnings(action="ignore", category=UserWarning),
                deadline(time.monotonic() + seconds),
            ):
                self.roster = fill(model, self._draft, self._review.questions)
                break
        else:
            return iter(["None was found in half a minute."])
        return self._lines(self.roster) if self.roster else iter(["There is none. Undo an answer."])

    def _lines(self, roster: Timeline) -> Iterator[str]:
        """A table of people and days, in as many bands as the terminal's width takes."""
        days, team = range(len(self._numbers)), self._team
        rows = [["", *(WEEKDAYS[weekday][:2] for weekday in roster.weekday)]] * (not team.weekly)
        rows.append(["Week" if team.weekly else "", *map(str, self._numbers)])
        for person, name in enumerate(roster.people):
            codes = (
                "+".join(code for code in roster.held(person, day) if code != OFF) or "·" for day in days
            )
            rows.append([one_line(text) for text in (name, *codes)])
        side, width = (
            max(cell_len(text) for row in rows for text in row[part]) + 1
            for part in (slice(1), slice(1, None))
        )
        bands = -(-len(days) // max((screen().width - 2 - side) // width, 1))
        count = -(-len(days) // bands)
        for start in range(1, len(days) + 1, count):
            yield from [""] * (start > 1)
            for row in rows:
                yield (
                    set_cell_size(row[0], side)
                    + "".join(set_cell_size(text, width) for text in row[start : start + count])
                ).rstrip()

    def explaining(self, cells: str) -> list[AnyRule]:
        parts = re.split(r"(?<=\d) *[,;] *(?=[^\d\s])", cells)
        return self.explained([cell for part in parts for cell in self._cells(part)])

    def explained(self, marked: list[Cell]) -> list[AnyRule]:
        if self.roster is None:
            raise InputError("there is no roster to mark")
        subject, unsettled = self._subject, self._review.answered(Answer.HABIT, Answer.UNKNOWN)
        candidates = [*unsettled, *subject.doubtful, *subject.unlikely, *subject.likely]
        return explaining(self.roster, marked, candidates, subject.history)

    def _cells(self, text: str) -> Iterator[Cell]:
        people = self._draft.people
        name = max(
            (each for each in people if text.casefold().startswith(each.casefold())), key=len, default=""
        )
        rest = text[len(name) :]
        if not re.fullmatch(r"[\d\s,:-]*\d[\s.]*", rest):
            raise InputError(f'"{text}" is not a name from the roster with the numbers of some days')
        for first, last in re.findall(r"(\d{1,9})(?: *- *(\d{1,9}))?", rest):
            if unknown := [end for end in (first, last or first) if int(end) not in self._numbers]:
                raise InputError(f"no day has the number {unknown[0]}")
            start, end = sorted(self._numbers.index(int(each)) for each in (first, last or first))
            yield from ((people.index(name) if name else None, day) for day in range(start, end + 1))

    def typed(self, text: str) -> list[AnyRule]:
        return resembling(text, self._subject.history)

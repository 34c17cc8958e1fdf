"""Fill in or repair the instance in a file, and say what came of it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from conacq.completion.drafts import Draft
from conacq.errors import InputError
from conacq.files.solutions import SUFFIXES, write_solution
from conacq.files.storage import at
from conacq.formulas.term import EMPTY, Ints
from conacq.jobs.checking import Check
from conacq.jobs.instances import carried, is_table, one_target
from conacq.model import Model
from conacq.problems.instance import Assignment
from conacq.problems.places import counted, listed
from conacq.rosters.history import spread
from conacq.rosters.period import Period
from conacq.rules.problem import Problem
from conacq.solving.cpsat import time_limited

_CLASH_SECONDS, _WISH_SECONDS, _HABITS_NAMED, _FAULTS_NAMED = 60, 10, 3, 10


class Request:
    """One instance to solve or, if `repairing`, one assignment to mend. Its `model` is carried to it.

    The solution is written as a table if the name of `output` says so. Without that file it is one
    if `as_table`, and for a roster that has a draft or a history.
    """

    def __init__(
        self,
        model: Model,
        path: Path | None,
        reading: Mapping[str, Any],
        repairing: bool = False,
        as_table: bool = False,
        output: Path | None = None,
    ) -> None:
        self._output, self._table = output, path if path and is_table(path) else None
        if isinstance(model.problem, Period):
            as_table = as_table or self._table is not None or "after" in reading
            if output and output.suffix.lower() not in SUFFIXES:
                raise InputError(f"{output}: a roster is written as {listed(SUFFIXES, 'or')}")
        self._as_table = output.suffix.lower() != ".json" if output else as_table
        target = one_target(model, path, reading, full=repairing, following=self._as_table)
        if (count := len(target.assignments)) > 1 or (repairing and not count):
            raise InputError(
                f"{path}: it holds {count:,} assignments; give one to {'mend' if repairing else 'fill in'}"
            )
        self.model, self._path, self._repairing = carried(model, target), target.path, repairing
        self._original, self._reading = model, reading
        self._reached: list[str] = []
        source, self._given = next(iter(target.assignments.items()), ("", {}))
        with at(source):
            self._draft = Draft.of(self.model.problem, self._given)

    def solve(self, **options: Any) -> Assignment | None:
        """A solution, or None if there is none. The options are those of `Model.solve`."""
        term = options.get("minimize", options.get("maximize"))
        if self._repairing and term is not None:
            raise InputError(
                "--repair already minimises the number of changes; "
                "to optimise a term, leave it out and empty the cells that may change"
            )
        if self._repairing:
            return self.model.repair(self._given, **options)
        if term is None:
            return self.model.solve(given=self._given, **options)
        if not (best := self.model.optimum(given=self._given, **options)):
            return None
        proof = (
            "which is proved optimal" if best.proved else "the best found in the time limit, without proof"
        )
        self._reached = [f"{term} is {best.value}, {proof}."]
        return best.solution

    def refusal(self, time_limit: float | None = None) -> Iterator[str]:
        """That there is no solution and, if the search for it ends in time, what clashes."""
        noun = "roster" if isinstance(self.model.problem, Period) else "solution"
        clash = _clash(
            self.model, self._given, min(time_limit or _CLASH_SECONDS, _CLASH_SECONDS), self._repairing
        )
        where = f" for {self._path}" if self._path else ""
        reason = "These cannot all hold:" if clash else "The rules that clash were not found in time."
        yield f"There is no {noun}{where}. {reason}"
        yield from (f"  {line}" for line in clash)
        if not self._repairing and not self._draft.open.any():
            yield "It has no empty cell. To let filled ones change, add --repair."

    @property
    def nearest_path(self) -> Path | None:
        """Where the roster that breaks least is offered: beside the output, which is left as it is."""
        is_draft = isinstance(self.model.problem, Period) and not self._repairing and self._draft.open.any()
        return self._output.with_suffix(".nearest.xlsx") if self._output and is_draft else None

    def write_nearest(self, path: Path, seed: int = 0) -> Iterator[str]:
        """Write the roster that breaks least, with its faults marked, and tell them."""
        if nearest := self.model.nearest(self._given, seed):
            write_solution(self.model.problem, nearest, path, True, self._table)
            Check(self._original, [path], self._reading, path).mark()
            found = self.model.faults(nearest)
            yield f"The nearest roster is in {path}, with {counted(len(found), 'fault')} marked:"
            yield from (f"  {fault}" for fault in found[:_FAULTS_NAMED])

    def write(self, solution: Assignment) -> str:
        """Write a solution to the output or, without one, return its text."""
        return write_solution(self.model.problem, solution, self._output, self._as_table, self._table)

    def outcome(self, solution: Assignment) -> Iterator[str]:
        """The value that a term has reached, the wishes that were not granted, or what a repair changed."""
        yield from (*self._reached, *denied_wishes(self.model, self._given, solution))
        if self._repairing:
            changed = changes(self.model.problem, self._draft.values, self.model.problem.encode(solution))
            yield f"Changed {counted(len(changed), 'cell')}{':' if changed else '.'}"
            yield from (f"  {line}" for line in changed.values())

    def spread(self, solution: Assignment) -> list[list[str]]:
        """For a roster, a table of the least and the most work that the people of each contract have."""
        problem, rules = self.model.problem, [*self.model.rules, *self.model.soft]
        return spread(problem, problem.encode(solution), rules) if isinstance(problem, Period) else []

    def against_habits(self, solution: Assignment) -> list[str]:
        """The first few places where a solution could not keep a habit."""
        found = self.model.faults(solution, self.model.strong_habits)[:_HABITS_NAMED]
        return [f"{fault.place}: is against the habit {fault.explanation}" for fault in found]


def changes(problem: Problem, before: Ints, after: Ints) -> dict[int, str]:
    """Each filled cell that a repair has changed, by its index, in words."""
    found = {}
    for k in np.flatnonzero((before != after) & (before != EMPTY)).tolist():
        cell = problem.cells[k]
        old, new = (cell.variable.written(problem.value(cell, int(own[k]))) for own in (before, after))
        found[k] = f"{problem.place([k])}: {old} becomes {new}"
    return found


def _clash(model: Model, given: Assignment, seconds: float, repairing: bool = False) -> list[str]:
    """What cannot all hold, if that is found in time."""
    with suppress(TimeoutError), time_limited(seconds):
        return model.clash(given, repairing)
    return []


def denied_wishes(model: Model, given: Assignment, solution: Assignment) -> Iterator[str]:
    """The wishes of a draft that a solution does not grant, each with what stands in its way."""
    period = model.problem
    if not isinstance(period, Period) or not period.wishes:
        return
    denied = [cell for cell, rule in period.wishes.items() if rule.broken_by(period.encode(solution))]
    yield f"Granted {len(period.wishes) - len(denied)} of {counted(len(period.wishes), 'wish', 'wishes')}."
    for person, day in denied:
        grid = [list(row) for row in given["grid"]]
        for p, d in [*period.wishes.keys() - denied, (person, day)]:
            grid[p][d] = set(period.containing(period.roster.wishes[p, d]))
        why = "It gave way to habits and other wishes"
        if clash := _clash(model, {"grid": grid}, _WISH_SECONDS):
            why = f"These cannot all hold: {'; '.join(clash)}"
        wish = listed(period.roster.wishes[person, day], "or")
        yield f"  Not granted: {wish} for {period.roster.people[person]} on {period.day_name(day)}. {why}."

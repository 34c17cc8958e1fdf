"""Timetables and rosters."""

import numpy as np

from conacq.catalog.benchmark import Benchmark, Builder, Language
from conacq.problems.variables import Variable, at_least

_STAFF = ("Ann", "Bob", "Cy", "Dee", "Eve", "Fay")
_DAYS = tuple(f"{day}{week}" for week in (1, 2) for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"))


def exams(
    semesters: int = 8, courses: int = 6, days: int = 10, slots: int = 9, *, language: Language = ...
) -> Benchmark:
    """Each exam has a time slot of its own, and no two exams of a semester are on one day.

    `slots` is the number of slots in a day, so slot ``x`` is on day ``x // slots``.
    """
    at_least(1, semesters=semesters, courses=courses, days=days, slots=slots)
    builder = Builder(
        [Variable("exam", range(days * slots), shape=(semesters, courses))],
        language,
        [f"x // {slots} {op} y // {slots}" for op in ("!=", "==")],
    )
    grid = np.arange(semesters * courses).reshape(semesters, courses)
    builder.all_different([grid])
    builder.all_different(grid, f"x // {slots}")
    return builder.finish(f"Exams {semesters}×{courses}, {days} days of {slots} slots")


def nurses(
    days: int = 7, shifts: int = 3, per_shift: int = 5, staff: int = 18, *, language: Language = ...
) -> Benchmark:
    """Nobody works twice in a day, or in a day's last shift and the next day's first."""
    at_least(1, days=days, shifts=shifts, per_shift=per_shift, staff=staff)
    shape = (days, shifts, per_shift)
    builder = Builder([Variable("nurse", range(1, staff + 1), shape=shape)], language)
    grid = np.arange(days * shifts * per_shift).reshape(shape)
    builder.all_different([*grid, *np.hstack([grid[:-1, -1], grid[1:, 0]])])
    return builder.finish(f"Nurses {days}×{shifts}×{per_shift}, {staff} staff")


def roster(*, language: Language = ...) -> Benchmark:
    """Two weeks of shifts for six people.

    Each day needs at least two on the early shift, at least one on the late shift and exactly one at night.
    Nobody works more than three nights.
    """
    shifts = ["early", "late", "night", "off"]
    variable = Variable("shift", shifts, shape=(len(_STAFF), len(_DAYS)), headings=[_STAFF, _DAYS])
    builder = Builder([variable], language, ["Count"])
    for shift, cover in (("early", ">= 2"), ("late", ">= 1"), ("night", "== 1")):
        builder.state(*(f"Count(shift[:, {day}], '{shift}') {cover}" for day in _DAYS))
    builder.state(*(f"Count(shift[{person}, :], 'night') <= 3" for person in _STAFF))
    return builder.finish("Two-week roster")

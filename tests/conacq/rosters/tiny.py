"""Tiny teams, random rules, and a judge that shares no code with the forms.

A roster here is a list of rows, one a person, with a set of codes for each day.
"""

from datetime import date
from itertools import groupby, pairwise, product

import numpy as np

from conacq import Model
from conacq.completion.entailment import follows
from conacq.rosters.forms import (
    Apart,
    Ban,
    Cover,
    DaysOffTogether,
    Escort,
    Hours,
    OneShift,
    Rest,
    Run,
    Succession,
    Total,
    WeekdayTotal,
    Weekends,
    WeekendWindow,
    WeeklyHours,
    WeeklyTotal,
    WholeWeekend,
    Window,
)
from conacq.rosters.period import Period, periods_of
from conacq.rosters.roster import OFF, WEEKDAYS, Layout, Roster
from conacq.rosters.team import Team

SHIFTS, CODES = ("E", "N"), (OFF, "AL", "E", "N")
STAFF = {"Ada": {"Grade": "senior"}, "Ben": {"Grade": "junior"}, "Cy": {"Grade": "senior"}}
TIMES, HOURS = {"E": (6 * 60, 13 * 60 + 30), "N": (20 * 60, 30 * 60)}, {"E": 7.5, "N": 10.0}
SATURDAY = date(2025, 1, 4).toordinal()


def team_of(people, length, doubles=(), start=SATURDAY):
    days, staff = tuple(range(start, start + length)), dict(list(STAFF.items())[:people])
    layout = Layout("codes", leave=("AL",), date_format="%Y-%m-%d")
    labels = tuple(str(date.fromordinal(day)) for day in days)
    return Team(layout, SHIFTS, staff, days, labels, TIMES, HOURS, (length, length), doubles)


def model_of(team, rules, rows, before=()):
    """The model of some rules on the period of some rows."""
    (period,) = periods_of(team, [roster_of(team, rows)], before)
    return Model(period, map(period.rule, rules))


def entails(team, premises, rule):
    period = Period.last(team)
    return follows(list(map(period.rule, premises)), period.rule(rule))


def roster_of(team, rows, start=None):
    """None is an empty cell."""
    days = tuple(range(start or team.days[0], (start or team.days[0]) + len(rows[0])))
    sure = np.array([[[code in (cell or ()) for code in CODES] for cell in row] for row in rows])
    empty = np.array([[[cell is None and code != "AL" for code in CODES] for cell in row] for row in rows])
    grades = {"Grade": tuple(own["Grade"] for own in team.staff.values())}
    return Roster("tiny", tuple(team.staff), days, team.labels, True, CODES, sure, sure | empty, grades)


def rows_of(assignment):
    return [[set(value.split(" + ")) for value in row] for row in assignment["grid"]]


def fillings(rows):
    cells = [[cell] if cell else [{OFF}, {"E"}, {"N"}] for row in rows for cell in row]
    length = len(rows[0])
    for flat in product(*cells):
        yield [list(flat[start : start + length]) for start in range(0, len(flat), length)]


def random_rows(rng, team):
    weights = [rng.random() * 3, 0.2, rng.random(), rng.random()]
    return [[set(rng.choices(CODES, weights)) for _ in team.days] for _ in team.staff]


def random_rule(rng, kind):
    who = rng.choice([{}, {}, {"who": ("Ada",)}, {"who": ("Grade: senior",)}, {"but": ("Grade: junior",)}])
    work, rest = [("E",), ("N",), SHIFTS], [(OFF,), (OFF, "AL")]
    codes, weekdays = rng.choice(work), rng.choice([(), ("Sat", "Sun"), ("Mon",)])

    def bounds(*numbers):
        low, high = sorted(rng.choices(numbers, k=2))
        return rng.choice([{"at_least": low}, {"at_most": high}, {"at_least": low, "at_most": high}])

    hours = {"codes": SHIFTS, **bounds(8, 15, 25, 40)}
    shifts = {"codes": rng.choice([*work, (*SHIFTS, "AL")]), **bounds(1, 2, 3, 4)}
    fields = {
        Ban: {"codes": codes, "weekdays": weekdays},
        Cover: {"codes": codes, "weekdays": weekdays, **bounds(0, 1, 2)},
        Hours: hours,
        WeeklyHours: hours,
        OneShift: {},
        Rest: {"at_least": rng.choice([11, 14, 15, 17])},
        Run: {"codes": rng.choice(work + rest), **bounds(1, 2, 3)},
        Succession: {"steps": tuple(rng.choices(work + rest, k=rng.choice([2, 3])))},
        Total: shifts,
        WeeklyTotal: shifts,
        Weekends: {"codes": codes, **bounds(0, 1, 2)},
        Window: {"codes": codes, "at_most": rng.choice([1, 2]), "span": rng.choice([3, 5])},
        WeekendWindow: {"codes": codes, "at_most": 1, "span": rng.choice([2, 3])},
        WholeWeekend: {"codes": codes},
        WeekdayTotal: {"codes": codes, "weekdays": weekdays or ("Sun",), **bounds(0, 1, 2)},
        DaysOffTogether: {"codes": (OFF, "AL"), "at_least": rng.choice([2, 3])},
        Apart: {"codes": codes, "who": ("Ada", "Ben")},
        Escort: {"codes": codes, "who": ("Ben", rng.choice(["Ada", "Grade: senior"]))},
    }
    who = {} if "who" in fields[kind] else who
    return kind(**fields[kind], **who)


def keeps(rule, team, rows):
    labels = [{name, f"Grade: {own['Grade']}"} for name, own in team.staff.items()]
    if isinstance(rule, Apart):
        for code, day in product(rule.codes, range(len(team.days))):
            first, second = (
                any(code in row[day] and label in own for row, own in zip(rows, labels, strict=True))
                for label in rule.who
            )
            if first and second != isinstance(rule, Escort):
                return False
        return True
    rows = [
        row
        for row, own in zip(rows, labels, strict=True)
        if (not rule.who or own & set(rule.who)) and not own & set(rule.but)
    ]
    if isinstance(rule, Cover):
        days = (k for k, day in enumerate(team.days) if _is_on(rule, day))
        return all(_within(rule, sum(bool(row[k] & set(rule.codes)) for row in rows)) for k in days)
    return all(_person_keeps(rule, team.days, row) for row in rows)


def _is_on(rule, day):
    return not rule.weekdays or WEEKDAYS[date.fromordinal(day).weekday()] in rule.weekdays


def _within(rule, number, whole=True):
    is_enough = not whole or number >= (rule.at_least or 0)
    return is_enough and (rule.at_most is None or number <= rule.at_most)


def _person_keeps(rule, days, row):
    if isinstance(rule, OneShift):
        return not any(set(SHIFTS) <= cell for cell in row)
    if isinstance(rule, Succession):
        starts = range(len(row) - len(rule.steps) + 1)
        return not any(all(row[k + j] & set(step) for j, step in enumerate(rule.steps)) for k in starts)
    held = [cell & set(rule.codes or SHIFTS) for cell in row]
    if isinstance(rule, Ban):
        return not any(cell and _is_on(rule, day) for cell, day in zip(held, days, strict=True))
    if isinstance(rule, Rest):
        pairs = (pair for first, second in pairwise(held) for pair in product(first, second))
        return all(24 * 60 + TIMES[b][0] - TIMES[a][1] >= 60 * rule.at_least for a, b in pairs)
    if isinstance(rule, Run):
        runs = [(inside, len(list(run))) for inside, run in groupby(map(bool, held))]
        return all(_within(rule, n, 0 < k < len(runs) - 1) for k, (inside, n) in enumerate(runs) if inside)
    dates = [date.fromordinal(day).isocalendar() for day in days]
    ends = [
        [bool(held[k]) for k in own if dates[k].weekday > 5]
        for _, own in groupby(range(len(days)), lambda k: dates[k].week)
    ]
    if isinstance(rule, WholeWeekend):
        return all(len(set(own)) < 2 for own in ends)
    if isinstance(rule, Window):
        flags = (
            [any(own) for own in ends if own] if isinstance(rule, WeekendWindow) else list(map(bool, held))
        )
        return all(sum(flags[k : k + rule.span]) <= rule.at_most for k in range(len(flags)))
    if isinstance(rule, WeekdayTotal):
        return _within(
            rule, sum(bool(cell) for cell, day in zip(held, days, strict=True) if _is_on(rule, day))
        )
    if isinstance(rule, DaysOffTogether):
        weeks = [
            "".join("wo"[bool(held[k])] for k in own)
            for _, own in groupby(range(len(days)), lambda k: dates[k].week)
        ]
        return all("o" * rule.at_least in week for week in weeks if len(week) == 7)
    if isinstance(rule, Weekends):
        worked = {day.week for day, cell in zip(dates, held, strict=True) if cell and day.weekday > 5}
        return _within(rule, len(worked))
    amounts = [sum(HOURS[code] for code in cell) if isinstance(rule, Hours) else len(cell) for cell in held]
    if rule.per_period:
        return _within(rule, sum(amounts))
    weeks = [[amounts[k] for k in own] for _, own in groupby(range(len(days)), lambda k: dates[k].week)]
    return all(_within(rule, sum(week), len(week) == 7) for week in weeks)

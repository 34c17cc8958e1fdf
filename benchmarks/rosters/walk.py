"""A random walk among valid rosters, which washes out the solver's habits.

It mildly prefers what planners prefer: little spare cover, and blocks of one shift. Those are no rules.
"""

import math
from itertools import pairwise

from benchmarks.rosters import truth


def _propose(period):
    """New rows for one or two people, and the days that may have changed."""
    rng, size = period.rng, len(period.dates)
    a, b = rng.sample(list(period.staff), 2)
    one, two, move = period.grid[a][:], period.grid[b][:], rng.random()

    def block(longest):
        length = rng.randint(1, longest)
        first = rng.randint(1 - length, size - 1)
        return set(range(max(0, first), min(size, first + length)))

    if move < 0.7 or not period.by_day:  # Two people trade one or two stretches.
        days = block(rng.choice([1, 3, 7, size])) | (block(3) if move < 0.2 else set())
        days = [i for i in days if (a, i) not in period.given and (b, i) not in period.given]
        for i in days:
            one[i], two[i] = two[i], one[i]
        return {a: one, b: two}, days
    if move < 0.9:  # One person gains, loses or changes a shift or two.
        days, code = block(rng.choice([1, 3])), rng.choice(period.choices)
        for i in days:
            one[i] = code
    else:  # One person moves a shift to a nearby day.
        i = rng.randrange(size)
        days = i, j = i, (i + rng.randint(1, 6)) % size
        one[i], one[j] = one[j], one[i]
    return {a: one}, [] if any((a, i) in period.given for i in days) else days


def _cost(period, name, row):
    work, line = period.spec["codes"], period.past[name][-1:] + row
    changes = [(a in work) + (b in work) for a, b in pairwise(line) if a != b]
    return (
        period.style["shift_cost"] * sum(code in work for code in row)
        + period.style["block_cost"] * changes.count(1)
        + period.style["switch_cost"] * changes.count(2)
    )


def _allowed(period, rows, days):
    if len(rows) == 1 and not _covered(period, rows, days):
        return False
    for name, row in rows.items():
        line, start = [{code} for code in period.past[name] + row], len(period.past[name])
        if any(truth.person_breaks(r, period.span[name], line, start) for r in period.personal[name]):
            return False
    return len(rows) == 1 or _covered(period, rows, days)


def _covered(period, rows, days):
    grid = {**period.grid, **rows}
    return not any(
        truth.cover_breaks(rule, period.dates[i], ({grid[n][i]} for n in names))
        for rule, names in period.covers
        if sum(n in names for n in rows) == 1
        for i in days
    )


def walk(period):
    costs = {name: _cost(period, name, row) for name, row in period.grid.items()}
    for _ in range(period.style["steps_per_cell"] * len(period.staff) * len(period.dates)):
        rows, days = _propose(period)
        if not days or all(row == period.grid[name] for name, row in rows.items()):
            continue
        new = {name: _cost(period, name, row) for name, row in rows.items()}
        rise = sum(new[name] - costs[name] for name in rows)
        if period.rng.random() < math.exp(-max(rise, 0)) and _allowed(period, rows, days):
            period.grid.update(rows)
            costs.update(new)

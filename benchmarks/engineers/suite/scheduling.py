"""Scheduling."""

# ruff: noqa: RUF012  (the constants of a problem are never changed)

from itertools import combinations, pairwise

from benchmarks.engineers.suite.base import Classic, apart, columns, distinct, lag, load
from benchmarks.engineers.truth import flat
from conacq import Variable


class JobShop(Classic):
    """A job's tasks run in order, and a machine runs one task at a time."""

    variables = (Variable("start", range(18), (3, 3)),)
    duration = [[3, 2, 2], [2, 1, 4], [4, 3, 2]]
    machine = [[0, 1, 2], [0, 2, 1], [1, 2, 0]]
    data = {"duration": duration, "machine": machine}

    def rules(self, start):
        for row, lengths in zip(start, self.duration, strict=False):
            for k in range(2):
                yield lag(row[k], row[k + 1], lengths[k])
        tasks = zip(flat(start), flat(self.duration), flat(self.machine), strict=False)
        for (s, d, on), (t, e, other) in combinations(tasks, 2):
            yield on != other or apart(s, d, t, e)


class PrecedenceLags(Classic):
    """Least and greatest lags between starts."""

    variables = (Variable("start", range(25), (8,)),)
    lags = [
        (0, 1, 3, 24),
        (0, 2, 2, 6),
        (1, 3, 4, 24),
        (2, 3, 2, 24),
        (2, 4, 5, 24),
        (3, 5, 2, 5),
        (4, 6, 3, 24),
        (5, 7, 3, 24),
        (6, 7, 2, 24),
    ]  # before, after, least and greatest lag

    def rules(self, start):
        for i, j, low, high in self.lags:
            yield lag(start[i], start[j], low, high)


class TimeWindows(Classic):
    """One machine, with release dates and deadlines."""

    variables = (Variable("start", range(41), (6,)),)
    duration = [4, 6, 3, 5, 2, 4]
    window = [(0, 20), (5, 30), (0, 40), (12, 38), (8, 25), (20, 44)]
    data = {"duration": duration}

    def rules(self, start):
        for s, d, (release, due) in zip(start, self.duration, self.window, strict=False):
            yield s is None or release <= s <= due - d
        for (s, d), (t, e) in combinations(zip(start, self.duration, strict=False), 2):
            yield apart(s, d, t, e)


class Rcpsp(Classic):
    """Precedences, and one resource of limited capacity."""

    variables = (Variable("start", range(14), (7,)),)
    duration = [3, 2, 4, 2, 3, 2, 3]
    demand = [2, 3, 1, 2, 2, 1, 2]
    capacity = 4
    before = [(0, 3), (1, 4), (3, 6), (2, 5)]
    data = {"duration": duration, "demand": demand}

    def rules(self, start):
        for i, j in self.before:
            yield lag(start[i], start[j], self.duration[i])
        tasks = [task for task in zip(start, self.duration, self.demand, strict=False) if task[0] is not None]
        for now, _, _ in tasks:
            yield sum(r for s, d, r in tasks if s <= now < s + d) <= self.capacity


class Meetings(Classic):
    """Meetings that share a person differ in slot, some slots are blocked, and there are two rooms."""

    variables = (Variable("slot", range(6), (9,)),)
    attends = [[0, 1, 2], [2, 3, 4], [4, 5, 6], [0, 6, 7], [1, 5, 8]]
    blocked = [(0, 0), (3, 5), (7, 2), (8, 0), (8, 1)]
    rooms = 2

    def rules(self, slot):
        yield from (distinct([slot[i] for i in own]) for own in self.attends)
        yield from (slot[i] != t for i, t in self.blocked)
        yield from (load(slot, t, high=self.rooms) for t in range(6))


class ShiftRoster(Classic):
    """Daily cover, two days off at least, and no day shift after a night."""

    variables = (Variable("shift", ("off", "day", "night"), (5, 7)),)
    cover = {"day": 2, "night": 1}
    days_off = 2

    def rules(self, shift):
        for day in columns(shift):
            yield from (load(day, name, n, n) for name, n in self.cover.items())
        for row in shift:
            yield load(row, "off", low=self.days_off)
            yield ("night", "day") not in pairwise(row)


class CarSequencing(Classic):
    variables = (Variable("car", range(5), (10,)),)
    demand = [2, 2, 2, 2, 2]
    options = [({0, 3}, 1, 2), ({1, 3, 4}, 2, 3), ({0, 2}, 2, 4)]  # classes, at most p, in any q

    def rules(self, car):
        yield from (load(car, k, n, n) for k, n in enumerate(self.demand))
        for classes, p, q in self.options:
            yield from (sum(c in classes for c in car[i : i + q]) <= p for i in range(11 - q))


class RoundRobin(Classic):
    """Each team meets each other once, and opponents name each other."""

    variables = (Variable("opponent", range(6), (6, 5)),)  # team, round

    def rules(self, opponent):
        for team, row in enumerate(opponent):
            yield distinct(row) and team not in row
            yield all(o is None or opponent[o][r] in (None, team) for r, o in enumerate(row))


class SocialGolfers(Classic):
    """Groups of three, in which two golfers meet at most once."""

    variables = (Variable("group", range(3), (3, 9)),)  # week, golfer

    def rules(self, group):
        yield from (load(week, g, 3, 3) for week in group for g in range(3))
        for a, b in combinations(columns(group), 2):
            yield sum(x is not None and x == y for x, y in zip(a, b, strict=False)) <= 1

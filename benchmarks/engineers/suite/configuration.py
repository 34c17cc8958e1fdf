"""Configuration, graphs and routes."""

# ruff: noqa: RUF012  (the constants of a problem are never changed)

from benchmarks.engineers.suite.base import Classic, apart, distinct, holds, load
from conacq import Variable


class ProductConfig(Classic):
    """Some pairs of options exclude each other."""

    variables = (
        Variable("trim", ("base", "comfort", "sport")),
        Variable("engine", ("petrol", "diesel", "electric")),
        Variable("gearbox", ("manual", "automatic")),
        Variable("wheels", ("r16", "r17", "r19")),
        Variable("roof", ("steel", "glass", "soft")),
        Variable("towbar", ("no", "yes")),
        Variable("rails", ("no", "yes")),
    )
    excluded = [
        ("engine", "electric", "gearbox", "manual"),
        ("trim", "sport", "wheels", "r16"),
        ("trim", "base", "wheels", "r19"),
        ("trim", "base", "roof", "soft"),
        ("roof", "soft", "rails", "yes"),
        ("engine", "electric", "towbar", "yes"),
        ("trim", "sport", "engine", "diesel"),
    ]

    def rules(self, **chosen):
        yield from (chosen[a] != u or chosen[b] != v for a, u, b, v in self.excluded)


class FeatureModel(Classic):
    """Boolean features with requires, excludes and or-groups."""

    variables = tuple(
        Variable(name, range(2))
        for name in ["gps", "media", "camera", "mp3", "hires", "basic", "wifi", "bt", "nfc", "pay"]
    )
    clauses = [
        "-camera media",
        "-mp3 media",
        "-media camera mp3",
        "-camera hires",
        "-gps -basic",
        "-hires -basic",
        "-pay nfc",
        "-pay wifi bt",
    ]

    def rules(self, **on):
        for clause in self.clauses:
            yield any(on[word.lstrip("-")] != int(word[0] == "-") for word in clause.split())


class GraphColouring(Classic):
    """The ends of an edge differ."""

    variables = (Variable("colour", range(4), (12,)),)
    edges = [
        (0, 1),
        (0, 4),
        (0, 7),
        (1, 2),
        (1, 4),
        (1, 9),
        (2, 3),
        (2, 6),
        (2, 10),
        (3, 6),
        (3, 8),
        (4, 5),
        (4, 11),
        (5, 6),
        (5, 9),
        (6, 7),
        (7, 8),
        (7, 11),
        (8, 10),
        (9, 10),
        (10, 11),
        (3, 11),
    ]

    def rules(self, colour):
        yield from (distinct([colour[i], colour[j]]) for i, j in self.edges)


class FrequencyAssignment(Classic):
    """Some pairs keep a least distance."""

    variables = (Variable("freq", range(14), (8,)),)
    gaps = [
        (0, 1, 3),
        (0, 2, 2),
        (1, 2, 2),
        (1, 3, 1),
        (2, 4, 3),
        (3, 4, 2),
        (3, 5, 4),
        (4, 6, 2),
        (5, 6, 1),
        (5, 7, 3),
        (6, 7, 2),
        (0, 7, 1),
    ]

    def rules(self, freq):
        yield from (apart(freq[i], gap, freq[j], gap) for i, j, gap in self.gaps)


class TspCircuit(Classic):
    """The successors form one cycle."""

    variables = (Variable("succ", range(7), (7,)),)

    def rules(self, succ):
        yield distinct(succ)
        for first in range(7):
            city = first
            for _ in range(6):
                city = None if city is None else succ[city]
                yield city != first


class TableSeating(Classic):
    """Four seats a table; some guests sit together and some apart."""

    variables = (Variable("table", range(3), (12,)),)
    seats = 4
    together = [(0, 1), (5, 9)]
    separate = [(0, 4), (2, 7), (3, 10)]

    def rules(self, table):
        yield from (load(table, t, high=self.seats) for t in range(3))
        yield from (holds(lambda a, b: a == b, table[i], table[j]) for i, j in self.together)
        yield from (distinct([table[i], table[j]]) for i, j in self.separate)

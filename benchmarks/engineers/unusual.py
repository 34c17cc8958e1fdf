"""Ordinary rules and one of no usual kind. A learner should keep the first, and claim nothing."""

import hashlib
from math import prod

from benchmarks.engineers import bounds as b
from benchmarks.engineers.target import Target


def _checksum(values, modulus):
    return sum(place * value for place, value in enumerate(values, 1)) % modulus


def strong_checksum():
    t = Target()
    x = t.add("digit", range(10), 7)
    t.rule("all different", [b.distinct(x)])
    return t.rule("the checksum modulo 11 is 0", [b.holds(x, lambda *own: _checksum(own, 11) == 0)])


def weak_checksum():
    t = Target(size=[4, 2, 5, 3, 6, 2, 4, 3, 5])
    x = t.add("bin", range(4), 9)
    t.rule("sizes in a bin total at most 12", [b.load(x, k, t.data["size"], high=12) for k in range(4)])
    return t.rule("the checksum modulo 13 is not 0", [b.holds(x, lambda *own: _checksum(own, 13) != 0)])


def hash_parity():
    t = Target()
    x = t.add("shift", ("off", "day", "night"), 4, 5)
    t.rule("one night a column", [b.count(day, ["night"], 1, 1) for day in x.T])
    t.rule("no day after a night", [c for row in x for c in b.never_follows(row, "night", "day")])
    even = b.holds(x, lambda *own: hashlib.sha256(" ".join(own).encode()).digest()[0] % 2 == 0)
    return t.rule("the hash is even", [even])


def product_residue():
    t = Target(duration=[3, 2, 4, 2, 3])
    x = t.add("start", range(1, 23), 5)
    t.rule("no overlap", b.no_overlap(x, t.data["duration"]))
    return t.rule("the product modulo 23 is under 17", [b.holds(x, lambda *own: prod(own) % 23 < 17)])


UNUSUAL = {p.__name__: p for p in (strong_checksum, weak_checksum, hash_parity, product_residue)}

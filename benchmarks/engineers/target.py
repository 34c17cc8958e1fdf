"""A problem that is put together from bounds, and finds its own solutions."""

import random
from functools import cached_property
from math import exp, sqrt

import numpy as np

from benchmarks.engineers.truth import SOLUTIONS, Truth
from conacq import Variable

TEMPERATURE = 0.2


class TooTight(Exception):
    """The search did not find enough solutions."""


class Target(Truth):
    """`rules` maps a text to its bounds. The search for one solution gives up after `patience` moves."""

    def __init__(self, patience=50_000, **data):
        self.variables, self.data, self.rules, self.patience = [], data, {}, patience

    def add(self, name, domain, *shape):
        """Add a variable, and return its cells in its shape."""
        first = sum(v.size for v in self.variables)
        self.variables.append(Variable(name, domain, shape))
        return first + np.arange(self.variables[-1].size).reshape(shape)

    def rule(self, text, bounds):
        self.rules.setdefault(text, []).extend(bounds)
        return self

    @property
    def description(self):
        return "; ".join(self.rules)

    def allows(self, values):
        return not any(b.excess(values) for bounds in self.rules.values() for b in bounds)

    @cached_property
    def samples(self):
        return self.sample(SOLUTIONS)

    def sample(self, count):
        """Different solutions, each from a random start of its own."""
        search, found = Search(self), {}
        for _ in range(2 * count):
            found[tuple(search.solution(self.patience))] = None
            if len(found) == count:
                return list(map(list, found))
        raise TooTight


class Search:
    """Anneal to a solution, then walk among solutions to leave the boundary."""

    def __init__(self, target):
        self.rng, self.domains = random.Random(0), target.domains
        self.bounds = [b for bounds in target.rules.values() for b in bounds]
        self.cells = range(len(self.domains))
        self.watched = [{k for k, b in enumerate(self.bounds) if cell in b.cells} for cell in self.cells]
        self.alike = [[cell for cell in self.cells if self.domains[cell] == own] for own in self.domains]

    def solution(self, patience):
        rng = self.rng
        values = [rng.choice(domain) for domain in self.domains]
        broken = {k: sqrt(excess) for k, b in enumerate(self.bounds) if (excess := b.excess(values))}
        for _ in range(patience):
            if not broken:
                break
            cells = self.bounds[rng.choice(list(broken))].cells if rng.random() < 0.9 else self.cells
            moved, touched = self._move(values, rng.choice(cells))
            costs = {k: sqrt(excess) for k in touched if (excess := self.bounds[k].excess(moved))}
            rise = sum(costs.values()) - sum(broken.get(k, 0) for k in touched)
            if rise <= 0 or rng.random() < exp(-rise / TEMPERATURE):
                values, broken = moved, {k: c for k, c in broken.items() if k not in touched} | costs
        if broken:
            raise TooTight
        for _ in range(2 * len(values)):
            moved, touched = self._move(values, rng.choice(self.cells))
            if not any(self.bounds[k].excess(moved) for k in touched):
                values = moved
        return values

    def _move(self, values, cell):
        """The values after a change or a swap, and the bounds that this touches."""
        moved, touched = list(values), self.watched[cell]
        if self.rng.random() < 0.3:
            other = self.rng.choice(self.alike[cell])
            moved[cell], moved[other] = moved[other], moved[cell]
            touched = touched | self.watched[other]
        else:
            moved[cell] = self.rng.choice(self.domains[cell])
        return moved, touched if moved[cell] != values[cell] else ()

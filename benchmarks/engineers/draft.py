"""The random choices that the kinds of a mixture share: variables, selections, constants and bounds."""

from itertools import combinations
from math import prod

import numpy as np

NAMES = ("off", "early", "late", "night", "spare")
SHAPES = {  # the least and greatest length on each axis; a repeated entry is likelier
    "flags": [[(10, 24)], [(3, 6), (5, 10)], [(3, 6), (5, 10)], [(2, 3), (3, 4), (3, 5)]],
    "labels": [[(8, 16)], [(3, 6), (4, 10)], [(3, 6), (4, 10)], [(2, 3), (3, 4), (3, 5)]],
    "amounts": [[(6, 12)], [(3, 5), (3, 6)], [(3, 5), (3, 6)], [(2, 3), (2, 3), (3, 4)]],
    "times": [[(5, 9)], [(2, 4), (3, 5)]],
    "places": [[(6, 9)]],
    "options": [[(6, 10)]],
}


class Draft:
    """One array of a target, in one of the styles of `SHAPES`. The style "options" makes scalars."""

    def __init__(self, target, rng, name, style, room):
        self.target, self.rng, self.name, self.style = target, rng, name, style
        shapes = ([rng.randint(*ends) for ends in rng.choice(SHAPES[style])] for _ in range(20))
        shape = next((shape for shape in shapes if prod(shape) <= room), [6])
        rng.shuffle(shape)
        self.domain = self._domain(shape)
        self.numeric = isinstance(self.domain, range)
        if style == "options":
            self.cells = np.array([target.add(f"{name}{k}", self.domain) for k in range(shape[0])])
        else:
            self.cells = target.add(name, self.domain, *shape)
        self.flat = self.cells.ravel().tolist()

    def _domain(self, shape):
        rng = self.rng
        if self.style == "flags":
            return range(2)
        if self.style in ("labels", "options") and rng.random() < 0.6:
            return tuple(rng.sample(NAMES, rng.randint(3, 5)))
        if self.style == "places":
            first = rng.randint(0, 1)
            return range(first, first + shape[0])
        first = rng.choice([0, 0, 1, 1, -2, 5, 100])
        sizes = {"amounts": (6, 10), "times": (3 * max(shape) + 2, 5 * max(shape))}.get(self.style, (3, 5))
        return range(first, first + rng.randint(*sizes))

    def lines(self):
        """The slices along one axis, and a text for them."""
        axis = self.rng.randrange(self.cells.ndim)
        lines = np.moveaxis(self.cells, axis, -1).reshape(-1, self.cells.shape[axis]).tolist()
        inside = ",".join(":" if k == axis else "ijk"[k] for k in range(self.cells.ndim))
        return lines, f"{self.name}[{inside}]"

    def groups(self):
        """Slices, windows, planes, or cells that share a value in the data."""
        (lines, text), draw = self.lines(), self.rng.random()
        length = len(lines[0])
        if draw < 0.25 and length >= 6:
            size = self.rng.randint(3, 4)
            windows = [line[k : k + size] for line in lines for k in range(length - size + 1)]
            return windows, f"each {size} in a row of {text}"
        if draw < 0.55 and length >= 6 and self.style != "options":
            teams = self.rng.sample(
                [("red", "blue", "green")[k % (2 + (length > 8))] for k in range(length)], length
            )
            groups = [
                [cell for cell, own in zip(line, teams, strict=True) if own == team]
                for line in lines
                for team in sorted(set(teams))
            ]
            return groups, f"{text} by {self.constant('team', teams, hidden=0)}"
        if draw > 0.7 and self.cells.ndim == 3:
            return [plane.ravel().tolist() for plane in self.cells], f"{self.name}[i,:,:]"
        return lines, text

    def edges(self):
        """Pairs of cells at some pairs of places in each slice, and a text for them."""
        lines, text = self.lines()
        every = list(combinations(range(len(lines[0])), 2))
        pairs = sorted(self.rng.sample(every, self.rng.randint(len(lines[0]) // 2, len(lines[0]) - 1)))
        stated = [{"a": a, "b": b} for a, b in pairs] if self.rng.random() < 0.5 else list(map(list, pairs))
        cells = [(line[a], line[b]) for line in lines for a, b in pairs]
        return cells, f"(a, b) of {text} at {self.constant('edges', stated)}"

    def numbers(self, name, length, low, high):
        """Small constants that may be hidden, or, for weights in the data, larger ones."""
        hidden = self.rng.random() < 0.35
        if name == "weight" and not hidden:
            high *= 4
        numbers = [self.rng.randint(low, high) for _ in range(length)]
        return numbers, self.constant(name, numbers, hidden)

    def constant(self, name, value, hidden=0.35):
        """Put it in the data, or with chance `hidden` only in the checker. Return a text for it."""
        if self.style == "options" or self.rng.random() < hidden:
            return f"hidden {value}"
        while name in self.target.data:
            name += "2"
        self.target.data[name] = value
        return name

    def limit(self, text, bounds, senses=("<=", "<=", ">=", "==")):
        """Add a rule whose limits, common or one each, random values break fairly often."""
        rng, domains, sense = self.rng, self.target.domains, self.rng.choice(senses)
        seen = [
            sorted(b.measure([rng.choice(domains[c]) for c in b.cells]) for _ in range(40)) for b in bounds
        ]
        share = 0.5 if sense == "==" else min(0.8, 0.3 + 0.07 * len(bounds))
        share = 1 - share if sense == ">=" else share
        if 1 < len(bounds) <= 8 and " in a row " not in text and rng.random() < 0.4:
            limits = [own[int(40 * (share + rng.uniform(-0.15, 0.15)))] for own in seen]
            shown = self.constant("demand" if sense != "<=" else "capacity", limits)
        else:
            pooled = sorted(amount for own in seen for amount in own)
            shown = pooled[int(len(pooled) * share)]
            shown = max(shown, pooled[0] + 1) if sense == ">=" else shown
            limits = [shown] * len(bounds)
        sides = {"<=": ["high"], ">=": ["low"], "==": ["low", "high"]}[sense]
        limited = [b.within(**dict.fromkeys(sides, n)) for b, n in zip(bounds, limits, strict=True)]
        self.target.rule(f"{text} {sense} {shown}", limited)

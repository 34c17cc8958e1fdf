"""The suite's base class, and tests on cells that may be empty, which fail only on the filled ones."""

import gzip
import inspect
import json
from functools import cached_property
from pathlib import Path

from benchmarks.engineers.truth import Truth

SAMPLES = Path(__file__).with_name("samples.json.gz")  # by CP-SAT from random hints, then a random walk


class Classic(Truth):
    """A subclass sets `variables`, `rules(**assignment)`, which yields verdicts, and perhaps `data`."""

    @property
    def data(self):
        return {}

    @property
    def description(self):
        return inspect.getdoc(type(self))

    @cached_property
    def samples(self):
        return json.loads(gzip.decompress(SAMPLES.read_bytes()))[type(self).__name__]

    def allows(self, values):
        return all(self.rules(**self.decode(values)))


def columns(grid):
    return [list(column) for column in zip(*grid, strict=False)]


def holds(test, *cells):
    return None in cells or test(*cells)


def distinct(cells):
    filled = [cell for cell in cells if cell is not None]
    return len(filled) == len(set(filled))


def total(cells, low=0, high=float("inf"), weights=None):
    """Bounds on a weighted sum of non-negative terms. The lower one waits for the last cell."""
    amount = sum(w * c for w, c in zip(weights or [1] * len(cells), cells, strict=False) if c is not None)
    return amount <= high and (None in cells or amount >= low)


def load(cells, value, low=0, high=float("inf"), weights=None):
    """Bounds on the weight, or the number, of the cells that hold a value."""
    return total([None if c is None else c == value for c in cells], low, high, weights)


def apart(start, length, other, other_length):
    return holds(lambda a, b: a + length <= b or b + other_length <= a, start, other)


def lag(first, second, low, high=float("inf")):
    return holds(lambda a, b: low <= b - a <= high, first, second)

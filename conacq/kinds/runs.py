"""Run lengths: how many consecutive cells hold a value, or one of a set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from conacq.formulas.globals import LOWER, UPPER, Reach, Sort
from conacq.formulas.term import Bools, Ints
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import all_but_one, for_each_value, holding
from conacq.kinds.wording import Wording
from conacq.problems.groups import long_lines
from conacq.problems.space import Space

_MOST_VALUES = 32
_NOT_ALL = "any(cell not in values for cell in cells[i:i + n])"


def run_lengths(inside: Bools) -> Ints:
    """For each cell, the length of the run that ends there."""
    counts = inside.cumsum(axis=-1)
    return np.asarray(counts - np.maximum.accumulate(np.where(inside, 0, counts), axis=-1))


class _Run(GlobalKind):
    cost, numeric = 3, False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.VALUES}

    def candidates(self, space: Space) -> Iterator[Family | str]:
        for _, selection in long_lines(space, 4):
            if selection.width > _MOST_VALUES:
                yield f"on cells with more than {_MOST_VALUES} values"
                continue
            crossed, value = for_each_value(selection, selection.values)
            yield self.on(crossed, values=value)
            yield from (self.on(selection, cost, values=own) for own, cost in all_but_one(selection.values))


class LongestRun(_Run):
    """It is 0 if there is no run."""

    name, sides = "LongestRun", (UPPER,)
    within = f"all({_NOT_ALL} for n in [max(bound + 1, 0)] for i in range(len(cells) - bound))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sure, maybe = holding(low, high, parameters[0])
        least = run_lengths(sure).max(axis=-1, initial=0)
        return least, least if maybe is sure else run_lengths(maybe).max(axis=-1, initial=0)

    def says(self, wording: Wording) -> str:
        return f"the longest run of {wording.parameters[0]} in {wording.subject} is {wording.amount} long"


class ShortestRun(_Run):
    """It is one more than the number of cells if there is no run."""

    name, sides, ends_count = "ShortestRun", (LOWER,), True
    within = (
        f"bound <= len(cells) + 1 and all({_NOT_ALL} or (i > 0 and cells[i - 1] in values) or "
        "(i + n < len(cells) and cells[i + n] in values) for n in range(1, bound) for i in range(len(cells) - n + 1))"
    )

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        """A run lies within a stretch of cells that may hold the values, if one of them surely does."""
        sure, maybe = holding(low, high, parameters[0])
        size, lengths = sure.shape[-1], run_lengths(maybe)
        closed = run_lengths(maybe & ~sure) < lengths
        closed[..., :-1] &= ~maybe[..., 1:]
        if not self.ends_count:
            closed[..., -1:] = False
            closed &= lengths <= np.arange(size)
        most = np.where(closed, lengths, size + 1).min(axis=-1, initial=size + 1)
        return np.where((sure == maybe).all(axis=-1), most, 1), most

    def says(self, wording: Wording) -> str:
        text = f"the shortest run of {wording.parameters[0]} in {wording.subject} is {wording.amount} long"
        return text if self.ends_count else f"{text}, not counting a run at either end"


class ShortestInnerRun(ShortestRun):
    """A run at either end does not count, since it may go on outside."""

    name, ends_count = "ShortestInnerRun", False
    within = (
        f"bound <= len(cells) + 1 and all({_NOT_ALL} or cells[i - 1] in values or cells[i + n] in values "
        "for n in range(1, bound) for i in range(1, len(cells) - n))"
    )

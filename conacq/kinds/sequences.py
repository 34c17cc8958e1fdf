"""Patterns along a line: runs of a value, changes, successions, and groups that hold a value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import LOWER, UPPER, Reach, Sort
from conacq.formulas.term import Bools, Ints, constant, loop, node, over, var
from conacq.kinds.choices import long_lines, one_or_all_but_one, up_to
from conacq.kinds.kind import Choice, Kind
from conacq.kinds.measure import Measure, holding
from conacq.problems.groups import lines
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import across

_NOT_ALL = "any(cell not in values for cell in cells[i:i + n])"


def _run_lengths(inside: Bools) -> Ints:
    """For each cell, the length of the run that ends there."""
    counts = inside.cumsum(axis=-1)
    return np.asarray(counts - np.maximum.accumulate(np.where(inside, 0, counts), axis=-1))


class LongestRun(Measure):
    """The most consecutive cells that hold one of the values."""

    numeric = False
    sides: ClassVar[tuple[int, ...]] = (UPPER,)
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.VALUES}
    within = f"all({_NOT_ALL} for n in [max(bound + 1, 0)] for i in range(len(cells) - bound))"
    says = "the longest run of {values} in {cells} is {amount} long"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sure, maybe = holding(low, high, parameters[0])
        least = _run_lengths(sure).max(axis=-1, initial=0)
        return least, least if maybe is sure else _run_lengths(maybe).max(axis=-1, initial=0)


class ShortestRun(LongestRun):
    """The length of the shortest such run, or one more than the number of cells if there is none."""

    sides = (LOWER,)
    empty = 1
    ends_count = True
    within = (
        f"bound <= len(cells) + 1 and all({_NOT_ALL} or (i > 0 and cells[i - 1] in values) "
        "or (i + n < len(cells) and cells[i + n] in values) "
        "for n in range(1, bound) for i in range(len(cells) - n + 1))"
    )
    says = "the shortest run of {values} in {cells} is {amount} long"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        """A run lies within a stretch of cells that may hold the values, if one of them surely does."""
        sure, maybe = holding(low, high, parameters[0])
        size, lengths = sure.shape[-1], _run_lengths(maybe)
        closed = _run_lengths(maybe & ~sure) < lengths
        closed[..., :-1] &= ~maybe[..., 1:]
        if not self.ends_count:
            closed[..., -1:] = False
            closed &= lengths <= np.arange(size)
        most = np.where(closed, lengths, size + 1).min(axis=-1, initial=size + 1)
        return np.where((sure == maybe).all(axis=-1), most, 1), most


class ShortestInnerRun(ShortestRun):
    """A run at either end does not count, since it may go on outside."""

    ends_count = False
    within = (
        f"bound <= len(cells) + 1 and all({_NOT_ALL} or cells[i - 1] in values or cells[i + n] in values "
        "for n in range(1, bound) for i in range(1, len(cells) - n))"
    )
    says = f"{ShortestRun.says}, not counting a run at either end"


class Changes(Measure):
    """How many cells differ from the next."""

    numeric = False
    definition = "sum(cells[i] != cells[i + 1] for i in range(len(cells) - 1))"
    says = "the value changes {times} along {place}"


class Successions(Measure):
    """How often a value of `before` is followed at once by one of `after`."""

    numeric = False
    parameters: ClassVar[Mapping[str, Sort]] = {"before": Sort.VALUES, "after": Sort.VALUES}
    definition = "sum(cells[i] in before and cells[i + 1] in after for i in range(len(cells) - 1))"
    says = "{before} is followed by {after} {times} in {place}"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        before, after = (holding(low, high, values) for values in parameters)
        least, most = ((a[..., :-1] & b[..., 1:]).sum(axis=-1) for a, b in zip(before, after, strict=True))
        return least, most


class GroupsHolding(Measure):
    """The cells fall into consecutive groups of `size`. It counts the groups that hold one of the values."""

    numeric = False
    parameters: ClassVar[Mapping[str, Sort]] = {"size": Sort.NUMBER, "values": Sort.VALUES}
    definition = (
        "sum(any(cells[i * max(size, 1) + j] in values for j in range(max(size, 1))) "
        "for i in range(len(cells) // max(size, 1)))"
    )
    says = "of the groups of {size} cells in {place}, {amount} hold {values}"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sizes, places = parameters[0].clip(min=1), np.arange(low.shape[-1])

        def groups(flags: Bools) -> Any:
            return ((places % sizes == sizes - 1) & (_run_lengths(~flags) < sizes)).sum(axis=-1)

        sure, maybe = holding(low, high, parameters[1])
        return (least := groups(sure)), least if maybe is sure else groups(maybe)


def _two_values(selection: Selection) -> list[Choice]:
    cost = 2 * math.log(selection.width)
    return [Choice(selection, two, cost) for two in product(selection.values, repeat=2)]


def _groupings(space: Space) -> Iterator[Selection]:
    """An array by its slices across each axis, and each line by the blocks that divide it."""
    for array in space.arrays:
        for axis, length in enumerate(array.shape):
            if 1 < length < array.grid.size:
                slices = over(across(array, axis, var("p")), [loop("p", node("range", length))])
                size = constant(array.grid.size // length)
                yield Selection(space, (slices if axis else array.at(),), (), "whole", 1, array.name, (size,))
            line = lines(space, array, axis)
            for part in range(2, min(8, length // 2 + 1)):
                if length % part == 0:
                    yield replace(line, cost=line.cost + 1.5, numbers=(constant(part),))


RUNS = tuple(
    Kind.of(run, 3, up_to(32, long_lines), one_or_all_but_one)
    for run in (LongestRun, ShortestRun, ShortestInnerRun)
)
OCCURRENCES = (
    Kind.of(Changes, 3.5, long_lines),
    Kind.of(Successions, 3.5, up_to(6, long_lines), _two_values),
    Kind.of(GroupsHolding, 3.5, up_to(12, _groupings), one_or_all_but_one),
)

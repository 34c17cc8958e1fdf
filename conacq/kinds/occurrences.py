"""Occurrences along a line: of a change, of two values in succession, and of groups that hold a value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import Reach, Sort
from conacq.formulas.term import Bools, Ints, loop, node, over, var
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import all_but_one, for_each_value, holding, too_many_values
from conacq.kinds.wording import Wording
from conacq.problems.groups import boxes, lines, long_lines
from conacq.problems.selections import Selection
from conacq.problems.slices import across
from conacq.problems.space import Space
from conacq.problems.variables import Array

_MOST_VALUES, _MOST_PAIRED = 12, 6


class Changes(GlobalKind):
    """How many cells differ from the next."""

    name, cost, numeric = "Changes", 3.5, False
    definition = "sum(cells[i] != cells[i + 1] for i in range(len(cells) - 1))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        a, b, c, d = low[..., :-1], high[..., :-1], low[..., 1:], high[..., 1:]
        return ((b < c) | (d < a)).sum(axis=-1), ((a != d) | (b != c)).sum(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"the value changes {wording.amount} times along {wording.place}"

    def candidates(self, space: Space) -> Iterator[Family]:
        return (self.on(selection) for _, selection in long_lines(space, 4))


class Successions(GlobalKind):
    """How often a value of `before` is followed at once by one of `after`."""

    name, cost, numeric = "Successions", 3.5, False
    parameters: ClassVar[Mapping[str, Sort]] = {"before": Sort.VALUES, "after": Sort.VALUES}
    definition = "sum(cells[i] in before and cells[i + 1] in after for i in range(len(cells) - 1))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        before, after = (holding(low, high, values) for values in parameters)
        least, most = ((a[..., :-1] & b[..., 1:]).sum(axis=-1) for a, b in zip(before, after, strict=True))
        return least, most

    def says(self, wording: Wording) -> str:
        return f"{' is followed by '.join(wording.parameters)} {wording.amount} times in {wording.place}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from too_many_values(space, _MOST_PAIRED)
        for _, selection in long_lines(space, 4):
            if selection.width <= _MOST_PAIRED:
                cost = 2 * math.log(selection.width)
                yield from (
                    self.on(selection, cost, before=a, after=b)
                    for a, b in product(selection.values, repeat=2)
                )


class GroupsHolding(GlobalKind):
    """The cells fall into consecutive groups of `size`. It counts the groups that hold one of the values."""

    name, cost, numeric = "GroupsHolding", 3.5, False
    parameters: ClassVar[Mapping[str, Sort]] = {"size": Sort.NUMBER, "values": Sort.VALUES}
    definition = (
        "sum(any(cells[i * max(size, 1) + j] in values for j in range(max(size, 1))) "
        "for i in range(len(cells) // max(size, 1)))"
    )

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sizes, places = parameters[0].clip(min=1), np.arange(low.shape[-1])

        def groups(flags: Bools) -> Any:
            latest = np.maximum.accumulate(np.where(flags, places, -1), axis=-1)
            return ((places % sizes == sizes - 1) & (places - latest < sizes)).sum(axis=-1)

        least, most = map(groups, holding(low, high, parameters[1]))
        return least, most

    def says(self, wording: Wording) -> str:
        size, values = wording.parameters
        return f"of the groups of {size} cells in {wording.subject}, {wording.amount} hold {values}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from too_many_values(space, _MOST_VALUES)
        for array in (array for array in space.arrays if array.shape and len(array.codes) <= _MOST_VALUES):
            for selection, size in _groupings(space, array):
                crossed, value = for_each_value(selection, selection.values)
                yield self.on(crossed, size=size, values=value)
                yield from (
                    self.on(selection, cost, size=size, values=own)
                    for own, cost in all_but_one(selection.values)
                )


def _groupings(space: Space, array: Array) -> Iterator[tuple[Selection, int]]:
    """An array by its slices across each axis, and each line by the blocks that divide it."""
    whole = boxes(space, array, array.name, "whole", array.shape)
    for axis, length in enumerate(array.shape):
        if 1 < length < array.grid.size:
            slices = over(across(array, axis, var("p")), [loop("p", node("range", length))])
            yield replace(whole, arguments=(slices,)) if axis else whole, array.grid.size // length
        for size in (size for size in range(2, min(8, length // 2 + 1)) if length % size == 0):
            line = lines(space, array, axis)
            yield replace(line, cost=line.cost + 1.5), size

"""Occurrences along a line: of a change, of two values in succession, and of groups that hold a value."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from conacq.kinds.bound import Global, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.families import for_each_value, holding, too_many_values, value_sets
from conacq.kinds.measure import Family, Parameter, Reach, Sort
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection, array_formula, boxes, lines
from conacq.problems.variables import Cell

_MOST_VALUES, _MOST_PAIRED = 12, 6


def _lines(instance: Instance) -> Iterator[tuple[Cell, Selection]]:
    for first in instance.arrays:
        yield from (
            (first, lines(first, axis)) for axis, length in enumerate(first.variable.shape) if length > 3
        )


class Changes(Global):
    name, cost, numeric = "Changes", 3.5, False
    definition = "sum(cells[i] != cells[i + 1] for i in range(len(cells) - 1))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        a, b, c, d = low[..., :-1], high[..., :-1], low[..., 1:], high[..., 1:]
        return ((b < c) | (d < a)).sum(axis=-1), ((a != d) | (b != c)).sum(axis=-1)

    def sentence(self, wording: Wording) -> str:
        return f"the number of changes of value along {wording.place} is {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for _, selection in _lines(instance))


class Successions(Global):
    name, cost, numeric = "Successions", 3.5, False
    parameters = (("before", Sort.VALUES), ("after", Sort.VALUES))
    definition = "sum(cells[i] in before and cells[i + 1] in after for i in range(len(cells) - 1))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        before, after = (holding(low, high, values) for values in parameters)
        least, most = (
            (first[..., :-1] & second[..., 1:]).sum(axis=-1)
            for first, second in zip(before, after, strict=True)
        )
        return least, most

    def sentence(self, wording: Wording) -> str:
        succession = " is followed by ".join(wording.parameters)
        return f"the number of times that {succession} in {wording.subject} is {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        yield from too_many_values(instance, _MOST_PAIRED)
        for first, selection in _lines(instance):
            for codes in product(first.codes, repeat=2) if len(first.codes) <= _MOST_PAIRED else ():
                parameters = tuple(Parameter(np.array([[code]])) for code in codes)
                yield Family(self, selection, parameters, 2 * math.log(len(first.codes)))


class GroupsHolding(Global):
    """The cells fall into consecutive groups of `size`. It counts the groups that hold one of the values."""

    name, cost, numeric = "GroupsHolding", 3.5, False
    parameters = (("size", Sort.NUMBER), ("values", Sort.VALUES))
    definition = (
        "sum(any(cells[i * max(size, 1) + j] in values for j in range(max(size, 1))) "
        "for i in range(len(cells) // max(size, 1)))"
    )

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sizes, places = parameters[0].clip(min=1), np.arange(low.shape[-1])

        def groups(flags: Ints) -> Ints:
            latest = np.maximum.accumulate(np.where(flags, places, -1), axis=-1)
            return np.asarray(((places % sizes == sizes - 1) & (places - latest < sizes)).sum(axis=-1))

        least, most = map(groups, holding(low, high, parameters[1]))  # type: ignore[arg-type]
        return least, most

    def sentence(self, wording: Wording) -> str:
        size, values = wording.parameters
        return f"of the groups of {size} cells in {wording.subject}, {amount(wording)} hold {values}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        yield from too_many_values(instance, _MOST_VALUES)
        for first in (
            first for first in instance.arrays if first.indices and len(first.codes) <= _MOST_VALUES
        ):
            for selection, size in _groupings(first):
                crossed, value = for_each_value(instance, selection, first.codes)
                length = Parameter(np.array([[size]]))
                yield Family(self, crossed, (length, value))
                for codes, cost in value_sets(first.codes, complements_only=True):
                    yield Family(self, selection, (length, Parameter(codes[None])), cost)


def _groupings(first: Cell) -> Iterator[tuple[Selection, int]]:
    """An array by its slices across each axis, and each line by the blocks that divide it."""
    shape = first.variable.shape
    whole = boxes(first, first.variable.name, "whole", shape)
    for axis, length in enumerate(shape):
        if len(shape) > 1 and 1 < length < first.variable.size:
            slices = ", ".join("$p" if k == axis else ":" for k in range(len(shape)))
            argument = (
                f"[{array_formula(first)}[{slices}] for $p in range({length})]"
                if axis
                else whole.arguments[0]
            )
            order = tuple(np.moveaxis(first.grid, axis, 0).ravel().tolist())
            yield (
                replace(whole, groups=[order], arguments=(argument,), subscripts=()),
                first.variable.size // length,
            )
        for size in (size for size in range(2, min(8, length // 2 + 1)) if length % size == 0):
            line = lines(first, axis)
            yield replace(line, cost=line.cost + 1.5), size


OCCURRENCES = (Changes(), Successions(), GroupsHolding())

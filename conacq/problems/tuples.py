"""Selections of a few parts: cells at a lag, one place in two arrays, the pairs of a group, two slices."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, permutations, product

import numpy as np

from conacq.formulas.functions import subsets
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import SLOTS, WHOLE, Bools, Operand, Term, loop, node, var
from conacq.problems.data_selections import edges
from conacq.problems.groups import lines, slice_name
from conacq.problems.instance import Instance
from conacq.problems.selections import LETTERS, Selection, listed_tuples
from conacq.problems.variables import Array

_LONGEST_LAG = 5
LONGEST_PAIRED_LINE = 100
_MOST_PAIRED_CELLS = 700  # Their pairs are past the size limit of any kind, which leaves a note.
_MOST_IN_SLICES = 200_000  # cells, in all the pairs of slices along one axis
MOST_ARRAYS = 12  # that are paired with each other
_WIDEST_STEP = 8  # across an array, between two cells that are at most a step apart along it


def stencil(
    instance: Instance, arrays: Sequence[Array], offsets: Sequence[Sequence[int]], axes: Sequence[int]
) -> Selection:
    """Cells of some arrays that slide together along `axes`. On other axes an offset is a fixed index."""
    cells = list(zip(arrays, offsets, strict=True))
    names = dict(zip(axes, LETTERS, strict=False))
    loops = tuple(
        loop(name, node("range", min(array.shape[axis] - at[axis] for array, at in cells if axis < len(at))))
        for axis, name in names.items()
    )
    arguments = tuple(
        array.at(*(node("+", var(names[k]), step) if k in names else step for k, step in enumerate(at)))
        for array, at in cells
    )
    return Selection(instance, arguments, loops, "stencil", 1.5 + 2 * math.log1p(sum(map(sum, offsets))))


def each_cell(instance: Instance, array: Array) -> Selection:
    """The cells of an array, one at a time."""
    return stencil(instance, [array], [[0] * len(array.shape)], array.axes)


def lagged_pairs(instance: Instance) -> list[Selection]:
    """Two cells a short step apart in one array or two, a cell and a scalar, or the ends of an edge."""
    return [each for each in _regular_pairs(instance) if each.shape != "pairs"]


@lru_cache(maxsize=1)
def _regular_pairs(instance: Instance) -> list[Selection]:
    """Many kinds share these selections, and so the work of grounding them. The cheapest come first."""
    arrays = [array for array in instance.arrays if array.shape]
    found = [each for own in arrays for each in (*_at_lags(instance, own, own), *edges(instance, own))]
    for first, second in permutations(instance.arrays[:MOST_ARRAYS], 2):
        if len(first.shape) == 2 and len(second.shape) == 1:
            cells = each_cell(instance, first)
            beside = (second.at(var(LETTERS[k])) for k in first.axes if first.shape[k] == second.shape[0])
            found += [replace(cells, arguments=(*cells.arguments, other)) for other in beside]
        elif first.shape and not second.shape:
            found.append(stencil(instance, [first, second], [[0] * len(first.shape), ()], first.axes))
        elif first.shape and first.shape == second.shape:
            found += _at_lags(instance, first, second)
    found += [line_pairs(instance, array, axis) for array in arrays for axis in paired_axes(array)]
    return sorted(found, key=lambda selection: selection.cost)


def paired_axes(array: Array) -> list[int]:
    """The axes whose lines are short enough to take any two cells of."""
    return [axis for axis in array.axes if 2 < array.shape[axis] <= LONGEST_PAIRED_LINE]


def _at_lags(instance: Instance, first: Array, second: Array) -> Iterator[Selection]:
    lengths, in_order = first.shape, first.grid.min() < second.grid.min()
    reach = [min(length - 1, _WIDEST_STEP if first is second else 1) for length in lengths]
    for axes in combinations(first.axes, min(2, len(lengths))):
        for steps in product(*(range(-far, far + 1) if k in axes else [0] for k, far in enumerate(reach))):
            moved = sorted(abs(step) for step in steps if step)
            forwards = steps > (0,) * len(steps) or (not moved and in_order)
            if forwards and (not moved or moved[0] <= (_LONGEST_LAG if len(lengths) == 1 else 2)):
                offsets = [[max(-step, 0) for step in steps], [max(step, 0) for step in steps]]
                sliding = [k for k, length in enumerate(lengths) if length > abs(steps[k]) + 1]
                yield stencil(instance, [first, second], offsets, sliding)


def subsets_within(selection: Selection, size: int) -> Selection:
    """Any `size` cells of each group, in the group's order."""
    cells = tuple(map(var, SLOTS[:size]))
    chosen = node("loop", cells, node("combinations", node("flat", selection.arguments[0]), size))
    return replace(selection.times(chosen), arguments=cells)


def line_pairs(instance: Instance, array: Array, axis: int, ordered: bool = False) -> Selection:
    """Any two cells of a line along an axis: the earlier one first or, if `ordered`, in both orders."""
    line = lines(instance, array, axis)
    a, b = map(var, LETTERS[len(line.clauses) :][:2])
    keys = line.arguments[0].args[1:]
    arguments = tuple(array.at(*keys[:axis], index, *keys[axis + 1 :]) for index in (a, b))
    later = "for b in range(n) if b != a" if ordered else "for b in range(a + 1, n)"
    loops = clauses(f"for a in range(n) {later}", a=a, b=b, n=array.shape[axis])
    return replace(line.times(*loops), arguments=arguments, shape="pairs", cost=line.cost + 1)


def pairs(instance: Instance, among: Bools) -> Iterator[Selection]:
    """The regular pairs among some cells and then, if those cells are not too many, all their pairs."""
    yield from (each for each in _regular_pairs(instance) if each.count and among[each.first].all())
    if len(cells := np.flatnonzero(among)) > 1:
        yield listed_tuples(instance, subsets(cells[:_MOST_PAIRED_CELLS], 2))


def widths(instance: Instance) -> np.ndarray:
    """The number of values of each cell."""
    return np.array([len(array.codes) for array in instance.arrays])[instance.owners]


def both_ways(selections: Iterable[Selection]) -> Iterator[Selection]:
    """Each selection of two parts, and then its reverse."""
    for selection in selections:
        yield from (selection, selection.reordered((1, 0)))


def across(array: Array, axis: int, index: Operand) -> Term:
    """The slice of an array at one index of an axis."""
    return array.at(*(index if k == axis else WHOLE for k in array.axes))


def paired_slices(instance: Instance) -> Iterator[Selection]:
    """Any two slices of an array across one axis."""
    return _two_slices(instance, "two", "j", "for i in range(n) for j in range(i + 1, n)", _MOST_IN_SLICES)


def consecutive_slices(instance: Instance) -> Iterator[Selection]:
    """Each slice of an array with the next."""
    return _two_slices(instance, "two consecutive", "i + 1", "for i in range(last)", math.inf)


def _two_slices(instance: Instance, which: str, second: str, loops: str, most: float) -> Iterator[Selection]:
    for array in instance.arrays:
        for axis, length in enumerate(array.shape):
            if 1 < length < array.grid.size and length * array.grid.size <= most:
                slices = across(array, axis, var("i")), across(array, axis, formula(second))
                phrase = f"any {which} {slice_name(array, axis, 's')}"
                turns = clauses(loops, n=length, last=length - 1)
                yield Selection(instance, slices, turns, "slice", 2, phrase)


def paired_arrays(instance: Instance) -> Iterator[Selection]:
    """Two whole arrays of one shape, or the two slices of an array that has just two across an axis."""
    arrays = [array for array in instance.arrays if array.grid.size > 1][:MOST_ARRAYS]
    found = [(x.at(), y.at()) for x, y in combinations(arrays, 2) if x.shape == y.shape]
    for array in (array for array in arrays if len(array.shape) > 1):
        found += [(across(array, k, 0), across(array, k, 1)) for k in array.axes if array.shape[k] == 2]
    return (Selection(instance, two, (), "whole", 2) for two in found)

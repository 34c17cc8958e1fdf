"""Selections of a few cells at a time: cells at a lag, the same place in two arrays, and the pairs of a
group.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, permutations, product

import numpy as np

from conacq.problems.data_selections import edges
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import LETTERS, Loop, Selection, array_formula, lines
from conacq.problems.variables import Cell

LONGEST_LAG = 5
LONGEST_PAIRED_LINE = 100
MOST_PAIRED_CELLS = 700  # their pairs are past the size limit of any kind, which notes that they are left out
_WIDEST_STEP = 8  # across an array, between two cells that are at most a step apart along it
MOST_ARRAYS = 12  # that are paired with each other


def subsets(items: Ints, size: int) -> Ints:
    """All the subsets of a size, one a row, in the order of `items`."""
    if size == 2:
        return items[np.stack(np.triu_indices(len(items), 1), axis=1)]
    flat = np.fromiter(chain.from_iterable(combinations(range(len(items)), size)), dtype=np.int64)
    return items[flat.reshape(-1, size)]


def stencil(firsts: Sequence[Cell], offsets: Sequence[Sequence[int]], axes: Sequence[int]) -> Selection:
    """Cells of some variables that slide together along `axes`. On other axes an offset is a fixed index."""
    loops, room = [], []
    for name, axis in zip(LETTERS, axes, strict=False):
        along = zip(firsts, offsets, strict=True)
        room.append(min(first.variable.shape[axis] - at[axis] for first, at in along if axis < len(at)))
        loops.append(Loop(name, f"range({room[-1]})"))
    indices = np.array(list(np.ndindex(*room)), dtype=np.int64).reshape(math.prod(room), len(axes))
    arguments, columns, subscripts = [], [], []
    for first, at in zip(firsts, offsets, strict=True):
        parts, places = [], []
        for axis, offset in enumerate(at):
            if axis in axes:
                parts.append(f"${LETTERS[axes.index(axis)]} + {offset}")
                places.append(indices[:, axes.index(axis)] + offset)
            else:
                parts.append(str(offset))
                places.append(np.full(len(indices), offset))
        arguments.append(f"{array_formula(first)}[{', '.join(parts) or '()'}]")
        subscripts.append(tuple(parts))
        columns.append(np.broadcast_to(first.grid[tuple(places)], len(indices)))
    cost = 1.5 + 2 * math.log1p(sum(map(sum, offsets)))
    return Selection(
        "",
        "stencil",
        np.stack(columns, axis=1),
        cost,
        tuple(arguments),
        tuple(loops),
        indices,
        subscripts=tuple(subscripts),
    )


def each_cell(first: Cell) -> Selection:
    return stencil([first], [[0] * len(first.indices)], range(len(first.indices)))


def lagged_pairs(instance: Instance) -> list[Selection]:
    """Two cells a short step apart in one array or two, a cell and a scalar, or the ends of an edge.

    The cheapest come first.
    """
    arrays = [first for first in instance.arrays if first.indices]
    found = [each for first in arrays for each in (*_at_lags(first, first), *edges(instance.tables, first))]
    for first, second in permutations(instance.arrays, 2) if len(instance.arrays) <= MOST_ARRAYS else ():
        if len(first.indices) == 2 and len(second.indices) == 1:
            found += _beside_lines(first, second)
        elif first.indices and not second.indices:
            found.append(stencil([first, second], [first.indices, ()], range(len(first.indices))))
        elif first.indices and first.variable.shape == second.variable.shape:
            found += _at_lags(first, second)
    return sorted(found, key=lambda selection: selection.cost)


def _beside_lines(grid: Cell, vector: Cell) -> Iterator[Selection]:
    """Each cell of a grid with the cell of a vector that stands for its row, or for its column."""
    cells = each_cell(grid)
    for axis in (axis for axis, length in enumerate(grid.variable.shape) if length == vector.variable.size):
        groups = np.column_stack([cells.groups, vector.index + cells.indices[:, axis]])
        arguments = (*cells.arguments, f"{array_formula(vector)}[${LETTERS[axis]}]")
        yield replace(
            cells, groups=groups, arguments=arguments, subscripts=(*cells.subscripts, (f"${LETTERS[axis]}",))
        )


def _at_lags(first: Cell, second: Cell) -> Iterator[Selection]:
    lengths = first.variable.shape
    reach = [min(length - 1, _WIDEST_STEP if first is second else 1) for length in lengths]
    for axes in combinations(range(len(lengths)), min(2, len(lengths))):
        for steps in product(*(range(-far, far + 1) if k in axes else [0] for k, far in enumerate(reach))):
            moved = sorted(abs(step) for step in steps if step)
            forwards = steps > (0,) * len(steps) or (not moved and first.index < second.index)
            if forwards and (not moved or moved[0] <= (LONGEST_LAG if len(lengths) == 1 else 2)):
                offsets = [[max(-step, 0) for step in steps], [max(step, 0) for step in steps]]
                yield stencil(
                    [first, second], offsets, [k for k, n in enumerate(lengths) if n > abs(steps[k]) + 1]
                )


def subsets_within(selection: Selection, size: int) -> Selection:
    """Any `size` cells of each group, in the group's order."""
    parts = [groups[:, subsets(np.arange(groups.shape[1]), size)] for _, groups in selection.by_size]
    rows = [
        np.repeat(numbers, part.shape[1]) for (numbers, _), part in zip(selection.by_size, parts, strict=True)
    ]
    names = ("$x", "$y", "$z", "$w")[:size]
    source = (
        f"combinations(flat({selection.arguments[0]}), {size})"
        if size > 1
        else f"flat({selection.arguments[0]})"
    )
    return replace(
        selection,
        groups=np.concatenate([part.reshape(-1, size) for part in parts]),
        arguments=names,
        subscripts=(),
        indices=selection.indices[np.concatenate(rows)],
        inner=f"{selection.inner} for {', '.join(names)} in {source}",
    )


def reordered(selection: Selection, order: Sequence[int]) -> Selection:
    """The same groups with their equal parts in another order."""
    groups = np.asarray(selection.groups)
    return replace(
        selection,
        groups=groups.reshape(len(groups), len(order), groups.shape[1] // len(order))[:, list(order)].reshape(
            groups.shape
        ),
        arguments=tuple(selection.arguments[k] for k in order if selection.arguments),
        subscripts=tuple(selection.subscripts[k] for k in order if selection.subscripts),
    )


def listed_tuples(groups: Ints) -> Selection:
    """Tuples of cells that follow no pattern."""
    return Selection("", "list", groups, 0, indices=np.zeros((len(groups), 0), dtype=np.int64))


def line_pairs(first: Cell, axis: int) -> Selection:
    """Any two cells of a line along an axis, the earlier one first, written by their indices."""
    along = lines(first, axis)
    pairs = subsets(np.arange(first.variable.shape[axis]), 2)
    a, b = LETTERS[len(along.loops)], LETTERS[len(along.loops) + 1]
    names = iter(loop.name for loop in along.loops)
    parts = [
        ":" if k == axis else f"${next(names)}" if n > 1 else "0" for k, n in enumerate(first.variable.shape)
    ]
    subscripts = tuple(tuple(part.replace(":", f"${name}") for part in parts) for name in (a, b))
    arguments = tuple(f"{array_formula(first)}[{', '.join(own)}]" for own in subscripts)
    length = first.variable.shape[axis]
    loops = (*along.loops, Loop(a, f"range({length})"), Loop(b, f"range(${a} + 1, {length})"))
    indices = np.hstack(
        [np.repeat(along.indices, len(pairs), axis=0), np.tile(pairs, (len(along.groups), 1))]
    )
    groups = np.array(along.groups)[:, pairs].reshape(-1, 2)
    return Selection(
        along.phrase, "pairs", groups, along.cost + 1, arguments, loops, indices, subscripts=subscripts
    )


def ordered_pairs(first: Cell) -> Iterator[Selection]:
    """For each axis, each cell with every other one of its line."""
    for axis in (
        axis for axis, length in enumerate(first.variable.shape) if 2 < length <= LONGEST_PAIRED_LINE
    ):
        once, length = line_pairs(first, axis), first.variable.shape[axis]
        *outer, earlier, later = once.loops
        yield replace(
            once,
            groups=np.concatenate([once.groups, np.asarray(once.groups)[:, ::-1]]),
            loops=(*outer, earlier, Loop(later.name, f"range({length})")),
            indices=np.concatenate([once.indices, once.indices[:, [*range(len(outer)), -1, -2]]]),
            inner=f"if ${later.name} != ${earlier.name}",
        )


def related_triples(first: Cell) -> Iterator[Selection]:
    """The cells of a list whose places, counted from 1, are ``a, b, a + b`` or a progression."""
    length, array = first.variable.size, array_formula(first)
    i, j = np.indices((length, length)).reshape(2, -1)
    for wanted, third, text, loop in (
        (i <= j, i + j + 1, "$i + $j + 1", f"range($i, {length - 1} - $i)"),
        (i < j, i + j + 1, "$i + $j + 1", f"range($i + 1, {length - 1} - $i)"),
        (i < j, 2 * j - i, "2 * $j - $i", f"range($i + 1, ({length + 1} + $i) // 2)"),
    ):
        places = np.stack([i, j, third], axis=1)[wanted & (third < length)]
        arguments = tuple(f"{array}[{index}]" for index in ("$i", "$j", text))
        loops = (Loop("i", f"range({length})"), Loop("j", loop))
        yield Selection("", "triples", first.index + places, 4, arguments, loops, places[:, :2])


def pairs(instance: Instance, cells: Ints) -> Iterator[Selection]:
    """The regular pairs among some cells and then, if those cells are not too many, all their pairs."""
    inside = np.isin(np.arange(len(instance.cells)), cells)
    regular = lagged_pairs(instance)
    for first in instance.arrays:
        axes = [axis for axis, length in enumerate(first.variable.shape) if 2 < length <= LONGEST_PAIRED_LINE]
        regular += [line_pairs(first, axis) for axis in axes]
    regular = [each for each in sorted(regular, key=lambda each: each.cost) if inside[each.groups[0]].all()]
    yield from regular
    if len(cells) > 1:
        yield listed_tuples(subsets(cells[:MOST_PAIRED_CELLS], 2))


def numeric_pairs(instance: Instance, wide: bool = False) -> Iterator[Selection]:
    """The pairs of cells that hold numbers and, if `wide`, more than two of them."""
    fitting = [not cell.named and (len(cell.codes) > 2 or not wide) for cell in instance.cells]
    return pairs(instance, np.flatnonzero(fitting))

"""The sets of cells that rules are usually about: rows, columns, blocks, diagonals, windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from conacq.problems.expression import Ints
from conacq.problems.variables import Cell, Variable

Group = tuple[int, ...]

KINDS = ("given", "whole", "slice", "diagonal", "block", "diagonals", "window", "strip")
LONGEST_WINDOW = 7
DEEPEST_SLAB = 3


@dataclass(frozen=True)
class Layout:
    """Groups of cell indices that are alike, such as all the rows of an array.

    `phrase` names them all ("each row of grid"), and `kind` is one of `KINDS`.
    """

    phrase: str
    kind: str
    groups: tuple[Group, ...]


def find_layouts(cells: Sequence[Cell], given: Sequence[Sequence[Cell]] = ()) -> list[Layout]:
    """The user's groups and the regular layouts, each once, in the order of `KINDS`."""
    found = [
        Layout(f"the group {', '.join(map(str, group))}", "given", (tuple(cell.index for cell in group),))
        for group in given
    ]
    for _, members in groupby(cells, key=lambda cell: cell.variable.name):
        first, *_rest = members
        variable = first.variable
        if variable.shape:
            found += _of_array(variable, first.index + np.arange(variable.size).reshape(variable.shape))
    found += _across_variables(cells)
    unique: dict[frozenset[Group], Layout] = {}
    for layout in sorted(found, key=lambda layout: KINDS.index(layout.kind)):
        groups = tuple(group for group in layout.groups if len(group) > 1)
        if groups:
            unique.setdefault(frozenset(groups), Layout(layout.phrase, layout.kind, groups))
    return list(unique.values())


def _layout(phrase: str, kind: str, groups: Iterable[Ints]) -> Layout:
    return Layout(phrase, kind, tuple(tuple(group.ravel().tolist()) for group in groups))


def _across_variables(cells: Sequence[Cell]) -> Iterator[Layout]:
    alike: dict[object, list[Cell]] = {}
    for cell in cells:
        alike.setdefault(cell.named, []).append(cell)
        alike.setdefault(id(cell.codes), []).append(cell)
    for members in alike.values():
        names = list(dict.fromkeys(cell.variable.name for cell in members))
        if len(names) > 1:
            yield Layout(f"all of {', '.join(names)}", "whole", (tuple(cell.index for cell in members),))


def _of_array(variable: Variable, grid: Ints) -> Iterator[Layout]:
    name = variable.name
    yield _layout(name, "whole", [grid])
    for axis in reversed(range(grid.ndim)):
        length = grid.shape[axis]
        lines = np.moveaxis(grid, axis, -1).reshape(-1, length)
        line = ("column", "row")[axis] if grid.ndim == 2 else f"line along axis {axis}"
        yield _layout(f"each {line} of {name}", "slice", lines)
        where = f"of {name}" if grid.ndim == 1 else f"in a {line} of {name}"
        for size in range(2, min(LONGEST_WINDOW, length - 1) + 1):
            windows = sliding_window_view(lines, size, axis=1).reshape(-1, size)
            yield _layout(f"any {size} consecutive cells {where}", "window", windows)
    if grid.ndim > 1:
        yield from _slabs(name, grid)
    if grid.ndim <= 2:
        yield from _blocks(name, grid)
    if grid.ndim == 2:
        yield from _diagonals(name, grid)


def _slabs(name: str, grid: Ints) -> Iterator[Layout]:
    """Slices that fix one index, and runs of such slices."""
    stacks = {
        ("row", "column")[axis] if grid.ndim == 2 else f"slice across axis {axis}": np.moveaxis(grid, axis, 0)
        for axis in range(grid.ndim)
    }
    if grid.ndim > 2:
        stacks[f"line along axis {grid.ndim - 1}"] = grid.reshape(-1, grid.shape[-1])
    for part, stack in stacks.items():
        yield _layout(f"each {part} of {name}", "slice", stack)
        noun, _, rest = part.partition(" ")
        for depth in range(2, min(DEEPEST_SLAB, len(stack) - 1) + 1):
            runs = [stack[start : start + depth] for start in range(len(stack) - depth + 1)]
            yield _layout(f"any {depth} consecutive {f'{noun}s {rest}'.strip()} of {name}", "window", runs)


def _blocks(name: str, grid: Ints) -> Iterator[Layout]:
    divisors = [[size for size in range(1, length + 1) if length % size == 0] for length in grid.shape]
    for sizes in sorted(product(*divisors), key=lambda sizes: max(sizes) / min(sizes)):
        starts = product(*(range(0, length, size) for length, size in zip(grid.shape, sizes, strict=True)))
        tiles = [grid[tuple(slice(a, a + size) for a, size in zip(at, sizes, strict=True))] for at in starts]
        thin = grid.ndim == 2 and any(
            size in (1, length) for size, length in zip(sizes, grid.shape, strict=True)
        )
        block = f"block of {sizes[0]} cells" if grid.ndim == 1 else f"{sizes[0]}×{sizes[1]} block"
        yield _layout(f"each {block} of {name}", "strip" if thin else "block", tiles)


def _diagonals(name: str, grid: Ints) -> Iterator[Layout]:
    rows, columns = grid.shape
    for word, view in (("diagonal", grid), ("anti-diagonal", grid[:, ::-1])):
        if rows == columns:
            yield _layout(f"the main {word} of {name}", "diagonal", [view.diagonal()])
        yield _layout(f"each {word} of {name}", "diagonals", map(view.diagonal, range(1 - rows, columns)))

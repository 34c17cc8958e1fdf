"""The sets of cells that rules are usually about: rows, columns, blocks, diagonals and windows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from conacq.problems.expression import Ints
from conacq.problems.places import cells_formula, name_formula
from conacq.problems.variables import Cell

Group = tuple[int, ...]

# The length of the description of each shape of selection, in nats. The usual ones are short.
COSTS = {
    "given": 1,
    "whole": 1,
    "slice": 1.5,
    "data": 2,
    "diagonal": 3,
    "block": 3,
    "diagonals": 4,
    "window": 4,
    "strip": 5,
}
LONGEST_WINDOW = 7
DEEPEST_SLAB = 3
LETTERS = "ijklmn"


@dataclass(frozen=True)
class Loop:
    """``for name in source``.

    If its values are no numbers, `texts` gives the formula of each by its index.
    """

    name: str
    source: str
    texts: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Selection:
    """Groups of cell indices that are alike, such as all the rows of an array.

    Attributes
    ----------
    phrase, shape
        Their name in words, such as "each row of grid", and a word for the pattern, such as "slice".
    arguments
        The formula of a group, or of each of its equal parts, in which ``$i`` stands for a loop variable. A
        selection without them is a plain list of groups.
    loops, indices
        The loops over the groups, and for each group a row with the values of the loop variables.
    inner
        Further loops and tests, whose variables have no column in `indices`.
    subscripts, around
        For each argument its subscripts, and the formula in which ``@`` stands for the array with those. They
        pick the same part of an array in the data.
    numbers
        By its formula, each number that the data has for each group.
    """

    phrase: str
    shape: str
    groups: Sequence[Group] | Ints
    cost: float
    arguments: tuple[str, ...] = ()
    loops: tuple[Loop, ...] = ()
    indices: Ints = field(default_factory=lambda: np.zeros((1, 0), dtype=np.int64))
    inner: str = ""
    subscripts: tuple[tuple[str, ...], ...] = ()
    around: str = "@"
    numbers: Mapping[str, Ints] = field(default_factory=dict)

    @cached_property
    def by_size(self) -> list[tuple[Ints, Ints]]:
        """For each size of group, the numbers of those groups and an array with one a row."""
        if isinstance(self.groups, np.ndarray):
            return [(np.arange(len(self.groups)), self.groups)]
        sizes = np.array(list(map(len, self.groups)))
        numbers = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        return [(own, np.array([self.groups[k] for k in own.tolist()])) for own in numbers]

    def can_fix(self, columns: Sequence[int]) -> bool:
        """Whether some loops can be fixed: not if they depend on one that stays."""
        free = [f"${loop.name}" for place, loop in enumerate(self.loops) if place not in columns]
        return not any(name in self.loops[place].source for place in columns for name in free)

    def times(self, loop: Loop, values: Sequence[int]) -> "Selection":
        """Each group once for each value of one more loop."""
        rows = np.repeat(np.arange(len(self.groups)), len(values))
        groups = (
            self.groups[rows]
            if isinstance(self.groups, np.ndarray)
            else [self.groups[k] for k in rows.tolist()]
        )
        indices = np.column_stack([self.indices[rows], np.tile(values, len(self.groups))])
        return replace(self, groups=groups, loops=(*self.loops, loop), indices=indices)


def escaped(formula: str) -> str:
    """A user's text as part of a formula with loop variables."""
    return formula.replace("$", "$$")


def array_formula(first: Cell) -> str:
    return escaped(name_formula(first.variable.name))


def regular_selections(
    cells: Sequence[Cell], given: Sequence[Sequence[Cell]], further: Iterable[Selection]
) -> list[Selection]:
    """The user's groups, the regular selections and some further ones, each once, the cheapest first."""
    found = [_single(f"the group {', '.join(map(str, group))}", "given", group) for group in given]
    for first in cells:
        if first.indices and not any(first.indices):
            found += _of_array(first)
    found += [*_across_variables(cells), *further]
    unique: dict[frozenset[Group], Selection] = {}
    for selection in sorted(found, key=lambda selection: selection.cost):
        if len(selection.groups) and len(selection.groups[0]) > 1:
            unique.setdefault(frozenset(selection.groups), selection)
    return list(unique.values())


def _single(phrase: str, shape: str, cells: Sequence[Cell]) -> Selection:
    group = tuple(cell.index for cell in cells)
    return Selection(phrase, shape, [group], COSTS[shape], (escaped(cells_formula(cells)),))


def _across_variables(cells: Sequence[Cell]) -> Iterator[Selection]:
    alike: dict[object, list[Cell]] = {}
    for cell in cells:
        alike.setdefault(cell.named, []).append(cell)
        alike.setdefault(id(cell.codes), []).append(cell)
    for members in alike.values():
        names = list(dict.fromkeys(cell.variable.name for cell in members))
        if len(names) > 1:
            whole = _single(f"all of {', '.join(names)}", "whole", members)
            yield replace(whole, arguments=(escaped(f"[{', '.join(map(name_formula, names))}]"),))


def boxes(first: Cell, phrase: str, shape: str, sizes: Sequence[int], tiled: bool = False) -> Selection:
    """The boxes of some sizes in an array: at every place or, if `tiled`, side by side."""
    grid, parts, starts = first.grid, [], []
    loops: list[Loop] = []
    for size, length in zip(sizes, grid.shape, strict=True):
        starts.append(range(0, length - size + 1, size if tiled else 1))
        name = LETTERS[len(loops)]
        if size == length:
            parts.append(":")
            continue
        parts.append(f"${name}" if size == 1 else f"${name}:${name} + {size}")
        stop = length if tiled else starts[-1].stop
        loops.append(Loop(name, f"range(0, {stop}, {size})" if tiled and size > 1 else f"range({stop})"))
    corners = np.array(list(product(*starts)))
    box = (grid - first.index)[tuple(map(slice, sizes))].ravel()
    groups = list(map(tuple, (grid[tuple(corners.T)][:, None] + box).tolist()))
    argument = array_formula(first) + (f"[{', '.join(parts)}]" if loops else "")
    indices = corners[:, [part != ":" for part in parts]]
    return Selection(
        phrase, shape, groups, COSTS[shape], (argument,), tuple(loops), indices, subscripts=(tuple(parts),)
    )


def lines(first: Cell, axis: int, window: int | None = None) -> Selection:
    """The lines of an array along one axis, or their windows of some size."""
    name, lengths = first.variable.name, first.variable.shape
    sizes = [(window or length) if k == axis else 1 for k, length in enumerate(lengths)]
    line = ("column", "row")[axis] if len(lengths) == 2 else f"line along axis {axis}"
    if window:
        where = f"of {name}" if len(lengths) == 1 else f"in a {line} of {name}"
        return boxes(first, f"any {window} consecutive cells {where}", "window", sizes)
    if len(lengths) == 1:
        return boxes(first, name, "whole", sizes)
    return boxes(first, f"each {line} of {name}", "slice", sizes)


def _of_array(first: Cell) -> Iterator[Selection]:
    lengths = first.variable.shape
    yield boxes(first, first.variable.name, "whole", lengths)
    for axis in reversed(range(len(lengths))):
        yield lines(first, axis)
        for size in range(2, min(LONGEST_WINDOW, lengths[axis] - 1) + 1):
            yield lines(first, axis, size)
    if len(lengths) > 1:
        yield from _slabs(first)
    if len(lengths) <= 2:
        yield from _blocks(first)
    if len(lengths) == 2:
        yield from _diagonals(first)


def _slabs(first: Cell) -> Iterator[Selection]:
    """Slices that fix one index, and runs of such slices or of lines."""
    name, lengths = first.variable.name, first.variable.shape
    for axis, length in enumerate(lengths):
        noun, where = (
            (("row", "column")[axis], "") if len(lengths) == 2 else ("slice", f" across axis {axis}")
        )
        for depth in range(1, min(DEEPEST_SLAB, length - 1) + 1):
            sizes = [depth if k == axis else other for k, other in enumerate(lengths)]
            if depth == 1:
                yield boxes(first, f"each {noun}{where} of {name}", "slice", sizes)
            else:
                yield boxes(first, f"any {depth} consecutive {noun}s{where} of {name}", "window", sizes)
    for depth in range(2, DEEPEST_SLAB + 1) if len(lengths) > 2 else ():
        width = depth * lengths[-1]
        starts = np.arange(0, first.variable.size - width + 1, lengths[-1])[:, None]
        yield Selection(
            f"any {depth} consecutive lines along axis {len(lengths) - 1} of {name}",
            "window",
            list(map(tuple, (first.index + starts + np.arange(width)).tolist())),
            COSTS["window"],
            (f"flat({array_formula(first)})[$i:$i + {width}]",),
            (Loop("i", f"range(0, {first.variable.size - width + 1}, {lengths[-1]})"),),
            starts,
        )


def _blocks(first: Cell) -> Iterator[Selection]:
    lengths = first.variable.shape
    divisors = [[size for size in range(1, length + 1) if length % size == 0] for length in lengths]
    for sizes in sorted(product(*divisors), key=lambda sizes: max(sizes) / min(sizes)):
        thin = len(sizes) == 2 and any(
            size in (1, length) for size, length in zip(sizes, lengths, strict=True)
        )
        block = f"block of {sizes[0]} cells" if len(sizes) == 1 else f"{sizes[0]}×{sizes[1]} block"
        yield boxes(
            first, f"each {block} of {first.variable.name}", "strip" if thin else "block", sizes, True
        )


def _diagonals(first: Cell) -> Iterator[Selection]:
    name, array, (rows, columns) = first.variable.name, array_formula(first), first.variable.shape
    offsets = range(2 - rows, columns - 1)
    for word, view, column in (
        ("diagonal", first.grid, "{}"),
        ("anti-diagonal", first.grid[:, ::-1], "{1} - ({0})"),
    ):
        if rows == columns:
            main = f"[{array}[$k, {column.format('$k', columns - 1)}] for $k in range({rows})]"
            yield Selection(
                f"the main {word} of {name}",
                "diagonal",
                [tuple(view.diagonal().tolist())],
                COSTS["diagonal"],
                (main,),
            )
        along = f"range(max(0, -$d), min({rows}, {columns} - $d))"
        yield Selection(
            f"each {word} of {name}",
            "diagonals",
            [tuple(view.diagonal(offset).tolist()) for offset in offsets],
            COSTS["diagonals"],
            (f"[{array}[$k, {column.format('$k + $d', columns - 1)}] for $k in {along}]",),
            (Loop("d", f"range({offsets.start}, {offsets.stop})"),),
            np.array(offsets)[:, None],
        )

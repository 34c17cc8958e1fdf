"""The groups of cells that rules are usually about: rows, columns, blocks, diagonals and windows."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import NONE, WHOLE, Operand, Term, constant, loop, node, var
from conacq.problems.data_selections import data_groups
from conacq.problems.instance import Instance
from conacq.problems.places import cells_term
from conacq.problems.selections import COSTS, LETTERS, Selection
from conacq.problems.variables import Array, Cell

LONGEST_WINDOW = 7
DEEPEST_SLAB = 3


def regular_groups(instance: Instance, given: Sequence[Sequence[Cell]]) -> list[Selection]:
    """The user's groups, the regular ones and those of the data, each once, the cheapest first."""
    arrays = [array for array in instance.arrays if array.shape]
    found = [
        _groups(instance, f"the group {', '.join(map(str, each))}", "given", cells_term(each))
        for each in given
    ]
    found += [each for array in arrays for each in _of_array(instance, array)]
    found += [
        *_across_variables(instance),
        *(each for array in arrays for each in data_groups(instance, array)),
    ]
    unique: dict[Hashable, Selection] = {}
    for selection in sorted(found, key=lambda selection: selection.cost):
        if selection.count and selection.sizes[0] > 1:
            key = frozenset(group.tobytes() for _, table in selection.by_size for group in table)
            unique.setdefault(key, selection)
    return list(unique.values())


def _groups(
    instance: Instance, phrase: str, shape: str, cells: Term, loops: Sequence[Term] = ()
) -> Selection:
    return Selection(instance, (cells,), tuple(loops), shape, COSTS[shape], phrase)


def _across_variables(instance: Instance) -> Iterator[Selection]:
    alike: dict[object, list[Array]] = {}
    for array in instance.arrays:
        alike.setdefault(array.named, []).append(array)
        alike.setdefault(id(array.codes), []).append(array)
    for arrays in (arrays for arrays in alike.values() if len(arrays) > 1):
        phrase = f"all of {', '.join(array.name for array in arrays)}"
        yield _groups(instance, phrase, "whole", constant([array.at() for array in arrays]))


def boxes(
    instance: Instance, array: Array, phrase: str, shape: str, sizes: Sequence[int], tiled: bool = False
) -> Selection:
    """The boxes of some sizes in an array: at every place or, if `tiled`, side by side."""
    keys, loops = [], list[Term]()
    for size, length in zip(sizes, array.shape, strict=True):
        index = var(LETTERS[len(loops)])
        keys.append(
            WHOLE
            if size == length
            else index
            if size == 1
            else node("slice", index, node("+", index, size), NONE)
        )
        if size < length:
            ends = (0, length, size) if tiled and size > 1 else (length - size + 1,)
            loops.append(loop(index.text, node("range", *ends)))
    return _groups(instance, phrase, shape, array.at(*keys) if loops else array.at(), loops)


def lines(instance: Instance, array: Array, axis: int, window: int | None = None) -> Selection:
    """The lines of an array along one axis, or their windows of some size."""
    name, lengths = array.name, array.shape
    sizes = [(window or length) if k == axis else 1 for k, length in enumerate(lengths)]
    line = ("column", "row")[axis] if len(lengths) == 2 else f"line along axis {axis}"
    if window:
        where = f"of {name}" if len(lengths) == 1 else f"in a {line} of {name}"
        return boxes(instance, array, f"any {window} consecutive cells {where}", "window", sizes)
    if len(lengths) == 1:
        return boxes(instance, array, name, "whole", sizes)
    return boxes(instance, array, f"each {line} of {name}", "slice", sizes)


def long_lines(instance: Instance, shortest: int) -> Iterator[tuple[Array, Selection]]:
    """The lines of each array along each axis of at least some length."""
    for array in instance.arrays:
        yield from ((array, lines(instance, array, k)) for k in array.axes if array.shape[k] >= shortest)


def _of_array(instance: Instance, array: Array) -> Iterator[Selection]:
    yield boxes(instance, array, array.name, "whole", array.shape)
    for axis in reversed(array.axes):
        yield lines(instance, array, axis)
        for size in range(2, min(LONGEST_WINDOW, array.shape[axis] - 1) + 1):
            yield lines(instance, array, axis, size)
    if len(array.shape) > 1:
        yield from _slabs(instance, array)
    if len(array.shape) <= 2:
        yield from _blocks(instance, array)
    if len(array.shape) == 2:
        yield from _diagonals(instance, array)


def _slabs(instance: Instance, array: Array) -> Iterator[Selection]:
    """Slices that fix one index, and runs of such slices or of lines."""
    name, lengths = array.name, array.shape
    for axis, length in enumerate(lengths):
        noun, where = (
            (("row", "column")[axis], "") if len(lengths) == 2 else ("slice", f" across axis {axis}")
        )
        for depth in range(1, min(DEEPEST_SLAB, length - 1) + 1):
            sizes = [depth if k == axis else other for k, other in enumerate(lengths)]
            if depth == 1:
                yield boxes(instance, array, f"each {noun}{where} of {name}", "slice", sizes)
            else:
                yield boxes(
                    instance, array, f"any {depth} consecutive {noun}s{where} of {name}", "window", sizes
                )
    if len(lengths) > 2:
        for depth in range(2, DEEPEST_SLAB + 1):
            width = depth * lengths[-1]
            yield _groups(
                instance,
                f"any {depth} consecutive lines along axis {len(lengths) - 1} of {name}",
                "window",
                formula("flat(x)[i:i + width]", x=array.at(), width=width),
                [loop("i", node("range", 0, array.grid.size - width + 1, lengths[-1]))],
            )


def _blocks(instance: Instance, array: Array) -> Iterator[Selection]:
    divisors = [[size for size in range(1, length + 1) if length % size == 0] for length in array.shape]
    for sizes in sorted(product(*divisors), key=lambda sizes: max(sizes) / min(sizes)):
        thin = len(sizes) == 2 and any(
            size in (1, length) for size, length in zip(sizes, array.shape, strict=True)
        )
        block = f"block of {sizes[0]} cells" if len(sizes) == 1 else f"{sizes[0]}×{sizes[1]} block"
        yield boxes(
            instance, array, f"each {block} of {array.name}", "strip" if thin else "block", sizes, True
        )


def _diagonals(instance: Instance, array: Array) -> Iterator[Selection]:
    rows, columns = array.shape
    sizes: dict[str, Operand] = {"x": array.at(), "rows": rows, "columns": columns, "last": columns - 1}
    offsets = clauses("for d in range(low, high)", low=2 - rows, high=columns - 1)
    along = "for k in range(max(0, -d), min(rows, columns - d))"
    for word, main, other in (
        ("diagonal", "[x[k, k] for k in range(rows)]", f"[x[k, k + d] {along}]"),
        ("anti-diagonal", "[x[k, last - k] for k in range(rows)]", f"[x[k, last - (k + d)] {along}]"),
    ):
        if rows == columns:
            yield _groups(instance, f"the main {word} of {array.name}", "diagonal", formula(main, **sizes))
        yield _groups(instance, f"each {word} of {array.name}", "diagonals", formula(other, **sizes), offsets)

"""The groups of cells that rules are usually about: rows, columns, blocks, diagonals and windows."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from conacq.formulas.parsing import formula
from conacq.formulas.term import NONE, WHOLE, Operand, Term, constant, loop, node, var
from conacq.problems.data_selections import data_groups
from conacq.problems.instance import Instance
from conacq.problems.places import cells_term
from conacq.problems.selections import COSTS, LETTERS, Selection
from conacq.problems.variables import Array, Cell

_LONGEST_WINDOW = 7
_DEEPEST_SLAB = 3


def regular_groups(instance: Instance, given: Sequence[Sequence[Cell]]) -> list[Selection]:
    """The user's groups, the regular ones and those of the data, each once, the cheapest first."""
    arrays = [array for array in instance.arrays if array.shape]
    found = [_groups(instance, f"the group {', '.join(map(str, k))}", "given", cells_term(k)) for k in given]
    for array in arrays:
        found += [*_slices(instance, array), *_blocks(instance, array), *_diagonals(instance, array)]
    found += _across_variables(instance)
    found += [each for array in arrays for each in data_groups(instance, array)]
    unique: dict[Hashable, Selection] = {}
    for selection in sorted(found, key=lambda selection: selection.cost):
        if selection.count and selection.sizes[0] > 1:
            key = frozenset(group.tobytes() for _, table in selection.by_size for group in table)
            unique.setdefault(key, selection)
    return list(unique.values())


def _groups(instance: Instance, phrase: str, shape: str, cells: Term, *loops: Term) -> Selection:
    return Selection(instance, (cells,), loops, shape, COSTS[shape], phrase)


def _across_variables(instance: Instance) -> Iterator[Selection]:
    """All the variables of one sort, and all those with one domain."""
    alike: dict[object, list[Array]] = {}
    for array in instance.arrays:
        alike.setdefault(array.named, []).append(array)
        alike.setdefault(id(array.codes), []).append(array)
    for arrays in (arrays for arrays in alike.values() if len(arrays) > 1):
        phrase = f"all of {', '.join(array.name for array in arrays)}"
        whole = _groups(instance, phrase, "whole", constant([array.at() for array in arrays]))
        # Variables with different domains are seldom of one kind.
        yield replace(whole, cost=whole.cost + 0.5 * (len({id(array.codes) for array in arrays}) > 1))


def _boxes(instance: Instance, array: Array, phrase: str, shape: str, sizes: Sequence[int]) -> Selection:
    """The boxes of some sizes in an array. Windows lie at every place, and others side by side."""
    keys, loops = [], list[Term]()
    for size, length in zip(sizes, array.shape, strict=True):
        if size == length:
            keys.append(WHOLE)
            continue
        index = var(LETTERS[len(loops)])
        keys.append(index if size == 1 else node("slice", index, node("+", index, size), NONE))
        starts = [length - size + 1] if shape == "window" or size == 1 else [0, length, size]
        loops.append(loop(index.text, node("range", *starts)))
    return _groups(instance, phrase, shape, array.at(*keys) if loops else array.at(), *loops)


def lines(instance: Instance, array: Array, axis: int, window: int | None = None) -> Selection:
    """The lines of an array along one axis, or their windows of some size."""
    sizes = [(window or length) if k == axis else 1 for k, length in enumerate(array.shape)]
    line = slice_name(array, 1 - axis) if len(sizes) == 2 else f"line along axis {axis} of {array.name}"
    if window:
        where = f"of {array.name}" if len(sizes) == 1 else f"in a {line}"
        return _boxes(instance, array, f"any {window} consecutive cells {where}", "window", sizes)
    if len(sizes) == 1:
        return _boxes(instance, array, array.name, "whole", sizes)
    return _boxes(instance, array, f"each {line}", "slice", sizes)


def slice_name(array: Array, axis: int, ending: str = "") -> str:
    """Such as "row of grid" for a slice across an axis. The `ending` makes it plural."""
    if len(array.shape) == 2:
        return f"{('row', 'column')[axis]}{ending} of {array.name}"
    return f"slice{ending} across axis {axis} of {array.name}"


def _slices(instance: Instance, array: Array) -> Iterator[Selection]:
    """The whole array, its lines and its slices, and short runs of its cells, slices and lines."""
    yield _boxes(instance, array, array.name, "whole", array.shape)
    for axis in reversed(array.axes):
        yield lines(instance, array, axis)
        for size in range(2, min(_LONGEST_WINDOW + 1, array.shape[axis])):
            yield lines(instance, array, axis, size)
    for axis, depth in product(array.axes, range(1, _DEEPEST_SLAB + 1)):
        sizes = [depth if k == axis else length for k, length in enumerate(array.shape)]
        if depth == 1:
            yield _boxes(instance, array, f"each {slice_name(array, axis)}", "slice", sizes)
        elif depth < array.shape[axis]:
            phrase = f"any {depth} consecutive {slice_name(array, axis, 's')}"
            yield _boxes(instance, array, phrase, "window", sizes)
    if len(array.shape) > 2:
        for depth in range(2, _DEEPEST_SLAB + 1):
            width = depth * array.shape[-1]
            phrase = f"any {depth} consecutive lines along axis {array.axes[-1]} of {array.name}"
            starts = loop("i", node("range", 0, array.grid.size - width + 1, array.shape[-1]))
            cells = formula("flat(x)[i:i + width]", x=array.at(), width=width)
            yield _groups(instance, phrase, "window", cells, starts)


def _blocks(instance: Instance, array: Array) -> Iterator[Selection]:
    if len(array.shape) > 2:
        return
    divisors = [[size for size in range(1, length + 1) if length % size == 0] for length in array.shape]
    for sizes in sorted(product(*divisors), key=lambda sizes: max(sizes) / min(sizes)):
        is_thin = len(sizes) == 2 and any(sizes[k] in (1, array.shape[k]) for k in array.axes)
        block = f"block of {sizes[0]} cells" if len(sizes) == 1 else f"{sizes[0]}×{sizes[1]} block"
        yield _boxes(instance, array, f"each {block} of {array.name}", "strip" if is_thin else "block", sizes)


def _diagonals(instance: Instance, array: Array) -> Iterator[Selection]:
    if len(array.shape) != 2:
        return
    rows, columns = array.shape
    parts: dict[str, Operand] = {"x": array.at(), "rows": rows, "columns": columns, "last": columns - 1}
    offsets = loop("d", node("range", 2 - rows, columns - 1))
    for word, column in (("diagonal", "{}"), ("anti-diagonal", "last - ({})")):
        main = f"[x[k, {column.format('k')}] for k in range(rows)]"
        other = f"[x[k, {column.format('k + d')}] for k in range(max(0, -d), min(rows, columns - d))]"
        if rows == columns:
            yield _groups(instance, f"the main {word} of {array.name}", "diagonal", formula(main, **parts))
        yield _groups(instance, f"each {word} of {array.name}", "diagonals", formula(other, **parts), offsets)

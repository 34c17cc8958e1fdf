"""Tables of one example a row, with an optional header and an optional label column."""

import math
import re
from collections.abc import Sequence
from itertools import chain, product

from conacq import limits
from conacq.errors import InputError
from conacq.files import spelling
from conacq.files.batches import Array, Batch, Objects, check_cells, objects
from conacq.files.blocks import Block, rectangle, texts_of, trimmed, usual_width
from conacq.files.options import Options
from conacq.files.sheets import Row
from conacq.files.spelling import fold, whole
from conacq.files.storage import at

_INDEXED = re.compile(r"([^][]*[^][ ]) ?((?:\[[^][]+\])+)")
_NUMBERED = re.compile(r"(.*?[^\d_ ])[_ ]?(\d+(?:_\d+)*)")


def read_rows(blocks: Sequence[Block], options: Options, header: bool) -> list[Batch]:
    """A batch for each table of a sheet. An empty row does not end a table, but a new header does."""
    names = texts_of([blocks[0].first])
    header_rows = 1 if header else 0
    tables: list[Block] = []
    for block in blocks:
        starts = bool(block.rows) and (
            texts_of([block.first]) == names if header else block.label != blocks[0].label
        )
        if starts or not tables:
            tables.append(Block(block.sheet, block.titles, list(block.rows)))
        elif block.titles and block.rows and block.label not in (None, tables[-1].label):
            tables.append(Block(block.sheet, block.titles, tables[-1].rows[:header_rows] + block.rows))
        else:
            tables[-1].rows += block.titles + block.rows
    return [_read_table(table, options, header) for table in tables if len(table.rows) > header_rows]


def variable_of(header: str, options: Options) -> tuple[str, tuple[str, ...]]:
    """The variable and the indices in a header such as ``grid[0,1]``, or ``x2`` if ``x`` is stated."""
    if not options.find(header):
        if match := _INDEXED.fullmatch(header):
            return match[1], tuple(part.strip() for part in re.split(r",|\]\[", match[2][1:-1]))
        if (match := _NUMBERED.fullmatch(header)) and options.find(match[1]):
            return match[1], tuple(match[2].split("_"))
    return header, ()


def has_label_header(block: Block) -> bool:
    return any(spelling.letters(cell) in spelling.LABEL_HEADERS for cell in block.first)


def ends_in_labels(lines: Sequence[Sequence[str]]) -> bool:
    """Whether the last column holds labels, and the others hold something else."""
    if len(lines[0]) < 2 or not _are_labels(texts_of(line[-1:] for line in lines)):
        return False
    return not _are_labels(texts_of(line[:-1] for line in lines))


def _are_labels(texts: set[str]) -> bool:
    return all(spelling.label(text) is not None for text in texts) and bool(texts)


def _read_table(table: Block, options: Options, header: bool) -> Batch:
    place, rows = table.sheet.place, table.rows[1:] if header else table.rows
    names = trimmed(table.rows[0].cells) if header else None
    width = usual_width(rows) if names is None else len(names)
    lines = rectangle(table.sheet, rows, width)
    cells = objects(chain.from_iterable(lines), len(rows), width)
    with at(place):
        check_cells(width - 1 if width == limits.CELLS + 1 else width)
        column = _bare_label(lines, options) if names is None else _headed_label(names, cells, options)
        kept = [k for k in range(width) if k != column]
        if names is None:
            arrays = _by_position(cells[:, kept], options)
        else:
            if not names[0] and len(set(cells[:, 0])) == len(rows):
                kept = kept[1:]  # the index that pandas writes
            arrays = _by_header({k: names[k] for k in kept}, cells, options)
    labels = [table.label] * len(rows) if column is None else _labels(place, rows, column)
    return Batch(place, [f"{place}, row {row.number}" for row in rows], labels, arrays)


def _labels(place: str, rows: Sequence[Row], column: int) -> list[bool | None]:
    meanings = {text: spelling.label(text) for text in {row.cells[column] for row in rows}}
    for number, cells in rows:
        if meanings[cells[column]] is None:
            raise InputError(
                f"{place}, row {number}: the label is {cells[column][:40]!r}; write yes or no, 1 or 0, or "
                "say --label-column none if the column is a variable"
            )
    return [meanings[row.cells[column]] for row in rows]


def _bare_label(lines: Sequence[Sequence[str]], options: Options) -> int | None:
    last = len(lines[0]) - 1
    if options.size:
        return last if last == options.size else None
    if options.label_column == "none":
        return None
    if ends_in_labels(lines):
        return last
    if last and _are_labels(texts_of(line[-1:] for line in lines)):
        raise InputError(
            f"the last column may be a label or a value; give the size of an example, as --shape {last} "
            f"or --shape {last + 1}"
        )
    return None


def _headed_label(names: Sequence[str], cells: Objects, options: Options) -> int | None:
    if options.label_column == "none":
        return None
    if options.label_column is not None:
        if fold(options.label_column) not in (folded := list(map(fold, names))):
            raise InputError(f"--label-column is {options.label_column}, but no column has that header")
        return folded.index(fold(options.label_column))
    sure, perhaps = [], []
    for k, name in enumerate(names):
        if name and not options.find(variable_of(name, options)[0]):
            texts = set(cells[:, k])
            if spelling.letters(name) in spelling.LABEL_HEADERS:
                known = sum(spelling.label(text) is not None for text in cells[:, k])
                numbers = any(whole(text) not in (None, 0, 1) for text in texts)
                if 2 * known >= len(cells) and not numbers:
                    sure.append(k)
                if len(set(map(fold, texts))) == 2 and not numbers:
                    perhaps.append(k)
            elif all(spelling.verdict(text) is not None for text in texts):
                sure.append(k)
            elif _are_labels(texts) and all(len(text) > 1 and text.isalpha() for text in texts):
                perhaps.append(k)
    if len(sure) == 1:
        return sure[0]
    if options.size == len(names) - 1 and not options.find(variable_of(names[-1], options)[0]):
        return len(names) - 1 if _are_labels(set(cells[:, -1])) else None
    if sure or len(perhaps) == 1:
        name = names[(sure or perhaps)[-1]]
        raise InputError(
            f"column {name} may mark the solutions or be a variable; say --label-column {name!r} or "
            "--label-column none"
        )
    return None


def _by_position(cells: Objects, options: Options) -> dict[str, Array]:
    count, width = cells.shape
    if options.size not in (0, width):
        raise InputError(f"a row has {width} values, but an example has {options.size}")
    arrays, start = {}, 0
    for name, shape in (options.shapes or {options.array_name(1): (width,)}).items():
        arrays[name] = Array(cells[:, start : start + math.prod(shape)].reshape(count, *shape))
        start += math.prod(shape)
    return arrays


def _by_header(names: dict[int, str], cells: Objects, options: Options) -> dict[str, Array]:
    if not names:
        raise InputError("the table has no column of values")
    variables: dict[str, dict[tuple[str, ...], int]] = {}
    for column, header in names.items():
        name, indices = variable_of(header, options)
        if not name:
            raise InputError(f"column {column + 1} has no header")
        if variables.setdefault(name, {}).setdefault(indices, column) != column:
            raise InputError(f"two columns have the header {header}")
    plain = all(columns.keys() == {()} for columns in variables.values())
    if options.array_shape and plain and not any(map(options.find, variables)):
        [(name, array)] = _by_position(cells[:, list(names)], options).items()
        headed = len(array.shape) == 1 and not all(map(_NUMBERED.fullmatch, names.values()))
        return {name: Array(array.values, (tuple(names.values()),) if headed else ())}
    return {name: _array(name, columns, cells) for name, columns in variables.items()}


def _array(name: str, columns: dict[tuple[str, ...], int], cells: Objects) -> Array:
    """Gather the columns of one variable. Indices other than 0, 1, 2, ... become its headings."""
    depths = set(map(len, columns))
    if len(depths) > 1 or max(depths) > limits.AXES:
        raise InputError(f"the headers of {name} need the same number of indices, at most {limits.AXES}")
    axes = [tuple(dict.fromkeys(texts)) for texts in zip(*columns, strict=True)]
    axes = [
        axis if None in map(whole, axis) else tuple(sorted(axis, key=lambda text: whole(text) or 0))
        for axis in axes
    ]
    order = []
    for indices in product(*axes):
        if indices not in columns:
            raise InputError(f"the header has no column {name}[{','.join(indices)}]")
        order.append(columns[indices])
    headings = tuple(None if list(map(whole, axis)) == [*range(len(axis))] else axis for axis in axes)
    return Array(cells[:, order].reshape(len(cells), *map(len, axes)), headings)

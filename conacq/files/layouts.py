"""Read tables whose layout is known: one example a row, one a grid, or as MiniZinc prints them."""

import math
import re
from collections.abc import Sequence
from itertools import chain, groupby, product

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.files.batches import Batch, Objects, ReadingOptions, Stack, numbered, objects, show_shape
from conacq.files.blocks import RowBlock, texts_of
from conacq.files.dates import day_places
from conacq.files.grid import CellGrid, axes_of, labelled
from conacq.files.sheets import Sheet
from conacq.files.spelling import LABEL_HEADERS, fold, is_summary, label, letters, verdict, whole
from conacq.files.storage import at

_INDEXED = re.compile(r"([^][]*[^][ ]) ?((?:\[[^][]+\])+)")
_NUMBERED = re.compile(r"(.*?[^\d_ ])[_ ]?(\d+(?:_\d+)*)")


def read_rows(table: RowBlock, options: ReadingOptions, header: bool) -> Batch:
    """The examples in the rows of a table, which may have a header and a column of labels."""
    place, grid = table.sheet.place, table.grid(header)
    cells = objects(chain.from_iterable(grid.lines[grid.top :]), -1, len(grid.columns))
    sources = [f"{place}, row {number}" for number in grid.rows[grid.top :]]
    with at(place):
        column = _headed_label(table.first, cells, options) if header else _bare_label(grid.lines, options)
        kept = [k for k in range(len(grid.columns)) if k != column]
        if header and not table.first[0] and len(set(cells[:, 0])) == len(cells):
            del kept[0]  # It is the index that pandas writes.
        if header:
            stacks = _by_header({k: table.first[k] for k in kept}, cells, options)
        else:
            stacks = _by_position(cells[:, kept], options)
    if column is None:
        return Batch(place, sources, [table.label] * len(cells), stacks, headed_rows=header)
    meanings = {text: label(text) for text in set(cells[:, column])}
    for source, text in zip(sources, cells[:, column], strict=True):
        if meanings[text] is None:
            raise InputError(
                f"{source}: the label is {text[:40]!r}; write yes or no, 1 or 0, or "
                "say --label-column none if the column is a variable"
            )
    return Batch(place, sources, [meanings[text] for text in cells[:, column]], stacks, headed_rows=header)


def variable_of(header: str, options: ReadingOptions) -> tuple[str, tuple[str, ...]]:
    """The variable and the indices in a header such as ``grid[0,1]``, or ``x2`` if ``x`` is stated."""
    if not options.find(header):
        if match := _INDEXED.fullmatch(header):
            return match[1], tuple(part.strip() for part in re.split(r",|\]\[", match[2][1:-1]))
        if (match := _NUMBERED.fullmatch(header)) and options.find(match[1]):
            return match[1], tuple(match[2].split("_"))
    return header, ()


def ends_in_labels(lines: Sequence[Sequence[str]]) -> bool:
    """Whether the last column holds labels, and the others hold something else."""
    if len(lines[0]) < 2 or not _are_labels(texts_of(line[-1:] for line in lines)):
        return False
    return not _are_labels(texts_of(line[:-1] for line in lines))


def _are_labels(texts: set[str]) -> bool:
    return bool(texts) and None not in map(label, texts)


def _bare_label(lines: Sequence[Sequence[str]], options: ReadingOptions) -> int | None:
    last = len(lines[0]) - 1
    if options.size:
        return last if last == options.size else None
    if options.label_column == "none" or not last or not _are_labels(texts_of(line[-1:] for line in lines)):
        return None
    if ends_in_labels(lines):
        return last
    raise InputError(
        f"the last column may be a label or a value; give the size of an example, as --shape {last} "
        f"or --shape {last + 1}"
    )


def _headed_label(names: Sequence[str], cells: Objects, options: ReadingOptions) -> int | None:
    if options.label_column == "none":
        return None
    if options.label_column is not None:
        if fold(options.label_column) not in (folded := list(map(fold, names))):
            raise InputError(f"--label-column is {options.label_column}, but no column has that header")
        return folded.index(fold(options.label_column))
    free = [k for k, name in enumerate(names) if name and not options.find(variable_of(name, options)[0])]
    sure, perhaps = [], []
    for k in free:
        texts = set(cells[:, k])
        if letters(names[k]) not in LABEL_HEADERS:
            if None not in map(verdict, texts):
                sure.append(k)
            elif _are_labels(texts) and all(len(text) > 1 and text.isalpha() for text in texts):
                perhaps.append(k)
        elif all(whole(text) in (None, 0, 1) for text in texts):
            if 2 * sum(label(text) is not None for text in cells[:, k]) >= len(cells):
                sure.append(k)
            elif len(set(map(fold, texts))) == 2:
                perhaps.append(k)
    if len(sure) == 1:
        return sure[0]
    if options.size == len(names) - 1 and options.size in free:
        return options.size if _are_labels(set(cells[:, -1])) else None
    if sure or len(perhaps) == 1:
        name = names[(sure or perhaps)[-1]]
        raise InputError(
            f"column {name} may mark the solutions or be a variable; say --label-column {name!r} or "
            "--label-column none"
        )
    return None


def _by_position(cells: Objects, options: ReadingOptions) -> dict[str, Stack]:
    width = cells.shape[1]
    if options.size not in (0, width):
        raise InputError(f"a row has {width} values, but an example has {options.size}")
    stacks = {}
    for name, shape in (options.shapes or {options.array_name(1): (width,)}).items():
        own, cells = np.hsplit(cells, [math.prod(shape)])
        stacks[name] = Stack(own.reshape(len(own), *shape))
    return stacks


def _by_header(headers: dict[int, str], cells: Objects, options: ReadingOptions) -> dict[str, Stack]:
    if not headers:
        raise InputError("the table has no column of values")
    variables: dict[str, dict[tuple[str, ...], int]] = {}
    for column, header in headers.items():
        name, indices = variable_of(header, options)
        if not name:
            raise InputError(f"column {column + 1} has no header")
        if variables.setdefault(name, {}).setdefault(indices, column) != column:
            raise InputError(f"two columns have the header {header}")
    plain = all(columns.keys() == {()} for columns in variables.values())
    if options.array_shape and plain and not any(map(options.find, variables)):
        [(name, stack)] = _by_position(cells[:, list(headers)], options).items()
        headed = len(stack.shape) == 1 and not all(map(_NUMBERED.fullmatch, variables))
        return {name: Stack(stack.cells, {0: tuple(variables)}) if headed else stack}
    return {name: _gathered(name, columns, cells) for name, columns in variables.items()}


def _gathered(name: str, columns: dict[tuple[str, ...], int], cells: Objects) -> Stack:
    """The columns of one variable, by their indices. Indices other than 0, 1, 2, ... become its headings."""
    depths = set(map(len, columns))
    if len(depths) > 1 or max(depths) > limits.AXES:
        raise InputError(f"the headers of {name} need the same number of indices, at most {limits.AXES}")
    axes = [list(dict.fromkeys(texts)) for texts in zip(*columns, strict=True)]
    for axis in axes:
        if None not in map(whole, axis):
            axis.sort(key=lambda text: whole(text) or 0)
    if missing := next((indices for indices in product(*axes) if indices not in columns), None):
        raise InputError(f"the header has no column {name}[{','.join(missing)}]")
    order = [columns[indices] for indices in product(*axes)]
    headings = {k: axis for k, axis in enumerate(axes) if list(map(whole, axis)) != [*range(len(axis))]}
    return Stack(cells[:, order].reshape(len(cells), *map(len, axes)), headings)


def read_grid(table: RowBlock, options: ReadingOptions, top: bool, left: bool, alone: bool) -> Batch:
    """The example that a whole table is. Unless it is `alone` in its sheet, its source names its rows."""
    source = table.sheet.place if alone else table.place
    grid = table.grid(top, left)
    if options.array_shape != (len(grid.values), len(grid.column_labels)):
        grid = labelled(grid)
    with at(source):
        stack = stack_of(grid, repeats=True)
        if options.shape not in (None, stack.shape):
            raise InputError(f"the grid is {show_shape(stack.shape)}, not {show_shape(options.shape or ())}")
    facts = {
        title: {fold(labels[0]): labels[k] for labels in grid.row_labels}
        for k, title in enumerate(grid.titles)
        if k and title and not day_places(stack.headings[0]) and not is_summary(title)
    }
    return Batch(source, [source], [table.label], {options.array_name(2): stack}, facts=facts)


def stack_of(grid: CellGrid, repeats: bool = False) -> Stack:
    """The values of a grid as one array, with the headings of its axes."""
    if not any(map(any, grid.values)):
        raise InputError("the grid has headings but no values; fill it or delete it")
    shape: list[int] = []
    headings = {}
    for side, labels in ("row", grid.row_labels), ("column", grid.column_labels):
        if not labels[0]:
            shape.append(len(labels))
        for axis in axes_of(labels):
            headings[len(shape)] = distinct(axis, side, repeats)
            shape.append(len(axis))
    return Stack(objects(chain.from_iterable(grid.values), 1, *shape), headings)


def distinct(headings: Sequence[str], side: str, repeats: bool = False) -> list[str]:
    """The headings along a side. If `repeats` are allowed, they are numbered: Mon, Tue, ..., Mon 2."""
    unique = numbered(headings, "{} {}", fold)
    for number, (text, own) in enumerate(zip(headings, unique, strict=True), 1):
        if not text:
            raise InputError(f"{side} {number} of the values has no heading")
        if own != text and not repeats:
            raise InputError(f"two {side}s are headed {text[:40]}; rename one")
    return unique


def read_printed(sheet: Sheet, options: ReadingOptions) -> list[Batch]:
    """The solutions that MiniZinc prints, in which each variable's name starts a table."""
    runs = groupby(enumerate(sheet.rows), lambda pair: pair[1].number - pair[0])
    solutions = [RowBlock(sheet, rows=[row for _, row in run]) for _, run in runs]
    batches = []
    for solution in solutions:
        tables: dict[str, RowBlock] = {}
        for row in solution.rows:
            if (name := options.find(row.cells[0])) and name not in tables:
                tables[name] = RowBlock(sheet)
            if not tables:
                raise InputError(f"{sheet.place}, row {row.number}: it does not start with a variable")
            next(reversed(tables.values())).rows.append(row)
        stacks = {
            name: _printed(each.grid(True), options.variable(name).axes) for name, each in tables.items()
        }
        source = sheet.place if len(solutions) == 1 else solution.place
        batches.append(Batch(source, [source], [None], stacks))
    return batches


def _printed(grid: CellGrid, stated: Sequence[int] | None) -> Stack:
    """A scalar follows its name. An array's last axis runs across the page, and its other indices down."""
    (_, *tops), *lines = grid.lines
    if not lines:
        return Stack(objects(tops[:1] or [""], 1))
    sides = [line[0] for line in lines]
    if stated and len(stated) > 2 and math.prod(stated[:-1]) == len(lines):
        downs = [tuple(map(str, indices)) for indices in np.ndindex(*stated[:-1])]
    elif len(stated or ()) != 2 and all(re.fullmatch(r"[\d ]*", side) for side in sides):
        downs = [tuple(side.split()) for side in sides]
    else:
        downs = [(side,) for side in sides]
    columns = {(*down, top): k for k, (down, top) in enumerate(product(downs, tops))}
    with at(grid.sheet.place):
        return _gathered(grid.lines[0][0], columns, objects((k for line in lines for k in line[1:]), 1, -1))

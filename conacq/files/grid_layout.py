"""Tables that are one example each, with optional headings above the columns and beside the rows."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from conacq.errors import InputError
from conacq.files.asides import is_summary
from conacq.files.batches import Array, Batch, check_cells, objects, show_shape
from conacq.files.blocks import Block, rectangle, texts_of, usual_width
from conacq.files.dates import day_places
from conacq.files.labelled import Table, headings_of, labelled
from conacq.files.options import Options
from conacq.files.spelling import fold
from conacq.files.storage import at


def read_grids(blocks: Sequence[Block], options: Options, top: bool, left: bool) -> list[Batch]:
    """A batch for each grid of a sheet."""
    shape = options.array_shape
    grids: list[Block] = []
    for block in blocks:
        if not block.rows:
            continue
        if grids and not block.titles and _goes_on(grids[-1], block, top, left, shape):
            grids[-1].rows += block.rows
        else:
            grids.append(Block(block.sheet, block.titles, list(block.rows)))
    return [_read_grid(grid, options, top, left, alone=len(grids) == 1) for grid in grids]


def _goes_on(grid: Block, block: Block, top: bool, left: bool, shape: Sequence[int] | None) -> bool:
    """Whether a block is the rest of a grid that has an empty row in it."""
    if top and (not block.first[0] or block.first[1:] == grid.first[1:]):
        return False
    if shape:
        return len(grid.rows) + len(block.rows) <= (shape[0] + 1 if top else shape[0])
    if top and len(grid.rows) == 1:
        return True
    if not left or (len(block.rows) == len(grid.rows) > 1 and not top):
        return False
    return texts_of(row.cells[:1] for row in grid.rows).isdisjoint(fold(row.cells[0]) for row in block.rows)


def _read_grid(grid: Block, options: Options, top: bool, left: bool, alone: bool) -> Batch:
    place = grid.sheet.place
    source = place if alone else f"{place}, rows {grid.rows[0].number}-{grid.rows[-1].number}"
    width = len(grid.first) if top else usual_width(grid.rows)
    rectangle(grid.sheet, grid.rows, width)
    table = replace(Table.of(grid.sheet, grid.rows, width), top=int(top), left=int(left))
    if options.array_shape != (len(table.values), len(table.column_labels)):
        table = labelled(table, top, left)
    with at(source):
        if not any(map(any, table.values)):
            raise InputError("the grid has headings but no values; fill it or delete it")
        down, across = headings_of(table.row_labels), headings_of(table.column_labels)
        shape = tuple(map(len, [*down, *across]))
        check_cells(math.prod(shape))
        if options.shape not in (None, shape):
            raise InputError(f"the grid is {show_shape(shape)}, not {show_shape(options.shape or ())}")
        headings = (
            *(_distinct("row", axis) if left else None for axis in down),
            *(_distinct("column", axis) if top else None for axis in across),
        )
    array = Array(objects(chain.from_iterable(table.values), 1, *shape), headings)
    facts = {
        title: {fold(labels[0]): labels[k] for labels in table.row_labels}
        for k, title in enumerate(table.titles)
        if k and title and not day_places(down[0]) and not is_summary(title)
    }
    return Batch(source, [source], [grid.label], {options.array_name(2): array}, facts=facts)


def _distinct(axis: str, headings: Sequence[str]) -> tuple[str, ...]:
    """Number the headings that come again, as in a roster of two weeks: Mon, Tue, ..., Mon 2, Tue 2."""
    if not all(headings):
        raise InputError(f"{axis} {headings.index('') + 1} of the grid has no heading")
    seen: Counter[str] = Counter()
    numbered = []
    for text in headings:
        seen[fold(text)] += 1
        numbered.append(text if seen[fold(text)] == 1 else f"{text} {seen[fold(text)]}")
    return tuple(numbered)

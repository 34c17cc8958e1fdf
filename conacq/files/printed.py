"""Read the solutions that MiniZinc prints for an exported model."""

import math
from collections.abc import Sequence
from itertools import chain, groupby

from conacq.errors import InputError
from conacq.files.batches import Array, Batch, objects
from conacq.files.blocks import rectangle
from conacq.files.options import Options
from conacq.files.sheets import Row, Sheet
from conacq.files.spelling import counts_up


def is_printed(sheet: Sheet, options: Options) -> bool:
    return sheet.ruled and sheet.delimiter == "\t" and options.find(sheet.rows[0].cells[0]) is not None


def read_printed(sheet: Sheet, options: Options) -> list[Batch]:
    """Each variable is its name and its value, or a table whose last axis runs across the page."""
    solutions = [
        [row for _, row in run] for _, run in groupby(enumerate(sheet.rows), lambda e: e[1].number - e[0])
    ]
    batches = []
    for rows in solutions:
        source = (
            sheet.place if len(solutions) == 1 else f"{sheet.place}, rows {rows[0].number}-{rows[-1].number}"
        )
        arrays: dict[str, Array] = {}
        while rows:
            if (name := options.find(rows[0].cells[0])) is None:
                raise InputError(f"{sheet.place}, row {rows[0].number}: it does not start with a variable")
            later = (
                k for k, row in enumerate(rows) if options.find(row.cells[0]) not in (None, name, *arrays)
            )
            end = next(later, len(rows))
            arrays[name], rows = _array(sheet, rows[:end], options.stated[name].axes), rows[end:]
        batches.append(Batch(source, [source], [None], arrays))
    return batches


def _array(sheet: Sheet, rows: Sequence[Row], stated: tuple[int, ...] | None) -> Array:
    top, *lines = rectangle(sheet, rows, max(len(rows[0].cells), 2))
    if not lines:
        return Array(objects(top[1:2], 1))
    sides = [line[0] for line in lines]
    indices = [side.split() for side in sides]
    down: Sequence[int] = [len(lines)] if any(sides) or len(lines) > 1 else []
    if stated and math.prod(stated[:-1]) == len(lines):
        down = stated[:-1]
    elif all(len(own) == len(indices[0]) > 1 and "".join(own).isdecimal() for own in indices):
        lengths = [len(set(axis)) for axis in zip(*indices, strict=True)]
        down = lengths if math.prod(lengths) == len(lines) else down
    headings = [*([sides] if len(down) == 1 else [[]] * len(down)), top[1:]]
    return Array(
        objects(chain.from_iterable(line[1:] for line in lines), 1, *down, len(top) - 1),
        tuple(None if not own or (own[0] == "0" and counts_up(own)) else tuple(own) for own in headings),
    )

"""Decide whether tables hold one example a row or one a grid, and which of their cells are headings.

Where the cells allow two readings, nothing is guessed: the error names the option that settles it.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, zip_longest

from conacq.errors import InputError
from conacq.files.batches import Batch, ReadingOptions
from conacq.files.blocks import RowBlock, texts_of
from conacq.files.dates import day_places, readings
from conacq.files.layouts import ends_in_labels, read_grid, read_rows, variable_of
from conacq.files.spelling import LABEL_HEADERS, counts_up, fold, is_number, letters


class Survey:
    """One reading for the blocks of some sheets, which may come from several files."""

    def __init__(self, sheets: Sequence[Sequence[RowBlock]], options: ReadingOptions) -> None:
        self._blocks = blocks = [block for sheet in sheets for block in sheet if block.rows]
        self._options = options
        self._first = first = blocks[0].first
        self._lines = [row.cells for block in blocks for row in block.rows]
        rows = [row for block in blocks for row in block.rows[1:]]
        rows = rows or [block.rows[0] for block in blocks[1:] if block.first != first]
        # These texts are values whichever headings there are.
        self._values = texts_of(row.cells[1:] or row.cells for row in rows) | options.names
        self._named = any(options.find(variable_of(cell, options)[0]) for cell in first[1:] or first)
        self._top = self._has_top()
        self._left = self._has_left()
        self._is_grid = (options.layout or self._layout()) == "grid"
        self._headings = self._grid_headings() if self._is_grid else (self._has_header(), False)

    def read(self, blocks: Sequence[RowBlock]) -> list[Batch]:
        """The examples in one sheet's blocks."""
        top, left = self._headings
        blocks = [self._with_sparse_rows(block, top) for block in blocks]
        if self._is_grid:
            tables = _grids(blocks, top, left, self._options.array_shape)
            return [read_grid(each, self._options, top, left, alone=len(tables) == 1) for each in tables]
        tables = _tables_of_rows(blocks, top)
        return [read_rows(each, self._options, top) for each in tables if len(each.rows) > top]

    def _with_sparse_rows(self, block: RowBlock, headed: bool) -> RowBlock:
        """Take back the rows that look like titles or notes only because most of their cells are empty."""
        titles, rows = list(block.titles), list(block.rows)
        while titles and not (headed and block.rows) and not titles[-1].cells[0].endswith(":"):
            if self._texts.isdisjoint(texts_of([titles[-1].cells[headed:]])):
                break
            rows.insert(0, titles.pop())
        return RowBlock(block.sheet, titles, rows)

    @cached_property
    def _texts(self) -> set[str]:
        return texts_of(self._lines) | self._options.names

    def _has_top(self) -> bool | None:
        """Whether the first row holds headings, or None if that cannot be told."""
        corner, *rest = self._first
        found = self._are_headings(rest or [corner])
        if found is None and (not corner or is_number(corner)):
            return not corner
        return found

    def _has_left(self) -> bool | None:
        """Whether the first column holds headings, or None if that cannot be told."""
        if self._top and not self._first[0]:
            return True
        table = next((block for block in self._blocks if len(block.rows) > 1), self._blocks[0])
        side = [row.cells[0] for row in table.rows[1:] or table.rows]
        if len(table.first) < 2 or len(set(map(fold, side))) < len(side):
            return False
        found = self._are_headings(side)
        return found if self._top else bool(found)

    def _are_headings(self, line: Sequence[str]) -> bool | None:
        """Headings are texts that no value equals. Numbers that count up may be either."""
        if not all(line) or not self._values:
            return False
        if counts_up(line):
            return None if any(map(is_number, self._values)) else True
        keys = set(map(fold, line))
        return keys.isdisjoint(self._values) and not all(key.lstrip("-").isdigit() for key in keys)

    def _layout(self) -> str:
        options = self._options
        if options.label_column or self._named or len(options.stated.variables) > 1:
            return "rows"
        if (shape := options.array_shape) is not None:
            width = len(self._first) if self._first[0] else len(self._first) - 1
            return "grid" if len(shape) == 2 and (width < options.size or shape[0] == 1) else "rows"
        if options.headings in ("rows", "both"):
            return "grid"
        headed = self._top is not False if options.headings is None else options.headings == "columns"
        if layout := self._headed_layout() if headed else self._bare_layout():
            return layout
        raise self._ask(
            "it may hold one example a row, or one a grid; say which with --layout rows or --layout grid"
        )

    def _headed_layout(self) -> str | None:
        first = self._first
        if any("[" in cell or letters(cell) in LABEL_HEADERS for cell in first):
            return "rows"
        if not first[0]:
            side = [line[0] for line in self._lines[1:]]
            if not counts_up(side):
                return "grid"
            return "rows" if side[0] == "0" else None  # pandas numbers its rows from 0.
        tables = self._headed_blocks()
        if len(tables) == 1:
            dated = day_places(first) and any(each.month for each in readings(first[-1]))
            return "grid" if dated and not readings(first[0]) and self._left else "rows"
        sides = {frozenset(fold(row.cells[0]) for row in table.rows[1:]) for table in tables}
        if len(sides) == 1 and len(tables[0].rows) > 2 and self._left:
            return "grid"
        alike = len({len(each.rows) for each in tables}) == 1 and all(k.label is not False for k in tables)
        return None if _share_a_file(tables) and (self._left or alike) else "rows"

    def _headed_blocks(self) -> list[RowBlock]:
        """The blocks that have a header of their own, and so are not the rest of the one above."""
        header = texts_of([self._first[1:]])
        first_name = texts_of(row.cells[:1] for row in self._blocks[0].rows[1:2] if self._left)
        tables = self._blocks[:1]
        for above, block in pairwise(self._blocks):
            is_titled = block.titles and self._values.isdisjoint(texts_of([block.first[1:]]))
            repeats_header = header & texts_of([block.first])
            repeats_name = first_name & texts_of(row.cells[:1] for row in block.rows[1:2])
            if block.sheet is not above.sheet or is_titled or repeats_header or repeats_name:
                tables.append(block)
        return tables

    def _bare_layout(self) -> str | None:
        heights = {len(block.rows) for block in self._blocks}
        if ends_in_labels(self._lines) or heights == {1}:
            return "rows"
        like_grids = heights == {len(self._first)} or _share_a_file(self._blocks)
        if len(self._blocks) > 1 and len(heights) == 1:
            return "grid" if like_grids or self._left else None
        return "rows" if self._blocks[0].sheet.spaced and not like_grids else None

    def _has_header(self) -> bool:
        """Whether tables of one example a row start with a header."""
        options, first = self._options, self._first
        if options.headings:
            return options.headings in ("columns", "both")
        if options.label_column or self._named or self._top:
            return True
        if len(set(first)) < len(first) or any(map(is_number, first[:-1] or first)) or options.names:
            return False
        if not any(map(is_number, first)) and self._values and all(map(is_number, self._values)):
            return True
        raise self._ask(
            "its first row may be a header or an example; say --headings columns or --headings none"
        )

    def _grid_headings(self) -> tuple[bool, bool]:
        """Whether grids have headings above their columns, and beside their rows."""
        if given := self._options.headings:
            return given in ("columns", "both"), given in ("rows", "both")
        top, left, shape = self._top, self._left, self._options.array_shape
        if not shape and not all(map(any, zip_longest(*self._lines))):
            raise self._ask(
                "a whole column is empty; put tables one below another, or say --headings if it is one grid"
            )
        if shape and len(shape) == 2:
            height, width = len(self._blocks[0].rows), len(self._first)
            if not self._first[0] and (height - 1, width - 1) == shape:
                return True, True
            top = height > shape[0] if top is None else top
            left = left is not False and width != shape[1]
        if top is None or left is None:
            raise self._ask(
                f"its first {'row' if top is None else 'column'} may hold headings or values; "
                "say which headings it has with --headings rows, columns, both or none"
            )
        return top, left

    def _ask(self, question: str) -> InputError:
        widths = {block.sheet.name: len(block.first) for block in self._blocks}
        hint = ", and hide any sheet that holds no example" if len(set(widths.values())) > 1 else ""
        return InputError(f"{self._blocks[0].sheet.place}: {question}{hint}")


def _share_a_file(blocks: Sequence[RowBlock]) -> bool:
    return len({block.sheet.file for block in blocks}) < len(blocks)


def _tables_of_rows(blocks: Sequence[RowBlock], header: bool) -> list[RowBlock]:
    """An empty row does not end a table of one example a row, but a new header or a title's label does."""
    names = texts_of([blocks[0].first])
    tables = [blocks[0]]
    for block in blocks[1:]:
        if header and block.rows and texts_of([block.first]) == names:
            tables.append(block)
        elif block.rows and block.label not in (None, tables[-1].label):
            tables.append(RowBlock(block.sheet, block.titles, tables[-1].rows[:header] + block.rows))
        else:
            tables[-1].rows += block.titles + block.rows
    return tables


def _grids(blocks: Sequence[RowBlock], top: bool, left: bool, shape: Sequence[int] | None) -> list[RowBlock]:
    """Each block is a grid, unless it is the rest of one that has an empty row in it."""

    def goes_on(grid: RowBlock, block: RowBlock) -> bool:
        if block.titles or (top and (not block.first[0] or block.first[1:] == grid.first[1:])):
            return False
        if shape:
            return len(grid.rows) + len(block.rows) <= shape[0] + top
        if top and len(grid.rows) == 1:
            return True
        if not left or (len(block.rows) == len(grid.rows) > 1 and not top):
            return False
        return texts_of(row.cells[:1] for row in grid.rows).isdisjoint(fold(k.cells[0]) for k in block.rows)

    grids: list[RowBlock] = []
    for block in (block for block in blocks if block.rows):
        if grids and goes_on(grids[-1], block):
            grids[-1].rows += block.rows
        else:
            grids.append(block)
    return grids

"""Decide whether tables hold one example a row or one a grid, and which of their cells are headings.

Where the cells allow two readings, nothing is guessed: the error names the option that settles it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from conacq.errors import InputError
from conacq.files.batches import Batch
from conacq.files.blocks import Block, texts_of
from conacq.files.dates import day_places, readings
from conacq.files.grid_layout import read_grids
from conacq.files.options import Options
from conacq.files.row_layout import ends_in_labels, has_label_header, read_rows, variable_of
from conacq.files.spelling import counts_up, fold, is_number


@dataclass(frozen=True)
class Survey:
    """One reading for some blocks, which may come from several files."""

    blocks: Sequence[Block]
    options: Options

    def read(self, blocks: Sequence[Block]) -> list[Batch]:
        """The examples in one sheet's blocks."""
        if self._layout == "rows":
            header = self._header()
            return read_rows([self._with_sparse_rows(each, header) for each in blocks], self.options, header)
        top, left = self._grid_headings
        return read_grids([self._with_sparse_rows(each, top) for each in blocks], self.options, top, left)

    def _with_sparse_rows(self, block: Block, headed: bool) -> Block:
        """Take back the rows that look like titles or notes only because most of their cells are empty."""
        if headed and block.rows:
            return block
        titles, rows = list(block.titles), list(block.rows)
        while titles and not titles[-1].cells[0].endswith(":"):
            cells = titles[-1].cells[1:] if headed else titles[-1].cells
            if self._texts.isdisjoint(texts_of([cells])):
                break
            rows.insert(0, titles.pop())
        return Block(block.sheet, titles, rows)

    @cached_property
    def _layout(self) -> str:
        options, first = self.options, self.blocks[0].first
        if options.layout:
            return options.layout
        if options.label_column or self._names_variables or len(options.stated) > 1:
            return "rows"
        if (shape := options.array_shape) is not None:
            width = len(first) if first[0] else len(first) - 1
            is_grid = len(shape) == 2 and (width < shape[0] * shape[1] or shape[0] == 1)
            return "grid" if is_grid else "rows"
        if options.headings in ("rows", "both"):
            return "grid"
        headed = self._top is not False if options.headings is None else options.headings == "columns"
        layout = self._headed_layout() if headed else self._bare_layout()
        if layout is None:
            raise self._ask(
                "it may hold one example a row, or one a grid; say which with --layout rows or --layout grid"
            )
        return layout

    def _headed_layout(self) -> str | None:
        first = self.blocks[0].first
        if has_label_header(self.blocks[0]) or any("[" in cell for cell in first):
            return "rows"
        if not first[0]:
            side = [row.cells[0] for block in self.blocks for row in block.rows][1:]
            return "grid" if not counts_up(side) else "rows" if side[0] == "0" else None
        if len(self._tables) == 1:
            dated = day_places(first) and any(each.month for each in readings(first[-1]))
            return "grid" if dated and not readings(first[0]) and self._left else "rows"
        sides = {frozenset(fold(row.cells[0]) for row in table.rows[1:]) for table in self._tables}
        if len(sides) == 1 and len(self._tables[0].rows) > 2 and self._left:
            return "grid"
        alike = len({len(table.rows) for table in self._tables}) == 1
        sorted_out = any(table.label is False for table in self._tables)
        return None if self._share_a_file and (self._left or (alike and not sorted_out)) else "rows"

    def _bare_layout(self) -> str | None:
        heights = {len(block.rows) for block in self.blocks}
        square = heights == {len(self.blocks[0].first)}
        if ends_in_labels([row.cells for block in self.blocks for row in block.rows]) or heights == {1}:
            return "rows"
        if len(self.blocks) > 1 and len(heights) == 1:
            return "grid" if square or self._share_a_file or self._left else None
        return "rows" if self.blocks[0].sheet.spaced and not square and not self._share_a_file else None

    def _header(self) -> bool:
        """Whether tables of one example a row start with a header."""
        if self.options.headings:
            return self.options.headings in ("columns", "both")
        first = self.blocks[0].first
        if self.options.label_column or self._names_variables or self._top:
            return True
        if len(set(first)) < len(first) or any(map(is_number, first[:-1] or first)) or self.options.names:
            return False
        if not any(map(is_number, first)) and self._values and all(map(is_number, self._values)):
            return True
        raise self._ask(
            "its first row may be a header or an example; say --headings columns or --headings none"
        )

    @cached_property
    def _grid_headings(self) -> tuple[bool, bool]:
        """Whether grids have headings above their columns, and beside their rows."""
        if given := self.options.headings:
            return given in ("columns", "both"), given in ("rows", "both")
        top, left = self._top, self._left
        columns = zip_longest(*(row.cells for block in self.blocks for row in block.rows))
        if not self.options.array_shape and not all(map(any, columns)):
            raise self._ask(
                "a whole column is empty; put tables one below another, or say --headings if it is one grid"
            )
        if (shape := self.options.array_shape) and len(shape) == 2:
            block = self.blocks[0]
            if not block.first[0] and (len(block.rows) - 1, len(block.first) - 1) == shape:
                return True, True
            top = len(block.rows) > shape[0] if top is None else top
            left = left is not False and len(block.first) != shape[1]
        if top is None or left is None:
            raise self._ask(
                f"its first {'row' if top is None else 'column'} may hold headings or values; "
                "say which headings it has with --headings rows, columns, both or none"
            )
        return top, left

    @cached_property
    def _top(self) -> bool | None:
        """Whether the first row holds headings, or None if that cannot be told."""
        corner, *rest = self.blocks[0].first
        found = self._are_headings(rest or [corner])
        if found is None and not corner:
            return True
        return False if found is None and is_number(corner) else found

    @cached_property
    def _left(self) -> bool | None:
        """Whether the first column holds headings, or None if that cannot be told."""
        table = next((block for block in self.blocks if len(block.rows) > 1), self.blocks[0])
        side = [row.cells[0] for row in table.rows[1:] or table.rows]
        corner = self.blocks[0].first[0]
        if self._top and not corner:
            return True
        if len(table.first) < 2 or len(set(map(fold, side))) < len(side):
            return False
        found = self._are_headings(side)
        return False if found is None and not self._top else found

    def _are_headings(self, line: Sequence[str]) -> bool | None:
        """Headings are texts that no value equals. Numbers that count up may be either."""
        if not all(line) or not self._values:
            return False
        if counts_up(line):
            return True if not any(map(is_number, self._values)) else None
        keys = set(map(fold, line))
        return keys.isdisjoint(self._values) and not all(key.lstrip("-").isdigit() for key in keys)

    @cached_property
    def _values(self) -> set[str]:
        """The texts that are values whichever headings there are."""
        rows = [row for block in self.blocks for row in block.rows[1:]]
        rows = rows or [block.rows[0] for block in self.blocks[1:] if block.first != self.blocks[0].first]
        return texts_of(row.cells[1:] or row.cells for row in rows) | self.options.names

    @cached_property
    def _texts(self) -> set[str]:
        return texts_of(row.cells for block in self.blocks for row in block.rows) | self.options.names

    @cached_property
    def _tables(self) -> list[Block]:
        """The blocks that have a header of their own, and so are not the rest of the one above."""
        header = texts_of([self.blocks[0].first[1:]])
        return [
            block
            for k, block in enumerate(self.blocks)
            if not k
            or block.sheet is not self.blocks[k - 1].sheet
            or (block.titles and self._values.isdisjoint(texts_of([block.first[1:]])))
            or not header.isdisjoint(texts_of([block.first]))
            or (len(block.rows) > 1 and fold(block.rows[1].cells[0]) == self._first_row_name)
        ]

    @cached_property
    def _first_row_name(self) -> str | None:
        rows = self.blocks[0].rows
        return fold(rows[1].cells[0]) if len(rows) > 1 and self._left else None

    @cached_property
    def _share_a_file(self) -> bool:
        blocks = self._tables if self._top else self.blocks
        return len({block.sheet.file for block in blocks}) < len(blocks)

    @cached_property
    def _names_variables(self) -> bool:
        first = self.blocks[0].first
        return any(self.options.find(variable_of(cell, self.options)[0]) for cell in first[1:] or first)

    def _ask(self, question: str) -> InputError:
        widths = {block.sheet.name: len(block.first) for block in self.blocks}
        hint = ", and hide any sheet that holds no example" if len(set(widths.values())) > 1 else ""
        return InputError(f"{self.blocks[0].sheet.place}: {question}{hint}")

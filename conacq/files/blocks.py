"""Cut a sheet into its tables, and set their titles and margins aside."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from conacq import limits
from conacq.errors import InputError
from conacq.files.asides import is_footnote, is_note_column
from conacq.files.batches import check_cells
from conacq.files.options import Options
from conacq.files.sheets import Row, Sheet
from conacq.files.spelling import fold, is_number, verdict


@dataclass
class Block:
    """Rows with no empty row between them, and the `titles` above them."""

    sheet: Sheet
    titles: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    @property
    def first(self) -> list[str]:
        return trimmed(self.rows[0].cells)

    @property
    def label(self) -> bool | None:
        """What a title or a sheet's name, such as "Non-solutions", says of the examples."""
        texts = ["".join(row.cells) for row in reversed(self.titles)]
        return next((said for said in map(verdict, [*texts, self.sheet.name]) if said is not None), None)


def find_blocks(sheet: Sheet, options: Options) -> list[Block]:
    """The blocks in order. The last has no rows if the sheet ends in a note."""
    if (widest := _widest(sheet.rows)) > limits.CELLS + 1:  # one cell may be a label
        check_cells(widest)
    rows = _without_notes(sheet.rows, options)
    width = _widest(rows)
    starts = _repeated_headers(rows, width)
    blocks: list[Block] = []
    for row in rows:
        last = blocks[-1] if blocks else None
        if last is None or (last.rows and (row.number > last.rows[-1].number + 1 or row.number in starts)):
            blocks.append(last := Block(sheet))
        (last.titles if not last.rows and _is_title(row, width) else last.rows).append(row)
    _cut_margins(blocks)
    return blocks


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def texts_of(lines: Iterable[Sequence[str]]) -> set[str]:
    texts: set[str] = set()
    for line in lines:
        texts.update(line)
    return set(map(fold, texts)) - {""}


def usual_width(rows: Iterable[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def rectangle(sheet: Sheet, rows: Sequence[Row], width: int) -> list[list[str]]:
    """The cells of rows that must all have one width."""
    for number, cells in rows:
        if len(cells) < width or any(cells[width:]):
            found = len(cells) if len(cells) < width else len(trimmed(cells))
            raise InputError(
                f"{sheet.place}, row {number}: it has {found} cell{'s' if found > 1 else ''}, "
                f"but the table has {width}"
            )
    return [cells if len(cells) == width else cells[:width] for _, cells in rows]


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _widest(rows: Sequence[Row]) -> int:
    return max(map(_filled, rows), default=0)


def _without_notes(rows: list[Row], options: Options) -> list[Row]:
    """Leave out footnotes, and a column that the header calls notes, unless the problem has the word."""
    rows = [row for row in rows if not is_footnote(row.cells) or fold("".join(row.cells)) in options.words]
    width = _widest(rows)
    start = next((k for k, row in enumerate(rows) if not _is_title(row, width)), None)
    if start is None or options.headings in ("rows", "none"):
        return rows
    for k, header in reversed(list(enumerate(rows[start].cells))):
        column = ("".join(row.cells[k : k + 1]) for row in rows[start + 1 :])
        if k and is_note_column(header, column) and fold(header) not in options.words:
            rows = [Row(number, cells[:k] + cells[k + 1 :]) for number, cells in rows]
    return [row for row in rows if any(row.cells)]


def _is_title(row: Row, width: int) -> bool:
    """Whether a row is a text or two above a wider table, rather than a row with cells missing."""
    filled = _filled(row)
    if filled > 2 or filled >= width or is_number(next(filter(None, row.cells))):
        return False
    return width > filled + 1 or (filled == 1 and bool(row.cells[0]))


def _repeated_headers(rows: Sequence[Row], width: int) -> set[int]:
    """Where tables start that repeat the first one's header, with or without an empty row above."""
    head = next((row for row in rows if not _is_title(row, width)), None)
    if head is None or width < 2:
        return set()
    names = [fold(cell) for cell in trimmed(head.cells)[1:]]
    if all(map(is_number, filter(None, names))):
        return set()
    repeats = {
        k
        for k, (_, cells) in enumerate(rows)
        if len(cells) > len(names)
        and cells[len(names)].casefold().startswith(names[-1])
        and [fold(cell) for cell in trimmed(cells)[1:]] == names
    }
    if not texts_of(row.cells for k, row in enumerate(rows) if k not in repeats).isdisjoint(names):
        return set()
    titled = {k - 1 for k in repeats if k and _is_title(rows[k - 1], width) and _filled(rows[k - 1]) == 1}
    names_of_rows = Counter(row.cells[0] for row in rows)
    return {rows[k].number for k in repeats | titled if k in repeats or names_of_rows[rows[k].cells[0]] == 1}


def _cut_margins(blocks: Sequence[Block]) -> None:
    lines = [row.cells for block in blocks for row in block.rows]
    left = min((next(k for k, cell in enumerate(cells) if cell) for cells in lines), default=0)
    right = max((len(cells) if cells[-1] else len(trimmed(cells)) for cells in lines), default=0)
    for cells in lines:
        del cells[right:], cells[:left]

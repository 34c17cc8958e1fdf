"""Cut a sheet into blocks of rows, and set their titles, notes and margins aside."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from conacq import limits
from conacq.errors import InputError
from conacq.files.grid import CellGrid
from conacq.files.schema import check_cells
from conacq.files.sheets import Row, Sheet
from conacq.files.spelling import fold, is_footnote, is_note, is_number, verdict
from conacq.files.storage import at
from conacq.problems.places import counted


@dataclass
class RowBlock:
    """Rows with no empty row between them, and the `titles` above them."""

    sheet: Sheet
    titles: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    @property
    def first(self) -> list[str]:
        """The texts of the first row, up to its last."""
        return _trimmed(self.rows[0].cells)

    @property
    def place(self) -> str:
        """How a message names the block."""
        return f"{self.sheet.place}, rows {self.rows[0].number}-{self.rows[-1].number}"

    @property
    def label(self) -> bool | None:
        """What a title or a sheet's name, such as "Non-solutions", says of the examples."""
        texts = ["".join(row.cells) for row in reversed(self.titles)]
        return next((said for said in map(verdict, [*texts, self.sheet.name]) if said is not None), None)

    def grid(self, top: bool, left: bool = False) -> CellGrid:
        """The rows as a grid with headings on some sides. A ragged row is refused."""
        width = len(self.first) if top else Counter(len(row.cells) for row in self.rows).most_common(1)[0][0]
        for number, cells in self.rows:
            if len(cells) < width or any(cells[width:]):
                found = counted(len(cells) if len(cells) < width else len(_trimmed(cells)), "cell")
                raise InputError(
                    f"{self.sheet.place}, row {number}: it has {found}, but the table has {width}"
                )
        return replace(CellGrid.of(self.sheet, self.rows, width), top=int(top), left=int(left))


def blocks_of(
    path: str, sheets: Sequence[Sheet], words: Collection[str] = (), headed: bool = True
) -> list[list[RowBlock]]:
    """The blocks of each sheet that has any. The last has no rows if the sheet ends in a note.

    None of the folded `words` is a note, and no column is one unless the sheets may be `headed`.
    """
    if found := [blocks for sheet in sheets if (blocks := _blocks(sheet, words, headed))[0].rows]:
        return found
    raise InputError(f"{path}: the file is empty")


def _blocks(sheet: Sheet, words: Collection[str], headed: bool) -> list[RowBlock]:
    sheet.refuse_faults(sheet.faults)
    rows = [row for row in sheet.rows if not is_footnote(row.cells) or fold("".join(row.cells)) in words]
    rows = _without_note_columns(rows, words) if headed else rows
    width = max(map(_filled, rows), default=0)
    if width > limits.CELLS + 1:  # One cell may be a label.
        with at(sheet.place):
            check_cells(width)
    starts = _repeated_headers(rows, width)
    blocks = [block := RowBlock(sheet)]
    for row in rows:
        if block.rows and (row.number > block.rows[-1].number + 1 or row.number in starts):
            blocks.append(block := RowBlock(sheet))
        if not block.rows and _is_title(row, width):
            block.titles.append(row)
        else:
            block.rows.append(row)
    lines = [row.cells for block in blocks for row in block.rows]
    left = min((next(k for k, cell in enumerate(cells) if cell) for cells in lines), default=0)
    right = max((len(cells) if cells[-1] else len(_trimmed(cells)) for cells in lines), default=0)
    for cells in lines:
        del cells[right:], cells[:left]
    return blocks


def texts_of(lines: Iterable[Sequence[str]]) -> set[str]:
    """The different texts in some lines, folded."""
    return set(map(fold, set(chain.from_iterable(lines)))) - {""}


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _is_title(row: Row, width: int) -> bool:
    """Whether a row is a text or two above a wider table, rather than a row with cells missing."""
    filled = _filled(row)
    if filled > 2 or filled >= width or is_number(next(filter(None, row.cells))):
        return False
    return width > filled + 1 or (filled == 1 and bool(row.cells[0]))


def _without_note_columns(rows: list[Row], words: Collection[str]) -> list[Row]:
    width = max(map(_filled, rows), default=0)
    header = next((row for row in rows if not _is_title(row, width)), Row(0, []))
    for k, text in reversed(list(enumerate(header.cells))):
        below = ("".join(cells[k : k + 1]) for number, cells in rows if number > header.number)
        if k and is_note(text) and fold(text) not in words and not all(map(is_number, below)):
            rows = [Row(number, cells[:k] + cells[k + 1 :]) for number, cells in rows]
    return [row for row in rows if any(row.cells)]


def _repeated_headers(rows: Sequence[Row], width: int) -> set[int]:
    """Where tables start that repeat the first one's header, with or without an empty row above."""
    header = next((row.cells for row in rows if not _is_title(row, width)), [])
    names = [fold(cell) for cell in _trimmed(header)[1:]]
    if all(map(is_number, filter(None, names))):
        return set()
    likely = (k for k, row in enumerate(rows) if fold("".join(row.cells[1:2])) == names[0])
    repeats = {k for k in likely if [fold(cell) for cell in _trimmed(rows[k].cells)[1:]] == names}
    if not texts_of(row.cells for k, row in enumerate(rows) if k not in repeats).isdisjoint(names):
        return set()
    firsts = Counter(row.cells[0] for row in rows)
    above = [rows[k - 1] for k in repeats if k]
    titles = [row for row in above if _filled(row) == 1 == firsts[row.cells[0]] and _is_title(row, width)]
    return {rows[k].number for k in repeats} | {row.number for row in titles}

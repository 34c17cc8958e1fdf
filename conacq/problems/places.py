"""Names for sets of cells: in words, such as "row Mon of roster", and in a formula."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from conacq.formulas.printing import is_identifier
from conacq.formulas.term import NONE, WHOLE, Term, constant, node, ref
from conacq.problems.variables import Cell, Variable


class NounPhrase(NamedTuple):
    """The subject of a sentence. `owner` is an ending such as " of grid", which a list says only once."""

    part: str
    owner: str = ""
    plural: bool = False

    def __str__(self) -> str:
        return self.part + self.owner


def one_line(text: str) -> str:
    """The text with line breaks and other control characters written as escapes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def key_term(variable: Variable, axis: int, index: int) -> Term:
    """An index in a formula, by its heading if it has one."""
    return constant(variable.heading(axis, index) if variable.headings[axis] and index >= 0 else index)


def cell_term(cell: Cell) -> Term:
    """A cell in a formula."""
    name = ref(cell.variable.name)
    # A name in quotes could also be a value, which the empty subscript rules out.
    if not cell.indices and is_identifier(name.text):
        return name
    return node("index", name, *(key_term(cell.variable, *at) for at in enumerate(cell.indices)))


def cells_term(cells: Sequence[Cell]) -> Term:
    """Some cells in their order, as a slice if they are one."""
    variable = cells[0].variable
    indices = [cell.index for cell in cells]
    spans = _box(cells) if len(cells) > 1 and indices == sorted(set(indices)) else None
    if spans is None:
        return constant(list(map(cell_term, cells)))
    keys = []
    for axis, span in enumerate(spans):
        if span == range(variable.shape[axis]):
            keys.append(WHOLE)
        elif len(span) > 1:
            keys.append(node("slice", span.start, span.stop, NONE))
        else:
            keys.append(key_term(variable, axis, span[0]))
    return ref(variable.name) if set(keys) == {WHOLE} else node("index", ref(variable.name), *keys)


def listed(texts: Iterable[str], word: str = "and") -> str:
    """Such as "a, b and c"."""
    *first, last = list(texts) or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def place(cells: Iterable[Cell]) -> NounPhrase:
    """The shortest exact name of some cells."""
    ordered = sorted(cells, key=lambda cell: cell.index)
    parts: list[NounPhrase] = []
    for _, members in groupby(ordered, key=lambda cell: cell.variable.name):
        own = list(members)
        regular = _slice(own) or _diagonal(own)
        parts += [regular] if regular else _runs(own)
    return parts[0] if len(parts) == 1 else NounPhrase(listed(map(str, parts)), plural=True)


def _box(cells: Sequence[Cell]) -> list[range] | None:
    """If the cells are exactly a slice of one variable, its span on each axis."""
    if any(cell.variable is not cells[0].variable for cell in cells):
        return None
    spans = [range(min(along), max(along) + 1) for along in zip(*(c.indices for c in cells), strict=True)]
    return spans if math.prod(map(len, spans)) == len(cells) else None


def _slice(cells: Sequence[Cell]) -> NounPhrase | None:
    variable, spans = cells[0].variable, _box(cells)
    if spans is None:
        return None
    if len(cells) == variable.size:
        return NounPhrase(variable.name)
    if len(cells) == 1:
        return NounPhrase(cells[0].label)
    cut = [axis for axis, span in enumerate(spans) if len(span) < variable.shape[axis]]
    if len(spans) == 2 and len(cut) == 1:
        noun, span = ("row", "column")[cut[0]], spans[cut[0]]
        text = _span(variable, cut[0], span)
        if len(span) > 1:
            return NounPhrase(f"{noun}s {text}", f" of {variable.name}", plural=True)
        return NounPhrase(f"{noun} {text}", f" of {variable.name}")
    inside = ",".join(_span(variable, axis, span) if axis in cut else "*" for axis, span in enumerate(spans))
    return NounPhrase(f"{variable.name}[{inside}]")


def _span(variable: Variable, axis: int, span: range) -> str:
    return "..".join(variable.heading(axis, index) for index in sorted({span[0], span[-1]}))


def _diagonal(cells: Sequence[Cell]) -> NounPhrase | None:
    variable = cells[0].variable
    if len(variable.shape) != 2 or len(cells) < min(3, *variable.shape):
        return None
    row, column = cells[0].indices
    for word, step in (("diagonal", 1), ("anti-diagonal", -1)):
        if all(cell.indices == (row + k, column + step * k) for k, cell in enumerate(cells)):
            if variable.shape == (len(cells), len(cells)):
                return NounPhrase(f"the main {word}", f" of {variable.name}")
            return NounPhrase(f"the {word} from {cells[0]} to {cells[-1]}")
    return None


def _runs(cells: Sequence[Cell]) -> Iterator[NounPhrase]:
    """Irregular cells, with three or more neighbours in a line written as one."""
    for _, members in groupby(enumerate(cells), lambda pair: (pair[1].indices[:-1], pair[1].index - pair[0])):
        run = [cell for _, cell in members]
        whole = _slice(run) if len(run) > 2 else None
        yield from [whole] if whole else (NounPhrase(cell.label) for cell in run)


def counted(number: float, noun: str, plural: str = "") -> str:
    """Such as "1 day" or "3 days"."""
    return f"{number:,.10g} {noun if number == 1 else plural or f'{noun}s'}"


def some(texts: Sequence[str], most: int, total: int = 0, separator: str = ", ") -> str:
    """The first few texts, and how many more there are in `texts` or in a larger `total`."""
    rest, first = max(total, len(texts)) - most, separator.join(texts[:most])
    return f"{first}{separator.lstrip(',')}and {rest:,} more" if rest > 0 else first


def amount(low: object, high: object) -> str:
    """Such as "at most 3" or "between 1 and 4". A missing bound is None."""
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high else f"between {low} and {high}"


def few(exceptions: int, among: int) -> bool:
    """Whether "all but these" reads better than naming the rest."""
    return exceptions <= min(4, among // 3)

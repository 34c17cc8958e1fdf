"""The base of the globals that the kinds define."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import ClassVar

import numpy as np

from conacq.formulas import evaluation
from conacq.formulas.globals import Global, Reach
from conacq.formulas.grounding import Grounder
from conacq.formulas.parsing import parse
from conacq.formulas.term import Bools, Ints, Term
from conacq.formulas.values import Lists


class Measure(Global):
    """A global that is called by the name of its class, and needs only a `definition`.

    A subclass has a `reach` of its own where the definition is slow, or loose on partly filled cells. `says`
    is its sentence, as a template with the fields that `conacq.rules.sentences` lists.
    """

    says: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__
        if not cls.definition and not cls.within:
            raise NotImplementedError(f"{cls.name} needs a definition")
        super().__init_subclass__()

    def template(self, words: Mapping[str, str]) -> str:
        """`says`, unless another template reads better with these fields."""
        return self.says

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        lengths = [low.shape[-1] // len(self.parts)] * len(self.parts) + [k.shape[-1] for k in parameters]
        first = _end_to_end(low, parameters)
        last = first if low is high else _end_to_end(high, parameters)
        least, most = evaluation.reach(_defined(self, *lengths), first, last)
        if isinstance(least, int):  # The lists are too short for the definition to read any cell.
            return (np.full(first.shape[:-1], least),) * 2
        return least[..., 0], most[..., 0]


def _end_to_end(cells: Ints, parameters: Sequence[Ints]) -> Ints:
    if not parameters:
        return cells
    batch = np.broadcast(*(each[..., :1] for each in (cells, *parameters))).shape[:-1]
    return np.concatenate([k + np.zeros((*batch, 1), dtype=np.int64) for k in (cells, *parameters)], axis=-1)


@lru_cache(maxsize=512)
def _defined(called: Global, *lengths: int) -> Term:
    """The definition over lists of these lengths, whose items are the cells of one assignment, end to end."""
    lists, start = {}, 0
    for name, length in zip([*called.parts, *called.parameters], lengths, strict=True):
        lists[name] = Lists(0, length, Term("cell", (), start + np.arange(length)), length)
        start += length
    return Grounder({}, lists.get).term(parse(called.definition))


def holding(low: Ints, high: Ints, values: Ints) -> tuple[Bools, Bools]:
    """Whether each cell surely holds one of its group's `values`, and whether it may."""
    columns = [values[..., k, None] for k in range(values.shape[-1])]
    if low is high:
        return (sure := reduce(np.logical_or, (low == column for column in columns))), sure
    maybe = reduce(np.logical_or, ((low <= column) & (column <= high) for column in columns))
    return maybe & (low == high), maybe


def weighed(low: Ints | Bools, high: Ints | Bools, weights: Ints) -> Reach:
    """The reach of a weighted sum."""
    if low is high:
        return ((low * weights).sum(axis=-1),) * 2
    ends = low * weights, high * weights
    return np.minimum(*ends).sum(axis=-1), np.maximum(*ends).sum(axis=-1)


def halves(cells: Ints) -> tuple[Ints, Ints]:
    """The two parts of a global."""
    size = cells.shape[-1] // 2
    return cells[..., :size], cells[..., size:]


def says_duration(name: str) -> bool:
    """Whether the name of some data says that it holds the lengths of tasks, so that a sentence need not."""
    return "dur" in name.casefold() and "[" not in name

"""The base of the globals that the kinds define."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import ClassVar

import numpy as np

from conacq.formulas import evaluation
from conacq.formulas.globals import Global, Reach
from conacq.formulas.grounding import Grounder, Turns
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
        batch = np.broadcast_shapes(*(each.shape[:-1] for each in (low, *parameters)))

        def in_one_list(cells: Ints) -> Ints:
            return np.concatenate(
                [np.broadcast_to(k, (*batch, k.shape[-1])) for k in (cells, *parameters)], -1
            )

        lengths = [low.shape[-1] // len(self.parts)] * len(self.parts) + [k.shape[-1] for k in parameters]
        first = in_one_list(low)
        ends = evaluation.reach(_defined(self, *lengths), first, first if low is high else in_one_list(high))
        least, most = (np.broadcast_to(end, (*batch, 1))[..., 0] for end in ends)
        return least, most


@lru_cache(maxsize=512)
def _defined(called: Global, *lengths: int) -> Term:
    """The definition over lists of these lengths, whose items are the cells of one assignment, end to end."""
    lists, start = {}, 0
    for name, length in zip([*called.parts, *called.parameters], lengths, strict=True):
        lists[name] = Lists(0, length, Term("cell", (), start + np.arange(length)), length)
        start += length
    return Grounder({}, lists.get).term(parse(called.definition), Turns())


def holding(low: Ints, high: Ints, values: Ints) -> tuple[Bools, Bools]:
    """Whether each cell surely holds one of its group's `values`, and whether it may."""
    columns = [values[..., k, None] for k in range(values.shape[-1])]
    if low is high:
        return (sure := reduce(np.logical_or, (low == column for column in columns))), sure
    maybe = reduce(np.logical_or, ((low <= column) & (column <= high) for column in columns))
    return maybe & (low == high), maybe


def halves(cells: Ints) -> tuple[Ints, Ints]:
    """The two parts of a global."""
    size = cells.shape[-1] // 2
    return cells[..., :size], cells[..., size:]


def says_duration(name: str) -> bool:
    """Whether the name of some data says that it holds the lengths of tasks, so that a sentence need not."""
    return "dur" in name.casefold() and "[" not in name

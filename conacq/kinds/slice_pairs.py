"""Two lists of cells: in how many places they agree, their scalar product, and their lexicographic order."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import Native, Predicate, Reach
from conacq.formulas.term import Bools, Ints
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.wording import Wording
from conacq.problems.selections import Selection
from conacq.problems.slices import paired_arrays, paired_slices
from conacq.problems.space import Space

PAIR = ("first", "second")


def halves(cells: Any) -> tuple[Any, Any]:
    """The two parts of a global."""
    size = cells.shape[-1] // 2
    return cells[..., :size], cells[..., size:]


def _pairs(space: Space, *sorts: bool) -> Iterator[Selection]:
    found = chain(paired_slices(space, False), paired_slices(space, True), paired_arrays(space))
    return (selection for selection in found if selection.named in sorts)


class Agreement(GlobalKind):
    """In how many places two lists are equal."""

    name, cost, parts, numeric = "Agreement", 2.5, PAIR, False
    definition = "sum(first[i] == second[i] for i in range(len(first)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        (a, c), (b, d) = halves(low), halves(high)
        return ((a == d) & (b == c)).sum(axis=-1), ((a <= d) & (c <= b)).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Any:
        return np.equal(*halves(cells)).sum(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"{wording.subject} agree in {wording.amount} of their places"

    def candidates(self, space: Space) -> Iterator[Family]:
        return map(self.on, _pairs(space, False, True))


class ScalarProduct(GlobalKind):
    """The sum of the products of two lists."""

    name, cost, parts = "ScalarProduct", 2.5, PAIR
    definition = "sum(first[i] * second[i] for i in range(len(first)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        (a, c), (b, d) = halves(low), halves(high)
        corners = np.stack([a * c, a * d, b * c, b * d])
        return corners.min(axis=0).sum(axis=-1), corners.max(axis=0).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Any:
        return np.multiply(*halves(cells)).sum(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"the scalar product of {wording.subject} is {wording.amount}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        for selection in _pairs(space, False):
            if np.abs(space.ends[:, selection.first]).max() > 10**6:
                yield "on numbers past a million"
            else:
                yield self.on(selection, 0 if len(selection.arrays[0].codes) == 2 else 2)


class LexLessEq(GlobalKind, Predicate):
    """The first list does not come after the second."""

    name, cost, parts, strict = "LexLessEq", 2.5, PAIR, False
    definition = "all(first[i] <= second[i] or any(first[j] != second[j] for j in range(i)) for i in range(len(first)))"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="lex_lesseq({first}, {second})", includes=("lex_lesseq.mzn",))
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        """The best case has the first list as low as it can be, and the second as high."""
        difference = halves(low)[0] - halves(high)[1]
        leading = np.take_along_axis(difference, (difference != 0).argmax(axis=-1)[..., None], axis=-1)[
            ..., 0
        ]
        return np.asarray(leading >= 0 if self.strict else leading > 0)

    def says(self, wording: Wording) -> str:
        return f"{wording.subject} are in {'strict ' if self.strict else ''}lexicographic order"

    def candidates(self, space: Space) -> Iterator[Family]:
        for selection in chain(paired_slices(space, True), paired_arrays(space)):
            if selection.named is False:
                yield from (self.on(selection), self.on(selection.reordered((1, 0))))


class LexLess(LexLessEq):
    """The first list comes before the second."""

    name, cost, strict = "LexLess", 2.6, True
    definition = f"{LexLessEq.definition} and any(first[i] != second[i] for i in range(len(first)))"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="lex_less({first}, {second})", includes=("lex_less.mzn",))
    }

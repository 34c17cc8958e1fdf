"""Two lists of cells: in how many places they agree, their scalar product, and their lexicographic order."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import ClassVar

import numpy as np

from conacq.kinds.bound import Global, Native, Predicate, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.measure import Family, Reach
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection
from conacq.problems.slices import paired_arrays, paired_slices
from conacq.problems.tuples import reordered


def halves(cells: Ints) -> tuple[Ints, Ints]:
    size = cells.shape[-1] // 2
    return cells[..., :size], cells[..., size:]


def _pairs(instance: Instance, numeric: bool) -> Iterator[Selection]:
    for selection in chain(
        paired_slices(instance, False), paired_slices(instance, True), paired_arrays(instance)
    ):
        sorts = {instance.cells[index].named for index in selection.groups[0]}
        if sorts == {False} or (sorts == {True} and not numeric):
            yield selection


class Agreement(Global):
    name, cost, parts, numeric = "Agreement", 2.5, 2, False
    definition = "sum(first[i] == second[i] for i in range(len(first)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        (a, c), (b, d) = halves(low), halves(high)
        return ((a == d) & (b == c)).sum(axis=-1), ((a <= d) & (c <= b)).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.asarray(np.equal(*halves(cells)).sum(axis=-1))

    def sentence(self, wording: Wording) -> str:
        return f"{wording.subject} agree in {amount(wording)} of their places"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for selection in _pairs(instance, numeric=False))


class ScalarProduct(Global):
    name, cost, parts = "ScalarProduct", 2.5, 2
    definition = "sum(first[i] * second[i] for i in range(len(first)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        (a, c), (b, d) = halves(low), halves(high)
        corners = np.stack([a * c, a * d, b * c, b * d])
        return corners.min(axis=0).sum(axis=-1), corners.max(axis=0).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.asarray(np.multiply(*halves(cells)).sum(axis=-1))

    def sentence(self, wording: Wording) -> str:
        return f"the scalar product of {wording.subject} is {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        for selection in _pairs(instance, numeric=True):
            if max(abs(end) for index in selection.groups[0] for end in instance.cells[index].ends) > 10**6:
                yield "on numbers past a million"
            else:
                yield Family(
                    self, selection, (), 0 if len(instance.cells[selection.groups[0][0]].codes) == 2 else 2
                )


class LexLessEq(Predicate):
    name, cost, parts = "LexLessEq", 2.5, 2
    definition = (
        "all(first[i] <= second[i] or any(first[j] != second[j] for j in range(i)) "
        "for i in range(len(first)))"
    )
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            at_least="lex_lesseq({first}, {second})", when="bound == 1", includes=("lex_lesseq.mzn",)
        ),
    }
    strict = False

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        """The best case has the first list as low as it can be, and the second as high."""
        difference = halves(low)[0] - halves(high)[1]
        leading = np.take_along_axis(difference, (difference != 0).argmax(axis=-1)[..., None], axis=-1)[
            ..., 0
        ]
        return np.asarray(leading >= 0 if self.strict else leading > 0)

    def sentence(self, wording: Wording) -> str:
        return f"{wording.subject} are in {'strict ' if self.strict else ''}lexicographic order"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in chain(paired_slices(instance, True), paired_arrays(instance)):
            if not any(instance.cells[index].named for index in selection.groups[0]):
                yield from (Family(self, each) for each in (selection, reordered(selection, (1, 0))))


class LexLess(LexLessEq):
    name, cost, strict = "LexLess", 2.6, True
    definition = f"{LexLessEq.definition} and any(first[i] != second[i] for i in range(len(first)))"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            at_least="lex_less({first}, {second})", when="bound == 1", includes=("lex_less.mzn",)
        ),
    }


SLICE_PAIRS = (Agreement(), ScalarProduct(), LexLessEq(), LexLess())

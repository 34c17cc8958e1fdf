"""Two lists of cells: in how many places they agree, their scalar product, and their lexicographic order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from conacq.formulas.globals import Native, Predicate
from conacq.formulas.term import Bools, Ints
from conacq.kinds.kind import Choice, Kind
from conacq.kinds.measure import Measure, halves
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import both_ways, consecutive_slices, paired_arrays, paired_slices


class Agreement(Measure):
    """In how many places two lists are equal."""

    numeric = False
    parts = ("first", "second")
    definition = "sum(first[i] == second[i] for i in range(len(first)))"
    says = "{cells} agree in {amount} of their places"


class ScalarProduct(Measure):
    """The sum of the products of two lists."""

    parts = ("first", "second")
    definition = "sum(first[i] * second[i] for i in range(len(first)))"
    says = "the scalar product of {cells} is {amount}"


class LexLessEq(Predicate, Measure):
    """The first list does not come after the second."""

    strict = False
    parts = ("first", "second")
    definition = (
        "all(first[i] <= second[i] or any(first[j] != second[j] for j in range(i)) "
        "for i in range(len(first)))"
    )
    says = "{cells} are in lexicographic order"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="lex_lesseq({first}, {second})", includes=("lex_lesseq.mzn",))
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        """The best case has the first list as low as it can be, and the second as high."""
        difference = halves(low)[0] - halves(high)[1]
        leading = np.take_along_axis(difference, (difference != 0).argmax(axis=-1, keepdims=True), axis=-1)
        return np.asarray(leading >= 0 if self.strict else leading > 0)[..., 0]


class LexLess(LexLessEq):
    """The first list comes before the second."""

    strict = True
    definition = f"{LexLessEq.definition} and any(first[i] != second[i] for i in range(len(first)))"
    says = "{cells} are in strict lexicographic order"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="lex_less({first}, {second})", includes=("lex_less.mzn",))
    }


def _compared(space: Space) -> Iterator[Selection]:
    found = [*paired_slices(space), *consecutive_slices(space), *paired_arrays(space)]
    return (each for each in found if each.named is not None)


def _multiplied(space: Space) -> Iterator[Selection | str]:
    for each in _compared(space):
        if not each.named:
            yield each if np.abs(space.ends[:, each.first]).max() <= 10**6 else "on numbers past a million"


def _likelier_on_flags(selection: Selection) -> list[Choice]:
    return [Choice(selection, cost=0 if len(selection.arrays[0].codes) == 2 else 2)]


def _ordered(space: Space) -> Iterator[Selection]:
    found = [*consecutive_slices(space), *paired_arrays(space)]
    return both_ways(each for each in found if each.named is False)


SLICE_PAIRS = (
    Kind.of(Agreement, 2.5, _compared),
    Kind.of(ScalarProduct, 2.5, _multiplied, _likelier_on_flags),
    Kind.of(LexLessEq, 2.5, _ordered),
    Kind.of(LexLess, 2.6, _ordered),
)

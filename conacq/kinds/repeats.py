"""The relatives of AllDifferent: with an exempt value, over pairs, and the number of different values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from conacq.formulas.globals import Predicate, Reach, Sort
from conacq.formulas.term import Bools, Ints
from conacq.kinds.all_different import repeats
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import holding
from conacq.kinds.slice_pairs import PAIR, halves
from conacq.kinds.wording import Wording
from conacq.problems.slices import paired_arrays, paired_slices
from conacq.problems.space import Space

_MOST_EXEMPT = 12  # values that are tried; of more, the least and the greatest are


class AllDifferentExcept(GlobalKind, Predicate):
    """No value repeats, apart from these."""

    name, cost, numeric, ordered = "AllDifferentExcept", 2, False, False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.VALUES}
    definition = (
        "all(cells[i] in values or cells[i] != cells[j] for i in range(len(cells)) for j in range(i))"
    )

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return repeats(low, (low == high) & ~holding(low, low, parameters[0])[0]) > 0

    def says(self, wording: Wording) -> str:
        return f"{wording.subject.does('is', 'are')} all different, apart from {wording.parameters[0]}"

    def candidates(self, space: Space) -> Iterator[Family]:
        for selection in space.selections:
            if selection.cost <= 3 and selection.width > 2 and selection.named is not None:
                values = selection.values
                tried = values if len(values) <= _MOST_EXEMPT else [values[0], values[-1]]
                yield from (self.on(selection, math.log(len(tried)), values=value) for value in tried)


class DifferentPairs(GlobalKind, Predicate):
    """The pairs ``first[i], second[i]`` all differ."""

    name, cost, parts, numeric = "DifferentPairs", 2.5, PAIR, False
    definition = (
        "all(first[i] != first[j] or second[i] != second[j] for i in range(len(first)) for j in range(i))"
    )

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        first, second = halves(low)
        return repeats(first * 2**31 + second, np.logical_and(*halves(low == high))) > 0

    def says(self, wording: Wording) -> str:
        return f"the pairs of values in {wording.subject} are all different"

    def candidates(self, space: Space) -> Iterator[Family]:
        return map(self.on, (*paired_arrays(space), *paired_slices(space, False)))


class Distinct(GlobalKind):
    """The number of different values."""

    name, cost, numeric, ordered = "Distinct", 3, False, False
    definition = "sum(all(cells[i] != cells[j] for j in range(i)) for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        fixed = low == high
        most = low.shape[-1] - repeats(low, fixed)
        width = high.max(axis=-1) - low.min(axis=-1) + 1
        return np.maximum(most - (~fixed).sum(axis=-1), 1), np.minimum(most, width)

    def says(self, wording: Wording) -> str:
        return f"{wording.subject.does('holds')} {wording.amount} different values"

    def candidates(self, space: Space) -> Iterator[Family]:
        return (self.on(each) for each in space.usual_selections() if each.width > 2)

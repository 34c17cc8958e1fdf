"""The relatives of AllDifferent: with an exempt value, over pairs of cells, and the number of different
values.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.kinds.bound import Global, Predicate, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.families import holding, usual_selections, values_of
from conacq.kinds.measure import Family, Parameter, Reach, Sort
from conacq.kinds.slice_pairs import halves
from conacq.problems.expression import EMPTY, Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.slices import paired_arrays, paired_slices

_MOST_EXEMPT = 12  # values that are tried; of more, the least and the greatest are


def _repeats(codes: Ints, counted: Bools) -> Ints:
    """How many of the counted cells repeat an earlier one."""
    ordered = np.sort(np.where(counted, codes, EMPTY))
    return np.asarray(((ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] != EMPTY)).sum(axis=-1))


class AllDifferentExcept(Predicate):
    name, cost, numeric, ordered = "AllDifferentExcept", 2, False, False
    parameters = (("values", Sort.VALUES),)
    definition = (
        "all(cells[i] in values or cells[i] != cells[j] for i in range(len(cells)) for j in range(i))"
    )

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return _repeats(low, (low == high) & ~holding(low, low, parameters[0])[0]) > 0

    def sentence(self, wording: Wording) -> str:
        return f"{wording.subject.does('is', 'are')} all different, apart from {wording.parameters[0]}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in (each for each in instance.selections if each.cost <= 3):
            cell, codes = values_of(instance, selection.groups[0])
            if len(codes) > 2 and all(
                instance.cells[index].named == cell.named for index in selection.groups[0]
            ):
                tried = codes if len(codes) <= _MOST_EXEMPT else codes[[0, -1]]
                yield from (
                    Family(self, selection, (Parameter(np.array([[code]])),), math.log(len(tried)))
                    for code in tried
                )


class DifferentPairs(Predicate):
    name, cost, parts, numeric = "DifferentPairs", 2.5, 2, False
    definition = (
        "all(first[i] != first[j] or second[i] != second[j] for i in range(len(first)) for j in range(i))"
    )

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        first, second = halves(low)
        return _repeats(first * 2**31 + second, np.logical_and(*halves(low == high))) > 0

    def sentence(self, wording: Wording) -> str:
        return f"the pairs of values in {wording.subject} are all different"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, each) for each in (*paired_arrays(instance), *paired_slices(instance, False)))


class Distinct(Global):
    """The number of different values."""

    name, cost, numeric, ordered = "Distinct", 3, False, False
    definition = "sum(all(cells[i] != cells[j] for j in range(i)) for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        fixed = low == high
        most = low.shape[-1] - _repeats(low, fixed)
        return np.maximum(most - (~fixed).sum(axis=-1), 1), np.minimum(
            most, high.max(axis=-1) - low.min(axis=-1) + 1
        )

    def sentence(self, wording: Wording) -> str:
        return f"{wording.subject.does('holds')} {amount(wording)} different values"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (
            Family(self, each)
            for each in usual_selections(instance)
            if len(values_of(instance, each.groups[0])[1]) > 2
        )


REPEATS = (AllDifferentExcept(), DifferentPairs(), Distinct())

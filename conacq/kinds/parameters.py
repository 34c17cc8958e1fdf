"""What the kinds share to choose their parameters: values, sets of values, and weights from the data."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from conacq.formulas.term import WHOLE, Bools, Ints, Term, constant, loop, node, var
from conacq.problems.data_selections import cell_numbers
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection

_MOST_SETS = 30


def holding(low: Ints, high: Ints, values: Ints) -> tuple[Bools, Bools]:
    """Whether each cell surely holds one of its group's `values`, and whether it may."""
    columns = [values[..., k, None] for k in range(values.shape[-1])]
    if low is high:
        return (sure := reduce(np.logical_or, (low == column for column in columns))), sure
    maybe = reduce(np.logical_or, ((low <= column) & (column <= high) for column in columns))
    return maybe & (low == high), maybe


def too_many_values(instance: Instance, most: int) -> Iterator[str]:
    """The note of a kind that tries each value only where a cell has at most so many."""
    if any(len(array.codes) > most for array in instance.arrays):
        yield f"on cells with more than {most:,} values"


def values_term(values: Sequence[Any]) -> Term:
    """Some values as a range, if they are one, and else as a list."""
    if (
        len(values) > 2
        and isinstance(values[0], int)
        and list(values) == [*range(values[0], values[0] + len(values))]
    ):
        return node("range", *([values[0]] if values[0] else []), values[-1] + 1)
    return constant(values)


def for_each_value(selection: Selection, values: Sequence[Any]) -> tuple[Selection, Term]:
    """Each group with each of some values in turn, and the formula of that value."""
    if len(values) == 1:
        return selection, constant(values[0])
    return selection.times(loop("v", values_term(values))), var("v")


def all_but_one(values: Sequence[Any]) -> Iterator[tuple[list[Any], float]]:
    """The sets that lack one value, with their costs."""
    if len(values) > 2:
        yield from (
            ([other for other in values if other != value], math.log(2 * len(values))) for value in values
        )


def value_sets(values: Sequence[Any]) -> Iterator[tuple[Sequence[Any], float]]:
    """Sets of two up to half of the values, with their costs."""
    if len(values) > _MOST_SETS:
        return
    for size in range(2, len(values) // 2 + 1):
        ways = math.comb(len(values), size)
        # With too many sets, those of the lowest and the highest values remain.
        for chosen in combinations(values, size) if ways <= _MOST_SETS else (values[:size], values[-size:]):
            if 2 * size < len(values) or chosen[0] == values[0]:
                yield chosen, 1 + math.log(min(ways, _MOST_SETS))


def weighted(selection: Selection) -> Iterator[tuple[Selection, Term]]:
    """Weights from the data for a selection: one for each cell, or each line of a table in turn."""
    yield from ((selection, weights) for weights in cell_numbers(selection))
    for table in selection.instance.tables:
        if table.numeric and table.values.ndim == 2 and selection.shape != "data":
            for (lines, length), keys in (
                (table.values.shape, (var("w"), WHOLE)),
                (table.values.T.shape, (WHOLE, var("w"))),
            ):
                if (selection.sizes == length).all():
                    yield selection.times(loop("w", node("range", lines))), table.at(*keys)

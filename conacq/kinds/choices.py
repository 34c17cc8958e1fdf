"""The selections and the choices of parameters that several kinds share."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from conacq.formulas.term import Operand, Term, constant, loop, node, var
from conacq.kinds.kind import Choice, Selections
from conacq.problems.data_selections import cell_numbers
from conacq.problems.groups import lines
from conacq.problems.selections import Selection
from conacq.problems.space import Space


def usual_groups(space: Space) -> Iterator[Selection]:
    """Whole arrays, their slices, and the groups of the user or the data, each of one sort of value."""
    return (each for each in space.selections if each.cost <= 2 and each.named is not None)


def usual_numbers(space: Space) -> Iterator[Selection]:
    """The usual groups that hold numbers."""
    return (each for each in usual_groups(space) if not each.named)


def long_lines(space: Space, shortest: int = 4) -> list[Selection]:
    """The lines of each array along each axis of at least some length."""
    return [lines(space, own, k) for own in space.arrays for k in own.axes if own.shape[k] >= shortest]


def up_to(most: int, selections: Selections) -> Selections:
    """Those of some selections whose cells have at most so many values, and a note for the others."""
    note = f"on cells with more than {most:,} values"
    return lambda space: (k if isinstance(k, str) or k.width <= most else note for k in selections(space))


def values_term(values: Sequence[Any]) -> Term:
    """Some values as a range, if they are one, and else as a list."""
    first = values[0]
    if len(values) < 3 or isinstance(first, str) or list(values) != [*range(first, first + len(values))]:
        return constant(values)
    return node("range", first, values[-1] + 1) if first else node("range", len(values))


def each_value(selection: Selection, *before: Operand, cost: float = 0) -> Choice:
    """The last parameter runs over the values of the cells, in a loop of its own."""
    if selection.width == 1:
        return Choice(selection, (*before, selection.values[0]), cost)
    return Choice(selection.times(loop("v", values_term(selection.values))), (*before, var("v")), cost)


def one_or_all_but_one(selection: Selection) -> Iterator[Choice]:
    """Each value, and then each set that lacks one value, after the selection's own numbers."""
    yield each_value(selection, *selection.numbers)
    if selection.width > 2:
        for value in selection.values:
            others = [other for other in selection.values if other != value]
            yield Choice(selection, (*selection.numbers, others), math.log(2 * selection.width))


def from_data(selection: Selection) -> list[Choice]:
    """One parameter, which the data has for each group or for each cell."""
    return [Choice(selection, [each]) for each in (*selection.numbers, *cell_numbers(selection))]

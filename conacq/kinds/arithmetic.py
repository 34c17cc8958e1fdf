"""The kinds that compare a few cells: windows, lags, distances, balances, clues and triples."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations, product

import numpy as np

from conacq.formulas.algebra import Bounds, folded, plus
from conacq.formulas.globals import LOWER
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import Term, node
from conacq.kinds.choices import from_data
from conacq.kinds.kind import Choice, Kind
from conacq.problems import tuples
from conacq.problems.data_selections import given_values
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.variables import Array

FAR = 2 * 10**9 + 1  # stands for a measure that does not apply
_SLOPES = list(permutations((1, 2, 3), 2))  # A slope of 1 is among the relations of the default language.
# Places that, counted from 1, are a, b and a + b, with and without a == b, or else a progression.
_TRIPLES = (
    ("i + j + 1", "range(i, last - i)"),
    ("i + j + 1", "range(i + 1, last - i)"),
    ("2 * j - i", "range(i + 1, (next + i) // 2)"),
)


class Gap(Kind):
    """How long after one cell another comes, if it does not come first. Two of them keep two tasks apart."""

    def statement(self, bounds: Bounds) -> Term:
        _, gap, _ = bounds.measure.args
        x, y = bounds.measure.args[0].args
        # Bounds from the data make the gap a difference, which grounding may have turned into a sum.
        end = x if gap.op == "abs" else folded(node("+" if gap.op == "-" else "-", x, gap.args[1]))
        return formula("end <= y or y < x", x=x, y=y, end=plus(end, bounds.low or 0))


def _numeric(space: Space, fewest: int = 1) -> list[Array]:
    return [array for array in space.arrays if not array.named and len(array.codes) >= fewest]


def _cells(space: Space, fewest: int = 1) -> list[Selection]:
    return [tuples.each_cell(space, array) for array in _numeric(space, fewest)]


def _pairs(space: Space, fewest: int = 3) -> Iterator[Selection]:
    return tuples.pairs(space, ~space.named & (tuples.widths(space) >= fewest))


def _pairs_with_data(space: Space) -> Iterator[Selection]:
    if space.tables:
        yield from tuples.both_ways(_pairs(space))


def _ordered_pairs(space: Space) -> Iterator[Selection]:
    for array in _numeric(space, 5):
        yield from (tuples.line_pairs(space, array, k, ordered=True) for k in tuples.paired_axes(array))
    yield from tuples.both_ways(each for each in _pairs(space) if each.shape != "pairs")


def _steps(steps: Sequence[int], selection: Selection) -> list[Choice]:
    width = np.ptp(selection.arrays[0].codes)
    return [Choice(selection, [step], math.log(2 * abs(step))) for step in steps if abs(step) <= width]


def _boards(space: Space) -> Iterator[Selection]:
    """Any two cells of a list that has a value for each of its places, as the queens have."""
    for array in _numeric(space):
        if len(array.shape) == 1 and array.grid.size <= len(array.codes):
            yield from (tuples.line_pairs(space, array, axis) for axis in tuples.paired_axes(array))


def _slopes(selection: Selection) -> list[Choice]:
    return [Choice(selection, slope, math.log(len(_SLOPES))) for slope in _SLOPES]


def _flows(space: Space) -> Iterator[Selection]:
    """A cell of one array with two consecutive cells of another, or one place in three arrays."""
    arrays = [array for array in _numeric(space) if array.shape][: tuples.MOST_ARRAYS]
    for flow, stock in permutations(arrays, 2):
        if flow.shape != stock.shape:
            continue
        here = [0] * len(flow.shape)
        for step in ([int(k == axis) for k in flow.axes] for axis in flow.axes if flow.shape[axis] > 2):
            for at, (old, new) in product((step, here), ((here, step), (step, here))):
                yield tuples.stencil(space, [flow, stock, stock], [at, old, new], flow.axes)
        for total in (each for each in arrays if each not in (flow, stock)):
            if total.shape == flow.shape and flow.grid.min() < stock.grid.min():
                yield tuples.stencil(space, [flow, stock, total], [here] * 3, flow.axes)


def _given(selection: Selection) -> list[Choice]:
    return [Choice(selection, selection.numbers)]


def _triples(space: Space) -> Iterator[Selection]:
    """Three cells of a list whose places are related, as in Schur's problem."""
    for array, (third, seconds) in product(space.arrays, _TRIPLES):
        if len(array.shape) == 1 and len(array.codes) < (n := array.grid.size) <= tuples.LONGEST_PAIRED_LINE:
            cells = formula(f"x[i], x[j], x[{third}]", x=array.at()).args
            loops = clauses(f"for i in range(n) for j in {seconds}", n=n, last=n - 1, next=n + 1)
            yield Selection(space, cells, loops, "triples", 4)


WINDOWS = (Kind("Window", 1.5, "x", _cells), Kind("End", 2.5, "x + a", partial(_cells, fewest=3), from_data))
LAGS = (
    Kind("Lag", 2, "y - x", partial(_pairs, fewest=1), data_bounds_within=0),
    Kind("Precedence", 1.5, "y - (x + a)", _pairs_with_data, from_data, (LOWER,), data_bounds_within=0),
)
DISTANCES = (
    Kind("Distance", 2.5, "abs(x - y)", _pairs),
    Gap("Gap", 3, f"abs(y - x) if x <= y else {FAR}", _ordered_pairs, sides=(LOWER,)),
    Kind("Leap", 3, "abs(x - y) != a", _pairs, partial(_steps, range(1, 7))),
    Kind("Skip", 4, "y != x + a", _pairs, partial(_steps, (1, -1, 2, -2, 3, -3))),
    Kind("Slope", 3, "a * abs(x - y) != b * (j - i)", _boards, _slopes),
)
BALANCES = (Kind("Balance", 2, "x + y - z", _flows, data_bounds_within=math.inf),)
CLUES = (Kind("Clue", 1.5, "x == a", given_values, _given), Kind("Ban", 2, "x != a", given_values, _given))
TRIPLES = (Kind("NotAllEqual", 2.5, "not x == y == z", _triples),)

"""Balance: ``x + y - z``, as when a flow changes a stock from one period to the next."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

from conacq.kinds.families import data_parameters
from conacq.kinds.measure import Family, Measure, Reach, Sort, between
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection
from conacq.problems.tuples import MOST_ARRAYS, stencil


def _flows(instance: Instance) -> Iterator[Selection]:
    """A cell of one array with two consecutive cells of another, or one place in three arrays."""
    arrays = [first for first in instance.arrays if first.indices and not first.named][:MOST_ARRAYS]
    for flow, stock in permutations(arrays, 2):
        shape = stock.variable.shape
        if flow.variable.shape != shape:
            continue
        axes, here = range(len(shape)), [0] * len(shape)
        for step in ([int(k == axis) for k in axes] for axis in axes if shape[axis] > 2):
            for at, (old, new) in product((step, here), ((here, step), (step, here))):
                yield stencil([flow, stock, stock], [at, old, new], axes)
        for total in (each for each in arrays if each.variable.shape == shape and flow.index < stock.index):
            if total not in (flow, stock):
                yield stencil([flow, stock, total], [here] * 3, axes)


class Balance(Measure):
    name, cost, parts, single_cells = "Balance", 2.0, 3, True

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low[..., 0] + low[..., 1] - high[..., 2], high[..., 0] + high[..., 1] - low[..., 2]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return between(f"{arguments[0]} + {arguments[1]} - {arguments[2]}", low, high)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for selection in _flows(instance))


class Demand(Balance):
    """The balance beyond a number in the data."""

    name, cost = "Demand", 1.5
    parameters = (("demand", Sort.NUMBER),)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        least, most = super().reach(low, high, ())
        return least - parameters[0][:, 0], most - parameters[0][:, 0]

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        ends = (None if end is None else f"{arguments[3]} + {end}" for end in (low, high))
        return super().formula(arguments, *ends)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in _flows(instance):
            for demand in data_parameters(instance, selection, single=True):
                yield Family(self, selection, (demand,), names_data=True)


BALANCES = (Balance(), Demand())

"""Balance: a flow changes a stock from one period to the next, perhaps by a demand in the data."""

from collections.abc import Iterator
from itertools import permutations, product

from conacq.kinds.kind import Family, Kind
from conacq.problems.space import Space
from conacq.problems.tuples import MOST_ARRAYS, stencil


class Balance(Kind):
    """A cell of one array with two consecutive cells of another, or one place in three arrays."""

    name, cost, term = "Balance", 2.0, "x + y - z"

    def candidates(self, space: Space) -> Iterator[Family]:
        arrays = [array for array in space.arrays if array.shape and not array.named][:MOST_ARRAYS]
        for flow, stock in permutations(arrays, 2):
            if flow.shape != stock.shape:
                continue
            axes, here = flow.axes, [0] * len(flow.shape)
            for step in ([int(k == axis) for k in axes] for axis in axes if flow.shape[axis] > 2):
                for at, (old, new) in product((step, here), ((here, step), (step, here))):
                    yield self.on(stencil(space, [flow, stock, stock], [at, old, new], axes))
            for total in arrays:
                if (
                    total.shape == flow.shape
                    and total not in (flow, stock)
                    and flow.grid.min() < stock.grid.min()
                ):
                    yield self.on(stencil(space, [flow, stock, total], [here] * 3, axes))

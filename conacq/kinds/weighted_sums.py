"""WeightedSum: a total with weights from the data, or with small weights that are fitted to the answers."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from conacq.kinds.bound import Global, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.examples import Examples
from conacq.kinds.families import usual_selections, weighted
from conacq.kinds.measure import Family, Parameter, Reach, Sort
from conacq.kinds.separation import equalities, separators, weights_cost
from conacq.kinds.sums import Sum
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance
from conacq.problems.tuples import listed_tuples

MOST_FITTED_CELLS = 250


class WeightedSum(Global):
    name, cost = "WeightedSum", 1.5
    parameters = (("weights", Sort.NUMBERS),)
    definition = "sum(weights[i] * cells[i] for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        ends = low * parameters[0], high * parameters[0]
        return np.minimum(*ends).sum(axis=-1), np.maximum(*ends).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.asarray((cells * parameters[0]).sum(axis=-1))

    def sentence(self, wording: Wording) -> str:
        total = amount(wording).removeprefix("exactly ")
        verb = "sum" if wording.subject.plural else "sums"
        return f"{wording.place}, weighted by {wording.parameters[0]}, {verb} to {total}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        if len(instance.cells) > MOST_FITTED_CELLS:
            yield f"with fitted weights on more than {MOST_FITTED_CELLS} cells"
        for selection in usual_selections(instance, numeric=True):
            for crossed, weights in weighted(instance, selection):
                yield Family(self, crossed, (weights,), names_data=True)

    def fitted(self, instance: Instance, examples: Examples) -> Iterator[Family]:
        numeric = np.flatnonzero([not cell.named for cell in instance.cells])
        accepted, _ = examples.on(numeric)
        for weights in equalities(accepted, examples.rng) if len(accepted) > 2 and len(numeric) else ():
            yield self._single(numeric, weights)
        for cells, selection in examples.scopes(instance, MOST_FITTED_CELLS):
            accepted, rejected = examples.on(cells)
            if len(accepted) and len(rejected) and np.isin(cells, numeric).all():
                for weights in separators(accepted, rejected, examples.rng):
                    if np.count_nonzero(weights) < 2:
                        continue
                    yield self._single(
                        cells, weights, selection.cost + math.log(len(selection.groups)) if selection else 0
                    )
                    if selection is not None and len(selection.groups) > 1:
                        weights = -weights if weights.max() <= 0 else weights
                        yield Family(self, selection, (Parameter(weights[None]),), weights_cost(weights))

    def _single(self, cells: Ints, weights: Ints, cells_cost: float = 0) -> Family:
        weights = -weights if weights.max() <= 0 else weights
        scope, cost = listed_tuples(cells[None, weights != 0]), 1 + cells_cost + weights_cost(weights)
        if set(weights.tolist()) <= {0, 1}:
            return Family(_SUM, scope, (), cost)
        return Family(self, scope, (Parameter(weights[None, weights != 0]),), cost)


_SUM = Sum()

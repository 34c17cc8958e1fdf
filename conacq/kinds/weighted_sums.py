"""WeightedSum: a total with weights from the data, or with small weights that are fitted to the answers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import Reach, Sort
from conacq.formulas.term import Ints
from conacq.kinds.examples import Examples
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import weighted
from conacq.kinds.separation import equalities, separators, weights_cost
from conacq.kinds.sums import Sum
from conacq.kinds.wording import Wording
from conacq.problems.places import cells_term
from conacq.problems.selections import Selection
from conacq.problems.space import Space

MOST_FITTED_CELLS = 250


class WeightedSum(GlobalKind):
    """The total of some cells, each times its weight."""

    name, cost = "WeightedSum", 1.5
    parameters: ClassVar[Mapping[str, Sort]] = {"weights": Sort.NUMBERS}
    definition = "sum(weights[i] * cells[i] for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        ends = low * parameters[0], high * parameters[0]
        return np.minimum(*ends).sum(axis=-1), np.maximum(*ends).sum(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Any:
        return (cells * parameters[0]).sum(axis=-1)

    def says(self, wording: Wording) -> str:
        total, weights = wording.amount.removeprefix("exactly "), wording.parameters[0]
        if not weights.startswith("["):
            return f"the total {weights} of {wording.place} is {total}"
        return f"{wording.place}, weighted by {weights}, {'sum' if wording.subject.plural else 'sums'} to {total}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        if space.size > MOST_FITTED_CELLS:
            yield f"with fitted weights on more than {MOST_FITTED_CELLS} cells"
        for selection in space.usual_selections(numeric=True):
            yield from (self.on(crossed, weights=weights) for crossed, weights in weighted(selection))

    def fitted(self, space: Space, examples: Examples) -> Iterator[Family]:
        numeric = np.flatnonzero(~space.named)
        if len(numeric) and len(accepted := examples.on(numeric)[0]) > 2:
            yield from (
                self._single(space, numeric, weights) for weights in equalities(accepted, examples.rng)
            )
        for cells, selection in examples.scopes(space, MOST_FITTED_CELLS):
            accepted, rejected = examples.on(cells)
            if not len(accepted) or not len(rejected) or space.named[cells].any():
                continue
            for weights in (
                each for each in separators(accepted, rejected, examples.rng) if np.count_nonzero(each) > 1
            ):
                yield self._single(
                    space, cells, weights, selection.cost + math.log(selection.count) if selection else 0
                )
                if selection is not None and selection.count > 1:
                    yield self.on(selection, weights_cost(weights), weights=_positive(weights).tolist())

    def _single(self, space: Space, cells: Ints, weights: Ints, cells_cost: float = 0) -> Family:
        used, cost = _positive(weights)[weights != 0], 1 + cells_cost + weights_cost(weights)
        scope = Selection(space, (cells_term([space.cells[k] for k in cells[weights != 0]]),), (), "list", 0)
        return Sum().on(scope, cost) if (used == 1).all() else self.on(scope, cost, weights=used.tolist())


def _positive(weights: Ints) -> Ints:
    return -weights if weights.max() <= 0 else weights

"""Circuit: each cell names the place that comes next, and one tour visits them all."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from conacq.kinds.bound import Bound, Native, Predicate
from conacq.kinds.constraint import Wording
from conacq.kinds.loads import domain_parameter
from conacq.kinds.measure import Family, Sort
from conacq.problems.expression import Bools, Ints, node, slot
from conacq.problems.instance import Instance
from conacq.problems.selections import lines
from conacq.solving.cpsat import Search


class Circuit(Predicate):
    """``values[k]`` stands for the place of ``cells[k]``. A tour leaves every proper subset of the places."""

    name, cost, numeric = "Circuit", 2, False
    parameters = (("values", Sort.PLACES),)
    definition = (
        "all(any(cell == value for cell in cells) for value in values) and "
        "all(any(cells[i] == values[j] for i in part "
        "for j in range(len(cells)) if j not in part) "
        "for size in range(1, len(cells) // 2 + 1) for part in combinations(range(len(cells)), size))"
    )
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            at_least="circuit([sum(_k in index_set(array1d({values})))(_k * (_c = array1d({values})[_k])) "
            "| _c in {cells}])",
            when="bound == 1 and len(cells) > 1",
            includes=("circuit.mzn",),
        ),
        "cpmpy": Native(
            at_least="model += cp.Circuit([cp.sum([_k * (_c == _v) for _k, _v in enumerate({values}, 1)]) "
            "- 1 for _c in {cells}])",
            when="bound == 1 and len(cells) > 1",
        ),
        "ortools": Native(
            at_least='model.add_circuit([(_i, _j, holds(_c, "==", _v)) for _i, _c in enumerate({cells}) '
            "for _j, _v in enumerate({values}) if _i != _j])",
            when="bound == 1 and len(cells) > 1",
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        size, fixed = low.shape[-1], low == high
        named = (low[..., None] == parameters[0][:, None]) & fixed[..., None]
        # An empty cell leads to an extra place, which leads only to itself.
        following = np.where(named.any(axis=-1), named.argmax(axis=-1), size)
        following = np.concatenate([following, np.full_like(following[..., :1], size)], axis=-1)
        violated = (fixed & ~named.any(axis=-1)).any(axis=-1) | (named.sum(axis=-2) > 1).any(axis=-1)
        reached = following[..., :size]
        for _ in range(size - 1):
            violated |= (reached == np.arange(size)).any(axis=-1)
            reached = np.take_along_axis(following, reached, axis=-1)
        return np.asarray(violated)

    def _arcs(self, bound: Bound, search: Search) -> list[list[Any]]:
        return [
            [search.holds(node("==", slot(cell.index), value)) for value in bound.parameters[0]]
            for cell in bound.cells
        ]

    def post(self, bound: Bound, search: Search) -> None:
        if not bound.is_asserted or len(bound.cells) == 1:
            return super().post(bound, search)
        arcs = self._arcs(bound, search)
        search.model.add_circuit(
            [(i, j, arc) for i, row in enumerate(arcs) for j, arc in enumerate(row) if i != j]
        )

    def truth(self, bound: Bound, search: Search) -> Any:
        """The definition grows exponentially, so follow the tour from the first place instead."""
        if not bound.is_asserted:
            return super().truth(bound, search)
        model, size = search.model, len(bound.cells)
        following = [model.new_int_var(0, size, "") for _ in range(size)]
        for variable, arcs in zip(following, self._arcs(bound, search), strict=True):
            model.add(variable == size + sum((place - size) * arc for place, arc in enumerate(arcs)))
        places, on_course = [following[0]], []
        for _ in range(size - 1):
            places.append(model.new_int_var(0, size, ""))
            model.add_element(places[-2], [*following, size], places[-1])
            on_course.append(search.reified(places[-2] != 0, places[-2] == 0))
        return search.conjunction([*on_course, search.reified(places[-1] == 0, places[-1] != 0)])

    def sentence(self, wording: Wording) -> str:
        return f"{wording.subject.does('gives')} each place its successor on one tour of all the places"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in instance.arrays:
            for axis in (
                axis for axis, length in enumerate(first.variable.shape) if length == len(first.codes) > 2
            ):
                yield Family(self, lines(first, axis), (domain_parameter(instance, first),))

"""Circuit: each cell names the place that comes next, and one tour visits them all."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import Native, Predicate, Sort
from conacq.formulas.term import Bools, Ints, Term, node
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import values_term
from conacq.kinds.wording import Wording
from conacq.problems.groups import long_lines
from conacq.problems.space import Space
from conacq.solving.encoding import Encoder


class Circuit(GlobalKind, Predicate):
    """``values[k]`` stands for the place of ``cells[k]``. A tour leaves every proper subset of the places."""

    name, cost, numeric = "Circuit", 2, False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.PLACES}
    definition = (
        "all(any(cell == value for cell in cells) for value in values) and "
        "all(any(cells[i] == values[j] for i in part for j in range(len(cells)) if j not in part) "
        "for size in range(1, len(cells) // 2 + 1) for part in combinations(range(len(cells)), size))"
    )
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="circuit({places})", when="len(cells) > 1", includes=("circuit.mzn",)),
        "cpmpy": Native(statement="model += cp.Circuit({places})", when="len(cells) > 1"),
        "ortools": Native(statement="model.add_circuit(arcs({places}))", when="len(cells) > 1"),
        "xcsp3": Native(
            statement="<circuit> {places} </circuit>",
            when="len(cells) > 1",
            also="all(cells[i] != values[i] for i in range(len(cells)))",  # It lets a tour leave places out.
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        size, fixed = low.shape[-1], low == high
        named = (low[..., None] == parameters[0][..., None, :]) & fixed[..., None]
        # An empty cell leads to an extra place, which leads only to itself.
        following = np.where(named.any(axis=-1), named.argmax(axis=-1), size)
        following = np.concatenate([following, np.full_like(following[..., :1], size)], axis=-1)
        violated = (fixed & ~named.any(axis=-1)).any(axis=-1) | (named.sum(axis=-2) > 1).any(axis=-1)
        reached = following[..., :size]
        for _ in range(size - 1):
            violated |= (reached == np.arange(size)).any(axis=-1)
            reached = np.take_along_axis(following, reached, axis=-1)
        return np.asarray(violated)

    def _arcs(self, call: Term, search: Encoder) -> list[list[Any]]:
        cells, values = (arg.args for arg in call.args)
        return [[search.literal(node("==", cell, value)) for value in values] for cell in cells]

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        if len(arcs := self._arcs(call, search)) > 1:
            search.model.add_circuit(
                [(i, j, arc) for i, row in enumerate(arcs) for j, arc in enumerate(row) if i != j]
            )
        return len(arcs) > 1

    def truth(self, call: Term, search: Encoder) -> Any:
        """The definition grows exponentially, so follow the tour from the first place instead."""
        model, size = search.model, len(call.args[0].args)
        following = [model.new_int_var(0, size, "") for _ in range(size)]
        for variable, arcs in zip(following, self._arcs(call, search), strict=True):
            model.add(variable == size + sum((place - size) * arc for place, arc in enumerate(arcs)))
        places, on_course = [following[0]], []
        for _ in range(size - 1):
            places.append(model.new_int_var(0, size, ""))
            model.add_element(places[-2], [*following, size], places[-1])
            on_course.append(search.reified(places[-2] != 0, places[-2] == 0))
        return search.conjunction([*on_course, search.reified(places[-1] == 0, places[-1] != 0)])

    def says(self, wording: Wording) -> str:
        return f"{wording.subject.does('gives')} each place its successor on one tour of all the places"

    def candidates(self, space: Space) -> Iterator[Family]:
        for array, selection in long_lines(space, 3):
            if selection.sizes[0] == len(array.codes):
                yield self.on(selection, values=values_term(array.variable.domain))

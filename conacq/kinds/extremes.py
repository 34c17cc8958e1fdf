"""The least and the greatest of some cells, and the latest end of some tasks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from conacq.formulas.globals import LOWER, UPPER, Reach, Sort
from conacq.formulas.term import Ints
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.wording import Wording
from conacq.problems.data_selections import cell_numbers
from conacq.problems.space import Space


class Maximum(GlobalKind):
    """An upper bound on it is one on every cell, so only the lower one is learned."""

    name, cost, ordered, sides = "Maximum", 3, False, (LOWER,)
    definition = "max(cells)"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low.max(axis=-1), high.max(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"the greatest value in {wording.subject} is {wording.amount}"

    def candidates(self, space: Space) -> Iterator[Family]:
        return map(self.on, space.usual_selections(numeric=True))


class Minimum(Maximum):
    """The least value."""

    name, sides = "Minimum", (UPPER,)
    definition = "min(cells)"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low.min(axis=-1), high.min(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"the least value in {wording.subject} is {wording.amount}"


class Makespan(Maximum):
    """The latest end of tasks that start at the cells."""

    name, ordered = "Makespan", True
    parameters: ClassVar[Mapping[str, Sort]] = {"durations": Sort.NUMBERS}
    definition = "max(cells[i] + durations[i] for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return super().reach(low + parameters[0], high + parameters[0], ())

    def says(self, wording: Wording) -> str:
        return f"the latest end, {wording.place} plus {wording.parameters[0]}, is {wording.amount}"

    def candidates(self, space: Space) -> Iterator[Family]:
        for selection in space.usual_selections(numeric=True):
            yield from (self.on(selection, durations=each) for each in cell_numbers(selection))

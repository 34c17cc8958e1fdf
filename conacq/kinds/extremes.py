"""The least and the greatest of some cells, and the latest end of some tasks."""

from collections.abc import Iterator, Sequence

from conacq.kinds.bound import Global, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.families import data_parameters, usual_selections
from conacq.kinds.measure import LOWER, UPPER, Family, Reach, Sort
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance


class Maximum(Global):
    """An upper bound on it is one on every cell, so only the lower one is learned."""

    name, cost, ordered, sides = "Maximum", 3, False, (LOWER,)
    definition = "max(cells)"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low.max(axis=-1), high.max(axis=-1)

    def sentence(self, wording: Wording) -> str:
        return f"the greatest value in {wording.subject} is {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        return (Family(self, selection) for selection in usual_selections(instance, numeric=True))


class Minimum(Maximum):
    name, sides = "Minimum", (UPPER,)
    definition = "min(cells)"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low.min(axis=-1), high.min(axis=-1)

    def sentence(self, wording: Wording) -> str:
        return f"the least value in {wording.subject} is {amount(wording)}"


class Makespan(Maximum):
    name, ordered = "Makespan", True
    parameters = (("durations", Sort.NUMBERS),)
    definition = "max(cells[i] + durations[i] for i in range(len(cells)))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return super().reach(low + parameters[0], high + parameters[0], ())

    def sentence(self, wording: Wording) -> str:
        (durations,) = wording.parameters
        return f"the latest end in {wording.place}, of tasks that last {durations}, is {amount(wording)}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in usual_selections(instance, numeric=True):
            yield from (
                Family(self, selection, (each,), names_data=True)
                for each in data_parameters(instance, selection)
            )


EXTREMES = (Maximum(), Minimum(), Makespan())

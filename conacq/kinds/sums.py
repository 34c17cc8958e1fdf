"""Sum: the total of some cells."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from conacq.kinds.bound import Global, Native, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.measure import Family, Reach
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance


class Sum(Global):
    name, cost, ordered = "Sum", 1.5, False
    definition = "sum(cells)"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native("sum({cells})"),
        "cpmpy": Native("cp.sum({cells})"),
        "ortools": Native("sum({cells})"),
    }

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return low.sum(axis=-1), high.sum(axis=-1)

    def sentence(self, wording: Wording) -> str:
        return f"{wording.subject.does('sums')} to {amount(wording).removeprefix('exactly ')}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in instance.selections:
            if not any(instance.cells[index].named for index in selection.groups[0]):
                yield Family(self, selection)

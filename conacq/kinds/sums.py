"""Sum: the total of some cells."""

from collections.abc import Iterator, Sequence

from conacq.formulas.globals import Reach
from conacq.formulas.term import Ints
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.wording import Wording
from conacq.problems.space import Space


class Sum(GlobalKind):
    """The total of some cells."""

    name, cost, ordered = "Sum", 1.5, False
    definition = "sum(cells)"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        return (least := low.sum(axis=-1)), least if low is high else high.sum(axis=-1)

    def says(self, wording: Wording) -> str:
        return f"{wording.subject.does('sums')} to {wording.amount.removeprefix('exactly ')}"

    def candidates(self, space: Space) -> Iterator[Family]:
        return (self.on(selection) for selection in space.selections if selection.named is False)

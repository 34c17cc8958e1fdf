"""Count: how many cells hold a value, or one of a set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from conacq.formulas.globals import Native, Reach, Sort
from conacq.formulas.term import Ints
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.parameters import for_each_value, holding, value_sets
from conacq.kinds.wording import Wording
from conacq.problems.space import Space

MOST_VALUES = 256


class Count(GlobalKind):
    """How many cells hold one of the values."""

    name, cost, numeric, ordered = "Count", 2.5, False, False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.VALUES}
    definition = "sum(cell in values for cell in cells)"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native("count({cells}, {value})", includes=("count_fn.mzn",)),
        "cpmpy": Native("cp.Count({cells}, {value})"),
    }

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sure, maybe = holding(low, high, parameters[0])
        least = sure.sum(axis=-1)
        return least, least if maybe is sure else maybe.sum(axis=-1)

    def says(self, wording: Wording) -> str:
        holds, values, times = wording.subject.does("holds"), wording.parameters[0], wording.amount
        if times in ("at most 0", "exactly 0"):
            return f"{holds} {values} nowhere" if values.startswith("each") else f"{holds} no {values}"
        once = times.endswith(" 1") and not times.startswith("between")
        return f"{holds} {values} {times[:-1]}once" if once else f"{holds} {values} {times} times"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        alike = [each for each in space.selections if each.named is not None]
        for selection in alike:
            if selection.width > MOST_VALUES:
                yield f"on cells with more than {MOST_VALUES:,} values"
            # Of two values, the sum or the count of one says everything.
            elif selection.width > 2 or selection.named or "Sum" not in space.words:
                crossed, value = for_each_value(
                    selection, selection.values[-1 if selection.width <= 2 else 0 :]
                )
                yield self.on(crossed, values=value)
        for selection in alike:
            if space.broad and selection.shape != "strip" and selection.width <= MOST_VALUES:
                yield from (
                    self.on(selection, cost, values=own) for own, cost in value_sets(selection.values)
                )

"""Count: how many cells hold a value, or one of a set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from conacq.kinds.bound import Global, Native, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.families import for_each_value, holding, value_sets, values_of
from conacq.kinds.measure import Family, Parameter, Reach, Sort
from conacq.problems.expression import Ints
from conacq.problems.instance import Instance

MOST_VALUES = 256


class Count(Global):
    name, cost, numeric, ordered = "Count", 2.5, False, False
    parameters = (("values", Sort.VALUES),)
    definition = "sum(cell in values for cell in cells)"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native("count({cells}, {value})", includes=("count_fn.mzn",)),
        "cpmpy": Native("cp.Count({cells}, {value})"),
    }

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sure, maybe = holding(low, high, parameters[0])
        least = sure.sum(axis=-1)
        return least, least if maybe is sure else maybe.sum(axis=-1)

    def sentence(self, wording: Wording) -> str:
        holds, values, times = wording.subject.does("holds"), wording.parameters[0], amount(wording)
        if times in ("at most 0", "exactly 0"):
            return f"{holds} {values} nowhere" if values.startswith("each") else f"{holds} no {values}"
        once = times.endswith(" 1") and not times.startswith("between")
        return f"{holds} {values} {times[:-1]}once" if once else f"{holds} {values} {times} times"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        for selection in instance.selections:
            cell, codes = values_of(instance, selection.groups[0])
            alike = all(instance.cells[index].named == cell.named for index in selection.groups[0])
            if len(codes) > MOST_VALUES:
                yield f"on cells with more than {MOST_VALUES:,} values"
            # Of two values, the sum or the count of one says everything.
            elif alike and (len(codes) > 2 or cell.named or "Sum" not in instance.kinds):
                crossed, value = for_each_value(instance, selection, codes if len(codes) > 2 else codes[-1:])
                yield Family(self, crossed, (value,))
        for selection in (each for each in instance.selections if each.shape != "strip"):
            cell, codes = values_of(instance, selection.groups[0])
            if instance.broad and all(
                instance.cells[index].named == cell.named for index in selection.groups[0]
            ):
                yield from (
                    Family(self, selection, (Parameter(own[None]),), cost) for own, cost in value_sets(codes)
                )

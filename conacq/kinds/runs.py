"""Run lengths: how many consecutive cells hold a value, or one of a set."""

from collections.abc import Iterator, Sequence

import numpy as np

from conacq.kinds.bound import Global, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.families import for_each_value, holding, value_sets
from conacq.kinds.measure import LOWER, UPPER, Family, Parameter, Reach, Sort
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import lines

_MOST_VALUES = 32
_RUN = "all(cell in values for cell in cells[i:i + n])"


def _lengths(inside: Bools) -> Ints:
    """For each cell, the length of the run that ends there."""
    counts = inside.cumsum(axis=-1)
    return np.asarray(counts - np.maximum.accumulate(np.where(inside, 0, counts), axis=-1))


class _Run(Global):
    cost, numeric = 3, False
    parameters = (("values", Sort.VALUES),)

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        for first in instance.arrays:
            for axis in (axis for axis, length in enumerate(first.variable.shape) if length > 3):
                if len(first.codes) > _MOST_VALUES:
                    yield f"on cells with more than {_MOST_VALUES} values"
                    continue
                selection = lines(first, axis)
                codes = first.codes
                crossed, value = for_each_value(instance, selection, codes)
                yield Family(self, crossed, (value,))
                for others, cost in value_sets(codes, complements_only=True):
                    yield Family(self, selection, (Parameter(others[None]),), cost)


class LongestRun(_Run):
    """It is 0 if there is no run."""

    name, sides = "LongestRun", (UPPER,)
    at_most = f"bound >= 0 and not any({_RUN} for n in [bound + 1] for i in range(len(cells) - bound))"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        sure, maybe = holding(low, high, parameters[0])
        return _lengths(sure).max(axis=-1), _lengths(maybe).max(axis=-1)

    def sentence(self, wording: Wording) -> str:
        return f"the longest run of {wording.parameters[0]} in {wording.subject} is {amount(wording)} long"


class ShortestRun(_Run):
    """It is one more than the number of cells if there is no run."""

    name, sides = "ShortestRun", (LOWER,)
    at_most = (
        f"bound > len(cells) or any({_RUN} and (i == 0 or cells[i - 1] not in values) and "
        "(i + n == len(cells) or cells[i + n] not in values) "
        "for n in range(1, bound + 1) for i in range(len(cells) - n + 1))"
    )
    ends_count = True

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        """A run lies within a stretch of cells that may hold the values, if one of them surely does."""
        sure, maybe = holding(low, high, parameters[0])
        size, lengths = sure.shape[-1], _lengths(maybe)
        closed = _lengths(maybe & ~sure) < lengths
        closed[..., :-1] &= ~maybe[..., 1:]
        if not self.ends_count:
            closed[..., -1] = False
            closed &= lengths <= np.arange(size)
        most = np.where(closed, lengths, size + 1).min(axis=-1)
        return np.where((sure == maybe).all(axis=-1), most, 1), most

    def sentence(self, wording: Wording) -> str:
        text = f"the shortest run of {wording.parameters[0]} in {wording.subject} is {amount(wording)} long"
        return text if self.ends_count else f"{text}, not counting a run at either end"


class ShortestInnerRun(ShortestRun):
    """A run at either end does not count, since it may go on outside."""

    name, ends_count = "ShortestInnerRun", False
    at_most = (
        f"bound > len(cells) or any({_RUN} and cells[i - 1] not in values and cells[i + n] not in values "
        "for n in range(1, bound + 1) for i in range(1, len(cells) - n))"
    )


RUNS = (LongestRun(), ShortestRun(), ShortestInnerRun())

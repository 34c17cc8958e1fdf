"""Triple: three cells whose indices are in some relation are not all equal, as in Schur's problem."""

from collections.abc import Iterator, Sequence

import numpy as np

from conacq.kinds.measure import Condition, Family
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.tuples import LONGEST_PAIRED_LINE, related_triples


class NotAllEqual(Condition):
    name, cost, parts = "NotAllEqual", 2.5, 3

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray((cells[..., 0] != cells[..., 1]) | (cells[..., 1] != cells[..., 2]))

    def statement(self, arguments: Sequence[str]) -> str:
        return f"not {' == '.join(arguments)}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in (first for first in instance.arrays if len(first.indices) == 1):
            if len(first.codes) < first.variable.size <= LONGEST_PAIRED_LINE:
                yield from (Family(self, selection) for selection in related_triples(first))

"""Triple: three cells whose indices are in some relation are not all equal, as in Schur's problem."""

from collections.abc import Iterator

from conacq.kinds.kind import Family, Kind
from conacq.problems.space import Space
from conacq.problems.tuples import LONGEST_PAIRED_LINE, related_triples


class NotAllEqual(Kind):
    """Three related cells do not all hold one value."""

    name, cost, term = "NotAllEqual", 2.5, "not x == y == z"

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in space.arrays:
            if len(array.shape) == 1 and len(array.codes) < array.grid.size <= LONGEST_PAIRED_LINE:
                yield from map(self.on, related_triples(space, array))

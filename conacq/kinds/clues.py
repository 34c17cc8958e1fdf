"""Clue: the data gives a value that a cell holds, or one that it does not hold."""

from collections.abc import Iterator

from conacq.kinds.kind import Family, Kind
from conacq.problems.data_selections import given_values
from conacq.problems.space import Space


class Clue(Kind):
    """A cell holds the value that the data gives it."""

    name, cost, term = "Clue", 1.5, "x == a"

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in (array for array in space.arrays if array.shape):
            yield from (self.on(selection, a=value) for selection, value in given_values(space, array))


class NegativeClue(Clue):
    """A cell does not hold that value."""

    name, cost, term = "Ban", 2, "x != a"

"""Window: bounds on one cell, or on its sum with a number in the data, as for a deadline."""

from collections.abc import Iterator

from conacq.kinds.kind import Family, Kind
from conacq.problems.data_selections import cell_numbers
from conacq.problems.space import Space
from conacq.problems.tuples import each_cell


class Window(Kind):
    """Bounds on a cell."""

    name, cost, term = "Window", 1.5, "x"

    def candidates(self, space: Space) -> Iterator[Family]:
        return (self.on(each_cell(space, array)) for array in space.arrays if not array.named)


class End(Kind):
    """Bounds on the end of a task."""

    name, cost, term = "End", 2.5, "x + duration"

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in (array for array in space.arrays if not array.named and len(array.codes) > 2):
            cells = each_cell(space, array)
            yield from (self.on(cells, duration=each) for each in cell_numbers(cells))

"""Clue: the data gives a value that a cell holds, or one that it does not hold."""

from collections.abc import Iterator, Sequence

import numpy as np

from conacq.kinds.measure import Condition, Family, Parameter, Sort
from conacq.problems.data_selections import recorded_cells
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Instance


class Clue(Condition):
    name, cost = "Clue", 1.5
    parameters = (("a", Sort.VALUES),)

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray(cells[..., 0] == parameters[0][:, 0])

    def statement(self, arguments: Sequence[str]) -> str:
        return " == ".join(arguments)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in (first for first in instance.arrays if first.indices):
            for selection, formula, values in recorded_cells(instance.tables, first):
                codes = np.array([[instance.constant(value).value] for value in values])
                yield Family(self, selection, (Parameter(codes, formula),), names_data=True)


class Ban(Clue):
    name, cost = "Ban", 2

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return ~super().holds(cells, parameters)

    def statement(self, arguments: Sequence[str]) -> str:
        return " != ".join(arguments)


CLUES = (Clue(), Ban())

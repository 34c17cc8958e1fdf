"""Selections of two lists of cells at a time: two slices of an array, or two arrays."""

from collections.abc import Iterator
from itertools import combinations

from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import WHOLE, Operand, Term, var
from conacq.problems.instance import Instance
from conacq.problems.selections import COSTS, Selection
from conacq.problems.tuples import MOST_ARRAYS
from conacq.problems.variables import Array

_MOST_CELLS = 400_000  # in all the pairs of slices along one axis


def across(array: Array, axis: int, index: Operand) -> Term:
    """The slice of an array at one index of an axis."""
    return array.at(*(index if k == axis else WHOLE for k in array.axes))


def paired_slices(instance: Instance, consecutive: bool) -> Iterator[Selection]:
    """Any two slices of an array across one axis, or only each with the next."""
    for array in instance.arrays:
        for axis, length in enumerate(array.shape):
            if not 1 < length < array.grid.size or (
                not consecutive and length * array.grid.size > _MOST_CELLS
            ):
                continue
            if consecutive:
                second, loops = formula("i + 1"), clauses("for i in range(n)", n=length - 1)
            else:
                second, loops = var("j"), clauses("for i in range(n) for j in range(i + 1, n)", n=length)
            arguments = across(array, axis, var("i")), across(array, axis, second)
            yield Selection(instance, arguments, loops, "slice", COSTS["slice"] + 0.5)


def paired_arrays(instance: Instance) -> Iterator[Selection]:
    """Two whole arrays of one shape, or the two slices of an array that has just two across an axis."""
    arrays = [array for array in instance.arrays if array.grid.size > 1][:MOST_ARRAYS]
    pairs = [
        (first.at(), second.at()) for first, second in combinations(arrays, 2) if first.shape == second.shape
    ]
    for array in (array for array in arrays if len(array.shape) > 1):
        pairs += [(across(array, k, 0), across(array, k, 1)) for k in array.axes if array.shape[k] == 2]
    return (Selection(instance, pair, (), "whole", 2) for pair in pairs)

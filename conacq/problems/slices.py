"""Selections of two lists of cells at a time: two slices of an array, or two arrays."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from conacq.problems.instance import Instance
from conacq.problems.selections import COSTS, Loop, Selection, array_formula
from conacq.problems.tuples import MOST_ARRAYS, subsets

_MOST_CELLS = 400_000  # in all the pairs of slices along one axis


def paired_slices(instance: Instance, consecutive: bool) -> Iterator[Selection]:
    """Any two slices of an array across one axis, or only each with the next."""
    for first in (first for first in instance.arrays if len(first.indices) > 1):
        for axis, length in enumerate(first.variable.shape):
            stack = np.moveaxis(first.grid, axis, 0).reshape(length, -1)
            if length < 2 or stack.shape[1] < 2 or (not consecutive and length * stack.size > _MOST_CELLS):
                continue
            places = np.arange(length)
            pairs = np.stack([places[:-1], places[1:]], axis=1) if consecutive else subsets(places, 2)
            loops = (
                [Loop("i", f"range({length - 1})")]
                if consecutive
                else [Loop("i", f"range({length})"), Loop("j", f"range($i + 1, {length})")]
            )
            parts = (
                [index if k == axis else ":" for k in range(len(first.indices))]
                for index in ("$i", "$i + 1" if consecutive else "$j")
            )
            arguments = tuple(f"{array_formula(first)}[{', '.join(part)}]" for part in parts)
            groups = stack[pairs].reshape(len(pairs), -1)
            yield Selection(
                "", "slice", groups, COSTS["slice"] + 0.5, arguments, tuple(loops), pairs[:, : len(loops)]
            )


def paired_arrays(instance: Instance) -> Iterator[Selection]:
    """Two whole arrays of one shape, or the two slices of an array that has just two across an axis."""
    arrays = [first for first in instance.arrays if first.variable.size > 1][:MOST_ARRAYS]
    for first, second in combinations(arrays, 2):
        if first.variable.shape == second.variable.shape:
            groups, whole = np.append(first.grid, second.grid)[None], (":",) * len(first.indices)
            yield Selection(
                "",
                "whole",
                groups,
                2,
                (array_formula(first), array_formula(second)),
                subscripts=(whole, whole),
            )
    for first in (first for first in arrays if len(first.indices) > 1):
        for axis in (axis for axis, length in enumerate(first.variable.shape) if length == 2):
            subscripts = tuple(
                tuple(index if k == axis else ":" for k in range(len(first.indices))) for index in "01"
            )
            arguments = tuple(f"{array_formula(first)}[{', '.join(own)}]" for own in subscripts)
            yield Selection(
                "",
                "whole",
                np.moveaxis(first.grid, axis, 0).reshape(1, -1),
                2,
                arguments,
                subscripts=subscripts,
            )

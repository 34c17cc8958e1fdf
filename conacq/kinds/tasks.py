"""Tasks with durations from the data: no overlap in one or two dimensions, and the peak of their load."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product
from typing import ClassVar

import numpy as np

from conacq.kinds.bound import Bound, Global, Native, Predicate, amount
from conacq.kinds.constraint import Wording
from conacq.kinds.examples import Examples
from conacq.kinds.families import data_parameters, usual_selections
from conacq.kinds.measure import UPPER, Family, Parameter, Reach, Sort
from conacq.kinds.separation import separators, weights_cost
from conacq.problems.expression import Bools, Ints, slot
from conacq.problems.instance import Instance
from conacq.problems.selections import Selection
from conacq.problems.slices import paired_arrays
from conacq.problems.variables import Cell
from conacq.solving.cpsat import Search

MOST_TASKS, _MOST_FITTED = 150, 30
_PAIRS = "for i in range(len({0})) for j in range(i + 1, len({0}))"
_INTERVALS = '[model.new_fixed_size_interval_var(_s, _d, "") for _s, _d in zip({cells}, {durations})]'
_APART = "{0}[i] + {1}[i] <= {0}[j] or {0}[j] + {1}[j] <= {0}[i]"


def _minizinc(name: str, *lists: str, last: str = "") -> str:
    """A call whose lists all count from 1, as these globals require."""
    return f"{name}({', '.join(f'[_x | _x in {{{each}}}]' for each in lists)}{last})"


def _overlapping(low: Ints, high: Ints, lengths: Ints) -> Bools:
    """For each two tasks, whether they are sure to overlap."""
    starts_before_end = high[..., :, None] < (low + lengths)[..., None, :]
    return np.asarray(
        starts_before_end & starts_before_end.swapaxes(-1, -2) & ~np.eye(low.shape[-1], dtype=bool)
    )


def _intervals(search: Search, cells: Sequence[Cell], lengths: Sequence[int]) -> list[object]:
    starts = (search.variable(slot(cell.index)) for cell in cells)
    return [
        search.model.new_fixed_size_interval_var(start, length, "")
        for start, length in zip(starts, lengths, strict=True)
    ]


def _lengths(instance: Instance, selection: Selection, argument: int = 0) -> list[Parameter]:
    found = data_parameters(instance, selection, argument=argument)
    cells = np.concatenate([groups.ravel() for _, groups in selection.by_size])
    return [each for each in found if each.codes[cells].min() >= 0]


def _of_starts(instance: Instance) -> Iterator[Selection | str]:
    for selection in usual_selections(instance, numeric=True) if instance.tables else ():
        if max(map(len, selection.groups)) > MOST_TASKS:
            yield f"on more than {MOST_TASKS} tasks"
        elif len(instance.cells[selection.groups[0][0]].codes) > 2:
            yield selection


class NoOverlap(Predicate):
    name, cost = "NoOverlap", 1.5
    parameters = (("durations", Sort.NUMBERS),)
    definition = f"all({_APART.format('cells', 'durations')} {_PAIRS.format('cells')})"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            at_least=_minizinc("disjunctive", "cells", "durations"),
            when="bound == 1 and min(durations) > 0",
            includes=("disjunctive.mzn",),
        ),
        "ortools": Native(
            at_least=f"model.add_no_overlap({_INTERVALS})",
            when="bound == 1 and min(durations) > 0",
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray(_overlapping(low, high, parameters[0]).any(axis=(-2, -1)))

    def post(self, bound: Bound, search: Search) -> None:
        if not bound.is_asserted or min(bound.numbers[0]) <= 0:
            return super().post(bound, search)
        search.model.add_no_overlap(_intervals(search, bound.cells, bound.numbers[0]))  # type: ignore[arg-type]

    def sentence(self, wording: Wording) -> str:
        return f"the tasks in {wording.place}, which last {wording.parameters[0]}, do not overlap"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        for selection in _of_starts(instance):
            if isinstance(selection, str):
                yield selection
            else:
                yield from (
                    Family(self, selection, (each,), names_data=True)
                    for each in _lengths(instance, selection)
                )


class NoOverlap2D(Predicate):
    """With heights of 1, the second cells may be machines: tasks on one machine do not overlap."""

    name, cost, parts, numeric = "NoOverlap2D", 2, 2, False
    parameters = (("widths", Sort.NUMBERS), ("heights", Sort.NUMBERS))
    definition = (
        f"all({_APART.format('first', 'widths')} or {_APART.format('second', 'heights')} "
        f"{_PAIRS.format('first')})"
    )
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            at_least=_minizinc("diffn", "first", "second", "widths", "heights"),
            when="bound == 1 and min(widths, heights) > 0",
            includes=("diffn.mzn",),
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        across, down = map(_overlapping, np.split(low, 2, axis=-1), np.split(high, 2, axis=-1), parameters)
        return np.asarray((across & down).any(axis=(-2, -1)))

    def post(self, bound: Bound, search: Search) -> None:
        if not bound.is_asserted or min(map(min, bound.numbers)) <= 0:
            return super().post(bound, search)
        search.model.add_no_overlap_2d(*map(_intervals, [search] * 2, bound.parts, bound.numbers))  # type: ignore[arg-type]

    def sentence(self, wording: Wording) -> str:
        return f"the rectangles at {wording.subject}, of {' by '.join(wording.parameters)}, do not overlap"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        for selection in paired_arrays(instance) if instance.tables else ():
            if (size := len(selection.groups[0]) // 2) > MOST_TASKS:
                yield f"on more than {MOST_TASKS} tasks"
                continue
            ones = Parameter(np.ones((1, size), dtype=np.int64), f"[1 for $p in range({size})]")
            choices = []
            for argument, cells in enumerate(np.split(np.array(selection.groups[0]), 2)):
                found = (
                    []
                    if instance.cells[cells[0]].named
                    else data_parameters(instance, selection, argument=argument)
                )
                choices.append(
                    [
                        ones,
                        *(
                            Parameter(each.codes[None, cells], each.formula)
                            for each in found
                            if each.codes[cells].min() > 0
                        ),
                    ]
                )
            yield from (
                Family(self, selection, sizes, names_data=True) for sizes in list(product(*choices))[1:]
            )


class PeakLoad(Global):
    """The greatest total demand of the tasks that run when one of them starts."""

    name, cost, sides = "PeakLoad", 2.5, (UPPER,)
    parameters = (("durations", Sort.NUMBERS), ("demands", Sort.NUMBERS))
    at_most = (
        "all(sum(demands[j] * (cells[j] <= cells[i] and cells[i] < cells[j] + durations[j]) "
        "for j in range(len(cells))) <= bound for i in range(len(cells)))"
    )
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            at_most=_minizinc("cumulative", "cells", "durations", "demands", last=", {bound}"),
            when="min(durations) > 0 and min(demands, bound) >= 0",
            includes=("cumulative.mzn",),
        ),
        "ortools": Native(
            at_most=f"model.add_cumulative({_INTERVALS}, list({{demands}}), {{bound}})",
            when="min(durations, demands, bound) >= 0",
        ),
    }

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        durations, demands = parameters

        def running(early: Ints, late: Ints) -> Ints:
            flags = (late[..., None, :] <= early[..., :, None]) & (
                late[..., :, None] < (early + durations)[..., None, :]
            )
            return np.asarray(flags * demands[:, None])

        ends = running(low, high), running(high, low)
        return np.minimum(*ends).sum(axis=-1).max(axis=-1), np.maximum(*ends).sum(axis=-1).max(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.asarray((_running(cells, parameters[0]) * parameters[1][:, None]).sum(axis=-1).max(axis=-1))

    def post(self, bound: Bound, search: Search) -> None:
        durations, demands = bound.numbers
        if bound.low is not None or bound.high is None or min(*durations, *demands, bound.high) < 0:
            return super().post(bound, search)
        search.model.add_cumulative(_intervals(search, bound.cells, durations), demands, bound.high)  # type: ignore[arg-type]

    def sentence(self, wording: Wording) -> str:
        durations, demands = wording.parameters
        where = wording.place
        if demands == "1" and wording.bounds[0] is None:
            return f"of the tasks in {where}, which last {durations}, {amount(wording)} run at once"
        return (
            f"the tasks in {where}, which last {durations}, have a peak total {demands} of {amount(wording)}"
        )

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        for selection in _of_starts(instance):
            if isinstance(selection, str):
                yield selection
                continue
            found = _lengths(instance, selection)
            for durations, demands in permutations(found, 2):
                yield Family(self, selection, (durations, demands), names_data=True)
            for durations in found:
                ones = Parameter(
                    np.ones_like(durations.codes), f"[1 for $x in flat({durations.formula})]", per_cell=True
                )
                yield Family(self, selection, (durations, ones), 1, names_data=True)

    def fitted(self, instance: Instance, examples: Examples) -> Iterator[Family]:
        """Demands are fitted to the sets of tasks that run at once.

        Of a rejection, its largest new set counts.
        """
        for selection in _of_starts(instance):
            if isinstance(selection, str) or len(selection.groups) > 1:
                continue
            cells = np.array(selection.groups[0])
            accepted, rejected = examples.on(cells)
            fits = len(accepted) and len(rejected) and len(cells) <= _MOST_FITTED
            for durations in _lengths(instance, selection) if fits else ():
                allowed = np.unique(np.concatenate(list(_running(accepted, durations.codes[cells]))), axis=0)
                sets = _running(rejected, durations.codes[cells])
                sizes = sets.sum(axis=-1) * (sets @ (1 - allowed).T).all(axis=-1)
                if sizes[-1].any():
                    barred = sets[np.arange(len(sets)), sizes.argmax(axis=1)][sizes.any(axis=1)]
                    for demands in (
                        each for each in separators(allowed, barred, examples.rng) if each.min() >= 0
                    ):
                        yield Family(
                            self,
                            selection,
                            (durations, Parameter(demands[None])),
                            weights_cost(demands),
                            True,
                        )


def _running(starts: Ints, durations: Ints) -> Ints:
    """For each task, a 1 for each task that runs when it starts."""
    since = starts[..., :, None] - starts[..., None, :]
    return np.asarray((since >= 0) & (since < durations[..., None, :]), dtype=np.int64)


TASKS = (NoOverlap(), NoOverlap2D(), PeakLoad())

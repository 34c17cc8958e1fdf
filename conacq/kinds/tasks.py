"""Tasks with durations from the data: no overlap in one or two dimensions, and the peak of their load."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import UPPER, Native, Predicate, Reach, Sort
from conacq.formulas.parsing import formula
from conacq.formulas.printing import plainly
from conacq.formulas.term import Bools, Ints, Term
from conacq.kinds.examples import Examples
from conacq.kinds.kind import Family, GlobalKind
from conacq.kinds.lags import is_duration
from conacq.kinds.separation import separators, weights_cost
from conacq.kinds.slice_pairs import PAIR
from conacq.kinds.wording import Wording
from conacq.problems.data_selections import cell_numbers
from conacq.problems.selections import Selection
from conacq.problems.slices import paired_arrays
from conacq.problems.space import Space
from conacq.solving.encoding import Encoder

MOST_TASKS, _MOST_FITTED = 150, 30
_PAIRS = "for i in range(len({0})) for j in range(i + 1, len({0}))"
_LASTING = "min(durations) > 0"  # Solvers differ on a task that takes no time.
_LOADED = f"{_LASTING} and min(demands, bound) >= 0"
_APART = "{0}[i] + {1}[i] <= {0}[j] or {0}[j] + {1}[j] <= {0}[i]"


def _overlapping(low: Ints, high: Ints, lengths: Ints) -> Bools:
    """For each two tasks, whether they are sure to overlap."""
    starts_before_end = high[..., :, None] < (low + lengths)[..., None, :]
    return np.asarray(
        starts_before_end & starts_before_end.swapaxes(-1, -2) & ~np.eye(low.shape[-1], dtype=bool)
    )


def _intervals(search: Encoder, starts: Term, lengths: Term) -> list[Any]:
    pairs = zip(map(search.variable, starts.args), lengths.args, strict=True)
    return [search.model.new_fixed_size_interval_var(start, length.value, "") for start, length in pairs]


def _least(*lists: Term) -> int:
    return int(min(item.value for each in lists for item in each.args))


def _of_starts(space: Space) -> Iterator[Selection]:
    usual = space.usual_selections(numeric=True)
    return (each for each in usual if space.tables and each.width > 2 and each.sizes.max() <= MOST_TASKS)


def _too_many(space: Space) -> Iterator[str]:
    if any(
        each.sizes.max() > MOST_TASKS and cell_numbers(each) for each in space.usual_selections(numeric=True)
    ):
        yield f"on more than {MOST_TASKS} tasks"


def _tasks(wording: Wording) -> str:
    """The subject of a sentence. It names the starts and the durations only where there is a choice."""
    is_alone = sum(not each.named and len(each.codes) > 2 for each in wording.space.arrays if each.shape) == 1
    whole, _, shared = wording.place.partition(" with the same ")
    if shared:
        where = (
            f"on the same {shared}"
            if is_alone
            else f"of {whole.removeprefix('each group of ')} on the same {shared}"
        )
    else:
        where = f"in {wording.place}"
    return where if is_duration(lasting := wording.parameters[0]) else f"{where}, which last {lasting},"


class NoOverlap(GlobalKind, Predicate):
    """Of any two tasks, one ends by the time that the other starts."""

    name, cost = "NoOverlap", 1.5
    parameters: ClassVar[Mapping[str, Sort]] = {"durations": Sort.NUMBERS}
    definition = f"all({_APART.format('cells', 'durations')} {_PAIRS.format('cells')})"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            statement="disjunctive({cells}, {durations})", when=_LASTING, includes=("disjunctive.mzn",)
        ),
        "cpmpy": Native(statement="model += cp.NoOverlap({cells}, {durations})", when=_LASTING),
        "ortools": Native(statement="model.add_no_overlap(intervals({cells}, {durations}))", when=_LASTING),
        "xcsp3": Native(
            statement="<noOverlap><origins> {cells} </origins><lengths> {durations} </lengths></noOverlap>",
            when=_LASTING,
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray(_overlapping(low, high, parameters[0]).any(axis=(-2, -1)))

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        return _least(call.args[1]) > 0 and bool(search.model.add_no_overlap(_intervals(search, *call.args)))

    def says(self, wording: Wording) -> str:
        return f"Tasks {_tasks(wording)} do not overlap"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from _too_many(space)
        yield from (
            self.on(each, durations=own) for each in _of_starts(space) for own in cell_numbers(each, least=0)
        )


class NoOverlap2D(GlobalKind, Predicate):
    """With heights of 1, the second cells may be machines: tasks on one machine do not overlap."""

    name, cost, parts, numeric = "NoOverlap2D", 2, PAIR, False
    parameters: ClassVar[Mapping[str, Sort]] = {"widths": Sort.NUMBERS, "heights": Sort.NUMBERS}
    definition = f"all({_APART.format('first', 'widths')} or {_APART.format('second', 'heights')} {_PAIRS.format('first')})"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            statement="diffn({first}, {second}, {widths}, {heights})",
            when="min(widths, heights) > 0",
            includes=("diffn.mzn",),
        ),
        "ortools": Native(
            statement="model.add_no_overlap_2d(intervals({first}, {widths}), intervals({second}, {heights}))",
            when="min(widths, heights) > 0",
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        across, down = map(_overlapping, np.split(low, 2, axis=-1), np.split(high, 2, axis=-1), parameters)
        return np.asarray((across & down).any(axis=(-2, -1)))

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        sides = (_intervals(search, *own) for own in (call.args[::2], call.args[1::2]))
        return _least(*call.args[2:]) > 0 and bool(search.model.add_no_overlap_2d(*sides))

    def says(self, wording: Wording) -> str:
        if "1" in wording.parameters:
            time = wording.parameters.index("1") ^ 1
            machine, lasting = plainly(wording.call.args[1 - time]), wording.parameters[time]
            return f"Tasks on the same {machine}{'' if is_duration(lasting) else f', which last {lasting},'} do not overlap"
        return f"the rectangles at {wording.subject}, of {' by '.join(wording.parameters)}, do not overlap"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        for selection in paired_arrays(space):
            size = int(selection.sizes[0]) // 2
            ones = formula("[1 for p in range(n)]", n=size)
            choices = [
                [ones] if space.named[selection.first[k * size]] else [ones, *cell_numbers(selection, k, 1)]
                for k in (0, 1)
            ]
            for widths, heights in list(product(*choices))[1:]:
                yield (
                    self.on(selection, widths=widths, heights=heights)
                    if size <= MOST_TASKS
                    else f"on more than {MOST_TASKS} tasks"
                )


class PeakLoad(GlobalKind):
    """The greatest total demand of the tasks that run when one of them starts."""

    name, cost, sides = "PeakLoad", 2.5, (UPPER,)
    parameters: ClassVar[Mapping[str, Sort]] = {"durations": Sort.NUMBERS, "demands": Sort.NUMBERS}
    within = (
        "all(sum(demands[j] * (cells[j] <= cells[i] and cells[i] < cells[j] + durations[j]) "
        "for j in range(len(cells))) <= bound for i in range(len(cells)))"
    )
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(
            statement="cumulative({cells}, {durations}, {demands}, {bound})",
            when=_LOADED,
            includes=("cumulative.mzn",),
        ),
        "cpmpy": Native(
            statement="model += cp.Cumulative({cells}, {durations}, demand={demands}, capacity={bound})",
            when=_LOADED,
        ),
        "ortools": Native(
            statement="model.add_cumulative(intervals({cells}, {durations}), {demands}, {bound})",
            when="min(durations, demands, bound) >= 0",
        ),
    }

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        durations, demands = parameters

        def running(early: Ints, late: Ints) -> Any:
            started = late[..., None, :] <= early[..., :, None]
            return (started & (late[..., :, None] < (early + durations)[..., None, :])) * demands[
                ..., None, :
            ]

        ends = running(low, high), running(high, low)
        return np.minimum(*ends).sum(axis=-1).max(axis=-1), np.maximum(*ends).sum(axis=-1).max(axis=-1)

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Any:
        return (_running(cells, parameters[0]) * parameters[1][..., None, :]).sum(axis=-1).max(axis=-1)

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        if bound is None or min(_least(*call.args[1:]), bound) < 0:
            return False
        search.model.add_cumulative(
            _intervals(search, *call.args[:2]), [each.value for each in call.args[2].args], bound
        )
        return True

    def says(self, wording: Wording) -> str:
        tasks, demands = _tasks(wording), wording.parameters[1]
        if demands == "1" and wording.low is None:
            return f"{wording.amount.capitalize()} tasks {tasks} run at once"
        return f"Tasks {tasks} need a total {demands} of {wording.amount} {'at their peak' if wording.low else 'at any time'}"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from _too_many(space)
        for selection in _of_starts(space):
            found = cell_numbers(selection, least=0)
            yield from (self.on(selection, durations=a, demands=b) for a, b in permutations(found, 2))
            for own in found:
                yield self.on(
                    selection, 1, durations=own, demands=formula("[1 for p in flat(each)]", each=own)
                )

    def fitted(self, space: Space, examples: Examples) -> Iterator[Family]:
        """Demands are fitted to the sets of tasks that run at once. Of a rejection, its largest new set counts."""
        for selection in (
            each for each in _of_starts(space) if each.count == 1 and len(each.first) <= _MOST_FITTED
        ):
            accepted, rejected = examples.on(selection.first)
            if not len(accepted) or not len(rejected):
                continue
            for durations in cell_numbers(selection, least=0):
                grounder = space.grounder()
                lengths = grounder.flat(grounder.value(durations, selection.turns), 1).spread(1)[2]
                allowed = np.unique(np.concatenate(list(_running(accepted, lengths))), axis=0)
                sets = _running(rejected, lengths)
                sizes = sets.sum(axis=-1) * (sets @ (1 - allowed).T).all(axis=-1)
                barred = sets[np.arange(len(sets)), sizes.argmax(axis=1)][sizes.any(axis=1)]
                if sizes[-1].any():
                    for own in (
                        each for each in separators(allowed, barred, examples.rng) if each.min() >= 0
                    ):
                        yield self.on(selection, weights_cost(own), durations=durations, demands=own.tolist())


def _running(starts: Ints, durations: Ints) -> Ints:
    """For each task, a 1 for each task that runs when it starts."""
    since = starts[..., :, None] - starts[..., None, :]
    return np.asarray((since >= 0) & (since < durations[..., None, :]), dtype=np.int64)

"""Tasks with durations from the data: no overlap in one or two dimensions, and the peak of their load."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import UPPER, Native, Predicate, Reach, Sort
from conacq.formulas.parsing import formula
from conacq.formulas.term import Bools, Ints, Term
from conacq.kinds.choices import usual_numbers
from conacq.kinds.fitting import separators, weights_cost
from conacq.kinds.kind import Answers, Choice, Family, Kind
from conacq.kinds.measure import Measure, halves, says_duration, weighed
from conacq.problems.data_selections import cell_numbers
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import paired_arrays
from conacq.solving.encoding import Encoder

_MOST_TASKS, _MOST_FITTED = 150, 30
_TOO_MANY = f"on more than {_MOST_TASKS} tasks"
_PAIRS = "for i in range(len({0})) for j in range(i + 1, len({0}))"
_LASTING = "min(durations) > 0"  # Solvers differ on a task that takes no time.
_LOADED = f"{_LASTING} and min(demands, bound) >= 0"
_APART = "{0}[i] + {1}[i] <= {0}[j] or {0}[j] + {1}[j] <= {0}[i]"


def _overlapping(low: Ints, high: Ints, lengths: Ints) -> Bools:
    """For each two tasks, whether they are sure to overlap."""
    early = high[..., :, None] < (low + lengths)[..., None, :]
    return np.asarray(early & early.swapaxes(-1, -2) & ~np.eye(low.shape[-1], dtype=bool))


def _intervals(search: Encoder, starts: Term, lengths: Term) -> list[Any]:
    pairs = zip(map(search.variable, starts.args), lengths.args, strict=True)
    return [search.model.new_fixed_size_interval_var(start, length.value, "") for start, length in pairs]


def _least(*lists: Term) -> int:
    return int(min(item.value for each in lists for item in each.args))


def _lasting(words: Mapping[str, str], field: str) -> str:
    """The part of a template that names the durations, unless their name says what they are."""
    return "" if says_duration(words[field]) else f", which last {{{field}}},"


def _running(low: Ints, high: Ints, durations: Ints) -> Ints:
    """For each task, a 1 for each task that is sure to run when it starts."""
    started = high[..., None, :] <= low[..., :, None]
    return np.asarray(started & (high[..., :, None] < (low + durations)[..., None, :]), dtype=np.int64)


class NoOverlap(Predicate, Measure):
    """Of any two tasks, one ends by the time that the other starts."""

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

    def template(self, words: Mapping[str, str]) -> str:
        return f"Tasks {{where}}{_lasting(words, 'durations')} do not overlap"


class NoOverlap2D(Predicate, Measure):
    """With heights of 1, the second cells may be machines: tasks on one machine do not overlap."""

    numeric = False
    parts = ("first", "second")
    parameters: ClassVar[Mapping[str, Sort]] = {"widths": Sort.NUMBERS, "heights": Sort.NUMBERS}
    definition = (
        f"all({_APART.format('first', 'widths')} or {_APART.format('second', 'heights')} "
        f"{_PAIRS.format('first')})"
    )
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
        across, down = map(_overlapping, halves(low), halves(high), parameters)
        return np.asarray((across & down).any(axis=(-2, -1)))

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        sides = (_intervals(search, *own) for own in (call.args[::2], call.args[1::2]))
        return _least(*call.args[2:]) > 0 and bool(search.model.add_no_overlap_2d(*sides))

    def template(self, words: Mapping[str, str]) -> str:
        if words["heights"] == "1":
            return f"Tasks on the same {{second}}{_lasting(words, 'widths')} do not overlap"
        if words["widths"] == "1":
            return f"Tasks on the same {{first}}{_lasting(words, 'heights')} do not overlap"
        return "Rectangles of {widths} by {heights} at ({first}, {second}) do not overlap"


class PeakLoad(Measure):
    """The greatest total demand of the tasks that run when one of them starts."""

    sides = (UPPER,)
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
        sure = _running(low, high, parameters[0])
        maybe = sure if low is high else _running(high, low, parameters[0])
        least, most = weighed(sure, maybe, parameters[1][..., None, :])
        return least.max(axis=-1), most.max(axis=-1)

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        if bound is None or min(_least(*call.args[1:]), bound) < 0:
            return False
        demands = [each.value for each in call.args[2].args]
        return bool(search.model.add_cumulative(_intervals(search, *call.args[:2]), demands, bound))

    def template(self, words: Mapping[str, str]) -> str:
        tasks = "{where}" + _lasting(words, "durations")
        if not words["amount"].startswith("at most"):
            return f"Tasks {tasks} need a total {{demands}} of {{amount}} at their peak"
        if words["demands"] == "1":
            return f"Tasks {tasks} run {{amount}} at a time"
        return f"Tasks {tasks} need a total {{demands}} of {{amount}} at any time"


def _starts(space: Space) -> Iterator[Selection | str]:
    for each in usual_numbers(space):
        if each.width > 2 and cell_numbers(each, least=0):
            yield each if each.sizes.max() <= _MOST_TASKS else _TOO_MANY


def _durations(starts: Selection) -> list[Choice]:
    return [Choice(starts, [durations]) for durations in cell_numbers(starts, least=0)]


def _demands(starts: Selection) -> Iterator[Choice]:
    found = cell_numbers(starts, least=0)
    yield from (Choice(starts, two) for two in permutations(found, 2))
    yield from (Choice(starts, [own, formula("[1 for p in flat(own)]", own=own)], 1) for own in found)


def _corners(space: Space) -> Iterator[Selection | str]:
    for each in paired_arrays(space):
        if _sides(each):
            yield each if len(each.first) <= 2 * _MOST_TASKS else _TOO_MANY


def _sides(corners: Selection) -> list[Choice]:
    """Widths and heights from the data. One of the two may be all 1, as it must be along names."""
    size = len(corners.first) // 2
    sides = [[formula("[1 for p in range(n)]", n=size)] for _ in range(2)]
    for part, own in enumerate(sides):
        if not corners.instance.named[corners.first[part * size]]:
            own += cell_numbers(corners, part, least=1)
    return [Choice(corners, two) for two in product(*sides)][1:]


def _fitted_demands(kind: Kind, space: Space, answers: Answers) -> Iterator[Family]:
    """Demands are fitted to the sets of tasks that run at once. A rejection gives its largest new set."""
    for starts in _starts(space):
        if isinstance(starts, str) or starts.count > 1 or len(starts.first) > _MOST_FITTED:
            continue
        accepted, rejected = answers.on(starts.first)
        if not len(accepted) or not len(rejected):
            continue
        for durations in cell_numbers(starts, least=0):
            grounder = space.grounder()
            lengths = grounder.flat(grounder.value(durations, starts.turns), 1).spread(1)[2]
            allowed = np.unique(_running(accepted, accepted, lengths).reshape(-1, len(lengths)), axis=0)
            sets = _running(rejected, rejected, lengths)
            sizes = sets.sum(axis=-1) * (sets @ (1 - allowed).T).all(axis=-1)
            barred = sets[np.arange(len(sets)), sizes.argmax(axis=1)][sizes.any(axis=1)]
            if sizes[-1].any():
                found = (each for each in separators(allowed, barred, answers.rng) if each.min() >= 0)
                yield from (kind.on(starts, [durations, own.tolist()], weights_cost(own)) for own in found)


TASKS = (
    Kind.of(NoOverlap, 1.5, _starts, _durations),
    Kind.of(NoOverlap2D, 2, _corners, _sides),
    Kind.of(PeakLoad, 2.5, _starts, _demands, fit=_fitted_demands),
)

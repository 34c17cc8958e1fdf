"""AllDifferent and its relatives: with an exempt value, over pairs, as a count, and as one tour."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.globals import Native, Predicate, Reach, Sort
from conacq.formulas.term import EMPTY, Bools, Ints, Term, node
from conacq.kinds.choices import long_lines, usual_groups, values_term
from conacq.kinds.kind import Choice, Kind
from conacq.kinds.measure import Measure, halves, holding
from conacq.problems.selections import Selection
from conacq.problems.space import Space
from conacq.problems.tuples import paired_arrays, paired_slices
from conacq.solving.encoding import Encoder

_MOST_EXEMPT = 12  # Of more values, only the least and the greatest are tried.


def repeats(codes: Ints, counted: Bools | None = None) -> Ints:
    """How many of the counted places along the last axis repeat an earlier one."""
    ordered = np.sort(codes if counted is None else np.where(counted, codes, EMPTY))
    return np.asarray(((ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] != EMPTY)).sum(axis=-1))


class AllDifferent(Predicate, Measure):
    """No two items are equal. It has no kind, as it is learned from the cliques of relations ``f != f``."""

    numeric = ordered = False
    definition = "all(cells[i] != cells[j] for i in range(len(cells)) for j in range(i + 1, len(cells)))"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="all_different({cells})", includes=("all_different.mzn",)),
        "cpmpy": Native(statement="model += cp.AllDifferent({cells})"),
        "ortools": Native(statement="model.add_all_different({cells})"),
        "xcsp3": Native(statement="<allDifferent> {cells} </allDifferent>"),
    }

    def template(self, words: Mapping[str, str]) -> str:
        return "{term} differs within {within}" if "within" in words else "{cells} {is} all different"

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return repeats(low, None if low is high else low == high) > 0

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        search.model.add_all_different(list(map(search.variable, call.args[0].args)))
        return True


class AllDifferentExcept(Predicate, Measure):
    """No value repeats, apart from these."""

    numeric = ordered = False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.VALUES}
    definition = (
        "all(cells[i] in values or cells[i] != cells[j] for i in range(len(cells)) for j in range(i))"
    )
    says = "{cells} {is} all different, apart from {values}"

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        return repeats(low, (low == high) & ~holding(low, low, parameters[0])[0]) > 0


class DifferentPairs(Predicate, Measure):
    """The pairs ``first[i], second[i]`` all differ."""

    numeric = False
    parts = ("first", "second")
    definition = (
        "all(first[i] != first[j] or second[i] != second[j] for i in range(len(first)) for j in range(i))"
    )
    says = "{cells} never hold the same pair of values twice"

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        first, second = halves(low)
        return repeats(first * 2**31 + second, np.logical_and(*halves(low == high))) > 0


class Distinct(Measure):
    """The number of different values."""

    numeric = ordered = False
    definition = "sum(all(cells[i] != cells[j] for j in range(i)) for i in range(len(cells)))"
    says = "{cells} hold{s} {amount} different values"

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        fixed = low == high
        most = low.shape[-1] - repeats(low, fixed)
        width = high.max(axis=-1) - low.min(axis=-1) + 1
        return np.maximum(most - (~fixed).sum(axis=-1), 1), np.minimum(most, width)


class Circuit(Predicate, Measure):
    """``values[k]`` stands for the place of ``cells[k]``. A tour leaves every proper subset of the places."""

    numeric = False
    parameters: ClassVar[Mapping[str, Sort]] = {"values": Sort.PLACES}
    definition = (
        "all(any(cell == value for cell in cells) for value in values) and "
        "all(any(cells[i] == values[j] for i in part for j in range(len(cells)) if j not in part) "
        "for size in range(1, len(cells) // 2 + 1) for part in combinations(range(len(cells)), size))"
    )
    says = "{cells} form{s} one circuit, in which each cell names the next"
    natives: ClassVar[Mapping[str, Native]] = {
        "minizinc": Native(statement="circuit({places})", when="len(cells) > 1", includes=("circuit.mzn",)),
        "cpmpy": Native(statement="model += cp.Circuit({places})", when="len(cells) > 1"),
        "ortools": Native(statement="model.add_circuit(arcs({places}))", when="len(cells) > 1"),
        "xcsp3": Native(
            statement="<circuit> {places} </circuit>",
            when="len(cells) > 1",
            also="all(cells[i] != values[i] for i in range(len(cells)))",  # It lets a tour leave places out.
        ),
    }

    def violated(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Bools:
        size, fixed = low.shape[-1], low == high
        named = (low[..., None] == parameters[0][..., None, :]) & fixed[..., None]
        # An empty cell leads to an extra place, which leads only to itself.
        following = np.where(named.any(axis=-1), named.argmax(axis=-1), size)
        following = np.concatenate([following, np.full_like(following[..., :1], size)], axis=-1)
        violated = (fixed & ~named.any(axis=-1)).any(axis=-1) | (named.sum(axis=-2) > 1).any(axis=-1)
        reached = following[..., :size]
        for _ in range(size - 1):
            violated |= (reached == np.arange(size)).any(axis=-1)
            reached = np.take_along_axis(following, reached, axis=-1)
        return np.asarray(violated)

    def _arcs(self, call: Term, search: Encoder) -> list[list[Any]]:
        cells, values = (arg.args for arg in call.args)
        return [[search.literal(node("==", cell, value)) for value in values] for cell in cells]

    def post(self, call: Term, bound: int | None, search: Encoder) -> bool:
        if len(arcs := self._arcs(call, search)) > 1:
            search.model.add_circuit(
                [(i, j, arc) for i, row in enumerate(arcs) for j, arc in enumerate(row) if i != j]
            )
        return len(arcs) > 1

    def truth(self, call: Term, search: Encoder) -> Any:
        """The definition grows exponentially, so follow the tour from the first place instead."""
        model, size = search.model, len(call.args[0].args)
        following = [model.new_int_var(0, size, "") for _ in range(size)]
        for variable, arcs in zip(following, self._arcs(call, search), strict=True):
            model.add(variable == size + sum((place - size) * arc for place, arc in enumerate(arcs)))
        places, on_course = [following[0]], []
        for _ in range(size - 1):
            places.append(model.new_int_var(0, size, ""))
            model.add_element(places[-2], [*following, size], places[-1])
            on_course.append(search.reified(places[-2] != 0, places[-2] == 0))
        return search.conjunction([*on_course, search.reified(places[-1] == 0, places[-1] != 0)])


def _with_exemptions(space: Space) -> Iterator[Selection]:
    return (each for each in space.selections if each.cost <= 3 and each.width > 2 and each.named is not None)


def _exempt(selection: Selection) -> list[Choice]:
    values = selection.values
    tried = values if len(values) <= _MOST_EXEMPT else [values[0], values[-1]]
    return [Choice(selection, [value], math.log(len(tried))) for value in tried]


def _places(line: Selection) -> Iterator[Choice]:
    if line.sizes[0] == line.width:
        yield Choice(line, [values_term(line.arrays[0].variable.domain)])


DISTINCT = Kind.of(Distinct, 3, lambda space: (each for each in usual_groups(space) if each.width > 2))
REPEATS = (
    Kind.of(AllDifferentExcept, 2, _with_exemptions, _exempt),
    Kind.of(DifferentPairs, 2.5, lambda space: [*paired_arrays(space), *paired_slices(space)]),
    DISTINCT,
)
CIRCUIT = Kind.of(Circuit, 2, lambda space: long_lines(space, 3), _places)

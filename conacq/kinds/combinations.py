"""Combinations of values on two or three cells: excludes, requires, successions and channelling."""

import math
from collections.abc import Iterator
from itertools import permutations, product
from typing import Any, ClassVar

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.functions import subsets
from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.term import EMPTY, Bools, Ints, Term, loop, node, var
from conacq.kinds.examples import Examples
from conacq.kinds.kind import Family, Kind
from conacq.kinds.parameters import too_many_values
from conacq.problems.data_selections import along
from conacq.problems.selections import LETTERS, Selection, listed_tuples
from conacq.problems.space import Space
from conacq.problems.tuples import each_cell, pairs, stencil, widths
from conacq.problems.variables import Array

MOST_VALUES = 12  # With more, the combinations are sought only among the rejections.
FAR = 2 * 10**9 + 1  # stands for a measure that does not apply
_MOST_LISTED = 8_000
_MOST_SEARCHED, _MOST_FOUND = 300_000, 60


def _values(space: Space, cells: Ints, codes: Ints) -> Any:
    """The values that some codes stand for in some cells."""
    if not space.named[cells].any():
        return np.ascontiguousarray(codes)
    pairs = zip(space.named[cells].tolist(), codes.tolist(), strict=True)
    return np.array([space.values[code] if named else code for named, code in pairs], dtype=object)


class _Combination(Kind):
    """The parameters ``a``, ``b`` and ``c`` are values of the first `valued` cells."""

    valued: ClassVar[int] = 2

    def each_choice(self, space: Space, selection: Selection) -> Iterator[Family]:
        """A family for each choice of values or, on a plain list, one with every choice if those are few."""
        if not selection.listed:
            arrays = map(space.array, selection.first[: self.valued])
            domains = [
                [space.value(space.cells[own.grid.flat[0]], k) for k in own.codes.tolist()] for own in arrays
            ]
            cost = sum(math.log(len(domain)) for domain in domains)
            if max(map(len, domains)) <= MOST_VALUES:
                yield from (
                    self.on(selection, cost, **dict(zip("abc", own, strict=False)))
                    for own in product(*domains)
                )
            return
        scopes = selection.by_size[0][1]
        if widths(space)[scopes[:, : self.valued]].prod(axis=1, dtype=float).sum() <= _MOST_LISTED:
            choices = (product(*(space.array(k).codes for k in scope[: self.valued])) for scope in scopes)
            rows = np.array(
                [(*scope, *codes) for scope, own in zip(scopes, choices, strict=True) for codes in own]
            )
            yield self._listed(space, rows[:, : scopes.shape[1]], rows[:, scopes.shape[1] :])

    def _listed(self, space: Space, scopes: Ints, codes: Ints, cost: float = 0) -> Family:
        values = {name: _values(space, *own) for name, *own in zip("abc", scopes.T, codes.T, strict=False)}
        return self.on(listed_tuples(space, scopes, **values), cost)


def _likely_pairs(space: Space, among: Bools | None = None) -> Iterator[Selection]:
    return (
        each
        for each in pairs(space, widths(space) <= MOST_VALUES if among is None else among)
        if each.cost < 4.5
    )


class Excludes(_Combination):
    """Two cells do not hold two values together."""

    name, cost, term = "Excludes", 1.5, "x != a or y != b"

    def candidates(self, space: Space) -> Iterator[Family]:
        return (family for selection in _likely_pairs(space) for family in self.each_choice(space, selection))

    def fitted(self, space: Space, examples: Examples) -> Iterator[Family]:
        """The combinations in the last rejection that no accepted example has, and most rejections have."""
        if not len(examples.rejected):
            return
        last = examples.rejected[-1]
        cells = np.flatnonzero(last != EMPTY)
        if not 0 < math.comb(len(cells), self.valued) <= _MOST_SEARCHED:
            return
        scopes = subsets(cells, self.valued)
        scopes = scopes[np.isin(scopes, examples.changed).any(axis=1)]

        def occurrences(rows: Ints) -> Ints:
            bits = np.packbits(rows == last, axis=0).T
            return np.asarray(
                np.bitwise_count(np.bitwise_and.reduce(bits[scopes], axis=1)).sum(axis=1, dtype=np.int64)
            )

        scopes = scopes[occurrences(examples.accepted) == 0]
        scopes = scopes[np.argsort(-occurrences(examples.rejected), kind="stable")[:_MOST_FOUND]]
        if len(scopes):
            choices = math.comb(len(last), self.valued) * widths(space).mean() ** self.valued
            yield self._listed(space, scopes, last[scopes], math.log(choices / len(scopes)))


class ExcludesThree(Excludes):
    """Three cells do not hold three values together."""

    name, cost, term, valued = "ExcludesThree", 2.5, "x != a or y != b or z != c", 3

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in (array for array in space.arrays if len(array.codes) <= 5):
            for axis in (axis for axis in array.axes if array.shape[axis] > 3):
                offsets = [[step if k == axis else 0 for k in array.axes] for step in range(3)]
                yield from self.each_choice(space, stencil(space, [array] * 3, offsets, array.axes))
        few = np.flatnonzero(widths(space) <= MOST_VALUES)
        if 0 < math.comb(len(few), 3) <= _MOST_LISTED:
            yield from self.each_choice(space, listed_tuples(space, subsets(few, 3)))


class ExcludesOne(Excludes):
    """A cell does not hold a value. Listed is the one that stands for its own place along an axis."""

    name, cost, term, valued = "ExcludesOne", 1.5, "x != a", 1

    def candidates(self, space: Space) -> Iterator[Family]:
        for array in space.arrays:
            for axis in (axis for axis in array.axes if array.shape[axis] == len(array.codes) > 2):
                yield self.on(each_cell(space, array), a=_value_at(array, var(LETTERS[axis])))


class Requires(_Combination):
    """If one cell has a value, another has one too. Where values stand for places, this is channelling."""

    name, cost, term = "Requires", 2, "x != a or y == b"

    def candidates(self, space: Space) -> Iterator[Family | str]:
        yield from too_many_values(space, MOST_VALUES)
        for x, y in product([array for array in space.arrays if array.shape][:MOST_VALUES], repeat=2):
            if len(x.codes) > 2 and x.grid.size * len(x.codes) <= _MOST_LISTED:
                yield from self._channels(space, x, y)
        for selection in _likely_pairs(space):
            for each in (selection, selection.reordered((1, 0))):
                if len(space.array(each.first[1]).codes) > 2:
                    yield from self.each_choice(space, each)

    def _channels(self, space: Space, x: Array, y: Array) -> Iterator[Family]:
        """The value of a cell of `x` picks a place along an axis of `y`, whose other axes follow those of `x`."""
        keys = [var(letter) for letter in (LETTERS + "o")[: len(x.shape) + 1]]
        loops = (*along(x, x.axes), loop(keys[-1].text, node("range", len(x.codes))))
        picked, cost = _value_at(x, keys[-1]), math.log(len(y.codes))
        for axis, shared in product(y.axes, permutations(x.axes, len(y.shape) - 1)):
            columns = [*shared[:axis], len(x.shape), *shared[axis:]]
            if tuple((*x.shape, len(x.codes))[k] for k in columns) != y.shape:
                continue
            selection = Selection(
                space, (x.at(*keys[:-1]), y.at(*(keys[k] for k in columns))), loops, "channel", 2
            )
            for k in (k for k in x.axes if k not in shared and x.shape[k] == len(y.codes)):
                yield self.on(selection, a=picked, b=_value_at(y, keys[k]))
            if x is not y and len(y.codes) <= MOST_VALUES:
                for held in y.variable.domain:
                    yield self.on(selection, cost, a=picked, b=held)
                    yield self.on(selection.reordered((1, 0)), cost, a=held, b=picked)
                    if len(y.codes) > 2:
                        yield Excludes().on(selection, cost, a=picked, b=held)


def _value_at(array: Array, place: Term) -> Term:
    """The value at a place in a domain."""
    domain = array.variable.domain
    return plus(place, domain.start) if isinstance(domain, range) else node("index", domain, place)


class ThenAtMost(_Combination):
    """A bound on one cell that applies where another has a value."""

    name, cost, term, valued, sides = "ThenAtMost", 3, f"y if x == a else {-FAR}", 1, (UPPER,)

    def candidates(self, space: Space) -> Iterator[Family]:
        ordered, few = ~space.named & (widths(space) > 3), widths(space) <= MOST_VALUES
        for selection in _likely_pairs(space, ordered | few):
            for each in (selection, selection.reordered((1, 0))):
                groups = each.by_size[0][1]
                if (fitting := few[groups[:, 0]] & ordered[groups[:, 1]]).any():
                    yield from self.each_choice(
                        space, each if fitting.all() else each.only(np.flatnonzero(fitting))
                    )


class ThenAtLeast(ThenAtMost):
    """The same from below."""

    name, term, sides = "ThenAtLeast", f"y if x == a else {FAR}", (LOWER,)

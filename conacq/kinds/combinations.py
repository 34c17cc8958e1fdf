"""Combinations of values on two or three cells: excludes, requires, or-groups, successions and
channelling.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import ClassVar

import numpy as np

from conacq.kinds.examples import Examples
from conacq.kinds.families import too_many_values
from conacq.kinds.measure import (
    FAR,
    LOWER,
    UPPER,
    Condition,
    Family,
    Measure,
    Parameter,
    Reach,
    Sort,
    between,
)
from conacq.problems.expression import EMPTY, Bools, Ints
from conacq.problems.instance import Instance
from conacq.problems.selections import LETTERS, Loop, Selection, array_formula, escaped
from conacq.problems.tuples import each_cell, listed_tuples, pairs, reordered, stencil, subsets
from conacq.problems.variables import Cell

MOST_VALUES = 12  # with more, the combinations are sought only among the rejections
_MOST_LISTED = 8_000
_MOST_SEARCHED, _MOST_FOUND = 300_000, 60


def _each_combination(
    instance: Instance, selection: Selection, columns: Sequence[int]
) -> Iterator[tuple[Parameter, ...]]:
    """For a regular selection, each choice of a value for some of its cells."""
    domains = [instance.cells[selection.groups[0][column]].codes for column in columns]
    for codes in product(*domains) if max(map(len, domains)) <= MOST_VALUES else ():
        yield tuple(Parameter(np.array([[code]])) for code in codes)


def _all_combinations(
    instance: Instance, scopes: Ints, columns: Sequence[int]
) -> Iterator[tuple[Selection, tuple[Parameter, ...]]]:
    """Some scopes with every choice of values, if those are few enough to list."""
    sizes = np.array([len(cell.codes) for cell in instance.cells])
    if 0 < sizes[scopes[:, columns]].prod(axis=1, dtype=float).sum() <= _MOST_LISTED:
        rows = np.array(
            [
                (*scope, *codes)
                for scope in scopes
                for codes in product(*(instance.cells[scope[k]].codes for k in columns))
            ]
        )
        width = scopes.shape[1]
        yield listed_tuples(rows[:, :width]), tuple(Parameter(codes[:, None]) for codes in rows[:, width:].T)


def _families(measure: Measure, instance: Instance, selection: Selection) -> Iterator[Family]:
    columns = range(len(measure.parameters))
    if selection.arguments:
        cost = sum(math.log(len(instance.cells[selection.groups[0][column]].codes)) for column in columns)
        yield from (
            Family(measure, selection, each, cost) for each in _each_combination(instance, selection, columns)
        )
    else:
        yield from (
            Family(measure, *each)
            for each in _all_combinations(instance, np.asarray(selection.groups), columns)
        )


def _likely_pairs(instance: Instance) -> Iterator[Selection]:
    few = np.flatnonzero([len(cell.codes) <= MOST_VALUES for cell in instance.cells])
    return (each for each in pairs(instance, few) if each.cost < 4.5)


class Excludes(Condition):
    name, cost, parts = "Excludes", 1.5, 2
    parameters: ClassVar[tuple[tuple[str, Sort], ...]] = (("a", Sort.VALUES), ("b", Sort.VALUES))

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray((cells != np.hstack(parameters)).any(axis=-1))

    def statement(self, arguments: Sequence[str]) -> str:
        return " or ".join(
            f"{x} != {a}" for x, a in zip(arguments[: self.parts], arguments[self.parts :], strict=True)
        )

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for selection in _likely_pairs(instance):
            yield from _families(self, instance, selection)

    def fitted(self, instance: Instance, examples: Examples) -> Iterator[Family]:
        """The combinations in the last rejection that no accepted example has, and that most rejections
        have.
        """
        if not len(examples.rejected):
            return
        last = examples.rejected[-1]
        cells = np.flatnonzero(last != EMPTY)
        if not 0 < math.comb(len(cells), self.parts) <= _MOST_SEARCHED:
            return
        scopes = subsets(cells, self.parts)
        scopes = scopes[np.isin(scopes, examples.changed).any(axis=1)]

        def occurrences(rows: Ints) -> Ints:
            bits = np.packbits(rows == last, axis=0).T
            return np.asarray(
                np.bitwise_count(np.bitwise_and.reduce(bits[scopes], axis=1)).sum(axis=1, dtype=np.int64)
            )

        scopes = scopes[occurrences(examples.accepted) == 0]
        scopes = scopes[np.argsort(-occurrences(examples.rejected), kind="stable")[:_MOST_FOUND]]
        if len(scopes):
            values = np.mean([len(cell.codes) for cell in instance.cells])
            cost = math.log(math.comb(len(last), self.parts) * values**self.parts / len(scopes))
            yield Family(
                self, listed_tuples(scopes), tuple(Parameter(last[column, None]) for column in scopes.T), cost
            )


class ExcludesThree(Excludes):
    name, cost, parts = "ExcludesThree", 2.5, 3
    parameters = (("a", Sort.VALUES), ("b", Sort.VALUES), ("c", Sort.VALUES))

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in (first for first in instance.arrays if len(first.codes) <= 5):
            for axis in (axis for axis, length in enumerate(first.variable.shape) if length > 3):
                offsets = [[step if k == axis else 0 for k in range(len(first.indices))] for step in range(3)]
                yield from _families(self, instance, stencil([first] * 3, offsets, range(len(first.indices))))
        few = np.flatnonzero([len(cell.codes) <= MOST_VALUES for cell in instance.cells])
        if 0 < math.comb(len(few), 3) <= _MOST_LISTED:
            yield from _families(self, instance, listed_tuples(subsets(few, 3)))


class Requires(Condition):
    """If one cell has a value, another has one too. Where values stand for places, this is channelling."""

    name, cost, parts = "Requires", 2, 2
    parameters = Excludes.parameters

    def holds(self, cells: Ints, parameters: Sequence[Ints]) -> Bools:
        return np.asarray((cells[..., 0] != parameters[0][:, 0]) | (cells[..., 1] == parameters[1][:, 0]))

    def statement(self, arguments: Sequence[str]) -> str:
        x, y, a, b = arguments
        return f"{x} != {a} or {y} == {b}"

    def candidates(self, instance: Instance) -> Iterator[Family | str]:
        yield from too_many_values(instance, MOST_VALUES)
        arrays = [first for first in instance.arrays if first.indices][:MOST_VALUES]
        for first, second in product(arrays, repeat=2):
            yield from self._channels(instance, first, second)
        for selection in _likely_pairs(instance):
            for each in (selection, reordered(selection, (1, 0))):
                if len(instance.cells[each.groups[0][1]].codes) > 2:
                    yield from _families(self, instance, each)

    def _channels(self, instance: Instance, x: Cell, y: Cell) -> Iterator[Family]:
        """The value of a cell of `x` picks a place along an axis of `y`, whose other axes follow those
        of `x`.
        """
        shape, domain = x.variable.shape, x.variable.domain
        for axis in (axis for axis, length in enumerate(y.variable.shape) if length == len(domain) > 2):
            others = [k for k in range(len(y.indices)) if k != axis]
            for shared in permutations(range(len(shape)), len(others)):
                if [shape[k] for k in shared] != [
                    y.variable.shape[k] for k in others
                ] or x.variable.size * len(domain) > _MOST_LISTED:
                    continue
                indices = np.array(list(np.ndindex(*shape, len(domain))))
                columns = [*shared[:axis], len(shape), *shared[axis:]]
                groups = np.stack(
                    [x.grid[tuple(indices[:, :-1].T)], y.grid[tuple(indices[:, columns].T)]], axis=1
                )
                loops = tuple(
                    Loop(name, f"range({n})")
                    for name, n in zip(LETTERS + "o", (*shape, len(domain)), strict=False)
                )
                names = [f"${loop.name}" for loop in loops]
                arguments = (
                    f"{array_formula(x)}[{', '.join(names[:-1])}]",
                    f"{array_formula(y)}[{', '.join(names[k] for k in columns)}]",
                )
                selection = Selection("", "channel", groups, 2, arguments, loops, indices)
                picked = _value_at(instance, x, indices[:, -1], names[-1])
                for k in (k for k in range(len(shape)) if k not in shared and shape[k] == len(y.codes)):
                    yield Family(self, selection, (picked, _value_at(instance, y, indices[:, k], names[k])))
                for code in y.codes if x is not y and len(y.codes) <= MOST_VALUES else ():
                    held = Parameter(np.array([[code]]))
                    yield Family(self, selection, (picked, held), math.log(len(y.codes)))
                    yield Family(self, reordered(selection, (1, 0)), (held, picked), math.log(len(y.codes)))
                    if len(y.codes) > 2:
                        yield Family(_EXCLUDES, selection, (picked, held), math.log(len(y.codes)))


class ExcludesOne(Excludes):
    """A cell does not hold a value. Listed is the one that stands for its own place along an axis."""

    name, cost, parts = "ExcludesOne", 1.5, 1
    parameters = (("a", Sort.VALUES),)

    def candidates(self, instance: Instance) -> Iterator[Family]:
        for first in instance.arrays:
            for axis in (
                k for k, length in enumerate(first.variable.shape) if length == len(first.codes) > 2
            ):
                cells = each_cell(first)
                yield Family(
                    self, cells, (_value_at(instance, first, cells.indices[:, axis], f"${LETTERS[axis]}"),)
                )


def _value_at(instance: Instance, first: Cell, places: Ints, name: str) -> Parameter:
    """The values at some places in a domain."""
    domain = first.variable.domain
    codes = np.array([instance.constant(value).value for value in domain])[places, None]
    return Parameter(
        codes,
        f"{name} + {domain.start}" if isinstance(domain, range) else f"{escaped(repr(list(domain)))}[{name}]",
    )


class _Conditional(Measure):
    """A bound on one cell that applies where another has a value."""

    cost, parts, single_cells = 3, 2, True
    parameters = (("a", Sort.VALUES),)

    def reach(self, low: Ints, high: Ints, parameters: Sequence[Ints]) -> Reach:
        code, exempt = parameters[0][:, 0], -FAR * self.sides[0]
        may, sure = (low[..., 0] <= code) & (code <= high[..., 0]), low[..., 0] == high[..., 0]
        ends = np.where(may, low[..., 1], exempt), np.where(may, high[..., 1], exempt)
        return np.where(sure, ends[0], np.minimum(ends[0], exempt)), np.where(
            sure, ends[1], np.maximum(ends[1], exempt)
        )

    def value(self, cells: Ints, parameters: Sequence[Ints]) -> Ints:
        return np.where(cells[..., 0] == parameters[0][:, 0], cells[..., 1], -FAR * self.sides[0])

    def formula(self, arguments: Sequence[str], low: int | str | None, high: int | str | None) -> str:
        return f"{arguments[0]} != {arguments[2]} or {between(arguments[1], low, high)}"

    def candidates(self, instance: Instance) -> Iterator[Family]:
        ordered = np.array([not cell.named and len(cell.codes) > 3 for cell in instance.cells])
        few = np.array([len(cell.codes) <= MOST_VALUES for cell in instance.cells])
        for selection in (each for each in pairs(instance, np.flatnonzero(ordered | few)) if each.cost < 4.5):
            for each in (selection, reordered(selection, (1, 0))):
                groups = np.asarray(each.groups)
                fitting = few[groups[:, 0]] & ordered[groups[:, 1]]
                if fitting.any():
                    yield from _families(
                        self, instance, each if fitting.all() else listed_tuples(groups[fitting])
                    )


class ThenAtMost(_Conditional):
    name, sides = "ThenAtMost", (UPPER,)


class ThenAtLeast(_Conditional):
    name, sides = "ThenAtLeast", (LOWER,)


_EXCLUDES = Excludes()
COMBINATIONS = (_EXCLUDES, ExcludesThree(), Requires(), ExcludesOne(), ThenAtMost(), ThenAtLeast())

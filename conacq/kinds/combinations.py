"""Combinations of values on two or three cells: excludes, requires, successions and channelling."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import permutations, product
from typing import Any

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.functions import subsets
from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.term import EMPTY, Bools, Ints, Term, loop, node, var
from conacq.kinds.arithmetic import FAR
from conacq.kinds.kind import PARAMETERS, Answers, Choice, Family, Kind
from conacq.problems.instance import Instance
from conacq.problems.selections import LETTERS, Selection, along, listed_tuples
from conacq.problems.space import Space
from conacq.problems.tuples import MOST_ARRAYS, both_ways, each_cell, pairs, stencil, widths
from conacq.problems.variables import Array

_MOST_VALUES = 12  # With more, the combinations are sought only among the rejections.
_MOST_LISTED = 8_000
_MOST_SEARCHED, _MOST_FOUND = 300_000, 60


def _values_of(valued: int, selection: Selection) -> Iterator[Choice]:
    """Each choice of values for the first few cells. A plain list takes them all at once, if they are few."""
    space = selection.instance
    if selection.listed:
        scopes = selection.by_size[0][1]
        if widths(space)[scopes[:, :valued]].prod(axis=1, dtype=float).sum() <= _MOST_LISTED:
            choices = (product(*(space.array(k).codes for k in scope[:valued])) for scope in scopes)
            rows = np.array([[*k, *codes] for k, own in zip(scopes, choices, strict=True) for codes in own])
            yield from map(Choice, _listed(space, rows[:, :-valued], rows[:, -valued:]))
        return
    arrays = [space.array(cell) for cell in selection.first[:valued]]
    if all(len(array.codes) <= _MOST_VALUES for array in arrays):
        domains = [[space.value(array, code) for code in array.codes.tolist()] for array in arrays]
        cost = sum(math.log(len(domain)) for domain in domains)
        yield from (Choice(selection, values, cost) for values in product(*domains))


def _listed(space: Instance, scopes: Ints, codes: Ints) -> Iterator[Selection]:
    """Tuples of cells, with the values that their `codes` stand for. No parameter mixes names and numbers."""
    named = space.named[scopes[:, : codes.shape[1]]]
    for sorts in np.unique(named, axis=0):
        alike = (named == sorts).all(axis=1)
        columns: dict[str, Any] = {}
        for name, cells, own in zip(PARAMETERS, scopes[alike].T, codes[alike].T, strict=False):
            values = list(map(space.value, map(space.array, cells), own.tolist()))
            columns[name] = np.array(values, dtype=object if space.named[cells[0]] else np.int64)
        yield listed_tuples(space, scopes[alike], **columns)


def _unseen(valued: int, kind: Kind, space: Space, answers: Answers) -> Iterator[Family]:
    """The combinations in the last rejection that no accepted example has, and most rejections have."""
    if not len(answers.rejected):
        return
    last = answers.rejected[-1]
    cells = np.flatnonzero(last != EMPTY)
    if not 0 < math.comb(len(cells), valued) <= _MOST_SEARCHED:
        return

    def occurrences(rows: Ints) -> Any:
        bits = np.packbits(rows == last, axis=0).T
        return np.bitwise_count(np.bitwise_and.reduce(bits[scopes], axis=1)).sum(axis=1, dtype=np.int64)

    scopes = subsets(cells, valued)
    scopes = scopes[np.isin(scopes, answers.changed()).any(axis=1)]
    scopes = scopes[occurrences(answers.accepted) == 0]
    scopes = scopes[np.argsort(-occurrences(answers.rejected), kind="stable")[:_MOST_FOUND]]
    choices = math.comb(len(last), valued) * widths(space).mean() ** valued
    for selection in _listed(space, scopes, last[scopes]):
        yield kind.on(selection, cost=math.log(choices / selection.count))


def _likely_pairs(space: Space, also: Bools | bool = False) -> Iterator[Selection]:
    """Near pairs of cells that have few values, or are `also` wanted."""
    return (each for each in pairs(space, (widths(space) <= _MOST_VALUES) | also) if each.cost < 4.5)


def _triples(space: Space) -> Iterator[Selection]:
    for array in space.arrays:
        for axis in (axis for axis in array.axes if array.shape[axis] > 3 and len(array.codes) <= 5):
            offsets = [[step * (k == axis) for k in array.axes] for step in range(3)]
            yield stencil(space, [array] * 3, offsets, array.axes)
    few = np.flatnonzero(widths(space) <= _MOST_VALUES)
    if 0 < math.comb(len(few), 3) <= _MOST_LISTED:
        yield listed_tuples(space, subsets(few, 3))


def _demands(space: Space) -> Iterator[Selection | str]:
    """Pairs whose second cell has over two values. With two, to require one is to exclude the other."""
    if widths(space).max() > _MOST_VALUES:
        yield f"on cells with more than {_MOST_VALUES} values"
    yield from (each for each in both_ways(_likely_pairs(space)) if len(space.array(each.first[1]).codes) > 2)


def _conditioned(space: Space) -> Iterator[Selection]:
    """Pairs of a cell with few values and one with a range of numbers."""
    ordered = ~space.named & (widths(space) > 3)
    for selection in both_ways(_likely_pairs(space, ordered)):
        first, second = selection.by_size[0][1].T
        if (fitting := (widths(space)[first] <= _MOST_VALUES) & ordered[second]).any():
            yield selection.only(fitting)


def _value_at(array: Array, place: Term) -> Term:
    """The value at a place in a domain."""
    domain = array.variable.domain
    return plus(place, domain.start) if isinstance(domain, range) else node("index", domain, place)


def _own_places(selection: Selection) -> Iterator[Choice]:
    """The value that stands for a cell's own place along an axis."""
    (array,) = selection.arrays
    for axis in array.axes:
        if array.shape[axis] == len(array.codes) > 2:
            yield Choice(selection, [_value_at(array, var(LETTERS[axis]))])


def _channels(space: Space) -> Iterator[Selection]:
    """The value of a cell picks a place along one axis of an array, whose other axes follow the cell's."""
    for x, y in product([array for array in space.arrays if array.shape][:MOST_ARRAYS], repeat=2):
        if len(x.codes) <= 2 or x.grid.size * len(x.codes) > _MOST_LISTED:
            continue
        keys = [var(letter) for letter in (LETTERS + "o")[: len(x.shape) + 1]]
        loops = (*along(x, x.axes), loop(keys[-1].text, node("range", len(x.codes))))
        for axis, shared in product(y.axes, permutations(x.axes, len(y.shape) - 1)):
            columns = [*shared[:axis], len(x.shape), *shared[axis:]]
            if tuple((*x.shape, len(x.codes))[k] for k in columns) == y.shape:
                cells = x.at(*keys[:-1]), y.at(*(keys[k] for k in columns))
                yield Selection(space, cells, loops, "channel", 2, numbers=(_value_at(x, keys[-1]),))


def _required(channel: Selection) -> Iterator[Choice]:
    """The picked cell points back, or it has a fixed value, which may in turn require the pick."""
    x, y = map(channel.instance.array, channel.first)
    (picked,) = channel.numbers
    for key, length in zip(channel.arguments[0].args[1:], x.shape, strict=True):
        if key not in channel.arguments[1].args and length == len(y.codes):
            yield Choice(channel, [picked, _value_at(y, key)])
    if x is not y and len(y.codes) <= _MOST_VALUES:
        for held in y.variable.domain:
            yield Choice(channel, [picked, held], math.log(len(y.codes)))
            yield Choice(channel.reordered((1, 0)), [held, picked], math.log(len(y.codes)))


def _barred(channel: Selection) -> Iterator[Choice]:
    x, y = map(channel.instance.array, channel.first)
    if x is not y and 2 < len(y.codes) <= _MOST_VALUES:
        yield from (Choice(channel, [*channel.numbers, k], math.log(len(y.codes))) for k in y.variable.domain)


def _cells(space: Space) -> list[Selection]:
    return [each_cell(space, array) for array in space.arrays]


_ONE, _TWO, _THREE = (partial(_values_of, valued) for valued in (1, 2, 3))
COMBINATIONS = (
    Kind("Excludes", 1.5, "x != a or y != b", _channels, _barred),
    Kind("Excludes", 1.5, "x != a or y != b", _likely_pairs, _TWO, fit=partial(_unseen, 2)),
    Kind("ExcludesThree", 2.5, "x != a or y != b or z != c", _triples, _THREE, fit=partial(_unseen, 3)),
    Kind("Requires", 2, "x != a or y == b", _channels, _required),
    Kind("Requires", 2, "x != a or y == b", _demands, _TWO),
    Kind("ExcludesOne", 1.5, "x != a", _cells, _own_places, fit=partial(_unseen, 1)),
    Kind("ThenAtMost", 3, f"y if x == a else {-FAR}", _conditioned, _ONE, (UPPER,)),
    Kind("ThenAtLeast", 3, f"y if x == a else {FAR}", _conditioned, _ONE, (LOWER,)),
)

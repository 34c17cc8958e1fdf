"""The leaves of the terms in a scope: cells, data, indices and small numbers.

A datum or a cell whose values range over an axis, from 0 or from 1, may index it.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from conacq.formulas.algebra import plus
from conacq.formulas.evaluation import evaluate
from conacq.formulas.parsing import formula
from conacq.formulas.term import Ints, Term, constant, node, ref
from conacq.grammar.scopes import Scope
from conacq.grammar.terms import CELLS, DATA, LARGEST, NUMBER, TRUTH, Pool, leaf_traits
from conacq.problems.space import Space
from conacq.problems.tables import DataTable
from conacq.problems.variables import Array

_MOST_ATOMS, _MOST_POINTERS, _MOST_NUMBERS = 56, 6, 20
_PRIVATE = 10**8  # from which the texts count that are no values
_INDICES = 1000  # They count as one array.
_NARROW = 4  # Along an axis of data up to this length, each place is likely to be a column of its own.
_FEW_CELLS = 30  # A rule without loops may be about any cells of an array up to this size.


class Atom(NamedTuple):
    """A leaf, with its values by turn and by assignment. `ends` bound it on every assignment."""

    cost: float
    term: Term
    values: Any
    uses: int
    role: int
    ends: tuple[int, int]
    named: bool = False
    is_truth: bool = False
    array: int = 0
    is_plain: bool = False


def atoms(scope: Scope, rows: Ints, most: int) -> Pool:
    """The pool of about the `most` cheapest leaves of a scope, with their values on some assignments."""
    space, (turns, _) = scope.space, scope.grounded
    keys: dict[int, list[Atom]] = {}
    for index in scope.indices:
        values = np.broadcast_to(space.grounder().value(index.term, turns), turns.count)[:, None]
        key = Atom(index.cost, index.term, values, index.uses, DATA, (0, index.length - 1))
        keys.setdefault(index.length, []).append(key)
    own = [key for alike in keys.values() for key in alike]
    found = [key._replace(cost=key.cost + 1.3, array=_INDICES) for key in own]
    for key in (key for key in own if key.term.op == "var"):
        found += [_shifted(key, 1)._replace(cost=1.9), *(_place_values(key) if scope.outer else ())]
        # A loop that stops short, as one over neighbours does, also runs along a shorter axis.
        if (length := int(key.values.max()) + 1) <= key.ends[1] and not key.values.min():
            keys.setdefault(length, []).append(key)
    lengths = {length for each in _sources(space) for length in _shape(each)}
    # Each round may use the data, and then the cells, of the one before as indices.
    for role in (DATA, CELLS, None):
        items = sorted(_items(space, keys, rows, role, not scope.indices, most), key=lambda each: each.cost)
        pointers = [
            (k, key) for each in items if each.role == role for k in lengths for key in _keys(each, k)
        ]
        room = _MOST_POINTERS * (2 if role == DATA else 1)
        for length, key in pointers:
            alike = keys.setdefault(length, [])
            if room and not any(np.array_equal(key.values, each.values) for each in alike):
                alike.append(key)
                room -= 1
    found += [*items, *(test for each in items[:_MOST_POINTERS] for test in _memberships(space, each))]
    found = sorted(found, key=lambda each: each.cost)[: min(most, _MOST_ATOMS)] + _numbers(space)
    values = np.empty((len(found), turns.count, len(rows)), dtype=np.int32)
    for own_values, atom in zip(values, found, strict=True):
        own_values[:] = atom.values
    pool = Pool(turns.count, len(rows), scope.outer is not None)
    traits = [
        (
            k.cost,
            k.uses,
            k.role,
            _sort(k),
            k.named,
            k.ends[0] > 0,
            k.array,
            k.is_plain,
            (k.role == CELLS) << k.array % 64,
        )
        for k in found
    ]
    pool.add_leaves(values, leaf_traits(traits), [each.term for each in found].__getitem__)
    return pool


def _sort(atom: Atom) -> int:
    """Atoms with one range are of one sort, and all the names that are values are."""
    if atom.is_truth:
        return TRUTH
    return TRUTH + 1 + hash(atom.ends if not atom.named or atom.ends[0] >= _PRIVATE else 0) % LARGEST


def _sources(space: Space) -> list[Array | DataTable]:
    return [*space.arrays, *space.tables]


def _shape(source: Array | DataTable) -> tuple[int, ...]:
    return source.shape if isinstance(source, Array) else source.values.shape


def _shifted(atom: Atom, step: int) -> Atom:
    low, high = atom.ends
    return atom._replace(
        term=plus(atom.term, step), values=atom.values + step, ends=(low + step, high + step)
    )


def _place_values(key: Atom) -> Iterator[Atom]:
    """The worth of each digit of a number, from the first or from the last."""
    for base, step in product((10, 2), (-1, 1)):
        if key.ends[1] >= 2 and base ** min(key.ends[1], 30) <= LARGEST // 100:
            powers = (base ** np.arange(key.ends[1] + 1))[::step]
            term, ends = node("index", powers.tolist(), key.term), (1, int(powers.max()))
            yield Atom(3 + (step > 0) / 2, term, powers[key.values], key.uses, DATA, ends, array=_INDICES - 1)


def _keys(atom: Atom, length: int) -> Iterator[Atom]:
    """The index that an atom gives into an axis, if its values range over that, perhaps with one to spare."""
    low, high = atom.ends
    if atom.named or length < 3 or (not atom.uses and atom.role == DATA):
        return
    # A list or a column that spans the axis is likely to name places on it, and a whole table is less so.
    is_span = low <= 1 and high >= length - 1 and atom.uses.bit_count() == 1
    key = atom._replace(cost=atom.cost - 0.9 if atom.role == DATA and is_span else atom.cost)
    if low >= 0 and (high == length - 1 or (atom.role == DATA and length / 2 <= high < length)):
        yield key
    if low >= 1 and (high == length or (atom.role == DATA and high == length - 1)):
        yield _shifted(key, -1)._replace(cost=key.cost + 0.5 * (high < length))
    spare = {(0, length): ["max(x - 1, 0)", "min(x, n)"], (1, length): ["min(x, n)"]}
    spare |= {(-1, length - 1): ["max(x, 0)"], (-length, length): ["max(abs(x) - 1, 0)"]}
    for text in spare.get(atom.ends, []) * (atom.role == CELLS):
        values = evaluate(formula(text, x=Term("cell", (), 0), n=length - 1), atom.values[..., None])[..., 0]
        term = formula(text, x=atom.term, n=length - 1)
        yield key._replace(cost=key.cost + 0.7, term=term, values=values)


def _items(
    space: Space, keys: dict[int, list[Atom]], rows: Ints, role: int | None, is_single: bool, most: int
) -> Iterator[Atom]:
    """The cheapest items of the arrays or of the data, or of both if no `role` is wanted."""
    chosen: list[tuple[float, Array | DataTable, tuple[Atom, ...]]] = []
    for sources, own in ((space.arrays, CELLS), (space.tables, DATA)):
        for source in sources if role in (own, None) else ():
            is_few = own == CELLS and is_single and math.prod(_shape(source)) <= _FEW_CELLS
            shape = _shape(source)
            # The last axis of some data may be its columns, each with a meaning of its own.
            is_listed = [
                is_few or (own == DATA and k == len(shape) - 1 > 0 and n <= _NARROW)
                for k, n in enumerate(shape)
            ]
            axes = [
                [*keys.get(n, []), *_places(n, own, listed, n in keys)]
                for n, listed in zip(shape, is_listed, strict=True)
            ]
            for at in product(
                *(sorted(each, key=lambda key: key.cost)[: 40 // len(axes) ** 2 + 2] for each in axes)
            ):
                used = [key.term for key in at if key.uses]
                if own == CELLS or used or any(key.role == CELLS for key in at):
                    repeats = 1.5 * (len(used) - len(set(used)))
                    pointers = [key for key in at if key.array]
                    if len(pointers) == 2 and pointers[0].array == pointers[1].array:
                        repeats -= pointers[1].cost * 0.7
                    repeats += own == DATA and any(key.role == DATA for key in pointers)
                    chosen.append(
                        (1 + math.log(len(sources)) / 2 + repeats + sum(k.cost for k in at), source, at)
                    )
    for cost, source, at in sorted(chosen, key=lambda each: each[0])[: min(most, _MOST_ATOMS)]:
        uses = int(np.bitwise_or.reduce([0, *(key.uses for key in at)]))
        array = 1 + _sources(space).index(source)
        term, places = source.at(*(key.term for key in at)), tuple(key.values for key in at)
        if isinstance(source, Array):
            values = rows[np.arange(len(rows)), np.atleast_2d(source.grid[places])]
            yield Atom(
                cost,
                term,
                values,
                uses,
                CELLS,
                (int(source.codes[0]), int(source.codes[-1])),
                source.named,
                array=array,
                is_plain=not any(key.array for key in at),
            )
        else:
            numbers = _coded(source, space)
            has_cells = any(key.role == CELLS for key in at)
            seen = numbers if has_cells or not source.numeric else numbers[places]
            if source.numeric or not has_cells:
                ends = int(seen.min()), int(seen.max())
                yield Atom(
                    cost,
                    term,
                    numbers[places],
                    uses,
                    CELLS if has_cells else DATA,
                    ends,
                    not source.numeric,
                    array=array,
                )


@lru_cache(maxsize=64)
def _coded(table: DataTable, space: Space) -> Ints:
    """Its numbers, or for its texts their codes as values, or else some that no other table has."""
    if table.numeric:
        return table.values
    if all(text in space.codes for text in table.values.flat):
        return np.asarray(np.vectorize(space.codes.get)(table.values))
    codes = np.unique(table.values, return_inverse=True)[1].reshape(table.values.shape)
    return np.asarray(codes + _PRIVATE + sum(table.name.encode()) * 1000)


@lru_cache(maxsize=256)
def _places(length: int, role: int, is_listed: bool, has_loop: bool) -> list[Atom]:
    """The fixed places of an axis that are worth a try: all of them if it `is_listed`, and else its ends."""
    cost = 2.5 if has_loop else 1.5
    if is_listed:
        cost = math.log(length) * (0.4 if role == DATA else 1)
    places = range(length) if is_listed or length < 3 else (0, -1)
    return [Atom(cost, constant(k), np.full((1, 1), k), 0, NUMBER, (k, k)) for k in places]


def _memberships(space: Space, atom: Atom) -> Iterator[Atom]:
    """That a cell holds one of the values in a list of the data."""
    for table in space.tables:
        items = table.values
        if atom.role == CELLS and not atom.named and table.numeric and items.ndim == 1:
            is_set = len(np.unique(items)) == len(items) <= atom.ends[1] - atom.ends[0]
            if is_set and atom.ends[0] <= items.min() and items.max() <= atom.ends[1]:
                term, values = node("in", atom.term, table.at()), np.isin(atom.values, items)
                yield Atom(atom.cost + 1.5, term, values, atom.uses, CELLS, (0, 1), is_truth=True)


@lru_cache(maxsize=4)
def _numbers(space: Space) -> list[Atom]:
    """Small numbers, the ends of the domains, the scalars of the data, and the names."""
    found: dict[int, tuple[float, Term]] = {k: (0.5 + math.log1p(k) * 0.7, constant(k)) for k in range(11)}
    for end in (int(end) for array in space.arrays if not array.named for end in array.codes[[0, -1]]):
        found[end] = (min(found.get(end, (2,))[0], 1.5), constant(end))
    for name, value in space.data.items():
        if isinstance(value, int) and (value not in found or value > 10):
            found[value] = (1.8, ref(name))
    numbers = [
        Atom(cost, term, k, 0, NUMBER, (k, k)) for k, (cost, term) in found.items() if abs(k) < LARGEST
    ]
    cost = 0.5 + math.log1p(len(space.codes)) / 2
    numbers += [Atom(cost, constant(name), k, 0, NUMBER, (k, k), True) for name, k in space.codes.items()]
    return sorted(numbers, key=lambda each: each.cost)[:_MOST_NUMBERS]

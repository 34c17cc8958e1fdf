"""Find the terms of a pool that differ by a constant. They have one hash, so no pair is tried."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from conacq.formulas.term import Ints, Term, node
from conacq.grammar.terms import CELLS, NUMBER, OPERATIONS, OPS, TRUTH, Pool, hashes

_MOST_TARGETS, _MOST_FOR_ONE, _MOST_PAIRS = 40, 6, 150
_MOST_WEIGHTS = 24
_NONE = -1


def add_equalities(pool: Pool, accepted: int, needs: int, of_cells: bool) -> Ints:
    """Add the differences that the first few assignments never change, and give their numbers.

    They are of a cell and one or two terms and, unless just `of_cells`, of any two terms.
    """
    traits, start = pool.traits, len(pool.traits)
    numbers = pool.cheapest(~traits["named"] & (traits["role"] != NUMBER), start)
    values = pool.values[numbers, :, :accepted]
    shared, by_turn = (hashes(values - first) for first in (values[:, :1, :1], values[:, :, :1]))
    found = [np.zeros((0, 4), dtype=np.int64)]
    for own in (shared, by_turn):
        partners = _partners(own)
        for cell in np.flatnonzero(traits["plain"][numbers] & (own != 0))[
            : _MOST_TARGETS // (1 if of_cells else 5)
        ].tolist():
            rows = np.concatenate(list(_definitions(cell, own, partners, own is shared)))
            rows = _numbered(rows, numbers)
            # A cell may follow from another of its array, but not from a term over that array.
            others, arrays = rows[:, [1, 3]], np.append(traits["arrays"], np.uint64(0))
            is_over = (arrays[others] & arrays[rows[:, :1]] > 0) & ~traits["plain"][others]
            is_circular = (is_over | (others == rows[:, :1])).any(axis=1)
            found.append(_cheapest(pool, rows[~is_circular], needs, _MOST_FOR_ONE))
        for sign in () if of_cells else (1, -1):
            terms, others = partners(sign * own * (traits["sort"][numbers] != TRUTH))
            rows = np.column_stack(np.broadcast_arrays(others, terms, sign, _NONE))
            found.append(_cheapest(pool, _numbered(rows, numbers), needs, _MOST_PAIRS))
    first, second, signs, third = (rows := np.concatenate(found)).T
    is_pair = third == _NONE
    factors = np.where(is_pair, signs, 1), np.where(is_pair, 0, signs)
    parts = (
        factor[:, None, None] * pool.values[k] for factor, k in zip(factors, (second, third), strict=True)
    )
    own = traits[first]
    own["cost"], own["uses"], own["role"], own["array"], own["sort"] = _costs(pool, rows), needs, CELLS, 0, 1
    own["plain"] = False
    pool.add_leaves(pool.values[first] - sum(parts), own, partial(_difference, pool.formula, rows))
    return np.arange(start, len(pool.traits))


def add_last_steps(pool: Pool, accepted: int) -> None:
    """Add each multiple, size or positive part of a term that some cell equals, but for a constant."""
    traits = pool.traits
    terms = np.flatnonzero(~traits["named"] & (traits["role"] == CELLS) & (traits["op"] >= 0))
    values, cells = (pool.values[own, :, :accepted] for own in (terms, traits["plain"]))
    wanted, plain = (hashes(own - own[:, :1, :1]) for own in (cells, values))
    zero, found = np.flatnonzero((traits["role"] == NUMBER) & (traits["low"] == 0))[:1].tolist(), []
    weights = pool.cheapest((traits["role"] != CELLS) & (traits["op"] < 0) & ~traits["named"], _MOST_WEIGHTS)
    for op, operand in [*product(["*"], weights.tolist()), *product(["distance", "max"], zero)]:
        if op == "*" and traits["role"][operand] == NUMBER:
            own = plain * pool.values[operand, 0, 0]
        else:
            results = OPERATIONS[op](values, pool.values[operand, :, :1])
            own = hashes(results - results[:, :1, :1])
        hits = terms[np.isin(own, wanted[wanted != 0]) & (own != plain)]
        found += [(OPS[op], term, operand) for term in hits[np.argsort(traits["cost"][hits])][:_MOST_FOR_ONE]]
    if found:
        ops, left, right = np.array(found).T
        pool.combine(ops, left, right, traits["cost"][left] + traits["cost"][right] + 1)


def _partners(own: Any) -> Callable[[Any], tuple[Ints, Ints]]:
    """A function from some hashes to the places of those that a term has, and the cheapest such terms."""
    keys, first = np.unique(own, return_index=True)

    def partners(wanted: Any) -> tuple[Ints, Ints]:
        places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        hits = np.flatnonzero((keys[places] == wanted) & (wanted != 0))
        return hits, first[places[hits]]

    return partners


def _definitions(
    cell: int, own: Any, partners: Callable[[Any], tuple[Ints, Ints]], of_two: bool
) -> Iterator[Ints]:
    """Rows of the cell, a term, a sign and a second term. Without the second, the sign is the first's."""
    for sign in (1, -1):
        yield np.column_stack(
            np.broadcast_arrays(cell, np.flatnonzero(own == sign * own[cell : cell + 1]), sign, _NONE)
        )
        if of_two:
            terms, others = partners(np.where(own, sign * (own[cell] - own), 0))
            yield np.column_stack(np.broadcast_arrays(cell, terms, sign, others))


def _numbered(rows: Ints, numbers: Ints) -> Ints:
    """The same rows with the pool's numbers in place of the places among `numbers`."""
    rows[:, [0, 1, 3]] = np.append(numbers, _NONE)[rows[:, [0, 1, 3]]]
    return rows


def _costs(pool: Pool, rows: Ints) -> Any:
    """Of the ways to write one equality, that for the term with the most values is the cheapest."""
    spreads = np.log1p(pool.traits["high"] - pool.traits["low"])[rows[:, 0]]
    return np.append(pool.traits["cost"] + 1, 0)[rows[:, [0, 1, 3]]].sum(axis=1) - 1 - spreads / 10


def _cheapest(pool: Pool, rows: Ints, needs: int, count: int) -> Ints:
    """The cheapest of those that use all the loops, and that some assignment of the pool changes."""
    terms = rows[:, [0, 1, 3]]
    uses = np.bitwise_or.reduce(np.append(pool.traits["uses"], 0)[terms], axis=1)
    # Two sides that agree on every assignment are only one term in two forms.
    own = np.append(pool.traits["change"], np.int32(0))[terms]
    signs = rows[:, 2].astype(np.int32)
    rest = own[:, 0] - np.where(rows[:, 3] == _NONE, signs * own[:, 1], own[:, 1] + signs * own[:, 2])
    rows = rows[(uses & needs == needs) & (rest != 0)]
    return np.asarray(rows[np.argsort(_costs(pool, rows), kind="stable")[:count]])


def _opposite(term: Term) -> Term | None:
    """The negative of a term, if that is as short as the term."""
    if term.op == "-":
        return node("-", *term.args[::-1])
    if term.op == "*" and (second := _opposite(term.args[1])):
        return node("*", term.args[0], second)
    return None


def _difference(formula: Callable[[int], Term], rows: Ints, place: int) -> Term:
    first, second, sign, third = rows[place].tolist()
    if third == _NONE:
        if sign < 0 and (opposite := _opposite(formula(second))):
            return node("-", formula(first), opposite)
        return node("-" if sign > 0 else "+", formula(first), formula(second))
    return node("-", formula(first), node("+" if sign > 0 else "-", formula(second), formula(third)))

"""The candidates of one relation: an array of scopes."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import cast

import numpy as np

from conacq import limits
from conacq.formulas.algebra import differing_term
from conacq.formulas.evaluation import holds
from conacq.formulas.functions import subsets
from conacq.formulas.printing import printed
from conacq.formulas.term import Bools, Ints, Term, arity, is_positional
from conacq.problems.constraint import Constraint, violations
from conacq.problems.variables import Cell
from conacq.version_space.bias.block import Block
from conacq.version_space.bias.tables import Order, orders

_TAUTOLOGY_WORK = 5_000_000


class RelationBlock(Block):
    """Literal ``start + k`` says that `relation` holds on ``scopes[k]``.

    Of the scopes that `symmetries` make equivalent, the smallest is listed, and the list is sorted.
    """

    def __init__(
        self, cells: Sequence[Cell], relation: Term, symmetries: tuple[Order, ...], scopes: Ints, start: int
    ) -> None:
        self._cells, self._positions = (
            cells,
            np.array([cell.position for cell in cells] if is_positional(relation) else []),
        )
        self.relation, self.symmetries, self.scopes, self.start = relation, symmetries, scopes, start
        self.bottom, self.top = np.broadcast_to(0, len(scopes)), np.broadcast_to(1, len(scopes))
        self.learned = np.ones(len(scopes), dtype=bool)

    def levels(self, values: Ints, rows: Ints, filled_only: bool) -> Ints:
        scopes = self.scopes if len(rows) == len(self.scopes) else self.scopes.take(rows, axis=0)
        return cast(
            Ints, violations(self.relation, scopes, self._positions, values)
        )  # a flag counts as 0 or 1

    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        return (
            Constraint(self.relation, tuple(self._cells[k] for k in scope))
            for scope in self.scopes[rows].tolist()
        )

    def can_fail(self, scopes: Ints) -> Bools:
        return can_fail(self._cells, self.relation, scopes)

    def title(self) -> str:
        return printed(self.relation)

    @property
    def arity(self) -> int:
        return arity(self.relation)

    @property
    def is_graph(self) -> bool:
        """Whether its literals are the edges of a graph over the cells, all with one truth table."""
        return self.arity == 2 and not is_positional(self.relation)

    @property
    def term(self) -> Term | None:
        """The term that a clique of its literals makes all different."""
        return differing_term(self.relation)

    @cached_property
    def _keys(self) -> Ints:
        return _keys(self.scopes, range(self.arity))

    def find(self, scopes: Ints) -> Ints:
        """The literal on each scope, or -1. The last axis runs along a scope."""
        keys = _smallest_keys(scopes, self.symmetries)
        rows = np.searchsorted(self._keys, keys).clip(max=len(self.scopes) - 1)
        return np.where(self._keys[rows] == keys, self.start + rows, -1)

    def distinct_orders(self) -> list[Order]:
        return _distinct_orders(self.symmetries)


def _keys(scopes: Ints, order: Sequence[int]) -> Ints:
    """Each scope as one number."""
    keys = scopes[..., order[0]].astype(np.int64)
    for column in order[1:]:
        keys *= limits.CELLS
        keys += scopes[..., column]
    return keys


def _smallest_keys(scopes: Ints, symmetries: Sequence[Order]) -> Ints:
    return reduce(np.minimum, (_keys(scopes, order) for order in symmetries))


def _distinct_orders(symmetries: Sequence[Order]) -> list[Order]:
    def is_smallest(order: Order) -> bool:
        return all(order <= tuple(order[k] for k in symmetry) for symmetry in symmetries)

    return list(filter(is_smallest, orders(len(symmetries[0]))))


def canonical(scopes: Ints, symmetries: Sequence[Order]) -> Ints:
    """The scopes as a `RelationBlock` lists them."""
    keys = np.sort(_smallest_keys(scopes, symmetries))
    distinct = keys[np.diff(keys, prepend=-1) > 0]
    powers = [limits.CELLS**place for place in reversed(range(scopes.shape[1]))]
    return np.array([distinct // power % limits.CELLS for power in powers], dtype=np.int64).T


def can_fail(cells: Sequence[Cell], relation: Term, scopes: Ints) -> Bools:
    """False for the scopes on which a relation is seen to hold always, where that is cheap to see."""
    width = max(len(cell.codes) for cell in cells) if len(scopes) else 0
    if not 0 < len(scopes) * width ** arity(relation) <= _TAUTOLOGY_WORK:
        return np.ones(len(scopes), dtype=bool)
    used, places = np.unique(scopes, return_inverse=True)
    domains = np.array([np.resize(cells[index].codes, width) for index in used])
    positions = np.array([cells[index].position for index in used])
    shapes = [(-1, *axis.shape) for axis in np.ix_(*[np.arange(width)] * arity(relation))]
    columns = places.reshape(scopes.shape).T
    values = [domains[column].reshape(shape) for column, shape in zip(columns, shapes, strict=True)]
    at = [positions[column].reshape(-1, *[1] * arity(relation)) for column in columns]
    return np.asarray(~holds(relation, values, at).reshape(len(scopes), -1).all(axis=1))


def count_scopes(relation: Term, symmetries: Sequence[Order], cells: int) -> int:
    """About how many scopes `all_scopes` gives."""
    overlapping = 4 * math.perm(cells, 3) if _compares_pairs(relation) else 0
    return (math.perm(cells, arity(relation)) + overlapping) // len(symmetries)


def all_scopes(relation: Term, symmetries: Sequence[Order], cells: Ints) -> Ints:
    """Every scope of different cells. In ``f(x, y) != f(z, w)`` the two pairs may also share a cell."""
    chosen = subsets(cells, arity(relation))
    parts = [chosen[:, order] for order in _distinct_orders(symmetries)]
    if _compares_pairs(relation):
        triples = subsets(cells, 3)
        for a, b, c in orders(3):
            parts += [
                triples[:, [*first, *second]] for first in ((a, b), (b, a)) for second in ((a, c), (c, a))
            ]
    return np.concatenate(parts)


def _compares_pairs(relation: Term) -> bool:
    return arity(relation) == 4 and differing_term(relation) is not None

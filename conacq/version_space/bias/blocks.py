"""The candidates of one relation: an array of scopes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from conacq import limits
from conacq.problems.expression import Expr, Ints, arity, differing_term, is_positional
from conacq.version_space.bias.tables import Order, orders


@dataclass(frozen=True, eq=False)
class Block:
    """Literal ``start + k`` says that `relation` holds on ``scopes[k]``.

    Of the scopes that `symmetries` make equivalent, the smallest is listed, and the list is sorted.
    """

    relation: Expr
    symmetries: tuple[Order, ...]
    scopes: Ints
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.scopes)

    @property
    def arity(self) -> int:
        return arity(self.relation)

    @property
    def is_graph(self) -> bool:
        """Whether its literals are the edges of a graph over the cells, all with one truth table."""
        return self.arity == 2 and not is_positional(self.relation)

    @property
    def term(self) -> Expr | None:
        """The term that a clique of its literals makes all different."""
        return differing_term(self.relation)

    @cached_property
    def _keys(self) -> Ints:
        return _keys(self.scopes)

    def find(self, scopes: Ints) -> Ints:
        """The literal on each scope, or -1. The last axis runs along a scope."""
        keys = _smallest_keys(scopes, self.symmetries)
        rows = np.searchsorted(self._keys, keys).clip(max=len(self.scopes) - 1)
        return np.where(self._keys[rows] == keys, self.start + rows, -1)

    def distinct_orders(self) -> list[Order]:
        return _distinct_orders(self.symmetries)


def _keys(scopes: Ints) -> Ints:
    keys = scopes[..., 0].astype(np.int64)
    for column in range(1, scopes.shape[-1]):
        keys = keys * limits.CELLS + scopes[..., column]
    return keys


def _smallest_keys(scopes: Ints, symmetries: Sequence[Order]) -> Ints:
    return np.asarray(np.minimum.reduce([_keys(scopes[..., order]) for order in symmetries]))


def _distinct_orders(symmetries: Sequence[Order]) -> list[Order]:
    def is_smallest(order: Order) -> bool:
        return all(order <= tuple(order[k] for k in symmetry) for symmetry in symmetries)

    return list(filter(is_smallest, orders(len(symmetries[0]))))


def canonical(scopes: Ints, symmetries: Sequence[Order]) -> Ints:
    """The scopes as a `Block` lists them."""
    keys = np.sort(_smallest_keys(scopes, symmetries))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    powers = limits.CELLS ** np.arange(scopes.shape[1])[::-1]
    return np.asfortranarray(keys[:, None] // powers % limits.CELLS)


def subsets(items: Ints, size: int) -> Ints:
    """All the subsets of a size, one a row, in the order of `items`."""
    if size == 2:
        return items[np.stack(np.triu_indices(len(items), 1), axis=1)]
    flat = np.fromiter(chain.from_iterable(combinations(range(len(items)), size)), dtype=np.int64)
    return items[flat.reshape(-1, size)]


def count_scopes(relation: Expr, symmetries: Sequence[Order], cells: int) -> int:
    """About how many scopes `all_scopes` gives."""
    overlapping = 4 * math.perm(cells, 3) if _compares_pairs(relation) else 0
    return (math.perm(cells, arity(relation)) + overlapping) // len(symmetries)


def all_scopes(relation: Expr, symmetries: Sequence[Order], cells: Ints) -> Ints:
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


def _compares_pairs(relation: Expr) -> bool:
    return arity(relation) == 4 and differing_term(relation) is not None

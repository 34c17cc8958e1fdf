"""A block of literals, and the block of one relation, which is an array of scopes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import permutations
from typing import cast

import numpy as np

from conacq import limits
from conacq.formulas.algebra import differing_term
from conacq.formulas.evaluation import holds
from conacq.formulas.printing import printed
from conacq.formulas.term import Bools, Ints, Term, arity, is_positional
from conacq.problems.constraint import Constraint, violations
from conacq.problems.variables import Cell

Order = tuple[int, ...]  # for each slot, the place of its cell in a scope
# For each assignment, the levels that some rows are sure to reach. If the flag is set, a row with an empty
# cell is at its bottom.
Levels = Callable[[Ints, bool], Ints]
_TAUTOLOGY_WORK = 5_000_000


class LiteralBlock(ABC):
    """Literal ``start + row`` says that an integer, the *level* of ``scopes[row]``, is at most some bound.

    The level runs from `bottom` to `top`. The bounds on it are a chain in which each implies the next, so the
    chain is never written out. A relation has level 1 where it is broken, and so has the one bound 0.
    """

    early = False  # whether an assignment can break a bound while some of the cells are empty

    def __init__(self, start: int, scopes: Ints, bottom: Ints, top: Ints) -> None:
        self.start, self.stop = start, start + len(scopes)
        self.scopes, self.bottom, self.top = scopes, bottom, top

    @abstractmethod
    def evaluator(self, rows: Ints) -> Levels:
        """What gives the levels of some rows."""

    @abstractmethod
    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        """The constraints that the levels of some rows are at most their bounds."""

    @abstractmethod
    def title(self) -> str:
        """What its literals have in common, in words."""


class RelationBlock(LiteralBlock):
    """Literal ``start + k`` says that `relation` holds on ``scopes[k]``. The scopes are `canonical`.

    Attributes
    ----------
    orders
        The ways to put the cells of a scope in the slots that differ in their meaning.
    term
        The term that a clique of its literals makes all different, if there is one.
    is_graph
        Whether its literals are the edges of a graph over the cells, all with one truth table.
    """

    def __init__(
        self, cells: Sequence[Cell], relation: Term, symmetries: Sequence[Order], scopes: Ints, start: int
    ) -> None:
        super().__init__(start, scopes, np.broadcast_to(0, len(scopes)), np.broadcast_to(1, len(scopes)))
        self.relation, self._symmetries, self._cells = relation, symmetries, cells
        self._positions = np.array([cell.position for cell in cells] if is_positional(relation) else [])
        self.arity = arity(relation)
        self.orders = [order for order in permutations(range(self.arity)) if is_least(order, symmetries)]
        self.term = differing_term(relation)
        self.is_graph = self.arity == 2 and not is_positional(relation)

    def evaluator(self, rows: Ints) -> Levels:
        return partial(self._levels, self.scopes if len(rows) == len(self.scopes) else self.scopes[rows])

    def _levels(self, scopes: Ints, values: Ints, filled_only: bool) -> Ints:
        # A flag counts as 0 or 1, and takes less memory.
        return cast(Ints, violations(self.relation, scopes, self._positions, values))

    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        for scope in self.scopes[rows].tolist():
            yield Constraint(self.relation, tuple(self._cells[k] for k in scope))

    def title(self) -> str:
        return printed(self.relation)

    @cached_property
    def _keys(self) -> Ints:
        return _keys(self.scopes, range(self.arity))

    def find(self, scopes: Ints) -> Ints:
        """The literal on each scope, or -1. The last axis runs along a scope."""
        keys = _least_keys(scopes, self._symmetries)
        rows = np.searchsorted(self._keys, keys).clip(max=len(self.scopes) - 1)
        return np.where(self._keys[rows] == keys, self.start + rows, -1)


def _keys(scopes: Ints, order: Sequence[int]) -> Ints:
    """Each scope as one number."""
    return np.asarray(np.ravel_multi_index([scopes[..., k] for k in order], [limits.CELLS] * len(order)))


def _least_keys(scopes: Ints, symmetries: Sequence[Order]) -> Ints:
    return reduce(np.minimum, (_keys(scopes, order) for order in symmetries))


def is_least(order: Order, symmetries: Sequence[Order]) -> bool:
    """Whether an order is the first of those that some symmetries make equivalent."""
    return all(order <= tuple(order[k] for k in symmetry) for symmetry in symmetries)


def canonical(scopes: Ints, symmetries: Sequence[Order]) -> Ints:
    """The least of each set of scopes that some symmetries make equivalent, sorted."""
    keys = np.sort(_least_keys(scopes, symmetries))
    columns = np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], [limits.CELLS] * scopes.shape[1])
    return np.array(columns).T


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

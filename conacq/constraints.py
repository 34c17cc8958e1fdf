"""The constraints that a model is made of.

They judge flat arrays of value codes, in which `EMPTY` marks an unfilled cell. The last axis runs over the
problem's cells, so one call judges many assignments.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from conacq.problems.expression import Bools, Expr, Ints, differ, ground, holds, is_positional, render, slot
from conacq.problems.variables import Cell

EMPTY = -(2**62)
PLAIN = slot(0)


def _ground(expr: Expr, cells: tuple[Cell, ...]) -> Expr:
    return ground(expr, [cell.index for cell in cells], [cell.position for cell in cells])


def _labels(cells: tuple[Cell, ...]) -> dict[int, str]:
    return {cell.index: cell.label for cell in cells}


def violations(relation: Expr, scopes: Ints, positions: Ints, values: Ints) -> Bools:
    """For each assignment and each scope, whether its cells are all filled and break the relation.

    `positions` gives the position of each cell.
    """
    args = [values[..., column] for column in scopes.T]
    broken = ~holds(relation, args, list(positions[scopes.T]) if is_positional(relation) else ())
    if (values == EMPTY).any():
        for arg in args:
            broken = broken & (arg != EMPTY)
    return np.broadcast_to(broken, args[0].shape)


def _any_broken(relation: Expr, scopes: list[tuple[Cell, ...]], values: Ints) -> Bools:
    indices = np.array([[cell.index for cell in scope] for scope in scopes])
    positions = np.zeros(values.shape[-1], dtype=np.int64)
    positions[indices] = [[cell.position for cell in scope] for scope in scopes]
    return np.asarray(violations(relation, indices, positions, values).any(axis=-1))


class _Readable:
    def __repr__(self) -> str:
        return f"<{self}>"


@dataclass(frozen=True, repr=False)
class Atom(_Readable):
    """A relation over ``x, y, z, w``, applied to cells."""

    relation: Expr
    cells: tuple[Cell, ...]

    @property
    def expr(self) -> Expr:
        """The condition, over the indices of the cells."""
        return _ground(self.relation, self.cells)

    def broken_by(self, values: Ints) -> Bools:
        return _any_broken(self.relation, [self.cells], values)

    def __str__(self) -> str:
        return render(self.expr, _labels(self.cells))


@dataclass(frozen=True, repr=False)
class AllDifferent(_Readable):
    """A term, such as ``x`` or ``abs(x - y)``, takes a different value on each scope."""

    scopes: tuple[tuple[Cell, ...], ...]
    term: Expr = PLAIN

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(dict.fromkeys(cell for scope in self.scopes for cell in scope))

    @property
    def exprs(self) -> list[Expr]:
        """The terms, over the indices of the cells."""
        return [_ground(self.term, scope) for scope in self.scopes]

    def atoms(self) -> list[Atom]:
        relation = differ(self.term)
        return [Atom(relation, first + second) for first, second in combinations(self.scopes, 2)]

    def broken_by(self, values: Ints) -> Bools:
        if self.term != PLAIN:
            return _any_broken(differ(self.term), [a + b for a, b in combinations(self.scopes, 2)], values)
        ordered = np.sort(values[..., [scope[0].index for scope in self.scopes]])
        return np.asarray(((np.diff(ordered) == 0) & (ordered[..., 1:] != EMPTY)).any(axis=-1))

    def __str__(self) -> str:
        labels = _labels(self.cells)
        return f"AllDifferent({', '.join(render(expr, labels) for expr in self.exprs)})"


@dataclass(frozen=True, repr=False)
class Tally(_Readable):
    """Bounds on the sum of some cells or, if `counted` is a value, on how many of them hold it.

    A partial assignment breaks it when no completion could reach the bounds.
    """

    cells: tuple[Cell, ...]
    counted: Expr | None
    low: int | None
    high: int | None

    def extremes(self) -> Ints:
        """For each cell, the least and the most that it can add."""
        if self.counted is None:
            return np.array([(cell.codes[0], cell.codes[-1]) for cell in self.cells])
        has = np.array([self.counted.value in cell.codes for cell in self.cells])
        return np.stack([has & [len(cell.codes) == 1 for cell in self.cells], has], axis=1).astype(np.int64)

    def broken_by(self, values: Ints) -> Bools:
        own = values[..., [cell.index for cell in self.cells]]
        added = own if self.counted is None else own == self.counted.value
        least, most = (np.where(own == EMPTY, extreme, added).sum(axis=-1) for extreme in self.extremes().T)
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return np.asarray((most < low) | (least > high))

    def __str__(self) -> str:
        cells = ", ".join(map(str, self.cells))
        total = f"Sum({cells})" if self.counted is None else f"Count([{cells}], {self.counted})"
        if self.low is None:
            return f"{total} <= {self.high}"
        if self.high is None:
            return f"{total} >= {self.low}"
        return f"{total} == {self.low}" if self.low == self.high else f"{self.low} <= {total} <= {self.high}"


Constraint = Atom | AllDifferent | Tally

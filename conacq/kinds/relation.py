"""A relation: any condition on some cells. It is judged only when they are all filled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.errors import InputError
from conacq.kinds.constraint import Constraint, Wording
from conacq.problems.expression import (
    EMPTY,
    Bools,
    Expr,
    Ints,
    abstract,
    arity,
    fits,
    ground,
    holds,
    is_condition,
    is_positional,
    node,
    rename,
    render,
    slot,
)
from conacq.problems.places import cell_formula
from conacq.problems.portable import interval, portable
from conacq.problems.selections import escaped
from conacq.problems.variables import Cell

MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def violations(relation: Expr, scopes: Ints, positions: Ints, values: Ints) -> Bools:
    """For each assignment and each scope, whether its cells are all filled and break the relation.

    `positions` gives the position of each cell.
    """
    args = [values.take(column, axis=-1) for column in scopes.T]
    broken = ~holds(relation, args, list(positions[scopes.T]) if is_positional(relation) else ())
    if (values == EMPTY).any():
        for arg in args:
            broken = broken & (arg != EMPTY)
    return broken if np.shape(broken) == args[0].shape else np.broadcast_to(broken, args[0].shape)


def grounded(expr: Expr, cells: Sequence[Cell]) -> Expr:
    """An expression over slots, as one over the indices of the cells in those slots."""
    return ground(expr, [cell.index for cell in cells], [cell.position for cell in cells])


def _text(expr: Expr, cells: Sequence[str] | Mapping[int, str]) -> str:
    """An expression as text, with ``1 <= x and x <= 5`` written as the range ``1 <= x <= 5``."""
    if expr.op == "and" and len(expr.args) == 2 and all(part.op in ("<", "<=") for part in expr.args):
        lower, upper = expr.args
        if (middle := lower.args[1]) == upper.args[0] and not is_condition(middle):
            return render(lower, cells) + render(upper, cells).removeprefix(render(middle, cells))
    return render(expr, cells)


def template(expr: Expr, cells: Sequence[str] = (), positions: Sequence[str] = ()) -> str:
    """An expression as a formula with these texts for its slots and their positions, or else ``$_0``..."""

    def written(part: Expr) -> Expr:
        if part.op == "position":
            return Expr("name", text=f"({positions[part.value]})" if positions else f"$_at{part.value}")
        return part._replace(args=tuple(map(written, part.args)), text=escaped(part.text))

    return _text(written(expr), cells or [f"$_{k}" for k in range(arity(expr))])


@dataclass(frozen=True, eq=False, repr=False)
class Atom(Constraint):
    """A relation over ``x, y, z, w`` and further slots, applied to cells."""

    relation: Expr
    cells: tuple[Cell, ...]
    kind = "Relation"

    @classmethod
    def of(cls, condition: Expr, cells: Sequence[Cell]) -> "Atom":
        """The constraint of a condition over the indices of a problem's `cells`."""
        relation, indices = abstract(condition)
        return cls(relation, tuple(cells[index] for index in indices))

    @cached_property
    def expr(self) -> Expr:
        return grounded(self.relation, self.cells)

    def broken_by(self, values: Ints) -> Bools:
        own = values[..., [cell.index for cell in self.cells]]
        positions = np.array([cell.position for cell in self.cells])
        return violations(self.relation, np.arange(len(self.cells))[None], positions, own)[..., 0]

    def checked(self) -> "Atom":
        if arity(self.relation) != len(self.cells):
            raise InputError(f"{self.relation} is over {arity(self.relation)} cells, not {len(self.cells)}")
        if not fits(self.relation, [cell.named for cell in self.cells]):
            raise InputError("names can only be tested for equality, with other names")
        ranges = [cell.ends for cell in self.cells].__getitem__
        interval(portable(self.relation, ranges), ranges)
        return self

    @property
    def formula(self) -> str:
        return _text(self.expr, {cell.index: cell_formula(cell) for cell in self.cells})

    @property
    def pattern(self) -> tuple[str, Sequence[Cell]]:
        cells = sorted(set(self.cells), key=lambda cell: cell.index)
        relation = rename(self.relation, [cells.index(cell) for cell in self.cells])
        if relation.op in MIRRORED and relation.args == (slot(1), slot(0)):
            relation = node(MIRRORED[relation.op], slot(0), slot(1))
        return template(relation), cells

    def sentence(self, wording: Wording) -> None:
        return None

    def __str__(self) -> str:
        expr, variable = self.expr, self.cells[0].variable
        if variable.format and self.relation.op in MIRRORED and self.relation.args[0] == slot(0):
            cell, bound = expr.args
            if bound.op == "int" and bound.value in variable.domain:
                expr = expr._replace(args=(cell, Expr("name", text=str(variable.written(bound.value)))))
        return _text(expr, {cell.index: cell.label for cell in self.cells})

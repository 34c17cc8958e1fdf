"""A constraint: a condition on particular cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from conacq.formulas import arrays
from conacq.formulas.algebra import folded, guarded, normal
from conacq.formulas.checking import check
from conacq.formulas.evaluation import between, holds, reach
from conacq.formulas.globals import GLOBALS
from conacq.formulas.printing import printed
from conacq.formulas.term import (
    COMPARE,
    EMPTY,
    Bools,
    Ints,
    Term,
    abstract,
    arity,
    constant,
    is_positional,
    node,
    rename,
    rewrite,
    slot,
    var,
    walk,
)
from conacq.problems.places import cell_term, cells_term
from conacq.problems.variables import Cell


@dataclass(frozen=True, eq=False, repr=False)
class Constraint:
    """A `relation` with `cells` in its slots. Constraints that differ only in their arrangement are equal.

    It is judged once its cells are filled. Those of a global may stay empty, if no completion could mend it.
    """

    relation: Term
    cells: tuple[Cell, ...]

    @classmethod
    def of(cls, condition: Term, cells: Sequence[Cell]) -> "Constraint":
        """The constraint of a condition over the indices of a problem's `cells`."""
        relation, indices = abstract(condition)
        return cls(relation, tuple(cells[index] for index in indices))

    @classmethod
    def all_different(cls, scopes: Iterable[Sequence[Cell]], term: Term = slot(0)) -> "Constraint":  # noqa: B008
        """A term over slots takes a different value on each of some scopes."""
        listed = list(scopes)
        places = {cell: place for place, cell in enumerate(dict.fromkeys(c for own in listed for c in own))}
        items = [rename(term, [places[cell] for cell in scope]) for scope in listed]
        return cls(node("AllDifferent", items), tuple(places))

    @cached_property
    def term(self) -> Term:
        """The condition over the indices of the cells."""
        if not is_positional(self.relation):
            return rename(self.relation, [cell.index for cell in self.cells])

        def placed(part: Term) -> Term:
            if part.op in ("cell", "position"):
                cell = self.cells[part.value]
                return slot(cell.index) if part.op == "cell" else constant(cell.position)
            return folded(part)

        return rewrite(self.relation, placed)

    @cached_property
    def total(self) -> Term:
        """`term`, made false where it would divide by zero."""
        return guarded(self.term)

    @cached_property
    def key(self) -> Term:
        """What equal constraints share."""
        return normal(self.term)

    @cached_property
    def is_relation(self) -> bool:
        """Whether it has no global, and so waits for all its cells."""
        return not any(part.op in GLOBALS for part in walk(self.relation))

    def parts(self) -> list["Constraint"]:
        """An AllDifferent pair by pair, or else just the constraint."""
        if self.relation.op != "AllDifferent":
            return [self]
        items = [abstract(item) for item in self.relation.args[0].args]
        return [
            Constraint(
                node("!=", first, rename(second, range(len(own), len(own) + len(other)))),
                tuple(self.cells[k] for k in own + other),
            )
            for (first, own), (second, other) in combinations(items, 2)
        ]

    def broken_by(self, values: Ints) -> Bools:
        """For each flat assignment, whether its filled cells break the constraint."""
        tree, indices, ends, awaited = self._judged
        own = values.take(indices, axis=-1)
        is_judged = (own.take(awaited, axis=-1) != EMPTY).all(axis=-1, keepdims=True)
        return np.asarray((is_judged & np.logical_not(reach(tree, *between(own, ends))[1]))[..., 0])

    @cached_property
    def _judged(self) -> tuple[Term, Ints, Ints, Ints]:
        """`total` over slots, their cells, the ends of their domains, and the slots outside any global."""
        total, indices = abstract(self.total)
        by_index = {cell.index: cell for cell in self.cells}
        ends = np.array([by_index[index].ends for index in indices]).T
        awaited = np.setdiff1d(arrays.cells_of(total, 1, in_globals=False), [arrays.NO_CELL])
        return rewrite(total, _packed), np.array(indices, dtype=int), ends, awaited

    def checked(self) -> "Constraint":
        """The constraint, if its values are of the right sort and its arithmetic cannot overflow."""
        tree, indices, ends, _ = self._judged
        named = {cell.index: cell.named for cell in self.cells}
        check(tree, ends, np.array([named[index] for index in indices]))
        return self

    @property
    def statement(self) -> Term:
        """The constraint as a formula."""
        cells = {cell.index: cell for cell in self.cells}

        def written(part: Term) -> Term:
            if part.op == "list" and all(item.op == "cell" for item in part.args):
                return cells_term([cells[item.value] for item in part.args])
            if part.op == "cell":
                return cell_term(cells[part.value])
            if part.op == "element":
                items, index = map(written, part.args)
                is_grid = items.op != "list" and len(cells[part.args[0].args[0].value].indices) > 1
                return node("index", node("flat", items) if is_grid else items, index)
            if part.op in ("in", "not in"):
                return node(part.op, written(part.args[0]), list(map(written, part.args[1].args)))
            if part.op == "text":
                return constant(part.text)
            return shortened(part._replace(args=tuple(map(written, part.args))))

        return written(self.term)

    @property
    def formula(self) -> str:
        """The constraint in the notation that reads back."""
        return printed(self.statement)

    def __str__(self) -> str:
        labels = {cell.index: cell.label for cell in self.cells}
        term, variable = self.term, self.cells[0].variable
        match term:
            case Term(op, (Term("cell") as cell, Term("int", _, bound))) if op in COMPARE and variable.format:
                if bound in variable.domain:
                    term = node(op, cell, var(str(variable.written(bound))))

        def labelled(part: Term) -> Term:
            if part.op in GLOBALS and len(part.args) == 1:
                return Term(part.op, part.args[0].args)
            return var(labels[part.value]) if part.op == "cell" else shortened(part)

        return printed(rewrite(term, labelled))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraint) and self.key == other.key

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<{self}>"


def _packed(call: Term) -> Term:
    """A global in which each list of plain cells or constants is one array, which is quicker to evaluate."""

    def packed(items: Term) -> Term:
        if len({item.op for item in items.args}) > 1 or items.args[0].args:
            return items
        column = np.array([[item.value] for item in items.args])
        return Term("each", (Term(items.args[0].op, (), column),), len(column))

    return Term(call.op, tuple(map(packed, call.args))) if call.op in GLOBALS else call


def shortened(term: Term) -> Term:
    """A parameter that is one value needs no brackets."""
    if term.op not in GLOBALS:
        return term
    count = len(GLOBALS[term.op].parts)
    single = (arg.args[0] if arg.op == "list" and len(arg.args) == 1 else arg for arg in term.args[count:])
    return Term(term.op, (*term.args[:count], *single))


def parts(constraints: Iterable[Constraint]) -> Iterator[Constraint]:
    """The constraints, with each AllDifferent stated pair by pair."""
    return (part for constraint in constraints for part in constraint.parts())


def violations(relation: Term, scopes: Ints, positions: Ints, values: Ints) -> Bools:
    """For each assignment and each scope, whether its cells are all filled and break a relation.

    `positions` gives the position of each cell.
    """
    args = [values.take(column, axis=-1) for column in scopes.T[: arity(relation)]]
    broken = ~holds(relation, args, list(positions[scopes.T]) if is_positional(relation) else ())
    if (values == EMPTY).any():
        for arg in args:
            broken = broken & (arg != EMPTY)
    return broken if np.shape(broken) == args[0].shape else np.broadcast_to(broken, args[0].shape)

"""A model as plain statements that mean the same in every solver."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from conacq.constraints import PLAIN, AllDifferent, Atom, Constraint, Tally
from conacq.describe import rules
from conacq.problems.expression import Expr, holds, is_condition, node, number, slot, walk, where_defined
from conacq.problems.portable import Interval, Ranges, interval, portable, rewrite_divisions
from conacq.problems.variables import Cell

if TYPE_CHECKING:
    from conacq.model import Model


class Distinct(NamedTuple):
    """Terms that all differ. If each is just a cell, `cells` holds them."""

    terms: tuple[Expr, ...]
    cells: tuple[Cell, ...] = ()


Statement = Expr | Distinct | Tally
Section = tuple[str, list[Statement]]


def sections(model: "Model") -> list[Section]:
    """Each rule's text and its statements, whose expressions are over the indices of the cells."""
    left = dict(enumerate(model.constraints))
    found = []
    for text, indices in rules(model):
        own = [left.pop(index) for index in indices if index in left]
        found.append((text, [each for constraint in own for each in _stated(model, constraint)]))
    return [section for section in found if section[1]]


def with_free_cells(model: "Model", stated: list[Section]) -> list[Section]:
    """Add bounds that always hold on the unmentioned cells, for solvers that would give those no value."""
    used = {index for _, statements in stated for each in statements for index in _mentioned(each)}
    free = (cell for cell in model.problem.cells if cell.index not in used)
    groups = [tuple(cells) for _, cells in groupby(free, key=lambda cell: cell.variable.name)]
    bounds: list[Statement] = [Tally(g, None, len(g) * int(g[0].codes[0]), None) for g in groups]
    return [*stated, ("always true: it makes the solver fill the free cells", bounds)] if bounds else stated


def comparisons(tally: Tally) -> list[tuple[str, int]]:
    """The bounds of a Sum or a Count, each as an operator and a number."""
    sides = [("==", tally.low)] if tally.low == tally.high else [(">=", tally.low), ("<=", tally.high)]
    return [(op, bound) for op, bound in sides if bound is not None]


def cell_range(cells: Sequence[Cell], index: int) -> Interval:
    return int(cells[index].codes[0]), int(cells[index].codes[-1])


def _mentioned(statement: Statement) -> list[int]:
    if isinstance(statement, Tally):
        return [cell.index for cell in statement.cells]
    exprs = statement.terms if isinstance(statement, Distinct) else [statement]
    return [part.value for expr in exprs for part in walk(expr) if part.op == "cell"]


def _stated(model: "Model", constraint: Constraint) -> Iterator[Statement]:
    ranges = partial(cell_range, model.problem.cells)
    match constraint:
        case Atom():
            condition = _folded(portable(constraint.expr, ranges), ranges)
            if is_condition(condition):
                yield condition
            elif not condition.value:
                yield node("!=", *[slot(constraint.cells[0].index)] * 2)
        case AllDifferent(term=term) if where_defined(term) is None:
            terms = tuple(_folded(rewrite_divisions(expr, ranges), ranges) for expr in constraint.exprs)
            yield Distinct(terms, constraint.cells if term == PLAIN else ())
        case AllDifferent():
            for atom in constraint.atoms():
                yield from _stated(model, atom)
        case Tally():
            yield constraint


def _folded(expr: Expr, ranges: Ranges) -> Expr:
    """Work out the parts without a cell, so that no target meets a constant where it expects a condition."""
    if not expr.args:
        return expr
    args = tuple(_folded(arg, ranges) for arg in expr.args)
    if not any(arg.args or arg.op == "cell" for arg in args):
        return number(int(holds(node(expr.op, *args), ())))
    if expr.op == "<" and args[1] == number(0) and interval(args[0], ranges)[0] >= 0:
        return number(0)  # the sign test of a divisor that is never negative
    if expr.op in ("and", "or"):
        decisive = number(expr.op == "or")
        if decisive in args:
            return decisive
        args = tuple(filter(is_condition, args))
        if len(args) == 1:
            return args[0]
    return node(expr.op, *args)

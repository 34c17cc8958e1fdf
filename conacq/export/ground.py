"""Ground constraints as plain statements that mean the same in every solver."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from conacq.kinds.all_different import AllDifferent
from conacq.kinds.constraint import Constraint
from conacq.problems.expression import OPERATIONS, Expr, holds, is_condition, node, number, slot, walk
from conacq.problems.portable import interval, portable, rewrite_divisions
from conacq.rules.problem import Problem

FREE = "always true: it makes the solver fill the free cells"


def statements(problem: Problem, constraints: Iterable[Constraint]) -> Iterator[Expr]:
    """Conditions over the indices of the cells. The operation ``AllDifferent`` may stand at the top."""
    for each in constraints:
        if isinstance(each, AllDifferent) and each.is_total:
            terms = (_folded(rewrite_divisions(term, problem.ends), problem) for term in each.exprs)
            yield node("AllDifferent", *terms)
        elif is_condition(condition := _folded(portable(each.expr, problem.ends), problem)):
            yield from condition.args if condition.op == "and" else [condition]
        elif not condition.value:
            yield node("!=", slot(0), slot(0))


def free_cells(problem: Problem, constraints: Iterable[Constraint]) -> Iterator[Expr]:
    """Bounds that always hold on the unmentioned cells, for solvers that would give those no value."""
    used = {part for each in statements(problem, constraints) for part in walk(each) if part.op == "cell"}
    free = (cell for cell in problem.cells if slot(cell.index) not in used)
    for _, cells in groupby(free, key=lambda cell: cell.variable.name):
        slots = [slot(cell.index) for cell in cells]
        total = node("+", *slots) if slots[1:] else slots[0]
        yield node(">=", total, number(interval(total, problem.ends)[0]))


def _folded(expr: Expr, problem: Problem) -> Expr:
    """Work out the parts without a cell, so that no target meets a constant where it expects a condition."""
    if not expr.args:
        return expr
    if expr.op not in OPERATIONS:
        raise NotImplementedError(f"no export has a form of {expr.op}")
    args = tuple(_folded(arg, problem) for arg in expr.args)
    if not any(arg.args or arg.op == "cell" for arg in args):
        return number(int(holds(node(expr.op, *args), ())))
    if expr.op == "==" and args[0] == args[1]:
        return number(1)
    if expr.op == "<" and args[1] == number(0) and interval(args[0], problem.ends)[0] >= 0:
        return number(0)  # This is the sign test of a divisor that is never negative.
    if expr.op in ("and", "or"):
        if (decisive := number(expr.op == "or")) in args:
            return decisive
        args = tuple(filter(is_condition, args))
        return node(expr.op, *args) if args[1:] else args[0]
    return node(expr.op, *args)

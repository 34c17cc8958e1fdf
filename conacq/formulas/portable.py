"""Rewrite a ground term so that solvers which truncate give Python's result."""

from collections.abc import Callable

from conacq.formulas.algebra import guarded
from conacq.formulas.evaluation import interval
from conacq.formulas.term import DIVISIONS, Term, node

Ranges = Callable[[int], tuple[int, int]]


def portable(condition: Term, ranges: Ranges) -> Term:
    """An equivalent condition that divides only non-negative numbers, and only by positive ones."""
    return rewrite_divisions(guarded(condition), ranges)


def rewrite_divisions(term: Term, ranges: Ranges) -> Term:
    """As `portable`, for a term that is always defined."""
    if not term.args:
        return term
    args = tuple(rewrite_divisions(arg, ranges) for arg in term.args)
    if term.op not in DIVISIONS:
        return Term(term.op, args)
    top, bottom = args
    sign = None
    # Dividing by zero is ruled out by the guard, so any positive divisor will do there.
    if (least := interval(bottom, ranges)[0]) == 0:
        bottom = node("max", bottom, 1)
    elif least < 0:
        sign = node("-", 1, node("*", 2, node("<", bottom, 0)))
        top, bottom = node("*", top, sign), node("max", node("abs", bottom), 1)
    shift = max(0, -(interval(top, ranges)[0] // interval(bottom, ranges)[0]))
    if shift:
        offset = shift * bottom.value if bottom.op == "int" else node("*", shift, bottom)
        top = node("+", top, offset)
        if interval(top, ranges)[0] < 0:
            top = node("max", top, 0)  # never binds, but tells a solver the sign
    result = node(term.op, top, bottom)
    if term.op == "//":
        return node("-", result, shift) if shift else result
    return result if sign is None else node("*", result, sign)

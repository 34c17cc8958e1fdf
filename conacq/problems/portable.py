"""Rewrite an expression so that solvers which truncate give Python's result."""

from collections.abc import Callable

from conacq import limits
from conacq.errors import InputError
from conacq.problems.expression import DIVISIONS, Expr, guarded, is_condition, node, number

Interval = tuple[int, int]
Ranges = Callable[[int], Interval]


def interval(expr: Expr, ranges: Ranges) -> Interval:
    """Bounds on an expression's value, given those of each cell. Raises if a part could overflow."""
    parts = [interval(arg, ranges) for arg in expr.args]
    low, high = _interval(expr, parts, ranges)
    if max(-low, high) > limits.INTERMEDIATE:
        raise InputError(
            f"its arithmetic can pass the limit of {limits.INTERMEDIATE:.0e}; "
            "narrow the domains or use larger units"
        )
    return low, high


def _interval(expr: Expr, parts: list[Interval], ranges: Ranges) -> Interval:
    if expr.op == "cell":
        return ranges(expr.value)
    if expr.op == "position":
        return 0, limits.CELLS
    if not parts:
        return expr.value, expr.value
    if is_condition(expr):
        return 0, 1
    (a, b), (c, d) = parts[0], parts[-1]
    match expr.op:
        case "+":
            return sum(low for low, _ in parts), sum(high for _, high in parts)
        case "-":
            return a - d, b - c
        case "*":
            return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)
        case "neg":
            return -b, -a
        case "abs":
            return max(a, -b, 0), max(-a, b)
        case "//":
            return (min(a // c, a // d), max(b // c, b // d)) if c > 0 else (-max(-a, b), max(-a, b))
        case "%":
            return min(c + 1, 0), max(d - 1, 0)
    if expr.op not in ("min", "max"):
        raise NotImplementedError(f"there is no operation {expr.op}")
    pick = min if expr.op == "min" else max
    return pick(low for low, _ in parts), pick(high for _, high in parts)


def portable(condition: Expr, ranges: Ranges) -> Expr:
    """An equivalent condition that divides only non-negative numbers, and only by positive ones."""
    return rewrite_divisions(guarded(condition), ranges)


def rewrite_divisions(expr: Expr, ranges: Ranges) -> Expr:
    """As `portable`, for a term that is always defined."""
    if not expr.args:
        return expr
    args = tuple(rewrite_divisions(arg, ranges) for arg in expr.args)
    if expr.op not in DIVISIONS:
        return Expr(expr.op, args)
    top, bottom = args
    sign = None
    if interval(bottom, ranges)[0] < 1:
        # Dividing by zero is ruled out by the guard, so any positive divisor will do there.
        sign = node("-", number(1), node("*", number(2), node("<", bottom, number(0))))
        top, bottom = node("*", top, sign), node("max", node("abs", bottom), number(1))
    shift = max(0, -(interval(top, ranges)[0] // interval(bottom, ranges)[0]))
    if shift:
        offset = number(shift * bottom.value) if bottom.op == "int" else node("*", number(shift), bottom)
        top = node("+", top, offset)
        if interval(top, ranges)[0] < 0:
            top = node("max", top, number(0))  # never binds, but tells a solver the sign
    result = node(expr.op, top, bottom)
    if expr.op == "//":
        return node("-", result, number(shift)) if shift else result
    return result if sign is None else node("*", result, sign)

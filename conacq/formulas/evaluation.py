"""The batch evaluator: the value of a ground term on many assignments at once, full or partly filled.

An empty cell may lie anywhere between the ends of its domain, and a term then has a least and a greatest
value. The rows of a term, if its leaves hold arrays, make the last axis of the result.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.algebra import guarded
from conacq.formulas.globals import GLOBALS, Reach
from conacq.formulas.term import EMPTY, NEGATED, Bools, Ints, Term, is_condition

FUNCTIONS: dict[str, Any] = {
    **{"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal},
    **{">": np.greater, ">=": np.greater_equal},
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "//": np.floor_divide, "%": np.mod},
    **{"neg": np.negative, "abs": np.abs, "min": np.minimum, "max": np.maximum},
    **{"and": np.logical_and, "or": np.logical_or, "not": np.logical_not, "if": np.where},
}
_MONOTONE = ("+", "min", "max", "and", "or")
Leaf = Callable[[Term], Reach]


def evaluate(term: Term, values: Ints) -> Any:
    """The value of a term on full assignments, whose last axis runs over the cells."""
    return reach(term, values, values)[0]


def reach(term: Term, low: Ints, high: Ints) -> Reach:
    """The least and the greatest value of a term when each cell lies from `low` to `high`."""
    with np.errstate(divide="ignore", over="ignore"):
        return Evaluator(cells_between(low, high)).reach(term)


def cells_between(low: Ints, high: Ints) -> Leaf:
    """The leaves for cells that lie from `low` to `high`. A single cell counts as one row."""

    def leaf(cell: Term) -> Reach:
        index = cell.value if isinstance(cell.value, np.ndarray) else [cell.value]
        least = low.take(index, axis=-1)
        return least, least if low is high else high.take(index, axis=-1)

    return leaf


def between(values: Ints, ends: Ints) -> Reach:
    """The least and the greatest code of each cell, given the two rows of `ends` of their domains."""
    empty = values == EMPTY
    if not empty.any():
        return values, values
    return np.where(empty, ends[0], values), np.where(empty, ends[1], values)


def holds(relation: Term, values: Sequence[Any], positions: Sequence[Any] = ()) -> Bools:
    """The truth of a relation on arrays that broadcast together, one for each slot."""

    def leaf(part: Term) -> Reach:
        return ((values if part.op == "cell" else positions)[part.value],) * 2

    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(Evaluator(leaf).reach(_guarded(relation))[0])


_guarded = lru_cache(maxsize=4096)(guarded)


def interval(term: Term, ranges: Callable[[int], tuple[int, int]]) -> tuple[int, int]:
    """Bounds on a single ground term, given those of each cell. Raises if a part could overflow."""

    def leaf(part: Term) -> Reach:
        return ranges(part.value) if part.op == "cell" else (0, limits.CELLS)

    low, high = CheckedEvaluator(leaf).reach(term)
    return int(np.min(low)), int(np.max(high))


class Evaluator:
    """`leaf` gives the reach of each cell and position."""

    def __init__(self, leaf: Leaf) -> None:
        self._leaf = leaf

    def reach(self, term: Term, depth: int = 0) -> Reach:
        """`depth` is the number of lists around the term. The items of a list make the last axis."""
        op, args = term.op, term.args
        if not args:
            return self._leaf(term) if op in ("cell", "position") else (term.value, term.value)
        if op == "each":
            return _each(lambda end: _to_last(end, depth), self.reach(args[0], depth + 1))
        if op == "pick":
            parts = [self.reach(rows.args[0]) for rows in args]
            counts = [rows.value for rows in args]
            return _each(lambda *ends: _end_to_end(ends, counts).take(term.value, axis=-1), *parts)
        if op in ("in", "not in") and args[1].op == "list":
            item = self.reach(args[0], depth)
            found = self.apply(
                "or", [self.apply("==", [item, self.reach(arg, depth)]) for arg in args[1].args]
            )
            return found if op == "in" else self.apply("not", [found])
        if op == "list" and all(arg.op == "cell" and isinstance(arg.value, int) for arg in args):
            return self._cells(term)
        parts = [self.reach(arg, depth) for arg in args]
        if op in _MONOTONE and args[0].op == "each":
            return _each(lambda end: FUNCTIONS[op].reduce(end, axis=-1), parts[0])
        return self.apply(op, parts)

    def _cells(self, cells: Term) -> Reach:
        return self.apply("list", [self._leaf(cell) for cell in cells.args])

    def apply(self, op: str, parts: Sequence[Reach]) -> Reach:
        """An operation, given the reach of its operands."""
        if op in GLOBALS:
            return _global(op, parts)
        if op == "list":
            return _each(lambda *ends: np.stack(np.broadcast_arrays(*ends), axis=-1), *parts)
        if op in ("in", "not in"):
            equal = self.apply("==", [_each(lambda end: np.expand_dims(end, -1), parts[0]), parts[1]])
            found = _each(lambda end: end.any(axis=-1), equal)
            return found if op == "in" else self.apply("not", [found])
        if op == "element":
            return _element(*parts)
        if not is_condition(Term(op)):
            parts = [_each(_as_number, part) for part in parts]
        function = FUNCTIONS[op]
        if op in _MONOTONE:
            return _each(lambda *ends: reduce(function, ends), *parts)
        if all(low is high for low, high in parts):
            return (function(*(low for low, _ in parts)),) * 2
        return _bounds(op, parts)


class CheckedEvaluator(Evaluator):
    """It refuses arithmetic that could overflow."""

    def apply(self, op: str, parts: Sequence[Reach]) -> Reach:
        if op == "*" or (op in GLOBALS and GLOBALS[op].parameters):
            first = 1 if op == "*" else len(GLOBALS[op].parts)
            _check(max(map(_size, parts[:first])) * max(map(_size, parts[first:])))
        with np.errstate(divide="ignore", over="ignore"):
            found = super().apply(op, parts)
        _check(_size(found))
        return found


def _size(part: Reach) -> int:
    return max(-int(np.min(part[0], initial=0)), int(np.max(part[1], initial=0)))


def _check(size: int) -> None:
    if size > limits.INTERMEDIATE:
        raise InputError(
            f"its arithmetic can pass the limit of {limits.INTERMEDIATE:.0e}; narrow the domains or use larger units"
        )


def _each(function: Callable[..., Any], *parts: Reach) -> Reach:
    """A function that keeps order, on the least values and on the greatest."""
    least = function(*(low for low, _ in parts))
    return least, least if all(low is high for low, high in parts) else function(*(high for _, high in parts))


def _as_number(value: Any) -> Any:
    return value.astype(np.int64) if getattr(value, "dtype", None) == np.bool_ else value


def _to_last(items: Any, depth: int) -> Any:
    return items.swapaxes(-2, -1) if not depth else np.moveaxis(items, -2 - depth, -1)


def _end_to_end(parts: Sequence[Any], counts: Sequence[int]) -> Any:
    """A part without cells has no axes for the assignments, and a constant none at all."""
    batch = max((np.shape(part)[:-1] for part in parts), key=len)
    shaped = (np.broadcast_to(part, (*batch, count)) for part, count in zip(parts, counts, strict=True))
    return np.concatenate(list(shaped), axis=-1)


def _global(name: str, parts: Sequence[Reach]) -> Reach:
    called, count = GLOBALS[name], len(GLOBALS[name].parts)
    cells = parts[0] if count == 1 else _each(_side_by_side, *parts[:count])
    (low, high), parameters = _each(_as_number, cells), [each for each, _ in parts[count:]]
    return (called.value(low, parameters),) * 2 if low is high else called.reach(low, high, parameters)


def _side_by_side(*lists: Any) -> Any:
    return np.concatenate(np.broadcast_arrays(*lists), axis=-1)


def _element(items: Reach, index: Reach) -> Reach:
    places = np.arange(np.shape(items[0])[-1])
    able = (np.expand_dims(index[0], -1) <= places) & (places <= np.expand_dims(index[1], -1))
    least = np.where(able, items[0], limits.INTERMEDIATE).min(axis=-1)
    if items[0] is items[1] and index[0] is index[1]:
        return least, least
    return least, np.where(able, items[1], -limits.INTERMEDIATE).max(axis=-1)


def _bounds(op: str, parts: Sequence[Reach]) -> Reach:
    (a, b), (c, d) = parts[0], parts[-1]
    match op:
        case "<" | "<=":
            return FUNCTIONS[op](b, c), FUNCTIONS[op](a, d)
        case ">" | ">=":
            return FUNCTIONS[op](a, d), FUNCTIONS[op](b, c)
        case "==":
            return np.equal(a, d) & np.equal(b, c), np.less_equal(a, d) & np.less_equal(c, b)
        case "!=":
            return _bounds("not", [_bounds(NEGATED[op], parts)])
        case "not":
            return np.logical_not(b), np.logical_not(a)
        case "-":
            return a - d, b - c
        case "neg":
            return -b, -a
        case "abs":
            return np.maximum(np.maximum(a, -b), 0), np.maximum(-a, b)
        case "*":
            corners = a * c, a * d, b * c, b * d
            return reduce(np.minimum, corners), reduce(np.maximum, corners)
        case "if":
            then, hull = parts[1], (np.minimum(parts[1][0], c), np.maximum(parts[1][1], d))
            return np.where(a, then[0], np.where(b, hull[0], c)), np.where(
                a, then[1], np.where(b, hull[1], d)
            )
    first, last = (np.where(end == 0, 1, end) for end in (c, d))
    if op == "%":
        fixed, value = (a == b) & (c == d), a % first
        return np.where(fixed, value, np.minimum(c + 1, 0)), np.where(fixed, value, np.maximum(d - 1, 0))
    corners, widest = (a // first, a // last, b // first, b // last), np.maximum(-a, b)
    signed = np.greater(c, 0) | np.less(d, 0)
    return np.where(signed, reduce(np.minimum, corners), -widest), np.where(
        signed, reduce(np.maximum, corners), widest
    )

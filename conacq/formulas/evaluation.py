"""The batch evaluator: the value of a ground term on many assignments at once, full or partly filled.

An empty cell may lie anywhere between the ends of its domain, and a term then has a least and a greatest
value. The rows of a term, if its leaves hold arrays, make the last axis of the result. Dividing by zero
counts as dividing by one, so a condition needs its guards.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from operator import is_
from typing import Any

import numpy as np

from conacq.formulas.algebra import guarded
from conacq.formulas.globals import GLOBALS, Global, Reach
from conacq.formulas.term import EMPTY, FOLDS, OPERATORS, Bools, Ints, Term

_Leaf = Callable[[Term], Reach]  # It gives the reach of a cell or a position.
_guarded = lru_cache(maxsize=4096)(guarded)


def evaluate(term: Term, values: Ints) -> Any:
    """The value of a term on full assignments, whose last axis runs over the cells."""
    return reach(term, values, values)[0]


def reach(term: Term, low: Ints, high: Ints, seen: dict[int, Reach] | None = None) -> Reach:
    """The least and the greatest value of a term when each cell lies from `low` to `high`.

    A single cell counts as one row. `seen` collects the reach of each part by its `id`.
    """

    def leaf(cell: Term) -> Reach:
        index = cell.value if isinstance(cell.value, np.ndarray) else [cell.value]
        least = low.take(index, axis=-1)
        return least, least if low is high else high.take(index, axis=-1)

    return _reach(term, leaf, 0, seen)


def interval(term: Term, ends: Ints) -> tuple[int, int]:
    """Bounds on a single ground term, given the two rows of `ends` of the cells' domains."""
    low, high = map(np.asarray, reach(term, *ends))
    return int(low.item()), int(high.item())


def holds(relation: Term, values: Sequence[Any], positions: Sequence[Any] = ()) -> Bools:
    """The truth of a relation on arrays that broadcast together, one for each slot."""

    def leaf(part: Term) -> Reach:
        value = (values if part.op == "cell" else positions)[part.value]
        return value, value

    return np.asarray(_reach(_guarded(relation), leaf, 0, None)[0])


def between(values: Ints, ends: Ints) -> Reach:
    """The least and the greatest code of each cell, given the two rows of `ends` of their domains."""
    empty = values == EMPTY
    if not empty.any():
        return values, values
    return np.where(empty, ends[0], values), np.where(empty, ends[1], values)


def _reach(term: Term, leaf: _Leaf, depth: int, seen: dict[int, Reach] | None) -> Reach:
    """`depth` is the number of ``each`` nodes around the term. The items of a list make the last axis."""
    op, args, value, _ = term
    if not args:
        found = leaf(term) if op in ("cell", "position") else (value, value)
    elif op == "each":
        found = _rising(partial(_to_last, depth), _reach(args[0], leaf, depth + 1, seen))
    elif args[0].op == "each" and op in FOLDS:
        items = _reach(args[0].args[0], leaf, depth + 1, seen)
        found = _rising(partial(FOLDS[op].reduce, axis=-2 - depth), items)
    elif op == "pick":
        found = _rising(partial(_picked, term), *[_reach(rows.args[0], leaf, 0, seen) for rows in args])
    elif op in ("in", "not in"):
        item, *options = [_reach(arg, leaf, depth, seen) for arg in (args[0], *args[1].args)]
        compare, fold = ("==", "or") if op == "in" else ("!=", "and")
        found = _apply(fold, [_apply(compare, [item, option]) for option in options])
    else:
        found = _apply(op, [_reach(arg, leaf, depth, seen) for arg in args])
    if seen is not None:
        seen[id(term)] = found
    return found


def _apply(op: str, parts: Sequence[Reach]) -> Reach:
    if op in GLOBALS:
        return _global(GLOBALS[op], parts)
    if op == "element":
        return _element(*parts)
    if op == "list":
        return _rising(lambda *items: np.stack(np.broadcast_arrays(*items), axis=-1), *parts)
    if op == "if":
        (sure, maybe), (a, b), (c, d) = parts
        if sure is maybe:
            return _rising(partial(np.where, sure), *parts[1:])
        least = np.minimum(np.where(sure, a, c), np.where(maybe, a, c))
        return least, np.maximum(np.where(sure, b, d), np.where(maybe, b, d))
    lows, highs = zip(*parts, strict=True)
    if all(map(is_, lows, highs)):
        value = OPERATORS[op](*lows)
        return value, value
    return _bounds(op, lows, highs)


def _rising(function: Callable[..., Any], *parts: Reach) -> Reach:
    """A function that keeps order, on the least values and on the greatest."""
    lows, highs = zip(*parts, strict=True)
    least = function(*lows)
    return least, least if all(map(is_, lows, highs)) else function(*highs)


def _to_last(depth: int, items: Any) -> Any:
    return np.moveaxis(items, -2 - depth, -1) if depth else items.swapaxes(-2, -1)


def _picked(pick: Term, *parts: Any) -> Any:
    """A part without cells has no axes for the assignments, and a constant none at all."""
    batch = max((np.shape(part)[:-1] for part in parts), key=len)
    shaped = [
        np.broadcast_to(part, (*batch, rows.value)) for part, rows in zip(parts, pick.args, strict=True)
    ]
    return np.concatenate(shaped, axis=-1).take(pick.value, axis=-1)


def _global(called: Global, parts: Sequence[Reach]) -> Reach:
    count = len(called.parts)
    low, high = parts[0]
    parameters = [values for values, _ in parts[count:]]
    if count > 1 or low.dtype == bool:
        low, high = _rising(_side_by_side, *parts[:count])
    if low is not high:
        return called.reach(low, high, parameters)
    value = called.value(low, parameters)
    return value, value


def _side_by_side(*lists: Any) -> Any:
    return np.concatenate(np.broadcast_arrays(*lists), axis=-1, dtype=np.int64)


def _element(items: Reach, index: Reach) -> Reach:
    """An index that is not fixed may pick any item."""
    low, high = _rising(partial(_chosen, index[0]), items)
    if index[0] is index[1]:
        return low, high
    fixed = index[0] == index[1]
    return np.where(fixed, low, items[0].min(axis=-1)), np.where(fixed, high, items[1].max(axis=-1))


def _chosen(index: Any, items: Any) -> Any:
    inside = np.clip(index, 0, items.shape[-1] - 1, dtype=np.int64)
    items, keys = np.broadcast_arrays(items, np.expand_dims(inside, -1))
    return np.take_along_axis(items, keys[..., :1], axis=-1)[..., 0]


def _bounds(op: str, lows: Sequence[Any], highs: Sequence[Any]) -> Reach:
    """Interval arithmetic. The first operand lies from `a` to `b`, and the last from `c` to `d`."""
    function, a, b, c, d = OPERATORS[op], lows[0], highs[0], lows[-1], highs[-1]
    match op:
        case "neg" | "not":
            return function(b), function(a)
        case "<" | "<=":
            return function(b, c), function(a, d)
        case ">" | ">=" | "-":
            return function(a, d), function(b, c)
        case "==":
            return (a == d) & (b == c), (a <= d) & (c <= b)
        case "!=":
            return (b < c) | (d < a), (a != d) | (b != c)
        case "abs":
            return np.abs(np.minimum(np.maximum(a, 0), b)), np.maximum(np.abs(a), np.abs(b))
        case "%":
            fixed, value = (a == b) & (c == d), function(a, c)
            return np.where(fixed, value, np.minimum(c + 1, 0)), np.where(fixed, value, np.maximum(d - 1, 0))
        case "*" | "//":
            corners = [function(left, right) for left in (a, b) for right in (c, d)]
            if op == "//":  # A divisor that passes zero can be 1 and -1.
                units = [np.where((c < 0) & (d >= 0), unit, c) for unit in (1, -1)]
                corners += [function(left, unit) for left in (a, b) for unit in units]
            return reduce(np.minimum, corners), reduce(np.maximum, corners)
    return function(*lows), function(*highs)

"""Expression trees: one tree serves numpy, CP-SAT, display and the exports.

The meaning is Python's: ``//`` and ``%`` floor, ``and`` and ``or`` stop early, and a condition counts as 0
or 1. A condition is false where Python would divide by zero.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]

EMPTY = -(2**62)  # the code of an unfilled cell
SLOTS = "xyzw"
POSITIONS = "ij"
COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LOGIC = ("and", "or", "not")
DIVISIONS = ("//", "%")
OPERATIONS = ("+", "-", "*", *DIVISIONS, "neg", "abs", "min", "max", *COMPARE, *LOGIC)


class Expr(NamedTuple):
    """A node of an expression.

    The leaves are ``int`` (the number `value`), ``name`` (the name `text`, coded as `value`), ``cell`` (slot
    `value` of a relation, or that cell of the problem once grounded) and ``position`` (of slot `value` in its
    array). The other `op` are ``+ - * // % neg abs min max``, the six comparisons and ``and or not``.
    Only ``+``, ``min``, ``max``, ``and`` and ``or`` may have more than two arguments.
    """

    op: str
    args: tuple["Expr", ...] = ()
    value: int = 0
    text: str = ""

    def __str__(self) -> str:
        return render(self, [*SLOTS, *(f"x{k}" for k in range(len(SLOTS), arity(self)))])


def node(op: str, *args: Expr) -> Expr:
    return Expr(op, args)


def number(value: int) -> Expr:
    return Expr("int", value=int(value))


def slot(index: int) -> Expr:
    return Expr("cell", value=index)


def is_condition(expr: Expr) -> bool:
    return expr.op in COMPARE or expr.op in LOGIC


def walk(expr: Expr) -> Iterator[Expr]:
    yield expr
    for arg in expr.args:
        yield from walk(arg)


@lru_cache(maxsize=4096)
def arity(expr: Expr) -> int:
    return 1 + max((part.value for part in walk(expr) if part.op in ("cell", "position")), default=-1)


@lru_cache(maxsize=4096)
def is_positional(expr: Expr) -> bool:
    return any(part.op == "position" for part in walk(expr))


def only_compares(expr: Expr) -> bool:
    """Whether the truth depends on nothing but the order of the values."""
    return all(part.op == "cell" or is_condition(part) for part in walk(expr))


def rename(expr: Expr, slots: Sequence[int] | Mapping[int, int]) -> Expr:
    """Replace slot ``k`` by ``slots[k]``."""
    if expr.op in ("cell", "position"):
        return expr._replace(value=slots[expr.value])
    return expr._replace(args=tuple(rename(arg, slots) for arg in expr.args))


def ground(expr: Expr, cells: Sequence[int], positions: Sequence[int]) -> Expr:
    """Put cells in the slots and numbers for the positions, and fold the constant arithmetic."""
    if expr.op == "cell":
        return slot(cells[expr.value])
    if expr.op == "position":
        return number(positions[expr.value])
    if not expr.args:
        return expr
    args = tuple(ground(arg, cells, positions) for arg in expr.args)
    if expr.op in ("+", "-", "*", "neg", "abs") and all(arg.op == "int" for arg in args):
        return number(_evaluate(Expr(expr.op, args), (), ()))
    if expr.op in ("+", "-") and args[1:] == (number(0),):
        return args[0]
    return Expr(expr.op, args)


def abstract(expr: Expr) -> tuple[Expr, list[int]]:
    """A ground expression as one over slots, and the cell in each slot, in order of appearance."""
    cells = list(dict.fromkeys(part.value for part in walk(expr) if part.op == "cell"))
    return rename(expr, {cell: place for place, cell in enumerate(cells)}), cells


def normal(expr: Expr) -> Expr:
    """One form for expressions that differ only in the order of their operands."""
    op, args = expr.op, [normal(arg) for arg in expr.args]
    if op in (">", ">="):
        op, args = op.replace(">", "<"), args[::-1]
    elif op == "abs" and args[0].op == "-":
        args = [node("-", *sorted(args[0].args))]
    elif op in ("+", "*", "==", "!=", "min", "max") or (op in LOGIC and where_defined(expr) is None):
        args.sort()
    return Expr(op, tuple(args), expr.value, expr.text)


@lru_cache(maxsize=4096)
def differing_term(relation: Expr) -> Expr | None:
    """The ``f`` of a relation ``f(x) != f(y)`` or ``f(x, y) != f(z, w)``, whose cliques are AllDifferents."""
    if relation.op != "!=" or arity(relation) not in (2, 4):
        return None
    term = relation.args[0]
    return term if 2 * arity(term) == arity(relation) and differ(term) == relation else None


def differ(term: Expr) -> Expr:
    """The relation that two instances of a term differ."""
    return node("!=", term, rename(term, range(arity(term), 2 * arity(term))))


def fits(expr: Expr, named: Sequence[bool]) -> bool:
    """Whether the slots that hold names are only tested for equality, with other names."""

    def is_name(part: Expr) -> bool:
        return part.op == "name" or (part.op == "cell" and named[part.value])

    return all(
        is_name(part.args[0]) == is_name(part.args[1])
        if part.op in ("==", "!=")
        else not any(map(is_name, part.args))
        for part in walk(expr)
    )


def where_defined(expr: Expr) -> Expr | None:
    """The condition under which Python evaluates `expr` without dividing by zero, or None for always."""
    if expr.op in ("and", "or"):
        later: Expr | None = None
        for arg in reversed(expr.args):
            if later is not None:
                later = node("or", arg if expr.op == "or" else node("not", arg), later)
            later = _conjoin([where_defined(arg), later])
        return later
    parts = [where_defined(arg) for arg in expr.args]
    if expr.op in DIVISIONS and not (expr.args[1].op == "int" and expr.args[1].value):
        parts.append(node("!=", expr.args[1], number(0)))
    return _conjoin(parts)


def _conjoin(parts: Sequence[Expr | None]) -> Expr | None:
    present = [part for part in parts if part is not None]
    return node("and", *present) if len(present) > 1 else next(iter(present), None)


@lru_cache(maxsize=4096)
def guarded(condition: Expr) -> Expr:
    """The condition, made false where it is undefined whatever a division by zero gives."""
    guard = where_defined(condition)
    return condition if guard is None else node("and", guard, condition)


def holds(condition: Expr, values: Sequence[Any], positions: Sequence[Any] = ()) -> Bools:
    """Evaluate a condition on arrays that broadcast together, one for each slot."""
    return np.asarray(evaluate(guarded(condition), values, positions))


def evaluate(term: Expr, values: Any, positions: Sequence[Any] = ()) -> Any:
    """As `holds`, for a term that is always defined."""
    with np.errstate(divide="ignore", over="ignore"):
        return _evaluate(term, values, positions)


_NUMPY: dict[str, Callable[..., Any]] = {
    **COMPARE,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "//": np.floor_divide,
    "%": np.mod,
    "neg": np.negative,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}


def _evaluate(expr: Expr, values: Sequence[Any], positions: Sequence[Any]) -> Any:
    if expr.op == "cell":
        return values[expr.value]
    if expr.op == "position":
        return positions[expr.value]
    if not expr.args:
        return expr.value
    args = [_evaluate(arg, values, positions) for arg in expr.args]
    if not is_condition(expr):
        args = [np.asarray(arg, dtype=np.int64) for arg in args]
    return _NUMPY[expr.op](*args) if len(args) == 1 else reduce(_NUMPY[expr.op], args)


_PRECEDENCE = {"or": 1, "and": 2, "not": 3, **dict.fromkeys(COMPARE, 4), "+": 5, "-": 5, "*": 6, "neg": 7}
_PRECEDENCE |= dict.fromkeys(DIVISIONS, 6)


def render(expr: Expr, cells: Sequence[str] | Mapping[int, str]) -> str:
    """The expression as Python text, with the given text for each slot or cell."""

    def operand(arg: Expr, strict: bool = True) -> str:
        inner, outer = _PRECEDENCE.get(arg.op, 9), _PRECEDENCE[expr.op]
        text = render(arg, cells)
        return f"({text})" if inner < outer or (strict and inner == outer) else text

    match expr.op:
        case "int":
            return str(expr.value)
        case "name":
            return expr.text
        case "cell":
            return cells[expr.value]
        case "position":
            return POSITIONS[expr.value]
        case "abs" | "min" | "max" | "AllDifferent":
            return f"{expr.op}({', '.join(render(arg, cells) for arg in expr.args)})"
        case "+" if len(expr.args) > 2:
            return f"sum([{', '.join(render(arg, cells) for arg in expr.args)}])"
        case "neg":
            return f"-{operand(expr.args[0])}"
        case "not":
            return f"not {operand(expr.args[0])}"
    first, *rest = expr.args
    return f" {expr.op} ".join([operand(first, strict=is_condition(expr)), *map(operand, rest)])

"""Read expressions with `ast`, against a list of allowed nodes. Nothing is ever passed to `eval`."""

import ast
import warnings
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise

from conacq import limits
from conacq.errors import InputError
from conacq.problems.expression import (
    DIVISIONS,
    POSITIONS,
    SLOTS,
    Expr,
    arity,
    is_condition,
    node,
    number,
    slot,
    walk,
)

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}


@contextmanager
def about(subject: str, text: object) -> Iterator[None]:
    """Prefix an input error with the text that caused it."""
    try:
        yield
    except InputError as error:
        shown = repr(text)
        raise InputError(f"{subject} {shown[:80]}{'...' * (len(shown) > 80)}: {error}") from None


def syntax(text: str) -> ast.expr:
    """Python's syntax tree of one expression, within the limits."""
    if not isinstance(text, str):
        raise InputError("it must be text")
    if len(text) > limits.EXPRESSION_LENGTH:
        raise InputError(f"it is longer than the limit of {limits.EXPRESSION_LENGTH} characters; split it")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"it is not an expression ({getattr(error, 'msg', error)})") from None
    level: list[ast.AST] = [tree]
    for _ in range(limits.EXPRESSION_DEPTH):
        level = [part for each in level for part in ast.iter_child_nodes(each) if isinstance(part, ast.expr)]
    if level:
        raise InputError(f"it is nested deeper than the limit of {limits.EXPRESSION_DEPTH}; split it")
    return tree


class Reader:
    """Turns syntax into an `Expr`. `leaf` gives the meaning of a name or a subscript.

    A text in quotes is a value or, if no domain has it, one of the `variables`.
    """

    def __init__(
        self, codes: Mapping[int | str, int], leaf: Callable[[ast.expr], Expr], variables: Container[str] = ()
    ) -> None:
        self._codes, self._leaf, self._variables = codes, leaf, variables

    def condition(self, tree: ast.expr) -> Expr:
        """Read `tree` for its truth, as an ``if`` would."""
        match tree:
            case ast.BoolOp(op, values):
                return _bounded(
                    node("and" if isinstance(op, ast.And) else "or", *map(self.condition, values))
                )
            case ast.UnaryOp(ast.Not(), operand):
                return node("not", self.condition(operand))
        expr = self.term(tree)
        return expr if is_condition(expr) else node("!=", expr, number(0))

    def term(self, tree: ast.expr) -> Expr:
        """Read `tree` for its value."""
        return _bounded(self._term(tree))

    def _term(self, tree: ast.expr) -> Expr:
        match tree:
            case ast.Name() | ast.Subscript():
                return self._leaf(tree)
            case ast.Constant(int(value)):
                if value > limits.INTERMEDIATE:
                    raise InputError(f"a number is past the limit of {limits.INTERMEDIATE:.0e}")
                return number(value)
            case ast.Constant(str(name)) if name in self._codes:
                return Expr("name", value=self._codes[name], text=repr(name))
            case ast.Constant(str(name)):
                if name not in self._variables:
                    raise InputError(f"{name!r} is in no variable's domain")
                return self._leaf(tree)
            case ast.UnaryOp(ast.USub(), operand):
                inner = self.term(operand)
                return number(-inner.value) if inner.op == "int" else node("neg", inner)
            case ast.UnaryOp(ast.Not()):
                return self.condition(tree)
            case ast.BoolOp(_, values) if all(is_condition(self.term(value)) for value in values):
                return self.condition(tree)
            case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
                return node("*", *[self.term(left)] * 2)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return node(_OPERATORS[type(op)], self.term(left), self.term(right))
            case ast.BinOp(_, ast.Div()):
                raise InputError("values are whole numbers, so divide with //")
            case ast.Call(ast.Name("abs"), [argument], []):
                return node("abs", self.term(argument))
            case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
                return node(name, *map(self.term, arguments))
            case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.Tuple(items) | ast.List(items)]) if (
                items
            ):
                compare, join = ("==", "or") if isinstance(op, ast.In) else ("!=", "and")
                subject = self.term(left)
                return _joined(join, [node(compare, subject, self.term(item)) for item in items])
            case ast.Compare(left, ops, rest) if all(type(op) in _OPERATORS for op in ops):
                sides = pairwise(map(self.term, [left, *rest]))
                links = [node(_OPERATORS[type(op)], *pair) for op, pair in zip(ops, sides, strict=True)]
                return _joined("and", links)
        raise InputError(
            f"{ast.unparse(tree)[:40]} is not allowed; use whole numbers, + - * // %, abs, min, max, "
            "comparisons, in, and, or, not"
        )


def _joined(op: str, parts: list[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else node(op, *parts)


def _bounded(expr: Expr) -> Expr:
    if _written_size(expr) > limits.EXPRESSION_NODES:
        raise InputError(
            f"written out, it passes the limit of {limits.EXPRESSION_NODES} operations; split it"
        )
    return expr


def _written_size(expr: Expr) -> int:
    """An estimate of the size once the guards and signs of each division repeat its operands."""
    sizes = [_written_size(arg) for arg in expr.args]
    if expr.op in DIVISIONS and not (expr.args[1].op == "int" and expr.args[1].value > 0):
        return 15 + 2 * sizes[0] + 5 * sizes[1]
    return 1 + sum(sizes)


def _parameter(tree: ast.expr) -> Expr:
    name = ast.unparse(tree)
    if name in tuple(SLOTS):
        return slot(SLOTS.index(name))
    if name in tuple(POSITIONS):
        return Expr("position", value=POSITIONS.index(name))
    if name.casefold() == "alldifferent":
        raise InputError("AllDifferent is learned from the relation x != y, so name that")
    raise InputError(f"{name[:40]} is unknown; a relation is written over x, y, z, w and the positions i, j")


def parse_term(text: str, codes: Mapping[int | str, int]) -> Expr:
    """Read an expression over ``x, y, z, w, i, j`` for its value."""
    with about("term", text):
        return Reader(codes, _parameter).term(syntax(text))


def parse_relation(text: str, codes: Mapping[int | str, int]) -> Expr:
    """Read a condition over ``x, y, z, w, i, j``. `codes` gives the code of each name that is a value."""
    with about("relation", text):
        tree = syntax(text)
        reader = Reader(codes, _parameter)
        if not isinstance(tree, ast.BoolOp) and not is_condition(reader.term(tree)):
            raise InputError("it is not a condition; compare it with something")
        relation = reader.condition(tree)
        used = {part.value for part in walk(relation) if part.op in ("cell", "position")}
        if not used or len(used) != arity(relation):
            raise InputError("it must use x, then y, z and w, without skipping one")
        return relation

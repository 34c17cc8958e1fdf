"""Rewrite the syntax of a formula in the few forms that every target has."""

import ast
from collections.abc import Mapping
from copy import deepcopy
from itertools import pairwise
from typing import Any

from conacq.problems.interpreter import OPERATORS


def filled(pattern: str, **parts: ast.expr) -> Any:
    """The syntax of a fixed pattern, with other syntax in place of some names."""
    return substituted(ast.parse(pattern, mode="eval").body, parts)


def substituted(tree: ast.AST, parts: Mapping[str, ast.expr]) -> Any:
    class Substitution(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.expr:
            return parts.get(name.id, name)

    return Substitution().visit(deepcopy(tree))


def names_in(*trees: ast.AST) -> set[str]:
    return {part.id for tree in trees for part in ast.walk(tree) if isinstance(part, ast.Name)}


def loops_in(*trees: ast.AST) -> list[ast.comprehension]:
    return [part for tree in trees for part in ast.walk(tree) if isinstance(part, ast.comprehension)]


def plus(tree: ast.expr, step: int) -> Any:
    match tree:
        case ast.Constant(int(value)):
            return filled(str(value + step))
        case ast.BinOp(left, ast.Add(), ast.Constant(int(value))):
            return plus(left, value + step)
    return filled(f"x {'+' if step > 0 else '-'} {abs(step)}", x=tree) if step else tree


def truth(tree: ast.expr) -> Any:
    match tree:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name("all" | "any")):
            return tree
    return filled("x != 0", x=tree)


def simpler(tree: ast.expr, spare: ast.Name) -> Any:
    """The same in simpler operations, or None if there are none. `spare` is free to be a loop variable."""
    match tree:
        case ast.Compare(left, [_, _, *_] as ops, rest):
            links = zip(ops, pairwise([left, *rest]), strict=True)
            return ast.BoolOp(ast.And(), [ast.Compare(a, [op], [b]) for op, (a, b) in links])
        case ast.Compare(ast.Tuple() as x, [ast.In()], [ast.List(rows) | ast.Tuple(rows)]):
            return ast.BoolOp(ast.Or(), [filled("x == y", x=x, y=row) for row in rows]) if rows else None
        case ast.Compare(x, [ast.In() | ast.NotIn() as op], [y]):
            pattern = "any(x == k for k in y)" if isinstance(op, ast.In) else "not (x in y)"
            return filled(pattern, x=x, y=y, k=spare)
        case ast.Compare(ast.Tuple(xs), [ast.Eq() | ast.NotEq() as op], [ast.Tuple(ys)]) if (
            len(xs) == len(ys) > 1
        ):
            pairs: list[ast.expr] = [ast.Compare(x, [op], [y]) for x, y in zip(xs, ys, strict=True)]
            return ast.BoolOp(ast.And() if isinstance(op, ast.Eq) else ast.Or(), pairs)
        case ast.BinOp(x, ast.Pow()):
            return filled("x * x", x=x)
    return None


def by_index(loop: ast.comprehension, spare: str) -> tuple[list[ast.comprehension], dict[str, ast.expr]]:
    """A loop over rows, records or tuples as loops over indices, and what each of its variables then is."""
    indices, items = [ast.Name(spare)], loop.iter
    match loop.iter:
        case ast.Call(ast.Name("combinations"), [items, ast.Constant(int(size))]):
            indices = [ast.Name(f"{spare} {k}") for k in range(size)]
            item = ast.Tuple([ast.Subscript(items, index) for index in indices])
        case ast.Call(ast.Name("enumerate"), [items]):
            item = filled("k, x[k]", k=indices[0], x=items)
        case _:
            item = filled("x[k]", k=indices[0], x=items)
    starts = [ast.Constant(0), *(plus(index, 1) for index in indices[:-1])]
    spans = [filled("range(a, len(x))", a=start, x=items) for start in starts]
    loops = [ast.comprehension(index, span, [], 0) for index, span in zip(indices, spans, strict=True)]
    bound = _bound(loop.target, item)
    loops[-1].ifs = [substituted(test, bound) for test in loop.ifs]
    return loops, bound


def _bound(target: ast.expr, item: ast.expr) -> dict[str, ast.expr]:
    if not isinstance(target, ast.Tuple):
        return {ast.unparse(target): item}
    parts = getattr(item, "elts", [filled(f"x[{k}]", x=item) for k in range(len(target.elts))])
    return {
        name: part for pair in zip(target.elts, parts, strict=True) for name, part in _bound(*pair).items()
    }


def rank(tree: ast.expr) -> int:
    """How tightly the text of some syntax binds, in every target."""
    match tree:
        case ast.BinOp(_, op):
            return 2 if OPERATORS.get(type(op)) in ("+", "-") else 3
        case ast.UnaryOp(ast.USub()):
            return 2
    return 0 if isinstance(tree, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.IfExp) else 4

"""Read the syntax of an expression, within the limits. Nothing is ever passed to `eval`."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NoReturn

from conacq import limits
from conacq.errors import InputError
from conacq.problems.expression import POSITIONS, SLOTS, Expr, arity, is_condition, slot, walk
from conacq.problems.interpreter import Interpreter

_TOO_DEEP = f"it is nested deeper than the limit of {limits.EXPRESSION_DEPTH}; split it"


@contextmanager
def about(subject: str, text: object) -> Iterator[None]:
    """Prefix an input error with the text that caused it."""
    try:
        yield
    except InputError as error:
        shown = repr(text)
        raise InputError(f"{subject} {shown if len(shown) <= 80 else shown[:80] + '...'}: {error}") from None


def syntax(text: str, longest: int = limits.FORMULA_LENGTH) -> ast.expr:
    """Python's syntax tree of one expression. Loops at its end need no brackets."""
    if not isinstance(text, str):
        raise InputError("it must be text")
    if len(text) > longest:
        raise InputError(f"it is longer than the limit of {longest:,} characters; split it")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"({text}\n)", mode="eval").body
    except (RecursionError, MemoryError):  # Python's parser ends in these on very deep nesting.
        raise InputError(_TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"it is not an expression ({getattr(error, 'msg', error)})") from None
    level: list[ast.AST] = [tree]
    for _ in range(limits.EXPRESSION_DEPTH + 1):
        level = [part for each in level for part in ast.iter_child_nodes(each)]
    if level:
        raise InputError(_TOO_DEEP)
    return tree


class _OverSlots(Interpreter):
    def __init__(self, codes: Mapping[int | str, int]) -> None:
        slots = {name: slot(place) for place, name in enumerate(SLOTS)}
        positions = {name: Expr("position", value=place) for place, name in enumerate(POSITIONS)}
        super().__init__(codes, slots | positions)

    def unknown(self, name: str) -> NoReturn:
        if name.casefold() == "alldifferent":
            raise InputError("AllDifferent is learned from the relation x != y, so name that")
        raise InputError(
            f"{name[:40]} is unknown; a relation is written over x, y, z, w and the positions i, j"
        )


def parse_term(text: str, codes: Mapping[int | str, int]) -> Expr:
    """Read an expression over ``x, y, z, w, i, j`` for its value."""
    with about("term", text):
        interpreter = _OverSlots(codes)
        return interpreter.term(interpreter.value(syntax(text, limits.EXPRESSION_LENGTH), {}))


def parse_relation(text: str, codes: Mapping[int | str, int]) -> Expr:
    """Read a condition over ``x, y, z, w, i, j``. `codes` gives the code of each name that is a value."""
    with about("relation", text):
        tree, interpreter = syntax(text, limits.EXPRESSION_LENGTH), _OverSlots(codes)
        read = interpreter.condition if isinstance(tree, ast.BoolOp) else interpreter.value
        relation = interpreter.term(read(tree, {}))
        used = {part.value for part in walk(relation) if part.op in ("cell", "position")}
        if used and not is_condition(relation):
            raise InputError("it is not a condition; compare it with something")
        if not used or len(used) != arity(relation):
            raise InputError("it must use x, then y, z and w, without skipping one")
        return relation

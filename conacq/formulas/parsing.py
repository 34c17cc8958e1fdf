"""The parser of formulas. Only the syntax that is listed here has a meaning, so no text is run as code."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.globals import GLOBALS
from conacq.formulas.term import NONE, Operand, Term, constant, joined, node, ref, rewrite, var

FUNCTIONS = (
    *("abs", "min", "max", "sum", "all", "any", "len", "isqrt"),
    *("range", "flat", "distinct", "enumerate", "combinations", "domain"),
)
_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or", ast.Not: "not", ast.USub: "neg"},
}
_TOO_DEEP = f"it is nested deeper than the limit of {limits.EXPRESSION_DEPTH}; split it"


@contextmanager
def about(subject: str, text: object) -> Iterator[None]:
    """Prefix an input error with the text that caused it."""
    try:
        yield
    except InputError as error:
        shown = repr(text)
        raise InputError(f"{subject} {shown if len(shown) <= 80 else shown[:80] + '...'}: {error}") from None


def parse(text: str, longest: int = limits.FORMULA_LENGTH) -> Term:
    """The tree of a formula. Loops at its end need no brackets."""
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
    return _term(tree, frozenset())


_parsed = cache(parse)


def formula(text: str, /, **parts: Operand) -> Term:
    """A term from the project's own text, with trees for some of its names. The rest are loop variables."""

    def filled(part: Term) -> Term:
        if part.op not in ("ref", "var"):
            return part
        return constant(parts[part.text]) if part.text in parts else var(part.text)

    return rewrite(_parsed(text), filled)


def clauses(text: str, /, **parts: Operand) -> tuple[Term, ...]:
    """As `formula`, for ``for`` and ``if`` clauses."""
    return formula(f"0 {text}", **parts).args[1:]


def repeatable(term: Term) -> Term:
    """A term that is about to be repeated, which could otherwise make a formula grow exponentially."""
    if _written_size(term) > limits.EXPRESSION_NODES:
        raise InputError(
            f"written out, it passes the limit of {limits.EXPRESSION_NODES:,} operations; split it"
        )
    return term


def _written_size(term: Term) -> int:
    """An estimate of the size once the guards and signs of each division repeat its operands."""
    sizes = [_written_size(arg) for arg in term.args]
    if term.op in ("//", "%") and not (isinstance(divisor := term.args[1].value, int) and divisor > 0):
        return 15 + 2 * sizes[0] + 5 * sizes[1]
    return 1 + sum(sizes) * (term.value if term.op == "each" else 1)


def _term(tree: ast.expr | None, bound: frozenset[str]) -> Term:
    """`bound` has the loop variables around the tree."""

    def each(parts: Sequence[ast.expr | None]) -> list[Term]:
        return [_term(part, bound) for part in parts]

    match tree:
        case None:
            return NONE
        case ast.Name(name):
            return var(name) if name in bound else ref(name)
        case ast.Constant(int() | str() as value):
            return constant(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return constant(-value)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return node(_OPERATORS[type(op)], *each([operand]))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return node(_OPERATORS[type(op)], *each([left, right]))
        case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
            return node("*", *[repeatable(_term(left, bound))] * 2)
        case ast.BinOp(_, ast.Div()):
            raise InputError("values are whole numbers, so divide with //")
        case ast.BoolOp(op, operands):
            return node(_OPERATORS[type(op)], *each(operands))
        case ast.Compare(left, ops, rest) if all(type(op) in _OPERATORS for op in ops):
            first, *inner, last = each([left, *rest])
            links = zip(ops, pairwise([first, *map(repeatable, inner), last]), strict=True)
            return joined("and", [node(_OPERATORS[type(op)], *sides) for op, sides in links])
        case ast.IfExp(test, then, otherwise):
            return node("if", *each([test, then, otherwise]))
        case ast.List(items) | ast.Tuple(items):
            return node("list", *each(items))
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
            return _comprehension(item, loops, bound)
        case ast.Slice(lower, upper, step):
            return node("slice", *each([lower, upper, step]))
        case ast.Subscript(array, index):
            keys = each(index.elts if isinstance(index, ast.Tuple) else [index])
            base = _term(array, bound)
            return node("index", ref(base.text) if base.op == "text" else base, *keys)
        case ast.Attribute(record, field):
            return Term("field", (_term(record, bound),), text=field)
        case ast.Call(ast.Name(name), arguments, []):
            if name not in FUNCTIONS and name not in GLOBALS:
                raise InputError(f"{name[:40]}() is not allowed; the globals are {', '.join(GLOBALS)}")
            return node(name, *each(arguments))
    raise InputError(
        f"{ast.unparse(tree)[:40]} is not allowed; use whole numbers, + - * // %, abs, min, max, "
        "comparisons, in, and, or, not"
    )


def _comprehension(item: ast.expr, loops: Sequence[ast.comprehension], bound: frozenset[str]) -> Term:
    if len(loops) > limits.EXPRESSION_DEPTH:
        raise InputError(f"its loops are nested deeper than the limit of {limits.EXPRESSION_DEPTH}")
    found = []
    for each in loops:
        source = _term(each.iter, bound)
        bound |= {part.id for part in ast.walk(each.target) if isinstance(part, ast.Name)}
        found.append(node("loop", _term(each.target, bound), source))
        found += [node("guard", _term(test, bound)) for test in each.ifs]
    return node("for", _term(item, bound), *found)

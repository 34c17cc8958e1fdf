"""Ground a formula: work out its loops, indices and data, and leave an `Expr` of what depends on cells.

A value is a number, a truth value, a text, an `Expr`, or a list or record of values. Only the syntax that is
listed here has a meaning, so a formula cannot run code.
"""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice, pairwise
from typing import Any, NoReturn

from conacq import limits
from conacq.errors import InputError
from conacq.problems.expression import COMPARE, DIVISIONS, Expr, is_condition, node, number, where_defined

Scope = Mapping[str, Any]  # the loop variables

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    **COMPARE,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
}


class Interpreter:
    """`names` gives the value of each variable and of the data.

    A text in quotes is a value, or else a name.
    """

    def __init__(self, codes: Mapping[int | str, int], names: Mapping[str, Any]) -> None:
        self._codes, self.names = codes, names
        self.steps = 0

    def unknown(self, name: str) -> NoReturn:
        raise InputError(f"{name[:40]} is not a variable of the problem, or its data")

    def headings(self, name: str, axis: int) -> Sequence[str]:
        """The texts that may stand for indices."""
        return ()

    def check_index(self, index: Expr, length: int, name: str) -> None:
        """Raise unless an index that depends on cells is sure to lie inside its axis."""
        raise InputError(f"a cell is not allowed as an index of {name}")

    def call(self, name: str, arguments: list[Any]) -> Any:
        """The value of a function that is not built in."""
        return self.unknown(name)

    def value(self, tree: ast.expr, scope: Scope) -> Any:
        self._spend(1)
        match tree:
            case ast.Name(name):
                if name in scope:
                    return scope[name]
                return self.names[name] if name in self.names else self.unknown(name)
            case ast.Constant(int(value)):
                return _in_range(value)
            case ast.Constant(str(text)):
                return text if text in self._codes else self.names.get(text, text)
            case ast.Subscript(array, index):
                return self._subscript(array, index.elts if isinstance(index, ast.Tuple) else [index], scope)
            case ast.Compare(left, ops, rest) if not {ast.Is, ast.IsNot} & set(map(type, ops)):
                values = (self.value(side, scope) for side in [left, *rest])
                repeats = len(ops) > 1 or type(ops[0]) not in OPERATORS
                sides = pairwise(map(_bounded, values) if repeats else values)
                return join("and", (self._compare(op, *pair) for op, pair in zip(ops, sides, strict=True)))
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return self.apply(OPERATORS[type(op)], self.value(left, scope), self.value(right, scope))
            case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
                return self.apply("*", *[_bounded(self.value(left, scope))] * 2)
            case ast.BinOp(_, ast.Div()):
                raise InputError("values are whole numbers, so divide with //")
            case ast.UnaryOp(ast.USub(), operand):
                return self.apply("neg", self.value(operand, scope))
            case ast.UnaryOp(ast.Not()):
                return self.condition(tree, scope)
            case ast.BoolOp(op, parts):
                return join(type(op).__name__.lower(), (_only_truth(self.value(p, scope)) for p in parts))
            case ast.List(items) | ast.Tuple(items):
                return [self.value(item, scope) for item in items]
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return [self.value(item, inner) for inner in self.turns(loops, scope)]
            case ast.IfExp(test, then, otherwise):
                return self.value(then if self._fixed(test, scope) else otherwise, scope)
            case ast.Attribute(record, field) if isinstance(fields := self.value(record, scope), dict):
                return _item(fields, field, ast.unparse(record))
            case ast.Call(ast.Name(name), arguments, []):
                return self._function(name, [self.value(argument, scope) for argument in arguments])
        raise InputError(
            f"{ast.unparse(tree)[:40]} is not allowed; use whole numbers, + - * // %, abs, min, max, "
            "comparisons, in, and, or, not"
        )

    def condition(self, tree: ast.expr, scope: Scope) -> Expr | bool:
        """Read `tree` for its truth, as an ``if`` would."""
        match tree:
            case ast.BoolOp(op, parts):
                return join(type(op).__name__.lower(), (self.condition(part, scope) for part in parts))
            case ast.UnaryOp(ast.Not(), operand):
                return negate(self.condition(operand, scope))
        return self._truth(self.value(tree, scope))

    def turns(self, loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """The values of the loop variables on each turn of some nested loops."""
        if len(loops) > limits.EXPRESSION_DEPTH:
            raise InputError(f"its loops are nested deeper than the limit of {limits.EXPRESSION_DEPTH}")
        if not loops:
            yield scope
            return
        for item in _list(self.value(loops[0].iter, scope), "a loop"):
            self._spend(1)
            inner = {**scope, **_bind(loops[0].target, item)}
            if all(self._fixed(test, inner) for test in loops[0].ifs):
                yield from self.turns(loops[1:], inner)

    def term(self, value: Any) -> Expr:
        """A single value as an expression."""
        if isinstance(value, Expr):
            return value
        if isinstance(value, int):
            return number(value)
        if not isinstance(value, str):
            raise InputError("several cells stand where one is needed; use AllDifferent, Sum or Count")
        if value not in self._codes:
            raise InputError(f"{value!r} is in no variable's domain")
        return Expr("name", value=self._codes[value], text=repr(value))

    def items(self, value: Any) -> list[Any]:
        """The items of nested lists, counted against the limit as they are listed."""
        self._spend(1)
        return [item for part in value for item in self.items(part)] if isinstance(value, list) else [value]

    def apply(self, op: str, *operands: Any) -> Any:
        if all(isinstance(each, int) for each in operands) and not (op in DIVISIONS and operands[1] == 0):
            return _in_range(_ON_NUMBERS[op](*operands))
        if op in ("==", "!=") and not any(isinstance(each, Expr) for each in self.items(list(operands))):
            return COMPARE[op](*operands)
        if op in ("+", "-") and isinstance(operands[1], int) and operands[1] <= 0:
            term, step = self.term(operands[0]), number(-operands[1])
            return node("-" if op == "+" else "+", term, step) if step.value else term
        expr = node(op, *map(self.term, operands))
        return _bounded(expr) if op in DIVISIONS else expr

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.FORMULA_STEPS:
            raise InputError(f"grounding it passes the limit of {limits.FORMULA_STEPS:,} steps; split it")

    def _truth(self, value: Any) -> Expr | bool:
        if isinstance(value, int):
            return bool(value)
        expr = self.term(value)
        return expr if is_condition(expr) else node("!=", expr, number(0))

    def _fixed(self, test: ast.expr, scope: Scope) -> bool:
        truth = self.condition(test, scope)
        if isinstance(truth, Expr):
            raise InputError(f"the test {ast.unparse(test)[:40]} may use indices and data, but no cell")
        return truth

    def _compare(self, op: ast.cmpop, left: Any, right: Any) -> Expr | bool:
        if type(op) in OPERATORS:
            return self._truth(self.apply(OPERATORS[type(op)], left, right))
        compare, joint = ("==", "or") if isinstance(op, ast.In) else ("!=", "and")
        self._spend(len(_list(right, "`in`")))
        return join(joint, (self.apply(compare, left, item) for item in right))

    def _subscript(self, array: ast.expr, parts: list[ast.expr], scope: Scope) -> Any:
        match array:
            case ast.Name(name) | ast.Constant(str(name)) if name in self.names and name not in scope:
                value = self.names[name]
            case _:
                name, value = "", self.value(array, scope)
        keys = [self._key(part, self.headings(name, axis), scope) for axis, part in enumerate(parts)]
        return self._pick(value, keys, name or "a list")

    def _key(self, tree: ast.expr, headings: Sequence[str], scope: Scope) -> Any:
        match tree:
            case ast.Slice(lower, upper, step):
                ends = [None if end is None else self.value(end, scope) for end in (lower, upper, step)]
                if ends[2] == 0 or not all(end is None or isinstance(end, int) for end in ends):
                    raise InputError("a slice takes whole numbers, and a step other than 0")
                return slice(*ends)
            case ast.Constant(str(text)):
                key = text
            case ast.Name(text) if text in headings and text not in scope:
                key = text
            case _:
                key = self.value(tree, scope)
        return headings.index(key) if isinstance(key, str) and key in headings else key

    def _pick(self, value: Any, keys: Sequence[Any], name: str) -> Any:
        self._spend(1)
        if not keys:
            return value
        key, rest = keys[0], keys[1:]
        if isinstance(key, slice) and isinstance(value, list):
            return [self._pick(part, rest, name) for part in value[key]]
        if isinstance(key, Expr) and isinstance(value, list):
            self.check_index(key, len(value), name)
            options = [
                (self.apply("==", _bounded(key), k), self._pick(part, rest, name))
                for k, part in enumerate(value)
            ]
            return self._function("sum", [[self.apply("*", *option) for option in options]])
        return self._pick(_item(value, key, name), rest, name)

    def _function(self, name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "abs", [value]:
                return self.apply("abs", value)
            case "min" | "max", _ if items := self.items(arguments):
                return items[0] if len(items) == 1 else self.apply(name, *items)
            case "sum", [list(values)]:
                items = self.items(values)
                terms = [self.term(item) for item in items if not isinstance(item, int)]
                fixed = _in_range(sum(item for item in items if isinstance(item, int)))
                return self.apply("+", node("+", *terms) if len(terms) > 1 else next(iter(terms), 0), fixed)
            case "all" | "any", [list(values)]:
                return join("and" if name == "all" else "or", map(self._truth, self.items(values)))
            case "len", [list(values)]:
                return len(values)
            case "isqrt", [int(value)] if value >= 0:
                return math.isqrt(value)
            case "flat", [value]:
                return self.items(value)
            case "distinct", [value] if not any(isinstance(item, Expr | dict) for item in self.items(value)):
                return list(dict.fromkeys(self.items(value)))
            case "range", [int()] | [int(), int()] | [int(), int(), int()] if arguments[2:] != [0]:
                return self._listed(range(*arguments))
            case "enumerate", [list(values)]:
                return self._listed(map(list, enumerate(values)))
            case "combinations", [list(values), int(size)] if 0 < size <= limits.EXPRESSION_DEPTH:
                return self._listed(map(list, combinations(values, size)))
            case (
                "abs"
                | "min"
                | "max"
                | "sum"
                | "all"
                | "any"
                | "len"
                | "isqrt"
                | "flat"
                | "range"
                | "enumerate"
                | "combinations",
                _,
            ):
                raise InputError(f"{name} is not allowed with these arguments")
        return self.call(name, arguments)

    def _listed(self, items: Iterable[Any]) -> list[Any]:
        listed = list(islice(items, limits.FORMULA_STEPS // 5 + 1))
        self._spend(5 * len(listed))
        return listed


def negate(truth: Expr | bool) -> Expr | bool:
    return node("not", truth) if isinstance(truth, Expr) else not truth


def join(op: str, parts: Iterable[Expr | bool]) -> Expr | bool:
    """``and`` or ``or`` of some conditions. As in Python, those after a decisive one are not read."""
    decisive, kept = op == "or", []
    for part in parts:
        if isinstance(part, Expr):
            kept.append(part)
        elif part == decisive:
            if not any(map(where_defined, kept)):
                return decisive
            kept.append(node("==", number(decisive), number(1)))
            break
    return node(op, *kept) if len(kept) > 1 else next(iter(kept), not decisive)


def _only_truth(value: Any) -> Expr | bool:
    if isinstance(value, bool) or (isinstance(value, Expr) and is_condition(value)):
        return value
    raise InputError("`and` or `or` of numbers is not allowed as a value; compare each with something")


def _list(value: Any, user: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{user} needs a list, a range or an array")
    return value


def _item(value: Any, key: Any, name: str) -> Any:
    if isinstance(value, dict) and isinstance(key, str) and key in value:
        return value[key]
    if not isinstance(value, list | dict):
        raise InputError(f"{name} has fewer axes than indices")
    if isinstance(value, dict) or not isinstance(key, int):
        shown = key if isinstance(key, str) and key.isidentifier() else repr(key)
        raise InputError(f"{shown[:40]} is not an index or a heading of {name}")
    if not -len(value) <= key < len(value):
        raise InputError(f"index {key} is outside {name}, whose axis runs from 0 to {len(value) - 1}")
    return value[key]


def _bind(target: ast.expr, value: Any) -> dict[str, Any]:
    match target:
        case ast.Name(name):
            return {name: _bounded(value)}
        case ast.Tuple(parts) if isinstance(value, list) and len(value) == len(parts):
            return {
                name: item for pair in zip(parts, value, strict=True) for name, item in _bind(*pair).items()
            }
    raise InputError(f"the items of the loop do not fit {ast.unparse(target)[:40]}")


def _in_range(value: int) -> int:
    if abs(value) > limits.INTERMEDIATE:
        raise InputError(f"a number is past the limit of {limits.INTERMEDIATE:.0e}")
    return value


def _bounded(value: Any) -> Any:
    """A value that is about to be repeated, which could otherwise make an expression grow exponentially."""
    if isinstance(value, Expr) and _written_size(value) > limits.EXPRESSION_NODES:
        raise InputError(
            f"written out, it passes the limit of {limits.EXPRESSION_NODES:,} operations; split it"
        )
    return value


def _written_size(expr: Expr) -> int:
    """An estimate of the size once the guards and signs of each division repeat its operands."""
    sizes = [_written_size(arg) for arg in expr.args]
    if expr.op in DIVISIONS and not (expr.args[1].op == "int" and expr.args[1].value > 0):
        return 15 + 2 * sizes[0] + 5 * sizes[1]
    return 1 + sum(sizes)

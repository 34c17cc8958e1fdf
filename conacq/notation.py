"""Read the cells and constraints that users write, such as ``Sum(grid[0, :]) <= 9``."""

import ast
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from conacq.constraints import AllDifferent, Atom, Constraint, Tally
from conacq.errors import InputError
from conacq.problems.expression import SLOTS, Expr, arity, differ, fits, slot
from conacq.problems.parsing import Reader, about, syntax
from conacq.problems.portable import interval, portable
from conacq.problems.variables import Cell, Value, Variable

C = TypeVar("C", bound=Constraint)

_MIRRORED: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.Gt,
    ast.LtE: ast.GtE,
    ast.Gt: ast.Lt,
    ast.GtE: ast.LtE,
    ast.Eq: ast.Eq,
}


class Notation:
    """Resolves names, indices, slices and headings. A name that is no identifier is written in quotes."""

    def __init__(self, cells: Sequence[Cell], codes: Mapping[Value, int]) -> None:
        self._codes = codes
        self._by_label = {cell.label: cell for cell in cells}
        self._arrays: dict[str, list[Cell]] = {}
        for cell in cells:
            self._arrays.setdefault(cell.variable.name, []).append(cell)

    def cells(self, texts: str | Sequence[str | Cell]) -> tuple[Cell, ...]:
        """The cells of ``"grid[0, :]"``, ``"a, b"`` or a list of such texts, each once."""
        if not isinstance(texts, str | list | tuple):
            raise InputError(f"cells are written as text or a list of texts, not {texts!r}")
        found: list[Cell] = []
        for text in [texts] if isinstance(texts, str) else texts:
            with about("cells", text):
                if isinstance(text, Cell):
                    found.append(text)
                elif isinstance(text, str) and (text in self._by_label or text in self._arrays):
                    found += self._arrays.get(text) or [self._by_label[text]]
                else:
                    found += self._select(syntax(text))
        if not found:
            raise InputError(f"{texts!r} holds no cell")
        return tuple(dict.fromkeys(found))

    def constraint(self, text: str) -> Constraint:
        with about("constraint", text):
            tree = syntax(text)
            match tree:
                case ast.Call(ast.Name("AllDifferent"), arguments, []):
                    cells = self._distinct(arguments)
                    if len(cells) < 2 or len({cell.named for cell in cells}) > 1:
                        raise InputError("it needs two or more cells, all of numbers or all of names")
                    return AllDifferent(tuple((cell,) for cell in cells))
                case ast.Compare(left, ops, rest) if any(map(self._is_tally, [left, *rest])):
                    return self._tally([left, *rest], ops)
            return self._atom(tree)

    def _atom(self, tree: ast.expr) -> Atom:
        scope: dict[Cell, int] = {}

        def leaf(part: ast.expr) -> Expr:
            cell, *others = self._select(part)
            if others:
                raise InputError(f"{ast.unparse(part)} is several cells; use AllDifferent, Sum or Count")
            return slot(scope.setdefault(cell, len(scope)))

        relation = Reader(self._codes, leaf, self._arrays).condition(tree)
        if not 1 <= arity(relation) <= len(SLOTS):
            raise InputError("it must be over one to four cells; use AllDifferent, Sum or Count for more")
        return checked(Atom(relation, tuple(scope)))

    @staticmethod
    def _is_tally(tree: ast.expr) -> bool:
        return isinstance(tree, ast.Call) and ast.unparse(tree.func) in ("Sum", "Count")

    def _tally(self, sides: list[ast.expr], ops: list[ast.cmpop]) -> Tally:
        call = next(side for side in sides if isinstance(side, ast.Call) and self._is_tally(side))
        arguments, counted = call.args, None
        if ast.unparse(call.func) == "Count" and arguments:
            arguments, counted = arguments[:-1], self._constant(arguments[-1])
        lows, highs = [], []
        for op, (left, right) in zip(ops, pairwise(sides), strict=True):
            kind = type(op) if left is call else _MIRRORED.get(type(op))
            if call not in (left, right) or kind not in _MIRRORED:
                raise InputError("compare a Sum or a Count with numbers, by <, <=, ==, >= or >")
            bound = self._constant(right if left is call else left)
            if bound.op != "int":
                raise InputError("the bound must be a number")
            if kind in (ast.Gt, ast.GtE, ast.Eq):
                lows.append(bound.value + (kind is ast.Gt))
            if kind in (ast.Lt, ast.LtE, ast.Eq):
                highs.append(bound.value - (kind is ast.Lt))
        cells = self._distinct(arguments)
        return checked(Tally(cells, counted, max(lows, default=None), min(highs, default=None)))

    def _constant(self, tree: ast.expr) -> Expr:
        def refuse(part: ast.expr) -> Expr:
            raise InputError(f"{ast.unparse(part)} must be a number, or a name in quotes")

        constant = Reader(self._codes, refuse).term(tree)
        return refuse(tree) if constant.args else constant

    def _distinct(self, trees: list[ast.expr]) -> tuple[Cell, ...]:
        cells = tuple(cell for tree in trees for cell in self._select(tree))
        if not cells or len(set(cells)) < len(cells):
            raise InputError("it must list some cells, each once")
        return cells

    def _select(self, tree: ast.expr) -> list[Cell]:
        match tree:
            case ast.Tuple(items) | ast.List(items):
                return [cell for item in items for cell in self._select(item)]
            case ast.Name(name) | ast.Constant(str(name)) if name in self._arrays:
                return self._arrays[name]
            case ast.Subscript(ast.Name(name) | ast.Constant(str(name)), index) if name in self._arrays:
                cells = self._arrays[name]
                variable = cells[0].variable
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                if len(parts) > len(variable.shape):
                    raise InputError(f"{name} has {len(variable.shape)} axes, not {len(parts)}")
                key = tuple(_index(variable, axis, part) for axis, part in enumerate(parts))
                chosen = np.arange(len(cells)).reshape(variable.shape)[key].ravel()
                if not len(chosen):
                    raise InputError(f"{ast.unparse(tree)} holds no cell")
                return [cells[k] for k in chosen]
        raise InputError(f"{ast.unparse(tree)[:40]} is not a variable of the problem")


def _index(variable: Variable, axis: int, tree: ast.expr) -> int | slice:
    headings, length = variable.headings[axis] or (), variable.shape[axis]
    match tree:
        case ast.Name(text) | ast.Constant(str(text)) if text in headings:
            return headings.index(text)
        case ast.Slice(lower, upper, step):
            ends = [None if end is None else _whole(end) for end in (lower, upper, step)]
            if ends[2] != 0:
                return slice(*ends)
    index = _whole(tree)
    if not -length <= index < length:
        raise InputError(f"index {index} is outside {variable.name}, whose axis runs from 0 to {length - 1}")
    return index


def _whole(tree: ast.expr) -> int:
    match tree:
        case ast.Constant(int(value)):
            return int(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    raise InputError(f"{ast.unparse(tree)[:40]} is not an index or a heading")


def checked(constraint: C) -> C:
    """The constraint, if its values are of the right sort and its arithmetic cannot overflow."""
    match constraint:
        case Atom(relation, cells):
            if arity(relation) != len(cells):
                raise InputError(f"{relation} is over {arity(relation)} cells, not {len(cells)}")
            if not fits(relation, [cell.named for cell in cells]):
                raise InputError("names can only be tested for equality, with other names")
            ranges = [(int(cell.codes[0]), int(cell.codes[-1])) for cell in cells]
            interval(portable(relation, ranges.__getitem__), ranges.__getitem__)
        case AllDifferent(scopes, term):
            if len(scopes) < 2 or any(len(scope) != arity(term) for scope in scopes):
                raise InputError(f"an AllDifferent of {term} needs two or more scopes that fit it")
            for scope in scopes[1:]:
                checked(Atom(differ(term), scopes[0] + scope))
        case Tally(cells, counted, low, high):
            if not cells or (low is None and high is None):
                raise InputError("a Sum or a Count needs cells and a bound")
            if counted is None and any(cell.named for cell in cells):
                raise InputError("names cannot be summed")
            if counted is not None and not any(
                (counted.text or counted.value) in map(_spelling, cell.variable.domain) for cell in cells
            ):
                raise InputError(f"{counted} is not in the domain of these cells")
    return constraint


def _spelling(value: Value) -> Value:
    return repr(value) if isinstance(value, str) else value

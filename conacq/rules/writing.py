"""Write the formula of a statement over a selection, as plainly as a person would."""

import ast
import re
from collections.abc import Mapping, Sequence
from string import Template

from conacq.problems.instance import Instance
from conacq.problems.selections import LETTERS, Selection

_PLACEHOLDER = re.compile(r"\$\$|\$_(at)?(\d+)")


def write(
    instance: Instance,
    statement: str,
    selection: Selection,
    fixed: Mapping[str, int] = {},
    without: Sequence[int] = (),
) -> str:
    """The formula that a statement holds on each group of a selection.

    Parameters
    ----------
    statement
        It has ``$_0`` for the selection's first argument, ``$_at0`` for that cell's position, and ``$i`` for
        a loop variable. Its own loops are over ``$p`` and ``$q``, which get the next free letters.
    fixed
        The values of some loop variables, whose loops are then left out.
    without
        The numbers of some groups that are exempt.
    """

    def argument(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        text = selection.arguments[int(found[2])]
        return f"({re.split(r'[,[]', text)[-1][:-1]})" if found[1] else text

    free = [loop for loop in selection.loops if loop.name not in fixed]
    loops = " ".join(f"for ${loop.name} in {loop.source}" for loop in free)
    if len(without):
        exempt = [tuple(row) if len(row) > 1 else row[0] for row in selection.indices[list(without)].tolist()]
        names = ", ".join(f"${loop.name}" for loop in free)
        loops += f" if ({names}) != {exempt[0]}" if len(exempt) == 1 else f" if ({names}) not in {exempt}"
    inner = "" if not loops and selection.inner.startswith("if") else selection.inner
    text = Template(f"{_PLACEHOLDER.sub(argument, statement)} {loops} {inner}")
    taken = {*instance.data, *(each.name for each in instance.variables)}
    used = sorted(text.get_identifiers())
    spare = (letter for letter in f"{LETTERS}pq" if letter not in used or letter in "pq")
    names_of = {name: _fresh(next(spare) if name in "pq" else name, taken) for name in used}
    for loop in (loop for loop in selection.loops if loop.name in fixed):
        names_of[loop.name] = (
            f"({loop.texts.get(fixed[loop.name], str(fixed[loop.name])).replace('$$', '$')})"
        )
    return tidy(instance, text.substitute(names_of))


def tidy(instance: Instance, formula: str) -> str:
    return unparsed(_Tidy(instance).visit(ast.parse(f"({formula})", mode="eval").body))


def unparsed(tree: ast.expr) -> str:
    """The text of a formula, without the brackets that Python puts around loops."""
    text = ast.unparse(tree)
    for part in ast.walk(tree):
        if isinstance(part, ast.Call) and len(part.args) == 1 and isinstance(part.args[0], ast.GeneratorExp):
            inner = ast.unparse(part.args[0])
            text = text.replace(f"({inner})", inner)
    return text[1:-1] if isinstance(tree, ast.GeneratorExp) else text


def _fresh(name: str, taken: set[str]) -> str:
    return _fresh(f"{name}_", taken) if name in taken else name


def _number(tree: ast.expr) -> int | None:
    match tree:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


class _Tidy(ast.NodeTransformer):
    """Works out sums of numbers, puts headings for indices, and drops the steps that a particular
    selection does not need.
    """

    def __init__(self, instance: Instance) -> None:
        self._variables = {variable.name: variable for variable in instance.variables}

    def visit_BinOp(self, tree: ast.BinOp) -> ast.expr:
        self.generic_visit(tree)
        left, right = _number(tree.left), _number(tree.right)
        if right is None or not isinstance(tree.op, ast.Add | ast.Sub):
            return tree
        step = right if isinstance(tree.op, ast.Add) else -right
        if left is not None:
            return ast.parse(str(left + step), mode="eval").body
        return (
            ast.BinOp(tree.left, ast.Add() if step > 0 else ast.Sub(), ast.Constant(abs(step)))
            if step
            else tree.left
        )

    def visit_Call(self, tree: ast.Call) -> ast.expr:
        self.generic_visit(tree)
        match tree:
            case ast.Call(ast.Name("flat"), [cells]) if self._open_axes(cells) == 1:
                return cells
        return tree

    def visit_Subscript(self, tree: ast.Subscript) -> ast.expr:
        self.generic_visit(tree)
        match tree:
            case ast.Subscript(ast.List(items), ast.Constant(int(place))):
                return items[place]
            case ast.Subscript(ast.Name() as scalar, ast.Tuple([])):
                return scalar
            case ast.Subscript(ast.Subscript(array, ast.Tuple(parts)), index) if (
                list(map(ast.unparse, parts)).count(":") == 1
            ):
                inside = [index if ast.unparse(part) == ":" else part for part in parts]
                return ast.Subscript(array, ast.Tuple(inside))
            case ast.Subscript(ast.Name(name) | ast.Constant(str(name)), index) if name in self._variables:
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                for part, headings in zip(parts, self._variables[name].headings, strict=False):
                    if headings and isinstance(part, ast.Constant) and isinstance(part.value, int):
                        part.value = headings[part.value]
        return tree

    def _open_axes(self, cells: ast.expr) -> int | None:
        match cells:
            case ast.Name(name) | ast.Constant(str(name)) if name in self._variables:
                return len(self._variables[name].shape)
            case ast.Subscript(_, ast.Tuple(parts)):
                return sum(isinstance(part, ast.Slice) for part in parts)
            case ast.Subscript() | ast.ListComp():
                return 1
        return None

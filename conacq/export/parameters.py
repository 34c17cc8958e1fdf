"""Rules in their general form, and what an export of them leaves open.

What is left open is read from the formulas and never from the values of the data. So the data file of one
instance fits the model of another, even if a table is empty in one of them.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from conacq.errors import InputError
from conacq.export.trees import by_index, substituted
from conacq.problems.parsing import syntax
from conacq.problems.sizes import Sizes, Terms
from conacq.rules.carrying import doubts, general_form
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

Path = tuple[int | str, ...]  # the fields and indices that lead into some data, with 0 for any index


class General(NamedTuple):
    """A rule's formula for any size, and a note on each expression in it that is not settled."""

    rule: Rule
    formula: str
    notes: list[str]


class Parameters:
    """Besides these, each variable's lengths and domain are left open.

    Attributes
    ----------
    fields
        For each name in the data that the rules use, the fields that they read. The empty one stands for
        items that are no records. There are none if only its length is used.
    users
        For each of those names, the first rule that uses it.
    texts
        The texts that the rules use as values.
    headings
        The headings that they use as indices, each after its variable and its axis.
    sample
        The problem with an item in each empty table, since a translation needs values to look at.
    """

    def __init__(self, problem: Problem, rules: Sequence[Rule], seen: Sequence[Sizes]) -> None:
        self.problem, terms = problem, Terms(seen)
        self.rules = [_general(rule, terms) for rule in rules]
        self.texts: set[str] = set()
        self.headings: set[tuple[str, int, str]] = set()
        self.users: dict[str, Rule] = {}
        self._paths: dict[str, list[Path]] = {}
        for each in self.rules:
            with naming(each.rule):
                self._read(syntax(each.formula), frozenset())
            self.users = dict.fromkeys(self._paths, each.rule) | self.users
        self.fields = {name: _fields(paths) for name, paths in sorted(self._paths.items())}
        items = {name: [_item(paths)] for name, paths in self._paths.items() if problem.data[name] == []}
        self.sample = Problem(problem.variables, data=problem.data | items) if items else problem

    def _read(self, tree: ast.AST, loops: frozenset[str]) -> None:
        """Note what some syntax uses. `loops` has the loop variables around it."""
        match tree:
            case ast.ListComp(item, [loop, *rest]) | ast.GeneratorExp(item, [loop, *rest]):
                self._read_loop(loop, ast.ListComp(item, rest) if rest else item, loops)
            case ast.Call(ast.Name("len"), [ast.Name(name) | ast.Constant(str(name))]) if self._is_data(
                name, loops
            ):
                self._paths.setdefault(name, [])
            case ast.Call(_, arguments):
                for argument in arguments:
                    self._read(argument, loops)
            case ast.Constant(str(text)) if (
                text in self.problem.codes or text not in self.problem.notation.names
            ):
                self.texts.add(text)
            case ast.Name() | ast.Constant() | ast.Subscript() | ast.Attribute():
                self._read_path(tree, loops)
            case _:
                for part in ast.iter_child_nodes(tree):
                    self._read(part, loops)

    def _read_loop(self, loop: ast.comprehension, body: ast.expr, loops: frozenset[str]) -> None:
        """A loop variable stands for an item of its source, whose fields it may then read."""
        index = f"k {len(loops)}"
        indexed, bound = by_index(loop, index)
        inner = loops | {ast.unparse(each.target) for each in indexed}
        for part in (*(each.iter for each in indexed), *indexed[-1].ifs, substituted(body, bound)):
            self._read(part, inner)

    def _read_path(self, tree: ast.expr, loops: frozenset[str]) -> None:
        keys: list[ast.expr] = []
        while isinstance(tree, ast.Subscript | ast.Attribute):
            key = tree.slice if isinstance(tree, ast.Subscript) else ast.Constant(tree.attr)
            tree, keys = tree.value, [*(key.elts if isinstance(key, ast.Tuple) else [key]), *keys]
        name, path = _word(tree), list[int | str]()
        if name is None and not isinstance(tree, ast.Constant):
            self._read(tree, loops)
        for axis, key in enumerate(keys):
            if name and (text := _word(key)) and text in self.problem.notation.headings(name, axis):
                self.headings.add((name, axis, text))
            elif isinstance(key, ast.Constant) and isinstance(key.value, int | str):
                path.append(key.value)
            else:
                path.append(0)
                self._read(key, loops)
        if name and self._is_data(name, loops):
            self._paths.setdefault(name, []).append(tuple(path))

    def _is_data(self, name: str, loops: frozenset[str]) -> bool:
        return name in self.problem.data and name not in loops


@contextmanager
def naming(rule: Rule) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(
            f'"{rule}" cannot be exported with parameters: {error}. Export each instance without them'
        ) from None


def _general(rule: Rule, terms: Terms) -> General:
    with naming(rule):
        lifted = general_form(rule, terms)
        if any(len({sizes.get(axis) for sizes in terms.seen}) == 1 for axis in lifted.particular):
            raise InputError("it is about particular cells")
    return General(rule, lifted.formula, list(doubts(rule, lifted, terms.seen)))


def _word(tree: ast.expr) -> str | None:
    match tree:
        case ast.Name(text) | ast.Constant(str(text)):
            return text
    return None


def _fields(paths: Sequence[Path]) -> list[str]:
    fields = sorted({step for path in paths for step in path if isinstance(step, str)})
    return [""] if paths and not fields else fields


def _item(paths: Sequence[Path]) -> Any:
    """An item of a list, or a field of a record, that each of the paths into it can follow.

    Its numbers are 1, which is an index whether the data counts from 0 or from 1.
    """
    inner = [path[1:] for path in paths if path[1:]]
    steps = {path[0] for path in inner}
    if fields := [step for step in steps if isinstance(step, str)]:
        return {field: _item([path for path in inner if path[0] == field]) for field in fields}
    return [_item(inner)] * (max(map(int, steps)) + 1) if steps else 1

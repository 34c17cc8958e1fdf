"""Translate a whole statement, and with it the globals: by a native form, or else by their definition."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Self

from conacq.errors import InputError
from conacq.export.terms import Terms, need
from conacq.export.trees import filled, names_in, plus, simpler, substituted, truth
from conacq.kinds import GLOBALS
from conacq.kinds.measure import Sort
from conacq.problems.expression import Expr
from conacq.problems.interpreter import OPERATORS
from conacq.problems.parsing import syntax
from conacq.rules.notation import global_call, limits_of


class Translator(Terms):
    def statements(self, tree: ast.expr) -> Iterator[str]:
        match tree:
            case ast.Call(ast.Name("AllDifferent"), arguments):
                terms = self._values(listed := filled("flat(x)", x=ast.List(arguments)))
                need(all(own and all(isinstance(term, Expr) for term in own) for own in terms))
                plain = all(term.op == "cell" for own in terms for term in own)
                yield self._form("different", self._form("" if plain else "terms", self._flat(listed)))
            case ast.Compare() if call := global_call(tree):
                for op, bound in limits_of(tree, call):
                    yield from self._bounds(call, op, bound)
            case ast.Compare(_, [_, _, *_]):
                yield from self.statements(simpler(tree, self._spare))
            case ast.BoolOp(ast.And(), parts):
                yield from (line for part in parts for line in self.statements(part))
            case ast.Compare(left, [op], [right]) if type(op) in OPERATORS and not self._is_fixed(tree):
                yield self._form("post", self._term(left, 1), OPERATORS[type(op)], self._term(right, 1))
            case _:
                yield self._form("require", self._term(truth(tree)))

    def _bare(self, tree: ast.expr) -> str:
        match tree:
            case ast.Call(ast.Name(name)) if name in GLOBALS:
                return self._native(tree, "value") or self._defined(tree, GLOBALS[name].definition)
        return super()._bare(tree)

    def _bounds(self, call: ast.Call, op: str, bound: ast.expr) -> Iterator[str]:
        """One comparison of a global: by native conditions, by its value, or else by its `at_most`."""
        measure, end = GLOBALS[ast.unparse(call.func)], plus(bound, {"<": -1, ">": 1}.get(op, 0))
        sides = {"<=": "at_most", ">=": "at_least"}
        natives = {each: self._native(call, sides[each], end) for each in sides if op[0] in (each[0], "=")}
        if measure.definition and not any(natives.values()):
            natives, end = {op: ""}, bound
        for side, native in natives.items():
            if native or measure.definition:
                yield native or self._form("post", self._bare(call), side, self._term(end, 1))
            else:
                test = self._defined(call, measure.at_most, end if side == "<=" else plus(end, -1))
                yield self._form("require", test if side == "<=" else self._form("not", test))

    def _trees(self, call: ast.Call, bound: ast.expr | None) -> dict[str, ast.expr]:
        """The arguments of a global by their names. Each one that is a list is a call of ``flat``."""
        measure = GLOBALS[ast.unparse(call.func)]
        count = len(call.args) - len(measure.parameters)
        parts = [ast.List(call.args[:count])] if measure.parts == 1 else call.args[:count]
        need(all(isinstance(cell, Expr) for x in parts for cell in self._notation.items(self._values(x))))
        trees = dict(
            zip([*measure.part_names, *dict(measure.parameters)], [*parts, *call.args[count:]], strict=True)
        )
        lists = [name for name in trees if dict(measure.parameters).get(name) is not Sort.NUMBER]
        trees |= {name: filled("flat(x)", x=trees[name]) for name in lists}
        if bound:
            need(self._is_fixed(bound))
            trees["bound"] = bound
        return trees

    def _arguments(self, call: ast.Call, bound: ast.expr | None) -> tuple[dict[str, str], Self]:
        """The text of each argument of a global by its name, and a translator that knows their values."""
        trees = self._trees(call, bound)
        texts = {
            name: self._flat(x) if isinstance(self._values(x)[0], list) else self._term(x, 4)
            for name, x in trees.items()
        }
        rows = zip(*map(self._values, trees.values()), strict=True)
        return texts, replace(self, turns=[dict(zip(trees, row, strict=True)) for row in rows])

    def _native(self, call: ast.Call, side: str, bound: ast.expr | None = None) -> str:
        native = GLOBALS[ast.unparse(call.func)].natives.get(self.forms["target"])
        if native and (form := str(getattr(native, side))):
            with suppress(InputError):
                texts, inner = self._arguments(call, bound)
                need(all(inner._values(syntax(native.when))))
                texts |= {"value": self._term(call.args[-1])} if "{value}" in form else {}
                self.preamble.includes.update(native.includes)
                return self._guarded(form.format(**texts), native.when, self._trees(call, bound))
        return ""

    def _guarded(self, statement: str, when: str, arguments: dict[str, ast.expr]) -> str:
        """A native statement that stops with a message on an instance that it does not apply to."""
        condition = syntax(when)
        parts = [condition]
        if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And):
            parts = condition.values
        tests = [test for part in parts if names_in(test := substituted(part, arguments))]
        if not self.spelling.parameters or not tests:
            return statement
        texts = self.forms.get("and", " and ").join(self._term(test, 1) for test in tests)
        return self._form("guarded", texts, f"this global needs {when}", statement)

    def _defined(self, call: ast.Call, definition: str, bound: ast.expr | None = None) -> str:
        """A call of the function that a definition translates to."""
        need(definition)
        (texts, inner), measure = self._arguments(call, bound), GLOBALS[ast.unparse(call.func)]
        body = inner._term(truth(syntax(definition)) if bound else syntax(definition))
        sorts = {name: "numbers" for name, sort in measure.parameters if sort is not Sort.NUMBER}
        sorts |= dict.fromkeys(measure.part_names, "cells")
        declared = ", ".join(self._form(sorts.get(x, "number"), self.spelling.identifier(x)) for x in texts)
        name = self.spelling.identifier(f"{measure.name} at most" if bound else measure.name, body)
        self.preamble.functions[name] = self._form("predicate" if bound else "function", name, declared, body)
        return f"{name}({', '.join(texts.values())})"

"""Rules as the sections of a program, with the parameters and the functions that they use."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from conacq.errors import InputError
from conacq.export.ground import statements
from conacq.export.spelling import Spelling
from conacq.export.statements import Translator
from conacq.export.terms import Preamble
from conacq.problems.expression import Expr, render
from conacq.problems.parsing import syntax
from conacq.problems.places import cell_formula
from conacq.rules.notation import split
from conacq.rules.rule import Rule


class Program:
    """A formula that the `forms` of a target cannot state is written out, one constraint at a time."""

    def __init__(self, spelling: Spelling, forms: Mapping[str, str]) -> None:
        self.preamble, self._problem, self._forms = Preamble(), spelling.problem, forms
        self._translator = Translator(spelling, forms, self.preamble, [{}])
        self._cells = list(map(cell_formula, self._problem.cells))

    def sections(self, rules: Sequence[Rule]) -> list[str]:
        lines = []
        for rule in (rule for rule in rules if rule.constraints):
            written_out = (
                line
                for each in rule.constraints
                for line in self._attempt(each.formula) or self.ground(statements(self._problem, [each]))
            )
            lines += ["", self._forms["comment"].format(rule), *(self._attempt(rule.formula) or written_out)]
        return lines

    def ground(self, conditions: Iterable[Expr]) -> Iterator[str]:
        for each in conditions:
            yield from self._stated(ast.parse(render(each, self._cells), mode="eval").body)

    def _attempt(self, formula: str) -> list[str]:
        with suppress(InputError):
            return self._stated(syntax(formula))
        return []

    def _stated(self, tree: ast.expr) -> list[str]:
        heads, statement, inner = self._translator.loops(*split(tree))
        lines, forms = list(inner.statements(statement)), self._forms
        if "forall" not in forms:
            return [
                "    " * min(k, len(heads)) + line
                for k, line in enumerate([*(f"{head.strip()}:" for head in heads), *lines])
            ]
        if heads:
            lines = [forms["forall"].format(inner.joined(heads), forms["and"].join(lines))]
        return list(map(forms["constraint"].format, lines))

"""Rules as the sections of a program, with the parameters and the functions that they use."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from conacq.errors import InputError
from conacq.export.ground import statements
from conacq.export.parameters import General, naming
from conacq.export.spelling import Spelling
from conacq.export.statements import Translator
from conacq.export.terms import NoTurnsError, Preamble
from conacq.problems.expression import Expr, render
from conacq.problems.parsing import syntax
from conacq.problems.places import cell_formula, one_line
from conacq.rules.notation import split
from conacq.rules.rule import Rule


class Program:
    """A formula that the `forms` of a target cannot state is written out, one constraint at a time.

    With parameters that is impossible, and it raises `InputError`.
    """

    def __init__(self, spelling: Spelling, forms: Mapping[str, str]) -> None:
        self.preamble, self._problem, self._forms = Preamble(), spelling.problem, forms
        self._translator = Translator(spelling, forms, self.preamble, [{}])
        self._parameters = spelling.parameters
        self._cells = list(map(cell_formula, self._problem.cells))

    def sections(self, rules: Sequence[Rule]) -> list[str]:
        if self._parameters:
            return [line for each in self._parameters.rules for line in self.general(each)]
        lines = []
        for rule in (rule for rule in rules if rule.constraints):
            written_out = (
                line
                for each in rule.constraints
                for line in self._attempt(each.formula) or self.ground(statements(self._problem, [each]))
            )
            lines += ["", self._forms["comment"].format(rule), *(self._attempt(rule.formula) or written_out)]
        return lines

    def general(self, form: General) -> list[str]:
        """A rule's sentence has the numbers of one instance, so its formula stands above it instead."""
        comments = [self._forms["comment"].format(one_line(text)) for text in (form.formula, *form.notes)]
        with naming(form.rule):
            return ["", *comments, *self._stated(syntax(form.formula))]

    def check(self, form: General) -> None:
        """Raise if the target would not read a rule on this instance as Python does."""
        with naming(form.rule), suppress(NoTurnsError):
            self._stated(syntax(form.formula))

    def ground(self, conditions: Iterable[Expr]) -> Iterator[str]:
        for each in conditions:
            yield from self._stated(ast.parse(render(each, self._cells), mode="eval").body)

    def _attempt(self, formula: str) -> list[str]:
        with suppress(InputError):
            return self._stated(syntax(formula))
        return []

    def _stated(self, tree: ast.expr) -> list[str]:
        heads, statement, inner = self._translator.loops(*split(tree))
        lines, forms = (
            [line for text in inner.statements(statement) for line in text.split("\n")],
            self._forms,
        )
        if "forall" not in forms:
            return [
                "    " * min(k, len(heads)) + line
                for k, line in enumerate([*(f"{head.strip()}:" for head in heads), *lines])
            ]
        if heads:
            lines = [forms["forall"].format(inner.joined(heads), forms["and"].join(lines))]
        return list(map(forms["constraint"].format, lines))

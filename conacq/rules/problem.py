"""What is known before any example: the variables, and the language that the model is written in."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from conacq.kinds import KINDS
from conacq.kinds.constraint import Constraint
from conacq.kinds.relation import Atom
from conacq.problems.instance import Instance, listed
from conacq.problems.parsing import parse_relation, syntax
from conacq.problems.variables import Cell, Variable
from conacq.rules.notation import Notation
from conacq.rules.rule import Rule

DEFAULT = "default"
COMPARISONS = ("x == y", "x != y", "x < y", "x <= y", "x > y", "x >= y")


class Problem(Instance):
    """The variables, and what the learner may say about them. It is never changed, so it can be reused.

    Parameters
    ----------
    variables
        The scalars and arrays.
    language
        Relations over ``x, y, z, w`` and the positions ``i, j``, and names of kinds, such as ``"Sum"``.
        Leave it out for the broad default language, or list ``"default"`` to add to that.
    known
        Formulas that hold for sure, such as ``"start < end"`` or ``"AllDifferent(grid[i, :]) for i in
        range(9)"``.
    groups
        Sets of cells to try besides the rows, columns and other regular ones, such as ``"grid[0:2, 1:4]"``
        or ``["a", "b", "c"]``.
    scopes
        If given, a constraint is considered only if its cells lie within one of these sets.
    data
        Numbers, lists and records that rules may use by name, such as durations, capacities and edges.
    """

    def __init__(
        self,
        variables: Iterable[Variable],
        language: Iterable[str] | None = None,
        *,
        known: Iterable[str | Rule | Constraint] = (),
        groups: Iterable[str | Sequence[str | Cell]] = (),
        scopes: Iterable[str | Sequence[str | Cell]] | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(variables, data)
        self.language = None if language is None else listed("language", language)
        self.broad = self.language is None or DEFAULT in self.language
        named = [text for text in self.language or () if text != DEFAULT]
        kinds = {each.name: kind for kind, measures in KINDS.items() for each in measures} | {
            kind: kind for kind in KINDS
        }
        chosen = {kinds[text] for text in named if isinstance(text, str) and text in kinds}
        self.kinds = tuple(kind for kind in KINDS if self.broad or kind in chosen)
        self.relations = tuple(
            parse_relation(text, self.codes)
            for text in named
            if not isinstance(text, str) or text not in kinds
        )
        self.notation = Notation(self)
        self.groups = tuple(map(self.notation.cells, listed("groups", groups)))
        self.scopes = None if scopes is None else tuple(map(self.notation.cells, listed("scopes", scopes)))
        self.stated = tuple(part for each in listed("known", known) for part in self._stated(each))
        self.known = grounding(self.stated)

    def _stated(self, known: str | Rule | Constraint) -> Sequence[Rule | Constraint]:
        """A formula stays whole unless it is a plain single constraint, which may join others in a rule."""
        if isinstance(known, Constraint):
            return [known]
        rule = Rule.read(known.formula if isinstance(known, Rule) else known, self.notation)
        parts = list(ast.walk(syntax(rule.formula)))
        has_loops = any(isinstance(part, ast.comprehension) for part in parts)
        has_data = any(
            isinstance(part, ast.Name | ast.Constant) and ast.unparse(part).strip("'") in self.data
            for part in parts
        )
        expands = any(
            len(each.formula) > 2 * len(rule.formula) for each in rule.constraints if isinstance(each, Atom)
        )
        return [rule] if has_loops or has_data or expands else rule.constraints

    def __eq__(self, other: object) -> bool:
        stated = attrgetter("variables", "language", "known", "groups", "scopes", "data")
        return isinstance(other, Problem) and stated(self) == stated(other)

    def __hash__(self) -> int:
        return hash(self.cells)

    def __repr__(self) -> str:
        return f"Problem({', '.join(variable.name for variable in self.variables)})"


def grounding(parts: Iterable[Rule | Constraint]) -> tuple[Constraint, ...]:
    """The constraints of some rules, and the single ones, each once."""
    return tuple(
        dict.fromkeys(c for part in parts for c in (part.constraints if isinstance(part, Rule) else [part]))
    )

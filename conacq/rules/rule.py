"""A rule: what a modeller writes in one line."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from conacq.kinds.constraint import Constraint
from conacq.rules.notation import Notation
from conacq.rules.sentences import sentence


@dataclass(frozen=True)
class Rule:
    """A kind of constraint, over a selection of cells, with its parameters. `str()` gives its sentence.

    Attributes
    ----------
    formula
        The rule in the notation of known constraints: a statement, and the loops over its selection.
    constraints
        Its grounding on the problem.
    wording
        Its sentence, if that is not made from the formula.
    """

    formula: str
    constraints: tuple[Constraint, ...] = field(repr=False)
    notation: Notation = field(repr=False, compare=False)
    wording: str = field(default="", repr=False, compare=False)

    @classmethod
    def read(cls, formula: str, notation: Notation, wording: str = "") -> "Rule":
        return cls(formula, notation.constraints(formula), notation, wording)

    @cached_property
    def sentence(self) -> str:
        return self.wording or sentence(self.formula, self.constraints, self.notation)

    def accepts(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells of an assignment break none of its constraints."""
        values = self.notation.instance.encode(assignment)
        return not any(constraint.broken_by(values) for constraint in self.constraints)

    def __str__(self) -> str:
        return self.sentence

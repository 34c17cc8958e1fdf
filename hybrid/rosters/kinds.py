"""Propose the general kinds of rule on a roster's rows and columns, where no form of its own says them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from conacq import limits
from conacq.formulas.algebra import Bounds
from conacq.formulas.globals import UPPER
from conacq.formulas.term import Term, constant, is_condition
from conacq.kinds import KINDS
from conacq.kinds.kind import Family, Kind
from conacq.problems.sizes import sizes_of
from conacq.rosters.forms.form import Form
from conacq.rosters.history import History
from conacq.rosters.team import Team
from conacq.rules.lifting import with_lengths
from conacq.rules.problem import Problem
from conacq.rules.writing import write
from hybrid.rosters.amounts import Amounts, piled
from hybrid.rosters.finding import Finding
from hybrid.rosters.significance import never

# The forms of roster rule say the first four in a planner's words, and cover alone would explain the others.
_NOT_TRIED = ("Count", "Run", "Occurrence", "Combination", "Repeat", "SlicePair")


@dataclass(frozen=True, kw_only=True)
class KindForm(Form):
    """Bounds on the measure of a kind, which `formula` has with its loops."""

    kind: Kind
    formula: Term
    turn, personal = "case", False

    def measured(self, team: Team) -> Term:
        return self.formula

    def statement(self, measure: Term, team: Team) -> Term:
        return self.kind.statement(
            Bounds(measure, *(end if end is None else constant(end) for end in self.bounds))
        )


def general_kinds(history: History) -> Iterator[Finding]:
    """A condition is surprising if it fails once each day's duties are dealt out anew."""
    if history.periods[-1].arrays[0].grid.size > limits.CELLS:
        return  # The kinds list their candidates only for a problem within that limit.
    chance = history.shuffled()
    for family, template in _templates(Problem(history.periods[-1].variables)):
        cost = family.kind.cost + family.selection.cost + family.cost
        if is_condition(family.measure):
            rule = template.changed(at_least=1)
            if (values := history.observed(rule)).all():
                yield Finding(rule, never(len(values), 1 - chance.observed(rule).mean()), cost)
            continue
        for side in family.sides:
            rule = template.changed(**{"at_most" if side == UPPER else "at_least": 0})
            yield from Amounts(history).findings(piled(history, rule, 0), cost)


def _templates(problem: Problem) -> Iterator[tuple[Family, KindForm]]:
    for kind in (kind for word in KINDS if word not in _NOT_TRIED for kind in KINDS[word]):
        for family in kind.candidates(problem):
            if isinstance(family, Family) and family.selection.shape == "slice":
                values = dict.fromkeys(family.selection.loops.get("v", np.zeros(0)).tolist())
                for fixed in [{"v": value} for value in values] or [{}]:
                    formula = with_lengths(write(family.measure, family.selection, fixed), sizes_of(problem))
                    yield family, KindForm(kind=kind, formula=formula)

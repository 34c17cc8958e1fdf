"""CONACQ's version space, with the redundancy rules and the backbone of Bessiere et al. (CP 2004)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from backbone import minimal_core
from conacq.completion.clashes import minimal
from conacq.errors import InputError
from conacq.formulas.term import Bools, Ints
from conacq.model import Model
from conacq.problems.constraint import Constraint
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import NONE, ClauseBase
from conacq.version_space.inference import Inference, broken_rules, check_inference
from conacq.version_space.phrasing import phrase, spell_out

_EFFORT = 1  # deterministic seconds for one entailment


@dataclass(frozen=True)
class Example:
    """An example or an answered question. `source` says where it came from."""

    assignment: Assignment
    valid: bool
    source: str


@dataclass(frozen=True)
class LocalSpace:
    """The `size` hypotheses on one scope. Each says at least `general`, and at most `specific`."""

    specific: tuple[Constraint, ...]
    general: tuple[Constraint, ...]
    size: int


@dataclass(frozen=True)
class Explanation:
    """The examples and the ground rules from which a constraint follows."""

    examples: tuple[Example, ...]
    rules: tuple[str, ...]


class VersionSpace:
    """All the models in a problem's language that fit some examples, whatever their order.

    Adding an example costs almost nothing: the work is done when a result is asked for.

    Parameters
    ----------
    problem
        The variables and the language.
    inference
        How the general bounds are tightened: by each scope's own examples (``"none"``), also by redundancy
        rules (``"rules"``), or by all that the clause base K ∪ R ∪ L entails (``"backbone"``).
    """

    def __init__(self, problem: Problem, inference: str = "backbone") -> None:
        check_inference(inference)
        self._attach(ClauseBase(Bias(problem)), [], inference)

    def _attach(self, base: ClauseBase, sources: list[str], inference: str) -> None:
        self.problem = base.bias.problem
        self._base, self._bias, self._sources, self._inference = base, base.bias, sources, inference
        self._reasoner = Inference(self._bias, inference)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets a SAT solver of its own."""
        return space_over, (self._base.copy(), self._sources.copy(), self._inference)

    def add(self, assignment: Mapping[str, Any], valid: bool, source: str | None = None) -> None:
        """Add a solution or a non-solution. It may have empty cells."""
        if not isinstance(valid, bool | np.bool_ | int) or valid not in (0, 1):
            raise InputError(f"valid must be True or False, not {valid!r}")
        self._base.add(self.problem.encode(assignment), bool(valid))
        self._sources.append(source or f"example {len(self._sources) + 1}")

    @property
    def collapsed(self) -> bool:
        """Whether no model fits the examples."""
        return not self._base.update().consistent

    @property
    def conflict(self) -> tuple[Example, ...]:
        """A minimal set of examples that no model fits. It is empty unless the space has collapsed."""
        return tuple(map(self._example, self._base.update().conflict()))

    @property
    def converged(self) -> bool:
        """Whether one hypothesis is left on every scope, so that all models left have the same solutions."""
        return not self.collapsed and not (self._base.possible & ~self._general()).any()

    @property
    def size(self) -> int:
        """The paper's |VS|: the product of the sizes of the local version spaces."""
        return self._count(np.ones(self._bias.size, dtype=bool))

    def classify(self, assignment: Mapping[str, Any]) -> bool | None:
        """True if every model accepts the assignment, False if every model rejects it, otherwise None."""
        self._require_models()
        values = self.problem.encode(assignment)
        if not self._base.breaks(values).any():
            return True
        return False if self._base.rejects(values) else None

    def local(self, *cells: str) -> LocalSpace:
        """The version space of one scope, such as ``local("a", "grid[0, 1]")`` or ``local("grid[0, :]")``."""
        scope = np.sort([cell.index for cell in self.problem.cells_in(cells)])
        own = np.zeros(self._bias.size, dtype=bool)
        for literal in self._bias.within(scope, np.arange(self._bias.size)).tolist():
            own[literal] = np.array_equal(self._bias.cells(literal), scope)
        base, bounds = self._base, self._general_bounds()
        general = (bounds < self._bias.top) & own
        specific = spell_out(self._bias, general | (base.possible & own), base.specific)
        return LocalSpace(specific, spell_out(self._bias, general, bounds), self._count(own))

    def most_specific(self) -> Model:
        """The model of everything that no solution refutes. It accepts only what every model accepts."""
        self._require_models()
        return Model(self.problem, phrase(self._bias, self._base.specific))

    def explain(self, constraint: Constraint | str) -> Explanation | None:
        """Why a constraint holds in every model, or None if K ∪ R ∪ L does not show that it does."""
        self._require_models()
        if not isinstance(constraint, Constraint):
            constraint = self.problem.constraint(constraint)
        base, general = self._base, self._general_bounds()
        if (literals := self._entailing(constraint, general)) is None:
            return None
        units = np.flatnonzero(base.confirmed)
        clauses = [(clause + 1).tolist() for clause in (*units[:, None], *base.clauses.values())]
        sources = [*base.confirmed_by[units].tolist(), *base.clauses]
        theory = partial(broken_rules, self._bias.rules, np.zeros(self._bias.size, dtype=bool))
        rejected, rules = set(), list[str]()
        for literal in literals:
            if base.general[literal] == general[literal]:  # It is known, or alone in a clause.
                rejected.add(int(base.confirmed_by[literal]))
            elif core := minimal_core(clauses, literal + 1, theory):
                rejected.update(sources[k] for k in core[0])
                rules += map(self._rule_text, core[1])
        rejected.discard(NONE)
        examples = sorted(rejected.union(*map(base.witnesses, rejected)))
        return Explanation(tuple(map(self._example, examples)), tuple(dict.fromkeys(rules)))

    def _entailing(self, constraint: Constraint, general: Ints) -> list[int] | None:
        """A minimal set of fixed literals on a constraint's own cells that entails it, if there is one."""
        bias, cells = self._bias, np.unique([cell.index for cell in constraint.cells])
        fixed = bias.within(cells, np.flatnonzero(general < bias.top)).tolist()

        def entail(literals: Sequence[int]) -> bool:
            premises = [bias.constraint(k, int(general[k])) for k in literals]
            search = Search(self.problem.cells, premises, cells)
            search.violate([constraint])
            return search.solve(effort=_EFFORT) is Failure.INFEASIBLE

        # What the rules derive is left out first, since what one example shows is the shorter reason.
        fixed.sort(key=lambda literal: self._base.general[literal] > general[literal])
        return minimal(fixed, entail) if entail(fixed) else None

    def _rule_text(self, clause: Sequence[int]) -> str:
        """The rule, with its body read from the head's first cell on."""
        *body, head = (self._bias.constraint(abs(variable) - 1) for variable in clause)
        body.sort(key=lambda constraint: head.cells[0] not in constraint.cells)
        return f"{' and '.join(map(str, body))} => {head}"

    def _example(self, number: int) -> Example:
        base = self._base
        return Example(self.problem.decode(base.examples[number]), base.labels[number], self._sources[number])

    def _require_models(self) -> None:
        if self.collapsed:
            sources = "; ".join(example.source for example in self.conflict)
            raise InputError(f"no model in the language fits these examples together: {sources}")

    def _count(self, among: Bools) -> int:
        if self.collapsed:
            return 0
        general, base = self._general(), self._base
        free = base.possible & ~general & among
        count, loose = 1, np.append(free, False)
        for rules in self._bias.subsumption.local:
            count *= rules.closed_sets(general, free)
            loose[rules.literals] = False
        choices = Counter((base.general - base.specific + 1)[loose[:-1]].tolist())
        return count * math.prod(pow(*pair) for pair in choices.items())

    def _general_bounds(self) -> Ints:
        return self._reasoner.general(self._base.update())

    def _general(self) -> Bools:
        """The literals whose specific bound is known to be entailed."""
        bounds = self._general_bounds()
        return (bounds <= self._base.specific) & (bounds < self._bias.top)


def space_over(base: ClauseBase, sources: list[str], inference: str = "backbone") -> VersionSpace:
    """The version space of a clause base that a learner has filled."""
    space = VersionSpace.__new__(VersionSpace)
    space._attach(base, sources, inference)
    return space

"""CONACQ's version space, with the redundancy rules and the backbone of Bessiere et al. (CP 2004)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from backbone import Backbone, minimal_core
from conacq.constraints import Constraint
from conacq.errors import InputError
from conacq.model import Model
from conacq.notation import Notation
from conacq.phrasing import phrase, spell_out
from conacq.problems.expression import Bools, Ints
from conacq.rules.problem import Assignment, Problem
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import NONE, ClauseBase

INFERENCE = ("none", "rules", "backbone")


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
        if inference not in INFERENCE:
            raise InputError(f"inference must be one of {', '.join(INFERENCE)}, not {inference!r}")
        self._attach(ClauseBase(Bias(problem)), [], inference)

    def _attach(self, base: ClauseBase, sources: list[str], inference: str) -> None:
        self.problem = base.bias.problem
        self._base, self._bias, self._sources, self._inference = base, base.bias, sources, inference
        self._backbone = Backbone(self._broken_rules)
        self._told: dict[int, int] = {}
        self._asserted = np.zeros(self._bias.size, dtype=bool)
        self._entailed = self._asserted.copy()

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
        broken = self._base.breaks(self.problem.encode(assignment))
        return True if not broken.any() else False if self._base.rejects(broken) else None

    def local(self, *cells: str) -> LocalSpace:
        """The version space of one scope, such as ``local("a", "grid[0, 1]")`` or ``local("grid[0, :]")``."""
        scope = np.sort(
            [cell.index for cell in Notation(self.problem.cells, self.problem.codes).cells(cells)]
        )
        own = np.zeros(self._bias.size, dtype=bool)
        for literal in self._bias.within(scope, np.arange(self._bias.size)).tolist():
            own[literal] = np.array_equal(self._bias.cells(literal), scope)
        general = self._general() & own
        specific = general | (self._base.possible & own)
        return LocalSpace(spell_out(self._bias, specific), spell_out(self._bias, general), self._count(own))

    def most_specific(self) -> Model:
        """The model of everything that no solution refutes. It accepts only what every model accepts."""
        self._require_models()
        return Model(self.problem, phrase(self._bias, self._base.possible))

    def explain(self, constraint: Constraint | str) -> Explanation | None:
        """Why a constraint holds in every model, or None if K ∪ R ∪ L does not show that it does."""
        self._require_models()
        if not isinstance(constraint, Constraint):
            constraint = Notation(self.problem.cells, self.problem.codes).constraint(constraint)
        literals, base = self._bias.literals(constraint), self._base
        if literals is None:
            return None
        units = np.flatnonzero(base.confirmed)
        numbers = [*base.confirmed_by[units].tolist(), *base.clauses]
        clauses = [(clause + 1).tolist() for clause in (*units[:, None], *base.clauses.values())]
        rejected = set(base.confirmed_by[literals].tolist())
        rules: list[Sequence[int]] = []
        for literal in literals[~base.confirmed[literals]].tolist():
            if (core := minimal_core(clauses, literal + 1, self._broken_rules)) is None:
                return None
            rejected.update(numbers[k] for k in core[0])
            rules += core[1]
        rejected.discard(NONE)
        examples = sorted(rejected.union(*map(base.witnesses, rejected)))
        return Explanation(
            tuple(map(self._example, examples)), tuple(dict.fromkeys(map(self._rule_text, rules)))
        )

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
        general = self._general()
        free = self._base.possible & ~general & among
        chains = self._bias.chains
        steps = np.bincount(chains.chain_of[free[self._bias.narrow :]])
        count = math.prod((steps + 1).tolist())
        loose = np.append(free[: self._bias.narrow], False)
        for rules in self._bias.local_rules:
            count *= rules.closed_sets(general, free)
            loose[rules.literals] = False
        return count << int(loose.sum())

    def _general(self) -> Bools:
        """The literals that are known to be entailed."""
        base = self._base.update()
        if self._inference != "backbone":
            return (self._bias.rules if self._inference == "rules" else self._bias.subsumption).closure(
                base.confirmed
            )
        units = np.flatnonzero(base.confirmed & ~self._asserted)
        clauses = {k: clause for k, clause in base.clauses.items() if self._told.get(k) != len(clause)}
        if len(units) or clauses:
            for clause in (*units[:, None], *clauses.values()):
                self._backbone.add((clause + 1).tolist())
            self._entailed = self._bias.rules.closure(self._entailed | base.confirmed)
            self._entailed[self._in_backbone()] = True
            self._asserted[units] = True
            self._told |= {k: len(clause) for k, clause in clauses.items()}
        return self._entailed

    def _in_backbone(self) -> Ints:
        """Only what the rules reach from the literals of K can be in the backbone."""
        reachable = self._entailed.copy()
        for clause in self._base.clauses.values():
            if not self._entailed[clause].any():
                reachable[clause] = True
        candidates = np.flatnonzero(self._bias.rules.closure(reachable) & ~self._entailed) + 1
        return np.array(sorted(self._backbone.among(candidates.tolist())), dtype=np.int64) - 1

    def _broken_rules(self, model: set[int]) -> list[list[int]]:
        """Grounds R ∪ L lazily. A literal's SAT variable is its number plus one."""
        true = np.zeros(self._bias.size, dtype=bool)
        true[np.fromiter(model, dtype=np.int64) - 1] = True
        return [[*(-k - 1 for k in body), head + 1] for body, head in self._bias.rules.broken(true)]


def space_over(base: ClauseBase, sources: list[str], inference: str = "backbone") -> VersionSpace:
    """The version space of a clause base that a learner has filled."""
    space = VersionSpace.__new__(VersionSpace)
    space._attach(base, sources, inference)
    return space

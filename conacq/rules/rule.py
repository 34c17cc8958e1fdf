"""A rule: what a modeller writes in one line."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas import arrays
from conacq.formulas.algebra import guarded
from conacq.formulas.checking import check
from conacq.formulas.definitions import by_windows, inlined
from conacq.formulas.evaluation import between, holds, reach
from conacq.formulas.grounding import Turns
from conacq.formulas.parsing import about, parse
from conacq.formulas.printing import printed
from conacq.formulas.term import EMPTY, Bools, Ints, Term, node, slot, split
from conacq.formulas.values import symbolic
from conacq.problems.constraint import Constraint
from conacq.problems.instance import Instance
from conacq.problems.space import Space
from conacq.rules.account import Standing, Support
from conacq.rules.sentences import sentence

# Either weight counts for more than the evenness that breaking the rule could buy.
HABIT_WEIGHT, WISH_WEIGHT, UNDECIDED_WEIGHT = 40, 30, 20


class Grounding(NamedTuple):
    """The turns of a rule's loops, and its `statement` on them as one `tree` of arrays."""

    turns: Turns
    statement: Term
    tree: Term


@dataclass(frozen=True, eq=False)
class Rule:
    """A statement, and the loops and guards that say where it holds. `str()` gives its sentence.

    Rules with one formula are equal.

    Attributes
    ----------
    support
        Its evidence, and who vouches for it: one entry for the whole rule, or one for each constraint.
    weight
        0 if it must hold. Otherwise it is soft, and this is what a solution pays for each fault.
    """

    term: Term
    space: Space = field(repr=False)
    support: tuple[Support, ...] = ()
    weight: int = 0

    @classmethod
    def read(cls, formula: str | Term, space: Space) -> "Rule":
        """The rule of a formula. Raises `InputError` if that does not fit the problem."""
        with about("constraint", printed(formula) if isinstance(formula, Term) else formula):
            rule = cls(space.resolved(formula if isinstance(formula, Term) else parse(formula)), space)
            if rule.grounding.turns.count:
                check(rule.total, space.ends, space.named, [k for k in space.codes if isinstance(k, int)])
        return rule

    @classmethod
    def of(cls, constraint: Constraint, space: Space) -> "Rule":
        """The rule that is just one constraint."""
        rule = cls(constraint.statement, space)
        object.__setattr__(rule, "constraints", (constraint,))  # This saves grounding it.
        return rule

    def with_support(self, *support: Support, weight: int | None = None) -> "Rule":
        """The same rule with other evidence, and perhaps another weight."""
        other = copy(self)  # A copy keeps the grounding.
        object.__setattr__(other, "support", support)
        object.__setattr__(other, "weight", self.weight if weight is None else weight)
        return other

    @property
    def standing(self) -> Standing:
        """That of its least sure constraint. A rule with no evidence is given."""
        return max((each.standing for each in self.support), key=list(Standing).index, default=Standing.GIVEN)

    @property
    def supported(self) -> list[tuple[Constraint, Support]]:
        """Each of its constraints with its evidence, if it has any."""
        support = self.support * len(self.constraints) if len(self.support) == 1 else self.support
        return list(zip(self.constraints, support, strict=False))

    @cached_property
    def formula(self) -> str:
        """The rule in the notation of known constraints."""
        return printed(self.term)

    @cached_property
    def sentence(self) -> str:
        """The rule in words."""
        return sentence(self.term, self.space)

    @cached_property
    def grounding(self) -> Grounding:
        """The rule on its problem, with its loops as an axis.

        With a past, a run is judged window by window, and what lies wholly in the past is not judged.
        """
        space, grounder = self.space, self.space.grounder()
        meaning = space.meaning(self.term)
        statement, clauses = split(by_windows(meaning) if space.past else meaning)
        turns, _ = grounder.turns(clauses)
        if turns.count > limits.FORMULA_CONSTRAINTS:
            advice = "use AllDifferent or another global"
            raise InputError(f"it passes the limit of {limits.FORMULA_CONSTRAINTS:,} constraints; {advice}")
        tree = symbolic(grounder.condition(statement, turns) if turns.count else True, space.codes)
        if space.past and turns.count:
            firsts = arrays.cells_of(tree, turns.count).min(axis=1)
            rows = np.flatnonzero(firsts < space.own_size)
            turns, tree = turns.at(rows), arrays.take(tree, rows)
        return Grounding(turns, statement, tree)

    @cached_property
    def cells(self) -> Ints:
        """For each turn, the indices of its cells, some perhaps twice, or `arrays.NO_CELL`."""
        return arrays.cells_of(self.grounding.tree, self.grounding.turns.count)

    @cached_property
    def expansion(self) -> Term:
        """`total` with each global measure written out, so that filled cells can be worked into it."""
        turns, statement, _ = self.grounding
        if not turns.count or (written := inlined(statement)) == statement:
            return self.total
        return guarded(symbolic(self.space.grounder().condition(written, turns), self.space.codes))

    @cached_property
    def total(self) -> Term:
        """The grounded statement, made false where it would divide by zero."""
        return guarded(self.grounding.tree)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """Its grounding, one by one. A turn of its loops that holds whatever the cells are gives none."""
        turns, _, tree = self.grounding
        terms = arrays.unrolled(tree, turns.count, self.space.values)
        found = (Constraint.of(term, self.space.cells) for term in terms)
        kept = (each for each in found if each.cells or not holds(each.relation, ()))
        return tuple(dict.fromkeys(each if each.cells else never(self.space) for each in kept))

    @cached_property
    def _awaited(self) -> Ints:
        return arrays.cells_of(self.total, self.grounding.turns.count, in_globals=False)

    def violations(self, values: Ints) -> Bools:
        """For each flat assignment and each turn of the loops, whether the filled cells break it."""
        low, high = between(values, self.space.ends)
        broken = np.logical_not(reach(self.total, low, high)[1])
        if low is not high:
            awaited = self._awaited
            broken = broken & ((values[..., awaited] != EMPTY) | (awaited == arrays.NO_CELL)).all(axis=-1)
        return np.broadcast_to(broken, (*values.shape[:-1], self.grounding.turns.count))

    def broken_by(self, values: Ints) -> Bools:
        """For each flat assignment, whether its filled cells break the rule."""
        return np.asarray(self.violations(values).any(axis=-1))

    def accepts(self, assignment: Mapping[str, Any]) -> bool:
        """Whether the filled cells of an assignment break none of its constraints."""
        return not self.broken_by(self.space.encode(assignment))

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return f"Rule({self.formula!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self.formula == other.formula

    def __hash__(self) -> int:
        return hash(self.formula)


def never(instance: Instance) -> Constraint:
    """The constraint that no assignment keeps."""
    return Constraint(node("!=", slot(0), slot(0)), instance.cells[:1])


def grounded(parts: Iterable[Rule | Constraint]) -> tuple[Constraint, ...]:
    """The constraints of some rules, and the single ones, each once."""
    lists = (part.constraints if isinstance(part, Rule) else [part] for part in parts)
    return tuple(dict.fromkeys(chain.from_iterable(lists)))

"""The rules that can be proposed: a kind over a selection, with the literals that it grounds to."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from conacq.formulas.algebra import Bounds
from conacq.formulas.functions import subsets
from conacq.formulas.globals import LOWER, UPPER
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import Ints, Operand, Term, constant, is_positional, loop, names, node, var, walk
from conacq.kinds.kind import Family
from conacq.problems.constraint import Constraint
from conacq.problems.groups import lines
from conacq.problems.selections import COSTS, LETTERS, Selection
from conacq.problems.space import Space
from conacq.problems.tuples import each_cell, lagged_pairs, line_pairs, subsets_within
from conacq.problems.variables import Array
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule
from conacq.rules.writing import PLAIN, over_group, write
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.language import at_lag
from conacq.version_space.bias.relations import RelationBlock, can_fail

# A selection and its statement, and the numbers of some of its groups with an array of the scopes of each.
Placement = tuple[Selection, Term, list[tuple[Ints, Ints]]]
# How two cells may lie along an axis of length ``n``: their indices, and the loops over those.
_WAYS = {
    "next": ("[a, a + 1]", "for a in range(last)"),
    "same": ("[a, a]", "for a in range(n)"),
    "any": ("[a, b]", "for a in range(n) for b in range(n)"),
    "ends": ("[-1, 0]", ""),
}
_MOST_AXES = 3  # of an array in which those ways are combined


@dataclass(frozen=True, eq=False)
class Pattern:
    """A rule whose bound is still open.

    Attributes
    ----------
    literals, rows
        Its literals, and for each the number of its group in the selection.
    cost
        The length of its description in nats, without the bound.
    source
        The relation's block or the measure's family. Both sides of a measure have one source.
    term
        The measure, or the relation as a statement for `write`.
    """

    selection: Selection
    literals: Ints
    rows: Ints
    cost: float
    source: RelationBlock | Family
    term: Term
    side: int = UPPER
    _cliques: dict[int, Constraint] = field(default_factory=dict, init=False, repr=False)

    def rule(self, fixed: Mapping[str, Any] = {}, bounds: Mapping[int, Operand] = {}) -> Rule:
        """The rule with some loop variables fixed and, for a measure, with its bound on each side."""
        statement, space = self.term, self.selection.instance
        if isinstance(self.source, Family):
            ends = (constant(bounds[side]) if side in bounds else None for side in (LOWER, UPPER))
            statement = self.source.kind.statement(Bounds(statement, *ends))
        assert isinstance(space, Space)
        return Rule(write(statement, self.selection, fixed), space)

    @property
    def all_different(self) -> bool:
        """Whether it is a clique of relations on each group."""
        return self.term.op == "AllDifferent"

    @property
    def is_bounded_by_data(self) -> bool:
        """Whether its measure is less a number in the data, so that the likeliest bound is 0."""
        return isinstance(self.source, Family) and self.source.less_data

    @property
    def names_data(self) -> bool:
        """Whether even a single member is better written by the pattern, which keeps its data and loops."""
        has_loop = isinstance(self.source, Family) and any(part.op == "for" for part in walk(self.term))
        has_data = not names(self.term, "ref").isdisjoint(self.selection.instance.data)
        return self.selection.is_indexed and (has_data or has_loop or self.selection.shape == "formula")

    @cached_property
    def groups(self) -> dict[int, Ints]:
        """The literals of each group that has any."""
        rows, starts = np.unique(self.rows, return_index=True)
        return dict(zip(rows.tolist(), np.split(self.literals, starts[1:]), strict=True))

    def clique(self, row: int) -> Constraint:
        """The AllDifferent on one group."""
        if row not in self._cliques:
            self._cliques[row] = self._clique(row)
        return self._cliques[row]

    def _clique(self, row: int) -> Constraint:
        assert isinstance(self.source, RelationBlock) and self.source.term
        if self.source.arity > 2:
            return self.rule(self.selection.fixed(row)).constraints[0]
        scopes = [(self.selection.instance.cells[index],) for index in self.selection.groups[row]]
        return Constraint.all_different(scopes, self.source.term)


@dataclass(frozen=True, eq=False)
class Proposal:
    """A pattern with some loop variables fixed, or a literal alone, and the bound on its literals' levels."""

    literals: Ints
    bound: int = 0
    pattern: Pattern | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        """For each literal, the number of a group that it belongs to."""
        if self.pattern is None:
            return np.zeros_like(self.literals)
        order = np.argsort(self.pattern.literals)
        places = self.pattern.literals.searchsorted(self.literals, sorter=order)
        return np.asarray(self.pattern.rows[order[places]])

    @cached_property
    def cliques(self) -> list[Ints] | None:
        """If it says that the cells of some groups all differ, an array of those groups for each size."""
        if self.pattern is None or self.bound or self.pattern.term != over_group(PLAIN, 0):
            return None
        selection = self.pattern.selection
        return [groups[selection.having(self.fixed)[numbers]] for numbers, groups in selection.by_size]

    def broken_by(self, values: Ints) -> list[Constraint]:
        """Its constraints that an assignment breaks, if it is more than one literal."""
        constraints = rule_of([self]).constraints if self.pattern else ()
        return [constraint for constraint in constraints if constraint.broken_by(values)]


def rule_of(sides: Sequence[Proposal]) -> Rule:
    """The rule of a proposal that has a pattern, or of two that bound one measure from both sides."""
    assert sides[0].pattern
    bounds = {each.pattern.side: each.pattern.side * each.bound for each in sides if each.pattern}
    return sides[0].pattern.rule(sides[0].fixed, bounds)


def bound_patterns(families: Sequence[Family], literals: Sequence[Mapping[int, Ints]]) -> Iterator[Pattern]:
    """The patterns of some families, given their literals on each side."""
    for family, sides in zip(families, literals, strict=True):
        cost, rows = family.kind.cost + family.selection.cost + family.cost, np.arange(family.selection.count)
        for side in family.sides:
            yield Pattern(family.selection, sides[side], rows, cost, family, family.measure, side)


def relation_cost(relation: Term) -> float:
    """The length of a relation's description in nats: a bit for each symbol after the first."""
    return math.log(2) * (len(list(walk(relation))) - 1)


def relation_patterns(problem: Problem, block: RelationBlock) -> Iterator[Pattern]:
    """A relation on each selection where it has all its literals, but for those that cannot fail."""
    for selection, statement, parts in _placements(problem, block):
        check_deadline()
        rows = np.concatenate([np.repeat(numbers, scopes.shape[1]) for numbers, scopes in parts])
        scopes = np.concatenate([scopes.reshape(-1, block.arity) for _, scopes in parts])
        literals, order = block.find(scopes), np.argsort(rows, kind="stable")
        order = order[literals[order] >= 0]
        if len(order) and not can_fail(problem.cells, block.relation, scopes[literals < 0]).any():
            cost = relation_cost(block.relation) + selection.cost
            yield Pattern(selection, literals[order], rows[order].astype(np.int32), cost, block, statement)


def _placements(problem: Problem, block: RelationBlock) -> Iterator[Placement]:
    arrays = [array for array in problem.arrays if array.shape]
    positional = is_positional(block.relation)
    usable = [lines(problem, array, array.axes[-1]) for array in arrays] if positional else problem.selections
    size = 2 if block.term else block.arity
    usable = [each for each in usable if math.comb(each.sizes.max(), size) <= 2 * len(block.scopes)]
    tuples = [each_cell(problem, array) for array in arrays if block.arity == 1]
    if block.arity == 2:
        usable = [each for each in usable if _may_cover(problem, block, each)]
        tuples += lagged_pairs(problem)
    if block.arity == 2 and not positional:
        for array in arrays:
            if len(array.shape) <= _MOST_AXES and math.comb(array.grid.size, 2) <= 2 * len(block.scopes):
                tuples += _neighbouring_slices(problem, array)
    if block.term:
        for selection in usable:
            yield from _all_differents(block, block.term, selection)
    elif positional:
        tuples += [line_pairs(problem, array, array.axes[-1]) for array in arrays if block.arity == 2]
    elif block.arity > 1:
        tuples += [replace(subsets_within(each, block.arity), cost=each.cost + 2) for each in usable]
    for selection, order in product(tuples, block.orders):
        if parts := [(numbers, groups[:, None, order]) for numbers, groups in selection.by_size]:
            yield selection.reordered(order), block.relation, parts


def _neighbouring_slices(problem: Problem, array: Array) -> Iterator[Selection]:
    """A cell of a slice and one of the next, such as anyone on a day's last shift and on the next first one.

    Two cells at the same place of their slices are left out, since they are among the lagged pairs.
    """
    for ways in product(_WAYS, repeat=len(array.shape)):
        if ways.count("next") == 1 and ("any" in ways or "ends" in ways):
            indices, loops = [], list[Term]()
            for way, length in zip(ways, array.shape, strict=True):
                a, b = map(var, LETTERS[len(loops) :][:2])
                pair, turns = _WAYS[way]
                indices.append(formula(pair, a=a, b=b).args)
                loops += clauses(turns, a=a, b=b, n=length, last=length - 1)
            cells = tuple(array.at(*keys) for keys in zip(*indices, strict=True))
            yield Selection(problem, cells, tuple(loops), "stencil", COSTS["window"] + ways.count("ends"))


def _may_cover(problem: Problem, block: RelationBlock, selection: Selection) -> bool:
    """A look at one cell's pairs in one group, which saves listing all the pairs of most large selections."""
    table = selection.by_size[len(selection.by_size) // 2][1]
    group = table[len(table) // 2]
    pairs = np.column_stack([np.full(len(group) - 1, group[0]), group[1:]])
    lacking = (pairs[:, order][block.find(pairs[:, order]) < 0] for order in block.orders)
    return not all(can_fail(problem.cells, block.relation, scopes).any() for scopes in lacking)


def _all_differents(block: RelationBlock, term: Term, selection: Selection) -> Iterator[Placement]:
    """A term over two cells may differ on all pairs of a line, on those of each lag, or of one lag."""
    length = len(selection.first)
    if block.arity == 2:
        parts = [(rows, own[:, subsets(np.arange(own.shape[1]), 2)]) for rows, own in selection.by_size]
        yield selection, over_group(term, length), parts
    elif selection.shape in ("given", "whole", "slice") and length > 2:
        ((rows, groups),) = selection.by_size
        places, lags = np.arange(length), range(1, length - 1)
        if math.comb(math.comb(length, 2), 2) <= len(block.scopes):
            yield selection, over_group(term, length), [(rows, groups[:, subsets(subsets(places, 2), 2)])]
        scopes = {lag: groups[:, subsets(at_lag(places, lag), 2)] for lag in lags}
        parts = [(rows * len(lags) + lag - 1, scopes[lag]) for lag in lags]
        each_lag = selection.times(loop("d", node("range", 1, length - 1)))
        yield each_lag, over_group(term, length, var("d")), parts
        for lag in lags:
            dearer = replace(selection, cost=selection.cost + math.log(lag))
            yield dearer, over_group(term, length, lag), [(rows, scopes[lag])]

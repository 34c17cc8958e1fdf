"""Choose the relations of a bias and the scopes of each, from the user's language or the default one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.evaluation import interval
from conacq.formulas.functions import subsets
from conacq.formulas.parsing import about
from conacq.formulas.portable import portable
from conacq.formulas.printing import printed
from conacq.formulas.term import Ints, Term, arity, is_positional, node, slot
from conacq.rules.problem import COMPARISONS, Problem
from conacq.rules.relations import fits, parse_relation
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.relations import all_scopes, can_fail, canonical, count_scopes
from conacq.version_space.bias.tables import Order, basis, symmetries

# The default language leaves a family out, or narrows it, past these sizes.
MOST_CELLS_FOR_ALL_PAIRS = 700
MOST_CELLS_IN_A_GROUP, MOST_PAIRS_IN_BLOCKS = 100, 300_000
MOST_CELLS_FOR_NEIGHBOURS = 30
MOST_VALUES_TO_EXCLUDE = 32
MOST_DIFFERENCES = 10_000

NEIGHBOURS = ("x == y + 1", "abs(x - y) == 1")
DIAGONALS = ("x + i != y + j", "x - i != y - j")
DIFFERENCES = ("abs(x - y) != abs(z - w)", "y - x != w - z")

Placed = tuple[Term, tuple[Order, ...], Ints]


@dataclass
class Sort:
    """The cells that hold numbers, or those that hold names, and the relations that apply to them."""

    named: bool
    cells: Ints
    values: Ints
    relations: list[Term] = field(default_factory=list)


class Language:
    """`placed` lists each relation that gets literals, with its symmetries and scopes."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._named = problem.named
        # A line along an array's last axis is known by its first cell.
        self._lines = np.array(
            [cell.index - cell.indices[-1] if cell.indices else -1 for cell in problem.cells]
        )
        self._within = None
        if problem.scopes is not None:
            self._within = [np.unique([cell.index for cell in scope]) for scope in problem.scopes]
        self.left_out: list[str] = []
        self.sorts = [self._sort(named) for named in (False, True) if named in self._named]
        plans = [
            self._plan(relation, sort.cells, sort.values)
            for sort in self.sorts
            for relation in basis(sort.relations, sort.values)
        ]
        mixed = [relation for relation in problem.relations if len(self.sorts) > 1 and _mixtures(relation)]
        values = np.union1d(self.sorts[0].values, self.sorts[-1].values)
        mixed_plans = [self._plan(relation, np.arange(len(problem.cells)), values) for relation in mixed]
        _refuse_if_large(plans + mixed_plans)
        placed = [(relation, same, _scopes(relation, same, pools)) for relation, same, pools in plans]
        for relation, same, pools in mixed_plans:
            scopes = _scopes(relation, same, pools)
            fitting = (self._named[scopes][:, None] == np.array(_mixtures(relation))).all(axis=2).any(axis=1)
            placed.append((relation, same, scopes[fitting]))
        if problem.broad and not self.sorts[0].named:
            placed += self._differences(self.sorts[0])
        placed = [
            (relation, same, scopes[can_fail(problem.cells, relation, scopes)])
            for relation, same, scopes in placed
        ]
        self.placed: list[Placed] = [entry for entry in placed if len(entry[2])]

    def _parse(self, texts: Sequence[str]) -> list[Term]:
        return [parse_relation(text, self._problem.codes) for text in texts]

    def _sort(self, named: bool) -> Sort:
        cells = np.flatnonzero(self._named == named)
        domains = {id(cell.codes): cell.codes for cell in self._problem.cells if cell.named == named}
        sort = Sort(named, cells, np.unique(np.concatenate(list(domains.values()))))
        relations = [*(self._default(sort) if self._problem.broad else ()), *self._problem.relations]
        sort.relations = [relation for relation in relations if fits(relation, [named] * arity(relation))]
        return sort

    def _default(self, sort: Sort) -> list[Term]:
        relations = self._parse(COMPARISONS)
        if self.narrows(sort.cells) and self._within is None:
            self.left_out.append("relations between cells that share no row, column or block")
        if len(sort.cells) <= MOST_CELLS_FOR_NEIGHBOURS and len(sort.values) <= 256:
            relations += self._parse(NEIGHBOURS)
        if len(sort.values) <= MOST_VALUES_TO_EXCLUDE:
            first = self._problem.cells[sort.cells[0]]
            constants = (
                self._problem.constant(self._problem.value(first, code)) for code in sort.values.tolist()
            )
            relations += [node("!=", slot(0), constant) for constant in constants]
        else:
            self.left_out.append("rules that bar one value from one cell")
        return relations + self._parse(DIAGONALS)

    def _pools(self, relation: Term, cells: Ints) -> list[Ints]:
        """Sets of cells, such that each scope of the relation lies within one of them."""
        near = self._within is None and self.narrows(cells) and arity(relation) > 1
        pools = self._parts(cells, self._near if near else self._within)
        return self._along_lines(pools) if is_positional(relation) else pools

    def _parts(self, cells: Ints, groups: Sequence[Ints] | None) -> list[Ints]:
        inside = np.isin(np.arange(len(self._lines)), cells)
        return [cells] if groups is None else [group[inside[group]] for group in groups]

    def _along_lines(self, pools: Sequence[Ints]) -> list[Ints]:
        """What each pool has of each line, once."""
        parts: dict[bytes, Ints] = {}
        for pool in (pool[self._lines[pool] >= 0] for pool in pools):
            for part in np.split(pool, np.flatnonzero(np.diff(self._lines[pool])) + 1):
                parts[part.tobytes()] = part
        return list(parts.values())

    def narrows(self, cells: Ints) -> bool:
        """Whether some cells are too many for the default language to relate each to every other."""
        return self._problem.broad and len(cells) > MOST_CELLS_FOR_ALL_PAIRS

    @cached_property
    def _near(self) -> list[Ints]:
        """The user's groups, the slices, and as many shapes of block as fit, the squarest first."""
        groups, room = [], MOST_PAIRS_IN_BLOCKS
        for selection in self._problem.selections:
            if selection.shape not in ("given", "slice", "block"):
                continue
            own = [np.unique(group) for group in selection.groups if len(group) <= MOST_CELLS_IN_A_GROUP]
            if selection.shape == "block":
                room -= sum(math.comb(len(group), 2) for group in own)
            if room < 0:
                self.left_out.append(f"relations within {selection.phrase} and less usual blocks")
                break
            groups += own
        return groups

    def _plan(self, relation: Term, cells: Ints, values: Ints) -> tuple[Term, tuple[Order, ...], list[Ints]]:
        def ranges(_: int) -> tuple[int, int]:
            return int(values[0]), int(values[-1])

        with about("relation", printed(relation)):
            interval(portable(relation, ranges), ranges)
        return relation, symmetries(relation, values), self._pools(relation, cells)

    def _differences(self, sort: Sort) -> Iterator[Placed]:
        """Differences along each line of numbers: between any two pairs or, if many, two pairs of one lag."""
        relations = self._parse(DIFFERENCES)
        parts = []
        for line in self._along_lines(self._parts(sort.cells, self._within)):
            if not len(line) or len(self._problem.cells[line[0]].indices) > 1:
                continue
            if math.comb(math.comb(len(line), 2), 2) <= MOST_DIFFERENCES // 5:
                parts.append(subsets(subsets(line, 2), 2))
                continue
            lags = range(1, len(line))
            sizes = np.cumsum([math.comb(len(line) - lag, 2) for lag in lags])
            kept = lags[: int((sizes <= MOST_DIFFERENCES).sum())]
            parts += [subsets(np.stack([line[:-lag], line[lag:]], axis=1), 2) for lag in kept]
            name = self._problem.cells[line[0]].variable.name
            rest = (
                "" if kept == lags else f", and at lags over {len(kept)}" if kept else ", and at equal lags"
            )
            self.left_out.append(f"comparing the differences in {name} at unequal lags{rest}")
        if parts:
            for relation in relations:
                same = symmetries(relation, sort.values)
                yield relation, same, canonical(np.concatenate(parts).reshape(-1, 4), same)


def _mixtures(relation: Term) -> list[tuple[bool, ...]]:
    """The ways in which the relation applies to names and numbers together."""
    patterns = product((False, True), repeat=arity(relation))
    return [pattern for pattern in patterns if len(set(pattern)) > 1 and fits(relation, pattern)]


def _scopes(relation: Term, same: tuple[Order, ...], pools: Sequence[Ints]) -> Ints:
    parts = []
    for size in sorted(set(map(len, pools))):
        check_deadline()
        alike = np.array([pool for pool in pools if len(pool) == size])
        parts.append(alike[:, all_scopes(relation, same, np.arange(size))].reshape(-1, arity(relation)))
    return canonical(np.concatenate([np.empty((0, arity(relation)), dtype=np.int64), *parts]), same)


def _refuse_if_large(plans: Sequence[tuple[Term, tuple[Order, ...], list[Ints]]]) -> None:
    sizes = [
        sum(count_scopes(relation, same, len(pool)) for pool in pools) for relation, same, pools in plans
    ]
    if sum(sizes) > limits.BIAS_SIZE:
        raise InputError(
            f"the language gives {sum(sizes):,} candidates, past the limit of {limits.BIAS_SIZE:,}; "
            f"drop the relation {printed(plans[sizes.index(max(sizes))][0])}, or list the scopes to consider"
        )

"""The candidate bounds on measures, and the candidate conditions."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from conacq.formulas import arrays
from conacq.formulas.algebra import Bounds
from conacq.formulas.evaluation import between, evaluate, reach
from conacq.formulas.globals import GLOBALS, LOWER, UPPER
from conacq.formulas.term import EMPTY, Ints, Term, constant, walk
from conacq.kinds.kind import Family, Kind
from conacq.problems.constraint import Constraint
from conacq.rules.problem import Problem
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.relations import Levels, LiteralBlock

# It is quicker to judge all of a block's groups than to pick some, if they are few or most are wanted.
_FEW_GROUPS, _MOST_PICKED = 8, 0.8


class BoundBlock(LiteralBlock):
    """A measure, as a `tree` with a row for each group. The upper bounds come before the lower ones."""

    def __init__(self, problem: Problem, kind: Kind, tree: Term, count: int, start: int) -> None:
        self._problem, self.kind, self.tree = problem, kind, tree
        groups = arrays.cells_of(tree, count)
        least, most = (np.broadcast_to(end, count).astype(np.int64) for end in reach(tree, *problem.ends))
        scopes: Any = np.concatenate([groups, groups], dtype=np.int32)
        super().__init__(start, scopes, bottom=np.append(least, -most), top=np.append(most, -least))
        self.groups = self.scopes[:count]
        self.early = any(part.op in GLOBALS for part in walk(tree))
        self._awaited = arrays.cells_of(tree, count, in_globals=False) if self.early else self.groups
        self._group_of = np.tile(np.arange(count), 2)
        self._signs = np.repeat([UPPER, LOWER], count)
        self._made: dict[tuple[int, int | None, int | None], Constraint] = {}

    def evaluator(self, rows: Ints) -> Levels:
        return partial(self._levels, rows, *self._members(rows), self._signs[rows])

    def _levels(self, rows: Ints, tree: Term, places: Ints, signs: Ints, values: Ints, only: bool) -> Ints:
        if EMPTY in values:
            return self._partial_levels(values, rows, only)
        return np.asarray(evaluate(tree, values).take(places, axis=-1) * signs)

    def _partial_levels(self, values: Ints, rows: Ints, filled_only: bool) -> Ints:
        empty = values == EMPTY
        # A partial question is often small, so most groups need no look.
        early = self.early and not filled_only
        seen = (~empty.reshape(-1, values.shape[-1]).all(axis=0)).take(self.groups.T)
        reached = np.flatnonzero((seen.any(axis=0) if early else seen.all(axis=0))[self._group_of[rows]])
        levels = np.tile(self.bottom[rows], (*values.shape[:-1], 1))
        if len(rows := rows[reached]):
            tree, places = self._members(rows)
            ends = reach(tree, *between(values, self._problem.ends))
            least, most = (end.take(places, axis=-1).astype(np.int64, copy=False) for end in ends)
            awaited = (self._awaited if early else self.groups)[self._group_of[rows]].T
            waits = (empty.take(awaited, axis=-1) & (awaited != arrays.NO_CELL)).any(axis=-2)
            sure = np.where(self._signs[rows] == UPPER, least, -most)
            levels[..., reached] = np.where(waits, self.bottom[rows], sure)
        return levels

    def _members(self, rows: Ints) -> tuple[Term, Ints]:
        """A tree that has the groups of some rows, and the place of each row's group in it."""
        members, count = self._group_of[rows], len(self.groups)
        if count > _FEW_GROUPS:
            used = np.bincount(members) > 0
            if len(own := used.nonzero()[0]) <= _MOST_PICKED * count:
                return arrays.take(self.tree, own), used.cumsum()[members] - 1
        return self.tree, members

    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        sides: dict[int, dict[int, int]] = defaultdict(dict)
        for row, bound, sign in zip(rows.tolist(), bounds.tolist(), self._signs[rows].tolist(), strict=True):
            sides[row % len(self.groups)][sign] = sign * bound
        keys = [(member, own.get(LOWER), own.get(UPPER)) for member, own in sides.items()]
        if new := [key for key in keys if key not in self._made]:
            tree = arrays.take(self.tree, np.array([member for member, *_ in new]))
            for key, measure in zip(new, arrays.unrolled(tree, len(new), self._problem.values), strict=True):
                bounded = Bounds(measure, *(None if end is None else constant(end) for end in key[1:]))
                self._made[key] = Constraint.of(self.kind.statement(bounded), self._problem.cells)
        return map(self._made.__getitem__, keys)

    def title(self) -> str:
        return f"{self.kind.name} bounds"


def bound_blocks(
    problem: Problem, families: Sequence[Family], start: int
) -> tuple[list[BoundBlock], list[dict[int, Ints]]]:
    """Blocks that hold each member of some families once, and for each family its literals on each side."""
    alike: dict[Hashable, list[tuple[int, Ints, Term]]] = defaultdict(list)
    for place, family in enumerate(families):
        check_deadline()
        for numbers, tree in arrays.pieces(family.tree, family.selection.count):
            alike[arrays.skeleton(tree), type(family.kind).statement].append((place, numbers, tree))
    blocks = []
    literals = [{side: np.full(each.selection.count, -1) for side in (UPPER, LOWER)} for each in families]
    for parts in map(alike.pop, list(alike)):
        check_deadline()
        counts = [len(numbers) for _, numbers, _ in parts]
        whole = arrays.concatenated([tree for *_, tree in parts], counts)
        # Rows are far quicker to sort as single items of bytes.
        rows = np.ascontiguousarray(np.concatenate(list(arrays.leaves(whole)), dtype=np.int64).T)
        items = rows.view(f"V{rows[0].nbytes}").ravel()
        _, first, members = np.unique(items, return_index=True, return_inverse=True)
        kind = families[parts[0][0]].kind
        blocks.append(BoundBlock(problem, kind, arrays.take(whole, first), len(first), start))
        for (place, numbers, _), own in zip(parts, np.split(members, np.cumsum(counts)[:-1]), strict=True):
            literals[place][UPPER][numbers] = start + own
            literals[place][LOWER][numbers] = start + own + len(first)
        start = blocks[-1].stop
    return blocks, literals

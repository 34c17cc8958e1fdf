"""The candidate bounds on measures, and the candidate conditions."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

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
from conacq.version_space.bias.block import Block

# It is quicker to judge all of a block's groups than to pick some, if they are few or most are wanted.
_FEW_GROUPS, _MOST_PICKED = 8, 0.8


class BoundBlock(Block):
    """A measure, as a `tree` with a row for each group. The upper bounds come first, and then the lower ones.

    It is `early` if an assignment can break a bound while some of the cells are empty.
    """

    def __init__(self, problem: Problem, kind: Kind, tree: Term, count: int, start: int) -> None:
        self._problem, self.kind, self.tree, self.start = problem, kind, tree, start
        self.groups, self._group_of = arrays.cells_of(tree, count), np.tile(np.arange(count), 2)
        self.early = any(part.op in GLOBALS for part in walk(tree))
        self._awaited = arrays.cells_of(tree, count, in_globals=False) if self.early else self.groups
        least, most = (np.broadcast_to(end, count).astype(np.int64) for end in reach(tree, *problem.ends))
        self.scopes = np.concatenate([self.groups, self.groups], dtype=np.int32)
        self.bottom, self.top = np.concatenate([least, -most]), np.concatenate([most, -least])
        self._signs = np.repeat([UPPER, LOWER], count)
        self.learned = np.zeros(2 * count, dtype=bool)
        self._made: dict[tuple[int, int | None, int | None], Constraint] = {}

    def literals(self, members: Ints, side: int) -> Ints:
        """The literals of some groups on one side."""
        return self.start + members + (0 if side == UPPER else len(self.groups))

    def levels(self, values: Ints, rows: Ints, filled_only: bool) -> Ints:
        empty = values == EMPTY
        if not empty.any():
            tree, _, places = self._members(rows)
            return np.asarray(evaluate(tree, values).take(places, axis=-1) * self._signs[rows])
        # A partial question is often small, so most groups need no look.
        early = self.early and not filled_only
        seen = (~empty.reshape(-1, values.shape[-1]).all(axis=0)).take(self.groups.T)
        reached = np.flatnonzero((seen.any(axis=0) if early else seen.all(axis=0))[self._group_of[rows]])
        levels = np.empty((*values.shape[:-1], len(rows)), dtype=np.int64)
        levels[...] = self.bottom[rows]
        if len(rows := rows[reached]):
            tree, members, places = self._members(rows)
            ends = reach(tree, *between(values, self._problem.ends))
            least, most = (end.take(places, axis=-1).astype(np.int64, copy=False) for end in ends)
            found = np.where(self._signs[rows] == UPPER, least, -most)
            if (awaited := (self._awaited if early else self.groups)[members]).min() != arrays.NO_CELL:
                found = np.where(
                    empty.take(awaited.T, axis=-1).any(axis=-2).take(places, axis=-1),
                    self.bottom[rows],
                    found,
                )
            levels[..., reached] = found
        return levels

    def _members(self, rows: Ints) -> tuple[Term, Ints | slice, Ints]:
        """The tree of some groups, their numbers, and the place of each row's group among them."""
        members, count = self._group_of[rows], len(self.groups)
        if count <= _FEW_GROUPS:
            return self.tree, slice(None), members
        used = np.zeros(count, dtype=bool)
        used[members] = True
        if len(own := used.nonzero()[0]) > _MOST_PICKED * count:
            return self.tree, slice(None), members
        places = np.empty(count, dtype=np.int64)
        places[own] = np.arange(len(own))
        return arrays.take(self.tree, own), own, places[members]

    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        sides: dict[int, dict[int, int]] = defaultdict(dict)
        for row, bound, sign in zip(rows.tolist(), bounds.tolist(), self._signs[rows].tolist(), strict=True):
            sides[row % len(self.groups)][sign] = sign * bound
        keys = [(member, own.get(LOWER), own.get(UPPER)) for member, own in sides.items()]
        if new := [key for key in keys if key not in self._made]:
            tree = arrays.take(self.tree, np.array([member for member, *_ in new]))
            for key, measure in zip(new, arrays.unrolled(tree, len(new), self._problem.values), strict=True):
                ends = (None if end is None else constant(end) for end in key[1:])
                self._made[key] = Constraint.of(
                    self.kind.statement(Bounds(measure, *ends)), self._problem.cells
                )
        return map(self._made.__getitem__, keys)

    def find(self, tree: Term) -> int | None:
        """The group whose measure is a tree of one row, if it is in this block."""
        if arrays.skeleton(tree) != arrays.skeleton(self.tree):
            return None
        rows = _rows(arrays.concatenated([self.tree, tree], [len(self.groups), 1]))
        return next(iter(np.flatnonzero(rows[:-1] == rows[-1]).tolist()), None)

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
    literals = [{side: np.full(each.selection.count, -1) for side in each.sides} for each in families]
    for parts in alike.values():
        check_deadline()
        counts = [len(numbers) for _, numbers, _ in parts]
        whole = arrays.concatenated([tree for *_, tree in parts], counts)
        _, first, members = np.unique(_rows(whole), return_index=True, return_inverse=True)
        blocks.append(
            block := BoundBlock(
                problem, families[parts[0][0]].kind, arrays.take(whole, first), len(first), start
            )
        )
        for (place, numbers, _), own in zip(parts, np.split(members, np.cumsum(counts)[:-1]), strict=True):
            for side, found in literals[place].items():
                found[numbers] = block.literals(own, side)
                block.learned[found[numbers] - start] = True
        start = block.stop
    return blocks, literals


def _rows(tree: Term) -> Ints:
    """Each row of a tree as one item, which can be sorted and compared."""
    rows = np.ascontiguousarray(np.concatenate(list(arrays.leaves(tree)), dtype=np.int64).T)
    return rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()

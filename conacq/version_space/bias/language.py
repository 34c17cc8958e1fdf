"""Choose the relations of a bias and the scopes of each, from the user's language or the default one."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, permutations, product
from operator import itemgetter

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas.algebra import differing_term
from conacq.formulas.checking import check_arithmetic, sorts
from conacq.formulas.definitions import rewrite_divisions
from conacq.formulas.functions import subsets
from conacq.formulas.parsing import about
from conacq.formulas.printing import printed
from conacq.formulas.term import SLOTS, Ints, Term, arity, is_positional, node, rewrite, slot
from conacq.rules.problem import COMPARISONS, Problem, parse_relation
from conacq.rules.writing import PLAIN
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.lattice import Lattice, basis, symmetries
from conacq.version_space.bias.relations import Order, RelationBlock, can_fail, canonical, is_least
from redundancy import PathRules

# The default language leaves a family out, or narrows it, past these sizes.
MOST_CELLS_FOR_ALL_PAIRS = 700
MOST_CELLS_IN_A_GROUP, MOST_PAIRS_IN_BLOCKS = 100, 300_000
MOST_PAIRS_TO_COMPARE = 100_000
MOST_CELLS_FOR_NEIGHBOURS = 30
MOST_VALUES_TO_EXCLUDE = 32
MOST_DIFFERENCES = 10_000

NEIGHBOURS = ("x == y + 1", "abs(x - y) == 1")
DIAGONALS = ("x + i != y + j", "x - i != y - j")
DIFFERENCES = ("abs(x - y) != abs(z - w)", "y - x != w - z")


class CellSort:
    """The cells that hold names, or numbers, and the `relations` that apply to them.

    If `named` is None it has all the cells, and the scopes that hold names and numbers together.
    """

    def __init__(self, problem: Problem, named: bool | None) -> None:
        self._problem, self.named = problem, named
        self.cells = np.arange(problem.size) if named is None else np.flatnonzero(problem.named == named)
        self._arrays = [array for array in problem.arrays if named in (None, array.named)]
        self.values = np.unique(np.concatenate([array.codes for array in self._arrays]))
        # The default language cannot relate each of very many cells to every other.
        self._is_narrowed = problem.broad and len(self.cells) > MOST_CELLS_FOR_ALL_PAIRS
        self.left_out: list[str] = []
        self.lattices: dict[int, Lattice] = {}
        self._has_default = problem.broad and named is not None
        relations = [*(self._default() if self._has_default else ()), *problem.relations]
        self.relations = list(filter(self._fittings, relations))
        self.basis = self.relations if named is None else basis(self.relations, self.values)

    def _fittings(self, relation: Term) -> list[tuple[bool, ...]]:
        """The ways to give names and numbers to the slots of a relation."""
        ways = product((False, True), repeat=arity(relation))
        wanted = {False, True} if self.named is None else {self.named}
        return [way for way in ways if set(way) == wanted and _fits(relation, way)]

    def _parse(self, texts: Sequence[str]) -> list[Term]:
        return [parse_relation(text, self._problem.codes) for text in texts]

    def _default(self) -> list[Term]:
        problem, relations = self._problem, self._parse(COMPARISONS)
        if self._is_narrowed and problem.scopes is None:
            self.left_out.append("relations between cells that share no row, column or block")
            if self._has_long_lines:
                self.left_out.append("relations other than != between cells that are not neighbours")
        if len(self.cells) <= MOST_CELLS_FOR_NEIGHBOURS and len(self.values) <= 256:
            relations += self._parse(NEIGHBOURS)
        if len(self.values) <= MOST_VALUES_TO_EXCLUDE:
            values = (problem.value(problem.cells[self.cells[0]], code) for code in self.values.tolist())
            relations += [node("!=", slot(0), problem.constant(value)) for value in values]
        else:
            self.left_out.append("rules that bar one value from one cell")
        return relations + self._parse(DIAGONALS)

    def count(self, relation: Term) -> int:
        """At most how many scopes a relation has. Raises `InputError` if its arithmetic could overflow."""
        ends = np.array([self.values[[0, -1]]] * len(SLOTS) + [[0, limits.CELLS]]).T
        bounded = rewrite(relation, lambda part: slot(len(SLOTS)) if part.op == "position" else part)
        with about("relation", printed(relation)):
            check_arithmetic(rewrite_divisions(bounded, ends), ends)
        pairs = product(self._pools(relation), _orders(relation, symmetries(relation, self.values)))
        return sum(math.comb(len(pool), max(order) + 1) for pool, order in pairs)

    def _scopes(self, relation: Term) -> Ints:
        pools, parts = self._pools(relation), [np.empty((0, arity(relation)), dtype=np.int64)]
        orders = _orders(relation, symmetries(relation, self.values))
        for size, order in product(set(map(len, pools)), orders):
            check_deadline()
            places = subsets(np.arange(size), max(order) + 1)[:, order]
            parts += [pool[places] for pool in pools if len(pool) == size]
        scopes = np.concatenate(parts)
        if self.named is None:
            fitting = self._problem.named[scopes][:, None] == self._fittings(relation)
            scopes = scopes[fitting.all(axis=2).any(axis=1)]
        return scopes

    def _pools(self, relation: Term) -> list[Ints]:
        """Sets of cells, such that each scope of the relation lies within one of them."""
        pools = self._within_scopes
        if self._problem.scopes is None and self._is_narrowed and arity(relation) > 1:
            pools = self._near
            is_plain = differing_term(relation) == PLAIN
            if arity(relation) == 2 and not is_plain and self._has_long_lines:
                pools = [pair for line in self._lines for pair in at_lag(line, 1)]
        return self._along_lines(pools) if is_positional(relation) else pools

    @cached_property
    def _within_scopes(self) -> list[Ints]:
        if self._problem.scopes is None:
            return [self.cells]
        return [np.intersect1d([cell.index for cell in scope], self.cells) for scope in self._problem.scopes]

    @cached_property
    def _lines(self) -> list[Ints]:
        slices = (selection for selection in self._problem.selections if selection.shape == "slice")
        return [np.intersect1d(group, self.cells) for each in slices for group in each.groups]

    @cached_property
    def _has_long_lines(self) -> bool:
        short = (line for line in self._lines if len(line) <= MOST_CELLS_IN_A_GROUP)
        return sum(math.comb(len(line), 2) for line in short) > MOST_PAIRS_TO_COMPARE

    @cached_property
    def _near(self) -> list[Ints]:
        """The user's groups, the slices, and as many shapes of block as fit, the squarest first."""
        groups, room = [], MOST_PAIRS_IN_BLOCKS
        for selection in (k for k in self._problem.selections if k.shape in ("given", "slice", "block")):
            own = [group for group in selection.groups if len(group) <= MOST_CELLS_IN_A_GROUP]
            if selection.shape == "block":
                room -= sum(math.comb(len(group), 2) for group in own)
            if room < 0:
                self.left_out.append(f"relations within {selection.phrase} and less usual blocks")
                break
            groups += [np.intersect1d(group, self.cells) for group in own]
        return groups

    def _along_lines(self, pools: Sequence[Ints]) -> list[Ints]:
        """What each pool has of each line along the last axis of an array, once."""
        parts: dict[tuple[int, ...], None] = {}
        for pool in pools:
            cells = (cell for index in pool.tolist() if (cell := self._problem.cells[index]).indices)
            for _, line in groupby(cells, key=lambda cell: cell.index - cell.position):
                parts[tuple(cell.index for cell in line)] = None
        return list(map(np.array, parts))

    def _differences(self) -> Iterator[Ints]:
        """Two pairs of cells along each list: any two or, if those are many, two of one lag."""
        for line in self._along_lines(self._within_scopes):
            if len((variable := self._problem.cells[line[0]].variable).shape) > 1:
                continue
            if math.comb(math.comb(len(line), 2), 2) <= MOST_DIFFERENCES // 5:
                yield subsets(subsets(line, 2), 2)
                continue
            sizes = np.cumsum([math.comb(len(line) - lag, 2) for lag in range(1, len(line))])
            most = int((sizes <= MOST_DIFFERENCES).sum())
            yield from (subsets(at_lag(line, lag), 2) for lag in range(1, most + 1))
            note = f"comparing the differences in {variable.name} at unequal lags"
            if most < len(sizes):
                note += f", and at lags over {most}" if most else ", and at equal lags"
            self.left_out.append(note)

    def place(self, start: int) -> list[RelationBlock]:
        """Make the `lattices`, and a block for each relation that can fail, numbered from `start`."""
        placed = {relation: self._scopes(relation) for relation in self.basis}
        if self._has_default and not self.named and (pairs := list(self._differences())):
            scopes = np.concatenate(pairs).reshape(-1, 4)
            placed |= {relation: scopes for relation in self._parse(DIFFERENCES) if relation not in placed}
        blocks = []
        for relation, scopes in placed.items():
            scopes = canonical(scopes, same := symmetries(relation, self.values))
            if len(scopes := scopes[can_fail(self._problem.cells, relation, scopes)]):
                blocks.append(RelationBlock(self._problem.cells, relation, same, scopes, start))
                start += len(scopes)
        for size in {block.arity for block in blocks if self.named is not None}:
            relations = [relation for relation in self.relations if arity(relation) == size]
            if (lattice := Lattice([k for k in blocks if k.arity == size], relations, self.values)).forms:
                self.lattices[size] = lattice
        return blocks

    def path_rules(self) -> Iterator[PathRules]:
        """R. It takes a table of all the pairs, which a narrowed language would leave nearly empty."""
        if 2 in self.lattices and not self._is_narrowed:
            domains = {id(array.codes): array.codes for array in self._arrays}
            owners = np.array([id(cell.codes) for cell in self._problem.cells])
            narrower = [(np.flatnonzero(owners == key), codes) for key, codes in domains.items()]
            yield from self.lattices[2].path_rules(self.cells, narrower)


def cell_sorts(problem: Problem) -> list[CellSort]:
    """The sorts of a problem's cells. Raises `InputError` if its language gives too many candidates."""
    named = sorted({array.named for array in problem.arrays})
    found = [CellSort(problem, each) for each in (named if len(named) == 1 else [*named, None])]
    counts = [(sort.count(relation), printed(relation)) for sort in found for relation in sort.basis]
    if (size := sum(count for count, _ in counts)) > limits.BIAS_SIZE:
        raise InputError(
            f"the language gives {size:,} candidates, past the limit of {limits.BIAS_SIZE:,}; "
            f"drop the relation {max(counts, key=itemgetter(0))[1]}, or list the scopes to consider"
        )
    return found


def _orders(relation: Term, same: Sequence[Order]) -> list[Order]:
    """The distinct ways to put cells in the slots. The pairs in ``f(x, y) != f(z, w)`` may share one."""
    orders = list(permutations(range(arity(relation))))
    if arity(relation) == 4 and differing_term(relation):
        orders += [(*a, *b) for a, b in product(permutations(range(3), 2), repeat=2) if set(a) != set(b)]
    return [order for order in orders if is_least(order, same)]


def at_lag(line: Ints, lag: int) -> Ints:
    """The pairs of a line's items that are `lag` apart, one a row."""
    return np.stack([line[:-lag], line[lag:]], axis=1)


def _fits(relation: Term, named: Sequence[bool]) -> bool:
    """Whether the slots that hold names are only tested for equality, with other names."""
    try:
        return bool(sorts(relation, np.array(named)))
    except InputError:
        return False

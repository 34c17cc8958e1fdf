"""All the candidates of a problem, numbered block by block."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from conacq.errors import InputError
from conacq.formulas.term import SLOTS, Bools, Ints, Term, arity
from conacq.kinds.kind import Family
from conacq.problems.constraint import Constraint, parts
from conacq.problems.selections import ESSENTIAL
from conacq.rules.problem import Problem
from conacq.rules.rule import never
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.bounds import BoundBlock, bound_blocks
from conacq.version_space.bias.families import family_of, language_families
from conacq.version_space.bias.language import cell_sorts
from conacq.version_space.bias.patterns import Pattern, bound_patterns, relation_patterns
from conacq.version_space.bias.relations import LiteralBlock, RelationBlock, canonical
from redundancy import Horn

B = TypeVar("B", bound=LiteralBlock)
_MOST_PLACED = 600_000  # literals in the patterns of one relation, but for those of the usual shapes
_MOST_VALUES = 1_000_000  # that are worked out at once


class Bias:
    """The literals of a problem. A set of them is a Boolean array, or a sorted array of their numbers.

    Attributes
    ----------
    relations, bounds, blocks
        The blocks of the relations, those of the measures, and both in the order of their literals.
    bottom, top
        The least and the greatest level (see `LiteralBlock`) of each literal.
    learned
        False for the side of a measure that is there only for a known constraint to bound.
    stated, given
        The bound that the known constraints put on each literal, which is its top if they put none, and
        whether they put one.
    listed, size
        The number of literals that the language lists, and with those that are fitted to some examples.
    left_out, curtailed
        What the language holds but is too large to try, each with whether it is a usual place for a rule,
        and whether a named language has lost such a place.
    """

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"the problem must be a Problem, not a {type(problem).__name__}")
        if never(problem) in problem.known:
            raise InputError("one of the known constraints can never hold")
        self.problem, self._sorts = problem, cell_sorts(problem)
        self.positions = np.array([cell.position for cell in problem.cells])
        self.relations: list[RelationBlock] = []
        self.bounds: list[BoundBlock] = []
        self._bound_patterns: list[Pattern] = []
        for sort in self._sorts:
            self.relations += sort.place(self._stop())
        self.lattices = {(sort.named, k): each for sort in self._sorts for k, each in sort.lattices.items()}
        families, left_out = language_families(problem)
        self.left_out = {note: True for sort in self._sorts for note in sort.left_out} | left_out
        self.curtailed = not problem.broad and any(left_out.values())
        known = list(parts(problem.known))
        given = self._add_known_relations(list(filter(_is_narrow, known)))
        wide = [(each, *family_of(each, problem)) for each in known if not _is_narrow(each)]
        literals = self._add_bounds([*families, *(family for _, family, _ in wide)])[len(families) :]
        for family in families:
            del vars(family)["tree"]  # The blocks have its rows now, so the cached copy only takes memory.
        self.stated = self.top.copy()
        self.stated[given] = 0
        for (constraint, _, bounds), sides in zip(wide, literals, strict=True):
            for side, bound in bounds.items():
                if bound < self.bottom[sides[side]]:
                    raise InputError(f"the known constraint {constraint} can never hold")
                np.minimum.at(self.stated, sides[side], min(bound, self.top.max()))
        self.given, self.listed = self.stated < self.top, self.size

    def _stop(self) -> int:
        return sum(len(block.scopes) for block in (*self.relations, *self.bounds))

    def _add_known_relations(self, atoms: Sequence[Constraint]) -> list[int]:
        """The literals of some relations. Those that the language lacks get blocks of their own."""
        given: list[int] = []
        missing: dict[tuple[Term, bool], list[list[int]]] = defaultdict(list)
        for atom in atoms:
            check_deadline()
            if (literals := self.literals_of(atom)) is None:
                missing[atom.relation, atom.cells[0].named].append([cell.index for cell in atom.cells])
            given += literals or []
        for (relation, _), scopes in missing.items():
            same = [tuple(range(arity(relation)))]
            own, start = canonical(np.array(scopes), same), self._stop()
            self.relations.append(RelationBlock(self.problem.cells, relation, same, own, start))
            given += range(start, self._stop())
        return given

    def _add_bounds(self, families: Sequence[Family]) -> list[dict[int, Ints]]:
        """Number the members of some families, and give the literals of each on each side."""
        blocks, literals = bound_blocks(self.problem, families, self._stop())
        self.bounds += blocks
        self._bound_patterns += bound_patterns(families, literals)
        self.blocks: list[LiteralBlock] = [*self.relations, *self.bounds]
        none = np.zeros(0, dtype=np.int64)
        bottom = np.concatenate([none, *(block.bottom for block in self.blocks)])
        top = np.concatenate([none, *(block.top for block in self.blocks)])
        # Each answer takes many passes over arrays of bounds, so those are as narrow as is safe.
        width = np.int32 if max(top.max(initial=0), -bottom.min(initial=0)) < 2**29 else np.int64
        self.bottom, self.top = cast(tuple[Ints, Ints], (bottom.astype(width), top.astype(width)))
        self.size = len(self.top)
        self.learned = np.arange(self.size) < sum(len(block.scopes) for block in self.relations)
        for pattern in self._bound_patterns:
            self.learned[pattern.literals] = True
        return literals

    def with_fitted(self, families: Sequence[Family]) -> "Bias":
        """The `listed` literals of this bias, and after them those of some fitted families."""
        other = copy(self)
        other.bounds = [block for block in self.bounds if block.stop <= self.listed]
        other._bound_patterns = [each for each in self._bound_patterns if each.literals[0] < self.listed]
        other._add_bounds(families)
        other.stated = np.append(self.stated[: self.listed], other.top[self.listed :])
        other.given = other.stated < other.top
        return other

    def listing(self, families: Sequence[Family]) -> "Bias":
        """This bias with some more families, all of it listed, so that no later fit changes the numbers."""
        other = copy(self)
        other.listed = self.size
        other = other.with_fitted(families)
        other.listed = other.size
        return other

    def split(self, literals: Ints, blocks: Sequence[B]) -> Iterator[tuple[B, Ints]]:
        """Some sorted literals, as the rows of each of some blocks."""
        ends = literals.searchsorted([end for block in blocks for end in (block.start, block.stop)]).tolist()
        for block, low, high in zip(blocks, ends[::2], ends[1::2], strict=True):
            if low < high:
                yield block, literals[low:high] - block.start

    def levels(self, values: Ints, literals: Ints, filled_only: bool = False) -> Ints:
        """For each assignment, the levels of some sorted literals. See `Evaluator`."""
        return Evaluator(self, literals).levels(values, filled_only)

    def broken(self, values: Ints, literals: Ints) -> Bools:
        """For each assignment, which of some sorted literals it breaks at their tightest."""
        levels = self.levels(values, literals)
        # The levels of relations alone come as flags.
        return cast(Bools, levels) if levels.dtype == bool else levels > self.bottom[literals]

    def block_of(self, literal: int) -> LiteralBlock:
        """The block that has a literal."""
        return self.blocks[bisect(self.blocks, literal, key=lambda block: block.stop)]

    def cells(self, literal: int) -> Ints:
        """The indices of a literal's cells, sorted."""
        block = self.block_of(literal)
        return np.array(sorted(set(block.scopes[literal - block.start].tolist())))

    def within(self, cells: Ints, literals: Ints, early: bool = False) -> Ints:
        """Those of some sorted literals that have no cell outside `cells`.

        With `early`, also the others that could be broken when only those cells are filled.
        """
        inside, found = np.zeros(self.problem.size, dtype=bool), [literals[:0]]
        inside[cells] = True
        for block, rows in self.split(literals, self.blocks):
            enough = np.any if early and block.early else np.all
            found.append(block.start + rows[enough(inside[block.scopes[rows]], axis=1)])
        return np.concatenate(found)

    def beside(self, literals: Ints) -> Ints:
        """For each of some literals of one pattern, a column of the relations on its cells, or -1."""
        block = self.block_of(literals[0])
        for lattice in self.lattices.values():
            if block in lattice.blocks and lattice.arity > 1:
                return lattice.literals(np.sort(block.scopes[literals - block.start], axis=1))
        return literals[None]

    def constraints(self, literals: Ints, bounds: Ints) -> list[Constraint]:
        """Some sorted literals at their bounds. Two bounds on one measure make one constraint."""
        return [
            constraint
            for block, rows in self.split(literals, self.blocks)
            for constraint in block.constraints(rows, bounds[literals.searchsorted(block.start + rows)])
        ]

    def constraint(self, literal: int, bound: int = 0) -> Constraint:
        """One literal at a bound."""
        block = self.block_of(literal)
        return next(block.constraints(np.array([literal - block.start]), np.array([bound])))

    def literals_of(self, atom: Constraint) -> list[int] | None:
        """The literals that make up a relation on some cells, or None if the relations here cannot say it."""
        scope = np.array([cell.index for cell in atom.cells])
        alike = [block for block in self.relations if block.arity == len(scope)]
        for block in sorted(alike, key=lambda block: block.relation != atom.relation):
            for order in block.orders:
                literal = int(block.find(scope[list(order)]))
                if literal >= 0 and Constraint(block.relation, tuple(atom.cells[k] for k in order)) == atom:
                    return [literal]
        lattice = self.lattices.get((atom.cells[0].named, len(scope)))
        if not lattice or not _is_narrow(atom) or (forms := lattice.decompose(atom.relation)) is None:
            return None
        found: list[int] = lattice.literals(scope)[forms].tolist()
        return None if -1 in found else found

    @property
    def patterns(self) -> list[Pattern]:
        """The rules that can be proposed."""
        return [*self.relation_patterns, *self._bound_patterns]

    @cached_property
    def relation_patterns(self) -> list[Pattern]:
        """The rules that can be proposed of relations alone."""
        found = []
        for block in self.relations:
            room = _MOST_PLACED
            for pattern in relation_patterns(self.problem, block):
                if (room := room - len(pattern.literals)) >= 0 or pattern.selection.shape in ESSENTIAL:
                    found.append(pattern)
        return found

    @cached_property
    def subsumption(self) -> Horn:
        """L: what follows on one scope."""
        return Horn([rules for lattice in self.lattices.values() for rules in lattice.local_rules()])

    @cached_property
    def rules(self) -> Horn:
        """R ∪ L: what follows on one scope, or across a third cell."""
        return Horn(self.subsumption.local, [rules for sort in self._sorts for rules in sort.path_rules()])


class Evaluator:
    """Works out the levels of some sorted `literals`. It pays to keep one that is used again and again."""

    def __init__(self, bias: Bias, literals: Ints) -> None:
        self.literals, parts = literals, list(bias.split(literals, bias.blocks))
        self._parts = [block.evaluator(rows) for block, rows in parts]
        widest = max((len(rows) * block.scopes.shape[1] for block, rows in parts), default=0)
        self.batch = _MOST_VALUES // (len(literals) + widest + bias.problem.size) + 1

    def batches(self, count: int) -> list[slice]:
        """Cut `count` assignments into runs whose levels take little memory."""
        return [slice(start, start + self.batch) for start in range(0, count or 1, self.batch)]

    def levels(self, values: Ints, filled_only: bool = False) -> Ints:
        """For each assignment, the levels that its filled cells give.

        A half-filled Sum or Count has the level that every completion reaches, unless `filled_only`.
        """
        check_deadline()
        if values.ndim > 1 and len(values) > self.batch:
            return np.concatenate([self.levels(values[k], filled_only) for k in self.batches(len(values))])
        parts = [levels(values, filled_only) for levels in self._parts]
        return np.concatenate(parts, axis=-1) if parts else np.zeros((*values.shape[:-1], 0), dtype=np.int64)


def _is_narrow(constraint: Constraint) -> bool:
    """Whether it is a relation that a language could have."""
    return constraint.is_relation and len(constraint.cells) <= len(SLOTS)

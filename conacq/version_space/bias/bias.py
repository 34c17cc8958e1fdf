"""All the candidates of a problem, numbered block by block."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from conacq.errors import InputError
from conacq.formulas.arrays import pieces
from conacq.formulas.term import SLOTS, Bools, Ints, Term, arity
from conacq.kinds.kind import Family
from conacq.problems.constraint import Constraint, parts
from conacq.rules.problem import Problem
from conacq.rules.rule import never
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.block import Block
from conacq.version_space.bias.bounds import BoundBlock, bound_blocks
from conacq.version_space.bias.families import family_of, language_families
from conacq.version_space.bias.language import Language
from conacq.version_space.bias.lattice import Lattice
from conacq.version_space.bias.patterns import Pattern, bound_patterns, relation_patterns
from conacq.version_space.bias.relations import RelationBlock, canonical
from redundancy import Horn, LocalRules

B = TypeVar("B", bound=Block)


class Bias:
    """The literals of a problem. A set of them is a Boolean array, or a sorted array of their numbers.

    Attributes
    ----------
    bottom, top
        The least and the greatest level (see `Block`) of each literal.
    stated, given
        The bound that the known constraints put on each literal, which is its top if they put none, and
        whether they put one.
    listed
        The number of literals that the language lists. Those after them are fitted to some examples.
    left_out, curtailed
        What the language holds but is too large to try, each with whether it is a usual place for a rule,
        and whether a named language has lost such a place.
    """

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"the problem must be a Problem, not a {type(problem).__name__}")
        if never(problem) in problem.known:
            raise InputError("one of the known constraints can never hold")
        self.problem = problem
        self.positions = np.array([cell.position for cell in problem.cells])
        self.relations: list[RelationBlock] = []
        self.bounds: list[BoundBlock] = []
        self._language = language = Language(problem)
        for relation, symmetries, scopes in language.placed:
            self.relations.append(RelationBlock(problem.cells, relation, symmetries, scopes, self.size))
        self.lattices: dict[tuple[bool | None, int], Lattice] = {}
        for sort in language.sorts:
            for size in range(1, len(SLOTS) + 1):
                blocks = [block for block in self.relations if self.sort_of(block) == (sort.named, size)]
                relations = [relation for relation in sort.relations if arity(relation) == size]
                if blocks:
                    self.lattices[sort.named, size] = Lattice(blocks, relations, sort.values)
        self._add_known_relations()
        families, left_out = language_families(problem)
        self.left_out = dict.fromkeys(language.left_out, True) | left_out
        self.curtailed = not problem.broad and any(left_out.values())
        self._bound_patterns: list[Pattern] = []
        self.stated = np.zeros(0, dtype=np.int64)
        wide = (each for each in parts(problem.known) if not _is_narrow(each))
        self._add_bounds([*families, *(family_of(each, problem)[0] for each in wide)])
        for constraint in problem.known:
            check_deadline()
            for literal, bound in (self.bounds_of(constraint) or {}).items():
                if bound < self.bottom[literal]:
                    raise InputError(f"the known constraint {constraint} can never hold")
                self.stated[literal] = min(self.stated[literal], bound)
        self.given, self.listed = self.stated < self.top, self.size

    @property
    def blocks(self) -> list[Block]:
        return [*self.relations, *self.bounds]

    @property
    def size(self) -> int:
        return (self.bounds or self.relations)[-1].stop if self.bounds or self.relations else 0

    @property
    def only_relations(self) -> bool:
        """Whether every candidate is a relation on a few cells."""
        return not self.bounds

    def with_fitted(self, families: Sequence[Family]) -> "Bias":
        """The `listed` literals of this bias, and after them those of some fitted families."""
        other = copy(self)
        other.bounds = [block for block in self.bounds if block.stop <= self.listed]
        other._bound_patterns = [each for each in self._bound_patterns if each.literals[0] < self.listed]
        other.stated = self.stated[: self.listed]
        other._add_bounds(families)
        other.given = other.stated < other.top
        return other

    def _add_bounds(self, families: Sequence[Family]) -> None:
        blocks, literals = bound_blocks(self.problem, families, self.size)
        self.bounds = [*self.bounds, *blocks]
        self._bound_patterns = [*self._bound_patterns, *bound_patterns(families, literals)]
        none = np.zeros(0, dtype=np.int64)
        self.bottom = np.concatenate([none, *(block.bottom for block in self.blocks)])
        self.top = np.concatenate([none, *(block.top for block in self.blocks)])
        self.learned = np.concatenate([none > 0, *(block.learned for block in self.blocks)])
        self.stated = np.concatenate([self.stated, self.top[len(self.stated) :]])
        self._stops = np.array([block.stop for block in self.blocks], dtype=np.int64)

    def _add_known_relations(self) -> None:
        missing: dict[tuple[Term, bool], list[list[int]]] = defaultdict(list)
        for atom in filter(_is_narrow, parts(self.problem.known)):
            check_deadline()
            if self._relation_literals(atom) is None:
                missing[atom.relation, atom.cells[0].named].append([cell.index for cell in atom.cells])
        for (relation, _), scopes in missing.items():
            same = (tuple(range(arity(relation))),)
            self.relations.append(
                RelationBlock(
                    self.problem.cells, relation, same, canonical(np.array(scopes), same), self.size
                )
            )

    def sort_of(self, block: RelationBlock) -> tuple[bool | None, int]:
        """Whether a block is over names (None if also over numbers), and its arity."""
        named = {self.problem.cells[index].named for index in block.scopes[0]}
        return (named.pop() if len(named) == 1 else None), block.arity

    def split(self, literals: Ints, blocks: Sequence[B]) -> Iterator[tuple[B, Ints]]:
        """Some sorted literals, as the rows of each of some blocks."""
        ends = literals.searchsorted([end for block in blocks for end in (block.start, block.stop)]).tolist()
        for block, low, high in zip(blocks, ends[::2], ends[1::2], strict=True):
            if low < high:
                yield block, literals[low:high] - block.start

    def levels(self, values: Ints, literals: Ints, filled_only: bool = False) -> Ints:
        """For each assignment, the levels that its filled cells give to some sorted literals.

        A half-filled Sum or Count has the level that every completion reaches, unless `filled_only`.
        """
        check_deadline()
        parts = [block.levels(values, rows, filled_only) for block, rows in self.split(literals, self.blocks)]
        return np.concatenate(parts, axis=-1) if parts else np.zeros((*values.shape[:-1], 0), dtype=np.int64)

    def broken(self, values: Ints, literals: Ints, filled_only: bool = False) -> Bools:
        """For each assignment, which of some sorted literals it breaks at their tightest."""
        levels = self.levels(values, literals, filled_only)
        # The levels of relations alone come as flags.
        return cast(Bools, levels) if levels.dtype == bool else levels > self.bottom[literals]

    def batches(self, count: int, literals: Ints) -> Iterator[slice]:
        """Cut `count` assignments into runs that `levels` can judge on some literals in little memory."""
        gathered = sum(block.groups.size for block, _ in self.split(literals, self.bounds))
        step = max(1, 500_000 // (len(literals) + gathered + len(self.positions)))
        return (slice(start, start + step) for start in range(0, count, step))

    def block_of(self, literal: int) -> Block:
        return self.blocks[self._stops.searchsorted(literal, side="right")]

    def cells(self, literal: int) -> Ints:
        """The indices of a literal's cells, sorted."""
        block = self.block_of(literal)
        return np.array(sorted(set(block.scopes[literal - block.start].tolist())))

    def within(self, cells: Ints, literals: Ints) -> Ints:
        """Those of some sorted literals that have no cell outside `cells`."""
        inside = np.zeros(len(self.problem.cells), dtype=bool)
        inside[cells] = True
        parts = [
            b.start + rows[inside[b.scopes[rows]].all(axis=1)]
            for b, rows in self.split(literals, self.blocks)
        ]
        return np.concatenate([literals[:0], *parts])

    def any_within(self, groups: Sequence[Ints], literals: Ints) -> Bools:
        """For each of some groups of cells, whether one of some sorted literals has no cell outside it."""
        firsts = np.concatenate(
            [literals[:0], *(b.scopes[rows, 0] for b, rows in self.split(literals, self.blocks))]
        )
        order = np.argsort(firsts)
        by_cell = np.split(literals[order], firsts[order].searchsorted(np.arange(1, len(self.positions))))
        near = (np.sort(np.concatenate([literals[:0], *(by_cell[k] for k in cells)])) for cells in groups)
        return np.array(
            [len(own) and len(self.within(cells, own)) for cells, own in zip(groups, near, strict=True)],
            dtype=bool,
        )

    def touched(self, cells: Ints, literals: Ints) -> Ints:
        """Those of some sorted literals that could be broken when only `cells` are filled."""
        early = [block for block in self.bounds if block.early]
        parts = [
            b.start + rows[np.isin(b.scopes[rows], cells).any(axis=1)]
            for b, rows in self.split(literals, early)
        ]
        return np.unique(np.concatenate([self.within(cells, literals), *parts]))

    def constraints(self, literals: Ints, bounds: Ints) -> list[Constraint]:
        """Some sorted literals at their bounds. Two bounds on one measure make one constraint."""
        return [
            constraint
            for block, rows in self.split(literals, self.blocks)
            for constraint in block.constraints(rows, bounds[literals.searchsorted(block.start + rows)])
        ]

    def constraint(self, literal: int, bound: int = 0) -> Constraint:
        block = self.block_of(literal)
        return next(block.constraints(np.array([literal - block.start]), np.array([bound])))

    def bounds_of(self, constraint: Constraint) -> dict[int, int] | None:
        """The literals that make up a constraint, each with its bound, or None if the bias cannot say it."""
        found: dict[int, int] = {}
        for part in constraint.parts():
            own = self._relation_literals(part) if _is_narrow(part) else self._bounds_of_wide(part)
            if own is None:
                return None
            found |= own if isinstance(own, dict) else dict.fromkeys(own, 0)
        return found

    def _bounds_of_wide(self, constraint: Constraint) -> dict[int, int] | None:
        family, bounds = family_of(constraint, self.problem)
        ((_, tree),) = pieces(family.tree, 1)
        for block in self.bounds:
            if (member := block.find(tree)) is not None:
                return {int(block.literals(np.array(member), side)): bound for side, bound in bounds.items()}
        return None

    def _relation_literals(self, atom: Constraint) -> list[int] | None:
        scope = np.array([[cell.index for cell in atom.cells]])
        alike = [block for block in self.relations if block.arity == len(atom.cells)]
        for block in sorted(alike, key=lambda block: block.relation != atom.relation):
            for order in block.distinct_orders():
                literal = int(block.find(scope[:, order])[0])
                if literal >= 0 and Constraint(block.relation, tuple(atom.cells[k] for k in order)) == atom:
                    return [literal]
        lattice = self.lattices.get((atom.cells[0].named, len(atom.cells)))
        forms = lattice.decompose(atom.relation) if lattice and lattice.forms else None
        if lattice is None or forms is None:
            return None
        found: list[int] = lattice.literals(scope)[forms].ravel().tolist()
        return None if -1 in found else found

    @property
    def patterns(self) -> list[Pattern]:
        """The rules that can be proposed."""
        return [*self.relation_patterns, *self._bound_patterns]

    @cached_property
    def relation_patterns(self) -> list[Pattern]:
        return list(relation_patterns(self.problem, self.relations))

    @cached_property
    def local_rules(self) -> list[LocalRules]:
        return [rules for lattice in self.lattices.values() for rules in lattice.local_rules()]

    @cached_property
    def subsumption(self) -> Horn:
        """L: what follows on one scope."""
        return Horn(self.local_rules)

    @cached_property
    def rules(self) -> Horn:
        """R ∪ L: what follows on one scope, or across a third cell."""
        parts = list(self.subsumption.parts)
        for sort in self._language.sorts:
            # The rules along paths take a table of all pairs, which a narrowed language leaves nearly empty.
            if (lattice := self.lattices.get((sort.named, 2))) and not self._language.narrows(sort.cells):
                domains: dict[int, list[int]] = {}
                for index in sort.cells.tolist():
                    domains.setdefault(id(self.problem.cells[index].codes), []).append(index)
                narrower = [(np.array(own), self.problem.cells[own[0]].codes) for own in domains.values()]
                parts += lattice.path_rules(sort.cells, [pool for pool in narrower if len(pool[0]) > 2])
        return Horn(parts)


def _is_narrow(constraint: Constraint) -> bool:
    """Whether it is a relation that a language could have."""
    return constraint.is_relation and len(constraint.cells) <= len(SLOTS)

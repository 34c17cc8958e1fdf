"""All the candidates of a problem, numbered block by block, with the chains of bounds last."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from conacq.constraints import AllDifferent, Atom, Constraint, Tally, violations
from conacq.errors import InputError
from conacq.problems.expression import Bools, Expr, Ints, arity, differ
from conacq.rules.problem import Problem
from conacq.version_space.bias.blocks import Block, canonical
from conacq.version_space.bias.chains import Chains
from conacq.version_space.bias.groupings import Grouping, groupings
from conacq.version_space.bias.language import Language
from conacq.version_space.bias.lattice import Lattice
from redundancy import ChainRules, Horn, LocalRules


class Bias:
    """The literals of a problem. A set of them is a Boolean array, or a sorted array of their numbers."""

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"the problem must be a Problem, not a {type(problem).__name__}")
        self.problem = problem
        self.positions = np.array([cell.position for cell in problem.cells])
        self.blocks: list[Block] = []
        self._language = language = Language(problem)
        for relation, symmetries, scopes in language.placed:
            self.blocks.append(Block(relation, symmetries, scopes, self.narrow))
        self.lattices: dict[tuple[bool | None, int], Lattice] = {}
        for sort in language.sorts:
            for size in range(1, 5):
                blocks = [block for block in self.blocks if self.sort_of(block) == (sort.named, size)]
                relations = [relation for relation in sort.relations if arity(relation) == size]
                if blocks:
                    self.lattices[sort.named, size] = Lattice(blocks, relations, sort.values)
        self._make_room_for_known()
        self.chains = Chains(problem, self.narrow)
        self.size = self.narrow + len(self.chains.chain_of)
        self.notes = language.notes + self.chains.notes
        self.given = np.zeros(self.size, dtype=bool)
        for constraint in problem.known:
            if (literals := self.literals(constraint)) is None:
                raise InputError(f"the known constraint {constraint} can never hold")
            self.given[literals] = True

    @property
    def narrow(self) -> int:
        """The number of literals of fixed arity. The bounds on sums and counts come after them."""
        return self.blocks[-1].stop if self.blocks else 0

    def sort_of(self, block: Block) -> tuple[bool | None, int]:
        """Whether a block is over names (None if also over numbers), and its arity."""
        named = {self.problem.cells[index].named for index in block.scopes[0]}
        return (named.pop() if len(named) == 1 else None), block.arity

    def _make_room_for_known(self) -> None:
        missing: dict[tuple[Expr, bool], list[Ints]] = {}
        for constraint in self.problem.known:
            if not isinstance(constraint, Tally) and self.literals(constraint) is None:
                relation, scopes = _as_scopes(constraint)
                missing.setdefault((relation, constraint.cells[0].named), []).append(scopes)
        for (relation, _), parts in missing.items():
            unchanged = (tuple(range(arity(relation))),)
            self.blocks.append(
                Block(relation, unchanged, canonical(np.concatenate(parts), unchanged), self.narrow)
            )

    def split(self, literals: Ints) -> Iterator[tuple[Block, Ints]]:
        """The literals of fixed arity among some sorted ones, as the rows of each block."""
        for block in self.blocks:
            low, high = np.searchsorted(literals, (block.start, block.stop))
            if low < high:
                yield block, literals[low:high] - block.start

    def broken(self, values: Ints, literals: Ints, filled_only: bool = False) -> Bools:
        """For each assignment, which of some sorted literals its filled cells break.

        A half-filled Sum or Count is broken if no completion could satisfy it, unless `filled_only`.
        """
        parts = [np.zeros((*values.shape[:-1], 0), dtype=bool)]
        for block, rows in self.split(literals):
            scopes = block.scopes if len(rows) == len(block.scopes) else block.scopes[rows]
            parts.append(violations(block.relation, scopes, self.positions, values))
        wide = literals[np.searchsorted(literals, self.narrow) :]
        if len(wide):
            parts.append(self.chains.broken(values, wide, filled_only))
        return np.concatenate(parts, axis=-1)

    def batches(self, count: int, literals: int) -> Iterator[slice]:
        """Cut `count` assignments into runs that `broken` can judge on so many literals in little memory."""
        width = literals + len(self.problem.cells) * (1 + 2 * len(self.chains.measures)) + len(self.chains)
        step = max(1, 500_000 // width)
        return (slice(start, start + step) for start in range(0, count, step))

    def block_of(self, literal: int) -> Block:
        return next(block for block in self.blocks if literal < block.stop)

    def cells(self, literal: int) -> Ints:
        """The indices of a literal's cells, sorted."""
        if literal >= self.narrow:
            return np.array(
                self.chains.groups[self.chains.group[self.chains.chain_of[literal - self.narrow]]]
            )
        block = self.block_of(literal)
        return np.array(sorted(set(block.scopes[literal - block.start].tolist())))

    def within(self, cells: Ints, literals: Ints) -> Ints:
        """Those of some sorted literals that can be broken when only `cells` are filled."""
        inside = np.zeros(len(self.problem.cells), dtype=bool)
        inside[cells] = True
        parts = [
            block.start + rows[inside[block.scopes[rows]].all(axis=1)] for block, rows in self.split(literals)
        ]
        wide = literals[np.searchsorted(literals, self.narrow) :]
        if len(wide):
            chains = self.chains.chain_of[wide - self.narrow]
            parts.append(wide[self.chains.room(inside)[chains] > wide - self.chains.first[chains]])
        return np.concatenate([literals[:0], *parts])

    def constraint(self, literal: int) -> Atom | Tally:
        if literal >= self.narrow:
            return self.chains.tally(literal)
        block = self.block_of(literal)
        return Atom(block.relation, tuple(self.problem.cells[k] for k in block.scopes[literal - block.start]))

    def literals(self, constraint: Constraint) -> Ints | None:
        """The literals whose conjunction is the constraint, or None if the bias cannot say it."""
        if isinstance(constraint, Tally):
            bounds = self.chains.literals(constraint)
            return None if bounds is None else np.array(bounds, dtype=np.int64)
        relation, scopes = _as_scopes(constraint)
        for block in self.blocks:
            if block.relation == relation and ((found := block.find(scopes)) >= 0).all():
                return found
        lattice = self.lattices.get((constraint.cells[0].named, arity(relation)))
        forms = lattice.decompose(relation) if lattice and lattice.forms else None
        if lattice is None or forms is None:
            return None
        found = lattice.literals(scopes)[forms].ravel()
        return found if (found >= 0).all() else None

    @cached_property
    def groupings(self) -> list[Grouping]:
        return [grouping for block in self.blocks for grouping in groupings(self.problem, block)]

    @cached_property
    def local_rules(self) -> list[LocalRules]:
        return [rules for lattice in self.lattices.values() for rules in lattice.local_rules()]

    @cached_property
    def subsumption(self) -> Horn:
        """L: what follows on one scope."""
        chains = ChainRules(np.arange(self.narrow, self.size), self.chains.first[self.chains.chain_of])
        return Horn([*self.local_rules, *([chains] if len(self.chains) else [])])

    @cached_property
    def rules(self) -> Horn:
        """R ∪ L: what follows on one scope, or across a third cell."""
        parts = list(self.subsumption.parts)
        for sort in self._language.sorts:
            if lattice := self.lattices.get((sort.named, 2)):
                domains: dict[int, list[int]] = {}
                for index in sort.cells.tolist():
                    domains.setdefault(id(self.problem.cells[index].codes), []).append(index)
                narrower = [(np.array(own), self.problem.cells[own[0]].codes) for own in domains.values()]
                parts += lattice.path_rules(sort.cells, [pool for pool in narrower if len(pool[0]) > 2])
        return Horn(parts)


def _as_scopes(constraint: Atom | AllDifferent) -> tuple[Expr, Ints]:
    if isinstance(constraint, Atom):
        return constraint.relation, np.array([[cell.index for cell in constraint.cells]])
    items = np.array([[cell.index for cell in scope] for scope in constraint.scopes])
    first, second = np.triu_indices(len(items), 1)
    return differ(constraint.term), np.hstack([items[first], items[second]])

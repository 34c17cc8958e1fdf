"""Apply Horn rules to an array of truth values, without ever listing all their ground instances.

Literals are indices into that array. In a table of literals, -1 stands for one that does not exist; the
array is padded with a false entry for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from redundancy.derive import Body

Bools = NDArray[np.bool_]
Literals = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class LocalRules:
    """Rules within one scope. ``literals[table]`` holds that table's literal for each scope."""

    literals: Literals
    rules: Sequence[tuple[Body, int]]

    def _firing(self, true: Bools) -> Iterator[tuple[Body, int, Bools]]:
        state = true[self.literals]
        present = list(np.asarray(state.any(axis=1)))
        for body, head in self.rules:
            if all(present[table] for table in body):
                yield body, head, np.logical_and.reduce(state[list(body)])

    def heads(self, true: Bools) -> Iterator[Literals]:
        """The heads of the rules whose bodies are true."""
        return (self.literals[head, scopes] for _, head, scopes in self._firing(true))

    def broken(self, true: Bools) -> Iterator[tuple[Body, int]]:
        """Ground rules with a true body and a false head: at least one for each such head."""
        for body, head, scopes in self._firing(true):
            scopes &= ~true[self.literals[head]] & (self.literals[head] >= 0)
            for column in self.literals[:, scopes].T.tolist():
                yield tuple(column[table] for table in body), column[head]

    def closed_sets(self, fixed: Bools, free: Bools) -> int:
        """In how many ways `free` literals can be added to the `fixed` ones so that no rule adds another."""
        bits = 1 << np.arange(len(self.literals))
        masks = np.stack([bits @ np.append(flags, False)[self.literals] for flags in (fixed, free)])
        product = 1
        for (base, choice), scopes in zip(*np.unique(masks.T, axis=0, return_counts=True), strict=True):
            sets = np.array([base])
            for bit in bits[bits & choice > 0]:
                sets = np.concatenate([sets, sets | bit])
            for body, head in self.rules:
                if choice & bits[head]:
                    needed = bits[list(body)].sum()
                    sets = sets[(sets & needed != needed) | (sets & bits[head] > 0)]
            product *= len(sets) ** int(scopes)
        return product


@dataclass(frozen=True)
class PathRules:
    """Rules along paths of two edges. ``literals[table, a, b]`` is that table's literal on the edge a, b."""

    literals: Literals
    rules: Sequence[tuple[Body, Body, int]]

    def _firing(self, true: Bools) -> Iterator[tuple[Body, Body, int, Bools]]:
        state = true[self.literals]
        sides: dict[Body, NDArray[np.float32] | None] = {}
        for left, right, head in self.rules:
            for body in (left, right):
                if body not in sides:
                    edges = state[body[0]] & state[body[-1]]
                    sides[body] = edges.astype(np.float32) if edges.any() else None
            first, second = sides[left], sides[right]
            if first is not None and second is not None:
                yield left, right, head, first @ second > 0

    def heads(self, true: Bools) -> Iterator[Literals]:
        """The heads of the rules whose bodies are true."""
        return (self.literals[head][ends] for _, _, head, ends in self._firing(true))

    def broken(self, true: Bools) -> Iterator[tuple[Body, int]]:
        """Ground rules with a true body and a false head: at least one for each such head."""
        for left, right, head, ends in self._firing(true):
            a, c = np.nonzero(ends & ~true[self.literals[head]] & (self.literals[head] >= 0))
            if len(a):
                sides = [self.literals[k, a] for k in left] + [self.literals[k].T[c] for k in right]
                middle = true[np.array(sides)].all(axis=0).argmax(axis=1)
                bodies = np.array(sides)[:, np.arange(len(a)), middle].T.tolist()
                yield from zip(map(tuple, bodies), self.literals[head, a, c].tolist(), strict=True)


@dataclass(frozen=True)
class Horn:
    """Several sets of rules over the same literals."""

    local: Sequence[LocalRules]
    paths: Sequence[PathRules] = ()

    def derivable(self, true: Bools) -> Bools:
        """The literals that one rule derives from true ones."""
        padded, derived = np.append(true, False), np.zeros(len(true) + 1, dtype=bool)
        for part in self._parts():
            for heads in part.heads(padded):
                derived[heads] = True
        return derived[:-1]

    def closure(self, true: Bools) -> Bools:
        """The true literals, and all that the rules derive from them."""
        while ((derived := self.derivable(true)) & ~true).any():
            true = true | derived
        return true

    def broken(self, true: Bools) -> list[tuple[Body, int]]:
        """Ground rules with a true body and a false head. There is none only if `true` is closed."""
        padded = np.append(true, False)
        bodies = {head: body for part in self._parts() for body, head in part.broken(padded)}
        return [(body, head) for head, body in bodies.items()]

    def _parts(self) -> list[LocalRules | PathRules]:
        return [*self.local, *self.paths]

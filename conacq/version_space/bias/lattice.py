"""The literals that can stand on one scope, and the rules L and R that their truth tables give."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from conacq.formulas.term import Bools, Ints, Term, arity
from conacq.version_space.bias.relations import RelationBlock, canonical
from conacq.version_space.bias.tables import (
    LARGEST_TABLE,
    Order,
    factors,
    orders,
    reordered,
    table,
    table_values,
)
from redundancy import LocalRules, PathRules, local_rules, path_rules

# Past these sizes no more rules are derived. They stay sound, and a solver settles what they leave open.
MOST_FORMS = 16
MOST_VALUES_FOR_PATHS = 256


class Lattice:
    """The *forms* of some blocks of one arity: each block, with each distinct order of a scope's cells."""

    def __init__(self, blocks: Sequence[RelationBlock], relations: Sequence[Term], values: Ints) -> None:
        self.arity = blocks[0].arity
        self._blocks, self._domain = blocks, values
        listed = [*relations, *(block.relation for block in blocks)]
        largest = MOST_VALUES_FOR_PATHS**2 if self.arity == 2 else LARGEST_TABLE // 10
        self._values, self._relations = table_values(list(dict.fromkeys(listed)), values, largest)
        self.forms: list[tuple[RelationBlock, Order]] = []
        for block in blocks:
            if block.relation in self._relations and len(self.forms + block.distinct_orders()) <= MOST_FORMS:
                self.forms += [(block, order) for order in block.distinct_orders()]
        self._tables = self._tabulate(self._values)

    def _tabulate(self, values: Ints) -> list[Bools]:
        return [reordered(table(block.relation, values), order) for block, order in self.forms]

    def literals(self, scopes: Ints) -> Ints:
        """The literal of each form on each scope, or -1."""
        return np.array([block.find(scopes[..., order]) for block, order in self.forms], dtype=np.int32)

    def local_rules(self) -> Iterator[LocalRules]:
        if self.forms and (rules := local_rules(np.array(self._tables))):
            scopes = np.sort(np.concatenate([block.scopes for block in self._blocks]), axis=1)
            distinct = scopes[(np.diff(scopes, axis=1) > 0).all(axis=1)]
            yield LocalRules(self.literals(canonical(distinct, [tuple(range(self.arity))])), rules)

    def path_rules(self, cells: Ints, narrower: Sequence[tuple[Ints, Ints]]) -> Iterator[PathRules]:
        """The rules for all `cells`, and the further ones for each (cells, values) with a smaller domain."""
        if self.arity != 2 or not self.forms:
            return
        general = path_rules(np.array(self._tables))
        pools = [(cells, general)]
        for own, values in narrower:
            if len(values) < min(len(self._domain), len(self._values)):
                pools.append(
                    (own, [r for r in path_rules(np.array(self._tabulate(values))) if r not in general])
                )
        for own, rules in pools:
            if rules and len(own) > 2:
                yield PathRules(self.literals(np.stack(np.meshgrid(own, own, indexing="ij"), axis=-1)), rules)

    def decompose(self, relation: Term) -> list[int] | None:
        """The forms whose conjunction is the relation, if there are such."""
        alike = [*(block.relation for block, _ in self.forms), relation]
        values, tabulated = table_values(alike, self._domain, LARGEST_TABLE)
        if arity(relation) != self.arity or len(tabulated) < len(alike):
            return None
        return factors(table(relation, values), self._tabulate(values))

    @cached_property
    def _spellings(self) -> list[tuple[frozenset[int], Term, Order]]:
        found = []
        for order in orders(self.arity):
            for relation in self._relations:
                parts = factors(reordered(table(relation, self._values), order), self._tables)
                if parts:
                    found.append((frozenset(parts), relation, order))
        return found

    def spell(self, needed: set[int], true: set[int]) -> list[tuple[frozenset[int], Term, Order]]:
        """The fewest, strongest relations that say all `needed` forms and only `true` ones."""
        fitting = [spelling for spelling in self._spellings if spelling[0] <= true]
        chosen = []
        while fitting := [spelling for spelling in fitting if spelling[0] & needed]:
            chosen.append(max(fitting, key=lambda spelling: (len(spelling[0] & needed), len(spelling[0]))))
            needed = needed - chosen[-1][0]
        return chosen

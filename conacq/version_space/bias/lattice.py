"""The truth tables of relations, and what they show: symmetries, conjunctions, and the rules L and R."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from math import factorial

import numpy as np

from conacq.formulas.algebra import normal, only_compares
from conacq.formulas.evaluation import holds
from conacq.formulas.term import Bools, Ints, Term, arity, is_positional, rename
from conacq.version_space.bias.relations import Order, RelationBlock, canonical
from redundancy import LocalRules, PathRules, local_rules, path_rules

# Past these sizes no more rules are derived. They stay sound, and a solver settles what they leave open.
LARGEST_TABLE = 2_000_000
MOST_FORMS = 16
MOST_VALUES_FOR_PATHS = 256
_ORDER_SAMPLE = 5  # enough values for three variables to stand in every order, with room between them


def _tabulable(relations: Sequence[Term], values: Ints, largest: int) -> tuple[Ints, list[Term]]:
    """Values to tabulate relations of one arity on, and the relations for which those values tell all.

    If the domain would give a table of more than `largest` entries, only the relations that depend on
    nothing but order are left. A few values stand for all in those.
    """
    fixed = [relation for relation in relations if not is_positional(relation)]
    if all(map(only_compares, fixed)) or len(values) ** arity(fixed[0]) > largest:
        return values[:_ORDER_SAMPLE], list(filter(only_compares, fixed))
    return values, fixed


def _tables(relation: Term, values: Ints) -> dict[Order, Bools]:
    """For each order, the truth of the relation on ``s[order]``, for all tuples ``s`` of `values`."""
    axes = np.ix_(*[values] * arity(relation))
    truth = np.broadcast_to(holds(relation, axes), (len(values),) * len(axes))
    return {order: truth.transpose(np.argsort(order)) for order in permutations(range(len(axes)))}


def _table(relation: Term, values: Ints) -> Bools:
    return next(iter(_tables(relation, values).values()))


def _factors(truth: Bools, tables: Sequence[Bools]) -> list[int] | None:
    """The tables that `truth` entails, if it is their conjunction."""
    entailed = [index for index, other in enumerate(tables) if not (truth & ~other).any()]
    conjunction = np.logical_and.reduce([tables[index] for index in entailed])
    return entailed if (conjunction == truth).all() else None


def symmetries(relation: Term, values: Ints) -> list[Order]:
    """The ways to reorder a scope that leave the relation's meaning as it is."""
    values, tabulated = _tabulable([relation], values, LARGEST_TABLE)
    orders = list(permutations(range(arity(relation))))
    if not tabulated:
        return [order for order in orders if normal(rename(relation, order)) == normal(relation)]
    tables = _tables(relation, values)
    return [order for order in orders if np.array_equal(tables[order], tables[orders[0]])]


def basis(relations: Sequence[Term], values: Ints) -> list[Term]:
    """Leave out each relation that is a conjunction of others: of the comparisons, ``<=``, ``!=`` stay."""
    kept = list(dict.fromkeys(relations))
    for size in set(map(arity, kept)):
        alike = [relation for relation in kept if arity(relation) == size]
        sample, tabulated = _tabulable(alike, values, LARGEST_TABLE // factorial(size))
        tables = {relation: list(_tables(relation, sample).values()) for relation in tabulated}
        # The strongest go first and, of two with one meaning, the later one.
        weakest_first = sorted(tables, key=lambda relation: -int(tables[relation][0].sum()))
        for relation in reversed(weakest_first):
            truth = tables[relation][0]
            others = [table for k in tables if k != relation and k in kept for table in tables[k]]
            if truth.any() and _factors(truth, others) is not None:
                kept.remove(relation)
    return kept


class Lattice:
    """The literals that can stand on one scope, in cells that share their sort of `values`.

    Its *forms* are some `blocks` of one arity, each with each distinct order of a scope's cells.
    `relations` are those of the language, which conjunctions of forms can be spelled as.
    """

    def __init__(self, blocks: Sequence[RelationBlock], relations: Sequence[Term], values: Ints) -> None:
        self.arity, self._domain = blocks[0].arity, values
        listed = dict.fromkeys([*relations, *(block.relation for block in blocks)])
        largest = MOST_VALUES_FOR_PATHS**2 if self.arity == 2 else LARGEST_TABLE // 10
        self._values, self._relations = _tabulable(list(listed), values, largest)
        self.forms: list[tuple[RelationBlock, Order]] = []
        for block in blocks:
            if block.relation in self._relations and len(self.forms) + len(block.orders) <= MOST_FORMS:
                self.forms += [(block, order) for order in block.orders]
        self.blocks = list(dict.fromkeys(block for block, _ in self.forms))

    def _tabulate(self, values: Ints) -> list[Bools]:
        return [_tables(block.relation, values)[order] for block, order in self.forms]

    def literals(self, scopes: Ints) -> Ints:
        """The literal of each form on each scope, or -1."""
        return np.array([block.find(scopes[..., order]) for block, order in self.forms], dtype=np.int32)

    def distinct(self, scopes: Ints) -> Ints:
        """Some scopes with their cells in order, each once, and without those that have a cell twice."""
        scopes = np.sort(scopes, axis=1)
        return canonical(scopes[(np.diff(scopes) > 0).all(axis=1)], [tuple(range(self.arity))])

    def local_rules(self) -> Iterator[LocalRules]:
        """The rules within one scope, if there are any."""
        if rules := local_rules(np.array(self._tabulate(self._values))):
            scopes = self.distinct(np.concatenate([block.scopes for block in self.blocks]))
            yield LocalRules(self.literals(scopes), rules)

    def path_rules(self, cells: Ints, narrower: Sequence[tuple[Ints, Ints]]) -> Iterator[PathRules]:
        """The rules for all `cells`, and the further ones for each (cells, values) with a smaller domain."""
        general = path_rules(np.array(self._tabulate(self._values)))
        pools = [(cells, general)]
        for own, values in narrower:
            if len(own) > 2 and len(values) < len(self._values):
                pools.append(
                    (own, [k for k in path_rules(np.array(self._tabulate(values))) if k not in general])
                )
        for own, rules in pools:
            if rules and len(own) > 2:
                yield PathRules(self.literals(np.stack(np.meshgrid(own, own, indexing="ij"), axis=-1)), rules)

    def decompose(self, relation: Term) -> list[int] | None:
        """The forms whose conjunction is the relation, if there are such."""
        alike = [*(block.relation for block in self.blocks), relation]
        values, tabulated = _tabulable(alike, self._domain, LARGEST_TABLE)
        return _factors(_table(relation, values), self._tabulate(values)) if tabulated == alike else None

    @cached_property
    def _spellings(self) -> list[tuple[set[int], Term, Order]]:
        forms, found = self._tabulate(self._values), []
        for relation in self._relations:
            for order, truth in _tables(relation, self._values).items():
                if parts := _factors(truth, forms):
                    found.append((set(parts), relation, order))
        return sorted(found, key=lambda spelling: spelling[2])

    def spell(self, needed: Bools, true: Bools) -> Iterator[tuple[list[int], Term, Order]]:
        """The fewest, strongest relations that say all `needed` forms and only `true` ones."""
        left, allowed = set(np.flatnonzero(needed).tolist()), set(np.flatnonzero(true).tolist())
        while fitting := [each for each in self._spellings if each[0] & left and each[0] <= allowed]:
            forms, relation, order = max(fitting, key=lambda each: (len(each[0] & left), len(each[0])))
            left -= forms
            yield list(forms), relation, order

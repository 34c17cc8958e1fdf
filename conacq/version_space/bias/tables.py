"""Truth tables of relations, and what they show: symmetries, and relations that others make up."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from conacq.formulas.algebra import normal, only_compares
from conacq.formulas.evaluation import holds
from conacq.formulas.term import Bools, Ints, Term, arity, is_positional, rename

Order = tuple[int, ...]

LARGEST_TABLE = 2_000_000
_ORDER_SAMPLE = 5  # enough values for three variables to stand in every order, with room between them


def table_values(relations: Sequence[Term], values: Ints, largest: int) -> tuple[Ints, list[Term]]:
    """Values to tabulate relations of one arity on, and the relations for which those values tell all.

    If the domain would give a table of more than `largest` entries, only the relations that depend on
    nothing but order are left. A few values stand for all in those.
    """
    fixed = [relation for relation in relations if not is_positional(relation)]
    if all(map(only_compares, fixed)) or len(values) ** arity(fixed[0]) > largest:
        return values[:_ORDER_SAMPLE], list(filter(only_compares, fixed))
    return values, fixed


def table(relation: Term, values: Ints) -> Bools:
    """The truth of a relation on all tuples of `values`, with an axis for each slot."""
    axes = np.ix_(*[values] * arity(relation))
    return np.broadcast_to(holds(relation, axes), (len(values),) * len(axes))


def reordered(truth: Bools, order: Order) -> Bools:
    """The table over a scope ``s`` of the relation applied to ``s[order]``."""
    return truth.transpose(np.argsort(order))


def orders(length: int) -> list[Order]:
    return list(permutations(range(length)))


def symmetries(relation: Term, values: Ints) -> tuple[Order, ...]:
    """The ways to reorder a scope that leave the relation's meaning as it is."""
    values, tabulated = table_values([relation], values, LARGEST_TABLE)
    if tabulated:
        truth = table(relation, values)
        return tuple(order for order in orders(truth.ndim) if _same(truth, reordered(truth, order)))
    form = normal(relation)
    return tuple(order for order in orders(arity(relation)) if normal(rename(relation, order)) == form)


def _same(first: Bools, second: Bools) -> bool:
    return np.array_equal(first[0], second[0]) and np.array_equal(first, second)


def basis(relations: Sequence[Term], values: Ints) -> list[Term]:
    """Leave out each relation that is a conjunction of others: of the comparisons, ``<=``, ``!=`` stay."""
    kept = list(dict.fromkeys(relations))
    for size in sorted(set(map(arity, kept))):
        alike = [relation for relation in kept if arity(relation) == size]
        if len(alike) > 1:
            sample, tabulated = table_values(alike, values, LARGEST_TABLE // len(orders(size)))
            tables = {relation: table(relation, sample) for relation in tabulated}
            # The strongest go first and, of two with one meaning, the later one.
            weakest_first = sorted(tabulated, key=lambda relation: -int(tables[relation].sum()))
            for relation in reversed(weakest_first):
                truth = tables.pop(relation)
                others = [reordered(other, order) for other in tables.values() for order in orders(size)]
                if truth.any() and factors(truth, others) is not None:
                    kept.remove(relation)
                else:
                    tables[relation] = truth
    return kept


def factors(truth: Bools, tables: Sequence[Bools]) -> list[int] | None:
    """The tables that `truth` entails, if it is their conjunction."""
    entailed = [index for index, other in enumerate(tables) if not (truth & ~other).any()]
    conjunction = np.ones_like(truth)
    for index in entailed:
        conjunction = conjunction & tables[index]
    return entailed if np.array_equal(conjunction, truth) else None

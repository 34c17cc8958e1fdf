"""Find the scalars that are a function of the other variables in every instance, such as a cost."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np

from conacq.errors import InputError
from conacq.formulas.evaluation import evaluate
from conacq.formulas.parsing import formula
from conacq.formulas.term import Ints, Term, node, over, ref
from conacq.kinds import TOTALS
from conacq.kinds.kind import Family
from conacq.problems.data_selections import recorded_cells
from conacq.problems.variables import Array
from conacq.rules.problem import Problem
from conacq.rules.writing import tidy, write
from conacq.solving.cpsat import check_deadline
from hybrid.observed import Observed

_MOST_TERMS = 200


def definitions(terms: Mapping[str, Term]) -> list[Term]:
    """The rules that some scalars, by name, equal their terms."""
    return [node("==", ref(name), term) for name, term in terms.items()]


def functions(instances: Sequence[Observed]) -> dict[str, Term]:
    """What some scalars equal, by name: a sum or a difference of at most three terms over the arrays."""
    problem = instances[0].problem
    scalars = [array.name for array in problem.arrays if not array.shape and not array.named]
    if not scalars or not any(each.shape for each in problem.variables):
        return {}
    terms, found = _shared_terms(instances), {}
    for name in scalars:
        values = np.concatenate([values_of_term(each, ref(name)) for each in instances])
        # A few different values could be matched by chance.
        if len(np.unique(values)) > 2 and (term := _shortest_sum(terms, values)):
            found[name] = term
    return found


def _shared_terms(instances: Sequence[Observed]) -> dict[Term, Ints]:
    """The terms that every instance has, with their values on all the solutions."""
    offered = [dict.fromkeys(_terms(each.problem)) for each in instances]
    found: dict[bytes, tuple[Term, Ints]] = {}
    for term in [term for term in offered[0] if all(term in own for own in offered)][:_MOST_TERMS]:
        check_deadline()
        with suppress(InputError):
            values = np.concatenate([values_of_term(each, term) for each in instances])
            found.setdefault(values.tobytes(), (term, values))
    return dict(found.values())


def values_of_term(observed: Observed, term: Term) -> Ints:
    """The value of a term on each solution of an instance."""
    found = evaluate(observed.problem.grounder().term(term), observed.solutions)
    return np.broadcast_to(found, (len(observed.solutions), 1))[:, 0].astype(np.int64)


def _terms(source: Problem) -> Iterator[Term]:
    problem = Problem([each for each in source.variables if each.shape], data=source.data)
    numeric = [array for array in problem.arrays if not array.named]
    yield from (tidy(problem, term) for array in numeric for term in _record_terms(problem, array))
    for family in (each for kind in TOTALS for each in kind.candidates(problem) if isinstance(each, Family)):
        whole = family.selection
        if whole.shape == "whole" and len(whole.arrays) == 1 and whole.count <= 4:
            yield from (write(family.measure, whole, whole.fixed(row)) for row in range(whole.count))
    yield from (array.at(end) for array in numeric if len(array.shape) == 1 for end in (0, -1))


def _record_terms(problem: Problem, array: Array) -> Iterator[Term]:
    """A column's total over the records whose cell has the record's value, or weighted by that cell."""
    for selection, others in recorded_cells(problem, array):
        (cell,) = selection.arguments
        values = [key for key, own in others.items() if all(k in array.variable.domain for k in own.tolist())]
        for weight in (key for key, own in others.items() if own.dtype.kind == "i"):
            factors = [cell, *(formula("x == a", x=cell, a=value) for value in values if value != weight)]
            yield from (node("sum", over(node("*", weight, each), selection.clauses)) for each in factors)


def _shortest_sum(terms: dict[Term, Ints], values: Ints) -> Term | None:
    signed = [((op, term), sign * own) for op, sign in (("+", 1), ("-", -1)) for term, own in terms.items()]
    last = {own.tobytes(): part for part, own in reversed(signed)}
    for size in range(3):
        for chosen in combinations_with_replacement(signed, size):
            check_deadline()
            if part := last.get((values - sum(own for _, own in chosen)).tobytes()):
                (sign, total), *rest = sorted([*(each for each, _ in chosen), part], key=lambda each: each[0])
                total = total if sign == "+" else node("neg", total)
                for sign, term in rest:
                    total = node(sign, total, term)
                return total
    return None

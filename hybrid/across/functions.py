"""Find the scalars that are a function of the other variables in every instance, such as a cost."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, permutations
from typing import NamedTuple

import numpy as np

from conacq.errors import InputError
from conacq.kinds import KINDS
from conacq.kinds.measure import Family
from conacq.kinds.objectives import Objective
from conacq.problems.data_selections import columns
from conacq.problems.expression import Expr, Ints, evaluate
from conacq.problems.parsing import syntax
from conacq.problems.places import name_formula
from conacq.problems.selections import Selection, array_formula
from conacq.problems.tables import as_indices
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.rules.writing import write
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.bounds import bound_blocks
from conacq.version_space.bias.patterns import bound_patterns
from hybrid.across.observed import Observed

_MOST_TERMS = 200
_MOST_COLUMNS = 5
_NO_LOOPS = Selection("", "list", [], 0)


class Function(NamedTuple):
    """A scalar, and the term in the other variables that it equals."""

    name: str
    term: str

    @property
    def formula(self) -> str:
        return f"{name_formula(self.name)} == {self.term}"


def functions(instances: Sequence[Observed]) -> list[Function]:
    """Each is a sum or a difference of at most three terms over the arrays."""
    problem = instances[0].problem
    scalars = [first.variable.name for first in problem.arrays if not first.indices and not first.named]
    if not scalars or not any(each.shape for each in problem.variables):
        return []
    terms = _shared_terms(instances)
    found = []
    for name in scalars:
        values = np.concatenate([each.solutions[:, each.cells_of(name)[0]] for each in instances])
        # A few different values could be matched by chance.
        if len(np.unique(values)) > 2 and (term := _shortest_sum(terms, values)):
            found.append(Function(name, term))
    return found


def _shared_terms(instances: Sequence[Observed]) -> dict[str, Ints]:
    """The terms that every instance has, with their values on all the solutions."""
    offered = [dict.fromkeys(_terms(each.problem)) for each in instances]
    found: dict[bytes, tuple[str, Ints]] = {}
    for term in [term for term in offered[0] if all(term in own for own in offered)][:_MOST_TERMS]:
        check_deadline()
        try:
            values = np.concatenate([values_of_term(each, term) for each in instances])
        except InputError:
            continue
        found.setdefault(values.tobytes(), (term, values))
    return dict(found.values())


def values_of_term(observed: Observed, term: str) -> Ints:
    notation = observed.problem.notation
    notation.steps = 0
    value = notation.value(syntax(term), {})
    found = evaluate(value, observed.solutions.T) if isinstance(value, Expr) else value
    return np.broadcast_to(found, len(observed.solutions)).astype(np.int64)


def _terms(whole: Problem) -> Iterator[str]:
    problem = Problem([each for each in whole.variables if each.shape], data=whole.data)
    arrays = problem.arrays
    for first in (first for first in arrays if not first.named):
        yield from (write(problem, term, _NO_LOOPS) for term in _record_terms(problem, first))
    families = [
        family
        for objective in KINDS["Objective"]
        if isinstance(objective, Objective)
        for family in objective.measure.candidates(problem)
        if isinstance(family, Family) and family.selection.shape == "whole" and _is_one_array(problem, family)
    ]
    blocks, literals = bound_blocks(problem, families, 0)
    for pattern in bound_patterns(problem, families, literals, blocks):
        assert isinstance(pattern.source, Family)
        for row in range(len(pattern.selection.groups)) if len(pattern.selection.groups) <= 4 else ():
            call = f"{pattern.source.measure.name}({', '.join(pattern.texts)})"
            yield write(problem, call, pattern.selection, pattern.fixed(row))
    for first in (first for first in arrays if not first.named and len(first.indices) == 1):
        yield from (f"{name_formula(first.variable.name)}[{end}]" for end in (0, -1))


def _is_one_array(problem: Problem, family: Family) -> bool:
    return len({problem.cells[index].variable.name for index in family.selection.groups[0]}) == 1


def _record_terms(problem: Problem, first: Cell) -> Iterator[str]:
    """A column's total over the records whose cell has the record's value, or weighted by that cell."""
    axes = len(first.indices)
    for (source, _), own in columns(problem.tables).items():
        for keys in permutations(own, axes) if len(own) <= _MOST_COLUMNS else ():
            places = [as_indices(items, first, axis) for axis, (_, items) in enumerate(keys)]
            if not all(places):
                continue
            subscripts = [text + each[1] for (text, _), each in zip(keys, places, strict=True) if each]
            cell = f"{array_formula(first)}[{', '.join(subscripts)}]"
            others = [column for column in own if column[0] not in dict(keys)]
            for weight in (text for text, items in others if items.dtype.kind == "i"):
                yield f"sum({weight} * {cell} for $e in {source})"
                for value, items in others:
                    if value != weight and all(item in first.variable.domain for item in items.tolist()):
                        yield f"sum({weight} * ({cell} == {value}) for $e in {source})"


def _shortest_sum(terms: dict[str, Ints], values: Ints) -> str | None:
    signed = [(f" + {text}", own) for text, own in terms.items()]
    signed += [(f" - {text}", -own) for text, own in terms.items()]
    last = {own.tobytes(): text for text, own in reversed(signed)}
    for size in range(3):
        for chosen in combinations_with_replacement(signed, size):
            check_deadline()
            rest = values - sum(own for _, own in chosen)
            if text := last.get(rest.tobytes()):
                whole = "".join([*(each for each, _ in chosen), text])
                return f"-{whole[3:]}" if whole.startswith(" - ") else whole[3:]
    return None

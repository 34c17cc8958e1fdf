"""Join single constraints into rules, where they follow a selection."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations

from conacq.errors import InputError
from conacq.formulas.globals import GLOBALS, Sort
from conacq.formulas.term import (
    MIRRORED,
    Term,
    abstract,
    arity,
    constant,
    is_positional,
    loop,
    node,
    rename,
    rewrite,
    slot,
    var,
    walk,
)
from conacq.problems.constraint import Constraint, shortened
from conacq.problems.places import few
from conacq.problems.selections import LETTERS, Group, Selection
from conacq.problems.space import Space
from conacq.problems.tuples import line_pairs, stencil, subsets_within
from conacq.problems.variables import Array, Cell
from conacq.rules.rule import Rule
from conacq.rules.writing import over_group, write

_FEWEST_LISTED = 6  # alike constraints without a pattern that share one rule
Stated = Mapping[Group, Constraint]
Match = tuple[Term, Selection, tuple[int, ...], set[Constraint]]


def generalise(space: Space, constraints: Iterable[Constraint]) -> list[Rule]:
    """Rules that ground to just these constraints, in about their order."""
    order = {constraint: place for place, constraint in enumerate(dict.fromkeys(constraints))}
    alike: dict[Term, dict[Group, Constraint]] = defaultdict(dict)
    for constraint in order:
        if pattern := pattern_of(constraint):
            alike[pattern[0]][tuple(cell.index for cell in pattern[1])] = constraint
    left, rules = set(order), {}
    for term, covered in _offers(space, alike):
        if len(covered) == len(left & covered) or len(left & covered) > 1:
            # Grounding the formula shows whether it says what it is meant to.
            with suppress(InputError):
                if set((rule := Rule(term, space)).constraints) == covered:
                    rules[rule] = min(map(order.__getitem__, covered))
                    left -= covered
    rules |= {Rule.of(constraint, space): order[constraint] for constraint in left}
    return sorted(rules, key=rules.__getitem__)


def pattern_of(constraint: Constraint) -> tuple[Term, Sequence[Cell]] | None:
    """A statement whose slots stand for equal parts of some cells, and those cells."""
    cells, relation = sorted(set(constraint.cells), key=lambda cell: cell.index), constraint.relation
    if constraint.is_relation:
        relation = rename(relation, [cells.index(cell) for cell in constraint.cells])
        is_reversed = relation.op in MIRRORED and relation.args == (slot(1), slot(0))
        return node(MIRRORED[relation.op], slot(0), slot(1)) if is_reversed else relation, cells
    if relation.op == "AllDifferent":
        return (found := _differing(constraint, cells)) and (found, cells)
    call, *others = {part for part in walk(relation) if part.op in GLOBALS}
    count = len(GLOBALS[call.op].parts)
    items = [item for part in call.args[:count] for item in part.args]
    if others or len(items) != len(cells) or any(item.op != "cell" for item in items):
        return None
    general = shortened(Term(call.op, (*map(slot, range(count)), *call.args[count:])))
    statement = rewrite(relation, lambda part: general if part.op == call.op else part)
    return statement, [constraint.cells[item.value] for item in items] if GLOBALS[call.op].ordered else cells


def _differing(constraint: Constraint, cells: Sequence[Cell]) -> Term | None:
    """The statement of an AllDifferent over one term: on each cell, on all pairs, or on those at one lag."""
    items = [abstract(item) for item in constraint.relation.args[0].args]
    term, scopes = items[0][0], {tuple(constraint.cells[k] for k in own) for _, own in items}
    if any(other != term for other, _ in items) or arity(term) > 2:
        return None
    if arity(term) == 1:
        return over_group(term, len(cells))
    if all(scope[0].index > scope[1].index for scope in scopes):
        term, scopes = rename(term, (1, 0)), {scope[::-1] for scope in scopes}
    if (lag := len(cells) - len(scopes)) > 0 and scopes == set(zip(cells, cells[lag:], strict=False)):
        return over_group(term, len(cells), lag)
    return over_group(term, len(cells)) if scopes == set(combinations(cells, 2)) else None


def _offers(space: Space, alike: Mapping[Term, Stated]) -> list[tuple[Term, set[Constraint]]]:
    """Formulas and the constraints that each stands for: the largest patterns first, and plain lists last."""
    matches: list[Match] = []
    for statement, stated in alike.items():
        for selection in (k for k in _selections(space, statement, stated) if k.count <= 2 * len(stated)):
            missing = tuple(number for number, group in enumerate(selection.groups) if group not in stated)
            if not missing or (few(len(missing), selection.count) and selection.is_indexed):
                covered = {stated[group] for group in selection.groups if group in stated}
                matches.append((statement, selection, missing, covered))
    offers = [(write(each, selection, without=missing), own) for each, selection, missing, own in matches]
    offers = sorted([*offers, *_across_values(matches)], key=lambda offer: -len(offer[1]))
    regular = set().union(*(covered for _, covered in offers))
    for statement, stated in alike.items():
        rest = {group: each for group, each in stated.items() if each not in regular and each.is_relation}
        offers += _listed(space, statement, rest)
    return offers


def _selections(space: Space, statement: Term, stated: Stated) -> Iterator[Selection]:
    if not next(iter(stated.values())).is_relation:
        yield from space.selections if arity(statement) == 1 else []
        return
    if len(stated) > 1:
        yield from _stencils(space, list(stated))
    if len(stated) > 2 and arity(statement) == 2:
        for array in space.arrays:
            yield from (line_pairs(space, array, k) for k in array.axes if 2 < array.shape[k] <= len(stated))
        if not is_positional(statement):  # A loop over cells has no way to write their positions.
            small = (each for each in space.selections if 2 < each.sizes.max() <= len(stated))
            yield from (subsets_within(each, 2) for each in small if tuple(each.first[:2]) in stated)


def _stencils(space: Space, groups: Sequence[Group]) -> Iterator[Selection]:
    """The stencils that two or more groups are places of. One with little room would fit by chance."""
    places: dict[tuple[tuple[Array, ...], tuple[Group, ...], Group], int] = defaultdict(int)
    for group in groups:
        indices = [space.cells[index].indices for index in group]
        depth = max(map(len, indices))
        least = [min(at[axis] for at in indices if axis < len(at)) for axis in range(depth)]
        for axes in (axes for size in range(depth, 0, -1) for axes in combinations(range(depth), size)):
            offsets = tuple(tuple(k - least[n] * (n in axes) for n, k in enumerate(at)) for at in indices)
            places[tuple(map(space.array, group)), offsets, axes] += 1
    for (arrays, offsets, axes), count in places.items():
        lengths = [min(array.shape[axis] for array in arrays if axis < len(array.shape)) for axis in axes]
        if count > 1 and 3 * count > math.prod(lengths):
            yield stencil(space, arrays, offsets, axes)


def _across_values(matches: Sequence[Match]) -> Iterator[tuple[Term, set[Constraint]]]:
    """Rules that differ only in the one value that they are about, as one loop over those values."""
    alike: dict[tuple[Term, Selection, Group], dict[Term, set[Constraint]]] = defaultdict(dict)
    for statement, selection, missing, covered in matches:
        for call in {part for part in walk(statement) if part.op in GLOBALS}:
            if [*GLOBALS[call.op].parameters.values()][-1:] == [Sort.VALUES] and not call.args[-1].args:
                looped = call._replace(args=(*call.args[:-1], var("v")))
                general = rewrite(statement, lambda part: looped if part == call else part)  # noqa: B023
                alike[general, selection, missing][call.args[-1]] = covered
    for (general, selection, missing), by_value in alike.items():
        if len(by_value) > 1:
            term = write(general, selection, without=missing)
            statement, *own = term.args if term.op == "for" else [term]
            values = [constant(each.text) if each.op == "text" else each for each in by_value]
            name = next(part for part in walk(statement) if part.op in GLOBALS).args[-1].text
            yield node("for", statement, *own, loop(name, values)), set().union(*by_value.values())


def _listed(space: Space, statement: Term, stated: Stated) -> Iterator[tuple[Term, set[Constraint]]]:
    """Many relations on the same arrays, as a loop over a list of their indices."""
    by_arrays: dict[tuple[Array, ...], list[Group]] = defaultdict(list)
    for group in stated:
        by_arrays[tuple(map(space.array, group))].append(group)
    for arrays, groups in by_arrays.items():
        count = sum(len(array.shape) for array in arrays)
        if len(groups) >= _FEWEST_LISTED and 0 < count <= len(LETTERS):
            names = iter(targets := [var(letter) for letter in LETTERS[:count]])
            arguments = tuple(array.at(*(next(names) for _ in array.shape)) for array in arrays)
            rows = [[at for index in group for at in space.cells[index].indices] for group in groups]
            clause = node("loop", targets, rows) if count > 1 else loop("i", [at for (at,) in rows])
            selection = Selection(space, arguments, (clause,), "list", 0)
            yield write(statement, selection), {stated[group] for group in groups}

"""Join single constraints into rules, where they follow a selection."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from conacq.errors import InputError
from conacq.kinds.bound import Bound
from conacq.kinds.constraint import Constraint
from conacq.kinds.measure import Sort
from conacq.kinds.relation import Atom
from conacq.problems.expression import is_positional
from conacq.problems.instance import Instance
from conacq.problems.selections import LETTERS, Group, Selection, array_formula, escaped
from conacq.problems.tuples import line_pairs, stencil, subsets_within
from conacq.problems.variables import Cell
from conacq.rules.notation import Notation
from conacq.rules.rule import Rule
from conacq.rules.sentences import few
from conacq.rules.writing import write

_FEWEST_LISTED = 6  # alike constraints without a pattern that share one rule

Stated = Mapping[Group, Constraint]


def generalise(notation: Notation, constraints: Iterable[Constraint]) -> list[Rule]:
    """Rules that ground to just these constraints, in about their order."""
    order = {constraint: place for place, constraint in enumerate(dict.fromkeys(constraints))}
    alike: dict[str, dict[Group, Constraint]] = defaultdict(dict)
    for constraint in order:
        if pattern := constraint.pattern:
            alike[pattern[0]][tuple(cell.index for cell in pattern[1])] = constraint
    left, rules = set(order), []
    for formula, covered in _offers(notation.instance, alike):
        if len(covered) == len(left & covered) or len(left & covered) > 1:
            # Reading the formula back shows whether it says what it is meant to.
            with suppress(InputError):
                if set((rule := Rule.read(formula, notation)).constraints) == covered:
                    rules.append(rule)
                    left -= covered
    rules += [Rule(constraint.formula, (constraint,), notation) for constraint in left]
    return sorted(rules, key=lambda rule: min(map(order.__getitem__, rule.constraints)))


def _offers(instance: Instance, alike: Mapping[str, Stated]) -> list[tuple[str, set[Constraint]]]:
    """Formulas and the constraints that each stands for: the largest patterns first, and plain lists last."""
    matches = [
        (statement, selection, missing, covered)
        for statement, stated in alike.items()
        for selection in _selections(instance, stated)
        for missing, covered in _match(selection, stated)
    ]
    offers = [
        (write(instance, each, selection, without=missing), own) for each, selection, missing, own in matches
    ]
    offers += _across_values(instance, matches)
    offers.sort(key=lambda offer: -len(offer[1]))
    regular = set().union(*(covered for _, covered in offers))
    for statement, stated in alike.items():
        offers += _listed(instance, statement, {group: c for group, c in stated.items() if c not in regular})
    return offers


def _selections(instance: Instance, stated: Stated) -> Iterator[Selection]:
    first = next(iter(stated.values()))
    if not isinstance(first, Atom):
        parts = first.measure.parts if isinstance(first, Bound) else 1
        yield from (each for each in instance.selections if len(each.arguments) >= parts)
    elif len(stated) > 1:
        yield from _stencils(instance, list(stated))
        for array in instance.arrays if len(next(iter(stated))) == 2 else ():
            lengths = array.variable.shape
            yield from (line_pairs(array, axis) for axis, n in enumerate(lengths) if 2 < n <= len(stated))
        # A loop over cells, not over indices, has no way to write their positions.
        over_cells = len(next(iter(stated))) == 2 and not is_positional(first.relation)
        for selection in instance.selections if over_cells else ():
            if (
                2 < max(map(len, selection.groups)) <= len(stated)
                and tuple(selection.groups[0][:2]) in stated
            ):
                yield subsets_within(selection, 2)


def _match(selection: Selection, stated: Stated) -> Iterator[tuple[list[int], set[Constraint]]]:
    """If nearly all of a selection is stated, the numbers of its missing groups and the constraints."""
    if len(selection.groups) <= 2 * len(stated):
        groups = list(map(tuple, selection.groups))
        missing = [number for number, group in enumerate(groups) if group not in stated]
        if not missing or (few(len(missing), len(groups)) and not selection.inner):
            yield missing, {stated[group] for group in groups if group in stated}


def _stencils(instance: Instance, groups: Sequence[Group]) -> Iterator[Selection]:
    """The stencils that two or more groups are places of. One with little room would fit by chance."""
    places: dict[tuple[tuple[Cell, ...], tuple[tuple[int, ...], ...], tuple[int, ...]], int] = defaultdict(
        int
    )
    firsts = {first.variable.name: first for first in instance.arrays}
    for cells in ([instance.cells[index] for index in group] for group in groups):
        depth = max(len(cell.indices) for cell in cells)
        least = [min(c.indices[axis] for c in cells if axis < len(c.indices)) for axis in range(depth)]
        for axes in (axes for size in range(depth, 0, -1) for axes in combinations(range(depth), size)):
            shift = [least[axis] if axis in axes else 0 for axis in range(depth)]
            offsets = tuple(tuple(np.subtract(c.indices, shift[: len(c.indices)]).tolist()) for c in cells)
            places[tuple(firsts[cell.variable.name] for cell in cells), offsets, axes] += 1
    for (arrays, offsets, axes), count in places.items():
        lengths = [min(a.variable.shape[axis] for a in arrays if axis < len(a.indices)) for axis in axes]
        if count > 1 and 3 * count > np.prod(lengths):
            yield stencil(arrays, offsets, axes)


def _across_values(
    instance: Instance, matches: Sequence[tuple[str, Selection, list[int], set[Constraint]]]
) -> Iterator[tuple[str, set[Constraint]]]:
    """Rules that differ only in the one value that they are about, as one loop over those values."""
    alike: dict[tuple[str, Selection, tuple[int, ...]], dict[str, set[Constraint]]] = defaultdict(dict)
    for statement, selection, missing, covered in matches:
        bound = next(iter(covered))
        if isinstance(bound, Bound) and bound.measure.sorts[-1:] == [Sort.VALUES]:
            value = escaped(str(bound.parameters[-1][0]))
            general = re.sub(rf", {re.escape(value)}\)(?=[^)]*$)", ", $v)", statement)
            alike[general, selection, tuple(missing)][value] = covered
    for (general, selection, exempt), by_value in alike.items():
        if len(by_value) > 1:
            looped = replace(selection, inner=f"for $v in [{', '.join(by_value)}]")
            yield write(instance, general, looped, without=exempt), set().union(*by_value.values())


def _listed(instance: Instance, statement: str, stated: Stated) -> Iterator[tuple[str, set[Constraint]]]:
    """Many relations on the same arrays, as a loop over a list of their indices."""
    by_arrays: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group, constraint in stated.items():
        if isinstance(constraint, Atom) and 0 < sum(len(instance.cells[k].indices) for k in group) <= len(
            LETTERS
        ):
            by_arrays[tuple(instance.cells[index].variable.name for index in group)].append(group)
    for groups in (groups for groups in by_arrays.values() if len(groups) >= _FEWEST_LISTED):
        names, cells = iter(LETTERS), [instance.cells[index] for index in groups[0]]
        indices = [[f"${next(names)}" for _ in cell.indices] for cell in cells]
        arguments = tuple(
            f"{array_formula(c)}[{', '.join(own) or '()'}]" for c, own in zip(cells, indices, strict=True)
        )
        rows = [tuple(at for index in group for at in instance.cells[index].indices) for group in groups]
        targets = ", ".join(name for own in indices for name in own)
        loop = f"for {targets} in {[row if row[1:] else row[0] for row in rows]}"
        selection = Selection("", "list", groups, 0, arguments, inner=loop)
        yield write(instance, statement, selection), {stated[group] for group in groups}

"""The candidate bounds on measures."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from conacq.kinds import KINDS
from conacq.kinds.bound import Bound, parameter_formula
from conacq.kinds.constraint import Constraint
from conacq.kinds.measure import LOWER, UPPER, Family, Measure, Parameter
from conacq.problems.expression import EMPTY, Ints
from conacq.problems.tables import MOST_TABLES
from conacq.problems.tuples import LONGEST_PAIRED_LINE, MOST_ARRAYS, listed_tuples
from conacq.rules.problem import Problem
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias.block import Block

# A measure's families are taken in turn while judging one assignment by them reads no more cells than this.
MOST_CELLS_READ = 60_000
_ALLOWANCE = 30  # times as many for the shapes that most rules have
_ESSENTIAL = ("given", "whole", "slice")
# It is quicker to judge all of a block's groups than to pick some, if they are few or most are wanted.
_FEW_GROUPS, _MOST_PICKED = 8, 0.8


class BoundBlock(Block):
    """One measure on groups of one size. The upper bounds come first, and then the lower ones."""

    def __init__(
        self, problem: Problem, measure: Measure, groups: Ints, parameters: Sequence[Ints], start: int
    ) -> None:
        self._problem, self.measure, self.start = problem, measure, start
        self._columns, self._group_of = np.ascontiguousarray(groups.T), np.tile(np.arange(len(groups)), 2)
        self.groups, self.parameters = self._columns.T, parameters
        self._ends = np.array([cell.ends for cell in problem.cells]).T
        low, high = (_gathered(end, self._columns) for end in self._ends)
        least, most = measure.reach(low, high, parameters)
        self.scopes = np.concatenate([groups, groups], dtype=np.int32)
        self.bottom, self.top = np.concatenate([least, -most]), np.concatenate([most, -least])
        self._signs = np.repeat([UPPER, LOWER], len(groups))
        self.learned = np.isin(self._signs, measure.sides)
        self._read: dict[tuple[int, int | None, int | None], tuple[Constraint, ...]] = {}

    def literals(self, members: Ints, side: int) -> Ints:
        return self.start + members + (0 if side == UPPER else len(self.groups))

    def levels(self, values: Ints, rows: Ints, filled_only: bool) -> Ints:
        empty = values == EMPTY
        if not empty.any():
            columns, parameters, places = self._members(rows)
            found = self.measure.value(_gathered(values, columns), parameters)
            return np.asarray(found.take(places, axis=-1) * self._signs[rows])
        # A partial question is often small, so most groups need no look.
        early = self.measure.early and not filled_only
        filled = ~empty.reshape(-1, values.shape[-1]).all(axis=0)
        seen = filled.take(self._columns)
        reached = np.flatnonzero((seen.any(axis=0) if early else seen.all(axis=0))[self._group_of[rows]])
        levels = np.empty((*values.shape[:-1], len(rows)), dtype=np.int64)
        levels[...] = self.bottom[rows]
        if len(rows := rows[reached]):
            columns, parameters, places = self._members(rows)
            low, high = (_gathered(np.where(empty, end, values), columns) for end in self._ends)
            least, most = (each.take(places, axis=-1) for each in self.measure.reach(low, high, parameters))
            found = np.where(self._signs[rows] == UPPER, least, -most)
            if not early:
                gaps = _gathered(empty, columns).any(axis=-1).take(places, axis=-1)
                found = np.where(gaps, self.bottom[rows], found)
            levels[..., reached] = found
        return levels

    def _members(self, rows: Ints) -> tuple[Ints, Sequence[Ints], Ints]:
        """The cells and the parameters of some groups, and the place of each row's group among them."""
        members, count = self._group_of[rows], len(self.groups)
        if count <= _FEW_GROUPS:
            return self._columns, self.parameters, members
        used = np.zeros(count, dtype=bool)
        used[members] = True
        own = used.nonzero()[0]
        if len(own) > _MOST_PICKED * count:
            return self._columns, self.parameters, members
        places = np.empty(count, dtype=np.int64)
        places[own] = np.arange(len(own))
        parameters = [each.take(own, axis=0) for each in self.parameters]
        return self._columns.take(own, axis=1), parameters, places[members]

    def constraints(self, rows: Ints, bounds: Ints) -> Iterator[Constraint]:
        sides: dict[int, dict[int, int]] = defaultdict(dict)
        for row, bound, sign in zip(rows.tolist(), bounds.tolist(), self._signs[rows].tolist(), strict=True):
            sides[row % len(self.groups)][sign] = sign * bound
        for member, own in sides.items():
            key = member, own.get(LOWER), own.get(UPPER)
            if key not in self._read:
                formula = self.measure.formula(self.arguments(member), *key[1:])
                self._read[key] = self._problem.notation.constraints(formula)
            yield from self._read[key]

    def arguments(self, member: int) -> list[str]:
        """The formulas of a member's cells and parameters."""
        cells = [self._problem.cells[index] for index in self.groups[member].tolist()]
        return self.measure.cell_formulas(cells) + self.parameter_formulas(member)

    def parameter_formulas(self, member: int) -> list[str]:
        """Where the cells are single, each has the values of the parameter in its place."""
        texts = []
        for place, (sort, codes) in enumerate(zip(self.measure.sorts, self.parameters, strict=True)):
            items = codes[member].tolist()
            if sort.of_values:
                cell = self._problem.cells[
                    int(self.groups[member, place if self.measure.single_cells else 0])
                ]
                items = [self._problem.value(cell, code) for code in items]
            texts.append(parameter_formula(sort, list(map(repr, items))))
        return texts

    def find(self, bound: Bound) -> dict[int, int] | None:
        """The literals of a global constraint with their bounds, if it is in this block."""
        family = family_of(bound)
        group, wanted = np.asarray(family.selection.groups), [each.codes for each in family.parameters]
        pairs = list(zip([self.groups, *self.parameters], [group, *wanted], strict=False))
        if bound.kind != self.measure.name or any(own.shape[1] != other.shape[1] for own, other in pairs):
            return None
        for member in np.flatnonzero(np.all([(own == other).all(axis=1) for own, other in pairs], axis=0)):
            ends = {UPPER: bound.high, LOWER: bound.low}
            return {
                int(self.literals(np.array(member), side)): side * end
                for side, end in ends.items()
                if end is not None
            }
        return None

    def title(self) -> str:
        return f"{self.measure.name} bounds"


def family_of(bound: Bound) -> Family:
    """The family whose one member is the measure of a global constraint."""
    parameters = tuple(Parameter(np.array([[item.value for item in items]])) for items in bound.parameters)
    return Family(
        bound.measure, listed_tuples(np.array([[cell.index for cell in bound.in_order]])), parameters
    )


def language_families(problem: Problem) -> tuple[list[Family], dict[str, bool]]:
    """The families of the kinds in a problem's language, and what is left out for size, with whether it
    is essential.
    """
    families, left_out = [], dict.fromkeys(_unseen(problem) if problem.kinds else (), False)
    lacking: dict[str, list[str]] = defaultdict(list)
    for measure in (measure for name in problem.kinds for measure in KINDS[name]):
        read = 0
        for family in measure.candidates(problem):
            check_deadline()
            if isinstance(family, str):
                lacking[family].append(measure.name)
                continue
            family = _within_scopes(problem, family)
            read += sum(groups.size for _, groups in family.selection.by_size)
            if read > MOST_CELLS_READ * (_ALLOWANCE if family.selection.shape in _ESSENTIAL else 1):
                where = " and ".join(filter(None, [family.selection.phrase, "less usual sets of cells"]))
                left_out[f"{measure.name} bounds over {where}"] = family.selection.shape in _ESSENTIAL
                break
            if len(family.selection.groups):
                families.append(family)
    for where, names in lacking.items():
        left_out[f"{', '.join(dict.fromkeys(names))} bounds {where}"] = True
    return families, left_out


def _unseen(problem: Problem) -> Iterator[str]:
    """What the selections leave out for every kind."""
    arrays = [first for first in problem.arrays if first.indices]
    if len(problem.tables) == MOST_TABLES:
        yield f"rules with any data past the first {MOST_TABLES} lists, tables and fields"
    if arrays and len(problem.arrays) > MOST_ARRAYS:
        yield f"regular rules across variables, since there are more than {MOST_ARRAYS}"
    if any(max(first.variable.shape) > LONGEST_PAIRED_LINE for first in arrays):
        yield f"rules on any two cells of a line of more than {LONGEST_PAIRED_LINE}"


def _within_scopes(problem: Problem, family: Family) -> Family:
    """The members that lie within one of the problem's scopes. If some do not, the rest are a plain list."""
    if problem.scopes is None:
        return family
    selection, inside = family.selection, np.zeros(len(family.selection.groups), dtype=bool)
    for scope in ([cell.index for cell in scope] for scope in problem.scopes):
        for numbers, groups in selection.by_size:
            inside[numbers] |= np.isin(groups, scope).all(axis=1)
    if inside.all():
        return family
    kept = [tuple(selection.groups[number]) for number in np.flatnonzero(inside).tolist()]
    parameters = tuple(
        p if p.per_cell or len(p.codes) == 1 else p._replace(codes=p.codes[inside]) for p in family.parameters
    )
    return replace(
        family,
        selection=replace(
            selection, groups=kept, arguments=(), loops=(), indices=selection.indices[inside, :0]
        ),
        parameters=parameters,
    )


def bound_blocks(
    problem: Problem, families: Sequence[Family], start: int
) -> tuple[list[BoundBlock], list[dict[int, Ints]]]:
    """Blocks that hold each member of some families once, and for each family its literals on each side."""
    alike: dict[Hashable, list[tuple[int, Ints, list[Ints]]]] = defaultdict(list)
    for place, family in enumerate(families):
        for numbers, groups in family.selection.by_size:
            columns = [groups, *(_codes(each, numbers, groups) for each in family.parameters)]
            alike[family.measure.name, *(column.shape[1] for column in columns)].append(
                (place, numbers, columns)
            )
    blocks = []
    literals = [
        {side: np.full(len(each.selection.groups), -1) for side in each.measure.sides} for each in families
    ]
    for parts in alike.values():
        check_deadline()
        columns = [np.concatenate(column) for column in zip(*(columns for *_, columns in parts), strict=True)]
        rows = np.ascontiguousarray(np.hstack(columns))
        _, first, members = np.unique(
            rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True
        )
        groups, *parameters = (column[first] for column in columns)
        blocks.append(block := BoundBlock(problem, families[parts[0][0]].measure, groups, parameters, start))
        start, ends = block.stop, np.cumsum([len(numbers) for _, numbers, _ in parts])
        for (place, numbers, _), own in zip(parts, np.split(members, ends[:-1]), strict=True):
            for side, found in literals[place].items():
                found[numbers] = block.literals(own, side)
    return blocks, literals


def _gathered(values: Ints, columns: Ints) -> Ints:
    """For each assignment and each group, the values of its cells. `columns` has a row for each place.

    Measures reduce over a group's few cells, which numpy does many times faster if that axis is not the
    innermost in memory.
    """
    return values.take(columns, axis=-1).swapaxes(-1, -2)


def _codes(parameter: Parameter, numbers: Ints, groups: Ints) -> Ints:
    if parameter.per_cell:
        return parameter.codes[groups]
    return (
        parameter.codes[numbers] if len(parameter.codes) > 1 else parameter.codes.repeat(len(numbers), axis=0)
    )

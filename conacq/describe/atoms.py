"""Sentences for relations: those that repeat along an array, those on all pairs of a group, and the rest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

from conacq.constraints import Atom
from conacq.describe.cover import MOST_EXCEPTIONS, Rule, few, greedily, subject
from conacq.describe.places import listed
from conacq.problems.expression import Expr, is_positional, node, rename, render, slot
from conacq.problems.variables import Cell, Variable
from conacq.rules.problem import Problem

WIDTH = 100
MOST_ON_OWN_LINES = 5

_LETTERS = "ijklmn"
_PAIR = (slot(0), slot(1))
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CHAINS = {
    "==": "all equal",
    "<": "strictly increasing",
    "<=": "non-decreasing",
    ">": "strictly decreasing",
    ">=": "non-increasing",
}


def spelled(expr: Expr, cells: Sequence[str], positions: Sequence[str]) -> str:
    """An expression with the given text for each slot, and for each slot's position."""

    def fill(part: Expr) -> Expr:
        if part.op == "position":
            text = positions[part.value]
            return Expr("name", text=text if text.isalnum() else f"({text})")
        return part._replace(args=tuple(map(fill, part.args)))

    return render(fill(expr), cells)


def atom_rules(problem: Problem, atoms: Mapping[int, Atom]) -> Iterator[Rule]:
    alike: dict[Expr, dict[tuple[Cell, ...], set[int]]] = {}
    for index, atom in atoms.items():
        relation, cells = _forwards(atom)
        alike.setdefault(relation, {}).setdefault(cells, set()).add(index)
    loose = dict(atoms)
    for relation, scopes in alike.items():
        for text, indices in greedily([*_repeats(relation, scopes), *_cliques(problem, relation, scopes)]):
            yield Rule(text, tuple(indices))
            for index in indices:
                loose.pop(index, None)
    yield from _wrapped(loose)


def _forwards(atom: Atom) -> tuple[Expr, tuple[Cell, ...]]:
    """The same condition with its cells in the problem's order, so that alike ones look alike."""
    cells = tuple(sorted(set(atom.cells), key=lambda cell: cell.index))
    relation = rename(atom.relation, [cells.index(cell) for cell in atom.cells])
    if relation.op in _MIRRORED and relation.args == _PAIR[::-1]:
        relation = node(_MIRRORED[relation.op], *_PAIR)
    return relation, cells


class _Stencil(NamedTuple):
    """Cells that slide together along `axes`: there their indices are offsets, elsewhere they are fixed."""

    axes: tuple[int, ...]
    variables: tuple[Variable, ...]
    indices: tuple[tuple[int, ...], ...]

    def room(self) -> list[int]:
        """How many places it has on each of its axes."""
        pairs = list(zip(self.variables, self.indices, strict=True))
        return [min(v.shape[axis] - at[axis] for v, at in pairs if axis < len(at)) for axis in self.axes]

    def subscript(self, cell: int, axis: int) -> str:
        at = self.indices[cell][axis]
        if axis not in self.axes:
            return self.variables[cell].heading(axis, at)
        return _LETTERS[self.axes.index(axis)] + (f"+{at}" if at else "")

    def label(self, cell: int) -> str:
        inside = ",".join(self.subscript(cell, axis) for axis in range(len(self.indices[cell])))
        return self.variables[cell].name + (f"[{inside}]" if inside else "")

    def position(self, cell: int) -> str:
        at = self.indices[cell]
        return self.subscript(cell, len(at) - 1) if len(at) - 1 in self.axes else str(at[-1] if at else 0)

    def start(self, at: Sequence[int]) -> str:
        """One of its places, by the headings of the first array that has each axis."""
        texts = [
            next(v for v in self.variables if axis < len(v.shape)).heading(axis, index)
            for axis, index in zip(self.axes, at, strict=True)
        ]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def _stencils(cells: tuple[Cell, ...]) -> Iterator[tuple[_Stencil, tuple[int, ...]]]:
    """Each way to see some cells as a stencil, with the place where it then stands."""
    depth = max(len(cell.indices) for cell in cells)
    least = [min(cell.indices[axis] for cell in cells if axis < len(cell.indices)) for axis in range(depth)]
    for size in range(depth, 0, -1):
        for axes in combinations(range(depth), size):
            indices = tuple(
                tuple(at - least[axis] * (axis in axes) for axis, at in enumerate(cell.indices))
                for cell in cells
            )
            yield _Stencil(axes, tuple(c.variable for c in cells), indices), tuple(least[a] for a in axes)


def _repeats(relation: Expr, scopes: Mapping[tuple[Cell, ...], set[int]]) -> Iterator[tuple[str, set[int]]]:
    found: dict[_Stencil, dict[tuple[int, ...], set[int]]] = {}
    for cells, indices in scopes.items():
        for stencil, at in _stencils(cells):
            found.setdefault(stencil, {})[at] = indices
    for stencil, places in found.items():
        room = stencil.room()
        total = math.prod(room)
        # A stencil with little room, such as the two ends of an array, fits by chance.
        if 2 * total >= math.prod(_lengths(stencil)) and few(total - len(places), total // 2):
            absent = (at for at in product(*map(range, room)) if at not in places)
            text = _repeated(relation, stencil, list(islice(absent, MOST_EXCEPTIONS)))
            yield text, set().union(*places.values())


def _lengths(stencil: _Stencil) -> list[int]:
    return [min(v.shape[axis] for v in stencil.variables if axis < len(v.shape)) for axis in stencil.axes]


def _repeated(relation: Expr, stencil: _Stencil, absent: list[tuple[int, ...]]) -> str:
    first = stencil.variables[0]
    if relation.args == _PAIR and relation.op in _CHAINS and not absent and stencil.variables[1] is first:
        lines = {((0,), (1,)): "", ((0, 0), (0, 1)): "each row of ", ((0, 0), (1, 0)): "each column of "}
        for indices, line in lines.items():
            if stencil.indices == indices and len(stencil.axes) == len(first.shape):
                return f"{line}{first.name} is {_CHAINS[relation.op]}"
    slots = range(len(stencil.variables))
    text = spelled(relation, [*map(stencil.label, slots)], [*map(stencil.position, slots)])
    exceptions = f" except {listed(map(stencil.start, absent))}" if absent else ""
    return f"{text} for all {', '.join(_LETTERS[: len(stencil.axes)])}{exceptions}"


def _cliques(
    problem: Problem, relation: Expr, scopes: Mapping[tuple[Cell, ...], set[int]]
) -> Iterator[tuple[str, set[int]]]:
    pairs = {tuple(cell.index for cell in cells): indices for cells, indices in scopes.items()}
    for layout in problem.layouts if len(pairs) > 2 and len(next(iter(pairs))) == 2 else ():
        full = {g for g in layout.groups if all(pair in pairs for pair in combinations(sorted(g), 2))}
        if any(len(group) > 2 for group in full) and few(len(layout.groups) - len(full), len(layout.groups)):
            where = str(subject(problem, layout, [group for group in layout.groups if group not in full]))
            positions = ", at positions i and j," * is_positional(relation)
            yield (
                f"{relation} for any x before y{positions} in {where.removesuffix(',')}",
                {k for group in full for pair in combinations(sorted(group), 2) for k in pairs[pair]},
            )


def _wrapped(atoms: Mapping[int, Atom]) -> Iterator[Rule]:
    alike: dict[Expr, list[int]] = {}
    for index, atom in atoms.items():
        alike.setdefault(atom.relation, []).append(index)
    for indices in alike.values():
        if len(indices) <= MOST_ON_OWN_LINES:
            yield from (Rule(str(atoms[index]), (index,)) for index in indices)
            continue
        line: list[int] = []
        text = ""
        for index in indices:
            if line and len(text) + len(str(atoms[index])) + 2 > WIDTH:
                yield Rule(text, tuple(line))
                line, text = [], ""
            text += "; " * bool(line) + str(atoms[index])
            line.append(index)
        yield Rule(text, tuple(line))

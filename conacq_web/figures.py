"""The geometry of figures: rules on their array's grid or as a constraint graph, and the chart of a run."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from conacq.formulas.term import abstract
from conacq.problems.constraint import Constraint
from conacq.problems.places import one_line
from conacq.problems.variables import Cell, Variable
from conacq.rules.problem import Problem

Point = tuple[int, int]

_LETTER = 7  # the width to leave for one letter of a label
_LONGEST_LABEL, _MOST_LABELS, _MOST_ARROWS, _MOST_POINTS = 14, 64, 60, 400
_FEW_NODES = 12  # So few get level labels.


class Label(NamedTuple):
    """A text whose start, middle or end is at a point, turned by some degrees."""

    text: str
    at: Point
    anchor: str
    angle: int = 0


class Grid:
    """An array with its first axis down the page and the others across. `points` has the cells' centres."""

    kind, side = "grid", 24
    bend = 0.15  # Links are curved, so that those of one row stay apart.

    def __init__(self, variable: Variable, cells: Sequence[Cell]) -> None:
        side, half = self.side, self.side // 2
        columns = {at: k for k, at in enumerate(product(*map(range, variable.shape[1:])))}
        sides = [_short(variable.heading(0, row)) for row in range(variable.shape[0])]
        tops = [_short(" ".join(variable.heading(*each) for each in enumerate(at, 1))) for at in columns]
        self.points = {
            cell: (columns[cell.indices[1:]] * side + half, cell.indices[0] * side + half) for cell in cells
        }
        self.width, self.height = len(tops) * side, len(sides) * side
        left, longest = (_LETTER * max(map(len, texts)) + 8 for texts in (sides, tops))
        anchor, angle, top = ("start", -90, longest) if longest > side else ("middle", 0, 18)
        self.labels = [Label(text, (-5, k * side + half), "end") for k, text in enumerate(sides)]
        self.labels += [Label(text, (k * side + half, -8), anchor, angle) for k, text in enumerate(tops)]
        self.frame = -left, -top, left + self.width + 4, top + self.height + 4

    def boxes(self, cells: Sequence[Cell]) -> list[tuple[int, int, int, int]]:
        """One rectangle if the cells fill it, and else a square on each: a corner, a width and a height."""
        corners = [(x - self.side // 2, y - self.side // 2) for x, y in map(self.points.__getitem__, cells)]
        xs, ys = zip(*corners, strict=True)
        width, height = max(xs) - min(xs) + self.side, max(ys) - min(ys) + self.side
        if width * height == len(cells) * self.side**2:
            return [(min(xs), min(ys), width, height)]
        return [(x, y, self.side, self.side) for x, y in corners]


class Graph:
    """Cells on a circle. A wide constraint is a hub, with a spoke to each of its cells."""

    kind, bend = "graph", 0.0

    def __init__(self, cells: Sequence[Cell]) -> None:
        radius, is_level = min(110, 36 + 6 * len(cells)), len(cells) <= _FEW_NODES
        angles = {cell: 360 * k / len(cells) - 180 for k, cell in enumerate(cells)}
        self.points = {cell: _polar(radius, angle) for cell, angle in angles.items()}
        self.labels = []
        for cell in cells[:: math.ceil(len(cells) / _MOST_LABELS)]:
            angle, text = round(angles[cell]), _short(cell.label)
            anchor, turn = ("end", angle + 180) if abs(angle) > 90 else ("start", angle)
            if is_level and abs(abs(angle) - 90) < 15:
                self.labels.append(Label(text, _polar(radius + 14, angle), "middle"))
            else:
                self.labels.append(Label(text, _polar(radius + 9, angle), anchor, 0 if is_level else turn))
        across = radius + 12 + _LETTER * max(len(label.text) for label in self.labels)
        down = radius + 24 if is_level else across
        self.frame = -across, -down, 2 * across, 2 * down

    def hub(self, cells: Sequence[Cell]) -> list[int]:
        """A point amid some cells."""
        points = [self.points[cell] for cell in cells]
        return [round(0.7 * sum(along) / len(cells)) for along in zip(*points, strict=True)]


class Figure:
    """Some constraints of one form. Relations are `links`, each from a point, by a second, to a third.

    Those of inequalities are `directed` to the greater side. Other constraints are drawn by their `scopes`.
    """

    def __init__(self, problem: Problem, constraints: Sequence[Constraint]) -> None:
        self.scopes = list(dict.fromkeys(each.cells for each in constraints))
        self.cells = list(dict.fromkeys(cell for scope in self.scopes for cell in scope))
        names, used = {cell.variable.name for cell in self.cells}, set(self.cells)
        self.canvas: Grid | Graph
        if len(names) == 1 and len(self.cells[0].indices) > 1:
            self.canvas = Grid(self.cells[0].variable, self.cells)
        else:
            # A graph shows the cells in use, the rest of their vectors, and every scalar if it uses one.
            if any(not cell.indices for cell in used):
                names |= {variable.name for variable in problem.variables if not variable.shape}
            used |= {cell for cell in problem.cells if len(cell.indices) <= 1 and cell.variable.name in names}
            self.canvas = Graph(sorted(used, key=lambda cell: cell.index))
        self.is_relation = constraints[0].is_relation
        orders = [order for order in map(_order, constraints[:_MOST_ARROWS]) if order]
        self.directed = len(orders) == len(constraints)
        self._pairs = orders if self.directed else [pair for scope in self.scopes for pair in pairwise(scope)]

    def links(self) -> list[tuple[Point, Point, Point]]:
        """The curves through the cells of each relation."""
        bend, found = self.canvas.bend, []
        for first, second in dict.fromkeys(self._pairs):
            (a, b), (c, d) = self.canvas.points[first], self.canvas.points[second]
            middle = round((a + c) / 2 + bend * (d - b)), round((b + d) / 2 + bend * (a - c))
            found.append(((a, b), middle, (c, d)))
        return found


def _order(constraint: Constraint) -> tuple[Cell, Cell] | None:
    """The cells on the lesser and the greater side of an inequality that has one on each."""
    if not constraint.is_relation or constraint.relation.op not in ("<", "<=", ">", ">="):
        return None
    match [abstract(side)[1] for side in constraint.relation.args]:
        case [[left], [right]] if left != right:
            first, second = constraint.cells[left], constraint.cells[right]
            return (first, second) if constraint.relation.op[0] == "<" else (second, first)
    return None


def _polar(radius: int, degrees: float) -> Point:
    return round(radius * math.cos(math.radians(degrees))), round(radius * math.sin(math.radians(degrees)))


def _short(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


class Curve:
    """A count before the first question and after each answer, on a logarithmic scale.

    `points`, and the marks of the `levels` and the `questions`, are placed from 0 to 1 along each axis.
    """

    def __init__(self, counts: Sequence[int]) -> None:
        last, highest = len(counts) - 1, max(1, *counts)
        top = math.log1p(highest)
        shown = [*range(0, last, math.ceil(last / _MOST_POINTS)), last]
        self.points = [(k / last, math.log1p(counts[k]) / top) for k in shown]
        levels = [0, *(10**power for power in range(highest >= 10, len(str(highest))))]
        self.levels = {level: math.log1p(level) / top for level in levels}
        stride = next(k * 10**power for power in range(12) for k in (1, 2, 5) if 6 * k * 10**power >= last)
        self.questions = {k: k / last for k in range(0, last + 1, stride)}

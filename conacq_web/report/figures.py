"""Constraints drawn in SVG: on their array's grid if they lie in one, and else as a constraint graph."""

import math
from collections.abc import Sequence
from html import escape
from itertools import pairwise, product

from conacq.formulas.term import abstract
from conacq.problems.constraint import Constraint
from conacq.problems.places import one_line
from conacq.problems.variables import Cell, Variable
from conacq.rules.problem import Problem

Point = tuple[int, int]

_COLOURS = 8  # the classes c0 to c7 of the style sheet
_CELL = 24
_LETTER = 7  # the width to leave for one letter of a label
_LONGEST_LABEL = 14
_RADIUS = 110
_MOST_LABELS = 64
_MOST_ARROWS = 60
_FEW_NODES = 12  # so many get a small circle and level labels


class Figures:
    """Draws the figures of one page. Each background is written once, in `definitions`."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._backgrounds: dict[str, str] = {}

    def draw(self, constraints: Sequence[Constraint]) -> str:
        scopes = list(dict.fromkeys(constraint.cells for constraint in constraints))
        cells = {cell for scope in scopes for cell in scope}
        names = {cell.variable.name for cell in cells}
        canvas: _Grid | _Graph
        if len(names) == 1 and len(scopes[0][0].indices) > 1:
            canvas = _Grid(scopes[0][0].variable)
        else:
            if any(not cell.indices for cell in cells):
                names |= {variable.name for variable in self._problem.variables if not variable.shape}
            canvas = _Graph([cell for cell in self._problem.cells if _is_node(cell, cells, names)])
        if constraints[0].is_relation:
            orders = [order for order in map(_order, constraints) if order]
            directed = len(orders) == len(constraints) <= _MOST_ARROWS
            lines = [
                list(map(canvas.point, scope)) for scope in (dict.fromkeys(orders) if directed else scopes)
            ]
            marks = _links(lines, canvas.bend) + (_arrows(lines, canvas.bend) if directed else "")
        else:
            marks = "".join(
                f'<g class="c{k % _COLOURS}">{canvas.group(scope)}</g>' for k, scope in enumerate(scopes)
            )
        key = self._backgrounds.setdefault(canvas.background(), f"b{len(self._backgrounds)}")
        left, top, width, height = canvas.frame
        return (
            f'<svg class="figure" viewBox="{left} {top} {width} {height}" width="{width}" role="img" '
            f'aria-label="The cells of this rule"><use href="#{key}"/>{marks}</svg>'
        )

    def definitions(self) -> str:
        groups = "".join(f'<g id="{key}">{drawing}</g>' for drawing, key in self._backgrounds.items())
        return f'<svg width="0" height="0" aria-hidden="true"><defs>{groups}</defs></svg>'


def _is_node(cell: Cell, used: set[Cell], names: set[str]) -> bool:
    """A graph shows the cells in use, the rest of their vectors, and every scalar if it uses one."""
    return cell in used or (len(cell.indices) <= 1 and cell.variable.name in names)


def _order(constraint: Constraint) -> tuple[Cell, Cell] | None:
    """The cells on the lesser and the greater side of an inequality that has one on each."""
    if not constraint.is_relation or constraint.relation.op not in ("<", "<=", ">", ">="):
        return None
    match [abstract(side)[1] for side in constraint.relation.args]:
        case [[left], [right]] if left != right:
            first, second = constraint.cells[left], constraint.cells[right]
            return (first, second) if constraint.relation.op[0] == "<" else (second, first)
    return None


def _short(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _label(text: str, at: Point, anchor: str, angle: int = 0) -> str:
    turn = f' transform="rotate({angle} {at[0]} {at[1]})"' if angle else ""
    return f'<text class="{anchor}" x="{at[0]}" y="{at[1]}"{turn}>{escape(text)}</text>'


def _dots(points: Sequence[Point]) -> str:
    return f'<path class="dots" d="{"".join(f"M{x} {y}h0" for x, y in dict.fromkeys(points))}"/>'


def _links(scopes: Sequence[Sequence[Point]], bend: float) -> str:
    """A line through the cells of each scope. It bends, so that the lines of one row stay apart."""
    path = "".join(
        f"M{a} {b}Q{(a + c) / 2 + bend * (d - b):.0f} {(b + d) / 2 + bend * (a - c):.0f} {c} {d}"
        for points in scopes
        for (a, b), (c, d) in pairwise(points)
    )
    opacity = min(1, max(0.15, 8 / math.sqrt(len(scopes))))
    dots = _dots([point for points in scopes for point in points])
    return f'<g class="c0"><path class="links" opacity="{opacity:.2f}" d="{path}"/>{dots}</g>'


def _arrows(pairs: Sequence[Sequence[Point]], bend: float) -> str:
    """An arrowhead in the middle of each link."""
    heads = []
    for (a, b), (c, d) in pairs:
        x, y = (a + c + bend * (d - b)) / 2, (b + d + bend * (a - c)) / 2
        dx, dy = (4 * step / (math.hypot(c - a, d - b) or 1) for step in (c - a, d - b))
        corners = (x + dx, y + dy), (x - dx - dy, y - dy + dx), (x - dx + dy, y - dy - dx)
        heads.append(f"M{'L'.join(f'{across:.1f} {down:.1f}' for across, down in corners)}z")
    return f'<g class="c0"><path class="arrows" d="{"".join(heads)}"/></g>'


class _Grid:
    """The first axis runs down the page, and the others across it."""

    bend = 0.15

    def __init__(self, variable: Variable) -> None:
        rows, *across = variable.shape
        self._columns = {at: k for k, at in enumerate(product(*map(range, across)))}
        self._sides = [_short(variable.heading(0, row)) for row in range(rows)]
        self._tops = [
            _short(" ".join(variable.heading(axis, index) for axis, index in enumerate(at, 1)))
            for at in self._columns
        ]
        self._width, self._height = len(self._tops) * _CELL, rows * _CELL
        left, longest = (_LETTER * max(map(len, texts)) + 8 for texts in (self._sides, self._tops))
        self._turned = longest > _CELL
        top = longest if self._turned else 18
        self.frame = (-left, -top, left + self._width + 4, top + self._height + 4)

    def _square(self, cell: Cell) -> Point:
        return self._columns[cell.indices[1:]] * _CELL, cell.indices[0] * _CELL

    def point(self, cell: Cell) -> Point:
        x, y = self._square(cell)
        return x + _CELL // 2, y + _CELL // 2

    def background(self) -> str:
        lines = [f"M0 {y}h{self._width}" for y in range(0, self._height + 1, _CELL)]
        lines += [f"M{x} 0v{self._height}" for x in range(0, self._width + 1, _CELL)]
        labels = [_label(text, (-5, k * _CELL + _CELL // 2), "end") for k, text in enumerate(self._sides)]
        for k, text in enumerate(self._tops):
            x = k * _CELL + _CELL // 2
            labels.append(
                _label(text, (x, -5), "start", -90) if self._turned else _label(text, (x, -9), "middle")
            )
        return f'<path class="lines" d="{"".join(lines)}"/>{"".join(labels)}'

    def group(self, cells: Sequence[Cell]) -> str:
        """One rectangle if the cells fill it, and else a square on each."""
        squares = [self._square(cell) for cell in cells]
        xs, ys = zip(*squares, strict=True)
        width, height = max(xs) - min(xs) + _CELL, max(ys) - min(ys) + _CELL
        if width * height == len(squares) * _CELL**2:
            squares = [(min(xs), min(ys))]
        else:
            width = height = _CELL
        path = "".join(f"M{x + 2} {y + 2}h{width - 4}v{height - 4}h{4 - width}z" for x, y in squares)
        return f'<path class="area" d="{path}"/>'


class _Graph:
    """Cells on a circle. A wide constraint is a hub, with a spoke to each of its cells."""

    bend = 0.0

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._angles = {cell: 360 * k / len(cells) - 180 for k, cell in enumerate(cells)}
        self._labels = {cell: _short(cell.label) for cell in cells[:: math.ceil(len(cells) / _MOST_LABELS)]}
        self._level = len(cells) <= _FEW_NODES
        self._radius = min(_RADIUS, 36 + 6 * len(cells))
        across = self._radius + 12 + _LETTER * max(map(len, self._labels.values()))
        down = self._radius + 24 if self._level else across
        self.frame = (-across, -down, 2 * across, 2 * down)

    def point(self, cell: Cell, beyond: int = 0) -> Point:
        angle, radius = math.radians(self._angles[cell]), self._radius + beyond
        return round(radius * math.cos(angle)), round(radius * math.sin(angle))

    def background(self) -> str:
        labels = []
        for cell, text in self._labels.items():
            angle = round(self._angles[cell])
            left = abs(angle) > 90
            if self._level and abs(abs(angle) - 90) < 15:
                labels.append(_label(text, self.point(cell, 14), "middle"))
            else:
                turn = 0 if self._level else (angle + 180 if left else angle) % 360
                labels.append(_label(text, self.point(cell, 9), "end" if left else "start", turn))
        return f'<g class="idle">{_dots(list(map(self.point, self._angles)))}</g>{"".join(labels)}'

    def group(self, cells: Sequence[Cell]) -> str:
        points = list(map(self.point, cells))
        x, y = (round(0.7 * sum(along) / len(points)) for along in zip(*points, strict=True))
        spokes = "".join(f"M{x} {y}L{a} {b}" for a, b in points)
        hub = f'<path class="hub" d="M{x - 5} {y - 5}h10v10h-10z"/>'
        return f'<path class="links" d="{spokes}"/>{hub}{_dots(points)}'

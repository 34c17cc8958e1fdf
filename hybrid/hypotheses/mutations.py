"""Draw many assignments at once, one a row: at random, or one move away from given ones."""

import math

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.rules.problem import Problem
from hybrid.hypotheses.definitions import Definitions

_SHIFT = 2**32  # more than any code, so that a domain's number and a code make one key
_AT_SOURCE = 0.8  # the share of the moves at a defined cell that change one of its sources instead
_CLOSE = 0.3  # the share of a scope's values that are drawn near another of them


def count_assignments(problem: Problem) -> int:
    """How many complete assignments there are."""
    return math.prod(len(cell.codes) for cell in problem.cells)


def every_assignment(problem: Problem) -> Ints:
    """All the complete assignments, one a row."""
    rows = np.zeros((1, 0), dtype=np.int64)
    for cell in problem.cells:
        rows = np.column_stack([rows.repeat(len(cell.codes), axis=0), np.tile(cell.codes, len(rows))])
    return rows


def on_cells(drafts: Ints, cells: Ints) -> Ints:
    """Some assignments with all other cells empty."""
    parts = np.full_like(drafts, EMPTY)
    parts[..., cells] = drafts[..., cells]
    return parts


class Mutations:
    """The moves keep what problems commonly fix, such as the values in a line or its total."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        cells = problem.cells
        self.rng, self.size = rng, len(cells)
        domains = {id(cell.codes): cell.codes for cell in cells}
        numbers = {key: number for number, key in enumerate(domains)}
        self.domain = np.array([numbers[id(cell.codes)] for cell in cells])
        sizes = np.array(list(map(len, domains.values())))
        self._codes = np.concatenate(list(domains.values()))
        self._sizes = sizes[self.domain]
        self._starts = (np.cumsum(sizes) - sizes)[self.domain]
        self._keys = self._codes + _SHIFT * np.repeat(np.arange(len(sizes)), sizes)
        self._low, self._high = np.array([cell.ends for cell in cells]).T
        self._dense = bool((self._high - self._low < self._sizes).all())
        # Scalars count as the cells of one line.
        depth = max(1, *(len(cell.indices) for cell in cells))
        shapes = [cell.variable.shape or (len(cells),) for cell in cells]
        self._axes = np.array(list(map(len, shapes)))
        self._lengths = np.array([(*[1] * depth, *shape)[-depth:] for shape in shapes])
        self._indices = np.array([(*[0] * depth, *(cell.indices or [cell.index]))[-depth:] for cell in cells])
        self._strides = np.cumprod(self._lengths[:, ::-1], axis=1)[:, ::-1] // self._lengths
        self._array = np.cumsum([not any(cell.indices) for cell in cells])
        self._definitions: Definitions | None = None

    def define(self, definitions: Definitions) -> None:
        """From here on a move mostly starts at a free cell, and the defined cells follow it."""
        self._definitions = definitions if definitions.sources else None
        sources = [definitions.sources.get(cell) or [cell] for cell in range(self.size)]
        self._counts = np.array(list(map(len, sources)))
        self._sources = np.concatenate(sources)

    def completed(self, drafts: Ints) -> Ints:
        """Some assignments with their defined cells worked out, as far as the domains allow."""
        if self._definitions:
            self._definitions.recompute(drafts)
            return self.nearest(drafts)
        return drafts

    def nearest(self, drafts: Ints) -> Ints:
        """Some assignments with each value moved into its domain."""
        return np.asarray(self._codes[self.places(drafts, np.arange(self.size))])

    def values(self, cells: Ints) -> Ints:
        """A random value for each of some cells."""
        return np.asarray(self._codes[self._starts[cells] + self._below(self._sizes[cells])])

    def places(self, codes: Ints, cells: Ints) -> Ints:
        """Where the codes of some cells are, or the nearest ones, among the values of all the domains."""
        inside = codes.clip(self._low[cells], self._high[cells])
        return np.asarray(self._keys.searchsorted(inside + _SHIFT * self.domain[cells]))

    def at_random(self, count: int) -> Ints:
        """Uniformly random assignments."""
        return self.completed(self.values(np.tile(np.arange(self.size), (count, 1))))

    def on_scope(self, cells: Ints, count: int) -> Ints:
        """Up to `count` ways to fill just a few cells. Chance alone would seldom give them close values."""
        values = self.values(np.tile(cells, (count, 1)))
        near = self.rng.permuted(values, axis=1) + self.rng.choice([-1, 0, 0, 1], values.shape)
        values = np.where(
            self.rng.random(values.shape) < _CLOSE, self._codes[self.places(near, cells)], values
        )
        firsts = np.unique(values @ self.rng.integers(2**62, size=len(cells)), return_index=True)[1]
        drafts = np.full((len(firsts), self.size), EMPTY)
        drafts[:, cells] = values[firsts]
        return drafts

    def skewed(self, count: int) -> Ints:
        """Random assignments, each of which leans to one part of the domains."""
        centres, widths = self.rng.uniform(-0.2, 1.2, (count, 1)), self.rng.random((count, 1))
        shares = (centres + widths * self.rng.uniform(-0.5, 0.5, (count, self.size))).clip(0, 0.999999)
        return self.completed(self._codes[self._starts + (shares * self._sizes).astype(np.int64)])

    def mutants(self, sources: Ints, count: int, cells: Ints | None = None) -> Ints:
        """About `count` assignments, each one move from a complete source. A move starts in `cells`."""
        sources = sources[(sources != EMPTY).all(axis=1)]
        if not len(sources):
            return np.asarray(sources)
        drafts = sources[self.rng.integers(len(sources), size=count)]
        return np.asarray(drafts[self.move(drafts, cells)])

    def move(self, drafts: Ints, cells: Ints | None = None, turn: int | None = None) -> Bools:
        """Make one move in each draft, and tell whether its values are still in their domains.

        The drafts share out the sorts of move or, which is quicker, all make the one whose `turn` it is.
        """
        moves = [self._set, self._swap, self._step, self._transfer, self._set, self._swap]
        moves += [self._rename, self._swap_slices, self._exchange]
        moves = moves if turn is None else [moves[turn % len(moves)]]
        chosen = self._below(np.full(len(drafts), self.size if cells is None else len(cells)))
        chosen = chosen if cells is None else cells[chosen]
        if self._definitions:
            sources = self._sources[self._counts.cumsum()[chosen] - 1 - self._below(self._counts[chosen])]
            chosen, before = np.where(self._either(chosen, _AT_SOURCE), sources, chosen), drafts.copy()
        for place, move in enumerate(moves):
            start, stop = (len(drafts) * k // len(moves) for k in (place, place + 1))
            move(drafts[start:stop], np.arange(stop - start), chosen[start:stop])
        if self._definitions:
            self._definitions.recompute(drafts, before)
        if self._dense:
            return np.asarray(((drafts >= self._low) & (drafts <= self._high)).all(axis=1))
        return np.asarray((self.nearest(drafts) == drafts).all(axis=1))

    def crossed(self, first: Ints, seconds: Ints, count: int) -> Ints:
        """Assignments between one and some others, which may be empty."""
        others = seconds[self.rng.integers(len(seconds), size=count)]
        drafts = np.where(self.rng.random(others.shape) < self.rng.random((count, 1)), first, others)
        return drafts if EMPTY in drafts else self.completed(drafts)

    def _below(self, limits: Ints) -> Ints:
        return (self.rng.random(limits.shape) * limits).astype(np.int64)

    def _either(self, rows: Ints, share: float = 0.5) -> Bools:
        return self.rng.random(len(rows)) < share

    def _axis(self, cells: Ints) -> Ints:
        return np.asarray(self._lengths.shape[1] - 1 - self._below(self._axes[cells]))

    def _offset(self, cells: Ints, axis: Ints) -> Ints:
        """From each cell to a random other one in its line along an axis."""
        length, place = self._lengths[cells, axis], self._indices[cells, axis]
        other = (place + 1 + self._below(length - 1)) % length
        return np.asarray((other - place) * self._strides[cells, axis])

    def _partner(self, cells: Ints) -> Ints:
        anywhere = self._below(np.full(len(cells), self.size))
        return np.where(self._either(cells, 0.2), anywhere, cells + self._offset(cells, self._axis(cells)))

    def _steps(self, cells: Ints) -> Ints:
        """Small steps are the likeliest, and every scale up to a domain's width is tried."""
        sizes = (self._sizes[cells] ** (self.rng.random(len(cells)) ** 2)).astype(np.int64)
        return np.asarray(np.where(self._either(cells), sizes, -sizes))

    def _set(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        drafts[rows, cells] = self.values(cells)

    def _step(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        """To a value near the cell's own, or near that of another cell."""
        near = np.where(self._either(rows), drafts[rows, cells], drafts[rows, self._partner(cells)])
        drafts[rows, cells] = near + np.where(self._either(rows, 0.8), self._steps(cells), 0)

    def _swap(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        others = self._partner(cells)
        drafts[rows, cells], drafts[rows, others] = drafts[rows, others], drafts[rows, cells]

    def _transfer(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        steps = self._steps(cells)
        drafts[rows, cells] += steps
        drafts[rows, self._partner(cells)] += np.where(self._either(rows, 0.7), -steps, steps)

    def _rename(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        """Two values change places throughout a domain, or throughout one slice."""
        first, second = drafts[rows, cells, None], self.values(cells)[:, None]
        axis = self._axis(cells)
        inside = self.domain == self.domain[cells, None]
        inside &= self._either(rows)[:, None] | (self._indices.T[axis] == self._indices[cells, axis, None])
        np.copyto(drafts, first + second - drafts, where=inside & ((drafts == first) | (drafts == second)))

    def _swap_slices(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        axis = self._axis(cells)
        offset = self._offset(cells, axis)
        places = self._indices.T[axis]
        alike = self._array == self._array[cells, None]
        own = alike & (places == self._indices[cells, axis, None])
        other = alike & (places == self._indices[cells + offset, axis, None])
        sources = np.arange(self.size) + offset[:, None] * (own.astype(np.int64) - other)
        drafts[:] = np.take_along_axis(drafts, sources, axis=1)

    def _exchange(self, drafts: Ints, rows: Ints, cells: Ints) -> None:
        """On the corners of a rectangle, a change that keeps the totals of its rows and its columns."""
        across, down = (self._offset(cells, self._axis(cells)) for _ in range(2))
        corners = np.stack([cells, cells + across, cells + across + down, cells + down])
        corners = corners.clip(0, self.size - 1)
        swapping = drafts[rows, corners[1]] - drafts[rows, cells]
        steps = np.where(self._either(rows), self._steps(cells), swapping)
        for corner, sign in zip(corners, (1, -1, 1, -1), strict=True):
            drafts[rows, corner] += sign * steps

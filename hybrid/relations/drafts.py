"""Cheap ways to draft many questions at once, one a row."""

import math

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Ints
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.version_space.bias import Bias

_PALETTE = 128
_MOST_PARTS = 24
_MUTANTS = 60  # of each kind


def palette(cell: Cell, values: Ints, rng: np.random.Generator) -> Ints:
    """A cell's values or, of many, its extremes, some near other cells' `values`, and some at random."""
    codes = cell.codes
    if len(codes) <= _PALETTE:
        return codes
    near = np.searchsorted(codes, rng.permutation(values[values != EMPTY])[: _PALETTE // 4])
    places = [
        np.array([0, len(codes) - 1]),
        near - 1,
        near,
        near + 1,
        rng.integers(len(codes), size=_PALETTE // 4),
    ]
    return np.unique(codes.take(np.concatenate(places), mode="clip"))


def combinations(
    bias: Bias, values: Ints, cells: Ints, rng: np.random.Generator, most: int
) -> tuple[Ints, bool]:
    """Ways to fill some `cells` of an assignment, in random order, and whether they are all the ways."""
    domains = [bias.problem.cells[cell].codes for cell in cells.tolist()]
    everything = math.prod(map(len, domains)) <= most
    if everything:
        grid = rng.permutation(np.stack(np.meshgrid(*domains), axis=-1).reshape(-1, len(cells)))
    else:
        grid = np.stack([rng.choice(codes, most) for codes in domains], axis=1)
        for column, codes in enumerate(domains[1:], 1):  # chance alone would seldom give close values
            near = np.searchsorted(codes, grid[np.arange(most), rng.integers(column, size=most)])
            close = codes[(near + rng.choice([-1, 0, 0, 1], most)).clip(0, len(codes) - 1)]
            grid[:, column] = np.where(rng.random(most) < 0.3, close, grid[:, column])
    drafts = np.tile(values, (len(grid), 1))
    drafts[:, cells] = grid
    return drafts, everything


def parts(bias: Bias, values: Ints, suspects: Ints, rng: np.random.Generator, most_cells: int | None) -> Ints:
    """Parts of an assignment, which take in the cells of more and more `suspects`, or leave out one cell."""
    drafts = []
    for order in (suspects, suspects[::-1], rng.permutation(suspects)):
        cells = np.concatenate([bias.cells(literal) for literal in order[: 4 * _MOST_PARTS].tolist()])
        rest = rng.permutation(np.flatnonzero(values != EMPTY)) if len(order) > 4 * _MOST_PARTS else cells
        cells = np.array(list(dict.fromkeys([*cells.tolist(), *rest.tolist()])))
        cells = cells[values[cells] != EMPTY]
        rank = np.full(len(values), len(values))
        rank[cells] = np.arange(len(cells))
        largest = min(len(cells), max(most_cells or len(cells), len(bias.cells(int(order[0])))))
        sizes = np.unique(np.linspace(1, largest, _MOST_PARTS).round())
        drafts.append(np.where(rank < sizes[:, None], values, EMPTY))
    if len(cells) <= min(_MOST_PARTS, (most_cells or len(cells)) + 1):
        drafts.append(np.where((rank < len(cells)) & (rank != np.arange(len(cells))[:, None]), values, EMPTY))
    return np.concatenate(drafts)


def mutants(problem: Problem, sources: Ints, cells: Ints, rng: np.random.Generator) -> Ints:
    """Assignments one move from the `sources`: a new value in one of some `cells`, a swap of its value with
    another cell's, a swap of the two values everywhere, another source's values, or a swap of two slices.
    """
    count, size = _MUTANTS, len(problem.cells)
    rows, chosen = np.arange(count), rng.choice(cells, count)
    changed, swapped, renamed, mixed, moved, donors = sources[rng.integers(len(sources), size=(6, count))]
    changed[rows, chosen] = [
        (codes := palette(problem.cells[k], changed[0], rng))[rng.integers(len(codes))]
        for k in chosen.tolist()
    ]
    others = np.where(rng.random(count) < 0.3, rng.choice(cells, count), _in_line(problem, chosen, rng))
    swapped[rows, chosen], swapped[rows, others] = swapped[rows, others], swapped[rows, chosen]
    first, second = renamed[rows, chosen, None], renamed[rows, others, None]
    renamed = np.where(renamed == first, second, np.where(renamed == second, first, renamed))
    mixed = np.where(rng.random((count, size)) < rng.random((count, 1)), donors, mixed)
    for row, index in zip(moved, chosen.tolist(), strict=True):
        cell = problem.cells[index]
        if shape := cell.variable.shape:
            start, axis = index - int(np.ravel_multi_index(cell.indices, shape)), rng.integers(len(shape))
            stack = np.moveaxis(row[start : start + cell.variable.size].reshape(shape), axis, 0)
            pair = [cell.indices[axis], rng.integers(shape[axis])]
            stack[pair] = stack[pair[::-1]]
    drafts = np.concatenate([changed, swapped, renamed, mixed, moved])
    inside = np.ones(len(drafts), dtype=bool)
    for head in (cell for cell in problem.cells if not any(cell.indices)):
        own = drafts[:, head.index : head.index + head.variable.size]
        inside &= (head.codes.take(head.codes.searchsorted(own), mode="clip") == own).all(axis=1)
    return np.asarray(drafts[inside])


def _in_line(problem: Problem, chosen: Ints, rng: np.random.Generator) -> Ints:
    """For each cell, one in the same row or column, or any cell for a scalar."""
    others = rng.integers(len(problem.cells), size=len(chosen))
    for row, index in enumerate(chosen.tolist()):
        cell = problem.cells[index]
        if shape := cell.variable.shape:
            axis = int(rng.integers(len(shape)))
            others[row] = index + (rng.integers(shape[axis]) - cell.indices[axis]) * math.prod(
                shape[axis + 1 :]
            )
    return others


def at_random(problem: Problem, count: int, rng: np.random.Generator) -> Ints:
    return np.stack([rng.choice(cell.codes, count) for cell in problem.cells], axis=1)

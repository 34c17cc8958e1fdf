"""Cheap ways to make many candidate queries at once, one a row."""

import math

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.version_space.bias import Bias

_MOST_VALUES, _MOST_PARTS, _MOST_SUSPECTS, _MUTANTS = 128, 24, 96, 60  # limits on the work for one query
_RELATED = 0.3  # the share of random choices that are made near an earlier one


def sample_values(cell: Cell, values: Ints, rng: np.random.Generator) -> Ints:
    """A cell's values or, of many, its extremes, some near other cells' `values`, and some at random."""
    codes = cell.codes
    if len(codes) <= _MOST_VALUES:
        return codes
    near = np.searchsorted(codes, rng.permutation(values[values != EMPTY])[: _MOST_VALUES // 4])
    at_random = rng.integers(len(codes), size=_MOST_VALUES // 4)
    places = [np.array([0, len(codes) - 1]), near - 1, near, near + 1, at_random]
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
            grid[:, column] = np.where(rng.random(most) < _RELATED, close, grid[:, column])
    queries = np.tile(values, (len(grid), 1))
    queries[:, cells] = grid
    return queries, everything


def parts(bias: Bias, values: Ints, suspects: Ints, rng: np.random.Generator, most_cells: int | None) -> Ints:
    """Parts of an assignment that take in the cells of more and more `suspects`, or all those but one."""
    cells = np.concatenate([bias.cells(literal) for literal in suspects[:_MOST_SUSPECTS].tolist()])
    if len(suspects) > _MOST_SUSPECTS:
        cells = np.append(cells, rng.permutation(np.flatnonzero(values != EMPTY)))
    cells = np.array(list(dict.fromkeys(cells.tolist())))
    rank = np.full(len(values), len(values))
    rank[cells] = np.arange(len(cells))
    largest = min(len(cells), max(most_cells or len(cells), len(bias.cells(int(suspects[0])))))
    sizes = np.unique(np.linspace(1, largest, _MOST_PARTS).round())
    kept = rank < sizes[:, None]
    if len(cells) <= min(_MOST_PARTS, largest + 1):
        kept = np.vstack([kept, (rank < len(cells)) & (rank != np.arange(len(cells))[:, None])])
    return np.where(kept, values, EMPTY)


def mutants(problem: Problem, sources: Ints, cells: Ints, rng: np.random.Generator) -> Ints:
    """Assignments one move from the `sources`: a new value in one of some `cells`, a swap of its value with
    another cell's, a swap of the two values everywhere, or a swap of two slices.
    """
    rows, chosen = np.arange(_MUTANTS), rng.choice(cells, _MUTANTS)
    changed, swapped, renamed, moved = sources[rng.integers(len(sources), size=(4, _MUTANTS))]
    domains = (sample_values(problem.cells[index], changed[0], rng) for index in chosen.tolist())
    changed[rows, chosen] = [codes[rng.integers(len(codes))] for codes in domains]
    others = np.where(
        rng.random(_MUTANTS) < _RELATED, rng.choice(cells, _MUTANTS), _in_line(problem, chosen, rng)
    )
    swapped[rows, chosen], swapped[rows, others] = swapped[rows, others], swapped[rows, chosen]
    first, second = renamed[rows, chosen, None], renamed[rows, others, None]
    renamed = np.where(renamed == first, second, np.where(renamed == second, first, renamed))
    for row, index in zip(moved, chosen.tolist(), strict=True):
        cell = problem.cells[index]
        if shape := cell.variable.shape:
            start, axis = index - int(np.ravel_multi_index(cell.indices, shape)), rng.integers(len(shape))
            stack = np.moveaxis(row[start : start + cell.variable.size].reshape(shape), axis, 0)
            pair = [cell.indices[axis], rng.integers(shape[axis])]
            stack[pair] = stack[pair[::-1]]
    queries = np.concatenate([changed, swapped, renamed, moved])
    inside = np.ones(len(queries), dtype=bool)
    for head in (cell for cell in problem.cells if not any(cell.indices)):
        own = queries[:, head.index : head.index + head.variable.size]
        inside &= (head.codes.take(head.codes.searchsorted(own), mode="clip") == own).all(axis=1)
    return np.asarray(queries[inside])


def _in_line(problem: Problem, chosen: Ints, rng: np.random.Generator) -> Ints:
    """For each cell, one in the same row or column, or any cell for a scalar."""
    others = rng.integers(len(problem.cells), size=len(chosen))
    for row, index in enumerate(chosen.tolist()):
        cell = problem.cells[index]
        if shape := cell.variable.shape:
            axis = int(rng.integers(len(shape)))
            stride = math.prod(shape[axis + 1 :])
            others[row] = index + (rng.integers(shape[axis]) - cell.indices[axis]) * stride
    return others

"""Sudoku and its variants."""

import numpy as np

from conacq.catalog.benchmark import Benchmark, Builder, Language
from conacq.errors import InputError
from conacq.formulas.term import Ints
from conacq.problems.variables import Variable, at_least

_JIGSAW = (
    "ABBBBBCCC",
    "ABAAABCCC",
    "AAAABBFCC",
    "DDDDEEFFC",
    "DDDDEEFFF",
    "DEEEEEFIF",
    "GGGHHHHIF",
    "GGGHHIIII",
    "GGGHHHIII",
)


def sudoku(box: int = 3, *, language: Language = ...) -> Benchmark:
    """The rows, the columns and the `box` × `box` blocks of ``grid`` are all different."""
    at_least(2, box=box)
    return _grid(_boxes(box), language).finish(f"Sudoku {box**2}×{box**2}")


def greater_than_sudoku(
    box: int = 3, signs: int = 10, seed: int = 0, *, language: Language = ...
) -> Benchmark:
    """Sudoku with ``>`` between some neighbouring cells. The signs are read off a solution."""
    at_least(2, box=box)
    at_least(0, signs=signs, seed=seed)
    builder, size, rng = _grid(_boxes(box), language), box**2, np.random.default_rng(seed)
    row, column = np.indices((size, size))
    solution = rng.permutation(size)[(row * box + row // box + column) % size].ravel()
    grid = row * size + column
    pairs = np.concatenate([np.stack([g[:, :-1], g[:, 1:]], axis=-1).reshape(-1, 2) for g in (grid, grid.T)])
    if signs > len(pairs):
        raise InputError(f"the grid has room for {len(pairs)} signs, not {signs}")
    for pair in rng.permutation(pairs)[:signs]:
        builder.relate("x > y", pair[np.argsort(-solution[pair])])
    return builder.finish(f"Greater-Than Sudoku {size}×{size}")


def jigsaw_sudoku(*, language: Language = ...) -> Benchmark:
    """9×9 Sudoku with nine irregular regions in place of the blocks."""
    return _grid(np.array([list(map(ord, row)) for row in _JIGSAW]), language).finish("Jigsaw Sudoku 9×9")


def _boxes(box: int) -> Ints:
    band = np.arange(box**2) // box
    return band[:, None] * box + band


def _grid(regions: Ints, language: Language) -> Builder:
    size = len(regions)
    builder = Builder([Variable("grid", range(1, size + 1), shape=(size, size))], language)
    grid = np.arange(size**2).reshape(size, size)
    builder.all_different([*grid, *grid.T, *(grid[regions == region] for region in np.unique(regions))])
    return builder

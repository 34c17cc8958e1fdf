"""Puzzles whose rules go beyond comparisons."""

import numpy as np

from conacq.catalog.benchmark import Benchmark, Builder, Language
from conacq.formulas.functions import subsets
from conacq.problems.variables import Variable, at_least
from conacq.version_space.bias.language import DIAGONALS, NEIGHBOURS

_HOUSES = {
    "colour": ("red", "green", "ivory", "yellow", "blue"),
    "nation": ("English", "Spanish", "Ukrainian", "Norwegian", "Japanese"),
    "drink": ("coffee", "tea", "milk", "juice", "water"),
    "smoke": ("OldGold", "Kools", "Chesterfield", "LuckyStrike", "Parliament"),
    "pet": ("dog", "snails", "fox", "horse", "zebra"),
}


def zebra(*, language: Language = ...) -> Benchmark:
    """The Zebra puzzle: each cell is the number of a house. It has one solution."""
    variables = [Variable(name, range(1, 6), shape=5, headings=[kinds]) for name, kinds in _HOUSES.items()]
    builder = Builder(variables, language, [*NEIGHBOURS, "x == 1", "x == 3"])
    builder.all_different(np.arange(25).reshape(5, 5))
    builder.state(
        "nation[English] == colour[red]",
        "nation[Spanish] == pet[dog]",
        "drink[coffee] == colour[green]",
        "nation[Ukrainian] == drink[tea]",
        "colour[green] == colour[ivory] + 1",
        "smoke[OldGold] == pet[snails]",
        "smoke[Kools] == colour[yellow]",
        "drink[milk] == 3",
        "nation[Norwegian] == 1",
        "abs(smoke[Chesterfield] - pet[fox]) == 1",
        "abs(smoke[Kools] - pet[horse]) == 1",
        "smoke[LuckyStrike] == drink[juice]",
        "nation[Japanese] == smoke[Parliament]",
        "abs(nation[Norwegian] - colour[blue]) == 1",
    )
    return builder.finish("Zebra")


def golomb(marks: int = 8, length: int | None = None, *, language: Language = ...) -> Benchmark:
    """Increasing marks from 0 to `length` (`marks` squared if left out), with all distances different."""
    at_least(3, marks=marks)
    length = marks**2 if length is None else length
    at_least(1, length=length)
    builder = Builder(
        [Variable("mark", range(length + 1), shape=marks)], language, ["abs(x - y) != abs(z - w)"]
    )
    builder.state(*(f"mark[{k}] < mark[{k + 1}]" for k in range(marks - 1)))
    builder.all_different([subsets(np.arange(marks), 2)], "abs(x - y)")
    return builder.finish(f"Golomb ruler, {marks} marks")


def queens(n: int = 30, *, language: Language = ...) -> Benchmark:
    """``queen[i]`` is the column of the queen in row ``i``, and no two queens attack each other."""
    at_least(2, n=n)
    builder = Builder([Variable("queen", range(1, n + 1), shape=n)], language, DIAGONALS)
    for term in ("x", "x + i", "x - i"):
        builder.all_different([np.arange(n)], term)
    return builder.finish(f"{n} queens")


def magic_square(size: int = 4, *, language: Language = ...) -> Benchmark:
    """The numbers from 1 to `size` squared, with one sum in each row, each column and both diagonals."""
    at_least(2, size=size)
    builder = Builder([Variable("square", range(1, size**2 + 1), shape=(size, size))], language, ["Sum"])
    lines = [line for k in range(size) for line in (f"square[{k}, :]", f"square[:, {k}]")]
    lines += [
        ", ".join(f"square[{k}, {step * k + start}]" for k in range(size))
        for step, start in ((1, 0), (-1, -1))
    ]
    builder.state("AllDifferent(square)", *(f"Sum({line}) == {size * (size**2 + 1) // 2}" for line in lines))
    return builder.finish(f"Magic square {size}×{size}")

"""Puzzles and timetables, each with the formulas of its target."""

import numpy as np

from conacq.catalog.benchmark import Benchmark, Language, stated
from conacq.errors import InputError
from conacq.problems.variables import Variable, at_least
from conacq.version_space.bias.language import DIAGONALS, NEIGHBOURS

_JIGSAW = "ABBBBBCCC ABAAABCCC AAAABBFCC DDDDEEFFC DDDDEEFFF DEEEEEFIF GGGHHHHIF GGGHHIIII GGGHHHIII"
_HOUSES = {
    "colour": ("red", "green", "ivory", "yellow", "blue"),
    "nation": ("English", "Spanish", "Ukrainian", "Norwegian", "Japanese"),
    "drink": ("coffee", "tea", "milk", "juice", "water"),
    "smoke": ("OldGold", "Kools", "Chesterfield", "LuckyStrike", "Parliament"),
    "pet": ("dog", "snails", "fox", "horse", "zebra"),
}
_CLUES = (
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
_STAFF = ("Ann", "Bob", "Cy", "Dee", "Eve", "Fay")
_DAYS = tuple(f"{day}{week}" for week in (1, 2) for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"))


def sudoku(box: int = 3, *, language: Language = ...) -> Benchmark:
    """The rows, the columns and the `box` × `box` blocks of ``grid`` are all different."""
    at_least(2, box=box)
    return _latin_square("Sudoku", box**2, _blocks(box), language)


def greater_than_sudoku(
    box: int = 3, signs: int = 10, seed: int = 0, *, language: Language = ...
) -> Benchmark:
    """Sudoku with ``>`` between some neighbouring cells. The signs are read off a solution."""
    at_least(2, box=box)
    at_least(0, signs=signs, seed=seed)
    size, rng = box**2, np.random.default_rng(seed)
    row, column = np.indices((size, size))
    solution = rng.permutation(size)[(row * box + row // box + column) % size]
    pairs = [((i, j), (i, j + 1)) for i, j in np.ndindex(size, size - 1)]
    pairs += [(first[::-1], second[::-1]) for first, second in pairs]
    if signs > len(pairs):
        raise InputError(f"the grid has room for {len(pairs)} signs, not {signs}")
    chosen = (sorted(pairs[k], key=solution.item) for k in rng.permutation(len(pairs))[:signs])
    target = [f"grid{list(greater)} > grid{list(less)}" for less, greater in chosen]
    return _latin_square("Greater-Than Sudoku", size, [*_blocks(box), *target], language)


def jigsaw_sudoku(*, language: Language = ...) -> Benchmark:
    """9×9 Sudoku with nine irregular regions in place of the blocks."""
    rows = _JIGSAW.split()
    regions = ([f"grid[{i}, {j}]" for i, j in np.ndindex(9, 9) if rows[i][j] == k] for k in "ABCDEFGHI")
    return _latin_square("Jigsaw Sudoku", 9, [f"AllDifferent({', '.join(own)})" for own in regions], language)


def _blocks(box: int) -> list[str]:
    starts = range(0, box**2, box)
    return [f"AllDifferent(grid[i:i + {box}, j:j + {box}]) for i in {starts} for j in {starts}"]


def _latin_square(name: str, size: int, more: list[str], language: Language) -> Benchmark:
    grid = Variable("grid", range(1, size + 1), shape=(size, size))
    lines = [f"AllDifferent({line}) for i in range({size})" for line in ("grid[i, :]", "grid[:, i]")]
    return stated(f"{name} {size}×{size}", [grid], [*lines, *more], language)


def zebra(*, language: Language = ...) -> Benchmark:
    """The Zebra puzzle: each cell is the number of a house. It has one solution."""
    variables = [Variable(name, range(1, 6), shape=5, headings=[kinds]) for name, kinds in _HOUSES.items()]
    target = [*(f"AllDifferent({name})" for name in _HOUSES), *_CLUES]
    return stated("Zebra", variables, target, language, *NEIGHBOURS, "x == 1", "x == 3")


def golomb(marks: int = 8, length: int | None = None, *, language: Language = ...) -> Benchmark:
    """Increasing marks from 0 to `length` (`marks` squared if left out), with all distances different."""
    at_least(3, marks=marks)
    length = marks**2 if length is None else length
    at_least(1, length=length)
    target = [
        f"mark[i] < mark[i + 1] for i in range({marks - 1})",
        f"AllDifferent(abs(mark[i] - mark[j]) for i in range({marks}) for j in range(i + 1, {marks}))",
    ]
    mark = Variable("mark", range(length + 1), shape=marks)
    return stated(f"Golomb ruler, {marks} marks", [mark], target, language, "abs(x - y) != abs(z - w)")


def queens(n: int = 30, *, language: Language = ...) -> Benchmark:
    """``queen[i]`` is the column of the queen in row ``i``, and no two queens attack each other."""
    at_least(2, n=n)
    target = ["AllDifferent(queen)", *(f"AllDifferent(queen[i] {op} i for i in range({n}))" for op in "+-")]
    return stated(f"{n} queens", [Variable("queen", range(1, n + 1), shape=n)], target, language, *DIAGONALS)


def magic_square(size: int = 4, *, language: Language = ...) -> Benchmark:
    """The numbers from 1 to `size` squared, with one sum in each row, each column and both diagonals."""
    at_least(2, size=size)
    total = size * (size**2 + 1) // 2
    target = ["AllDifferent(square)"]
    target += [f"Sum(square[{line}]) == {total} for i in range({size})" for line in ("i, :", ":, i")]
    target += [f"Sum(square[i, {j}] for i in range({size})) == {total}" for j in ("i", f"{size - 1} - i")]
    square = Variable("square", range(1, size**2 + 1), shape=(size, size))
    return stated(f"Magic square {size}×{size}", [square], target, language, "Sum")


def exams(
    semesters: int = 8, courses: int = 6, days: int = 10, slots: int = 9, *, language: Language = ...
) -> Benchmark:
    """Each exam has a time slot of its own, and no two exams of a semester are on one day.

    `slots` is the number of slots in a day, so slot ``x`` is on day ``x // slots``.
    """
    at_least(1, semesters=semesters, courses=courses, days=days, slots=slots)
    exam = Variable("exam", range(days * slots), shape=(semesters, courses))
    by_day = f"AllDifferent(x // {slots} for x in exam[i, :]) for i in range({semesters})"
    uses = [f"x // {slots} {op} y // {slots}" for op in ("!=", "==")]
    name = f"Exams {semesters}×{courses}, {days} days of {slots} slots"
    return stated(name, [exam], ["AllDifferent(exam)", by_day], language, *uses)


def nurses(
    days: int = 7, shifts: int = 3, per_shift: int = 5, staff: int = 18, *, language: Language = ...
) -> Benchmark:
    """Nobody works twice in a day, or in a day's last shift and the next day's first."""
    at_least(1, days=days, shifts=shifts, per_shift=per_shift, staff=staff)
    nurse = Variable("nurse", range(1, staff + 1), shape=(days, shifts, per_shift))
    target = [
        f"AllDifferent(nurse[i, :, :]) for i in range({days})",
        f"AllDifferent(nurse[i, {shifts - 1}, :], nurse[i + 1, 0, :]) for i in range({days - 1})",
    ]
    return stated(f"Nurses {days}×{shifts}×{per_shift}, {staff} staff", [nurse], target, language)


def roster(*, language: Language = ...) -> Benchmark:
    """Two weeks of shifts for six people.

    Each day needs at least two on the early shift, at least one on the late shift and exactly one at night.
    Nobody works more than three nights.
    """
    shift = Variable("shift", ["early", "late", "night", "off"], shape=(6, 14), headings=[_STAFF, _DAYS])
    cover = {"early": ">= 2", "late": ">= 1", "night": "== 1"}
    target = [f"Count(shift[:, i], '{name}') {bound} for i in range(14)" for name, bound in cover.items()]
    target.append("Count(shift[i, :], 'night') <= 3 for i in range(6)")
    return stated("Two-week roster", [shift], target, language, "Count")

"""Score the models that are learned from solutions alone on files of the PTHG21 challenge.

    python -m benchmarks.examples_alone FOLDER

FOLDER holds type01/ to type21/, as github.com/ML-KULeuven/COUNT-CP distributes them.
"""

import argparse
import json
import time
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

import hybrid
from conacq import Problem, read_examples
from conacq.catalog.benchmark import entails


def all_different(cells):
    return f"AllDifferent({', '.join(cells)})"


def latin(grid, _):
    return [all_different(line) for line in [*grid, *grid.T]]


def sudoku(grid, data):
    box = round(len(grid) ** 0.5)
    boxes = grid.reshape(box, box, box, box).swapaxes(1, 2).reshape(len(grid), -1)
    return latin(grid, data) + [all_different(cells) for cells in boxes]


def queens(line, _):
    pairs = combinations(range(len(line)), 2)
    return [all_different(line), *(f"abs({line[i]} - {line[j]}) != {j - i}" for i, j in pairs)]


def intervals(line, _):
    steps = [f"abs({a} - {b})" for a, b in pairwise(line)]
    return [all_different(line), *(f"{a} != {b}" for a, b in combinations(steps, 2))]


def magic(grid, _):
    total = len(grid) * (grid.size + 1) // 2
    lines = [*grid, *grid.T, grid.diagonal(), grid[::-1].diagonal()]
    return [all_different(grid.flat), *(f"Sum({', '.join(line)}) == {total}" for line in lines)]


def board(grid, _):
    diagonals = [view.diagonal(k) for view in (grid, grid[::-1]) for k in range(2 - len(grid), len(grid) - 1)]
    lines = [f"Sum({', '.join(line)}) == 1" for line in [*grid, *grid.T]]
    return lines + [f"Sum({', '.join(line)}) <= 1" for line in diagonals]


def colouring(line, data):
    return [f"{line[edge['nodeA']]} != {line[edge['nodeB']]}" for edge in data["list"]]


ROWS = [
    ("Sudoku", "type06/instance1.json", 5, sudoku),
    ("Latin square", "type21/instance2.json", 10, latin),
    ("Queens", "type02/instance6.json", 100, queens),
    ("All-interval series", "type08/instance7.json", 100, intervals),
    ("Magic square", "type10/instance2.json", 100, magic),
    ("Queens on a 0/1 board", "type20/instance4.json", 50, board),
    ("Graph colouring", "type01/instance7.json", 500, colouring),
]


def score(path, count, true_rules):
    examples = read_examples([path])
    problem, solutions = examples.problem, list(examples.solutions.values())
    start = time.perf_counter()
    model = hybrid.acquire(problem, solutions=solutions[:count]).model
    seconds = time.perf_counter() - start
    array = max(problem.variables, key=lambda variable: variable.size)
    labels = np.array([cell.label for cell in problem.cells if cell.variable is array]).reshape(array.shape)
    stated = true_rules(labels, json.loads(path.read_text()).get("inputData"))
    target = Problem(problem.variables, [], known=stated).known
    unseen = [model.accepts(solution) for solution in solutions[count:]]
    return model, unseen, entails(problem.cells, model.constraints, target), seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rules", action="store_true", help="print the learned rules too")
    options = parser.parse_args()
    print("| Problem | File | Solutions | Unseen accepted | Misses no rule | Rules | Seconds |")
    print("| --- " * 7 + "|")
    for name, file, count, true_rules in ROWS:
        model, unseen, whole, seconds = score(options.folder / file, count, true_rules)
        accepted = f"{sum(unseen):,} of {len(unseen):,}"
        verdict = "yes" if whole else "no"
        print(
            f"| {name} | `{file}` | {count} | {accepted} | {verdict} | {len(model.rules)} | {seconds:.1f} |"
        )
        if options.rules:
            print(model)

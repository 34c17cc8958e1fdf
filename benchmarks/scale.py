"""How time and memory grow with the bias and with the examples."""

import argparse
import time
from functools import partial

import numpy as np

from benchmarks import measure
from conacq import VersionSpace, catalog
from conacq.version_space.bias import Bias
from examples import study_runs


def learn(box):
    sudoku = catalog.sudoku(box)
    run = measure.measure(sudoku, partial(measure.conacq, partial=True))
    return {
        "Sudoku": f"{box**2}×{box**2}",
        "Candidates": f"{Bias(sudoku.problem).size:,}",
        "Questions": run["questions"],
        "Time, s": f"{run['seconds']:.1f}",
        "MiB": f"{run['megabytes']:.0f}",
        "Equivalent": "yes" if run["equivalent"] else "no",
    }


def examples(count):
    """Shuffled Sudoku solutions. Every other one has a cell changed, which makes it a non-solution."""
    rng = np.random.default_rng(0)
    solutions = [np.array(solution["grid"]) for solution in catalog.sudoku().solutions(20)]
    for number in range(count):
        rows = rng.permuted(rng.permutation(np.arange(9).reshape(3, 3)), axis=1).ravel()
        grid = rng.permutation(9)[solutions[rng.integers(len(solutions))][rows] - 1]
        if number % 2:
            cell = tuple(rng.integers(9, size=2))
            grid[cell] = (grid[cell] + rng.integers(1, 9)) % 9
        yield {"grid": (grid + 1).astype(np.int8)}, not number % 2


def read(count):
    given, start = list(examples(count)), time.perf_counter()
    space = VersionSpace(catalog.sudoku().problem)
    for assignment, valid in given:
        space.add(assignment, valid)
    model = space.most_specific()
    seconds = time.perf_counter() - start
    return {
        "Examples": f"{count:,}",
        "Time, s": f"{seconds:.1f}",
        "MiB": f"{measure.peak_megabytes():.0f}",
        "Equivalent": "yes" if catalog.sudoku().equivalent(model) else "no",
    }


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    study_runs.print_table("Learning, from no solution", [measure.apart(learn, box) for box in (3, 4, 5)])
    study_runs.print_table("Reading examples", [measure.apart(read, 10**power) for power in (4, 5)])

"""Flip each answer of a person in turn, and count the wrong claims and the questions."""

import argparse
from itertools import count
from statistics import mean

import hybrid
from conacq import COMPARISONS, Model, Problem, Variable, catalog
from conacq.catalog import Benchmark
from examples import study_runs
from hybrid.review.person import for_a_person


def chain(language):
    variables = [Variable("x", range(1, 5), 4)]
    target = Problem(variables, known=["x[0] < x[1]", "x[1] != x[2]", "x[2] <= x[3]"])
    problem = Problem(variables, language)
    return Benchmark("chain", problem, Model(problem, target.stated))


PROBLEMS = {
    "Chain of 4": lambda: chain(COMPARISONS),
    "Chain of 4, default language": lambda: chain(None),
    "Sudoku 4×4": lambda: catalog.sudoku(2),
    "Network of 6": lambda: catalog.random_network(6, 6, 7),
    "Graph of 7": lambda: catalog.random_graph(7, 7),
    "Queens 6": lambda: catalog.queens(6),
    "Golomb ruler, 5 marks": lambda: catalog.golomb(5),
    "Small exams": lambda: catalog.exams(2, 3, 4, 2),
    "Magic square 3×3": lambda: catalog.magic_square(3),
    "Network of 5, default language": lambda: catalog.random_network(5, 5, 4, language=None),
}


def run(benchmark, flipped, careful):
    """The questions of one run, whether it claims a wrong model, and whether it claims the right one."""
    calls = count()

    def oracle(assignment):
        return benchmark.oracle(assignment) != (next(calls) == flipped)

    options = for_a_person(benchmark.problem) | {"careful": careful}
    result = hybrid.acquire(benchmark.problem, oracle, **options)
    is_claimed, is_right = result.status in ("converged", "confident"), benchmark.equivalent(result.model)
    return result.queries, is_claimed and not is_right, is_claimed and is_right


def row(name, careful, step):
    benchmark = PROBLEMS[name]()
    questions, _, _ = run(benchmark, None, careful)
    counts, wrong, right = zip(*(run(benchmark, k, careful) for k in range(0, questions, step)), strict=True)
    figures = {"Questions": questions, "With a slip": f"{mean(counts):.0f}", "Runs": len(counts)}
    return {"Problem": name, **figures, "Right": sum(right), "Wrong claims": sum(wrong)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step", type=study_runs.positive, default=1, help="flip only every N-th answer")
    step = parser.parse_args().step
    for title, careful in ("Without confirmation", False), ("As --ask runs", True):
        study_runs.print_table(title, [row(name, careful, step) for name in PROBLEMS])

"""How often trust is misplaced, and whether `careful` survives an oracle that slips."""

import argparse
import random
from statistics import median

import hybrid
from conacq import catalog
from examples import study_runs

GRAPHS, AUDITED_GRAPHS, NOISY_RUNS, SLIPS = 400, 20, 20, 0.02


def outcome(benchmark, oracle, **options):
    result = hybrid.acquire(benchmark.problem, oracle, partial=True, **options)
    return result.queries, result.status, benchmark.equivalent(result.model)


def graph(seed, **options):
    benchmark = catalog.random_graph(seed=seed)
    return outcome(benchmark, benchmark.oracle, seed=seed, **options)


def sudoku(seed, slips, careful):
    benchmark, rng = catalog.sudoku(), random.Random(seed)

    def oracle(assignment):
        return benchmark.oracle(assignment) != (rng.random() < slips)

    return outcome(benchmark, oracle, solutions=benchmark.solutions(2, seed), careful=careful, seed=seed)


def row(name, outcomes):
    counts = [queries for queries, _, _ in outcomes]
    wrong = [status for _, status, right in outcomes if not right]
    return {
        "Runs": name,
        "Right": f"{len(outcomes) - len(wrong)}/{len(outcomes)}",
        "Wrong and converged": wrong.count(hybrid.Status.CONVERGED),
        "Median questions": f"{median(counts):.0f}",
        "Most": max(counts),
    }


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = [
        row("Random graphs", [graph(seed) for seed in range(GRAPHS)]),
        row("Random graphs, `audit=100`", [graph(seed, audit=100) for seed in range(AUDITED_GRAPHS)]),
    ]
    for slips, careful in (0, False), (SLIPS, False), (SLIPS, True):
        name = f"Sudoku, {slips:.0%} of answers flipped" + ", `careful`" * careful
        rows.append(row(name, [sudoku(seed, slips, careful) for seed in range(NOISY_RUNS)]))
    study_runs.print_table("Reliability", rows)

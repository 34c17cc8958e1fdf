"""Count the questions and the CPU time of the default method at each level of inference."""

import argparse
import time
from functools import partial
from statistics import mean

import hybrid
from conacq import catalog
from conacq.version_space.inference import INFERENCE
from examples import study_runs
from hybrid.default import Hybrid

PROBLEMS = {
    "Network of 12": catalog.random_network,
    "Chain of 12, <=": partial(catalog.random_network, constraints=11, path=12, along="<="),
    "Network of 12 with a chain of 8, <": partial(catalog.random_network, path=8, along="<"),
    "Small exams": lambda seed: catalog.exams(4, 3, 5, 3),
}


def run(make, allows_partial, inference, seed):
    """The questions, the CPU seconds, and whether the model is right. Each run starts from one solution."""
    benchmark = make(seed=seed)
    options = {"solutions": benchmark.solutions(1, seed), "partial": allows_partial, "seed": seed}
    start = time.process_time()
    result = hybrid.acquire(
        benchmark.problem, benchmark.oracle, method=Hybrid(inference=inference), **options
    )
    return result.queries, time.process_time() - start, benchmark.equivalent(result.model)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=study_runs.positive, default=5, help="runs for each mean (default: 5)"
    )
    seeds = parser.parse_args().seeds
    for title, allows_partial in (("Partial questions", True), ("Complete questions only", False)):
        rows = []
        for name, make in PROBLEMS.items():
            row, right = {"Problem": name}, []
            for level in INFERENCE:
                runs = [run(make, allows_partial, level, seed) for seed in range(seeds)]
                questions, seconds, equivalent = zip(*runs, strict=True)
                row |= {level: f"{mean(questions):.1f}", f"{level}, CPU s": f"{mean(seconds):.2f}"}
                right += equivalent
            rows.append(row | {"Equiv.": f"{sum(right)}/{len(right)}"})
        study_runs.print_table(title, rows)


if __name__ == "__main__":
    main()

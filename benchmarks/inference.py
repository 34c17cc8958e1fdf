"""Count the questions and the CPU time of the default method at each level of inference."""

import argparse
import time
from dataclasses import replace
from functools import partial
from statistics import mean

import hybrid
from conacq import Problem, catalog
from conacq.version_space.inference import INFERENCE
from examples import study_runs
from hybrid.default import Hybrid

ORDERED = partial(catalog.random_network, path=8, along="<")


def with_the_chain_known(seed):
    """The ordered network under the default language, for a user who states its chain."""
    benchmark = ORDERED(seed=seed, language=None)
    (name,) = (variable.name for variable in benchmark.problem.variables)
    chain = f"{name}[i] < {name}[i + 1] for i in range(7)"
    return replace(benchmark, problem=Problem(benchmark.problem.variables, known=[chain]))


PROBLEMS = {
    "Network of 12": catalog.random_network,
    "Chain of 12, <=": partial(catalog.random_network, constraints=11, path=12, along="<="),
    "Network of 12 with a chain of 8, <": ORDERED,
    "Small exams": lambda seed: catalog.exams(4, 3, 5, 3),
    "Network of 12, default language": partial(catalog.random_network, language=None),
    "With a chain of 8, default language": partial(ORDERED, language=None),
    "With that chain known, default language": with_the_chain_known,
}


def run(make, allows_partial, inference, seed):
    """From one solution: the questions, the CPU seconds, whether the model is right, and its standings."""
    benchmark = make(seed=seed)
    options = {"solutions": benchmark.solutions(1, seed), "partial": allows_partial, "seed": seed}
    start = time.process_time()
    result = hybrid.acquire(
        benchmark.problem, benchmark.oracle, method=Hybrid(inference=inference), **options
    )
    seconds = time.process_time() - start
    standings = [support.standing for rule in result.model.rules for _, support in rule.supported]
    return result.queries, seconds, benchmark.equivalent(result.model), standings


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
                questions, seconds, equivalent, standings = zip(*runs, strict=True)
                row |= {level: f"{mean(questions):.1f}", f"{level}, CPU s": f"{mean(seconds):.2f}"}
                right += equivalent
            learned = [each for own in standings for each in own if each != "given"]
            row["Proved, with the backbone"] = f"{learned.count('proved')}/{len(learned)}"
            rows.append(row | {"Equiv.": f"{sum(right)}/{len(right)}"})
        study_runs.print_table(title, rows)


if __name__ == "__main__":
    main()

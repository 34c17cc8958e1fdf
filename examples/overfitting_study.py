"""Table 1 of Balafas, Tsouros, Ploskas and Stergiou, with their baselines and with the default method.

It adds what the paper's table lacks: whether each final model is equivalent to the target.
"""

import time
from functools import partial
from itertools import combinations, product
from statistics import median

import numpy as np
import study_runs

import hybrid
from conacq import Model, catalog
from conacq.bias import Bias
from conacq.clause_base import ClauseBase
from conacq.constraints import PLAIN, AllDifferent, violations
from hybrid.published import Balafas
from hybrid.published.passive import all_differents
from hybrid.published.prior import priors

METHODS = ("balafas", "mquacq2", "passive-active", "hybrid")
LIKELIHOODS = list(product((0.70, 0.95, 0.98), (0.02, 0.05, 0.30)))
# By problem: its benchmark, and the numbers of solutions to give.
FULL = {
    "S9x9": (catalog.sudoku, (2, 5, 10, 50)),
    "GTS": (catalog.greater_than_sudoku, (2, 5, 20, 200)),
    "JSud": (catalog.jigsaw_sudoku, (2, 20, 200, 500)),
    "ET1": (partial(catalog.exams, 8, 6, 10, 9), (2, 5, 10, 50)),
    "ET2": (partial(catalog.exams, 10, 6, 12, 9), (2, 5, 10, 50)),
}
QUICK = {
    "S4x4": (partial(catalog.sudoku, 2), (2, 10)),
    "ET0": (partial(catalog.exams, 3, 3, 4, 3), (2, 10)),
}
# The paper's TQ and PAQ by number of solutions, and its ALQ under 0. Its ALQ for S9x9 is from its text.
PUBLISHED = {
    "S9x9": {0: 6672, 2: (396, 36), 5: (304, 22), 10: (280, 20), 50: (197, 17)},
    "GTS": {0: 6612, 2: (411, 129), 5: (377, 263), 20: (339, 292), 200: (234, 250)},
    "JSud": {0: 6844, 2: (3729, 746), 20: (3503, 938), 200: (3218, 951), 500: (1374, 669)},
    "ET1": {0: 7114, 2: (1110, 1025), 5: (950, 678), 10: (901, 457), 50: (486, 312)},
    "ET2": {0: 9483, 2: (2739, 2121), 5: (2060, 1487), 10: (1519, 768), 50: (918, 687)},
}


def timed(benchmark, oracle, solutions, method, seed):
    start = time.process_time()
    result = hybrid.acquire(
        benchmark.problem, oracle, solutions=solutions, partial=True, method=method, seed=seed
    )
    return result, round(time.process_time() - start, 3)


def learn(benchmark, solutions, method, seed):
    result, seconds = timed(benchmark, benchmark.oracle, solutions, method, seed)
    equivalent = benchmark.equivalent(result.model)
    return {
        "queries": result.queries,
        "seconds": seconds,
        "status": str(result.status),
        "equivalent": equivalent,
    }


def refine(benchmark, solutions, seed, **likelihoods):
    """The first two phases of the published method. With the same seed, a whole run begins in the same way."""
    problem, target = benchmark.problem, benchmark.target.constraints
    base, accepted = ClauseBase(Bias(problem)), []
    for solution in solutions:
        base.add(problem.encode(solution), True)

    def oracle(question):
        if valid := benchmark.oracle(question):
            accepted.append(problem.encode(question))
        return valid

    result, seconds = timed(benchmark, oracle, solutions, Balafas(active=False, **likelihoods), seed)
    groups = all_differents(base)
    kept = [group for group in groups if not any(group.broken_by(values) for values in accepted)]
    pairs, rows = np.array(list(combinations(range(len(problem.cells)), 2))), np.array(base.examples)
    broken = [
        violations(relation, pairs, base.bias.positions, rows).any(axis=0) for relation in problem.relations
    ]
    return {
        "StartC": len(groups),
        "InvC": len(groups) - len(kept),
        "FalseC": sum(
            g not in target and not benchmark.equivalent(Model(problem, (*target, g))) for g in kept
        ),
        "CT": sum(isinstance(each, AllDifferent) and each.term == PLAIN for each in target),
        "Bias": int(np.logical_not(broken).sum()),
        "ViolQ": result.queries,
        "VT": seconds,
    }


def run(name, make, counts, seed, methods):
    """All runs on one problem with one seed. Each method gets the same solutions."""
    benchmark, runs = make(), []
    solutions = benchmark.solutions(max(counts), seed)
    priors([benchmark.problem.cells])  # so that no run is charged for training the forest
    for method in methods:
        for count in {"mquacq2": [0], "sensitivity": counts[:1]}.get(method, counts):
            given, case = (
                solutions[:count],
                {"problem": name, "solutions": count, "method": method, "seed": seed},
            )
            if method == "sensitivity":
                for true, false in LIKELIHOODS:
                    likelihoods = {"no_if_true": true, "no_if_false": false}
                    runs.append(case | likelihoods | refine(benchmark, given, seed, **likelihoods))
            else:
                refined = refine(benchmark, given, seed) if method == "balafas" else {}
                runs.append(case | learn(benchmark, given, method, seed) | refined)
    return runs


def middle(runs, column, less=None, digits=0):
    return f"{median(run[column] - run.get(less, 0) for run in runs):.{digits}f}" if runs else "-"


def share(runs):
    return f"{sum(run['equivalent'] for run in runs):.0f}/{len(runs)}" if runs else "-"


def report(runs):
    groups = study_runs.grouped(runs, "problem", "solutions", "method")
    phases, methods = [], []
    for name, count in dict.fromkeys(key[:2] for key in groups if key[1] and key[2] in METHODS):
        own, alone, trusting, default = (groups.get((name, count * (m != "mquacq2"), m), []) for m in METHODS)
        paper = PUBLISHED.get(name, {})
        (total, unrefined), start = paper.get(count, ("-", "-")), {"Problem": name, "Sols": int(count)}
        phases.append(
            start
            | {column: middle(own, column) for column in ("StartC", "InvC", "FalseC", "CT", "Bias", "ViolQ")}
            | {"MQuQ": middle(own, "queries", "ViolQ"), "TQ": f"{middle(own, 'queries')} ({total})"}
            | {"VT": middle(own, "VT", None, 1), "MQuT": middle(own, "seconds", "VT", 1)}
            | {"TT": middle(own, "seconds", None, 1), "Equivalent": share(own)}
        )
        methods.append(
            start
            | {"ALQ": f"{middle(alone, 'queries')} ({paper.get(0, '-')})"}
            | {"ALT": middle(alone, "seconds", None, 1), "AL equivalent": share(alone)}
            | {"PAQ": f"{middle(trusting, 'queries')} ({unrefined})"}
            | {"PAT": middle(trusting, "seconds", None, 1), "PA equivalent": share(trusting)}
            | {"Default Q": middle(default, "queries"), "Default T": middle(default, "seconds", None, 1)}
            | {"Default equivalent": share(default)}
        )
    if phases:
        study_runs.print_table("The published method: medians, CPU seconds, the paper's in brackets", phases)
        study_runs.print_table("Its two baselines, and the default method", methods)
    varied = [run for run in runs if run["method"] == "sensitivity"]
    if varied:
        rows = [
            {"P(no if true)": true, "P(no if false)": false}
            | {
                name: f"{middle(own, 'ViolQ')} / {middle(own, 'FalseC')}"
                for (name,), own in study_runs.grouped(group, "problem").items()
            }
            for (true, false), group in study_runs.grouped(varied, "no_if_true", "no_if_false").items()
        ]
        study_runs.print_table("Sensitivity with two solutions: violation queries / false groups kept", rows)


def plot(runs, path):
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    problems = study_runs.grouped([run for run in runs if run["method"] in METHODS], "problem")
    figure = Figure(figsize=(12, 4), layout="constrained")
    panels = figure.subplots(1, max(len(problems), 1), sharey=True, squeeze=False)[0]
    for axes, ((name,), own) in zip(panels, problems.items(), strict=False):
        for (method,), series in study_runs.grouped(own, "method").items():
            colour, groups = f"C{METHODS.index(method)}", study_runs.grouped(series, "solutions")
            counts = [count for (count,) in groups]
            queries = [median(run["queries"] for run in group) for group in groups.values()]
            if method == "mquacq2":
                axes.axhline(queries[0], color=colour)
                continue
            right = [
                colour if all(run["equivalent"] for run in group) else "white" for group in groups.values()
            ]
            axes.plot(counts, queries, color=colour, linestyle="--" if method == "passive-active" else "-")
            axes.scatter(counts, queries, facecolors=right, edgecolors=colour, zorder=3)
            axes.set_xscale("log")
            axes.set_xticks(counts, [f"{count:.0f}" for count in counts])
        axes.set(title=name, yscale="log")
    keys = [Line2D([], [], color=f"C{k}", label=method) for k, method in enumerate(METHODS)]
    keys.append(Line2D([], [], color="k", marker="o", mfc="white", ls="", label="a wrong model in some run"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    figure.supxlabel("solutions given")
    figure.supylabel("median questions")
    figure.savefig(path, dpi=90)


def main():
    parser, everything = study_runs.parser(__doc__, seeds=3), [*METHODS, "sensitivity"]
    parser.add_argument("--methods", nargs="+", choices=everything, default=everything, help="run only these")
    parser.add_argument(
        "--reuse",
        type=study_runs.read_csv,
        default=[],
        help="take the other methods' runs from this CSV file",
    )
    options = parser.parse_args()
    problems, seeds = (QUICK, 1) if options.quick else (FULL, 3)
    cases = [
        (name, *problem, seed, options.methods)
        for name, problem in problems.items()
        for seed in range(options.seeds or seeds)
    ]
    runs = [old for old in options.reuse if old["method"] not in options.methods]
    runs += [each for some in study_runs.run_all(run, cases, options.jobs) for each in some]
    report(runs)
    if options.csv:
        study_runs.write_csv(options.csv, runs)
    if options.plot:
        plot(runs, options.plot)


if __name__ == "__main__":
    main()

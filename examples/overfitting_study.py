"""Table 1 of Balafas, Tsouros, Ploskas and Stergiou, with their baselines and with the default method.

It adds what the paper's table lacks: whether each final model is equivalent to the target.
"""

import time
from functools import cache, partial
from itertools import combinations, product
from statistics import median

import numpy as np
import study_runs

import hybrid
from conacq import Model, catalog
from conacq.problems.constraint import violations
from conacq.version_space.bias import Bias
from conacq.version_space.clause_base import ClauseBase
from hybrid.published import Balafas
from hybrid.published.balafas import all_differents
from hybrid.published.prior import priors

METHODS = ("balafas", "mquacq2", "passive-active", "hybrid")
STUDIES = (*METHODS, "sensitivity")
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
    "ET0": (partial(catalog.exams, 3, 3, 4, 3), (2,)),
}
PROBLEMS = FULL | QUICK
# The paper's rows, by problem and number of solutions.
COLUMNS = ("StartC", "InvC", "CT", "Bias", "ViolQ", "MQuQ", "TQ", "PAQ", "VT", "MQuT", "TT", "PAT")
PUBLISHED = {
    ("S9x9", 2): (47, 20, 27, 4287, 141, 255, 396, 36, 50.5, 47.2, 97.7, 67.8),
    ("S9x9", 5): (35, 8, 27, 1814, 105, 199, 304, 22, 32.8, 29.2, 62.0, 39.2),
    ("S9x9", 10): (33, 6, 27, 1400, 99, 181, 280, 20, 27.8, 25.1, 52.9, 31.4),
    ("S9x9", 50): (30, 3, 27, 813, 90, 107, 197, 17, 25.7, 19.0, 44.8, 23.7),
    ("GTS", 2): (44, 17, 27, 5498, 132, 279, 411, 129, 56.0, 137.2, 193.2, 32.8),
    ("GTS", 5): (35, 8, 27, 3036, 105, 272, 377, 263, 56.4, 127.2, 183.6, 13.6),
    ("GTS", 20): (32, 5, 27, 1642, 96, 243, 339, 292, 48.9, 132.7, 181.5, 117.8),
    ("GTS", 200): (28, 1, 27, 666, 84, 150, 234, 250, 41.4, 53.5, 94.9, 97.6),
    ("JSud", 2): (68, 41, 27, 4952, 449, 3280, 3729, 746, 30.1, 236.3, 276.7, 308.7),
    ("JSud", 20): (68, 41, 27, 4559, 449, 3054, 3503, 938, 30.0, 227.5, 258.4, 529.9),
    ("JSud", 200): (59, 32, 27, 4514, 409, 2809, 3218, 951, 32.0, 249.6, 282.3, 356.2),
    ("JSud", 500): (52, 25, 27, 2373, 156, 1218, 1374, 669, 27.6, 263.7, 291.7, 257.3),
    ("ET1", 2): (41, 25, 16, 1661, 89, 921, 1110, 1025, 68.1, 842.1, 910.4, 1587.6),
    ("ET1", 5): (36, 20, 16, 1021, 67, 883, 950, 678, 62.4, 654.9, 717.6, 984.6),
    ("ET1", 10): (27, 11, 16, 874, 48, 853, 901, 457, 56.4, 159.5, 215.3, 308.7),
    ("ET1", 50): (21, 5, 16, 562, 35, 451, 486, 312, 51.1, 112.2, 163.1, 287.3),
    ("ET2", 2): (64, 44, 20, 2864, 147, 2592, 2739, 2121, 84.3, 974.7, 1059.2, 1723.6),
    ("ET2", 5): (48, 28, 20, 2156, 92, 1968, 2060, 1487, 76.4, 714.6, 791.2, 1461.1),
    ("ET2", 10): (29, 9, 20, 1687, 67, 1452, 1519, 768, 70.0, 185.2, 255.4, 897.4),
    ("ET2", 50): (24, 4, 20, 952, 49, 869, 918, 687, 51.4, 167.6, 219.3, 463.6),
}
# Its ALQ and ALT, as its text gives them.
PUBLISHED_ALONE = {
    "S9x9": {"ALQ": 6672, "ALT": 634.2},
    "GTS": {"ALQ": 6612, "ALT": 651.3},
    "JSud": {"ALQ": 6844, "ALT": 653.8},
    "ET1": {"ALQ": 7114, "ALT": 1844.4},
    "ET2": {"ALQ": 9483, "ALT": 2286.1},
}


def timed(benchmark, oracle, solutions, **options):
    start = time.process_time()
    result = hybrid.acquire(benchmark.problem, oracle, solutions=solutions, partial=True, **options)
    return result, round(time.process_time() - start, 3)


def learn(benchmark, solutions, seed, method, time_limit):
    refined = refine(benchmark, solutions, seed) if method == "balafas" else {}
    result, seconds = timed(
        benchmark, benchmark.oracle, solutions, method=method, seed=seed, time_limit=time_limit
    )
    return {
        "queries": result.queries,
        "seconds": seconds,
        "status": str(result.status),
        "equivalent": benchmark.equivalent(result.model),
        "refuting": len({each.by for each in result.refuted}),
    } | refined


def refine(benchmark, solutions, seed, **likelihoods):
    """The first two phases of the published method. A whole run with this seed begins in the same way."""
    problem, target = benchmark.problem, benchmark.target.constraints
    priors([problem.cells])  # so that no run is charged for training the forest
    base, accepted = ClauseBase(Bias(problem)), []
    for solution in solutions:
        base.add(problem.encode(solution), True)

    def oracle(question):
        if valid := benchmark.oracle(question):
            accepted.append(problem.encode(question))
        return valid

    result, seconds = timed(
        benchmark, oracle, solutions, method=Balafas(active=False, **likelihoods), seed=seed
    )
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
        "CT": sum(each.relation.op == "AllDifferent" for each in target),
        "Bias": int(np.logical_not(broken).sum()),
        "ViolQ": result.queries,
        "VT": seconds,
    }


@cache
def instance(name, seed):
    """A benchmark, and the solutions from which every method gets the first few."""
    make, counts = PROBLEMS[name]
    benchmark = make()
    return benchmark, benchmark.solutions(max(counts), seed)


def task(time_limit, problem, solutions, method, seed, **likelihoods):
    benchmark, pool = instance(problem, seed)
    if method == "sensitivity":
        return partial(refine, benchmark, pool[:solutions], seed, **likelihoods)
    return partial(learn, benchmark, pool[:solutions], seed, method, time_limit)


def cases(problems, methods, seeds):
    for seed, (name, (_, counts)), method in product(range(seeds), problems.items(), methods):
        case = {"problem": name, "method": method, "seed": seed}
        if method == "sensitivity":
            for true, false in LIKELIHOODS:
                yield case | {"solutions": counts[0], "no_if_true": true, "no_if_false": false}
        else:
            yield from (case | {"solutions": count} for count in ([0] if method == "mquacq2" else counts))


def middle(runs, column, less=None, digits=0):
    """The median. It is only a lower bound on a total if some run was cut short."""
    if not runs:
        return "-"
    cut = column in ("queries", "seconds") and any(run["status"] == "incomplete" for run in runs)
    return f"{'≥' * cut}{median(max(run[column] - run.get(less, 0), 0) for run in runs):.{digits}f}"


def share(runs):
    return f"{sum(run['equivalent'] for run in runs):.0f}/{len(runs)}" if runs else "-"


def beside(name, count, cells):
    paper = dict(zip(COLUMNS, PUBLISHED.get((name, count), ()), strict=False)) | PUBLISHED_ALONE.get(name, {})
    return {"Problem": name, "Sols": count} | {
        column: f"{ours} ({paper[column]})" if column in paper else ours for column, ours in cells.items()
    }


def totals(runs, prefix):
    return {
        f"{prefix}Q": middle(runs, "queries"),
        f"{prefix}T": middle(runs, "seconds", digits=1),
        f"{prefix} equiv.": share(runs),
    }


def report(runs, problems):
    groups = study_runs.grouped(runs, "problem", "solutions", "method")
    phases, methods = [], []
    for name, count in ((name, count) for name, (_, counts) in problems.items() for count in counts):
        own, alone, trusting, default = (groups.get((name, count * (m != "mquacq2"), m), []) for m in METHODS)
        cells = {column: middle(own, column) for column in ("StartC", "InvC", "CT", "Bias", "ViolQ")}
        cells |= {"MQuQ": middle(own, "queries", "ViolQ"), "TQ": middle(own, "queries")}
        cells |= {"VT": middle(own, "VT", digits=1), "MQuT": middle(own, "seconds", "VT", digits=1)}
        cells |= {"TT": middle(own, "seconds", digits=1), "Equiv.": share(own)}
        if own:
            phases.append(beside(name, count, cells))
        cells = totals(alone, "AL") | totals(trusting, "PA") | totals(default, "D")
        methods.append(beside(name, count, cells | {"Refuting": middle(default, "refuting")}))
    study_runs.print_table("The published method: medians and CPU seconds (the paper's in brackets)", phases)
    study_runs.print_table("MQuAcq-2 alone (AL), passive plus active (PA), the default method (D)", methods)
    varied = [run for run in runs if run["method"] == "sensitivity"]
    rows = [
        {"P(no if true)": true, "P(no if false)": false}
        | {
            name: " / ".join(f"{sum(run[column] for run in own):.0f}" for column in ("ViolQ", "FalseC"))
            for (name,), own in study_runs.grouped(group, "problem").items()
        }
        for (true, false), group in study_runs.grouped(varied, "no_if_true", "no_if_false").items()
    ]
    study_runs.print_table("Sensitivity: violation queries / false groups kept, summed over the seeds", rows)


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
            size = 130 if method == "balafas" else 30  # its baseline lies almost on top of it
            axes.scatter(counts, queries, size, facecolors=right, edgecolors=colour, zorder=3)
            axes.set_xscale("log")
            axes.set_xticks(counts, [f"{count:.0f}" for count in counts])
        axes.set(title=name, yscale="log")
        axes.set_xticks([], minor=True)
    keys = [Line2D([], [], color=f"C{k}", label=method) for k, method in enumerate(METHODS)]
    keys.append(Line2D([], [], color="k", marker="o", mfc="white", ls="", label="a wrong model in some run"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    figure.supxlabel("solutions given")
    figure.supylabel("median questions")
    figure.savefig(path, dpi=90)


def main():
    parser = study_runs.parser(__doc__, seeds=3)
    parser.add_argument("--methods", nargs="+", choices=STUDIES, default=STUDIES, help="run only these")
    parser.add_argument(
        "--renew", action="store_true", help="run the methods again, and keep the CSV file's other runs"
    )
    parser.add_argument(
        "--time-limit", type=study_runs.positive, default=600, help="seconds for each run (default: 600)"
    )
    options = parser.parse_args()
    problems, seeds = (QUICK, 1) if options.quick else (FULL, 3)
    earlier = []
    if options.resume or options.renew:
        earlier = study_runs.earlier_runs(parser, options.csv, {"problem": problems, "method": STUDIES})
    if options.renew:
        earlier = [run for run in earlier if run["method"] not in options.methods]
    wanted = cases(problems, dict.fromkeys(options.methods), options.seeds or seeds)
    runs = study_runs.run_all(partial(task, options.time_limit), wanted, options, earlier)
    report(runs, problems)
    if options.plot:
        plot(runs, options.plot)


if __name__ == "__main__":
    main()

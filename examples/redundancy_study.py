"""Table 3 of Bessiere, Coletta, Freuder and O'Sullivan (CP 2004): what rules and the backbone add to CONACQ.

The three inference levels read the same examples, until the backbone converges or just past 1,000.
"""

import math
import time
from functools import partial
from itertools import count, islice
from statistics import mean, median

import numpy as np
import study_runs

from conacq import VersionSpace, catalog
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias

LEVELS = {"standard": "none", "rules": "rules", "backbone": "backbone"}
LOOSE, TIGHT = ("<=", ">="), ("<", "==", ">")
# By pattern: the divisor of n that gives the path's length, and the relations that it may follow.
PATTERNS = {
    "none": (math.inf, LOOSE),
    "n/3 loose": (3, LOOSE),
    "n/2 loose": (2, LOOSE),
    "n loose": (1, LOOSE),
    "n/3 tight": (3, TIGHT),
    "n/2 tight": (2, TIGHT),
    "n tight": (1, TIGHT),
    "n tight, no stop": (1, TIGHT),
}
# The paper's |VS| and seconds at each level, and its number of examples.
PUBLISHED = {
    "none": ((4.29e9, 6.71e7, 1.68e7), ("<1", 3, 46), ">1000"),
    "n/3 loose": ((4.10e3, 64, 1), ("<1", 2, 29), 360),
    "n/2 loose": ((1.72e10, 4.10e3, 1), ("<1", 2, 23), 190),
    "n loose": ((1.44e17, 2.62e5, 1), ("<1", 2, 21), 90),
    "n/3 tight": ((2.68e8, 1.02e3, 1), ("<1", 2, 27), 280),
    "n/2 tight": ((7.38e19, 4.19e7, 1), ("<1", 2, 23), 170),
    "n tight": ((2.08e34, 6.87e10, 1), ("<1", 2, 21), 70),
    "n tight, no stop": ((5.07e30, 1.07e9, 1), ("<1", 3, 40), ">1000"),
}


def representative(network, rng):
    """Solutions and near misses in turn. The source sees the target, and never the learner.

    A solution breaks a random literal that the target does not entail. A near miss breaks a random literal of
    the target, and as few other entailed ones as it can.
    """
    cells, target, bias = network.problem.cells, network.target.constraints, Bias(network.problem)

    def breaking(literal, constraints):
        search = Search(cells, constraints)
        search.violate([bias.constraint(literal)])
        return search

    def near_miss(literal):
        search = breaking(literal, [])
        search.model.maximize(sum(search.truth(bias.constraint(other)) for other in entailed))
        return search

    searches = [breaking(literal, target) for literal in range(bias.size)]
    entailed = [literal for literal, search in enumerate(searches) if search.solve() is Failure.INFEASIBLE]
    solutions = [search for literal, search in enumerate(searches) if literal not in entailed]
    near_misses = [near_miss(literal) for constraint in target for literal in bias.literals_of(constraint)]
    while True:
        for pool in (solutions, near_misses):
            yield pool[rng.integers(len(pool))].solve(int(rng.integers(2**31)))


def uniform(network, rng):
    [rng] = rng.spawn(1)  # the network's own stream would begin with its hidden solution
    return (np.array([rng.choice(cell.codes) for cell in network.problem.cells]) for _ in count())


SOURCES = {"representative": representative, "uniform": uniform}


def checkpoints(limit):
    """The numbers of examples at which a curve is kept."""
    return np.unique(np.geomspace(1, limit, 24).round().astype(int))


def sampled(curve, limit):
    """A run that has stopped keeps its last size."""
    return " ".join(f"{curve[min(k, len(curve)) - 1]:.0f}" for k in checkpoints(limit))


def run(source, pattern, seed, n, limit):
    divisor, relations = PATTERNS[pattern]
    path, along = int(n / divisor), relations[seed % len(relations)]
    network = catalog.random_network(n, n, 5 * n // 2, seed, path=path, along=along)
    spaces = {level: VersionSpace(network.problem, inference) for level, inference in LEVELS.items()}
    seconds, curves = dict.fromkeys(LEVELS, 0.0), {level: [] for level in LEVELS}
    for values in islice(SOURCES[source](network, np.random.default_rng(seed)), limit):
        assignment = network.problem.decode(values)
        valid = network.oracle(assignment)
        for level, space in spaces.items():
            start = time.process_time()
            space.add(assignment, valid)
            curves[level].append(math.log2(space.size))
            seconds[level] += time.process_time() - start
        if spaces["backbone"].converged and not pattern.endswith("no stop"):
            break
    return {
        "along": along if path else "none",
        "examples": len(curves["backbone"]),
        "converged": spaces["backbone"].converged,
        "equivalent": network.equivalent(spaces["backbone"].most_specific()),
        "ordered": all(a >= b >= c for a, b, c in zip(*curves.values(), strict=True)),
        **{f"log2_{level}": curves[level][-1] for level in LEVELS},
        **{f"seconds_{level}": round(seconds[level], 4) for level in LEVELS},
        **{f"curve_{level}": sampled(curves[level], limit) for level in LEVELS},
    }


def row(pattern, runs, published):
    def beside(ours, theirs):
        return f"{ours} ({theirs})" if published else ours

    sizes, seconds, examples = PUBLISHED[pattern]
    cells = {"Pattern": pattern}
    for level, size in zip(LEVELS, sizes, strict=True):
        cells[level] = beside(f"{mean(run[f'log2_{level}'] for run in runs):.1f}", f"{math.log2(size):.0f}")
    for level, theirs in zip(LEVELS, seconds, strict=True):
        cells[f"{level}, s"] = beside(f"{mean(run[f'seconds_{level}'] for run in runs):.2f}", theirs)
    cells["Examples"] = beside(f"{mean(run['examples'] for run in runs):.0f}", examples)
    return cells | {"Converged": f"{sum(run['converged'] for run in runs):.0f}/{len(runs)}"}


def report(runs):
    for (source,), own in study_runs.grouped(runs, "source").items():
        published = source == "representative"
        study_runs.print_table(
            f"Mean log2 |VS| and CPU seconds on {source} examples" + " (the paper's in brackets)" * published,
            [row(*key, group, published) for key, group in study_runs.grouped(own, "pattern").items()],
        )
        ordered = sum(run["ordered"] for run in own)
        right = [run["equivalent"] for run in own if run["converged"]]
        print(f"\nstandard >= rules >= backbone after every example: {ordered:.0f}/{len(own)}")
        easy = [run["converged"] for run in own if run["along"] != "=="]
        print(f"converged, of the runs without a chain of ==: {sum(easy):.0f}/{len(easy)}")
        print(f"converged runs whose model is equivalent to the target: {sum(right):.0f}/{len(right)}")
        print(f"median CPU seconds with the backbone: {median(run['seconds_backbone'] for run in own):.2f}")


def plot(runs, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 5.5), layout="constrained")
    axes = dict(zip(PATTERNS, figure.subplots(2, 4, sharex=True, sharey=True).flat, strict=True))
    for (source, pattern), group in study_runs.grouped(runs, "source", "pattern").items():
        for level in LEVELS if source == "representative" else ["backbone"]:
            curves = np.array([run[f"curve_{level}"].split() for run in group], dtype=float)
            style = {"label": level}
            if source == "uniform":
                style = {"label": "backbone, uniform examples", "color": "grey", "linestyle": ":"}
            axes[pattern].plot(checkpoints(group[0]["limit"]), curves.mean(axis=0), **style)
        axes[pattern].set(title=pattern, xscale="log")
    figure.legend(*axes["none"].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("examples")
    figure.supylabel("mean log2 |VS|")
    figure.savefig(path, dpi=90)


def main():
    parser = study_runs.parser(__doc__, seeds=10)
    options = parser.parse_args()
    n, limit, seeds = (6, 101, 1) if options.quick else (12, 1001, 10)
    cases = [
        {"source": source, "pattern": pattern, "seed": seed, "n": n, "limit": limit}
        for source in SOURCES
        for pattern in PATTERNS
        for seed in range(options.seeds or seeds)
        if source == "representative" or not pattern.endswith("no stop")
    ]
    earlier = study_runs.earlier_runs(parser, options.csv, {"n": [n]}) if options.resume else []
    runs = study_runs.run_all(lambda **case: partial(run, **case), cases, options, earlier)
    print(f"{n} variables, {n} values, {5 * n // 2} constraints, at most {limit} examples")
    report(runs)
    if options.plot:
        plot(runs, options.plot)


if __name__ == "__main__":
    main()

"""Score the default learner on engineers' problems. The totals are counts, mean shares and median costs."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from benchmarks.engineers.score import MODES, line, totals
from benchmarks.engineers.sets import SETS, run


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engineers", description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("mode", choices=MODES)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="problems of the set; for mixtures, any seeds"
    )
    parser.add_argument(
        "--seeds", type=int, default=1, metavar="N", help="runs of the learner on each problem"
    )
    parser.add_argument("--rules", action="store_true", help="print the true rules and the learned model")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="runs at a time")
    parser.add_argument("--delay", type=float, default=0, metavar="S", help="seconds that each answer takes")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="questions at a time")
    options = parser.parse_intermixed_args()
    if min(options.seeds, options.jobs, options.workers) < 1:
        parser.error("--seeds, --jobs and --workers must be at least 1")
    for name in options.names:
        if name not in SETS[options.set] and not (options.set == "mixtures" and name.isdecimal()):
            parser.error(f"no problem {name}; choose from {', '.join(SETS[options.set])}")
    runs = [(name, seed) for name in options.names or SETS[options.set] for seed in range(options.seeds)]
    rows, reuse = [], 1 if options.set == "large" else None  # a new process inherits no peak of memory
    with ProcessPoolExecutor(options.jobs, get_context("spawn"), max_tasks_per_child=reuse) as pool:
        one = partial(run, options.set, options.mode, delay=options.delay, workers=options.workers)
        names, seeds = zip(*runs, strict=True)
        outcomes = pool.map(one, names, seeds)
        for (name, seed), (figures, rules) in zip(runs, outcomes, strict=True):
            rows.append(figures)
            print(f"{name} seed={seed}" if options.seeds > 1 else name, line(figures), flush=True)
            if options.rules:
                print(rules, flush=True)
    print(f"{options.set}, {options.mode}, {len(rows)} runs:", line(totals(rows)))


if __name__ == "__main__":
    main()

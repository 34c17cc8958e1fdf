"""Learn each type from its small sizes: python -m benchmarks.sizes [TYPE ...]"""

import argparse

from benchmarks.measure import apart
from benchmarks.sizes.score import score
from benchmarks.sizes.types import TYPES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rules", action="store_true", help="print the learned formulas")
    options = parser.parse_args()
    solved = []
    for make, sizes in TYPES.items():
        if make.__name__ in options.types or not options.types:
            run = apart(score, make, sizes, seed=options.seed)
            solved.append(run["solved"])
            verdict = "solved" if run["solved"] else "missed"
            figures = f"{len(run['rules'])} rules, {run['seconds']:.1f} s, {run['megabytes']:.0f} MB"
            print(f"{make.__name__}: {verdict}, {figures}", flush=True)
            for formula in run["rules"] if options.rules else ():
                print(f"    {formula}")
    print(f"{sum(solved)} of {len(solved)} types solved")


if __name__ == "__main__":
    main()

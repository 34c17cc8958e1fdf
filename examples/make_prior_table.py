"""Write the training table of the Random Forest prior, and report the forest's accuracy.

The instances come from the nine CSPLib families that Balafas et al. name. A candidate is a set of cells whose
values differ in each of a few solutions. Its label says whether the model states an AllDifferent on it.
"""

import argparse
import csv
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold, cross_val_predict

from conacq import Model, Problem, Variable
from conacq.catalog import Benchmark
from hybrid.published.prior import FEATURES, features, forest

SOLUTIONS = 2
NEGATIVES = 8  # for each instance


def latin_square(n, rng):
    return [Variable("q", range(n), shape=(n, n))], [
        f"AllDifferent(q[{line}])" for k in range(n) for line in (f"{k}, :", f":, {k}")
    ]


def quasigroup_completion(n, rng):
    variables, rules = latin_square(n, rng)
    square = (rng.permutation(n)[:, None] + rng.permutation(n)) % n
    return variables, rules + [
        f"q[{r}, {c}] == {square[r, c]}" for r, c in np.argwhere(rng.random((n, n)) < 0.2)
    ]


def all_interval(n, rng):
    variables = [Variable("s", range(n), shape=n), Variable("d", range(1, n), shape=n - 1)]
    steps = [f"d[{k}] == abs(s[{k + 1}] - s[{k}])" for k in range(n - 1)]
    return variables, ["AllDifferent(s)", "AllDifferent(d)", *steps]


def magic_square(n, rng):
    lines = [f"m[{line}]" for k in range(n) for line in (f"{k}, :", f":, {k}")]
    lines += [
        ", ".join(f"m[{k}, {column}]" for k, column in enumerate(way)) for way in (range(n), range(n)[::-1])
    ]
    sums = [f"Sum({line}) == {n * (n * n + 1) // 2}" for line in lines]
    return [Variable("m", range(1, n * n + 1), shape=(n, n))], ["AllDifferent(m)", *sums]


def langford(n, rng):
    gaps = [f"p[1, {k}] == p[0, {k}] + {k + 2}" for k in range(n)]
    return [Variable("p", range(2 * n), shape=(2, n))], ["AllDifferent(p)", *gaps]


def queens(n, rng):
    diagonals = [f"abs(q[{a}] - q[{b}]) != {b - a}" for a, b in combinations(range(n), 2)]
    return [Variable("q", range(n), shape=n)], ["AllDifferent(q)", *diagonals]


def queens_completion(n, rng):
    variables, rules = queens(n, rng)
    return variables, [*rules, *(f"q[{k}] == {2 * k + 1}" for k in range(2))]


def blocked_queens(n, rng):
    variables, rules = queens(n, rng)
    return variables, rules + [f"q[{row}] != {column}" for row, column in rng.integers(n, size=(n, 2))]


def costas(n, rng):
    variables, rules = [Variable("c", range(n), shape=n)], ["AllDifferent(c)"]
    for lag in range(1, n - 2):
        variables.append(Variable(f"d{lag}", range(-n, n), shape=n - lag))
        rules += [f"d{lag}[{k}] == c[{k + lag}] - c[{k}]" for k in range(n - lag)]
        rules.append(f"AllDifferent(d{lag})")
    return variables, [*rules, f"c[{n - 2}] - c[0] != c[{n - 1}] - c[1]"]


# No instance is a default of the catalog, and no square has the side of a Sudoku.
FAMILIES = {
    latin_square: (5, 6, 7, 8, 10),
    quasigroup_completion: (6, 7, 8, 11),
    all_interval: (7, 8, 10, 11, 12),
    magic_square: (3, 5),
    langford: (4, 7, 8, 11),
    queens: (6, 8, 10, 12),
    queens_completion: (10, 11, 12, 14),
    blocked_queens: (10, 11, 12, 14),
    costas: (6, 7, 8, 9, 10),
}


def candidates(variables, rules, rng):
    """The stated groups, then unstated ones: selections, perturbed groups and random sets of cells."""
    problem = Problem(variables, known=rules)
    solutions = Benchmark("instance", problem, Model(problem, problem.known)).solutions(SOLUTIONS)
    rows = np.array([problem.encode(solution) for solution in solutions])
    stated = [
        tuple(cell.index for cell in rule.cells)
        for rule in problem.known
        if rule.relation.op == "AllDifferent"
    ]
    regular = [group for selection in problem.selections for group in selection.groups]
    unstated = {}
    while len(unstated) < NEGATIVES:
        model = stated[rng.integers(len(stated))]
        drawn = (
            regular[rng.integers(len(regular))],
            [*rng.permutation(model)[1:], rng.integers(len(problem.cells))],
            rng.choice(len(problem.cells), rng.integers(3, len(model) + 1), replace=False),
        )[rng.integers(3)]
        group = tuple(np.unique(drawn).tolist())
        if (
            len(group) > 2
            and group not in stated
            and all(len(set(row)) == len(group) for row in rows[:, group])
        ):
            unstated[group] = None
    for label, groups in ((1, stated), (0, unstated)):
        for group in groups:
            yield [*features([problem.cells[index] for index in group]), label]


def report(table):
    families, labels = np.array([row[0] for row in table]), np.array([row[-1] for row in table])
    inputs = np.array([row[2:-1] for row in table])
    print(f"{len(table)} candidates, {labels.sum()} of them stated")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    print(f"10-fold accuracy: {np.mean(cross_val_predict(forest(), inputs, labels, cv=folds) == labels):.1%}")
    right = cross_val_predict(forest(), inputs, labels, groups=families, cv=LeaveOneGroupOut()) == labels
    print(f"accuracy with the family left out: {right.mean():.1%}")
    for family in dict.fromkeys(families):
        own = families == family
        print(f"  {family}: {right[own].mean():.1%} of {own.sum()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the library reads hybrid/published/prior.csv")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    table = [
        [family.__name__, n, *row]
        for family, sizes in FAMILIES.items()
        for n in sizes
        for row in candidates(*family(n, rng), rng)
    ]
    with options.output.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([["family", "n", *FEATURES, "stated"], *table])
    report(table)


if __name__ == "__main__":
    main()

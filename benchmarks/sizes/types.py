"""Problem types for any size. Each gives the variables, the data and the true rules of one instance."""

from typing import NamedTuple

import numpy as np

from conacq import Variable

QUEENS = [
    "AllDifferent(q)",
    "abs(q[i] - q[j]) != j - i for i in range(len(q)) for j in range(i + 1, len(q))",
]


class Instance(NamedTuple):
    variables: list
    rules: list
    data: dict | None = None


def latin(name, inside=""):
    lines = (f"{name}[{inside}i, :]", f"{name}[{inside}:, i]")
    return [f"AllDifferent({line}) for i in range(len({name}[0]))" for line in lines]


def queens(n):
    return Instance([Variable("q", range(1, n + 1), n)], QUEENS)


def camels(n):
    leaps = [f"abs(q[i] - q[i + {a}]) != {b} for i in range({n - a})" for a, b in ((1, 3), (3, 1))]
    return Instance([Variable("q", range(1, n + 1), n)], [*QUEENS, *leaps])


def nightriders(n):
    pairs = f"for i in range({n}) for j in range(i + 1, {n})"
    lines = [f"abs(q[i] - q[j]) != 2 * (j - i) {pairs}", f"2 * abs(q[i] - q[j]) != j - i {pairs}"]
    return Instance([Variable("q", range(n), n)], ["AllDifferent(q)", *lines])


def costas(n):
    lags = f"AllDifferent(x[i + d] - x[i] for i in range({n} - d)) for d in range(1, {n - 1})"
    return Instance([Variable("x", range(1, n + 1), n)], ["AllDifferent(x)", lags])


def orthogonal_squares(n):
    squares = [Variable(name, range(1, n + 1), (n, n)) for name in "ab"]
    return Instance(squares, [*latin("a"), *latin("b"), "DifferentPairs(a, b)"])


def stacked_squares(n):
    rules = [*latin("s", "0, "), *latin("s", "1, "), "DifferentPairs(s[0, :, :], s[1, :, :])"]
    return Instance([Variable("s", range(n), (2, n, n))], rules)


def diagonal_square(n):
    diagonals = [f"AllDifferent(g[k, {column}] for k in range({n}))" for column in ("k", f"{n - 1} - k")]
    return Instance([Variable("g", range(n), (n, n))], [*latin("g"), *diagonals])


def oblong_sudoku(shape):
    height, width = shape
    n = height * width
    loops = f"for i in range(0, {n}, {height}) for j in range(0, {n}, {width})"
    rules = [*latin("g"), f"AllDifferent(g[i:i + {height}, j:j + {width}]) {loops}"]
    return Instance([Variable("g", range(1, n + 1), (n, n))], rules, {"height": height, "width": width})


def progressions(n):
    rule = f"not c[i] == c[i + d] == c[i + 2 * d] for d in range(1, {n}) for i in range({n} - 2 * d)"
    return Instance([Variable("c", range(3), n)], [rule])


def magic_sequence(n):
    return Instance([Variable("x", range(n), n)], [f"Count(x, v) == x[v] for v in range({n})"])


def bin_packing(n):
    sizes = np.random.default_rng(n).integers(2, 9, n)
    bins = n // 3
    data = {"size": sizes, "capacity": int(sizes.sum() / bins) + 3}
    return Instance(
        [Variable("bin", range(bins), n)], [f"Load(bin, size, v) <= capacity for v in range({bins})"], data
    )


def knapsack(n):
    weights, values = np.random.default_rng(n).integers(1, 20, (2, n))
    variables = [Variable("take", [0, 1], n), Variable("profit", range(20 * n))]
    rules = ["WeightedSum(take, weight) <= limit", "profit == WeightedSum(take, value)"]
    return Instance(variables, rules, {"weight": weights, "value": values, "limit": int(weights.sum() * 0.4)})


def project(n):
    rng = np.random.default_rng(n)
    links = [{"before": int(rng.integers(k)), "after": k} for k in range(2, n)]
    variables = [Variable("start", range(3 * n), n), Variable("end", range(3 * n + 5))]
    rules = [
        "start[e.before] + duration[e.before] <= start[e.after] for e in links",
        "end == Makespan(start, duration)",
    ]
    return Instance(variables, rules, {"duration": rng.integers(1, 5, n), "links": links})


def tour(n):
    distances = np.random.default_rng(n).integers(1, 30, (n, n))
    variables = [Variable("next", range(n), n), Variable("length", range(30 * n))]
    rules = [f"Circuit(next, range({n}))", f"length == Cost(next, distance, range({n}))"]
    return Instance(variables, rules, {"distance": distances})


def car_sequence(n):
    demand = np.bincount(np.random.default_rng(n).permutation(n + 3)[:n] % 4, minlength=4)
    rules = [
        "Count(slot, v) == demand[v] for v in range(4)",
        f"Count(slot[i:i + 3], [0, 1]) <= 2 for i in range({n - 2})",
    ]
    return Instance([Variable("slot", range(4), n)], rules, {"demand": demand})


def nurses(size):
    staff, days, least = size
    rules = [
        f"Count(r[:, j], 'N') >= least for j in range({days})",
        f"r[i, j] != 'N' or r[i, j + 1] != 'D' for i in range({staff}) for j in range({days - 1})",
    ]
    return Instance([Variable("r", ["D", "N", "off"], (staff, days))], rules, {"least": least})


def assignment(n):
    rng = np.random.default_rng(n)
    bans = [{"worker": int(k), "job": int(rng.integers(n))} for k in rng.integers(n, size=n)]
    rules = ["AllDifferent(job)", "job[e.worker] != e.job for e in bans"]
    return Instance([Variable("job", range(n), n)], rules, {"bans": bans})


# The sizes to learn from, and last the one to test on.
TYPES = {
    queens: (6, 7, 8, 9, 12),
    camels: (10, 11, 12, 14),
    nightriders: (7, 8, 9, 12),
    costas: (6, 7, 8, 9, 11),
    orthogonal_squares: (3, 4, 5, 7),
    stacked_squares: (3, 4, 5, 7),
    diagonal_square: (4, 5, 6, 8),
    oblong_sudoku: ((2, 2), (2, 3), (3, 2), (2, 4)),
    progressions: (9, 11, 13, 15, 20),
    magic_sequence: (4, 5, 7, 8, 10),
    bin_packing: (9, 10, 12, 15, 18),
    knapsack: (8, 10, 12, 20),
    project: (5, 6, 8, 12),
    tour: (5, 6, 7, 10),
    car_sequence: (8, 10, 12, 16),
    nurses: ((5, 5, 1), (6, 7, 2), (9, 6, 3), (12, 10, 4)),
    assignment: (5, 6, 7, 10),
}

"""Small problems in forms that no listed kind has, from five solutions and a checker."""

import argparse
import time
from multiprocessing import Pool
from statistics import median

import numpy as np

import hybrid
from conacq import Model, Problem, Variable
from conacq.catalog import Benchmark
from conacq.rules.rule import Rule
from examples import study_runs


def table(seed, low, high, *shape):
    return np.random.default_rng(seed).integers(low, high + 1, shape).tolist()


def graph(seed, size, share):
    upper = np.triu(np.random.default_rng(seed).random((size, size)) < share, 1)
    return (upper | upper.T).astype(int).tolist()


PAIRS = "for i in range({0}) for j in range(i + 1, {0})"
# Each has its variables as a least value, a greatest and a shape, then its data, and then its rules.
FORMS = {
    "inverse": (
        {"x": (0, 6, 7), "y": (0, 6, 7)},
        {},
        ["y[x[i]] == i for i in range(7)", "x[i] != i for i in range(7)"],
    ),
    "intervals": (
        {"x": (1, 8, 8), "gap": (1, 7, 7)},
        {},
        ["AllDifferent(x)", "AllDifferent(gap)", "gap[i] == abs(x[i + 1] - x[i]) for i in range(7)"],
    ),
    "histogram": (
        {"x": (0, 4, 8), "seen": (0, 8, 5)},
        {},
        ["seen[v] == Count(x, v) for v in range(5)", "seen[v] <= 3 for v in range(5)"],
    ),
    "placement": (
        {"place": (0, 5, 6), "cost": (0, 2000, ())},
        {"flow": table(1, 0, 5, 6, 6), "far": table(2, 1, 9, 6, 6)},
        [
            "AllDifferent(place)",
            "cost == sum(flow[i, j] * far[place[i], place[j]] for i in range(6) for j in range(6))",
        ],
    ),
    "route": (
        {"stop": (0, 6, 7), "length": (0, 200, ())},
        {"far": table(3, 1, 25, 7, 7)},
        ["AllDifferent(stop)", "length == sum(far[stop[i], stop[i + 1]] for i in range(6))"],
    ),
    "suppliers": (
        {"by": (0, 3, 7), "open": (0, 1, 4), "cost": (0, 400, ())},
        {"price": table(4, 1, 30, 7, 4), "room": [2, 3, 2, 3], "rent": 30},
        [
            "open[by[i]] == 1 for i in range(7)",
            "Count(by, w) <= room[w] for w in range(4)",
            "cost == rent * Sum(open) + sum(price[i, by[i]] for i in range(7))",
        ],
    ),
    "sequence of cars": (
        {"car": (0, 3, 8), "has": (0, 1, (8, 3))},
        {"needs": [[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 1]], "wanted": [2, 2, 1, 3]},
        [
            "has[i, o] == needs[car[i], o] for i in range(8) for o in range(3)",
            "Count(car, c) == wanted[c] for c in range(4)",
            "has[i, 0] + has[i + 1, 0] <= 1 for i in range(7)",
        ],
    ),
    "cyclic cover": (
        {"start": (0, 15, 6)},
        {"need": [4, 8, 10, 7, 12, 4]},
        ["start[i] + start[(i + 1) % 6] >= need[(i + 1) % 6] for i in range(6)"],
    ),
    "clique": (
        {"chosen": (0, 1, 10)},
        {"linked": graph(5, 10, 0.6)},
        [f"chosen[i] + chosen[j] <= 1 {PAIRS.format(10)} if linked[i, j] == 0"],
    ),
    "dominating set": (
        {"chosen": (0, 1, 10)},
        {"linked": graph(6, 10, 0.25)},
        ["chosen[i] + sum(linked[i, j] * chosen[j] for j in range(10)) >= 1 for i in range(10)"],
    ),
    "sweets": (
        {"given": (1, 6, 9), "total": (9, 54, ())},
        {"mark": table(7, 1, 6, 9)},
        [
            "total == Sum(given)",
            "given[i] > given[i + 1] for i in range(8) if mark[i] > mark[i + 1]",
            "given[i] < given[i + 1] for i in range(8) if mark[i] < mark[i + 1]",
        ],
    ),
    "triangles": (
        {"colour": (0, 2, (5, 5))},
        {},
        [
            f"colour[i, j] == colour[j, i] {PAIRS.format(5)}",
            f"not colour[i, j] == colour[j, k] == colour[i, k] {PAIRS.format(5)} for k in range(j + 1, 5)",
        ],
    ),
    "right angles": (dict.fromkeys("abc", (1, 120, ())), {}, ["a * a + b * b == c * c"]),
    "digits": (
        {"digit": (0, 9, 4), "number": (0, 9999, ())},
        {},
        ["AllDifferent(digit)", "number == WeightedSum(digit, [1000, 100, 10, 1])", "number % 3 == 0"],
    ),
    "stock": (
        {"made": (0, 9, 6), "held": (0, 20, 6), "on": (0, 1, 6)},
        {"sold": table(8, 1, 5, 6)},
        [
            "held[i] == sum(made[k] - sold[k] for k in range(i + 1)) for i in range(6)",
            "made[i] <= 9 * on[i] for i in range(6)",
        ],
    ),
    "far coins": (
        {"coin": (0, 1, (5, 5)), "away": (0, 150, ())},
        {},
        [
            "Sum(coin[i, :]) == 2 for i in range(5)",
            "Sum(coin[:, j]) == 2 for j in range(5)",
            "away == sum(coin[i, j] * (i - j) * (i - j) for i in range(5) for j in range(5))",
        ],
    ),
    "rooms": (
        {"room": (0, 3, 7)},
        {"first": [0, 1, 2, 4, 5, 6, 8], "last": [3, 4, 6, 7, 9, 8, 11]},
        [f"room[i] != room[j] {PAIRS.format(7)} if first[j] < last[i]"],
    ),
    "spread points": (
        {"x": (0, 7, 5), "y": (0, 7, 5)},
        {},
        [f"abs(x[i] - x[j]) + abs(y[i] - y[j]) >= 4 {PAIRS.format(5)}"],
    ),
    "liked partners": (
        {"partner": (0, 6, 7)},
        {"likes": table(9, 0, 3, 7, 7)},
        ["AllDifferent(partner)", "likes[i, partner[i]] >= 1 for i in range(7)"],
    ),
    "balance": (
        {"load": (0, 30, 3), "worker": (0, 2, 8), "gap": (0, 30, ())},
        {"hours": table(10, 1, 6, 8)},
        ["load[w] == Load(worker, hours, w) for w in range(3)", "gap == max(load) - min(load)"],
    ),
    "zigzag": (
        {"x": (1, 7, 7)},
        {},
        ["AllDifferent(x)", "(x[i] < x[i + 1]) != (x[i + 1] < x[i + 2]) for i in range(5)"],
    ),
    "blend": (
        {"amount": (0, 20, 5)},
        {"fat": table(11, 1, 9, 5), "limit": 4},
        ["WeightedSum(amount, fat) <= limit * Sum(amount)", "Sum(amount) >= 15"],
    ),
    "covered towns": (
        {"built": (0, 1, 6), "served": (0, 1, 8)},
        {"reaches": table(12, 0, 1, 6, 8), "price": table(13, 2, 9, 6), "budget": 14},
        [
            "served[t] <= sum(reaches[s, t] * built[s] for s in range(6)) for t in range(8)",
            "WeightedSum(built, price) <= budget",
        ],
    ),
    "lateness": (
        {"start": (0, 20, 5), "late": (0, 25, 5)},
        {"duration": [3, 2, 4, 1, 3], "due": [6, 5, 12, 4, 9]},
        [
            "NoOverlap(start, duration)",
            "late[i] == max(start[i] + duration[i] - due[i], 0) for i in range(5)",
        ],
    ),
    "palindrome": (
        {"x": (0, 5, 8)},
        {},
        ["x[i] == x[7 - i] for i in range(4)", "(x[i] + x[i + 1]) % 2 == 1 for i in range(3)"],
    ),
    "ranks": (
        {"score": (0, 20, 6), "rank": (0, 5, 6)},
        {},
        ["rank[i] == sum(score[j] < score[i] for j in range(6)) for i in range(6)"],
    ),
    "mines": (
        {"mine": (0, 1, (5, 5))},
        {},
        ["Sum(mine[i:i + 2, j:j + 2]) <= 1 for i in range(4) for j in range(4)", "Sum(mine) >= 4"],
    ),
    "flow": (
        {"sent": (0, 3, (5, 5))},
        {"room": table(14, 0, 3, 5, 5)},
        [
            "sent[i, j] <= room[i, j] for i in range(5) for j in range(5)",
            "Sum(sent[i, :]) == Sum(sent[:, i]) for i in range(5)",
        ],
    ),
}


# Loops, and the cells and data that a term under them may use.
SCOPES = {
    "for i in range(6)": (["x[i]", "y[i]", "y[x[i]]", "x[(i + 1) % 6]", "x[5 - i]"], ["w[i]", "i"]),
    "for i in range(5)": (["x[i]", "x[i + 1]"], ["w[i]", "y[i]"]),
    PAIRS.format(6): (["x[i]", "x[j]"], ["w[j]", "y[i]"]),
    "for i in range(7)": (["y[link[i, 0]]", "y[link[i, 1]]"], ["link[i, 2]"]),
}
TERMS = ["{} + {}", "{} - {}", "{} * {}", "abs({} - {})", "max({}, {})", "({} == {})", "({} < {})"]


def random_rule(rng, problem):
    """A bound on a random term, on its sum, or under a guard, which about half of the assignments keep."""
    rows = rng.integers(6, size=(300, problem.size))
    while True:
        loops = str(rng.choice(list(SCOPES)))
        cells, others = SCOPES[loops]
        term = rng.choice(TERMS).format(*rng.choice(cells, 2, replace=False))
        forms = [
            f"{term} {{}} {loops}",
            f"sum({term} {loops}) {{}}",
            f"{term} - {rng.choice(others)} {{}} {loops}",
        ]
        forms += [
            f"sum({rng.choice(others)} * ({term}) {loops}) {{}}",
            f"{cells[0]} != {rng.integers(6)} or {forms[0]}",
        ]
        form, op = rng.choice(forms), rng.choice(["<=", ">="])
        for bound in rng.permutation(np.arange(-8, 100)):
            rule = Rule.read(form.format(f"{op} {bound}"), problem)
            if 0.3 < rule.broken_by(rows).mean() < 0.8:
                return rule.formula


def drawn(seed):
    """Two random rules of the grammar."""
    rng, domains = np.random.default_rng(seed), {"x": (0, 5, 6), "y": (0, 5, 6)}
    ends = rng.permutation([(a, b) for a in range(6) for b in range(a + 1, 6)])[:7]
    data = {"w": table(seed, 1, 9, 6), "link": np.column_stack([ends, rng.integers(1, 10, 7)]).tolist()}
    problem = Problem([Variable(name, range(6), 6) for name in domains], data=data)
    return domains, data, [random_rule(rng, problem) for _ in range(2)]


def benchmark(name):
    domains, data, rules = drawn(int(name)) if name.isdigit() else FORMS[name]
    variables = [Variable(each, range(low, high + 1), shape) for each, (low, high, shape) in domains.items()]
    problem = Problem(variables, data=data)
    return Benchmark(name, problem, Model(problem, Problem(variables, data=data, known=rules).stated))


def row(name, time_limit=45):
    case, start = benchmark(name), time.process_time()
    result = hybrid.acquire(case.problem, case.oracle, solutions=case.solutions(5), time_limit=time_limit)
    seconds, is_right = time.process_time() - start, case.equivalent(result.model)
    figures = {"Questions": result.queries, "Rules": len(result.model.rules), "CPU s": round(seconds, 1)}
    return {"Problem": name, "Equiv.": is_right, "Status": str(result.status), **figures}, result.model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=list(FORMS), help="of the forms, or seeds of random rules"
    )
    with Pool(2) as pool:
        rows = [each for each, _ in pool.map(row, parser.parse_args().names, 1)]
    study_runs.print_table("Other forms", rows)
    right = [each for each in rows if each["Equiv."]]
    print(f"{len(right)} of {len(rows)}, with a median of {median(k['Questions'] for k in right)} questions")

"""Score the default learner on models that other people wrote, as the engineers' problems are scored.

Each JSON file in FOLDER has `variables`, `data`, `constraints`, and `solutions` as flat lists. A constraint
is a tree: a number, a cell such as "x[1,2]", or a list of an operator and its arguments.

A model is tried on 400 neighbours of solutions, and has 5 s for each of 10 solutions of its own. An error
is a miss.
"""

import argparse
import json
import math
import operator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

from benchmarks.engineers.score import line, score, totals
from benchmarks.engineers.truth import Truth
from conacq import InputError, Problem, Variable

NEIGHBOURS = 400
MISS = dict.fromkeys(["recall", "precision", "solved", "false claim", "questions", "seconds"], 0)


def item(table, *keys):
    if min(keys) < 0:
        raise IndexError(keys)
    return item(table[keys[0]], *keys[1:]) if keys[1:] else table[keys[0]]


def is_circuit(*successors):
    tour = [0]
    for _ in successors:
        tour.append(item(successors, tour[-1]))
    return tour[-1] == 0 and len(set(tour)) == len(successors)


def fits(starts, durations, *others):
    """Whether tasks stay within a capacity. Their ends may be given, before the demands."""
    *given, demands, capacity = others
    ends = list(map(operator.add, starts, durations))
    loads = (sum(demands[k] for k, end in enumerate(ends) if starts[k] <= now < end) for now in starts)
    return given in ([], [ends]) and all(load <= capacity for load in loads)


NUMBERS = {
    "-": operator.neg,
    "abs": abs,
    "count": operator.countOf,
    "element": item,
    "list": lambda *items: [*items],
    "max": lambda *items: max(items),
    "mod": lambda top, bottom: top % abs(bottom) if top >= 0 else top % -abs(bottom),
    "mul": operator.mul,
    "nd_element": item,
    "pow": pow,
    "sum": lambda *items: sum(items),
    "wsum": lambda weights, items: sum(map(math.prod, zip(weights, items, strict=True))),
}
TESTS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le},
    **{">": operator.gt, ">=": operator.ge, "not": operator.not_},
    "->": lambda premise, conclusion: bool(conclusion) or not premise,
    "alldifferent": lambda *items: len({*items}) == len(items),
    "allequal": lambda *items: len({*items}) < 2,
    "and": lambda *items: all(items),
    "circuit": is_circuit,
    "cumulative": fits,
    "or": lambda *items: any(items),
    "table": lambda row, rows: row in rows,
}


def value(tree, cells):
    """An index out of range, or a remainder by 0, makes the nearest condition false."""
    if not isinstance(tree, list):
        return cells.get(tree, tree)
    arguments = (value(part, cells) for part in tree[1:])
    if tree[0] in NUMBERS:
        return NUMBERS[tree[0]](*arguments)
    try:
        return TESTS[tree[0]](*arguments)
    except (IndexError, ZeroDivisionError):
        return False


class Public(Truth):
    """The problem in a file, with all the data that `Problem` takes."""

    def __init__(self, path):
        stated = json.loads(path.read_text())
        self.variables = [
            Variable(each["name"], range(each["low"], each["high"] + 1), each["shape"])
            for each in stated["variables"]
        ]
        self.samples, self.constraints, self.data = stated["solutions"], stated["constraints"], {}
        for name, datum in stated["data"].items():
            with suppress(InputError):
                self.data = Problem(self.variables, data=self.data | {name: datum}).data

    def allows(self, values):
        pairs = list(zip(self.problem.cells, values, strict=True))
        cells = {cell.label: own for cell, own in pairs}
        is_inside = all(own in cell.variable.domain for cell, own in pairs)
        return is_inside and all(value(tree, cells) for tree in self.constraints)

    def neighbours(self, samples, rng):
        """Each differs from its sample: by a swap within an array, a new value, or a small step."""
        domains = self.domains
        for values in islice(cycle(samples), NEIGHBOURS):
            moved, i = values, 0
            while moved == values or moved[i] not in domains[i]:
                moved, i = list(values), rng.randrange(len(values))
                if rng.random() < 0.4:
                    j = rng.choice(self.problem.array(i).grid.ravel().tolist())
                    moved[i], moved[j] = moved[j], moved[i]
                else:
                    moved[i] = rng.choice([rng.choice(domains[i]), moved[i] + rng.choice([-2, -1, 1, 2])])
            yield moved


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.public", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("mode", choices=["complete", "examples"])
    parser.add_argument("names", nargs="*", metavar="NAME", help="some of its problems")
    options = parser.parse_args()
    paths = [options.folder / f"{name}.json" for name in options.names] or sorted(
        options.folder.glob("*.json")
    )
    if not paths or not all(path.is_file() for path in paths):
        parser.error(f"{options.folder} has no such problems")
    rows = []
    for path in paths:
        truth = Public(path)
        try:
            rows.append(score(truth, options.mode, time_limit=45, tries=10, solve_limit=5)[0])
        except Exception as error:
            rows.append(MISS | {"error": repr(error)})
        print(path.stem, line(rows[-1]), flush=True)
    print(f"public, {options.mode}, {len(rows)} problems:", line(totals(rows)))


if __name__ == "__main__":
    main()

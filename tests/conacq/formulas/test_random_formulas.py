"""Random formulas mean what they do in Python, to the grounder, evaluator, printer and encoder."""

import itertools
import random
from functools import cache

import numpy as np
import pytest
from ortools.sat.python import cp_model

from conacq import Problem, Variable
from conacq.completion.drafts import Draft
from conacq.formulas.parsing import parse
from conacq.formulas.printing import printed
from conacq.formulas.term import EMPTY
from conacq.rules.rule import Rule
from conacq.solving.search import Search

VARIABLES = [
    Variable("x", [-2, 0, 1], shape=3),
    Variable("y", range(3), shape=(2, 1)),
    Variable("s", ["E", "L", 0], shape=2, headings=[["Mon", "Tue"]]),
]
DATA = {
    "w": [3, 0, -2],
    "cost": [[1, 4, 0], [2, 2, -1], [0, 5, 3]],
    "teams": [[0, 2], [], [1], [2, 1, 0]],
    "edges": [{"a": 0, "b": 1, "tag": "E"}, {"a": 2, "b": 1, "tag": "L"}, {"a": 2, "b": 0, "tag": "E"}],
    "wish": ["L", 0, "E"],
    "hours": {"E": 2, "L": 1},
}
PROBLEM = Problem(VARIABLES, language=[], data=DATA)
ROWS = np.array(list(itertools.product(*(cell.codes for cell in PROBLEM.cells))))
SEEDS, FORMULAS_A_SEED = range(6), 25


class Writer:
    """Writes random formulas. `indices` are the loop variables in reach, each of which is 0, 1 or 2."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def fill(self, forms, depth, indices):
        """One of some forms, with a random part for each letter in braces. `{v}` is a new loop variable."""
        new = f"i{len(indices)}"
        inner = [*indices, new]
        parts = {
            "v": lambda: new,
            "i": lambda: self.index(indices),
            "n": lambda: self.number(depth - 1, indices),
            "a": lambda: self.number(0, indices),
            "N": lambda: self.number(depth - 1, inner),
            "c": lambda: self.condition(depth - 1, indices),
            "C": lambda: self.condition(depth - 1, inner),
            "g": lambda: self.guard(indices),
            "G": lambda: self.guard(inner),
            "l": lambda: self.numbers(depth - 1, indices),
            "r": lambda: self.fill(SOURCES, 0, indices),
            "t": lambda: self.fill(NAMES, 0, indices),
            "p": lambda: self.fill(POINTERS, 0, indices),
            "o": lambda: self.rng.choice(["<", "<=", "==", "!=", ">=", ">"]),
            "k": lambda: str(self.rng.randint(-2, 3)),
        }
        first, *rest = self.rng.choice(forms).split("{")
        return first + "".join(parts[each[0]]() + each[2:] for each in rest)

    def index(self, indices):
        index = self.rng.choice([*indices * 3, "0", "1", "2"])
        return self.rng.choice([index, index, index, f"({index} + 1) % 3", f"(2 - {index})"])

    def guard(self, indices):
        return self.fill(GUARDS, 0, indices)

    def number(self, depth, indices):
        return self.fill(NUMBERS if depth > 0 and self.rng.random() < 0.8 else LEAVES, depth, indices)

    def numbers(self, depth, indices):
        return self.fill(SLICES + LISTS * (depth >= 0), depth, indices)

    def condition(self, depth, indices):
        return "(" + self.fill(TESTS + LOGIC * (depth > 0), depth, indices) + ")"

    def formula(self):
        indices, clauses = [], ""
        for _ in range(self.rng.randrange(3)):
            clauses += self.fill([" for {v} in {r}", " for {v} in {r} if {G}"], 0, indices)
            indices.append(f"i{len(indices)}")
        return self.condition(self.rng.randint(1, 3), indices), clauses


SOURCES = [
    *("range(3)", "range({i})", "range({i}, 3)", "range(2, {i} - 1, -1)", "teams[{i}]", "[2, {i}]"),
    *("[e.a for e in edges]", "distinct([{i}, 1, {i}])", "[k for k, u in enumerate(w) if u]"),
]
GUARDS = [
    *("{i} {o} {i}", "w[{i}]", "{i} in teams[{i}]", "wish[{i}] != 'E'", "({i}, {i}) not in [(0, 1), (2, 2)]"),
    *("{i} > 0 and cost[{i}][{i}] > 1", "not teams[{i}] == [1]", "any(e.a == {i} for e in edges)"),
]
POINTERS = ["y[{i} % 2, 0]", "(x[{i}] + {i}) % 3", "abs(x[{i}])", "(x[{i}] < 0)", "(y[0, 0] + 2) // 2"]
NAMES = ["s[{i} % 2]", "s[{i} % 2]", "s[-1]", "wish[{i}]", "edges[{i}].tag", "'E'", "s[y[0, 0] % 2]"]
LEAVES = [
    *("x[{i}]", "x[{i}]", "x[{i} - 1]", "y[{i} % 2, 0]", "y[1][0]", "{k}", "{i}", "w[{i}]", "cost[{i}, {i}]"),
    *("x[{p}]", "w[{p}]", "cost[{p}, {p}]", "cost[{i}, {p}]", "hours[edges[{i}].tag]", "len(teams[{i}])"),
]
SLICES = ["x", "x[:{i}]", "x[{i}:]", "x[{i}:{i} + 2]", "x[::-1]", "x[{i}::-2]", "y[:, 0]", "cost[:, {i}]"]
LISTS = ["[{n}, {n}]", "[{N} for {v} in {r}]", "[{N} for {v} in {r} if {G}]", "flat([y, {l}])"]
NUMBERS = [
    *("({n} + {n})", "({n} - {n})", "({n} * {n})", "({n} // {n})", "({n} % {n})", "(-{n})", "abs({n})"),
    *("{c}", "min({n}, {n})", "max(flat([{l}, {n}]))", "sum({l})", "sum({C} for {v} in {r})", "({n}) ** 2"),
    *("({n} if {g} else {n})", "({n} if {c} else {n})", "sum(a * b for a, b in combinations({l}, 2))"),
    *("Sum({l})", "Count({l}, [0, 1])", "Count(s, wish[{i}])", "WeightedSum(x, cost[{i}])", "Distinct({l})"),
    *("[{n}, {n}, {n}][{p}]", "sum(k * u for k, u in enumerate({l}))"),
]
TESTS = [
    *("{n} {o} {n}", "{n} {o} {n}", "{n} {o} {n}", "{n} <= {n} < {n}", "{n} in [{k}, {k}]", "{n} not in {l}"),
    *("{t} == {t}", "{t} != {t}", "{t} in ['L', 0]", "{t} not in wish[:{i}]", "[{a}, {a}] != [{a}, {k}]"),
]
LOGIC = [
    *("{c} and {c}", "{c} or {c}", "not {c}", "not ({g}) and {c} or {c}", "{c} == {c}", "AllDifferent({l})"),
    *("all({C} for {v} in {r})", "any({C} for {v} in {r} if {G})", "LongestRun({l}, 0) {o} {k}"),
    "({a}, {a}) in [(0, 1), (1, {i})]",
]


class Grid(list):
    """Nested lists that take several indices at once."""

    def __getitem__(self, key):
        if not isinstance(key, tuple):
            return super().__getitem__(key)
        return [row[key[1]] for row in self] if isinstance(key[0], slice) else self[key[0]][key[1]]


class Record(dict):
    __getattr__ = dict.__getitem__


def flat(items):
    return [each for item in items for each in flat(item)] if isinstance(items, list) else [items]


def longest_run(cells, value):
    return max((len(list(run)) for item, run in itertools.groupby(cells) if item == value), default=0)


PYTHON = {
    **DATA,
    "cost": Grid(DATA["cost"]),
    "edges": list(map(Record, DATA["edges"])),
    "flat": flat,
    "distinct": lambda items: list(dict.fromkeys(items)),
    "combinations": itertools.combinations,
    "Sum": sum,
    "Count": lambda cells, values: sum(cell in flat(values) for cell in cells),
    "WeightedSum": lambda cells, weights: sum(a * b for a, b in zip(cells, weights, strict=True)),
    "Distinct": lambda cells: len(set(cells)),
    "AllDifferent": lambda cells: len(set(cells)) == len(cells),
    "LongestRun": longest_run,
}


def truth(statement):
    try:
        return bool(statement())
    except ZeroDivisionError:
        return False


@cache
def scopes():
    assignments = map(PROBLEM.decode, ROWS)
    return [PYTHON | each | {"y": Grid(each["y"]), "truth": truth} for each in assignments]


@cache
def cases(seed):
    """Some rules, each with whether Python finds each turn of it true on each of the `ROWS`."""
    writer, found = Writer(seed), []
    for _ in range(FORMULAS_A_SEED):
        statement, clauses = writer.formula()
        code = compile(f"[truth(lambda: {statement}){clauses}]", "formula", "eval")
        expected = np.array([eval(code, scope) for scope in scopes()], dtype=bool)
        found.append((Rule.read(statement + clauses, PROBLEM), expected))
    return found


def solutions(search):
    """Which of the `ROWS` agree with a solution of a search on the cells that it fills."""
    variables, found = [search.cell(index) for index in search.filled], set()

    class Collect(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.add(tuple(map(self.value, variables)))

    solver = cp_model.CpSolver()
    solver.parameters.enumerate_all_solutions = True
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 0
    assert solver.solve(search.model, Collect()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return np.array([tuple(row) in found for row in ROWS[:, search.filled].tolist()])


def partly_filled(rng, chance):
    """A random assignment with some cells empty, and which of the `ROWS` complete it."""
    values = np.where(rng.random(PROBLEM.size) < chance, EMPTY, rng.choice(ROWS))
    return values, ((values == ROWS) | (values == EMPTY)).all(axis=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rule_and_its_constraints_judge_full_assignments_as_python_does(seed):
    for rule, expected in cases(seed):
        assert (rule.violations(ROWS) == ~expected).all(), rule.formula
        assert (rule.violations(ROWS[7]) == ~expected[7]).all(), rule.formula
        broken = sum((each.broken_by(ROWS) for each in rule.constraints), np.zeros(len(ROWS)))
        assert ((broken == 0) == expected.all(axis=1)).all(), rule.formula


@pytest.mark.parametrize("seed", SEEDS)
def test_a_partly_filled_assignment_breaks_only_what_no_completion_keeps(seed):
    rng = np.random.default_rng(seed)
    for rule, expected in cases(seed):
        batch, completions = zip(*(partly_filled(rng, 0.3) for _ in range(12)), strict=True)
        batch, able = np.array(batch), np.array([expected[own].any(axis=0) for own in completions])
        broken = rule.violations(batch)
        assert not (broken & able).any(), rule.formula
        filled = (batch[:, rule.cells] != EMPTY).all(axis=-1)
        assert (broken == ~able)[filled].all(), rule.formula
        whole = np.array([expected[own].all(axis=1).any() for own in completions])
        assert not any((each.broken_by(batch) & whole).any() for each in rule.constraints), rule.formula


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_printed_reads_back(seed):
    for rule, _ in cases(seed):
        assert parse(printed(rule.term)) == rule.term, rule.formula
        for constraint in rule.constraints[:2]:
            again = Rule.read(constraint.formula, PROBLEM)
            assert (again.broken_by(ROWS) == constraint.broken_by(ROWS)).all(), rule.formula


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solver_finds_exactly_the_solutions_and_exactly_the_rest(seed):
    for place, (rule, expected) in enumerate(cases(seed)):
        cells = {cell.index for constraint in rule.constraints for cell in constraint.cells}
        is_kept = place % 2 == 0
        search = Search(PROBLEM.cells, rule.constraints if is_kept else (), sorted(cells))
        if not is_kept:
            search.violate(rule.constraints)
        assert (solutions(search) == (expected.all(axis=1) == is_kept)).all(), rule.formula


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solver_finds_exactly_the_completions_of_a_draft(seed):
    rng = np.random.default_rng(seed)
    for rule, expected in cases(seed):
        values, own = partly_filled(rng, 0.5)
        search = Draft(PROBLEM, values).keeping([(rule, np.arange(expected.shape[1]))])
        assert (solutions(search) == expected.all(axis=1))[own].all(), rule.formula

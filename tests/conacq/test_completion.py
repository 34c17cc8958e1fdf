"""Repair, clashes and soft rules for a model that is not about rosters, against brute force."""

import random
from itertools import product

import pytest

from conacq import InputError, Model, Problem, Variable
from conacq.rules.rule import Rule
from conacq.solving.search import Search

PROBLEM = Problem([Variable("x", range(4), 4)])
SPACE = [{"x": list(values)} for values in product(range(4), repeat=4)]
FORMULAS = [
    "AllDifferent(x[:3])",
    "Sum(x) <= 4",
    "x[i] <= x[i + 1] for i in range(3)",
    "x[0] * x[3] == 2",
    "Count(x, 3) >= 1",
]


def model_of(*formulas):
    return Model(PROBLEM, [Rule.read(each, PROBLEM) for each in formulas])


def distance(first, second):
    return sum(a != b for a, b in zip(first["x"], second["x"], strict=True))


def test_a_repair_is_a_nearest_solution():
    rng, distances = random.Random(0), set()
    for _ in range(30):
        model, given = model_of(*rng.sample(FORMULAS, 2)), rng.choice(SPACE)
        valid, repaired = list(filter(model.accepts, SPACE)), model.repair(given)
        assert repaired in valid if valid else repaired is None
        if valid:
            distances.add(distance(given, repaired))
            assert distance(given, repaired) == min(distance(given, each) for each in valid)
    assert distances >= {0, 1, 2, 3}


def test_a_clash_names_only_the_rules_and_cells_that_it_needs():
    model, given = model_of(*FORMULAS[:2]), {"x": [None, 3, None, 1]}
    assert model.solve(given=given) is None
    assert model.clash(given) == [*map(str, model.rules), "x[1] is 3", "x[3] is 1"]


def test_a_habit_is_kept_where_the_rules_allow():
    habit = Rule.read("x[i] == 3 for i in range(4)", PROBLEM).with_support(weight=5)
    model = Model(PROBLEM, [Rule.read("Sum(x) <= 7", PROBLEM), habit])
    assert model.habits == (habit,)
    assert all(model.solve(seed)["x"].count(3) == 2 for seed in range(3))


@pytest.mark.parametrize(
    "formulas",
    [
        ["Sum(m[:, j]) == 3 for j in range(12)", "ScalarProduct(a, b) == 1 for a, b in combinations(m, 2)"],
        ["Sum(m) == 36", "Agreement(a, b) == 6 for a, b in combinations(m, 2)"],
    ],
)
def test_a_design_is_solved_though_its_sums_are_only_implied(formulas):
    problem = Problem([Variable("m", range(2), (9, 12))])
    model = Model(problem, [Rule.read(each, problem) for each in formulas])
    assert all(model.accepts(model.solve(seed, time_limit=5)) for seed in range(3))


def test_products_too_large_for_the_solver_are_refused():
    problem = Problem([Variable("x", [0, 30_000_000], 150)])
    rule = Rule.read("x[i] * x[j] <= x[0] for i in range(150) for j in range(i)", problem)
    with pytest.raises(InputError, match="larger units"):
        Model(problem, [rule]).solve()


def test_a_search_may_be_given_a_cell_twice():
    constraint = PROBLEM.constraint("x[0] + x[1] == 6")
    assert Search(PROBLEM.cells, [constraint], [0, 1, 1]).solve()[:2].tolist() == [3, 3]

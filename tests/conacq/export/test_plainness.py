"""The exports of the usual models read as a modeller would write them."""

import re

import pytest

from conacq import Problem, Variable
from tests.conacq.export.tools import model_of

ON_MACHINE = "for i in range(2) for j in range(2) if machine[i, j] == g"
JOB_SHOP = model_of(
    Problem(
        [Variable("start", range(9), (2, 2))],
        data={"duration": [[3, 2], [2, 1]], "machine": [[0, 1], [1, 0]]},
    ),
    f"NoOverlap([start[i, j] {ON_MACHINE}], [duration[i, j] {ON_MACHINE}]) for g in distinct(machine)",
    "Makespan(start, duration) <= 7",
)
SUDOKU = model_of(
    Problem([Variable("grid", range(1, 5), (4, 4))]),
    "AllDifferent(grid[i:i + 2, j:j + 2]) for i in range(0, 4, 2) for j in range(0, 4, 2)",
)
BINS = model_of(
    Problem([Variable("bin", range(2), 3), Variable("n", range(3))], data={"weight": [3, 4, 2]}),
    "Load(bin, weight, v) <= 6 for v in range(2)",
    "WeightedSum(bin, [1, 2, 3]) <= 4",
    "WeightedSum([n, bin[0]], [1, 3]) <= 4",
    "Maximum(bin) >= Minimum(bin[1:]) + n",
    "weight[n] > 2",
)
TOURS = model_of(
    Problem([Variable("next", range(3), 3), Variable("to", ["a", "b", "c"], 3)]),
    "Circuit(next, range(3))",
    "Circuit(to, ['a', 'b', 'c'])",
)
RUNS = model_of(
    Problem([Variable("r", ["E", "N", "off"], (2, 4))]),
    "LongestRun(r[i, :], 'N') <= 2 for i in range(2)",
    "r[i, 0] in ['E', 'N'] for i in range(2)",
)
TEXTS = [
    (JOB_SHOP, "minizinc", "disjunctive([start[i, j] | i in 0..1, j in 0..1 where machine[i, j] == g], [dur"),
    (JOB_SHOP, "minizinc", "constraint max(i in 0..1, j in 0..1)(start[i, j] + duration[i, j]) <= 7;"),
    (JOB_SHOP, "cpmpy", "model += cp.NoOverlap([start[i, j] for i"),
    (JOB_SHOP, "ortools", "model.add_no_overlap(intervals([start[i, j] for i"),
    (JOB_SHOP, "xcsp3", "<origins> start[0][0] start[1][1] </origins>"),
    (SUDOKU, "minizinc", "j in 0..3 where j mod 2 == 0)(all_different(grid[i..i + 1, j..j + 1]));"),
    (SUDOKU, "xcsp3", "<allDifferent> grid[0..1][2..3] </allDifferent>"),
    (BINS, "minizinc", "forall(v in 0..1)(sum(i in 0..2)(weight[i] * (bin[i] == v)) <= 6);"),
    (BINS, "minizinc", "constraint max(bin) >= min(bin[1..2]) + n;"),
    (BINS, "minizinc", "constraint weight[n] > 2;"),
    (BINS, "cpmpy", "model += cp.sum([weights[i] * bin[i] for i in range(3)]) <= 4"),
    (BINS, "ortools", "model.add(n + 3 * bin[0] <= 4)"),
    (BINS, "xcsp3", "<list> bin[0] mul(2,bin[1]) mul(3,bin[2]) </list>"),
    (TOURS, "minizinc", "constraint circuit(next);"),
    (TOURS, "minizinc", "constraint circuit(array1d(to));"),
    (TOURS, "cpmpy", "model += cp.Circuit([cell - 1 for cell in to])"),
    (TOURS, "ortools", "model.add_circuit(arcs(next))"),
    (TOURS, "xcsp3", "<circuit> next[] </circuit>"),
    (RUNS, "minizinc", "constraint forall(i in 0..1)(r[i, 0] in {E, N});"),
    (RUNS, "cpmpy", "model += LongestRun_at_most(r[i, :], [N], 2)"),
]


@pytest.mark.parametrize(("model", "to", "text"), TEXTS, ids=lambda each: str(each)[:30])
def test_a_usual_rule_has_its_usual_form(model, to, text):
    assert text in model.export(to)


@pytest.mark.parametrize("to", ["minizinc", "cpmpy", "ortools"])
def test_no_name_starts_with_an_underscore_and_no_list_is_copied(to):
    for model in (JOB_SHOP, SUDOKU, BINS, TOURS, RUNS):
        assert not re.search(r"\b_|\[(\w+) (\||for) \1 in", model.export(to))

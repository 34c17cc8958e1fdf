"""The notation of formulas beyond plain Python, and what it refuses."""

import re

import pytest

from conacq import InputError, Problem, Variable
from conacq.rules.rule import Rule

VARIABLES = [
    Variable("x", range(4), shape=4),
    Variable("a", range(-3, 4)),
    Variable("r", ["Ann", "Bob"], shape=(2, 2), headings=[["day", "night"], ["Mon", "Tue"]]),
    Variable("m", [0, "E"], shape=2),
    Variable("total cost", range(10**9 - 2, 10**9)),
]
DATA = {
    "size": [1, 2, 3, 1],
    "machine": ["p", "q", "p", "q"],
    "hours": {"p": 1, "q": 2},
    "tasks": [{"cell": 0}, {"cell": 1, "due": 2}],
    "crews": [[0, [1, 2]], [1, [3]]],
}
PROBLEM = Problem(VARIABLES, language=[], data=DATA)


def constraints(formula):
    return set(Rule.read(formula, PROBLEM).constraints)


@pytest.mark.parametrize(
    ("formula", "written_out"),
    [
        ("r['night', 'Mon'] != r[day][Tue]", ["r[1, 0] != r[0, 1]"]),
        ("Sum(x[::i]) > 2 for i in [2, -3]", ["Sum(x[0], x[2]) > 2", "Sum(x[3], x[0]) > 2"]),
        ("a != j for i in [2, 3] for j in range(0, 4, i)", ["a != 0", "a != 2", "a != 3"]),
        ("x[t.cell] > 0 for t in tasks", ["x[0] > 0", "x[1] > 0"]),
        ("x[t.cell] < t.due for t in tasks if t.cell", ["x[1] < 2"]),
        ("x[p] < x[q] for p, crew in crews for q in crew", ["x[0] < x[1]", "x[0] < x[2]", "x[1] < x[3]"]),
        ("a != sum(crews) - 5", ["a != 2"]),
        ("a > hours[k] for k in distinct(machine)", ["a > 1", "a > 2"]),
        ("i == 3 or x[i + 1] > i for i in range(2, 4)", ["x[3] > 2"]),
        ("a > Distinct(x[:i]) for i in range(2)", ["a > 0", "a > Distinct(x[0])"]),
        ("Count(m, [0, 'E']) > a", ["Count(m[0], m[1], (0, 'E')) > a"]),
        ("'total cost' > a", ["'total cost'[()] > a"]),
    ],
)
def test_a_formula_is_its_constraints_written_out(formula, written_out):
    assert constraints(formula) == set().union(*map(constraints, written_out))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (5, "it must be text"),
        ("x > 0", "several cells stand where one is needed"),
        ("a in [[1]]", "several cells stand where one is needed"),
        ("x[i + 1] > 0 for i in range(4)", "index 4 is outside x, whose axis runs from 0 to 3"),
        ("x[0, 0] > 0", "x has fewer axes than indices"),
        ("r['noon', 0] == 'Ann'", "noon is not an index or a heading of r"),
        ("a < t.due for t in tasks", "due is not an index or a heading of t"),
        ("a > hours[k] for k in ['p', 'z']", "z is not an index or a heading of hours"),
        ("x[a] == 1", "an index of x that depends on a cell must be a number from 0 to 3"),
        ("Sum(x[:a]) > 2", "a slice takes whole numbers"),
        ("Sum(x[::0]) > 2", "a step other than 0"),
        ("a > 0 for i in range(4) if x[i] > 0", "may use indices and data, but no cell"),
        ("a > 0 for i in 3", "a loop needs a list"),
        ("a > p for p, q in size", "the items of the loop do not fit"),
        ("(a and x[0]) == 1", "`and` or `or` of numbers"),
        ("r[0, 0] < r[0, 1]", "names can only be tested for equality"),
        ("Sum(r) > 1", "Sum needs numbers"),
        ("Count(x, 9) <= 1", "9 is not in the domain of these cells"),
        ("Count(x, [1, 1]) <= 1", "no value may be listed twice"),
        ("Count(x, a) <= 1", "after its cells, Count takes numbers"),
        ("NoOverlap(x)", "NoOverlap takes cells, durations"),
        ("NoOverlap(x, [1, 2])", "`durations` must be a number for each cell"),
        ("Agreement(x[:2], x) == 1", "must be of one length"),
        ("Maximum(x[5:]) > 2", "Maximum must list some cells"),
        ("LongestRun(x[:i], 1) <= a for i in range(1, 4)", "compare LongestRun with numbers alone"),
        ("'total cost' ** 2 > 0", "its arithmetic can pass the limit of 1e+15"),
        ("a < sum(1000000000000000 for i in range(10000))", "a number is past the limit of 1e+15"),
        ("a > len(combinations(range(1000), 5))", "5,000,000 steps"),
        ("a > i + j for i in range(1000) for j in range(1000)", "500,000 constraints"),
        ("c > 0 for p in [sum(x)] for c in [sum(p for i in range(9000))]", "20,000 operations"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        constraints(formula)


def test_too_many_cells_are_refused_before_any_is_made():
    with pytest.raises(InputError, match="past the limit of 5,000"):
        Problem([Variable("x", range(2), shape=(10**6, 10**6))])

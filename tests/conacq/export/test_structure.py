"""An export states a rule's loops as loops, and its data and definitions once."""

from unittest.mock import patch

import pytest

from conacq import Model, Problem, Variable
from conacq.formulas.globals import GLOBALS, Native
from conacq.kinds.totals import Sum
from conacq.rules.rule import Rule
from tests.conacq.export.tools import TOOLS, brute_force

pytestmark = pytest.mark.filterwarnings("ignore:Loading a model whilst")

STRUCTURED = ("minizinc", "cpmpy", "ortools")
DATA = {
    "n": 3,
    "the cap": 0,
    "duration": [[1, 0, 2], [0, 1, 1]],
    "edges": [{"a": 0, "b": 1}, {"a": 1, "b": 3}],
    "wish": ["E", "L", "E", "off"],
    "grade": ["old", "new", "old", "new"],
    "weekend": [0, 0, 1, 1],
    "cages": [[0], [1, 2]],
}
GRID = Variable("g", range(3), (2, 3), [["top", "low"], None])
LINE = Variable("v", range(-1, 2), 4)
SHIFTS = Variable("r", ["E", "L", "off"], 4)
LOOPS = [
    (GRID, "g[i, j] + duration[i, j] <= g[i, j + 1] for i in range(len(duration)) for j in range(n - 2)"),
    (GRID, "AllDifferent(g[:, j:j + 1]) for j in range(0, 3, 2)"),
    (GRID, "g[i, j] != 1 for i in range(2) for j in range(3) if (i, j) not in [(0, 1), (1, 2)]"),
    (GRID, "g[i, j] < g['low', k] for i, j, k in [(0, 0, 1), (0, 2, 2), (1, 0, 2)]"),
    (GRID, "x <= y for i in range(2) for x, y in combinations(g[i, :], 2)"),
    (GRID, "2 < Sum(row) <= 3 for row in g"),
    (GRID, "sum(g[i, j] * duration[i][j] for j in range(3)) == max(g[i]) for i in range(2)"),
    (GRID, "AllDifferent(x // 2 + k for k, x in enumerate(g[:, j])) for j in range(3)"),
    (LINE, "v[e.a] != v[e['b']] for e in edges"),
    (LINE, "i == 0 or v[i - 1] * v[i] < 0 or not v[i] for i in range(4)"),
    (LINE, "v[i] ** 2 == (0 if weekend[i] else abs(v[0] - 1)) for i in range(1, 4)"),
    (LINE, "Count(v, [k, 1]) >= v[0] + 2 for k in [-1, 0]"),
    (SHIFTS, "r[i] == wish[i] for i in range(4) if grade[i] == 'old' and not weekend[i]"),
    (SHIFTS, "Count(r[i:i + 3], x) <= 1 for i in range(2) for x in ['E', 'L']"),
    (SHIFTS, "LongestRun(r, x) == 1 for x in ['E', 'L']"),
    (SHIFTS, "1 <= LongestRun(r[i:], 'E') <= 2 for i in range(4)"),
    (SHIFTS, "ShortestInnerRun(r[0:k], 'E') >= 2 for k in range(1, 5)"),
    (LINE, "not any(v[j] == v[i] for j in range(i)) or 'the cap' < v[i] for i in range(4)"),
    (Variable("a b", ["a b", "c"], 3), "'a b'[i] == 'a b' or 'a b'[i + 1] != 'c' for i in range(2)"),
    (SHIFTS, "ShortestRun(r, x) >= 2 for x in ['E', 'L']"),
    (SHIFTS, "ShortestInnerRun(r, x) > 1 for x in ['E', 'L']"),
]
WRITTEN_OUT = [
    (GRID, "2 < Sum(row, g[0, 0:1][0:1]) <= 3 for row in g[1:]"),
    (LINE, "v[i - 1] <= v[i] + 1 for i in range(4)"),
    (LINE, "v[i] // 2 == v[i + 1] % 2 for i in range(3)"),
    (LINE, "Sum(v[i:i + 3]) <= 0 for i in range(4)"),
    (LINE, "Sum([v[k] for k in cage]) == 1 for cage in cages"),
    (LINE, "v[v[i] + 1] != 0 for i in range(2)"),
    (LINE, "AllDifferent(v[i:i + 2]) or v[3] == 0 for i in range(2)"),
]


def model_of(variable, *formulas):
    problem = Problem([variable], data=DATA)
    return Model(problem, [Rule.read(formula, problem) for formula in formulas])


@pytest.mark.parametrize(("variable", "formula"), LOOPS + WRITTEN_OUT, ids=lambda each: str(each)[:30])
def test_a_rule_has_its_solutions_in_each_tool(variable, formula, tmp_path):
    model = model_of(variable, formula)
    for tool in STRUCTURED:
        assert TOOLS[tool](model, tmp_path) == brute_force(model), model.export(tool)


@pytest.mark.parametrize(("variable", "formula"), LOOPS, ids=lambda each: str(each)[:30])
def test_a_loop_stays_a_loop(variable, formula):
    mzn, *scripts = map(model_of(variable, formula).export, STRUCTURED)
    assert mzn.count("\nconstraint ") == mzn.count("\nconstraint forall(") == 1
    assert [script.count("\nfor ") for script in scripts] == [1, 1]


def test_sudoku_is_three_statements():
    model = model_of(
        Variable("grid", range(1, 10), (9, 9)),
        "AllDifferent(grid[i, :]) for i in range(9)",
        "AllDifferent(grid[:, j]) for j in range(9)",
        "AllDifferent(grid[i:i + 3, j:j + 3]) for i in range(0, 9, 3) for j in range(0, 9, 3)",
    )
    mzn, *scripts = map(Model(model.problem, model.constraints).export, STRUCTURED)
    assert mzn.count("\nconstraint ") == mzn.count("\nconstraint forall(") == 3
    assert [script.count("\nfor ") for script in scripts] == [3, 3]


@pytest.mark.parametrize("to", STRUCTURED)
def test_data_and_definitions_are_stated_once(to):
    formulas = ["LongestRun(r, 'E') <= n", "LongestRun(r, wish[1]) <= 2", "r[0] != wish[0]"]
    text = model_of(SHIFTS, *formulas).export(to)
    assert (text.count("[E, L, E, off]"), text.count("n = 3"), text.count("LongestRun_at_most(")) == (1, 1, 3)


@pytest.fixture
def register():
    """Makes a global like Sum but for some attributes, which formulas can call until the test ends."""
    with patch.dict(GLOBALS):
        yield lambda name, **attributes: type(name, (Sum,), {"name": name, **attributes})


@pytest.mark.parametrize("to", STRUCTURED)
def test_a_native_condition_states_its_side_where_it_applies(to, register, tmp_path):
    natives = {
        "minizinc": Native(statement="{bound} >= sum({cells})", when="bound > 0"),
        "cpmpy": Native(statement="model += {bound} >= cp.sum({cells})", when="bound > 0"),
        "ortools": Native(statement="model.add({bound} >= sum({cells}))", when="bound > 0"),
    }
    register("Total", natives=natives)
    model = model_of(LINE, "Total(v) == 1", "Total(v[0:2]) <= 0")
    assert ("1 >= " in model.export(to), "0 >= " in model.export(to)) == (True, False)
    assert TOOLS[to](model, tmp_path) == brute_force(model)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_new_global_needs_only_a_definition_or_a_condition(tool, register, tmp_path):
    register(
        "Tally", definition="sum(cells[i] + cells[0] for i in range(len(cells))) - len(cells) * cells[0]"
    )
    register("Capped", definition="", within="sum(cells) <= bound")
    model = model_of(LINE, "Tally(v[i:i + 2]) != 1 for i in range(3)", "Capped(v) == 0 or Capped(v[1:]) > 1")
    assert TOOLS[tool](model, tmp_path) == brute_force(model)


SMALL = Variable("s", range(3), 3)
TERMS = [
    "(s[i] if s[0] < s[2] else 2 - s[i]) != 1 for i in range(2)",
    "s[0] < s[1] if AllDifferentExcept(s, [0, 1]) else s[1] == 1",
    "s[s[i]] != i for i in range(3)",
    "s[s[0] < 1] > s[2]",
    "s[i] > 0 or len(wish) == 4 for i in range(3)",
    "AllDifferent(duration[0]) and s[0] > 0",
    "duration[1, s[0]] + duration[s[1] % 2, s[2]] == [3, 1, 2][s[1]] + [s[0], 0][s[2] > 0]",
    "s[i] in [0, 2] or s[i] + 1 not in s for i in range(3)",
    "(s[0], s[1]) in [(0, 1), (2, 2)] or (s[0], s[1], s[2]) in duration",
    "AllDifferent(s[i] - s[i + 1] for i in range(2)) and Count([c > 0 for c in s], 1) >= 2",
    "Circuit([2 - c for c in s], [2, 0, 1]) or Changes(s[:1]) > 0",
    "Circuit(s, range(3))",
]


@pytest.mark.parametrize("formula", TERMS, ids=lambda each: each[:30])
def test_a_term_of_any_sort_has_its_solutions_in_each_tool(formula, tmp_path):
    model = model_of(SMALL, formula)
    assert {tool: solve(model, tmp_path) for tool, solve in TOOLS.items()} == dict.fromkeys(
        TOOLS, brute_force(model)
    )


def test_cpmpy_fills_a_cell_that_a_definition_skips():
    model = model_of(SMALL, "GroupsHolding(s, 2, 0) == 1")
    assert TOOLS["cpmpy"](model, None) == brute_force(model)

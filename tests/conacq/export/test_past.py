"""The known cells before a period are constants in an export, and its rules keep their loops."""

import numpy as np
import pytest

from conacq import InputError, Variable
from conacq.problems.space import Space
from conacq.rules.rule import Rule
from tests.conacq.export.tools import TOOLS, brute_force, executed, model_of

pytestmark = pytest.mark.filterwarnings("ignore:Loading a model whilst")

RULES = [
    "Count(grid[:, d], 'E') >= 1 for d in days if weekday[d] in ['Tue', 'Wed']",
    "Count([grid[p, d] for p in people if Grade[p] == 'senior'], 'N') <= 0 for d in days if d",
    "not (grid[p, d - 1] in ['N', 'away'] and grid[p, d] == 'E') for p in people for d in days",
    "grid[p, d] not in shifts for p in people if staff[p] == 'Femi' for d in days",
    "grid[p, d - 9] != 'away' or grid[p, d] != grid[p, d - 2] for p in people for d in days",
    "LongestRun(grid[p, first:], shifts) <= 2 for p in people",
    "Count(grid[p, w.start:w.stop], shifts) <= 2 for p in people for w in weeks",
    "sum(Count(grid[p, w.start + 3:w.stop], shifts) > 0 for w in weeks) >= 1 for p in people",
]
BROKEN_BEFORE = "LongestRun(grid[p, first:], shifts) <= 1 for p in people"


def period(people=2, days=2):
    data = {
        "staff": ["Ann", "Femi", *map(str, range(people - 2))],
        "Grade": ["senior", *["junior"] * (people - 1)],
        "weekday": (["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"] * 5)[:days],
        "weeks": [{"start": start, "stop": start + 5} for start in range(-4, days, 5)],
        **{"people": range(people), "days": range(days), "first": -3, "shifts": ["E", "N"]},
    }
    past = np.array([["away", "E", "N"], *[["away", "away", "off"]] * (people - 1)])
    grid = Variable("grid", ["E", "N", "off"], (people, days), [data["staff"], None])
    return Space([grid], data, {"grid": past})


@pytest.mark.parametrize("formula", [*RULES, BROKEN_BEFORE], ids=lambda each: each[:30])
def test_a_rule_has_its_solutions_in_each_tool(formula, tmp_path):
    model = model_of(period(), formula)
    solutions = brute_force(model)
    assert 0 < len(solutions) < 3**4
    assert {tool: solve(model, tmp_path) for tool, solve in TOOLS.items()} == dict.fromkeys(TOOLS, solutions)


def test_a_month_keeps_its_loops_and_is_never_written_out(monkeypatch):
    model = model_of(period(21, 31), *RULES)
    monkeypatch.setattr(Rule, "constraints", None)
    mzn, *scripts = map(model.export, ("minizinc", "cpmpy", "ortools"))
    assert mzn.count("\nconstraint ") == mzn.count("\nconstraint forall(") == len(RULES)
    assert [script.count("\nfor ") for script in scripts] == [len(RULES)] * 2


def test_the_variable_has_only_the_cells_of_the_period():
    model = model_of(period(), RULES[2])
    script = executed(model, "ortools")
    assert script["variables"]["grid"].shape == model.to_cpsat()[1]["grid"].shape == (2, 2)
    assert [script["names"][code] for code in script["grid_past"][0]] == ["away", "E", "N"]


def test_a_rule_that_reaches_into_the_past_has_no_parameters():
    with pytest.raises(InputError, match="cannot be exported with parameters"):
        model_of(period(), RULES[2]).export("minizinc", parameters=True)

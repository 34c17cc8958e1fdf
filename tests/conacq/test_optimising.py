"""The best solution by a term, from `solve` and from each export, against brute force."""

import atexit
import json
import shutil
import subprocess
import sys
from itertools import product
from unittest.mock import patch

import pytest
from ortools.sat.python import cp_model

from conacq import InputError, Model, Problem, Variable
from conacq.rules.rule import Rule
from conacq_cli import main

W = [3, -2, 4]
PROBLEM = Problem(
    [Variable("x", range(4), 3), Variable("y", range(-2, 3)), Variable("who", ["Ann", "Bob"])], data={"w": W}
)
FORMULAS = ["AllDifferent(x)", "x[0] + y <= 3", "who == 'Ann' or y > 0"]
MODEL = Model(PROBLEM, [Rule.read(each, PROBLEM) for each in FORMULAS])
SOLUTIONS = [
    {"x": list(x), "y": y, "who": who}
    for x, y, who in product(product(range(4), repeat=3), range(-2, 3), ["Ann", "Bob"])
    if len(set(x)) == 3 and x[0] + y <= 3 and (who == "Ann" or y > 0)
]
TERMS = {
    "y": lambda x, y, who: y,
    "Makespan(x, w)": lambda x, y, who: max(map(sum, zip(x, W, strict=True))),
    "sum(w[i] * x[i] for i in range(len(x))) - y": lambda x, y, who: 3 * x[0] - 2 * x[1] + 4 * x[2] - y,
    "Count(x, 0) + 2 * (who == 'Bob') - y": lambda x, y, who: x.count(0) + 2 * (who == "Bob") - y,
    "x[0] * y + w[x[1] % 3]": lambda x, y, who: x[0] * y + W[x[1] % 3],
    "x[0] < y": lambda x, y, who: x[0] < y,
    "(y - x[2]) // 2": lambda x, y, who: (y - x[2]) // 2,
}
SENSES = {"minimize": min, "maximize": max}


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize("given", [{}, {"x": [None, 1, None], "y": {-1, 2}}, SOLUTIONS[7]])
def test_the_optimum_is_that_of_brute_force(term, given):
    allowed = SOLUTIONS if not given else [k for k in SOLUTIONS if k["x"][1] == 1 and k["y"] in (-1, 2)]
    allowed = [given] if given in SOLUTIONS else allowed
    for sense, best in SENSES.items():
        solution, value, proved = MODEL.optimum(given=given, **{sense: term})
        assert proved and solution in allowed
        assert value == TERMS[term](**solution) == best(TERMS[term](**each) for each in allowed)


def test_no_solution_has_no_optimum():
    assert MODEL.solve(given={"x": [1, 1, None]}, minimize="y") is None


def test_a_habit_only_breaks_ties():
    habits = [Rule.read(each, PROBLEM).with_support(weight=40) for each in ("y == 0", "x[1] == 2")]
    model = Model(PROBLEM, [*MODEL.rules, *habits])
    for seed in range(3):
        solution = model.solve(seed, maximize="y")
        assert (solution["y"], solution["x"][1]) == (2, 2)


def test_the_time_limit_gives_the_best_so_far():
    ruler = "AllDifferent([m[j] - m[i] for i, j in combinations(range(14), 2)])"
    problem = Problem([Variable("m", range(3000), 14)], known=[ruler, "m[i] < m[i + 1] for i in range(13)"])
    model = Model(problem, problem.stated)
    with pytest.warns(UserWarning, match="may not be optimal"):
        assert model.accepts(model.solve(time_limit=3, minimize="m[13]"))


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"minimize": "y +"}, "the term to minimize 'y \\+': it is not an expression"),
        ({"maximize": "z"}, "z is not a variable"),
        ({"minimize": "x"}, "several cells"),
        ({"minimize": "who"}, "a name, not a number"),
        ({"minimize": "sum(w)"}, "depends on no variable"),
        ({"minimize": "6 // y"}, "divide by zero"),
        ({"minimize": "w[y]"}, "from 0 to 2"),
        ({"minimize": "LongestRun(x, 1)"}, "with numbers alone"),
        ({"minimize": 3}, "must be text"),
        ({"minimize": "y", "maximize": "y"}, "not both"),
    ],
)
def test_a_bad_term_is_refused(terms, message):
    for call in MODEL.solve, lambda **terms: MODEL.export("minizinc", **terms):
        with pytest.raises(InputError, match=message):
            call(**terms)


def by_minizinc(folder, parameters, **terms):
    if not shutil.which("minizinc"):
        pytest.skip("minizinc is not installed")
    (folder / "a.mzn").write_text(MODEL.export("minizinc", parameters, **terms))
    (folder / "a.dzn").write_text(MODEL.export("dzn", **terms) if parameters else "")
    command = "minizinc --solver gecode --output-mode json --output-objective a.mzn a.dzn"
    printed = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True).stdout
    assert printed.endswith("==========\n")
    return json.loads(printed.split("----------")[-2])["_objective"]


def by_script(to, parameters, **terms):
    script = {"__name__": "__main__"}
    exec(MODEL.export(to, parameters, **terms), script)
    if to == "cpmpy":
        assert script["model"].solve("ortools", num_workers=1)
        return script["model"].objective_value()
    solver = cp_model.CpSolver()
    assert solver.solve(script["model"]) == cp_model.OPTIMAL
    return solver.objective_value


def by_xcsp3(folder, **terms):
    with patch.object(sys, "argv", ["test", "-nocompile"]):  # pycsp3 reads the command line.
        import pycsp3
        from cpmpy.tools.xcsp3 import load_xcsp3

        atexit.unregister(pycsp3.end)
        (folder / "a.xml").write_text(MODEL.export("xcsp3", **terms))
        loaded = load_xcsp3(folder / "a.xml")
    assert loaded.solve("ortools", num_workers=1)
    return loaded.objective_value()


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize("to", ["minizinc", "cpmpy", "ortools", "xcsp3"])
def test_an_export_has_the_same_optimum(term, to, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for (sense, best), parameters in zip(SENSES.items(), [False, to != "xcsp3"], strict=True):
        if parameters and "//" in term:
            with pytest.raises(InputError, match="cannot be exported with parameters"):
                MODEL.export(to, parameters, **{sense: term})
            continue
        if to == "xcsp3":
            value = by_xcsp3(tmp_path, **{sense: term})
        elif to == "minizinc":
            value = by_minizinc(tmp_path, parameters, **{sense: term})
        else:
            value = by_script(to, parameters, **{sense: term})
        assert value == best(TERMS[term](**each) for each in SOLUTIONS)


def test_the_command_gives_the_value_and_refuses_to_repair(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.json")
    (tmp_path / "a.json").write_text(json.dumps(SOLUTIONS[0]))
    assert main(["solve", "model.json", "--maximize", "Sum(x)"]) == 0
    out, err = capsys.readouterr()
    assert sum(json.loads(out)["x"]) == 6 and "Sum(x) is 6, which is proved optimal." in err
    assert main(["solve", "model.json", "a.json", "--repair", "--minimize", "y"]) == 2
    assert "--repair already minimises" in capsys.readouterr().err
    for to, line in [("minizinc", "solve minimize sum(x);"), ("ortools", "model.minimize(sum(x))")]:
        assert main(["export", "model.json", "--to", to, "--minimize", "Sum(x)"]) == 0
        assert line in capsys.readouterr().out

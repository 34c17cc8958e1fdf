"""A model that is exported with parameters has the right solutions on instances of other sizes."""

import re
from pathlib import Path

import pytest

from conacq import InputError, Problem, Variable
from tests.conacq.export.tools import executed, in_cpmpy, in_cpsat, in_minizinc, minizinc, model_of

pytestmark = pytest.mark.filterwarnings("ignore:In .* the sizes seen do not settle")

SCRIPTS = {"cpmpy": in_cpmpy, "ortools": in_cpsat}


def records(fields, *rows):
    return [dict(zip(fields.split(), row, strict=True)) for row in rows]


def line(length, domain, **data):
    return Problem([Variable("x", domain, length)], data=data)


def sudoku(size, *clues):
    grid = Variable("grid", range(1, size + 1), (size, size))
    return Problem([grid], data={"clues": records("row column value", *clues)})


def design(v, b, k, pairs):
    return Problem([Variable("m", [0, 1], (v, b))], data={"v": v, "k": k, "lambda": pairs})


def warehouses(count, costs, rents):
    variables = [
        Variable("at", range(count), 2),
        Variable("open", [0, 1], count),
        Variable("cost", range(30)),
    ]
    data = {"costs": records("customer warehouse cost", *costs), "rents": records("warehouse cost", *rents)}
    return Problem(variables, data=data)


def roster(days, values, shifts, **data):
    return Problem([Variable("r", values, (days, len(shifts)), [None, shifts])], data=data)


QUEENS = model_of(
    line(7, range(1, 8)),
    "AllDifferent(x)",
    "AllDifferent(x[i] + i for i in range(7))",
    "AllDifferent(x[i] - i for i in range(7))",
)
SUDOKU = model_of(
    sudoku(4, (0, 0, 2)),
    "AllDifferent(grid[i, :]) for i in range(4)",
    "AllDifferent(grid[:, j]) for j in range(4)",
    "AllDifferent(grid[i:i + 2, j:j + 2]) for i in range(0, 4, 2) for j in range(0, 4, 2)",
    "grid[e.row, e.column] == e.value for e in clues",
)
COLOURING = "x[e.a] != x[e.b] for e in edges"
TASKS = "NoOverlap([x[i] for i in range(len(x)) if on[i] == g], [d[i] for i in range(len(x)) if on[i] == g])"
CASES = {
    "queens": (QUEENS, line(5, range(1, 6))),
    "no edges": (
        model_of(line(4, range(3), edges=records("a b", (0, 1), (1, 3)), unused=1), COLOURING),
        line(2, [1, 5], edges=[]),
    ),
    "from no edges": (
        model_of(line(4, range(3), edges=[], pairs=[]), COLOURING, "x[a] <= x[b] for a, b in pairs"),
        line(3, range(3), edges=records("b a c", (0, 1, 7), (1, 2, 7)), pairs=[[0, 2]]),
    ),
    "design": (
        model_of(
            design(4, 6, 2, 1),
            "Sum(m[:, j]) == k for j in range(6)",
            "Sum(m[i, :]) == Sum(m[0, :]) for i in range(v)",
            "ScalarProduct(m[i, :], m[j, :]) == 'lambda' for i in range(v) for j in range(i)",
        ),
        design(4, 4, 3, 2),
    ),
    "cost": (
        model_of(
            warehouses(3, [(0, 1, 4), (1, 2, 3)], [(0, 5)]),
            "cost == sum(e.cost * (at[e.customer] == e.warehouse) for e in costs)"
            " + sum(e.cost * open[e.warehouse] for e in rents)",
        ),
        warehouses(2, [(0, 0, 2), (0, 1, 3), (1, 1, 7)], []),
    ),
    "sizes and domains": (
        model_of(
            line(5, range(3)),
            "x[i] != x[j] or x[j] != x[i + j + 1] for i in range(len(x)) for j in range(i, len(x) - i - 1)",
            "Count(x[i:], v) <= isqrt(len(domain(x))) for v in domain(x) for i in range(len(x))",
            "x[-1] == Maximum(x)",
        ),
        line(4, range(1, 5)),
    ),
    "names and headings": (
        model_of(
            roster(3, ["A", "B", "off"], ["day", "night"], wish=["A", "B", "A"], sort=["odd", "even", "odd"]),
            "r[i, 'night'] != wish[i] for i in range(3) if sort[i] == 'odd'",
            "Count(r[:, 'day'], 'off') == 1",
        ),
        roster(2, ["off", "C", 7], ["night", "day"], wish=["C", "off"], sort=["other", "odd"]),
    ),
    "a field called length": (
        model_of(line(3, range(3), edges=records("a length", (0, 1))), "x[e.a] <= e.length for e in edges"),
        line(2, range(4), edges=records("a length", (0, 2), (1, 1))),
    ),
    "machines": (
        model_of(line(4, range(9), on=[0, 0, 1, 1], d=[1, 2, 3, 1]), f"{TASKS} for g in distinct(on)"),
        line(3, range(4), on=[5, 5, 5], d=[1, 2, 1]),
    ),
}


def solutions(model):
    return in_cpsat(*model.to_cpsat())


def built(model, other, to):
    """Call the function of one model's script with the arguments and constants of the other's."""
    scope = executed(model, to, parameters=True)
    text = other.export(to, parameters=True).partition("model, variables = build(")[2].partition("\n    )")[0]
    constants = executed(other, to, parameters=True)
    scope |= {name: code for name, code in constants.items() if isinstance(code, int)}
    return scope["build"](**eval(f"dict({text})", constants))


@pytest.mark.parametrize("name", CASES)
def test_the_data_file_of_another_instance_fits_the_minizinc_model(name, tmp_path):
    model, problem = CASES[name]
    other = model.at(problem)
    assert in_minizinc(other, tmp_path, general=model) == solutions(other) != []


@pytest.mark.parametrize("to", SCRIPTS)
@pytest.mark.parametrize("name", CASES)
def test_the_function_builds_another_instance(name, to):
    model, problem = CASES[name]
    other = model.at(problem)
    assert SCRIPTS[to](*built(model, other, to)) == solutions(other)


@pytest.mark.parametrize("name", [name for name in CASES if name != "from no edges"])
def test_a_general_rule_is_one_statement_without_parameters_too(name):
    model = CASES[name][0]
    assert model.export("minizinc").count("\nconstraint ") == len(model.rules)


def test_a_small_sudoku_solves_a_large_one_with_its_clues(tmp_path):
    large = SUDOKU.at(sudoku(9, (8, 8, 3), (4, 0, 9)))
    rows = minizinc(large, tmp_path, general=SUDOKU).splitlines()[1:10]
    assert large.accepts({"grid": [list(map(int, row.split("\t")[1:])) for row in rows]})


@pytest.mark.parametrize("to", SCRIPTS)
def test_a_script_takes_records_and_solves_its_own_instance(to, capsys):
    scope = {"__name__": "__main__"}
    exec(SUDOKU.export(to, parameters=True), scope)
    assert capsys.readouterr().out.startswith("grid [[2, ")
    clues = records("row column value", (0, 0, 1), (0, 1, 2))
    made = scope["build"](grid_rows=4, grid_columns=4, grid_domain=range(1, 5), clues=clues)
    assert len(SCRIPTS[to](*made)) == 24


def test_a_parameter_gives_way_to_the_users_names_and_text_stays_text(tmp_path):
    awkward = 'a"\n\\(1) %'

    def problem(length):
        variables = [Variable("x", [awkward, "x_domain"], length), Variable("x_length", [1, 2])]
        return Problem(variables, data={"build": 2, awkward * 2: [{awkward: 0}]})

    model = model_of(
        problem(3), f"x[e[{awkward!r}]] == {awkward!r} for e in {awkward * 2!r}", "x_length == build"
    )
    other = model.at(problem(2))
    assert "x_length_2 = 2;" in other.export("dzn")
    assert in_minizinc(other, tmp_path, general=model) == solutions(other)
    assert all(solve(*built(model, other, to)) == solutions(other) for to, solve in SCRIPTS.items())


def test_an_unsettled_number_gets_a_comment():
    assert "% In " in SUDOKU.export("minizinc", parameters=True)


def test_a_native_global_refuses_data_that_it_would_misread():
    build = executed(CASES["machines"][0], "ortools", parameters=True)["build"]
    with pytest.raises(AssertionError, match="durations"):
        build(x_length=2, x_domain=range(4), on=[0, 0], d=[0, 2])


@pytest.mark.parametrize("to", ["minizinc", "dzn", *SCRIPTS])
@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("x[1] < x[3]", "particular cells"),
        ("x[i] // 2 <= 0 for i in range(6)", "one constraint at a time"),
        ("Sum([x[k] for k in cage]) == 1 for cage in cages", "one constraint at a time"),
    ],
)
def test_a_rule_with_no_general_form_is_named(formula, reason, to):
    model = model_of(line(6, range(-2, 3), cages=[[0], [1, 2]]), formula)
    with pytest.raises(InputError, match=reason) as error:
        model.export(to, parameters=True)
    assert str(model.rules[0]) in str(error.value)


def test_xcsp3_has_no_parameters():
    with pytest.raises(InputError, match="XCSP3 has no parameters"):
        QUEENS.export("xcsp3", parameters=True)


def test_the_example_of_the_manual_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/exports.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.findall("^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[0], {})
    assert "edges_length = 39;" in (tmp_path / "large.dzn").read_text()

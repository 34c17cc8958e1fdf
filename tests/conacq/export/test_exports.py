"""Each export runs in its real tool, and must have the solutions that brute force finds."""

import random
from itertools import combinations

import pytest
from ortools.sat.python import cp_model

from conacq import InputError, Model, Problem, Variable
from conacq.problems.constraint import Constraint
from conacq.rules.problem import parse_relation
from tests.conacq.export.tools import TOOLS, brute_force, executed, minizinc

pytestmark = pytest.mark.filterwarnings("ignore:Loading a model whilst")

AWKWARD = ["a b", "a_b", "a\nb", 'say "hi"', "it's", "back\\(1)", "é", "名", "1st", "<&>--", "*/ % #", "IV0"]
KEYWORDS = ["model", "cp", "np", "class", "constraint", "domain", "first_fail", "count", "sum", "abs", "eq"]
KEYWORDS += ["variables", "names", "Name", "r", "c", "cell", "list", "holds", "cp_model", "None", "output"]
KEYWORDS += ["range", "len", "i", "nth", "ends", "table", "mul", "alldifferent"]


def stated(variables, *known):
    problem = Problem(variables, known=known)
    return Model(problem, problem.known)


def pair(domain, *known):
    return stated([Variable("x", domain), Variable("y", domain)], *known)


def over_terms(variable, term, scopes):
    problem = Problem([variable])
    cells = tuple(tuple(problem.cells[k] for k in scope) for scope in scopes)
    return Model(problem, [Constraint.all_different(cells, parse_relation(f"{term} == 0", {}).args[0])])


def on_all_pairs(variable, relation):
    problem = Problem([variable])
    atoms = (Constraint(parse_relation(relation, {}), cells) for cells in combinations(problem.cells, 2))
    return Model(problem, tuple(atoms))


def awkward_names():
    names = AWKWARD + KEYWORDS
    variables = [Variable(name, [1] if k > 3 else [1, 2]) for k, name in enumerate(names)]
    variables.append(Variable("t\tt", AWKWARD[:3], (1, 2), [['"\\'], ["x\ny", "%"]]))
    known = [f"{a!r}[()] <= {b!r}[()]" for a, b in zip(names[1:], names, strict=False)]
    return stated(variables, *known, "AllDifferent('t\\tt')", "Sum('abs', 'sum') >= 2", "abs(cp) == 1")


MODELS = {
    "floor division": pair(range(-4, 5), "x // 2 == y // 2"),
    "modulo": pair(range(-4, 5), "x % 3 == y % 3"),
    "division by zero": pair(range(4), "x // y == 1"),
    "absolute value": pair(range(-6, 5), "abs(x - 1) == y"),
    "double negation": stated([Variable("x", range(1, 10))], "not (not (x == 7))"),
    "a divisor of 0 or 1": pair(range(2), "x // y == x"),
    "signed divisors": pair(range(-3, 4), "y == 0 or x % y < x // y", "not (x // -2 == y)"),
    "conditions as numbers": pair(range(-2, 3), "(x < y) + (x == 0) * y <= max(x * y, -x, 0) - min(x, y)"),
    "holes": stated(
        [Variable("x", [1, 2]), Variable("y", range(1, 6)), Variable("z", [4, 7, 9])], "x < y", "y != z"
    ),
    "no rules": stated([Variable("a", [1, 2]), Variable("b", [0, 5], 2), Variable("c", [0, 1], 1)]),
    "no solution": pair(range(3), "x < y", "y < x"),
    "slices": stated(
        [Variable("g", range(3), (2, 2, 2))],
        *("AllDifferent(g[0, 0, :], g[1, 1, 1])", "AllDifferent(g[:, 1, 0])", "2 <= Sum(g[1]) <= 3"),
        *("Sum(g) == 7", "Count(g[:, :, 1], 2) >= 1"),
    ),
    "counted names": stated([Variable("roster", ["Ann", "Bob", "Cy"], (2, 2))], "Count(roster, 'Ann') <= 1"),
    "names among numbers": stated(
        [Variable("a", [7, "off", 0], 2), Variable("b", ["on", "off"]), Variable("n", [0, 7])],
        *("Count([a, n], 7) == 1", "Count([a, b], 'on') <= 0", "a[0] != b or n > 0"),
    ),
    "shifted terms": over_terms(Variable("q", range(4), 4), "x + i", [(k,) for k in range(4)]),
    "distances": over_terms(Variable("s", range(4), 4), "abs(x - y)", [(k, k + 1) for k in range(3)]),
    "differences": over_terms(Variable("s", range(5), 3), "y - x", combinations(range(3), 2)),
    "floored terms": over_terms(Variable("s", range(-3, 3), 3), "x // 2", [(k,) for k in range(3)]),
    "undefined terms": over_terms(Variable("s", range(-1, 3), 3), "x // y", [(0, 1), (1, 2)]),
    "constant parts": on_all_pairs(
        Variable("s", range(3), 4), "not (j - i > 1) and x < y or j - i > 2 or x == y"
    ),
    "constant falsehood": on_all_pairs(Variable("s", range(2), 3), "j - i == 1 and x != y"),
    "awkward names": awkward_names(),
    "awkward values": stated(
        [Variable("v", AWKWARD + KEYWORDS + ["v", ""]), Variable("w", AWKWARD[:5])],
        *("v != w", f"w != {AWKWARD[2]!r}", "Count([v, w], 'model') == 0"),
    ),
}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("name", MODELS)
def test_the_tool_finds_the_solutions_of_brute_force(name, tool, tmp_path):
    assert TOOLS[tool](MODELS[name], tmp_path) == brute_force(MODELS[name])


def random_term(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", str(rng.randint(-3, 3))])
    form = rng.choice(
        ["({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} % {})", "abs({})", "(-{})", "min({}, {})"]
    )
    return form.format(random_term(rng, depth - 1), random_term(rng, rng.randrange(depth)))


def random_condition(rng):
    a, b = (f"{random_term(rng, 2)} {rng.choice(['==', '!=', '<', '<=', '>', '>='])} {side}" for side in "xy")
    return rng.choice([a, f"{a} or {b}", f"not ({a} and {b})", f"({a}) + ({b}) == 1", f"({a}) != ({b})"])


@pytest.mark.parametrize("seed", range(12))
def test_all_tools_agree_with_brute_force_on_a_random_condition(seed, tmp_path):
    rng = random.Random(seed)
    model = pair(rng.choice([range(-3, 4), range(5), [-4, -1, 0, 2]]), random_condition(rng))
    found = {tool: solve(model, tmp_path) for tool, solve in TOOLS.items()}
    assert found == dict.fromkeys(TOOLS, brute_force(model))


def test_brute_force_gives_the_counts_of_pythons_arithmetic():
    assert [len(brute_force(model)) for model in list(MODELS.values())[:5]] == [17, 27, 4, 8, 1]


ROSTER = stated(
    [Variable("the roster", ["Zoë O'Hara", 'B "\\(b)'], (2, 2), [["Mon", "Tue"], ["early", "late"]])],
    *("AllDifferent('the roster'[0])", "AllDifferent('the roster'[1])", "AllDifferent('the roster'[:, 0])"),
    "'the roster'[Mon, early] == \"Zoë O'Hara\"",
)


def test_minizinc_prints_a_table_with_headings_and_names(tmp_path):
    assert [line.split("\t") for line in minizinc(ROSTER, tmp_path).splitlines()[:3]] == [
        ["the roster", "early", "late"],
        ["Mon", "Zoë O'Hara", 'B "\\(b)'],
        ["Tue", 'B "\\(b)', "Zoë O'Hara"],
    ]


def test_a_python_export_leads_back_to_the_variables_and_the_names():
    scope = executed(ROSTER, "cpmpy")
    assert scope["model"].solve(solver="ortools", num_workers=1)
    rows = scope["variables"]["the roster"].value()
    assert {"the roster": [[scope["names"][code] for code in row] for row in rows]} == ROSTER.solve()


def test_a_live_cpmpy_model_runs_none_of_the_users_text():
    text = '\'"""\r\n1 / 0 # {0} \\'
    model = stated([Variable(text, [text + "!", "b"], 2)], f"{text!r}[0] != {text + '!'!r}")
    assert list(model.to_cpmpy()[1]) == [text]
    assert TOOLS["live cpmpy"](model, None) == brute_force(model)


def test_live_models_give_their_variables_by_name_and_in_shape():
    model = stated(
        [Variable("g", range(3), (1, 3)), Variable("n", range(3))], "n < g[0,1] < g[0,0] <= g[0,2]"
    )
    live, variables = model.to_cpmpy()
    assert live.solve(solver="ortools", num_workers=1)
    assert (variables["g"].value().tolist(), variables["n"].value()) == ([[2, 1, 2]], 0)
    live, variables = model.to_cpsat()
    solver = cp_model.CpSolver()
    solver.solve(live)
    assert (solver.value(variables["g"][0, 1]), solver.value(variables["n"])) == (1, 0)


@pytest.mark.parametrize(
    ("to", "line"),
    [
        ("minizinc", "constraint forall(i in 0..1)(all_different(the_roster[i, ..]));"),
        ("cpmpy", "model += cp.AllDifferent(the_roster[i, :])"),
        ("ortools", "model.add_all_different(the_roster[i, :])"),
        ("xcsp3", "<allDifferent> the_roster[0][] </allDifferent>"),
    ],
)
def test_a_row_is_a_slice_under_its_rule(to, line):
    text = ROSTER.export(to)
    assert text.index("each row of the roster is all different") < text.index(line)


def test_an_unknown_format_is_refused_with_the_choices():
    with pytest.raises(InputError, match="minizinc, cpmpy, ortools, xcsp3"):
        ROSTER.export("lp")

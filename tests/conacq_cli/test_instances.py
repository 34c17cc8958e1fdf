"""The commands on several sizes and on other data."""

import json
import signal
from itertools import permutations, product
from operator import le
from pathlib import Path

import pytest

from conacq import Model, Problem, Variable, catalog


def write(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def save(variables, *formulas, data=None):
    problem = Problem(variables, known=formulas, data=data)
    Model(Problem(variables, data=data), problem.stated).save("m.json")


def template(n, high):
    return {"list": [{"low": 1, "high": high}] * n}


def verdicts(run):
    return [line.split()[0] for line in run.out.splitlines()]


@pytest.fixture
def ordering(folder):
    save([Variable("q", range(1, 5), 4)], "AllDifferent(q)", "q[0] < q[3]")


@pytest.fixture
def latin(folder):
    rules = [f"AllDifferent(grid[{place}]) for i in range(3)" for place in ("i, :", ":, i")]
    save([Variable("grid", range(1, 4), (3, 3))], *rules)


@pytest.fixture
def colouring(folder):
    data = {"list_data": [{"a": 0, "b": 1}]}
    save([Variable("list", range(1, 4), 3)], "list[e.a] != list[e.b] for e in list_data", data=data)


@pytest.fixture
def knapsack(folder):
    data = {"weight": [1, 2, 3], "limit": 5}
    save([Variable("x", range(2), 3)], "WeightedSum(x, weight) <= limit", data=data)


@pytest.fixture
def two_sizes(folder):
    for n in (4, 5):
        write(f"{n}.json", [{"q": q} for q in permutations(range(1, n + 1))])


def test_a_model_is_learned_on_two_sizes_and_used_on_a_third(conacq, two_sizes):
    run = conacq("learn 4.json 5.json -o m.json")
    assert "Read 2 instances, with 144 solutions" in run.err
    assert "q: 4 cells over 1..4, up to 5 cells over 1..5" in run.err
    assert "\n    AllDifferent(q)\n" in run.out
    write("9.toml", "[variables.q]\nshape = 9")
    assert sorted(json.loads(conacq("solve m.json 9.toml").out)["q"]) == list(range(1, 10))


@pytest.mark.parametrize("flag", ["--ask", "--journal j", "--method quacq", "--partial", "--audit 0"])
def test_an_option_for_one_instance_is_refused(conacq, two_sizes, flag):
    run = conacq(f"learn 4.json 5.json {flag}")
    assert run.status == 2 and run.err.count("\n") == 1
    assert f"{flag.split()[0]} can be used on one instance only" in run.err and "carries over" in run.err


def test_check_keeps_file_order_across_sizes(conacq, ordering):
    rows = [[1, 2, 3, 4, 5], [4, 3, 2, 1], [1, 2, 3, 4, 6], [1, 2, 3, 4], [1, 1, 3, 4, 5]]
    write("a.json", [{"q": q} for q in rows])
    run = conacq("check m.json a.json a.json")
    assert verdicts(run) == ["valid", "invalid", "invalid", "valid", "invalid"] * 2
    assert "example 3: q[4] is 6, which is not in its domain 1..5" in run.out
    assert run.err.count("carried over") == run.err.count("domain of q") == 1


def test_check_says_nothing_more_at_the_models_own_size(conacq, ordering):
    write(
        "a.json", {"size": 4, "formatTemplate": {"q": template(4, 4)["list"]}, "tests": [{"q": [1, 2, 3, 4]}]}
    )
    run = conacq("check m.json a.json")
    assert (run.out, run.err) == ("valid   a.json, test 1\n", "")


def test_check_takes_domains_from_a_problem_file(conacq, ordering):
    write("a.json", {"q": [1, 2, 3, 4, 9]})
    write("p.toml", 'domain = "1..9"')
    assert verdicts(conacq("check m.json a.json --problem p.toml")) == ["valid"]


def test_a_challenge_file_gives_domains_and_data(conacq, colouring):
    edges = [{"a": 0, "b": 3}, {"a": 1, "b": 2}]
    tests = [{"list": [1, 1, 2, 2]}, {"list": [1, 2, 2, 1]}, {"list": [1, 1, 3, 3]}]
    write("a.json", {"inputData": {"list": edges}, "formatTemplate": template(4, 2), "tests": tests})
    assert verdicts(conacq("check m.json a.json")) == ["valid", "invalid", "invalid"]
    found = json.loads(conacq("solve m.json a.json").out)["list"]
    assert found[0] + found[3] == found[1] + found[2] == 3


def test_other_data_replaces_the_models(conacq, knapsack):
    write("a.json", {"x": [1, 1, 1]})
    write("d.json", {"limit": 6})
    assert conacq("check m.json a.json").status == 1
    assert conacq("check m.json a.json --data d.json").status == 0
    write("d.json", {"limit": 0})
    assert json.loads(conacq("solve m.json --data d.json").out) == {"x": [0, 0, 0]}
    write("d.json", {"limt": 0})
    assert "use none of the data in d.json" in conacq("solve m.json --data d.json").err


def test_data_of_another_size_is_asked_for(conacq, knapsack):
    write("a.json", {"x": [1, 1, 1, 1]})
    run = conacq("check m.json a.json")
    assert run.status == 2 and "a.json: the rules use weight, which the model has only" in run.err
    write("d.json", {"weight": [1, 1, 1, 2]})
    run = conacq("check m.json a.json --data d.json")
    assert run.status == 0 and "own data is kept at this size: limit" in run.err


def test_data_that_no_longer_matches_an_axis_is_pointed_out(conacq, folder):
    save([Variable("x", range(9), 2)], "x[i] <= top[i] for i in range(len(x))", data={"top": [3, 4]})
    write("d.json", {"top": [3, 4, 5]})
    assert "len(top) is 3 and len(x) is 2" in conacq("solve m.json --data d.json").err


def test_solve_fills_a_table_of_another_size(conacq, latin):
    write("draft.csv", "4,,,\n,2,,\n,,1,\n,,,3\n")
    run = conacq("solve m.json draft.csv --csv")
    assert [line.split(",")[k] for k, line in enumerate(run.out.splitlines())] == list("4213")
    write("full.csv", run.out)
    assert verdicts(conacq("check m.json full.csv")) == ["valid"]


def test_headings_are_kept_on_an_axis_of_the_same_length(conacq, folder):
    roster = Variable("grid", ["D", "N"], (2, 2), [["Ann", "Bob"], ["Mon", "Tue"]])
    save([roster], "Count(grid[:, 0], 'N') == 0")
    write("a.csv", ",Tue,Mon\nAnn,N,D\nBob,N,D\nCy,N,D\n")
    assert verdicts(conacq("check m.json a.csv")) == ["valid"]


def test_a_draft_may_have_no_solution(conacq, ordering):
    write("a.json", {"q": [4, None, None, None]})
    run = conacq("solve m.json a.json")
    assert (run.status, run.err) == (
        1,
        "There is no solution for a.json. These cannot all hold:\n  q[0] < q[3]\n  q[0] is 4\n",
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "1,2,3\n2,3,1\n", "a.csv: grid is 2×3, but 3×3 in the problem"),
        ("a.json", {"grid": [[1, 2, 3], [1, 2], [1, 2, 3]]}, "a.json: 'grid' must be 3×3"),
        ("a.json", {"grid": [1, 2, 3]}, "a.json: 'grid' must be 3×3"),
        ("a.json", {"other": [[1]]}, "a.json: it has no values for 'grid'"),
        ("a.json", {"grid": [[1, 7], [None, None]]}, "a.json: grid[0,1] is 7"),
        ("a.json", [{"grid": None}] * 2, "a.json: it holds 2 assignments"),
        (
            "a.json",
            [{"grid": [[1]]}, {"grid": [[1, 2], [2, 1]]}],
            "a.json: it holds assignments of several sizes",
        ),
        ("a.toml", "[variables.other]\nshape = 3", "a.toml: 'other' is not a variable of the model"),
        ("a.toml", "[variables.grid]\nshape = 9", "a.toml: grid is 9, but 3×3 in the model"),
        ("a.toml", "[variables.grid]\nshape = [99, 99]", "a.toml: 9,801 cells are past the limit"),
    ],
)
def test_a_faulty_instance_gets_one_line_and_status_2(conacq, latin, name, content, message):
    write(name, content)
    run = conacq(f"solve m.json {name}")
    assert (run.status, run.out) == (2, "")
    assert message in run.err and run.err.count("\n") == 1


def test_a_rule_about_particular_cells_is_named(conacq, folder):
    save([Variable("q", range(9), 8)], "q[2] < q[4]")
    write("a.json", {"q": [0] * 9})
    run = conacq("check m.json a.json")
    assert (run.status, run.out) == (2, "") and '"q[2] < q[4]" is about particular cells' in run.err


def test_no_solution_in_time_has_its_own_status(conacq, ordering):
    run = conacq("solve m.json --time-limit 1e-9 --all-cores")
    assert (run.status, run.out) == (3, "") and "there may be one" in run.err


def test_ctrl_c_ends_a_search_and_its_display(conacq, ordering, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(Model, "solve", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    run = conacq("solve m.json --time-limit 9")
    assert run.status == 130 and "Searching for at most 9 s" in run.err and "\x1b[?25h" in run.err


def test_export_takes_an_instance(conacq, ordering):
    write("7.toml", "[variables.q]\nshape = 7")
    assert "1..7" in conacq("export m.json 7.toml --to minizinc").out
    assert "7" in conacq("export m.json 7.toml --to dzn").out
    assert "1..7" not in conacq("export m.json 7.toml --to minizinc --parameters").out


@pytest.mark.filterwarnings("ignore:.*do not settle")
def test_the_report_explains_a_carried_model(conacq):
    catalog.sudoku(2).target.at(catalog.sudoku(3).problem).save("m.json")
    conacq("report m.json -o page.html")
    page = Path("page.html").read_text()
    assert "Nothing proves that they hold here" in page and "Not tested on this instance" in page


def test_a_scalar_that_equals_a_term_gets_the_range_of_the_term(conacq):
    for n in (3, 4):
        rows = [[(7 * k + 5 * i * i + k * k * i) % 10 for i in range(n)] for k in range(10)]
        Path(f"{n}.json").write_text(json.dumps([{"x": row, "total": sum(row)} for row in rows]))
    Path("large.json").write_text(json.dumps({"x": [9] * 20, "total": 180}))
    assert conacq("learn 3.json 4.json -o m.json").status == 0
    assert conacq("check m.json 3.json 4.json large.json").status == 0


def checker(condition):
    """The option for a checker that accepts an assignment `a` on a condition."""
    answer = f"print('yes' if {condition} else 'no', flush=True)"
    write("checker.py", f"import json, sys\nfor a in map(json.loads, sys.stdin):\n    {answer}\n")
    return "--oracle 'python -S checker.py'"


def standings():
    return {rule.formula: rule.standing for rule in Model.load("m.json").rules}


def test_a_checker_tests_several_instances_and_gets_the_data_of_each(conacq):
    for top in ([2, 4, 3], [3, 1, 4, 2]):
        rows = [x for x in product(range(5), repeat=len(top)) if all(map(le, x, top))]
        write(f"{len(top)}.json", [{"x": x} for x in rows])
        write(f"d{len(top)}.json", {"top": top})
    write("p.toml", 'domain = "0..4"')
    oracle = checker("all(x <= top for x, top in zip(a['x'], a['data']['top'], strict=True))")
    files = "3.json 4.json --data d3.json --data d4.json --problem p.toml"
    run = conacq(f"learn {files} {oracle} --max-queries 20 -o m.json")
    assert run.status == 0 and "Questions: 20" in run.out
    write("d.json", {"top": [0, 1, 2, 3, 4]})
    write("a.json", [{"x": [0, 1, 2, 3, 4]}, {"x": [0, 1, 3, 3, 4]}])
    assert verdicts(conacq("check m.json a.json --data d.json")) == ["valid", "invalid"]


def test_a_question_budget_holds_across_instances(conacq, two_sizes):
    oracle = checker("list(a) == ['q'] and len(set(a['q'])) == len(a['q'])")
    run = conacq(f"learn 4.json 5.json {oracle} --max-queries 3 -o m.json")
    assert "Status: incomplete" in run.out and "Questions: 3" in run.out
    assert standings() == {"AllDifferent(q)": "likely"}


def test_a_failed_checker_of_several_instances_saves_nothing(conacq, two_sizes):
    run = conacq("learn 4.json 5.json --oracle 'exit 3' -o m.json")
    assert (run.status, run.out) == (2, "") and "status 3" in run.err and not Path("m.json").exists()


def test_a_review_of_several_instances_resumes(with_input, two_sizes):
    assert "q is all different" in with_input("learn 4.json 5.json --review -o m.json", ["y", "q"]).err
    again = with_input("learn 4.json 5.json --review -o m.json", ["q"])
    assert "holds 1 already" in again.err and standings() == {"AllDifferent(q)": "confirmed"}


def test_a_tolerance_names_the_faulty_solution_of_several_instances(conacq, two_sizes):
    write("slip.json", {"q": [1, 1, 3, 4, 5]})
    run = conacq("learn 4.json 5.json slip.json --tolerance 1 -o m.json")
    assert "Set aside as faulty:\n  slip.json\n" in run.out and list(standings()) == ["AllDifferent(q)"]


def test_an_assignment_of_another_size_is_repaired(conacq, ordering):
    write("a.json", {"q": [1, 2, 3, 3, 5]})
    run = conacq("solve m.json a.json --repair")
    assert sorted(json.loads(run.out)["q"]) == [1, 2, 3, 4, 5] and "Changed 1 cell:" in run.err

import json
import os
import re
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from conacq import Model, Problem, Variable
from conacq.export import FORMATS
from conacq.files import read_examples


def save(path, *constraints):
    problem = Problem([Variable("v", range(1, 6), 3)], known=constraints)
    model = Model(problem, problem.known)
    model.save(path)
    return model


@pytest.fixture
def model(folder):
    return save("model.json", "AllDifferent(v)", "v[0] < v[2]")


def test_check_prints_a_line_for_each_assignment_in_file_order(conacq, model):
    Path("a.csv").write_text("v[0],v[1],v[2],valid\n1,2,3,no\n3,2,1,yes\n2,1,3,no\n")
    run = conacq("check model.json a.csv")
    assert run.out.splitlines() == [
        "valid   a.csv, row 2",
        'invalid a.csv, row 3: breaks "v[0] < v[2]"',
        "valid   a.csv, row 4",
    ]
    assert run.status == 1


def test_check_goes_on_after_a_value_outside_its_domain(conacq, model):
    Path("a.json").write_text('[{"v": [1, 2, 7]}, {"v": [1, 2, 3]}]')
    first, second = conacq("check model.json a.json").out.splitlines()
    assert first.startswith("invalid") and "v[2] is 7" in first
    assert second.startswith("valid")


def test_check_points_out_empty_cells(conacq, model):
    Path("a.csv").write_text("v[0],v[1],v[2]\n1,,3\n")
    assert "1 empty cell" in conacq("check model.json a.csv --empty null").out


def test_a_control_character_in_a_file_name_does_not_reach_the_terminal(conacq, model):
    Path("a\n\x1b.json").write_text('[{"v": [1, 2, 3]}]')
    assert conacq("check model.json 'a\n\x1b.json'").out.startswith(r"valid   a\n\x1b.json")


def test_check_accepts_what_solve_prints(conacq, model):
    Path("solution.json").write_text(conacq("solve model.json").out)
    assert conacq("check model.json solution.json").status == 0


@pytest.mark.parametrize(
    "variables",
    [
        [Variable("r", ["Ann", "O'Neil, Jo"], (2, 2), [["Mon", "Tue"], ["Early", "Night"]])],
        [Variable("r", ["Ann", "Bob"], (2, 2), [None, ["Early", "Night"]])],
        [Variable("r", ["Ann", "Bob"], (2, 2), [["Mon", "Tue"], None])],
        [Variable("r", range(2), (2, 2))],
        [Variable("r", range(2), (2, 2), [["Mon", "Tue"], ["Early", "Night"]]), Variable("n", ["a", "b"])],
        [Variable("r", range(2), (2, 2, 1))],
    ],
)
def test_a_solution_as_a_table_reads_back_the_same(conacq, variables):
    problem = Problem(variables, known=["AllDifferent(r[0])", "AllDifferent(r[:, 0])"])
    model = Model(problem, problem.known)
    model.save("model.json")
    Path("new.csv").write_text(conacq("solve model.json --csv").out)
    assert list(read_examples("new.csv", problem=problem).solutions.values()) == [model.solve()]


def test_solve_takes_a_seed(conacq, model):
    printed = [json.loads(conacq(f"solve model.json --seed {seed}").out) for seed in range(3)]
    assert printed == [model.solve(seed) for seed in range(3)]


def test_solve_exits_with_1_if_there_is_no_solution(conacq):
    save("model.json", "v[0] < v[1]", "v[1] < v[0]")
    run = conacq("solve model.json")
    assert (run.status, run.out) == (1, "")
    assert run.err == "There is no solution. These cannot all hold:\n  v[0] < v[1]\n  v[1] < v[0]\n"


def test_a_repair_changes_as_few_cells_as_it_takes_and_names_them(conacq, model):
    Path("a.json").write_text('{"v": [4, 4, 5]}')
    assert (
        "It has no empty cell. To let filled ones change, add --repair."
        in conacq("solve model.json a.json").err
    )
    run = conacq("solve model.json a.json --repair")
    mended = json.loads(run.out)
    assert model.accepts(mended) and sum(a != b for a, b in zip(mended["v"], [4, 4, 5], strict=True)) == 1
    assert re.fullmatch(r"Changed 1 cell:\n  v\[[01]\]: 4 becomes \d\n", run.err)


def test_a_repair_fills_empty_cells_without_counting_them(conacq, model):
    Path("a.csv").write_text("v[0],v[1],v[2]\n1,,3\n")
    assert conacq("solve model.json a.csv --repair -o b.csv").err == "Changed 0 cells.\nWrote b.csv\n"
    assert conacq("check model.json b.csv").out == "valid   b.csv, row 2\n"


def test_a_clash_names_only_the_rules_and_cells_that_it_needs(conacq, model):
    Path("a.json").write_text('{"v": [null, 3, 1]}')
    run = conacq("solve model.json a.json")
    assert run.err == "There is no solution for a.json. These cannot all hold:\n  v[0] < v[2]\n  v[2] is 1\n"


def test_all_lists_each_broken_constraint(conacq, model):
    Path("a.json").write_text('{"v": [3, 3, 1]}')
    _, *lines = conacq("check model.json a.json --all").out.splitlines()
    assert lines == ['  breaks "v is all different"', '  breaks "v[0] < v[2]"']


@pytest.mark.parametrize("to", FORMATS)
def test_export_prints_the_model(conacq, model, to):
    assert conacq(f"export model.json --to {to}").out == model.export(to)


def test_report_writes_a_page(conacq, model):
    assert conacq("report model.json -o page.html").status == 0
    assert "all different" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lern", "'learn'"),
        ("solve", "MODEL"),
        ("solve missing.json", "missing.json"),
        ("solve examples", "examples"),
        ("solve examples/sudoku.json", "sudoku.json"),
        ("solve model.json --seed x", "--seed"),
        ("solve model.json --repair", "--repair needs"),
        ("solve model.json --after examples/ward.xlsx", "--after needs"),
        ("check model.json examples/sudoku.json", "sudoku.json"),
        ("check model.json model.json --shape 9by9", "--shape"),
        ("learn model.json", "it is a conacq model"),
        ("learn examples/workshop.toml", "--problem"),
        ("export model.json --to lp", "minizinc"),
        ("report model.json -o ./model.json", "also an input"),
        ("report model.json -o missing/page.html", "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(conacq, model, line, message):
    run = conacq(line)
    assert (run.status, run.out) == (2, "")
    assert message in run.err and run.err.count("\n") == 1


def test_a_closed_pipe_gets_one_line_and_status_2(start, model):
    reader, writer = os.pipe()
    os.close(reader)
    process = start("export model.json --to minizinc", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == "conacq: error: cannot write the output: Broken pipe\n"
    assert process.returncode == 2


def test_a_signal_inside_an_import_is_no_traceback(conacq, model, monkeypatch):
    def load(_):
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt as error:
            raise ImportError("initialization failed") from error

    monkeypatch.setattr("conacq.files.model_file.load", load)
    run = conacq("solve model.json")
    assert run.status == 128 + signal.SIGTERM and "interrupted" in run.err


def test_version(conacq):
    assert conacq("--version").out == f"conacq {metadata.version('conacq')}\n"


def test_no_arguments_print_the_help_with_status_2(conacq):
    run = conacq("")
    assert run.status == 2 and "learn" in run.out


def test_help_imports_no_solver():
    code = "import sys, conacq_cli; conacq_cli.main(['learn', '--help']); sys.exit('numpy' in sys.modules)"
    assert "--oracle" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_solved_table_keeps_formulas_as_text_and_accents_for_excel(conacq):
    problem = Problem([Variable("=a", ["=1+1"]), Variable("b", ["Zoë"]), Variable("c", [-12])])
    Model(problem, ()).save("model.json")
    table = conacq("solve model.json --csv").out
    assert table == "\ufeff'=a,b,c\n'=1+1,Zoë,-12\n"
    Path("a.csv").write_text(table)
    assert conacq("check model.json a.csv").status == 0


def test_a_name_in_one_example_only_is_pointed_out(conacq):
    Path("a.csv").write_text("early,late\n" + "Ann,Bob\n" * 10 + "Anne,Bob\n")
    assert "perhaps mistyped: Anne (a.csv, row 12)." in conacq("learn a.csv").err


def test_a_known_condition_may_quote_a_scalar(conacq):
    Path("a.csv").write_text("Bake start,Pack start\n1,3\n2,5\n")
    Path("a.toml").write_text("known = [\"'Bake start' + 2 <= 'Pack start'\"]")
    assert "Bake start + 2 <= Pack start  (given" in conacq("learn a.csv --problem a.toml").out

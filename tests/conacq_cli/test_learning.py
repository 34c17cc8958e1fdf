import dataclasses
import json
import re
import shlex
import signal
import sys
from itertools import product
from pathlib import Path
from unittest.mock import Mock

import pytest

import hybrid
from conacq import Model

SUDOKU = "--oracle 'python examples/sudoku_checker.py' --partial"
CHECKER = """
import json, os, subprocess, sys, time
for count, line in enumerate(sys.stdin):
    with open("asked", "a") as log:
        log.write(line)
    if count == 3 and os.path.exists("trouble"):
        with open("pid", "w") as file:
            file.write(str(subprocess.Popen(["sleep", "600"]).pid))
        os.rename("trouble", "begun")
        exec(open("begun").read())
    v = [-1 if value is None else value for value in json.loads(line)["v"]]
    print("no" if 0 < v[1] <= v[0] or 0 < v[1] == v[2] or 0 < v[2] == v[3] else "yes", flush=True)
"""
ORACLE = "--oracle " + shlex.quote(shlex.join([sys.executable, "-S", "checker.py"]))
CHAIN = f"learn --problem chain.toml --language comparisons {ORACLE} --partial -o model.json"
TARGET = {v for v in product(range(1, 5), repeat=4) if v[0] < v[1] != v[2] != v[3]}


@pytest.fixture(autouse=True)
def chain(folder):
    """A problem and its checker. If a file `trouble` exists, the checker runs it at its fourth question."""
    Path("chain.toml").write_text('[variables.v]\ndomain = "1..4"\nshape = 4\n')
    Path("checker.py").write_text(CHECKER)


def accepted():
    model = Model.load("model.json")
    return {v for v in product(range(1, 5), repeat=4) if model.accepts({"v": v})}


def asked():
    return Path("asked").read_text().splitlines()


def saved():
    account = Model.load("model.json").account
    return account.status, account.queries


def test_a_problem_file_and_an_oracle_are_enough(conacq):
    assert conacq(CHAIN).status == 0
    assert accepted() == TARGET


def test_results_go_to_standard_output_and_the_rest_to_standard_error(conacq):
    run = conacq(f"{CHAIN} --exhaustive")
    assert "v[0] < v[1]  (proved" in run.out
    assert "Status: converged." in run.out and f"Questions: {len(asked())}\n" in run.out
    assert "v: 4 cells over 1..4" in run.err and "Question 1: " in run.err


def test_questions_are_complete_without_partial(conacq):
    conacq(CHAIN.replace("--partial", ""))
    assert accepted() == TARGET
    assert not any("null" in question for question in asked())


def test_a_question_budget_ends_incomplete_and_says_how_to_resume(conacq):
    run = conacq(f"{CHAIN} --max-queries 2 --journal j")
    assert (run.status, saved(), len(asked())) == (0, ("incomplete", 2), 2)
    assert "Undecided:" in run.out and "To resume from j" in run.err


def test_a_crash_keeps_the_model_so_far_and_the_answers(conacq, wait_until_gone):
    Path("trouble").write_text("1 / 0")
    run = conacq(f"{CHAIN} --journal j")
    assert (run.status, saved()) == (2, ("incomplete", 3))
    assert run.err.endswith("ZeroDivisionError: division by zero\n")
    wait_until_gone(Path("pid"))
    conacq(f"{CHAIN} --journal j")
    assert accepted() == TARGET
    assert not set(asked()[:3]) & set(asked()[3:])


def test_a_crash_without_a_journal_loses_no_answer(conacq):
    Path("trouble").write_text("1 / 0")
    (option,) = re.findall("To resume after 3 answers, add (--journal .*)", conacq(CHAIN).err)
    assert "holds 3 already" in conacq(f"{CHAIN} {option}").err
    assert accepted() == TARGET
    assert not set(asked()[:3]) & set(asked()[3:])


def test_an_oracle_that_never_answers_leaves_an_older_model_alone(conacq):
    Path("model.json").write_text("older")
    run = conacq(f"{CHAIN} --oracle no-such-checker")
    assert (run.status, run.out, Path("model.json").read_text()) == (2, "", "older")


def test_the_time_limit_holds_while_the_oracle_hangs(conacq):
    run = conacq(f"{CHAIN} --oracle 'sleep 600' --oracle-timeout 600 --time-limit 0.3")
    assert (run.status, saved()) == (0, ("incomplete", 0))


def test_a_signal_saves_an_incomplete_model_and_leaves_no_process(start, wait_for, wait_until_gone):
    Path("trouble").write_text("time.sleep(600)")
    process = start(CHAIN)
    wait_for(Path("begun").exists)
    process.send_signal(signal.SIGTERM)
    out, err = process.communicate()
    assert (process.returncode, saved()) == (143, ("incomplete", 3))
    assert "Status: incomplete" in out and "converged" not in out + err and "Traceback" not in err
    wait_until_gone(Path("pid"))


def test_a_signal_after_the_last_answer_is_still_incomplete(start):
    script = f"{shlex.split(ORACLE)[1]}; kill -INT $PPID; sleep 600"
    process = start(f"{CHAIN} --exhaustive --oracle {shlex.quote(script)}")
    assert "Status: incomplete" in process.communicate()[0]
    assert (process.returncode, saved()[0], accepted()) == (130, "incomplete", TARGET)


def test_after_kill_9_only_the_question_in_flight_is_asked_again(conacq, start, wait_for):
    Path("trouble").write_text("os.system('kill $(cat pid)'); sys.stdin.read(); sys.exit()")
    process = start(f"{CHAIN} --journal j")
    wait_for(Path("begun").exists)
    process.kill()
    process.wait()
    assert conacq(f"{CHAIN} --journal j").status == 0
    assert accepted() == TARGET
    assert set(asked()[:4]) & set(asked()[4:]) <= {asked()[3]}


def test_clashing_examples_are_named_by_their_sources(conacq):
    Path("a.csv").write_text("a,b,valid\n1,2,yes\n2,3,yes\n1,2,no\n")
    run = conacq("learn a.csv")
    assert run.status == 1 and "Status: inconsistent" in run.out
    assert "a.csv, row 2, valid: a = 1, b = 2" in run.out and "a.csv, row 4, invalid" in run.out


def test_a_tolerance_names_the_faulty_solution(conacq):
    rows = [f"{a},{b}" for a in range(20) for b in range(a + 1, 20)]
    Path("a.csv").write_text("\n".join(["a,b", "7,2", *rows]))
    run = conacq("learn a.csv --language comparisons --tolerance 1")
    assert re.search("^  a <=? b ", run.out, re.MULTILINE)
    assert "Set aside as faulty:\n  a.csv, row 2\n" in run.out


def test_language_replaces_that_of_the_problem_file_and_keeps_the_rest(conacq):
    conacq("learn --problem examples/workshop.toml --language 'x + 1 != y' --language Sum -o model.json")
    problem = Model.load("model.json").problem
    assert (problem.language, str(*problem.known)) == (("x + 1 != y", "Sum"), "cut < weld")


@pytest.fixture
def received(monkeypatch):
    """The options that reach the run, where a method called "mock" has two parameters."""

    @dataclasses.dataclass(frozen=True)
    class Method:
        rate: float = 0.5
        depth: int = 1

    run = Mock(**{"return_value.start.return_value": 0})
    monkeypatch.setitem(hybrid.METHODS, "mock", Method)
    monkeypatch.setattr("conacq_cli.learning.Learning", run)
    return lambda: run.call_args.args[1]


def test_set_gives_the_method_its_parameters(conacq, received):
    conacq(f"{CHAIN} --method mock --set rate=0.25 --set depth=3")
    assert dataclasses.astuple(received()["method"]) == (0.25, 3)


@pytest.mark.parametrize("setting", ["depth=1.5", "rate=high", "rate", "width=1"])
def test_a_bad_setting_is_refused(conacq, received, setting):
    run = conacq(f"{CHAIN} --method mock --set {setting}")
    assert run.status == 2 and f"--set {setting}: " in run.err


def test_options_that_were_not_given_are_not_passed_on(conacq, received):
    conacq(f"{CHAIN} --max-queries 0")
    assert received().keys() == {"partial", "max_queries", "source"}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("-o missing/model.json", "cannot be written"),
        ("-o examples/../chain.toml", "also an input"),
        ("--journal chain.toml", "also an input"),
        ("--journal model.json", "also the other output"),
        ("--journal examples/draft.csv", "draft.csv"),
        ("--ask", "not both"),
        ("--language 'x ? y'", "--language"),
        ("--method best", "hybrid"),
        ("--time-limit nan", "--time-limit"),
        ("--oracle-timeout 0", "--oracle-timeout"),
        ("--tolerance -1", "tolerance"),
        ("missing.csv", "missing.csv"),
    ],
)
def test_bad_input_is_found_before_the_first_question(conacq, more, message):
    run = conacq(f"{CHAIN} {more}")
    assert (run.status, run.out) == (2, "")
    assert message in run.err and run.err.count("\n") == 1
    assert not Path("asked").exists() and not Path("model.json").exists()


def test_sudoku_from_two_public_solutions_judges_all_public_examples(conacq, shared_data):
    instance = json.loads((shared_data / "pthg21/type06/instance1.json").read_text())
    Path("two.json").write_text(json.dumps(instance["solutions"][:2]))
    assert conacq(f"learn two.json {SUDOKU} -o model.json").status == 0
    model = Model.load("model.json")
    assert len(model.constraints) == 27 and all(str(c).startswith("AllDifferent") for c in model.constraints)
    assert model.account.queries < 396

    lines = (shared_data / "lirmm/sudoku9.queries").read_text().strip().splitlines()
    rows = [list(map(int, line.split())) for line in lines]
    grids = [{"array": [row[start : start + 9] for start in range(0, 81, 9)]} for row in rows]
    Path("all.json").write_text(json.dumps(grids))
    verdicts = [line.split()[0] for line in conacq("check model.json all.json").out.splitlines()]
    assert len(verdicts) == 199
    assert verdicts == ["valid" if row[81] else "invalid" for row in rows]


def test_verbose_gives_reasons_in_that_run_only(conacq):
    verbose, quiet = (conacq(f"{CHAIN} --max-queries 3 {flag}").err for flag in ("-v", ""))
    assert verbose.count("\n") >= quiet.count("\n") + 2

"""Programs and files of the first release keep working.

Each name, argument, attribute and flag that it documented is used here, by position too where it had one.
"""

import json
import shlex
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import hybrid
from conacq import (
    COMPARISONS,
    InputError,
    Model,
    OracleError,
    Problem,
    Variable,
    VersionSpace,
    catalog,
    cpmpy_oracle,
    read_examples,
)
from conacq_cli import main
from hybrid.published import Balafas, MQuAcq2, PassiveActive, QuAcq

SAMPLES = Path(__file__).parent / "samples"
PROBLEM = Problem([Variable("v", range(1, 4), 3)], COMPARISONS)
ASSIGNMENTS = [{"v": list(values)} for values in product(range(1, 4), repeat=3)]
CHECKER = """
import json, sys
for line in open(sys.argv[1]) if sys.argv[1:] else sys.stdin:
    a, b, c = json.loads(line)["v"]
    print("YES" if (None in (a, b) or a < b) and (None in (b, c) or b != c) else "no", flush=True)
"""
ORACLE = f"{shlex.quote(sys.executable)} -S checker.py"


def oracle(assignment):
    a, b, c = assignment["v"]
    return (None in (a, b) or a < b) and (None in (b, c) or b != c)


SOLUTIONS = list(filter(oracle, ASSIGNMENTS))


def is_the_target(model):
    return list(filter(model.accepts, ASSIGNMENTS)) == SOLUTIONS


@pytest.fixture(scope="module")
def model():
    return hybrid.acquire(PROBLEM, oracle, partial=True).model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("checker.py").write_text(CHECKER)
    Path("problem.toml").write_text(
        'language = ["x < y", "x != y"]\n[variables.v]\ndomain = "1..3"\nshape = [3]'
    )
    Path("good.json").write_text(json.dumps(SOLUTIONS))
    Path("bad.json").write_text('{"v": [2, 1, 3]}')
    model.save("model.json")


@pytest.fixture
def conacq(capsys):
    """Runs a command line, checks its exit status, and returns its output."""

    def run(line, status=0):
        ended = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert ended == status, err
        return out

    return run


def test_errors():
    assert issubclass(InputError, ValueError) and issubclass(OracleError, RuntimeError)
    with pytest.raises(InputError):
        Variable("v", [])
    with pytest.raises(OracleError):
        hybrid.acquire(PROBLEM, lambda assignment: "yes")


def test_problems():
    slot = Variable("slot", range(6), 3, [["am", "noon", "pm"]])
    assert slot == Variable(name="slot", domain=range(6), shape=3, headings=[["am", "noon", "pm"]])
    problem = Problem(
        variables=[slot, Variable("chair", ["Ann", "Bob"])],
        language=[*COMPARISONS, "x // 3 != y // 3", "Sum", "Count"],
        known=["slot['am'] < slot[1]"],
        groups=[["slot[0]", "slot[2]"]],
        scopes=["slot", "chair"],
    )
    assert problem.variables[0] == slot and len(COMPARISONS) == 6
    assert list(problem.language) == [*COMPARISONS, "x // 3 != y // 3", "Sum", "Count"]
    assert problem.codes["Ann"] != problem.codes["Bob"]
    assert not hybrid.acquire(problem).model.accepts({"slot": np.array([1, 0, 2]), "chair": None})


def test_examples():
    examples = read_examples(["good.json"], non_solutions=["bad.json"], problem=PROBLEM)
    assert examples.problem is PROBLEM and list(examples.solutions.values()) == SOLUTIONS
    assert examples.non_solutions == {"bad.json": {"v": [2, 1, 3]}} and examples.unlabelled == {}
    assert tuple(examples.rows[-1]) == ("bad.json", {"v": [2, 1, 3]}, False)
    Path("a.csv").write_text("a,b,c,d,ok\n1,2,,1,no\n")
    options = {"layout": "rows", "headings": "columns", "shape": (2, 2), "label_column": "ok", "empty": 0}
    [(_, assignment, valid)] = read_examples(paths="a.csv", **options).rows
    assert list(assignment.values()) == [[[1, 2], [0, 1]]] and valid is False


def test_the_options_of_acquire():
    options = {"partial": True, "exhaustive": True, "careful": True, "time_limit": 600, "max_cells": 2}
    options |= {"solutions": {"mine": SOLUTIONS[0]}, "non_solutions": [{"v": [2, 1, 3]}], "tolerance": 0}
    options |= {"seed": 1, "journal": "answers", "method": "hybrid"}
    stopped = hybrid.acquire(problem=PROBLEM, oracle=oracle, max_queries=1, **options)
    assert (stopped.status, stopped.queries) == (hybrid.Status.INCOMPLETE, 1)
    assert stopped.undecided and all(isinstance(text, str) for text in (*stopped.undecided, *stopped.notes))
    result = hybrid.acquire(PROBLEM, oracle, **options)
    assert result.status == "converged" and is_the_target(result.model) and result.queries > 1
    assert not (result.trusted or result.undecided or result.conflict or result.outliers)
    assert result.space.classify(SOLUTIONS[0]) is True
    assert set(hybrid.Status) == {"converged", "confident", "incomplete", "inconsistent"}


def test_what_a_result_doubts():
    clash = hybrid.acquire(PROBLEM, solutions={"a": SOLUTIONS[0]}, non_solutions={"b": SOLUTIONS[0]})
    assert clash.status == "inconsistent" and isinstance(clash.conflict[0], hybrid.Example)
    assert {(each.source, each.valid) for each in clash.conflict} == {("a", True), ("b", False)}
    faulty = {"v": [3, 1, 1]}
    [outlier] = hybrid.acquire(PROBLEM, oracle, solutions=[*SOLUTIONS, faulty], tolerance=1).outliers
    assert outlier.assignment == faulty
    [fallen] = hybrid.acquire(PROBLEM, oracle, partial=True).refuted
    assert fallen.constraint == "AllDifferent(v[0], v[1], v[2])" and fallen.by.startswith("question")
    wide = catalog.random_graph(15, 15, 1)
    result = hybrid.acquire(wide.problem, wide.oracle, partial=True)
    assert (
        result.status == "confident"
        and result.trusted
        and set(result.trusted) <= set(result.model.constraints)
    )


@pytest.mark.parametrize(
    "method",
    [
        *("quacq", "mquacq2", "passive-active", "balafas"),
        QuAcq(effort=1),
        MQuAcq2(effort=1, gamma=0.8),
        PassiveActive(effort=1, gamma=0.8),
        Balafas(
            alpha=0.4,
            beta=0.5,
            theta_max=0.9,
            no_if_true=0.9,
            no_if_false=0.1,
            timeout=5,
            trees=5,
            active=True,
        ),
    ],
)
def test_methods(method):
    assert not isinstance(method, str) or method in hybrid.METHODS
    result = hybrid.acquire(PROBLEM, oracle, solutions=SOLUTIONS[:3], partial=True, method=method)
    assert is_the_target(result.model)


def test_an_interview():
    with hybrid.Interview(PROBLEM, partial=True, journal="answers") as interview:
        assert interview.undo() is False
        assert interview.ask() == interview.ask() and interview.open_candidates > 0
        interview.tell(answer=True)
        assert interview.undo() is True and interview.queries == 0
        interview.ask()
        interview.skip()
        assert interview.result().status == "incomplete"
    interview, marked = hybrid.Interview(problem=PROBLEM), set()
    while (question := interview.ask()) is not None:
        marked.update(interview.marked())
        interview.tell(oracle(question))
    interview.close()
    assert marked and marked <= {("v", (k,)) for k in range(3)}
    assert is_the_target(interview.result().model) and interview.queries == interview.result().queries


def test_models(model):
    assert model.problem is PROBLEM
    assert sorted(map(str, model.constraints)) == ["v[0] < v[1]", "v[1] != v[2]"]
    assert "v[0] < v[1]" in str(model) and model.accepts(assignment={"v": [1, None, 1]})
    assert list(map(str, model.broken(assignment={"v": [2, 1, None]}))) == ["v[0] < v[1]"]
    assert model.solve(1) == model.solve(seed=1) and oracle(model.solve())
    model.save(path="again.json")
    assert is_the_target(Model.load(path="again.json"))
    assert "solve satisfy" in model.export(to="minizinc") and "<instance" in model.export("xcsp3")


def test_live_models(model):
    from ortools.sat.python import cp_model

    live, variables = model.to_cpsat()
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.catch_sigint_signal = 1, False
    assert solver.solve(live) == cp_model.OPTIMAL and oracle({"v": list(map(solver.value, variables["v"]))})
    live, variables = model.to_cpmpy()
    for judge in cpmpy_oracle(live, variables, {}), cpmpy_oracle(model=live, variables=variables, codes=None):
        assert list(filter(judge, ASSIGNMENTS)) == SOLUTIONS


@pytest.mark.parametrize("inference", ["backbone", "rules", "none"])
def test_the_version_space(inference):
    problem = Problem([Variable(name, range(1, 5)) for name in "abc"], COMPARISONS)
    assert VersionSpace(problem=problem, inference=inference).size == VersionSpace(problem).size
    space = VersionSpace(problem, inference)
    space.add({"a": 2, "b": 2, "c": 2}, True, "first")
    space.add(assignment={"a": 3, "b": 3, "c": 4}, valid=False, source="second")
    space.add({"a": 1, "b": 3, "c": 3}, valid=False)
    assert not (space.converged or space.collapsed or space.conflict)
    assert space.classify({"a": 1, "b": 1, "c": 2}) is False
    assert space.most_specific().accepts({"a": 4, "b": 4, "c": 4})
    local = space.local("a", "c")
    assert list(map(str, local.specific)) == ["a == c"] and local.size > 1
    if inference == "backbone":
        assert space.size == 32 and list(map(str, local.general)) == ["a >= c"]
        explanation = space.explain(constraint="a >= c")
        assert explanation.examples and explanation.rules and space.explain("a <= c") is None
    space.add({"a": 1, "b": 1, "c": 1}, False)
    assert space.collapsed and len(space.conflict) == 2


@pytest.mark.parametrize(
    ("make", "arguments", "cells"),
    [
        (catalog.sudoku, {"box": 2}, 16),
        (catalog.greater_than_sudoku, {"box": 2, "signs": 3, "seed": 1}, 16),
        (catalog.jigsaw_sudoku, {}, 81),
        (catalog.exams, {"semesters": 2, "courses": 3, "days": 4, "slots": 5}, 6),
        (catalog.nurses, {"days": 2, "shifts": 3, "per_shift": 1, "staff": 5}, 6),
        (catalog.roster, {}, 84),
        (catalog.zebra, {}, 25),
        (catalog.golomb, {"marks": 4, "length": 7}, 4),
        (catalog.queens, {"n": 5}, 5),
        (catalog.magic_square, {"size": 3}, 9),
        (catalog.random_network, {"variables": 4, "values": 5, "constraints": 3, "seed": 1}, 4),
        (catalog.random_graph, {"variables": 4, "values": 5, "density": 0.5, "seed": 1}, 4),
        (catalog.read_target, {"path": "a.target", "shape": 3, "domain": range(2)}, 3),
    ],
)
def test_the_catalog(make, arguments, cells):
    Path("a.target").write_text("DifferentXY 0 1\n")
    benchmark, narrowed = make(*arguments.values()), make(**arguments, language=["x != y"])
    assert benchmark.name == narrowed.name and benchmark.problem.variables == narrowed.problem.variables
    assert sum(np.prod(variable.shape) for variable in benchmark.problem.variables) == cells
    assert list(narrowed.problem.language) == ["x != y"]


def test_a_benchmark():
    benchmark = catalog.queens(5)
    first, second = benchmark.solutions(2, 1)
    assert [first, second] == list(benchmark.solutions(count=2, seed=1)) and first != second
    assert benchmark.oracle(assignment=first) and benchmark.target.accepts(second)
    assert isinstance(benchmark, catalog.Benchmark) and benchmark.equivalent(model=benchmark.target)


def test_learning_with_a_program(conacq):
    line = (
        f'learn good.json --non-solutions bad.json --problem problem.toml --oracle "{ORACLE}" --partial '
        "--language comparisons --language 'x == y + 1' --oracle-timeout 600 --max-cells 2 --exhaustive "
        "--careful --time-limit 600 --journal answers --seed 1 --tolerance 0 --method hybrid"
    )
    assert "incomplete" in conacq(f"{line} --max-queries 1 -o learned.json")
    assert "converged" in conacq(f"{line} --output learned.json")
    assert is_the_target(Model.load("learned.json"))


def test_learning_with_a_method_and_a_program_for_each_question(conacq):
    options = "--partial --method mquacq2 --set gamma=0.8 --set effort=1 -o learned.json"
    conacq(f'learn good.json --problem problem.toml --oracle "{ORACLE} {{}}" {options}')
    assert is_the_target(Model.load("learned.json"))


def test_learning_with_a_person(conacq, monkeypatch):
    Path("keys").write_text("n\nu\n?\ny\nq\n")
    with open("keys") as keys:
        monkeypatch.setattr("sys.stdin", keys)
        assert "incomplete" in conacq("learn --problem problem.toml --ask")
    # The next run finds the answers by this name, so the name is part of the format.
    assert [path.name for path in Path().glob("*.journal")] == ["problem-45333134.journal"]


def test_the_options_for_tables(conacq):
    Path("a.csv").write_text("a,b,c,d,ok\n1,2,,1,yes\n2,1,1,,yes\n")
    options = "--layout rows --headings columns --shape 2x2 --label-column ok --empty 0"
    conacq(f"learn a.csv {options} --language Sum --language Count -o learned.json")
    assert [line.split()[0] for line in conacq(f"check learned.json a.csv {options}").splitlines()] == 2 * [
        "valid"
    ]


def test_the_commands_on_a_model(conacq):
    assert conacq("check model.json bad.json", 1) == 'invalid bad.json: breaks "v[0] < v[1]"\n'
    assert conacq("check model.json missing.json", 2) == ""
    assert oracle(json.loads(conacq("solve model.json --seed 1")))
    Path("solved.csv").write_text(conacq("solve model.json --csv"))
    assert conacq("check model.json solved.csv good.json").count("valid ") == 1 + len(SOLUTIONS)
    for to in "minizinc", "cpmpy", "ortools", "xcsp3":
        assert conacq(f"export model.json --to {to}") == Model.load("model.json").export(to)
    conacq("report model.json -o report.html")
    assert "v[0] &lt; v[1]" in Path("report.html").read_text()


def test_a_workbook_of_grids_gives_a_model_of_one_grid(conacq):
    examples = Path(shutil.copytree(SAMPLES.parents[1] / "examples", "examples"))
    conacq("learn examples/rosters.xlsx -o roster.json")
    assert conacq("check roster.json examples/draft.csv", 1).startswith("invalid examples/draft.csv: breaks")
    model = Model.load("roster.json")
    assert model.accepts(json.loads(conacq("solve roster.json")))
    assert conacq("check roster.json examples/rosters.xlsx").startswith("valid")
    # A roster's grid has a code for each person and day. With --layout, it is the sheet's own.
    conacq("learn examples/rosters.xlsx --layout grid -o grid.json")
    past, model = read_examples(examples / "rosters.xlsx"), Model.load("grid.json")
    assert model.problem.variables == past.problem.variables
    assert all(map(model.accepts, [*past.solutions.values(), json.loads(conacq("solve grid.json"))]))


def test_a_model_file_of_version_1(conacq):
    model = Model.load(shutil.copy(SAMPLES / "model-v1.json", "old.json"))
    valid = {"roster": [["Ann", "Bob"], ["Bob", "Zoë"]], "q": [1, 2, 3], "total cost": 4}
    assert len(model.constraints) == 6 and model.accepts(valid)
    assert list(map(str, model.broken(valid | {"q": [1, 3, 4]}))) == ["Sum(q[0], q[1], q[2]) <= 7"]
    assert model.accepts(json.loads(conacq("solve old.json")))


def test_a_problem_file_of_version_1():
    examples = read_examples(problem_file=SAMPLES / "problem-v1.toml")
    assert [variable.name for variable in examples.problem.variables] == ["extra", "roster"]
    model = hybrid.acquire(examples.problem).model
    assert [model.accepts({"extra": extra, "roster": None}) for extra in (2, 3)] == [True, False]


def test_a_journal_of_version_1():
    who = Variable("who", ["Ann", "Bob", "José"], 2, [["early", "late"]])
    problem = Problem([who, Variable("extra", range(4))], ["x != y"])
    journal = shutil.copy(SAMPLES / "journal-v1.jsonl", "answers")

    def differ(assignment):
        return None in assignment["who"] or len(set(assignment["who"])) == 2

    for asked in None, differ:
        result = hybrid.acquire(problem, asked, partial=True, journal=journal)
        assert list(map(str, result.model.constraints)) == ["who[early] != who[late]"]
    assert result.status == "converged"
    assert Path(journal).read_bytes().startswith((SAMPLES / "journal-v1.jsonl").read_bytes())

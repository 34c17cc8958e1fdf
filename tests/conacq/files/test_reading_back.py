"""What conacq and its exports write, conacq reads."""

import shutil
import subprocess

import pytest

from conacq import Model, Problem, Variable, read_examples
from conacq.files.solutions import write_solution


@pytest.mark.skipif(not shutil.which("minizinc"), reason="MiniZinc is not installed")
@pytest.mark.parametrize(
    "variables",
    [
        [Variable("x", range(3), 3)],
        [Variable("x", range(3), (3, 3))],
        [Variable("x", range(3), (2, 2), [["1 2", "1 1"], ["10", "5"]])],
        [Variable("x", ["a b", "c"], (2, 2, 3), [["one two", "three"], None, None])],
        [Variable("variant_record", range(3), 2), Variable("cost", range(3)), Variable("y", [1, 2], (1, 1))],
    ],
)
def test_what_minizinc_prints(write, variables):
    problem = Problem(variables)
    cells = (
        f"{cell.variable.name}{list(cell.indices) or ''} == {cell.variable.domain[cell.index % 2]!r}"
        for cell in problem.cells
    )
    model = Model(problem, list(map(problem.constraint, cells)))
    command = ["minizinc", "--solver", "gecode", "-a", write("m.mzn", model.export("minizinc"))]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    examples = read_examples(write("out.txt", 2 * printed), problem=problem)
    assert list(examples.solutions.values()) == 2 * [model.solve()]


@pytest.mark.parametrize("name", ["a\r=1+1", "\x1b[2Ja", "a;=1", "a|b", "Notes", "=A1", "Total", "Note: a"])
@pytest.mark.parametrize("form", ["row", "grid", "headed"])
def test_a_name_stays_text_in_csv(write, name, form):
    shape, headings = 2 if form == "row" else (2, 2), [["b", name]] * 2 if form == "headed" else None
    problem = Problem([Variable("x", [name, "Ann"], shape, headings)])
    assignment = {"x": [name, name] if form == "row" else [["Ann", name], [name, "Ann"]]}
    text = write_solution(problem, assignment, None, as_table=True)
    assert text.replace("\n", "").isprintable() and ",=" not in text and (";" not in text or '"a;=1"' in text)
    assert read_examples(write("a.csv", text), problem=problem).rows[0][1] == assignment

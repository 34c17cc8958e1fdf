"""The solutions of a model as each real tool finds them: a sorted list of the cells' codes."""

import atexit
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from itertools import product
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pytest
from ortools.sat.python import cp_model

from conacq import Model
from conacq.problems.places import one_line
from conacq.rules.rule import Rule


def assignments(problem):
    return np.array(list(product(*(cell.codes for cell in problem.cells))))


def kept(constraints, rows):
    return ~np.any([np.zeros(len(rows), dtype=bool), *(each.broken_by(rows) for each in constraints)], axis=0)


def brute_force(model):
    rows, problem = assignments(model.problem), model.problem
    return rows[kept(model.constraints, rows), : problem.size - len(problem.facts)].tolist()


def model_of(problem, *formulas):
    return Model(problem, [Rule.read(formula, problem) for formula in formulas])


def minizinc(model, folder, *options, general=None):
    """With a `general` model, that one is exported with parameters, and `model` as its data file."""
    if not shutil.which("minizinc") and not os.environ.get("CI"):
        pytest.skip("minizinc is not installed")
    files = {"model.mzn": (general or model).export("minizinc", parameters=bool(general))}
    files |= {"data.dzn": model.export("dzn")} if general else {}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    command = ["minizinc", "--solver", "gecode", *options, *files]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    return run.stdout


def in_minizinc(model, folder, general=None):
    codes, solutions = {one_line(str(value)): code for value, code in model.problem.codes.items()}, []
    for text in minizinc(model, folder, "-a", "--non-unique", general=general).split("----------\n")[:-1]:
        lines, printed = iter(text.split("\n")), []
        for variable in model.problem.variables:
            if variable.shape:
                next(lines)
            for _ in np.ndindex(variable.shape[:-1]):
                printed += [codes[x] if variable.named else int(x) for x in next(lines).split("\t")[1:]]
        solutions.append(printed)
    return sorted(solutions)


def executed(model, to, parameters=False):
    scope = {}
    exec(model.export(to, parameters), scope)
    return scope


def cells_of(variables):
    return [cell for each in variables.values() for cell in (each.flat if hasattr(each, "flat") else [each])]


def in_cpsat(model, variables, **_):
    cells, solutions = cells_of(variables), []

    class Collector(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            solutions.append(list(map(self.value, cells)))

    solver = cp_model.CpSolver()
    solver.parameters.enumerate_all_solutions = True
    solver.parameters.num_workers = 1
    assert solver.solve(model, Collector()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return sorted(solutions)


def in_cpmpy(model, variables, **_):
    cells, solutions = cells_of(variables), []
    model.solveAll(
        solver="ortools", num_workers=1, display=lambda: solutions.append([c.value() for c in cells])
    )
    return sorted(solutions)


def in_xcsp3(model, folder):
    # pycsp3 reads the command line, and would compile a model of its own into the working directory.
    with patch.object(sys, "argv", ["test", "-nocompile"]), chdir(folder):
        import pycsp3
        from cpmpy.tools.xcsp3 import load_xcsp3
        from cpmpy.transformations.get_variables import get_variables_model

        atexit.unregister(pycsp3.end)
        (folder / "model.xml").write_text(text := model.export("xcsp3"))
        loaded = load_xcsp3(folder / "model.xml")
    ids = [each.get("id") for each in ElementTree.fromstring(text).find("variables")]
    found = {tuple(re.findall(r"\w+", each.name)): each for each in get_variables_model(loaded)}
    places = [
        (name, *map(str, at))
        for name, each in zip(ids, model.problem.variables, strict=True)
        for at in np.ndindex(each.shape)
    ]
    return in_cpmpy(loaded, {place: found[place] for place in places})


TOOLS = {
    "minizinc": in_minizinc,
    "cpmpy": lambda model, _: in_cpmpy(**executed(model, "cpmpy")),
    "ortools": lambda model, _: in_cpsat(**executed(model, "ortools")),
    "xcsp3": in_xcsp3,
    "live cpmpy": lambda model, _: in_cpmpy(*model.to_cpmpy()),
    "live cpsat": lambda model, _: in_cpsat(*model.to_cpsat()),
}

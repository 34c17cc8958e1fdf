"""Rules in the languages of other solvers, with the same solutions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ortools.sat.python.cp_model import CpModel

from conacq.errors import InputError
from conacq.export import minizinc, python, xcsp3
from conacq.export.listing import Listing
from conacq.problems.sizes import Sizes
from conacq.problems.space import Space
from conacq.rules.criterion import Criterion
from conacq.rules.rule import Rule, grounded
from conacq.solving.search import Search

FORMATS = ("minizinc", "cpmpy", "ortools", "xcsp3", "dzn")


def write(
    problem: Space,
    rules: Sequence[Rule],
    to: str,
    parameters: bool,
    seen: Sequence[Sizes],
    criterion: Criterion | None,
) -> str:
    """The text of a file in one of the `FORMATS`. `seen` has the sizes that the rules were learned on."""
    if to not in FORMATS:
        raise InputError(f"cannot export to {to!r}; choose one of {', '.join(FORMATS)}")
    if to == "xcsp3" and parameters:
        raise InputError("XCSP3 has no parameters; export each instance, or choose minizinc, cpmpy, ortools")
    if to == "xcsp3":
        return xcsp3.write(xcsp3.XmlListing(problem, rules, xcsp3.FORMS, (), criterion))
    if to == "dzn":
        return minizinc.data_file(Listing(problem, rules, minizinc.FORMS, seen, criterion))
    forms = {"minizinc": minizinc.FORMS, "cpmpy": python.CPMPY, "ortools": python.ORTOOLS}[to]
    listing = Listing(problem, rules, forms, seen if parameters else (), criterion)
    return minizinc.write(listing) if to == "minizinc" else python.write(listing)


def to_cpmpy(problem: Space, rules: Sequence[Rule]) -> tuple[Any, dict[str, Any]]:
    """The model that the CPMpy script makes, and its variables by name."""
    script: dict[str, Any] = {}
    exec(python.write(Listing(problem, rules, python.CPMPY)), script)
    return script["model"], script["variables"]


def to_cpsat(problem: Space, rules: Sequence[Rule]) -> tuple[CpModel, dict[str, Any]]:
    """The model that the project's own search makes, and its variables by name."""
    search = Search(problem.cells, grounded(rules))
    cells = np.frompyfunc(search.cell, 1, 1)
    return search.model, {array.name: cells(array.grid) for array in problem.arrays}

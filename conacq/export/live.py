"""A model as live CPMpy and CP-SAT objects."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from conacq.export.ground import free_cells, statements
from conacq.export.python import RESERVED
from conacq.export.spelling import Spelling
from conacq.kinds.constraint import Constraint
from conacq.problems.expression import COMPARE, Expr
from conacq.rules.problem import Problem
from conacq.solving.cpsat import Search


def to_cpsat(problem: Problem, constraints: Sequence[Constraint]) -> tuple[cp_model.CpModel, dict[str, Any]]:
    search = Search(problem.cells, constraints)
    return search.model, _by_name(problem, list(search.variables.values()), np.asarray)


def to_cpmpy(problem: Problem, constraints: Sequence[Constraint]) -> tuple[Any, dict[str, Any]]:
    import cpmpy as cp

    names = Spelling(problem, RESERVED).variables
    flat = [
        cp.intvar(*c.ends, name=f"{names[c.variable.name]}{list(c.indices) or ''}".replace(" ", ""))
        for c in problem.cells
    ]
    over_lists = {
        "and": cp.all,
        "or": cp.any,
        "min": cp.min,
        "max": cp.max,
        "+": cp.sum,
        "AllDifferent": cp.AllDifferent,
    }
    operators: dict[str, Any] = {
        "-": operator.sub,
        "*": operator.mul,
        "//": operator.floordiv,
        "%": operator.mod,
    }
    operators |= {**COMPARE, "neg": operator.neg, "abs": abs, "not": operator.invert}

    def built(expr: Expr) -> Any:
        if not expr.args:
            return flat[expr.value] if expr.op == "cell" else expr.value
        args = list(map(built, expr.args))
        return over_lists[expr.op](args) if expr.op in over_lists else operators[expr.op](*args)

    holes = [cp.InDomain(flat[cell.index], cell.codes.tolist()) for cell in problem.cells if cell.has_holes]
    stated = [*statements(problem, constraints), *free_cells(problem, constraints)]
    return cp.Model([*holes, *map(built, stated)]), _by_name(problem, flat, cp.cpm_array)


def _by_name(problem: Problem, flat: Sequence[Any], array: Callable[[Any], Any]) -> dict[str, Any]:
    cells = iter(flat)
    return {
        variable.name: array(np.fromiter(cells, object, variable.size).reshape(variable.shape))
        if variable.shape
        else next(cells)
        for variable in problem.variables
    }

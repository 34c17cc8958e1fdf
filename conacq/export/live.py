"""A model as live CPMpy and CP-SAT objects."""

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from ortools.sat.python import cp_model

from conacq.constraints import Tally
from conacq.export.python import has_holes, python_spelling
from conacq.export.statements import Distinct, comparisons, sections, with_free_cells
from conacq.problems.expression import COMPARE, Expr
from conacq.rules.problem import Problem
from conacq.solving.cpsat import Search

if TYPE_CHECKING:
    from conacq.model import Model

_OPERATORS: dict[str, Callable[..., Any]] = {
    **COMPARE,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "neg": operator.neg,
    "abs": abs,
    "not": operator.invert,
}


def to_cpsat(model: "Model") -> tuple[cp_model.CpModel, dict[str, Any]]:
    search = Search(model.problem.cells, model.constraints)
    return search.model, _by_name(model.problem, list(search.variables.values()), np.asarray)


def to_cpmpy(model: "Model") -> tuple[Any, dict[str, Any]]:
    import cpmpy as cp

    problem, result = model.problem, cp.Model()
    spelling = python_spelling(problem, ())
    flat = [
        cp.intvar(*cell.codes[[0, -1]].tolist(), name=spelling.indexed(cell.variable, cell.indices, ","))
        for cell in problem.cells
    ]
    result += [cp.InDomain(flat[c.index], c.codes.tolist()) for c in problem.cells if has_holes(c)]
    over_lists = {"and": cp.all, "or": cp.any, "min": cp.min, "max": cp.max}

    def built(expr: Expr) -> Any:
        if not expr.args:
            return flat[expr.value] if expr.op == "cell" else expr.value
        args = list(map(built, expr.args))
        return over_lists[expr.op](args) if expr.op in over_lists else _OPERATORS[expr.op](*args)

    for _, statements in with_free_cells(model, sections(model)):
        for statement in statements:
            match statement:
                case Distinct(terms):
                    result += cp.AllDifferent(list(map(built, terms)))
                case Tally(cells, counted):
                    parts = [flat[cell.index] for cell in cells]
                    total = cp.sum(parts) if counted is None else cp.Count(parts, counted.value)
                    result += [COMPARE[op](total, bound) for op, bound in comparisons(statement)]
                case Expr():
                    result += built(statement)
    return result, _by_name(problem, flat, cp.cpm_array)


def _by_name(problem: Problem, flat: Sequence[Any], array: Callable[[Any], Any]) -> dict[str, Any]:
    cells = iter(flat)
    return {
        variable.name: array(np.fromiter(cells, object, variable.size).reshape(variable.shape))
        if variable.shape
        else next(cells)
        for variable in problem.variables
    }

"""Write a model as a CPMpy script."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from conacq.constraints import Tally
from conacq.export.python import array, has_holes, program, python_spelling, values
from conacq.export.spelling import TITLE, Spelling
from conacq.export.statements import Distinct, Statement, comparisons, sections, with_free_cells
from conacq.problems.expression import Expr
from conacq.problems.variables import Cell

if TYPE_CHECKING:
    from conacq.model import Model

_FUNCTIONS = {"and": "all", "or": "any", "min": "min", "max": "max"}


def write(model: "Model") -> str:
    spelling = python_spelling(model.problem, ["cell", "cp"])
    head = f"# {TITLE}\nimport cpmpy as cp\n\nmodel = cp.Model()"
    stated = with_free_cells(model, sections(model))
    return program(spelling, head, partial(_declaration, spelling), stated, partial(_statement, spelling))


def _declaration(spelling: Spelling, first: Cell) -> Iterator[str]:
    name, shape = spelling.variables[first.variable.name], first.variable.shape
    shaped = f"shape={shape}, " if shape else ""
    yield f"{name} = cp.intvar({first.codes[0]}, {first.codes[-1]}, {shaped}name={name!r})"
    if has_holes(first) and shape:
        yield f"model += [cp.InDomain(cell, {values(spelling, first)}) for cell in {name}.ravel()]"
    elif has_holes(first):
        yield f"model += cp.InDomain({name}, {values(spelling, first)})"


def _operation(expr: Expr, args: list[str]) -> str | None:
    if expr.op == "not":
        return f"~({args[0]})"
    return f"cp.{_FUNCTIONS[expr.op]}([{', '.join(args)}])" if expr.op in _FUNCTIONS else None


def _statement(spelling: Spelling, statement: Statement) -> Iterator[str]:
    match statement:
        case Distinct(terms, cells):
            listed = ", ".join(spelling.infix(term, _operation) for term in terms)
            yield f"model += cp.AllDifferent({array(spelling, cells) if cells else listed})"
        case Tally(cells, counted):
            total = f"cp.sum({array(spelling, cells)})"
            if counted is not None:
                total = f"cp.Count({array(spelling, cells)}, {spelling.constant(cells[0], counted.value)})"
            yield from (f"model += {total} {op} {bound}" for op, bound in comparisons(statement))
        case Expr():
            yield f"model += {spelling.infix(statement, _operation)}"

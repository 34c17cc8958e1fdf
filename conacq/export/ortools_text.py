"""Write a model as an OR-Tools CP-SAT script.

CP-SAT nests no expressions, so the script starts with the helpers that it needs. Each helper makes a variable
that its arguments determine, which leaves the number of solutions as it is.
"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from conacq.constraints import Tally
from conacq.export.python import array, has_holes, program, python_spelling, values
from conacq.export.spelling import TITLE
from conacq.export.statements import Distinct, Statement, cell_range, comparisons, sections
from conacq.problems.expression import COMPARE, Expr
from conacq.problems.portable import interval
from conacq.problems.variables import Cell

if TYPE_CHECKING:
    from conacq.model import Model

_HELPERS = {
    "int_array": """
def int_array(domain, shape, name):
    cells = np.empty(shape, dtype=object)
    for at in np.ndindex(shape):
        cells[at] = model.new_int_var_from_domain(domain, f"{name}{list(at)}")
    return cells
""",
    "variable": """
def variable(term, low, high):
    result = model.new_int_var(low, high, "")
    model.add(result == term)
    return result
""",
    "result_of": """
def result_of(add_equality, *operands, bounds):
    result = model.new_int_var(*bounds, "")
    add_equality(result, *operands)
    return result
""",
    "holds": """
def holds(left, op, right):
    cases = {"==": left == right, "!=": left != right, "<": left < right, ">=": left >= right,
             ">": left > right, "<=": left <= right}
    opposite = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
    truth = model.new_bool_var("")
    model.add(cases[op]).only_enforce_if(truth)
    model.add(cases[opposite[op]]).only_enforce_if(~truth)
    return truth
""",
    "all_of": """
def all_of(*parts):
    truth = model.new_bool_var("")
    model.add_min_equality(truth, parts)
    return truth
""",
    "any_of": """
def any_of(*parts):
    truth = model.new_bool_var("")
    model.add_max_equality(truth, parts)
    return truth
""",
    "count": """
def count(cells, value):
    return sum(holds(cell, "==", value) for cell in cells)
""",
}
_EQUALITIES = {
    "abs": "abs",
    "min": "min",
    "max": "max",
    "*": "multiplication",
    "//": "division",
    "%": "modulo",
}


def write(model: "Model") -> str:
    writer = _Writer(model)
    body = program(writer.spelling, "", writer.declaration, sections(model), writer.statement)
    numpy = "import numpy as np\n" * ("int_array" in writer.used)
    head = f"# {TITLE}\n{numpy}from ortools.sat.python import cp_model\n\nmodel = cp_model.CpModel()\n"
    return head + "".join(f"\n{text}" for name, text in _HELPERS.items() if name in writer.used) + body


class _Writer:
    def __init__(self, model: "Model") -> None:
        self.spelling = python_spelling(model.problem, [*_HELPERS, "cp_model", "list", "np", "object"])
        self.used: set[str] = set()
        self._ranges = partial(cell_range, model.problem.cells)

    def declaration(self, first: Cell) -> Iterator[str]:
        name, shape = self.spelling.variables[first.variable.name], first.variable.shape
        domain = f"cp_model.Domain({first.codes[0]}, {first.codes[-1]})"
        if first.named or has_holes(first):
            domain = f"cp_model.Domain.from_values({values(self.spelling, first)})"
        if shape:
            yield f"{name} = {self._call('int_array', domain, shape, repr(name))}"
        else:
            yield f"{name} = model.new_int_var_from_domain({domain}, {name!r})"

    def statement(self, statement: Statement) -> Iterator[str]:
        match statement:
            case Distinct(terms, cells):
                listed = ", ".join(self._affine(term, self._text(term)) for term in terms)
                yield f"model.add_all_different({array(self.spelling, cells) if cells else f'[{listed}]'})"
            case Tally(cells, counted, low, high):
                total = f"sum({array(self.spelling, cells)})"
                if counted is not None:
                    self.used.add("holds")
                    value = self.spelling.constant(cells[0], counted.value)
                    total = self._call("count", array(self.spelling, cells), value)
                (op, bound), *other = comparisons(statement)
                if other:
                    yield f"model.add_linear_constraint({total}, {low}, {high})"
                else:
                    yield f"model.add({total} {op} {bound})"
            case Expr(op, args) if op in COMPARE:
                yield f"model.add({f' {op} '.join(map(self._text, args))})"
            case Expr("and", args):
                yield from (line for arg in args for line in self.statement(arg))
            case Expr(op, args):
                literals = args if op == "or" else [statement]
                yield f"model.add_bool_or([{', '.join(map(self._text, literals))}])"

    def _call(self, helper: str, *arguments: object) -> str:
        self.used.add(helper)
        return f"{helper}({', '.join(map(str, arguments))})"

    def _text(self, expr: Expr) -> str:
        return self.spelling.infix(expr, self._operation)

    def _operation(self, expr: Expr, args: list[str]) -> str | None:
        if expr.op in COMPARE:
            return self._call("holds", args[0], f'"{expr.op}"', args[1])
        if expr.op in ("and", "or"):
            return self._call("all_of" if expr.op == "and" else "any_of", *args)
        if expr.op == "not":
            return f"~{args[0]}"
        if _is_linear(expr):
            return None
        if expr.op in ("*", "//", "%"):
            args = list(map(self._affine, expr.args, args))
        add = f"model.add_{_EQUALITIES[expr.op]}_equality"
        return self._call("result_of", add, *args, f"bounds={interval(expr, self._ranges)}")

    def _affine(self, term: Expr, text: str) -> str:
        """Products, divisions and AllDifferent take one variable with a constant, but no longer sum."""
        if _variables(term) > 1:
            return self._call("variable", text, *interval(term, self._ranges))
        return text


def _is_linear(expr: Expr) -> bool:
    return expr.op in ("+", "-", "neg") or (expr.op == "*" and any(arg.op == "int" for arg in expr.args))


def _variables(term: Expr) -> int:
    return sum(map(_variables, term.args)) if _is_linear(term) else int(term.op != "int")

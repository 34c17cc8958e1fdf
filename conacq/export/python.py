"""Write rules as a CPMpy or an OR-Tools script.

It defines `model`, its `variables` by name and, if values are names, their `names`. With parameters, a
function `build` returns the first two.
"""

import keyword
import re
from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple

import numpy as np

from conacq.export.ground import FREE, free_cells
from conacq.export.ortools_helpers import HELPERS
from conacq.export.parameters import Parameters
from conacq.export.program import Program
from conacq.export.spelling import CPMPY_WORDS, TITLE, Spelling
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule

_HELPERS = dict(zip(re.findall(r"def (\w+)", HELPERS), HELPERS.strip().split("\n\n"), strict=True))
RESERVED = f"""{" ".join([*keyword.kwlist, *_HELPERS])} {CPMPY_WORDS}
    all any cell cp cp_model enumerate len list map math model names np object range variables zip"""
_PYTHON = {
    **{op: f"{{}} {op} {{}}" for op in ("+", "-", "*", "//", "%")},
    **{f"fixed {op}": f"{{}} {op} {{}}" for op in ("*", "//", "%")},
    **{f"fixed {name}": f"{name}({{}})" for name in ("abs", "all", "any", "max", "min", "sum")},
    **dict.fromkeys(["", "terms", "cells", "number", "numbers"], "{}"),
    **dict.fromkeys(["function", "predicate"], "def {}({}):\n    return {}"),
    **{"fixed compare": "{} {} {}", "fixed not": "not {}", "choice": "{1} if {0} else {2}"},
    **{"for": " for {} in {}", "if": " if {}", "listed": "[{} {}]", "len": "len({})", "comment": "# {}"},
    **{"range": "range({})", "span": "range({}, {})", "steps": "range({}, {}, {})"},
    **{"whole": ":", "slice": "{}:{}", "ravel": "{}.ravel()", "join": ", *", "joined": "[*{}]"},
    **{"isqrt": "math.isqrt({})", "distinct": "{{*{}}}", "guarded": 'assert {}, "{}"\n{}'},
}
_CPMPY = {
    **{name: f"cp.{name}({{}})" for name in ("all", "any", "max", "min", "sum")},
    **{"target": "cpmpy", "compare": "{} {} {}", "abs": "abs({})", "post": "model += {} {} {}"},
    **{"require": "model += {}", "different": "model += cp.AllDifferent({})"},
    "not": "{} == 0",  # An operand may turn out to be a Python bool, which ``~`` would not negate.
}
_ORTOOLS = {
    **{name: f"result_of(model.add_{name}_equality, {{}})" for name in ("max", "min")},
    **{"target": "ortools", "compare": 'holds({}, "{}", {})', "not": "1 - {}", "sum": "sum({})"},
    **{
        "all": "all_of({})",
        "any": "any_of({})",
        "post": "model.add({} {} {})",
        "require": "model.add(({}) == 1)",
    },
    **{"different": "model.add_all_different({})", "terms": "[variable(cell) for cell in {}]"},
    "abs": "result_of(lambda _, cell: model.add_abs_equality(_, *cell), [{}])",
    "*": "result_of(model.add_multiplication_equality, [{}, {}], math.prod)",
    "//": "quotient(model.add_division_equality, {}, {})",
    "%": "quotient(model.add_modulo_equality, {}, {})",
}
# CPMpy's variables have no holes, and it gives no value to one that is in no constraint.
_RESTRICT = """\
def restrict(cells, domain):
    model.add(cp.sum(cells) >= len(cells) * min(domain))
    if len(domain) <= max(domain) - min(domain):
        model.add([cp.InDomain(cell, list(domain)) for cell in cells])"""
_SOLVE_CPMPY = """\
if not model.solve():
    raise SystemExit("no solution")
for name, cells in variables.items():
    print(name, np.array(cells.value()).tolist())"""
_SOLVE_ORTOOLS = """\
solver = cp_model.CpSolver()
if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
    raise SystemExit("no solution")
for name, cells in variables.items():
    print(name, np.vectorize(solver.value)(cells).tolist())"""


class _Library(NamedTuple):
    """The line that imports a library, the one that makes a model, and those that print a solution."""

    imported: str
    made: str
    solved: str


def cpmpy(problem: Problem, rules: Sequence[Rule], parameters: Parameters | None = None) -> str:
    spelling, declared = _spelling(problem, parameters), []
    for first in problem.arrays:
        name, shape = spelling.variables[first.variable.name], _shape(spelling, first)
        shaped, cells = (f"shape={shape}, ", f"{name}.ravel()") if shape else ("", f"[{name}]")
        domain = spelling.domain(first.variable.name) if parameters else ""
        ends = f"min({domain}), max({domain})" if parameters else "{}, {}".format(*first.ends)
        declared.append(f"{name} = cp.intvar({ends}, {shaped}name={name!r})")
        if parameters:
            declared.append(f"restrict({cells}, {domain})")
        elif first.has_holes:
            declared.append(f"model += [cp.InDomain(cell, [{spelling.values(first)}]) for cell in {cells}]")
    program = Program(spelling, _PYTHON | _CPMPY)
    stated = program.sections(rules)
    if not parameters and (free := list(program.ground(free_cells(problem, grounding(rules))))):
        stated += ["", f"# {FREE}", *free]
    library = _Library("import cpmpy as cp", "model = cp.Model()", _SOLVE_CPMPY)
    return _script(library, [_RESTRICT] if parameters else [], spelling, program, declared, stated)


def ortools(problem: Problem, rules: Sequence[Rule], parameters: Parameters | None = None) -> str:
    spelling, declared = _spelling(problem, parameters), []
    for first in problem.arrays:
        name, shape = spelling.variables[first.variable.name], _shape(spelling, first)
        if parameters:
            domain = f"cp_model.Domain.from_values({spelling.domain(first.variable.name)})"
        elif first.named or first.has_holes:
            domain = f"cp_model.Domain.from_values([{spelling.values(first)}])"
        else:
            domain = f"cp_model.Domain{first.ends}"
        make = f"int_array({domain}, {shape}" if shape else f"model.new_int_var_from_domain({domain}"
        declared.append(f"{name} = {make}, {name!r})")
    program = Program(spelling, _PYTHON | _ORTOOLS)
    stated, helpers = program.sections(rules), list[str]()
    code = "\n".join([*declared, *stated, *program.preamble.functions.values()])
    for name, text in _HELPERS.items():
        if any(f"{name}(" in each for each in (code, *helpers)):
            helpers.append(text)
    library = _Library(
        "from ortools.sat.python import cp_model", "model = cp_model.CpModel()", _SOLVE_ORTOOLS
    )
    return _script(library, helpers, spelling, program, declared, stated)


def _spelling(problem: Problem, parameters: Parameters | None) -> Spelling:
    more = " build name print restrict solver SystemExit" if parameters else ""
    return Spelling(problem, RESERVED + more, parameters=parameters)


def _shape(spelling: Spelling, first: Cell) -> str:
    name, shape = first.variable.name, first.variable.shape
    lengths = [spelling.length(name, k) if spelling.parameters else str(n) for k, n in enumerate(shape)]
    return f"({', '.join(lengths)}{',' if len(shape) == 1 else ''})" if shape else ""


def _script(
    library: _Library,
    helpers: list[str],
    spelling: Spelling,
    program: Program,
    declared: list[str],
    stated: list[str],
) -> str:
    functions = [*helpers, *program.preamble.functions.values()]
    tables = [
        f"{name} = " + _array(str(texts.tolist()).replace("'", ""), texts.ndim)
        for name, texts in program.preamble.parameters.items()
    ]
    pairs = (f"{name!r}: {identifier}" for name, identifier in spelling.variables.items())
    lines = [*tables, *declared, f"variables = {{{', '.join(pairs)}}}", *stated]
    if parameters := spelling.parameters:
        arguments, unpacked = _arguments(spelling, parameters), _unpacked(spelling, parameters)
        body = [library.made, *(f"\n{text}" for text in functions), "", *unpacked, *lines]
        call = ["model, variables = build(", *(f"    {a}={b}," for a, b in arguments.items()), ")"]
        lines = [
            *_constants(spelling),
            f"\n\ndef build(*, {', '.join(arguments)}):",
            indent("\n".join([*body, "", "return model, variables"]), "    "),
            '\n\nif __name__ == "__main__":',
            indent("\n".join([*call, library.solved]), "    "),
        ]
    else:
        lines = [
            "",
            library.made,
            *(f"\n\n{text}" for text in functions),
            "\n",
            *_constants(spelling),
            *lines,
        ]
    code = "\n".join([library.imported, *lines])
    imports = [line for use, line in [("math.", "import math"), ("np.", "import numpy as np")] if use in code]
    return "\n".join([f"# {TITLE}", *imports, code, ""])


def _constants(spelling: Spelling) -> list[str]:
    lines = [f"{spelling.constant(value)} = {code}" for value, code in spelling.codes.items()]
    pairs = [f"{spelling.constant(value)}: {value!r}" for value in spelling.problem.codes]
    return [*lines, f"names = {{{', '.join(pairs)}}}"] if pairs else lines


def _array(listed: str, axes: int) -> str:
    return f"np.array({listed}, dtype=object)" if axes > 1 else listed


def _arguments(spelling: Spelling, parameters: Parameters) -> dict[str, str]:
    """The parameters of the function, each with its value on the model's own instance."""
    problem, found = parameters.problem, dict[str, str]()
    for each in problem.variables:
        found |= {spelling.length(each.name, axis): str(length) for axis, length in enumerate(each.shape)}
        found[spelling.domain(each.name)] = _literal(spelling, each.domain)
    for name, axis, text in sorted(parameters.headings):
        found[spelling.heading(name, axis, text)] = str(problem.notation.headings(name, axis).index(text))
    return found | {
        spelling.column(name, ""): _literal(spelling, problem.data[name]) for name in parameters.fields
    }


def _literal(spelling: Spelling, value: object) -> str:
    """Some data as Python, with a constant for each text."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {_literal(spelling, item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(spelling, item) for item in value)}]"
    return spelling.constant(value) if isinstance(value, str) else repr(value)


def _unpacked(spelling: Spelling, parameters: Parameters) -> list[str]:
    """The lines that turn the data into the lengths and the arrays that the statements use."""
    lines = []
    for name, fields in parameters.fields.items():
        data, axes = spelling.column(name, ""), np.array(parameters.sample.data[name], dtype=object).ndim
        if axes:
            lines.append(f"{spelling.length(name, 0)} = len({data})")
        for field in fields:
            listed = f"{'cell' if axes else data}[{field!r}]" if field else data
            for axis in reversed(range(axes if field else 0)):
                listed = f"[{listed} for cell in {'cell' if axis else data}]"
            if field or axes > 1:
                lines.append(f"{spelling.column(name, field)} = {_array(listed, axes)}")
    return lines

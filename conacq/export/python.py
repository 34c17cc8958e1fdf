"""Write rules as a CPMpy or an OR-Tools script.

It defines `model`, its `variables` by name and, if values are names, their `names`.
"""

import keyword
import re
from collections.abc import Sequence

from conacq.export.ground import FREE, free_cells
from conacq.export.ortools_helpers import HELPERS
from conacq.export.program import Program
from conacq.export.spelling import CPMPY_WORDS, TITLE, Spelling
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


def cpmpy(problem: Problem, rules: Sequence[Rule]) -> str:
    spelling, declared = Spelling(problem, RESERVED), []
    for first in problem.arrays:
        name, shape = spelling.variables[first.variable.name], first.variable.shape
        shaped, cells = (f"shape={shape}, ", f"{name}.ravel()") if shape else ("", f"[{name}]")
        declared.append(f"{name} = cp.intvar({first.ends[0]}, {first.ends[1]}, {shaped}name={name!r})")
        if first.has_holes:
            declared.append(f"model += [cp.InDomain(cell, [{spelling.values(first)}]) for cell in {cells}]")
    program = Program(spelling, _PYTHON | _CPMPY)
    stated = program.sections(rules)
    if free := list(program.ground(free_cells(problem, grounding(rules)))):
        stated += ["", f"# {FREE}", *free]
    return _script("import cpmpy as cp\n\nmodel = cp.Model()", spelling, program, declared, stated)


def ortools(problem: Problem, rules: Sequence[Rule]) -> str:
    spelling, declared = Spelling(problem, RESERVED), []
    for first in problem.arrays:
        name, shape = spelling.variables[first.variable.name], first.variable.shape
        listed = first.named or first.has_holes
        domain = "cp_model.Domain" + (
            f".from_values([{spelling.values(first)}])" if listed else str(first.ends)
        )
        make = f"int_array({domain}, {shape}" if shape else f"model.new_int_var_from_domain({domain}"
        declared.append(f"{name} = {make}, {name!r})")
    program = Program(spelling, _PYTHON | _ORTOOLS)
    stated, head = (
        program.sections(rules),
        "from ortools.sat.python import cp_model\n\nmodel = cp_model.CpModel()",
    )
    code = "\n".join([*declared, *stated, *program.preamble.functions.values()])
    for name, text in _HELPERS.items():
        head += f"\n\n\n{text}" if f"{name}(" in head + code else ""
    return _script(head, spelling, program, declared, stated)


def _script(head: str, spelling: Spelling, program: Program, declared: list[str], stated: list[str]) -> str:
    lines = [head, *(f"\n\n{text}" for text in program.preamble.functions.values()), "\n"]
    if spelling.names:
        lines += [f"{identifier} = {code}" for code, identifier in spelling.names.items()]
        pairs = (f"{spelling.names[code]}: {value!r}" for value, code in spelling.problem.codes.items())
        lines.append(f"names = {{{', '.join(pairs)}}}")
    for name, texts in program.preamble.parameters.items():
        value = str(texts.tolist()).replace("'", "")
        lines.append(f"{name} = np.array({value}, dtype=object)" if texts.ndim > 1 else f"{name} = {value}")
    pairs = (f"{name!r}: {identifier}" for name, identifier in spelling.variables.items())
    body = "\n".join([*lines, *declared, f"variables = {{{', '.join(pairs)}}}", *stated])
    imports = [line for use, line in [("math.", "import math"), ("np.", "import numpy as np")] if use in body]
    return "\n".join([f"# {TITLE}", *imports, body, ""])

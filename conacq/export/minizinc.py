"""Write a model in MiniZinc. Its solutions print as tab-separated tables, with headings and names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from conacq.export.parameters import Parameters, naming
from conacq.export.program import Program
from conacq.export.spelling import TITLE, Spelling
from conacq.export.terms import column_of
from conacq.problems.places import one_line
from conacq.problems.variables import Cell, Variable
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

# The keywords, what an export calls, and the constants and annotations of the standard library.
_RESERVED = """
    ann annotation any array bool case constraint default diff div else elseif endif enum false float
    function if in include infinity int intersect let list maximize minimize mod not of op opt output par
    predicate record satisfy set solve string subset superset symdiff test then true tuple type union var
    variant_record where xor
    abs all_different array1d concat count exists fix forall join length max min nth show sum
    add_to_output annotated_expression anti_first_fail array_check_form bounds bounds_propagation
    cache_result complete ctx_mix ctx_neg ctx_pos ctx_root debug_mode dom_w_deg domain
    domain_change_constraint NEURON_TYPE domain_propagation empty_annotation first_fail impact indomain
    indomain_interval indomain_max indomain_median indomain_middle indomain_min indomain_random
    indomain_reverse_split indomain_split indomain_split_random input_order is_defined_var is_reverse_map
    largest max_regret maybe_partial most_constrained no_cse no_output occurrence outdomain_max
    outdomain_median outdomain_min outdomain_random output_only output_var promise_commutative
    promise_ctx_antitone promise_ctx_monotone promise_total restart_none smallest value_propagation
    var_is_introduced
"""
_PREFIXES = ("mzn", "fzn")
_VALUE_NAMES = ("value_names", "output")
_FORMS = {
    **{op: f"{{}} {op} {{}}" for op in ("+", "-", "*")},
    **{name: f"{name}({{}})" for name in ("abs", "max", "min", "sum")},
    **dict.fromkeys(["", "terms", "require", "element"], "{}"),
    **{"target": "minizinc", "comment": "% {}", "constraint": "constraint {};", "forall": "forall({})({})"},
    **{"//": "{} div {}", "%": "{} mod {}", "compare": "{} {} {}", "choice": "if {} then {} else {} endif"},
    **{"and": " /\\ ", "or": " \\/ ", "not": "(not {})", "all": "forall({})", "any": "exists({})"},
    **{"for": ", {} in {}", "if": " where {}", "listed": "[{} | {}]", "different": "all_different({})"},
    **{"range": "0..{last}", "span": "{}..{last}", "whole": "..", "slice": "{0}..{2}", "len": "length({})"},
    **{"ravel": "array1d({})", "from one": "array1d({})", "join": " ++ ", "joined": "({})"},
    **{"cells": "array[int] of var int: {}", "numbers": "array[int] of int: {}", "number": "int: {}"},
    **{"function": "function var int: {}({}) =\n  {};", "predicate": "predicate {}({}) =\n  {};"},
    **{"isqrt": "floor(sqrt({}))", "distinct": "array2set({})", "guarded": 'assert({}, "{}", {})'},
    "post": "{} {} {}",
    "steps": "[nth | nth in {0}..{last} where (nth - ({0})) mod {2} == 0]",
}


class _Open(NamedTuple):
    """A parameter: its declaration, and its value on one instance."""

    name: str
    declared: str
    value: str


def write(problem: Problem, rules: Sequence[Rule], parameters: Parameters | None = None) -> str:
    spelling = Spelling(problem, _RESERVED, _PREFIXES, parameters)
    opened = [f"{each.declared}: {each.name};" for each in _open(spelling, parameters)] if parameters else []
    program = Program(spelling, _FORMS)
    stated, preamble = program.sections(rules), program.preamble
    includes = sorted({"all_different.mzn", *preamble.includes})
    lines = [f"% {TITLE}", *(f'include "{each}";' for each in includes), "", *opened]
    texts, row, column = (spelling.identifier(text, "output") for text in ("name_text", "r", "c"))
    if not parameters:
        # An enum cannot keep the numbers among the names, and MiniZinc 2.6 can crash on a count over one.
        lines += [f"int: {spelling.constant(value)} = {code};" for value, code in spelling.codes.items()]
    if problem.codes:
        lines.append(f"function string: {texts}(int: {row}) = {_name_text(spelling, row)};")
    for name, items in preamble.parameters.items():
        lines.append(_declared(items.shape, f"int: {name} = {_array(items)};"))
    for first in problem.arrays:
        name = spelling.variables[first.variable.name]
        lines.append(_declared(_shape(spelling, first), f"var {_domain(spelling, first)}: {name};"))
    lines += [*(f"\n{text}" for text in preamble.functions.values()), *stated, "", "solve satisfy;", ""]
    lines += [f"output {_table(spelling, first, texts, row, column)};" for first in problem.arrays]
    return "\n".join(lines) + "\n"


def data_file(parameters: Parameters) -> str:
    spelling = Spelling(parameters.sample, _RESERVED, _PREFIXES, parameters)
    lines = [f"{each.name} = {each.value};" for each in _open(spelling, parameters)]
    program = Program(spelling, _FORMS)
    for each in (each for each in parameters.rules if each.rule.constraints):
        program.check(each)
    return "\n".join(["% The data of one instance, exported by conacq.", *lines, ""])


def _open(spelling: Spelling, parameters: Parameters) -> Iterator[_Open]:
    problem = parameters.problem
    for first in sorted(problem.arrays, key=lambda first: first.variable.name):
        name, domain = first.variable.name, first.variable.domain
        for axis, length in enumerate(first.variable.shape):
            yield _Open(spelling.length(name, axis), "int", str(length))
        if first.named:  # The order of the names matters to a rule that lists the domain.
            yield _Open(spelling.domain(name), "array[int] of int", str([problem.codes[x] for x in domain]))
        else:
            yield _Open(spelling.domain(name), "set of int", _numbers(first))
    if names := {code: value for value, code in problem.codes.items() if isinstance(value, str)}:
        listed = f"array1d({min(names)}..{max(names)}, {_strings(names.values())})"
        yield _Open(spelling.identifier(*_VALUE_NAMES), "array[int] of string", listed)
    for text in sorted(parameters.texts):
        yield _Open(spelling.constant(text), "int", str(spelling.code(text)))
    for name, axis, text in sorted(parameters.headings):
        index = problem.notation.headings(name, axis).index(text)
        yield _Open(spelling.heading(name, axis, text), "int", str(index))
    for name, fields in parameters.fields.items():
        with naming(parameters.users[name]):
            yield from _open_data(spelling, name, fields, problem.data[name])


def _open_data(spelling: Spelling, name: str, fields: Sequence[str], value: object) -> Iterator[_Open]:
    declared = "int"
    if isinstance(value, list):
        yield _Open(length := spelling.length(name, 0), "int", str(len(value)))
        axes = np.array(spelling.problem.data[name], dtype=object).ndim
        declared = f"array[0..{length} - 1{', int' * (axes - 1)}] of int"
    for field in fields:
        items = np.frompyfunc(lambda item: str(spelling.code(item)), 1, 1)(column_of(value, field))
        yield _Open(spelling.column(name, field), declared, _array(np.asarray(items)))


def _name_text(spelling: Spelling, code: str) -> str:
    if spelling.parameters:
        names = spelling.identifier(*_VALUE_NAMES)
        return f"if {code} in index_set({names}) then {names}[{code}] else show({code}) endif"
    shown = f"{_strings(map(str, spelling.problem.codes))}[nth] | nth in 1..{len(spelling.names)}"
    return f"concat([{shown} where {list(spelling.names)}[nth] == {code}])"


def _shape(spelling: Spelling, first: Cell) -> Sequence[int | str]:
    name, shape = first.variable.name, first.variable.shape
    return [spelling.length(name, axis) for axis in range(len(shape))] if spelling.parameters else shape


def _domain(spelling: Spelling, first: Cell) -> str:
    if spelling.parameters:
        domain = spelling.domain(first.variable.name)
        return f"{{nth | nth in {domain}}}" if first.named else domain
    return f"{{{spelling.values(first)}}}" if first.named else _numbers(first)


def _numbers(first: Cell) -> str:
    return f"{{{', '.join(map(str, first.codes))}}}" if first.has_holes else "{}..{}".format(*first.ends)


def _array(texts: Any) -> str:
    listed = ", ".join(texts.flat)
    if not texts.size:
        return "[]"  # MiniZinc takes this for any number of axes.
    return f"array{texts.ndim}d({_axes(texts.shape)}, [{listed}])" if texts.ndim else listed


def _axes(shape: Sequence[int | str]) -> str:
    return ", ".join(f"0..{each - 1}" if isinstance(each, int) else f"0..{each} - 1" for each in shape)


def _declared(shape: Sequence[int | str], item: str) -> str:
    return f"array[{_axes(shape)}] of {item}" if shape else item


def _string(text: str) -> str:
    return '"' + one_line(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _strings(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_string, texts))}]"


def _table(spelling: Spelling, first: Cell, texts: str, row: str, column: str) -> str:
    """The last axis runs across the page, and the others down it."""
    variable = first.variable
    name = spelling.variables[variable.name]
    title = _string(variable.name)

    def shown(cell: str) -> str:
        return f"{texts}(fix({cell}))" if first.named else f"show({cell})"

    if not variable.shape:
        return f'[{title}, "\\t", {shown(name)}, "\\n"]'
    width = _shape(spelling, first)[-1]
    top, sides, height = _indices(spelling, first, row) if spelling.parameters else _headings(variable, row)
    cell = shown(f"array1d({name})[({row} - 1) * {width} + {column}]")
    return (
        f'[join("\\t", {top}), "\\n"] ++ [\n'
        f'  {sides} ++ "\\t" ++\n'
        f'  join("\\t", [{cell} | {column} in 1..{width}]) ++ "\\n" | {row} in 1..{height}]'
    )


def _headings(variable: Variable, row: str) -> tuple[str, str, str]:
    """The texts above a table, the text beside one of its rows, and the number of rows."""
    *down, width = variable.shape
    top = [variable.name, *(variable.heading(len(down), index) for index in range(width))]
    sides = [
        " ".join(variable.heading(axis, index) for axis, index in enumerate(at))
        for at in product(*map(range, down))
    ]
    return _strings(top), f"{_strings(sides)}[{row}]", str(len(sides))


def _indices(spelling: Spelling, first: Cell, row: str) -> tuple[str, str, str]:
    """As `_headings`, for a table of any size."""
    *down, width = map(str, _shape(spelling, first))
    top = f"[{_string(first.variable.name)}] ++ [show(nth) | nth in 0..{width} - 1]"
    sides = [
        f"show({' div '.join([f'({row} - 1)', *down[axis + 1 :]])} mod {length})"
        for axis, length in enumerate(down)
    ]
    return top, ' ++ " " ++ '.join(sides) or '""', " * ".join(down) or "1"

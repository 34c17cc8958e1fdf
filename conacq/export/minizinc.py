"""Write a model in MiniZinc. Its solutions print as tab-separated tables, with headings and names."""

from collections.abc import Iterable, Sequence
from itertools import product

from conacq.export.program import Program
from conacq.export.spelling import TITLE, Spelling
from conacq.problems.places import one_line
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

# The keywords, what an export calls, and the constants and annotations of the standard library.
_RESERVED = """
    ann annotation any array bool case constraint default diff div else elseif endif enum false float
    function if in include infinity int intersect let list maximize minimize mod not of op opt output par
    predicate record satisfy set solve string subset superset symdiff test then true tuple type union var
    where xor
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
    "post": "{} {} {}",
    "steps": "[nth | nth in {0}..{last} where (nth - ({0})) mod {2} == 0]",
}


def write(problem: Problem, rules: Sequence[Rule]) -> str:
    spelling = Spelling(problem, _RESERVED, ("mzn", "fzn"))
    program = Program(spelling, _FORMS)
    stated, preamble, names = program.sections(rules), program.preamble, spelling.names
    includes = sorted({"all_different.mzn", *preamble.includes})
    lines = [f"% {TITLE}", *(f'include "{each}";' for each in includes), ""]
    texts, row, column = (spelling.identifier(text, "output") for text in ("name_text", "r", "c"))
    if names:
        # An enum cannot keep the numbers among the names, and MiniZinc 2.6 can crash on a count over one.
        lines += [f"int: {name} = {code};" for code, name in names.items()]
        shown = f"{_strings(map(str, problem.codes))}[nth] | nth in 1..{len(names)}"
        shown += f" where {list(names)}[nth] == {row}"
        lines.append(f"function string: {texts}(int: {row}) = concat([{shown}]);")
    for name, items in preamble.parameters.items():
        value = ", ".join(items.flat)
        value = f"array{items.ndim}d({_axes(items.shape)}, [{value}])" if items.ndim else value
        lines.append(_declared(items.shape, f"int: {name} = {value};"))
    for first in problem.arrays:
        domain = (
            f"{{{spelling.values(first)}}}"
            if first.named or first.has_holes
            else "{}..{}".format(*first.ends)
        )
        lines.append(
            _declared(first.variable.shape, f"var {domain}: {spelling.variables[first.variable.name]};")
        )
    lines += [*(f"\n{text}" for text in preamble.functions.values()), *stated, "", "solve satisfy;", ""]
    lines += [f"output {_table(spelling, first, texts, row, column)};" for first in problem.arrays]
    return "\n".join(lines) + "\n"


def _axes(shape: Sequence[int]) -> str:
    return ", ".join(f"0..{length - 1}" for length in shape)


def _declared(shape: Sequence[int], item: str) -> str:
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
    *down, width = variable.shape
    top = [variable.name, *(variable.heading(len(down), index) for index in range(width))]
    sides = [
        " ".join(variable.heading(axis, index) for axis, index in enumerate(at))
        for at in product(*map(range, down))
    ]
    cell = shown(f"array1d({name})[({row} - 1) * {width} + {column}]")
    return (
        f'[join("\\t", {_strings(top)}), "\\n"] ++ [\n'
        f'  {_strings(sides)}[{row}] ++ "\\t" ++\n'
        f'  join("\\t", [{cell} | {column} in 1..{width}]) ++ "\\n" | {row} in 1..{len(sides)}]'
    )

"""Write a model in MiniZinc. Its solutions print as tab-separated tables, with headings and names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING

from conacq.constraints import Tally
from conacq.describe import one_line
from conacq.export.spelling import TITLE, Spelling, operand, subscripts
from conacq.export.statements import Distinct, Statement, comparisons, sections
from conacq.problems.expression import Expr
from conacq.problems.variables import Cell

if TYPE_CHECKING:
    from conacq.model import Model

# The keywords, what an export calls, and the constants and annotations of the standard library.
_RESERVED = """
    ann annotation any array bool case constraint default diff div else elseif endif enum false float
    function if in include infinity int intersect let list maximize minimize mod not of op opt output par
    predicate record satisfy set solve string subset superset symdiff test then true tuple type union var
    where xor
    abs all_different array1d concat count fix join max min show sum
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
_LOGIC = {"and": " /\\ ", "or": " \\/ "}
_DIVISIONS = {"//": " div ", "%": " mod "}


def write(model: "Model") -> str:
    spelling = Spelling(model.problem, _RESERVED.split(), ("mzn", "fzn"))
    enum, texts = spelling.fresh("Name"), spelling.fresh("name_text")
    lines = [f"% {TITLE}", 'include "all_different.mzn";', 'include "count_fn.mzn";', ""]
    if spelling.names:
        lines.append(f"enum {enum} = {{{', '.join(spelling.names.values())}}};")
        lines.append(f"array[{enum}] of string: {texts} = {_strings(map(str, model.problem.codes))};")
    lines += [_declaration(spelling, first, enum) for first in spelling.arrays]
    for text, statements in sections(model):
        lines += ["", f"% {text}"]
        lines += [f"constraint {part};" for each in statements for part in _statement(spelling, each)]
    lines += ["", "solve satisfy;", ""]
    row, column = spelling.fresh("r"), spelling.fresh("c")
    lines += [f"output {_table(spelling, first, texts, row, column)};" for first in spelling.arrays]
    return "\n".join(lines) + "\n"


def _string(text: str) -> str:
    return '"' + one_line(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _strings(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_string, texts))}]"


def _declaration(spelling: Spelling, first: Cell, enum: str) -> str:
    variable = first.variable
    if isinstance(variable.domain, range):
        domain = f"{variable.domain[0]}..{variable.domain[-1]}"
    elif first.named and len(first.codes) == len(spelling.names):
        domain = enum
    else:
        domain = f"{{{', '.join(spelling.constant(first, code) for code in first.codes.tolist())}}}"
    axes = ", ".join(f"0..{length - 1}" for length in variable.shape)
    return f"{f'array[{axes}] of ' * bool(axes)}var {domain}: {spelling.variables[variable.name]};"


def _operation(expr: Expr, args: list[str]) -> str | None:
    if expr.op in _LOGIC:
        return f"({_LOGIC[expr.op].join(args)})"
    if expr.op in _DIVISIONS:
        return f"({_DIVISIONS[expr.op].join(map(operand, expr.args, args))})"
    if expr.op == "not":
        return f"(not ({args[0]}))"
    return f"{expr.op}([{', '.join(args)}])" if expr.op in ("min", "max") else None


def _array(spelling: Spelling, cells: Sequence[Cell]) -> str:
    at = subscripts(cells, "..", lambda span: f"{span[0]}..{span[-1]}")
    if at is None:
        return spelling.listed(cells)
    variable = cells[0].variable
    text = spelling.variables[variable.name] if set(at) == {".."} else spelling.indexed(variable, at)
    return text if sum(".." in part for part in at) == 1 else f"array1d({text})"


def _statement(spelling: Spelling, statement: Statement) -> Iterator[str]:
    match statement:
        case Distinct(terms, cells):
            listed = f"[{', '.join(spelling.infix(term, _operation) for term in terms)}]"
            yield f"all_different({_array(spelling, cells) if cells else listed})"
        case Tally():
            yield from (f"{_total(spelling, statement)} {op} {bound}" for op, bound in comparisons(statement))
        case Expr():
            yield spelling.infix(statement, _operation)


def _total(spelling: Spelling, tally: Tally) -> str:
    if tally.counted is None:
        return f"sum({_array(spelling, tally.cells)})"
    code = tally.counted.value
    able = [cell for cell in tally.cells if code in cell.codes]
    kinds = [cells for named in (True, False) if (cells := [cell for cell in able if cell.named == named])]
    counts = [f"count({_array(spelling, cells)}, {spelling.constant(cells[0], code)})" for cells in kinds]
    return " + ".join(counts) or "0"


def _table(spelling: Spelling, first: Cell, texts: str, row: str, column: str) -> str:
    """The last axis runs across the page, and the others down it."""
    variable = first.variable
    name = spelling.variables[variable.name]
    title = _string(variable.name)

    def shown(cell: str) -> str:
        return f"{texts}[fix({cell})]" if first.named else f"show({cell})"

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

"""Write a model in XCSP3-core, which has integers only: a note on each variable gives its names' numbers."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conacq.constraints import Tally
from conacq.describe import one_line
from conacq.export.spelling import CPMPY_PREFIXES, CPMPY_WORDS, TITLE, Spelling, subscripts
from conacq.export.statements import Distinct, Statement, comparisons, sections, with_free_cells
from conacq.problems.expression import Expr
from conacq.problems.variables import Cell

if TYPE_CHECKING:
    from conacq.model import Model

_RESERVED = """
    neg abs add sub mul div mod sqr pow min max dist lt le ge gt ne eq set in notin not and or xor iff imp if
    card union inter diff sdiff hull djoint subset subseq supseq supset convex PI E fdiv fmod sqrt nroot exp
    ln log sin cos tan asin acos atan sinh cosh tanh others
"""
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "//": "div", "%": "mod"}
_OPERATORS |= {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def write(model: "Model") -> str:
    spelling = Spelling(model.problem, (_RESERVED + CPMPY_WORDS).split(), CPMPY_PREFIXES)
    instance = Element("instance", format="XCSP3", type="CSP")
    SubElement(instance, "variables").extend([_declaration(spelling, first) for first in spelling.arrays])
    constraints = SubElement(instance, "constraints")
    for text, statements in with_free_cells(model, sections(model)):
        block = SubElement(constraints, "block", note=text)
        block.extend([element for each in statements for element in _statement(spelling, each)])
    indent(instance)
    # Character references keep it valid whatever encoding it is saved in.
    return f"<!-- {TITLE} -->\n{tostring(instance, encoding='us-ascii').decode()}\n"


def _element(tag: str, text: str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = f" {text} "
    return element


def _declaration(spelling: Spelling, first: Cell) -> Element:
    variable, codes = first.variable, first.codes.tolist()
    attributes = {"id": spelling.variables[variable.name]}
    if variable.shape:
        attributes["size"] = "".join(f"[{length}]" for length in variable.shape)
    if first.named:
        legend = ", ".join(f"{code} = {spelling.problem.value(first, code)}" for code in codes)
        attributes["note"] = one_line(f"{variable.name}: {legend}")
    elif attributes["id"] != variable.name:
        attributes["note"] = one_line(variable.name)
    dense = 0 < codes[-1] - codes[0] < len(codes)
    domain = f"{codes[0]}..{codes[-1]}" if dense else " ".join(map(str, codes))
    return _element("array" if variable.shape else "var", domain, **attributes)


def _cells(spelling: Spelling, cells: Sequence[Cell]) -> str:
    at = subscripts(cells, "", lambda span: f"{span[0]}..{span[-1]}")
    if at is None:
        return " ".join(spelling.indexed(cell.variable, cell.indices, "][") for cell in cells)
    return spelling.indexed(cells[0].variable, at, "][")


def _term(spelling: Spelling, expr: Expr) -> str:
    if expr.op == "cell":
        return _cells(spelling, [spelling.problem.cells[expr.value]])
    if not expr.args:
        return str(expr.value)
    return f"{_OPERATORS.get(expr.op, expr.op)}({','.join(_term(spelling, arg) for arg in expr.args)})"


def _statement(spelling: Spelling, statement: Statement) -> Iterator[Element]:
    match statement:
        case Distinct(terms, cells):
            listed = " ".join(_term(spelling, term) for term in terms)
            yield _element("allDifferent", _cells(spelling, cells) if cells else listed)
        case Tally(cells, counted):
            for op, bound in comparisons(statement):
                element = Element("sum" if counted is None else "count")
                element.append(_element("list", _cells(spelling, cells)))
                if counted is not None:
                    element.append(_element("values", str(counted.value)))
                element.append(_element("condition", f"({_OPERATORS[op]},{bound})"))
                yield element
        case Expr():
            yield _element("intension", _term(spelling, statement))

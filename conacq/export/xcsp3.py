"""Write a model in XCSP3-core, which has integers only: a note on each variable gives its names' numbers."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conacq.export.ground import FREE, free_cells, statements
from conacq.export.spelling import CPMPY_WORDS, TITLE, Spelling
from conacq.problems.expression import COMPARE, Expr
from conacq.problems.places import box, one_line
from conacq.problems.variables import Cell
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule

_RESERVED = """
    neg abs add sub mul div mod sqr pow min max dist lt le ge gt ne eq set in notin not and or xor iff imp if
    card union inter diff sdiff hull djoint subset subseq supseq supset convex PI E fdiv fmod sqrt nroot exp
    ln log sin cos tan asin acos atan sinh cosh tanh others
"""
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "//": "div", "%": "mod"}
_OPERATORS |= {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_GLOBALS = {"+": "sum", "min": "minimum", "max": "maximum"}


def write(problem: Problem, rules: Sequence[Rule]) -> str:
    spelling = Spelling(problem, _RESERVED + CPMPY_WORDS)
    instance = Element("instance", format="XCSP3", type="CSP")
    SubElement(instance, "variables").extend([_declaration(spelling, first) for first in problem.arrays])
    constraints = SubElement(instance, "constraints")
    sections = [(str(rule), statements(problem, rule.constraints)) for rule in rules]
    for text, stated in [*sections, (FREE, free_cells(problem, grounding(rules)))]:
        if elements := [_statement(spelling, each) for each in stated]:
            SubElement(constraints, "block", note=text).extend(elements)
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


def _terms(spelling: Spelling, terms: Sequence[Expr]) -> str:
    """Some terms in any order, as a slice if they are one."""
    cells = [spelling.problem.cells[term.value] for term in set(terms) if term.op == "cell"]
    if len(cells) < len(terms) or (spans := box(cells)) is None:
        return " ".join(_term(spelling, term) for term in terms)
    axes = zip(spans, cells[0].variable.shape, strict=True)
    at = (s[0] if len(s) == 1 else "" if len(s) == length else f"{s[0]}..{s[-1]}" for s, length in axes)
    return spelling.variables[cells[0].variable.name] + "".join(f"[{part}]" for part in at)


def _term(spelling: Spelling, expr: Expr) -> str:
    if not expr.args:
        return _terms(spelling, [expr]) if expr.op == "cell" else str(expr.value)
    return f"{_OPERATORS.get(expr.op, expr.op)}({','.join(_term(spelling, arg) for arg in expr.args)})"


def _statement(spelling: Spelling, statement: Expr) -> Element:
    match statement:
        case Expr("AllDifferent", terms):
            return _element("allDifferent", _terms(spelling, terms))
        case Expr(op, (Expr(kind, terms), bound)) if op in COMPARE and kind in _GLOBALS and not bound.args:
            if all(term.op == "cell" for term in terms):
                element = Element(_GLOBALS[kind])
                element.append(_element("list", _terms(spelling, terms)))
                element.append(_element("condition", f"({_OPERATORS[op]},{_term(spelling, bound)})"))
                return element
    return _element("intension", _term(spelling, statement))

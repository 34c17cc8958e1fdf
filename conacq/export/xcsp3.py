"""Write a model in XCSP3-core, which has integers only: a note on each variable gives its names' numbers."""

from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from conacq.export.listing import Listing
from conacq.export.lists import is_fixed
from conacq.export.python import CPMPY_WORDS
from conacq.export.spelling import TITLE, need
from conacq.export.translation import COMMON
from conacq.formulas.term import COMPARE, Term, node
from conacq.problems.places import one_line

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "//": "div", "%": "mod"}
_OPERATORS |= {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_OPERATORS |= {op: op for op in ("neg", "abs", "min", "max", "and", "or", "not")}
_TOTALS = {"sum": "sum", "+": "sum", "least": "minimum", "most": "maximum"}
_TOTALS |= {"min": "minimum", "max": "maximum"}
FORMS = COMMON | {
    **{op: f"{word}({{all}})" for op, word in _OPERATORS.items()},
    **{"target": "xcsp3", "True": "1", "False": "0", "post": "<intension> {} </intension>", "comma": ","},
    **{"list": "{all}", "list comma": " ", "index comma": "][", "whole": "", "slice": "{0}..{2}"},
    "if": "add(mul({0},{1}),mul(not({0}),{2}))",  # CPMpy cannot solve an instance that has XCSP3's own.
    "reserved": f"""{" ".join(_OPERATORS.values())} {CPMPY_WORDS} sqr dist set in notin iff imp if card union
        inter diff sdiff hull djoint subset subseq supseq supset convex PI E fdiv fmod sqrt nroot exp ln log
        sin cos tan asin acos atan sinh cosh tanh others""",
}


class XmlListing(Listing):
    """A listing whose lines are the elements of XCSP3."""

    def statement(self, term: Term) -> list[str]:
        """A bound on a total has an element of its own. Few of the global constraints take terms."""
        match term:
            case Term("native", lists, _, template):
                need(not all(map(is_fixed, lists)))
                terms = [item for own in lists if own.op == "list" and not is_fixed(own) for item in own.args]
                need(all(k.op == "path" or ("allDifferent" in template and not is_fixed(k)) for k in terms))
            case Term(op, (total, Term("int" | "path") as bound)) if op in COMPARE and total.op in _TOTALS:
                items = node("list", *total.args) if total.args[1:] else total.args[0]
                if items.op != "list" or (items.args[2:] and not any(map(is_fixed, items.args))):
                    tag = _TOTALS[total.op]
                    test = f"<condition> ({_OPERATORS[op]},{self.text(bound)}) </condition>"
                    return [f"<{tag}><list> {self.text(items)} </list>{test}</{tag}>"]
        return super().statement(term)


def write(listing: XmlListing) -> str:
    """An instance with a block for each rule."""
    instance = Element("instance", format="XCSP3", type="COP" if listing.sense else "CSP")
    variables, constraints = SubElement(instance, "variables"), SubElement(instance, "constraints")
    for array in listing.problem.arrays:
        name, codes = listing.spelling.variables[array.name], array.codes.tolist()
        declared = SubElement(variables, "array" if array.shape else "var", id=name)
        is_dense = 0 < codes[-1] - codes[0] < len(codes)
        declared.text = f" {codes[0]}..{codes[-1]} " if is_dense else f" {' '.join(map(str, codes))} "
        if array.shape:
            declared.set("size", "".join(f"[{length}]" for length in array.shape))
        if array.named:
            legend = ", ".join(f"{code} = {listing.problem.values[code]}" for code in codes)
            declared.set("note", one_line(f"{array.name}: {legend}"))
        elif name != array.name:
            declared.set("note", one_line(array.name))
        if not listing.mentioned.issuperset(array.grid.flat):
            lines = listing.required(node(">=", node("sum", [array.at()]), codes[0] * array.grid.size))
            listing.sections.append((["always true: it makes the solver fill the free cells"], lines))
    for (note,), lines in listing.sections:
        SubElement(constraints, "block", note=one_line(note)).extend(list(map(fromstring, lines)))
    if listing.sense:
        SubElement(SubElement(instance, "objectives"), listing.sense).text = f" {listing.objective} "
    indent(instance)
    # Character references keep it valid whatever encoding it is saved in.
    return f"<!-- {TITLE} -->\n{tostring(instance, encoding='us-ascii').decode()}\n"

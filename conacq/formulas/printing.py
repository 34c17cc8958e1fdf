"""The printer of formulas."""

import keyword
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from conacq.formulas.term import COMPARE, NEGATED, POSITIONS, SLOTS, Term, split

_PRECEDENCE = {"if": 0, "or": 1, "and": 2, "not": 3, **dict.fromkeys(NEGATED, 4), "+": 5, "-": 5, "neg": 7}
_PRECEDENCE |= dict.fromkeys(("*", "//", "%"), 6)
_TIGHTEST = 9
_LONGEST_SUM = 8  # A longer one is written as a list, which keeps it inside the parser's limit on depth.


def is_identifier(name: str) -> bool:
    """Whether Python reads a name back as it is."""
    return name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)


def printed(term: Term) -> str:
    """The text that the parser reads back as the same formula."""
    return _Printer(is_plain=False).formula(term)


def plainly(term: Term) -> str:
    """A term for a sentence, with indices written closely, and names and headings without their quotes."""
    return _Printer(is_plain=True).formula(term)


def links(term: Term) -> Sequence[Term]:
    """The comparisons of a chain such as ``1 <= x <= 5``, or nothing if the term is no chain."""
    if term.op != "and" or not all(part.op in COMPARE for part in term.args):
        return ()
    return term.args if all(a.args[1] == b.args[0] for a, b in pairwise(term.args)) else ()


class _Printer(NamedTuple):
    is_plain: bool

    def formula(self, term: Term) -> str:
        """A whole formula, whose loops need no brackets."""
        statement, clauses = split(term)
        return " ".join([self.text(statement), *map(self.clause, clauses)])

    def text(self, term: Term) -> str:
        """A part of a formula."""
        op, args = term.op, term.args
        match op:
            case "int" | "bool":
                return str(term.value)
            case "text":
                return repr(term.text)
            case "var":
                return term.text
            case "ref":
                return term.text if self.is_plain or is_identifier(term.text) else repr(term.text)
            case "cell":
                return SLOTS[term.value] if term.value < len(SLOTS) else f"x{term.value}"
            case "position":
                return POSITIONS[term.value]
            case "none":
                return ""
            case "slice":
                return ":".join(map(self.text, args)).removesuffix(":")
            case "index" if self.is_plain:
                keys = ",".join(map(self.key, args[1:]))
                return self.operand(args[0], _TIGHTEST) + (f"[{keys}]" if args[1:] else "")
            case "index" | "element":
                return f"{self.operand(args[0], _TIGHTEST)}[{self.items(args[1:]) or '()'}]"
            case "field":
                field = f".{term.text}" if is_identifier(term.text) else f"[{term.text!r}]"
                return self.operand(args[0], _TIGHTEST) + field
            case "list":
                return f"[{self.items(args)}]"
            case "for":
                return f"[{self.formula(term)}]"
            case "+" if len(args) > _LONGEST_SUM:
                return f"sum([{self.items(args)}])"
        if op in _PRECEDENCE:
            return self.operation(term)
        return f"{op}({self.formula(args[0]) if len(args) == 1 else self.items(args)})"

    def key(self, key: Term) -> str:
        """An index in a sentence."""
        if key.op == "text":
            # A heading keeps its quotes where it could be taken for an index or a loop variable.
            is_unclear = key.text.lstrip("-").isdecimal() or (len(key.text) == 1 and key.text.islower())
            return repr(key.text) if is_unclear else key.text
        text = self.text(key)
        return text if "'" in text else text.replace(" + ", "+").replace(" - ", "-").replace(" * ", "*")

    def items(self, terms: Sequence[Term]) -> str:
        """Some terms with commas between them."""
        return ", ".join(map(self.text, terms))

    def operand(self, term: Term, least: int) -> str:
        """A term, in brackets unless it binds with at least that precedence."""
        inner = 4 if links(term) else _PRECEDENCE.get(term.op, _TIGHTEST)
        return self.text(term) if inner >= least else f"({self.text(term)})"

    def operation(self, term: Term) -> str:
        """An operator with its operands."""
        op, args, own = term.op, term.args, _PRECEDENCE[term.op]
        if chain := links(term):
            return self.operand(chain[0].args[0], 5) + "".join(
                f" {link.op} {self.operand(link.args[1], 5)}" for link in chain
            )
        match op:
            case "neg":
                return f"-{self.operand(args[0], own + 1)}"
            case "not":
                return f"not {self.operand(args[0], own + 1)}"
            case "if":
                return f"{self.operand(args[1], 1)} if {self.operand(args[0], 1)} else {self.text(args[2])}"
        first = self.operand(args[0], own + (own <= 4))
        return f" {op} ".join([first, *(self.operand(arg, own + 1) for arg in args[1:])])

    def clause(self, clause: Term) -> str:
        """A loop or a guard."""
        if clause.op == "guard":
            return f"if {self.operand(clause.args[0], 1)}"
        target, source = clause.args
        names = self.items(target.args) if len(target.args) > 1 else self.text(target)
        return f"for {names} in {self.operand(source, 1)}"

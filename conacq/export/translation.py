"""Write the plain form of a formula by a target's table of forms.

A form is the bare symbol of an operator, or a template of the operands in which ``{all}`` is all of them. One
whose name starts with "fixed" serves where Python can work it out, and one with "post" is a whole statement.
"""

from collections.abc import Sequence
from itertools import chain, count

from conacq.export.lists import axes, is_fixed, sequence
from conacq.export.spelling import Source, Spelling, need
from conacq.formulas.algebra import plus
from conacq.formulas.term import NEGATED, WHOLE, Term, joined, node, split

COMMON = {
    **{"+": "+", "-": "-", "neg": "-{}", "comma": ", ", "list": "[{all}]", "set": "{{{all}}}"},
    **{"index": "{}[{}]", "first": "0", "flat": "{}", "sequence": "{}", "domain": "{}", "prefixes": "IV BV"},
}
_RANKS = {"or": 1, "and": 1, **dict.fromkeys(NEGATED, 2), "+": 3, "-": 3, "neg": 3, "*": 4, "//": 4, "%": 4}
_TIGHTEST = 5
_DEEPEST = 20  # Python refuses so many nested loops.
_LONGEST_SUM = 8  # A longer one is written as a list, since Python's compiler limits the depth of a term.


class Translator:
    """It notes what its text relies on: `arrays`, with their numbers of axes, `functions` and `includes`."""

    def __init__(self, spelling: Spelling) -> None:
        self.spelling, self.forms, self.problem = spelling, spelling.forms, spelling.problem
        self.arrays, self.functions, self.includes = dict[Source, int](), dict[str, str](), set[str]()
        self._bound: dict[Term, str] = {}

    def lines(self, statements: Sequence[Term], clauses: Sequence[Term]) -> list[str]:
        """The lines that require some statements on each turn of some clauses."""
        self._bound = {}
        heads = self._heads(clauses)
        if "forall" in self.forms and heads:
            return [self.forms["forall"].format(_joined(heads), self.text(joined("and", statements)))]
        need(len(heads) < _DEEPEST)
        lines = [*(f"{head.strip()}:" for head in heads), *chain(*map(self.statement, statements))]
        return ["    " * min(place, len(heads)) + line for place, line in enumerate(lines)]

    def statement(self, term: Term) -> list[str]:
        """The lines that require a condition."""
        if term.op == "and" and not any(map(is_fixed, term.args)):
            return [line for part in term.args for line in self.statement(part)]
        if f"post {term.op}" in self.forms and not (term.op == "or" and any(map(is_fixed, term.args))):
            return self._filled(f"post {term.op}", term.args, 3).splitlines()
        if term.op in ("native", "guarded") and "forall" not in self.forms:
            return self.text(term).split("\n")
        return [self._filled("post", [term])]

    def text(self, term: Term, least: int = 0) -> str:
        """A value or a list, in brackets if it binds less tightly than `least`."""
        match term:
            case Term("int" | "text" as op):
                return self.spelling.constant(term.value if op == "int" else term.text)
            case Term("bool"):
                return self.forms[str(bool(term.value))]
            case Term("var" | "cell" | "name"):
                return self._bound.get(term, term.text)
            case Term("path"):
                return self._path(term)
            case Term("for"):
                return self._comprehension(term, self.forms.get("comprehension", ""))
            case Term(op, (Term("for") as items,)) if f"{op} over" in self.forms:
                return self._comprehension(items, self.forms[f"{op} over"])
            case Term("range" | "slice" as op, (start, stop)):
                name = f"{op} from 0" if start == Term("int") and f"{op} from 0" in self.forms else op
                return self._filled(name, [start, stop, plus(stop, -1)], 3)
            case Term("range", ends):
                return self._filled("steps", ends)
            case Term("members" | "distinct", (items,)):
                if items.op in ("list", "range"):
                    return self._filled("set", items.args) if items.op == "list" else self.text(items)
                return self._filled("distinct", [sequence(items) if items.op == "flat" else items])
            case Term("element", (items, key)):
                return self._indexed(self.text(items), [plus(key, int(self.forms["first"]))])
            case Term("+", parts) if len(parts) > _LONGEST_SUM and "sum" in self.forms:
                return self.text(node("sum", parts))
            case Term("native", arguments, (native, fields), template):
                self.includes.update(native.includes)
                return template.format(**dict(zip(fields, map(self.text, arguments), strict=True)))
            case Term("function" | "predicate", arguments):
                return f"{self._function(term)}({', '.join(map(self.text, arguments))})"
        return self._operation(term, least)

    def _operation(self, term: Term, least: int) -> str:
        op, args, rank = term.op, term.args, _RANKS.get(term.op, 0)
        fixed = list(map(is_fixed, args[:1] if op == "if" else args))
        is_known = op == "len" or (any(fixed) if op in ("*", "and", "or") else all(fixed))
        name = f"fixed {op}" if is_known and f"fixed {op}" in self.forms else op
        if name in ("fixed and", "fixed or") and not all(fixed):
            # An operand without cells may guard an index in another, so Python tests it first.
            args = (*filter(is_fixed, args), joined(op, [arg for arg in args if not is_fixed(arg)]))
        need(form := self.forms.get(name, ""))
        if "{" in form:
            is_bare = op in ("neg", "not in") or " * " in form  # The template leaves an operand unenclosed.
            text = self._filled(name, args, _TIGHTEST if is_bare else 0)
            return f"({text})" if form[0] == "-" and least > rank else text
        texts = []
        for place, arg in enumerate(args):
            # Arithmetic groups from the left, and `and` or `or` needs no brackets inside itself.
            is_chained = arg.op == op if op in ("and", "or") else op not in NEGATED and place == 0
            texts.append(self.text(arg, rank if is_chained else rank + 1))
        text = f" {form} ".join(texts)
        return f"({text})" if rank < least else text

    def _filled(self, name: str, args: Sequence[Term], least: int = 0) -> str:
        need(name in self.forms)
        texts = [self.text(arg, least) for arg in args]
        comma = self.forms.get(f"{name} comma", self.forms["comma"])
        return self.forms[name].format(*texts, all=comma.join(texts))

    def _path(self, path: Term) -> str:
        source, keys = path.value, path.args
        if source.is_cells and source.column:
            self.arrays[self.spelling.past(source.name)] = len(keys)
        if not source.is_argument and self.arrays.get(source, -1) < len(keys):
            need(source.is_cells or all(isinstance(item, int | str) for item in source.items.flat))
            self.arrays[source] = len(keys)
        if not keys or (set(keys) == {WHOLE} and "for" in self.forms):
            return self.spelling.array(source)
        need(all(map(is_fixed, keys)) or not axes(path))
        return self._indexed(self.spelling.array(source), keys)

    def _indexed(self, array: str, keys: Sequence[Term]) -> str:
        need(form := self.forms.get("index" if all(map(is_fixed, keys)) else "lookup", ""))
        texts = (self.forms["whole"] if key == WHOLE else self.text(key) for key in keys)
        return form.format(array, self.forms.get("index comma", ", ").join(texts))

    def _comprehension(self, items: Term, form: str) -> str:
        need(form)
        outer, (item, clauses) = dict(self._bound), split(items)
        heads = _joined(self._heads(clauses))
        text, self._bound = self.text(item), outer
        return form.format(text, heads)

    def _heads(self, clauses: Sequence[Term]) -> list[str]:
        """The text of each clause. A loop variable gets an identifier that hides no other."""
        heads: list[str] = []
        for place, clause in enumerate(clauses):
            if clause.op == "guard":
                need(is_fixed(clause))
                form = "guard" if clauses[place - 1].op == "loop" else "and guard"
                heads.append(self._filled(form, clause.args, 2))
            else:
                wishes = chain([clause.args[0].text], "ijk", map("k{}".format, count(2)))
                names = map(self.spelling.identifier, wishes)
                self._bound[clause.args[0]] = next(k for k in names if k not in self._bound.values())
                heads.append(self._filled("for", clause.args))
        return heads

    def _function(self, call: Term) -> str:
        """The identifier of a function, which is then among the `functions`."""
        (*parameters, body), outer = call.value, self._bound
        self._bound = {own: self.spelling.identifier(own.text) for own in parameters if own.op == "var"}
        sorts = ["number" if k.op == "var" else "numbers" if is_fixed(k) else "cells" for k in parameters]
        declared = ", ".join(self._filled(sort, [own]) for sort, own in zip(sorts, parameters, strict=True))
        text, self._bound = self.text(body), outer
        name = self.spelling.identifier(call.text, text)
        self.functions[name] = self.forms[call.op].format(name, declared, text)
        return name


def _joined(heads: Sequence[str]) -> str:
    return "".join(heads).lstrip(", ")

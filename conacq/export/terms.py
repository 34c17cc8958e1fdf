"""Translate the terms and loops of a formula, by a target's table of `forms`.

The interpreter gives the values of each part on every turn of the loops around it. They show whether the part
depends on cells, and whether the target would read it as Python does. If not, `InputError` is raised.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from conacq.errors import InputError
from conacq.export.spelling import Spelling
from conacq.export.trees import by_index, filled, loops_in, names_in, plus, rank, simpler, substituted, truth
from conacq.problems.expression import DIVISIONS, Expr
from conacq.problems.interpreter import OPERATORS, Scope
from conacq.problems.portable import interval


@dataclass
class Preamble:
    """What the statements rely on. A parameter is an array of texts, with no axis if it is a scalar."""

    parameters: dict[str, Any] = field(default_factory=dict)
    functions: dict[str, str] = field(default_factory=dict)
    includes: set[str] = field(default_factory=set)


class NoTurnsError(InputError):
    """A part of a formula is never reached, so nothing shows how to translate it."""


def need(condition: object) -> None:
    if not condition:
        raise InputError("the target can state it only one constraint at a time")


def column_of(value: Any, field: str) -> Any:
    """Some data as an array. Records become an array for each field, since MiniZinc has none."""
    table = np.array(value, dtype=object)
    items = [item.get(field) if isinstance(item, dict) else item for item in table.flat]
    need(all(isinstance(item, int | str) for item in items))
    return np.array(items, dtype=object).reshape(table.shape)


def _shape(value: object) -> tuple[int, ...]:
    return (len(value), *_shape(next(iter(value), None))) if isinstance(value, list) else ()


@dataclass
class Terms:
    spelling: Spelling
    forms: Mapping[str, str]
    preamble: Preamble
    turns: Sequence[Scope]

    def __post_init__(self) -> None:
        if not self.turns:
            raise NoTurnsError(
                "a part of it does not apply on this instance, so start from one where it does"
            )
        self._notation, self._ends = self.spelling.problem.notation, self.spelling.problem.ends
        self._spare = ast.Name(f"k {len(self.turns[0])}")  # No formula can have a name with a space.
        self._known: dict[ast.expr, list[Any]] = {}

    def loops(self, body: ast.expr, loops: Sequence[ast.comprehension]) -> tuple[list[str], ast.expr, Self]:
        """The heads of some loops and of their tests, the body in their terms, and a translator for it."""
        if not loops:
            return [], body, self
        loop, *rest = loops
        if self._is_nested(loop.iter):
            rebound = names_in(*(each.target for each in loops_in(body, *rest)))
            need(rebound.isdisjoint(names_in(loop.iter)))
            indexed, bound = by_index(loop, self._spare.id)
            return self.loops(substituted(body, bound), indexed + [substituted(x, bound) for x in rest])
        need((name := ast.unparse(loop.target)) not in self.turns[0])
        heads = [self._form("for", self.spelling.identifier(name), self._source(loop.iter))]
        plain = [ast.comprehension(loop.target, loop.iter, [], 0)]
        inner = replace(self, turns=[own for turn in self.turns for own in self._notation.turns(plain, turn)])
        if loop.ifs:
            test = ast.BoolOp(ast.And(), loop.ifs) if loop.ifs[1:] else truth(loop.ifs[0])
            heads, inner = [*heads, self._form("if", inner._term(test, 0))], inner._where(test, True)
        more, body, inner = inner.loops(body, rest)
        return heads + more, body, inner

    def _values(self, tree: ast.expr) -> list[Any]:
        if tree not in self._known:
            self._notation.steps = 0
            read = self._notation.condition if isinstance(tree, ast.BoolOp) else self._notation.value
            self._known[tree] = [read(tree, turn) for turn in self.turns]
        return self._known[tree]

    def _where(self, test: ast.expr, outcome: bool) -> Self:
        pairs = zip(self.turns, self._values(test), strict=True)
        return replace(self, turns=[turn for turn, value in pairs if bool(value) == outcome])

    def _is_fixed(self, tree: ast.expr) -> bool:
        return not any(isinstance(item, Expr) for item in self._notation.items(self._values(tree)))

    def _is_nested(self, tree: ast.expr) -> bool:
        return any(isinstance(item, list | dict) for items in self._values(tree) for item in items)

    def _least(self, tree: ast.expr) -> int:
        return min(interval(self._notation.term(value), self._ends)[0] for value in self._values(tree))

    def _form(self, name: str, *parts: str, fixed: bool = False, **fields: str) -> str:
        form = self.forms.get(f"fixed {name}" if fixed else name, self.forms.get(name))
        need(form)
        return str(form).format(*parts, **fields)

    def _term(self, tree: ast.expr, least_rank: int = 0) -> str:
        """A single value, in parentheses if it binds less tightly than `least_rank`."""
        need(not any(isinstance(value, list | dict) for value in self._values(tree)))
        tree = simpler(tree, self._spare) or tree
        return f"({self._bare(tree)})" if rank(tree) < least_rank else self._bare(tree)

    def _bare(self, tree: ast.expr) -> str:
        match tree:
            case ast.Constant(int(value) | str(value)) if self._values(tree)[0] == value:
                return self._constant(value)
            case ast.Compare(left, [op], [right]) if type(op) in OPERATORS:
                sides = {type(value) for value in self._values(left) + self._values(right)}
                need(not {int, str} <= sides)  # A name is no number, whatever its code.
                parts = self._term(left, 1), OPERATORS[type(op)], self._term(right, 1)
                return self._form("compare", *parts, fixed=Expr not in sides)
            case ast.BinOp(left, op, right):
                symbol, fixed = OPERATORS[type(op)], [self._is_fixed(left), self._is_fixed(right)]
                need(symbol not in DIVISIONS or (self._least(left) >= 0 and self._least(right) > 0))
                linear = any(fixed) if symbol == "*" else all(fixed)
                texts = self._term(left, rank(tree)), self._term(right, rank(tree) + 1)
                return self._form(symbol, *texts, fixed=linear)
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{self._term(operand, 4)}"
            case ast.UnaryOp(ast.Not(), operand):
                return self._form("not", self._term(truth(operand), 4), fixed=self._is_fixed(operand))
            case ast.BoolOp(op, operands):
                return self._logic(op, list(map(truth, operands)))
            case ast.IfExp(test, then, otherwise):
                texts = self._where(test, True)._term(then, 1), self._where(test, False)._term(otherwise, 1)
                return self._form("choice", self._term(truth(test), 1), *texts)
            case ast.Call(ast.Name("abs"), [operand]):
                return self._form("abs", self._term(operand), fixed=self._is_fixed(operand))
            case ast.Call(ast.Name("isqrt"), [operand]):
                return self._form("isqrt", self._term(operand))
            case ast.Call(ast.Name("len"), [items]):
                return self._length(items)
            case ast.Call(ast.Name("all" | "any" as name), [items]):
                if not isinstance(items, ast.ListComp | ast.GeneratorExp):
                    items = filled("[k for k in flat(x)]", k=self._spare, x=items)
                tests = ast.ListComp(truth(items.elt), items.generators)
                return self._form(name, self._flat(tests), fixed=self._is_fixed(tests))
            case ast.Call(ast.Name("sum" | "min" | "max" as name), arguments):
                return self._form(name, self._flat(ast.List(arguments)), fixed=self._is_fixed(tree))
        return self._selected(tree)

    def _length(self, items: ast.expr) -> str:
        base, _, keys = self._path(items)
        name, shape = self._word(base), _shape(self._values(items)[0])
        if self.spelling.parameters and not any(isinstance(key, ast.Slice) for key in keys):
            if name in self.spelling.variables:
                return self.spelling.length(name, len(keys))
            if name in self.spelling.parameters.fields and items is base:
                return self.spelling.length(name, 0)
        others = ", 0" * (len(shape) - 1)
        return self._form("len", self._flat(filled(f"x[:{others}]", x=items) if others else items))

    def _logic(self, op: ast.boolop, parts: list[ast.expr]) -> str:
        """A fixed operand stays in front of the rest, since it may guard an index there."""
        word, function = ("and", "all") if isinstance(op, ast.And) else ("or", "any")
        guard = next((k for k, part in enumerate(parts[:-1]) if self._is_fixed(part)), len(parts))
        texts = [self._term(part, 1 if word in self.forms else 0) for part in parts[:guard]]
        if parts[guard:]:
            rest = ast.BoolOp(op, parts[guard + 1 :]) if parts[guard + 2 :] else parts[-1]
            guarded = self._term(parts[guard], 1), self._where(parts[guard], word == "and")._term(rest, 1)
            texts.append(self.forms.get(word, f" {word} ").join(guarded))
        if word in self.forms or not guard:
            return self.forms.get(word, "").join(texts)
        return self._form(function, f"[{', '.join(texts)}]")

    def _source(self, tree: ast.expr) -> str:
        match tree:
            case ast.Call(ast.Name("range"), [stop]):
                return self._form("range", self._term(stop), last=self._term(plus(stop, -1), 1))
            case ast.Call(ast.Name("range"), [start, stop, *step]):
                need(all(self._least(each) > 0 for each in step))
                parts = [self._term(start, 1), self._term(stop), *(self._term(each, 4) for each in step)]
                return self._form("steps" if step else "span", *parts, last=self._term(plus(stop, -1), 1))
            case ast.Call(ast.Name("distinct"), [items]):
                return self._form("distinct", self._flat(items))
            case ast.Call(ast.Name("domain"), [cells]):
                return self._domain(self._word(self._path(cells)[0]))
        return self._flat(tree)

    def _domain(self, name: str) -> str:
        need(name in self.spelling.variables)
        if self.spelling.parameters:
            return self.spelling.domain(name)
        domain = next(each.domain for each in self.spelling.problem.variables if each.name == name)
        return self._source(filled(repr(domain if isinstance(domain, range) else list(domain))))

    def _flat(self, tree: ast.expr) -> str:
        """All the items of a value, as one list."""
        if not any(isinstance(value, list) for value in self._values(tree)):
            return f"[{self._term(tree)}]"
        match tree:
            case ast.Call(ast.Name("flat"), [only]) | ast.List([only]):
                return self._flat(only)
            case ast.List(items) | ast.Tuple(items):
                need(items)
                if any(isinstance(self._values(item)[0], list) for item in items):
                    return self._form("joined", self.forms["join"].join(map(self._flat, items)))
                return f"[{', '.join(map(self._term, items))}]"
            case ast.Call(ast.Name("range" | "domain")):
                return self._flat(filled("[k for k in x]", k=self._spare, x=tree))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                heads, item, inner = self.loops(item, loops)
                if isinstance(inner._values(item)[0], list):
                    name = self.spelling.identifier(inner._spare.id)
                    heads.append(self._form("for", name, inner._flat(item)))
                    return self._form("listed", name, self.joined(heads))
                return self._form("listed", inner._term(item, 1), self.joined(heads))
        return self._form("ravel" if len(_shape(self._values(tree)[0])) > 1 else "", self._selected(tree))

    def joined(self, heads: Sequence[str]) -> str:
        return "".join(heads).lstrip(", ")

    def _selected(self, tree: ast.expr) -> str:
        """A variable, a parameter or a loop variable, or a part of one."""
        base, column, keys = self._path(tree)
        name, declared = self._word(base), True
        if isinstance(base, ast.Name) and name is None:
            text, declared = self.spelling.identifier(base.id), False
        elif name in self.spelling.variables:
            text = self.spelling.variables[name]
        elif name is not None or self._is_table(base):
            text = self._parameter(base, name, column)
        else:
            need(len(keys) == 1 and not self._is_nested(base))
            text, declared = self._flat(base), False
        need(not column or (declared and name not in self.spelling.variables))
        if not keys:
            return text
        shapes = [_shape(value) for value in self._values(base)]
        keys += [ast.Slice()] * (len(shapes[0]) - len(keys))
        need(len(keys) == len(shapes[0]))
        shift = 1 if "from one" in self.forms and not declared else 0
        text = self._form("from one", text) if shift else text
        texts = (self._key(key, base, axis, shift) for axis, key in enumerate(keys))
        return f"{text}[{', '.join(texts)}]"

    def _is_table(self, tree: ast.expr) -> bool:
        """Whether some syntax is a list that can be declared with the values that it has here."""
        if not isinstance(tree, ast.List) or not self._is_fixed(tree):
            return False
        words = (self._word(part) for part in ast.walk(tree) if isinstance(part, ast.Constant))
        varies = names_in(tree) or any(word in self._notation.names for word in words)
        return not (self.spelling.parameters and varies)

    def _path(self, tree: ast.expr) -> tuple[ast.expr, str, list[ast.expr]]:
        """What some subscripts start from, the field that they take of its records, and their keys."""
        match tree:
            case ast.Attribute(record, column) | ast.Subscript(record, ast.Constant(str(column))) if (
                isinstance(self._values(record)[0], dict)
            ):
                base, outer, keys = self._path(record)
                need(not outer)
                return base, column, keys
            case ast.Subscript(array, index):
                base, column, keys = self._path(array)
                if any(isinstance(key, ast.Slice) for key in keys):
                    base, column, keys = array, "", []
                if isinstance(base, ast.Constant):  # Before a subscript, a text is a name and never a value.
                    need(base.value not in self.turns[0])
                    base = ast.Name(str(base.value))
                return base, column, keys + (index.elts if isinstance(index, ast.Tuple) else [index])
        return tree, "", []

    def _word(self, tree: ast.expr) -> Any:
        """The text of a constant, or of a name that is no loop variable."""
        if isinstance(tree, ast.Name):
            return None if tree.id in self.turns[0] else tree.id
        return tree.value if isinstance(tree, ast.Constant) else None

    def _key(self, key: ast.expr, base: ast.expr, axis: int, shift: int) -> str:
        name, text = self._word(base), self._word(key)
        if text in (headings := self._notation.headings(name, axis)):
            is_open = self.spelling.parameters
            return self.spelling.heading(name, axis, text) if is_open else str(headings.index(text))
        lengths = [_shape(value)[axis] for value in self._values(base)]
        end = (
            filled(f"len(x{'[0]' * axis})", x=base) if self.spelling.parameters else ast.Constant(lengths[0])
        )
        match key:
            case ast.UnaryOp(ast.USub(), ast.Constant(int(back))) if back and len(set(lengths)) == 1:
                key = plus(end, -back)
        if not isinstance(key, ast.Slice):
            allowed = (int, Expr) if "element" in self.forms else (int,)
            need(all(type(value) in allowed for value in self._values(key)) and self._least(key) >= 0)
            return self._term(plus(key, shift))
        need(key.step is None)
        if key.lower is None and key.upper is None:
            return self.forms["whole"]
        start, stop = key.lower or ast.Constant(0), key.upper or end
        spans = zip(self._values(start), self._values(stop), lengths, strict=True)
        need(all(0 <= a < b <= length and (key.upper or b == length) for a, b, length in spans))
        ends = plus(start, shift), stop, plus(stop, shift - 1)
        return self._form("slice", *(self._term(end, 1) for end in ends))

    def _parameter(self, base: ast.expr, name: str | None, column: str) -> str:
        """Declare some data as an array, unless it is left open."""
        value, *others = self._values(base)
        need(all(other == value for other in others))
        if name and self.spelling.parameters:
            need(fields := self.spelling.parameters.fields.get(name, []))
            column_of(value, column or fields[0])
            return self.spelling.column(name, column or fields[0])
        if isinstance(first := next(np.array(value, dtype=object).flat, None), dict):
            column = column or next(iter(first), "")
        need((table := column_of(value, column)).size)
        texts = np.array(list(map(self._constant, table.flat))).reshape(table.shape)
        if name:
            identifier = self.spelling.column(name, column)
        else:
            identifier = self.spelling.identifier("table", (texts.shape, *texts.flat))
        self.preamble.parameters[identifier] = texts
        return identifier

    def _constant(self, value: int | str) -> str:
        return str(int(value)) if isinstance(value, int) else self.spelling.constant(value)

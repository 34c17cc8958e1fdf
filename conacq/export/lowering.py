"""Lower a formula to its plain form, with its values on each turn to show that the meaning is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from conacq.export.lists import at, axes, axis_of, flat, fresh, is_fixed, length, mapped, opened
from conacq.export.spelling import WITH_PAST, Spelling, need
from conacq.formulas.algebra import folded, negated, plus
from conacq.formulas.evaluation import reach
from conacq.formulas.grounding import Turns
from conacq.formulas.parsing import formula
from conacq.formulas.term import NONE, WHOLE, Term, constant, is_condition, joined, names, node, over, var
from conacq.formulas.values import symbolic
from conacq.kinds.choices import values_term

_DUALS = {"and": "or", "or": "and", "all": "any", "any": "all"}
_OPERATORS = {"sum": "+", "all": "and", "any": "or", "least": "min", "most": "max"}


@dataclass(frozen=True)
class Lowering:
    """A place in a formula. `bound` has the plain form of each loop variable, and `turns` has its values."""

    spelling: Spelling
    bound: Mapping[str, Term] = field(default_factory=dict)
    turns: Turns = field(default_factory=Turns)

    def value(self, term: Term) -> Any:
        """What a part of the formula is on each turn."""
        return self.spelling.problem.grounder().value(term, self.turns)

    def always(self, condition: str, **parts: Term | int) -> bool:
        """Whether a condition on some parts of the formula is sure to hold on every turn."""
        problem = self.spelling.problem
        truth = self.value(formula(condition, **parts)) if self.turns.count else True
        return bool(np.all(reach(symbolic(truth, problem.codes), *problem.ends)[0]))

    def inside(self, clause: Term, bound: Mapping[str, Term] = {}) -> Self:
        """The place within a loop or a guard."""
        turns, _ = self.spelling.problem.grounder().turns([clause], self.turns)
        return replace(self, bound={**self.bound, **bound}, turns=turns)

    def loops(self, clauses: Sequence[Term]) -> tuple[Self, list[Term]]:
        """The place within some clauses, and their plain form."""
        inner, found = self, list[Term]()
        for clause in clauses:
            if clause.op == "guard":
                found.append(node("guard", inner.condition(clause.args[0])))
                inner = inner.inside(clause)
            else:
                item, own = opened(inner.plain(clause.args[1]), clause.args[0].text or "i")
                inner, found = inner.inside(clause, _unpacked(clause.args[0], item)), [*found, *own]
        return inner, found

    def condition(self, term: Term) -> Term:
        """The plain form of a term that is read for its truth."""
        if term.op == "if" and is_fixed(self.condition(term.args[0])):
            return self.plain(formula("t and a or not t and b", **dict(zip("tab", term.args, strict=True))))
        return _truth(self.plain(term))

    def plain(self, term: Term) -> Term:
        """The plain form of a term. Raises `InputError` if there is none."""
        match term:
            case Term("int" | "bool" | "text"):
                return term
            case Term("var", _, _, name):
                return self.bound[name]
            case Term("ref", _, _, name):
                return self.spelling.source(name).whole
            case Term("index", (Term("ref") as array, *keys)) if all(k.op in ("int", "text") for k in keys):
                if term not in self.spelling.cells:
                    self.spelling.cells[term] = self._picked(array, keys)
                return self.spelling.cells[term]
            case Term("index" | "field" as op, (array, *keys)):
                return self._picked(array, [constant(term.text)] if op == "field" else keys)
            case Term("for", (item, *clauses)):
                inner, loops = self.loops(clauses)
                return over(inner.plain(item), loops)
            case Term("not", (part,)):
                return opposite(self.condition(part))
            case Term("not in", sides):
                return opposite(self.plain(Term("in", sides)))
            case Term("and" | "or" as op, parts):
                inner, found = self, []
                for part in parts:
                    found.append(inner.condition(part))
                    inner = inner._where(part, found[-1], op == "and")
                return folded(node(op, *found))
            case Term("if", (test, then, otherwise)):
                truth = self.condition(test)
                first, second = (self._where(test, truth, outcome) for outcome in (True, False))
                return self.applied("if", truth, first.plain(then), second.plain(otherwise))
            case Term("==" | "!=" | "in" as op, (left, right)):
                return self._equality(op, left, right)
            case Term("domain", (cells,)):
                need(len(owners := names(cells, "ref") & {*self.spelling.variables}) == 1)
                if self.spelling.is_open:
                    return node("domain", Term("name", text=self.spelling.domain(*owners)))
                return self.plain(values_term(self.spelling.problem.array(*owners).variable.domain))
            case Term("//" | "%", (top, bottom)):
                need(self.always("top >= 0 and bottom > 0", top=top, bottom=bottom))
            case Term("range", (_, _, step)):
                need(self.always("step > 0", step=step))
        return self.applied(term.op, *map(self.plain, term.args))

    def _where(self, test: Term, plain: Term, outcome: bool) -> Self:
        """The turns on which a test may have an outcome. It may guard an index on the others."""
        return self.inside(node("guard", test if outcome else node("not", test))) if is_fixed(plain) else self

    def applied(self, op: str, *parts: Term) -> Term:
        """An operator or a function, on arguments in plain form."""
        match op, parts:
            case "flat" | "len", [items]:
                return flat(items) if op == "flat" else length(items)
            case "distinct", [items]:
                return node(op, flat(items))
            case "range", [stop]:
                return node(op, 0, stop)
            case "range", [start, stop, step] if "steps" not in self.spelling.forms:
                test = formula("gap % step == 0", gap=folded(node("-", index := fresh(), start)), step=step)
                return over(index, [node("loop", index, node(op, start, stop)), node("guard", test)])
            case "enumerate", [items]:
                loop = node("loop", index := fresh(), node("range", 0, length(items)))
                return over(constant([index, at(items, index)]), [loop])
            case "combinations", [items, Term("int", _, size)]:
                places = [fresh() for _ in range(size)]
                starts = zip(places, [constant(0), *(plus(place, 1) for place in places)], strict=False)
                loops = [node("loop", place, node("range", start, length(items))) for place, start in starts]
                return over(constant([at(items, place) for place in places]), loops)
            case "sum" | "min" | "max" | "all" | "any", _:
                op, items = {"min": "least", "max": "most"}.get(op, op), flat(node("list", *parts))
                items = mapped(items, _truth) if op in ("all", "any") else items
                if items.op != "list" or not items.args:
                    return node(op, items)
                return folded(joined(_OPERATORS[op], items.args))
        need(op == "list" or not any(map(axes, parts)))
        return folded(node(op, *parts))

    def _equality(self, op: str, left: Term, right: Term) -> Term:
        first, second = self.plain(left), self.plain(right)
        if op == "in" and axes(first):
            item = var("an item")  # No formula has a name with a space.
            looped = node("any", over(node("==", left, item), [node("loop", item, right)]))
            listed = node("or", *(node("==", left, row) for row in right.args))
            return self.plain(listed if right.op == "list" else looped)
        if axes(first):
            size = min(length(first), length(second), key=lambda each: each.op != "int")
            need(size.op == "int" and self.always("len(a) == len(b)", a=left, b=right))
            pairs = (node(op, node("index", left, k), node("index", right, k)) for k in range(size.value))
            return self.plain(node("and" if op == "==" else "or", *pairs))
        if is_fixed(first) and is_fixed(second) and self.turns.count:
            # A name equals no number, whatever its code.
            items = self.value(node("flat", [left, right])).items
            need(isinstance(items, Term) or len({isinstance(item, str) for item in np.ravel(items)}) < 2)
        if op != "in":
            return self.applied(op, first, second)
        has_form = "in" in self.spelling.forms or (is_fixed(first) and "fixed in" in self.spelling.forms)
        if has_form and is_fixed(second) and length(second) != constant(1):
            return node(op, first, node("members", flat(second)))
        tests = mapped(flat(second), lambda item: folded(node("==", first, item)), "value")
        return self.applied("any", tests)

    def _picked(self, array: Term, keys: Sequence[Term]) -> Term:
        items, skipped = self.plain(array), 0
        for axis, key in enumerate(keys):
            size = node("len", node("index", array, *[0] * axis))
            if key.op == "slice":
                need(items.op == "path" and key.args[2] == NONE)
                items = items if key == WHOLE else self._sliced(items, skipped, key, size)
                skipped += 1
            elif found := self._named(items, skipped, key):
                items = found
            else:
                items, index = self._counted(items, skipped, key, size)
                need(not is_condition(index))
                items = at(items, index, skipped)
        return items

    def _named(self, items: Term, skipped: int, key: Term) -> Term | None:
        """The item with a heading, or the field of a record, if the key is one."""
        if items.op != "path" or key.op not in ("text", "ref") or items.value.literal:
            return None
        name, spelling, axis = items.value.name, self.spelling, axis_of(items, skipped)[0]
        level = Lowering(spelling).value(Term("ref", text=name))
        for _ in range(axis):
            level = getattr(level, "items", None)
        if key.text in (headings := getattr(level, "headings", ())):
            index = constant(headings.index(key.text))
            if spelling.is_open:
                index = Term("name", text=spelling.identifier(f"{name} {key.text}", (name, axis)))
                spelling.headings[index.text] = headings.index(key.text)
            return at(items, index, skipped)
        if key.op == "ref":
            return None
        need(key.text and not items.value.column)
        column = spelling.source(name, key.text).whole
        return column._replace(args=(*items.args, *column.args[len(items.args) :]))

    def _counted(self, items: Term, skipped: int, key: Term, size: Term) -> tuple[Term, Term]:
        """An index from the start, and its list. That has the past too if the index reaches into it."""
        index, past = self.plain(key), self.spelling.problem.past
        if index.value >= 0 if index.op == "int" else self.always("key >= 0", key=key):
            return items, index
        if items.op == "path" and items.value.name in past:
            source, shape = items.value, past[items.value.name].shape
            if axis_of(items, skipped) == (len(shape) - 1, WHOLE):
                need(not self.spelling.is_open)
                if not self.always("key >= first", key=key, first=-shape[-1]):
                    index = folded(node("max", index, -shape[-1]))
                return items._replace(value=replace(source, column=WITH_PAST, first=shape[-1])), index
        need(index.op == "int" and self.always("size + key >= 0", size=size, key=key))
        return items, plus(length(items, skipped), index)

    def _sliced(self, items: Term, skipped: int, key: Term, size: Term) -> Term:
        (start, stop, _), end = key.args, length(items, skipped)
        items, first = self._counted(items, skipped, constant(0) if start == NONE else start, size)
        items, last = (items, end) if stop == NONE else self._counted(items, skipped, stop, size)
        if stop != NONE and not self.always("stop <= size", stop=stop, size=size):
            need(not self.spelling.is_open)
            last = folded(node("min", last, end))
        return at(items, node("slice", first, last), skipped)


def opposite(condition: Term) -> Term:
    """The negation, taken down to the comparisons, since the two libraries cannot negate a constant."""
    if condition.op in ("all", "any"):
        return node(_DUALS[condition.op], mapped(condition.args[0], opposite))
    if condition.op in ("and", "or"):
        return node(_DUALS[condition.op], *map(opposite, condition.args))
    return negated(condition)


def _truth(term: Term) -> Term:
    return term if is_condition(term) or term.op == "predicate" else folded(node("!=", term, 0))


def _unpacked(target: Term, item: Term) -> dict[str, Term]:
    if target.op == "var":
        return {target.text: item}
    parts = (_unpacked(part, at(item, constant(place))) for place, part in enumerate(target.args))
    return {name: value for part in parts for name, value in part.items()}

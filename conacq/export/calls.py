"""Lower a global: to a target's own form, to its definition in place, or else to a call of a function."""

from dataclasses import replace
from typing import Self

import numpy as np

from conacq.export.lists import axes, fresh, is_fixed, length, mapped, sequence
from conacq.export.lowering import Lowering, opposite
from conacq.export.spelling import Source, need
from conacq.formulas.algebra import negated, plus
from conacq.formulas.definitions import arguments, bounded_call, is_global
from conacq.formulas.globals import GLOBALS, UPPER, Global, Native
from conacq.formulas.grounding import Turns
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import COMPARE, WHOLE, Term, constant, is_condition, node, over, split, var, walk

_LONGEST_IN_PLACE = 22  # nodes in a definition
_PLACES = formula("[sum((k + 1) * (cell == value) for k, value in enumerate(values)) for cell in cells]")


class GlobalLowering(Lowering):
    """A lowering that knows the globals. It adds the nodes ``native``, ``function`` and ``predicate``."""

    def stated(self, term: Term) -> list[Term]:
        """The statements that require a condition. Only these can be a target's global constraints."""
        if term.op == "and":
            return [each for part in term.args for each in self.stated(part)]
        if is_global(term) and is_condition(term):
            return [self._call(term, is_stated=True)]
        return self._bounded(term, is_stated=True) or [self.condition(term)]

    def plain(self, term: Term) -> Term:
        """The plain form of a term. Raises `InputError` if there is none."""
        if term.op == "!=" and any(map(is_global, term.args)):
            return opposite(self.plain(negated(term)))
        if parts := self._bounded(term):
            return self.applied("all", *parts)
        return self._call(term) if is_global(term) else super().plain(term)

    def _bounded(self, term: Term, is_stated: bool = False) -> list[Term]:
        """The conditions for a comparison of a measure, if that keeps a bound by a condition."""
        if term.op not in COMPARE or not (found := bounded_call(term)):
            return []
        (call, own, other), called = found, GLOBALS[found[0].op]
        if not (called.within or (is_stated and self._native_of(called).statement)):
            return []
        parts = [self._call(call, own, is_stated)] if own else []
        return [*parts, opposite(self._call(call, plus(other, -called.sides[0])))] if other else parts

    def _native_of(self, called: Global) -> Native:
        return called.natives.get(self.spelling.forms["target"], Native())

    def _call(self, call: Term, bound: Term | None = None, is_stated: bool = False) -> Term:
        """The value of a global or, with a `bound`, the condition that it keeps that on its first side."""
        called = GLOBALS[call.op]
        inner, native = self._within(call, bound), self._native_of(called)
        need(not is_condition(call) or inner.always("len(cells) > 0", cells=var(called.parts[0])))
        if found := inner._native(called, native.statement if is_stated else "" if bound else native.value):
            return found
        if bound and not called.within:
            return node("<=" if called.sides[0] == UPPER else ">=", self.plain(call), self.plain(bound))
        need(text := called.within if bound else called.definition)
        definition = formula(text)
        if not is_condition(definition) and len(list(walk(definition))) <= _LONGEST_IN_PLACE:
            found = inner._in_place(called, definition)
            if not any(part.op == "element" and is_fixed(part.args[1]) for part in walk(found)):
                return found
        side = " at most" if called.sides[0] == UPPER else " at least"
        return inner._function(called, called.name + side * bool(bound), definition)

    def _within(self, call: Term, bound: Term | None) -> Self:
        """The place in a definition, where the names of the parts and the parameters are the arguments."""
        terms = arguments(call) | ({"bound": bound} if bound else {})
        plain = {name: self.plain(term) for name, term in terms.items()}
        plain |= {name: own._replace(text=name) for name, own in plain.items() if own.op == "list"}
        values = {name: self.value(term) for name, term in terms.items() if self.turns.count}
        return replace(self, bound=plain, turns=Turns(self.turns.count, values))

    def _native(self, called: Global, template: str) -> Term | None:
        native, fields = self._native_of(called), dict(self.bound)
        if not template or not is_fixed(fields.get("bound", WHOLE)) or not self.always(native.when):
            return None
        if "{value}" in template:
            if length(values := fields[list(called.parameters)[-1]]) != constant(1) or values.op != "list":
                return None
            fields["value"] = values.args[0]
        if called.ordered and not all(_is_whole_axis(own) for own in fields.values() if axes(own)):
            fields = {name: sequence(own) for name, own in fields.items()}
        if "{places}" in template:
            fields["places"] = self._places()
        fields = {name: own for name, own in fields.items() if f"{{{name}}}" in template}
        found = Term("native", tuple(fields.values()), (native, tuple(fields)), template)
        if self.spelling.is_open and (when := formula(native.when)).args:
            found = Term("guarded", (self.condition(when), Term("name", text=native.when), found))
        return node("and", found, self._in_place(called, formula(native.also))) if native.also else found

    def _places(self) -> Term:
        """For each cell, the index of the place that its value stands for, in the list that this returns."""
        starts: set[int] = set()
        if self.turns.count and not self.spelling.is_open:
            _, places, values = self.value(var("values")).spread(self.turns.count)
            starts = set((np.vectorize(self.spelling.code)(values) - places).tolist())
        cells, start = (self.bound["cells"], min(starts)) if len(starts) == 1 else (self.plain(_PLACES), 1)
        if start == 0 and _is_whole_axis(cells):
            return cells
        shift = int(self.spelling.forms["first"]) - start
        return sequence(mapped(cells, lambda cell: plus(cell, shift), "cell"))

    def _in_place(self, called: Global, definition: Term) -> Term:
        """A definition. One that runs along its lists takes listed cells one by one, and arrays by axis."""
        first, (body, loops) = self.bound[called.parts[0]], split(definition.args[0])
        if definition.args[1:] or loops != clauses(f"for i in range(len({called.parts[0]}))"):
            return self.plain(definition)
        if (first.op == "list" or "for" not in self.spelling.forms) and length(first).op == "int":
            places = (self.inside(loops[0], {"i": constant(k)}) for k in range(length(first).value))
            return self.applied(definition.op, *(inner.plain(body) for inner in places))
        parts = list(walk(body))
        uses = {name: parts.count(formula(f"{name}[i]")) for name in self.bound}
        shapes = {_shape(first), *(_shape(self.bound[name]) for name in uses if uses[name])}
        if len(shapes) > 1 or not any(shapes) or sum(uses.values()) != parts.count(var("i")):
            return self.plain(definition)
        keys = [fresh() for _ in first.args[0].args]
        heads = [node("loop", key, node("range", 0, length(first.args[0], k))) for k, key in enumerate(keys)]
        item = self.inside(loops[0], {"i": constant(keys)}).plain(body)
        return self.applied(definition.op, over(item, heads))

    def _function(self, called: Global, name: str, definition: Term) -> Term:
        """A call, whose `value` has the parameters of the function and then its body."""
        first, parameters = int(self.spelling.forms["first"]), {key: fresh(key) for key in self.bound}
        for key in (key for key, own in self.bound.items() if axes(own)):
            source = Source(key, np.zeros(1), key in called.parts, sizes=(), is_argument=True, first=first)
            parameters[key] = source.whole
        function = (*parameters.values(), replace(self, bound=parameters).plain(definition))
        given = tuple(map(sequence, self.bound.values()))
        return Term("predicate" if is_condition(definition) else "function", given, function, name)


def _is_whole_axis(items: Term) -> bool:
    return items.op == "path" and WHOLE in items.args


def _shape(items: Term) -> tuple[int, ...]:
    """The shape of a whole array of several axes that is given as one list, or else nothing."""
    return items.args[0].value.items.shape if items.op == "flat" and {*items.args[0].args} == {WHOLE} else ()

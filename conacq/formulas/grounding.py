"""Ground a formula: work out its loops, indices and data for all turns at once, and leave what has cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.formulas import arrays, values
from conacq.formulas.functions import Functions, in_range
from conacq.formulas.parsing import repeatable
from conacq.formulas.printing import printed
from conacq.formulas.term import Ints, Term, node
from conacq.formulas.values import Lists, Value, as_lists, full, is_single, merged, not_a_key, symbolic, take


@dataclass(eq=False)
class Turns:
    """So many turns of some loops, and the value of each loop variable on each."""

    count: int = 1
    variables: Mapping[str, Value] = field(default_factory=dict)
    indexed: dict[Term, Value] = field(default_factory=dict)  # Many formulas share their cells.

    def at(self, rows: Ints, **more: Value) -> "Turns":
        """Some of the turns, with further variables."""
        return Turns(len(rows), {name: take(value, rows) for name, value in self.variables.items()} | more)


class Grounder(Functions):
    """It serves one formula, whose work it holds to the limit."""

    def turns(self, clauses: Sequence[Term], outer: Turns | None = None) -> tuple[Turns, Ints]:
        """The turns of some clauses, and for each the `outer` turn that it belongs to."""
        turns = outer or Turns()
        parents = np.arange(turns.count)
        for clause in clauses:
            if not turns.count:
                break
            if clause.op == "guard":
                rows = np.flatnonzero(full(self.test(clause.args[0], turns), turns.count))
                turns = turns.at(rows)
            else:
                source = as_lists(self.value(clause.args[1], turns), turns.count, self.codes, "a loop")
                rows, _, items = self.spread(source, turns.count)
                turns = turns.at(rows, **_bound(clause.args[0], items, len(rows)))
            parents = parents[rows]
        return turns, parents

    def term(self, term: Term, turns: Turns | None = None) -> Term:
        """A single value on each turn, as a tree of arrays."""
        return symbolic(self.value(term, turns or Turns()), self.codes)

    def condition(self, term: Term, turns: Turns) -> Value:
        """A term read for its truth, as an ``if`` would."""
        if term.op in ("and", "or"):
            return self._logic(term.op, term.args, turns, self.condition)
        return self.truth(self.value(term, turns))

    def test(self, term: Term, turns: Turns) -> Any:
        """A condition that must not depend on cells."""
        if isinstance(truth := self.condition(term, turns), Term):
            raise InputError(f"the test {printed(term)[:40]} may use indices and data, but no cell")
        return truth

    def value(self, term: Term, turns: Turns) -> Value:
        """What a part of a formula is on each turn."""
        op, args, count = term.op, term.args, turns.count
        match op:
            case "int" | "bool":
                return in_range(term.value)
            case "text":
                return term.text
            case "var":
                return turns.variables[term.text]
            case "ref":
                if (value := self.lookup(term.text)) is None:
                    raise InputError(f"{term.text[:40]} is not a variable of the problem, or its data")
                return take(value, full(0, count)) if isinstance(value, Term) else value
            case "index":
                if term not in turns.indexed:
                    turns.indexed[term] = self._indexed(args[0], args[1:], turns)
                return turns.indexed[term]
            case "field":
                if not isinstance(record := self.value(args[0], turns), dict | list):
                    raise InputError(f"{printed(term)[:40]} is not allowed; only a record has fields")
                return self._pick(record, [term.text], count, printed(args[0]))
            case "list":
                self.spend(len(args))
                return {place: self.value(arg, turns) for place, arg in enumerate(args)}
            case "for":
                inner, parents = self.turns(args[1:], turns)
                items = self.value(args[0], inner) if inner.count else parents
                return Lists.of(np.bincount(parents, minlength=count), items)
            case "if":
                return self._choice(term, turns)
            case "and" | "or":
                return self._logic(op, args, turns, self._only_truth)
            case "not":
                return self.call(op, [self.condition(args[0], turns)], count)
        self.spend(count // 8 + 1)
        return self.call(op, [self.value(arg, turns) for arg in args], count)

    def _only_truth(self, term: Term, turns: Turns) -> Value:
        value = self.value(term, turns)
        if not (arrays.is_truth(value) if isinstance(value, Term) else np.asarray(value).dtype == bool):
            raise InputError(
                "`and` or `or` of numbers is not allowed as a value; compare each with something"
            )
        return value

    def _logic(
        self, op: str, parts: Sequence[Term], turns: Turns, read: Callable[[Term, Turns], Value]
    ) -> Value:
        """As in Python, a part is not read on the turns that an earlier one has decided."""
        found: list[Value] = []
        for place, part in enumerate(parts):
            if isinstance(truth := read(part, turns), Term):
                found.append(truth)
            elif (decided := full(truth, turns.count) == (op == "or")).any():
                rest = np.flatnonzero(~decided)
                later = self._logic(op, parts[place + 1 :], turns.at(rest), read) if len(rest) else None
                found.append(merged([(np.flatnonzero(decided), op == "or"), (rest, later)], self.codes))
                break
        if len(found) < 2:
            return next(iter(found), op == "and")
        return Term(op, tuple(symbolic(each, self.codes) for each in found))

    def _choice(self, term: Term, turns: Turns) -> Value:
        test = self.condition(term.args[0], turns)
        if isinstance(test, Term):
            return node("if", test, *(self.term(arg, turns) for arg in term.args[1:]))
        parts = []
        for outcome, branch in zip((True, False), term.args[1:], strict=True):
            if len(rows := np.flatnonzero(full(test, turns.count) == outcome)):
                parts.append((rows, self.value(branch, turns.at(rows))))
        return merged(parts, self.codes)

    def _indexed(self, array: Term, keys: Sequence[Term], turns: Turns) -> Value:
        value = level = self.value(array, turns)
        found: list[Any] = []
        for key in keys:
            if key.op == "slice":
                ends = [None if end.op == "none" else self.value(end, turns) for end in key.args]
                if any(_is_no_number(end) for end in ends if end is not None) or np.any(ends[2] == 0):
                    raise InputError("a slice takes whole numbers, and a step other than 0")
                found.append(slice(*ends))
            elif key.op == "ref" and key.text in getattr(level, "headings", ()):
                found.append(key.text)
            else:
                found.append(self.value(key, turns))
            level = getattr(level, "items", None)
        return self._pick(value, found, turns.count, array.text if array.op == "ref" else "a list")

    def _pick(self, value: Value, keys: Sequence[Value], count: int, name: str) -> Value:
        if not keys or not count:
            return value
        key, rest = keys[0], keys[1:]
        if is_single(value):
            raise InputError(f"{name} has fewer axes than indices")
        if isinstance(value, list):  # Items that are not alike are looked at one by one.
            rows = np.arange(count)[:, None]
            items = [self._pick(take(value, row), _taken(keys, row), 1, name) for row in rows]
            return merged(list(zip(rows, items, strict=True)), self.codes)
        if isinstance(value, dict) and isinstance(key, int | str) and key in value:
            return self._pick(value[key], rest, count, name)
        if isinstance(value, dict) and str in map(type, value):
            if not isinstance(key, np.ndarray) or not value.keys() >= set(key.tolist()):
                raise not_a_key(_stranger(key, value), name)
            fields = {each: np.flatnonzero(key == each) for each in dict.fromkeys(key.tolist())}
            chosen = merged([(rows, take(value[each], rows)) for each, rows in fields.items()], self.codes)
            return self._pick(chosen, rest, count, name)
        lists = as_lists(value, count, self.codes)
        if isinstance(key, Term):
            return self.element(self._pick(lists, [slice(None), *rest], count, name), key, count, name)
        if not isinstance(key, slice):
            return self._pick(lists.at(key, count, name), rest, count, name)
        step = 1 if key.step is None else key.step
        first, lengths = lists.span(key.start, key.stop, step)
        if key.step is None and not rest:
            return Lists(lists.starts + first, lengths, lists.items, lists.size)
        lengths = full(lengths, count)
        self.spend(int(lengths.sum()))
        rows, places = values.runs(lengths)
        items = take(lists.items, take(lists.starts + first, rows) + take(step, rows) * places)
        return Lists.of(lengths, self._pick(items, _taken(rest, rows), len(rows), name))


def _bound(target: Term, items: Value, count: int) -> dict[str, Value]:
    """The loop variables of a target such as ``i, (a, b)``."""
    if target.op == "var":
        return {target.text: repeatable(items) if isinstance(items, Term) else items}
    places = range(len(target.args))
    if not count:
        items = dict.fromkeys(places, items)
    elif isinstance(items, Lists) and np.all(items.lengths == len(places)):
        items = {place: take(items.items, full(items.starts, count) + place) for place in places}
    if target.op != "list" or not isinstance(items, dict) or list(items) != list(places):
        raise InputError(f"the items of the loop do not fit {printed(target)[:40]}")
    parts = (_bound(part, items[place], count) for place, part in enumerate(target.args))
    return {name: value for part in parts for name, value in part.items()}


def _taken(keys: Sequence[Value], rows: Ints) -> list[Value]:
    return [
        slice(*_taken([key.start, key.stop, key.step], rows)) if isinstance(key, slice) else take(key, rows)
        for key in keys
    ]


def _is_no_number(value: Value) -> bool:
    return isinstance(value, Term) or np.asarray(value).dtype.kind not in "ib"


def _stranger(key: Value, record: Mapping[str, Value]) -> object:
    """What a message shows of a key that a record does not have."""
    if not isinstance(key, np.ndarray | int | str):
        return "a cell or a list"
    return next(each for each in full(key, 1).tolist() if each not in record)

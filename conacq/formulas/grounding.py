"""Ground a formula: work out its loops, indices and data for all turns at once, and leave what has cells."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas import arrays
from conacq.formulas.evaluation import FUNCTIONS
from conacq.formulas.functions import Functions
from conacq.formulas.parsing import repeatable
from conacq.formulas.printing import printed
from conacq.formulas.term import DIVISIONS, Ints, Term, node
from conacq.formulas.values import (
    Codes,
    Lists,
    Value,
    as_lists,
    full,
    is_shared,
    is_single,
    merged,
    runs,
    symbolic,
    take,
)


@dataclass(eq=False)
class Turns:
    """So many turns of some loops, and the value of each loop variable on each."""

    count: int = 1
    variables: Mapping[str, Value] = field(default_factory=dict)
    _indexed: dict[Term, Value] = field(default_factory=dict)  # Many formulas share their cells.

    def at(self, rows: Ints, **more: Value) -> "Turns":
        """Some of the turns, with further variables."""
        return Turns(len(rows), {name: take(value, rows) for name, value in self.variables.items()} | more)


class Grounder(Functions):
    """It serves one formula. `lookup` gives the value of a variable or a datum, or None."""

    def __init__(
        self, codes: Codes, lookup: Callable[[str], Value], domain: Callable[[int], Sequence[Any]] = range
    ) -> None:
        super().__init__(codes, domain)
        self._lookup = lookup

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
                turns = turns.at(rows, **self._bound(clause.args[0], items, len(rows)))
            parents = parents[rows]
        return turns, parents

    def term(self, term: Term, turns: Turns) -> Term:
        """A single value on each turn, as a tree of arrays."""
        return symbolic(self.value(term, turns), self.codes)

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
        op, args = term.op, term.args
        match op:
            case "int" | "bool":
                return _in_range(term.value)
            case "var":
                return turns.variables[term.text]
            case "text":
                return term.text
            case "ref":
                return self._named(term.text, turns.count)
            case "index":
                if term not in turns._indexed:
                    turns._indexed[term] = self._indexed(term, turns)
                return turns._indexed[term]
            case "field":
                return self._pick(self.value(args[0], turns), [term.text], turns.count, printed(args[0]))
            case "list":
                self.spend(len(args))
                return {place: self.value(arg, turns) for place, arg in enumerate(args)}
            case "for":
                inner, parents = self.turns(args[1:], turns)
                items = self.value(args[0], inner) if inner.count else parents
                return Lists.of(np.bincount(parents, minlength=turns.count), items)
            case "if":
                return self._choice(term, turns)
            case "and" | "or":
                return self._logic(op, args, turns, self._only_truth)
            case "not":
                return self._operation(op, [self.condition(args[0], turns)], turns.count)
            case "slice" | "none":
                raise InputError("a slice stands only as an index")
        self.spend(turns.count // 8 + 1)
        operands = [self.value(arg, turns) for arg in args]
        if op in ("in", "not in"):
            return self._membership(op, operands[0], operands[1], turns.count)
        if op in FUNCTIONS and op not in ("min", "max"):
            return self._operation(op, operands, turns.count)
        return self.call(op, operands, turns.count)

    def _named(self, name: str, count: int) -> Value:
        if (value := self._lookup(name)) is None:
            raise InputError(f"{name[:40]} is not a variable of the problem, or its data")
        return take(value, np.zeros(count, dtype=np.int64)) if isinstance(value, Term) else value

    def _bound(self, target: Term, items: Value, count: int) -> dict[str, Value]:
        if target.op == "var":
            return {target.text: repeatable(items) if isinstance(items, Term) else items}
        places = self._places(items, count) if count else dict.fromkeys(range(len(target.args)), items)
        if target.op != "list" or places is None or len(places) != len(target.args):
            raise InputError(f"the items of the loop do not fit {printed(target)[:40]}")
        parts = (self._bound(part, places[place], count) for place, part in enumerate(target.args))
        return {name: value for part in parts for name, value in part.items()}

    def _places(self, value: Value, count: int) -> dict[Any, Value] | None:
        """A tuple, or lists that are all as long, by their places."""
        if isinstance(value, Lists) and not np.ptp(value.lengths):
            starts = full(value.starts, count)
            return {k: take(value.items, starts + k) for k in range(int(np.max(value.lengths)))}
        return value if isinstance(value, dict) and all(isinstance(key, int) for key in value) else None

    def _operation(self, op: str, operands: Sequence[Value], count: int) -> Value:
        if op == "abs" and len(operands) != 1:
            raise InputError("abs is not allowed with these arguments")
        if op in ("==", "!=") and not any(map(is_single, operands)):
            return self._same_lists(op, operands, count)
        if all(is_single(each) and not isinstance(each, Term) for each in operands):
            if op in ("==", "!="):
                return _plain(
                    FUNCTIONS[op](*(np.array(k, object) if isinstance(k, str) else k for k in operands))
                )
            numbers = [self.numbers(each) for each in operands]
            if op == "*":
                _in_range(math.prod(int(np.abs(each).max(initial=0)) for each in numbers))
            if op not in DIVISIONS or np.all(numbers[1]):
                return _in_range(_plain(FUNCTIONS[op](*numbers) if op != "+" else sum(numbers)))
        term = Term(op, tuple(symbolic(each, self.codes) for each in operands))
        return repeatable(term) if op in DIVISIONS else term

    def _same_lists(self, op: str, operands: Sequence[Value], count: int) -> Value:
        first, second = (self._places(each, count) for each in operands)
        if first is None or second is None:
            raise InputError("only lists of one length can be compared")
        if len(first) != len(second):
            return op == "!="
        parts = {k: self._operation(op, [first[k], second[k]], count) for k in first}
        return self.call("all" if op == "==" else "any", [parts], count)

    def _membership(self, op: str, item: Value, among: Value, count: int) -> Value:
        lists = as_lists(among, count, self.codes, "`in`")
        if isinstance(item, Term):
            return self.member(op, item, lists, count)
        if is_single(item) and is_shared(lists) and isinstance(items := lists.spread(1)[2], np.ndarray):
            members = set(items.tolist())
            return np.array([(k in members) == (op == "in") for k in full(item, count).tolist()], dtype=bool)
        rows, _, items = self.spread(lists, count)
        equal = self._operation("==", [take(item, rows), items], len(rows)) if len(rows) else rows
        found = self.call("any", [Lists.of(full(lists.lengths, count), equal)], count)
        return found if op == "in" else self._operation("not", [found], count)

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
        sides = (np.flatnonzero(full(test, turns.count) == side) for side in (True, False))
        parts = zip(sides, term.args[1:], strict=True)
        return merged(
            [(rows, self.value(arg, turns.at(rows))) for rows, arg in parts if len(rows)], self.codes
        )

    def _indexed(self, term: Term, turns: Turns) -> Value:
        array, *keys = term.args
        value = level = self.value(array, turns)
        found: list[Any] = []
        for key in keys:
            if key.op == "slice":
                found.append(
                    slice(*(None if end.op == "none" else self.value(end, turns) for end in key.args))
                )
            elif key.op == "text" or (key.op == "ref" and key.text in getattr(level, "headings", ())):
                found.append(key.text)
            else:
                found.append(self.value(key, turns))
            level = getattr(level, "items", None)
        return self._pick(value, found, turns.count, array.text if array.op == "ref" else "a list")

    def _pick(self, value: Value, keys: Sequence[Value], count: int, name: str) -> Value:
        if not keys:
            return value
        key, rest = keys[0], keys[1:]
        if is_single(value):
            raise InputError(f"{name} has fewer axes than indices")
        if isinstance(value, dict) and isinstance(key, int | str) and key in value:
            return self._pick(value[key], rest, count, name)
        if isinstance(value, dict) and isinstance(key, np.ndarray) and value.keys() >= set(key.tolist()):
            rows = {each: np.flatnonzero(key == each) for each in set(key.tolist())}
            chosen = merged([(own, take(value[each], own)) for each, own in rows.items()], self.codes)
            return self._pick(chosen, rest, count, name)
        if isinstance(value, dict) and any(isinstance(each, str) for each in value):
            raise InputError(f"{_shown(key)} is not an index or a heading of {name}")
        lists = as_lists(value, count, self.codes)
        if not isinstance(key, slice | Term):
            index = lists.starts + self._index(key, lists, name)
            items = take(
                lists.items, index if isinstance(lists.items, Lists | np.ndarray) else full(index, count)
            )
            return self._pick(items, rest, count, name)
        first, lengths, step = self._slice(key if isinstance(key, slice) else slice(None), lists)
        if step == 1 and not rest:
            part = Lists(lists.starts + first, lengths, lists.items, lists.size)
        else:
            self.spend(int(np.sum(lengths := full(lengths, count))))
            rows_of, places = runs(lengths)
            items = take(lists.items, take(lists.starts + first, rows_of) + step * places)
            inner = [_taken(each, rows_of) for each in rest]
            part = Lists.of(lengths, self._pick(items, inner, len(rows_of), name))
        return part if isinstance(key, slice) else self.element(part, key, count)

    def _index(self, key: Value, lists: Lists, name: str) -> Any:
        if isinstance(key, str) or getattr(key, "dtype", None) == np.dtype(object) or not is_single(key):
            places = {heading: place for place, heading in enumerate(lists.headings)}
            keys = np.ravel(key).tolist() if is_single(key) else ["a list"]
            if unknown := [each for each in keys if isinstance(each, str) and each not in places]:
                raise InputError(f"{_shown(unknown[0])} is not an index or a heading of {name}")
            key = (
                places[key] if isinstance(key, str) else np.array([places.get(k, k) for k in keys], dtype=int)
            )
        if np.all(key >= 0) and np.all(key < lists.lengths):
            return key
        index = np.maximum(key, -lists.past) if lists.past else np.where(key < 0, key + lists.lengths, key)
        if np.any(outside := (index < -lists.past) | (index >= lists.lengths)):
            wrong, length = (
                np.broadcast_to(each, outside.shape)[outside][0] for each in (key, lists.lengths)
            )
            raise InputError(f"index {wrong} is outside {name}, whose axis runs from 0 to {length - 1}")
        return _plain(index)

    def _slice(self, key: slice, lists: Lists) -> tuple[Any, Any, int]:
        """The first index, the length and the step, as Python has them unless the lists have a past."""
        step, length = 1 if key.step is None else key.step, lists.lengths
        ends = [end for end in (key.start, key.stop) if end is not None]
        if not isinstance(step, int) or not step or any(np.asarray(end).dtype.kind != "i" for end in ends):
            raise InputError("a slice takes whole numbers, and a step other than 0")
        if not ends and step == 1:
            return 0, length, 1
        least, most = (0, length) if step > 0 else (-1, length - 1)

        def inside(end: Any, otherwise: Any) -> Any:
            if end is None:
                return otherwise
            end = end if lists.past else np.where(end < 0, end + length, end)
            return np.minimum(np.maximum(end, least - lists.past), most)

        first, last = (
            inside(key.start, least if step > 0 else most),
            inside(key.stop, most if step > 0 else least),
        )
        return _plain(first), _plain(np.maximum(-((first - last) // step), 0)), step


def _taken(key: Value, rows: Ints) -> Value:
    return (
        slice(take(key.start, rows), take(key.stop, rows), key.step)
        if isinstance(key, slice)
        else take(key, rows)
    )


def _shown(key: object) -> str:
    return (key if isinstance(key, str) and key.isidentifier() else repr(key))[:40]


def _plain(value: Any) -> Any:
    """A result of numpy, as a Python number if it is for all rows."""
    return value if np.ndim(value) else np.asarray(value).item()


def _in_range(value: Any) -> Any:
    if (abs(value) if isinstance(value, int) else np.abs(value).max(initial=0)) > limits.INTERMEDIATE:
        raise InputError(f"a number is past the limit of {limits.INTERMEDIATE:.0e}")
    return value

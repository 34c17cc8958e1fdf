"""The operators and functions of the notation, on the values that grounding gives their arguments."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas import arrays, values
from conacq.formulas.algebra import where_defined
from conacq.formulas.checking import NAMES_ONLY
from conacq.formulas.globals import GLOBALS, Global, Sort
from conacq.formulas.parsing import repeatable
from conacq.formulas.term import DIVISIONS, FOLDS, OPERATORS, Ints, Term, node
from conacq.formulas.values import Lists, Value, as_lists, full, is_shared, is_single, merged, symbolic, take

_AGGREGATES = {"sum": "+", "all": "and", "any": "or"}


def subsets(items: Ints, size: int) -> Ints:
    """All the subsets of a size, one a row, in the order of `items`."""
    if size == 2:
        return items[np.stack(np.triu_indices(len(items), 1), axis=1)]
    flat = np.fromiter(chain.from_iterable(combinations(range(len(items)), size)), dtype=np.int64)
    return items[flat.reshape(-1, size)]


def in_range(numbers: Any) -> Any:
    """Some constants, unless one is past the limit."""
    if (abs(numbers).max(initial=0) if np.ndim(numbers) else abs(numbers)) > limits.INTERMEDIATE:
        raise InputError(f"a number is past the limit of {limits.INTERMEDIATE:.0e}")
    return values.plain(numbers)


@dataclass(eq=False)
class Functions:
    """Each method works on `count` rows, and `steps` counts the work.

    `lookup` gives the value of a variable or a datum, or None, and `domain` gives the values of a cell.
    """

    codes: values.Codes
    lookup: Callable[[str], Value]
    domain: Callable[[int], Sequence[Any]] = range
    steps: int = 0

    def spend(self, steps: int) -> None:
        """Count work against the limit, before it is done."""
        self.steps += steps
        if self.steps > limits.FORMULA_STEPS:
            raise InputError(f"grounding it passes the limit of {limits.FORMULA_STEPS:,} steps; split it")

    def spread(self, lists: Lists, count: int) -> tuple[Ints, Ints, Value]:
        """`Lists.spread`, within the limit."""
        self.spend(int(full(lists.lengths, count).sum()))
        return lists.spread(count)

    def numbers(self, value: Value) -> Any:
        """A constant value, if it is made of numbers."""
        if not is_single(value) or isinstance(value, Term):
            raise InputError("a number is needed where a cell or a list stands")
        if (term := symbolic(value, self.codes)).op == "text":
            raise InputError(NAMES_ONLY)
        return term.value * 1

    def truth(self, value: Value) -> Value:
        """A single value as a condition."""
        if is_single(value) and not isinstance(value, Term):
            return self.numbers(value) != 0
        term = symbolic(value, self.codes)
        return term if arrays.is_truth(term) else node("!=", term, 0)

    def flat(self, value: Value, count: int) -> Lists:
        """All the single values inside nested lists."""
        if is_single(value):
            value = {0: value}
        elif isinstance(value, list):
            rows = [(np.array([row]), self.flat(take(value, row), 1)) for row in range(count)]
            value = merged(rows, self.codes)
        elif isinstance(value, dict) and str in map(type, value):
            raise InputError("a record stands where a value is needed; name its field")
        elif isinstance(value, dict) and not all(map(is_single, value.values())):
            parts = [self.flat(part, count) for part in value.values()]
            value = parts[0] if len(parts) == 1 else dict(enumerate(parts))
        lists = as_lists(value, count, self.codes)
        if is_single(lists.items):
            return lists
        own = 1 if is_shared(lists) else count
        outer, _, items = self.spread(lists, own)
        inner, _, items = self.spread(self.flat(items, len(outer)), len(outer))
        found = Lists.of(np.bincount(outer[inner], minlength=own), items)
        return take(found, 0) if is_shared(lists) else found

    def call(self, name: str, arguments: Sequence[Value], count: int) -> Value:
        """The value of an operator, a function or a global."""
        if name in GLOBALS:
            return self._global(GLOBALS[name], arguments, count)
        match name, arguments:
            case "==" | "!=", [Lists() | dict() as first, Lists() | dict() as second]:
                return self._same(name, first, second, count)
            case "abs" | "neg" | "not", [_]:
                return self._operation(name, arguments, count)
            case _ if name in OPERATORS and not name.isalpha():
                return self._operation(name, arguments, count)
            case "in" | "not in", [item, among]:
                return self._member(name, item, as_lists(among, count, self.codes, "`in`"), count)
            case "min" | "max", [_, *_]:
                return self._aggregate(name, dict(enumerate(arguments)), count)
            case "sum" | "all" | "any", [Lists() | dict() as items]:
                return self._aggregate(_AGGREGATES[name], items, count)
            case "len", [Lists() | dict() as items]:
                return as_lists(items, count, self.codes, name).lengths
            case "isqrt", [number] if np.min(numbers := self.numbers(number)) >= 0:
                return values.plain(np.vectorize(math.isqrt)(numbers))
            case "flat", [items]:
                return self.flat(items, count)
            case "range", [_] | [_, _] | [_, _, _] if all(np.all(self.numbers(k)) for k in arguments[2:]):
                return self._range(count, *map(self.numbers, arguments if arguments[1:] else [0, *arguments]))
            case "enumerate", [Lists() | dict() as items]:
                lists = as_lists(items, count, self.codes, name)
                _, places, inner = self.spread(lists, count)
                return Lists.of(full(lists.lengths, count), {0: places, 1: inner})
            case "combinations", [Lists() | dict() as items, size]:
                return self._combinations(as_lists(items, count, self.codes, name), self.numbers(size), count)
            case "distinct", [items] if not isinstance((lists := self.flat(items, count)).items, Term):
                return self._listed(lists, count, lambda own: list(dict.fromkeys(full(own, 1).tolist())))
            case "domain", [items] if isinstance((lists := self.flat(items, count)).items, Term):
                return self._listed(lists, count, lambda own: self.domain(arrays.cells_of(own, 1).item(0)))
        raise InputError(f"{name} is not allowed with these arguments")

    def _operation(self, op: str, operands: Sequence[Value], count: int) -> Value:
        if all(is_single(each) and not isinstance(each, Term) for each in operands):
            if op in ("==", "!="):
                return OPERATORS[op](*operands)
            numbers = list(map(self.numbers, operands))
            if op == "*":
                in_range(np.multiply(*numbers, dtype=float))
            if op not in DIVISIONS or np.all(numbers[1]):
                return in_range(OPERATORS[op](*numbers))
            operands = [full(each, count) for each in numbers]  # Every term needs a leaf with the rows.
        term = Term(op, tuple(symbolic(each, self.codes) for each in operands))
        return repeatable(term) if op in DIVISIONS else term

    def _by_length(self, lists: Sequence[Lists], count: int) -> Iterator[tuple[Ints, list[Ints]]]:
        self.spend(sum(int(full(each.lengths, count).sum()) for each in lists))
        return values.by_length(lists, count)

    def _same(self, op: str, first: Value, second: Value, count: int) -> Value:
        """Whether two lists or two records are, or are not, equal."""
        fold = "all" if op == "==" else "any"
        if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
            fields = [self.call(op, [first[key], second[key]], count) for key in first]
            return self.call(fold, [dict(enumerate(fields))], count)
        lists = [as_lists(each, count, self.codes, f"`{op}` with a list") for each in (first, second)]
        parts: list[tuple[Ints, Value]] = []
        for rows, indices in self._by_length(lists, count):
            left, right = (dict(enumerate(own)) for own in map(_columns, lists, indices))
            outcome = self._same(op, left, right, len(rows)) if len(left) == len(right) else op == "!="
            parts.append((rows, outcome))
        return merged(parts, self.codes)

    def _member(self, op: str, item: Value, lists: Lists, count: int) -> Value:
        if isinstance(item, Term):
            parts: list[tuple[Ints, Value]] = []
            for rows, (index,) in self._by_length([lists], count):
                options = [symbolic(each, self.codes) for each in _columns(lists, index)]
                parts.append((rows, node(op, take(item, rows), options) if options else op != "in"))
            return merged(parts, self.codes)
        if is_single(item) and is_shared(lists) and isinstance(items := lists.spread(1)[2], np.ndarray):
            members = set(items.tolist())
            return np.array([(each in members) == (op == "in") for each in full(item, count).tolist()])
        rows, _, items = self.spread(lists, count)
        equal = self.call("==", [take(item, rows), items], len(rows)) if len(rows) else rows
        found = self._aggregate("or", Lists.of(full(lists.lengths, count), equal), count)
        return found if op == "in" else self.call("not", [found], count)

    def _listed(self, lists: Lists, count: int, function: Callable[[Value], Sequence[Any]]) -> Value:
        """A function of each list that gives a list of constants."""
        found = []
        for row in range(1 if is_shared(lists) else count):
            items = function(self.spread(take(lists, row), 1)[2])
            self.spend(len(items))
            found.append(list(items))
        value = values.loaded(found, {})
        return take(value, 0) if is_shared(lists) else value

    def _range(self, count: int, start: Any, stop: Any, step: Any = 1) -> Lists:
        lengths = values.range_length(start, stop, step)
        self.spend(int(np.sum(lengths, dtype=float)))
        if not np.ndim(lengths):
            return Lists(0, lengths, np.arange(start, stop, step), lengths)
        rows, places = values.runs(lengths)
        return Lists.of(lengths, take(start, rows) + take(step, rows) * places)

    def _combinations(self, lists: Lists, sizes: Any, count: int) -> Value:
        if np.min(sizes) < 1 or np.max(sizes) > limits.EXPRESSION_DEPTH:
            raise InputError("combinations is not allowed with these arguments")
        parts = []
        for rows, (index, members) in values.by_length([lists, Lists(0, sizes, None, 0)], count):
            size = len(members)
            self.spend(len(rows) * size * math.comb(len(index), size))
            chosen = index[subsets(np.arange(len(index)), size)]
            items = {place: take(lists.items, chosen[:, place].T.ravel()) for place in range(size)}
            parts.append((rows, Lists.of(np.full(len(rows), len(chosen)), items)))
        return merged(parts, self.codes)

    def _dense(self, lists: Lists, index: Ints) -> Term:
        """Lists of one length as a term. Items that may divide by zero stay apart, for their guards."""
        items = lists.items if isinstance(lists.items, Term) else full(lists.items, lists.size)
        if where_defined(term := symbolic(take(items, index), self.codes)) is None:
            return Term("each", (term,), len(index))
        return Term("list", tuple(take(items, line) for line in index))

    def _aggregate(self, op: str, value: Value, count: int) -> Value:
        lists = self.flat(value, count)
        if op in ("and", "or"):
            lists = Lists(lists.starts, lists.lengths, self.truth(lists.items), lists.size)
        parts = []
        for rows, (index,) in self._by_length([lists], count):
            if not len(index) and op in ("min", "max"):
                raise InputError(f"{op} is not allowed with these arguments")
            if isinstance(lists.items, Term) and len(index):
                term = self._dense(lists, index)
                parts.append((rows, Term(op, term.args if term.op == "list" else (term,))))
            else:
                numbers = self.numbers(full(lists.items, lists.size)[index]) if len(index) else index
                in_range(FOLDS[op].reduce(numbers.astype(float), axis=0))
                parts.append((rows, FOLDS[op].reduce(numbers, axis=0)))
        return merged(parts, self.codes)

    def element(self, lists: Lists, index: Term, count: int, name: str) -> Value:
        """The item of a list at an index that depends on cells."""
        if not is_single(lists.items):
            raise InputError("an index that depends on a cell must pick one value, as in cost[x, y]")
        if not np.all(lists.lengths):
            raise InputError(f"{name} is empty, so a cell cannot be its index")
        parts = [
            (rows, Term("element", (self._dense(lists, places), take(index, rows)), text=name))
            for rows, (places,) in self._by_length([lists], count)
        ]
        return merged(parts, self.codes)

    def _global(self, called: Global, arguments: Sequence[Value], count: int) -> Value:
        name, parts = called.name, len(called.parts)
        named = called.named(arguments, lambda cells: dict(enumerate(cells)))
        lists = [self.flat(each, count) for each in named.values()]
        if any(isinstance(each.items, Term) for each in lists[parts:]):
            raise InputError(f"after its cells, {name} takes numbers, data, or names in quotes")
        found: list[tuple[Ints, Value]] = []
        for rows, indices in self._by_length(lists, count):
            size, *lengths = map(len, indices)
            if any(length != size for length in lengths[: parts - 1]):
                raise InputError(f"the lists of cells in {name} must be of one length")
            if size < (2 if name == "AllDifferent" else 1):
                if called.empty is None:
                    raise InputError(f"{name} must list some cells")
                found.append((rows, called.empty))
                continue
            wanted = {Sort.NUMBER: 1, Sort.NUMBERS: size, Sort.PLACES: size}
            for (key, sort), length in zip(called.parameters.items(), lengths[parts - 1 :], strict=True):
                if length != wanted.get(sort, length or 1):
                    raise InputError(f"in {name}, `{key}` must be {sort.value}")
            found.append((rows, Term(name, tuple(map(self._dense, lists, indices)))))
        return merged(found, self.codes)


def _columns(lists: Lists, index: Ints) -> list[Value]:
    """The items at each place of lists of one length. A constant that all the lists share is given once."""
    is_fixed = isinstance(lists.items, np.ndarray)
    return [take(lists.items, line.item(0) if is_fixed and not np.ptp(line) else line) for line in index]

"""The functions of the notation, on the values that grounding gives their arguments."""

import math
from collections.abc import Callable, Sequence
from itertools import chain, combinations
from typing import Any

import numpy as np

from conacq import limits
from conacq.errors import InputError
from conacq.formulas import arrays
from conacq.formulas.algebra import where_defined
from conacq.formulas.evaluation import FUNCTIONS
from conacq.formulas.globals import GLOBALS, Global, Predicate, Sort
from conacq.formulas.term import Ints, Term, node
from conacq.formulas.values import (
    Codes,
    Lists,
    Value,
    as_lists,
    by_length,
    full,
    is_shared,
    is_single,
    loaded,
    merged,
    runs,
    symbolic,
    take,
)

_AGGREGATES = {"sum": "+", "all": "and", "any": "or", "min": "min", "max": "max"}
_NEUTRAL = {"+": 0, "and": True, "or": False}


def subsets(items: Ints, size: int) -> Ints:
    """All the subsets of a size, one a row, in the order of `items`."""
    if size == 2:
        return items[np.stack(np.triu_indices(len(items), 1), axis=1)]
    flat = np.fromiter(chain.from_iterable(combinations(range(len(items)), size)), dtype=np.int64)
    return items[flat.reshape(-1, size)]


class Functions:
    """Each method works on `count` rows. `domain` gives a cell's values, and `steps` counts the work."""

    def __init__(self, codes: Codes, domain: Callable[[int], Sequence[Any]]) -> None:
        self.codes, self._domain, self.steps = codes, domain, 0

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
        array = np.asarray(value, dtype=object if isinstance(value, str) else None)
        if array.dtype == object and any(isinstance(item, str) for item in array.flat):
            symbolic(value, self.codes)
            raise InputError("names can only be tested for equality, with other names")
        return array.astype(np.int64, copy=False)

    def truth(self, value: Value) -> Value:
        """A single value as a condition."""
        if is_single(value) and not isinstance(value, Term):
            return self.numbers(value) != 0 if isinstance(value, np.ndarray) else bool(self.numbers(value))
        term = symbolic(value, self.codes)
        return term if arrays.is_truth(term) else node("!=", term, 0)

    def flat(self, value: Value, count: int) -> Lists:
        """All the single values inside nested lists."""
        if is_single(value):
            return as_lists({0: value}, count, self.codes)
        if isinstance(value, dict) and any(isinstance(key, str) for key in value):
            raise InputError("a record stands where a value is needed; name its field")
        if isinstance(value, dict) and not all(map(is_single, value.values())):
            parts = [self.flat(part, count) for part in value.values()]
            value = parts[0] if len(parts) == 1 else dict(enumerate(parts))
        lists = as_lists(value, count, self.codes)
        if is_single(lists.items):
            return lists
        own = 1 if is_shared(lists) else count
        rows, _, items = self.spread(lists, own)
        inner_rows, _, inner = self.spread(self.flat(items, len(rows)), len(rows))
        found = Lists.of(np.bincount(rows[inner_rows], minlength=own), inner)
        return take(found, 0) if is_shared(lists) else found

    def call(self, name: str, arguments: Sequence[Value], count: int) -> Value:
        """The value of a function or a global."""
        if name in GLOBALS:
            return self._global(GLOBALS[name], arguments, count)
        match name, arguments:
            case "min" | "max", [_, *_]:
                return self._aggregate(name, self.flat(dict(enumerate(arguments)), count), count)
            case "sum" | "all" | "any", [Lists() | dict() as items]:
                return self._aggregate(_AGGREGATES[name], self.flat(items, count), count)
            case "len", [Lists() | dict() as items]:
                return as_lists(items, count, self.codes, "len").lengths
            case "isqrt", [number] if (numbers := self.numbers(number)).min() >= 0:
                return np.vectorize(math.isqrt)(numbers) if numbers.ndim else math.isqrt(number)
            case "flat", [items]:
                return self.flat(items, count)
            case "range", [_] | [_, _] | [_, _, int()] if list(arguments[2:]) != [0]:
                return self._range(list(map(self.numbers, arguments)), count)
            case "enumerate", [Lists() | dict() as items]:
                lists = as_lists(items, count, self.codes, name)
                _, places, inner = self.spread(lists, count)
                return Lists.of(full(lists.lengths, count), {0: places, 1: inner})
            case "combinations", [Lists() | dict() as items, int(size)] if (
                0 < size <= limits.EXPRESSION_DEPTH
            ):
                return self._combinations(as_lists(items, count, self.codes, name), size, count)
            case "combinations", [items, np.ndarray() as sizes]:
                alike = {k: np.flatnonzero(sizes == k) for k in np.unique(sizes).tolist()}
                parts = [(own, self.call(name, [take(items, own), k], len(own))) for k, own in alike.items()]
                return merged(parts, self.codes)
            case "distinct", [items] if not isinstance((lists := self.flat(items, count)).items, Term):
                return self._listed(lists, count, lambda own: list(dict.fromkeys(full(own, 1).tolist())))
            case "domain", [items] if isinstance((lists := self.flat(items, count)).items, Term):
                return self._listed(
                    lists, count, lambda own: self._domain(int(arrays.cells_of(own, 1)[0, 0]))
                )
        raise InputError(f"{name} is not allowed with these arguments")

    def _listed(self, lists: Lists, count: int, function: Callable[[Value], Sequence[Any]]) -> Value:
        """A function of each list that gives a list of constants."""
        found = []
        for row in range(1 if is_shared(lists) else count):
            found.append(items := function(self.spread(take(lists, row), 1)[2]))
            self.spend(len(items))
        value = loaded(list(map(list, found)), {})
        return take(value, 0) if is_shared(lists) else value

    def _range(self, ends: Sequence[Any], count: int) -> Lists:
        start, stop, step = (*([0] if len(ends) == 1 else []), *ends, 1)[:3]
        lengths = np.maximum(-((start - stop) // step), 0)
        self.spend(int(lengths.sum()))
        if not lengths.ndim:
            return Lists(0, int(lengths), np.arange(start, stop, step), int(lengths))
        rows, places = runs(lengths)
        return Lists.of(lengths, np.broadcast_to(start, count)[rows] + step * places)

    def _combinations(self, lists: Lists, size: int, count: int) -> Value:
        parts = []
        for rows, (index,) in by_length([lists], count):
            self.spend(len(rows) * size * math.comb(len(index), size))
            chosen = index[subsets(np.arange(len(index)), size)]
            items = {place: take(lists.items, chosen[:, place].T.ravel()) for place in range(size)}
            parts.append((rows, Lists.of(np.full(len(rows), len(chosen)), items)))
        return merged(parts, self.codes)

    def _dense(self, lists: Lists, index: Ints) -> Term:
        """Lists of one length as a term. Items that may divide by zero stay apart, for their guards."""
        self.spend(index.size)
        items = lists.items if isinstance(lists.items, Term | Lists | dict) else full(lists.items, lists.size)
        if where_defined(term := symbolic(take(items, index), self.codes)) is None:
            return Term("each", (term,), len(index))
        return Term("list", tuple(take(items, line) for line in index))

    def _aggregate(self, op: str, lists: Lists, count: int) -> Value:
        items = self.truth(lists.items) if op in ("and", "or") else lists.items
        lists, parts = Lists(lists.starts, lists.lengths, items, lists.size), []
        for rows, (index,) in by_length([lists], count):
            if not len(index) and op not in _NEUTRAL:
                raise InputError(f"{op} is not allowed with these arguments")
            if not len(index):
                value: Any = _NEUTRAL[op]
            elif isinstance(items, Term):
                term = self._dense(lists, index)
                value = Term(op, term.args if term.op == "list" else (term,))
            else:
                value = FUNCTIONS[op].reduce(self.numbers(full(items, lists.size)[index]), axis=0)
            parts.append((rows, value))
        return merged(parts, self.codes)

    def member(self, op: str, item: Term, lists: Lists, count: int) -> Value:
        """Whether a term is, or is not, among some items."""
        if is_shared(lists) and lists.lengths and isinstance(items := lists.spread(1)[2], np.ndarray):
            return node(op, item, [symbolic(each, self.codes) for each in items.tolist()])
        return merged(
            [
                (rows, node(op, take(item, rows), self._dense(lists, index)) if len(index) else op != "in")
                for rows, (index,) in by_length([lists], count)
            ],
            self.codes,
        )

    def element(self, lists: Lists, index: Term, count: int) -> Value:
        """The item of a list at an index that depends on cells."""
        if not is_single(lists.items):
            raise InputError("an index that depends on a cell must pick one value, as in cost[x, y]")
        parts = [
            (rows, node("element", self._dense(lists, places), take(index, rows)))
            for rows, (places,) in by_length([lists], count)
        ]
        return merged(parts, self.codes)

    def _global(self, called: Global, arguments: Sequence[Value], count: int) -> Value:
        name, given = called.name, len(arguments) - len(called.parameters)
        if given < len(called.parts) or given > len(called.parts) > 1:
            raise InputError(f"{name} takes {', '.join([*called.parts, *called.parameters])}")
        cells = [dict(enumerate(arguments[:given]))] if len(called.parts) == 1 < given else arguments[:given]
        lists = [self.flat(each, count) for each in (*cells, *arguments[given:])]
        if any(isinstance(each.items, Term) for each in lists[len(cells) :]):
            raise InputError(f"after its cells, {name} takes numbers, data, or names in quotes")
        parts: list[tuple[Ints, Value]] = []
        for rows, indices in by_length(lists, count):
            lengths = list(map(len, indices))
            if len(set(lengths[: len(cells)])) > 1:
                raise InputError(f"the lists of cells in {name} must be of one length")
            if lengths[0] < 1 + (name == "AllDifferent"):
                parts.append((rows, _of_no_cells(called)))
                continue
            for (parameter, sort), length in zip(
                called.parameters.items(), lengths[len(cells) :], strict=True
            ):
                wanted = {Sort.NUMBER: 1, Sort.NUMBERS: lengths[0], Sort.PLACES: lengths[0]}
                if length != wanted.get(sort, length or 1):
                    raise InputError(f"in {name}, `{parameter}` must be {sort.value}")
            parts.append((rows, Term(name, tuple(map(self._dense, lists, indices)))))
        return merged(parts, self.codes)


def _of_no_cells(called: Global) -> int:
    if isinstance(called, Predicate):
        return True
    nothing = np.zeros((1, 0), dtype=np.int64)
    parameters = [
        nothing if sort is Sort.NUMBERS else np.ones((1, 1), int) for sort in called.parameters.values()
    ]
    try:
        return int(called.value(nothing, parameters)[0])
    except (ValueError, IndexError):
        raise InputError(f"{called.name} must list some cells") from None

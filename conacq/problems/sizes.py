"""The sizes of an instance, and the short expressions in them that fit a number of each of some instances."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement, islice, permutations
from typing import Any, NamedTuple

import numpy as np

from conacq.formulas.algebra import folded, plus
from conacq.formulas.parsing import formula
from conacq.formulas.term import Term, constant, node, ref, walk
from conacq.problems.instance import Instance

Sizes = Mapping[Term, int]
# The lengths of descriptions, in nats.
OPERATION = 1.5
_SLACK = 1.5  # times the logarithm of the gap between a bound and the furthest solution
_MOST_SYMBOLS = 12


def length_of(name: str, axis: int) -> Term:
    """The formula of the length of an axis."""
    return node("len", node("index", ref(name), *[0] * axis) if axis else ref(name))


def width_of(name: str) -> Term:
    """The formula of the number of a variable's values."""
    return node("len", node("domain", ref(name)))


def is_width(size: Term) -> bool:
    """Whether a size is that of a domain."""
    return size.op == "len" and size.args[0].op == "domain"


def sizes_of(instance: Instance) -> dict[Term, int]:
    """The length of each axis, the numbers in the data, and the lengths of the domains and the data."""
    arrays = [variable for variable in instance.variables if variable.shape]
    found = {length_of(v.name, axis): length for v in arrays for axis, length in enumerate(v.shape)}
    data = data_sizes(instance.data)
    found |= {size: value for size, value in data.items() if size.op == "ref"}
    return found | {width_of(variable.name): len(variable.domain) for variable in arrays} | data


def data_sizes(data: Mapping[str, Any]) -> dict[Term, int]:
    """The numbers in some data, and the lengths of its lists."""
    found = {ref(name): value for name, value in data.items() if isinstance(value, int)}
    for name, value in data.items():
        axis = 0
        while isinstance(value, list) and value:
            found[length_of(name, axis)], value, axis = len(value), value[0], axis + 1
    return found


def size_value(term: Term, sizes: Sizes) -> int | None:
    """The value of a term that is made of numbers and sizes alone, or else None."""
    if term.op not in ("+", "-", "*", "//", "neg", "isqrt"):
        return int(term.value) if term.op == "int" else sizes.get(term)
    numbers = [value for arg in term.args if (value := size_value(arg, sizes)) is not None]
    if len(numbers) < len(term.args):
        return None
    if term.op == "isqrt":
        return root if (root := math.isqrt(abs(numbers[0]))) ** 2 == numbers[0] else None
    return int(found.value) if (found := folded(node(term.op, *numbers))).op == "int" else None


def number_cost(number: Any) -> Any:
    """The length of a number's description."""
    return 1 + np.log1p(np.abs(number))


class Fit(NamedTuple):
    """The expression ``sized + offset``, and the length of its description. A constant has `sized` 0."""

    cost: float
    sized: Term
    offset: int

    @property
    def is_constant(self) -> bool:
        """Whether it depends on no size."""
        return self.sized.op == "int"

    @property
    def term(self) -> Term:
        """The whole expression."""
        if self.sized.op == "neg" and self.offset:
            return node("-", self.offset, self.sized.args[0])
        return plus(self.sized, self.offset)

    def value(self, sizes: Sizes) -> int | None:
        """Its value on an instance, if it comes out even."""
        return size_value(self.term, sizes)

    def symbols(self, sizes: Sizes) -> list[Term]:
        """The sizes that it is made of."""
        return [size for size in sizes if size in walk(self.sized)]


class Expressions:
    """The short expressions in the sizes that some instances share."""

    def __init__(self, seen: Sequence[Sizes]) -> None:
        self.seen = seen
        self.symbols = [symbol for symbol in seen[0] if all(symbol in sizes for sizes in seen)]

    @cached_property
    def _table(self) -> tuple[list[Term], Any, Any]:
        even = (each for each in self._terms() if np.isfinite(each[2]).all())
        terms, costs, values = zip(*even, strict=True)
        return list(terms), np.array(costs), np.array(values).astype(np.int64)

    def _terms(self) -> Iterator[tuple[Term, float, Any]]:
        """Each term with its cost and its values, which are not finite where it does not come out even."""
        yield constant(0), -OPERATION, np.zeros(len(self.seen))
        columns = {symbol: np.array([float(sizes[symbol]) for sizes in self.seen]) for symbol in self.symbols}
        choice = 1 + math.log(len({tuple(values) for values in columns.values()}) or 1) / 2
        atoms = [
            (symbol, choice + OPERATION * is_width(symbol) + place / 100, values)
            for place, (symbol, values) in enumerate(islice(columns.items(), _MOST_SYMBOLS))
        ]
        for a, cost, x in atoms:
            yield a, cost, x
            yield node("neg", a), cost + OPERATION, -x
            yield node("isqrt", a), cost + OPERATION, _quotient(x, np.sqrt(x.clip(min=0)))
            for k in (2, 3, 4):
                yield node("*", k, a), cost + OPERATION + number_cost(k), k * x
                yield node("//", a, k), cost + OPERATION + number_cost(k), x // k
            for step in (1, -1):
                yield formula("a * b // 2", a=a, b=plus(a, step)), cost + 4 * OPERATION, x * (x + step) / 2
        for (a, first, x), (b, second, y) in permutations(atoms, 2):
            if (x != y).any():
                yield node("-", a, b), first + second + OPERATION, x - y
                yield node("//", a, b), first + second + OPERATION, _quotient(x, y)
        for (a, first, x), (b, second, y) in combinations_with_replacement(atoms, 2):
            cost = first + second + OPERATION
            yield node("*", a, b), cost, x * y
            if (x != y).any():
                yield node("+", a, b), cost, x + y
            for c, third, z in (atom for atom in atoms if (atom[2] != x).any() and (atom[2] != y).any()):
                yield node("//", node("*", a, b), c), cost + third + OPERATION, _quotient(x * y, z)

    def fits(self, numbers: Sequence[int | None], side: int = 0, within: float = 0) -> list[Fit]:
        """The shortest expression for a number of each instance, and those `within` so many nats of it.

        None stands for any number. With a `side` of 1, an expression may also lie above the numbers, and with
        -1 below them, at a cost.
        """
        terms, costs, values = self._table
        places = [place for place, number in enumerate(numbers) if number is not None]
        gaps = (np.array([numbers[place] for place in places]) - values[:, places]) * (side or 1)
        offsets = np.stack([gaps.max(axis=1), np.zeros(len(gaps), dtype=np.int64)])
        slack = offsets[..., None] - gaps
        totals = costs + np.where(offsets, OPERATION + number_cost(offsets), 0)
        totals += _SLACK * np.log1p(slack.clip(min=0)).sum(axis=-1)
        totals[:, 0] = np.where(offsets[:, 0], totals[:, 0], totals[:, 0] + OPERATION + number_cost(0))
        totals[(slack < 0 if side else slack != 0).any(axis=-1)] = np.inf
        totals[1, offsets[0] == 0] = np.inf
        chosen = np.argwhere((totals <= totals.min() + within) & np.isfinite(totals)).tolist()
        return sorted(Fit(float(totals[r, k]), terms[k], int(offsets[r, k]) * (side or 1)) for r, k in chosen)


def _quotient(dividends: Any, divisors: Any) -> Any:
    values = dividends / np.where(divisors, divisors, np.nan)
    return np.where(values == np.round(values), values, np.nan)

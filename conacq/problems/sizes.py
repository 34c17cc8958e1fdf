"""The sizes of an instance, and the short expressions in them that fit a number of each of some instances."""

import ast
import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement, islice, permutations
from typing import Any, NamedTuple

import numpy as np

from conacq.problems.instance import Instance
from conacq.problems.parsing import syntax
from conacq.problems.places import name_formula

Sizes = Mapping[str, int]  # by their formulas

# The lengths of descriptions, in nats.
OPERATION = 1.5
_SLACK = 1.5  # times the logarithm of the gap between a bound and the furthest solution
_MOST_SYMBOLS = 12
_OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def length_formula(name: str, axis: int) -> str:
    return f"len({name_formula(name)}{[0] * axis or ''})"


def domain_formula(name: str) -> str:
    return f"domain({name_formula(name)})"


def sizes_of(instance: Instance) -> dict[str, int]:
    """The length of each axis, the numbers in the data, and the lengths of the domains and the data."""
    arrays = [variable for variable in instance.variables if variable.shape]
    found = {length_formula(v.name, axis): length for v in arrays for axis, length in enumerate(v.shape)}
    found |= {name_formula(name): value for name, value in instance.data.items() if isinstance(value, int)}
    found |= {f"len({domain_formula(variable.name)})": len(variable.domain) for variable in arrays}
    for name, value in instance.data.items():
        axis = 0
        while isinstance(value, list) and value:
            found[length_formula(name, axis)], value, axis = len(value), value[0], axis + 1
    return found


def size_value(tree: ast.expr, sizes: Sizes) -> int | None:
    """The value of a term that is made of numbers and sizes alone, or else None."""
    match tree:
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.USub(), operand) if (value := size_value(operand, sizes)) is not None:
            return -value
        case ast.BinOp(left, op, right) if type(op) in _OPERATIONS:
            first, second = size_value(left, sizes), size_value(right, sizes)
            if first is None or second is None or (isinstance(op, ast.FloorDiv) and not second):
                return None
            return int(_OPERATIONS[type(op)](first, second))
        case ast.Call(ast.Name("isqrt"), [operand]) if (value := size_value(operand, sizes)) is not None:
            return math.isqrt(value) if value >= 0 and math.isqrt(value) ** 2 == value else None
        case ast.Name() | ast.Constant() | ast.Call(ast.Name("len")):
            return sizes.get(ast.unparse(tree))
    return None


def number_cost(number: Any) -> Any:
    return 1 + np.log1p(np.abs(number))


class Fit(NamedTuple):
    """The formula ``term + offset``, and the length of its description. A constant has no term."""

    cost: float
    term: str
    offset: int

    @property
    def formula(self) -> str:
        if not self.term or not self.offset:
            return self.term or str(self.offset)
        if self.term.startswith("-"):
            return f"{self.offset} - {self.term[1:]}"
        return f"{self.term} {'+' if self.offset > 0 else '-'} {abs(self.offset)}"

    def value(self, sizes: Sizes) -> int | None:
        return size_value(syntax(self.formula), sizes)


class Terms:
    """The short expressions in the sizes that some instances share."""

    def __init__(self, seen: Sequence[Sizes]) -> None:
        self.seen = seen
        self.symbols = [symbol for symbol in seen[0] if all(symbol in sizes for sizes in seen)]

    @cached_property
    def _table(self) -> tuple[list[str], Any, Any]:
        terms = [term for term in self._terms() if np.isfinite(term[2]).all()]
        texts, costs, values = zip(*terms, strict=True)
        return list(texts), np.array(costs), np.array(values).astype(np.int64)

    def _terms(self) -> Iterator[tuple[str, float, Any]]:
        """Each term with its cost and its values, which are not finite where it does not come out even."""
        yield "", -OPERATION, np.zeros(len(self.seen))
        columns = {symbol: np.array([float(sizes[symbol]) for sizes in self.seen]) for symbol in self.symbols}
        choice = 1 + math.log(len({tuple(values) for values in columns.values()}) or 1) / 2
        atoms = [
            (symbol, choice + OPERATION * ("domain(" in symbol) + place / 100, values)
            for place, (symbol, values) in enumerate(islice(columns.items(), _MOST_SYMBOLS))
        ]
        for a, cost, x in atoms:
            yield a, cost, x
            yield f"-{a}", cost + OPERATION, -x
            yield f"isqrt({a})", cost + OPERATION, _whole(np.sqrt(np.where(x > 0, x, np.nan)))
            for k in (2, 3, 4):
                yield f"{k} * {a}", cost + OPERATION + number_cost(k), k * x
                yield f"{a} // {k}", cost + OPERATION + number_cost(k), x // k
            for sign, step in (("+", 1), ("-", -1)):
                yield f"{a} * ({a} {sign} 1) // 2", cost + 4 * OPERATION, x * (x + step) / 2
        for (a, first, x), (b, second, y) in permutations(atoms, 2):
            if (x != y).any():
                yield f"{a} - {b}", first + second + OPERATION, x - y
                yield f"{a} // {b}", first + second + OPERATION, _whole(x / np.where(y, y, np.nan))
        for (a, first, x), (b, second, y) in combinations_with_replacement(atoms, 2):
            cost = first + second + OPERATION
            yield f"{a} * {b}", cost, x * y
            if (x != y).any():
                yield f"{a} + {b}", cost, x + y
            for c, third, z in (atom for atom in atoms if (atom[2] != x).any() and (atom[2] != y).any()):
                yield f"{a} * {b} // {c}", cost + third + OPERATION, _whole(x * y / np.where(z, z, np.nan))

    def fits(self, numbers: Sequence[int | None], side: int = 0, within: float = 0) -> list[Fit]:
        """The shortest expression for a number of each instance, and those `within` so many nats of it.

        None stands for any number. With a `side` of 1, an expression may also lie above the numbers, and with
        -1 below them, at a cost.
        """
        texts, costs, values = self._table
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
        return sorted(Fit(float(totals[r, k]), texts[k], int(offsets[r, k]) * (side or 1)) for r, k in chosen)


def _whole(values: Any) -> Any:
    return np.where(values == np.round(values), values, np.nan)

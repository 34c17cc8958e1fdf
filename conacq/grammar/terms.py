"""A pool of terms with their values on some assignments, grown by the cheapest well-typed operations."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from conacq.formulas.algebra import folded, negated
from conacq.formulas.term import MIRRORED, Bools, Floats, Ints, Term, constant, node
from conacq.solving.cpsat import check_deadline

CELLS, DATA, NUMBER = range(3)  # what a term depends on: cells, else indices and data, or nothing
ANY, TRUTH = 1, 2  # two sorts; each domain and each table has another, and so have the differences within one
LARGEST = 2**30  # Values are held in 32 bits.
TRAITS = np.dtype(
    [
        ("cost", "f4"),  # the length of its description in nats
        ("uses", "u2"),  # a bit for each index of the scope
        ("role", "u1"),
        ("sort", "i4"),
        ("named", "?"),
        ("divisor", "?"),  # whether it is above 0 on every assignment
        ("array", "i2"),  # from 1, that of a plain cell or of an item of the data
        ("plain", "?"),  # whether it is a cell whose indices depend on no data and no other cell
        ("arrays", "u8"),  # a bit for each variable in it
        ("low", "i8"),  # its least and its greatest value so far
        ("high", "i8"),
        ("change", "i4"),  # a hash of how its values differ from those on the first assignment
        ("op", "i1"),  # the place of its operation in `OPERATIONS`, or -1 for a leaf
        ("left", "i4"),  # its operands or, for a leaf, its number and that of its source
        ("right", "i4"),
    ]
)
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "-": np.subtract,
    "+": np.add,
    "*": np.multiply,
    "distance": lambda a, b: np.abs(a - b),
    "%": np.mod,
    "//": np.floor_divide,
    "min": np.minimum,
    "max": np.maximum,
    "==": np.equal,
    "<": np.less,
    ">": np.greater,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "and not": np.greater,
    "not and": np.less,
}
OPS = {name: place for place, name in enumerate(OPERATIONS)}
_LIKE = 2000
_LONGEST = 24  # nats
_MOST_LEFT, _MOST_RIGHT, _MOST_WEIGHTS = 500, 72, 16


@cache
def _salt(size: int) -> Any:
    return np.random.default_rng(0).integers(2**30, size=size, dtype=np.int32) * 2 + 1


def hashes(values: Any) -> Any:
    """A hash of each term's values, which adds up as the terms do."""
    flat = values.reshape(len(values), -1 if len(values) else 1)
    return np.einsum("mk,k->m", flat, _salt(flat.shape[1]))


class Formulas:
    """How each term of a pool is written. It outlives the pool's values, which are large."""

    def __init__(self) -> None:
        self.traits = np.zeros(0, dtype=TRAITS)
        self.sources: list[Callable[[int], Term]] = []

    def __call__(self, number: int) -> Term:
        op, left, right = self.traits[["op", "left", "right"]][number].tolist()
        if op < 0:
            return self.sources[int(right)](left)
        name, a, b = list(OPERATIONS)[op], self(left), self(right)
        roles = self.traits["role"][[left, right]]
        match name:
            case "distance":
                return node("abs", a if b == constant(0) else node("-", a, b))
            case "and not":
                return node("and", a, negated(b))
            case "not and":
                return node("and", negated(a), b)
            case "*" if roles[1] >= roles[0]:
                return node("*", b, a)
            case "+" | "==" | "<" | ">" | "min" | "max" if roles[1] <= roles[0]:
                return node(MIRRORED.get(name, name), b, a)
        return folded(node(name, a, b)) if name in "+-" else node(name, a, b)


class Pool:
    """`values` has an axis for the terms, the turns and the assignments. Equal terms are held only once.

    If it `is_aggregated`, its conditions are often counted. Elsewhere a clause says that more plainly.
    """

    def __init__(self, turns: int, rows: int, is_aggregated: bool) -> None:
        self._counting = np.float32(0 if is_aggregated else 3)
        self.formula = Formulas()
        self.values = np.zeros((0, turns, rows), dtype=np.int32)
        self._hashes = np.zeros(0, dtype=np.int32)
        self._tried = (0, 0.0)  # All the operations on so many terms have been tried, up to this cost.

    @property
    def traits(self) -> Any:
        """The `TRAITS` of each term."""
        return self.formula.traits

    def add_leaves(self, values: Any, traits: Any, source: Callable[[int], Term]) -> None:
        """Take in terms that are made elsewhere. `source` writes the one at a place among them."""
        traits = traits.copy()
        traits["op"], traits["left"], traits["right"] = -1, np.arange(len(traits)), len(self.formula.sources)
        self.formula.sources.append(source)
        order = np.argsort(traits["cost"], kind="stable")
        self._add(values[order].astype(np.int32, copy=False), traits[order])

    def _add(self, values: Any, traits: Any) -> None:
        """The terms come the cheapest first. A condition is dropped if its opposite is there."""
        if not len(traits):
            return
        flat, own = values.reshape(len(values), -1), hashes(values)
        traits["low"], traits["high"] = flat.min(axis=1), flat.max(axis=1)
        traits["change"] = own - values[:, :, 0] @ _salt(flat.shape[1]).reshape(values.shape[1:]).sum(
            axis=1, dtype=np.int32
        )
        is_truth = traits["sort"] == TRUTH
        own[is_truth] = np.minimum(own, _salt(flat.shape[1]).sum(dtype=np.int32) - own)[is_truth] + 1
        own[traits["named"]] += traits["sort"][traits["named"]]
        is_new = np.zeros(len(own), dtype=bool)
        first = np.unique(np.concatenate([self._hashes, own]), return_index=True)[1] - len(self._hashes)
        is_new[first[first >= 0]] = True
        is_new &= (traits["low"] < traits["high"]) | (traits["role"] == NUMBER)
        self.values = np.concatenate([self.values, values[is_new]])
        self.formula.traits = np.concatenate([self.traits, traits[is_new]])
        self._hashes = np.concatenate([self._hashes, own[is_new]])

    def cheapest(self, wanted: Bools, count: int) -> Ints:
        """The numbers of the cheapest few of some terms."""
        numbers = np.flatnonzero(wanted)
        return numbers[np.argsort(self.traits["cost"][numbers], kind="stable")[:count]]

    def grow(self, count: int, needs: int = 0) -> None:
        """Add the `count` cheapest terms of one more operation, which use the indices in `needs`."""
        traits, (mark, reached) = self.traits, self._tried
        left = self.cheapest(traits["role"] != NUMBER, min(max(count // 6, 24), _MOST_LEFT))
        right = self.cheapest(np.ones(len(traits), dtype=bool), min(max(count // 6, 32), _MOST_RIGHT))
        a, b = traits[left, None], traits[right]
        is_repeated = np.isin(left, right)[:, None] & (left[:, None] <= right)
        costs = np.stack(list(_costs(a, b, is_repeated, left[:, None] == right, self._counting))) + _both(
            a, b
        )
        costs[:, ((a["uses"] | b["uses"]) & needs) != needs] = np.inf
        costs[(left[:, None] < mark) & (right < mark) & (costs <= reached)] = np.inf
        places = _least(costs.ravel(), count)
        if len(places) and not needs:
            self._tried = (len(traits), costs.ravel()[places[-1]] - 1e-3)
        ops, rows, columns = np.unravel_index(places, costs.shape)
        self.combine(ops, left[rows], right[columns], costs.ravel()[places])

    def weigh(self, count: int, needs: int) -> None:
        """Add the cheapest products of any term and an item of the data."""
        traits = self.traits
        left = self.cheapest(~traits["named"] & (traits["role"] == CELLS), count)
        right = self.cheapest(
            ~traits["named"] & (traits["role"] == DATA) & (traits["uses"] > 0), _MOST_WEIGHTS
        )
        a, b = traits[left, None], traits[right]
        costs = a["cost"] + b["cost"] + 0.8
        costs[(((a["uses"] | b["uses"]) & needs) != needs) | _is_large(a, b, np.multiply)] = np.inf
        self._apply("*", left, right, costs, _least(costs.ravel(), count))

    def subtract(self, count: int, needs: int) -> None:
        """Add the cheapest differences between any term and a simple one, which bounds it."""
        traits = self.traits
        is_number = ~traits["named"] & (traits["sort"] != TRUTH) & (traits["role"] != NUMBER)
        left = self.cheapest(is_number & (traits["role"] == CELLS), count)
        right = self.cheapest(is_number, _MOST_RIGHT)
        a, b = traits[left, None], traits[right]
        costs = _both(a, b) + 1 + _mismatch(a, b) / 2
        # A bound is of use only where it comes near the term's own values.
        is_apart = (a["high"] < b["low"]) | (b["high"] < a["low"])
        costs[is_apart | (((a["uses"] | b["uses"]) & needs) != needs) | _is_large(a, b, np.add)] = np.inf
        costs[np.isin(left, right)[:, None] & (left[:, None] <= right) & (b["role"] == CELLS)] = np.inf
        self._apply("-", left, right, costs, _least(costs.ravel(), count))

    def _apply(self, op: str, left: Ints, right: Ints, costs: Floats, places: Ints) -> None:
        if len(places):
            rows, columns = np.unravel_index(places, costs.shape)
            self.combine(np.full(len(places), OPS[op]), left[rows], right[columns], costs.ravel()[places])

    def combine(self, ops: Ints, left: Ints, right: Ints, costs: Floats) -> None:
        """Add the results of some operations, which come the cheapest first."""
        check_deadline()
        a, b = self.traits[left], self.traits[right]
        values = np.empty((len(ops), *self.values.shape[1:]), dtype=np.int32)
        for op, function in enumerate(OPERATIONS.values()):
            if len(own := np.flatnonzero(ops == op)):
                values[own] = function(self.values[left[own]], self.values[right[own]])
        traits = np.zeros(len(ops), dtype=TRAITS)
        traits["cost"], traits["op"], traits["left"], traits["right"] = costs, ops, left, right
        traits["uses"], traits["role"] = a["uses"] | b["uses"], np.minimum(a["role"], b["role"])
        # Terms that one operation makes of like operands are alike too, as the distances in x and y are.
        traits["array"] = np.where(
            (a["array"] == b["array"]) & (a["role"] == CELLS) & (a["op"] < 0), _LIKE + ops, 0
        )
        traits["arrays"] = a["arrays"] | b["arrays"]
        sort = np.where(a["role"] <= b["role"], a["sort"], b["sort"])
        is_gap = np.isin(ops, [OPS["-"], OPS["distance"]]) & (a["sort"] == b["sort"]) & (sort > TRUTH)
        is_mixed = np.isin(ops, [OPS["*"], OPS["%"], OPS["//"]]) | (sort == TRUTH)
        traits["sort"] = np.select([ops >= OPS["=="], is_mixed, is_gap], [TRUTH, ANY, -sort], sort)
        self._add(values, traits)


def _least(costs: Floats, count: int) -> Ints:
    """The places of the least few costs, in their order."""
    places = np.flatnonzero(costs <= _LONGEST)
    if len(places) > count:
        places = places[np.argpartition(costs[places], count)[:count]]
    return places[np.argsort(costs[places], kind="stable")]


def _both(a: Any, b: Any) -> Any:
    """The cost of two operands. A second item of one array is named more briefly."""
    is_alike = (a["array"] == b["array"]) & (a["array"] > 0)
    return a["cost"] + b["cost"] - is_alike * np.minimum(a["cost"], b["cost"]) / 2


def _mismatch(a: Any, b: Any) -> Any:
    """Terms of one sort are the likeliest to be added or compared."""
    is_loose = (a["role"] != CELLS) | (b["role"] != CELLS) | (a["sort"] == ANY) | (b["sort"] == ANY)
    return np.where(
        (a["sort"] == b["sort"]) | (b["role"] == NUMBER),
        np.float32(0),
        np.where(is_loose, np.float32(0.5), np.float32(1.8)),
    )


def _is_large(a: Any, b: Any, op: np.ufunc) -> Any:
    return op(*(np.maximum(-each["low"], each["high"]) for each in (a, b))) >= LARGEST


def _costs(a: Any, b: Any, is_repeated: Bools, is_same: Bools, counting: Any) -> Iterator[Any]:
    """What each of the `OPERATIONS` adds to the cost of two operands: infinity if they do not fit.

    A pair `is_repeated` if it also comes the other way round. A condition as a number costs `counting`.
    """
    mismatch, is_number = _mismatch(a, b), b["role"] == NUMBER
    fixed = np.float32(0.7) * ((a["role"] != CELLS) & (b["role"] != CELLS) & (a["array"] != b["array"]))
    truths = [each["sort"] == TRUTH for each in (a, b)]
    numeric = ~a["named"] & ~b["named"] & ~_is_large(a, b, np.add)
    plain = numeric & ~truths[0] & ~truths[1]
    once, overlap = ~is_repeated | is_number, (a["low"] <= b["high"]) & (b["low"] <= a["high"])
    is_flag = [(each["low"] >= 0) & (each["high"] <= 1) for each in (a, b)]

    def where(allowed: Any, cost: Any) -> Any:
        return np.where(allowed, cost + fixed, np.inf).astype(np.float32)

    added = numeric & once & ~is_number
    counted = counting * (truths[0] | truths[1])
    yield where(added & ~truths[0], 1 + mismatch + truths[1] + counted)
    yield where(added, 1.1 + mismatch + (truths[0] != truths[1]) + counted)
    is_weight = is_flag[0] | is_flag[1] | (a["role"] != CELLS) | (b["role"] != CELLS)
    is_factor = np.where(
        is_same, ~is_flag[0], once & ~(truths[0] & truths[1]) & ~(is_number & (b["low"] < 2))
    )
    factor = np.where(
        is_same, 1.3 - b["cost"] / (1 + (b["array"] > 0)), np.where(is_weight, 0.8 + 0.7 * is_number, 1.5)
    )
    yield where(numeric & is_factor & ~_is_large(a, b, np.multiply), factor + counted)
    is_signed = is_number & (b["low"] == 0) & (a["low"] < 0) & (a["high"] > 0)
    yield where(plain & overlap & (added | is_signed) & ~(is_flag[0] & is_flag[1]), 1.1 + 2 * mismatch)
    divides = plain & b["divisor"] & (b["high"] > 1) & (a["high"] > b["low"]) & ~is_same & (a["low"] >= 0)
    yield where(divides, np.where(is_number, 2, 3) + (a["sort"] == ANY))
    yield where(divides, np.where(is_number, 2.7, 3.7) + (a["sort"] == ANY))
    yield where(plain & overlap & added, 2.5 + 2 * mismatch)
    yield where(plain & overlap & (added | is_signed), np.where(is_signed, 1.3, 2.5 + 2 * mismatch))
    are_names = a["named"] & b["named"] & (a["sort"] == b["sort"])
    yield where(
        once & overlap & (plain | are_names | (truths[0] & truths[1])), 0.9 + mismatch + 1.5 * truths[0]
    )
    order = where(plain & once & overlap & ~(is_flag[0] & is_number), 1.3 + mismatch)
    yield from (order, order)
    logic = where(truths[0] & truths[1] & once, 1.0)
    yield from (logic, logic, logic, logic)


def leaf_traits(rows: Sequence[tuple[float, int, int, int, bool, bool, int, bool, int]]) -> Any:
    """The traits of some leaves, from the first few fields of each."""
    return np.array([(*row, 0, 0, 0, 0, 0, 0) for row in rows], dtype=TRAITS)

"""The loops that a rule or an aggregate may have. Axes of one length may share an index."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, combinations_with_replacement, count, islice, product
from typing import NamedTuple

from conacq.formulas.algebra import folded
from conacq.formulas.grounding import Turns
from conacq.formulas.parsing import clauses, formula
from conacq.formulas.term import Ints, Term, rewrite, var
from conacq.problems.space import Space

_LETTERS, _MOST_LOOPS = "ijklrstuabcdefghyz", 12
_MOST_LENGTHS, _MOST_VALUES, _LONGEST_WINDOW = 5, 30, 4
_OF_DATA = 0.5  # nats, to loop over a length that only the data has
_UNRELATED = 0.8  # nats, for each loop whose length shares no array with the others


class Shape(NamedTuple):
    """Loops over ``a, b, c`` along an axis of length ``n``, and the indices that they give, with their costs.

    A rule over them uses the first few indices, which are `needed`. In an aggregate, ``o``
    is an outer loop's variable along the same axis.
    """

    cost: float
    loops: str
    indices: str
    shortest: int = 3
    needed: int = 2

    @property
    def is_dependent(self) -> bool:
        """Whether it names an outer loop's variable."""
        return "o + " in self.loops + self.indices


EACH = Shape(0.5, "for a in range(n)", "a", 1, 1)
_NEXT = Shape(1.5, "for a in range(n - 1)", "a, a + 1")
_PAIRS = Shape(1.5, "for a in range(n) for b in range(a + 1, n)", "a, b, b - a, b - a - 1", 2)
_CYCLIC = Shape(2.5, "for a in range(n)", "a, (a + 1) % n, (a + 2) % n", 4)
_MIRRORED = Shape(2.7, "for a in range(n)", "a, n - 1 - a")
_SHAPES = (
    EACH,
    _NEXT,
    _PAIRS,
    _CYCLIC,
    _MIRRORED,
    Shape(2.3, "for a in range(n) for b in range(n) if a != b", "a, b"),
    Shape(2.3, "for a in range(n - 2)", "a, a + 1, a + 2", 4, 3),
    Shape(2.8, "for a in range(n // 2)", "a, a + n // 2", 4),
    Shape(2.8, "for a in range(n) for b in range(a + 1, n) for c in range(b + 1, n)", "a, b, c", 4, 3),
)
_AGGREGATED = (EACH, *(each._replace(cost=each.cost + 0.5) for each in (_NEXT, _PAIRS, _CYCLIC, _MIRRORED)))
# Each is an outer shape, and an aggregate along the same axis that depends on it.
_DEPENDENT = (
    (EACH, Shape(1.5, "for a in range(o + 1)", "a", 3, 1)),
    (_NEXT, Shape(1, "for a in range(o + 1, n)", "a", 3, 1)),
    *(
        pair
        for width in range(3, _LONGEST_WINDOW + 1)
        for pair in (
            (
                Shape(2.3, f"for a in range(n - {width - 1})", "a", 5, 1),
                Shape(0.3, f"for a in range({width})", "o + a", 3, 1),
            ),
            (EACH, Shape(2.2, f"for a in range({width})", "(o + a) % n", 5, 1)),
        )
    ),
)


class Index(NamedTuple):
    """A term that can index an axis of some `length`. `uses` has a bit for each needed index in it."""

    term: Term
    length: int
    uses: int
    cost: float = 0


@dataclass(frozen=True, eq=False)
class Scope:
    """Some loops, each along an axis of some length. Those of an aggregate come after an `outer` scope's."""

    space: Space
    loops: tuple[tuple[Shape, int], ...]
    cost: float
    outer: "Scope | None" = None

    @property
    def bits(self) -> int:
        """The bits of its own loops in the `uses` of a term."""
        return (1 << sum(shape.needed for shape, _ in self._all)) - 1 - (self.outer.bits if self.outer else 0)

    @property
    def _all(self) -> tuple[tuple[Shape, int], ...]:
        return (*(self.outer.loops if self.outer else ()), *self.loops)

    @cached_property
    def _written(self) -> list[tuple[tuple[Term, ...], list[Index]]]:
        taken = {*self.space.data, *(each.name for each in self.space.variables)}
        names = chain(_LETTERS, (f"i{number}" for number in count(1)))
        letters = list(islice((var(name) for name in names if name not in taken), _MOST_LOOPS))
        found, used, bit = [], 0, 1
        for shape, length in self._all:
            parts = {"n": length, "o": letters[0], **dict(zip("abc", letters[used:], strict=False))}
            loops = tuple(rewrite(each, folded) for each in clauses(shape.loops, **parts))  # type: ignore[arg-type]
            used += sum(each.op == "loop" for each in loops)
            terms = rewrite(formula(f"[{shape.indices}]", **parts), folded).args  # type: ignore[arg-type]
            outer = (1 << self._all[0][0].needed) - 1 if shape.is_dependent else 0
            indices = [Index(term, length, bit << k | outer) for k, term in enumerate(terms[: shape.needed])]
            indices += [
                Index(term, length, 2 * bit, 1.0 * (shape.loops == _PAIRS.loops))
                for term in terms[shape.needed :]
            ]
            found.append((loops, indices))
            bit <<= shape.needed
        return found

    @property
    def clauses(self) -> tuple[Term, ...]:
        """Its own loops and guards."""
        own = self._written[len(self._all) - len(self.loops) :]
        return tuple(clause for loops, _ in own for clause in loops)

    @property
    def indices(self) -> list[Index]:
        """Those of all the loops, the outer ones too."""
        return [index for _, own in self._written for index in own]

    @cached_property
    def grounded(self) -> tuple[Turns, Ints]:
        """The turns, and for each the outer turn that it belongs to."""
        return self.space.grounder().turns(self.clauses, self.outer.grounded[0] if self.outer else None)

    @property
    def spans_an_array(self) -> bool:
        """Whether each of its turns could be about a cell of its own in one array."""
        own = Counter(length for shape, length in self.loops for _ in range(shape.loops.count("for ")))
        return any(own <= Counter(array.shape) for array in self.space.arrays)

    @property
    def size(self) -> int:
        """About how many turns it has."""
        return math.prod(_size(shape, length) for shape, length in self._all)


def _size(shape: Shape, length: int) -> int:
    if shape.indices.startswith(("o", "(o")):
        return _LONGEST_WINDOW
    return math.comb(length, shape.loops.count("for ")) * (2 if "!=" in shape.loops else 1)


def _lengths(space: Space) -> dict[int, float]:
    """The lengths of the axes, with what it costs to loop over one that only the data or a domain has."""
    found = {length: 0.0 for array in space.arrays for length in array.shape}
    for table in space.tables:
        found.setdefault(table.values.shape[0], _OF_DATA)
    for array in space.arrays:
        if array.shape and not array.named and 2 < len(array.codes) <= _MOST_VALUES:
            found.setdefault(len(array.codes), 1.5)
    return dict([(length, cost) for length, cost in found.items() if length > 1][:_MOST_LENGTHS])


@lru_cache(maxsize=4)
def scopes(space: Space) -> list[Scope]:
    """The scopes of rules, and those of the aggregates in them, the cheapest first."""
    lengths = _lengths(space)
    shapes = [
        Counter(each)
        for each in {(), *(k.shape for k in space.arrays), *(k.values.shape for k in space.tables)}
    ]

    def scope(loops: Sequence[tuple[Shape, int]], outer: Scope | None = None) -> Scope:
        every = [*(outer.loops if outer else ()), *loops]
        # A loop over the rows of some data may lead anywhere.
        own = Counter(
            length for shape, length in every if not shape.is_dependent and lengths[length] != _OF_DATA
        )
        # Two loops along one axis are a pair of places on it.
        unrelated: float = len(own) - max(1, *(len(own & each) for each in shapes))
        unrelated += (own.total() - max(len(own), *((own & each).total() for each in shapes))) / 2
        cost = sum(shape.cost + lengths[length] for shape, length in every) + _UNRELATED * max(unrelated, 0)
        return Scope(space, tuple(loops), max(cost, outer.cost if outer else 0), outer)

    outers = {loops: scope(loops) for loops in [(), *_loops(_SHAPES, lengths, 3)]}
    inner = list(_loops(_AGGREGATED, lengths, 2))
    found = [scope(loops, outer) for outer in outers.values() if len(outer.loops) < 3 for loops in inner]
    for (first, second), length in product(_DEPENDENT, lengths):
        for beside in [(), *(((EACH, other),) for other in lengths)]:
            if length >= max(first.shortest, second.shortest):
                loops = ((first, length), *beside)
                found.append(scope([(second, length)], outers.setdefault(loops, scope(loops))))
    return sorted([*outers.values(), *found], key=lambda each: each.cost)


def _loops(
    shapes: Sequence[Shape], lengths: dict[int, float], most: int
) -> Iterator[tuple[tuple[Shape, int], ...]]:
    """Up to `most` loops, of which just one is more than plain, or else two over neighbours."""
    plain = [(EACH, length) for length in lengths]
    for size in range(1, most + 1):
        yield from combinations_with_replacement(plain, size)
        for shape, length in product(shapes[1:], lengths):
            if length >= shape.shortest and not ("// 2" in shape.loops and length % 2):
                for others in combinations_with_replacement(plain, size - 1):
                    yield ((shape, length), *others)
    if _NEXT in shapes:
        yield from combinations_with_replacement([(_NEXT, k) for k in lengths if k >= _NEXT.shortest], 2)

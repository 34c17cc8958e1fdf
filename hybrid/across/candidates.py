"""The rules that every instance keeps: a pattern that the instances share, with one formula for its bound."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from conacq.formulas.globals import GLOBALS, LOWER, UPPER
from conacq.formulas.term import Ints, Term, constant, is_condition, node, var
from conacq.kinds.kind import Family
from conacq.problems.sizes import Expressions, Fit, Sizes, number_cost
from conacq.rules.lifting import DOUBT
from conacq.rules.writing import write
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Pattern
from hybrid.across.study import Study

_MOST_VALUES = 12  # that a loop over values is fixed to, one at a time
_FIXING = 2  # nats
_FIXABLE = ("whole", "slice", "stencil", "data")


class Place(NamedTuple):
    """A pattern of one instance with some loops fixed. `chosen` picks its literals."""

    pattern: Pattern
    fixed: Mapping[str, Any]
    chosen: Ints | slice

    @property
    def literals(self) -> Ints:
        return self.pattern.literals[self.chosen]

    @property
    def cells(self) -> Ints:
        rows, tables = self.pattern.rows[self.chosen], self.pattern.selection.by_size
        return np.unique(np.concatenate([table[np.isin(numbers, rows)].ravel() for numbers, table in tables]))

    @property
    def cost(self) -> float:
        return self.pattern.cost + _FIXING * len(self.fixed)


class Part(NamedTuple):
    """A candidate on one instance: its literals, and the bound on each."""

    place: Place
    literals: Ints
    bounds: Ints


@dataclass(frozen=True, eq=False)
class Candidate:
    """`parts` is keyed by the studies that have the pattern, and `ends` by the side of a bound.

    A candidate is `unnamed` if it is an equality whose number no short expression gives.
    """

    cost: float
    parts: Mapping[int, Part]
    ends: Mapping[int, Term]
    unnamed: tuple[int, ...] = ()

    def formula(self, study: int) -> Term:
        """The rule on one study."""
        place = self.parts[study].place
        return place.pattern.rule(place.fixed, self.ends).term


Places = dict[int, Place]  # by the number of the study


def candidates(studies: Sequence[Study]) -> list[Candidate]:
    """Those whose pattern at least half of the studies have, the shortest first."""
    found = _Bounds(studies)
    shared = [sides for sides in _matches(studies) if 2 * len(next(iter(sides.values()))) >= len(studies)]
    shared.sort(key=lambda sides: next(iter(next(iter(sides.values())).values())).cost)
    unique: dict[Hashable, Candidate] = {}
    for candidate in sorted((each for sides in shared for each in found.of(sides)), key=lambda c: c.cost):
        check_deadline()
        key = tuple((k, _meaning(studies[k], part)) for k, part in candidate.parts.items())
        unique.setdefault(key, candidate)
    return list(unique.values())


def _meaning(study: Study, part: Part) -> Hashable:
    """Relations mean the same if the redundancy rules derive the same from them."""
    if isinstance(part.place.pattern.source, Family):
        return np.sort(part.literals).tobytes(), int(part.bounds.sum())
    flags = np.zeros(study.bias.size, dtype=bool)
    flags[part.literals] = True
    return np.flatnonzero(study.bias.rules.closure(flags)).tobytes()


def _matches(studies: Sequence[Study]) -> Iterator[dict[int, Places]]:
    """For each side of a bound, the places that are written alike, but for numbers that go with the size."""
    renamings = _renamings([study.observed.sizes for study in studies])
    matches: dict[Hashable, dict[int, Places]] = defaultdict(lambda: defaultdict(dict))
    for number, study in enumerate(studies):
        for pattern in (each for each in study.bias.patterns if not each.selection.listed):
            check_deadline()
            form, numbers = _form(pattern)
            keys = {(form, *(names[number].get(k, k) for k in numbers)) for names in renamings}
            for fixing, place in _places(study, pattern):
                for key in keys:
                    matches[key, fixing][pattern.side].setdefault(number, place)
    return (sides for sides in matches.values() if len(next(iter(sides.values()))) > 1 or len(studies) == 1)


def _form(pattern: Pattern) -> tuple[Hashable, list[int]]:
    """A pattern's tree without its numbers, and those of them that do not follow from the shape of an array."""
    numbers: list[int] = []

    def blanked(term: Term, is_extent: bool) -> Hashable:
        if term.op == "int":
            numbers.extend([] if is_extent else [term.value])
            return None
        if term.op == "loop" and term.args[0] == var("v"):
            return "v"
        # The number that an index counts back from is an extent too.
        extents = (
            is_extent or term.op == "range" or (term.op, k) == ("-", 0) and arg.op == "int"
            for k, arg in enumerate(term.args)
        )
        return term.op, term.text, term.value, *map(blanked, term.args, extents)

    selection = pattern.selection
    return blanked(node("list", pattern.term, *selection.arguments, *selection.clauses), False), numbers


def _renamings(seen: Sequence[Sizes]) -> list[list[dict[int, Hashable]]]:
    """Ways to name some numbers in each instance: not at all, by one size, by its root, or by all the data's scalars."""
    by_symbol = {symbol: tuple(sizes[symbol] for sizes in seen) for symbol in Expressions(seen).symbols}
    scalars: dict[Hashable, tuple[int, ...]] = {
        symbol: own for symbol, own in by_symbol.items() if symbol.op == "ref"
    }
    roots = [tuple(map(math.isqrt, own)) for own in by_symbol.values() if all(map(_is_square, own))]
    single: list[dict[Hashable, tuple[int, ...]]] = [
        {own: own} for own in {*by_symbol.values(), *roots} if len(set(own)) > 1
    ]
    return [
        [{own[k]: name for name, own in named.items() if own[k] > 1} for k in range(len(seen))]
        for named in ({}, *single, scalars)
    ]


def _is_square(number: int) -> bool:
    return number >= 0 and math.isqrt(number) ** 2 == number


def _places(study: Study, pattern: Pattern) -> Iterator[tuple[Hashable, Place]]:
    """The whole pattern, and its parts for one value, one group, or the first or last turn of a loop."""
    yield None, Place(pattern, {}, slice(None))
    selection = pattern.selection
    yield from ((tuple(place.fixed.items()), place) for place in _particular(study, pattern))
    if selection.shape not in _FIXABLE:
        return
    for name, values in selection.loops.items():
        along = values[pattern.rows]
        if len(turns := list(dict.fromkeys(along.tolist()))) < 2 or not selection.can_fix([name]):
            continue
        has_ends = len(selection.loops) <= 2 and (
            selection.shape != "stencil" or len(selection.arguments) == 1
        )
        named: dict[Hashable, Any] = {("first",): turns[0], ("last",): turns[-1]} if has_ends else {}
        if name == "v" and len(turns) <= _MOST_VALUES:
            named |= {turn: turn for turn in turns}
        for key, turn in named.items():
            yield (name, key), Place(pattern, {name: turn}, np.flatnonzero(along == turn))


def _particular(study: Study, pattern: Pattern) -> Iterator[Place]:
    """The few pairs of cells that keep a comparison, and the few cells that never change."""
    selection = pattern.selection
    if (
        not selection.is_indexed
        or not selection.is_of_cells
        or selection.sizes.max() != len(selection.arguments)
    ):
        return
    if isinstance(pattern.source, Family):
        kept = (pattern.term.op == "index") & (
            np.ptp(study.solutions[:, selection.by_size[0][1][:, 0]], axis=0) == 0
        )
    else:
        kept = (len(selection.arguments) == 2) & (study.base.specific[pattern.literals] == 0)
    if 0 < kept.sum() <= min(len(kept) // 4, _MOST_VALUES):
        for row in np.setdiff1d(pattern.rows, pattern.rows[~kept]).tolist():
            yield Place(pattern, selection.fixed(row), np.flatnonzero(pattern.rows == row))


class _Bounds:
    """Finds the formulas that bound some places."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self._studies, self._terms = studies, Expressions([study.observed.sizes for study in studies])
        self._fit = cache(self._fit_anew)
        self._anchors: dict[Hashable, Term] = {}

    def _fit_anew(self, numbers: tuple[int | None, ...], side: int) -> tuple[Fit, list[int | None]] | None:
        fits = self._terms.fits(numbers, side)
        return (fits[0], [fits[0].value(sizes) for sizes in self._terms.seen]) if fits else None

    def of(self, sides: Mapping[int, Places]) -> Iterator[Candidate]:
        check_deadline()
        tightest = {
            side: {
                k: int(self._studies[k].base.specific[place.literals].max()) for k, place in places.items()
            }
            for side, places in sides.items()
        }
        if any(place.pattern.is_bounded_by_data for places in sides.values() for place in places.values()):
            yield from self._by_data(sides, tightest)
            return
        if len(sides) == 2 and tightest[UPPER] == {k: -level for k, level in tightest[LOWER].items()}:
            yield from self._equality(sides, tightest[UPPER])
            return
        for side, places in sides.items():
            if not self._restricts(places, tightest[side]):
                continue
            if not any(self._has_steps(k, place) for k, place in places.items()):
                if all(
                    level <= self._studies[k].bias.bottom[places[k].literals].min()
                    for k, level in tightest[side].items()
                ):
                    yield self._candidate(
                        {side: places},
                        0,
                        constant(side * next(iter(tightest[side].values()))),
                        tightest[side],
                    )
            elif found := self._fit(self._numbers(tightest[side], side), side):
                fit, values = found
                levels = {
                    k: side * value for k, value in enumerate(values) if value is not None and k in places
                }
                if len(levels) == len(places) and self._restricts(places, levels):
                    yield self._candidate({side: places}, fit.cost, fit.term, levels)

    def _numbers(self, levels: Mapping[int, int], side: int) -> tuple[int | None, ...]:
        return tuple(side * levels[k] if k in levels else None for k in range(len(self._studies)))

    def _has_steps(self, number: int, place: Place) -> bool:
        source = place.pattern.source
        return isinstance(source, Family) and not is_condition(source.measure)

    def _restricts(self, places: Places, levels: Mapping[int, int]) -> bool:
        """Whether some bounds say more than is known, in at least half of the studies."""
        own = (levels[k] < self._studies[k].bias.stated[place.literals].max() for k, place in places.items())
        return 2 * sum(own) >= len(self._studies)

    def _candidate(
        self, sides: Mapping[int, Places], cost: float, end: Term, levels: Mapping[int, int]
    ) -> Candidate:
        """`levels` bound the one side or, with two sides, the upper one."""
        parts = {}
        for k, place in next(iter(sides.values())).items():
            signs = {side: side if len(sides) == 2 else 1 for side in sides}
            literals = [sides[side][k].literals for side in sides]
            bounds = [np.broadcast_to(sign * levels[k], len(place.literals)) for sign in signs.values()]
            parts[k] = Part(place, np.concatenate(literals), np.concatenate(bounds))
        return Candidate(place.cost + cost, parts, dict.fromkeys(sides, end))

    def _equality(self, sides: Mapping[int, Places], numbers: Mapping[int, int]) -> Iterator[Candidate]:
        """The number is a short expression if one is shorter than a list of the numbers, and else that of
        the first group with those numbers. A whole array has no such group, so a longer expression will do.
        """
        listing = float(number_cost(np.array(list(numbers.values()))).sum())
        found = self._fit(self._numbers(numbers, UPPER), 0)
        if found and (found[0].is_constant or found[0].cost < listing):
            yield self._candidate(sides, found[0].cost, found[0].term, numbers)
            return
        place = next(iter(sides[UPPER].values()))
        source, key = place.pattern.source, tuple(numbers.items())
        if not isinstance(source, Family) or source.measure.op not in GLOBALS:
            return
        if len(place.literals) > 1 and place.pattern.selection.shape == "slice":
            first = place.pattern.selection.fixed(int(place.pattern.rows[place.chosen][0]))
            self._anchors.setdefault(key, write(source.measure, place.pattern.selection, first))
        if key in self._anchors:
            anchored = self._candidate(sides, _FIXING, self._anchors[key], numbers)
            yield replace(anchored, unnamed=tuple(numbers.values()))
        elif found and found[0].cost < listing + 2 * DOUBT and place.pattern.selection.shape == "whole":
            yield self._candidate(sides, found[0].cost, found[0].term, numbers)

    def _by_data(
        self, sides: Mapping[int, Places], tightest: Mapping[int, Mapping[int, int]]
    ) -> Iterator[Candidate]:
        """A list in the data has the bound of each group, whether or not the solutions reach it."""
        kept = {side: places for side, places in sides.items() if max(tightest[side].values()) <= 0}
        if kept and not any(place.fixed for places in kept.values() for place in places.values()):
            yield self._candidate(
                kept, _FIXING - 0.5, constant(0), dict.fromkeys(next(iter(kept.values())), 0)
            )

"""The rules that every instance keeps: a pattern that the instances share, with one formula for its bound."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from conacq.kinds.bound import Global, Predicate
from conacq.kinds.measure import LOWER, UPPER, Condition, Family
from conacq.problems.expression import Ints
from conacq.problems.sizes import Fit, Sizes, Terms, number_cost
from conacq.rules import naming
from conacq.rules.lifting import DOUBT
from conacq.rules.writing import write
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Pattern
from hybrid.across.study import Study

_MOST_VALUES = 12  # that a loop over values is fixed to, one at a time
_FIXING = 2  # nats
_FIXABLE = ("whole", "slice", "stencil", "data")
_NUMBER = re.compile(r"(?<![\w$])\d+")
# The numbers that follow from the shape of an array: in a range, or where an index counts back from the end.
_EXTENTS = re.compile(r"range\((?:[^()]|\([^()]*\))*\)|\d+ - \(")


class Place(NamedTuple):
    """A pattern of one instance with some loops fixed. `chosen` picks its literals."""

    pattern: Pattern
    fixed: Mapping[str, int]
    chosen: Ints | slice

    @property
    def literals(self) -> Ints:
        return self.pattern.literals[self.chosen]

    @property
    def cells(self) -> Ints:
        rows, groups = np.unique(self.pattern.rows[self.chosen]), self.pattern.selection.groups
        return np.unique(
            groups[rows] if isinstance(groups, np.ndarray) else [c for k in rows for c in groups[k]]
        )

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
    ends: Mapping[int, int | str]
    unnamed: tuple[int, ...] = ()

    def formula(self, study: int) -> str:
        place = self.parts[study].place
        return place.pattern.formula(place.fixed, self.ends)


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
        for pattern in (each for each in study.bias.patterns if each.selection.arguments):
            check_deadline()
            text = _skeleton(pattern)
            keys = {text, *(_renamed(text, names[number]) for names in renamings)}
            for fixing, place in _places(study, pattern):
                for key in keys:
                    matches[key, fixing][pattern.side].setdefault(number, place)
    return (sides for sides in matches.values() if len(next(iter(sides.values()))) > 1 or len(studies) == 1)


def _skeleton(pattern: Pattern) -> str:
    selection = pattern.selection
    name = pattern.source.measure.name if isinstance(pattern.source, Family) else ""
    loops = (loop.name if loop.name == "v" else f"{loop.name} {loop.source}" for loop in selection.loops)
    text = "|".join([name, *pattern.texts, *selection.arguments, *loops, selection.inner])
    return _EXTENTS.sub(lambda found: _NUMBER.sub("#", found[0]), text)


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return _NUMBER.sub(lambda found: names.get(found[0], found[0]), text)


def _renamings(seen: Sequence[Sizes]) -> list[list[dict[str, str]]]:
    """Ways to name some numbers in each instance: by one size, by its root, or by all the data's scalars."""
    by_symbol = {symbol: tuple(sizes[symbol] for sizes in seen) for symbol in Terms(seen).symbols}
    scalars = {symbol: own for symbol, own in by_symbol.items() if not symbol.startswith("len(")}
    roots = [tuple(map(math.isqrt, own)) for own in by_symbol.values() if all(map(_is_square, own))]
    single = [{str(own): own} for own in dict.fromkeys([*by_symbol.values(), *roots]) if len(set(own)) > 1]
    return [
        [{str(own[k]): f"<{name}>" for name, own in named.items() if own[k] > 1} for k in range(len(seen))]
        for named in (*single, scalars)
    ]


def _is_square(number: int) -> bool:
    return number >= 0 and math.isqrt(number) ** 2 == number


def _places(study: Study, pattern: Pattern) -> Iterator[tuple[Hashable, Place]]:
    """The whole pattern, and its parts for one value, one group, or the first or last turn of a loop."""
    yield None, Place(pattern, {}, slice(None))
    selection = pattern.selection
    yield from ((tuple(place.fixed.items()), place) for place in _particular(study, pattern))
    for column, loop in enumerate(selection.loops) if selection.shape in _FIXABLE else ():
        along = selection.indices[pattern.rows, column]
        turns = np.unique(along).tolist()
        if len(turns) < 2 or not selection.can_fix([column]):
            continue
        named = {"first": turns[0], "last": turns[-1]} if len(selection.loops) <= 2 else {}
        if selection.shape == "stencil" and len(selection.arguments) > 1:
            named = {}
        if loop.name == "v" and len(turns) <= _MOST_VALUES:
            named |= {loop.texts.get(turn, str(turn)): turn for turn in turns}
        for name, turn in named.items():
            yield (column, name), Place(pattern, {loop.name: turn}, np.flatnonzero(along == turn))


def _particular(study: Study, pattern: Pattern) -> Iterator[Place]:
    """The few pairs of cells that keep a comparison, and the few cells that never change."""
    selection, groups = pattern.selection, pattern.selection.groups
    if not isinstance(groups, np.ndarray) or not selection.can_fix(range(len(selection.loops))):
        return
    if isinstance(pattern.source, Family):
        is_window = groups.shape[1] == 1 and not pattern.source.parameters
        kept = is_window & (np.ptp(study.solutions[:, groups[pattern.rows, 0]], axis=0) == 0)
    else:
        kept = (groups.shape[1] == 2) & (study.base.specific[pattern.literals] == 0)
    rows = np.setdiff1d(pattern.rows, pattern.rows[~kept]) if 0 < kept.sum() <= len(kept) // 4 else ()
    for row in rows if len(rows) <= _MOST_VALUES else ():
        yield Place(pattern, pattern.fixed(int(row)), np.flatnonzero(pattern.rows == row))


class _Bounds:
    """Finds the formulas that bound some places."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self._studies, self._terms = studies, Terms([study.observed.sizes for study in studies])
        self._fit = cache(self._fit_anew)
        self._anchors: dict[Hashable, str] = {}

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
        yield from self._by_data(sides)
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
                        {side: places}, 0, side * next(iter(tightest[side].values())), tightest[side]
                    )
            elif found := self._fit(self._numbers(tightest[side], side), side):
                fit, values = found
                levels = {
                    k: side * value for k, value in enumerate(values) if value is not None and k in places
                }
                if len(levels) == len(places) and self._restricts(places, levels):
                    yield self._candidate({side: places}, fit.cost, fit.formula, levels)

    def _numbers(self, levels: Mapping[int, int], side: int) -> tuple[int | None, ...]:
        return tuple(side * levels[k] if k in levels else None for k in range(len(self._studies)))

    def _has_steps(self, number: int, place: Place) -> bool:
        source = place.pattern.source
        return isinstance(source, Family) and not isinstance(source.measure, Condition | Predicate)

    def _restricts(self, places: Places, levels: Mapping[int, int]) -> bool:
        """Whether some bounds say more than is known, in at least half of the studies."""
        own = (levels[k] < self._studies[k].bias.stated[place.literals].max() for k, place in places.items())
        return 2 * sum(own) >= len(self._studies)

    def _candidate(
        self, sides: Mapping[int, Places], cost: float, end: int | str, levels: Mapping[int, int | Ints]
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
        if found and (not found[0].term or found[0].cost < listing):
            yield self._candidate(sides, found[0].cost, found[0].formula, numbers)
            return
        place = next(iter(sides[UPPER].values()))
        source, key = place.pattern.source, tuple(numbers.items())
        if not isinstance(source, Family) or not isinstance(source.measure, Global):
            return
        if len(place.literals) > 1 and place.pattern.selection.shape == "slice":
            call = f"{source.measure.name}({', '.join(place.pattern.texts)})"
            first = place.pattern.fixed(int(place.pattern.rows[place.chosen][0]))
            self._anchors.setdefault(key, write(place.pattern.problem, call, place.pattern.selection, first))
        if key in self._anchors:
            anchored = self._candidate(sides, _FIXING, self._anchors[key], numbers)
            yield replace(anchored, unnamed=tuple(numbers.values()))
        elif found and found[0].cost < listing + 2 * DOUBT and place.pattern.selection.shape == "whole":
            yield self._candidate(sides, found[0].cost, found[0].formula, numbers)

    def _by_data(self, sides: Mapping[int, Places]) -> Iterator[Candidate]:
        """A list in the data has the bound of each group. The solutions must reach some of those bounds."""
        kept: dict[str, dict[int, tuple[Places, dict[int, Ints]]]] = defaultdict(dict)
        for side, places in sides.items():
            offers: dict[str, tuple[Places, dict[int, Ints]]] = defaultdict(lambda: ({}, {}))
            for k, place in places.items():
                study = self._studies[k]
                if place.fixed or not study.problem.tables or not self._has_steps(k, place):
                    break
                for column in naming.columns(study.problem, place.pattern.selection):
                    levels = side * column.numbers[place.pattern.rows]
                    if (study.base.specific[place.literals] - levels).max() <= 0:
                        pattern = replace(place.pattern, selection=column.selection)
                        offers[column.formula][0][k] = place._replace(pattern=pattern)
                        offers[column.formula][1][k] = levels
            for formula, offer in offers.items():
                if len(offer[0]) == len(places):
                    kept[formula][side] = offer
        for formula, by_side in kept.items():
            bounds = by_side[UPPER if UPPER in by_side else LOWER][1]
            yield self._candidate({side: own for side, (own, _) in by_side.items()}, _FIXING, formula, bounds)

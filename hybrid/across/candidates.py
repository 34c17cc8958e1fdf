"""The rules that every instance keeps: a pattern that the instances share, with one formula for its bound."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from conacq.formulas.globals import GLOBALS, LOWER, UPPER
from conacq.formulas.term import Term, constant, is_condition, node, var
from conacq.kinds.kind import Family
from conacq.problems.sizes import Expressions, number_cost, size_value
from conacq.rules.lifting import DOUBT
from conacq.rules.rule import Rule
from conacq.rules.writing import write
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Pattern, Proposal
from hybrid.across.study import Study

_MOST_VALUES = 12  # that a loop over values is fixed to, one at a time
_FIXING, _NAMING = 2, 1.5  # nats, to fix a loop, and to name a list in the data as the bounds


class Sighting(Proposal):
    """A pattern of one study, whole or with some loops fixed."""

    pattern: Pattern


Numbers = tuple[int | None, ...]  # one for each study that has a pattern
Sides = Mapping[int, Mapping[Study, Sighting]]  # by the side of a bound


@dataclass(frozen=True, eq=False)
class Candidate:
    """For each study that has the pattern, `parts` has it on each side. `end` is the formula of the bound.

    An equality whose numbers no short expression gives has them as `unnamed`.
    """

    cost: float
    parts: Mapping[Study, Sequence[Sighting]]
    end: Term
    unnamed: Numbers = ()

    def rules(self) -> Iterator[Rule]:
        """The rule on each of those studies."""
        for sides in self.parts.values():
            yield sides[0].pattern.rule(sides[0].fixed, {each.pattern.side: self.end for each in sides})


def candidates(studies: Sequence[Study]) -> list[Candidate]:
    """Those that say more than is known in at least half of the studies, the shortest first."""
    bounding, unique = _Bounding(studies), dict[Hashable, Candidate]()
    found = [each for sides in sorted(_matches(studies), key=_cost) for each in bounding.candidates(sides)]
    for candidate in sorted(found, key=lambda each: each.cost):
        check_deadline()
        own = candidate.parts.items()
        if 2 * sum(study.lacks(sides) for study, sides in own) >= len(studies):
            unique.setdefault(tuple((study, study.meaning(sides)) for study, sides in own), candidate)
    return list(unique.values())


def _first(sides: Sides) -> Sighting:
    return next(each for own in sides.values() for each in own.values())


def _cost(sides: Sides) -> float:
    return _first(sides).pattern.cost + _FIXING * len(_first(sides).fixed)


def _matches(studies: Sequence[Study]) -> Iterator[Sides]:
    """What at least half of the studies write alike, but for numbers that go with the size."""
    namings = _namings(Expressions([study.sizes for study in studies]))
    matches: dict[Hashable, dict[int, dict[Study, Sighting]]] = defaultdict(lambda: defaultdict(dict))
    for study in studies:
        names = [{size: k for k in own if (size := size_value(k, study.sizes) or 0) > 1} for own in namings]
        for pattern in (each for each in study.bias.patterns if not each.selection.listed):
            check_deadline()
            numbers: list[int] = []
            parts = (pattern.term, *pattern.selection.arguments, *pattern.selection.clauses)
            form = tuple(_form(part, numbers) for part in parts)
            keys = dict.fromkeys(tuple(own.get(k, k) for k in numbers) for own in names)
            for fixing, fixed, chosen in _parts(study, pattern):
                literals = pattern.literals[chosen]
                sighting = Sighting(literals, int(study.specific[literals].max()), pattern, fixed)
                for key in keys:
                    matches[form, key, fixing][pattern.side].setdefault(study, sighting)
    fewest = max(len(studies) / 2, min(len(studies), 2))
    return (sides for sides in matches.values() if all(len(own) >= fewest for own in sides.values()))


def _form(term: Term, numbers: list[int], is_extent: bool = False) -> Hashable:
    """A tree without its numbers. Those that do not follow from the shape of an array go into `numbers`."""
    match term:
        case Term("int"):
            numbers += [] if is_extent else [term.value]
            return None
        case Term("loop", (target, _)) if target == var("v"):
            return "v"
        case Term("-", (Term("int"), index)):  # The number that an index counts back from is an extent too.
            return "back", _form(index, numbers, is_extent)
    inner = (_form(arg, numbers, is_extent or term.op == "range") for arg in term.args)
    return term.op, term.text, term.value, *inner


def _namings(sizes: Expressions) -> list[list[Term]]:
    """Ways to name some numbers: not at all, by one size or its root, or by all the data's scalars."""
    terms = [*sizes.symbols, *(node("isqrt", symbol) for symbol in sizes.symbols)]
    by_values = {tuple(size_value(term, seen) for seen in sizes.seen): term for term in terms}
    varied = ([term] for values, term in by_values.items() if None not in values and len(set(values)) > 1)
    return [[], *varied, [symbol for symbol in sizes.symbols if symbol.op == "ref"]]


def _parts(study: Study, pattern: Pattern) -> Iterator[tuple[Hashable, Mapping[str, Any], Any]]:
    """The whole pattern, and its parts for one group, one value, the ends of a line, or one end of a loop.

    Each comes with a name that is the same in every study, its fixed loops, and the index of its literals.
    """
    yield None, {}, slice(None)
    selection = pattern.selection
    for row in _particular(study, pattern):
        yield tuple(selection.fixed(row).items()), selection.fixed(row), pattern.rows == row
    if selection.shape == "pairs" and len(selection.loops) > 1:
        *_, (a, firsts), (b, lasts) = ((name, own[pattern.rows]) for name, own in selection.loops.items())
        ends = {a: int(firsts.min()), b: int(lasts.max())}
        if (at_ends := (firsts == ends[a]) & (lasts == ends[b])).any():
            yield "ends", ends, at_ends
    if selection.shape not in ("whole", "slice", "stencil", "data"):
        return
    has_ends = len(selection.loops) <= 2 and (selection.shape != "stencil" or len(selection.arguments) == 1)
    for name, values in selection.loops.items():
        turns = list(dict.fromkeys((along := values[pattern.rows]).tolist()))
        if len(turns) > 1 and selection.can_fix([name]):
            named: dict[Hashable, Any] = {("first",): turns[0], ("last",): turns[-1]} if has_ends else {}
            if name == "v" and len(turns) <= _MOST_VALUES:
                named |= {turn: turn for turn in turns}
            yield from (((name, key), {name: turn}, along == turn) for key, turn in named.items())


def _particular(study: Study, pattern: Pattern) -> list[int]:
    """The few groups that are two cells which keep a relation, or a cell which never changes."""
    selection = pattern.selection
    is_plain = selection.is_indexed and selection.is_of_cells
    if not is_plain or selection.sizes.max() != len(selection.arguments):
        return []
    if isinstance(pattern.source, Family) and pattern.term.op == "index":
        kept = np.ptp(study.solutions[:, selection.by_size[0][1][:, 0]], axis=0) == 0
    elif not isinstance(pattern.source, Family) and len(selection.arguments) == 2:
        kept = study.specific[pattern.literals] == 0
    else:
        return []
    is_few = kept.sum() <= min(len(kept) // 4, _MOST_VALUES)
    return np.setdiff1d(pattern.rows, pattern.rows[~kept]).tolist() if is_few else []


class _Bounding:
    """Finds the formulas that bound a pattern in every study."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self._studies = studies
        self._fits = cache(Expressions([study.sizes for study in studies]).fits)
        self._anchors: dict[Numbers, Term] = {}

    def candidates(self, sides: Sides) -> Iterator[Candidate]:
        check_deadline()
        first = _first(sides)
        source, by_data = first.pattern.source, first.pattern.is_bounded_by_data
        tightest = {
            side: tuple(side * own[study].bound if study in own else None for study in self._studies)
            for side, own in sides.items()
        }
        if by_data or not isinstance(source, Family) or is_condition(source.measure):
            # A condition is at least 1. A relation's level, and a measure less its bound in the data, is 0.
            end = int(isinstance(source, Family) and not by_data)
            kept = {
                side: own for side, own in sides.items() if all(k.bound <= side * end for k in own.values())
            }
            if kept and not (by_data and first.fixed):
                yield _candidate(kept, _NAMING * by_data, constant(end))
        elif tightest.get(UPPER) == tightest.get(LOWER):
            yield from self._equality(sides, source.measure, tightest[UPPER])
        else:
            for side, own in sides.items():
                for fit in self._fits(tightest[side], side)[:1]:
                    yield _candidate({side: own}, fit.cost, fit.term)

    def _equality(self, sides: Sides, measure: Term, numbers: Numbers) -> Iterator[Candidate]:
        """The number is a short expression if one is shorter than a list of the numbers.

        Or else it is that of the first slice with those numbers. A whole array may take a longer expression.
        """
        listing = sum(number_cost(number) for number in numbers if number is not None)
        fit, first = next(iter(self._fits(numbers)), None), _first(sides)
        selection = first.pattern.selection
        if fit and (fit.is_constant or fit.cost < listing):
            yield _candidate(sides, fit.cost, fit.term)
        elif measure.op in GLOBALS:
            if len(first.literals) > 1 and selection.shape == "slice":
                fixed = selection.fixed(int(first.rows[0]))
                self._anchors.setdefault(numbers, write(measure, selection, fixed))
            if numbers in self._anchors:
                yield _candidate(sides, _FIXING, self._anchors[numbers], unnamed=numbers)
            elif fit and fit.cost < listing + 2 * DOUBT and selection.shape == "whole":
                yield _candidate(sides, fit.cost, fit.term)


def _candidate(sides: Sides, cost: float, end: Term, unnamed: Numbers = ()) -> Candidate:
    """In each study the bound is the value of `end` or, if that is no term in the sizes, the tightest one."""
    parts = defaultdict(list)
    for side, own in sides.items():
        for study, each in own.items():
            value = size_value(end, study.sizes)
            parts[study].append(each if value is None else replace(each, bound=side * value))
    return Candidate(_cost(sides) + cost, dict(parts), end, unnamed)

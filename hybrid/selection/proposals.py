"""Every rule that can be proposed, with the length of its description."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.kinds.kind import Family
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Bias, Pattern, Proposal
from conacq.version_space.bias.patterns import relation_cost

NONE = -1
LIKE_ANOTHER = 1.5  # nats, to say that a rule is like one that is already stated
_SHIFT = 32  # bits, so that a literal and the number of a set sort as one integer


class Proposals:
    """Proposal number ``k`` is literal ``k`` alone if there is such a literal, and else a set with one bound.

    The sets are the patterns of the bias, whole or with some loop variables fixed. A description is as long
    as the pattern's, plus the logarithm of the number of ways to fix those variables, plus that of the bound.
    `twins` has the proposal that bounds the same measures from the other side, or `NONE`.
    """

    def __init__(self, bias: Bias, specific: Ints, earlier: "Proposals | None" = None) -> None:
        """The sets that restrict nothing at the `specific` bounds are forgotten from the start.

        The sets of the listed patterns are taken over from `earlier` proposals, if the bias is refitted.
        """
        self.bias = bias
        self._listed: _Sets = earlier._listed if earlier else _Sets(bias, specific, 0, bias.listed)
        fitted = _Sets(bias, specific, bias.listed, bias.size)
        self._parts = [(bias.size, self._listed), (bias.size + len(self._listed.costs), fitted)]
        parts = [part for _, part in self._parts]
        single = np.concatenate([part.single_costs for part in parts])
        self._plain = np.isinf(single)
        for block in bias.relations:
            own = slice(block.start, block.stop)
            cost = relation_cost(block.relation) + math.log(len(block.scopes))
            self._plain[own] = cost <= single[own]
            single[own] = np.minimum(single[own], cost)
        twins = np.full(bias.size, NONE)
        for sides in bias.bounds:
            twins[sides.start : sides.stop] = np.roll(np.arange(sides.start, sides.stop), len(sides.groups))
        self._costs = np.concatenate([single, *(part.costs for part in parts)])
        set_twins = (np.where(part.twins == NONE, NONE, start + part.twins) for start, part in self._parts)
        self.twins = np.concatenate([twins, *set_twins])
        self.size = len(self._costs)
        self.is_fitted = np.arange(self.size) >= self._parts[1][0]
        self.is_fitted[bias.listed : bias.size] = True
        owners: Ints = np.concatenate([start + part.owners for start, part in self._parts])
        self._index(np.concatenate([part.members for part in parts]), owners)
        self.top, self._bottom = self.greatest(bias.top), -self.greatest(-bias.bottom)

    def _index(self, members: Ints, owners: Ints) -> None:
        """Hold the sorted literals of all the sets, and each entry's proposal."""
        self._members, self._owners = members, owners
        vars(self).pop("_starts", None)

    @cached_property
    def _starts(self) -> Ints:
        return np.append(0, np.bincount(self._members, minlength=self.bias.size).cumsum())

    def greatest(self, values: Ints) -> Ints:
        """For each proposal, the greatest of its literals' values."""
        greatest = np.empty(self.size, dtype=values.dtype)
        greatest[: len(values)], greatest[len(values) :] = values, np.iinfo(values.dtype).min + 1
        np.maximum.at(greatest, self._owners, values.take(self._members))
        return greatest

    def total(self, values: Floats) -> Floats:
        """For each proposal, the sum of its literals' values."""
        totals = np.bincount(self._owners, values[self._members], self.size).astype(float)
        totals[: len(values)] = values
        return totals

    def shares(self, weights: Floats, bounds: Ints, among: Bools, limits: Ints) -> Floats:
        """Share each proposal's weight `among` some literals. One gets it if the bound is below its limit."""
        entries = np.flatnonzero(among.take(self._members))
        members, owners = self._members.take(entries), self._owners.take(entries)
        shares = weights.take(owners) / np.bincount(owners).take(owners)
        shares *= bounds.take(owners) < limits.take(members)
        return np.bincount(members, shares, len(among)) + weights[: len(among)] * among

    def bounds(self, specific: Ints) -> Ints:
        """The tightest bound of each proposal. The sets that no longer restrict anything are forgotten."""
        bounds = self.greatest(specific)
        forgotten = np.flatnonzero(bounds < self._bottom)
        bounds[forgotten] = self.top[forgotten]
        alive = (bounds < self.top).take(self._owners)
        if not alive.all():
            self._index(self._members[alive], self._owners[alive])
        return bounds

    def costs(self, numbers: Ints, bounds: Ints) -> Floats:
        """The lengths of some proposals' descriptions in nats, given all the bounds."""
        return np.asarray(self._costs[numbers] + self.bound_costs(numbers, bounds))

    def bound_costs(self, numbers: Ints, bounds: Ints) -> Floats:
        """The part of those lengths that states the bound."""
        choices = self.top[numbers] - self._bottom[numbers] - 1
        return np.asarray(np.log1p(np.minimum(np.abs(bounds[numbers]), choices).clip(min=0)))

    def has_steps(self, numbers: Ints) -> Bools:
        """Whether there is a choice of bounds, as there is not for a relation."""
        return self.top[numbers] - self._bottom[numbers] > 1

    def is_equality(self, numbers: Ints, bounds: Ints) -> Bools:
        """Whether the bound meets that of the other side, which restricts something too."""
        twins = self.twins[numbers]
        opposite = bounds[twins]
        return np.asarray((twins != NONE) & (opposite == -bounds[numbers]) & (opposite < self.top[twins]))

    def all(self, numbers: Ints, bounds: Ints) -> list[Proposal]:
        """Some proposals as rules, each with its bound."""
        return [self._proposal(number, int(bounds[number])) for number in numbers.tolist()]

    def containing(self, literals: Ints) -> tuple[Ints, Ints]:
        """Each proposal that holds one of some literals, and the place of that literal among them."""
        stops = self._starts[literals + 1]
        own = stops - self._starts[literals]
        places: Any = np.arange(len(literals), dtype=np.int32)  # The arrays can have millions of entries.
        sets = self._owners.take(np.arange(own.sum()) + np.repeat(stops - own.cumsum(), own))
        return np.append(literals, sets), np.append(places, places.repeat(own))

    def _origin(self, literal: int) -> tuple[Pattern, int] | None:
        """The pattern that describes a single literal most briefly, and the literal's group in it."""
        _, part = self._parts[0 if literal < self.bias.listed else 1]
        return None if self._plain[literal] else part.origin(literal)

    def kin(self, literal: int) -> Iterator[tuple[object, Ints]]:
        """The sets of literals that are like one: its pattern's and its block's, each with a key.

        Fitted literals are alike only if they share their parameters.
        """
        listed = literal < self.bias.listed
        if (origin := self._origin(literal)) and (listed or not origin[0].selection.listed):
            yield origin[0], origin[0].literals
        if listed:
            block = self.bias.block_of(literal)
            yield block, np.arange(block.start, block.stop)

    def discounts(self, number: int, bounds: Ints, counts: Counter[object]) -> Iterator[tuple[Ints, Floats]]:
        """Once a rule is stated, it takes less to state one of its kin, or the other half of an equality.

        It gives those proposals with their new costs, and counts the rule in `counts` of each kin.
        """
        if number < self.bias.size:
            for key, literals in self.kin(number):
                counts[key] += 1
                choice = math.log(len(literals) / counts[key])
                yield literals, LIKE_ANOTHER + choice + self.bound_costs(literals, bounds)
        if self.is_equality(np.array(number), bounds):
            yield self.twins[[number]], np.array([LIKE_ANOTHER])

    def _proposal(self, number: int, bound: int) -> Proposal:
        for start, part in reversed(self._parts):
            if number >= start:
                return part.proposal(number - start, bound)
        if (origin := self._origin(number)) and origin[0].names_data:
            return Proposal(np.array([number]), bound, origin[0], origin[0].selection.fixed(origin[1]))
        return Proposal(np.array([number]), bound)


class _Sets:
    """The sets that the patterns make of the literals from `start` to `stop`, numbered from 0."""

    def __init__(self, bias: Bias, specific: Ints, start: int, stop: int) -> None:
        patterns = [each for each in bias.patterns if start <= each.literals[0] < stop]
        self._patterns, self._start = patterns, start
        self.single_costs = np.full(stop - start, math.inf)
        self._origins, self._rows = np.full((2, stop - start), NONE, dtype=np.int32)
        self._fixed: list[tuple[int, Pattern, tuple[int, ...], Ints]] = []
        entries = [np.zeros(0, dtype=np.int64)]
        costs: list[float] = []
        twins: list[int] = []
        fixings: dict[tuple[int, bytes], list[tuple[tuple[int, ...], Ints, Ints]]] = {}
        firsts: dict[tuple[object, tuple[int, ...]], int] = {}
        for number, pattern in enumerate(patterns):
            check_deadline()
            cost = pattern.cost + math.log(len(pattern.literals))
            better = np.flatnonzero(cost < self.single_costs[pattern.literals - start])
            own = pattern.literals[better] - start
            self.single_costs[own], self._origins[own], self._rows[own] = cost, number, pattern.rows[better]
            if (key := (id(pattern.selection.turns), pattern.rows.tobytes())) not in fixings:
                fixings[key] = list(_fixings(pattern))
            tops, tightest = bias.top[pattern.literals], specific[pattern.literals]
            for columns, sets, leaders in fixings[key]:
                first, count = len(costs), len(leaders)
                self._fixed.append((first, pattern, columns, pattern.rows[leaders]))
                alive = (_greatest(tightest, sets, leaders) < _greatest(tops, sets, leaders))[sets]
                entries.append((pattern.literals[alive] << _SHIFT) + first + sets[alive])
                costs += [pattern.cost + math.log(count)] * count
                twins += [NONE] * count
                other = firsts.setdefault((pattern.source, columns), first)
                if other != first and isinstance(pattern.source, Family):
                    twins[first:] = range(other, other + count)
                    twins[other : other + count] = range(first, first + count)
        self.costs, self.twins = np.array(costs), np.array(twins, dtype=np.int64)
        ordered = np.sort(np.concatenate(entries))
        self.members, self.owners = (ordered >> _SHIFT).astype(np.int32), ordered.astype(np.int32)

    def origin(self, literal: int) -> tuple[Pattern, int]:
        return self._patterns[self._origins[literal - self._start]], int(self._rows[literal - self._start])

    def proposal(self, number: int, bound: int) -> Proposal:
        start, pattern, columns, rows = self._fixed[bisect(self._fixed, number, key=itemgetter(0)) - 1]
        row = rows[number - start]
        indices = pattern.selection.indices[:, list(columns)]
        literals = np.unique(pattern.literals[(indices == indices[row]).all(axis=1)[pattern.rows]])
        values = list(pattern.selection.fixed(row).items())
        fixed = dict(values[column] for column in columns)
        return Proposal(literals, bound, pattern, fixed)


def _greatest(values: Ints, sets: Ints, leaders: Ints) -> Ints:
    """For each set, the greatest value of its literals."""
    greatest = values[leaders]
    np.maximum.at(greatest, sets, values)
    return greatest


def _fixings(pattern: Pattern) -> Iterator[tuple[tuple[int, ...], Ints, Ints]]:
    """For some loops to fix: the set that each literal falls in, and a first literal's place for each set."""
    selection = pattern.selection
    if selection.listed or len(pattern.literals) < 2:
        return
    yield (), np.zeros(len(pattern.literals), dtype=np.int32), np.zeros(1, dtype=np.int64)
    indices = selection.indices[pattern.rows]
    for size in range(1, len(selection.loops) + 1):
        for columns in combinations(range(len(selection.loops)), size):
            if not selection.can_fix([[*selection.loops][k] for k in columns]):
                continue
            keys = indices[:, columns] @ np.cumprod([1, *indices.max(axis=0)[list(columns[:-1])] + 1])
            _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
            # A set of two literals says hardly more than one of them.
            if 1 < len(firsts) <= len(pattern.literals) / 3:
                yield columns, sets.astype(np.int32), firsts

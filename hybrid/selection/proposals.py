"""Every rule that can be proposed, with the length of its description."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from conacq.kinds.measure import Family
from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.bias import Bias, Pattern, Proposal
from conacq.version_space.bias.patterns import relation_cost

NONE = -1


class Proposals:
    """Proposal number ``k`` is literal ``k`` alone if there is such a literal, and else a set with one bound.

    The sets are the patterns of the bias, whole or with some loop variables fixed. A description is as long
    as the pattern's, plus the logarithm of the number of ways to fix those variables, plus that of the bound.

    Attributes
    ----------
    members, owners
        The literals of all the sets, sorted, and the proposal that each entry belongs to.
    twins
        The proposal that bounds the same measures from the other side, or `NONE`.
    """

    def __init__(self, bias: Bias) -> None:
        self.bias, self._patterns = bias, bias.patterns
        single = np.full(bias.size, math.inf)
        for block in bias.relations:
            single[block.start : block.stop] = relation_cost(block.relation) + math.log(len(block.scopes))
        origins, rows = np.full((2, bias.size), NONE)
        twins = np.full(bias.size, NONE)
        for sides in bias.bounds:
            twins[sides.start : sides.stop] = np.roll(np.arange(sides.start, sides.stop), len(sides.groups))
        members, owners, costs, count = [rows[:0]], [rows[:0]], [single], bias.size
        self._fixed: list[tuple[int, int, tuple[int, ...], Ints]] = []
        firsts: dict[tuple[object, tuple[int, ...]], int] = {}
        pairs = []
        for number, pattern in enumerate(self._patterns):
            cost = pattern.cost + math.log(len(pattern.literals))
            better = np.flatnonzero(cost < single[pattern.literals])
            own = pattern.literals[better]
            single[own], origins[own], rows[own] = cost, number, pattern.rows[better]
            for columns, sets, leaders in _fixings(pattern):
                self._fixed.append((count, number, columns, pattern.rows[leaders]))
                members.append(pattern.literals)
                owners.append(count + sets)
                costs.append(np.full(len(leaders), pattern.cost + math.log(len(leaders))))
                if (
                    isinstance(pattern.source, Family)
                    and (twin := firsts.setdefault((pattern.source, columns), count)) != count
                ):
                    pairs.append((twin, count, len(leaders)))
                count += len(leaders)
        self.size, self._origins, self._rows, self._costs = count, origins, rows, np.concatenate(costs)
        self.twins = np.append(twins, np.full(count - bias.size, NONE))
        for first, second, length in pairs:
            self.twins[first : first + length] = np.arange(second, second + length)
            self.twins[second : second + length] = np.arange(first, first + length)
        order = np.argsort(np.concatenate(members), kind="stable")
        self.members, self.owners = np.concatenate(members)[order], np.concatenate(owners)[order]
        self.top, self._bottom = self.greatest(bias.top), -self.greatest(-bias.bottom)

    def greatest(self, values: Ints) -> Ints:
        """For each proposal, the greatest of its literals' values."""
        greatest = np.append(values, np.full(self.size - len(values), np.iinfo(np.int64).min + 1))
        np.maximum.at(greatest, self.owners, values[self.members])
        return greatest

    def bounds(self, specific: Ints) -> Ints:
        """The tightest bound of each proposal. The sets that no longer restrict anything are forgotten."""
        bounds = self.greatest(specific)
        forgotten = bounds < self._bottom
        bounds[forgotten] = self.top[forgotten]
        alive = (bounds < self.top)[self.owners]
        self.members, self.owners = self.members[alive], self.owners[alive]
        return bounds

    def costs(self, numbers: Ints, bounds: Ints) -> Floats:
        """The lengths of some proposals' descriptions in nats, given all the bounds."""
        return np.asarray(self._costs[numbers] + self.bound_costs(numbers, bounds))

    def bound_costs(self, numbers: Ints, bounds: Ints) -> Floats:
        return np.asarray(
            np.log1p(np.minimum(np.abs(bounds[numbers]), self.top[numbers] - self._bottom[numbers] - 1))
        )

    def has_steps(self, numbers: Ints) -> Bools:
        """Whether there is a choice of bounds, as there is not for a relation."""
        return self.top[numbers] - self._bottom[numbers] > 1

    def is_equality(self, numbers: Ints, bounds: Ints) -> Bools:
        """Whether the bound meets that of the other side, which restricts something too."""
        twins = self.twins[numbers]
        return np.asarray(
            (twins != NONE) & (bounds[twins] == -bounds[numbers]) & (bounds[twins] < self.top[twins])
        )

    def all(self, numbers: Ints, bounds: Ints) -> list[Proposal]:
        return [self.proposal(number, int(bounds[number])) for number in numbers.tolist()]

    def containing(self, literals: Ints) -> tuple[Ints, Ints]:
        """Each proposal that holds one of some literals, and the place of that literal among them."""
        counts = np.bincount(self.members, minlength=self.bias.size)
        own = counts[literals]
        places = np.repeat(np.arange(len(literals)), own)
        entries = np.arange(len(places)) + np.repeat(counts.cumsum()[literals] - own.cumsum(), own)
        return np.append(literals, self.owners[entries]), np.append(np.arange(len(literals)), places)

    def kin(self, literal: int) -> Iterator[tuple[object, Ints]]:
        """The sets of literals that are like one: its pattern's and its block's, each with a key."""
        if self._origins[literal] != NONE:
            pattern = self._patterns[self._origins[literal]]
            yield pattern, pattern.literals
        block = self.bias.block_of(literal)
        yield block, np.arange(block.start, block.stop)

    def proposal(self, number: int, bound: int) -> Proposal:
        if number < self.bias.size:
            pattern = self._patterns[self._origins[number]] if self._origins[number] != NONE else None
            if pattern is None or not pattern.names_data:
                return Proposal(np.array([number]), bound)
            return Proposal(np.array([number]), bound, pattern, pattern.fixed(self._rows[number]))
        start, origin, columns, rows = next(each for each in reversed(self._fixed) if each[0] <= number)
        pattern, row = self._patterns[origin], rows[number - start]
        indices = pattern.selection.indices[:, list(columns)]
        literals = np.unique(pattern.literals[(indices == indices[row]).all(axis=1)[pattern.rows]])
        fixed = {
            name: value for place, (name, value) in enumerate(pattern.fixed(row).items()) if place in columns
        }
        return Proposal(literals, bound, pattern, fixed)


def _fixings(pattern: Pattern) -> Iterator[tuple[tuple[int, ...], Ints, Ints]]:
    """For some loops to fix: the set that each literal falls in, and a first literal's place for each set."""
    selection = pattern.selection
    if not selection.arguments or len(pattern.literals) < 2:
        return
    yield (), np.zeros(len(pattern.literals), dtype=np.int64), np.zeros(1, dtype=np.int64)
    indices = selection.indices[pattern.rows] - selection.indices.min(axis=0)
    for size in range(1, len(selection.loops) + 1):
        for columns in filter(selection.can_fix, combinations(range(len(selection.loops)), size)):
            keys = indices[:, columns] @ np.cumprod([1, *indices.max(axis=0)[list(columns[:-1])] + 1])
            _, leaders, sets = np.unique(keys, return_index=True, return_inverse=True)
            # A set of two literals says hardly more than one of them.
            if 1 < len(leaders) <= len(keys) / 3:
                yield columns, sets, leaders

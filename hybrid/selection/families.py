"""Families: sets of literals that a modeller would state in one line, such as "each row is all different"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from conacq.constraints import Constraint
from conacq.problems.expression import Bools, Ints, holds
from conacq.problems.layouts import Layout
from conacq.version_space.bias import Bias
from conacq.version_space.bias.groupings import Grouping, all_different

_LONGEST_LAG, _MOST_LINES = 2, 50
_MOST_VALUES = 1_000  # past this, a group is taken to have room for different values


@dataclass(frozen=True, eq=False)
class Family:
    """``groups[g]`` holds the literals on one set of cells. Only a relation's family has a `grouping`.

    A family `is_bound` if it bounds totals on one side, rather than fixing them.
    """

    groups: Sequence[Ints]
    layout: Layout | None = None
    grouping: Grouping | None = None
    is_bound: bool = False

    @cached_property
    def literals(self) -> Ints:
        literals = np.unique(np.concatenate(self.groups))
        return literals[literals >= 0]

    @property
    def arity(self) -> int:
        return self.grouping.block.arity if self.grouping else 0

    @property
    def differs(self) -> bool:
        """Whether its groups are AllDifferents."""
        return self.grouping is not None and self.grouping.block.term is not None

    def has_room(self, bias: Bias) -> bool:
        """Whether its groups are AllDifferents with no more cells than there are values to give them."""
        if self.grouping is None or not self.differs:
            return False
        items = max(self.grouping.items, key=len)
        domains = {id(cell.codes): cell.codes for cell in (bias.problem.cells[k] for k in items[:, 0])}
        values = np.unique(np.concatenate(list(domains.values())))
        if not self.grouping.block.is_graph or len(values) > _MOST_VALUES:
            return True
        same = ~holds(self.grouping.block.relation, [values[:, None], values])
        return len(items) <= len(np.unique(same.argmax(axis=1)))

    def constraints(self, bias: Bias, among: Bools) -> Iterator[Constraint]:
        """A constraint for each group that holds a flagged literal: its AllDifferent, or that literal."""
        for index, group in enumerate(self.groups):
            flagged = group[among[group] & (group >= 0)]
            if len(flagged) and self.grouping and self.differs:
                yield all_different(bias.problem, self.grouping.block, self.grouping.items[index])
            elif len(flagged):
                yield bias.constraint(int(flagged[0]))

    def parts(self) -> Iterator["Family"]:
        """Each group as a family of its own."""
        if self.grouping and len(self.groups) > 1:
            for items, group in zip(self.grouping.items, self.groups, strict=True):
                if group.max() >= 0:
                    grouping = Grouping(self.grouping.block, self.grouping.layout, [items], [group])
                    yield Family([group], self.layout, grouping)


def relation_families(bias: Bias) -> list[Family]:
    """Each relation on each layout."""
    return [Family(grouping.literals, grouping.layout, grouping) for grouping in bias.groupings]


def bound_families(bias: Bias, steps: Ints) -> Iterator[Family]:
    """For each layout and total, the tightest bounds that all its groups share, given each chain's step.

    Bounds that meet form one family. Otherwise each side forms its own.
    """
    chains = bias.chains
    numbers = chains.bound(np.arange(len(chains)), steps)
    for layout, uppers in chains.layouts:
        high, low = numbers[uppers].max(), numbers[uppers + 1].min()
        sides = []
        for own, common in ((uppers, high), (uppers + 1, low)):
            at = steps[own] + np.abs(common - numbers[own])
            sides.append(np.where(at < chains.length[own], chains.first[own] + at, -1)[:, None])
        for literals in [np.hstack(sides)] if high == low else sides:
            if literals.max() >= 0:
                yield Family(list(literals), layout, is_bound=high != low)


def shift_families(bias: Bias, standing: Bools) -> tuple[list[Family], int]:
    """The standing relations of two places that repeat all along a grid's axis, and how many were tried.

    One is "a day's last shift differs from the next day's first".
    """
    families, tried = [], 0
    for first in (cell for cell in bias.problem.cells if cell.indices == (0, 0)):
        grid = first.index + np.arange(first.variable.size).reshape(first.variable.shape)
        for lines, lag in product((grid.T, grid), range(_LONGEST_LAG + 1)):
            length = lines.shape[1] - lag
            if length < 3 or len(lines) > _MOST_LINES:
                continue
            scopes = np.stack(np.broadcast_arrays(lines[:, None, :length], lines[None, :, lag:]), axis=-1)
            scopes = scopes.reshape(-1, length, 2) if lag else scopes[np.triu_indices(len(lines), 1)]
            for block in (block for block in bias.blocks if block.arity == 2):
                for order in block.distinct_orders():
                    found = block.find(scopes[..., order])
                    tried += len(found)
                    families += [Family([own]) for own in found[(standing[found] & (found >= 0)).all(axis=1)]]
    return families, tried


def count_families(bias: Bias, steps: Ints) -> Iterator[Family]:
    """For each array, row and column, the tightest upper bound that the counts of all its values share."""
    chains = bias.chains
    numbers = chains.bound(np.arange(len(chains)), steps)
    alike: dict[int, list[int]] = defaultdict(list)
    for layout, uppers in chains.layouts:
        if (
            layout.kind in ("given", "whole", "slice")
            and chains.measures[chains.side[uppers[0]] // 2] is not None
        ):
            for chain in uppers.tolist():
                alike[int(chains.group[chain])].append(chain)
    for own in map(np.unique, alike.values()):
        at = steps[own] + numbers[own].max() - numbers[own]
        if len(own) > 1 and (at < chains.length[own]).all():
            yield Family(list((chains.first[own] + at)[:, None]), is_bound=True)

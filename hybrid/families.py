"""Families: sets of literals that a modeller would state in one line, such as "each row is all different"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.bias import Bias
from conacq.bias.groupings import Grouping, all_different
from conacq.constraints import Constraint
from conacq.expression import Bools, Ints, holds
from conacq.layouts import Layout

_MOST_VALUES = 1_000  # past this, a group is taken to have room for different values


@dataclass(frozen=True, eq=False)
class Family:
    """``groups[g]`` holds the literals on one set of cells. Only a relation's family has a `grouping`."""

    groups: Sequence[Ints]
    layout: Layout | None = None
    grouping: Grouping | None = None

    @cached_property
    def literals(self) -> Ints:
        literals = np.unique(np.concatenate(self.groups))
        return literals[literals >= 0]

    @property
    def arity(self) -> int:
        return self.grouping.block.arity if self.grouping else 0

    @property
    def is_bound(self) -> bool:
        """Whether it bounds totals on one side, rather than fixing them."""
        return self.layout is not None and self.grouping is None and len(self.groups[0]) == 1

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
                yield Family(list(literals), layout)

"""The examples that a kind fits its parameters to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.problems.selections import Selection
from conacq.problems.space import Space

_MOST_LINES = 4


@dataclass(frozen=True)
class Examples:
    """The accepted assignments, and the rejected ones that want a better explanation, the most pressing
    last.
    """

    accepted: Ints
    rejected: Ints
    rng: np.random.Generator

    def on(self, cells: Ints) -> tuple[Ints, Ints]:
        """The accepted and the rejected values of some cells, where they are all filled."""
        accepted, rejected = (rows[:, cells] for rows in (self.accepted, self.rejected))
        return accepted[(accepted != EMPTY).all(axis=1)], rejected[(rejected != EMPTY).all(axis=1)]

    @cached_property
    def changed(self) -> Ints:
        """The cells in which the last rejection differs from the nearest accepted assignment.

        Its cause has one.
        """
        last = self.rejected[-1]
        differences = (self.accepted != last) & (last != EMPTY)
        return np.flatnonzero(
            differences[differences.sum(axis=1).argmin()] if len(differences) else last != EMPTY
        )

    def scopes(self, space: Space, most: int) -> Iterator[tuple[Ints, Selection | None]]:
        """Sets of up to `most` cells in which the cause of the last rejection may lie, each with its
        selection.
        """
        if not len(self.rejected):
            return
        filled = np.flatnonzero(self.rejected[-1] != EMPTY)
        found: list[tuple[Ints, Selection | None]] = []
        for selection in (each for each in space.selections if each.shape in ("given", "whole", "slice")):
            groups = [np.array(group) for group in selection.groups if np.isin(group, self.changed).any()]
            found += [(group, selection) for group in groups if np.isin(group, filled).all()][
                : _MOST_LINES // 2
            ]
        if not any(len(cells) == len(filled) for cells, _ in found):
            found.append((filled, None))
        yield from (each for each in found if 1 < len(each[0]) <= most)

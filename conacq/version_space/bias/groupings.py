"""Sets of a block's literals that follow a layout: a relation on all pairs of each row, say."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from conacq.constraints import AllDifferent
from conacq.problems.expression import Ints
from conacq.problems.layouts import Layout
from conacq.rules.problem import Problem
from conacq.version_space.bias.blocks import Block, subsets


@dataclass(frozen=True, eq=False)
class Grouping:
    """``literals[g]`` relates the ``items[g]`` of group ``g``: cells, or pairs of cells for a term over two.

    A literal that the block lacks is -1.
    """

    block: Block
    layout: Layout
    items: list[Ints]
    literals: list[Ints]


def all_different(problem: Problem, block: Block, items: Ints) -> AllDifferent:
    """The constraint that a block's term differs on all the items."""
    assert block.term is not None
    return AllDifferent(tuple(tuple(problem.cells[k] for k in item) for item in items.tolist()), block.term)


def groupings(problem: Problem, block: Block) -> Iterator[Grouping]:
    """The groupings of a block, in the order of the layouts."""
    for layout in problem.layouts:
        if block.term is not None and block.arity == 4:
            yield from _of_differences(block, layout)
        elif block.arity > 1 or layout.kind in ("given", "whole"):
            items = [np.array(group)[:, None] for group in layout.groups]
            for order in block.distinct_orders():
                yield from _grouping(block, layout, items, order)


def _of_differences(block: Block, layout: Layout) -> Iterator[Grouping]:
    """A term over two cells may differ on all pairs of a line, on those of each lag, or of one lag."""
    length = len(layout.groups[0])
    if layout.kind not in ("given", "whole", "slice") or math.comb(length - 1, 2) > len(block.scopes):
        return
    lines = np.array(layout.groups)
    lags = [list(np.stack([lines[:, :-lag], lines[:, lag:]], axis=2)) for lag in range(1, length - 1)]
    everything = [subsets(line, 2) for line in lines]
    for items in (everything, [pairs for lag in lags for pairs in lag], *lags):
        yield from _grouping(block, layout, items, range(4))


def _grouping(block: Block, layout: Layout, items: list[Ints], order: Sequence[int]) -> Iterator[Grouping]:
    size = block.arity // items[0].shape[1] if items else 0
    items = [group for group in items if len(group) >= size]
    if not items or math.comb(max(map(len, items)), size) > 2 * len(block.scopes):
        return
    literals: list[Ints] = []
    for length, run in groupby(items, key=len):
        scopes = np.array(list(run))[:, subsets(np.arange(length), size)]
        literals += list(block.find(scopes.reshape(*scopes.shape[:2], -1)[..., list(order)]))
    if any(group.max() >= 0 for group in literals):
        yield Grouping(block, layout, items, literals)

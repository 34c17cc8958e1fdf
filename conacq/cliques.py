"""Cover the ``!=`` literals of a model, and their like, with AllDifferents."""

from collections.abc import Iterator

import numpy as np

from conacq.constraints import AllDifferent
from conacq.problems.expression import Bools, Ints
from conacq.version_space.bias import Bias, Block
from conacq.version_space.bias.groupings import all_different

SMALLEST = 3


def cover(bias: Bias, needed: Bools, true: Bools) -> tuple[list[AllDifferent], Bools]:
    """AllDifferents that say only `true` literals, and the `needed` literals that they leave unsaid."""
    left, true = np.append(needed, False), np.append(true, False)
    found: list[AllDifferent] = []
    for block in bias.blocks:
        if block.term is not None and left[block.start : block.stop].any():
            groups = [
                *_regular(bias, block, left, true),
                *(_irregular(block, left, true) if block.arity == 2 else ()),
            ]
            found += [all_different(bias.problem, block, items) for items in groups]
    return found, left[:-1]


def _regular(bias: Bias, block: Block, left: Bools, true: Bools) -> Iterator[Ints]:
    """The groups of the layouts that hold throughout, the largest first. Clears what they say in `left`."""
    own = [grouping for grouping in bias.groupings if grouping.block is block]
    for grouping in sorted(own, key=lambda grouping: -max(map(len, grouping.items))):
        if all(true[literals].all() for literals in grouping.literals):
            for items, literals in zip(grouping.items, grouping.literals, strict=True):
                if len(items) >= SMALLEST and left[literals].any():
                    left[literals] = False
                    yield items


def _irregular(block: Block, left: Bools, true: Bools) -> Iterator[Ints]:
    """Maximal cliques, grown greedily around the edges that are left. Clears what they say in `left`."""
    own = slice(block.start, block.stop)
    if not left[own].any():
        return
    size = int(block.scopes.max()) + 1
    edges, unsaid = np.zeros((2, size, size), dtype=bool)
    for graph, flags in ((edges, true), (unsaid, left)):
        a, b = block.scopes[flags[own]].T
        graph[a, b] = graph[b, a] = True
    asked = unsaid.copy()  # a clique that was to say just one edge is plainer as that edge
    for a, b in block.scopes[left[own]].tolist():
        if not unsaid[a, b]:
            continue
        clique, candidates = [a, b], np.flatnonzero(edges[a] & edges[b])
        while len(candidates):
            friends = edges[np.ix_(candidates, candidates)].sum(axis=1)
            best = candidates[np.argmax(friends * size + unsaid[np.ix_(candidates, clique)].sum(axis=1))]
            clique.append(best)
            candidates = candidates[edges[best, candidates]]
        if len(clique) >= SMALLEST and np.count_nonzero(asked[np.ix_(clique, clique)]) > 2:
            unsaid[np.ix_(clique, clique)] = False
            left[block.find(np.stack(np.meshgrid(clique, clique), axis=-1))] = False
            yield np.sort(clique)[:, None]

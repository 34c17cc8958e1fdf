"""Cover the ``!=`` literals of a model, and their like, with AllDifferents."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.problems.constraint import Constraint
from conacq.version_space.bias import Bias, RelationBlock

SMALLEST = 3


def cover(bias: Bias, needed: Bools, true: Bools) -> tuple[list[Constraint], Bools]:
    """AllDifferents that say only `true` literals, and the `needed` literals that they leave unsaid."""
    left, cells = np.append(needed, False), bias.problem.cells
    found: list[Constraint] = []
    for block in bias.relations:
        if block.term is not None and left[block.start : block.stop].any():
            found += _regular(bias, block, left, true)
            for clique in irregular_cliques(block, left, true) if block.arity == 2 else ():
                found.append(Constraint.all_different([(cells[index],) for index in clique], block.term))
    return found, left[:-1]


def _regular(bias: Bias, block: RelationBlock, left: Bools, true: Bools) -> Iterator[Constraint]:
    """The groups of the selections that hold throughout, the largest first.

    Clears what they say in `left`.
    """
    own = [each for each in bias.relation_patterns if each.source is block and each.all_different]
    holding = [pattern for pattern in own if true[pattern.literals].all()]
    for pattern in sorted(holding, key=lambda pattern: -max(map(len, pattern.groups.values()))):
        for row, literals in pattern.groups.items():
            if len(literals) > 1 and left[literals].any():
                left[literals] = False
                yield pattern.clique(row)


def irregular_cliques(block: RelationBlock, left: Bools, true: Bools) -> Iterator[Ints]:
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
            yield np.sort(clique)

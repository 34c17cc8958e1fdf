"""The structure that guides MQuAcq-2: sets of cells in which one relation is learned on nearly all pairs."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Bias


def missing_edges(bias: Bias, learned: Bools, candidates: Ints, gamma: float) -> Iterator[Ints]:
    """The scopes of those binary candidates that lie in a quasi-clique of their own relation."""
    size = len(bias.problem.cells)
    for block, rows in bias.split(candidates, bias.relations):
        if block.arity == 2:
            edges = np.zeros((size, size), dtype=bool)
            first, second = block.scopes[learned[block.start : block.stop]].T
            edges[first, second] = edges[second, first] = True
            pairs = block.scopes[rows]
            shared = edges[pairs[:, 0]] & edges[pairs[:, 1]]
            for pair in pairs[shared.any(axis=1)]:
                if _in_quasi_clique(edges, pair, gamma):
                    yield pair


def _in_quasi_clique(edges: Bools, pair: Ints, gamma: float) -> bool:
    """Start from all common neighbours, and drop the least connected until the set is dense enough."""
    neighbours = np.flatnonzero(edges[pair[0]] & edges[pair[1]])
    while len(neighbours):
        members = np.append(neighbours, pair)
        degrees = edges[np.ix_(members, members)].sum(axis=1)
        if degrees.sum() >= gamma * len(members) * (len(members) - 1):
            return True
        neighbours = np.delete(neighbours, degrees[:-2].argmin())
    return False

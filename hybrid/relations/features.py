"""The features of a literal from which its probability is estimated. Each numbers its classes from 0."""

import networkx as nx
import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Bias, RelationBlock

FARTHEST = 6  # cells that are further apart, or in different arrays, all fall in one class of distance
CLOSENESS = 4  # classes: no path of true literals links two cells, a path does, one third cell does, or more


def geometry(bias: Bias) -> tuple[Ints, Ints, Ints, Ints]:
    """For each literal, its relation, the distance of its cells, its shape and its scope.

    Literals have one shape if they have the same relation and arrays, and the same offsets between cells.
    """
    cells = bias.problem.cells
    axes = max(len(cell.indices) for cell in cells) or 1
    places = np.array([(*(cell.indices or [cell.index]), *[0] * axes)[:axes] for cell in cells])
    arrays = np.unique([cell.variable.name if cell.indices else "" for cell in cells], return_inverse=True)[1]
    hashing = np.random.default_rng(0)
    features = np.zeros((4, bias.size), dtype=np.int64)
    for number, block in enumerate(bias.relations):
        relation, distance, shape, scope = features[:, block.start : block.stop]
        first, salts = block.scopes[:, 0], hashing.integers(1, 2**62, (block.arity, axes + 1))
        relation[:], shape[:] = number, number
        for column, salt in zip(block.scopes.T, salts, strict=True):
            offset = places[column] - places[first]
            apart = np.where(arrays[column] == arrays[first], np.abs(offset).sum(axis=1), FARTHEST)
            distance[:] = np.maximum(distance, apart.clip(1, FARTHEST))
            shape += offset @ salt[1:] + arrays[column] * salt[0]
        scope[:] = (np.sort(block.scopes, axis=1) + 1) @ (len(cells) + 1) ** np.arange(block.arity)
    shapes, scopes = (np.unique(keys, return_inverse=True)[1] for keys in features[2:])
    return features[0], features[1], shapes, scopes


def links(block: RelationBlock, rows: Ints, true: Bools, false: Bools) -> Ints:
    """For some pairs of cells, how their relation's decided literals link them. AllDifferents are cliques.

    The class is twice the closeness, plus one if a false literal parts one cell from the other's neighbours.
    """
    own = slice(block.start, block.stop)
    if not (block.is_graph and block.term and true[own].any()):
        return np.zeros_like(rows)
    size = int(block.scopes.max()) + 1
    linked, parted = np.zeros((2, size, size), dtype=np.float32)
    for graph, flags in ((linked, true), (parted, false)):
        a, b = block.scopes[flags[own]].T
        graph[a, b] = graph[b, a] = 1
    thirds = np.flatnonzero(linked.any(axis=1))
    common, mixed = linked[:, thirds] @ linked[thirds], linked[:, thirds] @ parted[thirds]
    component = np.arange(size)
    for members in nx.connected_components(nx.Graph(block.scopes[true[own]].tolist())):
        component[list(members)] = min(members)
    split = np.zeros((size, size), dtype=bool)
    split[tuple(component[block.scopes[false[own]].T])] = True
    a, b = block.scopes[rows].T
    joined = component[a] == component[b]
    closeness = np.where(joined, 1 + common[a, b].clip(max=CLOSENESS - 2), 0)
    against = np.where(joined, mixed[a, b] + mixed[b, a] > 0, (split | split.T)[component[a], component[b]])
    return np.asarray(2 * closeness + np.where(against, 1, 0), dtype=np.int64)

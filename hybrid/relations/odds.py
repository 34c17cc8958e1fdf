"""How likely each open literal is to be in the target, learned from those that answers have decided."""

import networkx as nx
import numpy as np

from conacq.problems.expression import Bools, Floats, Ints
from conacq.version_space.bias import Bias, Block
from hybrid.relations.beliefs import Beliefs

LIKELIEST = 0.95
_STRAYS = 0.15  # the number of true literals outside the families that is expected at first, for each cell
_BOUNDS_SHARE = 0.1
_FARTHEST = 6
_MOST_CLAUSES = 100
# For each feature, how many true literals its prior counts for. The less, the sooner it yields to evidence.
_FIRMNESS = (0.3, 0.7, 1.0, 3.0, 1.0, 0.5)
_BOUND_FIRMNESS = 0.02  # one true bound says much about the same bound on other cells
_SIBLINGS, _TRIANGLES = 6, 8


class Odds:
    """A literal's rate is its prior times a factor for each of its features.

    The features are: none, its relation, the distance between its cells, their offset, the state of the other
    literals on its scope, and its triangles with confirmed literals. A factor is the ratio of true to
    expected literals among the decided ones with that feature, each counted as it stood when it was decided.
    """

    def __init__(self, beliefs: Beliefs, boost: Floats) -> None:
        self._beliefs, self._bias = beliefs, beliefs.bias
        kind, distance, shape, self._scope = _features(self._bias)
        kinds = int(kind.max(initial=0)) + 1
        shape = np.unique(shape, return_inverse=True)[1]
        _, first, self._type = np.unique(shape * kinds + kind, return_index=True, return_inverse=True)
        self._kind, self._distance, self._shape = kind[first], distance[first], shape[first]
        prior = _prior(self._bias, kind, distance) * boost
        self._prior = prior / (1 + prior)
        self._state = np.zeros(self._bias.size, dtype=np.int64)
        self._counted = beliefs.open.copy()
        self._keys, self._counts = np.zeros(0, dtype=np.int64), np.zeros((2, 0))
        sizes = (1, kinds, _FARTHEST + 1, len(first), kinds * _SIBLINGS, _TRIANGLES)
        self._expected = [np.ones(size) for size in sizes]
        self._expected[4][:] = np.tile([1, 1, 1, 10, 10, 10], kinds)
        self._expected[5][:] = [1, 0.2, 5, 1, 8, 1, 10, 3]
        self._factors = [factors.copy() for factors in self._expected]
        self._firmness = [np.full(size, firm) for size, firm in zip(sizes, _FIRMNESS, strict=True)]
        self._firmness[3][shape[self._bias.narrow :]] = _BOUND_FIRMNESS
        self.mass = np.zeros(self._bias.size)
        self.posterior = self.mass
        self.focus: Ints | None = None

    def update(self, regular: Bools, floor: Floats, clauses: list[Ints]) -> None:
        """Learn from what was decided since the last call, apart from the `regular` literals of families.

        Then `mass` holds -log(1 - p) for each open literal, with p at least `floor`, given all `clauses` but
        the first, which is the `focus`. `posterior` holds the same given that one too.
        """
        beliefs = self._beliefs
        true = beliefs.model
        decided = np.flatnonzero(self._counted & ~regular & (true | ~beliefs.base.possible))
        self._counted[decided] = False
        self._keys, self._counts = self._tally(decided, true[decided].astype(float))
        opened = np.flatnonzero(beliefs.open)
        self._state[opened] = self._states(opened, regular)
        clauses = clauses[:_MOST_CLAUSES]
        self.focus = clauses[0] if clauses else None
        suspects = np.flatnonzero(beliefs.flags(np.concatenate([opened[:0], *clauses])) & ~regular)
        for _ in range(2 if clauses else 1):
            self._fit(*self._tally(suspects, -np.expm1(-self.posterior[suspects])))
            self._predict(opened, floor, clauses)

    def _key(self, literals: Ints) -> Ints:
        return self._type[literals] * (_SIBLINGS * _TRIANGLES) + self._state[literals]

    def _classes(self, keys: Ints) -> list[Ints]:
        types, state = np.divmod(keys, _SIBLINGS * _TRIANGLES)
        siblings, triangles = np.divmod(state, _TRIANGLES)
        kind = self._kind[types]
        return [
            0 * kind,
            kind,
            self._distance[types],
            self._shape[types],
            kind * _SIBLINGS + siblings,
            triangles,
        ]

    def _tally(self, literals: Ints, true: Floats) -> tuple[Ints, Floats]:
        """The counts so far with these literals added: for each set of features, the true and the prior."""
        if not len(literals):
            return self._keys, self._counts
        keys, rows = np.unique(np.concatenate([self._keys, self._key(literals)]), return_inverse=True)
        counts = np.hstack([self._counts, [true, self._prior[literals]]])
        return keys, np.array([np.bincount(rows, column) for column in counts])

    def _fit(self, keys: Ints, counts: Floats) -> None:
        classes = self._classes(keys)
        true, expected = counts[0], counts[1] * self._product(classes)
        for _ in range(3):
            for factors, usual, own, firm in zip(
                self._factors, self._expected, classes, self._firmness, strict=True
            ):
                expected = expected / factors[own]
                seen, exposure = (np.bincount(own, each, len(factors)) for each in (true, expected))
                factors[:] = (seen + firm) / (exposure + firm / usual)
                expected = expected * factors[own]

    def _product(self, classes: list[Ints]) -> Floats:
        return np.asarray(
            np.prod([factors[own] for factors, own in zip(self._factors, classes, strict=True)], 0)
        )

    def _predict(self, opened: Ints, floor: Floats, clauses: list[Ints]) -> None:
        chance = np.zeros(self._bias.size)
        rate = self._prior[opened] * self._product(self._classes(self._key(opened)))
        chance[opened] = np.clip(np.maximum(rate, floor[opened]), 1e-12, LIKELIEST)
        for clause in reversed(clauses[1:]):
            _condition(chance, clause)
        self.mass = self.posterior = -np.log1p(-chance)
        if clauses:
            _condition(chance, clauses[0])
            self.posterior = -np.log1p(-chance)

    def _states(self, literals: Ints, regular: Bools) -> Ints:
        base = self._beliefs.base
        true, size = self._beliefs.model & ~regular, len(self._scope)
        refuted = np.bincount(self._scope[~base.possible], minlength=size)[self._scope[literals]]
        confirmed = np.bincount(self._scope[true], minlength=size)[self._scope[literals]]
        refuted[literals >= self._bias.narrow] = 0
        triangles = [np.zeros(0, dtype=np.int64)]
        for block, rows in self._bias.split(literals):
            triangles.append(_triangles(block, rows, true, ~base.possible))
        triangles.append(0 * literals[literals >= self._bias.narrow])
        return np.asarray(
            (3 * (confirmed > 0) + refuted.clip(max=2)) * _TRIANGLES + np.concatenate(triangles)
        )


def _condition(chance: Floats, clause: Ints) -> None:
    """Raise the chances in a clause, given that one of its literals is true."""
    chance[clause] = (chance[clause] / -np.expm1(np.log1p(-chance[clause]).sum())).clip(max=0.99)


def _triangles(block: Block, rows: Ints, true: Bools, false: Bools) -> Ints:
    """How the ends of each pair are tied by true literals, and whether a false one speaks against the pair.

    It is twice the closeness (0 untied, 1 by a path, 2 by one third cell, 3 by more), plus one if one end is
    apart from what the other is tied to.
    """
    own = slice(block.start, block.stop)
    if not (block.is_graph and block.term and true[own].any()):
        return 0 * rows
    size = int(block.scopes.max()) + 1
    tied, apart = np.zeros((2, size, size), dtype=np.float32)
    for graph, flags in ((tied, true), (apart, false)):
        a, b = block.scopes[flags[own]].T
        graph[a, b] = graph[b, a] = 1
    thirds = np.flatnonzero(tied.any(axis=1))
    both, one = tied[:, thirds] @ tied[thirds], tied[:, thirds] @ apart[thirds]
    part = np.arange(size)
    for component in nx.connected_components(nx.Graph(block.scopes[true[own]].tolist())):
        part[list(component)] = min(component)
    split = np.zeros((size, size), dtype=bool)
    split[tuple(part[block.scopes[false[own]].T])] = True
    a, b = block.scopes[rows].T
    joined = part[a] == part[b]
    against = np.where(joined, one[a, b] + one[b, a] > 0, (split | split.T)[part[a], part[b]])
    return np.asarray(2 * (joined + both[a, b].clip(max=2)) + against, dtype=np.int64)


def _features(bias: Bias) -> tuple[Ints, Ints, Ints, Ints]:
    """For each literal: its kind, its cells' distance, a key for its shape, and its scope's number."""
    cells, chains = bias.problem.cells, bias.chains
    axes = max(len(cell.indices) for cell in cells) or 1
    places = np.array([(*(cell.indices or [cell.index]), *[0] * axes)[:axes] for cell in cells])
    names = [cell.variable.name if cell.indices else "" for cell in cells]
    arrays = np.unique(names, return_inverse=True)[1]
    salts = np.random.default_rng(0).integers(1, 2**62, (6, axes + 1))
    columns = []
    for kind, block in enumerate(bias.blocks):
        first = block.scopes[:, 0]
        distance, shape = 0 * first, kind + arrays[first] * salts[0, 0]
        for column, salt in zip(block.scopes.T[1:], salts[1:], strict=False):
            offset = places[column] - places[first]
            apart = np.where(arrays[column] == arrays[first], np.abs(offset).sum(axis=1), _FARTHEST)
            distance = np.maximum(distance, apart.clip(1, _FARTHEST))
            shape = shape + offset @ salt[1:] + arrays[column] * salt[0]
        scope = (
            np.sort(block.scopes, axis=1) @ (len(cells) + 1) ** np.arange(block.arity) * 4 + block.arity - 1
        )
        columns.append([kind + 0 * first, distance, shape, scope])
    kinds = np.full(len(chains), len(bias.blocks) + 2 * len(chains.layouts))
    for number, (_, uppers) in reversed(list(enumerate(chains.layouts))):
        kinds[uppers], kinds[uppers + 1] = len(bias.blocks) + 2 * number + np.arange(2)
    own = chains.chain_of
    bounds = chains.bound(own, np.arange(bias.narrow, bias.size) - chains.first[own])
    sizes = chains.members.sum(axis=1).astype(np.int64)[chains.group]
    shape = (chains.side + sizes * salts[4, 0])[own] + bounds * salts[5, 0]
    columns.append([kinds[own], 0 * own, shape, -1 - own])
    kind_of, distance, shape, scope = (np.concatenate(column) for column in zip(*columns, strict=True))
    return kind_of, distance, shape, np.unique(scope, return_inverse=True)[1]


def _prior(bias: Bias, kind: Ints, distance: Ints) -> Floats:
    """Simple relations, near cells and usual sets of cells are the likeliest."""
    near = 1 / np.where(distance, distance, 1) ** 2
    total = np.bincount(kind, near)
    shares = np.zeros(len(total) + 1)
    narrow = len(bias.blocks)
    arities = np.array([block.arity for block in bias.blocks], dtype=np.int64)
    shares[:narrow] = np.array([0, 0.2, 1, 0.5, 0.2])[arities] / np.bincount(arities)[arities]
    shares[narrow:] = 1 / (10 + np.arange(len(shares) - narrow))
    shares[narrow:] *= _BOUNDS_SHARE / shares[narrow:].sum()
    prior = near * shares[kind] / total[kind]
    return np.asarray(prior * _STRAYS * (len(bias.problem.cells) + 10) / (prior.sum() or 1))

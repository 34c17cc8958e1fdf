"""How likely each open literal is to be in the target, learned from those that answers have decided."""

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints
from conacq.version_space.bias import Bias, RelationBlock
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import Beliefs

_LEAST, _MOST = 1e-12, 0.95  # no estimate is certain, so that every weight is positive and finite
_MOST_CLAUSES, _FITTING_ROUNDS = 100, 3  # limits on the work of one update
_FARTHEST = 6  # cells that are further apart, or in different arrays, all fall in one class of distance
_CLOSENESS = 4  # classes: no path of true literals links two cells, a path does, one third cell does, or more
_SIBLINGS, _LINKS = 6, 2 * _CLOSENESS  # numbers of classes


class Probabilities:
    """A literal's probability p is its prior times a factor for each of its features.

    The features are: a constant, its relation, its distance, its shape, the other literals on its scope, and
    its links. A factor is the ratio of true to expected literals among the decided ones in that class.

    Attributes
    ----------
    weight
        -log(1 - p) for each open literal, given all clauses but the `focus`. So a query that breaks literals
        of total weight w is accepted with a chance of exp(-w).
    posterior
        The same, given the `focus` too.
    """

    def __init__(self, beliefs: Beliefs, surprise: Floats, parameters: Parameters) -> None:
        self._beliefs, self._bias = beliefs, beliefs.base.bias
        relation, distance, self._shape, self._scope = _geometry(self._bias)
        first = np.unique(self._shape, return_index=True)[1]
        self._relation, self._distance = relation[first], distance[first]
        # Each relation gets an equal share of the expected constraints, and within it near cells get most.
        prior = 1 / distance**2
        prior /= np.bincount(relation, prior)[relation]
        prior *= parameters.density * len(self._bias.problem.cells) / (prior.sum() or 1)
        # Surviving the solutions multiplies the odds by exp(surprise).
        self._prior = prior / (prior + np.exp(-surprise))
        self._context = np.zeros(self._bias.size, dtype=np.int64)
        self._uncounted = beliefs.open.copy()
        self._keys, self._counts = np.zeros(0, dtype=np.int64), np.zeros((2, 0))
        relations = len(self._bias.relations)
        factor = parameters.neighbour_factor
        self._initial = [np.ones(size) for size in (1, relations, _FARTHEST + 1, len(first))]
        self._initial.append(np.tile(np.repeat([1, factor], _SIBLINGS // 2), relations))
        self._initial.append(np.outer([1, *[factor] * (_CLOSENESS - 1)], [1, 1 / factor]).ravel())
        self._factors = [factors.astype(float) for factors in self._initial]
        usual = parameters.smoothing
        self._smoothing = [usual, usual, usual, parameters.shape_smoothing, usual, usual]
        self.weight = self.posterior = np.zeros(self._bias.size)
        self.focus: Ints | None = None

    def update(self, regular: Bools, floor: Floats, clauses: list[Ints]) -> None:
        """Learn from what was decided since the last call, apart from the `regular` literals of families.

        No probability is below its `floor`. The first of the `clauses` becomes the `focus`.
        """
        beliefs, true = self._beliefs, self._beliefs.model
        decided = np.flatnonzero(self._uncounted & ~regular & (true | ~beliefs.base.possible))
        self._uncounted[decided] = False
        self._keys, self._counts = self._count(decided, true[decided].astype(float))
        opened = np.flatnonzero(beliefs.open)
        self._context[opened] = self._contexts(opened, true & ~regular)
        clauses = clauses[:_MOST_CLAUSES]
        self.focus = clauses[0] if clauses else None
        # The literals of clauses count as partly true, as in expectation-maximisation.
        suspects = np.flatnonzero(beliefs.flags(*clauses) & ~regular)
        self._fit(*self._count(suspects, -np.expm1(-self.posterior[suspects])))
        self._predict(opened, floor, clauses)

    def _contexts(self, literals: Ints, true: Bools) -> Ints:
        """The classes that change with the answers. Siblings are: any true or not, and 0, 1 or more false."""
        false, scopes = ~self._beliefs.base.possible, self._scope[literals]
        refuted, confirmed = (np.bincount(self._scope[f], minlength=len(f))[scopes] for f in (false, true))
        siblings = np.where(confirmed, _SIBLINGS // 2, 0) + refuted.clip(max=_SIBLINGS // 2 - 1)
        links = [_links(*part, true, false) for part in self._bias.split(literals, self._bias.relations)]
        return np.asarray(siblings * _LINKS + np.concatenate([literals[:0], *links]))

    def _key(self, literals: Ints) -> Ints:
        """One number for all the features of each literal."""
        return self._shape[literals] * (_SIBLINGS * _LINKS) + self._context[literals]

    def _classes(self, keys: Ints) -> list[Ints]:
        shape, context = np.divmod(keys, _SIBLINGS * _LINKS)
        siblings, links = np.divmod(context, _LINKS)
        relation = self._relation[shape]
        siblings += relation * _SIBLINGS
        return [np.zeros_like(keys), relation, self._distance[shape], shape, siblings, links]

    def _count(self, literals: Ints, true: Floats) -> tuple[Ints, Floats]:
        """The counts so far with these literals added: for each key, the true ones and the sum of priors."""
        if not len(literals):
            return self._keys, self._counts
        keys, rows = np.unique(np.concatenate([self._keys, self._key(literals)]), return_inverse=True)
        counts = np.hstack([self._counts, [true, self._prior[literals]]])
        return keys, np.array([np.bincount(rows, column) for column in counts])

    def _fit(self, keys: Ints, counts: Floats) -> None:
        """Iterative proportional fitting, with additive smoothing towards each factor's initial value."""
        classes = self._classes(keys)
        true, expected = counts[0], counts[1] * self._product(classes)
        features = list(zip(self._factors, self._initial, classes, self._smoothing, strict=True))
        for _ in range(_FITTING_ROUNDS):
            for factors, initial, own, added in features:
                expected = expected / factors[own]
                seen, exposure = (np.bincount(own, each, len(factors)) for each in (true, expected))
                factors[:] = (seen + added) / (exposure + added / initial)
                expected = expected * factors[own]

    def _product(self, classes: list[Ints]) -> Floats:
        return np.asarray(np.prod([each[own] for each, own in zip(self._factors, classes, strict=True)], 0))

    def _predict(self, opened: Ints, floor: Floats, clauses: list[Ints]) -> None:
        chance = np.zeros(self._bias.size)
        estimate = self._prior[opened] * self._product(self._classes(self._key(opened)))
        chance[opened] = np.maximum(estimate, floor[opened]).clip(_LEAST, _MOST)
        for clause in reversed(clauses[1:]):
            _condition(chance, clause)
        self.weight = self.posterior = -np.log1p(-chance)
        if clauses:
            _condition(chance, clauses[0])
            self.posterior = -np.log1p(-chance)


def _condition(chance: Floats, clause: Ints) -> None:
    """Bayes' rule, given that a clause holds: divide each chance in it by the chance that one is true."""
    chance[clause] = (chance[clause] / -np.expm1(np.log1p(-chance[clause]).sum())).clip(max=_MOST)


def _geometry(bias: Bias) -> tuple[Ints, Ints, Ints, Ints]:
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
            apart = np.where(arrays[column] == arrays[first], np.abs(offset).sum(axis=1), _FARTHEST)
            distance[:] = np.maximum(distance, apart.clip(1, _FARTHEST))
            shape += offset @ salt[1:] + arrays[column] * salt[0]
        scope[:] = (np.sort(block.scopes, axis=1) + 1) @ (len(cells) + 1) ** np.arange(block.arity)
    shapes, scopes = (np.unique(keys, return_inverse=True)[1] for keys in features[2:])
    return features[0], features[1], shapes, scopes


def _links(block: RelationBlock, rows: Ints, true: Bools, false: Bools) -> Ints:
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
    edges = block.scopes[true[own]]
    while np.ptp(ends := component[edges], axis=1).any():
        np.minimum.at(component, edges, ends[:, ::-1])
    split = np.zeros((size, size), dtype=bool)
    split[tuple(component[block.scopes[false[own]].T])] = True
    a, b = block.scopes[rows].T
    joined = component[a] == component[b]
    closeness = np.where(joined, 1 + common[a, b].clip(max=_CLOSENESS - 2), 0)
    against = np.where(joined, mixed[a, b] + mixed[b, a] > 0, (split | split.T)[component[a], component[b]])
    return np.asarray(2 * closeness + np.where(against, 1, 0), dtype=np.int64)

"""Fit small whole weights, so that a weighted sum tells rejected assignments from accepted ones."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from conacq import limits
from conacq.formulas.functions import subsets
from conacq.formulas.term import EMPTY, Floats, Ints, node
from conacq.kinds.choices import each_value
from conacq.kinds.kind import Answers, Family, Kind
from conacq.problems.places import cells_term
from conacq.problems.selections import ESSENTIAL, Selection
from conacq.problems.space import Space

MOST_CELLS, MOST_BINS = 250, 256
_LARGEST_WEIGHT = 60
_REWEIGHTINGS = 3
_ALTERNATIVES = 2
_MOST_HALVES = 150_000  # signed sets of cells, two of which make an equality
_MOST_EQUALITIES = 150
_SPARE_ROWS, _MOST_REGRESSED = 3, 40


def weighted_sums(kind: Kind, space: Space, answers: Answers) -> Iterator[Family]:
    """The sums that never change, and those that set the last rejection apart from all accepted examples."""

    def single(cells: Ints, weights: Ints, cost: float = 0) -> Family:
        listed = cells_term([space.cells[k] for k in cells[weights != 0]])
        used = _positive(weights)[weights != 0].tolist()
        measure = node("Sum", listed) if set(used) == {1} else node(kind.name, listed, used)
        return Family(kind, Selection(space, (listed,)), measure, 1 + cost + weights_cost(weights))

    numeric = np.flatnonzero(~space.named)
    if len(numeric) and len(accepted := answers.on(numeric)[0]) > 2:
        yield from (single(numeric, weights) for weights in _equalities(accepted, answers.rng))
        yield from (single(numeric, weights) for weights in _dependencies(accepted))
    for cells, selection in _suspects(space, answers):
        if space.named[cells].any():
            continue
        for weights in separators(*answers.on(cells), answers.rng):
            if np.count_nonzero(weights) > 1:
                yield single(cells, weights, selection.cost + math.log(selection.count) if selection else 0)
                if selection and selection.count > 1:
                    yield kind.on(selection, [_positive(weights).tolist()], weights_cost(weights))


def loads(kind: Kind, space: Space, answers: Answers) -> Iterator[Family]:
    """Weights are fitted to a value that the last rejection changed, and then tried on every value."""
    for cells, selection in _suspects(space, answers):
        if selection is None or not has_bins(selection):
            continue
        changed = np.intersect1d(answers.changed(), cells)
        for code in answers.rng.permutation(np.unique(answers.rejected[-1, changed]))[:2]:
            accepted, rejected = ((rows == code).astype(np.int64) for rows in answers.on(cells))
            for weights in map(_positive, separators(accepted, rejected, answers.rng)):
                if np.count_nonzero(weights) > 1 and weights.min() >= 0:
                    yield kind.on(*each_value(selection, weights.tolist(), cost=weights_cost(weights)))


def has_bins(selection: Selection) -> bool:
    """Whether its values may stand for bins. Over two numbers, a load is a weighted sum."""
    return selection.named is not None and (1 if selection.named else 3) <= selection.width <= MOST_BINS


def _suspects(space: Space, answers: Answers) -> list[tuple[Ints, Selection | None]]:
    """Sets of cells in which the cause of the last rejection may lie, each with its selection."""
    if not len(answers.rejected):
        return []
    filled, changed = set(np.flatnonzero(answers.rejected[-1] != EMPTY)), set(answers.changed())
    found: list[tuple[Ints, Selection | None]] = []
    for selection in (each for each in space.selections if each.shape in ESSENTIAL):
        groups = [own for own in selection.groups if filled.issuperset(own) and changed.intersection(own)]
        found += [(np.array(group), selection) for group in groups[:2]]
    if not any(len(cells) == len(filled) for cells, _ in found):
        found.append((np.array(sorted(filled)), None))
    return [each for each in found if 1 < len(each[0]) <= MOST_CELLS]


def _positive(weights: Ints) -> Ints:
    return -weights if weights.max() <= 0 else weights


def weights_cost(weights: Ints) -> float:
    """The length of the description of some weights in nats: where they are not 0, their sizes and signs."""
    sizes = np.abs(weights[weights != 0])
    signs = len(sizes) * math.log(2) if weights.min() < 0 < weights.max() else 0
    places = math.log(math.comb(len(weights), len(sizes)))
    return places + float(np.log(sizes * (sizes + 1) / 2).sum()) + signs


def separators(accepted: Ints, rejected: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Weights whose sum is greater on the last rejected row, and on many others, than on any accepted row.

    After the smallest such weights come a few others that fit as well, for questions to decide between.
    """
    if not len(accepted) or not len(rejected):
        return
    if not (varies := np.ptp(np.concatenate([accepted, rejected]), axis=0) > 0).any():
        return
    inside = np.unique(accepted[:, varies] - accepted[0, varies], axis=0)
    outside = rejected[:, varies] - accepted[0, varies]
    # Weights of one sign are the usual case, and take far fewer examples to pin down.
    for signs in ((1,), (-1,), (1, -1)):
        yes, no = (np.hstack([sign * rows for sign in signs]).astype(float) for rows in (inside, outside))
        prices = np.ones(len(no))
        for _ in range(_REWEIGHTINGS):
            found = _fit(yes, no, np.ones(yes.shape[1]), prices[:-1])
            if found is None or found[1].max() < 1e-6:
                break
            prices = 1 / (found[1] + 0.1) ** 2
        if found is None:
            continue
        met = found[1] < 1e-6
        meets_most = 2 * met.sum() > len(met)
        for turn in range(1 + _ALTERNATIVES if meets_most else 1):
            sizes = np.exp(rng.standard_normal(yes.shape[1]) * (1.5 if turn else 0))
            if fit := _fit(yes, no[met], sizes, np.zeros(0)):
                weights = np.zeros(len(varies), dtype=np.int64)
                weights[varies] = _rounded(signs @ fit[0].reshape(len(signs), -1), inside, outside[met])
                if weights.any():
                    yield weights
        if meets_most:
            return


def _fit(inside: Floats, outside: Floats, sizes: Floats, prices: Floats) -> tuple[Floats, Floats] | None:
    """The least weights from 0 up with a margin of 1, and by how much each rejected row falls short of it.

    Only the first rejected rows may fall short, each at its price.
    """
    from scipy.optimize import milp  # The import takes a third of a second.

    width, count = inside.shape[1], len(prices)
    below = np.hstack([inside, -np.ones((len(inside), 1)), np.zeros((len(inside), count))])
    above = np.hstack([-outside, np.ones((len(outside), 1)), -np.eye(len(outside), count)])
    margins = np.repeat([0, -1], [len(inside), len(outside)])
    low = np.repeat([0, -np.inf, 0], [width, 1, count])
    high = np.repeat([_LARGEST_WEIGHT, np.inf], [width, 1 + count])
    costs, rows = np.concatenate([sizes / 100, [0], prices]), np.vstack([below, above])
    found = milp(costs, bounds=(low, high), constraints=(rows, -np.inf, margins), options={"presolve": False})
    return (found.x[:width], np.append(found.x[width + 1 :], 0)) if found.success else None


def _rounded(weights: Floats, inside: Ints, outside: Ints) -> Ints:
    """The smallest whole multiple that tells the most rows apart."""
    scales = np.arange(1, 2 * _LARGEST_WEIGHT + 1) / 2 / np.abs(weights).max()
    tried = np.round(np.append(scales, np.arange(1, 5))[:, None] * weights).astype(np.int64)
    apart = (outside @ tried.T > (inside @ tried.T).max(axis=0)).sum(axis=0)
    best = tried[np.lexsort((np.abs(tried).sum(axis=1), -apart))[0]]
    return np.asarray(best // max(np.gcd.reduce(best), 1))


def _equalities(accepted: Ints, rng: np.random.Generator) -> list[Ints]:
    """Weights of 1 and -1 on a few cells, whose sum is the same in all accepted rows, the shortest first.

    Each column gets a hash that adds up as the columns do, and two halves of an equality have equal hashes.
    A half is up to three cells, which count from 1 so that they can have a sign.
    """
    hashes = np.append(0, rng.integers(2**62, size=len(accepted)) @ (accepted - accepted[0]))
    varying, halves = np.flatnonzero(hashes), np.zeros((0, 3), dtype=np.int64)
    for size in range(1, 4):
        if 0 < math.comb(len(varying), size) * 2**size <= _MOST_HALVES:
            signed = subsets(varying, size)[:, None] * np.array(list(product((1, -1), repeat=size)))
            halves = np.vstack([halves, np.pad(signed.reshape(-1, size), ((0, 0), (0, 3 - size)))])
    sums = (hashes[np.abs(halves)] * np.sign(halves)).sum(axis=1)
    halves, sums = halves[np.argsort(sums, kind="stable")], np.sort(sums)
    wholes = np.vstack([np.hstack([halves[:-k], -halves[k:]])[sums[:-k] == sums[k:]] for k in range(1, 4)])
    wholes = _shortest(wholes, 40 * _MOST_EQUALITIES)
    weights = np.zeros((len(wholes), len(hashes)), dtype=np.int64)
    np.add.at(weights, (np.arange(len(wholes))[:, None], np.abs(wholes)), np.sign(wholes))
    weights = weights[np.abs(weights).max(axis=1) == 1, 1:]
    leading = np.take_along_axis(weights, (weights != 0).argmax(axis=1, keepdims=True), axis=1)
    return list(_shortest(np.unique(weights * leading, axis=0), _MOST_EQUALITIES))


def _dependencies(accepted: Ints) -> Iterator[Ints]:
    """Any whole weights by which a column follows from earlier ones, once the rows outnumber the columns."""
    steps, basis = accepted - accepted[0], list[int]()
    varying = np.flatnonzero(steps.any(axis=0)).tolist()
    if len(varying) > min(len(np.unique(accepted, axis=0)) - _SPARE_ROWS, _MOST_REGRESSED):
        return
    for column in varying:
        shares = np.linalg.lstsq(steps[:, basis], steps[:, column])[0]
        weights = np.zeros((_LARGEST_WEIGHT, accepted.shape[1]), dtype=np.int64)
        weights[:, column] = np.arange(1, _LARGEST_WEIGHT + 1)
        weights[:, basis] = -np.round(weights[:, [column]] * shares).clip(-limits.INTEGER, limits.INTEGER)
        exact = weights[~(steps @ weights.T).any(axis=0)]
        if not len(exact):
            basis.append(column)
        elif np.abs(exact[0]).max() > 1:
            yield exact[0]


def _shortest(rows: Ints, most: int) -> Ints:
    return rows[np.argsort(np.count_nonzero(rows, axis=1), kind="stable")[:most]]

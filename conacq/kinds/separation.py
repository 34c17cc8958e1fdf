"""Fit small whole weights, so that a weighted sum tells rejected assignments from accepted ones."""

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from conacq.formulas.term import Bools, Floats, Ints

LARGEST_WEIGHT = 60
_REWEIGHTINGS = 3
_ALTERNATIVES = 2
_MOST_HALVES = 150_000  # signed sets of cells, two of which make an equality
_MOST_EQUALITIES = 150


def weights_cost(weights: Ints) -> float:
    """The length of a description of some weights in nats: where they are not 0, their sizes and their
    signs.
    """
    used = weights[weights != 0]
    signs = len(used) * math.log(2) if used.min() < 0 < used.max() else 0
    return (
        math.log(math.comb(len(weights), len(used)))
        + float(np.log(np.abs(used) * (np.abs(used) + 1) / 2).sum())
        + signs
    )


def separators(accepted: Ints, rejected: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Weights whose sum is greater on the last rejected row, and on many others, than on any accepted row.

    After the smallest such weights come a few others that fit as well, for questions to decide between.
    """
    varies = np.ptp(np.concatenate([accepted, rejected]), axis=0) > 0
    origin = accepted[0, varies]
    inside, outside = np.unique(accepted[:, varies] - origin, axis=0), rejected[:, varies] - origin
    # Weights of one sign are the usual case, and take far fewer examples to pin down.
    for signs in ((1,), (-1,), (1, -1)) if varies.any() else ():
        yes, no = (np.hstack([sign * rows for sign in signs]).astype(float) for rows in (inside, outside))
        prices, found = np.ones(len(no)), None
        for _ in range(_REWEIGHTINGS):
            found = _fit(yes, no, np.ones(yes.shape[1]), prices)
            if found is None or found[1].max() < 1e-6:
                break
            prices = 1 / (found[1] + 0.1) ** 2
        if found is None:
            continue
        met = found[1] < 1e-6
        most = 2 * met.sum() > len(met)
        for turn in range(1 + _ALTERNATIVES if most else 1):
            sizes = np.exp(rng.standard_normal(yes.shape[1]) * (1.5 if turn else 0))
            if fit := _fit(yes, no[met], sizes, None):
                weights = np.zeros(len(varies), dtype=np.int64)
                weights[varies] = _rounded(
                    np.array(signs) @ fit[0].reshape(len(signs), -1), inside, outside[met]
                )
                if weights.any():
                    yield weights
        if most:
            return


def _fit(
    inside: Floats, outside: Floats, sizes: Floats, prices: Floats | None
) -> tuple[Floats, Floats] | None:
    """The least weights from 0 up with a margin of 1, and by how much each rejected row falls short of it.

    Each but the last may fall short at its price. Without prices, none may.
    """
    from scipy.optimize import milp  # the import takes a third of a second

    width, count = inside.shape[1], 0 if prices is None else len(outside) - 1
    rows = np.block(
        [
            [inside, -np.ones((len(inside), 1)), np.zeros((len(inside), count))],
            [-outside, np.ones((len(outside), 1)), -np.eye(len(outside), count)],
        ]
    )
    costs = np.concatenate([sizes / 100, [0], [] if prices is None else prices[:-1]])
    low = np.repeat([0, -np.inf, 0], [width, 1, count])
    high = np.repeat([LARGEST_WEIGHT, np.inf], [width, 1 + count])
    margins = np.repeat([0, -1], [len(inside), len(outside)])
    found = milp(costs, bounds=(low, high), constraints=(rows, -np.inf, margins), options={"presolve": False})
    return (found.x[:width], np.append(found.x[width + 1 :], 0)) if found.success else None


def _rounded(weights: Floats, inside: Ints, outside: Ints) -> Ints:
    """The smallest whole multiple that tells the most rows apart."""
    scales = np.arange(1, 2 * LARGEST_WEIGHT + 1) / 2 / np.abs(weights).max()
    tried = np.round(np.append(scales, np.arange(1, 5))[:, None] * weights).astype(np.int64)
    apart = (outside @ tried.T > (inside @ tried.T).max(axis=0)).sum(axis=0)
    best = tried[np.lexsort((np.abs(tried).sum(axis=1), -apart))[0]]
    return np.asarray(best // max(np.gcd.reduce(best), 1))


def equalities(accepted: Ints, rng: np.random.Generator) -> list[Ints]:
    """Weights of 1 and -1 on a few cells, whose sum is the same in all accepted rows. The shortest come
    first.

    Each column gets a hash that adds up as the columns do, and two halves of an equality have equal hashes.
    """
    hashes = rng.integers(2**62, size=len(accepted)) @ (accepted - accepted[0])
    varying = np.flatnonzero(hashes).tolist()
    halves: list[Ints] = []
    for size in range(1, 4):
        if 0 < math.comb(len(varying), size) * 2**size <= _MOST_HALVES:
            cells, signs = (
                np.array(list(combinations(varying, size))),
                np.array(list(product((1, -1), repeat=size))),
            )
            halves.append(np.pad(((cells[:, None] + 1) * signs).reshape(-1, size), ((0, 0), (0, 3 - size))))
    if not halves:
        return []
    signed = np.concatenate(halves)
    sums = (np.append(0, hashes)[np.abs(signed)] * np.sign(signed)).sum(axis=1)
    order = np.argsort(sums, kind="stable")
    pairs = np.concatenate([_equal_at(order, sums[order], step) for step in range(1, 4)])
    pairs = pairs[np.argsort(np.count_nonzero(signed[pairs], axis=(1, 2)), kind="stable")][
        : 40 * _MOST_EQUALITIES
    ]
    weights = np.zeros((len(pairs), accepted.shape[1] + 1), dtype=np.int64)
    for side, sign in enumerate((1, -1)):
        np.add.at(
            weights,
            (np.arange(len(pairs))[:, None], np.abs(signed[pairs[:, side]])),
            sign * np.sign(signed[pairs[:, side]]),
        )
    weights = weights[:, 1:]
    leading = weights[np.arange(len(weights)), (weights != 0).argmax(axis=1)]
    weights = np.unique(
        (weights * np.sign(leading)[:, None])[np.abs(weights).max(axis=1, initial=0) == 1], axis=0
    )
    return list(weights[np.argsort(np.count_nonzero(weights, axis=1), kind="stable")][:_MOST_EQUALITIES])


def _equal_at(order: Ints, sums: Ints, step: int) -> Ints:
    equal: Bools = sums[step:] == sums[:-step]
    return np.stack([order[:-step][equal], order[step:][equal]], axis=1)

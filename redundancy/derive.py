"""Derive rules from truth tables. A table is known by its index, and a body is a tuple of such indices.

A body that nothing satisfies gives no rule, although it entails everything.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Body = tuple[int, ...]
LONGEST_BODY = 3


def local_rules(tables: NDArray[np.bool_]) -> list[tuple[Body, int]]:
    """The minimal rules among up to 62 tables over the same variables, each as (body, head)."""
    rows = np.zeros(tables[0].shape, dtype=np.int64)
    for index, table in enumerate(tables):
        rows |= table.astype(np.int64) << index
    rows = np.unique(rows)
    always = int(np.bitwise_and.reduce(rows))
    entailed: dict[Body, int] = {(): always}
    rules = []
    for size in range(1, LONGEST_BODY + 1):
        for body in combinations(range(len(tables)), size):
            mask = sum(1 << index for index in body)
            satisfying = rows[rows & mask == mask]
            if not len(satisfying):
                continue
            entailed[body] = new = int(np.bitwise_and.reduce(satisfying))
            for smaller in combinations(body, size - 1):
                new &= ~entailed[smaller]
            rules += [(body, head) for head in range(len(tables)) if (new & ~mask) >> head & 1]
    return rules


def path_rules(tables: NDArray[np.bool_]) -> list[tuple[Body, Body, int]]:
    """The weakest rules ``left(x, y), right(y, z) ⊨ head(x, z)`` among square tables."""
    sides: dict[bytes, tuple[Body, NDArray[np.bool_]]] = {}
    for size in (1, 2):
        for body in combinations(range(len(tables)), size):
            table = np.logical_and.reduce(tables[list(body)])
            if table.any():
                sides.setdefault(table.tobytes(), (body, table))
    if not sides:
        return []
    bodies = [body for body, _ in sides.values()]
    allowed = np.array([table for _, table in sides.values()], dtype=np.float32)
    forbidden = (~tables).reshape(len(tables), -1).astype(np.float32)
    valid = np.zeros((len(bodies), len(bodies), len(tables)), dtype=bool)
    for left, body in enumerate(bodies):
        rights = [k for k, other in enumerate(bodies) if len(body) + len(other) <= LONGEST_BODY]
        reached = (allowed[left] @ allowed[rights]).reshape(len(rights), -1)
        valid[left, rights] = (reached @ forbidden.T == 0) & reached.any(axis=1, keepdims=True)
    valid &= forbidden.any(axis=1)
    # A rule adds nothing if a weaker side gives the same head: the local rules lead to that side.
    flat = allowed.reshape(len(bodies), -1)
    weaker = (flat @ (1 - flat).T == 0) & ~np.eye(len(bodies), dtype=bool)
    subsumed = np.einsum("ab,brh->arh", weaker, valid) | np.einsum("ab,lbh->lah", weaker, valid)
    return [(bodies[left], bodies[right], int(head)) for left, right, head in np.argwhere(valid & ~subsumed)]

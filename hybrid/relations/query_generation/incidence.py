"""Which literals each value of one cell would break, given the cells that are filled."""

import numpy as np
from numpy.typing import NDArray

from conacq.formulas.evaluation import holds
from conacq.formulas.term import EMPTY, Bools, Floats, Ints, is_positional
from conacq.version_space.bias import Bias, RelationBlock

_MOST_TABULATED = 128  # values


class Incidence:
    """For each cell, the literals that it takes part in.

    Relations between two cells over few values, which most biases are made of, are looked up in one table.
    """

    def __init__(self, bias: Bias) -> None:
        self._bias, cells = bias, bias.problem.cells
        domains = {id(cell.codes): cell.codes for cell in cells}
        self._values = values = np.unique(np.concatenate([[EMPTY], *domains.values()]))
        tabulated = [block for block in bias.relations if block.is_graph and len(values) <= _MOST_TABULATED]
        self._rows = {
            block: _by_cell(block.scopes, np.arange(len(block.scopes))[:, None], len(cells))
            for block in bias.relations
            if block not in tabulated
        }
        # The table has a row for each relation, each side of it and each value of the other cell. Its columns
        # are the cell's own values.
        size = len(values) if tabulated else 0
        tables = np.zeros((len(tabulated), 2, size, size), dtype=np.float32)
        for table, block in zip(tables, tabulated, strict=True):
            broken = ~holds(block.relation, [values[1:, None], values[1:]])
            table[:, 1:, 1:] = broken.T, broken
        self._table = tables.reshape(2 * len(tabulated) * size, size)
        scopes = np.concatenate([np.zeros((0, 2), dtype=np.int64), *(block.scopes for block in tabulated)])
        kinds = np.repeat(np.arange(len(tabulated)), [len(block.scopes) for block in tabulated])
        literals = np.concatenate([kinds[:0], *(np.arange(block.start, block.stop) for block in tabulated)])
        columns = literals[:, None], scopes[:, ::-1], (2 * kinds[:, None] + np.arange(2)) * len(values)
        self._pairs = list(zip(*(_by_cell(scopes, column, len(cells)) for column in columns), strict=True))

    def blocks(self, active: Bools) -> list[RelationBlock]:
        """The blocks that `effects` must evaluate, if only the `active` literals have a weight."""
        return [block for block in self._rows if active[block.start : block.stop].any()]

    def effects(
        self, values: Ints, cell: int, codes: Ints, weights: NDArray[np.float32], blocks: list[RelationBlock]
    ) -> Floats:
        """For each column of `weights` and each code, the total of the literals that it breaks."""
        literals, others, sides = self._pairs[cell]
        effects = np.zeros((weights.shape[1], len(codes)))
        if len(literals):
            rows = self._table.take(sides + self._values.searchsorted(values).take(others), axis=0)
            effects += (weights.take(literals, axis=0).T @ rows)[:, self._values.searchsorted(codes)]
        for block in blocks:
            rows = self._rows[block][cell]
            scopes = block.scopes[rows]
            ready = ((values[scopes] != EMPTY) | (scopes == cell)).all(axis=1)
            if ready.any():
                scopes = scopes[ready].T[..., None]
                positions = list(self._bias.positions[scopes]) if is_positional(block.relation) else ()
                broken = ~holds(
                    block.relation, list(np.where(scopes == cell, codes, values[scopes])), positions
                )
                effects += weights[block.start + rows[ready]].T @ broken
        return effects


def _by_cell(scopes: Ints, entries: Ints, count: int) -> list[Ints]:
    """For each cell, the entries at its places in the scopes. A cell that is twice in a scope counts once."""
    _, places = np.unique(scopes * len(scopes) + np.arange(len(scopes))[:, None], return_index=True)
    cuts = np.searchsorted(scopes.ravel()[places], np.arange(1, count))
    return np.split(np.broadcast_to(entries, scopes.shape).ravel()[places], cuts)

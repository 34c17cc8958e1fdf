"""Build a partial question cell by cell, so that it breaks many open literals at an even chance of a "yes"."""

import math
from collections.abc import Iterator

import numpy as np

from conacq.bias import Bias, Block
from conacq.constraints import EMPTY
from conacq.expression import Bools, Floats, Ints, holds, is_positional
from hybrid.beliefs import Beliefs
from hybrid.drafts import combinations, palette

ENOUGH, MOST = 0.6, 0.85  # of mass: an even chance is log 2
_MOST_FAILURES = 12  # of seeds that are bounds
_PULL = 1e3  # what breaking the seed is worth, in literals


class Incidence:
    """For each cell, the rows of each block and the chains that it takes part in."""

    def __init__(self, bias: Bias) -> None:
        count = len(bias.problem.cells)
        self.rows: dict[Block, list[Ints]] = {}
        for block in bias.blocks:
            keys = np.unique(block.scopes * len(block.scopes) + np.arange(len(block.scopes))[:, None])
            cells, rows = np.divmod(keys, len(block.scopes))
            self.rows[block] = np.split(rows, np.searchsorted(cells, np.arange(1, count)))
        self.chains = [np.flatnonzero(column[bias.chains.group]) for column in bias.chains.members.T]


class Board:
    """Each *seed*, an open literal, says which cells to fill next. Their values break as much as they can."""

    def __init__(
        self, beliefs: Beliefs, mass: Floats, incidence: Incidence, rng: np.random.Generator
    ) -> None:
        self._bias = bias = beliefs.bias
        self._incidence, self._rng, self._mass = incidence, rng, mass
        self._wanted = beliefs.open & ~beliefs.stuck
        self._weights = np.array([self._wanted, mass, beliefs.known], dtype=np.float32)
        self._active = beliefs.open | beliefs.known
        self._blocks = [block for block in bias.blocks if self._active[block.start : block.stop].any()]
        chains = bias.chains
        self._running = np.concatenate([[0], np.cumsum(mass[bias.narrow :])])
        self._lowest, self._limit = chains.tightest(self._wanted), chains.tightest(beliefs.known)
        self._live = chains.tightest(self._active) < chains.length
        self._empties = chains.members.sum(axis=1)[chains.group]
        self._excess = np.zeros(len(chains), dtype=np.int64)
        self._values = np.full(len(bias.problem.cells), EMPTY)
        self._spent = 0.0
        self._failures = 0

    def fill(self, most_cells: int | None) -> Ints:
        """The question. It is empty if no seed could be broken."""
        for seed in self._seeds():
            cells = self._bias.cells(seed)
            cells = cells[self._values[cells] == EMPTY]
            filled = int((self._values != EMPTY).sum())
            if not len(cells) or (filled and filled + len(cells) > (most_cells or math.inf)):
                continue
            before = self._values.copy(), self._excess.copy(), self._empties.copy(), self._spent
            if not self._grow(seed, cells, MOST if filled else MOST + self._mass[seed]):
                self._values, self._excess, self._empties, self._spent = before
                self._failures += seed >= self._bias.narrow
            if self._spent >= ENOUGH:
                break
        return self._values

    def _seeds(self) -> Iterator[int]:
        """The likeliest literal of each cell, and the tightest bounds of some chains, the likeliest first."""
        bias, chains = self._bias, self._bias.chains
        urgency = self._mass * self._rng.uniform(1, 1.3, bias.size)
        best, most = np.full(len(self._values), -1), np.zeros(len(self._values))
        for block, rows in bias.split(np.flatnonzero(self._wanted)):
            for column in block.scopes[rows].T:
                np.maximum.at(most, column, urgency[block.start + rows])
                top = most[column] == urgency[block.start + rows]
                best[column[top]] = block.start + rows[top]
        bounds = (chains.first + self._lowest)[self._lowest < chains.length]
        seeds = np.unique(np.concatenate([best[best >= 0], bounds]))
        for seed in seeds[np.argsort(-urgency[seeds])].tolist():
            if seed < bias.narrow:
                yield seed
            elif self._failures < _MOST_FAILURES and self._empties[chains.chain_of[seed - bias.narrow]]:
                yield seed
        yield from self._rng.permutation(np.flatnonzero(self._wanted[: bias.narrow]))[:20].tolist()

    def _grow(self, seed: int, cells: Ints, budget: float) -> bool:
        """Fill some cells, and tell whether that broke a wanted literal."""
        gained = 0.0
        for cell in self._rng.permutation(cells).tolist():
            codes = palette(self._bias.problem.cells[cell], self._values, self._rng)
            gain, mass, known = self._narrow_effects(cell, codes)
            chains = self._incidence.chains[cell]
            chains = chains[self._live[chains]]
            if len(chains):
                added = self._bias.chains.added(codes[:, None], np.array([cell]))[..., 0]
                excess = self._excess[chains] + added[:, self._bias.chains.side[chains]].astype(np.int64)
                first = self._bias.chains.first[chains] - self._bias.narrow
                mass = mass + (
                    self._running[first + excess] - self._running[first + self._excess[chains]]
                ).sum(1)
                known = known + (excess > self._limit[chains]).sum(axis=1)
                steps = (excess - self._lowest[chains]).clip(min=0) * (self._empties[chains] == 1)
                gain = gain + np.sqrt(steps).sum(axis=1)
            allowed = (known == 0) & (self._spent + mass <= budget)
            if not allowed.any():
                return False
            merit = (
                gain
                + self._rng.random(len(codes)) / 2
                + self._towards(seed, cell, codes, gain[allowed].any())
            )
            best = int(np.where(allowed, merit, -np.inf).argmax())
            self._values[cell] = codes[best]
            self._spent += float(mass[best])
            gained += gain[best]
            if len(chains):
                self._excess[chains] = excess[best]
                self._empties[chains] -= 1
        return gained > 0

    def _narrow_effects(self, cell: int, codes: Ints) -> Floats:
        """For each value of a cell: the wanted literals, the mass and the known literals that it breaks."""
        effects = np.zeros((3, len(codes)))
        self._values[cell] = 0
        for block in self._blocks:
            rows = self._incidence.rows[block][cell]
            rows = rows[self._active[block.start + rows]]
            if not len(rows):
                continue
            scopes = block.scopes[rows]
            values = self._values[scopes]
            ready = (values != EMPTY).all(axis=1)
            if ready.any():
                scopes, values = scopes[ready].T[..., None], values[ready].T[..., None]
                positions = list(self._bias.positions[scopes]) if is_positional(block.relation) else ()
                broken = ~holds(block.relation, list(np.where(scopes == cell, codes, values)), positions)
                effects += self._weights[:, block.start + rows[ready]] @ broken
        self._values[cell] = EMPTY
        return effects

    def _towards(self, seed: int, cell: int, codes: Ints, gains: np.bool_) -> Floats | Bools | float:
        """How much each value helps to break the seed. A relation gives way to a sure gain."""
        bias = self._bias
        if seed >= bias.narrow:
            side = bias.chains.side[bias.chains.chain_of[seed - bias.narrow]]
            return _PULL * bias.chains.added(codes[:, None], np.array([cell]))[:, side, 0]
        if gains:
            return 0.0
        scope = bias.cells(seed)
        drafts, _ = combinations(bias, self._values, scope[self._values[scope] == EMPTY], self._rng, 300)
        return np.isin(codes, drafts[bias.broken(drafts, np.array([seed]))[:, 0], cell])

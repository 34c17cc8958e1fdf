"""Build a partial question cell by cell. It breaks many open literals at an even chance of a "yes"."""

import math
from collections.abc import Iterator

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Bools, Floats, Ints
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.drafts import combinations, palette
from hybrid.relations.incidence import Incidence

ENOUGH, MOST = 0.6, 0.85  # of mass: an even chance is log 2
_MOST_FAILURES = 12  # of seeds that are bounds
_PULL = 1e3  # what breaking the seed is worth, in literals


class Board:
    """Each *seed*, an open literal, says which cells to fill next. Their values break as much as they can."""

    def __init__(
        self, beliefs: Beliefs, mass: Floats, incidence: Incidence, rng: np.random.Generator
    ) -> None:
        self._bias = bias = beliefs.bias
        self._incidence, self._rng, self._mass = incidence, rng, mass
        self._wanted = beliefs.wanted
        self._weights = np.stack([self._wanted, mass, beliefs.known], axis=1, dtype=np.float32)
        self._active = beliefs.open | beliefs.known
        self._blocks = incidence.blocks(self._active)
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

    def fill_all(self) -> Ints | None:
        """A random complete assignment that breaks no known literal, unless that runs into a dead end."""
        for cell in range(len(self._values)):
            if self._place(cell, None, math.inf) is None:
                return None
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
            if seed < bias.narrow or (
                self._failures < _MOST_FAILURES and self._empties[chains.chain_of[seed - bias.narrow]]
            ):
                yield seed
        yield from self._rng.permutation(np.flatnonzero(self._wanted[: bias.narrow]))[:20].tolist()

    def _grow(self, seed: int, cells: Ints, budget: float) -> bool:
        """Fill some cells, and tell whether that broke a wanted literal."""
        gained = 0.0
        for cell in self._rng.permutation(cells).tolist():
            if (gain := self._place(cell, seed, budget)) is None:
                return False
            gained += gain
        return gained > 0

    def _place(self, cell: int, seed: int | None, budget: float) -> float | None:
        """Give a cell its best value within a budget of mass, if it has one, and return the gain."""
        codes = palette(self._bias.problem.cells[cell], self._values, self._rng)
        gain, mass, known = self._incidence.effects(self._values, cell, codes, self._weights, self._blocks)
        chains = self._incidence.chains[cell]
        chains = chains[self._live[chains]]
        if len(chains):
            added = self._bias.chains.added(codes[:, None], np.array([cell]))[..., 0]
            excess = self._excess[chains] + added[:, self._bias.chains.side[chains]].astype(np.int64)
            first = self._bias.chains.first[chains] - self._bias.narrow
            mass = mass + (self._running[first + excess] - self._running[first + self._excess[chains]]).sum(1)
            known = known + (excess > self._limit[chains]).sum(axis=1)
            steps = (excess - self._lowest[chains]).clip(min=0) * (self._empties[chains] == 1)
            gain = gain + np.sqrt(steps).sum(axis=1)
        allowed = (known == 0) & (self._spent + mass <= budget)
        if not allowed.any():
            return None
        merit = (
            gain + self._rng.random(len(codes)) / 2 + self._towards(seed, cell, codes, gain[allowed].any())
        )
        best = int(np.where(allowed, merit, -np.inf).argmax())
        self._values[cell] = codes[best]
        self._spent += float(mass[best])
        if len(chains):
            self._excess[chains] = excess[best]
            self._empties[chains] -= 1
        return float(gain[best])

    def _towards(self, seed: int | None, cell: int, codes: Ints, gains: np.bool_) -> Floats | Bools | float:
        """How much each value helps to break the seed. A relation gives way to a sure gain."""
        bias = self._bias
        if seed is None:
            return 0.0
        if seed >= bias.narrow:
            side = bias.chains.side[bias.chains.chain_of[seed - bias.narrow]]
            return _PULL * bias.chains.added(codes[:, None], np.array([cell]))[:, side, 0]
        if gains or np.count_nonzero(self._values[scope := bias.cells(seed)] == EMPTY) == 1:
            return 0.0
        drafts, _ = combinations(bias, self._values, scope[self._values[scope] == EMPTY], self._rng, 300)
        return np.isin(codes, drafts[bias.broken(drafts, np.array([seed]))[:, 0], cell])

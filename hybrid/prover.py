"""Settle an open literal for good: find an informative question that breaks it, or show that it is entailed."""

import numpy as np

from conacq.constraints import EMPTY, Tally
from conacq.cpsat import Failure
from conacq.expression import Bools, Floats, Ints
from conacq.phrasing import for_solver
from conacq.relaxation import Relaxation
from hybrid.beliefs import Beliefs
from hybrid.exact import Challenge

EFFORT = 3.0
QUICK = 0.1


class Prover:
    """What it proves, or gives up on, is marked in the beliefs."""

    def __init__(self, beliefs: Beliefs, rng: np.random.Generator) -> None:
        self._beliefs, self._bias, self._rng = beliefs, beliefs.bias, rng
        self._relaxed_model: Bools | None = None
        self._relaxation = Relaxation(())
        self._tightened = np.zeros(len(self._bias.chains), dtype=bool)

    def bounds(self, literals: Ints) -> bool:
        """Entail what linear programming can on the chains of some literals. True if there was any."""
        beliefs, chains = self._beliefs, self._bias.chains
        own = np.unique(chains.chain_of[literals[literals >= chains.start] - chains.start])
        if not len(own):
            return False
        if self._relaxed_model is None or not np.array_equal(self._relaxed_model, beliefs.model):
            self._relaxed_model = beliefs.model
            self._relaxation = Relaxation(for_solver(self._bias, self._relaxed_model))
            self._tightened[:] = False
        entailed, lowest = [], chains.tightest(beliefs.base.possible)
        for chain in own[~self._tightened[own]].tolist():
            tally = chains.tally(int(chains.first[chain] + lowest[chain]))
            if (bound := self._relaxation.tighten(tally)) is not None:
                step = lowest[chain] + max(0, _looser(tally, bound))
                entailed += range(chains.first[chain] + step, chains.first[chain] + chains.length[chain])
        self._tightened[own] = True
        if not beliefs.open[entailed].any():
            return False
        beliefs.entail(np.array(entailed))
        return True

    def challenge(
        self, targets: Ints, cells: Ints, mass: Floats | None, near: Ints | None = None
    ) -> Ints | None:
        """An informative assignment of `cells` that breaks one of the targets, and little else of `mass`."""
        search = Challenge(self._beliefs, targets, cells)
        found = search.solve(self._rng, EFFORT, near)
        if found is Failure.INFEASIBLE:
            self._beliefs.entail(targets, search.by_clauses)
        elif found is Failure.UNKNOWN:
            self._beliefs.stuck[targets] = True
        elif mass is not None:
            search.spare(mass)
            better = search.solve(self._rng, QUICK, found)
            return found if isinstance(better, Failure) else better
        return None if isinstance(found, Failure) else found


def _looser(tally: Tally, bound: int) -> int:
    """By how much a bound is looser than a one-sided tally's."""
    return bound - tally.high if tally.high is not None else (tally.low or 0) - bound

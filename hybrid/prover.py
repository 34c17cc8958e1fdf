"""Settle an open literal for good: find an informative question that breaks it, or show that it is entailed."""

import numpy as np

from conacq.cpsat import Failure
from conacq.expression import Floats, Ints
from hybrid.beliefs import Beliefs
from hybrid.bounds import Bounds
from hybrid.exact import Challenge

EFFORT = 3.0
QUICK = 0.1


class Prover:
    """What it proves, or gives up on, is marked in the beliefs."""

    def __init__(self, beliefs: Beliefs, rng: np.random.Generator) -> None:
        self._beliefs, self._bias, self._rng = beliefs, beliefs.bias, rng
        self._bounds = {local: Bounds(self._bias, local) for local in (True, False)}

    def bounds(self, literals: Ints, local: bool = True) -> bool:
        """Entail what linear programming can on the chains of some literals. True if there was any."""
        beliefs, chains = self._beliefs, self._bias.chains
        own = np.flatnonzero(np.bincount(chains.chain_of[literals[literals >= chains.start] - chains.start]))
        entailed = self._bounds[local].entailed(beliefs.model, own) if len(own) else own
        if beliefs.known[entailed].all():
            return False
        beliefs.entail(entailed)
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

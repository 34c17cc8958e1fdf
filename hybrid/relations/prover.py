"""Settle an open literal for good: find an informative question that breaks it, or show it entailed."""

from collections.abc import Hashable

import numpy as np

from conacq.constraints import PLAIN
from conacq.phrasing import for_solver
from conacq.problems.expression import Bools, Ints, is_positional
from conacq.solving.cpsat import Failure, Search
from hybrid.relations.beliefs import Beliefs
from hybrid.relations.bounds import Bounds
from hybrid.relations.exact import Challenge
from hybrid.relations.odds import Odds

# A search gets so much effort at first, and less after each hard one.
EFFORT = 3.0
_BOUND_EFFORT = 0.5  # there are thousands of bounds, and each may be a hard optimisation
QUICK = 0.1
_FATIGUE = 0.1
_LEAST = 0.02
_FEW_CELLS = 4
_HEAVY = 0.5  # of mass, broken besides the target


class Prover:
    """What it proves, or gives up on, is marked in the beliefs."""

    def __init__(self, beliefs: Beliefs, odds: Odds, rng: np.random.Generator) -> None:
        self._beliefs, self._bias, self._rng = beliefs, beliefs.bias, rng
        self._odds, self._efforts = odds, [EFFORT, _BOUND_EFFORT]
        self._differences = beliefs.flags([])
        for block in self._bias.blocks:
            self._differences[block.start : block.stop] = block.term == PLAIN
        self._hopeless: set[Hashable] = set()
        self._bounds = {local: Bounds(self._bias, local) for local in (True, False)}

    def bounds(self, literals: Ints, local: bool = True) -> bool:
        """Entail what linear programming can on the chains of some literals. True if there was any."""
        beliefs, chains = self._beliefs, self._bias.chains
        own = np.flatnonzero(np.bincount(chains.chain_of[literals[literals >= chains.start] - chains.start]))
        entailed = (
            self._bounds[local].entailed(beliefs.model | (beliefs.known & self._differences), own)
            if len(own)
            else own
        )
        if beliefs.known[entailed].all():
            return False
        beliefs.entail(entailed)
        return True

    def challenge(self, targets: Ints, cells: Ints, near: Ints | None = None) -> Ints | None:
        """An informative assignment of `cells` that breaks one of the targets, and if need be little else."""
        beliefs, mass = self._beliefs, self._odds.posterior
        case = self._case(targets, cells)
        if case in self._hopeless:
            beliefs.entail(targets)
            return None
        search = Challenge(beliefs, targets, cells)
        wide = bool(targets.min() >= self._bias.narrow)
        found = search.solve(self._rng, self._efforts[wide], near)
        if search.spent > QUICK:
            self._efforts[wide] = max(self._efforts[wide] - search.spent * _FATIGUE, _LEAST)
        if found is Failure.INFEASIBLE:
            beliefs.entail(targets, search.by_clauses)
            if case and search.by_relations_alone:
                self._hopeless.add(case)
        elif found is Failure.UNKNOWN:
            beliefs.stuck |= beliefs.flags(targets) | self._looser_bounds(targets)
        elif mass[beliefs.base.breaks(found)].sum() - mass[targets].max() > _HEAVY:
            search.spare(mass)
            better = search.solve(self._rng, QUICK, found)
            return found if isinstance(better, Failure) else better
        return None if isinstance(found, Failure) else found

    def rules_out(self, literal: int) -> bool:
        """Whether a quick search shows that no solution of the model keeps a literal."""
        model = self._beliefs.model | self._beliefs.flags(literal)
        search = Search(self._bias.problem.cells, for_solver(self._bias, model))
        return search.solve(effort=QUICK) is Failure.INFEASIBLE

    def _case(self, targets: Ints, cells: Ints) -> Hashable:
        """A key that a relation on a few cells shares with the same one among alike cells, or None."""
        bias = self._bias
        if len(cells) > _FEW_CELLS or targets.max() >= bias.narrow:
            return None
        known = bias.within(cells, np.flatnonzero(self._beliefs.known[: bias.narrow]))
        said = [
            (
                block,
                np.searchsorted(cells, scopes := block.scopes[rows]).tobytes(),
                bias.positions[scopes].tobytes() * is_positional(block.relation),
            )
            for literals in (targets, known)
            for block, rows in bias.split(literals)
        ]
        return len(targets), *said, *(id(bias.problem.cells[cell].codes) for cell in cells)

    def _looser_bounds(self, literals: Ints) -> Bools:
        """They are even harder to break."""
        return self._bias.subsumption.closure(self._beliefs.flags(literals[literals >= self._bias.narrow]))

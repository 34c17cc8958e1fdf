"""What the learner holds to be settled, and what is still open."""

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Bools, Ints
from conacq.version_space.clause_base import ClauseBase


class Beliefs:
    """The clause base, with what is taken on trust and what a solver has proved on top of it.

    A question is *informative* if a "yes" would refute an open literal, and no model would have to say "no":
    it breaks no known literal, and not all the literals of any clause.

    Attributes
    ----------
    assumed
        Taken on trust.
    proved, implied
        Shown to be entailed, with the help of clauses and without it. The model needs only the former.
    known
        Those, the confirmed literals, and all that the rules derive from them.
    open
        Possible, but not known.
    stuck
        Open literals that are not asked about, since a solver or the oracle gave up on them.
    clauses
        By example, the clauses that no known literal explains, the shortest first.
    """

    def __init__(self, base: ClauseBase) -> None:
        self.base, self.bias = base, base.bias
        self.assumed, self.proved, self.implied, self.stuck, self.known, self.open, self._seeds = np.zeros(
            (7, self.bias.size), dtype=bool
        )
        self.clauses: dict[int, Ints] = {}
        self._shelved: tuple[Bools, Bools, Bools] | None = None
        self.refresh()

    @property
    def model(self) -> Bools:
        return self.base.confirmed | self.assumed | self.proved

    @property
    def wanted(self) -> Bools:
        """The literals that are still to be asked about."""
        return self.open & ~self.stuck

    def flags(self, literals: Ints | int | list[int]) -> Bools:
        flags = np.zeros(self.bias.size, dtype=bool)
        flags[literals] = True
        return flags

    def assume(self, literals: Bools) -> None:
        """Replace what is taken on trust. Proofs are shelved while trust that they may rest on is gone."""
        if (self.assumed & ~literals & ~self.base.confirmed).any():
            self._shelved = self.assumed, self.proved.copy(), self.implied.copy()
            self.proved[:] = self.implied[:] = self.stuck[:] = False
        self.assumed = literals
        self.refresh()

    def entail(self, literals: Ints, by_clauses: bool = False) -> None:
        (self.proved if by_clauses else self.implied)[literals] = True
        self.refresh()

    def refresh(self) -> None:
        """Take in the answers so far."""
        base = self.base.update()
        seeds = self.model | self.implied
        if not np.array_equal(seeds, self._seeds):
            grown = not (self._seeds & ~seeds).any()
            self.known = self.bias.rules.closure(seeds | self.known if grown else seeds)
            self._seeds = seeds
        if self._shelved and self.known[self._shelved[0]].all():
            (_, proved, implied), self._shelved = self._shelved, None
            if base.possible[proved].all():
                self.proved |= proved
                self.implied |= implied
                self.refresh()
        self.open = base.possible & ~self.known
        left = [(k, clause) for k, clause in base.clauses.items() if not self.known[clause].any()]
        self.clauses = dict(sorted(left, key=lambda entry: len(entry[1])))

    def covered(self, drafts: Ints) -> Bools:
        """For each draft, whether it breaks all the literals of some clause."""
        covered = np.zeros(drafts.shape[:-1], dtype=bool)
        if self.clauses and drafts.size:
            suspects = np.flatnonzero(self.flags(np.concatenate(list(self.clauses.values()))))
            cells = np.flatnonzero((drafts != EMPTY).reshape(-1, drafts.shape[-1]).any(axis=0))
            suspects = self.bias.within(cells, suspects)
            inside, broken = self.flags(suspects), self.bias.broken(drafts, suspects)
            for clause in self.clauses.values():
                if inside[clause].all():
                    covered |= broken[..., np.searchsorted(suspects, clause)].all(axis=-1)
        return covered

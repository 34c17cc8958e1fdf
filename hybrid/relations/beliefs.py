"""What the learner holds to be settled, and what is still open."""

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference


class Beliefs:
    """The clause base, with assumptions and proofs on top of it. Only the learner changes them.

    A query is *informative* if a "yes" would refute an open literal, and some model would say "yes": it
    breaks no known literal, and not all the literals of any clause.

    Attributes
    ----------
    assumed, tentative
        All the assumed literals, and those of them that only steer queries for a while and are not trusted.
    proved, implied
        Shown to be entailed, with the help of clauses and without it. The model needs only the former.
    known
        Those, the confirmed literals, and all that the rules derive from them.
    open, given_up
        Possible but not known, and those of them that the solver or the oracle could not decide.
    clauses
        By example, the clauses that no known literal explains, the shortest first.
    """

    def __init__(self, base: ClauseBase, inference: str) -> None:
        self.base, self.bias, self._inference = base, base.bias, Inference(base.bias, inference)
        self.assumed, self.tentative, self.proved, self.implied = np.zeros((4, self.bias.size), dtype=bool)
        self.known, self.open, self.given_up, self._facts = np.zeros((4, self.bias.size), dtype=bool)
        self.clauses: dict[int, Ints] = {}
        self._infer()

    @property
    def model(self) -> Bools:
        return self.base.confirmed | self.assumed | self.proved

    @property
    def wanted(self) -> Bools:
        """The literals that are still to be asked about."""
        return self.open & ~self.given_up

    def flags(self, literals: Ints | int | list[int]) -> Bools:
        flags = np.zeros(self.bias.size, dtype=bool)
        flags[literals] = True
        return flags

    def rejects(self, queries: Ints) -> Bools:
        """For each query, whether it breaks all the literals of some clause."""
        rejected = np.zeros(queries.shape[:-1], dtype=bool)
        if self.clauses and queries.size:
            suspects = np.flatnonzero(self.flags(np.concatenate(list(self.clauses.values()))))
            cells = np.flatnonzero((queries != EMPTY).reshape(-1, queries.shape[-1]).any(axis=0))
            suspects = self.bias.within(cells, suspects)
            inside, broken = self.flags(suspects), self.bias.broken(queries, suspects)
            for clause in self.clauses.values():
                if inside[clause].all():
                    rejected |= broken[..., np.searchsorted(suspects, clause)].all(axis=-1)
        return rejected

    def backbone(self) -> Ints:
        """The open literals that K ∪ R ∪ L entails, given the known ones."""
        return np.flatnonzero(self._inference.backbone(self.known, self.base.clauses) & self.open)

    def assume(self, trusted: Bools, tentative: Bools) -> None:
        """Replace the assumptions. If one is withdrawn, so is every proof, since it may rest on that one."""
        self.tentative = tentative & self.base.update().possible & ~self.base.confirmed
        assumed = trusted | self.tentative
        if (self.assumed & ~assumed & ~self.base.confirmed).any():
            self.proved[:] = self.implied[:] = self.given_up[:] = False
        self.assumed = assumed
        self._infer()

    def entail(self, literals: Ints, by_clauses: bool) -> None:
        (self.proved if by_clauses else self.implied)[literals] = True
        self._infer()

    def give_up(self, literals: Ints) -> None:
        self.given_up[literals] = True

    def _infer(self) -> None:
        base = self.base.update()
        facts = self.model | self.implied
        if not np.array_equal(facts, self._facts):
            withdrawn = (self._facts & ~facts).any()
            self.known = self._inference.closure(facts if withdrawn else facts | self.known)
            self._facts = facts
        self.open = base.possible & ~self.known
        left = [(k, clause) for k, clause in base.clauses.items() if not self.known[clause].any()]
        self.clauses = dict(sorted(left, key=lambda entry: len(entry[1])))

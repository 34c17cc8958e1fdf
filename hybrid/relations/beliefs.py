"""What a learner of relations holds to be settled, and what is still open."""

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.inference import Inference
from hybrid.hypotheses.hypothesis import Hypothesis, flagged


def network(base: ClauseBase, relations: Bools) -> Hypothesis:
    """The hypothesis that states some relations."""
    return Hypothesis(base.bias, [Proposal(np.flatnonzero(relations))])


class Beliefs:
    """The clause base, with assumptions and proofs on top of it.

    A query is *informative* if a "yes" would refute an open literal, and some model would say "yes": it
    breaks no known literal, and not all the literals of any clause.

    Attributes
    ----------
    proved, implied
        Shown to be entailed, with the help of clauses and without it. The model needs only the former.
    known
        Those, the confirmed and the `assumed` literals, and all that the rules derive from them.
    open, given_up
        Possible but not known, and those of them that the solver or the oracle could not decide.
    clauses
        By example, the clauses that no known literal explains, the shortest first.
    """

    def __init__(self, base: ClauseBase, inference: str) -> None:
        self.base, self._inference = base, Inference(base.bias, inference)
        self.assumed, self.proved, self.implied = np.zeros((3, base.bias.size), dtype=bool)
        self.known, self.given_up, self._facts = np.zeros((3, base.bias.size), dtype=bool)
        self.update()

    @property
    def model(self) -> Bools:
        """The literals that the learned model states."""
        return self.base.confirmed | self.assumed | self.proved

    @property
    def wanted(self) -> Bools:
        """The literals that are still to be asked about."""
        return self.open & ~self.given_up

    @property
    def stands(self) -> bool:
        """Whether the assumptions, and so the proofs, have survived the answers since the last `update`."""
        return bool(self.base.update().possible[self.assumed].all())

    def rejects(self, values: Ints) -> bool:
        """Whether an assignment breaks all the literals of some clause."""
        if not self.clauses:
            return False
        broken = self.base.breaks(values)
        return any(broken[clause].all() for clause in self.clauses.values())

    def update(self) -> None:
        """Take in the answers so far."""
        base = self.base.update()
        facts = self.model | self.implied
        if not np.array_equal(facts, self._facts):
            withdrawn = (self._facts & ~facts).any()
            self.known = self._inference.closure(facts if withdrawn else facts | self.known)
            self._facts = facts
        self.open: Bools = base.possible & ~self.known
        left = [(number, clause) for number, clause in base.clauses.items() if not self.known[clause].any()]
        self.clauses = dict(sorted(left, key=lambda entry: len(entry[1])))

    def assume(self, assumed: Bools) -> None:
        """Replace the assumptions. If one is withdrawn, so is every proof, since it may rest on that one."""
        if (self.assumed & ~assumed & ~self.base.update().confirmed).any():
            self.proved[:] = self.implied[:] = self.given_up[:] = False
        self.assumed = assumed
        self.update()

    def entail(self, literals: Ints, by_clauses: bool) -> None:
        """Record a proof. If it used clauses of K, the model does not imply the literals but needs them."""
        (self.proved if by_clauses else self.implied)[literals] = True
        self.update()

    def settle_backbone(self) -> None:
        """Prove what K ∪ R ∪ L entails, given the known literals, so that no query is spent on it."""
        if (fixed := self._inference.backbone(self.known, self.base.clauses) & self.open).any():
            self.entail(np.flatnonzero(fixed), by_clauses=True)

    def flags(self, *sets: Ints) -> Bools:
        """For each literal, whether it is in one of some sets."""
        return flagged(self.base.bias, sets)

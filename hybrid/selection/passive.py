"""Learn from examples alone: keep what is unlikely to be chance, and what a non-solution needs."""

import math

import numpy as np

from conacq.constraints import EMPTY
from conacq.phrasing import for_solver
from conacq.problems.expression import Ints
from conacq.solving.cpsat import Failure, Search, check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.relations.drafts import combinations
from hybrid.selection.chance import broken_matrix, surprise
from hybrid.selection.families import Family
from hybrid.selection.proposals import MARGIN, Proposals

SAMPLES = 24
SURPRISE = 7.0
_EFFORT = 0.2
_LOCAL_TESTS, _LOCAL_DRAWS = 10, 2_000


class Generaliser:
    """Takes the proposals in turn, and keeps those that the model so far does not account for.

    Much survives the solutions only because true rules imply it, or nearly do. So each proposal is tested on
    solutions of the model so far: it is kept if these break it and the user's solutions never do.
    """

    def __init__(self, base: ClauseBase, rng: np.random.Generator) -> None:
        proposals = Proposals(base.update(), len(base.examples), rng)
        self._base, self._bias, self._proposals, self._rng = base, base.bias, proposals, rng
        self.kept = np.zeros(self._bias.size, dtype=bool)
        self.rules: list[Ints] = []  # the same literals, as they were proposed together
        self._known = self._bias.rules.closure(self._bias.given.copy())
        self._samples, self._stale = proposals.chance.draws, bool(self._bias.given.any())
        self._solvable = True

    def run(self) -> None:
        families = self._proposals.families()
        for batch in self._proposals.batches(families, self._known):
            before = self.kept.copy()
            for family in batch:
                check_deadline()
                if self._adds_to_model(family):
                    self._keep(family.literals)
            self._stale |= not np.array_equal(before, self.kept)
        self._explain(families)

    def _keep(self, literals: Ints) -> None:
        self.rules.append(literals)
        self.kept[literals] = self._known[literals] = True
        self._known[:] = self._bias.rules.closure(self._known)

    def _adds_to_model(self, family: Family) -> bool:
        new = family.literals[~self._known[family.literals]]
        if not len(new):
            return False
        if self._stale and self._solvable:
            self._resample()
        if not self._solvable and (not _is_plain(family) or self._follows_locally(new)):
            return False
        broken = broken_matrix(self._bias, self._samples, new).sum(axis=1)
        return surprise(broken, self._proposals.chance.count) > min(
            SURPRISE, math.log(self._bias.size) + MARGIN
        )

    def _follows_locally(self, literals: Ints) -> bool:
        """Whether the model's rules on their own cells seem to imply each of a sample of some literals."""
        bias, kept = self._bias, np.flatnonzero(self.kept | self._bias.given)
        blank = np.full(len(bias.problem.cells), EMPTY)
        for literal in self._rng.permutation(literals)[:_LOCAL_TESTS, None]:
            cells = bias.cells(int(literal[0]))
            drafts, _ = combinations(bias, blank, cells, self._rng, _LOCAL_DRAWS)
            drafts = drafts[~bias.broken(drafts, bias.within(cells, kept)).any(axis=1)]
            if len(drafts) < SAMPLES or bias.broken(drafts, literal).any():
                return False
        return True

    def _resample(self) -> None:
        """Draw solutions of the model so far. If that is too hard, the last ones stay."""
        draws = self._proposals.chance.draws
        model = np.flatnonzero(self.kept | self._bias.given)
        samples = list(draws[~broken_matrix(self._bias, draws, model).any(axis=1)])
        search = Search(self._bias.problem.cells, for_solver(self._bias, self.kept | self._bias.given))
        for near in draws[len(samples) : SAMPLES]:
            found = search.solve(int(self._rng.integers(2**31)), _EFFORT, near)
            if isinstance(found, Failure):
                self._solvable = False
                return
            samples.append(found)
        self._samples, self._stale = np.array(samples), False

    def _explain(self, families: list[Family]) -> None:
        """Add a rule for each non-solution that the model accepts: a family if one fits, else a literal."""
        base, singly = self._base, self._proposals.chance.singly()
        self._known |= base.confirmed
        left = [clause for clause in base.clauses.values() if not self._known[clause].any()]
        while left:
            check_deadline()
            votes = np.zeros(self._bias.size)
            for clause in left:
                votes[clause] += 1
            best = np.array([np.argmax((votes + np.tanh(singly / 100) / 2) * (votes > 0))])
            whole = (family.literals for family in families if best[0] in family.literals)
            self._keep(next(whole, best))
            left = [clause for clause in left if not self._known[clause].any()]


def _is_plain(family: Family) -> bool:
    """Whether a family is of a kind that chance does not make, even against too weak a model."""
    return family.layout is not None and family.layout.kind not in ("window", "strip") and not family.is_bound

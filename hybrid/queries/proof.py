"""Close the version space: decide every candidate by a question, or show that no question could."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import Ints
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Bias, Proposal
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import count_assignments, every_assignment
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.method import Query
from hybrid.queries.context import Context

_ENUMERATED = 5_000  # assignments, up to which looking at them all is quicker than a solver
_DRAFTS, _TARGETS, _SOLVED_AT_ONCE = 200, 2_000, 20


class Prover:
    """The proofs about one hypothesis.

    Attributes
    ----------
    implied, stuck
        The literals whose specific bound follows from the hypothesis, and those on which the solver gave up.
    is_closed, is_exact
        Once no question is left: whether every candidate is decided, and whether every rule is proved too.
    """

    def __init__(self, bias: Bias) -> None:
        self.bias, self._size = bias, count_assignments(bias.problem)
        self.implied, self.stuck, self._entailed = np.zeros((3, bias.size), dtype=bool)
        self.is_closed = self.is_exact = False
        self._unproved: Iterator[Ints] | None = None

    def queries(self, context: Context, audit: int) -> Iterator[Query]:
        """A named language is closed if few candidates are open, and proved if the problem is small."""
        problem, parameters = self.bias.problem, context.parameters
        opened = int((context.candidates.flags & ~self.implied).sum())
        is_small = not problem.broad and self._size <= parameters.small_space
        self.is_exact = context.settings.exhaustive or is_small
        self.is_closed = self.is_exact or (not problem.broad and opened <= parameters.narrow)
        if self.is_closed:
            yield from self._closing(context)
        if self.is_exact:
            yield from self._proving(context)
        if problem.broad and self._size <= audit:
            reason = "because so few assignments can all be asked about"
            yield from (Query(each, reason) for each in every_assignment(problem) if context.is_open(each))
            self.is_exact = self.is_closed = True

    def _closing(self, context: Context) -> Iterator[Query]:
        """Solutions of the hypothesis, or parts of them, that break open literals."""
        reason, opened = "to rule out candidates that the model lacks", context.candidates.flags
        while len(literals := np.flatnonzero(opened & ~self.implied & ~self.stuck)[:_TARGETS]):
            if self._size <= _ENUMERATED:
                drafts = every_assignment(self.bias.problem)
            else:
                mutants = context.mutations.mutants(context.solutions, _DRAFTS)
                drafts = np.concatenate([context.mutations.skewed(_DRAFTS), mutants])
            drafts = drafts[context.hypothesis.accepts(drafts)]
            steps = (self.bias.levels(drafts, literals) - context.base.specific[literals]).clip(min=0)
            merit = np.where(steps.any(axis=1), np.sqrt(steps).sum(axis=1), -np.inf)
            yield from context.best(drafts, merit, reason)
            if self._size <= _ENUMERATED:
                self.stuck[literals] = steps.any(axis=0)
                self.implied[literals] = ~steps.any(axis=0)
                continue
            for literal in literals[:_SOLVED_AT_ONCE].tolist():
                cells = _cells(context, literal)
                found = context.beyond(np.array([literal]), context.parameters.effort, cells)
                if not isinstance(found, Failure):
                    yield Query(found, reason)
                (self.implied if found is Failure.INFEASIBLE else self.stuck)[literal] = True

    def _proving(self, context: Context) -> Iterator[Query]:
        """Assignments that break the hypothesis, but that some model which fits the evidence accepts."""
        hypothesis, reason = context.hypothesis, "to prove a rule of the model"
        general = np.minimum(context.general, context.base.general)  # With the present fitted literals.
        bounded = np.flatnonzero(general < self.bias.stated)
        fixed = Hypothesis(self.bias, [Proposal(np.array([k]), int(general[k])) for k in bounded])
        if self._size <= _ENUMERATED:
            if self._unproved is None:
                drafts = every_assignment(self.bias.problem)
                drafts = drafts[fixed.accepts(drafts) & ~hypothesis.accepts(drafts)]
                live = np.flatnonzero(context.base.possible)
                suspects = (self.bias.levels(drafts, live) > context.base.specific[live]).sum(axis=1)
                self._unproved = iter(drafts[np.argsort(suspects, kind="stable")])
            yield from (Query(values, reason) for values in self._unproved if context.is_open(values))
            return
        for literal in np.flatnonzero((hypothesis.bounds < general) & ~self._entailed & ~self.stuck).tolist():
            # A rejection proves the most if it keeps the other rules.
            for kept in (hypothesis, fixed):
                search = QuerySearch(kept, context.rng, _cells(context, literal), exempt=np.array([literal]))
                search.reach(literal, range(hypothesis.bounds[literal] + 1, general[literal] + 1))
                found = search.informative(context.base, context.parameters.effort, context.some_solution())
                if not isinstance(found, Failure) and context.is_open(found):
                    yield Query(found, reason)
            (self._entailed if found is Failure.INFEASIBLE else self.stuck)[literal] = True


def _cells(context: Context, literal: int) -> Ints | None:
    return context.bias.cells(literal) if context.settings.partial else None

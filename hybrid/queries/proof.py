"""Close the version space: decide every candidate by a question, or show that no question could."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from conacq.formulas.term import Bools, Ints
from conacq.rules.problem import Problem
from conacq.solving.cpsat import Failure, check_deadline
from conacq.solving.search import Search
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.sampling import breaking, solve
from hybrid.queries.context import Context, Question

ENUMERATED = 5_000  # assignments, up to which looking at them all is quicker than a solver
_EFFORT = 3.0
_DRAFTS = 200
_TARGETS = 2_000


def space(problem: Problem) -> int:
    return math.prod(len(cell.codes) for cell in problem.cells)


def every_assignment(problem: Problem) -> Ints:
    rows = np.zeros((1, 0), dtype=np.int64)
    for cell in problem.cells:
        rows = np.column_stack([rows.repeat(len(cell.codes), axis=0), np.tile(cell.codes, len(rows))])
    return rows


class Prover:
    """The proofs about one hypothesis.

    Attributes
    ----------
    implied, entailed
        The literals whose specific bound follows from the hypothesis, and those of the hypothesis that every
        model that fits the evidence entails.
    stuck
        The literals on which the solver gave up.
    """

    def __init__(self, bias: Bias) -> None:
        self.bias, self._problem = bias, bias.problem
        self.implied, self.entailed, self.stuck = np.zeros((3, bias.size), dtype=bool)

    @cached_property
    def _everything(self) -> Ints | None:
        return every_assignment(self._problem) if space(self._problem) <= ENUMERATED else None

    def closing(self, context: Context) -> Iterator[Question]:
        """A solution of the hypothesis, or a part of one, that breaks an open literal."""
        base, hypothesis = context.base, context.hypothesis
        while len(
            literals := np.flatnonzero(context.candidates.flags & ~self.implied & ~self.stuck)[:_TARGETS]
        ):
            check_deadline()
            drafts = self._drafts(context)
            drafts = drafts[hypothesis.accepts(drafts)]
            steps = (base.bias.levels(drafts, literals) - base.specific[literals]).clip(min=0)
            values = context.fresh(drafts, np.where(steps.any(axis=1), np.sqrt(steps).sum(axis=1), -np.inf))
            if values is None and self._everything is not None:
                self.implied[literals[~steps.any(axis=0)]] = self.stuck[literals[steps.any(axis=0)]] = True
                continue
            for literal in literals[:20].tolist() if values is None else ():
                if (values := self._beyond(context, literal)) is not None:
                    break
            if values is not None:
                yield Question(values, "to rule out candidates that the model lacks")

    def _beyond(self, context: Context, literal: int) -> Ints | None:
        """Break an open literal, by half of what is left of its chain if that can be done."""
        specific, bound = int(context.base.specific[literal]), int(context.hypothesis.bounds[literal])
        for low in dict.fromkeys([(specific + bound) // 2, specific]):
            search = breaking(context.hypothesis, literal, (low, bound), self._cells(context, literal))
            found = solve(search, context.rng, context.some_solution(), _EFFORT)
            if not isinstance(found, Failure) and found.tobytes() not in context.asked:
                return found
        (self.implied if found is Failure.INFEASIBLE else self.stuck)[literal] = True
        return None

    def proving(self, context: Context) -> Iterator[Question]:
        """An assignment that breaks the hypothesis, but that some model which fits the evidence accepts."""
        base, hypothesis = context.base, context.hypothesis
        self.entailed |= hypothesis.flags & (context.general <= hypothesis.bounds)
        while len(literals := np.flatnonzero(hypothesis.flags & ~self.entailed & ~self.stuck)):
            check_deadline()
            if self._everything is None:
                values = self._informative(context, int(literals[0]))
            else:
                drafts = self._everything[~hypothesis.accepts(self._everything)]
                drafts, suspects = (
                    drafts[~(rejected := _rejected(base, drafts))[0]],
                    rejected[1][~rejected[0]],
                )
                if (values := context.fresh(drafts, -suspects.astype(float))) is None:
                    (self.stuck if len(drafts) else self.entailed)[literals] = True
            if values is not None:
                yield Question(values, "to prove a rule of the model")

    def _informative(self, context: Context, literal: int) -> Ints | None:
        """It keeps the other rules if it can, since its rejection then proves the most."""
        base, bias, hypothesis = context.base, context.base.bias, context.hypothesis
        levels, cells = (
            (int(hypothesis.bounds[literal]), int(base.general[literal])),
            self._cells(context, literal),
        )
        sure = [
            Proposal(np.array([k]), int(base.general[k])) for k in np.flatnonzero(base.general < bias.stated)
        ]
        for kept in (hypothesis, Hypothesis(bias, sure)):
            search = breaking(kept, literal, levels, cells)
            while not isinstance(
                found := solve(search, context.rng, context.some_solution(), _EFFORT), Failure
            ):
                if not _exclude_clause(base, search, found):
                    break
            if not isinstance(found, Failure) and found.tobytes() not in context.asked:
                return found
        (self.entailed if found is Failure.INFEASIBLE else self.stuck)[literal] = True
        return None

    def _drafts(self, context: Context) -> Ints:
        if self._everything is not None:
            return self._everything
        mutations = context.mutations
        near = [mutations.mutants(context.solutions, _DRAFTS)] if len(context.solutions) else []
        return np.concatenate([mutations.skewed(_DRAFTS), *near])

    @staticmethod
    def _cells(context: Context, literal: int) -> Ints | None:
        return context.base.bias.cells(literal) if context.settings.partial else None


def _rejected(base: ClauseBase, drafts: Ints) -> tuple[Bools, Ints]:
    """For each draft, whether every model that fits the evidence rejects it, and its number of suspects."""
    live = np.flatnonzero(base.possible)
    levels, (examples, literals, needed) = base.bias.levels(drafts, live), base.open_suspects
    rejected = (levels > base.general[live]).any(axis=1)
    if len(examples):
        reached = levels[:, live.searchsorted(literals)] >= needed
        starts = np.flatnonzero(np.diff(examples, prepend=-1))
        rejected |= np.logical_and.reduceat(reached, starts, axis=1).any(axis=1)
    return np.asarray(rejected), (levels > base.specific[live]).sum(axis=1)


def _exclude_clause(base: ClauseBase, search: Search, found: Ints) -> bool:
    """If an assignment breaks all of some clause, state that clause in the search."""
    suspects = base.open_suspects
    kept = suspects.examples[base.levels(found)[suspects.literals] < suspects.levels]
    for number in np.setdiff1d(suspects.examples, kept)[:1]:
        _, literals, levels = suspects.where(suspects.examples == number)
        bounds = zip(literals.tolist(), (levels - 1).tolist(), strict=True)
        search.model.add_bool_or([search.truth(base.bias.constraint(*bound)) for bound in bounds])
        return True
    return False

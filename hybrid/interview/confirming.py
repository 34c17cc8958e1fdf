"""Confirm each answer on which a finished model rests alone, since the oracle may have slipped.

A wrong "no" leaves a rule that no other rejection needs. A wrong "yes" refutes a rule that no other accepted
assignment breaks. So the cure is a second answer that says the same, to another question if there is one.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.version_space.bias import Proposal
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import Mutations, on_cells
from hybrid.interview.evidence import Evidence, Votes
from hybrid.options import Options
from hybrid.selection.chance import complete_solutions, walk
from hybrid.selection.proposals import Proposals

_DRAFTS, _COMPARED, _STEPS = 400, 12, 30


class Confirmation(NamedTuple):
    """A question, the answer that the model predicts, and the earlier answers that this would bear out."""

    values: Ints
    expected: bool
    answers: list[Votes]


class Confirmer:
    """The confirmations of one finished `model`.

    If it `is_closed`, the claim is about every candidate, and else only about the model and likely rules.
    """

    def __init__(self, evidence: Evidence, model: Hypothesis, is_closed: bool, options: Options) -> None:
        self._evidence, self._base, self._bias = evidence, evidence.base.update(), evidence.base.bias
        self._model, self._options = model, options
        self._most = math.inf if is_closed else options.parameters.plausible
        self._suspects = np.flatnonzero(model.flags | (self._base.possible & is_closed))
        self._rng = np.random.default_rng([options.seed, evidence.queries])
        self._mutations = Mutations(self._bias.problem, self._rng)

    def confirmations(self) -> Iterator[Confirmation]:
        """Each is worked out once the one before it has been answered."""
        yield from self._of_rejections()
        yield from self._of_acceptances()

    def _answer(self, number: int) -> Votes | None:
        """The votes on an entry of the clause base, if it is an answer that is not yet confirmed."""
        votes = self._evidence.votes(self._base.examples[number])
        is_askable = self._options.partial or EMPTY not in self._base.examples[number]
        is_answer = number >= len(self._evidence.examples)
        return votes if votes and is_answer and is_askable and not votes.settled else None

    @cached_property
    def _families(self) -> list[Ints]:
        """The places among the suspects of each large family, whose members vouch for each other."""
        model, least = self._model, self._options.parameters.members
        rules = [each.literals for each in model.rules]
        rules += [each.literals for each in self._bias.relation_patterns]
        whole = (own for own in rules if len(own) > least and model.flags[own].all())
        return [] if self._options.exhaustive else [self._suspects.searchsorted(own) for own in whole]

    def _excess(self, assignments: Ints) -> Ints:
        """By how much each assignment breaks each large family, and each other suspect."""
        bounds = np.where(self._model.flags, self._model.bounds, self._base.specific)[self._suspects]
        excess = (self._bias.levels(assignments, self._suspects) - bounds).clip(min=0)
        columns = [excess[:, own].max(axis=1) for own in self._families]
        for own in self._families:
            excess[:, own] = 0
        return np.column_stack([excess, *columns])

    def _of_rejections(self) -> Iterator[Confirmation]:
        """A rejection is borne out by another that breaks nothing more.

        A larger one does not count, since the search for its cause may have ended at a second slip.
        """
        numbers = np.flatnonzero(np.logical_not(self._base.labels))
        excess = self._excess(self._base.stack(numbers))
        sizes = (self._base.stack(numbers) != EMPTY).sum(axis=1)
        for number, own, size in zip(numbers.tolist(), excess, sizes, strict=True):
            if (answer := self._answer(number)) and _within(excess[sizes <= size], own).sum() == 1:
                drafts = self._near(answer.values)
                others = drafts[_within(self._excess(drafts), own)]
                yield Confirmation(next(self._new(others), answer.values), False, [answer])

    def _of_acceptances(self) -> Iterator[Confirmation]:
        """One accepted assignment may break several of the rules that a single answer has refuted."""
        left, limits = self._refuted_once()
        guarded = np.flatnonzero(limits < self._bias.top)
        while left:
            answer = left[0][1]
            drafts = np.concatenate([self._near(answer.values), self._wider(answer.values)])
            drafts = drafts[self._model.accepts(drafts)]
            literals = np.unique(np.concatenate([rule.literals for rule, _ in left]))
            levels = self._bias.levels(drafts, literals, filled_only=True)
            broken = np.array(
                [
                    (levels[:, literals.searchsorted(rule.literals)] > rule.bound).any(axis=1)
                    for rule, _ in left
                ]
            )
            values, borne_out = answer.values, np.array([own is answer for _, own in left])
            for row in np.argsort(-broken.sum(axis=0), kind="stable")[:_COMPARED].tolist():
                # A question that refutes something new would need a confirmation of its own.
                is_safe = (self._bias.levels(drafts[row], guarded) <= limits[guarded]).all()
                if is_safe and broken[:, row].sum() >= borne_out.sum() and self._is_new(drafts[row]):
                    values, borne_out = drafts[row], broken[:, row]
                    break
            yield Confirmation(values, True, [left[k][1] for k in np.flatnonzero(borne_out)])
            left = [left[k] for k in np.flatnonzero(~borne_out)]

    def _refuted_once(self) -> tuple[list[tuple[Proposal, Votes]], Ints]:
        """The likely rules that only one answer breaks, and the levels up to which no other is broken."""
        base, bias = self._base.update(), self._bias
        accepted = np.flatnonzero(base.labels)
        answers = {number: answer for number in accepted.tolist() if (answer := self._answer(number))}
        doubted = np.flatnonzero(np.isin(base.refuted_by, list(answers)))
        levels = bias.levels(base.stack(accepted), doubted, filled_only=True)
        is_setter = accepted[:, None] == base.refuted_by[doubted]
        second, least = base.specific.copy(), bias.bottom.min(initial=0)
        second[doubted] = np.where(is_setter, bias.bottom[doubted], levels).max(axis=0, initial=least)
        proposals = Proposals(bias, second)
        bounds, reached = proposals.bounds(second), proposals.greatest(base.specific)
        standing = np.flatnonzero(bounds < proposals.top)
        likely = standing[proposals.costs(standing, bounds) <= self._most]
        limits, found = bias.top.copy(), []
        for rule in [*proposals.all(likely, reached), *self._model.rules]:
            limits[rule.literals] = np.minimum(limits[rule.literals], rule.bound)
            setters = set(base.refuted_by[rule.literals[base.specific[rule.literals] == rule.bound]].tolist())
            if len(setters) == 1 and second[rule.literals].max() < rule.bound:
                found.append((Proposal(rule.literals, rule.bound - 1), answers[setters.pop()]))
        return found, limits

    def _near(self, values: Ints) -> Ints:
        """Assignments that fill the same cells, a move or two away."""
        cells = np.flatnonzero(values != EMPTY)
        filled = np.where(values == EMPTY, self._mutations.at_random(_DRAFTS), values)
        once = self._mutations.mutants(filled, _DRAFTS, cells)
        return on_cells(np.concatenate([once, self._mutations.mutants(once, _DRAFTS // 2, cells)]), cells)

    def _wider(self, values: Ints) -> Ints:
        """Solutions of the model, cut down to the cells of a question and as many more as one may have."""
        if not len(solutions := complete_solutions(self._base, _DRAFTS)):
            return solutions
        drafts = walk(self._model, self._mutations, self._rng.choice(solutions, _DRAFTS // 2), _STEPS)
        drafts = np.concatenate([drafts, np.where(values == EMPTY, drafts, values)])
        if self._options.partial and self._options.max_cells:
            ranks = (self._rng.random(drafts.shape) - (values != EMPTY)).argsort(axis=1).argsort(axis=1)
            drafts[ranks >= self._options.max_cells] = EMPTY
        return drafts

    def _is_new(self, values: Ints) -> bool:
        return self._evidence.votes(values) is None

    def _new(self, drafts: Ints) -> Iterator[Ints]:
        return filter(self._is_new, self._rng.permutation(drafts))


def _within(excess: Ints, own: Ints) -> Bools:
    """Which rows break something, and nothing by more than `own` does."""
    return np.asarray((excess <= own).all(axis=1) & excess.any(axis=1))

"""Choose questions for an oracle that can judge empty cells."""

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Ints
from conacq.solving.cpsat import check_deadline
from hybrid.relations.drafts import combinations, mutants, parts
from hybrid.relations.scale import FAIR
from hybrid.relations.state import State
from hybrid.selection.families import Family

_COMBINATIONS, _DRAFTS = 400, 150
_SUSPECTS_ALONE = 3
_CLAUSES_TRIED = 2
_HOPELESS = 0.05  # a chance of a "yes" that is not worth a question while others are left
_SUSPICIOUS, _LIKELY = 0.1, 1.5  # of mass


class PartialQuestions:
    """Probe the families, narrow down each "no", ask about the rest in batches, and settle what is left.

    Where no part of a rejected assignment tells its suspects apart, the likeliest is hoped for. Most of the
    others then fall to later answers.
    """

    def __init__(self, state: State) -> None:
        self._state, self._trust, self._rng = state, state.trust, state.rng
        self._beliefs, self._bias = state.beliefs, state.beliefs.bias
        self._scale, self._prover, self._spread = state.scale, state.prover, state.spread
        self._probed: Family | None = None
        self._blank = np.full(len(self._bias.problem.cells), EMPTY)
        self._dry: set[tuple[int, int]] = set()  # clauses, by number and length, that no part could narrow
        self._once_hoped, self._filled_out = np.zeros((2, self._bias.size), dtype=bool)

    def choose(self) -> Ints | None:
        while self._beliefs.wanted.any() or self._trust.hoped.any():
            check_deadline()
            for step in (self._probe, self._narrow, self._batch, self._settle):
                if (question := step()) is not None:
                    return question
            self._trust.hope(self._beliefs.flags([]))
        return None

    def _probe(self) -> Ints | None:
        for family in filter(self._is_ready, self._trust.due):
            self._prover.bounds(family.literals)
            if family is not self._probed:
                self._state.weigh()
                self._probed = family
            while self._beliefs.wanted[family.literals].any():
                if (question := self._alone(self._spread.member(family))) is not None:
                    self._spread.use(question)
                    self._trust.expect(family)
                    return question
        self._probed = None
        return None

    def _is_ready(self, family: Family) -> bool:
        """A probe of three or four cells would be clouded by the wanted relations on fewer."""
        wanted = self._beliefs.wanted
        smaller = (block for block in self._bias.blocks if block.arity < family.arity > 2)
        return bool(wanted[family.literals].any()) and not any(
            wanted[b.start : b.stop].any() for b in smaller
        )

    def _alone(self, literal: int) -> Ints | None:
        """A question on a literal's own cells that breaks little else. Without one, it is settled."""
        beliefs, cells, target = self._beliefs, self._bias.cells(literal), np.array([literal])
        drafts, everything = combinations(self._bias, self._blank, cells, self._rng, _COMBINATIONS)
        if not everything and len(cells) > 2 and len(solutions := self._state.solutions()):
            near = mutants(self._bias.problem, solutions, cells, self._rng)
            drafts = np.concatenate([drafts, np.where(drafts[0] == EMPTY, EMPTY, near)])
        drafts = drafts[self._bias.broken(drafts, target)[:, 0]]
        drafts = drafts if everything else self._rng.permutation(drafts)[:_DRAFTS]
        yes = self._scale.chances(drafts, beliefs.flags(literal))
        draft = self._scale.first(drafts, yes, np.log(yes + 1e-300) - 0.01 * self._spread.staleness(drafts))
        if draft and (everything or draft.yes > _HOPELESS * np.exp(-self._state.odds.posterior[literal])):
            return draft.values
        if everything:
            beliefs.entail(target, by_clauses=bool(yes.any()))
        elif not (self._prover.bounds(target, local=False) and beliefs.known[literal]):
            return self._prover.challenge(target, cells)
        return None

    def _narrow(self) -> Ints | None:
        """Halve the likelihood among the suspects for a "no"."""
        beliefs, odds = self._beliefs, self._state.odds
        fresh = [(k, clause) for k, clause in beliefs.clauses.items() if (k, len(clause)) not in self._dry]
        for number, clause in fresh[:_CLAUSES_TRIED]:
            if number not in beliefs.clauses:
                continue
            self._state.weigh(number)
            suspects = clause[np.argsort(-odds.mass[clause], kind="stable")]
            wanted, rejected = beliefs.flags(clause) & beliefs.wanted, beliefs.base.examples[number]
            if (question := self._fill_out(int(suspects[0]), rejected)) is not None:
                return question
            if number not in beliefs.clauses:
                continue
            drafts = parts(self._bias, rejected, suspects, self._rng, self._state.settings.max_cells)
            draft = self._scale.fairest(drafts, wanted)
            if draft is None or not FAIR < draft.yes < 1 - FAIR:
                scopes = (self._bias.cells(literal) for literal in suspects[:_SUSPECTS_ALONE].tolist())
                others = [combinations(self._bias, self._blank, cells, self._rng, 60)[0] for cells in scopes]
                draft = self._scale.fairest(np.concatenate([drafts, *others]), wanted)
            if draft and _HOPELESS < draft.yes < 1 - _HOPELESS:
                return draft.values
            self._dry.add((number, len(clause)))
            if odds.posterior[suspects[0]] > _LIKELY and not self._once_hoped[suspects[0]]:
                self._hope_for(int(suspects[0]))
        return None

    def _hope_for(self, suspect: int) -> None:
        """Hopes that left no solution would entail everything, and each such proof would be wasted.

        In a bias of pairs alone, proofs are too cheap to be worth that check.
        """
        self._once_hoped[suspect] = True
        pairs = self._bias.size == self._bias.narrow and all(block.arity <= 2 for block in self._bias.blocks)
        if pairs or not self._prover.rules_out(suspect):
            self._trust.hope(self._trust.hoped | self._beliefs.flags(suspect))

    def _fill_out(self, suspect: int, rejected: Ints) -> Ints | None:
        """A half-filled Sum or Count cannot be refuted, so a likely one is tried once on all its cells."""
        likely = self._state.odds.posterior[suspect] > _SUSPICIOUS and self._beliefs.wanted[suspect]
        if not likely or self._filled_out[suspect] or (rejected[self._bias.cells(suspect)] != EMPTY).all():
            return None
        self._filled_out[suspect] = True
        return self._alone(suspect)

    def _batch(self) -> Ints | None:
        self._prover.bounds(np.flatnonzero(self._beliefs.wanted))
        self._state.weigh()
        question = self._state.board().fill(self._state.settings.max_cells)
        return None if (question == EMPTY).all() or self._beliefs.covered(question) else question

    def _settle(self) -> Ints | None:
        beliefs = self._beliefs
        literals = np.flatnonzero(beliefs.wanted)
        for literal in literals[np.argsort(-self._state.odds.posterior[literals], kind="stable")].tolist():
            while beliefs.wanted[literal]:
                check_deadline()
                if (question := self._alone(self._halfway(literal))) is not None:
                    return question
        return None

    def _halfway(self, literal: int) -> int:
        """For an unlikely bound, the middle one of those that are left on its total."""
        chains = self._bias.chains
        if literal < chains.start:
            return literal
        chain = chains.chain_of[literal - chains.start]
        own = np.arange(chains.first[chain], chains.first[chain] + chains.length[chain])
        own = own[self._beliefs.wanted[own]]
        return literal if self._state.odds.posterior[own].sum() > _LIKELY else int(own[(len(own) - 1) // 2])

"""Choose questions for an oracle that judges complete assignments only."""

import numpy as np

from conacq.constraints import EMPTY
from conacq.problems.expression import Bools, Ints
from conacq.solving.cpsat import Failure, check_deadline
from hybrid.relations.drafts import mutants
from hybrid.relations.exact import Challenge
from hybrid.relations.guesses import guess
from hybrid.relations.prover import QUICK
from hybrid.relations.scale import FAIR, Draft
from hybrid.relations.state import State
from hybrid.selection.families import Family

_TARGETS = 20
_TIMID = 0.9
_CLIMBS = 4  # moves by which a timid question is made bolder


class CompleteQuestions:
    """A complete assignment breaks much besides what it tests, and a "no" could be due to any of it.

    So the learner first hopes that the proposed families hold, and decides all else among their solutions.
    Only then does it probe them, when little else is left to explain a "no".
    """

    def __init__(self, state: State) -> None:
        self._state, self._trust, self._rng = state, state.trust, state.rng
        self._beliefs, self._bias = state.beliefs, state.beliefs.bias
        self._scale, self._prover, self._spread = state.scale, state.prover, state.spread
        self._cells = np.arange(len(self._bias.problem.cells))
        self._hoped_after = -1  # so many refuted groups
        self._likely = np.zeros(self._bias.size, dtype=bool)

    def choose(self) -> Ints | None:
        beliefs, trust, solutions = self._beliefs, self._trust, self._state.solutions()
        if not len(solutions) and (question := guess(self._state)) is not None:
            return question
        if len(solutions) and self._hoped_after < len(trust.refuted):
            self._hoped_after = len(trust.refuted)
            trust.hope(trust.flags(trust.due))
        while beliefs.wanted.any() or trust.hoped.any():
            check_deadline()
            if not beliefs.wanted.any():
                self._likely = beliefs.proved.copy()
                trust.hope(beliefs.flags([]))
                continue
            due = [family for family in trust.due if beliefs.wanted[family.literals].any() and len(solutions)]
            question = self._probe(due[0], solutions) if due else self._explore(solutions)
            if question is not None:
                if due:
                    trust.expect(due[0])
                return question
        return None

    def _explore(self, solutions: Ints) -> Ints | None:
        """A question with about an even chance of a "yes". Without one, some literals have been settled."""
        beliefs, prover = self._beliefs, self._prover
        if prover.bounds(np.flatnonzero(beliefs.wanted)):
            return None
        self._state.weigh()
        draft = self._scale.fairest(self._mutants(solutions), beliefs.wanted)
        if draft and FAIR < draft.yes < 1 - FAIR:
            return draft.values
        targets, near = self._aim(solutions)
        if prover.bounds(targets, local=False):
            return None
        if (found := prover.challenge(targets, self._cells, near)) is None:
            return None
        drafts = np.array([found, *([draft.values] if draft else [])])
        draft = self._scale.fairest(drafts, beliefs.wanted) or Draft(found, 0)
        for _ in range(_CLIMBS):
            if draft.yes < _TIMID:
                break
            drafts = np.vstack([draft.values, self._mutants(draft.values[None])])
            if (better := self._scale.fairest(drafts, beliefs.wanted)) is None or better.yes == draft.yes:
                break
            draft = better
        return draft.values

    def _mutants(self, solutions: Ints) -> Ints:
        """Near the solutions and the rejected assignment in focus, changed where likely literals lie."""
        beliefs, mass = self._beliefs, self._state.odds.posterior
        rejected = [beliefs.base.examples[number] for number in list(beliefs.clauses)[:1]]
        sources = np.array([*solutions, *rejected * (1 + len(solutions) // 2)]).reshape(-1, len(self._cells))
        sources = sources[(sources != EMPTY).all(axis=1)]
        if not len(sources):
            return np.asarray(sources)
        wanted = np.flatnonzero(beliefs.wanted)
        likely = self._rng.choice(wanted, _TARGETS, p=mass[wanted] / mass[wanted].sum())
        cells = np.concatenate([self._bias.cells(literal) for literal in likely.tolist()])
        return mutants(self._bias.problem, sources, cells, self._rng)

    def _aim(self, solutions: Ints) -> tuple[Ints, Ints]:
        """Some literals for the solver to break one of, and an assignment for it to start from."""
        beliefs, mass = self._beliefs, self._state.odds.posterior
        for number, clause in beliefs.clauses.items():
            if len(clause := clause[beliefs.wanted[clause]]):
                return clause[[mass[clause].argmax()]], beliefs.base.examples[number]
        board = self._state.board().fill(None)
        targets = np.flatnonzero(beliefs.base.breaks(board) & beliefs.wanted)
        targets = targets if len(targets) else np.flatnonzero(beliefs.wanted)
        if len(solutions):
            board = np.where(board == EMPTY, self._rng.choice(solutions), board)
        return np.sort(targets[np.argsort(-mass[targets], kind="stable")[:_TARGETS]]), board

    def _probe(self, family: Family, solutions: Ints) -> Ints | None:
        """Break one of a family's literals, if possible without breaking another family."""
        beliefs, prover = self._beliefs, self._prover
        if prover.bounds(family.literals) or prover.bounds(family.literals, local=False):
            return None
        self._state.weigh()
        literal = self._spread.member(family)
        target, rivals, near = np.array([literal]), self._rivals(family), self._rng.choice(solutions)
        if len(family.literals) > 1:
            drafts = mutants(self._bias.problem, solutions, self._bias.cells(literal), self._rng)
            drafts = drafts[~self._bias.broken(drafts, np.flatnonzero(rivals)).any(axis=1)]
            yes = self._scale.chances(drafts, beliefs.flags(literal))
            if draft := self._scale.first(drafts, yes, yes):
                return draft.values
            found = Challenge(beliefs, target, self._cells, rivals).solve(self._rng, QUICK, near)
            if not isinstance(found, Failure):
                return found
        return prover.challenge(target, self._cells, near)

    def _rivals(self, family: Family) -> Bools:
        """The likely literals that could explain a "no" as well, and that the family does not entail."""
        rivals = self._likely | self._trust.flags(other for other in self._trust.due if other.grouping)
        return rivals & self._beliefs.open & ~self._bias.rules.closure(self._beliefs.flags(family.literals))

"""Choose questions for an oracle that judges complete assignments only."""

import numpy as np

from conacq.constraints import EMPTY
from conacq.cpsat import Failure, Search, check_deadline
from conacq.expression import Bools, Ints
from conacq.phrasing import for_solver
from hybrid.beliefs import Beliefs
from hybrid.board import Board, Incidence
from hybrid.drafts import at_random, mutants
from hybrid.exact import Challenge
from hybrid.families import Family
from hybrid.probes import Spread
from hybrid.prover import QUICK, Prover
from hybrid.scale import Scale
from hybrid.state import State

GUESSES = 200  # for a first solution
PATIENCE = 300  # answers in a row that decide nothing
_FAIR = 0.3
_TARGETS = 20
_SOURCES = 30


class CompleteQuestions:
    """A complete assignment breaks much besides what it is meant to test, and a "no" could be due to any of it.

    So the learner first *hopes* that the proposed families hold, and decides all else among their solutions.
    Only then does it probe them, when nothing else is left to explain a "no".
    """

    def __init__(self, state: State) -> None:
        self._state, self._beliefs, self._bias, self._rng = (
            state,
            state.beliefs,
            state.beliefs.bias,
            state.rng,
        )
        self._base, self._hopes = state.beliefs.base, Beliefs(state.beliefs.base)
        self._prover, self._hopeful_prover = Prover(self._beliefs, state.rng), Prover(self._hopes, state.rng)
        self._spread, self._incidence = Spread(self._beliefs, state.rng), Incidence(self._bias)
        self._cells = np.arange(len(self._bias.problem.cells))
        self._hoped: dict[Family, None] = {}
        self._stall = (0, 0)
        self.notes: list[str] = []

    def choose(self) -> Ints | None:
        beliefs, hopes, trust = self._beliefs, self._hopes, self._state.trust
        solutions = self._state.solutions()
        if self._gives_up(bool(len(solutions))):
            return None
        if not len(solutions) and (guess := self._guess()) is not None:
            return guess
        while beliefs.wanted.any():
            check_deadline()
            self._hope(bool(len(solutions)))
            if (question := self._explore(solutions)) is not None:
                return question
            if not (hopes.assumed & ~beliefs.known).any():
                beliefs.entail(np.flatnonzero(hopes.proved), by_clauses=True)
                beliefs.entail(np.flatnonzero(hopes.implied))
                break
            family = next((f for f in self._hoped if beliefs.wanted[f.literals].any()), None)
            if family is None:
                break
            if (question := self._probe(family, solutions)) is not None:
                return question
            trust.update()
        return None

    def _gives_up(self, solved: bool) -> bool:
        opened = int(self._beliefs.open.sum())
        self._stall = opened, (self._stall[1] + 1) * (opened == self._stall[0])
        if not solved and self._stall[1] >= GUESSES:
            self.notes = [f"No solution was found in {GUESSES} questions. One example solution would help."]
        elif self._stall[1] >= PATIENCE:
            self.notes = [
                f"{PATIENCE} answers in a row decided nothing: complete assignments cannot tell the "
                "undecided candidates apart in a reasonable number of questions."
            ]
        return bool(self.notes)

    def _hope(self, solved: bool) -> None:
        trust, possible = self._state.trust, self._base.possible
        families = [*trust.due, *self._hoped] if solved else []
        self._hoped = dict.fromkeys(family for family in families if possible[family.literals].all())
        hoped = self._beliefs.assumed.copy()
        for family in self._hoped:
            hoped[family.literals] = True
        self._hopes.assume(hoped)
        self._hopes.stuck |= self._beliefs.stuck

    def _guess(self) -> Ints | None:
        """Try for a first solution: keep as many families as can hold together, or the likeliest literals."""
        problem, base = self._bias.problem, self._base
        self._state.weigh(list(self._beliefs.clauses.values()))
        if self._stall[1] % 4 == 0 and (guess := self._regular_guess()) is not None:
            return guess
        drafts = at_random(problem, 100, self._rng)
        if len(base.examples):
            recent = base.stack(np.arange(len(base.examples))[-_SOURCES:])
            changed = mutants(problem, recent, self._cells, self._rng)
            drafts = np.concatenate([drafts, changed[(changed != EMPTY).all(axis=1)]])
        scale = Scale(self._beliefs, self._state.odds)
        yes = scale.chances(drafts, self._beliefs.wanted)
        draft = scale.first(drafts, yes, yes)
        return draft.values if draft else None

    def _regular_guess(self) -> Ints | None:
        kept, guess = self._beliefs.model, None
        for family in self._state.trust.due[:_TARGETS]:
            if kept[family.literals].all() or (self._stall[1] and self._rng.random() < 0.3):
                continue
            trial = kept | self._beliefs.flags(family.literals)
            found = Search(self._bias.problem.cells, for_solver(self._bias, trial)).solve(
                int(self._rng.integers(2**31)), QUICK
            )
            if not isinstance(found, Failure):
                kept, guess = trial, found
        informative = guess is not None and (self._base.breaks(guess) & self._beliefs.wanted).any()
        return guess if informative and guess is not None and not self._beliefs.covered(guess) else None

    def _explore(self, solutions: Ints) -> Ints | None:
        """A question that keeps what is hoped for, with about an even chance of a "yes"."""
        hopes, odds = self._hopes, self._state.odds
        scale = Scale(hopes, odds)
        while hopes.wanted.any():
            check_deadline()
            self._state.weigh(list(hopes.clauses.values()))
            drafts = self._mutants(solutions)
            draft = scale.fairest(drafts, hopes.wanted)
            if draft and _FAIR < draft.yes < 1 - _FAIR:
                return draft.values
            if self._hopeful_prover.bounds(np.flatnonzero(hopes.wanted)):
                continue
            targets, near = self._aim(solutions)
            if self._hopeful_prover.bounds(targets, local=False):
                continue
            found = self._hopeful_prover.challenge(targets, self._cells, None, near)
            if found is None:
                continue
            drafts = np.array([found, *([draft.values] if draft else [])])
            if (yes := scale.chances(drafts, hopes.wanted)).max() < _FAIR or yes[0] < _FAIR / 3:
                lighter = self._hopeful_prover.challenge(targets, self._cells, odds.posterior, found)
                drafts = drafts if lighter is None else np.vstack([drafts, lighter])
            draft = scale.fairest(drafts, hopes.wanted)
            return draft.values if draft else found
        return None

    def _mutants(self, solutions: Ints) -> Ints:
        """Near the solutions and the rejected assignment in focus, changed where likely literals lie."""
        hopes, mass = self._hopes, self._state.odds.posterior
        rejected = [self._base.examples[number] for number in list(hopes.clauses)[:1]]
        sources = np.array([*solutions, *rejected * (1 + len(solutions) // 2)]).reshape(-1, len(self._cells))
        sources = sources[(sources != EMPTY).all(axis=1)]
        if not len(sources):
            return sources
        wanted = np.flatnonzero(hopes.wanted)
        likely = self._rng.choice(wanted, _TARGETS, p=mass[wanted] / mass[wanted].sum())
        cells = np.concatenate([self._bias.cells(literal) for literal in likely.tolist()])
        return mutants(self._bias.problem, sources, cells, self._rng)

    def _aim(self, solutions: Ints) -> tuple[Ints, Ints | None]:
        """Some literals for the solver to break one of, and an assignment for it to start from."""
        hopes, mass = self._hopes, self._state.odds.posterior
        for number, clause in hopes.clauses.items():
            if len(clause := clause[hopes.wanted[clause]]):
                return clause[[mass[clause].argmax()]], self._base.examples[number]
        board = Board(hopes, mass, self._incidence, self._rng).fill(None)
        targets = np.flatnonzero(self._base.breaks(board) & hopes.wanted)
        targets = targets if len(targets) else np.flatnonzero(hopes.wanted)
        if len(solutions):
            board = np.where(board == EMPTY, self._rng.choice(solutions), board)
        return np.sort(targets[np.argsort(-mass[targets], kind="stable")[:_TARGETS]]), board

    def _probe(self, family: Family, solutions: Ints) -> Ints | None:
        """Break one of a family's literals, if it can be done without breaking another family."""
        beliefs, mass = self._beliefs, self._state.odds
        if self._prover.bounds(family.literals) or self._prover.bounds(family.literals, local=False):
            return None
        self._state.weigh([])
        literal = self._spread.member(family)
        target, firm = np.array([literal]), self._rivals(family)
        drafts = mutants(self._bias.problem, solutions, self._bias.cells(literal), self._rng)
        drafts = drafts[~self._bias.broken(drafts, np.flatnonzero(firm)).any(axis=1)]
        scale = Scale(beliefs, mass)
        if len(drafts):
            yes = scale.chances(drafts, beliefs.flags(literal))
            if draft := scale.first(drafts, yes, yes):
                return draft.values
        near = self._rng.choice(solutions)
        found = Challenge(beliefs, target, self._cells, firm).solve(self._rng, QUICK, near)
        if isinstance(found, Failure):
            return self._prover.challenge(target, self._cells, mass.posterior, near)
        return found

    def _rivals(self, family: Family) -> Bools:
        """The likely literals that could explain a "no" as well, and that the family does not entail."""
        rivals = self._hopes.proved.copy()
        for other in self._hoped:
            rivals[other.literals] |= other.grouping is not None
        return rivals & ~self._bias.rules.closure(self._beliefs.flags(family.literals))

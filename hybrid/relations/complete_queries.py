"""The strategy for an oracle that judges complete assignments only."""

from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import EMPTY, Bools, Ints
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.query_search import QuerySearch
from hybrid.method import Query, Settings
from hybrid.parameters import Parameters
from hybrid.relations.beliefs import network
from hybrid.relations.generator import SHORT, QueryGenerator
from hybrid.selection.chance import complete_solutions

_MOST_SOLUTIONS, _MUTANTS, _MOST_TARGETS, _MOST_MOVES = 30, 270, 20, 4  # limits on the work for one query
_SOLVE_EVERY, _MOST_FAMILIES, _RANDOM, _RECENT = 4, 20, 100, 10  # limits on the work for a guess


class CompleteQueries(QueryGenerator):
    """A complete assignment breaks much besides what it tests, and a "no" could be due to any of it.

    So the proposed families are first assumed, and all else is decided among their solutions. They are probed
    last, when little else is left to explain a "no".
    """

    def __init__(self, base: ClauseBase, settings: Settings, parameters: Parameters) -> None:
        super().__init__(base, settings, parameters)
        self._refuted: int | None = None  # how many groups had fallen when the others were last assumed
        self._proved_tentatively = self.beliefs.flags()

    def queries(self) -> Iterator[Query]:
        """The queries that are due, of which only the first is asked."""
        beliefs, trust = self.beliefs, self.trust
        solutions = complete_solutions(self.base, _MOST_SOLUTIONS)
        if not len(solutions):
            yield from self._guess()
        elif self._refuted != len(trust.refuted):
            self._refuted = len(trust.refuted)
            trust.assume_for_now(trust.due)
        beliefs.settle_backbone()
        while beliefs.wanted.any():
            self.estimate()
            due = [family for family in trust.due if beliefs.wanted[family.literals].any()]
            if due and len(solutions):
                yield from self._probe(due[0], solutions)
            elif (values := self._explore(solutions)) is not None:
                yield Query(values, "to test open candidates near the known solutions")
            beliefs.settle_backbone()
        if trust.tentative.any():
            self._proved_tentatively = beliefs.proved.copy()
            trust.assume_for_now([])

    def _guess(self) -> Iterator[Query]:
        """The informative assignment that seems likeliest to be accepted, if a quick look finds one."""
        answers = len(self.base.examples) - self.settings.examples
        best = None
        self.estimate()
        if answers % _SOLVE_EVERY == 0:
            regular = self._keeping_families(self.parameters.left_out if answers else 0)
            best = self.likeliest(regular, self.beliefs.wanted)
        if best is None:
            recent = self.base.stack(np.arange(len(self.base.examples))[-_RECENT:])
            mutants = self.mutations.mutants(recent, _MUTANTS)
            drafts = np.concatenate([self.mutations.at_random(_RANDOM), mutants])
            best = self.likeliest(drafts, self.beliefs.wanted)
        if best:
            yield Query(best.values, "to find a first solution")

    def _keeping_families(self, left_out: float) -> Ints:
        """No or one assignment, which keeps as many of the proposed families as can hold together."""
        kept, drafts = self.beliefs.model, self.mutations.at_random(0)
        for family in self.trust.due[:_MOST_FAMILIES]:
            if not kept[family.literals].all() and self.rng.random() >= left_out:
                trial = kept | self.beliefs.flags(family.literals)
                found = QuerySearch(network(self.base, trial), self.rng).find(SHORT)
                if not isinstance(found, Failure):
                    kept, drafts = trial, found[None]
        return drafts

    def _explore(self, solutions: Ints) -> Ints | None:
        """Look for an even chance of a "yes" near known assignments, and then with the solver."""
        wanted = self.beliefs.wanted
        best = self.most_balanced(self._neighbours(solutions), wanted)
        if best and best.doubt > self.parameters.balanced:
            return best.values
        targets, near = self._targets(solutions)
        if (found := self.challenge(targets, near=near)) is None:
            return None
        best = self.most_balanced(np.array([found, best.values] if best else [found]), wanted)
        for _ in range(_MOST_MOVES):
            # A query that is nearly sure of a "yes" can afford to break more.
            if best and best.yes >= 1 - self.parameters.lopsided:
                drafts = np.vstack([best.values, self._neighbours(best.values[None])])
                best = self.most_balanced(drafts, wanted)
        return best.values if best else found

    def _neighbours(self, solutions: Ints) -> Ints:
        """Mutants of the solutions and of the rejected assignment in focus, changed at likely literals."""
        in_focus = self.base.stack(np.array(list(self.beliefs.clauses)[:1] * (1 + len(solutions) // 2)))
        wanted = np.flatnonzero(self.beliefs.wanted)
        weights = self.probabilities.posterior[wanted]
        likely = self.rng.choice(wanted, _MOST_TARGETS, p=weights / weights.sum())
        cells = np.concatenate([self.bias.cells(literal) for literal in likely.tolist()])
        return self.mutations.mutants(np.concatenate([solutions, in_focus]), _MUTANTS, cells)

    def _targets(self, solutions: Ints) -> tuple[Ints, Ints]:
        """Some literals for the solver to break one of, and an assignment for it to start from."""
        wanted, weight = self.beliefs.wanted, self.probabilities.posterior
        for number, clause in self.beliefs.clauses.items():
            if len(clause := clause[wanted[clause]]):
                return clause[[weight[clause].argmax()]], self.base.examples[number]
        near = self.greedy.query(None, self.rng)
        targets = np.flatnonzero(self.base.breaks(near) & wanted)
        if not len(targets):
            targets = np.flatnonzero(wanted)
        if len(solutions):
            near = np.where(near == EMPTY, self.rng.choice(solutions), near)
        return np.sort(targets[np.argsort(-weight[targets], kind="stable")[:_MOST_TARGETS]]), near

    def _probe(self, family: Proposal, solutions: Ints) -> Iterator[Query]:
        """Break one of a family's literals, if possible without breaking another family."""
        literal = self.trust.member(family, self.rng)
        target, near = np.array([literal]), self.rng.choice(solutions)
        reason = f"to probe a family at {self.bias.constraint(literal)}"
        if len(family.literals) > 1:
            rivals = self._rivals(family)
            drafts = self.mutations.mutants(solutions, _MUTANTS, self.bias.cells(literal))
            drafts = drafts[~self.bias.broken(drafts, np.flatnonzero(rivals)).any(axis=1)]
            if best := self.likeliest(drafts, self.beliefs.flags(target)):
                yield Query(best.values, reason)
            found = self.search(target, self.beliefs.model | rivals).informative(self.base, SHORT, near)
            if not isinstance(found, Failure):
                yield Query(found, reason)
        if (values := self.challenge(target, near=near)) is not None:
            yield Query(values, reason)

    def _rivals(self, family: Proposal) -> Bools:
        """The likely literals that could explain a "no" as well, and that the family does not entail."""
        regular = [due for due in self.trust.due if due.pattern and due.pattern.selection.shape != "stencil"]
        entailed = self.bias.rules.closure(self.beliefs.flags(family.literals))
        return (self._proved_tentatively | self.trust.flags(regular)) & self.beliefs.open & ~entailed

"""Audit a hypothesis: ask about its own solutions, and about near misses of its rules."""

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.rules.account import Audit
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.query_search import QUICK, QuerySearch
from hybrid.method import Query
from hybrid.queries.challenge import Challenger
from hybrid.queries.context import Context
from hybrid.queries.extremes import Extremes
from hybrid.selection.chance import walk

_WALKERS, _STEPS = 36, 4
_WALKS = 20  # before a large hypothesis goes to the solver
_MUTANTS = 180
_COMPARED, _SAMPLED = 32, 1_200  # drafts, and the open literals that they are compared on
_AIMS, _AIMED_EFFORT = 12, 0.005  # literals in one search, and its deterministic seconds
_MOST_LIKELY, _WIDEST = 240, 8
_MOST_EXCLUDED, _LAST_EFFORT = 300, 2.0  # of the search for any solution that is left
_SOLUTION, _NEAR_MISS = "to audit a solution of the model", "to audit a near miss of the model"


class Auditor:
    """Its solutions are chosen to break many likely bounds that the hypothesis lacks, as a missing rule is.

    `passed` counts the answers in a row that the hypothesis has predicted, and `failure` says why the last
    audit ran out of solutions, if it did.
    """

    def __init__(self, challenger: Challenger, passed: Audit) -> None:
        self._challenger, self.passed = challenger, passed
        self.failure: Failure | None = None
        self._walkers: list[Ints] = []
        self._near_misses: Counter[Hashable] = Counter()
        self._tried: set[Hashable] = set()
        self._shown: set[Hashable] = set()
        self._extremes = Extremes()
        self._turn = 0

    def loosen(self) -> None:
        """A rule has gone, so the hypothesis may not imply what it did."""
        self._tried.clear()

    def queries(self, context: Context, solutions: int, near_misses: int) -> Iterator[Query]:
        """Pass so many of each. Where one direction has no more to ask, the other takes its share."""
        self.failure = None
        if self.passed.solutions < solutions:
            yield from self._solutions(context)
        left = solutions + near_misses - self.passed.solutions - self.passed.near_misses
        if self.passed.near_misses < near_misses or (left > 0 and near_misses):
            # A model that has run out of solutions may be too strict in a way that no near miss shows.
            if self.failure and context.answers % 3:
                yield from _non_solutions(context)
            yield from self._near_misses_in_turn(context)
            yield from _non_solutions(context)
        if left > 0 and not self.failure:
            yield from self._solutions(context)

    def guesses(self, context: Context) -> Iterator[Query]:
        """Without a solution the hypothesis is a poor guide, so random assignments take turns with it."""
        if context.answers % 2:
            yield from self._solutions(context)
        drafts = np.concatenate([context.mutations.at_random(20), context.mutations.skewed(5)])
        yield from context.best(drafts, context.rng.random(len(drafts)), "to find a first solution")

    def small_queries(self, context: Context, most_cells: int) -> Iterator[Query]:
        """For a person, break the likeliest open candidates on a few cells before any whole solution."""
        for literal in _likely(context).tolist():
            cells, key = context.bias.cells(literal), _key(context, literal)
            if len(cells) <= most_cells and key not in self._shown:
                self._shown.add(key)
                if not isinstance(found := context.beyond(np.array([literal]), QUICK, cells), Failure):
                    proposal = context.bias.constraint(literal, int(context.base.specific[literal]))
                    yield Query(found, f"to try the proposal {proposal}")

    def probes(self, context: Context, literals: Ints | None = None) -> Iterator[Query]:
        """Solutions that break some open literals, or else the likely ones, until the rest seem implied."""
        if context.is_large:
            return
        literals = _likely(context) if literals is None else literals
        untried = [literal for literal in literals.tolist() if _key(context, literal) not in self._tried]
        for start in range(0, len(untried), _AIMS):
            aims = untried[start : start + _AIMS]
            if not isinstance(found := context.beyond(np.array(aims), _AIMED_EFFORT), Failure):
                yield Query(found, f"{_SOLUTION} that breaks likely rules")
            self._tried.update(_key(context, literal) for literal in aims)

    def _solutions(self, context: Context) -> Iterator[Query]:
        """New solutions of the hypothesis. The turns take different ways to one."""
        self._turn += 1
        match self._turn % 6:
            case 0:
                yield from _boldest(context, context.mutations.mutants(context.solutions, _MUTANTS))
            case 2:
                aims = _affordable(context, _sample(context, 4 * _AIMS))
                yield from self.probes(context, aims[: _AIMS // 2])
            case 3:  # A solution that is one move away from a rejected assignment lies at a bound.
                rejected = context.base.stack(np.unique(context.violations.examples))
                yield from _boldest(context, context.mutations.mutants(rejected, _MUTANTS))
            case 5 if not context.is_large:
                found = QuerySearch(context.hypothesis, context.rng).find(near=context.mutations.skewed(1)[0])
                if not isinstance(found, Failure) and context.is_open(found):
                    yield Query(found, _SOLUTION)
        for _ in range(_WALKS if context.is_large else 1):
            yield from _boldest(context, self._walked(context))
        search = QuerySearch(context.hypothesis, context.rng)
        for values in context.solutions[-_MOST_EXCLUDED:]:
            search.exclude(values)
        for found in search.distinct(_LAST_EFFORT):
            if isinstance(found, Failure):
                self.failure = found
            elif context.is_open(found):
                yield Query(found, _SOLUTION)

    def _walked(self, context: Context) -> Ints:
        """The walks go on from where they were, or start anew from random and from accepted assignments."""
        mutations, hypothesis = context.mutations, context.hypothesis
        anew = _WALKERS // 6
        starts = np.vstack([mutations.at_random(anew), mutations.skewed(anew), *self._walkers])
        starts = starts[hypothesis.accepts(starts)][: _WALKERS - 4]
        if len(context.solutions):
            starts = np.concatenate([starts, context.rng.choice(context.solutions, _WALKERS - len(starts))])
        ends = walk(hypothesis, mutations, starts, _STEPS)
        self._walkers = list(ends)
        return ends

    def _near_misses_in_turn(self, context: Context) -> Iterator[Query]:
        """Assignments that break one rule, by the least step or by far. A family takes more turns."""
        self._turn += 1
        if self._turn % 3 == 1 and context.bias.problem.broad:
            yield from self._extremes.queries(context)
        if self._turn % 3 == 0:
            yield from _breaking_several(context)
        turns = {
            rule: (self._near_misses[context.key(rule)] + context.rng.random()) / len(rule.literals) ** 0.5
            for rule in context.hypothesis.rules
        }
        for rule in sorted(turns, key=turns.__getitem__):
            least_step = context.rng.random() < 0.5
            for values, *_ in self._challenger.near_misses(context, rule, least_step):
                self._near_misses[context.key(rule)] += 1
                yield Query(values, _NEAR_MISS)


def _non_solutions(context: Context) -> Iterator[Query]:
    """Random assignments that break few of the learned rules."""
    drafts = context.mutations.at_random(_MUTANTS)
    drafts = drafts[Hypothesis(context.bias).accepts(drafts)]
    (broken,) = context.hypothesis.violations(drafts)
    merit = np.where(broken, -broken, -np.inf)
    return context.best(drafts, merit, "to audit an assignment that the model rejects")


def _breaking_several(context: Context) -> Iterator[Query]:
    """Neighbours of solutions that break a few little tested literals, as false rules can hide each other."""
    hypothesis, drafts = context.hypothesis, context.mutations.mutants(context.solutions, _MUTANTS)
    support = np.zeros(context.bias.size)
    for rule in hypothesis.rules:
        support[rule.literals] = np.log(2 + len(rule.literals) * context.tests[rule.literals].sum())
    broken, tested = hypothesis.violations(drafts, support)
    merit = context.rng.exponential(size=len(drafts)) - tested
    return context.best(drafts, np.where(broken > 1, merit, -np.inf), _NEAR_MISS)


def _boldest(context: Context, drafts: Ints) -> Iterator[Query]:
    """Some solutions of the hypothesis among the drafts, by the likely bounds that they break."""
    drafts = context.rng.permutation(drafts[context.hypothesis.accepts(drafts)])
    drafts = drafts[np.flatnonzero([draft.tobytes() not in context.asked for draft in drafts])[:_COMPARED]]
    literals = np.sort(_sample(context, _SAMPLED))
    broken = context.bias.levels(drafts, literals) > context.base.specific[literals]
    return context.best(drafts, np.dot(broken, np.sqrt(context.candidates.priors[literals])), _SOLUTION)


def _key(context: Context, literal: int) -> Hashable:
    return context.key(Proposal(np.array([literal]), int(context.base.specific[literal])))


def _sample(context: Context, count: int) -> Ints:
    """Open literals, drawn by their prior probability without replacement."""
    literals = np.flatnonzero(context.candidates.priors > 0)
    keys = context.rng.exponential(size=len(literals)) / context.candidates.priors[literals]
    first = np.argpartition(keys, count)[:count] if count < len(keys) else np.arange(len(keys))
    return literals[first[np.argsort(keys[first])]]


def _likely(context: Context) -> Ints:
    """The open literals whose prior is worth a question of its own, the likeliest first."""
    priors = context.candidates.priors
    literals = np.flatnonzero(priors > context.parameters.least_prior)
    return _affordable(context, literals[np.argsort(-priors[literals])[:_MOST_LIKELY]])


def _affordable(context: Context, literals: Ints) -> Ints:
    """A bound over many cells is slow to state in a search, and worth it only if a rule has that measure."""
    is_cheap = np.ones(len(literals), dtype=bool)
    for block, _ in context.bias.split(np.sort(literals), context.bias.bounds):
        if block.groups.shape[1] > _WIDEST and not context.hypothesis.flags[block.start : block.stop].any():
            is_cheap &= (literals < block.start) | (literals >= block.stop)
    return literals[is_cheap]


def passed_before(base: ClauseBase, hypothesis: Hypothesis, examples: int) -> Audit:
    """The audit so far of a resumed run: the answers after the last one that the hypothesis depends on.

    A rule depends on the first rejection that it alone explains, and on the solution that set its bound.
    """
    numbers = np.arange(examples, len(base.examples))
    answers, labels = base.stack(numbers), np.array(base.labels[examples:], dtype=bool)
    examples_of, literals, _ = base.suspects.beyond(hypothesis.bounds)
    last = examples - 1
    for rule in hypothesis.rules:
        own = np.isin(literals, rule.literals)
        alone = np.setdiff1d(examples_of[own & (examples_of >= examples)], examples_of[~own])
        setters = base.refuted_by[rule.literals[base.specific[rule.literals] == rule.bound]]
        last = max(last, *alone[:1], min(setters, default=last))
    later = numbers > max([last, *base.unexplained])
    return Audit(int((later & labels & (answers != EMPTY).all(axis=1)).sum()), int((later & ~labels).sum()))

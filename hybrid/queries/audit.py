"""Audit a hypothesis: ask about its own solutions, and about near misses of its rules."""

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.rules.account import Audit
from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.sampling import EFFORT, breaking, exceeding, solve, walk
from hybrid.queries.challenge import Challenger, rule_key
from hybrid.queries.context import Context, Question

_WALKERS, _STEPS = 36, 4
_MUTANTS = 180
_COMPARED = 32  # drafts, on a sample of the open literals
_SAMPLED = 1_200
_AIMS, _AIMED_EFFORT = 12, 0.005  # literals in one search, and its deterministic seconds
_MOST_LIKELY, _WIDEST = 240, 8
_MOST_MISSES = 3  # aimed searches in a row that find nothing, after which the rest is taken to be implied
_MOST_EXCLUDED = 300


class Auditor:
    """The solutions are chosen to break many likely bounds that the hypothesis lacks, where a missing
    rule lies.
    """

    def __init__(self, challenger: Challenger) -> None:
        self._challenger = challenger
        self._walkers: Ints | None = None
        self._near_misses: Counter[Hashable] = Counter()
        self._tried: set[Hashable] = set()
        self._shown: set[Hashable] = set()
        self._misses = self._turn = 0

    def solution(self, context: Context) -> Question | Failure:
        """A solution of the hypothesis that has not been asked about.

        The turns take different ways to one.
        """
        self._turn += 1
        ways = [self._neighbour, self._walked, self._aimed_at, self._at_a_bound, self._walked, self._solved]
        for way in (ways[self._turn % len(ways)], self._walked):
            if (values := way(context)) is not None:
                return Question(values, "to audit a solution of the model")
        search = Search(context.base.bias.problem.cells, context.hypothesis.constraints)
        for values in context.solutions[-_MOST_EXCLUDED:]:
            search.exclude(values)
        while not isinstance(found := solve(search, context.rng, None, 40 * EFFORT), Failure):
            if found.tobytes() not in context.asked:
                return Question(found, "to audit a solution of the model")
            search.exclude(found)
        return found

    def near_misses(self, context: Context) -> Iterator[Question]:
        """An assignment that breaks one rule, by the least step or by any.

        The rules take turns, and a family takes more.
        """
        self._turn += 1
        if self._turn % 3 == 0 and (values := _breaking_several(context)) is not None:
            yield Question(values, "to audit a near miss of the model")
        rules = context.hypothesis.rules
        keys = [rule_key(context, rule) for rule in rules]
        turns = np.array([self._near_misses[key] + context.rng.random() for key in keys])
        for place in np.argsort(turns / np.sqrt([len(rule.literals) for rule in rules])).tolist():
            values = self._challenger.near_miss(context, rules[place], least_step=context.rng.random() < 0.5)
            if values is not None:
                self._near_misses[keys[place]] += 1
                yield Question(values, "to audit a near miss of the model")
        yield from self.non_solutions(context)

    def non_solutions(self, context: Context) -> Iterator[Question]:
        """A random assignment that breaks few of the learned rules, and no known one."""
        drafts = context.mutations.at_random(_MUTANTS)
        drafts = drafts[Hypothesis(context.base.bias).accepts(drafts) & ~context.hypothesis.accepts(drafts)]
        if (
            values := context.fresh(drafts, -context.hypothesis.broken(drafts).sum(axis=1, dtype=float))
        ) is not None:
            yield Question(values, "to audit an assignment that the model rejects")

    def small_questions(self, context: Context) -> Iterator[Question]:
        """For a person, break the likeliest open candidates on a few cells, before any whole solution
        is shown.
        """
        bias, specific, most = context.base.bias, context.base.specific, context.settings.max_cells or 0
        for literal in _likely(context).tolist():
            if len(cells := bias.cells(literal)) <= most and _key(context, literal) not in self._shown:
                self._shown.add(_key(context, literal))
                levels = int(specific[literal]), int(context.hypothesis.bounds[literal])
                search = breaking(context.hypothesis, literal, levels, cells)
                if (values := _new(context, solve(search, context.rng, context.some_solution()))) is not None:
                    yield Question(values, f"to try the proposal {bias.constraint(literal, levels[0])}")

    def probes(self, context: Context) -> Iterator[Question]:
        """Solutions that break the likely bounds which the hypothesis lacks, until it implies the rest."""
        literals = self._untried(context, _likely(context))
        for start in range(0, len(literals), _AIMS):
            if (values := self._beyond(context, literals[start : start + _AIMS])) is not None:
                yield Question(values, "to audit a solution of the model that breaks likely rules")

    def loosen(self) -> None:
        """A rule has gone, so the hypothesis may no longer imply what it did."""
        self._tried.clear()
        self._misses = 0

    def _neighbour(self, context: Context) -> Ints | None:
        if not len(context.solutions):
            return None
        drafts = context.mutations.mutants(context.solutions, _MUTANTS)
        return _boldest(context, drafts[context.hypothesis.accepts(drafts)])

    def _at_a_bound(self, context: Context) -> Ints | None:
        """A solution one move away from a rejected assignment."""
        rejected = context.base.stack(np.unique(context.violations.examples))
        rejected = rejected[(rejected != EMPTY).all(axis=1)]
        drafts = context.mutations.mutants(rejected, _MUTANTS) if len(rejected) else rejected
        return _boldest(context, drafts[context.hypothesis.accepts(drafts)])

    def _walked(self, context: Context) -> Ints | None:
        mutations, hypothesis = context.mutations, context.hypothesis
        starts = [mutations.at_random(_WALKERS // 6), mutations.skewed(_WALKERS // 6)]
        if self._walkers is not None:
            starts.append(self._walkers)
        drafts = np.concatenate(starts)
        drafts = drafts[hypothesis.accepts(drafts)][: _WALKERS - 4]
        if len(context.solutions):
            drafts = np.concatenate([drafts, context.rng.choice(context.solutions, _WALKERS - len(drafts))])
        self._walkers = walk(hypothesis, mutations, drafts, _STEPS)
        return _boldest(context, self._walkers)

    def _solved(self, context: Context) -> Ints | None:
        search = Search(context.base.bias.problem.cells, context.hypothesis.constraints)
        return _new(context, solve(search, context.rng, context.mutations.skewed(1)[0]))

    def _aimed_at(self, context: Context) -> Ints | None:
        """A solution that breaks some bounds that are drawn by their priors, which few solutions may do."""
        literals = self._untried(context, _affordable(context, _sample(context, 4 * _AIMS)))[: _AIMS // 2]
        return self._beyond(context, literals) if len(literals) and self._misses < _MOST_MISSES else None

    def _untried(self, context: Context, literals: Ints) -> Ints:
        return np.array([k for k in literals.tolist() if _key(context, k) not in self._tried], dtype=np.int64)

    def _beyond(self, context: Context, literals: Ints) -> Ints | None:
        search = exceeding(context.hypothesis, literals, context.base.specific)
        found = search.solve(int(context.rng.integers(2**31)), _AIMED_EFFORT, context.some_solution())
        if (values := _new(context, found)) is None:
            self._tried.update(_key(context, literal) for literal in literals.tolist())
        self._misses = self._misses + 1 if values is None else 0
        return values


def _breaking_several(context: Context) -> Ints | None:
    """A neighbour of a solution that breaks a few little tested literals, since false rules can hide
    each other.
    """
    if not len(context.solutions):
        return None
    hypothesis, drafts = context.hypothesis, context.mutations.mutants(context.solutions, _MUTANTS)
    broken, support = hypothesis.broken(drafts), np.zeros(hypothesis.bias.size)
    for rule in hypothesis.rules:
        support[rule.literals] = np.log(2 + len(rule.literals) * context.tests[rule.literals].sum())
    merit = context.rng.exponential(size=len(drafts)) - broken @ support[hypothesis.literals]
    known = (broken & hypothesis.bias.given[hypothesis.literals]).any(axis=1)
    return context.fresh(drafts, np.where((broken.sum(axis=1) > 1) & ~known, merit, -np.inf))


def _key(context: Context, literal: int) -> Hashable:
    """Fitted literals share their numbers with earlier ones, but not their block."""
    return context.base.bias.block_of(literal), literal, int(context.base.specific[literal])


def _likely(context: Context) -> Ints:
    """The open literals whose prior is worth a question of its own, the likeliest first."""
    priors = context.candidates.priors
    literals = np.flatnonzero(priors > context.parameters.least_prior)
    return _affordable(context, literals[np.argsort(-priors[literals])[:_MOST_LIKELY]])


def _affordable(context: Context, literals: Ints) -> Ints:
    """A bound over many cells is slow to state in a search, and worth it only if a rule has that measure."""
    bias = context.base.bias
    used = {block for block, _ in bias.split(context.hypothesis.literals, bias.bounds)}
    dear = [
        block.start + rows
        for block, rows in bias.split(np.sort(literals), bias.bounds)
        if block not in used and block.groups.shape[1] > _WIDEST
    ]
    return literals[~np.isin(literals, np.concatenate([literals[:0], *dear]))]


def passed_before(base: ClauseBase, hypothesis: Hypothesis, examples: int) -> Audit:
    """The audit so far of a resumed run: the answers after the last one that the hypothesis depends on.

    A rule depends on the first rejection that it alone explains, and on the solution that set its bound.
    """
    numbers = np.arange(examples, len(base.examples))
    answers, labels = base.stack(numbers), np.array(base.labels[examples:], dtype=bool)
    broken, last = hypothesis.broken(answers), examples - 1
    for rule in hypothesis.rules:
        own = np.isin(hypothesis.literals, rule.literals)
        alone = numbers[~labels & broken[:, own].any(axis=1) & ~broken[:, ~own].any(axis=1)]
        setters = base.refuted_by[rule.literals[base.specific[rule.literals] == rule.bound]]
        last = max(last, *alone[:1], min(setters, default=last))
    later = numbers > max([last, *base.unexplained])
    return Audit(int((later & labels & (answers != EMPTY).all(axis=1)).sum()), int((later & ~labels).sum()))


def _new(context: Context, found: Ints | Failure) -> Ints | None:
    return None if isinstance(found, Failure) or found.tobytes() in context.asked else found


def _sample(context: Context, count: int) -> Ints:
    """Open literals, drawn by their prior probability without replacement."""
    literals = np.flatnonzero(context.candidates.priors)
    keys = context.rng.exponential(size=len(literals)) / context.candidates.priors[literals]
    return literals[np.argsort(keys)[:count]]


def _boldest(context: Context, drafts: Ints) -> Ints | None:
    drafts = context.rng.permutation(drafts)
    drafts = drafts[np.array([draft.tobytes() not in context.asked for draft in drafts], dtype=bool)][
        :_COMPARED
    ]
    if len(drafts) < 2:
        return next(iter(drafts), None)
    literals = np.sort(_sample(context, _SAMPLED))
    broken = context.base.bias.levels(drafts, literals) > context.base.specific[literals]
    return context.fresh(drafts, broken.astype(float) @ np.sqrt(context.candidates.priors[literals]))

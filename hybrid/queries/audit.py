"""Audit a hypothesis: ask about its own solutions, and about near misses of its rules."""

import numpy as np

from conacq.problems.expression import Ints
from conacq.solving.cpsat import Failure, Search
from hybrid.hypotheses.sampling import EFFORT, breaking, solve, walk
from hybrid.queries.challenge import Challenger
from hybrid.queries.context import Context, Question

_WALKERS, _STEPS = 36, 4
_MUTANTS = 180
_COMPARED = 32  # drafts, on a sample of the open literals
_SAMPLED = 1_200
_AIMED_EFFORT = 0.01
_MOST_MISSES = 10  # aimed searches in a row that find nothing, after which the rest is taken to be implied
_MOST_EXCLUDED = 300


class Auditor:
    """The solutions are chosen to break many likely bounds that the hypothesis lacks, where a missing
    rule lies.
    """

    def __init__(self, challenger: Challenger) -> None:
        self._challenger = challenger
        self._walkers: Ints | None = None
        self._aimed: set[tuple[int, int]] = set()
        self._misses = self._turn = 0

    def solution(self, context: Context) -> Question | Failure:
        """A solution of the hypothesis that has not been asked about.

        The turns take different ways to one.
        """
        self._turn += 1
        ways = [self._neighbour, self._walked, self._aimed_at, self._neighbour, self._walked, self._solved]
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

    def near_miss(self, context: Context) -> Question | None:
        """An assignment that breaks one rule, by the least step or by any.

        The least tested rules come first.
        """
        rules = context.hypothesis.rules
        need = [
            context.tests[rule.literals].sum() / np.sqrt(len(rule.literals)) + context.rng.random()
            for rule in rules
        ]
        for place in np.argsort(need).tolist():
            values = self._challenger.near_miss(context, rules[place], least_step=context.rng.random() < 0.3)
            if values is not None:
                return Question(values, "to audit a near miss of the model")
        return None

    def _neighbour(self, context: Context) -> Ints | None:
        if not len(context.solutions):
            return None
        drafts = context.mutations.mutants(context.solutions, _MUTANTS)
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
        """A solution that breaks one likely bound, which few solutions may do."""
        specific = context.base.specific
        for literal in _sample(context, 20).tolist() if self._misses < _MOST_MISSES else ():
            if (key := (literal, int(specific[literal]))) not in self._aimed:
                self._aimed.add(key)
                search = breaking(
                    context.hypothesis, literal, (key[1], int(context.hypothesis.bounds[literal]))
                )
                found = solve(search, context.rng, context.some_solution(), _AIMED_EFFORT)
                self._misses = self._misses + 1 if isinstance(found, Failure) else 0
                return _new(context, found)
        return None


def _new(context: Context, found: Ints | Failure) -> Ints | None:
    return None if isinstance(found, Failure) or found.tobytes() in context.asked else found


def _sample(context: Context, count: int) -> Ints:
    """Open literals, drawn by their prior probability without replacement."""
    literals = np.flatnonzero(context.priors)
    keys = context.rng.exponential(size=len(literals)) / context.priors[literals]
    return literals[np.argsort(keys)[:count]]


def _boldest(context: Context, drafts: Ints) -> Ints | None:
    drafts = context.rng.permutation(drafts)
    drafts = drafts[[draft.tobytes() not in context.asked for draft in drafts]][:_COMPARED]
    literals = np.sort(_sample(context, _SAMPLED))
    broken = context.base.bias.levels(drafts, literals) > context.base.specific[literals]
    return context.fresh(drafts, broken.astype(float) @ np.sqrt(context.priors[literals]))

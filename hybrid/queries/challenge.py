"""Challenge each rule of the hypothesis: tell it from its rivals, then break it by the least step."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice, product

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import Suspects
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.mutations import on_cells
from hybrid.hypotheses.query_search import QUICK, QuerySearch
from hybrid.method import Query
from hybrid.queries.context import Context
from hybrid.selection.explanation import explain

_DRAFTS = 270
_MOST_RIVALS, _MOST_SOLVED_RIVALS = 200, 20
_RIVAL_WEIGHT, _FAR_WEIGHT, _COMPARED = 3, 30, 24
_NEAREST = 3  # solutions, between which and a rejection the drafts lie
_ATTEMPTS = 3  # at different members, before a rule is taken to have no further near miss


@dataclass
class _Tried:
    """What was tried on one rule: single steps at some members, and searches that found nothing.

    It `is_tied` once a full search has failed to break one member alone. Others then get only a quick one.
    """

    stepped: set[int] = field(default_factory=set)
    unbreakable: set[int] = field(default_factory=set)
    is_tightest: bool = False
    is_tied: bool = False
    is_exhausted: bool = False


class Challenger:
    """It remembers the rules on which it has found no further question."""

    def __init__(self) -> None:
        self._rivalled: Counter[Hashable] = Counter()
        self._tried: dict[Hashable, _Tried] = defaultdict(_Tried)

    def loosen(self) -> None:
        """A rule has gone, so others may have near misses that it ruled out."""
        self._tried.clear()

    def queries(self, context: Context, thorough: bool) -> Iterator[Query]:
        """A question on the least tested rule that still needs one. Unless `thorough`, a few will do."""
        parameters = context.parameters
        rules = [rule for rule in context.hypothesis.rules if len(context.unproved(rule))]
        tested = {rule: context.evidence(rule) for rule in rules}
        for rule, evidence in sorted(tested.items(), key=lambda pair: len(pair[1].examples)):
            key, rejections = context.key(rule), len(set(evidence.examples.tolist()))
            if rejections and self._rivalled[key] < parameters.discriminations:
                self._rivalled[key] += 1
                yield from _discriminating(context, rule, evidence)
                self._rivalled[key] = parameters.discriminations
            if rejections and not self._tried[key].is_tightest and evidence.levels.min() > rule.bound + 1:
                yield from _closer(context, rule, self._tried[key], evidence)
                self._tried[key].is_tightest = True
            if thorough:
                yield from self._by_one_step(context, rule, evidence)
            # A long description needs more rejections that rest on the rule alone.
            needed = max(parameters.challenges, context.selector.cost(rule) // 2) if thorough else 2
            if rejections < needed:
                yield from self.near_misses(context, rule, rivalled=thorough)

    def _by_one_step(self, context: Context, rule: Proposal, evidence: Suspects) -> Iterator[Query]:
        """Break a member that has no rejection of its own just past the bound, until enough have one.

        Where a few more partial questions would leave none untested, only all are enough.
        """
        alone = np.bincount(evidence.examples)[evidence.examples] == 1
        tested = np.unique(evidence.literals[alone & (evidence.levels == rule.bound + 1)])
        tried, members = self._tried[context.key(rule)], context.unproved(rule)
        enough = context.parameters.members
        if context.settings.partial and len(members) <= enough + context.parameters.few_open:
            enough = len(members)
        for literal in context.rng.permutation(np.setdiff1d(members, tested)).tolist():
            if len(tried.stepped.union(tested.tolist())) >= enough:
                break
            if literal not in tried.stepped:
                tried.stepped.add(literal)
                yield from _violations(context, rule, tried, literal, range(rule.bound + 1, rule.bound + 2))

    def near_misses(
        self, context: Context, rule: Proposal, least_step: bool = True, rivalled: bool = True
    ) -> Iterator[Query]:
        """Assignments that break one of a rule's least tested members, and little else.

        If `rivalled`, they keep what they can of the best other explanation, which the rule may stand in for.
        """
        if (tried := self._tried[context.key(rule)]).is_exhausted:
            return
        members = context.unproved(rule)
        rivalled &= len(members) <= context.parameters.members and not context.settings.partial
        order = members[np.argsort(context.tests[members] + context.rng.random(len(members)) / 2)].tolist()
        for literal in [each for each in order if each not in tried.unbreakable][:_ATTEMPTS]:
            levels = range(rule.bound + 1, context.bias.top[literal] + 1)
            yield from _violations(context, rule, tried, literal, levels, least_step, rivalled)
            tried.unbreakable.add(literal)
        tried.is_exhausted = True


def _name(context: Context, rule: Proposal) -> str:
    first = context.bias.constraint(int(context.hypothesis.members(rule)[0]), rule.bound)
    return str(first) if len(rule.literals) == 1 else f"{first} and its like"


def _closer(context: Context, rule: Proposal, tried: _Tried, evidence: Suspects) -> Iterator[Query]:
    """Halve the gap between a rule's bound and the lowest level that was rejected."""
    literal, rejected = int(evidence.literals[evidence.levels.argmin()]), int(evidence.levels.min())
    middle = (rule.bound + rejected) // 2
    for levels in (range((rule.bound + middle) // 2 + 1, middle + 1), range(rule.bound + 1, rejected)):
        for values, *_ in _violations(context, rule, tried, literal, levels):
            yield Query(values, f"to find the exact bound of {_name(context, rule)}")


def _violations(
    context: Context,
    rule: Proposal,
    tried: _Tried,
    literal: int,
    levels: range,
    least: bool = True,
    rivalled: bool = False,
) -> Iterator[Query]:
    """Assignments that give a literal one of some levels, and keep the other rules.

    They pass the bound by the `least` step, or else by any, since valid assignments may lie far beyond.
    """
    hypothesis, mutations, cells = context.hypothesis, context.mutations, context.bias.cells(literal)
    # Near a rejection the level is easier to reach, but the true cause of that rejection is likely to remain.
    witnesses = context.violations.examples[context.violations.literals == literal]
    drafts = _drafts(context, context.base.stack(witnesses[:0] if rivalled else witnesses[-_NEAREST:]), cells)
    if not least:
        anew = drafts[: _DRAFTS // 3].copy()
        anew[:, cells] = mutations.at_random(len(anew))[:, cells]
        drafts = np.concatenate([drafts, anew])
    if context.settings.partial:
        drafts = on_cells(np.concatenate([drafts, mutations.at_random(_DRAFTS // 3)]), cells)
    steps = context.bias.levels(drafts, np.array([literal]))[:, 0] - np.float64(levels.start - 1)
    within = (steps > 0) & (steps <= len(levels))
    drafts, steps = drafts[within], steps[within]
    own = context.both_sides(rule)
    broken, of_others = hypothesis.violations(drafts, ~own)
    merit, usable = _novelty(context, drafts, witnesses) - broken, of_others == 0
    drafts, steps, merit = drafts[usable], steps[usable], merit[usable]
    if least:
        merit -= 2 * np.log(steps)
    else:
        merit -= _FAR_WEIGHT * np.abs(steps / steps.max(initial=1) - context.rng.uniform(0, 1.1))
    rival = _rival(context, rule, drafts[np.argsort(-merit)]) if rivalled else Hypothesis(context.bias)
    reason = f"to challenge {_name(context, rule)}"
    (against_rival,) = rival.violations(drafts)
    yield from context.best(drafts, merit - _RIVAL_WEIGHT * against_rival, reason)
    if context.is_large and not context.settings.partial:
        return
    exemptions = [np.array([literal]), np.flatnonzero(own)]
    for exempt in exemptions[: len(rule.literals)]:
        is_alone = len(exempt) < len(rule.literals)
        search = QuerySearch(hypothesis, context.rng, cells if context.settings.partial else None, exempt)
        search.reach(literal, levels)
        if rival.rules and len(rival.literals) <= _MOST_SOLVED_RIVALS:
            search.model.maximize(sum(map(search.truth, rival.constraints)))
        # A rule is often implied by the others' totals, which only the full search can show.
        effort = QUICK / 10 if is_alone and tried.is_tied else QUICK
        for found in islice(search.distinct(effort, context.some_solution(), quick=QUICK / 10), _ATTEMPTS):
            if isinstance(found, Failure):
                tried.is_tied |= is_alone
            elif context.is_open(found):
                yield Query(found, reason)


def _rival(context: Context, rule: Proposal, drafts: Ints) -> Hypothesis:
    """The best other explanation of the rejections that only one rule explains.

    It leaves out what all the best `drafts` break, since none of them could tell that from the rule.
    """
    base, candidates = context.base, context.candidates
    excluded, costs = context.both_sides(rule), candidates.costs.copy()
    if len(drafts):
        own = np.isin(base.suspects.examples, context.evidence(rule).examples, kind="table")
        literals = np.unique(base.suspects.literals[own])
        broken = base.bias.levels(drafts[:_COMPARED], literals) > base.specific[literals]
        excluded[literals] |= broken.all(axis=0)
    costs[candidates.proposals.containing(np.flatnonzero(excluded))[0]] = np.inf
    given = context.hypothesis.without(rule).bounds
    return Hypothesis(base.bias, explain(base, candidates.proposals, candidates.bounds, costs, given).rules)


def _novelty(context: Context, drafts: Ints, rejections: Ints) -> Floats:
    """From 0 to 1, the higher for a draft that repeats fewer pairs of values from some rejections.

    If those had another cause than the rule, such a draft is the likeliest to lack it.
    """
    shared = (drafts[:, None] == context.base.stack(rejections[-_COMPARED:])).sum(axis=2)
    repeated = (shared**2).sum(axis=1) + context.rng.random(len(drafts))
    return np.argsort(np.argsort(-repeated)) / max(len(drafts), 1)


def _drafts(context: Context, rejected: Ints, cells: Ints) -> Ints:
    """Mutants of the solutions, changed at some cells, and of some rejections."""
    mutations, solutions = context.mutations, context.solutions
    if not len(solutions):
        return mutations.at_random(_DRAFTS)
    filled = np.where(rejected == EMPTY, context.rng.choice(solutions), rejected)
    near_solutions = mutations.mutants(solutions, _DRAFTS, cells)
    return np.concatenate([near_solutions, mutations.mutants(filled, _DRAFTS // 3)])


def _discriminating(context: Context, rule: Proposal, evidence: Suspects) -> Iterator[Query]:
    """Questions with about an even chance of a "no", going by all that could explain a rule's last rejection.

    They do the work of FindScope and FindC, on parts of the rejection or on assignments near it.
    """
    base, mutations, doubt = context.base, context.mutations, context.parameters.doubt
    suspects, weights = _suspects(context, np.unique(evidence.examples))
    if weights[context.both_sides(rule)[suspects.literals]].sum() > 1 - doubt:
        return
    rejected, literals = base.examples[evidence.examples.max()], suspects.literals
    scopes = [base.bias.cells(literal) for literal in context.rng.choice(literals, 12, p=weights).tolist()]
    parts = [_drafts(context, rejected[None], np.concatenate(scopes))[::2]]
    if len(context.solutions):
        nearest = context.solutions[np.argsort((context.solutions != rejected).sum(axis=1))[:_NEAREST]]
        filled = np.where(rejected == EMPTY, nearest[0], rejected)
        parts.append(mutations.crossed(filled, nearest, _DRAFTS // 3))
    if context.settings.partial:
        parts = [on_cells(part, np.flatnonzero(rejected != EMPTY)) for part in parts]
        parts.append(mutations.crossed(rejected, np.full((1, len(rejected)), EMPTY), _DRAFTS // 6))
        for start, size in product(range(0, len(scopes), 2), (1, 3)):
            parts.append(on_cells(rejected[None], np.concatenate(scopes[start : start + size])))
    drafts = np.concatenate(parts)
    drafts = drafts[context.hypothesis.without(rule).accepts(drafts)]

    def chance_of_no(filled_only: bool) -> Floats:
        # A rival's bound is equally likely anywhere from its specific bound to the level that was rejected.
        levels, specific = base.bias.levels(drafts, literals, filled_only), base.specific[literals]
        return np.asarray(((levels - specific) / (suspects.levels - specific)).clip(0, 1) @ weights)

    no = chance_of_no(filled_only=True)
    merit = np.where(np.minimum(no, 1 - no) > doubt, -np.abs(no - 0.5), -np.inf)
    if context.settings.partial:  # A "yes" says nothing of a half-filled total.
        merit[chance_of_no(filled_only=False) > no + doubt] = -np.inf
    size = (drafts != EMPTY).sum(axis=1)
    merit -= (size > (context.settings.max_cells or np.inf)) + size / 1e4
    reason = f"to tell {_name(context, rule)} from other reasons for a rejection"
    yield from context.best(drafts, merit, reason)


def _suspects(context: Context, rejections: Ints) -> tuple[Suspects, Floats]:
    """The likeliest suspects of the last of some rejections, with their probabilities.

    A proposal is likelier if it is cheap, and for each of the rejections that it explains.
    """
    candidates, suspects = context.candidates, context.base.suspects
    # Each of at most 62 rejections is one bit, so that a proposal counts it once.
    rejections = rejections[-62:]
    own = suspects.where(np.isin(suspects.examples, rejections, kind="table"))
    numbers, places = candidates.proposals.containing(own.literals)
    hit = own.levels[places] > candidates.bounds[numbers]
    numbers, places = numbers[hit], places[hit]
    bits = np.zeros(candidates.proposals.size, dtype=np.int64)
    np.bitwise_or.at(bits, numbers, (1 << rejections.searchsorted(own.examples))[places])
    last = own.examples[places] == rejections[-1]
    numbers, places = numbers[last], places[last]
    explained = np.bitwise_count(bits[numbers]).astype(np.int64)
    scores = context.parameters.rejection_cost * explained - candidates.costs[numbers]
    shares = np.exp(scores - scores.max()) / np.bincount(numbers)[numbers]
    weights = np.bincount(places, shares, len(own.literals))
    best = np.argsort(-weights)[: min(_MOST_RIVALS, np.count_nonzero(weights))]
    best = best[np.argsort(own.literals[best])]
    return own.where(best), weights[best] / weights[best].sum()

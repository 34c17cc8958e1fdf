"""Challenge each rule of the hypothesis: tell it from its rivals, then break it by the least step."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from conacq.formulas.term import EMPTY, Floats, Ints
from conacq.solving.cpsat import Failure
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import Suspects
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.sampling import EFFORT, breaking
from hybrid.queries.context import Context, Question

_DRAFTS = 270
_MOST_RIVALS = 200
_RIVAL_WEIGHT, _FAR_WEIGHT, _COMPARED = 3, 30, 24
_NEAREST = 3  # solutions, between which and a rejection the drafts lie
_ATTEMPTS = 3  # at different members, before a rule is taken to have no further near miss


class Challenger:
    """It remembers the rules on which it has found no further question."""

    def __init__(self) -> None:
        self._rivalled: Counter[Hashable] = Counter()
        self._tightest: set[Hashable] = set()
        self._stepped: dict[Hashable, set[int]] = defaultdict(set)
        self._exhausted: set[Hashable] = set()
        self._unbreakable: set[Hashable] = set()

    def loosen(self) -> None:
        """A rule has gone, so others may now have near misses that it ruled out."""
        self._stepped.clear()
        self._exhausted.clear()
        self._unbreakable.clear()
        self._tightest.clear()

    def questions(self, context: Context, thorough: bool) -> Iterator[Question]:
        """A question on the least tested rule that still needs one.

        Unless `thorough`, one challenge will do.
        """
        rules = sorted(
            zip(context.hypothesis.rules, context.evidence, strict=True),
            key=lambda pair: len(pair[1].examples),
        )
        for rule, evidence in (pair for pair in rules if len(context.unproved(pair[0]))):
            key = rule_key(context, rule)
            if len(evidence.examples) and self._rivalled[key] < context.parameters.discriminations:
                self._rivalled[key] += 1
                if (values := _discriminating(context, rule, evidence)) is not None:
                    yield Question(
                        values, f"to tell {_name(context, rule)} from other reasons for a rejection"
                    )
                self._rivalled[key] = context.parameters.discriminations
            if (
                len(evidence.examples)
                and key not in self._tightest
                and evidence.levels.min() > rule.bound + 1
            ):
                if (values := self._closer(context, rule, evidence)) is not None:
                    yield Question(values, f"to find the exact bound of {_name(context, rule)}")
                self._tightest.add(key)
            if thorough and (values := self._by_one_step(context, rule, evidence)) is not None:
                yield Question(values, f"to challenge {_name(context, rule)}")
            tested = len(set(evidence.examples.tolist())) >= (_needed(context, rule) if thorough else 2)
            if not tested and (values := self.near_miss(context, rule, rivalled=thorough)) is not None:
                yield Question(values, f"to challenge {_name(context, rule)}")

    def _by_one_step(self, context: Context, rule: Proposal, evidence: Suspects) -> Ints | None:
        """Break a member that has no rejection of its own just past the bound, until enough have one.

        Where a few more partial questions would leave none untested, only all are enough.
        """
        alone = np.bincount(evidence.examples)[evidence.examples] == 1
        tested = np.unique(evidence.literals[alone & (evidence.levels == rule.bound + 1)])
        key, members = rule_key(context, rule), context.unproved(rule)
        enough = context.parameters.members
        if context.settings.partial and len(members) <= enough + context.parameters.few_open:
            enough = len(members)
        for literal in context.rng.permutation(np.setdiff1d(members, tested)).tolist():
            if len(self._stepped[key].union(tested.tolist())) >= enough:
                break
            if literal not in self._stepped[key]:
                self._stepped[key].add(literal)
                if (values := violation(context, rule, literal, (rule.bound, rule.bound + 1))) is not None:
                    return values
        return None

    def _closer(self, context: Context, rule: Proposal, evidence: Suspects) -> Ints | None:
        """Halve the gap between a rule's bound and the lowest level that was rejected."""
        literal, rejected = int(evidence.literals[evidence.levels.argmin()]), int(evidence.levels.min())
        middle = (rule.bound + rejected) // 2
        for low, high in (((rule.bound + middle) // 2, middle), (rule.bound, rejected - 1)):
            if (values := violation(context, rule, literal, (low, high))) is not None:
                return values
        return None

    def near_miss(
        self, context: Context, rule: Proposal, least_step: bool = True, rivalled: bool = True
    ) -> Ints | None:
        """An assignment that breaks one of a rule's least tested members, and little else.

        If `rivalled`, it keeps what it can of the best other explanation, in case the rule only stands in for
        that.
        """
        if (key := rule_key(context, rule)) in self._exhausted:
            return None
        members = context.unproved(rule)
        rivalled &= len(members) <= context.parameters.members and not context.settings.partial
        order = members[np.argsort(context.tests[members] + context.rng.random(len(members)) / 2)].tolist()
        for literal in [each for each in order if (key, each) not in self._unbreakable][:_ATTEMPTS]:
            top = int(context.base.bias.top[literal])
            if (
                values := violation(context, rule, literal, (rule.bound, top), least_step, rivalled)
            ) is not None:
                return values
            self._unbreakable.add((key, literal))
        self._exhausted.add(key)
        return None


def rule_key(context: Context, rule: Proposal) -> Hashable:
    """Fitted literals share their numbers with earlier ones, but not their block."""
    return context.base.bias.block_of(int(rule.literals[0])), rule.literals.tobytes(), rule.bound


def _needed(context: Context, rule: Proposal) -> int:
    """How many rejections must rest on a rule alone. A long description needs more."""
    return max(context.parameters.challenges, int(context.selector.cost(rule) / 2))


def _name(context: Context, rule: Proposal) -> str:
    first = context.base.bias.constraint(int(context.hypothesis.members(rule)[0]), rule.bound)
    return str(first) if len(rule.literals) == 1 else f"{first} and its like"


def violation(
    context: Context,
    rule: Proposal,
    literal: int,
    levels: tuple[int, int],
    least_step: bool = True,
    rivalled: bool = False,
) -> Ints | None:
    """A new assignment with a literal's level within some `levels`, that keeps the other rules, and most of a
    rival's.

    It passes the bound by the `least_step`, or else by any, each as likely, since valid assignments may lie
    far beyond.
    """
    hypothesis, mutations, bias, rng = context.hypothesis, context.mutations, context.base.bias, context.rng
    cells, violations = bias.cells(literal), context.violations
    # Near a rejection the level is easier to reach, but the true cause of that rejection is likely to remain.
    witnesses = violations.examples[violations.literals == literal]
    drafts = _drafts(context, context.base.stack(witnesses[:0] if rivalled else witnesses[-_NEAREST:]), cells)
    if not least_step and len(drafts):
        anew = drafts[: _DRAFTS // 3].copy()
        anew[:, cells] = mutations.at_random(len(anew))[:, cells]
        drafts = np.concatenate([drafts, anew])
    if context.settings.partial:
        drafts = mutations.on_cells(np.concatenate([drafts, mutations.at_random(_DRAFTS // 3)]), cells)
    reached = bias.levels(drafts, np.array([literal]))[:, 0]
    within = (reached > levels[0]) & (reached <= levels[1])
    drafts, steps = drafts[within], reached[within] - np.float64(levels[0])
    broken, own = hypothesis.broken(drafts), context.both_sides(rule)
    merit = _novelty(context, drafts, witnesses)
    merit -= broken.sum(axis=1) + (np.log(steps) * 2 if least_step else 0)
    merit[broken[:, ~own[hypothesis.literals]].any(axis=1)] = -np.inf
    if not least_step and (usable := np.isfinite(merit)).any():
        wanted = rng.uniform(0, 1.1) * steps[usable].max()
        merit -= _FAR_WEIGHT * np.abs(steps - wanted) / steps[usable].max()
    best = np.argsort(-merit)[: min(_COMPARED, np.count_nonzero(np.isfinite(merit)))]
    rival = context.rival(rule, drafts[best]) if rivalled else Hypothesis(bias)
    if rival.rules:
        merit -= _RIVAL_WEIGHT * rival.broken(drafts).sum(axis=1)
    if (values := context.fresh(drafts, merit)) is not None:
        return values
    filled = cells if context.settings.partial else None
    for exempt in (None, own) if len(rule.literals) > 1 else (None,):
        search = breaking(hypothesis, literal, levels, filled, exempt)
        if rival.rules and len(rival.literals) <= _MOST_RIVALS // 10:
            search.model.maximize(sum(map(search.truth, rival.constraints)))
        for _ in range(_ATTEMPTS):
            # A rule is often implied by the others' totals, which only the full search can show.
            found = search.solve(int(rng.integers(2**31)), EFFORT, context.some_solution(), quick=EFFORT / 10)
            if isinstance(found, Failure):
                break
            if context.is_open(found):
                return found
            search.exclude(found)
    return None


def _novelty(context: Context, drafts: Ints, rejections: Ints) -> Floats:
    """From 0 to 1, the higher for a draft that repeats fewer pairs of values from some rejections.

    If those had another cause than the rule, such a draft is the likeliest to lack it.
    """
    shared = (drafts[:, None] == context.base.stack(rejections[-_COMPARED:])).sum(axis=2)
    repeated = (shared**2).sum(axis=1) + context.rng.random(len(drafts))
    return np.argsort(np.argsort(-repeated)) / max(len(drafts), 1)


def _drafts(context: Context, rejected: Ints, cells: Ints) -> Ints:
    """Mutants of the solutions and of some rejections, changed at some cells or, for a few, anywhere."""
    mutations, solutions = context.mutations, context.solutions
    if not len(solutions):
        return mutations.at_random(_DRAFTS)
    drafts = mutations.mutants(solutions, _DRAFTS, cells)
    if not len(rejected):
        return drafts
    filled = np.where(rejected == EMPTY, context.rng.choice(solutions), rejected)
    return np.concatenate([drafts, mutations.mutants(filled, _DRAFTS // 3)])


def _discriminating(context: Context, rule: Proposal, evidence: Suspects) -> Ints | None:
    """A question with about an even chance of a "no", going by all that could explain a rule's last
    rejection.

    It does the work of FindScope and FindC, on parts of the rejection or on assignments near it.
    """
    base, mutations, parameters = context.base, context.mutations, context.parameters
    number = int(evidence.examples.max())
    suspects, weights = _rivals(context, number, np.unique(evidence.examples))
    if weights[context.both_sides(rule)[suspects.literals]].sum() > 1 - parameters.doubt:
        return None
    rejected, literals = base.examples[number], suspects.literals
    likely = context.rng.choice(literals, 12, p=weights).tolist()
    scopes = [base.bias.cells(literal) for literal in likely]
    parts = [_drafts(context, rejected[None], np.concatenate(scopes))[::2]]
    if len(context.solutions):
        nearest = context.solutions[np.argsort((context.solutions != rejected).sum(axis=1))[:_NEAREST]]
        parts.append(
            mutations.crossed(np.where(rejected == EMPTY, nearest[0], rejected), nearest, _DRAFTS // 3)
        )
    if context.settings.partial:
        parts = [mutations.on_cells(part, np.flatnonzero(rejected != EMPTY)) for part in parts]
        parts.append(mutations.crossed(rejected, np.full((1, len(rejected)), EMPTY), _DRAFTS // 6))
        parts += [
            mutations.on_cells(rejected[None], np.concatenate(scopes[start:stop]))
            for start in range(0, 12, 2)
            for stop in (start + 1, start + 3)
        ]
    drafts = np.concatenate(parts)
    drafts = drafts[
        Hypothesis(base.bias, [r for r in context.hypothesis.rules if r is not rule]).accepts(drafts)
    ]
    # A rival's bound is equally likely anywhere from its specific bound to the level that was rejected.
    specific = base.specific[literals]

    def chance_of_no(filled_only: bool) -> Floats:
        levels = base.bias.levels(drafts, literals, filled_only)
        return np.asarray(((levels - specific) / (suspects.levels - specific)).clip(0, 1) @ weights)

    no = chance_of_no(filled_only=True)
    merit = np.where(np.minimum(no, 1 - no) > parameters.doubt, -np.abs(no - 0.5), -np.inf)
    if context.settings.partial:  # a "yes" says nothing of a half-filled total
        merit[chance_of_no(filled_only=False) > no + parameters.doubt] = -np.inf
    size = (drafts != EMPTY).sum(axis=1)
    return context.fresh(drafts, merit - (size > (context.settings.max_cells or np.inf)) - size / 1e4)


def _rivals(context: Context, number: int, rejections: Ints) -> tuple[Suspects, Floats]:
    """The likeliest suspects of one rejection, with their probabilities.

    A proposal is likelier if it is cheap, and for each of some `rejections` that it explains.
    """
    base, proposals, bounds = context.base, context.selector.proposals, context.candidates.bounds
    rejections = rejections[-62:]
    own = base.suspects.where(np.isin(base.suspects.examples, rejections, kind="table"))
    numbers, places = proposals.containing(own.literals)
    hit = own.levels[places] > bounds[numbers]
    numbers, places = numbers[hit], places[hit]
    # Each of at most 62 rejections is one bit, so that a proposal counts it once.
    bits = np.zeros(proposals.size, dtype=np.int64)
    np.bitwise_or.at(bits, numbers, (1 << rejections.searchsorted(own.examples))[places])
    last = own.examples[places] == number
    numbers, places = numbers[last], places[last]
    explained = np.bitwise_count(bits[numbers]).astype(np.int64)
    scores = context.parameters.rejection_cost * explained - context.selector.costs[numbers]
    weights = np.bincount(
        places, np.exp(scores - scores.max()) / np.bincount(numbers)[numbers], len(own.literals)
    )
    best = np.argsort(-weights)[: min(_MOST_RIVALS, np.count_nonzero(weights))]
    best = best[np.argsort(own.literals[best])]
    return own.where(best), weights[best] / weights[best].sum()

"""Non-solutions of a hypothesis that lie far from the solutions, where a rule may have an exception.

A near miss stays near, so it cannot show that "at least 10" should be "0, or at least 10". These questions
are asked even if every listed candidate rejects them, since such a rule is not listed.
"""

from collections.abc import Hashable, Iterator
from itertools import islice

import numpy as np

from conacq.formulas.term import Ints
from conacq.version_space.bias import Proposal
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.method import Query
from hybrid.queries.context import Context

_REASON = "to audit an assignment far from the solutions"
_DRAFTS, _CORNERS, _MOST_ARRAYS = 24, 200, 3


class Extremes:
    """It asks about each sort of extreme once for each rule."""

    def __init__(self) -> None:
        self._tried: set[Hashable] = set()

    def queries(self, context: Context) -> Iterator[Query]:
        """First all cells alike, then each rule's cells at their ends or at zero, and last any new value."""
        problem, rules = context.bias.problem, context.hypothesis.rules
        if not len(context.solutions):
            return
        targets = [*problem.ends, context.mutations.nearest(np.zeros(problem.size, dtype=np.int64))]
        arrays = sorted((array.grid.ravel() for array in problem.arrays), key=len)[::-1][:_MOST_ARRAYS]
        for cells in (np.arange(problem.size), *arrays):
            for target in targets:
                if self._is_new((cells.tobytes(), target[cells].tobytes())):
                    yield from _rejected(context, _with(context, cells, target[cells]), None)
        for width in (1, None):
            for rule in rules:
                for place, target in enumerate(targets):
                    if self._is_new((context.key(rule), width, 0 if (target == targets[0]).all() else place)):
                        cells = _cells(context, rule)[:width]
                        yield from _rejected(context, _with(context, cells, target[cells]), rule)
        for rule in rules:
            if self._is_new((context.key(rule), "corner")):
                yield from _rejected(context, _corners(context, rule), rule)
        for rule in (rules[k] for k in context.rng.permutation(len(rules))):
            cells = _cells(context, rule)[:1]
            drafts = _with(context, cells, context.mutations.values(np.tile(cells, (_DRAFTS, 1))))
            held = context.base.stack(np.arange(len(context.base.examples)))[:, cells]
            yield from _rejected(context, drafts[~np.isin(drafts[:, cells[0]], held)], rule)

    def _is_new(self, key: Hashable) -> bool:
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new


def _cells(context: Context, rule: Proposal) -> Ints:
    """Those of one of its members, in a random order."""
    return context.rng.permutation(context.bias.cells(int(context.rng.choice(rule.literals))))


def _corners(context: Context, rule: Proposal) -> Ints:
    """Solutions with each cell of one member at either end, the nearest to the rule's bound first.

    A bound on a sum and one on a product agree among typical values, and differ the most there.
    """
    literal = context.rng.choice(rule.literals, 1)
    cells = context.bias.cells(int(literal[0]))
    is_high = context.rng.random((_CORNERS, len(cells))) < context.rng.random((_CORNERS, 1))
    low, high = context.bias.problem.ends[:, cells]
    drafts = _with(context, cells, np.where(is_high, high, low), _CORNERS)
    return np.asarray(drafts[np.argsort(context.bias.levels(drafts, literal)[:, 0], kind="stable")])


def _with(context: Context, cells: Ints, values: Ints, count: int = _DRAFTS) -> Ints:
    """Some solutions with other values in some cells, and with the defined cells worked out again."""
    drafts = context.rng.choice(context.solutions, count)
    drafts[:, cells] = values
    drafts = context.mutations.completed(drafts)
    drafts[:, cells] = values
    return np.asarray(drafts)


def _rejected(context: Context, drafts: Ints, rule: Proposal | None) -> Iterator[Query]:
    """The first new draft that the hypothesis rejects: for one rule alone, if one is given."""
    hypothesis = context.hypothesis
    drafts = drafts[Hypothesis(context.bias).accepts(drafts) & ~hypothesis.accepts(drafts)]
    if rule is not None:
        _, of_others = hypothesis.violations(drafts, ~context.both_sides(rule))
        drafts = drafts[of_others == 0]
    new = (Query(values, _REASON) for values in drafts if values.tobytes() not in context.asked)
    yield from islice(new, 1)

"""Find the solution with the least or the greatest value of a term."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from conacq.completion.drafts import Draft
from conacq.completion.filling import fill
from conacq.formulas.arrays import unrolled
from conacq.formulas.term import node
from conacq.problems.instance import Assignment
from conacq.rules.criterion import Criterion
from conacq.rules.rule import Rule
from conacq.solving.cpsat import Failure, OutOfTime

_PLAIN_EFFORT = 2  # deterministic seconds


class Optimum(NamedTuple):
    """The best solution found, the term's value on it, and whether it is proved that none is better."""

    solution: Assignment
    value: int
    proved: bool


def optimise(
    draft: Draft, rules: Sequence[Rule], criterion: Criterion, seed: int, workers: int
) -> Optimum | None:
    """The best solution before the deadline, or None if there is none. The soft rules only break ties."""
    problem, sign = draft.problem, criterion.sign
    search = draft.keeping((rule, draft.required(rule)) for rule in rules if not rule.weight)
    if isinstance(first := draft.satisfy(search, seed, to_the_end=True, workers=workers), Failure):
        return None
    cost = sign * search.number(unrolled(criterion.tree, 1, problem.values, draft.ends)[0])
    search.model.minimize(cost)
    best, proved = first, False
    with suppress(OutOfTime):
        # One strategy settles most problems. After it, one worker takes turns at all that CP-SAT has.
        for effort, in_turns in (_PLAIN_EFFORT, False), (math.inf, workers == 1):
            search.model.add(cost <= sign * criterion.value(best))
            found = search.run(seed % 2**31, effort, best, num_workers=workers, interleave_search=in_turns)
            if not isinstance(found, Failure):
                best, proved = draft.completed(found), search.optimal
            if proved:
                break
    if any(rule.weight for rule in rules):
        as_good = Rule(node("<=" if sign > 0 else ">=", criterion.term, criterion.value(best)), problem)
        filled = fill(draft, [*rules, as_good], seed, workers, best)
        best = best if filled is None else filled
    return Optimum(problem.decode(best), criterion.value(best), proved)

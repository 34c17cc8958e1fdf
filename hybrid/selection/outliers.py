"""Find the few given solutions that break a rule which all the others keep."""

import math
from collections.abc import Iterator

import numpy as np

from conacq.formulas.term import EMPTY, Ints
from conacq.model import Model
from conacq.solving.cpsat import check_deadline
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.phrasing import phrase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import Sampler, evenly, sample_size, surprises
from hybrid.selection.one_instance import OneInstance
from hybrid.selection.proposals import Proposals

_MOST_TRIED = 60  # proposals, the cheapest first
_MOST_NAMED = 5
_FEWEST_AT_ONCE = 16  # solutions that a block judges together
_HELD = 2_000_000  # cells that it reads for them


def outliers(
    bias: Bias, solutions: Ints, most: int, parameters: Parameters, rng: np.random.Generator
) -> list[int]:
    """The rows of up to `most` solutions that break a known constraint, or a rule that the others give."""
    lawless = np.flatnonzero(~Hypothesis(bias).accepts(solutions))
    suspects = set(lawless.tolist()) if len(lawless) <= most else set()
    for _, breakers in _near_rules(bias, solutions, most, parameters, rng):
        if len(more := suspects.union(breakers.tolist())) <= most:
            suspects = more
    if not suspects:
        return []
    base = ClauseBase(bias)
    for values in np.delete(solutions, list(suspects), axis=0):
        base.add(values, True)
    rules = OneInstance(base, parameters, rng).run().rules
    model = Hypothesis(base.bias, rules)
    return [row for row in sorted(suspects) if not model.accepts(solutions[row])]


def hints(
    bias: Bias, solutions: Ints, sources: list[str], parameters: Parameters, rng: np.random.Generator
) -> Iterator[str]:
    """Point out the rules that nearly hold, the simplest first."""
    rows = evenly(np.arange(len(solutions)))
    named: set[int] = set()
    most = int(len(rows) * parameters.faulty_share)
    for rule, breakers in _near_rules(bias, solutions[rows], most, parameters, rng):
        whole = None if rule.fixed else rule.pattern
        is_usual = whole and whole.all_different and whole.selection.shape != "window"
        if named.issuperset(breakers.tolist()) and not is_usual:
            continue
        named.update(breakers.tolist())
        parts = phrase(bias, Hypothesis(bias, [rule]).bounds, proposals=[rule])[len(bias.problem.stated) :]
        names = [sources[row] for row in rows[breakers[:_MOST_NAMED]]]
        more = "; …" if len(breakers) > _MOST_NAMED else ""
        for each in Model(bias.problem, parts).rules[:1]:
            yield (
                f"Nearly holds: {each}. All but {len(breakers)} of {len(rows)} solutions "
                f"keep it ({'; '.join(names)}{more}). If those are faulty, set a tolerance."
            )


def _near_rules(
    bias: Bias, solutions: Ints, most: int, parameters: Parameters, rng: np.random.Generator
) -> Iterator[tuple[Proposal, Ints]]:
    """Each striking rule that one to `most` solutions break, with the rows of those solutions."""
    complete = solutions[(solutions != EMPTY).all(axis=1)]
    if not 0 < most < len(complete):
        return
    highest, robust = _order_statistics(bias, solutions, most)
    proposals = Proposals(bias, robust)
    bounds, tightest = proposals.bounds(robust), proposals.greatest(highest)
    literals = np.flatnonzero(robust < bias.top)
    draws = Sampler(bias, evenly(complete), rng).draw(sample_size(literals))
    nats = surprises(proposals, bounds, literals, draws, len(complete) - most)
    costs = proposals.costs(np.arange(proposals.size), bounds)
    numbers = np.flatnonzero((bounds < tightest) & (nats > costs + parameters.striking))
    # What holds of shuffled columns too holds only because of what each cell holds alone.
    shuffled = rng.permuted(evenly(complete), axis=0)
    numbers = numbers[np.argsort(costs[numbers], kind="stable")[:_MOST_TRIED]]
    has_steps = proposals.has_steps(numbers)
    for number, rule, is_bound in zip(numbers, proposals.all(numbers, bounds), has_steps, strict=True):
        levels = bias.levels(solutions, rule.literals)
        breakers = np.flatnonzero((levels > rule.bound).any(axis=1))
        naming = math.log(math.comb(len(solutions), len(breakers)))
        if len(breakers) > most or nats[number] < costs[number] + parameters.striking + naming:
            continue
        # Totals that merely thin out do not pile up at the bound.
        is_piled = (levels == rule.bound).sum() > parameters.cliff * (levels > rule.bound).sum()
        by_chance = (bias.levels(shuffled, rule.literals) > rule.bound).any(axis=1).mean()
        if (is_piled or not is_bound) and by_chance * len(solutions) > 3 * len(breakers):
            yield rule, breakers


def _order_statistics(bias: Bias, solutions: Ints, most: int) -> tuple[Ints, Ints]:
    """For each literal, the highest level among the solutions, and the highest once `most` are left out."""
    found = np.tile(np.where(bias.learned, bias.bottom, bias.top), (2, 1))
    step = max(most, _FEWEST_AT_ONCE)
    for block, rows in bias.split(np.flatnonzero(bias.learned), bias.blocks):
        size = _HELD // (step * block.scopes.shape[1]) + 1
        for own in np.split(rows, range(size, len(rows), size)):
            best = np.tile(block.bottom[own], (most + 1, 1))
            for start in range(0, len(solutions), step):
                check_deadline()
                if not len(live := np.flatnonzero(best[0] < block.top[own])):
                    break
                levels = block.evaluator(own[live])(solutions[start : start + step], True)
                best[:, live] = np.sort(np.concatenate([best[:, live], levels]), axis=0)[-most - 1 :]
            found[:, block.start + own] = best[[-1, 0]]
    return found[0], found[1]

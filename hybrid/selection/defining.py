"""Find the defined cells in the solutions alone: totals, ends, differences and constants.

Until a hypothesis has their definitions, each of its solutions is rejected, and the answers say nothing.
"""

import numpy as np

from conacq.formulas.term import Floats, Ints
from conacq.grammar.search import definitions
from conacq.problems.tuples import widths
from conacq.version_space.bias import Bias, Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.definitions import Definitions, summands
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.parameters import Parameters
from hybrid.selection.chance import Sampler, given_solutions
from hybrid.selection.proposals import Proposals

_DRAWS, _OTHERS = 40, 5
_MOST_SOLUTIONS, _MOST_TRIED = 8, 200


def with_definitions(
    base: ClauseBase, effort: float, parameters: Parameters, rng: np.random.Generator
) -> list[Proposal]:
    """The equalities that define some cells. The bias of the base gains those that the grammar has."""
    problem = base.update().bias.problem
    solutions, count = given_solutions(base, len(base.examples))
    if count < parameters.pile or not problem.broad or problem.scopes is not None:
        return []
    solutions, draws = solutions[:_MOST_SOLUTIONS], Sampler(base.bias, solutions, rng).draw(_DRAWS)
    base.refit(base.bias.listing(definitions(problem, solutions, draws[:_OTHERS], effort)))
    bias, proposals = base.bias, Proposals(base.bias, base.specific)
    bounds = proposals.bounds(base.specific)
    numbers = np.flatnonzero(proposals.twins > np.arange(proposals.size))
    numbers = numbers[proposals.is_equality(numbers, bounds)]
    literals, chances = _defining(bias, numbers[numbers < bias.size], solutions)
    numbers = numbers[np.isfinite(proposals.costs(numbers, bounds))]
    costs = proposals.costs(numbers, bounds) + parameters.margin
    # A single equality is cheaper beside others of its kind, so it counts as two.
    prices = costs / np.maximum(proposals.total(np.ones(bias.size))[numbers], 2)
    found: list[Proposal] = []
    defined, gains = 0, None
    for _ in range(_MOST_TRIED):
        if gains is None:
            surprises = -np.log(np.maximum(chances, _chances(bias, literals, base.specific, draws)))
            nats = np.bincount(literals, surprises, bias.size).astype(float)
            gains = (len(solutions) - 1) * proposals.total(nats)[numbers] - costs
        if gains.max(initial=0) <= 0:
            break
        best = int(np.where(gains > 0, prices, np.inf).argmin())
        sides = proposals.all(np.array([numbers[best], proposals.twins[numbers[best]]]), bounds)
        own = Definitions(Hypothesis(bias, [*found, *sides]))
        costs[best], gains[best] = np.inf, -1
        if len(own.sources) - defined == len(sides[0].literals):
            found += sides
            defined, gains = len(own.sources), None
            own.recompute(draws)
    return found


def _defining(bias: Bias, literals: Ints, solutions: Ints) -> tuple[Ints, Floats]:
    """Those of some literals that could be solved for a cell, and the chance of guessing that cell.

    Cells that never change define no other.
    """
    varies, sizes = np.ptp(solutions, axis=0) > 0, widths(bias.problem)
    found, chances = [literals[:0]], [np.zeros(0)]
    for block, rows in bias.split(literals, bias.bounds):
        if own := [np.tile(sizes[cells], 2) for cells, _ in summands(block.tree)]:
            rows = rows[varies[block.scopes[rows]].any(axis=1) | (block.scopes.shape[1] == 1)]
            found.append(block.start + rows)
            chances.append(1 / np.max(own, axis=0)[rows])
    return np.concatenate(found), np.concatenate(chances)


def _chances(bias: Bias, literals: Ints, specific: Ints, draws: Ints) -> Floats:
    """For each literal, the chance that a draw has just the level of the solutions."""
    levels = bias.levels(draws, literals)
    spread = np.abs(levels - np.median(levels, axis=0)).mean(axis=0)
    return np.asarray(np.maximum((levels == specific[literals]).mean(axis=0), 1 / (1 + 3 * spread)))

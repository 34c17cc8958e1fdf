"""When no kind fits: find which rules hold all the same, and show how far the model is off.

The questions are typical ones. A neighbour of a known solution may always break a rule such as a checksum.
"""

from collections.abc import Sequence

import numpy as np

from conacq.problems.expression import EMPTY, Ints
from conacq.solving.cpsat import Failure, Search
from conacq.version_space.bias import Proposal
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis
from hybrid.hypotheses.sampling import solve, walk
from hybrid.queries.context import Context

_STEPS, _DRAWS, _MUTANTS = 60, 20, 4_000
_MOST_CELLS_SHOWN = 100


def typical_solutions(model: Hypothesis, context: Context, count: int) -> Ints:
    """Solutions of a model that are not chosen for anything."""
    mutations = context.mutations
    draws = mutations.at_random(_DRAWS * count)
    found = list(draws[model.accepts(draws)][:count])
    search = Search(model.bias.problem.cells, model.constraints)
    for near in draws[len(found) : count]:
        if not isinstance(values := solve(search, mutations.rng, near), Failure):
            found.append(values)
    starts = np.array(found) if found else mutations.rng.choice(context.solutions, count)
    return np.unique(walk(model, mutations, starts, _STEPS), axis=0)


def typical_violations(rule: Proposal, others: Sequence[Proposal], context: Context, count: int) -> Ints:
    """Assignments that break a rule and keep some others, one move away from typical solutions."""
    bias = context.base.bias
    model = Hypothesis(bias, [rule, *others])
    cells = np.unique(np.concatenate([bias.cells(literal) for literal in rule.literals.tolist()]))
    drafts = context.mutations.mutants(typical_solutions(model, context, count), _MUTANTS, cells)
    drafts = drafts[Hypothesis(bias, others).accepts(drafts) & ~model.accepts(drafts)]
    return context.rng.permutation(np.unique(drafts, axis=0))[:count]


def misfit_notes(
    base: ClauseBase, solutions: Ints, misfits: Ints, answers: Sequence[bool | None]
) -> list[str]:
    """What to tell the user, given the `answers` on typical solutions of the model."""
    rejected, asked = answers.count(False), len(answers) - answers.count(None)
    return [
        f"No rule of a known kind explains {len(misfits):,} of the rejections. The oracle rejects "
        f"{rejected / max(asked, 1):.0%} of the model's solutions ({rejected} of {asked} asked).",
        _closest_pair(base, solutions, misfits),
    ]


def _closest_pair(base: ClauseBase, solutions: Ints, misfits: Ints) -> str:
    """A valid assignment and an unexplained invalid one that differ little, in words."""
    problem, rejected = base.bias.problem, base.stack(misfits)
    distances = np.array([((solutions != row) & (row != EMPTY)).sum(axis=1) for row in rejected])
    distances[(rejected == EMPTY).any(axis=1)] += len(problem.cells)
    row, column = np.unravel_index(distances.argmin(), distances.shape)
    valid, invalid = solutions[column], rejected[row]
    changes = [
        f"{cell} = {None if invalid[cell.index] == EMPTY else problem.value(cell, int(invalid[cell.index]))}"
        for cell in problem.cells
        if valid[cell.index] != invalid[cell.index]
    ]
    shown = ", ".join(f"{name} = {values}" for name, values in problem.decode(valid).items())
    changed = ", ".join(changes[:_MOST_CELLS_SHOWN])
    return f"Valid: {shown}. Invalid, for no known reason: the same with {changed}."

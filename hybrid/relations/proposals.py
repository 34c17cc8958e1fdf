"""The families of relations to probe: those that the solutions suggest, and those that they leave
standing.
"""

import numpy as np

from conacq.formulas.evaluation import holds
from conacq.formulas.term import Floats
from conacq.version_space.bias import Proposal, RelationBlock
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.mutations import Mutations
from hybrid.selection.chance import Frequencies, batched_levels, given_solutions, surprises
from hybrid.selection.proposals import Proposals

_FEWEST_DRAWS, _MOST_DRAWS, _WORK = 32, 200, 10_000_000
_MOST_VALUES = 1_000  # past this, a group is taken to have room for different values


def propose(
    base: ClauseBase, examples: int, margin: float, rng: np.random.Generator
) -> tuple[list[Proposal], list[Proposal], Floats]:
    """The suggested families, the others, and each literal's surprise.

    The surprise is -log of the chance that as many random assignments as there are solutions all keep it.
    """
    bias = base.bias
    standing = base.possible | (base.refuted_by >= examples)
    patterns = [
        each
        for each in bias.relation_patterns
        if each.selection.shape != "stencil" and standing[each.literals].all()
    ]
    others = {pattern: Proposal(np.unique(pattern.literals), 0, pattern) for pattern in patterns}
    solutions, count = given_solutions(base, examples)
    suggested, singly = [], np.zeros(bias.size)
    if count:
        literals = np.flatnonzero(standing)
        draws = Frequencies(bias, Mutations(bias.problem, rng), solutions).draw(
            int(np.clip(_WORK // (len(literals) + 1), _FEWEST_DRAWS, _MOST_DRAWS))
        )
        singly[literals] = -count * np.log1p(
            -batched_levels(bias, draws, literals).sum(axis=0) / (len(draws) + 1)
        )
        proposals = Proposals(bias, specific := np.where(standing, 0, 1))
        bounds, sets = proposals.bounds(specific), np.arange(bias.size, proposals.size)
        nats = surprises(proposals, bounds, literals, draws, count)
        sets = sets[nats[sets] > proposals.costs(sets, bounds) + margin]
        suggested = [proposals.proposal(number, 0) for number in sets[np.argsort(-nats[sets])].tolist()]
    kept, covered = [], np.zeros(bias.size, dtype=bool)
    for family in sorted(suggested, key=_precedence):
        if family.pattern and not family.fixed:
            others.pop(family.pattern, None)
        if not (family.fixed and covered[family.literals].all()):
            kept.append(family)
            covered[family.literals] = True
    return (
        kept,
        sorted(others.values(), key=lambda each: -len(each.literals)),
        singly,
    )


def _precedence(family: Proposal) -> tuple[bool, float, float]:
    """Whole patterns come before their parts, and usual selections and short relations before others."""
    assert family.pattern
    return (
        bool(family.fixed),
        family.pattern.selection.cost // 2,
        family.pattern.cost - family.pattern.selection.cost,
    )


def has_room(family: Proposal) -> bool:
    """Whether a family is of AllDifferents with no more cells than there are values to give them."""
    pattern = family.pattern
    if not (pattern and pattern.all_different and isinstance(block := pattern.source, RelationBlock)):
        return False
    group = max(pattern.selection.groups, key=len)
    values = np.unique(np.concatenate([each.codes for each in pattern.selection.arrays]))
    if not block.is_graph or len(values) > _MOST_VALUES:
        return True
    same = ~holds(block.relation, [values[:, None], values])
    return len(group) <= len(np.unique(same.argmax(axis=1)))

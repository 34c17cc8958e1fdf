"""The families of relations to probe: those that the solutions suggest, and the others that stand."""

import numpy as np

from conacq.formulas.evaluation import holds
from conacq.formulas.term import Floats
from conacq.version_space.bias import Proposal, RelationBlock
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import flagged
from hybrid.selection.chance import given_solutions, sample_size, surprises
from hybrid.selection.proposals import Proposals
from hybrid.selection.sampler import Sampler

_MOST_VALUES = 1_000  # past this, a group is taken to have room for different values


def suggested_families(
    base: ClauseBase, examples: int, margin: float, rng: np.random.Generator
) -> tuple[list[Proposal], Floats]:
    """The families that the given solutions keep too well for chance, and the surprise of each literal."""
    bias = base.bias
    solutions, count = given_solutions(base, examples)
    if not count:
        return [], np.zeros(bias.size)
    standing = base.possible | (base.refuted_by >= examples)
    literals, specific = np.flatnonzero(standing), np.where(standing, 0, 1)
    proposals = Proposals(bias, specific)
    bounds = proposals.bounds(specific)
    draws = Sampler(bias, solutions, rng).draw(sample_size(literals))
    nats = surprises(proposals, bounds, literals, draws, count)
    sets = np.arange(bias.size, proposals.size)
    sets = sets[nats[sets] > proposals.costs(sets, bounds) + margin]
    families, covered = [], flagged(bias)
    for family in sorted(proposals.all(sets[np.argsort(-nats[sets])], bounds), key=_precedence):
        if not (family.fixed and covered[family.literals].all()):
            families.append(family)
            covered[family.literals] = True
    return families, nats[: bias.size]


def _precedence(family: Proposal) -> tuple[bool, float, float]:
    """Whole patterns come before their parts, and usual selections and short relations before others."""
    assert family.pattern
    selection = family.pattern.selection
    return bool(family.fixed), selection.cost // 2, family.pattern.cost - selection.cost


def other_families(base: ClauseBase, examples: int, suggested: list[Proposal]) -> list[Proposal]:
    """The other whole patterns that the given examples leave standing, the largest first."""
    standing = base.possible | (base.refuted_by >= examples)
    taken = {family.pattern for family in suggested if not family.fixed}
    families = [
        Proposal(np.unique(pattern.literals), 0, pattern)
        for pattern in base.bias.relation_patterns
        if pattern not in taken and pattern.selection.shape != "stencil" and standing[pattern.literals].all()
    ]
    return sorted(families, key=lambda family: -len(family.literals))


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

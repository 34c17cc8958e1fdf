"""State a transitive rule for consecutive cells only, as a modeller would."""

import numpy as np

from conacq.solving.cpsat import Failure
from conacq.solving.search import Search
from conacq.version_space.bias import Bias, Proposal
from hybrid.hypotheses.hypothesis import Hypothesis

_EFFORT = 0.2


def as_chain(bias: Bias, rule: Proposal) -> Proposal:
    """A rule on any two cells of a line, or the same rule on cells at one lag if that entails it."""
    if rule.pattern is None or rule.pattern.selection.shape != "pairs" or rule.fixed:
        return rule
    stencils = (each for each in bias.patterns if each.selection.shape == "stencil")
    inside = [each for each in stencils if np.isin(each.literals, rule.literals).all()]
    if not inside:
        return rule
    pattern = max(inside, key=lambda each: len(each.literals))
    chain = Proposal(np.unique(pattern.literals), rule.bound, pattern)
    search = Search(bias.problem.cells, Hypothesis(bias, [chain]).constraints)
    others = np.setdiff1d(rule.literals, chain.literals).tolist()
    search.violate(bias.constraint(each, rule.bound) for each in others)
    return chain if search.solve(effort=_EFFORT) is Failure.INFEASIBLE else rule

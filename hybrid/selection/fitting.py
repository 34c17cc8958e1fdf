"""Fit the candidates that are too many to list, for the rejections that nothing simple explains."""

import numpy as np

from conacq.formulas.term import Ints
from conacq.kinds.kind import Answers, Family
from conacq.solving.cpsat import check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis

_MOST_EXAMPLES = 600  # of each label, the latest


def refit(base: ClauseBase, hypothesis: Hypothesis, rejected: Ints, rng: np.random.Generator) -> None:
    """Replace the fitted candidates of a clause base by new ones, and those that a hypothesis uses."""
    bias, problem = base.bias, base.bias.problem
    used = (
        each
        for each in bias.patterns
        if each.literals[0] >= bias.listed and hypothesis.flags[each.literals].any()
    )
    families = list(dict.fromkeys(each.source for each in used if isinstance(each.source, Family)))
    accepted = np.flatnonzero(base.labels)
    examples = Answers(base.stack(accepted[-_MOST_EXAMPLES:]), base.stack(rejected[-_MOST_EXAMPLES:]), rng)
    for kind in problem.kinds:
        check_deadline()
        families += kind.fitted(problem, examples)
    base.refit(bias.with_fitted(families))

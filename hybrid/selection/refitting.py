"""Give a bias the candidates that are too many to list."""

from collections.abc import Sequence

import numpy as np

from conacq.formulas.term import Ints
from conacq.kinds.kind import Answers, Family
from conacq.solving.cpsat import check_deadline
from conacq.version_space.clause_base import ClauseBase
from hybrid.hypotheses.hypothesis import Hypothesis

MOST_EXAMPLES = 600  # of each label, the latest, that a fit sees


def refit(
    base: ClauseBase,
    hypothesis: Hypothesis,
    rejected: Ints,
    rng: np.random.Generator,
    found: Sequence[Family] = (),
) -> None:
    """Fit the candidates that are too many to list. They replace the earlier ones that a hypothesis lacks."""
    bias, problem = base.bias, base.bias.problem
    if problem.scopes is not None:  # A fit could reach outside those.
        return
    fitted = (each for each in bias.patterns if each.literals[0] >= bias.listed)
    used = dict.fromkeys(each.source for each in fitted if hypothesis.flags[each.literals].any())
    families = [source for source in dict.fromkeys([*used, *found]) if isinstance(source, Family)]
    accepted = np.flatnonzero(base.labels)
    examples = Answers(base.stack(accepted[-MOST_EXAMPLES:]), base.stack(rejected[-MOST_EXAMPLES:]), rng)
    for kind in problem.kinds:
        check_deadline()
        families += kind.fitted(problem, examples)
    base.refit(bias.with_fitted(families))

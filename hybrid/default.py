"""The default method."""

from dataclasses import dataclass, replace

import numpy as np

from conacq.version_space.clause_base import ClauseBase
from hybrid.loop import RuleLearner
from hybrid.method import Learner, Settings
from hybrid.parameters import Parameters
from hybrid.relations.learner import RelationLearner


@dataclass(frozen=True)
class Hybrid(Parameters):
    """Propose families from the examples, probe them, and learn the rest. See `Parameters` for the fields."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        """A language of relations alone is small enough for a learner that decides every candidate."""
        if not base.bias.problem.broad and not base.bias.bounds and settings.audit is None:
            return RelationLearner(base, settings, self)
        # With gaps in a domain, an oracle may see that a half-filled sum cannot be met, which no bound says.
        if any(not each.named and np.ptp(each.codes) >= len(each.codes) for each in base.bias.problem.arrays):
            settings = replace(settings, partial=False)
        return RuleLearner(base, settings, self)

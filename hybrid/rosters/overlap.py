"""How much of a rule's evidence is its own, and not that of other rules which nearly imply it."""

from collections.abc import Collection
from functools import cache

import numpy as np

from conacq.formulas.term import Bools
from conacq.rosters.forms.form import Form
from conacq.rosters.history import History

_CELLS = 1_200_000  # in all the changed copies of a period
_MOST_COPIES = 2000
_STRETCHES = (1, 1, 2, 3, 4, 7)  # days


class Overlap:
    """Judges rules on copies of the last period, in each of which two people trade a stretch of days."""

    def __init__(self, history: History) -> None:
        rng, self._period, self._values = np.random.default_rng(0), history.periods[-1], history.solutions[-1]
        grid, is_fact = self._period.arrays[0].grid, np.isin(self._values, list(self._period.reserved))
        copies = np.tile(self._values, (min(_CELLS // len(self._values), _MOST_COPIES), 1))
        for copy in copies:
            start = rng.integers(grid.shape[1])
            cells = grid[rng.integers(len(grid), size=2), start : start + rng.choice(_STRETCHES)]
            cells = cells[:, ~is_fact[cells].any(axis=0)]
            copy[cells] = copy[cells[::-1]]
        self._copies = copies[(copies != self._values).any(axis=1)]
        self._breaking = cache(self._broken)

    def _broken(self, form: Form) -> Bools:
        rule = self._period.rule(form)
        return np.asarray((rule.violations(self._copies) & ~rule.violations(self._values)).any(axis=-1))

    def own_share(self, rule: Form, others: Collection[Form]) -> float:
        """How often the trades that keep the `others` break a rule, against how often all trades do."""
        if not len(self._copies):
            return 1
        broken = self._breaking(rule)
        allowed = ~np.any([np.zeros_like(broken), *map(self._breaking, others)], axis=0)
        return min(float((broken[allowed].sum() + 0.5) / (allowed.sum() * broken.mean() + 0.5)), 1)

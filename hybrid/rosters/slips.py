"""Tell the exceptions that slips explain from those of a mere habit."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from conacq.rosters.forms.form import Form
from conacq.rosters.history import History
from hybrid.rosters.finding import PARAMETERS, Finding

_TRIAL_RATE = 0.02  # trades for each cell, in the copy of the history on which their effect is measured
_MOST_RATE = 0.015
_STRONG = 10  # nats that a rule must gain to tell how many trades there were
_HABITS = 0.2  # the share of such rules that are taken to be habits
_FEW = 2  # exceptions that any history may have
_CLIFF = 10  # nats that each of those needs, and more if the rule is unusual


class Slips:
    """A slip is a shift that two people traded. How many there were is what best explains the `findings`.

    Trades break all rules alike. So where strong rules have no exception, those of another are no slips.
    """

    def __init__(self, history: History, findings: Iterable[Finding]) -> None:
        cells = int(history.present.sum())
        self._history, self._trials = history, max(int(_TRIAL_RATE * cells), 10)
        self._traded, self._counts = history.traded(self._trials), cache(self._broken)
        strong = [each for each in findings if each.gain_with_slips > _STRONG]
        counts = np.array([each.exceptions for each in strong])
        rates, nats = np.array(list(map(self._rate, strong))), np.array([each.nats for each in strong])
        orderings = np.array([math.lgamma(count + 1) for count in counts])

        def likelihood(trades: float) -> float:
            poisson = np.exp(counts * np.log(trades * rates) - trades * rates - orderings)
            return float(np.log((1 - _HABITS) * poisson + _HABITS / nats).sum()) - math.log1p(trades)

        self.trades = max(np.geomspace(0.1, max(_MOST_RATE * cells, 1), 30).tolist(), key=likelihood)

    def _broken(self, rule: Form) -> tuple[int, int]:
        return int((~self._history.kept(rule)).sum()), int((~self._traded.kept(rule)).sum())

    def _rate(self, finding: Finding) -> float:
        """The exceptions that one trade makes. One exception may break several cases, as windows overlap."""
        before, after = self._counts(finding.rule)
        per_case = finding.exceptions / before if before and finding.exceptions else 1
        return max(after - before, 0.5) / self._trials * per_case

    def judged(self, finding: Finding) -> Finding:
        """The finding, marked if slips explain its exceptions."""
        count = finding.exceptions
        if not count or (count <= _FEW and finding.nats >= count * _CLIFF * (1 + max(finding.cost, 0))):
            return finding._replace(slipped=bool(count))
        if self.trades < 1:
            return finding
        expected = self.trades * self._rate(finding)
        return finding._replace(slipped=count <= expected + PARAMETERS.slip_spread * math.sqrt(expected))

"""The kinds of constraint. All that is particular to a kind is in its module, which is registered here."""

from conacq.kinds import counts, lags, runs, sums
from conacq.kinds.bound import Global
from conacq.kinds.measure import Measure

# By the name that a language gives them. Relations and their cliques, the AllDifferents, need no name there.
KINDS: dict[str, tuple[Measure, ...]] = {
    "Sum": (sums.Sum(),),
    "Count": (counts.Count(),),
    "Lag": (lags.Lag(),),
    "Run": runs.RUNS,
}

GLOBALS = {each.name: each for measures in KINDS.values() for each in measures if isinstance(each, Global)}

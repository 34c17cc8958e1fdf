"""The kinds of constraint. All that is particular to a kind is in its module, which is registered here."""

from conacq.kinds import (
    balances,
    circuits,
    clues,
    combinations,
    counts,
    distances,
    extremes,
    lags,
    loads,
    occurrences,
    repeats,
    runs,
    slice_pairs,
    sums,
    tasks,
    triples,
    weighted_sums,
    windows,
)
from conacq.kinds.bound import Global
from conacq.kinds.measure import Measure
from conacq.kinds.objectives import Objective

# By the name that a language gives them. Relations and their cliques, the AllDifferents, need no name there.
KINDS: dict[str, tuple[Measure, ...]] = {
    "Window": windows.WINDOWS,
    "Lag": lags.LAGS,
    "Distance": distances.DISTANCES,
    "Sum": (sums.Sum(),),
    "WeightedSum": (weighted_sums.WeightedSum(),),
    "Balance": balances.BALANCES,
    "Count": (counts.Count(),),
    "Load": loads.LOADS,
    "Run": runs.RUNS,
    "Occurrence": occurrences.OCCURRENCES,
    "Combination": combinations.COMBINATIONS,
    "Task": tasks.TASKS,
    "Repeat": repeats.REPEATS,
    "SlicePair": slice_pairs.SLICE_PAIRS,
    "Circuit": (circuits.Circuit(),),
    "Extreme": extremes.EXTREMES,
    "Clue": clues.CLUES,
    "Triple": (triples.NotAllEqual(),),
}

GLOBALS = {each.name: each for measures in KINDS.values() for each in measures if isinstance(each, Global)}

_TOTALS = ("Sum", "WeightedSum", "Count", "Load", "Cost", "Distinct", "Maximum", "Minimum", "Makespan")
KINDS["Objective"] = tuple(Objective(GLOBALS[name]) for name in _TOTALS)

"""The kinds of rule. Each is defined in the module of its topic, and registered here."""

from conacq.kinds.arithmetic import BALANCES, CLUES, DISTANCES, LAGS, TRIPLES, WINDOWS
from conacq.kinds.combinations import COMBINATIONS
from conacq.kinds.kind import Kind
from conacq.kinds.repeats import CIRCUIT, DISTINCT, REPEATS
from conacq.kinds.sequences import OCCURRENCES, RUNS
from conacq.kinds.slice_pairs import SLICE_PAIRS
from conacq.kinds.tasks import TASKS
from conacq.kinds.totals import COUNT, COUNT_OF_SETS, EXTREMES, LOADS, SUM, WEIGHTED_SUM, held_by_cell

TOTALS = (SUM, WEIGHTED_SUM, COUNT, COUNT_OF_SETS, *LOADS, DISTINCT, *EXTREMES)
# The kinds by the word that a language has for them.
KINDS: dict[str, tuple[Kind, ...]] = {
    "Window": WINDOWS,
    "Lag": LAGS,
    "Distance": DISTANCES,
    "Sum": (SUM,),
    "WeightedSum": (WEIGHTED_SUM,),
    "Balance": BALANCES,
    "Count": (COUNT, COUNT_OF_SETS),
    "Load": LOADS,
    "Run": RUNS,
    "Occurrence": OCCURRENCES,
    "Combination": COMBINATIONS,
    "Task": TASKS,
    "Repeat": REPEATS,
    "SlicePair": SLICE_PAIRS,
    "Circuit": (CIRCUIT,),
    "Extreme": EXTREMES,
    "Clue": CLUES,
    "Triple": TRIPLES,
    "Objective": tuple(held_by_cell(kind) for kind in TOTALS if kind is not COUNT_OF_SETS),
}

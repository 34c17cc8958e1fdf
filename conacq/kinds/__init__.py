"""The kinds of rule. All that is particular to a kind is in its module, which is registered here."""

from conacq.kinds.all_different import AllDifferent
from conacq.kinds.balances import Balance
from conacq.kinds.circuits import Circuit
from conacq.kinds.clues import Clue, NegativeClue
from conacq.kinds.combinations import Excludes, ExcludesOne, ExcludesThree, Requires, ThenAtLeast, ThenAtMost
from conacq.kinds.counts import Count
from conacq.kinds.distances import Distance, Gap, Leap, Skip, Slope
from conacq.kinds.extremes import Makespan, Maximum, Minimum
from conacq.kinds.kind import Kind
from conacq.kinds.lags import Lag, Precedence
from conacq.kinds.loads import Cost, Load
from conacq.kinds.measured_cells import MeasuredCell
from conacq.kinds.occurrences import Changes, GroupsHolding, Successions
from conacq.kinds.repeats import AllDifferentExcept, DifferentPairs, Distinct
from conacq.kinds.runs import LongestRun, ShortestInnerRun, ShortestRun
from conacq.kinds.slice_pairs import Agreement, LexLess, LexLessEq, ScalarProduct
from conacq.kinds.sums import Sum
from conacq.kinds.tasks import NoOverlap, NoOverlap2D, PeakLoad
from conacq.kinds.triples import NotAllEqual
from conacq.kinds.weighted_sums import WeightedSum
from conacq.kinds.windows import End, Window

ALL_DIFFERENT = AllDifferent()  # It is learned from the relations, and so needs no word in a language.
TOTALS = (Sum(), WeightedSum(), Count(), Load(), Cost(), Distinct(), Maximum(), Minimum(), Makespan())
# The kinds by the word that a language has for them.
KINDS: dict[str, tuple[Kind, ...]] = {
    "Window": (Window(), End()),
    "Lag": (Lag(), Precedence()),
    "Distance": (Distance(), Gap(), Leap(), Skip(), Slope()),
    "Sum": (Sum(),),
    "WeightedSum": (WeightedSum(),),
    "Balance": (Balance(),),
    "Count": (Count(),),
    "Load": (Load(), Cost()),
    "Run": (LongestRun(), ShortestRun(), ShortestInnerRun()),
    "Occurrence": (Changes(), Successions(), GroupsHolding()),
    "Combination": (Excludes(), ExcludesThree(), Requires(), ExcludesOne(), ThenAtMost(), ThenAtLeast()),
    "Task": (NoOverlap(), NoOverlap2D(), PeakLoad()),
    "Repeat": (AllDifferentExcept(), DifferentPairs(), Distinct()),
    "SlicePair": (Agreement(), ScalarProduct(), LexLessEq(), LexLess()),
    "Circuit": (Circuit(),),
    "Extreme": (Maximum(), Minimum(), Makespan()),
    "Clue": (Clue(), NegativeClue()),
    "Triple": (NotAllEqual(),),
    "Objective": tuple(map(MeasuredCell, TOTALS)),
}

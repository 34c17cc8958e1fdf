"""What stands in for a method when there is no oracle, and for the questions that a stopped run left out."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from conacq.problems.expression import Ints
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from conacq.version_space.clause_base import ClauseBase
from conacq.version_space.space import space_over
from hybrid.method import Conclusion, Learner, Questions, Settings
from hybrid.selection.passive import Generaliser

_MOST_FOR_BACKBONE = 500  # open literals; with more, the examples are taken not to have converged
_SECONDS_AFTER_A_STOP = 3


@dataclass(frozen=True)
class _Silent:
    outcome: Conclusion

    def questions(self) -> Questions:
        yield from ()

    def conclusion(self) -> Conclusion:
        return self.outcome


class Passive:
    """It asks nothing, and concludes the model that generalises from the examples."""

    def start(self, base: ClauseBase, settings: Settings) -> Learner:
        nothing = np.zeros(base.bias.size, dtype=bool)
        opened = base.possible & ~base.bias.rules.closure(base.confirmed)
        if opened.sum() <= _MOST_FOR_BACKBONE and space_over(base, []).converged:
            return _Silent(Conclusion(base.possible, nothing, nothing, True))
        generaliser, notes = Generaliser(base, np.random.default_rng(settings.seed)), []
        try:
            generaliser.run()
        except OutOfTime:
            notes.append("The time limit was reached before all the proposed rules were tried.")
        return _Silent(
            Conclusion(base.confirmed, nothing, nothing, False, (), tuple(notes), generaliser.kept)
        )


def suggested_rules(examples: ClauseBase, seed: int, until: float) -> list[Ints]:
    """The literals of each rule that generalises from some examples, as far as a short time allows."""
    rules: list[Ints] = []
    with suppress(OutOfTime), deadline(min(until, time.monotonic() + _SECONDS_AFTER_A_STOP)):
        check_deadline()
        generaliser = Generaliser(examples, np.random.default_rng(seed))
        rules = generaliser.rules
        generaliser.run()
    return rules

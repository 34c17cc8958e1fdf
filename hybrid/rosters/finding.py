"""A roster rule that the history keeps, or nearly keeps, with the evidence for it."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from conacq.formulas.term import Ints
from conacq.rosters.forms.cover import Cover
from conacq.rosters.forms.form import Form
from hybrid.parameters import RosterParameters

PARAMETERS = RosterParameters()
Surprise = Callable[[Ints, int], float]  # that some values keep a bound, in nats


class Finding(NamedTuple):
    """`nats` is the surprise that the history keeps the rule, and `cost` the length of its description.

    If it is `slipped`, slips explain its exceptions, so these cost only what their rate does.
    """

    rule: Form
    nats: float
    cost: float
    exceptions: int = 0
    slipped: bool = False

    @property
    def gain(self) -> float:
        """How much shorter the history's description is with the rule."""
        each = PARAMETERS.exception_cost
        if self.slipped and self.exceptions:
            each = min(each, 1 + math.log(max(self.nats / self.exceptions, 1)))
        return self.nats - self.cost - each * self.exceptions

    @property
    def gain_with_slips(self) -> float:
        """The same if slips explained its exceptions."""
        return self._replace(slipped=True).gain

    @property
    def is_least_cover(self) -> bool:
        """Whether it is of the one form that nearly every team has a rule of."""
        return isinstance(self.rule, Cover) and self.rule.is_least

    @property
    def promise(self) -> float:
        """How worthwhile it is to ask a person about it."""
        return self.nats if self.is_least_cover else self.gain

    @property
    def is_significant(self) -> bool:
        """Whether it has the evidence for a rule."""
        return self.gain > PARAMETERS.margin


class Extreme(NamedTuple):
    """A bound on some values, the surprise that they keep it, and how many do not."""

    bound: int
    nats: float
    exceptions: int


def extreme(values: Ints, side: int, bound: int, surprise: Surprise) -> Extreme:
    """How some values keep a bound on one side."""
    inside = values[side * values <= side * bound]
    return Extreme(bound, surprise(inside, bound), len(values) - len(inside))


def ends(
    values: Ints, side: int, surprise: Surprise, share: float = PARAMETERS.slip_share
) -> Iterator[Extreme]:
    """The tightest bound that all the values keep, and then each that all but a few keep."""
    for bound in (side * np.unique(side * values)[::-1]).tolist():
        if (side * values > side * bound).sum() > share * len(values) + 1:
            break
        yield extreme(values, side, bound, surprise)

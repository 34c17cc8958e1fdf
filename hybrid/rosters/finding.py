"""A roster rule that the history keeps, or nearly keeps, with the evidence for it."""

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
    """`nats` is the surprise that the history keeps the rule, and `cost` the length of its description."""

    rule: Form
    nats: float
    cost: float
    exceptions: int = 0

    @property
    def gain(self) -> float:
        """How much shorter the history's description is with the rule."""
        return self.nats - self.cost - PARAMETERS.exception_cost * self.exceptions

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


def ends(values: Ints, side: int, surprise: Surprise) -> Iterator[Extreme]:
    """The tightest bound that all the values keep, and the most surprising one that all but a few keep."""
    found = []
    for bound in (side * np.unique(side * values)[::-1]).tolist():
        inside = side * values <= side * bound
        if (~inside).sum() > PARAMETERS.exception_share * len(values) + 1:
            break
        found.append(Extreme(bound, surprise(values[inside], bound), int((~inside).sum())))
    yield from found[:1]
    yield from sorted(found[1:], key=lambda end: PARAMETERS.exception_cost * end.exceptions - end.nats)[:1]

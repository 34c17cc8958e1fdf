"""A roster rule that the history keeps, or nearly keeps, with the evidence for it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from conacq.kinds.measure import UPPER
from conacq.problems.expression import Ints
from conacq.rosters.kinds import AnyRule, Cover
from hybrid.parameters import RosterParameters

PARAMETERS = RosterParameters()


class Proposal(NamedTuple):
    """`nats` is the surprise that the history keeps the rule, and `cost` the length of its description."""

    rule: AnyRule
    nats: float
    cost: float
    exceptions: int = 0

    @property
    def gain(self) -> float:
        return self.nats - self.cost - PARAMETERS.exception_cost * self.exceptions

    @property
    def is_least_cover(self) -> bool:
        return isinstance(self.rule, Cover) and self.rule.is_least

    @property
    def promise(self) -> float:
        """How worthwhile it is to ask a person about it."""
        return self.nats if self.is_least_cover else self.gain

    @property
    def is_significant(self) -> bool:
        return self.gain > PARAMETERS.margin


class End(NamedTuple):
    bound: int
    nats: float
    exceptions: int


def ends(values: Ints, side: int, surprise: Callable[[Ints, int], float]) -> Iterator[End]:
    """The tightest bound that all the values keep, and the most surprising one that all but a few keep."""
    found = []
    for bound in (side * np.unique(side * values)[::-1]).tolist():
        inside = values <= bound if side == UPPER else values >= bound
        if (~inside).sum() > PARAMETERS.exception_share * len(values) + 1:
            break
        found.append(End(bound, surprise(values[inside], bound), int((~inside).sum())))
    yield from found[:1]
    yield from sorted(found[1:], key=lambda end: PARAMETERS.exception_cost * end.exceptions - end.nats)[:1]

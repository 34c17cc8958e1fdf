"""The options of a run, checked once."""

import math
import time
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from conacq.errors import InputError
from conacq.files.origins import Source
from conacq.model import Model
from conacq.problems.variables import at_least
from hybrid.default import Hybrid
from hybrid.method import Method
from hybrid.parameters import Parameters
from hybrid.passive import Passive
from hybrid.published import Balafas, MQuAcq2, PassiveActive, QuAcq

METHODS: dict[str, type[Method]] = {
    "hybrid": Hybrid,
    "balafas": Balafas,
    "mquacq2": MQuAcq2,
    "passive-active": PassiveActive,
    "quacq": QuAcq,
}

_SOLUTIONS_A_SLIP, _MOST_SLIPS = 20, 5


@dataclass(frozen=True)
class Options:
    """`acquire` describes the fields. The oracle is `source`, and the time limit counts from `started`."""

    partial: bool = False
    exhaustive: bool = False
    careful: bool = False
    max_queries: int | None = None
    time_limit: float | None = None
    max_cells: int | None = None
    tolerance: float | None = None
    seed: int = 0
    method: str | Method = "hybrid"
    audit: int | None = None
    jobs: int = 1
    source: Source | None = None
    earlier: Model | None = None
    started: float = field(default_factory=lambda: time.monotonic())

    def __post_init__(self) -> None:
        at_least(0, seed=self.seed)
        at_least(1, jobs=self.jobs)
        for name, least in {"audit": 0, "max_queries": 0, "max_cells": 1}.items():
            if getattr(self, name) is not None:
                at_least(least, **{name: getattr(self, name)})
        for name in ("partial", "exhaustive", "careful"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and self.time_limit >= 0):
            raise InputError(f"time_limit must be a number of seconds, not {self.time_limit!r}")
        amount = 0 if self.tolerance is None else self.tolerance
        if isinstance(amount, bool) or not (
            isinstance(amount, Real) and amount >= 0 and (amount < 1 or amount % 1 == 0)
        ):
            raise InputError(f"the tolerance must be a count of solutions or a share below 1, not {amount!r}")
        if self.earlier is not None and not isinstance(self.earlier, Model):
            raise InputError(f"`earlier` must be a Model, not a {type(self.earlier).__name__}")
        is_named = isinstance(self.method, str) and self.method in METHODS
        if not is_named and (isinstance(self.method, type) or not hasattr(self.method, "start")):
            raise InputError(f"the method must be one of {', '.join(METHODS)}, not {self.method!r}")

    @property
    def deadline(self) -> float:
        """The value of `time.monotonic` at which the run stops."""
        return math.inf if self.time_limit is None else self.started + self.time_limit

    @property
    def chosen(self) -> Method:
        """The method itself, if it was given by its name."""
        return METHODS[self.method]() if isinstance(self.method, str) else self.method

    @property
    def parameters(self) -> Parameters:
        """The parameters by which examples are judged. A published method takes the default ones."""
        if isinstance(chosen := self.chosen, Passive):
            return chosen.parameters
        return chosen if isinstance(chosen, Parameters) else Parameters()

    def faulty(self, solutions: int) -> int:
        """How many of some solutions may be faulty. By default a few may, as slips."""
        if self.tolerance is None:
            return min(solutions // _SOLUTIONS_A_SLIP, _MOST_SLIPS)
        return int(self.tolerance if self.tolerance >= 1 else self.tolerance * solutions + 1e-9)

"""Check the arguments of an interview."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from conacq.errors import InputError
from conacq.problems.variables import at_least
from conacq.rules.problem import Problem
from hybrid.default import Hybrid
from hybrid.examples_alone import Passive
from hybrid.interview.evidence import Given
from hybrid.method import Method
from hybrid.parameters import Parameters
from hybrid.published import Balafas, MQuAcq2, PassiveActive, QuAcq

METHODS: dict[str, type[Method]] = {
    "hybrid": Hybrid,
    "balafas": Balafas,
    "mquacq2": MQuAcq2,
    "passive-active": PassiveActive,
    "quacq": QuAcq,
}


def check(max_queries: Any, time_limit: Any, max_cells: Any, tolerance: Any, seed: Any, audit: Any) -> None:
    at_least(
        0,
        seed=seed,
        audit=0 if audit is None else audit,
        max_queries=0 if max_queries is None else max_queries,
    )
    at_least(1, max_cells=1 if max_cells is None else max_cells)
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise InputError(f"time_limit must be a number of seconds, not {time_limit!r}")
    amount = float(tolerance) if isinstance(tolerance, Real) and not isinstance(tolerance, bool) else -1.0
    if not (0 <= amount < 1 or (amount >= 1 and amount.is_integer())):
        raise InputError(f"the tolerance must be a count of solutions or a share below 1, not {tolerance!r}")


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {value!r}")


def method(choice: str | Method) -> Method:
    if isinstance(choice, str) and choice in METHODS:
        return METHODS[choice]()
    if isinstance(choice, str | type) or not hasattr(choice, "start"):
        raise InputError(f"the method must be one of {', '.join(METHODS)}, not {choice!r}")
    return choice


def passive(choice: str | Method) -> Method:
    """What stands in for a method when there is no oracle."""
    if not isinstance(chosen := method(choice), Hybrid):
        raise InputError("this method needs an oracle; only the default method learns from examples alone")
    return Passive(chosen)


def parameters(chosen: Method) -> Parameters:
    """The parameters by which examples are judged. A published method takes the default ones."""
    if isinstance(chosen, Passive):
        return chosen.parameters
    return chosen if isinstance(chosen, Parameters) else Parameters()


def examples(problem: Problem, assignments: Any, valid: bool) -> Iterator[Given]:
    kind = "solution" if valid else "non-solution"
    if isinstance(assignments, Mapping) and all(isinstance(each, Mapping) for each in assignments.values()):
        named: Iterable[tuple[object, Any]] = assignments.items()
    elif isinstance(assignments, Iterable) and not isinstance(assignments, Mapping | str):
        named = ((f"{kind} {number}", each) for number, each in enumerate(assignments, 1))
    else:
        raise InputError(f"give the {kind}s as a list of assignments, not as a {type(assignments).__name__}")
    for source, assignment in named:
        try:
            yield Given(problem.encode(assignment), valid, str(source))
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

"""Run CP-SAT reproducibly and interruptibly, and keep deadlines."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from numbers import Real
from typing import Any

from ortools.sat.python import cp_model

from conacq.errors import InputError

# The parameters for an easy search, in which preparing would take longer than solving.
UNPREPARED = {
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "linearization_level": 0,
    # Without presolve, OR-Tools 9.15 can misload a reified x == y by value, and then aborts the process.
    "max_domain_size_when_encoding_eq_neq_constraints": 0,
}
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


class OutOfTime(Exception):
    """The moment set by `deadline` has passed."""


class Failure(Enum):
    """Why a search gave no assignment. Only `INFEASIBLE` is a proof."""

    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


@contextmanager
def deadline(moment: float) -> Iterator[None]:
    """Make every search inside raise `OutOfTime` once `time.monotonic` passes `moment`."""
    token = _deadline.set(moment)
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def time_limited(seconds: float | None) -> Iterator[None]:
    """A `deadline` that a user set, which raises `TimeoutError`."""
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise InputError(f"time_limit must be a number of seconds, not {seconds!r}")
    try:
        with deadline(math.inf if seconds is None else time.monotonic() + seconds):
            yield
    except OutOfTime:
        raise TimeoutError(f"no solution was found in {seconds:g} s, but there may be one") from None


@contextmanager
def cancellable(event: threading.Event) -> Iterator[None]:
    """Within the block, the deadline has passed as soon as another thread sets the event."""
    token = _cancel.set(event)
    try:
        yield
    finally:
        _cancel.reset(token)


def check_deadline() -> None:
    """Raise `OutOfTime` if the deadline has passed."""
    if (event := _cancel.get()) and event.is_set():
        raise OutOfTime
    if time.monotonic() >= _deadline.get():
        raise OutOfTime


def run(model: cp_model.CpModel, **parameters: Any) -> tuple[cp_model.CpSolver, Failure | bool]:
    """The solver after a search on one worker, and whether its solution is optimal if it has one."""
    check_deadline()
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_time_in_seconds = max(_deadline.get() - time.monotonic(), 0)
    solver.parameters.catch_sigint_signal = False  # CP-SAT would turn Ctrl-C into UNKNOWN
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    # The search runs on another thread, so that this one is free to take a KeyboardInterrupt.
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(solver.solve, model)
        try:
            while (event := _cancel.get()) and wait([running], timeout=0.1).not_done:
                if event.is_set():
                    raise OutOfTime
            status = running.result()
        finally:
            while not running.done():
                solver.stop_search()
                wait([running], timeout=0.05)
    if status == cp_model.MODEL_INVALID:
        if "overflow" in (reason := model.validate()):
            raise InputError(
                "the rules have more large products or sums than the solver can hold in 64 bits; "
                "state the values in larger units, so that the numbers are smaller"
            )
        raise RuntimeError(f"CP-SAT refused the model: {reason}")
    if status == cp_model.UNKNOWN:
        check_deadline()
        return solver, Failure.UNKNOWN
    return solver, Failure.INFEASIBLE if status == cp_model.INFEASIBLE else status == cp_model.OPTIMAL

"""Turn the signals that end a run into exceptions, so that the run can save its model and stop its oracle."""

import math
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LONGEST_ALARM = 10**8  # seconds; the system's timer refuses much more


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, a request to terminate, or a closed terminal."""

    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `Interrupted` on an ending signal, unless it is ignored, as under nohup."""
    caught: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        caught.append(number)
        raise Interrupted(number)

    try:
        with _handling([each for each in ENDING if signal.getsignal(each) != signal.SIG_IGN], interrupt):
            yield
    except Exception:
        if caught:  # an import that is cut short turns the interruption into some other error
            raise Interrupted(caught[0]) from None
        raise


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Raise `OutOfTime` in the block when `time.monotonic()` reaches the deadline."""
    from conacq.solving.cpsat import OutOfTime  # The library is slow to import, and --help needs none of it.

    def expire(_number: int, _: FrameType | None) -> None:
        raise OutOfTime

    if deadline == math.inf:
        yield
        return
    with _handling([signal.SIGALRM], expire):
        try:
            signal.setitimer(signal.ITIMER_REAL, min(max(deadline - time.monotonic(), 1e-6), LONGEST_ALARM))
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Put signals off until the end of a short block that must not be left half done."""
    caught: list[int] = []
    try:
        with _handling([*ENDING, signal.SIGALRM], lambda number, _: caught.append(number)):
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)

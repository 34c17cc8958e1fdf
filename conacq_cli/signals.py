"""Turn the signals that end a run into exceptions, so that the run can save its model and stop its oracle."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

ENDING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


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
        if caught:  # An import that is cut short turns the interruption into some other error.
            raise Interrupted(caught[0]) from None
        raise


@contextmanager
def undisturbed() -> Iterator[None]:
    """Put signals off until the end of a short block that must not be left half done."""
    caught: list[int] = []
    try:
        with _handling(ENDING, lambda number, _: caught.append(number)):
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
        numbers = ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)

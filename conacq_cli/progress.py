"""Show on standard error that a run is going on."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import hybrid
from conacq.problems.places import counted
from conacq_cli.terminal import remark, screen

SPINNER_SECONDS = 0.1
LOG_SECONDS = 5


@contextmanager
def progress() -> Iterator[Callable[[hybrid.Interview], None]]:
    """Yield a function to call after each answer. A terminal gets a spinner, and a log a few lines."""
    console = screen()
    next_update = time.monotonic()

    def show(interview: hybrid.Interview) -> None:
        nonlocal next_update
        if time.monotonic() >= next_update:
            text = f"Question {interview.queries:,}: {counted(interview.open_candidates, 'candidate')} open"
            spinner.update(text) if console.is_terminal else remark(text)
            next_update = time.monotonic() + (SPINNER_SECONDS if console.is_terminal else LOG_SECONDS)

    with console.status("Learning") as spinner:
        yield show


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


@contextmanager
def reasons() -> Iterator[None]:
    """Show the learner's reason for each question."""
    logger, handler = logging.getLogger(hybrid.__name__), _Remarks()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)

"""Show on standard error that a run is going on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import hybrid
from conacq_cli.terminal import counted, remark, screen

LOG_SECONDS = 5


@contextmanager
def progress() -> Iterator[Callable[[hybrid.Interview], None]]:
    """Yield a function to call after each answer. A terminal gets a spinner, and a log a few lines."""
    console = screen()
    next_line = time.monotonic()

    def show(interview: hybrid.Interview) -> None:
        nonlocal next_line
        text = f"Question {interview.queries:,}: {counted(interview.open_candidates, 'candidate')} open"
        if console.is_terminal:
            spinner.update(text)
        elif time.monotonic() >= next_line:
            remark(text)
            next_line = time.monotonic() + LOG_SECONDS

    with console.status("Learning") as spinner:
        yield show

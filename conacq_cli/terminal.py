"""Write to the terminal and read from it. Users' text must never act as markup or as a control sequence."""

import logging
import select
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress

from rich.console import Console
from rich.padding import Padding
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn
from rich.text import Text

from conacq import InputError
from conacq.problems.places import one_line
from conacq.solving.cpsat import OutOfTime

_WORDS = {"yes": "y", "no": "n", "undo": "u", "quit": "q", "habit": "h"}
_WIDEST = 76  # columns for a line of keys
_LONGEST_WAIT = 10**8  # seconds; the system refuses much more
_SPINNER_SECONDS, _LOG_SECONDS = 0.1, 5


def say(*lines: str) -> None:
    """Write lines of the result, on standard output."""
    for line in lines:
        print(one_line(line))


def remark(*lines: str) -> None:
    """Write lines about the run, on standard error."""
    with suppress(OSError):  # This keeps the order where both streams go to one place.
        sys.stdout.flush()
    for line in lines:
        print(one_line(line), file=sys.stderr, flush=True)


def _screen() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False)


@contextmanager
def warnings_as_remarks() -> Iterator[None]:
    """Write each of the library's warnings once, when the block has ended well."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    remark(*dict.fromkeys(str(each.message) for each in caught))


@contextmanager
def warnings_at_once() -> Iterator[None]:
    """Write each of the library's warnings as it comes, in a run that may be long."""
    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = lambda message, *_, **__: remark(str(message))
        yield


@contextmanager
def progress(title: str) -> Iterator[Callable[[Callable[[], str]], None]]:
    """Show a spinner and a clock on a terminal. Elsewhere, an update is a line every few seconds.

    An update takes a function, so that a text which will not be shown is not worked out.
    """
    console, due = _screen(), time.monotonic()
    columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
    display = Progress(*columns, console=console, transient=True)
    task = display.add_task(title, total=None)
    show = (lambda text: display.update(task, description=text)) if console.is_terminal else remark

    def update(text: Callable[[], str]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            show(text())
            due = time.monotonic() + (_SPINNER_SECONDS if console.is_terminal else _LOG_SECONDS)

    with display if console.is_terminal else nullcontext():
        yield update


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


REASONS = logging.getLogger("hybrid")  # At the level INFO, it says why each question is asked.
REASONS.addHandler(_Remarks())


class Stop(Exception):
    """The person wants to stop, or their input has ended."""


class Prompt:
    """It waits for no answer past a deadline, but raises `OutOfTime`. `width` is the room for a grid."""

    def __init__(self, deadline: float) -> None:
        self._deadline, self._console = deadline, _screen()
        self.width = self._console.width - 2

    def say(self, text: str) -> None:
        """Write a paragraph."""
        self._console.print(one_line(text), end="\n\n")

    @contextmanager
    def forgiving(self) -> Iterator[None]:
        """Tell the person of a mistake in what they typed, and go on."""
        try:
            yield
        except InputError as error:
            self.say(f"That does not fit: {error}.")

    def key(self, title: str, shown: Iterable[str | Text], question: str, meanings: Mapping[str, str]) -> str:
        """Ask a question, and return one of the keys that have a meaning. ``q`` raises `Stop`."""
        console, meanings = self._console, {**meanings, "q": "stop for now"}
        lines = [""]
        for key, meaning in meanings.items():
            if len(f"{lines[-1]}  {key} = {meaning}  ") > min(console.width, _WIDEST):
                lines.append("")
            lines[-1] += f"  {key} = {meaning}  "
        with _single_keys():
            if title:
                console.rule(title, align="left", style="dim")
            for part in shown:
                text = one_line(part) if isinstance(part, str) else part
                console.print(text and Padding(text, (0, 0, 0, 2), expand=False))
            console.print(f"\n{question}" if title else question, style="bold")
            console.print(*(line.rstrip() for line in lines if line), "> ", sep="\n", end="")
            while (typed := self._typed("q").lower()) not in meanings and _WORDS.get(typed) not in meanings:
                if typed:
                    console.print(f"press one of {' '.join(meanings)}\n> ", end="")
        key = _WORDS.get(typed, typed)
        self.say(meanings[key])
        if key == "q":
            raise Stop
        return key

    def line(self, request: str) -> str:
        """Ask for a line of text, which is empty if the person has nothing to say."""
        self._console.print(f"{one_line(request)} Then press Enter, or Enter alone to go back.\n> ", end="")
        line = self._typed("")
        if not sys.stdin.isatty():
            self._console.print(one_line(line))
        return line

    def _typed(self, at_the_end: str) -> str:
        seconds = max(self._deadline - time.monotonic(), 0)
        if seconds < _LONGEST_WAIT and not select.select([sys.stdin], [], [], seconds)[0]:
            raise OutOfTime
        # A buffer would hide the later lines of a pipe from `select`.
        unbuffered = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        typed = unbuffered.read(4096) if sys.stdin.isatty() else unbuffered.readline()
        return at_the_end if typed in (b"", b"\x04") else typed.decode(errors="replace").strip()


@contextmanager
def _single_keys() -> Iterator[None]:
    """Pass keys on without Enter. Those pressed before the question was shown are dropped."""
    if not sys.stdin.isatty():
        yield
        return
    import termios  # Windows has neither, and needs them only for questions at a terminal.
    import tty

    settings = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSAFLUSH)
        yield
    finally:
        with suppress(termios.error):  # The terminal may have been closed.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, settings)

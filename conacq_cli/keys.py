"""Read a person's keys and lines, from a terminal or from a pipe."""

import os
import sys
import termios
import tty
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from rich.console import Console

_WORDS = {"yes": "y", "no": "n", "undo": "u", "quit": "q", "habit": "h"}
_WIDEST = 76  # columns for a line of keys
STOP = "q"


def read_key(console: Console, meanings: Mapping[str, str]) -> str:
    """Show what the keys mean, and read one. The end of the input means stop."""
    lines = [""]
    for key, meaning in meanings.items():
        entry = f"  {key} = {meaning}  "
        if lines[-1] and len(lines[-1] + entry) > min(console.width, _WIDEST):
            lines.append("")
        lines[-1] += entry
    console.print("\n".join(line.rstrip() for line in lines))
    console.print("> ", end="")
    while (typed := _typed()) is not None:
        if (key := _WORDS.get(typed.lower(), typed.lower())) in meanings:
            return key
        if typed:
            console.print(f"press one of {' '.join(meanings)}\n> ", end="")
    return STOP


def read_line(console: Console, prompt: str) -> str:
    """A line of text, which is empty if the person has nothing to say."""
    console.print(f"{prompt} Then press Enter, or Enter alone to go back.\n> ", end="")
    line = _typed() or ""
    if not sys.stdin.isatty():
        console.print(line)
    return line


def _typed() -> str | None:
    typed = os.read(sys.stdin.fileno(), 4096) if sys.stdin.isatty() else sys.stdin.buffer.readline()
    return None if typed in (b"", b"\x04") else typed.decode(errors="replace").strip()


@contextmanager
def single_keys() -> Iterator[None]:
    """Pass keys on without Enter. Those pressed before the question was shown are dropped."""
    if not sys.stdin.isatty():
        yield
        return
    settings = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSAFLUSH)
        yield
    finally:
        with suppress(termios.error):  # the terminal may have been closed
            termios.tcsetattr(sys.stdin, termios.TCSANOW, settings)

"""A person at the terminal as the oracle."""

import os
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum

from rich.console import Console
from rich.padding import Padding

import hybrid
from conacq import Problem
from conacq.problems.expression import EMPTY
from conacq.problems.instance import Assignment
from conacq_cli import grids
from conacq_cli.signals import undisturbed, until
from conacq_cli.terminal import screen
from conacq_cli.wording import counted

RULES_SHOWN = 5
MOST_MARKED = 4


class Reply(StrEnum):
    """What a key means, as it is echoed."""

    BROKEN = "yes, they break a rule"
    FINE = "no, they are fine"
    UNKNOWN = "don't know"
    UNDO = "undo"
    STOP = "stop for now"


KEYS = {"y": Reply.BROKEN, "n": Reply.FINE, "?": Reply.UNKNOWN, "u": Reply.UNDO, "q": Reply.STOP}
WORDS = {"yes": "y", "no": "n", "undo": "u", "quit": "q"}


def ask_person(interview: hybrid.Interview, problem: Problem, deadline: float | None) -> None:
    """Put questions until none is left or the person stops."""
    console = screen()
    answered: list[Assignment] = []
    while (question := interview.ask()) is not None:
        with _single_keys():
            _show_state(console, interview, again=question in answered)
            _show_question(console, interview, problem, question)
            with until(deadline):
                reply = _read_reply(console)
        if reply is Reply.STOP:
            console.print(reply, end="\n\n")
            return
        with undisturbed():
            echo = _apply(reply, interview)
        answered = answered[:-1] if reply is Reply.UNDO else [*answered, question]
        console.print(echo, end="\n\n")


def _apply(reply: Reply, interview: hybrid.Interview) -> str:
    """Pass a reply on, and say what it did."""
    if reply is Reply.UNDO:
        return "Your last answer is taken back." if interview.undo() else "Nothing to take back."
    interview.skip() if reply is Reply.UNKNOWN else interview.tell(reply is Reply.FINE)
    return reply


def _show_state(console: Console, interview: hybrid.Interview, again: bool) -> None:
    rules = interview.result().model.rules
    title = f"Question {interview.queries + 1}{' (asked again, to be sure)' if again else ''}"
    console.rule(title, align="left", style="dim")
    console.print("Rules so far:" if rules else "No rules so far.")
    for rule in rules[:RULES_SHOWN]:
        console.print(f"  {rule}", no_wrap=True, overflow="ellipsis")
    if len(rules) > RULES_SHOWN:
        console.print(f"  and {len(rules) - RULES_SHOWN:,} more")
    console.print(f"Still open: {counted(interview.open_candidates, 'possible rule')}.", end="\n\n")


def _show_question(
    console: Console, interview: hybrid.Interview, problem: Problem, question: Assignment
) -> None:
    marked = {(name, tuple(indices)) for name, indices in interview.marked()}
    filled = [
        (cell.variable.name, cell.indices)
        for cell, code in zip(problem.cells, problem.encode(question), strict=True)
        if code != EMPTY
    ]
    # A few cells in a large grid are easier to find in brackets.
    brackets = marked or (filled if len(filled) <= MOST_MARKED else [])
    for table in grids.draw(problem, question, brackets, console.width - 2):
        console.print(Padding(table, (0, 0, 1, 2), expand=False))
    console.print("Do the filled cells BREAK a rule?", style="bold", end=" ")
    console.print(f"({grids.EMPTY} is empty{'; look at the [marked] ones first' if marked else ''})")
    entries = [f"{key} = {reply}" for key, reply in KEYS.items()]
    console.print("  " + "    ".join(entries[:2]), "  " + "    ".join(entries[2:]), sep="\n")


def _read_reply(console: Console) -> Reply:
    """One key from a terminal, or one line from anything else. The end of the input means stop."""
    console.print("> ", end="")
    while True:
        typed = os.read(sys.stdin.fileno(), 32) if sys.stdin.isatty() else sys.stdin.buffer.readline()
        if typed in (b"", b"\x04"):
            return Reply.STOP
        word = typed.decode(errors="replace").strip().lower()
        if reply := KEYS.get(WORDS.get(word, word)):
            return reply
        if word:
            console.print(f"press one of {' '.join(KEYS)}\n> ", end="")


@contextmanager
def _single_keys() -> Iterator[None]:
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

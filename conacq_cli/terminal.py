"""Write lines that hold users' text, which must never act as markup or as a control sequence."""

import sys


def plain(text: object) -> str:
    """The text on one line, with anything unprintable spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def remark(line: str) -> None:
    """Write a line on standard error."""
    print(plain(line), file=sys.stderr, flush=True)

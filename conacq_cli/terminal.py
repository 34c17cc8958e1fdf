"""Write lines that hold users' text, which must never act as markup or as a control sequence."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console

from conacq.problems.places import one_line


def say(line: str) -> None:
    """Write a line of the result, on standard output."""
    print(one_line(line))


def remark(line: str) -> None:
    """Write a line about the run, on standard error."""
    with suppress(OSError):  # keep the order where both streams go to one place
        sys.stdout.flush()
    print(one_line(line), file=sys.stderr, flush=True)


def screen() -> Console:
    """Standard error, for drawing on."""
    return Console(stderr=True, markup=False, highlight=False, emoji=False)


@contextmanager
def warnings_as_remarks() -> Iterator[None]:
    """Write each of the library's warnings once, when the block has ended well."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(str(each.message) for each in caught):
        remark(message)

"""A run of ``conacq learn --review``. However it ends, the model so far is saved and shown."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from conacq.files.journal import Journal
from conacq.rules.problem import Problem
from conacq_cli.review.dialogue import Dialogue, Display
from conacq_cli.signals import OutOfTime, undisturbed
from conacq_cli.terminal import remark
from hybrid.review.review import Review
from hybrid.review.subject import R


def deadline_of(options: Mapping[str, Any]) -> float | None:
    return time.monotonic() + options["time_limit"] if "time_limit" in options else None


@contextmanager
def verdicts_in(path: Path, problem: Problem | None) -> Iterator[Journal]:
    with closing(Journal(path, problem, rules_only=True)) as journal:
        held = f", which holds {len(journal.verdicts):,} already" if journal.verdicts else ""
        remark(f"Answers are kept in {path}{held}.")
        yield journal


def converse(
    review: Review[R],
    display: Display[R],
    options: Mapping[str, Any],
    deadline: float | None,
    deliver: Callable[[], int],
) -> bool:
    """Hold the dialogue, and tell whether it came to its end. If it did not, the model is delivered."""
    finished = False
    try:
        finished = Dialogue(review, display, deadline, options.get("max_queries", math.inf)).run()
    except OutOfTime:
        remark("The time limit passed during a question.")
    finally:
        if not finished:
            with undisturbed():
                deliver()
            remark("To go on with the review, run the same command again.")
    return finished

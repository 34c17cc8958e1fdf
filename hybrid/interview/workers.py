"""Put questions to several workers at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed

from conacq.problems.instance import Assignment


def ask_all(
    questions: Sequence[Assignment],
    oracle: Callable[[Assignment], bool],
    executor: Executor | None,
    tell: Callable[[bool, Assignment], None],
) -> None:
    """`tell` each answer as it comes. A worker's error is raised once the others have been heard out."""
    if executor is None:
        for question in questions:
            tell(oracle(question), question)
        return
    untold = {executor.submit(oracle, question): question for question in questions}
    try:
        for future in as_completed(list(untold)):
            if not future.exception():
                tell(future.result(), untold.pop(future))
    finally:
        # After Ctrl-C, the answers that have come are kept, and the others are not waited for.
        for future, question in untold.items():
            if not future.cancel() and future.done() and not future.exception():
                tell(future.result(), question)
    for failed in untold:
        failed.result()

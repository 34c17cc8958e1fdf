"""Put questions to several workers at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed

from conacq.problems.instance import Assignment


def answers(
    questions: Sequence[Assignment], oracle: Callable[[Assignment], bool], executor: Executor | None
) -> Iterator[tuple[Assignment, bool]]:
    """Each question with its answer as it comes. If a worker fails, the others are heard out first."""
    if executor is None:
        yield from ((question, oracle(question)) for question in questions)
        return
    asked, errors = {executor.submit(oracle, question): question for question in questions}, []
    try:
        for future in as_completed(asked):
            if error := future.exception():
                errors.append(error)
            else:
                yield asked[future], future.result()
    finally:
        for future in asked:
            future.cancel()
    if errors:
        raise errors[0]

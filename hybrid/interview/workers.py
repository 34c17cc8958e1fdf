"""Put an interview's questions to several workers at once."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, as_completed

from conacq.problems.instance import Assignment
from hybrid.interview.interview import Interview


def answers_from(
    interview: Interview, oracle: Callable[[Assignment], bool], executor: Executor | None
) -> Iterator[tuple[Assignment, bool]]:
    """Each question with its answer as it comes, which the caller must `tell` before it takes the next.

    If a worker fails, the others are heard out before its error is raised.
    """
    while questions := interview.ask_several():
        if executor is None:
            yield from ((question, oracle(question)) for question in questions)
            continue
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

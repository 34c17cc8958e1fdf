"""Put a learner's questions one at a time, within budgets, and ask again what is in doubt."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import TracebackType
from typing import Any, Self

import numpy as np

from conacq.errors import OracleError
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.problems.expression import Bools, Ints
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem
from conacq.solving.cpsat import OutOfTime, deadline
from conacq.version_space.bias import Bias, Proposal
from hybrid.examples_alone import suggested_rules, with_suggestions
from hybrid.interview import options, progress, repeats
from hybrid.interview.evidence import Evidence
from hybrid.interview.result import Result, build_result
from hybrid.interview.screening import screen
from hybrid.method import Method, Settings

Assignments = Iterable[Mapping[str, Any]] | Mapping[str, Mapping[str, Any]]


class Interview:
    """Learning as ask and tell. `acquire` is a loop over this.

    Parameters
    ----------
    problem
        The variables and the language.
    solutions, non_solutions
        Assignments, or dicts from a name, such as a file and row, to an assignment.
    partial
        Whether the oracle can judge an assignment with empty cells. It must then accept one unless the
        filled cells alone break a rule.
    exhaustive
        Take no group of constraints on trust.
    careful
        The oracle may slip, so ask each question until one answer leads by two.
    max_queries, time_limit
        Stop after so many answers in this run, or after so many seconds.
    max_cells
        With `partial`, fill no more cells in a question, unless one constraint needs more.
    tolerance
        How many of the solutions may be faulty: a count, or a share below 1.
    seed
        The same seed and answers give the same questions.
    journal
        A file that keeps each answer. If it exists, the run resumes from it.
    method
        A name in `METHODS`, or an instance of one of its classes.
    audit
        How many answers in a row the model must predict before it is claimed: 100 under the default language.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        solutions: Assignments = (),
        non_solutions: Assignments = (),
        partial: bool = False,
        exhaustive: bool = False,
        careful: bool = False,
        max_queries: int | None = None,
        time_limit: float | None = None,
        max_cells: int | None = None,
        tolerance: float = 0,
        seed: int = 0,
        journal: FilePath | None = None,
        method: str | Method = "hybrid",
        audit: int | None = None,
    ) -> None:
        options.check(max_queries, time_limit, max_cells, tolerance, seed, audit)
        options.check_flags(partial=partial, exhaustive=exhaustive, careful=careful)
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        self._problem, self._method, self._careful = problem, options.method(method), careful
        self._bias = Bias(problem)
        given = [
            *options.examples(problem, solutions, True),
            *options.examples(problem, non_solutions, False),
        ]
        self._examples, self._outliers, self._hints = screen(
            self._bias, given, tolerance, options.parameters(self._method), seed
        )
        self._settings = Settings(partial, exhaustive, max_cells, seed, len(self._examples), audit)
        self._question: Ints | None = None
        self._stop: str | None = None
        self._journal = None if journal is None else Journal(journal, problem)
        try:
            self._restart(self._journal.entries if self._journal else ())
        except BaseException:
            self.close()
            raise
        self._budget = self.queries + (math.inf if max_queries is None else max_queries)
        self._history = progress.replayed_history(self._evidence, self.open_candidates)

    @property
    def queries(self) -> int:
        """The number of answers so far, with those in the journal."""
        return self._evidence.queries

    @property
    def open_candidates(self) -> int:
        """The number of candidates that are neither refuted nor settled."""
        return int(np.count_nonzero(self._open()))

    def ask(self) -> Assignment | None:
        """The next question, or None if the run is over. It stays the same until it is answered."""
        if self._question is None and self._stop is None:
            try:
                with deadline(self._deadline):
                    self._question = self._next()
            except OutOfTime:
                self._stop = "The time limit was reached."
            self._history[self.queries :] = [self.open_candidates]
            if self._question is not None and self.queries >= self._budget:
                self._question, self._stop = None, "The limit on questions was reached."
        return None if self._question is None else self._problem.decode(self._question)

    def tell(self, answer: bool) -> None:
        """Answer the question: True if the assignment is valid."""
        if not isinstance(answer, bool | np.bool_):
            shown = " ".join(repr(answer).split())[:60]
            raise OracleError(f"the oracle must answer True or False, not {shown} ({type(answer).__name__})")
        self._record(bool(answer))

    def skip(self) -> None:
        """Answer "don't know". What only this question could decide stays undecided."""
        self._record(None)

    def undo(self) -> bool:
        """Take back the last answer, and ask its question again. False if there is none."""
        if not self._evidence.answers:
            return False
        *answers, (question, _) = self._evidence.answers
        if self._journal:
            self._journal.undo()
        self._restart(answers)
        self._question = question
        del self._history[self.queries + 1 :]
        return True

    def marked(self) -> list[tuple[str, tuple[int, ...]]]:
        """The cells of the question that matter most, each as a variable's name and indices."""
        if self._question is None:
            return []
        cells = [
            self._problem.cells[k] for k in progress.marked_cells(self._base, self._question, self._open())
        ]
        return [(cell.variable.name, cell.indices) for cell in cells]

    def result(self) -> Result:
        """The model so far. It can be read at any moment, which changes no later question."""
        conclusion = self._learner.conclusion()
        conclusion = replace(
            conclusion,
            finished=conclusion.finished and self._over,
            notes=(*filter(None, [self._stop]), *conclusion.notes, *self._hints),
        )
        if conclusion.takes_suggestions and not conclusion.finished:
            conclusion = with_suggestions(conclusion, self._base, self._suggested)
        history = [*self._history[: self.queries], self.open_candidates]
        return build_result(self._evidence, conclusion, history, self._outliers)

    def close(self) -> None:
        """Release the journal."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    @cached_property
    def _suggested(self) -> list[Proposal]:
        return suggested_rules(
            Evidence(self._bias, self._examples).base,
            options.parameters(self._method),
            self._settings.seed,
            self._deadline,
        )

    def _restart(self, answers: Iterable[tuple[Ints, bool | None]]) -> None:
        self._evidence = Evidence(self._bias, self._examples, answers)
        self._question = self._stop = None
        self._over = False
        self._start_learner()

    def _start_learner(self) -> None:
        self._base = self._evidence.base.update()
        with deadline(self._deadline):
            self._learner = self._method.start(self._base, self._settings)
        self._questions = self._learner.questions()
        self._awaited: Ints | None = None
        self._interrupted = False

    def _record(self, answer: bool | None) -> None:
        if self._question is None:
            raise RuntimeError("no question is waiting for an answer; call ask() first")
        if self._journal:
            self._journal.append(self._question, answer)
        self._evidence.record(self._question, answer)
        self._question = None
        if self._evidence.base.update() is not self._base:
            self._start_learner()

    def _next(self) -> Ints | None:
        if time.monotonic() >= self._deadline:
            raise OutOfTime
        if self._interrupted:
            self._restart(self._evidence.answers)
        self._interrupted = True
        question = repeats.doubted(self._evidence, self._settings.partial, self._careful, repeats.LAG)
        if question is None:
            question = self._from_learner()
        if question is None:
            question = repeats.doubted(self._evidence, self._settings.partial, self._careful, lag=0)
        self._over, self._interrupted = question is None, False
        return question

    def _from_learner(self) -> Ints | None:
        """The learner's next question that has no answer yet."""
        while True:
            votes = None if self._awaited is None else self._evidence.votes(self._awaited)
            if self._awaited is not None and votes is None:
                return self._awaited
            try:
                self._awaited = self._questions.send(votes.valid if votes else None)
            except StopIteration:
                self._awaited = None
                return None

    def _open(self) -> Bools:
        return progress.open_literals(self._base, self._learner.conclusion())


def acquire(problem: Problem, oracle: Callable[[Assignment], bool] | None = None, **arguments: Any) -> Result:
    """Learn a model from examples, from an oracle's answers, or from both.

    ``oracle(assignment)`` returns True for a valid assignment. Without an oracle, the result is the model
    that generalises from the examples. The other arguments are those of `Interview`.
    """
    if oracle is None:
        arguments["method"] = options.passive(arguments.get("method", "hybrid"))
    elif not callable(oracle):
        raise OracleError(f"the oracle must be a function, not a {type(oracle).__name__}")
    with Interview(problem, **arguments) as interview:
        while (question := interview.ask()) is not None and oracle is not None:
            interview.tell(oracle(question))
        return interview.result()

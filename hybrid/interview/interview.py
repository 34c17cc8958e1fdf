"""Put a learner's questions one at a time, within budgets, and ask again what is in doubt."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import TracebackType
from typing import Any, Self

import numpy as np

from conacq.errors import OracleError
from conacq.files.journal import Journal
from conacq.files.storage import FilePath
from conacq.problems.expression import EMPTY, Bools, Ints
from conacq.problems.instance import Assignment
from conacq.rules.problem import Problem, grounding
from conacq.rules.rule import Rule
from conacq.rules.verdict import Answer, Verdict
from conacq.solving.cpsat import OutOfTime, check_deadline, deadline
from conacq.version_space.bias import Bias, Proposal
from hybrid.examples_alone import Unstarted, suggested_rules, with_suggestions
from hybrid.interview import options, progress, repeats
from hybrid.interview.confirmed import journalled, with_known, with_verdicts
from hybrid.interview.evidence import Evidence, Given
from hybrid.interview.result import Result, build_result, unstarted_result
from hybrid.interview.screening import screen
from hybrid.method import Method, Settings

Assignments = Iterable[Mapping[str, Any]] | Mapping[str, Mapping[str, Any]]


class Interview:
    """Learning as ask and tell. `acquire` is a loop over this.

    It takes the options of `acquire`, except `review`. `verdicts` has a person's answers on whole rules,
    besides those in the journal. The confirmed rules count as known constraints.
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
        verdicts: Iterable[tuple[Rule, Answer]] = (),
    ) -> None:
        options.check(max_queries, time_limit, max_cells, tolerance, seed, audit)
        options.check_flags(partial=partial, exhaustive=exhaustive, careful=careful)
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        self._problem, self._method, self._careful = problem, options.method(method), careful
        given = [
            *options.examples(problem, solutions, True),
            *options.examples(problem, non_solutions, False),
        ]
        self._question: Ints | None = None
        self._stop: str | None = None
        self._journal = None if journal is None else Journal(journal, problem)
        try:
            self._verdicts = [*verdicts, *journalled(self._journal, problem)]
            self._begin(given, tolerance, Settings(partial, exhaustive, max_cells, seed, audit=audit))
        except BaseException:
            self.close()
            raise
        self._budget = self.queries + (math.inf if max_queries is None else max_queries)
        self._history = progress.replayed_history(self._evidence, self.open_candidates)

    def _begin(self, given: list[Given], tolerance: float, settings: Settings) -> None:
        """List the candidates and start the method or, if the time runs out, just hold the evidence."""
        answers, parameters = self._journal.entries if self._journal else (), options.parameters(self._method)
        try:
            with deadline(self._deadline):
                self._bias = Bias(self._with_verdicts())
                self._examples, self._outliers, self._hints = screen(
                    self._bias, given, tolerance, parameters, settings.seed
                )
                self._settings = replace(settings, examples=len(self._examples))
                self._restart(answers)
        except OutOfTime:
            self._bias, self._method = Bias(Problem(self._problem.variables, language=())), Unstarted()
            self._examples, self._settings = given, settings
            self._restart(answers)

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
        if isinstance(self._method, Unstarted):
            result = unstarted_result(self._with_verdicts(), self._evidence)
        else:
            result = self._result()
        refused = self._answered(Answer.NO, Answer.HABIT)
        return with_verdicts(result, self._problem, refused) if self._verdicts else result

    def _result(self) -> Result:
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

    def has_verdict(self, rule: Rule) -> bool:
        return any(set(rule.constraints) == set(each.constraints) for each, _ in self._verdicts)

    def tell_rule(self, rule: Rule, answer: Answer) -> None:
        """Say whether a whole rule is true. If it is, nothing that it decides is asked again."""
        if self._journal:
            self._journal.append_verdict(Verdict(rule.formula, answer, comment=str(rule)))
        self._verdicts.append((rule, answer))
        if answer is Answer.RULE:
            self._start_over()

    def undo_rule(self) -> None:
        """Take back the last `tell_rule`."""
        if self._journal:
            self._journal.undo_verdict()
        if self._verdicts.pop()[1] is Answer.RULE:
            self._start_over()

    def _answered(self, *answers: Answer) -> list[Rule]:
        return [rule for rule, answer in dict(self._verdicts).items() if answer in answers]

    def _with_verdicts(self) -> Problem:
        confirmed = self._answered(Answer.RULE)
        return with_known(self._problem, confirmed) if confirmed else self._problem

    def _start_over(self) -> None:
        self._bias = Bias(self._with_verdicts())
        vars(self).pop("_suggested", None)
        self._restart(self._evidence.answers)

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
        # An entailed rule need not be stated, so an oracle may have accepted a few cells that break it.
        confirmed = grounding(self._answered(Answer.RULE))
        answers = [
            (
                values,
                None if valid and EMPTY in values and any(c.broken_by(values) for c in confirmed) else valid,
            )
            for values, valid in answers
        ]
        self._start_learner(Evidence(self._bias, self._examples, answers))
        self._question = self._stop = None
        self._over = False

    def _start_learner(self, evidence: Evidence) -> None:
        """If the start is cut short, the earlier learner stays, together with its evidence."""
        learner = self._method.start(evidence.base.update(), self._settings)
        self._evidence, self._base, self._learner = evidence, evidence.base, learner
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
            self._start_learner(self._evidence)

    def _next(self) -> Ints | None:
        check_deadline()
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

"""A run of ``conacq learn``. However it ends, the model so far is saved and shown."""

import gc
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import hybrid
from conacq import InputError, OracleError, Problem
from conacq.descriptions import introduction
from conacq.files import Examples
from conacq.files.journal import Journal
from conacq.problems.instance import Assignment
from conacq.problems.places import counted
from conacq.rosters.period import Period
from conacq.solving.cpsat import OutOfTime
from conacq_cli.dialogue import Dialogue
from conacq_cli.oracle import Program
from conacq_cli.outputs import rescue
from conacq_cli.person import ask_person
from conacq_cli.progress import progress
from conacq_cli.signals import Interrupted, undisturbed, until
from conacq_cli.summary import summary
from conacq_cli.terminal import remark, say
from hybrid.acquisition import learn, observed_in
from hybrid.from_examples import is_single
from hybrid.options import Options
from hybrid.review.by_oracle import tested
from hybrid.review.review import Review

PERSONS_CELLS, PERSONS_AUDIT = 8, 20


def for_a_person(problem: Problem) -> dict[str, Any]:
    """The defaults of ``--ask``: small questions and, under the default language, a short audit."""
    options = {"partial": True, "max_cells": PERSONS_CELLS}
    return options | {"audit": PERSONS_AUDIT} if problem.broad else options


def check_options(instances: Sequence[Examples], names: Sequence[str], has_language: bool) -> None:
    """Refuse the options that are for the questions about one instance, where there is more than that."""
    flags = [f"--{name.replace('_', '-')}" for name in names]
    if isinstance(instances[0].problem, Period) and (flags := flags + ["--language"] * has_language):
        raise InputError(f"{flags[0]} is not for past rosters; --review and --oracle test their rules")
    if flags and len(instances) > 1:
        first, second = (next(iter(each.rows), ["a file with no example"])[0] for each in instances[:2])
        raise InputError(
            f"{', '.join(flags)} can be used on one instance only, but {first} and {second} differ in size or "
            "data. Learn from one small instance instead: its model carries over by itself, in `conacq check` "
            "and `conacq solve`"
        )


class Run:
    """`options` are those of `hybrid.acquire`. The public methods return the exit status."""

    def __init__(
        self,
        examples: Sequence[Examples],
        options: Mapping[str, Any],
        journal: Path | None,
        output: Path | None,
    ) -> None:
        self._examples, self._options, self._journal, self._output = (
            examples,
            Options(**options),
            journal,
            output,
        )
        self._instances = observed_in(examples)
        self._review: Review | None = None
        self._answers: list[tuple[Assignment, bool]] = []

    def start(self, review: bool, ask: bool, command: str | None, timeout: float) -> int:
        """First the review, if one is wanted, and then the questions to a person or to a program."""
        for line in introduction(self._examples):
            remark(line)
        if review and not self._reviewed():
            return 0
        if command is not None:
            return self._with_program(command, timeout)
        if ask:
            problem, deadline = self._instances[0].problem, self._options.deadline
            return self._interview(lambda interview: ask_person(interview, problem, deadline))
        with progress():
            result = (
                self._review.result()
                if self._review
                else learn(self._instances, self._options, self._journal)
            )
        status = self._deliver(result)
        if result.status is hybrid.Status.INCOMPLETE and is_single(self._instances) and not review:
            remark("To test these rules and settle the undecided ones, add --review, --ask or --oracle.")
        return status

    def _reviewed(self) -> bool:
        """Tell whether the person came to the end. If not, the model so far is delivered."""
        assert self._journal
        with closing(Journal(self._journal, self._instances[-1].problem, rules_only=True)) as journal:
            self._announce(len(journal.verdicts))
            with progress():
                self._review = Review(self._instances, self._options, journal)
            finished = False
            try:
                finished = Dialogue(self._review, self._options.deadline).run()
            except OutOfTime:
                remark("The time limit passed during a question.")
            finally:
                if not finished:
                    with undisturbed():
                        self._deliver(self._review.result())
                    remark("To go on with the review, run the same command again.")
        return finished

    def _announce(self, answers: int) -> None:
        if self._journal:
            remark(
                f"Answers are kept in {self._journal}{f', which holds {answers:,} already' if answers else ''}."
            )

    def _with_program(self, command: str, timeout: float) -> int:
        def ask_program(interview: hybrid.Interview) -> None:
            with Program(command, timeout) as oracle, progress() as show:
                while (question := interview.ask()) is not None:
                    with until(self._options.deadline):
                        answer = oracle(question)
                    with undisturbed():
                        self._answers.append((question, answer))
                        interview.tell(answer)
                    show(interview)

        if is_single(self._instances):
            return self._interview(ask_program)
        with Program(command, timeout) as oracle, progress():
            result = tested(
                self._instances,
                lambda problem, assignment: oracle(
                    {"data": dict(problem.data), **assignment} if problem.data else assignment
                ),
                self._options,
                self._review,
            )
        return self._deliver(result)

    def _interview(self, conversation: Callable[[hybrid.Interview], None]) -> int:
        gc.freeze()  # Otherwise a full collection walks every imported module between two questions.
        review, journal = self._review, self._journal
        with (
            review.interview(journal)
            if review
            else hybrid.Interview.on(self._instances[0], self._options, journal) as interview
        ):
            self._announce(interview.queries)
            try:
                conversation(interview)
            except OutOfTime:
                remark("The time limit passed during a question.")
            except (Interrupted, OracleError, InputError, OSError) as error:
                # An oracle that never worked has taught nothing worth replacing an older model with.
                if interview.queries or not isinstance(error, OracleError):
                    self._conclude(interview, cut_short=True)
                raise
            return self._conclude(interview)

    @undisturbed()
    def _conclude(self, interview: hybrid.Interview, cut_short: bool = False) -> int:
        """A run that a signal or a failure ended is incomplete, even if that came after its last answer."""
        finished = False
        try:
            result = (
                interview.result().with_account(status=hybrid.Status.INCOMPLETE)
                if cut_short
                else interview.result()
            )
            finished = result.status is not hybrid.Status.INCOMPLETE
            return self._deliver(self._review.after(result) if self._review else result)
        finally:
            if not finished and self._journal:
                remark(f"To resume from {self._journal}, run the same command again.")
            elif not finished and self._answers:
                path = rescue(self._instances[0].problem, self._answers)
                remark(f"To resume after {counted(len(self._answers), 'answer')}, add --journal {path}")

    def _deliver(self, result: hybrid.Result) -> int:
        try:
            if self._output:
                result.model.save(self._output)
        finally:
            for line in summary(result):
                say(line)
        if self._output:
            remark(f"Saved the model in {self._output}")
        return int(result.status is hybrid.Status.INCONSISTENT)
